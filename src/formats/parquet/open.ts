import type { File } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { RangeIndex } from '../../table/range-index.ts'
import type { Table } from '../../table/table.ts'
import { type ParquetLayout, readLayout } from './layout.ts'

export interface ParquetSource {
  readonly format: 'parquet'
  readonly file: File
  readonly splitRowCount?: number
  /** Omitted in a dataset, whose layouts would not all fit in memory. The footer is then read again. */
  readonly layout?: ParquetLayout
  /** The values of the column after the stored columns, if `applyRangeIndexes` added one. */
  readonly rangeIndex?: RangeIndex
}

const NO_NOTICES: readonly string[] = []

export function openParquet(arena: Arena, file: File, splitRowCount?: number): Table<ParquetSource> {
  const layout = readLayout(arena, file, splitRowCount)
  const { schema, rowGroups, splits, extraBytes } = layout
  return {
    name: file.name,
    columns: schema.columns,
    notes: schema.notes,
    notices: NO_NOTICES,
    splitCount: splits.length,
    estimatedRowCount: rowGroups.reduce((sum, { rowCount }) => sum + rowCount, 0),
    hasRandomAccess: false,
    extraBytes,
    source: { format: 'parquet', file, splitRowCount, layout, rangeIndex: schema.rangeIndex },
  }
}

export function getLayout(arena: Arena, { file, splitRowCount, layout }: Omit<ParquetSource, 'format'>): ParquetLayout {
  return layout ?? readLayout(arena, file, splitRowCount)
}
