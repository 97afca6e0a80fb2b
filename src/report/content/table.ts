// The format-independent model of a report's content. Its text is unescaped: each renderer escapes it.
import { formatInteger } from '../../api/format.ts'

export type SpanStyle = 'added' | 'removed' | 'changed' | 'passed' | 'failed' | 'strong' | 'faint' | 'flag'

export interface TextSpan {
  readonly text: string
  readonly style?: SpanStyle
  /** The id of the element that the text links to, in HTML. */
  readonly anchor?: string
}

export type ReportLine = readonly TextSpan[]
export type ReportCell = readonly ReportLine[]
export type ReportRow = readonly ReportCell[]

export interface ReportColumn {
  readonly heading: string
  /** Right-aligned, and never truncated. */
  readonly isNumber?: boolean
  /** Whether a narrow terminal may merge this column into the preceding one. */
  readonly isCollapsible?: boolean
}

export interface ReportTable {
  readonly title: string
  readonly columns: readonly ReportColumn[]
  readonly rows: readonly ReportRow[]
  readonly footnote?: string
}

/** The limits at which a report truncates its content. */
export interface ReportLimits {
  readonly maxValueWidth: number
  /** The maximum number of values in one example row. */
  readonly maxValueCount: number
  /** The maximum number of columns with causes, and of groups in a breakdown. */
  readonly maxEntryCount: number
  /** The maximum number of change groups that have a line of their own. */
  readonly maxGroupCount: number
}

export const NO_LIMITS: ReportLimits = {
  maxValueWidth: Infinity,
  maxValueCount: Infinity,
  maxEntryCount: Infinity,
  maxGroupCount: Infinity,
}

/** HTML and Markdown can wrap and scroll, so their limits are higher than a terminal's. */
export function getPageLimits(verbose: boolean): ReportLimits {
  return verbose ? NO_LIMITS : { maxValueWidth: 100, maxValueCount: 50, maxEntryCount: 200, maxGroupCount: 8 }
}

export function createLine(text: string, style?: SpanStyle): ReportLine {
  return [{ text, style }]
}

export function createCell(text: string | null | undefined, style?: SpanStyle): ReportCell {
  return text ? [createLine(text, style)] : []
}

export function getLineText(spans: ReportLine): string {
  return spans.map(({ text }) => text).join('')
}

export function joinLines(lines: readonly ReportLine[], separator: string): ReportLine {
  return lines.flatMap((spans, index) => (index > 0 ? [{ text: separator }, ...spans] : spans))
}

export function joinFootnotes(...footnotes: readonly (string | false | undefined)[]): string | undefined {
  return footnotes.filter(Boolean).join('; ') || undefined
}

export function limitLines(lines: readonly ReportLine[], maxLineCount: number): readonly ReportLine[] {
  const omittedCount = lines.length - maxLineCount
  return omittedCount > 0
    ? [...lines.slice(0, maxLineCount), createLine(`and ${formatInteger(omittedCount)} more`, 'faint')]
    : lines
}

/** Returns `a, b, and 3 more`. */
export function formatItems(items: readonly string[], maxItemCount: number): string {
  const lines = items.map((item) => createLine(item))
  return getLineText(joinLines(limitLines(lines, maxItemCount), ', '))
}

/** Returns a table of one column without a heading. */
export function createList(title: string, items: readonly string[]): ReportTable {
  return { title, columns: [{ heading: '' }], rows: items.map((item) => [createCell(item)]) }
}

export function isList({ columns }: ReportTable): boolean {
  return columns.length === 1
}

export function removeEmptyColumns(table: ReportTable): ReportTable {
  const isUsed = table.columns.map((_, columnIndex) => table.rows.some((row) => row[columnIndex].length > 0))
  const filterUsed = <Item>(items: readonly Item[]): Item[] => items.filter((_, columnIndex) => isUsed[columnIndex])
  return { ...table, columns: filterUsed(table.columns), rows: table.rows.map(filterUsed) }
}
