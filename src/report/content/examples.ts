import { formatInteger } from '../../api/format.ts'
import type { Cells, ChangeExample, RowExample, ValuePair } from '../../api/results.ts'
import type { RowsResult } from '../inputs.ts'
import {
  createCell,
  createLine,
  limitLines,
  type ReportLimits,
  type ReportLine,
  type ReportRow,
  type ReportTable,
  removeEmptyColumns,
} from './table.ts'
import { createStorageNote, formatAssignments, formatValuePair } from './values.ts'

export type RowStatus = 'changed' | 'added' | 'removed'

export interface ReportExample {
  readonly key: Cells
  readonly values: Cells
  /** By column, or by path inside a nested value. */
  readonly changes: readonly (ValuePair & { readonly path: string })[]
}

export interface ExampleSample {
  readonly status: RowStatus
  readonly examples: readonly ReportExample[]
  readonly totalCount: number
}

export function toReportExample(row: RowExample | ChangeExample): ReportExample {
  if ('values' in row) return { ...row, changes: [] }
  const changes = Object.entries(row.changes).flatMap(([path, change]) => change.paths ?? [{ path, ...change }])
  return { key: row.key, values: {}, changes }
}

export function getExampleSamples(result: RowsResult): ExampleSample[] {
  return (['changed', 'added', 'removed'] as const)
    .map((status) => ({
      status,
      examples: result[`${status}_examples`].map(toReportExample),
      totalCount: result[status] ?? 0,
    }))
    .filter(({ examples }) => examples.length > 0)
}

export function formatKey({ key }: ReportExample, maxWidth: number): string {
  return formatAssignments(key, maxWidth).join(', ')
}

export function createValueLines({ values }: ReportExample, maxWidth: number): ReportLine[] {
  return formatAssignments(values, maxWidth).map((text) => createLine(text))
}

/** Returns a row for each changed cell, so that each row is self-contained after sorting or truncation. */
function createExampleRows(
  status: RowStatus,
  example: ReportExample,
  { maxValueWidth, maxValueCount }: ReportLimits,
): ReportRow[] {
  const leadingCells = [createCell(status, status), createCell(formatKey(example, maxValueWidth))]
  if (example.changes.length === 0) {
    const values = limitLines(createValueLines(example, maxValueWidth), maxValueCount)
    return [status === 'removed' ? [...leadingCells, [], values, []] : [...leadingCells, [], [], values]]
  }
  return example.changes.map((change) => {
    const [left, right] = formatValuePair(change, maxValueWidth)
    return [
      ...leadingCells,
      createCell(change.path),
      createCell(left),
      [[{ text: right }, ...createStorageNote(change)]],
    ]
  })
}

export function createExamplesTable(result: RowsResult, limits: ReportLimits): ReportTable {
  const samples = getExampleSamples(result)
  const sampleSizes = samples.map(
    ({ status, examples, totalCount }) => `${formatInteger(examples.length)} of ${formatInteger(totalCount)} ${status}`,
  )
  const isPartial = samples.some(({ examples, totalCount }) => examples.length < totalCount)
  return removeEmptyColumns({
    title: 'examples',
    columns: ['row', 'key', 'column', 'left', 'right'].map((heading) => ({ heading })),
    rows: samples.flatMap(({ status, examples }) =>
      examples.flatMap((example) => createExampleRows(status, example, limits)),
    ),
    footnote: isPartial ? `${sampleSizes.join(', ')}; --limit gives more` : undefined,
  })
}
