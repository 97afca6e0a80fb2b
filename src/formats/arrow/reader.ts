import { formatInteger, quoteString } from '../../api/format.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Batch } from '../../table/batch.ts'
import { withErrorContext } from '../../table/format-error.ts'
import { visitRangeIndex } from '../../table/range-index.ts'
import { formatRowNumbers } from '../../table/row-ranges.ts'
import type { Split, Table, TableReader } from '../../table/table.ts'
import { readRecordBatch } from './arrays.ts'
import { getBufferCache } from './buffer-cache.ts'
import { ArrayDecoder } from './decoder.ts'
import { readMessage } from './messages.ts'
import type { ArrowSource } from './open.ts'
import { type ArraySelection, selectIndices, selectRange } from './selection.ts'

export class ArrowReader implements TableReader {
  constructor(
    private readonly arena: Arena,
    private readonly table: Table<ArrowSource>,
  ) {}

  openSplit(splitIndex: number): Split {
    const { arena } = this
    const { columns, source } = this.table
    const { file, storages, dictionaryBatches, splits, rangeIndex, dictionaryCacheBytes } = source
    const { offset, dictionaryVersions, precedingRowCount, startRow, endRow, splitFraction } = splits[splitIndex]
    const position = `from row ${formatInteger(precedingRowCount + startRow + 1)}`
    const { arrays } = withErrorContext(file.name, position, () => readRecordBatch(readMessage(file, offset), storages))
    const cache = getBufferCache(arena)
    const dictionaryCache = cache.openDictionaries({ arena, file }, dictionaryVersions, dictionaryCacheBytes)
    const streamCache = splitFraction ? cache.openStreams({ arena, file }, offset, splitFraction) : undefined
    const decoder = new ArrayDecoder(arena, file, dictionaryBatches, dictionaryVersions, dictionaryCache, streamCache)
    const createBatch = (selection: ArraySelection, rowOffsets?: Address): Batch => ({
      rowCount: selection.count,
      rowOffsets,
      readColumn: (columnIndex, visit) =>
        rangeIndex && columnIndex === storages.length
          ? visitRangeIndex(
              arena,
              rangeIndex,
              precedingRowCount + startRow,
              { rowCount: selection.count, rowOffsets },
              visit,
            )
          : withErrorContext(file.name, `column ${quoteString(columns[columnIndex].name)}, ${position}`, () =>
              decoder.decodeArray(storages[columnIndex], arrays[columnIndex], selection, visit),
            ),
    })
    arena.clear()
    return {
      readAll: () => createBatch(selectRange(startRow, endRow - startRow)),
      readRows: (rowOffsets, count) => createBatch(this.selectRows(rowOffsets, count, startRow), rowOffsets),
    }
  }

  formatRowPositions(rowIds: readonly number[]): string[] {
    return formatRowNumbers(this.table.source.splits, rowIds)
  }

  private selectRows(rowOffsets: Address, count: number, startRow: number): ArraySelection {
    const indices = this.arena.alloc(count * 4)
    this.arena.kernel.call.addScalarU32(rowOffsets, count, startRow, indices)
    return selectIndices(this.arena, indices, count)
  }
}
