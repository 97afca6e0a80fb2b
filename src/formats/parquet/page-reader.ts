import { crc32 } from 'node:zlib'
import type { CompressionCodec } from 'hyparquet'
import { KB, MB } from '../../api/limits.ts'
import { type File, readInto } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import { createCorruptFileError } from '../../table/format-error.ts'
import { type AddressRange, decompressBlock } from '../codecs.ts'
import type { PageCache } from './page-cache.ts'
import { type PageHeader, parsePageHeader } from './page-header.ts'

/** The read size for a page header. The same read includes small page bodies. */
const WINDOW_BYTES = 16 * KB
/** The read size after a data page smaller than WINDOW_BYTES. */
const LARGE_WINDOW_BYTES = 256 * KB
/** Parsing a truncated header costs an exception, so the window is refilled if fewer bytes than this remain. */
const MIN_HEADER_WINDOW_BYTES = 128
/** A header has no fixed size, because it may hold statistics. */
const MAX_HEADER_BYTES = 16 * MB

/** One column of one row group, at the file offsets [start, end). */
export interface ColumnChunk {
  readonly start: number
  readonly end: number
  /** The declared size. `end` allows for writers that declare too little. */
  readonly compressedSize: number
  readonly uncompressedSize: number
  readonly codec: CompressionCodec
  /** `num_values`, which includes NULLs and empty lists. Equals the row count unless the column is repeated. */
  readonly valueCount: number
}

/** `length` bytes from the file offset `offset`, buffered in the kernel's memory. */
export interface ReadWindow {
  readonly address: Address
  readonly capacity: number
  readonly offset: number
  readonly length: number
}

export const EMPTY_WINDOW: ReadWindow = { address: 0, capacity: 0, offset: 0, length: 0 }

/** Reads a window that several readers share. Its `capacity` is 0, so that none of them overwrites it. */
export function readWindow(arena: Arena, file: File, start: number, end: number): ReadWindow {
  const address = arena.alloc(end - start)
  readInto(file, start, arena.kernel.bytes, address, address + end - start)
  return { address, capacity: 0, offset: start, length: end - start }
}

/** Reads the pages of one column chunk. */
export class PageReader {
  private windowBytes = WINDOW_BYTES

  constructor(
    private readonly arena: Arena,
    readonly file: File,
    readonly chunk: ColumnChunk,
    private readonly cache?: PageCache,
    private window = EMPTY_WINDOW,
  ) {}

  readHeader(offset: number): PageHeader {
    const remainingBytes = this.chunk.end - offset
    if (remainingBytes <= 0)
      throw createCorruptFileError(
        `the column chunk ends at offset ${this.chunk.end} with fewer values than it declares`,
      )
    const bufferedBytes = this.window.offset + this.window.length - offset
    let header =
      bufferedBytes >= Math.min(MIN_HEADER_WINDOW_BYTES, remainingBytes) ? this.parseFromWindow(offset) : undefined
    for (let readSize = this.windowBytes; !header; readSize *= 4) {
      this.fillWindow(offset, Math.min(readSize, remainingBytes))
      header = this.parseFromWindow(offset)
      if (!header && readSize >= Math.min(remainingBytes, MAX_HEADER_BYTES))
        throw createCorruptFileError(`the page header at offset ${offset} cannot be parsed`)
    }
    const pageEnd = header.bodyOffset + header.compressedSize
    if (pageEnd > this.chunk.end)
      throw createCorruptFileError(
        `the page at offset ${offset} ends at ${pageEnd}, past the column chunk end ${this.chunk.end}`,
      )
    this.windowBytes =
      header.kind === 'data' && header.compressedSize < WINDOW_BYTES ? LARGE_WINDOW_BYTES : WINDOW_BYTES
    return header
  }

  /** Yields the header of each page, until the data pages have at least the values that the chunk declares. */
  *readHeaders(): Iterable<PageHeader> {
    for (let [offset, valueCount] = [this.chunk.start, 0]; valueCount < this.chunk.valueCount;) {
      const header = this.readHeader(offset)
      yield header
      if (header.kind === 'data') valueCount += header.valueCount
      offset = header.bodyOffset + header.compressedSize
    }
  }

