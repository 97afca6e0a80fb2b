import { formatCount } from '../../api/format.ts'

export interface MarkdownSection {
  readonly header: string
  /** Each row ends with a newline. Only rows may be omitted. */
  readonly rows: readonly string[]
  readonly footer: string
}

function formatTruncationNotice(omittedRowCount: number): string {
  return omittedRowCount > 0
    ? `\n_${formatCount(omittedRowCount, 'more row')} omitted to fit GitHub's size limit._\n`
    : ''
}

/**
 * Renders `sections` in at most `maxBytes` bytes. Rows are added round-robin, so that a long section cannot exhaust
 * `maxBytes` before later sections are rendered.
 */
export function renderWithinLimit(sections: readonly MarkdownSection[], maxBytes: number): string {
  const renderSections = (rowCounts: readonly number[]): string =>
    sections
      .map(
        ({ header, rows, footer }, index) =>
          header +
          rows.slice(0, rowCounts[index]).join('') +
          formatTruncationNotice(rows.length - rowCounts[index]) +
          footer,
      )
      .join('\n')
  const fullText = renderSections(sections.map(({ rows }) => rows.length))
  if (Buffer.byteLength(fullText) <= maxBytes) return fullText

  const rowCounts = sections.map(() => 0)
  let remainingBytes = maxBytes - Buffer.byteLength(renderSections(rowCounts))
  const tryAddRow = (index: number): boolean => {
    const row = sections[index].rows.at(rowCounts[index])
    if (row === undefined || Buffer.byteLength(row) > remainingBytes) return false
    remainingBytes -= Buffer.byteLength(row)
    rowCounts[index]++
    return true
  }
  let activeIndices = [...sections.keys()]
  while (activeIndices.length > 0) activeIndices = activeIndices.filter(tryAddRow)
  return renderSections(rowCounts)
}
