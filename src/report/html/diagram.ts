// The circles are not to scale: a typical difference is a fraction of a percent, and its region would be invisible.
import { formatCount } from '../../api/format.ts'
import { formatRowCount, getRowCounts, type LabeledCount } from '../content/summary.ts'
import type { RowsResult } from '../inputs.ts'
import { html, type Markup } from './markup.ts'

interface DiagramRegion {
  /** The large-arc and sweep flags of the arcs from the upper intersection point to the lower one, and back. */
  readonly arcs: readonly [down: string, up: string]
  readonly x: number
  /** The width available to the region's counts. */
  readonly width: number
  readonly className: string
}

/** Circles of radius 150, centred on (-55, 0) and (55, 0), intersect this far above and below the origin. */
const INTERSECTION_Y = 139.55
const LEFT_ONLY: DiagramRegion = { arcs: ['1 0', '0 1'], x: -150, width: 96, className: 'removed' }
const INTERSECTION: DiagramRegion = { arcs: ['0 0', '0 0'], x: 0, width: 150, className: 'faint' }
const RIGHT_ONLY: DiagramRegion = { arcs: ['1 1', '0 0'], x: 150, width: 96, className: 'added' }

const LABEL_HEIGHT = 56
const MAX_FONT_SIZE = 22
/** As a fraction of the font size, in the widest common font. */
const DIGIT_WIDTH = 0.66

function renderRegion(
  { arcs: [down, up], x, width, className }: DiagramRegion,
  counts: readonly LabeledCount[],
): Markup {
  const labels = counts.map((count, index) => {
    const text = formatRowCount(count.rowCount)
    const fontSize = Math.min(MAX_FONT_SIZE, Math.floor(width / (text.length * DIGIT_WIDTH)))
    const y = (index - (counts.length - 1) / 2) * LABEL_HEIGHT
    return html`<text class="figure ${count.style}" font-size="${fontSize}" x="${x}" y="${y}">${text}</text>
<text x="${x}" y="${y + 19}">${count.label}</text>`
  })
  const outline = `M0 -${INTERSECTION_Y}A150 150 0 ${down} 0 ${INTERSECTION_Y}A150 150 0 ${up} 0 -${INTERSECTION_Y}`
  return html`<path class="${counts.every(({ rowCount }) => rowCount === 0) ? 'empty' : className}" d="${outline}"/>${labels}\n`
}

export function renderVennDiagram(result: RowsResult): Markup {
  const counts = getRowCounts(result)
  const [added, removed, ...shared] = counts
  const description = counts.map(({ label, rowCount }) => `${formatRowCount(rowCount)} ${label}`).join(', ')
  return html`<svg class="venn" viewBox="-210 -152 420 332" role="img" aria-label="${description}">
${renderRegion(INTERSECTION, shared)}${renderRegion(LEFT_ONLY, [removed])}${renderRegion(RIGHT_ONLY, [added])}
<text x="-105" y="174">left: ${formatCount(result.left_rows, 'row')}</text>
<text x="105" y="174">right: ${formatCount(result.right_rows, 'row')}</text></svg>`
}
