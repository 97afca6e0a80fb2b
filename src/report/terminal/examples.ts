import { formatInteger } from '../../api/format.ts'
import {
  createValueLines,
  type ExampleSample,
  formatKey,
  type ReportExample,
  type RowStatus,
} from '../content/examples.ts'
import { COUNT_SYMBOLS } from '../content/summary.ts'
import { createLine, joinLines, limitLines, type ReportLimits, type ReportLine } from '../content/table.ts'
import { createChangeLine } from '../content/values.ts'
import { createPadding, getLineWidth, truncateLine } from './lines.ts'

const HANGING_INDENT = 4

/** Returns one line if it fits in `maxWidth`, and otherwise a line for each value. */
function createExampleLines(
  status: RowStatus,
  example: ReportExample,
  { maxValueWidth, maxValueCount }: ReportLimits,
  maxWidth: number,
): ReportLine[] {
  const key = formatKey(example, maxValueWidth)
  const prefix = [{ text: COUNT_SYMBOLS[status], style: status }, ...(key ? createLine(` ${key}`) : [])]
  const changes = example.changes.map((change) => [
    ...createLine(`${change.path}: `),
    ...createChangeLine(change, maxValueWidth),
  ])
  const items = limitLines([...changes, ...createValueLines(example, maxValueWidth)], maxValueCount)
  const singleLine = joinLines([prefix, joinLines(items, ', ')], key ? '   ' : ' ')
  if (getLineWidth(singleLine) <= maxWidth) return [singleLine]
  return [prefix, ...items.map((item) => [createPadding(HANGING_INDENT), ...item])].map((spans) =>
    truncateLine(spans, maxWidth),
  )
}

export function formatSampleTitle({ status, examples, totalCount }: ExampleSample): string {
  return examples.length < totalCount
    ? `${status} (${formatInteger(examples.length)} of ${formatInteger(totalCount)})`
    : status
}

export function createSampleLines(
  { status, examples }: ExampleSample,
  limits: ReportLimits,
  maxWidth: number,
): ReportLine[] {
  return examples.flatMap((example) => createExampleLines(status, example, limits, maxWidth))
}
