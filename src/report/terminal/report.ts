import { formatCount } from '../../api/format.ts'
import type { SnapshotResult } from '../../api/results.ts'
import { createBreakdownTables } from '../content/breakdown.ts'
import { createCausesTable, createKeyHintList } from '../content/causes.ts'
import { getExampleSamples } from '../content/examples.ts'
import { createGroupList } from '../content/groups.ts'
import { listScopeFields, listSideFields, type ScopeField } from '../content/scope.ts'
import { createStatisticsTable } from '../content/statistics.ts'
import {
  createConditionLines,
  createFooterLists,
  createNoticeList,
  createVerdictSpan,
  createWhereLines,
  formatVerdict,
} from '../content/summary.ts'
import {
  createCell,
  createLine,
  getLineText,
  joinLines,
  NO_LIMITS,
  type ReportLimits,
  type ReportLine,
  type ReportTable,
} from '../content/table.ts'
import { createTotalsTable } from '../content/totals.ts'
import { formatLines } from '../control-characters.ts'
import { isRowsResult, isStatsResult, type RenderOptions, type ReportResult, type RowsResult } from '../inputs.ts'
import { createSampleLines, formatSampleTitle } from './examples.ts'
import { layOutGrid } from './grid.ts'
import { createHeadline } from './headline.ts'
import { createPadding, renderLines } from './lines.ts'

const INDENT = 2
const VALUE_WIDTH = { min: 12, max: 40 }
/** The cells that a line needs besides its two values: the indent, a column name, an arrow and quotes. */
const LINE_OVERHEAD_WIDTH = 34

function getTerminalLimits(maxWidth: number): ReportLimits {
  const widthPerValue = Math.floor((maxWidth - LINE_OVERHEAD_WIDTH) / 2)
  return {
    maxValueWidth: Math.min(Math.max(widthPerValue, VALUE_WIDTH.min), VALUE_WIDTH.max),
    maxValueCount: 8,
    maxEntryCount: 20,
    maxGroupCount: 6,
  }
}

export function createSection(title: string, lines: readonly ReportLine[], footnote?: string): ReportLine[] {
  if (lines.length === 0) return []
  const body = [...lines, ...createCell(footnote, 'faint')].map((spans) => [createPadding(INDENT), ...spans])
  return [[], createLine(`${title}:`, 'strong'), ...body]
}

/** Prose is not wrapped here but by the terminal, so that a flag in it can be copied in one piece. */
export function createListSection({ title, rows }: ReportTable): ReportLine[] {
  return createSection(title, rows.flat(2))
}

function createGridSection({ title, columns, rows, footnote }: ReportTable, maxWidth: number): ReportLine[] {
  return createSection(title, layOutGrid(columns, rows, maxWidth), footnote)
}

function createTableSection(table: ReportTable, maxWidth: number): ReportLine[] {
  const headings = table.columns.map(({ heading }) => createCell(heading, 'faint'))
  return table.rows.length > 0 ? createGridSection({ ...table, rows: [headings, ...table.rows] }, maxWidth) : []
}

function createRowSections(result: RowsResult, limits: ReportLimits, maxWidth: number): ReportLine[] {
  return [
    ...createListSection(createGroupList(result, limits)),
    ...createGridSection(createCausesTable(result, limits), maxWidth),
    ...createTableSection(createTotalsTable(result, limits), maxWidth),
    ...createListSection(createKeyHintList(result)),
    ...createBreakdownTables(result, limits).flatMap((table) => createTableSection(table, maxWidth)),
    ...getExampleSamples(result).flatMap((sample) =>
      createSection(formatSampleTitle(sample), createSampleLines(sample, limits, maxWidth)),
    ),
  ]
}

/** Returns no line for a verdict without qualifications, which the exit code and the headline already convey. */
function createVerdictLines(result: ReportResult): ReportLine[] {
  const verdictLine = joinLines(
    [createLine('verdict:'), createLine(formatVerdict(result), createVerdictSpan(result).style)],
    ' ',
  )
  return result.comparison.qualifications.length > 0 ? [verdictLine] : []
}

export function createScopeSection(fields: readonly ScopeField[]): ReportLine[] {
  const nameWidth = Math.max(...fields.map(([name]) => name.length)) + INDENT
  return createSection(
    'compared',
    fields.map(([name, value]) => [...createLine(name.padEnd(nameWidth), 'faint'), ...createLine(value)]),
  )
}

export function getMaxWidth({ width, verbose }: RenderOptions): number {
  // A terminal whose size was never set reports a width of 0.
  return width && !verbose ? width - INDENT : Infinity
}

export function renderTerminalReport(result: ReportResult, options: RenderOptions): string {
  const { verbose, useColor, omitsNotices } = options
  const maxWidth = getMaxWidth(options)
  const limits = verbose ? NO_LIMITS : getTerminalLimits(maxWidth)
  const lines = [
    ...createHeadline(result),
    ...createVerdictLines(result),
    ...createConditionLines(result),
    ...(isRowsResult(result) ? createRowSections(result, limits, maxWidth) : []),
    ...(isStatsResult(result) ? createTableSection(createStatisticsTable(result), maxWidth) : []),
    ...createFooterLists(result, verbose).flatMap(createListSection),
    ...createScopeSection([...listSideFields(result.comparison), ...listScopeFields(result, limits.maxEntryCount)]),
    ...(omitsNotices ? [] : createListSection(createNoticeList(result))),
  ]
  return renderLines(lines, useColor)
}

export function renderSnapshotReport({ output, rows, bytes, key, where }: SnapshotResult): string {
  const keyText = key.length > 0 ? `by ${key.join(', ')}` : 'with no key'
  return formatLines([
    `saved ${formatCount(rows, 'row')} ${keyText} in ${output} (${formatCount(bytes, 'byte')})`,
    ...createWhereLines(where).map(getLineText),
  ])
}
