import type { FileReadOptions } from '../api/options.ts'
import type { File } from '../io/file.ts'
import type { Arena } from '../kernel/arena.ts'
import type { Table, TableReader } from '../table/table.ts'

/** Detects and reads the files of one format. `Source` is the plain data that its readers need. */
export interface FileFormat<Source extends { readonly format: string }> {
  /** The values of `--input-format` that select this format. The first is `Source['format']`. */
  readonly names: readonly [Source['format'], ...string[]]
  readonly extensions: readonly string[]
  /** A text file has a character encoding and no magic number, and its start determines its schema. */
  readonly isText: boolean
  /** `header` is the start of `file`, decoded as Latin-1. */
  matchesHeader(header: string, file: File): boolean
  readMetadata(arena: Arena, file: File, options: FileReadOptions): Table<Source>
  createReader(arena: Arena, table: Table<Source>): TableReader
  /** For a format whose schema is sampled: returns `table` with the columns that a full scan has discovered. */
  addColumns?(table: Table<Source>, columnNames: readonly string[]): Table<Source>
}
