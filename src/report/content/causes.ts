import { formatCount, formatInteger } from '../../api/format.ts'
import { sumNumbers } from '../../api/numbers.ts'
import type { Cause } from '../../api/results.ts'
import type { RowsResult } from '../inputs.ts'
import { getChangedColumns } from './summary.ts'
import {
  createCell,
  createLine,
  createList,
  getLineText,
  joinFootnotes,
  type ReportCell,
  type ReportLimits,
  type ReportLine,
  type ReportRow,
  type ReportTable,
  removeEmptyColumns,
} from './table.ts'
import { createChangeLine, formatAssignments, formatEstimatedShare } from './values.ts'

function createExampleLines({ rows, example, pairs = [], isEstimate }: ShownCause, maxWidth: number): ReportLine[] {
  const createAnnotation = (text: string): ReportLine => createLine(` (${text})`, 'faint')
  const frequentPairLines = pairs.map((pair) => [
    ...createChangeLine(pair, maxWidth),
    ...(pair.rows < rows
      ? createAnnotation(isEstimate ? formatEstimatedShare(pair.rows / rows) : formatCount(pair.rows, 'row'))
      : []),
  ])
  const key = formatAssignments(example?.key ?? {}, maxWidth, ' ').join(', ')
  if (!example || (pairs.length > 0 && !key)) return frequentPairLines
  const change = createChangeLine(example, maxWidth)
  if (!key) return [change]
  const isLong = getLineText(change).length + key.length > 2 * maxWidth
  return [...frequentPairLines, ...(isLong ? [change, createAnnotation(key)] : [[...change, ...createAnnotation(key)]])]
}

function createDifferenceCell({ largest_difference: largest, mean_difference: mean }: Cause): ReportCell {
  if (largest === undefined) return []
  const text =
    mean === largest ? `difference ${largest}` : `largest difference ${largest}${mean ? `, mean ${mean}` : ''}`
  return createCell(text, 'faint')
}

function createExampleCell(cause: ShownCause, maxWidth: number): ReportCell {
  // Omit an example that only repeats the description, such as `NULL → 0`.
  const exampleLines = createExampleLines(cause, maxWidth).filter(
    (exampleLine) => getLineText(exampleLine) !== cause.description,
  )
  return [...exampleLines, ...createDifferenceCell(cause)]
}

/** With `isEstimate`, `rows` counts only the sample, and `share` is shown instead. */
export interface ShownCause extends Cause {
  readonly isEstimate?: boolean
}

export function createCauseCells(
  cause: ShownCause,
  maxWidth: number,
): [rowCount: ReportCell, description: ReportCell, example: ReportCell, flag: ReportCell] {
  const isUnexamined = cause.kind === 'unexamined'
  return [
    createCell(cause.isEstimate ? formatEstimatedShare(cause.share ?? 0) : formatInteger(cause.rows)),
    createCell(isUnexamined ? 'none in the sample' : cause.description, isUnexamined ? 'faint' : undefined),
    createExampleCell(cause, maxWidth),
    createCell(cause.flag, 'flag'),
  ]
}

function isSampled(causes: readonly Cause[]): boolean {
  return causes.at(-1)?.kind === 'unexamined'
}

export function hasSampledCauses({ causes }: RowsResult): boolean {
  return Object.values(causes).some(isSampled)
}

/** Shows the causes of a sampled column as shares of all its changed cells, unless none of them was examined. */
export function getColumnCauses({ causes }: RowsResult, column: string): ShownCause[] {
  // A column may be named "constructor".
  const columnCauses = Object.hasOwn(causes, column) ? causes[column] : []
  return isSampled(columnCauses) && columnCauses.length > 1
    ? columnCauses.slice(0, -1).map((cause) => ({ ...cause, isEstimate: true }))
    : columnCauses
}

/** Returns the footnote of a table of causes that leaves out `omittedCount` columns. */
export function formatCausesFootnote(result: RowsResult, omittedCount: number): string | undefined {
  const causes = Object.values(result.causes).flat()
  const examinedCount = sumNumbers(causes.map(({ kind, rows }) => (kind === 'unexamined' ? 0 : rows)))
  const sampleNote = `shares are estimated from ${formatInteger(examinedCount)} of ${formatCount(sumNumbers(causes.map(({ rows }) => rows)), 'changed cell')}`
  return joinFootnotes(formatOmittedColumns(omittedCount), hasSampledCauses(result) && sampleNote)
}

export function formatOmittedColumns(omittedCount: number): string | undefined {
  return omittedCount > 0 ? `and ${formatCount(omittedCount, 'more column')}` : undefined
}

export function createCausesTable(result: RowsResult, { maxValueWidth, maxEntryCount }: ReportLimits): ReportTable {
  const columnsWithCauses = getChangedColumns(result).filter(([column]) => getColumnCauses(result, column).length > 0)
  const createRows = ([column]: [string, unknown]): ReportRow[] =>
    getColumnCauses(result, column).map((cause, index) => [
      index === 0 ? createCell(column, 'strong') : [],
      ...createCauseCells(cause, maxValueWidth),
    ])
  return removeEmptyColumns({
    title: 'causes',
    columns: [
      { heading: 'column' },
      { heading: 'rows', isNumber: true },
      { heading: 'cause' },
      { heading: 'example', isCollapsible: true },
      { heading: 'flag', isCollapsible: true },
    ],
    rows: columnsWithCauses.slice(0, maxEntryCount).flatMap(createRows),
    footnote: formatCausesFootnote(result, columnsWithCauses.length - maxEntryCount),
  })
}

export function createKeyHintList({ key_hint: hint }: RowsResult): ReportTable {
  const emptyList = createList('keys', [])
  if (!hint) return emptyList
  const message = `${formatCount(hint.rows, 'removed row')} would pair up with added ones after ${hint.description}: `
  return { ...emptyList, rows: [[[[{ text: message }, { text: hint.flag, style: 'flag' }]]]] }
}
