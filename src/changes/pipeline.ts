// The two jobs of the second pass:
//
//   pairs ─▶ fetchRows(right) ─▶ RowCollection, by left split ─▶ fetchRows(left) ─▶ ChangeBatch ─▶ sinks
//
// Added and removed rows go to the sinks in the job of their side, so a split is opened once for all its rows.

import { sumNumbers } from '../api/numbers.ts'
import type { Progress } from '../api/options.ts'
import type { Side, Sides } from '../api/sides.ts'
import type { QueryContext } from '../join/context.ts'
import { MAX_PRIORITY, type OmittedColumns } from '../join/records.ts'
import { loadCachedRows, type RowCache } from '../join/rows/early-materialization.ts'
import {
  type FetchedRows,
  type FetchRequest,
  fetchRows,
  readBatch,
  requestUnmatchedRows,
  selectFetchedRows,
} from '../join/rows/fetch-rows.ts'
import {
  getMaterializedBytes,
  getRowBytes,
  mergeRowCollections,
  type RowCollection,
  RowCollectionWriter,
  type RowLayout,
  RowMaterializer,
} from '../join/rows/row-collection.ts'
import type { ValueLayout } from '../join/rows/value-rows.ts'
import type { Arena } from '../kernel/arena.ts'
import { PAIR_BYTES } from '../kernel/assembly/constants.ts'
import { getTableIndices, type Plan } from '../plan/plan.ts'
import type { Job, WorkerContext } from '../runtime/job.ts'
import { clearRegion, type MemoryRegion, reserveTail } from '../runtime/memory-region.ts'
import { getPartitionCount, type PartitionedBuffer } from '../runtime/partitioned-buffer.ts'
import { createScratchHeap, type HeapFiles, SpillableHeap } from '../runtime/spillable-heap.ts'
import { expectColumns } from '../table/batch.ts'
import { BreakdownSink } from './breakdown.ts'
import { CauseAggregateSink, CauseSampleSink } from './causes/sink.ts'
import { ColumnComparator } from './column-comparator.ts'
import { ColumnCountSink } from './column-counts.ts'
import { ExportSink } from './export/sink.ts'
import { GroupMemberSink, GroupSink } from './groups/sink.ts'
import type { ChangeSink, SinkContext } from './sink.ts'
import { ChangeDigestSink } from './tolerance/digest.ts'
import { TotalsSink } from './totals.ts'

/** The bytes that a sink allocates for each cell of an unmatched row: its value and its hash. */
const UNMATCHED_CELL_BYTES = 10

const SINK_TYPES = {
  columnCounts: ColumnCountSink,
  changeDigest: ChangeDigestSink,
  groups: GroupSink,
  groupMembers: GroupMemberSink,
  causeSample: CauseSampleSink,
  causeAggregates: CauseAggregateSink,
  totals: TotalsSink,
  breakdown: BreakdownSink,
  export: ExportSink,
}

type SinkTypes = typeof SINK_TYPES
type SinkName = keyof SinkTypes

/** The parameters of each sink that is to run. */
export type SinkParams = { readonly [Name in SinkName]?: ConstructorParameters<SinkTypes[Name]>[1] }
/** Each sink's partial results, from all threads of both jobs. */
export type SinkPartials = { readonly [Name in SinkName]: ReturnType<InstanceType<SinkTypes[Name]>['finishPartial']>[] }

export interface Comparison {
  readonly layout: RowLayout
  readonly leftValues: ValueLayout
  readonly leftSplitCount: number
  /** Values are materialized for the rows whose priority is below this. The others have only hashes. */
  readonly valuePriorityLimit: number
  /** The estimated size of the heap. */
  readonly heapBytes: number
  readonly cache?: RowCache
  /** Set if no sink retains values. Those of the left side then stay out of the heap, and last only for their batch. */
  readonly hasTransientValues?: boolean
}

export interface PipelineParams {
  readonly plan: Plan
  readonly pairs: PartitionedBuffer
  readonly omittedColumns?: Sides<OmittedColumns>
  /** Absent if no sink consumes them. */
  readonly unmatched?: Sides<PartitionedBuffer>
  readonly sinks: SinkParams
  readonly heapFiles: HeapFiles
  /** Absent if no sink consumes changes. */
  readonly comparison?: Comparison
}

