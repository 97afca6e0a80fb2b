import { formatInteger } from '../../api/format.ts'
import type { BudgetUse, Failure } from '../../api/results.ts'
import { createBreakdownTables } from '../content/breakdown.ts'
import { createKeyHintList } from '../content/causes.ts'
import { createExamplesTable, getExampleSamples } from '../content/examples.ts'
import { listScopeFields, listSideFields, type ScopeField } from '../content/scope.ts'
import { createStatisticsTable } from '../content/statistics.ts'
import {
  createConditionLines,
  createFooterLists,
  createNoticeList,
  createSchemaTable,
  createVerdictSpan,
  formatVerdict,
} from '../content/summary.ts'
import { createCell, getPageLimits, type ReportLimits, type ReportTable, type TextSpan } from '../content/table.ts'
import {
  formatProvenance,
  isRowsResult,
  isStatsResult,
  type RenderOptions,
  type ReportResult,
  type RowsResult,
} from '../inputs.ts'
import { renderTotalsSection } from './bridge.ts'
import { renderColumnsSection } from './columns.ts'
import { renderVennDiagram } from './diagram.ts'
import { renderGroupsSection } from './groups.ts'
import { type HtmlContent, html, type Markup } from './markup.ts'
import { renderPage } from './page.ts'
import { renderCell, renderExamplesSection, renderTableSection } from './tables.ts'

function renderScopeField([name, value]: ScopeField): Markup {
  // A browser would wrap a line at any hyphen, and so inside a flag.
  const content = name === 'flags' ? value.split(/(?<= )(?=--)/).map((flag) => html`<span>${flag}</span>`) : value
  return html`<dt>${name}</dt><dd class="line">${content}</dd>`
}

export function renderScopeFields(fields: readonly ScopeField[]): Markup {
  return html`<dl>${fields.map(renderScopeField)}</dl>`
}

export function renderHeading(
  { text, style }: TextSpan,
  qualifications: readonly string[],
  options: RenderOptions,
): Markup {
  const qualification = qualifications.length > 0 && html`,<small> ${qualifications.join(', ')}</small>`
  return html`<p class="faint">${formatProvenance(options)}</p><h1 class="${style}">${text}${qualification}</h1>`
}

function renderHeader(result: ReportResult, options: RenderOptions, heading: HtmlContent): Markup {
  const conditions = createConditionLines(result)
  const fields: ScopeField[] = [
    ...listSideFields(result.comparison),
    ...(isStatsResult(result)
      ? [['rows', `left ${formatInteger(result.left_rows)}, right ${formatInteger(result.right_rows)}`] as const]
      : []),
    ['schema', result.schema.equal ? 'identical' : 'different'],
    ...listScopeFields(result, getPageLimits(options.verbose).maxEntryCount),
  ]
  return html`<header><div>${heading}${renderScopeFields(fields)}
${conditions.length > 0 && html`<div class="conditions">${renderCell(conditions)}</div>`}</div>
${isRowsResult(result) && renderVennDiagram(result)}</header>\n`
}

function createBudgetsTable(budgets: readonly BudgetUse[]): ReportTable {
  return {
    title: 'budgets',
    columns: [
      { heading: '--max-diff' },
      ...['rows', 'limit', 'outcome'].map((heading) => ({ heading, isNumber: true })),
    ],
    rows: budgets.map(({ budget, rows, limit, over }) => [
      createCell(budget),
      createCell(formatInteger(rows)),
      createCell(formatInteger(limit)),
      over > 0 ? createCell(`${formatInteger(over)} over`, 'failed') : createCell('held', 'passed'),
    ]),
  }
}

function renderRowSections(result: RowsResult, limits: ReportLimits): HtmlContent {
  const statuses = getExampleSamples(result).map(({ status }) => status)
  return [
    renderGroupsSection(result, limits),
    renderTotalsSection(result, limits),
    renderColumnsSection(result, limits),
    [createKeyHintList(result), createBudgetsTable(result.budgets), ...createBreakdownTables(result, limits)].map(
      renderTableSection,
    ),
    renderExamplesSection(createExamplesTable(result, limits), statuses),
  ]
}

export function renderResultSections(result: ReportResult, options: RenderOptions, heading?: Markup): HtmlContent {
  return [
    renderHeader(result, options, heading),
    renderTableSection(createNoticeList(result)),
    renderTableSection(createSchemaTable(result.schema)),
    isRowsResult(result) && renderRowSections(result, getPageLimits(options.verbose)),
    isStatsResult(result) && renderTableSection(createStatisticsTable(result)),
    createFooterLists(result, options.verbose).map(renderTableSection),
  ]
}

export function renderHtmlReport(result: ReportResult, options: RenderOptions): string {
  const { left, right, qualifications } = result.comparison
  const heading = renderHeading(createVerdictSpan(result), qualifications, options)
  return renderPage(
    `venn: ${formatVerdict(result)} · ${left.label} → ${right.label}`,
    renderResultSections(result, options, heading),
  )
}

export function renderHtmlFailure({ file, place, cause, fix }: Failure, options: RenderOptions): string {
  const fields = Object.entries({ file, place, cause, fix }).flatMap(([name, value]): ScopeField[] =>
    value ? [[name, value]] : [],
  )
  const heading = renderHeading({ text: 'error', style: 'failed' }, ['no verdict'], options)
  return renderPage(
    'venn: error, no verdict',
    html`<header><div>${heading}${renderScopeFields(fields)}</div></header>\n`,
  )
}
