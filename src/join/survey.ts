// What `--explain-all` needs to know of all rows of a side, changed or not: their sums, and a sample of them.
import type { Side } from '../api/sides.ts'
import { RECORD_TAG } from '../kernel/assembly/constants.ts'
import type { Plan } from '../plan/plan.ts'
import { addSums, type ColumnSums } from '../plan/profile/sums.ts'
import type { Job } from '../runtime/job.ts'
import { getPartitionCount, type PartitionedBuffer, readItems } from '../runtime/partitioned-buffer.ts'
import { createRowId, getRowOffset, getSplitIndex } from '../table/row-id.ts'
import type { QueryContext } from './context.ts'
import { getPriorityLimit, MAX_PRIORITY, readPriority, readRowId } from './records.ts'
import type { ScannedSide } from './scan.ts'
import type { SkippingResult } from './shared-chunks/skipping.ts'

const MAX_SAMPLE_ROW_COUNT = 8192
/** Limits the sample of a wide table. */
const MAX_SAMPLE_CELL_COUNT = 1e6
const SIDE_TO_STRATUM_RATIO = 8

export interface SampledRow {
  readonly rowId: number
  readonly priority: number
}

export interface SideSurvey {
  readonly sums: ColumnSums
  /** About `getSampleSizes().side` rows. Of identical rows, it has only the first. */
  readonly sample: readonly SampledRow[]
  readonly priorityLimit: number
}

/** Returns how many rows are sampled from a whole side, and from one change group or its unmatched rows. */
export function getSampleSizes({ columns }: Plan): { side: number; stratum: number } {
  const side = Math.min(MAX_SAMPLE_ROW_COUNT, Math.ceil(MAX_SAMPLE_CELL_COUNT / columns.length))
  return { side, stratum: Math.ceil(side / SIDE_TO_STRATUM_RATIO) }
}

/** Records are partitioned by the top bits of their priority, so only the first partitions are read. */
export const sampleRecordsJob: Job<{ records: PartitionedBuffer; priorityLimit: number }, SampledRow[]> = {
  name: 'sampleRecords',
  countTasks: ({ records, priorityLimit }) => Math.ceil((getPartitionCount(records) * priorityLimit) / MAX_PRIORITY),
  runTasks(context, { records, priorityLimit }, partitions) {
    const { kernel } = context.arena
    const rowIds = new Map<number, number>()
    for (const partition of partitions) {
      readItems(context, records, partition, (record) => {
        const priority = readPriority(kernel, record)
        const rowId = readRowId(kernel, record + RECORD_TAG)
        if (priority < priorityLimit) rowIds.set(priority, Math.min(rowId, rowIds.get(priority) ?? rowId))
      })
    }
    return Array.from(rowIds, ([priority, rowId]) => ({ priority, rowId }))
  },
  mergeResults: (partials) => partials.flat(),
}

/** `scanned` has the rows of `side`, except the unchanged rows of `aligned` splits. */
export async function surveySide(
  { workers }: QueryContext,
  plan: Plan,
  side: Side,
  scanned: ScannedSide<PartitionedBuffer>,
  aligned?: SkippingResult,
): Promise<SideSurvey> {
  const priorityLimit = getPriorityLimit(getSampleSizes(plan).side, scanned.rowCount)
  const sample = await workers.runJob(sampleRecordsJob, { records: scanned.records, priorityLimit })
  const sums = addSums(plan, scanned.sums ?? [])
  if (!aligned) return { sums, sample, priorityLimit }
  // The record of an unchanged row has its row id on the left side.
  const splitsByLeftSplit = new Map(aligned.splitPairs.map((pair) => [pair.left, pair[side]]))
  const unchangedRows = await workers.runJob(sampleRecordsJob, { records: aligned.unchangedRecords, priorityLimit })
  for (const { rowId, priority } of unchangedRows)
    sample.push({
      priority,
      rowId: createRowId(splitsByLeftSplit.get(getSplitIndex(rowId)) as number, getRowOffset(rowId)),
    })
  return { sums, sample, priorityLimit }
}
