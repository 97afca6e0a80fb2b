// Reads ranges of a page body. Snappy's format allows back-references of any distance, but the common compressors
// encode each 64 KB block independently, so decoding can start at any block boundary.

import { KB } from '../../api/limits.ts'
import { type File, readInto } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import { MALFORMED } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { AddressRange } from '../codecs.ts'
import type { PageHeader } from './page-header.ts'
import { type ColumnChunk, PageReader } from './page-reader.ts'

const BLOCK_BYTES = 64 * KB
/** Snappy's `MaxCompressedLength` of one block. */
const MAX_COMPRESSED_BLOCK_BYTES = 32 + BLOCK_BYTES + Math.ceil(BLOCK_BYTES / 6)

/** Returns whether a range of the page can be read without the rest. A checksum covers the whole page. */
export function hasSeekableCodec(
  { codec }: ColumnChunk,
  { uncompressedSize, compressedSize, checksum }: PageHeader,
): boolean {
  return (
    checksum === undefined && (codec === 'SNAPPY' || (codec === 'UNCOMPRESSED' && compressedSize === uncompressedSize))
  )
}

export class SeekableBody {
  /** False once a block has referred to the previous block, or has been malformed. */
  isSeekable = true
  /** The file offset of each block that has been located. */
  private readonly blockOffsets: number[]

  constructor(
    private readonly arena: Arena,
    private readonly file: File,
    private readonly chunk: ColumnChunk,
    private readonly header: PageHeader,
  ) {
    // The first block follows the uncompressed length, a varint.
    this.blockOffsets = [header.bodyOffset + Math.ceil((32 - Math.clz32(header.uncompressedSize)) / 7)]
  }

  /** Returns whether the first two blocks decode independently. */
  probeSeekability(): boolean {
    return this.chunk.codec === 'UNCOMPRESSED' || this.readBlocks(1, 2) !== undefined
  }

  /** Returns bytes [startOffset, endOffset) of the body, clamped to its size. The range may extend past `endOffset`. */
  readRange(startOffset: number, endOffset: number): AddressRange {
    const { arena, file, chunk, header } = this
    const [clampedStart, clampedEnd] = [
      Math.min(startOffset, header.uncompressedSize),
      Math.min(endOffset, header.uncompressedSize),
    ]
    if (chunk.codec === 'UNCOMPRESSED') {
      const start = arena.alloc(clampedEnd - clampedStart)
      readInto(file, header.bodyOffset + clampedStart, arena.kernel.bytes, start, start + clampedEnd - clampedStart)
      return { start, end: start + clampedEnd - clampedStart }
    }
    const blocks =
      this.isSeekable && this.readBlocks(Math.floor(clampedStart / BLOCK_BYTES), Math.ceil(clampedEnd / BLOCK_BYTES))
    if (blocks) return { start: blocks.start + (clampedStart % BLOCK_BYTES), end: blocks.end }
    this.isSeekable = false
    const wholeBody = new PageReader(arena, file, chunk).readBody(header)
    return { start: wholeBody.start + clampedStart, end: wholeBody.end }
  }

  private readBlocks(startBlockIndex: number, endBlockIndex: number): AddressRange | undefined {
    const start = this.arena.alloc(Math.max(endBlockIndex - startBlockIndex, 1) * BLOCK_BYTES)
    // Blocks before `startBlockIndex` are decoded only to locate their ends, so they overwrite one another.
    for (
      let blockIndex = Math.min(startBlockIndex, this.blockOffsets.length - 1);
      blockIndex < endBlockIndex;
      blockIndex++
    )
      if (!this.decodeBlock(blockIndex, start + Math.max(blockIndex - startBlockIndex, 0) * BLOCK_BYTES))
        return undefined
    return {
      start,
      end: start + Math.min(endBlockIndex * BLOCK_BYTES, this.header.uncompressedSize) - startBlockIndex * BLOCK_BYTES,
    }
  }

  private decodeBlock(blockIndex: number, output: Address): boolean {
    const { arena, blockOffsets, header } = this
    const bodyEnd = header.bodyOffset + header.compressedSize
    const compressedSize =
      Math.min(blockOffsets[blockIndex + 1] ?? blockOffsets[blockIndex] + MAX_COMPRESSED_BLOCK_BYTES, bodyEnd) -
      blockOffsets[blockIndex]
    const remainingBytes = header.uncompressedSize - blockIndex * BLOCK_BYTES
    return (
      compressedSize > 0 &&
      arena.withScope(() => {
        const input = arena.alloc(compressedSize)
        const { call, bytes } = arena.kernel
        readInto(this.file, blockOffsets[blockIndex], bytes, input, input + compressedSize)
        const consumedBytes = call.decodeSnappyElements(
          input,
          input + compressedSize,
          output,
          output + Math.min(BLOCK_BYTES, remainingBytes),
        )
        blockOffsets[blockIndex + 1] = blockOffsets[blockIndex] + consumedBytes
        return consumedBytes !== MALFORMED && (remainingBytes > BLOCK_BYTES || blockOffsets[blockIndex + 1] === bodyEnd)
      })
    )
  }
}
