// Renders each workload's speedup over the fastest peer, and its target, as an SVG bar chart.

export interface ChartBar {
  readonly name: string
  readonly speedup: number
  readonly target: number
}

const [WIDTH, LABEL_WIDTH, TOP_MARGIN, ROW_HEIGHT] = [760, 150, 56, 22]
/** Bars are clipped at this speedup. Their labels show the exact value. */
const MAX_SPEEDUP = 5
const PIXELS_PER_UNIT = 110

const STYLE = `
  text { font: 12px system-ui, sans-serif; fill: #1f2328; dominant-baseline: middle }
  .background { fill: #fff } .grid { stroke: #d1d9e0 } .target { stroke: #1f2328; stroke-width: 2 }
  .met { fill: #0969da } .missed { fill: #9ec5f0 } .slower { fill: #d1242f }`

const getBarEndX = (speedup: number): number =>
  Math.round(LABEL_WIDTH + PIXELS_PER_UNIT * Math.min(speedup, MAX_SPEEDUP))

function renderGridLine(speedup: number, bottom: number): string {
  const x = getBarEndX(speedup)
  return `<line class="grid" x1="${x}" x2="${x}" y1="${TOP_MARGIN - 6}" y2="${bottom}"/><text x="${x}" y="${TOP_MARGIN - 14}" text-anchor="middle">${speedup}x</text>`
}

function renderBar({ name, speedup, target }: ChartBar, index: number): string {
  const y = TOP_MARGIN + index * ROW_HEIGHT
  const className = speedup >= target ? 'met' : speedup >= 1 ? 'missed' : 'slower'
  return [
    `<text x="${LABEL_WIDTH - 8}" y="${y + 8}" text-anchor="end">${name}</text>`,
    `<rect class="${className}" x="${LABEL_WIDTH}" y="${y}" width="${getBarEndX(speedup) - LABEL_WIDTH}" height="15"/>`,
    `<line class="target" x1="${getBarEndX(target)}" x2="${getBarEndX(target)}" y1="${y - 2}" y2="${y + 17}"/>`,
    `<text x="${getBarEndX(Math.max(speedup, target)) + 6}" y="${y + 8}">${speedup.toFixed(2)}x</text>`,
  ].join('')
}

export function renderChart(bars: readonly ChartBar[]): string {
  const bottom = TOP_MARGIN + bars.length * ROW_HEIGHT
  const title =
    'Times faster than the fastest peer. A tick is the target, a pale bar misses it, and a red one is slower.'
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${bottom + 8}" width="${WIDTH}" role="img">`,
    `<title>${title}</title><style>${STYLE}</style>`,
    `<rect class="background" width="100%" height="100%"/><text x="${LABEL_WIDTH}" y="16">${title}</text>`,
    ...Array.from({ length: MAX_SPEEDUP }, (_, index) => renderGridLine(index + 1, bottom)),
    ...bars.toSorted((a, b) => b.speedup - a.speedup).map(renderBar),
    '</svg>\n',
  ].join('\n')
}
