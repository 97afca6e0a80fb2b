// A compressed buffer has no index. A thread reads its splits in ascending order, so it decompresses a large buffer
// incrementally, and resumes where its previous split ended.
import { KB, MB } from '../../api/limits.ts'
import { Decompressor } from '../../io/decompressor.ts'
import { readBytes } from '../../io/file.ts'
import { assertFormat } from '../../table/format-error.ts'
import { withZlibErrors } from '../codecs.ts'
import { type BufferLoader, type BufferPayload, readFileRange } from './buffers.ts'

const LZ4_HISTORY_BYTES = 64 * KB
const LZ4_MAX_BLOCK_BYTES = 4 * MB
const LZ4_BLOCK_HEADER_BYTES = 4
const LZ4_UNCOMPRESSED_FLAG = 2 ** 31
const INVALID_LZ4_MESSAGE = 'a block is not valid LZ4_FRAME data'
const ZSTD_CHUNK_BYTES = 128 * KB
/** The window of zstd's default level, and its block buffers. */
const ZSTD_STATE_BYTES = 2.5 * MB

/** Yields consecutive chunks of decompressed bytes, each allocated in the arena scope that requests it. */
type ChunkIterator = Generator<Uint8Array, void>

/** Returns the size of the LZ4 frame header, or 0 if it is invalid or declares checksums. */
function readLz4HeaderSize({ arena, file }: BufferLoader, { offset, length }: BufferPayload): number {
  return arena.withScope(() => {
    const header = readBytes(file, offset, Math.min(length, 16))
    const address = arena.allocZeroed(16)
    arena.kernel.bytes.set(header, address)
    return arena.kernel.call.getLz4HeaderSize(address, false)
  })
}

function* decompressLz4Blocks(loader: BufferLoader, payload: BufferPayload): ChunkIterator {
  const { arena, file } = loader
  const { kernel } = arena
  const endOffset = payload.offset + payload.length
  const history = Buffer.allocUnsafe(LZ4_HISTORY_BYTES)
  let historyLength = 0
  let offset = payload.offset + readLz4HeaderSize(loader, payload) + LZ4_BLOCK_HEADER_BYTES
  assertFormat(offset <= endOffset, INVALID_LZ4_MESSAGE)
  let blockHeader = readBytes(file, offset - LZ4_BLOCK_HEADER_BYTES, LZ4_BLOCK_HEADER_BYTES).readUInt32LE()
  while (blockHeader !== 0) {
    const length = blockHeader % LZ4_UNCOMPRESSED_FLAG
    // Each read includes the header of the next block.
    const readLength = length + LZ4_BLOCK_HEADER_BYTES
    assertFormat(length <= LZ4_MAX_BLOCK_BYTES && offset + readLength <= endOffset, INVALID_LZ4_MESSAGE)
    const input = readFileRange(loader, offset, readLength)
    const historyStart = arena.alloc(historyLength + LZ4_MAX_BLOCK_BYTES)
    const start = historyStart + historyLength
    kernel.bytes.set(history.subarray(0, historyLength), historyStart)
    let end = start + length
    if (blockHeader >= LZ4_UNCOMPRESSED_FLAG) kernel.call.copyWithOverrun(start, input, length)
    else end = kernel.call.decodeLz4Block(input, input + length, historyStart, start, start + LZ4_MAX_BLOCK_BYTES) >>> 0
    assertFormat(end !== 0, INVALID_LZ4_MESSAGE)
    historyLength = Math.min(end - historyStart, LZ4_HISTORY_BYTES)
    history.set(kernel.slice(end - historyLength, end))
    blockHeader = kernel.view.getUint32(input + length, true)
    offset += readLength
    yield kernel.slice(start, end)
  }
}

