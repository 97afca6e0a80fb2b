// Decides whether a diff can skip the column chunks that both sides share, and runs the jobs that do.

import { isDeepStrictEqual } from 'node:util'
import { sumNumbers } from '../../api/numbers.ts'
import { mapSides, SIDES, type Sides } from '../../api/sides.ts'
import { getColumnIndices, getTableIndices, type Plan } from '../../plan/plan.ts'
import type { MemoryRegion } from '../../runtime/memory-region.ts'
import type { JobOptions } from '../../runtime/worker-pool.ts'
import type { QueryContext } from '../context.ts'
import type { OmittedColumns } from '../records.ts'
import { alignRowGroupsJob } from './alignment.ts'
import { pairRowGroupsJob } from './pairing.ts'
import { type AlignedScan, type AlignedScanParams, scanAlignedJob } from './scan.ts'

/** Smaller tables are decoded in a few milliseconds, which also validates them. */
const MIN_SKIPPING_CELL_COUNT = 1e6

export interface SkippingOptions {
  /** The columns of the plan whose values the second pass needs for every changed row. */
  readonly requiredColumns: readonly number[]
}

export interface SkippingResult extends AlignedScan {
  readonly splitPairs: readonly Sides<number>[]
  readonly omittedColumns: Sides<OmittedColumns>
  /** The size of the omitted column chunks on one side. */
  readonly skippedBytes: number
  /** How much of the left side's progress has been reported. */
  readonly progressFraction: number
}

/** A partial row hash is sound only if every key is unique, and if both sides select their rows alike. */
function canSkipChunks({ settings, tables, tuning, recordedLeft }: QueryContext, plan: Plan): boolean {
  const { minSkippingCellCount = MIN_SKIPPING_CELL_COUNT } = tuning
  return (
    !settings.noSkip &&
    !recordedLeft &&
    settings.key.length > 0 &&
    settings.onDup === 'error' &&
    plan.conditions.every(({ operandParseTypes: { left, right } }) => isDeepStrictEqual(left, right)) &&
    SIDES.every(
      (side) =>
        !tables[side].hasRandomAccess && tables[side].estimatedRowCount * plan.columns.length >= minSkippingCellCount,
    )
  )
}

/** Scans the aligned row groups into `region`. Returns undefined if there are none. */
export async function scanAlignedRowGroups(
  context: QueryContext,
  params: Omit<AlignedScanParams, 'splitPairs' | 'omittedColumns'>,
  { requiredColumns }: SkippingOptions,
  region: MemoryRegion,
): Promise<SkippingResult | undefined> {
  const { workers, tables } = context
  const { plan } = params
  if (!canSkipChunks(context, plan)) return undefined
  const splitCounts = mapSides((side) => tables[side].splitCount)
  const pairs = await workers.runJob(pairRowGroupsJob, { plan, splitCounts })
  if (pairs.length === 0) return undefined
  const progressFraction = sumNumbers(pairs.map(({ splitCount }) => splitCount)) / splitCounts.left
  const trackHalf = (start: number): JobOptions['onProgress'] =>
    context.trackProgress(
      'left',
      start * progressFraction,
      (start + 0.5) * progressFraction,
      tables.left.estimatedRowCount,
    )
  const tasksPerPair = Math.ceil(workers.threadCount / pairs.length)
  const alignedPairs = await workers.runJob(
    alignRowGroupsJob,
    { plan, pairs, tasksPerPair },
    { onProgress: trackHalf(0) },
  )

  const valueColumnCount = getColumnIndices(plan, 'value').length
  const splitPairs: Sides<number>[] = []
  const omittedColumns = mapSides(() => new Map<number, ReadonlySet<number>>())
  let skippedBytes = 0
  for (const { sharedColumns, splitCount, ...firstSplits } of alignedPairs) {
    // A row group without a changed row is never read by a sink.
    const omitted = sharedColumns.filter(
      ({ column }) => sharedColumns.length === valueColumnCount || !requiredColumns.includes(column),
    )
    const columns = omitted.map(({ column }) => column)
    const indices = mapSides((side) => new Set(getTableIndices(plan, side, columns)))
    skippedBytes += sumNumbers(omitted.map(({ byteCount }) => byteCount))
    for (let offset = 0; offset < splitCount; offset++) {
      splitPairs.push(mapSides((side) => firstSplits[side] + offset))
      for (const side of SIDES) omittedColumns[side].set(firstSplits[side] + offset, indices[side])
    }
  }
  const scan = await workers.runJob(
    scanAlignedJob,
    { ...params, splitPairs, omittedColumns },
    { region, onProgress: trackHalf(0.5) },
  )
  return { ...scan, splitPairs, omittedColumns, skippedBytes, progressFraction }
}
