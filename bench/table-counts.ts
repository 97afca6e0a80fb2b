// The counts of many tables are the sums of each table's.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'

export interface DiffCounts {
  readonly added: number
  readonly removed: number
  readonly changed: number
  readonly column_changes: Record<string, number>
}

export const TABLES_SUFFIX = '.tables'

/** Returns the paths of each table: `paths` themselves, unless they are directories of tables. */
export function listTablePaths(paths: readonly string[]): (readonly string[])[] {
  if (!paths[0].endsWith(TABLES_SUFFIX)) return [paths]
  return readdirSync(paths[0]).map((name) => paths.map((directory) => join(directory, name)))
}

export function sumCounts(tables: readonly DiffCounts[]): DiffCounts {
  return tables.reduce((total, table) => {
    const column_changes = { ...total.column_changes }
    for (const [name, count] of Object.entries(table.column_changes))
      column_changes[name] = (column_changes[name] ?? 0) + count
    const [added, removed, changed] = (['added', 'removed', 'changed'] as const).map(
      (kind) => total[kind] + table[kind],
    )
    return { added, removed, changed, column_changes }
  })
}

/** Converts a peer's one row, which has a count for each kind of difference and for each column. */
export function toCounts(row: object): DiffCounts {
  const { added, removed, changed, ...columnCounts } = Object.fromEntries(
    Object.entries(row).map(([name, count]) => [name, Number(count)]),
  )
  return {
    added,
    removed,
    changed,
    column_changes: Object.fromEntries(Object.entries(columnCounts).filter(([, count]) => count > 0)),
  }
}
