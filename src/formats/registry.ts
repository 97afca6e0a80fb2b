// The registry of file formats, and the detection of a file's format.

import { createInputError } from '../api/errors.ts'
import { KB } from '../api/limits.ts'
import type { FileReadOptions } from '../api/options.ts'
import { type File, readBytes } from '../io/file.ts'
import type { Arena } from '../kernel/arena.ts'
import type { Table, TableReader } from '../table/table.ts'
import { ARROW_FORMAT } from './arrow/format.ts'
import { CSV_FORMAT } from './csv/format.ts'
import type { FileFormat } from './file-format.ts'
import { NDJSON_FORMAT } from './ndjson/format.ts'
import { PARQUET_FORMAT } from './parquet/format.ts'
import type { ParquetSource } from './parquet/open.ts'
import { removeFooter } from './text/footer.ts'
import { rejectHtmlPage } from './text/html.ts'
import { rejectUnsupportedFormat } from './unsupported-formats.ts'

/** In order of detection. CSV matches any header, so it is last. */
const FILE_FORMATS = [PARQUET_FORMAT, ARROW_FORMAT, NDJSON_FORMAT, CSV_FORMAT]

/** A Parquet file that a table format wraps. Its reader is supplied to `createTableReader` by the caller. */
interface WrappedParquetSource extends Omit<ParquetSource, 'format'> {
  readonly format: 'lake'
}

type FileSource = ReturnType<(typeof FILE_FORMATS)[number]['readMetadata']>['source'] | WrappedParquetSource

export type FileTable = Table<FileSource>

/** No text file starts with these bytes. */
export const BASELINE_MAGIC = '\x89VENN\r\n\0'
const HEADER_BYTES = KB
export const COMPRESSION_SUFFIX = /\.(gz|zstd?)$/i

/** Returns the lower-case extension, ignoring a compression suffix. */
function getExtension({ name }: File): string {
  return /\.(\w+)$/.exec(name.toLowerCase().replace(COMPRESSION_SUFFIX, ''))?.[1] ?? ''
}

export function isFormatExtension(extension: string): boolean {
  return FILE_FORMATS.some(({ extensions }) => extensions.includes(extension.toLowerCase()))
}

function getFormat(name: string): FileFormat<FileSource> {
  const formats: readonly FileFormat<FileSource>[] = FILE_FORMATS
  const format = formats.find(({ names }) => names.includes(name))
  if (!format) throw new Error(`no file format is registered as "${name}"`)
  return format
}

function detectFormat(file: File): string {
  const header = readBytes(file, 0, HEADER_BYTES).toString('latin1')
  const matchingFormat = FILE_FORMATS.find((format) => format.matchesHeader(header, file)) ?? CSV_FORMAT
  if (!matchingFormat.isText) return matchingFormat.names[0]
  if (header.startsWith(BASELINE_MAGIC)) {
    throw createInputError({
      file: file.name,
      cause: 'this is a baseline',
      fix: 'compare with it as in venn <input> --against <baseline>',
    })
  }
  const extension = getExtension(file)
  rejectUnsupportedFormat(file.name, extension, header)
  return (FILE_FORMATS.find(({ extensions }) => extensions.includes(extension)) ?? matchingFormat).names[0]
}

export function isTextFormat(name: string): boolean {
  return getFormat(name).isText
}

export function isTextFile(file: File, options: FileReadOptions): boolean {
  return isTextFormat(options.inputFormat ?? detectFormat(file))
}

/** `file` must be uncompressed, and in UTF-8 if it is text. */
export function readFileMetadata(arena: Arena, file: File, options: FileReadOptions): FileTable {
  rejectHtmlPage(file)
  const format = getFormat(options.inputFormat ?? detectFormat(file))
  if (!format.isText || !options.skipFooter) return format.readMetadata(arena, file, options)
  const { body, notice } = removeFooter(file, options.skipFooter)
  const table = format.readMetadata(arena, body, options)
  return { ...table, notices: [...table.notices, notice] }
}

/** Readers may share an arena, since a thread has one split open at a time. */
export function createFileReader(arena: Arena, table: FileTable): TableReader {
  return getFormat(table.source.format).createReader(arena, table)
}

/** Returns `table` with the columns that a full scan of its input has discovered, if its schema is sampled. */
export function addDiscoveredColumns(table: FileTable, columnNames: readonly string[]): FileTable {
  if (table.source.format === 'lake') return table
  const extendedTable = getFormat(table.source.format).addColumns?.(table, columnNames)
  return extendedTable ? { ...extendedTable, isSampled: false } : table
}
