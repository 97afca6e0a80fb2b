import { type AnyTable, createTableReader } from '../../formats/reader.ts'
import { createFileReader } from '../../formats/registry.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { TableReader } from '../../table/table.ts'
import { LakeFileReader, type LakeSource } from './file.ts'

/** Creates a reader for any table, including one whose files are the data files of a lake table. */
export function createReader(arena: Arena, table: AnyTable): TableReader {
  return createTableReader(arena, table, (fileTable) =>
    fileTable.source.format === 'lake'
      ? new LakeFileReader(arena, fileTable.source as LakeSource)
      : createFileReader(arena, fileTable),
  )
}
