// pyarrow checks its page size only every 1,024 values, so a dictionary of large values can take a gigabyte. Such a
// dictionary is decoded one slice at a time, and each slice yields a vector of the rows that refer to it.
import { KB } from '../../api/limits.ts'
import type { Arena } from '../../kernel/arena.ts'
import { getRowIndex, getValueIndex, type ScalarValues, type Vector } from '../../table/batch.ts'
import { decodeValues } from './encodings.ts'
import { IndexedStream } from './indexed-stream.ts'
import { getSliceLength, MAX_WHOLE_PAGE_BYTES } from './large-page.ts'
import type { PageHeader } from './page-header.ts'
import type { ColumnChunk, PageReader } from './page-reader.ts'
import { hasSeekableCodec, SeekableBody } from './seekable-body.ts'
import type { LeafColumn } from './types.ts'

/** Smaller values are too many to group in JavaScript, and their dictionary is shared by many data pages. */
const MIN_MEAN_VALUE_BYTES = 16 * KB

export function isLargeDictionary(leaf: LeafColumn, chunk: ColumnChunk, header: PageHeader): boolean {
  const { kind, uncompressedSize, valueCount, encoding } = header
  return (
    kind === 'dictionary' &&
    uncompressedSize > Math.max(MAX_WHOLE_PAGE_BYTES, valueCount * MIN_MEAN_VALUE_BYTES) &&
    leaf.physicalType === 'BYTE_ARRAY' &&
    !leaf.isNested &&
    (encoding === 'PLAIN' || encoding === 'PLAIN_DICTIONARY') &&
    hasSeekableCodec(chunk, header)
  )
}

/** Returns undefined if the dictionary page is small or not seekable. */
export function openLargeDictionary(
  arena: Arena,
  { file, chunk }: PageReader,
  leaf: LeafColumn,
  header: PageHeader,
): LargeDictionary | undefined {
  if (!isLargeDictionary(leaf, chunk, header)) return undefined
  const body = new SeekableBody(arena, file, chunk, header)
  return arena.withScope(() => body.probeSeekability()) ? new LargeDictionary(arena, body, leaf, header) : undefined
}

export class LargeDictionary {
  private readonly valueStream: IndexedStream

  constructor(
    private readonly arena: Arena,
    private readonly body: SeekableBody,
    private readonly leaf: LeafColumn,
    private readonly header: PageHeader,
  ) {
    this.valueStream = new IndexedStream(arena, body, 0, header.uncompressedSize, arena.kernel.call.skipLengthPrefixed)
  }

  /** Returns the dictionary that data pages are decoded against: each of its values is its own index, as an int64. */
  createIdentityDictionary(): ScalarValues {
    const { valueCount } = this.header
    const words = Uint32Array.from({ length: 2 * valueCount }, (_, index) => (index % 2 === 0 ? index / 2 : 0))
    return { layout: 'words', type: this.leaf.type, address: this.arena.allocU32s(words), count: valueCount }
  }

  /** Visits the values of `vector`, which was decoded against the identity dictionary. */
  visitValues(vector: Vector<ScalarValues>, visit: (vector: Vector) => void): void {
    const { arena, leaf } = this
    const { u32 } = arena.kernel
    const sliceLength = this.body.isSeekable ? getSliceLength(this.header) : this.header.valueCount
    const getDictionaryIndex = (cellIndex: number): number =>
      u32[vector.values.address / 4 + 2 * getValueIndex(u32, vector.indices, cellIndex)]
    const cellIndices = Array.from({ length: vector.count }, (_, cellIndex) => cellIndex)
    for (const sliceCellIndices of Map.groupBy(cellIndices, (cellIndex) =>
      Math.floor(getDictionaryIndex(cellIndex) / sliceLength),
    ).values()) {
      const indices = sliceCellIndices.map(getDictionaryIndex)
      const startIndex = indices.reduce((a, b) => Math.min(a, b))
      const count = indices.reduce((a, b) => Math.max(a, b)) + 1 - startIndex
      arena.withScope(() => {
        const { bytes, seekPoint } = this.valueStream.readRange(startIndex, count)
        visit({
          values: decodeValues(arena, leaf, {
            bytes,
            encoding: 'PLAIN',
            skipCount: startIndex - seekPoint.valueCount,
            count,
          }),
          indices: arena.allocU32s(indices.map((index) => index - startIndex)),
          count: indices.length,
          rows: {
            selection: arena.allocU32s(sliceCellIndices.map((cellIndex) => getRowIndex(u32, vector.rows, cellIndex))),
          },
        })
      })
    }
  }
}
