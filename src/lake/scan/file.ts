// Reads one data file of a lake table: a Parquet file with a projection and an optional deletion bitmap.

import type { ParquetLayout } from '../../formats/parquet/layout.ts'
import { getLayout, type ParquetSource } from '../../formats/parquet/open.ts'
import { ParquetReader } from '../../formats/parquet/reader.ts'
import { readInto } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import { EMPTY_BATCH } from '../../table/batch.ts'
import { withErrorContext } from '../../table/format-error.ts'
import type { StoredRowGroup } from '../../table/stored-column.ts'
import type { ByteRanges, Split, TableReader } from '../../table/table.ts'
import type { DeletionBitmap } from './deletion-bitmap.ts'
import type { PartitionValues } from './field.ts'
import { type LakeProjection, projectSchema } from './projection.ts'

export interface LakeSource extends Omit<ParquetSource, 'format' | 'rangeIndex'> {
  readonly format: 'lake'
  readonly projection: LakeProjection
  readonly partition: PartitionValues
  readonly deletionBitmap?: DeletionBitmap
}

export class LakeFileReader implements TableReader {
  private readonly layout: ParquetLayout
  private readonly reader: ParquetReader

  constructor(
    private readonly arena: Arena,
    private readonly source: LakeSource,
  ) {
    const fileLayout = getLayout(arena, source)
    const schema = withErrorContext(source.file.name, undefined, () =>
      projectSchema(fileLayout.schema, source.projection, source.partition),
    )
    this.layout = { ...fileLayout, schema }
    this.reader = new ParquetReader(arena, this.layout)
  }

  openSplit(splitIndex: number, cachePages?: boolean): Split {
    const parquetSplit = this.reader.openSplit(splitIndex, cachePages)
    const readAll = (): ReturnType<Split['readAll']> => {
      const liveRows = this.selectLiveRows(splitIndex)
      if (!liveRows) return parquetSplit.readAll()
      return liveRows.count > 0 ? parquetSplit.readRows(liveRows.rowOffsets, liveRows.count) : EMPTY_BATCH
    }
    return { readAll, readRows: parquetSplit.readRows }
  }

  /** Returns the position in the file of the first row of a split. */
  getFirstRowPosition(splitIndex: number): number {
    const { precedingRowCount, startRow } = this.layout.splits[splitIndex]
    return precedingRowCount + startRow
  }

  formatRowPositions(rowIds: readonly number[]): string[] {
    return this.reader.formatRowPositions(rowIds)
  }

  getByteRanges(splitIndex: number, columnIndices: readonly number[]): ByteRanges | undefined {
    const isEmpty = this.arena.withScope(() => this.selectLiveRows(splitIndex)?.count === 0)
    return isEmpty ? undefined : this.reader.getByteRanges(splitIndex, columnIndices)
  }

  describeRowGroup(splitIndex: number): StoredRowGroup | undefined {
    return this.source.deletionBitmap ? undefined : this.reader.describeRowGroup(splitIndex)
  }

  /** Returns the selection vector of a split's live rows, or undefined if none of its rows is deleted. */
  private selectLiveRows(splitIndex: number): { rowOffsets: Address; count: number } | undefined {
    const { arena } = this
    const { deletionBitmap } = this.source
    if (!deletionBitmap) return undefined
    const { startRow, endRow } = this.layout.splits[splitIndex]
    const [firstPosition, rowCount] = [this.getFirstRowPosition(splitIndex), endRow - startRow]
    const byteCount = Math.ceil(((firstPosition % 8) + rowCount) / 8)
    const [bitsAddress, rowOffsets] = [arena.alloc(byteCount), arena.alloc(rowCount * 4)]
    readInto(deletionBitmap, Math.floor(firstPosition / 8), arena.kernel.bytes, bitsAddress, bitsAddress + byteCount)
    const count = arena.kernel.call.selectClearBits(bitsAddress, firstPosition % 8, rowCount, rowOffsets)
    return count < rowCount ? { rowOffsets, count } : undefined
  }
}