function* decompressZstdChunks(loader: BufferLoader, payload: BufferPayload): ChunkIterator {
  const { arena } = loader
  using decompressor = new Decompressor('zstd')
  const endOffset = payload.offset + payload.length
  for (let offset = payload.offset, isDone = false; !isDone;) {
    const length = Math.min(ZSTD_CHUNK_BYTES, endOffset - offset)
    const inputAddress = readFileRange(loader, offset, length)
    const outputAddress = arena.alloc(4 * ZSTD_CHUNK_BYTES)
    const input = arena.kernel.slice(inputAddress, inputAddress + length)
    const output = arena.kernel.slice(outputAddress, outputAddress + 4 * ZSTD_CHUNK_BYTES)
    const result = withZlibErrors(() => decompressor.decompress(input, output, offset + length === endOffset))
    offset += result.consumedBytes
    isDone = result.writtenBytes < output.length && (offset === endOffset || result.consumedBytes < length)
    yield output.subarray(0, result.writtenBytes)
  }
}

/** The checksum of an LZ4 frame is verified only when the frame is decompressed in one call. */
export function isStreamable(loader: BufferLoader, payload: BufferPayload): boolean {
  return payload.codec === 'ZSTD' || (payload.codec === 'LZ4_FRAME' && readLz4HeaderSize(loader, payload) > 0)
}

/** Returns the memory that a `BufferStream` takes besides its window. */
export function getStreamStateBytes({ codec, uncompressedSize }: BufferPayload): number {
  return Math.min(codec === 'ZSTD' ? ZSTD_STATE_BYTES : 3 * LZ4_HISTORY_BYTES, uncompressedSize)
}

export class BufferStream implements Disposable {
  private chunks?: ChunkIterator
  /** Holds the decompressed bytes [windowStart, windowEnd). */
  private window = Buffer.alloc(0)
  private windowStart = 0
  private windowEnd = 0

  /** The window retains the last `retainedBytes`, so that reading a split twice does not restart the stream. */
  constructor(
    private readonly loader: BufferLoader,
    private readonly payload: BufferPayload,
    private readonly retainedBytes: number,
  ) {}

  /** Returns the decompressed bytes [start, end), which are valid until the next call. */
  readRange(start: number, end: number): Uint8Array {
    if (start < this.windowStart) this[Symbol.dispose]()
    if (end > this.windowEnd) {
      this.discardBefore(Math.min(start, end - this.retainedBytes))
      while (this.windowEnd < end) this.appendChunk(end)
      // Reading on to the end of the stream verifies its length and checksum.
      if (this.windowEnd === this.payload.uncompressedSize) while (this.appendChunk(end));
    }
    return this.window.subarray(start - this.windowStart, end - this.windowStart)
  }

  /** Frees the decompressor, and rewinds the stream. */
  [Symbol.dispose](): void {
    this.chunks?.return()
    this.chunks = undefined
    this.windowStart = this.windowEnd = 0
  }

  private discardBefore(offset: number): void {
    if (offset <= this.windowStart) return
    if (offset < this.windowEnd) this.window.copyWithin(0, offset - this.windowStart, this.windowEnd - this.windowStart)
    this.windowStart = offset
  }

  /** Returns false at the end of the stream. The window grows to hold at least the bytes up to `requestedEnd`. */
  private appendChunk(requestedEnd: number): boolean {
    const { loader, payload, windowStart, windowEnd } = this
    this.chunks ??= (payload.codec === 'ZSTD' ? decompressZstdChunks : decompressLz4Blocks)(loader, payload)
    const { chunks } = this
    return loader.arena.withScope(() => {
      const { value: chunk } = chunks.next()
      const isLengthValid = chunk
        ? windowEnd + chunk.length <= payload.uncompressedSize
        : windowEnd === payload.uncompressedSize
      assertFormat(isLengthValid, `a block is not valid ${payload.codec} data`)
      if (!chunk) return false
      this.windowEnd += chunk.length
      if (this.windowEnd <= windowStart) return true
      if (this.windowEnd - windowStart > this.window.length) {
        const capacity = Math.ceil(1.125 * (requestedEnd - windowStart)) + chunk.length
        this.window = Buffer.concat([this.window], Math.min(capacity, payload.uncompressedSize))
      }
      this.window.set(chunk.subarray(Math.max(windowStart - windowEnd, 0)), Math.max(windowEnd - windowStart, 0))
      return true
    })
  }
}
