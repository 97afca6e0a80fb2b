import type { ReportLine, SpanStyle, TextSpan } from '../content/table.ts'
import { escapeControlCharacters } from '../control-characters.ts'
import { getDisplayWidth, getFittingPrefix } from '../width.ts'

/** Only the eight basic colors, which every terminal theme keeps legible on its background. */
const SGR_CODES: Record<SpanStyle, string> = {
  added: '32',
  removed: '31',
  changed: '33',
  passed: '1;32',
  failed: '1;31',
  strong: '1',
  faint: '2',
  flag: '36',
}

export function createPadding(width: number): TextSpan {
  return { text: ' '.repeat(Math.max(0, width)) }
}

export function getLineWidth(spans: ReportLine): number {
  return spans.reduce((width, { text }) => width + getDisplayWidth(escapeControlCharacters(text)), 0)
}

export function truncateLine(spans: ReportLine, maxWidth: number): ReportLine {
  if (getLineWidth(spans) <= maxWidth) return spans
  const visibleSpans: TextSpan[] = []
  for (const span of spans) {
    const text = getFittingPrefix(span.text, maxWidth - 1 - getLineWidth(visibleSpans), escapeControlCharacters)
    visibleSpans.push({ ...span, text })
    if (text !== span.text) break
  }
  return [...visibleSpans, { text: '…' }]
}

/** Escapes all text, so the color codes are the only escape sequences that reach the terminal. */
export function renderLines(lines: readonly ReportLine[], useColor: boolean): string {
  const renderSpan = ({ text, style }: TextSpan): string =>
    useColor && style
      ? `\x1b[${SGR_CODES[style]}m${escapeControlCharacters(text)}\x1b[0m`
      : escapeControlCharacters(text)
  return lines.map((spans) => `${spans.map(renderSpan).join('').trimEnd()}\n`).join('')
}
