import type { FileReadOptions } from '../../api/options.ts'
import { type File, readBytes } from '../../io/file.ts'
import type { FileFormat } from '../file-format.ts'
import { ENCRYPTED_MAGIC, PARQUET_MAGIC } from './footer.ts'
import { getLayout, openParquet, type ParquetSource } from './open.ts'
import { ParquetReader } from './reader.ts'

/** The magic number, and the first byte of a page header. */
const PARQUET_PREFIX = `${PARQUET_MAGIC}\x15`

function matchesHeader(header: string, file: File): boolean {
  if (header.startsWith(PARQUET_PREFIX)) return true
  // A CSV header such as `PARENT_ID` starts like encrypted Parquet, so the file must also end with the magic number.
  const magic = [PARQUET_MAGIC, ENCRYPTED_MAGIC].find((magic) => header.startsWith(magic))
  return magic !== undefined && readBytes(file, file.size - magic.length, magic.length).toString('latin1') === magic
}

/** Returns whether the first bytes prove that `file` is Parquet, which need not be downloaded whole. */
export function hasParquetPrefix(file: File, { inputFormat = 'parquet' }: FileReadOptions): boolean {
  return inputFormat === 'parquet' && readBytes(file, 0, PARQUET_PREFIX.length).toString('latin1') === PARQUET_PREFIX
}

export const PARQUET_FORMAT: FileFormat<ParquetSource> = {
  names: ['parquet'],
  extensions: ['parquet', 'pq'],
  isText: false,
  matchesHeader,
  readMetadata: (arena, file, { splitRowCount }) => openParquet(arena, file, splitRowCount),
  createReader: (arena, { source }) => new ParquetReader(arena, getLayout(arena, source), source.rangeIndex),
}
