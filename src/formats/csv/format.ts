import type { FileFormat } from '../file-format.ts'
import { addDiscoveredCsvColumns, type CsvSource, openCsv } from './open.ts'
import { CsvReader } from './reader.ts'

export const CSV_FORMAT: FileFormat<CsvSource> = {
  names: ['csv', 'tsv'],
  extensions: ['csv', 'tsv', 'tab'],
  isText: true,
  matchesHeader: () => true,
  readMetadata: (arena, file, options) =>
    openCsv(
      arena,
      file,
      options.inputFormat === 'tsv' ? { ...options, delimiter: options.delimiter ?? '\t' } : options,
    ),
  createReader: (arena, table) => new CsvReader(arena, table),
  addColumns: addDiscoveredCsvColumns,
}
