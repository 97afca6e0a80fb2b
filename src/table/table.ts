import type { Side, Sides } from '../api/sides.ts'
import type { Extent } from '../io/extents.ts'
import type { File } from '../io/file.ts'
import type { Arena } from '../kernel/arena.ts'
import type { Address } from '../kernel/kernel.ts'
import type { Batch } from './batch.ts'
import type { Schema } from './schema.ts'
import type { StoredRowGroup } from './stored-column.ts'

/** The format-independent description of an input. It is plain data, so that any thread can read any split. */
export interface Table<Source = unknown> extends Schema {
  /** Messages for stderr about skipped lines and files. */
  readonly notices: readonly string[]
  /** Splits are independent, but the first pass must start them in index order. */
  readonly splitCount: number
  readonly estimatedRowCount: number
  /** Whether the cost of reading a row again is proportional to the size of that row. */
  readonly hasRandomAccess: boolean
  /** The bytes that a thread needs to read this table, beyond the default budget. */
  readonly extraBytes: number
  /** Format-specific metadata for the reader. */
  readonly source: Source
}

export interface Split {
  readAll(): Batch
  /** Reads the rows at `count` ascending `rowOffsets`, which `readAll` returned in this or an earlier pass. */
  readRows(rowOffsets: Address, count: number): Batch
}

export interface ByteRanges {
  readonly file: File
  readonly extents: readonly Extent[]
}

/** One thread's access to a table. */
export interface TableReader {
  /** The split is valid until this thread opens another. Set `cachePages` if `readRows` will follow `readAll`. */
  openSplit(splitIndex: number, cachePages?: boolean): Split
  /** Returns the position of each row for a message, such as `line 7`. */
  formatRowPositions(rowIds: readonly number[]): string[]
  /** Returns the ranges to download for `columnIndices` of a split. Absent if the format is downloaded in full. */
  getByteRanges?(splitIndex: number, columnIndices: readonly number[]): ByteRanges | undefined
  /** Returns the row group that starts at `splitIndex`, if there is one and all its rows are read. */
  describeRowGroup?(splitIndex: number): StoredRowGroup | undefined
}

/** Each thread's readers, by the arena that they allocate from. */
const readersByArena = new WeakMap<Arena, Sides<TableReader>>()

export function setReaders({ readerArena }: { readonly readerArena: Arena }, readers: Sides<TableReader>): void {
  readersByArena.set(readerArena, readers)
}

/** Returns the calling thread's reader of one side of the current run. */
export function getReader({ readerArena }: { readonly readerArena: Arena }, side: Side): TableReader {
  return (readersByArena.get(readerArena) as Sides<TableReader>)[side]
}
