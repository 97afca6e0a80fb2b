import {
  isList,
  type ReportCell,
  type ReportColumn,
  type ReportLine,
  type ReportRow,
  type ReportTable,
} from '../content/table.ts'
import { type HtmlContent, html, type Markup } from './markup.ts'

function renderLine(spans: ReportLine): HtmlContent {
  return spans.map(({ text, style, anchor }) => {
    if (anchor) return html`<a href="#${anchor}">${text}</a>`
    return style ? html`<span class="${style}">${text}</span>` : text
  })
}

export function renderCell(lines: ReportCell): HtmlContent {
  return lines.map((spans) => html`<div class="line">${renderLine(spans)}</div>`)
}

export function renderSection(title: string, body: HtmlContent, footnote?: string): Markup {
  return html`<section><h2>${title}</h2>${body}${footnote && html`<p class="footnote">${footnote}</p>`}</section>\n`
}

function renderTable({ columns, rows }: ReportTable, renderHeading: (heading: string) => HtmlContent): Markup {
  const renderClassAttribute = ({ isNumber }: ReportColumn): HtmlContent => isNumber && html` class="number"`
  const headings = columns.map(
    (column) => html`<th scope="col"${renderClassAttribute(column)}>${renderHeading(column.heading)}</th>`,
  )
  const renderCells = (row: ReportRow): HtmlContent =>
    row.map((cell, index) => html`<td${renderClassAttribute(columns[index])}>${renderCell(cell)}</td>`)
  return html`<div class="scroll"><table><thead><tr>${headings}</tr></thead>
<tbody>${rows.map((row) => html`<tr>${renderCells(row)}</tr>\n`)}</tbody></table></div>`
}

export function renderTableSection(table: ReportTable): HtmlContent {
  if (table.rows.length === 0) return []
  const body = isList(table)
    ? html`<ul>${table.rows.map(([item]) => html`<li>${renderCell(item)}</li>`)}</ul>`
    : renderTable(table, String)
  return renderSection(table.title, body, table.footnote)
}

/** `SCRIPT` looks up these elements by class and by tag. */
export function renderExamplesSection(table: ReportTable, statuses: readonly string[]): HtmlContent {
  if (table.rows.length === 0) return []
  const body = html`<div class="examples"><div class="controls">
<input type="search" placeholder="Filter by key, column or value" aria-label="Filter the examples">
<select aria-label="Kind of row"><option value="">all rows</option>${statuses.map((status) => html`<option>${status}</option>`)}</select>
<output></output></div>
${renderTable(table, (heading) => html`<button type="button">${heading}</button>`)}</div>`
  return renderSection(table.title, body, table.footnote)
}
