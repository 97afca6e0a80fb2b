import { formatInteger } from '../../api/format.ts'
import type { SchemaDiff, TablesResult } from '../../api/results.ts'
import { isBaselineResult, isRowsResult, isStatsResult, type ReportResult, type RowsResult } from '../inputs.ts'
import {
  createCell,
  createLine,
  createList,
  joinLines,
  type ReportLine,
  type ReportTable,
  type SpanStyle,
  type TextSpan,
} from './table.ts'

export const COUNT_SYMBOLS = {
  added: '+',
  removed: '-',
  changed: '~',
  unchanged: '=',
  'within tolerance': '≈',
} as const

export interface LabeledCount {
  readonly label: keyof typeof COUNT_SYMBOLS
  /** Null if the count cannot be determined from a baseline. */
  readonly rowCount: number | null
  readonly style?: SpanStyle
}

export function createVerdictSpan({ verdict }: Pick<TablesResult, 'verdict'>): TextSpan {
  return {
    text: verdict.replace('_', ' '),
    style: verdict === 'different' || verdict === 'error' ? 'failed' : 'passed',
  }
}

/** Includes the qualifications, which every display of a verdict must have. */
export function formatVerdict(result: ReportResult): string {
  return [createVerdictSpan(result).text, ...result.comparison.qualifications].join(', ')
}

export function getRowCounts(result: RowsResult): LabeledCount[] {
  const differences = (['added', 'removed', 'changed'] as const).map(
    (label): LabeledCount => ({ label, rowCount: result[label], style: result[label] ? label : undefined }),
  )
  const withinToleranceCount: LabeledCount = { label: 'within tolerance', rowCount: result.within_tolerance }
  return [
    ...differences,
    { label: 'unchanged', rowCount: result.unchanged },
    ...(withinToleranceCount.rowCount ? [withinToleranceCount] : []),
  ]
}

export function formatRowCount(rowCount: number | null): string {
  return rowCount === null ? 'unknown' : formatInteger(rowCount)
}

/** Returns the changed columns by descending row count, which is null where it is unknown. */
export function getChangedColumns(result: ReportResult): [name: string, rowCount: number | null][] {
  if (isStatsResult(result)) return result.columns.filter(({ equal }) => !equal).map(({ column }) => [column, null])
  if (!isRowsResult(result)) return []
  if (isBaselineResult(result)) return (result.changed_columns ?? []).map((name) => [name, null])
  // An object enumerates integer keys such as "2026" first, regardless of insertion order.
  return Object.entries(result.column_changes).sort(([, a], [, b]) => b - a)
}

export function createSchemaChangeLines({ added_columns, removed_columns, type_changes }: SchemaDiff): ReportLine[] {
  return [
    ...added_columns.map((name) => createLine(`+${name}`, 'added')),
    ...removed_columns.map((name) => createLine(`-${name}`, 'removed')),
    ...type_changes.map(({ column, left, right }) => createLine(`~${column} (${left} → ${right})`, 'changed')),
  ]
}

export function createSchemaTable({ added_columns, removed_columns, type_changes }: SchemaDiff): ReportTable {
  return {
    title: 'schema changes',
    columns: [{ heading: 'column' }, { heading: 'change' }],
    rows: [
      ...added_columns.map((name) => [createCell(name), createCell('added', 'added')]),
      ...removed_columns.map((name) => [createCell(name), createCell('removed', 'removed')]),
      ...type_changes.map(({ column, left, right }) => [
        createCell(column),
        createCell(`${left} → ${right}`, 'changed'),
      ]),
    ],
  }
}

export function createWhereLines(where: readonly string[]): ReportLine[] {
  return where.length > 0 ? [createLine(`where:  ${where.join(' AND ')}`)] : []
}

export function isAcceptedResult({ fingerprint, comparison }: ReportResult): boolean {
  return [comparison.options.accept ?? []].flat().includes(fingerprint as string)
}

function listAllowances(result: RowsResult): string[] {
  if (isAcceptedResult(result)) return [`the difference ${result.fingerprint} is accepted`]
  const budgetTexts = result.budgets.map(
    ({ budget, rows, limit }) => `${budget} (${formatInteger(rows)} of ${formatInteger(limit)})`,
  )
  return [...budgetTexts, ...(result.schema.equal ? [] : ['a schema change is allowed'])]
}

function createThresholdLines(result: RowsResult): ReportLine[] {
  const { verdict, failures } = result
  return verdict === 'within_budget'
    ? [joinLines([createLine('within budget:', 'passed'), createLine(listAllowances(result).join(', '))], ' ')]
    : failures.map((failure) => joinLines([createLine('failed:', 'failed'), createLine(failure)], ' '))
}

/** Returns the lines that describe the filter, budgets and failures on which the verdict depends. */
export function createConditionLines(result: ReportResult): ReportLine[] {
  return [
    ...createWhereLines('where' in result ? result.where : []),
    ...(isRowsResult(result) ? createThresholdLines(result) : []),
  ]
}

/** Returns notes on the details that a diff against a baseline cannot show. */
function getBaselineNotes(result: ReportResult): string[] {
  if (!isRowsResult(result) || !isBaselineResult(result)) return []
  const { removed, changed, changed_columns } = result
  return [
    ...(changed ? ['a baseline has no old values, so changed rows are shown as they are now'] : []),
    ...(removed > 0 ? ['a baseline has no keys, so removed rows are counted but not shown'] : []),
    ...(changed && !changed_columns && removed > 0
      ? ['a baseline names the changed columns only if no row was removed']
      : []),
  ]
}

export function createNoticeList({ notices }: Pick<ReportResult, 'notices'>): ReportTable {
  return createList('notices', notices)
}

/** `fingerprint` is null for a difference under `--mask` without a secret key. */
export function createAcceptLine(fingerprint: string | null): ReportLine {
  return fingerprint
    ? createLine(`--accept ${fingerprint}`, 'flag')
    : createLine('set VENN_MASK_KEY, which keys the fingerprint under --mask')
}

function createAcceptList(result: ReportResult): ReportTable {
  const canAccept = result.verdict === 'different' && !result.equal && !isAcceptedResult(result)
  return {
    ...createList('to accept this difference', []),
    rows: canAccept ? [[[createAcceptLine(result.fingerprint)]]] : [],
  }
}

export function createFooterLists(result: ReportResult, verbose: boolean): ReportTable[] {
  const types = verbose && isRowsResult(result) ? Object.entries(result.compared_as) : []
  const comparedAs = types.map(([name, type]) => `${name}: ${type}`)
  return [
    createList('notes', [...result.schema.notes, ...getBaselineNotes(result)]),
    createList('compared as', comparedAs),
    createAcceptList(result),
  ]
}
