// Builds the stratified sample in which segments are searched: some rows of the whole side, and more of each stratum,
// which is a listed change group or the side's unmatched rows.
import type { Side } from '../../api/sides.ts'
import type { QueryContext } from '../../join/context.ts'
import { isKeyedByRow } from '../../join/first-pass.ts'
import { getPriorityLimit, MAX_PRIORITY, readPriority } from '../../join/records.ts'
import { getSampleSizes, type SampledRow, type SideSurvey } from '../../join/survey.ts'
import { MEMBER_GROUP_HASH, MEMBER_KEY_HASH } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Job } from '../../runtime/job.ts'
import { getPartitionCount, type PartitionedBuffer, readItems } from '../../runtime/partitioned-buffer.ts'
import type { CountedGroup } from '../groups/largest.ts'
import type { SecondPassInputs } from '../sink.ts'

// A row's label is the index of its change group, -1 if that is not listed, or one of these.
export const UNMATCHED = -2
export const UNCHANGED = -3

export interface LabeledRow extends SampledRow {
  readonly label: number
  /** Whether it is in the sample of the whole side, whatever its label. */
  readonly isInSideSample: boolean
}

/** The differing rows of one side. */
export interface DifferingRows {
  readonly side: Side
  readonly unmatchedRows: PartitionedBuffer
  /** Absent on the left side, and if no row changed. */
  readonly members?: PartitionedBuffer
  readonly groupHashes: readonly number[]
}

interface LabelParams extends DifferingRows {
  readonly sideSampleRowIds: ReadonlySet<number>
  /** A member is in the side's sample only if the priority of its key is below this. */
  readonly sidePriorityLimit: number
  /** For each listed group. */
  readonly priorityLimits: readonly number[]
}

/**
 * Returns the differing rows that are in the side's sample, and the group members below their group's priority limit.
 */
export const labelRowsJob: Job<LabelParams, LabeledRow[]> = {
  name: 'labelRows',
  countTasks: ({ unmatchedRows }) => getPartitionCount(unmatchedRows),
  runTasks(
    context,
    { unmatchedRows, members, groupHashes, sideSampleRowIds, sidePriorityLimit, priorityLimits },
    partitions,
  ) {
    const { kernel } = context.arena
    const rows: LabeledRow[] = []
    const maxPriority = Math.max(sidePriorityLimit, ...priorityLimits)
    const labelUnmatchedRow = (item: Address): void => {
      const rowId = kernel.readUint53(item)
      if (sideSampleRowIds.has(rowId)) rows.push({ rowId, priority: 0, label: UNMATCHED, isInSideSample: true })
    }
    const labelMember = (item: Address): void => {
      const priority = readPriority(kernel, item + MEMBER_KEY_HASH)
      if (priority >= maxPriority) return
      const label = groupHashes.indexOf(readPriority(kernel, item + MEMBER_GROUP_HASH))
      const rowId = kernel.readUint53(item)
      const isInSideSample = priority < sidePriorityLimit && sideSampleRowIds.has(rowId)
      if (isInSideSample || (label >= 0 && priority < priorityLimits[label]))
        rows.push({ rowId, priority, label, isInSideSample })
    }
    for (const partition of partitions) {
      readItems(context, unmatchedRows, partition, labelUnmatchedRow)
      if (members) readItems(context, members, partition, labelMember)
    }
    return rows
  },
  mergeResults: (partials) => partials.flat(),
}

/** Returns the sample by ascending priority, so that it does not depend on the order of the rows. */
export async function sampleRows(
  { workers, settings }: QueryContext,
  { plan, result }: SecondPassInputs,
  { sample, priorityLimit }: SideSurvey,
  differingRows: DifferingRows,
  groups: readonly CountedGroup[],
): Promise<LabeledRow[]> {
  const { stratum } = getSampleSizes(plan)
  const labeledRows = await workers.runJob(labelRowsJob, {
    ...differingRows,
    sideSampleRowIds: new Set(sample.map(({ rowId }) => rowId)),
    sidePriorityLimit: isKeyedByRow(settings) ? MAX_PRIORITY : priorityLimit,
    priorityLimits: groups.map(({ rowCount }) => getPriorityLimit(stratum, rowCount)),
  })
  const rowsById = new Map<number, LabeledRow>()
  for (const { rowId, priority } of result.unmatched[differingRows.side].examples.slice(0, stratum))
    rowsById.set(rowId, { rowId, priority, label: UNMATCHED, isInSideSample: false })
  for (const row of labeledRows) rowsById.set(row.rowId, row)
  for (const { rowId, priority } of sample)
    rowsById.set(rowId, { rowId, priority, label: rowsById.get(rowId)?.label ?? UNCHANGED, isInSideSample: true })
  return [...rowsById.values()].sort((a, b) => a.priority - b.priority)
}
