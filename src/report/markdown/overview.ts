// The overview has the first claim on GitHub's size limit, and the tables share the rest, worst first.

import { formatCount } from '../../api/format.ts'
import type { TableOutcome, TablesResult } from '../../api/results.ts'
import {
  createAbsenceLines,
  createOverviewTable,
  createStatusSpan,
  formatOverallVerdict,
  isPassing,
  listSourceFields,
  sortWorstFirst,
} from '../content/overview.ts'
import { createNoticeList } from '../content/summary.ts'
import type { RenderOptions } from '../inputs.ts'
import { escapeMarkdown, renderListItem } from './escape.ts'
import {
  createFooter,
  createResultSections,
  createSection,
  formatScopeField,
  MAX_REPORT_BYTES,
  renderLine,
} from './report.ts'
import { type MarkdownSection, renderWithinLimit } from './truncate.ts'

/** The footer, and the note about omitted tables. */
const RESERVED_BYTES = 200
/** With less, a table would have little but headings. */
const MIN_TABLE_BYTES = 4000

function createTableSections(table: TableOutcome, options: RenderOptions): MarkdownSection[] {
  const title = escapeMarkdown(table.name)
  if (table.result) return createResultSections(table.result, options, title)
  const rows = createAbsenceLines(table).map((spans) => `${renderListItem(renderLine(spans))}\n`)
  return [{ header: `## ${title}: ${createStatusSpan(table).text}\n\n`, rows, footer: '' }]
}

export function renderMarkdownOverview(result: TablesResult, options: RenderOptions): string {
  const header = `# venn: ${formatOverallVerdict(result)}\n\n${listSourceFields(result).map(formatScopeField).join('<br>')}\n`
  const sections = [createOverviewTable(result), createNoticeList(result)]
    .filter(({ rows }) => rows.length > 0)
    .map(createSection)
  const parts = [renderWithinLimit([{ header, rows: [], footer: '' }, ...sections], MAX_REPORT_BYTES - RESERVED_BYTES)]
  let remainingBytes = MAX_REPORT_BYTES - RESERVED_BYTES - Buffer.byteLength(parts[0])
  const tables = sortWorstFirst(result.tables)
  const failingCount = tables.filter((table) => !isPassing(table)).length
  for (const [index, table] of tables.entries()) {
    const shareBytes = remainingBytes / ((index < failingCount ? failingCount : tables.length) - index)
    const text = renderWithinLimit(
      createTableSections(table, options),
      Math.min(Math.max(shareBytes, MIN_TABLE_BYTES), remainingBytes - 1),
    )
    remainingBytes -= Buffer.byteLength(text) + 1
    if (remainingBytes < 0) {
      parts.push(
        `_The details of ${formatCount(tables.length - index, 'more table')} are omitted to fit GitHub's size limit._\n`,
      )
      break
    }
    parts.push(text)
  }
  return [...parts, createFooter(options).header].join('\n')
}
