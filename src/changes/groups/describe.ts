// Converts the largest change groups to those of the result.
import { sumNumbers } from '../../api/numbers.ts'
import type { ChangeGroup, GroupCause, Segment } from '../../api/results.ts'
import type { Plan } from '../../plan/plan.ts'
import type { PendingCause } from '../causes/describe.ts'
import type { Examples } from '../examples.ts'
import type { LargestGroups } from './largest.ts'

/** `pendingCauses` are by column of the plan. `segments` are by group index, and absent without `--explain-all`. */
export function describeGroups(
  plan: Plan,
  { listed, remainder }: LargestGroups,
  pendingCauses: ReadonlyMap<number, readonly PendingCause[]>,
  { causes, groupExamples }: Examples,
  segments?: ReadonlyMap<number, Segment>,
): ChangeGroup[] {
  const listCauses = (group: number, column: number): GroupCause[] => {
    const rowCounts = pendingCauses.get(column)?.map(({ groupRowCounts }) => groupRowCounts?.[group] ?? 0) ?? []
    return causes[plan.columns[column].name]
      .map(({ kind, description, constant }, index) => ({
        kind,
        description,
        ...(constant !== undefined && { constant }),
        share: rowCounts[index] / sumNumbers(rowCounts),
      }))
      .filter(({ share }) => share > 0)
      .sort((a, b) => b.share - a.share)
  }
  return groupExamples.map((example, index) => {
    const columns = listed[index]?.columns
    const namedColumns = columns?.map((column) => [plan.columns[column].name, column] as const)
    const shownColumns = namedColumns?.filter(([name]) => Object.hasOwn(example.changes, name)) ?? []
    return {
      columns: namedColumns?.map(([name]) => name) ?? null,
      rows: (listed[index] ?? remainder).rowCount,
      example,
      causes: Object.fromEntries(shownColumns.map(([name, column]) => [name, listCauses(index, column)])),
      ...(segments && { segment: segments.get(index) ?? null }),
    }
  })
}
