// Decides which hashes and values of the changed rows a run of the pipeline materializes.
import { mapSides, type Side } from '../api/sides.ts'
import type { QueryContext } from '../join/context.ts'
import { MAX_PRIORITY } from '../join/records.ts'
import { createRowLayout, type RowLayout } from '../join/rows/row-collection.ts'
import { getValueRowBytes, type ValueLayout } from '../join/rows/value-rows.ts'
import type { Plan } from '../plan/plan.ts'
import { isClassifiedByHash } from './causes/classifier.ts'
import { createExportValueLayout, type ExportFormat } from './export/layout.ts'
import type { Comparison } from './pipeline.ts'
import type { SecondPassInputs } from './sink.ts'

/** Without an export, values are materialized only for the classifier. */
function createValueLayout(plan: Plan, side: Side, exportFormat?: ExportFormat): ValueLayout {
  if (exportFormat) return createExportValueLayout(plan, side, exportFormat)
  return { side, types: plan.columns.map((column) => (isClassifiedByHash(column) ? null : column[side].type)) }
}

/** Returns the layout of the right side's changed rows, which early materialization must know before the join. */
export function createChangedRowLayout(plan: Plan, hasTolerances: boolean, exportFormat?: ExportFormat): RowLayout {
  return createRowLayout(plan, hasTolerances, createValueLayout(plan, 'right', exportFormat))
}

/** Compares all columns. Only the rows whose priority is below `valuePriorityLimit` have values. */
export function createComparison(
  { settings, tables }: QueryContext,
  { plan, result, cache }: SecondPassInputs,
  valuePriorityLimit: number,
  exportFormat?: ExportFormat,
): Comparison {
  const leftValues = createValueLayout(plan, 'left', exportFormat)
  return {
    layout: createChangedRowLayout(plan, settings.comparison.tolerances.length > 0, exportFormat),
    leftValues,
    leftSplitCount: tables.left.splitCount,
    valuePriorityLimit,
    heapBytes: Math.floor(
      (2 * getValueRowBytes(leftValues) * result.changed.count * valuePriorityLimit) / MAX_PRIORITY,
    ),
    cache,
  }
}

/** Compares only the columns that are known to differ, with the values of all rows. */
export function createExhaustiveComparison(
  context: QueryContext,
  inputs: SecondPassInputs,
  changedCounts: readonly number[],
): Comparison {
  const { layout, leftValues, ...comparison } = createComparison(context, inputs, MAX_PRIORITY)
  // A column differs even if all its cells are within tolerance.
  const mayDiffer = (column: number): boolean =>
    changedCounts[column] > 0 || inputs.planInputs.shared[column].tolerance !== undefined
  let slotCount = 1
  const indices = changedCounts.map((count) => (count > 0 ? slotCount++ : 0))
  const values = mapSides((side) => ({
    side,
    slots: { indices, count: slotCount },
    types: createValueLayout(inputs.plan, side).types.map((type, column) => (changedCounts[column] > 0 ? type : null)),
  }))
  // The last slot gets the remainder of the row's hash, so one unchanged column stands for them all, and is never read.
  const hashedColumns = [
    ...layout.hashedColumns.filter(mayDiffer),
    ...layout.hashedColumns.filter((column) => !mayDiffer(column)).slice(0, 1),
  ]
  return {
    ...comparison,
    layout: { ...layout, hashedColumns, values: values.right },
    leftValues: values.left,
    cache: undefined,
    hasTransientValues: true,
  }
}
