// The page of `venn tables`: the overview, and then each table, collapsed if it passed.

import { formatInteger } from '../../api/format.ts'
import type { TableOutcome, TablesResult } from '../../api/results.ts'
import {
  countStatuses,
  createAbsenceLines,
  createOverviewTable,
  createStatusSpan,
  formatOverallVerdict,
  getTableAnchor,
  isPassing,
  listOverallQualifications,
  listSourceFields,
  sortWorstFirst,
} from '../content/overview.ts'
import { createNoticeList, createVerdictSpan } from '../content/summary.ts'
import type { RenderOptions } from '../inputs.ts'
import { html, type Markup } from './markup.ts'
import { renderPage } from './page.ts'
import { renderHeading, renderResultSections, renderScopeFields } from './report.ts'
import { renderCell, renderTableSection } from './tables.ts'

function renderHeader(result: TablesResult, options: RenderOptions): Markup {
  const tiles = countStatuses(result).map(({ status, tableCount }) => {
    const { text, style } = createStatusSpan({ status })
    return html`<li><b class="${style}">${formatInteger(tableCount)}</b>${text}</li>`
  })
  const heading = renderHeading(createVerdictSpan(result), listOverallQualifications(result), options)
  return html`<header><div>${heading}${renderScopeFields(listSourceFields(result))}</div><ul class="tiles">${tiles}</ul></header>\n`
}

/** A browser opens a closed `details` element if a link points into it, so the anchor is on the content. */
function renderTable(table: TableOutcome, index: number, options: RenderOptions): Markup {
  const { name, result } = table
  const { text, style } = createStatusSpan(table)
  const status = [text, ...(result?.comparison.qualifications ?? [])].join(', ')
  const body = result
    ? renderResultSections(result, options)
    : html`<section>${renderCell(createAbsenceLines(table))}</section>`
  return html`<details class="table"${!isPassing(table) && html` open`}><summary><b>${name}</b> <span class="${style}">${status}</span></summary>
<div id="${getTableAnchor(index)}">${body}</div></details>\n`
}

export function renderHtmlOverview(result: TablesResult, options: RenderOptions): string {
  return renderPage(`venn: ${formatOverallVerdict(result)}`, [
    renderHeader(result, options),
    html`<div class="overview">${renderTableSection(createOverviewTable(result))}</div>`,
    renderTableSection(createNoticeList(result)),
    sortWorstFirst(result.tables).map((table, index) => renderTable(table, index, options)),
  ])
}
