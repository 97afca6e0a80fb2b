// A table that is too wide first merges collapsible columns into their left neighbors, and only then truncates text.
import { joinLines, type ReportCell, type ReportColumn, type ReportLine, type ReportRow } from '../content/table.ts'
import { createPadding, getLineWidth, truncateLine } from './lines.ts'

const COLUMN_SEPARATOR = '  '
const MIN_COLUMN_WIDTH = 8

function getColumnWidths(columns: readonly ReportColumn[], rows: readonly ReportRow[]): number[] {
  return columns.map((_, columnIndex) =>
    rows.flatMap((row) => row[columnIndex]).reduce((maxWidth, spans) => Math.max(maxWidth, getLineWidth(spans)), 0),
  )
}

function getTotalWidth(widths: readonly number[]): number {
  return widths.reduce((sum, width) => sum + COLUMN_SEPARATOR.length + width, -COLUMN_SEPARATOR.length)
}

/** Stacks `lower` under `upper`, joining the two adjacent lines if together they fit in `maxWidth`. */
function mergeCells(upper: ReportCell, lower: ReportCell, maxWidth: number): ReportCell {
  const joinedLine = joinLines([...upper.slice(-1), ...lower.slice(0, 1)], COLUMN_SEPARATOR)
  const canJoin = joinedLine.length > 0 && getLineWidth(joinedLine) <= maxWidth
  return canJoin ? [...upper.slice(0, -1), joinedLine, ...lower.slice(1)] : [...upper, ...lower]
}

/** Shrinks the widest text column by one terminal cell at a time until the table fits in `maxWidth`. */
function shrinkColumnWidths(
  columns: readonly ReportColumn[],
  contentWidths: readonly number[],
  maxWidth: number,
): number[] {
  const widths = contentWidths.map((width, columnIndex) =>
    columns[columnIndex].isNumber ? width : Math.min(width, maxWidth),
  )
  while (getTotalWidth(widths) > maxWidth) {
    const excessWidths = widths.map((width, columnIndex) =>
      columns[columnIndex].isNumber ? 0 : width - MIN_COLUMN_WIDTH,
    )
    const maxExcess = Math.max(...excessWidths)
    if (maxExcess <= 0) break
    widths[excessWidths.indexOf(maxExcess)]--
  }
  return widths
}

function layOutRow(row: ReportRow, columns: readonly ReportColumn[], widths: readonly number[]): ReportLine[] {
  const alignLine = (line: ReportLine, columnIndex: number): ReportLine => {
    const spans = truncateLine(line, widths[columnIndex])
    const padding = createPadding(widths[columnIndex] - getLineWidth(spans))
    return columns[columnIndex].isNumber ? [padding, ...spans] : [...spans, padding]
  }
  const height = Math.max(...row.map((lines) => lines.length))
  const getAlignedLines = (index: number): ReportLine[] =>
    row.map((lines, columnIndex) => alignLine(lines[index] ?? [], columnIndex))
  return Array.from({ length: height }, (_, index) => joinLines(getAlignedLines(index), COLUMN_SEPARATOR))
}

export function layOutGrid(
  columns: readonly ReportColumn[],
  rows: readonly ReportRow[],
  maxWidth = Infinity,
): ReportLine[] {
  const contentWidths = getColumnWidths(columns, rows)
  const collapsedIndex = columns.findLastIndex(({ isCollapsible }) => isCollapsible)
  if (getTotalWidth(contentWidths) > maxWidth && collapsedIndex > 0) {
    const mergedWidth = columns[collapsedIndex - 1].isNumber
      ? 0
      : maxWidth - getTotalWidth([...contentWidths.slice(0, collapsedIndex - 1), 0])
    const mergedRows = rows.map((row) =>
      row.toSpliced(collapsedIndex - 1, 2, mergeCells(row[collapsedIndex - 1], row[collapsedIndex], mergedWidth)),
    )
    return layOutGrid(columns.toSpliced(collapsedIndex, 1), mergedRows, maxWidth)
  }
  const widths = shrinkColumnWidths(columns, contentWidths, maxWidth)
  return rows.flatMap((row) => layOutRow(row, columns, widths))
}
