import { formatCount } from '../../api/format.ts'
import type { Cause } from '../../api/results.ts'
import { createCauseCells, formatCausesFootnote, getColumnCauses } from '../content/causes.ts'
import { getChangedColumns } from '../content/summary.ts'
import { createList, type ReportLimits } from '../content/table.ts'
import { formatPercentage } from '../content/values.ts'
import { isBaselineResult, type RowsResult } from '../inputs.ts'
import { type HtmlContent, html, type Markup } from './markup.ts'
import { renderCell, renderSection, renderTableSection } from './tables.ts'

const HUE_COUNT = 4
/** In percent of the longest bar, so that a few rows among millions are still visible. */
const MIN_SEGMENT_WIDTH = 0.4

function getHueClass({ kind }: Cause, index: number): string {
  return kind === 'other' || kind === 'unexamined' ? kind : `hue-${index % HUE_COUNT}`
}

/** Uses SVG, whose widths are attributes, because the Content Security Policy forbids inline styles. */
function renderBar(rowCount: number, causes: readonly Cause[], maxRowCount: number): Markup {
  const parts =
    causes.length > 0
      ? causes.map((cause, index) => ({ rows: (cause.share ?? 1) * rowCount, hue: getHueClass(cause, index) }))
      : [{ rows: rowCount, hue: 'hue-0' }]
  let endX = 0
  const segments = parts.map((part) => {
    const width = Math.max((100 * part.rows) / maxRowCount, MIN_SEGMENT_WIDTH)
    endX += width
    return html`<rect class="${part.hue}" x="${(endX - width).toFixed(2)}" width="${width.toFixed(2)}" height="1"/>`
  })
  return html`<svg class="bar" viewBox="0 0 ${Math.max(endX, 100).toFixed(2)} 1" preserveAspectRatio="none" aria-hidden="true">${segments}</svg>`
}

function renderCause(cause: Cause, index: number, maxWidth: number): Markup {
  const [rowCountCell, description, example, flag] = createCauseCells(cause, maxWidth).map(renderCell)
  return html`<div class="cause"><div class="number">${rowCountCell}</div><i class="${getHueClass(cause, index)}"></i>
<div>${description}</div><div class="example">${example}</div><div>${flag}</div></div>\n`
}

export function renderColumnsSection(result: RowsResult, { maxValueWidth, maxEntryCount }: ReportLimits): HtmlContent {
  if (isBaselineResult(result)) return renderTableSection(createList('changed columns', result.changed_columns ?? []))
  const columns = getChangedColumns(result).map(([name, rowCount]) => ({ name, rowCount: rowCount ?? 0 }))
  if (columns.length === 0) return []
  const matchedRowCount = result.left_rows - result.removed
  const charts = columns.slice(0, maxEntryCount).map(({ name, rowCount }) => {
    const causes = getColumnCauses(result, name)
    return html`<div class="column"><div class="caption"><h3 class="line">${name}</h3>
<span class="faint">${formatCount(rowCount, 'row')} &middot; ${formatPercentage((100 * rowCount) / matchedRowCount)} of those on both sides</span></div>
${renderBar(rowCount, causes, columns[0].rowCount)}${causes.map((cause, index) => renderCause(cause, index, maxValueWidth))}</div>\n`
  })
  return renderSection('changed columns', charts, formatCausesFootnote(result, columns.length - maxEntryCount))
}
