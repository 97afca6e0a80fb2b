import { formatCount, formatInteger } from '../../api/format.ts'
import type { Group } from '../../api/results.ts'
import type { RowsResult } from '../inputs.ts'
import { truncateText } from '../width.ts'
import { createCell, type ReportLimits, type ReportRow, type ReportTable } from './table.ts'
import { formatPercentage, formatValue } from './values.ts'

const MAX_NAME_LENGTH = 60
const DIFFERENCE_KINDS = ['added', 'removed', 'changed'] as const

function createGroupRow(group: Group, maxWidth: number): ReportRow {
  return [
    ...group.values.map((value) => createCell(formatValue(value, maxWidth))),
    createCell(formatInteger(group.left_rows)),
    createCell(formatInteger(group.right_rows)),
    ...DIFFERENCE_KINDS.map((kind) => createCell(formatInteger(group[kind]), group[kind] > 0 ? kind : 'faint')),
    createCell(formatPercentage(group.rate * 100), 'strong'),
  ]
}

export function createBreakdownTables(
  { by }: RowsResult,
  { maxValueWidth, maxEntryCount }: ReportLimits,
): ReportTable[] {
  if (!by) return []
  const names = by.columns.map((name) => truncateText(name, MAX_NAME_LENGTH))
  const noun = names.length === 1 ? 'value' : 'combination'
  const omittedCount = by.groups.length - maxEntryCount
  const footnoteParts = [
    ...(omittedCount > 0 ? [`${formatCount(omittedCount, `more ${noun}`)} with differences`] : []),
    ...(by.unchanged_groups > 0 ? [`${formatCount(by.unchanged_groups, noun)} with no difference`] : []),
  ]
  const numberColumns = ['left', 'right', ...DIFFERENCE_KINDS, 'rate'].map((heading) => ({ heading, isNumber: true }))
  return [
    {
      title: `by ${names.join(', ')}`,
      columns: [...names.map((heading) => ({ heading })), ...numberColumns],
      rows: by.groups.slice(0, maxEntryCount).map((group) => createGroupRow(group, maxValueWidth)),
      footnote: footnoteParts.length > 0 ? `and ${footnoteParts.join(', and ')}` : undefined,
    },
  ]
}
