// Finds the row groups that are aligned: their key and filter columns are stored identically, so they select the same
// keys in the same order. Any other column that is stored identically would add the same term to both sides' row
// hashes, so it can be left out of both.

import { isDeepStrictEqual } from 'node:util'
import { mapSides, type Sides } from '../../api/sides.ts'
import { dependsOnObservedFlags } from '../../plan/cell-rule.ts'
import { RowFilter } from '../../plan/filter/row-filter.ts'
import { getColumnIndices, type Plan, type PlannedColumn } from '../../plan/plan.ts'
import type { Job, WorkerContext } from '../../runtime/job.ts'
import { isStoredIdentically, type StoredRowGroup } from '../../table/stored-column.ts'
import { getReader } from '../../table/table.ts'
import type { RowGroupPair } from './pairing.ts'

interface AlignmentParams {
  readonly plan: Plan
  readonly pairs: readonly RowGroupPair[]
  /** The value columns of a pair are divided among this many tasks. */
  readonly tasksPerPair: number
}

export interface AlignedPair extends RowGroupPair {
  /** The value columns of the plan that need not be decoded, and their size on one side. */
  readonly sharedColumns: readonly { readonly column: number; readonly byteCount: number }[]
}

function isShared({ arena }: WorkerContext, rowGroups: Sides<StoredRowGroup>, { left, right }: PlannedColumn): boolean {
  return (
    rowGroups.left.getColumnBytes(left.index) === rowGroups.right.getColumnBytes(right.index) &&
    isDeepStrictEqual(left, { ...right, index: left.index }) &&
    isStoredIdentically(arena, rowGroups.left.describeColumn(left.index), rowGroups.right.describeColumn(right.index))
  )
}

function hasSelectedRows(context: WorkerContext, filter: RowFilter, { left, splitCount }: RowGroupPair): boolean {
  const countSelectedRows = (splitIndex: number): number | undefined =>
    context.arena.withScope(() => filter.selectRows(getReader(context, 'left').openSplit(splitIndex).readAll())?.count)
  for (let offset = 0; offset < splitCount; offset++) if (countSelectedRows(left + offset) !== 0) return true
  return false
}

export const alignRowGroupsJob: Job<AlignmentParams, AlignedPair[]> = {
  name: 'alignRowGroups',
  countTasks: ({ pairs, tasksPerPair }) => pairs.length * tasksPerPair,
  runTasks(context, { plan, pairs, tasksPerPair }, taskIndices) {
    const filter = new RowFilter(context.arena, plan, 'left')
    const aligningColumns = [...getColumnIndices(plan, 'key'), ...plan.conditions.map(({ columnIndex }) => columnIndex)]
    // A column whose type is inferred from its cells must be decoded.
    const valueColumns = getColumnIndices(plan, 'value').filter(
      (column) => !dependsOnObservedFlags(plan.columns[column].left),
    )
    const alignedPairs: AlignedPair[] = []
    for (const taskIndex of taskIndices) {
      const pair = pairs[Math.floor(taskIndex / tasksPerPair)]
      const rowGroups = mapSides((side) => getReader(context, side).describeRowGroup?.(pair[side]) as StoredRowGroup)
      const { left, right } = rowGroups
      const isSharedColumn = (column: number): boolean => isShared(context, rowGroups, plan.columns[column])
      if (
        left.rowCount !== right.rowCount ||
        left.splitRowCount !== right.splitRowCount ||
        !aligningColumns.every(isSharedColumn)
      )
        continue
      const taskColumns = valueColumns.filter((_, index) => index % tasksPerPair === taskIndex % tasksPerPair)
      // If `--where` excludes every row, no value matters, and none is read.
      const sharedColumns =
        plan.conditions.length === 0 || hasSelectedRows(context, filter, pair)
          ? taskColumns
              .filter(isSharedColumn)
              .map((column) => ({ column, byteCount: left.getColumnBytes(plan.columns[column].left.index) }))
          : taskColumns.map((column) => ({ column, byteCount: 0 }))
      alignedPairs.push({ ...pair, sharedColumns })
    }
    return alignedPairs
  },
  mergeResults: (partials) =>
    Array.from(Map.groupBy(partials.flat(), ({ left }) => left).values(), (parts) => ({
      ...parts[0],
      sharedColumns: parts.flatMap(({ sharedColumns }) => sharedColumns),
    })).sort((a, b) => a.left - b.left),
}
