// Draws each bridge as a waterfall. A change is usually tiny beside its total, so the axis spans only the steps, and
// the totals are markers, not bars from zero.
import type { ColumnTotal } from '../../api/results.ts'
import type { ReportLimits } from '../content/table.ts'
import { BRIDGE_STEPS, formatAmounts, formatTotalsFootnote, listBridges } from '../content/totals.ts'
import type { RowsResult } from '../inputs.ts'
import { type HtmlContent, html, type Markup } from './markup.ts'
import { renderSection } from './tables.ts'

/** In percent of the axis: the width of a marker, and the least width of a step. */
const MARKER_WIDTH = 0.8

/** `start` and `end` are fractions of the axis. The connector at `end` continues to the next row. */
function renderRow(
  label: string,
  className: string,
  amount: string,
  start: number,
  end: number,
  hasConnector = true,
): Markup {
  const [x, endX] = [Math.min(start, end), end].map((position) => position * (100 - MARKER_WIDTH))
  const width = Math.abs(end - start) * (100 - MARKER_WIDTH) + MARKER_WIDTH
  const connectorX = (endX + MARKER_WIDTH / 2).toFixed(2)
  return html`<div class="step ${className}"><span>${label}</span><svg viewBox="0 0 100 10" preserveAspectRatio="none" aria-hidden="true">
${hasConnector && html`<path d="M${connectorX} 8v4"/>`}<rect x="${x.toFixed(2)}" y="2" width="${width.toFixed(2)}" height="6"/></svg><span class="number">${amount}</span></div>\n`
}

function renderBridge(name: string, total: ColumnTotal, isAbridged: boolean): Markup {
  const amounts = formatAmounts(total, isAbridged)
  const steps = BRIDGE_STEPS.filter((step) => total[step] !== '0')
  const levels = [0]
  for (const step of steps) levels.push(levels[levels.length - 1] + Number(total[step]))
  const [min, max] = [Math.min(...levels), Math.max(...levels)]
  const positions = levels.map((level) => (level - min) / (max - min) || 0)
  const lastPosition = positions[steps.length]
  return html`<div class="bridge"><div class="caption"><h3 class="line">${name}</h3><span class="faint line">net ${amounts.net}</span></div>
${renderRow('left', 'total', amounts.left, positions[0], positions[0])}
${steps.map((step, index) => renderRow(step, step, amounts[step], positions[index], positions[index + 1]))}
${renderRow('right', 'total', amounts.right, lastPosition, lastPosition, false)}</div>\n`
}

export function renderTotalsSection(result: RowsResult, { maxEntryCount }: ReportLimits): HtmlContent {
  const bridges = listBridges(result)
  if (bridges.length === 0) return []
  const charts = bridges
    .slice(0, maxEntryCount)
    .map(([name, total]) => renderBridge(name, total, Number.isFinite(maxEntryCount)))
  return renderSection('totals', html`<div class="cards">${charts}</div>`, formatTotalsFootnote(result, maxEntryCount))
}
