import { formatInteger } from '../../api/format.ts'
import type { Failure } from '../../api/results.ts'
import { createBreakdownTables } from '../content/breakdown.ts'
import { createCausesTable, createKeyHintList, getColumnCauses } from '../content/causes.ts'
import { createExamplesTable } from '../content/examples.ts'
import { createGroupList } from '../content/groups.ts'
import { listScopeFields, listSideFields, type ScopeField } from '../content/scope.ts'
import { createStatisticsTable } from '../content/statistics.ts'
import {
  createConditionLines,
  createFooterLists,
  createNoticeList,
  createSchemaTable,
  formatRowCount,
  formatVerdict,
  getChangedColumns,
  getRowCounts,
} from '../content/summary.ts'
import {
  createList,
  getPageLimits,
  isList,
  type ReportCell,
  type ReportLimits,
  type ReportLine,
  type ReportTable,
  type TextSpan,
} from '../content/table.ts'
import { createTotalsTable } from '../content/totals.ts'
import {
  formatFailureLines,
  formatProvenance,
  isRowsResult,
  isStatsResult,
  type RenderOptions,
  type ReportResult,
  type RowsResult,
} from '../inputs.ts'
import { truncateText } from '../width.ts'
import { escapeMarkdown, renderListItem } from './escape.ts'
import { type MarkdownSection, renderWithinLimit } from './truncate.ts'

/** A GitHub comment may have 65,536 characters. A byte count is an upper bound on those; the rest is for a marker. */
export const MAX_REPORT_BYTES = 65_000
/** Escaping can expand a character to 8 bytes, and six fields of this length must stay well below the size limit. */
const MAX_FIELD_LENGTH = 1000
/** Flags that cannot terminate a code span or a table cell. Other flags are escaped like any text. */
const SIMPLE_FLAG = /^[\w .,=%+/'!:()<>-]+$/

function capitalizeText(text: string): string {
  return text[0].toUpperCase() + text.slice(1)
}

function renderSpan({ text, style }: TextSpan): string {
  return style === 'flag' && SIMPLE_FLAG.test(text) ? `\`${text}\`` : escapeMarkdown(text)
}

export function renderLine(spans: ReportLine): string {
  return spans.map(renderSpan).join('')
}

function renderCell(lines: ReportCell): string {
  return lines.map(renderLine).join('<br>')
}

function renderTableRow(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |\n`
}

export function createSection(table: ReportTable): MarkdownSection {
  const { title, columns, rows, footnote } = table
  const heading = `### ${escapeMarkdown(capitalizeText(title))}\n\n`
  const footer = footnote ? `\n${escapeMarkdown(footnote)}\n` : ''
  if (isList(table))
    return { header: heading, rows: rows.map(([item]) => `${renderListItem(renderCell(item).trimStart())}\n`), footer }
  const headings = renderTableRow(columns.map((column) => escapeMarkdown(column.heading)))
  const delimiterRow = renderTableRow(columns.map(({ isNumber }) => (isNumber ? '---:' : '---')))
  return {
    header: heading + headings + delimiterRow,
    rows: rows.map((row) => renderTableRow(row.map(renderCell))),
    footer,
  }
}

function renderCountsTable(result: ReportResult): string {
  if (!isRowsResult(result) && !isStatsResult(result)) return ''
  const counts = [
    ...(isRowsResult(result) ? getRowCounts(result) : []),
    { label: 'left rows', rowCount: result.left_rows },
    { label: 'right rows', rowCount: result.right_rows },
  ]
  const lines = [
    counts.map(({ label }) => label),
    counts.map(() => '---:'),
    counts.map(({ rowCount }) => formatRowCount(rowCount)),
  ]
  return `\n${lines.map(renderTableRow).join('')}`
}

export function formatScopeField([name, value]: ScopeField): string {
  return `${capitalizeText(name)}: ${escapeMarkdown(truncateText(value, MAX_FIELD_LENGTH))}`
}

/** A section's `header` is never truncated, so everything in it must have a bounded length. */
function createSummarySection(result: ReportResult, limits: ReportLimits, title: string): MarkdownSection {
  const fields: ScopeField[] = [
    ...listSideFields(result.comparison),
    ['schema', result.schema.equal ? 'identical' : 'different'],
    ...listScopeFields(result, limits.maxEntryCount),
  ]
  const rows = createConditionLines(result).map((spans) => `${renderListItem(renderLine(spans))}\n`)
  const header = `## ${title}: ${formatVerdict(result)}\n\n${fields.map(formatScopeField).join('<br>')}\n${renderCountsTable(result)}`
  return { header: rows.length > 0 ? `${header}\n` : header, rows, footer: '' }
}

export function createFooter(options: RenderOptions): MarkdownSection {
  return { header: `_${formatProvenance(options)}_\n`, rows: [], footer: '' }
}

function createRowTables(result: RowsResult, limits: ReportLimits): ReportTable[] {
  const columnsWithoutCauses = getChangedColumns(result)
    .filter(([name]) => getColumnCauses(result, name).length === 0)
    .map(([name, rowCount]) => (rowCount === null ? name : `${name} (${formatInteger(rowCount)})`))
  return [
    createGroupList(result, limits),
    createCausesTable(result, limits),
    createTotalsTable(result, limits),
    createList('changed columns', columnsWithoutCauses),
    createKeyHintList(result),
    ...createBreakdownTables(result, limits),
    createExamplesTable(result, limits),
  ]
}

/** `title` must already be escaped. */
export function createResultSections(result: ReportResult, options: RenderOptions, title: string): MarkdownSection[] {
  const limits = getPageLimits(options.verbose)
  const tables = [
    createNoticeList(result),
    createSchemaTable(result.schema),
    ...(isRowsResult(result) ? createRowTables(result, limits) : []),
    ...(isStatsResult(result) ? [createStatisticsTable(result)] : []),
    ...createFooterLists(result, options.verbose),
  ]
  const sections = tables.filter(({ rows }) => rows.length > 0).map(createSection)
  return [createSummarySection(result, limits, title), ...sections]
}

export function renderMarkdownReport(result: ReportResult, options: RenderOptions): string {
  return renderWithinLimit([...createResultSections(result, options, 'venn'), createFooter(options)], MAX_REPORT_BYTES)
}

export function renderMarkdownFailure(failure: Failure, options: RenderOptions): string {
  const rows = formatFailureLines(failure).map((text) => `${renderListItem(escapeMarkdown(text))}\n`)
  return renderWithinLimit(
    [{ header: '## venn: error, no verdict\n\n', rows, footer: '' }, createFooter(options)],
    MAX_REPORT_BYTES,
  )
}
