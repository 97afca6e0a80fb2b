// A plan depends on the inferred types of text columns, which are sampled from the first split and verified by scans.

import { mapSides, SIDES } from '../api/sides.ts'
import { hasUnquotedFieldAfterSample } from '../formats/csv/dialect.ts'
import { findIncompatibleColumnError } from '../plan/baseline-rule.ts'
import { validateConditions } from '../plan/filter/validation.ts'
import { RowHasher } from '../plan/hash/row-hasher.ts'
import {
  checkBaselineColumns,
  createEmptyFlags,
  createPlan,
  type Plan,
  type PlanInputs,
  type SelectedColumns,
} from '../plan/plan.ts'
import { validateTolerances } from '../plan/tolerance-columns.ts'
import { isJsonValue } from '../table/schema.ts'
import { getReader } from '../table/table.ts'
import { getScannedSides, type QueryContext } from './context.ts'

/** Returns the plan inputs with `observedFlags` sampled from each side's first split, for untyped columns. */
export function samplePlanInputs(context: QueryContext, columns: SelectedColumns): PlanInputs {
  const { arena, tables, settings, recordedLeft } = context
  const { readOptions, comparison } = settings
  const emptyFlags = createEmptyFlags(columns.shared.length)
  const planInputs = {
    ...columns,
    readOptions,
    comparison,
    baselineRules: recordedLeft?.rules,
    observedFlags: emptyFlags,
  }
  const plan = createPlan(planInputs)
  const observedFlags = mapSides((side) => {
    const untypedColumnIndices = plan.columns.flatMap((plannedColumn, columnIndex) =>
      plannedColumn[side].type.kind === 'untyped' ? columnIndex : [],
    )
    if (untypedColumnIndices.length === 0 || tables[side].splitCount === 0) return emptyFlags[side]
    const hasher = new RowHasher(arena, plan, side)
    const batch = getReader(context, side).openSplit(0).readAll()
    for (const columnIndex of untypedColumnIndices) arena.withScope(() => hasher.hashColumn(batch, columnIndex))
    return hasher.observedFlags
  })
  return { ...planInputs, observedFlags }
}

/** Counts the delimited files that were assumed to quote every field, but have an unquoted field. */
export function countFilesWithUnquotedFields({ datasets }: QueryContext): number {
  const sources = SIDES.flatMap((side) => datasets[side].files.map(({ table }) => table.source))
  return sources.filter((source) => source.format === 'csv' && hasUnquotedFieldAfterSample(source)).length
}

/** Throws if `plan` is invalid. If `isConfirmed` is false, throws only errors that do not depend on unscanned rows. */
export function validatePlan(context: QueryContext, planInputs: PlanInputs, plan: Plan, isConfirmed: boolean): void {
  validateConditions(context.arena, plan, planInputs, getScannedSides(context), isConfirmed)
  validateTolerances(planInputs, plan)
  const [error] = checkBaselineColumns(planInputs, (name, baselineColumn, directColumn) =>
    isConfirmed || !isJsonValue(directColumn.right.type)
      ? findIncompatibleColumnError(name, baselineColumn, directColumn)
      : undefined,
  )
  if (error) throw error
}
