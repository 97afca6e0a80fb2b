// The main thread's part of finding causes: it examines the sample, and under `--explain-all` every changed cell.
import { sumNumbers } from '../../api/numbers.ts'
import type { QueryContext } from '../../join/context.ts'
import { getPriorityLimit } from '../../join/records.ts'
import type { Plan } from '../../plan/plan.ts'
import type { MemoryRegion } from '../../runtime/memory-region.ts'
import type { PartitionedBuffer } from '../../runtime/partitioned-buffer.ts'
import { createHeapFiles, type HeapFiles } from '../../runtime/spillable-heap.ts'
import { createExhaustiveComparison } from '../comparison.ts'
import { runPipeline } from '../pipeline.ts'
import type { SecondPassInputs } from '../sink.ts'
import { type CauseAggregates, mergeAggregate } from './aggregator.ts'
import type { RecordChain } from './chains.ts'
import { NO_PATTERNS } from './patterns.ts'
import { aggregateSampleJob, type ColumnSample, classifySampleJob } from './sample.ts'

/** Up to this many changed cells are all classified, and a sample has about as many. */
const SAMPLE_CELL_COUNT = 250_000

/** What the first run of the pipeline has counted. */
export interface CellCounts {
  /** For each column of the plan. */
  readonly changedCounts: readonly number[]
  /** Those of the listed change groups. */
  readonly groupHashes: readonly number[]
}

export function getSampleCellCount({ tuning }: QueryContext): number {
  return tuning.exactCellCount ?? SAMPLE_CELL_COUNT
}

/** `chains` are those of the `CauseSampleSink`s. The result has each column that has a sampled cell. */
export async function examineSample(
  context: QueryContext,
  plan: Plan,
  { changedCounts, groupHashes }: CellCounts,
  chains: readonly RecordChain[],
  heap: { readonly heapFiles: HeapFiles; readonly region: MemoryRegion },
): Promise<Map<number, ColumnSample>> {
  if (chains.length === 0) return new Map()
  const { workers } = context
  const priorityLimit = getPriorityLimit(getSampleCellCount(context), sumNumbers(changedCounts))
  const params = { plan, heapFiles: heap.heapFiles, priorityLimit }
  const tasks = await workers.runJob(classifySampleJob, { ...params, chains }, heap)
  return workers.runJob(aggregateSampleJob, { ...params, tasks, groupHashes })
}

/**
 * Reads the changed rows again, and aggregates all their cells by the patterns of `samples`. The result is by column.
 */
export async function examineAllCells(
  context: QueryContext,
  inputs: SecondPassInputs,
  { changedCounts, groupHashes }: CellCounts,
  samples: ReadonlyMap<number, ColumnSample>,
): Promise<CauseAggregates[]> {
  const { plan, result } = inputs
  const patterns = plan.columns.map((_, column) => samples.get(column)?.patterns ?? NO_PATTERNS)
  const params = {
    plan,
    pairs: result.pairs as PartitionedBuffer,
    omittedColumns: result.omittedColumns,
    sinks: { causeAggregates: { patterns, groupHashes } },
    heapFiles: createHeapFiles(),
    comparison: createExhaustiveComparison(context, inputs, changedCounts),
  }
  using lease = context.memory.acquireRegion()
  const { partials } = await runPipeline(context, params, lease.region, 'causes')
  return plan.columns.map((_, column) => {
    const merged: CauseAggregates = new Map()
    for (const partial of partials.causeAggregates)
      for (const [key, aggregate] of partial[column]) mergeAggregate(merged, key, aggregate)
    return merged
  })
}
