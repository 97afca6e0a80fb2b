import { GB, MAX_PAGE_BYTES } from '../../api/limits.ts'
import { type File, readBytes, readInto } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import { assertFormat, FormatError } from '../../table/format-error.ts'
import { type Codec, decompressBlock } from '../codecs.ts'
import { toSafeSize } from './metadata.ts'

/** In a compressed batch, each buffer starts with its uncompressed size, or with -1 if it is stored uncompressed. */
const LENGTH_PREFIX_BYTES = 8
const UNCOMPRESSED_MARKER = -1n

export interface ArrowBuffer {
  readonly offset: number
  readonly length: number
  readonly codec?: Codec
}

/** A buffer without its length prefix. `codec` is set only if it is compressed. */
export interface BufferPayload extends ArrowBuffer {
  readonly uncompressedSize: number
}

/** Returns the address of the decompressed bytes [start, end) of `payload`, or undefined if it is not cached. */
export type CacheLookup = (payload: BufferPayload, start: number, end: number) => Address | undefined

/** Buffers are read from `file` into `arena`. */
export interface BufferLoader {
  readonly file: File
  readonly arena: Arena
  readonly lookUpCache?: CacheLookup
}

export function createTooLargeError(cause: string): FormatError {
  return new FormatError(cause, 'write the file again in smaller record batches')
}

export function readPayload(file: File, { offset, length, codec }: ArrowBuffer): BufferPayload {
  if (!codec || length === 0) return { offset, length, uncompressedSize: length }
  assertFormat(length >= LENGTH_PREFIX_BYTES, 'a compressed buffer has no length prefix')
  const declaredSize = readBytes(file, offset, LENGTH_PREFIX_BYTES).readBigInt64LE()
  const range = { offset: offset + LENGTH_PREFIX_BYTES, length: length - LENGTH_PREFIX_BYTES }
  return declaredSize === UNCOMPRESSED_MARKER
    ? { ...range, uncompressedSize: range.length }
    : { ...range, codec, uncompressedSize: toSafeSize(declaredSize) }
}

export function allocateBuffer(arena: Arena, byteCount: number): Address {
  if (byteCount > MAX_PAGE_BYTES)
    throw createTooLargeError(`a buffer is larger than the limit of ${MAX_PAGE_BYTES / GB} GiB`)
  return arena.alloc(byteCount)
}

export function readFileRange({ file, arena }: BufferLoader, offset: number, length: number): Address {
  const address = allocateBuffer(arena, length)
  readInto(file, offset, arena.kernel.bytes, address, address + length)
  return address
}

/** Writes all decompressed bytes of the payload to `address`. */
export function loadPayload(
  loader: BufferLoader,
  { offset, length, codec, uncompressedSize }: BufferPayload,
  address: Address,
): void {
  const { arena, file } = loader
  if (!codec) readInto(file, offset, arena.kernel.bytes, address, address + length)
  else
    arena.withScope(() => {
      const input = readFileRange(loader, offset, length)
      decompressBlock(
        arena.kernel,
        codec,
        { start: input, end: input + length },
        { start: address, end: address + uncompressedSize },
      )
    })
}

/** Returns the address of bytes [startOffset, endOffset) of `buffer`. An uncached compressed buffer is read whole. */
export function loadBufferRange(
  loader: BufferLoader,
  buffer: ArrowBuffer,
  startOffset: number,
  endOffset: number,
): Address {
  const payload = readPayload(loader.file, buffer)
  const { offset, codec, uncompressedSize } = payload
  assertFormat(
    startOffset >= 0 && startOffset <= endOffset && (endOffset <= uncompressedSize || startOffset === endOffset),
    'a buffer is too short for its array',
  )
  const cachedAddress = startOffset < endOffset ? loader.lookUpCache?.(payload, startOffset, endOffset) : undefined
  if (cachedAddress !== undefined) return cachedAddress
  if (!codec || startOffset === endOffset) return readFileRange(loader, offset + startOffset, endOffset - startOffset)
  const address = allocateBuffer(loader.arena, uncompressedSize)
  loadPayload(loader, payload, address)
  return address + startOffset
}
