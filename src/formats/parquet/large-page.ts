// DuckDB and fastparquet write up to a whole column chunk as one page, which may be 100 MB, and pyarrow writes 1,024
// values of any size. Such a page is never loaded whole: each split decodes its range of it, one slice at a time.

import { MB } from '../../api/limits.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { ScalarValues, Vector } from '../../table/batch.ts'
import { assertFormat } from '../../table/format-error.ts'
import type { AddressRange } from '../codecs.ts'
import { decodeCells, type ParquetPage } from './data-page.ts'
import { usesDictionary } from './encodings.ts'
import { IndexedStream } from './indexed-stream.ts'
import { getValidRows, type PageValidity, readValidity } from './levels.ts'
import type { PageHeader } from './page-header.ts'
import type { ColumnChunk } from './page-reader.ts'
import { hasSeekableCodec, type SeekableBody } from './seekable-body.ts'
import type { LeafColumn } from './types.ts'

/** Below this size or value count, reading ranges is hardly cheaper than loading the whole page for each split. */
const LARGE_PAGE_BYTES = 4 * MB
const LARGE_PAGE_VALUE_COUNT = 2 ** 18
/** A larger page is read in ranges regardless of its value count. */
export const MAX_WHOLE_PAGE_BYTES = 32 * MB
const SLICE_BYTES = 8 * MB
const LENGTH_PREFIX_BYTES = 4

/** Returns the number of values of a large page to decode at a time. */
export function getSliceLength({ uncompressedSize, valueCount }: PageHeader): number {
  return Math.max(Math.floor((SLICE_BYTES * valueCount) / uncompressedSize), 1)
}

/** Returns whether the page is large, and its codec and encodings allow reading a range of it. */
export function isLargePage(leaf: LeafColumn, chunk: ColumnChunk, header: PageHeader): boolean {
  const { uncompressedSize, valueCount, encoding, levelEncodings } = header
  if (
    uncompressedSize <= LARGE_PAGE_BYTES ||
    (valueCount <= LARGE_PAGE_VALUE_COUNT && uncompressedSize <= MAX_WHOLE_PAGE_BYTES)
  )
    return false
  if (leaf.physicalType === 'BOOLEAN') return false
  return (
    hasSeekableCodec(chunk, header) &&
    (encoding === 'PLAIN' || usesDictionary(leaf, encoding)) &&
    levelEncodings !== undefined &&
    (leaf.maxRepetitionLevel === 0 || levelEncodings.repetition === 'RLE') &&
    (leaf.maxDefinitionLevel === 0 || levelEncodings.definition === 'RLE')
  )
}

/** One thread's seek state for a large page. */
export class LargePage {
  private readonly levelStream?: IndexedStream
  private readonly valuesOffset: number = 0
  /** Undefined for fixed-width values, whose offsets are computed. */
  private readonly valueStream?: IndexedStream
  private readonly indexBitWidth: number = 0

  constructor(
    private readonly arena: Arena,
    readonly body: SeekableBody,
    { leaf, header, dictionary }: ParquetPage,
  ) {
    const { kernel } = arena
    const { call } = kernel
    const createRunStream = (start: number, end: number, bitWidth: number): IndexedStream =>
      new IndexedStream(arena, body, start, end, (...range) => call.skipRuns(...range, bitWidth))
    const readUint32 = (offset: number): number =>
      arena.withScope(() => {
        const { start } = body.readRange(offset, offset + LENGTH_PREFIX_BYTES)
        return kernel.view.getUint32(start, true)
      })
    if (leaf.maxRepetitionLevel > 0) this.valuesOffset = LENGTH_PREFIX_BYTES + readUint32(0)
    if (leaf.maxDefinitionLevel > 0) {
      this.valuesOffset += LENGTH_PREFIX_BYTES + readUint32(this.valuesOffset)
      assertFormat(this.valuesOffset <= header.uncompressedSize, 'the levels end past the end of their page')
      this.levelStream = createRunStream(LENGTH_PREFIX_BYTES, this.valuesOffset, 1)
    }
    if (dictionary) {
      this.indexBitWidth = readUint32(this.valuesOffset) & 0xff
      this.valueStream = createRunStream(
        Math.min(this.valuesOffset + 1, header.uncompressedSize),
        header.uncompressedSize,
        this.indexBitWidth,
      )
    } else if (!leaf.byteWidth) {
      this.valueStream = new IndexedStream(
        arena,
        body,
        this.valuesOffset,
        header.uncompressedSize,
        call.skipLengthPrefixed,
      )
    }
  }

  /** Decodes `count` rows after the first `skipCount`. Returns undefined if all are NULL. */
  decodeRows(page: ParquetPage, skipCount: number, count: number, firstRow: number): Vector<ScalarValues> | undefined {
    const validity = this.readValidityRange(skipCount, count, firstRow)
    if (validity.count === 0) return undefined
    const { bytes, precedingValueCount } = this.readValueRange(page, validity.skippedValueCount, validity.count)
    return decodeCells(
      this.arena,
      page,
      bytes,
      validity.skippedValueCount - precedingValueCount,
      validity.count,
      getValidRows(validity, firstRow),
    )
  }

  private readValidityRange(skipCount: number, count: number, firstRow: number): PageValidity {
    if (!this.levelStream) return { skippedValueCount: skipCount, count }
    const { bytes, seekPoint } = this.levelStream.readRange(skipCount, count)
    const validity = readValidity(this.arena, { bytes, maxLevel: 1 }, skipCount - seekPoint.valueCount, count, firstRow)
    return { ...validity, skippedValueCount: seekPoint.setBitCount + validity.skippedValueCount }
  }

  /** Returns encoded bytes that contain the requested values, and the number of values that precede those bytes. */
  readValueRange(
    { leaf, dictionary }: ParquetPage,
    skipCount: number,
    count: number,
  ): { bytes: AddressRange; precedingValueCount: number } {
    if (!this.valueStream) {
      const startOffset = this.valuesOffset + skipCount * leaf.byteWidth
      return {
        bytes: this.body.readRange(startOffset, startOffset + count * leaf.byteWidth),
        precedingValueCount: skipCount,
      }
    }
    const { bytes, seekPoint } = this.valueStream.readRange(skipCount, count)
    return { bytes: dictionary ? this.prependBitWidth(bytes) : bytes, precedingValueCount: seekPoint.valueCount }
  }

  private prependBitWidth(encodedRuns: AddressRange): AddressRange {
    const start = this.arena.alloc(1 + encodedRuns.end - encodedRuns.start)
    const { bytes, call } = this.arena.kernel
    bytes[start] = this.indexBitWidth
    call.copyWithOverrun(start + 1, encodedRuns.start, encodedRuns.end - encodedRuns.start)
    return { start, end: start + 1 + encodedRuns.end - encodedRuns.start }
  }
}
