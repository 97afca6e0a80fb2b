import type { TableOutcome, TablesResult } from '../../api/results.ts'
import {
  createAbsenceLines,
  createOverviewTable,
  createStatusSpan,
  formatOverallVerdict,
  listSourceFields,
  sortWorstFirst,
} from '../content/overview.ts'
import { createNoticeList, createVerdictSpan } from '../content/summary.ts'
import { createCell, createLine, type ReportLine } from '../content/table.ts'
import type { RenderOptions } from '../inputs.ts'
import { layOutGrid } from './grid.ts'
import { createPadding, getLineWidth, renderLines } from './lines.ts'
import { createListSection, createScopeSection, createSection, getMaxWidth, renderTerminalReport } from './report.ts'

/** Remarks that do not fit beside their row go below it, so that no name is cut for them. */
function createOverviewSection(result: TablesResult, maxWidth: number): ReportLine[] {
  const { title, columns, rows } = createOverviewTable(result)
  const allRows = [columns.map(({ heading }) => createCell(heading, 'faint')), ...rows]
  const gridLines = layOutGrid(
    columns.slice(0, -1),
    allRows.map((row) => row.slice(0, -1)),
    maxWidth,
  )
  const lines = gridLines.flatMap((line, index) => {
    const remarks = [createPadding(2), ...(allRows[index].at(-1) ?? []).flat()]
    if (getLineWidth([...line, ...remarks]) <= maxWidth) return [[...line, ...remarks]]
    return index > 0 && remarks.length > 1 ? [line, remarks] : [line]
  })
  return createSection(title, lines)
}

export function renderTerminalTable(table: TableOutcome, options: RenderOptions): string {
  return table.result
    ? renderTerminalReport(table.result, options)
    : renderLines(createAbsenceLines(table), options.useColor)
}

export function renderTerminalOverview(result: TablesResult, options: RenderOptions): string {
  const { useColor, omitsNotices } = options
  const verdictLine = [
    ...createLine('verdict: '),
    ...createLine(formatOverallVerdict(result), createVerdictSpan(result).style),
  ]
  const overviewLines = [
    verdictLine,
    ...createOverviewSection(result, getMaxWidth(options)),
    ...createScopeSection(listSourceFields(result)),
    ...(omitsNotices ? [] : createListSection(createNoticeList(result))),
  ]
  const tables = sortWorstFirst(result.tables).map((table) => {
    const title = [...createLine(`== ${table.name}: `, 'strong'), createStatusSpan(table)]
    return renderLines([[], title], useColor) + renderTerminalTable(table, options)
  })
  // The overview may have scrolled out of view.
  return renderLines(overviewLines, useColor) + tables.join('') + renderLines([[], verdictLine], useColor)
}
