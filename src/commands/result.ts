// Builds the parts of a result that several commands share.

import { createInputError, createUsageError } from '../api/errors.ts'
import { formatCount } from '../api/format.ts'
import { MB } from '../api/limits.ts'
import { markPath } from '../api/redaction.ts'
import type { DiffResult, SchemaDiff } from '../api/results.ts'
import { mapSides, SIDES, type Sides } from '../api/sides.ts'
import type { DiffDetails } from '../changes/second-pass.ts'
import type { CompletedScan, ScanTotals } from '../join/context.ts'
import type { JoinResult } from '../join/join.ts'
import { ParseType } from '../kernel/assembly/constants.ts'
import { ColumnSelector } from '../plan/column-selection.ts'
import { getTextFormatNotes, type PlannedColumn, type SelectedColumn } from '../plan/plan.ts'
import { type ColumnTolerance, getToleranceNotes } from '../plan/tolerance-columns.ts'
import { MIN_MEMORY_BYTES } from '../runtime/budget.ts'
import { declaresType, formatType, isJsonValue } from '../table/schema.ts'
import type { CommandContext } from './query.ts'
import { describeScope, formatPredicates } from './scope.ts'
import { evaluateThresholds, type Thresholds } from './thresholds.ts'

export const NO_ROWS_NOTICE = 'no rows were compared: neither side has any'

/** The values of `compared_as` for text. They are public, so they do not follow the enum's member names. */
const PUBLIC_TYPE_NAMES: Record<ParseType, string> = {
  [ParseType.Text]: 'text',
  [ParseType.Number]: 'number',
  [ParseType.Timestamp]: 'timestamp',
  [ParseType.TimeOfDay]: 'timeofday',
  [ParseType.Duration]: 'duration',
  [ParseType.Boolean]: 'boolean',
  [ParseType.LenientBoolean]: 'boolean',
  [ParseType.Uuid]: 'uuid',
  [ParseType.Binary]: 'binary',
  [ParseType.Hex]: 'hex',
  [ParseType.Base64]: 'base64',
  [ParseType.Json]: 'json',
  [ParseType.JsonContainers]: 'json',
  [ParseType.JsonExceptStrings]: 'json',
}

/** Returns a column's value of `compared_as`. */
export function formatComparedType(column: PlannedColumn, { forcedType }: SelectedColumn): string {
  if (forcedType) return forcedType
  const declaredNames = new Set(
    SIDES.map((side) => column[side].type)
      .filter(declaresType)
      .map(formatType),
  )
  if (declaredNames.size > 0) return [...declaredNames].join(' and ')
  const { type, parseType } = isJsonValue(column.left.type) ? column.right : column.left
  return isJsonValue(type) && parseType === ParseType.Text ? 'json' : PUBLIC_TYPE_NAMES[parseType]
}

export function listNotices(
  { tables, settings, lakes, recordedLeft }: CommandContext,
  sides: Sides<ScanTotals>,
  droppedCounts: Sides<number>,
): string[] {
  const inputNotices = SIDES.flatMap((side) => {
    const [path, { skippedRowCount }, droppedCount] = [markPath(tables[side].name), sides[side], droppedCounts[side]]
    const sideName = recordedLeft?.isPlaceholder ? '' : ` on the ${side} side`
    return [
      tables[side].notices,
      skippedRowCount > 0 ? `${path}: skipped ${formatCount(skippedRowCount, 'row')} of bare separators` : [],
      droppedCount > 0
        ? `${path}: dropped ${formatCount(droppedCount, 'row')} with a duplicate key${sideName}, keeping the first of each`
        : [],
    ].flat()
  })
  const memoryNotice = `a large diff needs about ${MIN_MEMORY_BYTES / MB}MB, whatever --memory says`
  return [...new Set(inputNotices), ...(settings.memory < MIN_MEMORY_BYTES ? [memoryNotice] : []), ...lakes.notices]
}

