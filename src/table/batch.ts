// The columnar layout that every format decodes into. All addresses are in the kernel's memory.
import type { Address } from '../kernel/kernel.ts'
import type { NestedType, ScalarType } from './schema.ts'

/** `words` are int64 or float64, by type; `spans` are address ranges; `int96` is Parquet's legacy timestamp. */
export type ValueLayout = 'words' | 'spans' | 'int96'

export const VALUE_BYTES: Record<ValueLayout, number> = { words: 8, spans: 8, int96: 12 }

export interface ScalarValues {
  readonly layout: ValueLayout
  /** The type in this file. Another file of the same table may have another width, scale or unit. */
  readonly type: ScalarType
  readonly address: Address
  readonly count: number
  /** The delimiter, set only for a CSV file that has unquoted fields. A quote precedes the span of a quoted field. */
  readonly unquotedDelimiter?: number
}

/** Lists, structs or maps, none of which is NULL. */
export interface NestedValues {
  readonly layout: 'nested'
  readonly type: NestedType
  readonly count: number
  /** A column for each child of `type`, with one row per struct, or one row per item of a list or map. */
  readonly children: Batch
  /** For lists and maps, `count` + 1 ascending u32s: value i has rows [offsets[i], offsets[i + 1]) of `children`. */
  readonly offsets?: Address
}

export type Values = ScalarValues | NestedValues

/** A subset of one column's cells. A row that is in no vector of the column is NULL. */
export interface Vector<VectorValues extends Values = Values> {
  /** The values, or the dictionary if `indices` is set. A dictionary keeps its object identity while it is in use. */
  readonly values: VectorValues
  /** The dictionary index of each cell, as u32s. */
  readonly indices?: Address
  readonly count: number
  /** A selection vector with the u32 row index of each cell, or the first row index if the rows are consecutive. */
  readonly rows: { readonly selection: Address } | { readonly first: number }
}

export interface Batch {
  readonly rowCount: number
  /** Each row's offset in its split, as ascending u32s. If absent, the offsets are consecutive from 0. */
  readonly rowOffsets?: Address
  /** The number of lines that were skipped because they hold only delimiters. */
  readonly skippedRowCount?: number
  /** The names of columns that these rows have and a sampled schema lacks. */
  readonly undiscoveredColumns?: readonly string[]
  /**
   * A hint that these columns will be read next, in this order, and none of them within another's `visit`. It lets the
   * reader decompress ahead, into its page cache.
   */
  expectColumns?(columnIndices: readonly number[]): void
  /** Decodes one column; may be called repeatedly. Buffers are reused: a vector is valid only until `visit` returns. */
  readColumn(columnIndex: number, visit: (vector: Vector) => void): void
}

export const EMPTY_BATCH: Batch = { rowCount: 0, readColumn: () => {} }

/** Converts `rows` to kernel arguments. `selection` is 0 for consecutive rows. */
export function getRowMapping(rows: Vector['rows']): [selection: Address, firstRow: number] {
  return 'selection' in rows ? [rows.selection, 0] : [0, rows.first]
}

export function getRowIndex(u32: Uint32Array, rows: Vector['rows'], cellIndex: number): number {
  return 'first' in rows ? rows.first + cellIndex : u32[rows.selection / 4 + cellIndex]
}

/** Returns the index of a cell's value in `Vector.values`. */
export function getValueIndex(u32: Uint32Array, indices: Vector['indices'], cellIndex: number): number {
  return indices ? u32[indices / 4 + cellIndex] : cellIndex
}

/** Returns a view of `batch` in which the columns at `columnIndices` are NULL, and so are never decoded. */
export function omitColumns(batch: Batch, columnIndices: ReadonlySet<number> | undefined): Batch {
  if (!columnIndices) return batch
  const readColumn: Batch['readColumn'] = (columnIndex, visit) => {
    if (!columnIndices.has(columnIndex)) batch.readColumn(columnIndex, visit)
  }
  return {
    ...batch,
    readColumn,
    expectColumns: (expected) => batch.expectColumns?.(expected.filter((index) => !columnIndices.has(index))),
  }
}

/** Passes the hint to `batch`, unless the thread has no memory for a page cache. */
export function expectColumns(
  thread: { readonly hasPageCache: boolean },
  batch: Batch,
  columnIndices: readonly number[],
): void {
  if (thread.hasPageCache) batch.expectColumns?.(columnIndices)
}
