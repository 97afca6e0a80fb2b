import { markPath } from '../../api/redaction.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { Batch } from '../../table/batch.ts'
import { visitConstant } from '../../table/literal.ts'
import { createRowId, getRowOffset, getSplitIndex } from '../../table/row-id.ts'
import { TEXT } from '../../table/schema.ts'
import type { StoredRowGroup } from '../../table/stored-column.ts'
import type { ByteRanges, Split, TableReader } from '../../table/table.ts'
import type { FileTable } from '../registry.ts'
import type { DatasetSource } from './union.ts'

export class DatasetReader implements TableReader {
  private cachedReader?: { fileIndex: number; reader: TableReader }

  constructor(
    private readonly arena: Arena,
    private readonly source: DatasetSource,
    private readonly createFileReader: (table: FileTable) => TableReader,
  ) {}

  openSplit(splitIndex: number, cachePages?: boolean): Split {
    const fileIndex = this.findFileIndex(splitIndex)
    const fileSplit = this.getFileReader(fileIndex).openSplit(
      splitIndex - this.source.firstSplitIndices[fileIndex],
      cachePages,
    )
    return {
      readAll: () => this.mapColumns(fileIndex, fileSplit.readAll()),
      readRows: (rowOffsets, rowCount) => this.mapColumns(fileIndex, fileSplit.readRows(rowOffsets, rowCount)),
    }
  }

  getByteRanges(splitIndex: number, columnIndices: readonly number[]): ByteRanges | undefined {
    const fileIndex = this.findFileIndex(splitIndex)
    const { table } = this.source.files[fileIndex]
    if (table.hasRandomAccess) return undefined
    return this.getFileReader(fileIndex).getByteRanges?.(
      splitIndex - this.source.firstSplitIndices[fileIndex],
      this.getStoredIndices(fileIndex, columnIndices),
    )
  }

  describeRowGroup(splitIndex: number): StoredRowGroup | undefined {
    const fileIndex = this.findFileIndex(splitIndex)
    const { table, partitionValues } = this.source.files[fileIndex]
    if (table.hasRandomAccess) return undefined
    const rowGroup = this.getFileReader(fileIndex).describeRowGroup?.(
      splitIndex - this.source.firstSplitIndices[fileIndex],
    )
    if (!rowGroup) return undefined
    const getStoredIndex = (columnIndex: number): number | undefined =>
      this.getStoredIndices(fileIndex, [columnIndex])[0]
    return {
      ...rowGroup,
      getColumnBytes: (columnIndex) => {
        const storedIndex = getStoredIndex(columnIndex)
        return storedIndex === undefined ? 0 : rowGroup.getColumnBytes(storedIndex)
      },
      describeColumn: (columnIndex) => {
        const storedIndex = getStoredIndex(columnIndex)
        if (storedIndex !== undefined) return rowGroup.describeColumn(storedIndex)
        const index = this.source.columnMappings[fileIndex][columnIndex]
        return {
          descriptor: index === undefined ? null : partitionValues[index - table.columns.length].value,
          chunks: [],
        }
      },
    }
  }

  formatRowPositions(rowIds: readonly number[]): string[] {
    const { files, firstSplitIndices } = this.source
    const fileIndices = rowIds.map((rowId) => this.findFileIndex(getSplitIndex(rowId)))
    const positionsByFile = new Map(
      [...new Set(fileIndices)].map((fileIndex) => {
        const fileRowIds = rowIds
          .filter((_, index) => fileIndices[index] === fileIndex)
          .map((rowId) => createRowId(getSplitIndex(rowId) - firstSplitIndices[fileIndex], getRowOffset(rowId)))
        return [fileIndex, this.getFileReader(fileIndex).formatRowPositions(fileRowIds)]
      }),
    )
    return fileIndices.map(
      (fileIndex) => `${markPath(files[fileIndex].table.name)} ${positionsByFile.get(fileIndex)?.shift()}`,
    )
  }

  /** Returns the last file that starts at or before `splitIndex`, which skips files that have no splits. */
  private findFileIndex(splitIndex: number): number {
    const { firstSplitIndices } = this.source
    let [low, high] = [0, firstSplitIndices.length - 1]
    while (low < high) {
      const middle = (low + high + 1) >>> 1
      if (firstSplitIndices[middle] <= splitIndex) low = middle
      else high = middle - 1
    }
    return low
  }

  /** Returns the indices in a file of those of the dataset's `columnIndices` that it stores. */
  private getStoredIndices(fileIndex: number, columnIndices: readonly number[]): number[] {
    const storedCount = this.source.files[fileIndex].table.columns.length
    const columnMapping = this.source.columnMappings[fileIndex]
    return columnIndices
      .map((columnIndex) => columnMapping[columnIndex] ?? storedCount)
      .filter((index) => index < storedCount)
  }

  private getFileReader(fileIndex: number): TableReader {
    if (this.cachedReader?.fileIndex !== fileIndex) {
      this.cachedReader = { fileIndex, reader: this.createFileReader(this.source.files[fileIndex].table) }
    }
    return this.cachedReader.reader
  }

  /** Returns a view of a file's `batch` that has the columns of the dataset. */
  private mapColumns(fileIndex: number, batch: Batch): Batch {
    const { arena } = this
    const { table, partitionValues } = this.source.files[fileIndex]
    const columnMapping = this.source.columnMappings[fileIndex]
    const readColumn: Batch['readColumn'] = (columnIndex, visit) => {
      const index = columnMapping[columnIndex]
      if (index === undefined || batch.rowCount === 0) return
      if (index < table.columns.length) return batch.readColumn(index, visit)
      visitConstant(arena, TEXT, partitionValues[index - table.columns.length].value, batch.rowCount, visit)
    }
    const expectColumns = (columnIndices: readonly number[]): void =>
      batch.expectColumns?.(this.getStoredIndices(fileIndex, columnIndices))
    return { ...batch, readColumn, expectColumns }
  }
}