  /** Returns the page's levels and values, decompressed and with the checksum verified. */
  readBody(header: PageHeader): AddressRange {
    const cachedAddress = this.cache?.findPage(header)
    if (cachedAddress) return { start: cachedAddress, end: cachedAddress + header.uncompressedSize }
    const { arena } = this
    const { kernel } = arena
    const start =
      (this.cache?.retainsAllPages && this.cache.allocatePage(header)) || arena.alloc(header.uncompressedSize)
    const body = { start, end: start + header.uncompressedSize }
    if (this.chunk.codec === 'UNCOMPRESSED' || !header.isCompressed) {
      if (header.compressedSize !== header.uncompressedSize)
        throw createCorruptFileError(
          `an uncompressed page of ${header.uncompressedSize} bytes declares a compressed size of ${header.compressedSize}`,
        )
      const storedAddress = this.readStoredBytes(header, start)
      if (storedAddress !== start) kernel.call.copyWithOverrun(start, storedAddress, header.uncompressedSize)
      return body
    }
    arena.withScope(() => decompressBlock(kernel, this.chunk.codec, ...this.readCompressedBlock(header, start)))
    return body
  }

  /** Reads the page's compressed part in the arena's current scope, and copies the rest to its body at `bodyStart`. */
  readCompressedBlock(header: PageHeader, bodyStart: Address): [input: AddressRange, output: AddressRange] {
    const storedAddress = this.readStoredBytes(header, this.arena.alloc(header.compressedSize))
    const levelByteCount = header.levelBytes ? header.levelBytes.repetition + header.levelBytes.definition : 0
    this.arena.kernel.call.copyWithOverrun(bodyStart, storedAddress, levelByteCount)
    return [
      { start: storedAddress + levelByteCount, end: storedAddress + header.compressedSize },
      { start: bodyStart + levelByteCount, end: bodyStart + header.uncompressedSize },
    ]
  }

  /** Throws if the page has a checksum that does not match. */
  verifyChecksum(header: PageHeader): void {
    const { arena } = this
    if (header.checksum !== undefined)
      arena.withScope(() => this.readStoredBytes(header, arena.alloc(header.compressedSize)))
  }

  /** Returns the address of the stored page body: in the window if fully buffered, or else read into `destination`. */
  private readStoredBytes({ bodyOffset, compressedSize, checksum }: PageHeader, destination: Address): Address {
    const { kernel } = this.arena
    const { address, offset, length } = this.window
    const bufferedBytes = bodyOffset < offset ? 0 : Math.max(offset + length - bodyOffset, 0)
    const start = bufferedBytes > 0 && bufferedBytes >= compressedSize ? address + bodyOffset - offset : destination
    if (bufferedBytes < compressedSize) {
      kernel.call.copyWithOverrun(destination, address + bodyOffset - offset, bufferedBytes)
      readInto(
        this.file,
        bodyOffset + bufferedBytes,
        kernel.bytes,
        destination + bufferedBytes,
        destination + compressedSize,
      )
    }
    if (checksum !== undefined && crc32(kernel.slice(start, start + compressedSize)) !== checksum)
      throw createCorruptFileError(`the page at offset ${bodyOffset} fails its checksum`)
    return start
  }

  private parseFromWindow(offset: number): PageHeader | undefined {
    const { address, length } = this.window
    const windowOffset = offset - this.window.offset
    if (windowOffset < 0 || windowOffset >= length) return undefined
    return parsePageHeader(this.arena.kernel.bytes, address + windowOffset, address + length, offset)
  }

  private fillWindow(offset: number, length: number): void {
    const capacity = Math.max(this.window.capacity, length)
    const address = capacity > this.window.capacity ? this.arena.alloc(capacity) : this.window.address
    readInto(this.file, offset, this.arena.kernel.bytes, address, address + length)
    this.window = { address, capacity, offset, length }
  }
}
