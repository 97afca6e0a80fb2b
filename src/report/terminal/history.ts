import { formatInteger } from '../../api/format.ts'
import type { Commit } from '../../api/results.ts'
import { createCell } from '../content/table.ts'
import { layOutGrid } from './grid.ts'
import { renderLines } from './lines.ts'

interface HistoryColumn {
  readonly heading: string
  readonly field: keyof Commit
  readonly isNumber?: boolean
  /** Whether the column is left out if no commit has a value in it. */
  readonly isOptional?: boolean
}

const COLUMNS: readonly HistoryColumn[] = [
  { heading: 'id', field: 'id' },
  { heading: 'time', field: 'time' },
  { heading: 'operation', field: 'operation' },
  { heading: 'inserted', field: 'inserted_rows', isNumber: true, isOptional: true },
  { heading: 'updated', field: 'updated_rows', isNumber: true, isOptional: true },
  { heading: 'deleted', field: 'deleted_rows', isNumber: true, isOptional: true },
  { heading: '+rows', field: 'added_rows', isNumber: true },
  { heading: '-rows', field: 'removed_rows', isNumber: true },
  { heading: '+files', field: 'added_files', isNumber: true },
  { heading: '-files', field: 'removed_files', isNumber: true },
  { heading: '', field: 'refs' },
  { heading: 'user', field: 'user', isOptional: true },
  { heading: 'engine', field: 'engine', isOptional: true },
  { heading: 'predicate', field: 'predicate', isOptional: true },
]

function formatField(commit: Commit, { field, isNumber, isOptional }: HistoryColumn): string {
  const value = commit[field]
  if (value === null) return isOptional && !isNumber ? '' : '?'
  return typeof value === 'number' ? formatInteger(value) : [value].flat().join(', ')
}

export function renderHistory(commits: readonly Commit[]): string {
  const columns = COLUMNS.filter(
    ({ field, isOptional }) => !isOptional || commits.some((commit) => commit[field] !== null),
  )
  const rows = [
    columns.map(({ heading }) => heading),
    ...commits.map((commit) => columns.map((column) => formatField(commit, column))),
  ]
  return renderLines(
    layOutGrid(
      columns,
      rows.map((texts) => texts.map((text) => createCell(text))),
    ),
    false,
  )
}
