// Files that would otherwise be misread as delimited text or NDJSON, and rejected for a misleading cause.

import { createInputError } from '../api/errors.ts'
import { LFS_POINTER } from '../io/git/lfs.ts'

interface UnsupportedFormat {
  readonly format: string
  /** Matches the first bytes, decoded as Latin-1. A pattern that could match a CSV header also requires a zero byte. */
  readonly magic: RegExp
  readonly extension?: string
  readonly fix?: string
}

const DEFAULT_FIX = 'convert it to Parquet, Arrow, CSV or NDJSON'
const DECOMPRESS_FIX = 'decompress it first, or use gzip or zstd'
const EXPORT_FIX = 'export one table as CSV or Parquet'

const UNSUPPORTED_FORMATS: readonly UnsupportedFormat[] = [
  { format: 'bzip2', magic: /^BZh[1-9]1AY&SY/, extension: 'bz2', fix: DECOMPRESS_FIX },
  { format: 'xz', magic: /^\xfd7zXZ/, extension: 'xz', fix: DECOMPRESS_FIX },
  { format: 'LZ4', magic: /^\cD"M\cX/, extension: 'lz4', fix: DECOMPRESS_FIX },
  { format: 'Snappy', magic: /^\xff\cF\0\0sNaPpY/, extension: 'snappy', fix: DECOMPRESS_FIX },
  { format: '7-Zip', magic: /^7z\xbc\xaf'/, fix: DECOMPRESS_FIX },
  { format: 'RAR', magic: /^Rar!\cZ\cG/, fix: DECOMPRESS_FIX },
  { format: 'tar', magic: /^.{257}ustar *\0/s, fix: 'extract it first' },
  { format: 'twice compressed', magic: /^[^ -\xff]\x8b|^\(\xb5\/\xfd/, fix: 'decompress it once first' },
  { format: 'zip or Excel', magic: /^PK\cC\cD/ },
  { format: 'Excel', magic: /^\xd0\xcf\cQ\xe0/, fix: 'save the sheet as CSV' },
  { format: 'PDF', magic: /^%PDF-\d/ },
  { format: 'Feather version 1', magic: /^FEA1.*\0/s },
  { format: 'ORC', magic: /^ORC.*\0/s, extension: 'orc' },
  { format: 'Avro', magic: /^Obj\cA/, extension: 'avro' },
  { format: 'HDF5', magic: /^\x89HDF\r\n/ },
  { format: 'Python pickle', magic: /^\x80[\cD\cE]\x95/, extension: 'pkl' },
  { format: 'SQLite database', magic: /^SQLite format 3\0/, fix: `${EXPORT_FIX}, as with sqlite3 -csv -header` },
  { format: 'DuckDB database', magic: /^.{8}DUCK..\0/s, fix: EXPORT_FIX },
  { format: 'pg_dump', magic: /^PGDMP\cA|^--\r?\n-- PostgreSQL database dump/, fix: EXPORT_FIX },
  { format: 'Git LFS pointer', magic: LFS_POINTER, fix: 'run git lfs pull, or give actions/checkout lfs: true' },
  { format: 'SQL dump', magic: /^(\/\*.*\n)?-- (MySQL|MariaDB) dump/, fix: EXPORT_FIX },
  { format: "PostgreSQL's binary COPY", magic: /^PGCOPY\n\xff/, fix: 'export it with COPY … TO STDOUT CSV HEADER' },
]

/** An object whose first member lists the `url` of each data file. */
const REDSHIFT_MANIFEST = /^\s*\{\s*"entries"\s*:\s*\[\s*\{\s*"url"/

/** `header` is the start of the file `name`, decoded as Latin-1. */
export function rejectUnsupportedFormat(name: string, extension: string, header: string): void {
  const match = UNSUPPORTED_FORMATS.find((format) => format.magic.test(header) || format.extension === extension)
  if (match)
    throw createInputError({
      file: name,
      cause: `venn cannot read ${match.format} files`,
      fix: match.fix ?? DEFAULT_FIX,
    })
  if (/manifest$/i.test(name) && REDSHIFT_MANIFEST.test(header)) {
    throw createInputError({
      file: name,
      cause: 'this is the manifest of a Redshift UNLOAD, which lists the data files and has no rows',
      fix: "name only the data files with a quoted glob, such as 'unload/*_part_*'",
    })
  }
}
