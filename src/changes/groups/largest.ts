// Merges the threads' change groups, and selects the largest.
import { sumNumbers } from '../../api/numbers.ts'
import type { Sides } from '../../api/sides.ts'
import type { QueryContext } from '../../join/context.ts'
import { readPriority } from '../../join/records.ts'
import { MAX_GROUP_COUNT } from '../../kernel/assembly/causes/layout.ts'
import {
  GROUP_BITMAP,
  GROUP_LEFT_ROW_ID,
  GROUP_PRIORITY,
  GROUP_RIGHT_ROW_ID,
  GROUP_ROW_COUNT,
} from '../../kernel/assembly/constants.ts'
import type { Plan } from '../../plan/plan.ts'
import type { Job } from '../../runtime/job.ts'
import {
  getItemCount,
  getPartitionCount,
  mergeBuffers,
  type PartitionedBuffer,
  readPartition,
} from '../../runtime/partitioned-buffer.ts'
import { listBitmapColumns } from './bitmaps.ts'
import { GroupTable } from './table.ts'

/** The first group that is not listed provides the example of all the others. */
const SELECTED_GROUP_COUNT = MAX_GROUP_COUNT + 1

/** The changed rows in which exactly `columns` changed. */
export interface CountedGroup {
  readonly hash: number
  /** Ascending indices in the plan. */
  readonly columns: readonly number[]
  readonly rowCount: number
  /** The row with the lowest priority, by its row id on each side. */
  readonly example: Sides<number>
  readonly priority: number
}

export interface LargestGroups {
  /** By descending row count. */
  readonly listed: readonly CountedGroup[]
  /** If there are further groups: the largest of them, with the row count of them all. */
  readonly remainder?: CountedGroup
}

type GroupRank = Pick<CountedGroup, 'rowCount' | 'priority'>

function compareGroups(a: GroupRank, b: GroupRank): number {
  return b.rowCount - a.rowCount || a.priority - b.priority
}

function selectLargest(groups: readonly CountedGroup[]): CountedGroup[] {
  return groups.toSorted(compareGroups).slice(0, SELECTED_GROUP_COUNT)
}

export const selectGroupsJob: Job<{ plan: Plan; buffer: PartitionedBuffer }, CountedGroup[]> = {
  name: 'selectGroups',
  countTasks: ({ buffer }) => getPartitionCount(buffer),
  runTasks(context, { plan, buffer }, partitions) {
    const { arena } = context
    const { kernel } = arena
    const { itemBytes } = buffer.scheme
    let largest: CountedGroup[] = []
    const mergePartition = (partition: number): void => {
      const table = new GroupTable(arena, itemBytes, getItemCount(buffer, partition))
      readPartition(context, buffer, partition, (groups, count) => table.addGroups(groups, count))
      for (let group = table.groups; group < table.groups + table.count * itemBytes; group += itemBytes) {
        const rank = {
          rowCount: kernel.readUint53(group + GROUP_ROW_COUNT),
          priority: readPriority(kernel, group + GROUP_PRIORITY),
        }
        if (largest.length === SELECTED_GROUP_COUNT && compareGroups(rank, largest[MAX_GROUP_COUNT]) > 0) continue
        const example = {
          left: kernel.readUint53(group + GROUP_LEFT_ROW_ID),
          right: kernel.readUint53(group + GROUP_RIGHT_ROW_ID),
        }
        const columns = listBitmapColumns(kernel, plan, group + GROUP_BITMAP)
        largest = selectLargest([...largest, { ...rank, hash: readPriority(kernel, group), columns, example }])
      }
    }
    for (const partition of partitions)
      if (getItemCount(buffer, partition) > 0) arena.withScope(() => mergePartition(partition))
    return largest
  },
  mergeResults: (partials) => selectLargest(partials.flat()),
}

/** `partials` are those of the `GroupSink`s, which have received `changedCount` rows. */
export async function findLargestGroups(
  { workers }: QueryContext,
  plan: Plan,
  partials: readonly PartitionedBuffer[],
  changedCount: number,
): Promise<LargestGroups> {
  if (changedCount === 0) return { listed: [] }
  const groups = await workers.runJob(selectGroupsJob, { plan, buffer: mergeBuffers(partials) })
  const listed = groups.slice(0, MAX_GROUP_COUNT)
  const rowCount = changedCount - sumNumbers(listed.map((group) => group.rowCount))
  return { listed, remainder: rowCount > 0 ? { ...groups[MAX_GROUP_COUNT], rowCount } : undefined }
}
