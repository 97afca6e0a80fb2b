// The overview of many tables: one row each, worst first.

import { formatCount, formatInteger } from '../../api/format.ts'
import type { DiffResult, TableOutcome, TablesResult } from '../../api/results.ts'
import { getOtherSide } from '../../api/sides.ts'
import { formatFailureLines } from '../inputs.ts'
import { truncateText } from '../width.ts'
import { getColumnCauses } from './causes.ts'
import type { ScopeField } from './scope.ts'
import { createAcceptLine, createVerdictSpan, getChangedColumns, isAcceptedResult } from './summary.ts'
import {
  createCell,
  createLine,
  formatItems,
  getLineText,
  type ReportCell,
  type ReportLine,
  type ReportTable,
  type TextSpan,
} from './table.ts'

/** Worst first. */
const STATUS_LABELS: Record<TableOutcome['status'], string> = {
  error: 'not checked',
  removed: 'missing',
  added: 'new',
  different: 'different',
  within_budget: 'within budget',
  identical: 'identical',
}
const STATUSES = Object.keys(STATUS_LABELS)
const MAX_ITEM_COUNT = 3
const MAX_REMARK_LENGTH = 200

export function sortWorstFirst(tables: readonly TableOutcome[]): TableOutcome[] {
  return tables.toSorted((a, b) => STATUSES.indexOf(a.status) - STATUSES.indexOf(b.status))
}

export function isPassing({ status }: Pick<TableOutcome, 'status'>): boolean {
  return status === 'identical' || status === 'within_budget'
}

export function createStatusSpan(table: Pick<TableOutcome, 'status'>): TextSpan {
  return { text: STATUS_LABELS[table.status], style: isPassing(table) ? 'passed' : 'failed' }
}

/** Returns how many tables have each status, for those that some table has. */
export function countStatuses({ tables }: TablesResult): { status: TableOutcome['status']; tableCount: number }[] {
  const groups = Map.groupBy(sortWorstFirst(tables), ({ status }) => status)
  return Array.from(groups, ([status, { length }]) => ({ status, tableCount: length }))
}

/** Returns the phrases that follow the verdict, such as `3 of 13 tables failed` and `2 passed with exceptions`. */
export function listOverallQualifications({ tables }: TablesResult): string[] {
  const passingTables = tables.filter(isPassing)
  const failingCount = tables.length - passingTables.length
  const qualifiedCount = passingTables.filter(({ result }) => result?.comparison.qualifications.length).length
  return [
    `${formatInteger(failingCount || tables.length)} of ${formatCount(tables.length, 'table')} ${failingCount > 0 ? 'failed' : 'passed'}`,
    ...(qualifiedCount > 0
      ? [`${formatInteger(qualifiedCount)} ${failingCount > 0 ? 'passed ' : ''}with exceptions`]
      : []),
  ]
}

export function formatOverallVerdict(result: TablesResult): string {
  return [createVerdictSpan(result).text, ...listOverallQualifications(result)].join(', ')
}

export function listSourceFields({ config, left, right }: TablesResult): ScopeField[] {
  return Object.entries({ config, left, right }).flatMap(([name, value]): ScopeField[] =>
    value ? [[name, value]] : [],
  )
}

/** Returns what there is to say of a table that has no result. */
export function createAbsenceLines({ error, missing_side, status, fingerprint }: TableOutcome): ReportLine[] {
  if (error) return formatFailureLines(error).map((text) => createLine(text))
  const absence = createLine(`only the ${getOtherSide(missing_side ?? 'left')} side has this table`)
  if (status === 'within_budget') return [[...absence, ...createLine(', which is accepted')]]
  return [absence, [...createLine('to accept this difference: '), ...createAcceptLine(fingerprint)]]
}

/** Names the column's cause if one explains most of its changes. */
function describeChangedColumn(result: DiffResult, name: string): string {
  const [cause] = getColumnCauses(result, name)
  const isExplained = cause && cause.kind !== 'other' && (cause.share ?? 0) > 0.5
  return isExplained ? `${name} changed (${cause.description})` : `${name} changed`
}

function formatRemarks(table: TableOutcome): string {
  const { result, error } = table
  if (!result) return error?.message ?? getLineText(createAbsenceLines(table)[0])
  const { added_columns, removed_columns, type_changes } = result.schema
  const remarks = [
    formatItems(
      [
        ...removed_columns.map((name) => `column ${name} removed`),
        ...type_changes.map(({ column, right }) => `column ${column} is now ${right}`),
        ...added_columns.map((name) => `column ${name} added`),
      ],
      MAX_ITEM_COUNT,
    ),
    formatItems(
      getChangedColumns(result).map(([name]) => describeChangedColumn(result, name)),
      MAX_ITEM_COUNT,
    ),
    ...result.failures,
    isPassing(table) && isAcceptedResult(result) && 'accepted',
    result.comparison.qualifications.join(', '),
  ]
  return remarks.filter(Boolean).join('; ')
}

function createCountCells({ result }: TableOutcome): ReportCell[] {
  const differences = (['added', 'removed', 'changed'] as const).map((kind) =>
    createCell(result && formatInteger(result[kind]), result?.[kind] ? kind : 'faint'),
  )
  return [
    createCell(result && formatInteger(result.left_rows)),
    createCell(result && formatInteger(result.right_rows)),
    ...differences,
  ]
}

export function createOverviewTable({ tables }: TablesResult): ReportTable {
  const countColumns = ['left rows', 'right rows', 'added', 'removed', 'changed'].map((heading) => ({
    heading,
    isNumber: true,
  }))
  return {
    title: 'overview',
    columns: [{ heading: 'table' }, { heading: 'status' }, ...countColumns, { heading: 'remarks' }],
    rows: sortWorstFirst(tables).map((table, index) => [
      [[{ text: table.name, anchor: getTableAnchor(index) }]],
      [[createStatusSpan(table)]],
      ...createCountCells(table),
      createCell(truncateText(formatRemarks(table), MAX_REMARK_LENGTH)),
    ]),
  }
}

/** `index` is that of the table after `sortWorstFirst`. */
export function getTableAnchor(index: number): string {
  return `table-${index + 1}`
}
