import { formatInteger, quoteString } from '../../api/format.ts'
import { KB } from '../../api/limits.ts'
import { hasBytes } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { Batch, Vector } from '../../table/batch.ts'
import { FormatError } from '../../table/format-error.ts'
import { type RangeIndex, visitRangeIndex } from '../../table/range-index.ts'
import { formatRowNumbers } from '../../table/row-ranges.ts'
import type { StoredRowGroup } from '../../table/stored-column.ts'
import type { ByteRanges, Split, TableReader } from '../../table/table.ts'
import { ChunkCursor, ChunkPageIndex } from './chunk-cursor.ts'
import { type LeafEntries, readLeafEntries } from './entries.ts'
import { readFlatColumn } from './flat.ts'
import type { ParquetLayout } from './layout.ts'
import { readNestedColumn } from './nested.ts'
import { PageCache } from './page-cache.ts'
import { EMPTY_WINDOW, PageReader, type ReadWindow, readWindow } from './page-reader.ts'
import { MIN_PREFETCH_BYTES, PagePrefetcher } from './prefetch.ts'
import { getColumnChunk, getRowGroupExtent } from './row-groups.ts'
import { getColumnLeafIndices, isConstantNode } from './schema.ts'
import { estimatePageBytes, type ParquetRowSelection, type ParquetSplit } from './splits.ts'
import { describeRowGroup } from './stored-row-group.ts'

/** A row group up to this size is read at once, which is cheaper than a read for each of its columns. */
const MAX_BUFFERED_ROW_GROUP_BYTES = 512 * KB

/** If a split's pages exceed the cache by more than this, the cache saves more time by prefetching. */
const MAX_OVERFLOW_RATIO = 3

/** Buffers shared by the columns of a split. */
interface SplitBuffers {
  readonly cache: PageCache
  readonly window: ReadWindow
}

export class ParquetReader implements TableReader {
  /** The page index of each leaf, for the latest row group. */
  private pageIndexes = { rowGroupIndex: -1, byLeaf: [] as ChunkPageIndex[] }

  constructor(
    private readonly arena: Arena,
    private readonly layout: ParquetLayout,
    private readonly rangeIndex?: RangeIndex,
  ) {}

  openSplit(splitIndex: number, cachePages = false): Split {
    const { arena } = this
    const { file, splits, rowGroups, cacheBytes } = this.layout
    const split = splits[splitIndex]
    const rowGroup = rowGroups[split.rowGroupIndex]
    const { start, end } = getRowGroupExtent(rowGroup)
    arena.clear()
    const buffers = {
      window:
        end - start <= MAX_BUFFERED_ROW_GROUP_BYTES && hasBytes(file, start, end)
          ? readWindow(arena, file, start, end)
          : EMPTY_WINDOW,
      cache: new PageCache(
        arena,
        cacheBytes,
        cachePages && estimatePageBytes(rowGroup, split) <= MAX_OVERFLOW_RATIO * cacheBytes,
      ),
    }
    const createBatch = (selection: ParquetRowSelection): Batch => {
      let prefetcher: PagePrefetcher | undefined
      return {
        rowCount: selection.rowCount,
        rowOffsets: selection.rowOffsets,
        expectColumns: (columnIndices) => {
          // With a mean chunk size this low, few pages would qualify.
          if ((end - start) / this.layout.schema.leaves.length >= MIN_PREFETCH_BYTES / 2)
            prefetcher = this.createPrefetcher(selection, columnIndices, buffers)
        },
        readColumn: (columnIndex, visit) => {
          prefetcher?.prefetchFrom(columnIndex)
          this.readColumn(selection, columnIndex, buffers, visit)
        },
      }
    }
    return {
      readAll: () => createBatch({ split, rowCount: split.endRow - split.startRow }),
      readRows: (rowOffsets, rowCount) => createBatch({ split, rowCount, rowOffsets }),
    }
  }

  formatRowPositions(rowIds: readonly number[]): string[] {
    return formatRowNumbers(this.layout.splits, rowIds)
  }

  getByteRanges(splitIndex: number, columnIndices: readonly number[]): ByteRanges {
    const { file, schema, rowGroups, splits } = this.layout
    const leafIndices = columnIndices.flatMap((columnIndex) => getColumnLeafIndices(schema, columnIndex))
    return {
      file,
      extents: leafIndices.map((leafIndex) => getColumnChunk(rowGroups[splits[splitIndex].rowGroupIndex], leafIndex)),
    }
  }

  describeRowGroup(splitIndex: number): StoredRowGroup | undefined {
    return describeRowGroup(this.arena, this.layout, splitIndex, this.rangeIndex)
  }

  private createPrefetcher(
    selection: ParquetRowSelection,
    columnIndices: readonly number[],
    buffers: SplitBuffers,
  ): PagePrefetcher {
    const { schema, rowGroups } = this.layout
    const { split } = selection
    const isWholeRowGroup = split.endRow - split.startRow === rowGroups[split.rowGroupIndex].rowCount
    return new PagePrefetcher(this.arena, buffers.cache, columnIndices, selection, isWholeRowGroup, (columnIndex) =>
      getColumnLeafIndices(schema, columnIndex).map((leafIndex) => this.createCursor(split, leafIndex, buffers)),
    )
  }

  private createCursor(
    { rowGroupIndex, startRow }: ParquetSplit,
    leafIndex: number,
    { cache, window }: SplitBuffers,
  ): ChunkCursor {
    const { file, schema, rowGroups } = this.layout
    const { leaves } = schema
    if (this.pageIndexes.rowGroupIndex !== rowGroupIndex)
      this.pageIndexes = { rowGroupIndex, byLeaf: leaves.map(() => new ChunkPageIndex()) }
    const pageReader = new PageReader(
      this.arena,
      file,
      getColumnChunk(rowGroups[rowGroupIndex], leafIndex),
      cache,
      window,
    )
    return new ChunkCursor(this.arena, pageReader, leaves[leafIndex], this.pageIndexes.byLeaf[leafIndex], startRow)
  }

  private readColumn(
    selection: ParquetRowSelection,
    columnIndex: number,
    buffers: SplitBuffers,
    visit: (vector: Vector) => void,
  ): void {
    const { arena } = this
    const { file, schema, rowGroups } = this.layout
    const { split, rowCount } = selection
    if (this.rangeIndex && columnIndex === schema.nodes.length) {
      visitRangeIndex(arena, this.rangeIndex, split.precedingRowCount + split.startRow, selection, visit)
      return
    }
    const node = schema.nodes[columnIndex]
    const isFlat = !isConstantNode(node) && !schema.leaves[node.firstLeafIndex].isNested
    const flatCursor = isFlat ? this.createCursor(split, node.firstLeafIndex, buffers) : undefined
    const readSelectedEntries = (leafIndex: number): LeafEntries =>
      readLeafEntries(
        arena,
        this.createCursor(split, leafIndex, buffers),
        selection,
        rowGroups[split.rowGroupIndex].rowCount,
      )
    try {
      if (flatCursor) arena.withScope(() => readFlatColumn(arena, flatCursor, selection, visit))
      else readNestedColumn(arena, node, rowCount, readSelectedEntries, visit)
    } catch (error) {
      const rowNumber = split.precedingRowCount + Math.max(flatCursor?.rowIndex ?? 0, split.startRow) + 1
      const position = `column ${quoteString(schema.columns[columnIndex].name)}, from row ${formatInteger(rowNumber)}`
      throw error instanceof FormatError ? error.toInputError(file.name, position) : error
    }
  }
}