/** Two empty tables are identical, but a mistyped `--where` or two failed commands must not pass as such. */
export function rejectEmptyComparison({ settings, inputs }: CommandContext, comparedRowCount: number): void {
  if (comparedRowCount > 0 || settings.minRows !== undefined) return
  const alternative = 'or give --min-rows 0 if no rows are expected'
  if (settings.comparison.conditions.length > 0)
    throw createUsageError('--where matches no row of either side', `check its values, ${alternative}`)
  if (inputs.pipeCount === 2)
    throw createInputError({
      cause: 'neither pipe has a row',
      fix: `check the commands that write to them, ${alternative}`,
    })
}

/** Returns the thresholds, with each budget's column under its left name. */
export function resolveThresholds({ tables, settings }: CommandContext): Thresholds {
  const selector = new ColumnSelector(tables, settings)
  const budgets = settings.budgets.map((budget) => ({
    ...budget,
    column: budget.column && selector.requireValueColumn('--max-diff', budget.column),
  }))
  return { ...settings, budgets }
}

/** `tolerances` lists the columns that have a tolerance, and counts the rows that are within tolerance. */
export function buildDiffResult<Extra extends Pick<DiffDetails, 'column_changes'>>(
  context: CommandContext,
  { plan, planInputs, sides }: CompletedScan,
  { unmatched, changed, droppedCounts, digests }: JoinResult,
  schema: SchemaDiff,
  details: Extra,
  tolerances: { readonly columns: readonly ColumnTolerance[]; readonly rowCount: number } = {
    columns: [],
    rowCount: 0,
  },
): Omit<DiffResult, keyof DiffDetails> & Extra {
  const { skipped, snapshotIds } = context.lakes
  const [left_rows, right_rows] = SIDES.map(
    (side) => sides[side].rowCount - droppedCounts[side] + skipped.unchangedRowCount,
  )
  const counts = {
    left_rows,
    right_rows,
    added: unmatched.right.count,
    removed: unmatched.left.count,
    changed: changed.count,
  }
  const unchanged = left_rows - counts.removed - counts.changed - tolerances.rowCount
  if (left_rows - counts.removed !== right_rows - counts.added)
    throw new Error(
      `the sides' matched row counts differ: ${left_rows - counts.removed} and ${right_rows - counts.added}`,
    )
  const { assumptions, ambiguities } = getTextFormatNotes(planInputs, plan)
  const hasDifferences = counts.added + counts.removed + counts.changed > 0
  const hints = hasDifferences ? [...ambiguities, ...getToleranceNotes(planInputs, tolerances.columns)] : []
  const where = formatPredicates(context.settings, plan)
  const comparedRowCount = left_rows + right_rows
  rejectEmptyComparison(context, comparedRowCount)
  const rowCounts = {
    comparedRowCount,
    duplicateRowCounts: {
      ...droppedCounts,
      left: droppedCounts.left + (context.recordedLeft?.origin?.droppedRowCount ?? 0),
    },
    blankRowCounts: mapSides((side) => sides[side].skippedRowCount),
    toleratedRowCount: tolerances.rowCount,
  }
  const comparedTypes = plan.columns.flatMap((column, index) =>
    column.role === 'filter' ? [] : [[column.name, formatComparedType(column, planInputs.shared[index])]],
  )
  return {
    ...evaluateThresholds(resolveThresholds(context), schema, { ...counts, ...details }, digests),
    comparison: describeScope(context, where, rowCounts),
    key: planInputs.keys.map(({ left }) => left.name),
    where,
    schema: { ...schema, notes: [...schema.notes, ...assumptions, ...hints] },
    ...counts,
    unchanged,
    within_tolerance: tolerances.rowCount,
    skipped_files: skipped.fileCount,
    skipped_rows: skipped.rowCount,
    ...details,
    compared_as: Object.fromEntries(comparedTypes),
    snapshots: snapshotIds,
    notices: [...listNotices(context, sides, droppedCounts), ...(comparedRowCount === 0 ? [NO_ROWS_NOTICE] : [])],
  }
}
