import type { Arena } from '../../kernel/arena.ts'
import type { ScalarValues } from '../../table/batch.ts'
import { assertFormat, createCorruptFileError } from '../../table/format-error.ts'
import type { DataPage, ParquetPage } from './data-page.ts'
import { createBooleanDictionary, decodeValues, usesDictionary } from './encodings.ts'
import { type LargeDictionary, openLargeDictionary } from './large-dictionary.ts'
import { isLargePage, LargePage } from './large-page.ts'
import type { PageHeader } from './page-header.ts'
import type { PageReader } from './page-reader.ts'
import { SeekableBody } from './seekable-body.ts'
import type { LeafColumn } from './types.ts'

/** The minimum number of values between page locations. Scanning that many costs less than indexing each small page. */
const PAGE_LOCATION_INTERVAL = 4096

/** A page's file offset, and the number of rows and values of its column chunk that start before it. */
interface PageLocation {
  offset: number
  firstRowIndex: number
  firstValueIndex: number
}

/** A sparse offset index that a thread builds for a column chunk, so that each split need not scan from the start. */
export class ChunkPageIndex {
  readonly pageLocations: PageLocation[] = []
  /** Only the latest large page is cached, since a thread reads its splits in order. */
  largePage?: { readonly offset: number; readonly page: LargePage }
  largeDictionary?: LargeDictionary
}

/** Iterates over the data pages of one column chunk, and records their locations in `pageIndex`. */
export class ChunkCursor {
  private readonly position: PageLocation
  private dictionary?: ScalarValues

  constructor(
    private readonly arena: Arena,
    readonly pageReader: PageReader,
    readonly leaf: LeafColumn,
    private readonly pageIndex: ChunkPageIndex,
    firstRow: number,
  ) {
    const nearestLocation = pageIndex.pageLocations.findLast(({ firstRowIndex }) => firstRowIndex <= firstRow)
    this.position = nearestLocation
      ? { ...nearestLocation }
      : { offset: pageReader.chunk.start, firstRowIndex: 0, firstValueIndex: 0 }
  }

  /** The number of rows that start in the pages before the cursor. */
  get rowIndex(): number {
    return this.position.firstRowIndex
  }

  /** Set once a page has been opened whose dictionary is decoded in slices. */
  get largeDictionary(): LargeDictionary | undefined {
    return this.pageIndex.largeDictionary
  }

  get isAtEnd(): boolean {
    return this.position.firstValueIndex === this.pageReader.chunk.valueCount
  }

  /** Returns the header of the next non-empty data page. The caller must then call `advanceRows`. */
  readNextHeader(): PageHeader {
    const { position, pageReader } = this
    const { pageLocations } = this.pageIndex
    for (;;) {
      const header = pageReader.readHeader(position.offset)
      const isData = header.kind === 'data' && header.valueCount > 0
      if (isData && position.firstValueIndex >= (pageLocations.at(-1)?.firstValueIndex ?? 0) + PAGE_LOCATION_INTERVAL)
        pageLocations.push({
          offset: position.offset,
          firstRowIndex: position.firstRowIndex,
          firstValueIndex: position.firstValueIndex,
        })
      position.offset = header.bodyOffset + header.compressedSize
      if (!isData) continue
      position.firstValueIndex += header.valueCount
      if (position.firstValueIndex > pageReader.chunk.valueCount)
        throw createCorruptFileError(
          `the pages have at least ${position.firstValueIndex} values, but the column chunk declares ${pageReader.chunk.valueCount}`,
        )
      return header
    }
  }

  /** `rowCount` is the number of rows that start in the page. In a repeated column, only its levels determine that. */
  advanceRows(rowCount: number): void {
    this.position.firstRowIndex += rowCount
  }

  /**
   * Reads the dictionary lazily, since writers often fall back from dictionary encoding after a few pages. It is
   * allocated outside the arena scope of the page body.
   */
  openPage(header: PageHeader): ParquetPage {
    const { leaf } = this
    const isDictionaryEncoded = usesDictionary(leaf, header.encoding)
    if (isDictionaryEncoded) this.dictionary ??= this.readDictionary()
    return { leaf, header, dictionary: isDictionaryEncoded ? this.dictionary : undefined }
  }

  loadPage({ leaf, header, dictionary }: ParquetPage): DataPage {
    return { leaf, header, dictionary, body: this.pageReader.readBody(header) }
  }

  /** Returns a reader for ranges of `page`, or undefined if the page is small or not seekable. */
  openLargePage(page: ParquetPage): LargePage | undefined {
    const { arena, pageReader, pageIndex } = this
    const { header } = page
    if (!isLargePage(this.leaf, pageReader.chunk, header)) return undefined
    if (pageIndex.largePage?.offset !== header.bodyOffset) {
      const body = new SeekableBody(arena, pageReader.file, pageReader.chunk, header)
      pageIndex.largePage = { offset: header.bodyOffset, page: new LargePage(arena, body, page) }
    }
    return pageIndex.largePage.page.body.isSeekable ? pageIndex.largePage.page : undefined
  }

  /** Only a chunk's first page can be its dictionary. */
  private readDictionary(): ScalarValues {
    const { arena, leaf, pageReader } = this
    if (leaf.physicalType === 'BOOLEAN') return createBooleanDictionary(arena)
    const header = pageReader.readHeader(pageReader.chunk.start)
    assertFormat(
      header.kind === 'dictionary',
      'a data page is dictionary-encoded, but the column chunk has no dictionary page',
    )
    const encoding = header.encoding === 'PLAIN_DICTIONARY' ? 'PLAIN' : header.encoding
    this.pageIndex.largeDictionary ??= openLargeDictionary(arena, pageReader, leaf, header)
    if (this.largeDictionary) return this.largeDictionary.createIdentityDictionary()
    return decodeValues(arena, leaf, {
      bytes: pageReader.readBody(header),
      encoding,
      skipCount: 0,
      count: header.valueCount,
    })
  }
}