interface RightResult {
  readonly partials: SinkPartials
  /** The rows with values, and then those without, if there are any. */
  readonly collections: readonly RowCollection[]
  /** How many rows came from the cache. */
  readonly cachedRowCount: number
}

/** One thread's instances of the requested sinks. */
class SinkSet {
  readonly context: SinkContext
  readonly sinks = new Map<SinkName, ChangeSink<unknown>>()

  constructor(context: WorkerContext, { plan, sinks, heapFiles }: PipelineParams) {
    this.context = { ...context, plan, heap: new SpillableHeap(context, heapFiles) }
    for (const [name, params] of Object.entries(sinks) as [SinkName, never][])
      if (params) this.sinks.set(name, new SINK_TYPES[name](this.context, params))
  }

  requestUnmatchedRows(side: Side, unmatched?: Sides<PartitionedBuffer>): FetchRequest[] {
    if (!unmatched) return []
    const { arena, plan } = this.context
    return [
      requestUnmatchedRows(arena, unmatched[side], plan.columns.length * UNMATCHED_CELL_BYTES, (batch, copyCounts) => {
        for (const sink of this.sinks.values()) sink.consumeUnmatchedRows?.(side, batch, copyCounts)
      }),
    ]
  }

  finishPartials(): SinkPartials {
    return buildPartials((name) => (this.sinks.has(name) ? [this.sinks.get(name)?.finishPartial()] : []))
  }
}

function buildPartials(getPartials: (name: SinkName) => unknown[]): SinkPartials {
  return Object.fromEntries(
    (Object.keys(SINK_TYPES) as SinkName[]).map((name) => [name, getPartials(name)]),
  ) as SinkPartials
}

function mergePartials(partials: readonly SinkPartials[]): SinkPartials {
  return buildPartials((name) => partials.flatMap((partial): unknown[] => partial[name]))
}

/** Returns `[pairs]` if all are sampled, or else the pairs below `priorityLimit` and the remaining pairs. */
function partitionByPriority(arena: Arena, pairs: FetchedRows, priorityLimit: number): FetchedRows[] {
  if (priorityLimit >= MAX_PRIORITY) return [pairs]
  return [true, false].map((isBelow) => {
    const rows = arena.alloc(4 * pairs.rowCount)
    const count = arena.kernel.call.selectByPriority(pairs.addresses, pairs.rowCount, priorityLimit, isBelow, rows)
    return selectFetchedRows(arena, pairs, rows, count)
  })
}

