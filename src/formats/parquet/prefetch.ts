// The kernel decodes two Snappy pages in about 1.4 times the time of one. So the pages of the columns that a batch
// expects to read are decompressed in groups, into the page cache. That never affects what the batch returns.
import { KB, MB } from '../../api/limits.ts'
import { hasBytes } from '../../io/file.ts'
import { type Arena, getPaddedSize } from '../../kernel/arena.ts'
import { SNAPPY_STREAM_BYTES } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import { FormatError } from '../../table/format-error.ts'
import type { ChunkCursor } from './chunk-cursor.ts'
import type { PageCache } from './page-cache.ts'
import type { PageHeader } from './page-header.ts'
import type { PageReader } from './page-reader.ts'
import type { ParquetRowSelection } from './splits.ts'

/** For a smaller page, parsing its header twice costs more than prefetching saves. */
export const MIN_PREFETCH_BYTES = 32 * KB
/** A page that compresses less than this has few elements, and is fast to decode by itself. */
const MAX_COMPRESSED_FRACTION = 0.97
const MAX_GROUP_COMPRESSED_BYTES = 12 * MB
/** A group is complete at this many times the size of its largest page, since two pages are then mostly in progress. */
const MIN_GROUP_SIZE_RATIO = 1.7

interface PendingPage {
  readonly reader: PageReader
  readonly header: PageHeader
}

/** Only its levels say which rows a page of a repeated column has, so all its pages or none are listed. */
function* listSelectedPages(
  arena: Arena,
  cursor: ChunkCursor,
  { split, rowOffsets, rowCount }: ParquetRowSelection,
  isWholeRowGroup: boolean,
): Iterable<PageHeader> {
  if (cursor.leaf.maxRepetitionLevel > 0) {
    if (isWholeRowGroup) yield* cursor.pageReader.readHeaders()
    return
  }
  const countSelectedRowsBefore = (rowIndex: number): number => {
    const rowOffset = Math.min(Math.max(rowIndex, split.startRow), split.endRow) - split.startRow
    return rowOffsets ? arena.kernel.call.findLowerBound(rowOffsets, rowCount, rowOffset) : rowOffset
  }
  while (cursor.rowIndex < split.endRow) {
    const header = cursor.readNextHeader()
    const precedingCount = countSelectedRowsBefore(cursor.rowIndex)
    cursor.advanceRows(header.valueCount)
    if (countSelectedRowsBefore(cursor.rowIndex) > precedingCount) yield header
  }
}

/** Prefetches for one batch. */
export class PagePrefetcher {
  private pendingColumns: number[]

  constructor(
    private readonly arena: Arena,
    private readonly cache: PageCache,
    expectedColumns: readonly number[],
    private readonly selection: ParquetRowSelection,
    private readonly isWholeRowGroup: boolean,
    /** Returns a cursor for each leaf of a column. */
    private readonly createCursors: (columnIndex: number) => ChunkCursor[],
  ) {
    this.pendingColumns = expectedColumns.toReversed()
  }

  /** Call before reading a column, while no vector of the split is in use. */
  prefetchFrom(columnIndex: number): void {
    const { arena, cache } = this
    if (this.pendingColumns.at(-1) !== columnIndex) return
    if (!cache.retainsAllPages) cache.clear()
    let isValid = false
    try {
      isValid = arena.withScope(() => this.decompressPages(this.takeGroup()))
    } catch (error) {
      if (!(error instanceof FormatError)) throw error
    }
    if (isValid) return
    // The column that has the malformed page reports it when it is read.
    cache.clear()
    this.pendingColumns = []
  }

  /** Takes at least one of the pending columns, and returns those of their pages that fit in the cache. */
  private takeGroup(): PendingPage[] {
    const { cache, pendingColumns } = this
    const group: PendingPage[] = []
    let [compressedBytes, cacheBytes, maxPageBytes] = [0, 0, 0]
    do {
      for (const page of this.createCursors(pendingColumns.pop() as number).flatMap((cursor) =>
        this.listPages(cursor),
      )) {
        const { compressedSize, uncompressedSize } = page.header
        compressedBytes += compressedSize
        cacheBytes += getPaddedSize(uncompressedSize)
        if (compressedBytes > MAX_GROUP_COMPRESSED_BYTES || cacheBytes > cache.freeBytes) return group
        maxPageBytes = Math.max(maxPageBytes, compressedSize)
        group.push(page)
      }
    } while (pendingColumns.length > 0 && compressedBytes > 0 && compressedBytes < MIN_GROUP_SIZE_RATIO * maxPageBytes)
    return group
  }

  /** Returns the data pages of a column chunk that are worth prefetching. */
  private listPages(cursor: ChunkCursor): PendingPage[] {
    const { pageReader: reader } = cursor
    const { chunk, file } = reader
    const pages: PendingPage[] = []
    if (
      chunk.codec !== 'SNAPPY' ||
      chunk.compressedSize < MIN_PREFETCH_BYTES ||
      !hasBytes(file, chunk.start, chunk.end)
    )
      return pages
    for (const header of listSelectedPages(this.arena, cursor, this.selection, this.isWholeRowGroup)) {
      const { kind, isCompressed, compressedSize, uncompressedSize } = header
      if (kind !== 'data') continue
      if (uncompressedSize < MIN_PREFETCH_BYTES) break
      if (isCompressed && compressedSize < MAX_COMPRESSED_FRACTION * uncompressedSize && !this.cache.findPage(header))
        pages.push({ reader, header })
    }
    return pages
  }

  private decompressPages(pages: readonly PendingPage[]): boolean {
    const { arena, cache } = this
    const { call } = arena.kernel
    if (pages.length < 2) return true
    const streams = arena.alloc(pages.length * SNAPPY_STREAM_BYTES)
    const areInitialized = pages
      .toSorted((a, b) => b.header.compressedSize - a.header.compressedSize)
      .every(({ reader, header }, index) => {
        const [input, output] = reader.readCompressedBlock(header, cache.allocatePage(header) as Address)
        return call.initSnappyStream(
          streams + index * SNAPPY_STREAM_BYTES,
          input.start,
          input.end,
          output.start,
          output.end,
        )
      })
    return areInitialized && call.decodeSnappyStreams(streams, pages.length)
  }
}
