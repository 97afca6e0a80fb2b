// Determines which files expose their pandas range index as a column. Slicing and filtering leave the metadata stale, so
// pandas applies a range only if its length equals the row count.
import { isDeepStrictEqual } from 'node:util'
import { formatInteger, quoteString } from '../../api/format.ts'
import { sumNumbers } from '../../api/numbers.ts'
import type { RangeIndex } from '../../table/range-index.ts'
import { type Column, INT64 } from '../../table/schema.ts'
import type { FileTable } from '../registry.ts'
import type { DatasetFile } from './dataset.ts'

function getDeclaredIndex({ source }: FileTable): RangeIndex | undefined {
  return 'rangeIndex' in source ? source.rangeIndex : undefined
}

/** If the index name collides with a stored column, uses pyarrow's `__index_level_N__`. */
function appendIndexColumn(columns: readonly Column[], indexName: string): readonly Column[] {
  const storedNames = new Set(columns.map(({ name }) => name))
  let name = indexName
  for (let level = 0; storedNames.has(name); level++) name = `__index_level_${level}__`
  return [...columns, { name, type: INT64, nullable: true }]
}

/**
 * Whether all files declare one range index as long as their total row count, as with pyarrow's `max_rows_per_file`.
 * Partitioning copies the range too, but reorders the rows, so their index values are lost.
 */
function haveSharedRange(files: readonly DatasetFile[]): boolean {
  const firstRangeIndex = getDeclaredIndex(files[0].table)
  return (
    firstRangeIndex?.rowCount === sumNumbers(files.map(({ table }) => table.estimatedRowCount)) &&
    files.every(
      ({ table, partitionValues }) =>
        partitionValues.length === 0 && isDeepStrictEqual(getDeclaredIndex(table), firstRangeIndex),
    )
  )
}

/** Returns `files` with each applicable range index as the last column of its file, and a note for each ignored one. */
export function applyRangeIndexes(files: readonly DatasetFile[]): readonly DatasetFile[] {
  if (!files.some(({ table }) => getDeclaredIndex(table))) return files
  const isRangeShared = haveSharedRange(files)
  // Files that share an array of columns also share the extended array.
  let cacheEntry: { storedColumns: readonly Column[]; name: string; columns: readonly Column[] } | undefined
  let precedingRowCount = 0
  return files.map((file) => {
    const { table } = file
    const declaredIndex = getDeclaredIndex(table)
    if (!declaredIndex) return file
    const { name, start, step, rowCount } = declaredIndex
    if (!isRangeShared && rowCount !== table.estimatedRowCount) {
      const note = `the pandas range index ${quoteString(name)} is ignored, because its length, ${formatInteger(rowCount)}, is not the row count of its file`
      return { ...file, table: { ...table, notes: [...table.notes, note] } }
    }
    if (cacheEntry?.storedColumns !== table.columns || cacheEntry.name !== name)
      cacheEntry = { storedColumns: table.columns, name, columns: appendIndexColumn(table.columns, name) }
    const rangeIndex = { ...declaredIndex, start: start + BigInt(precedingRowCount) * step }
    if (isRangeShared) precedingRowCount += table.estimatedRowCount
    return { ...file, table: { ...table, columns: cacheEntry.columns, source: { ...table.source, rangeIndex } } }
  })
}