export const materializeRightJob: Job<PipelineParams, RightResult, RightResult> = {
  name: 'materializeRight',
  countTasks: ({ pairs }) => getPartitionCount(pairs),
  runTasks(context, params, partitions) {
    const { arena } = context
    const { plan, pairs, comparison } = params
    const sinkSet = new SinkSet(context, params)
    const { layout, cache, leftSplitCount = 0, valuePriorityLimit = MAX_PRIORITY } = comparison ?? {}
    const layouts = !layout
      ? []
      : valuePriorityLimit >= MAX_PRIORITY
        ? [layout]
        : [layout, { ...layout, values: undefined }]
    // Spilled rows are read back by the block and spilled values one by one, so the heap has priority in the region.
    const rowContext = { ...context, region: reserveTail(context.region, comparison?.heapBytes ?? 0) }
    const outputs = layouts.map((outputLayout) => ({
      materializer: new RowMaterializer(arena, sinkSet.context.heap, plan, outputLayout),
      writer: new RowCollectionWriter(rowContext, outputLayout, leftSplitCount, pairs.scheme.itemBytes),
    }))
    const expectedColumns = getTableIndices(plan, 'right', layout?.hashedColumns ?? [])
    let cachedRowCount = 0
    const visit = (splitPairs: FetchedRows): void => {
      for (const sink of sinkSet.sinks.values()) sink.consumeRightRows?.(readBatch(splitPairs, Boolean(comparison)))
      const groups = partitionByPriority(arena, splitPairs, valuePriorityLimit)
      const cachedRows = cache && loadCachedRows(sinkSet.context.heap, cache, splitPairs.splitIndex)
      for (const [index, { materializer, writer }] of outputs.entries()) {
        const group = groups[index]
        if (group.rowCount === 0) continue
        if (cachedRows && writer.appendRows(group, cachedRows)) {
          cachedRowCount += group.rowCount
          continue
        }
        const batch = readBatch(group, group !== splitPairs)
        expectColumns(context, batch, expectedColumns)
        writer.appendRows(group, materializer.materializeRows(batch, group.rowOffsets))
      }
    }
    const scratchBytes = layout ? getMaterializedBytes(layouts.at(-1) as RowLayout) : 0
    const requests = [
      { buffer: pairs, scratchBytes, omittedColumns: params.omittedColumns?.right, visit },
      ...sinkSet.requestUnmatchedRows('right', params.unmatched),
    ]
    fetchRows(context, 'right', requests, partitions)
    return {
      partials: sinkSet.finishPartials(),
      collections: outputs.map(({ writer }) => writer.finishCollection()),
      cachedRowCount,
    }
  },
  mergeResults: (results) => ({
    partials: mergePartials(results.map(({ partials }) => partials)),
    collections: results[0].collections.map((_, index) =>
      mergeRowCollections(results.map(({ collections }) => collections[index])),
    ),
    cachedRowCount: sumNumbers(results.map(({ cachedRowCount }) => cachedRowCount)),
  }),
}

export const compareLeftJob: Job<PipelineParams & Pick<RightResult, 'collections'>, SinkPartials, SinkPartials> = {
  name: 'compareLeft',
  countTasks: ({ collections, unmatched }) => getPartitionCount(unmatched?.left ?? collections[0].buffer),
  runTasks(context, params, partitions) {
    const { pairs, comparison, collections } = params
    const sinkSet = new SinkSet(context, params)
    const hasToleranceBitmap = pairs.scheme.itemBytes > PAIR_BYTES
    const scratchHeap = comparison?.hasTransientValues
      ? createScratchHeap(context, params.heapFiles, context.partitionBytes / 4)
      : undefined
    const comparator =
      comparison &&
      new ColumnComparator(sinkSet.context, comparison.layout, comparison.leftValues, hasToleranceBitmap, scratchHeap)
    const requests = collections.map(
      ({ layout, buffer }): FetchRequest => ({
        buffer,
        scratchBytes: getRowBytes(layout),
        isReadOnce: !layout.values && !hasToleranceBitmap,
        omittedColumns: params.omittedColumns?.left,
        visit(rows) {
          if (scratchHeap) clearRegion(scratchHeap.region)
          const batch = (comparator as ColumnComparator).compareRows(rows, layout)
          for (const sink of sinkSet.sinks.values()) sink.consumeChanges?.(batch)
        },
      }),
    )
    fetchRows(context, 'left', [...requests, ...sinkSet.requestUnmatchedRows('left', params.unmatched)], partitions)
    return sinkSet.finishPartials()
  },
  mergeResults: mergePartials,
}

export async function runPipeline(
  context: QueryContext,
  params: PipelineParams,
  region: MemoryRegion,
  stage: Progress['stage'] = 'columns',
): Promise<Omit<RightResult, 'collections'>> {
  if (!params.comparison && !params.unmatched) return { partials: mergePartials([]), cachedRowCount: 0 }
  // With a cache, the right side's job takes little time.
  const rightFraction = params.comparison?.cache ? 0.1 : 0.5
  const right = await context.workers.runJob(materializeRightJob, params, {
    region,
    onProgress: context.trackProgress(stage, 0, rightFraction),
  })
  const { collections, cachedRowCount } = right
  const left = await context.workers.runJob(
    compareLeftJob,
    { ...params, collections },
    { region, onProgress: context.trackProgress(stage, rightFraction) },
  )
  return { partials: mergePartials([right.partials, left]), cachedRowCount }
}
