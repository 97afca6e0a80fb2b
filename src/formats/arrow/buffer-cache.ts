// The state that a thread keeps between splits, so that no split decompresses a large buffer from its start.
import { KB } from '../../api/limits.ts'
import { type Arena, getPaddedSize } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import { BufferStream, isStreamable } from './buffer-stream.ts'
import { allocateBuffer, type BufferLoader, type CacheLookup, loadPayload } from './buffers.ts'

/** A smaller buffer is read again for each split. */
export const MIN_CACHED_BYTES = 128 * KB

const cacheByArena = new WeakMap<Arena, BufferCache>()

/** Readers that share an arena have one split open at a time, so they also share one cache. */
export function getBufferCache(arena: Arena): BufferCache {
  return cacheByArena.getOrInsertComputed(arena, () => new BufferCache())
}

class BufferCache {
  /** The streams of one record batch, by the file offset of their buffers. */
  private readonly streams = new Map<number, BufferStream>()
  private streamsKey?: { readonly file: object; readonly batchOffset: number }
  /** The addresses in `region` of one file's decompressed dictionary buffers, by file offset. */
  private readonly dictionaryAddresses = new Map<number, Address>()
  private dictionariesKey?: object
  private region = { start: 0, capacity: 0, usedBytes: 0 }

  /** Streams the buffers of the batch at `batchOffset`. `splitFraction` is the fraction of its rows in one split. */
  openStreams(loader: BufferLoader, batchOffset: number, splitFraction: number): CacheLookup {
    const { arena, file } = loader
    const { streams } = this
    if (this.streamsKey?.file !== file || this.streamsKey.batchOffset !== batchOffset) {
      for (const stream of streams.values()) stream[Symbol.dispose]()
      streams.clear()
      this.streamsKey = { file, batchOffset }
    }
    return (payload, start, end) => {
      if (
        payload.uncompressedSize < MIN_CACHED_BYTES ||
        !(streams.has(payload.offset) || isStreamable(loader, payload))
      )
        return
      const retainedBytes = Math.ceil(payload.uncompressedSize * splitFraction)
      const stream = streams.getOrInsertComputed(payload.offset, () => new BufferStream(loader, payload, retainedBytes))
      const address = allocateBuffer(arena, end - start)
      const bytes = stream.readRange(start, end)
      arena.kernel.bytes.set(bytes, address)
      return address
    }
  }

  /** Caches up to `capacity` bytes of whole buffers, until it is called with another `key`. */
  openDictionaries(loader: BufferLoader, key: object, capacity: number): CacheLookup {
    const { arena } = loader
    const { dictionaryAddresses } = this
    if (this.dictionariesKey !== key) {
      dictionaryAddresses.clear()
      this.dictionariesKey = key
      this.region.usedBytes = 0
    }
    if (capacity > this.region.capacity) {
      // Reserved memory is never released, so leave headroom for a slightly larger dictionary in the next file.
      const reservedBytes = Math.ceil(1.25 * capacity)
      this.region = { start: arena.kernel.reserve(reservedBytes), capacity: reservedBytes, usedBytes: 0 }
    }
    const { region } = this
    return (payload, start) => {
      let address = dictionaryAddresses.get(payload.offset)
      if (address === undefined) {
        const paddedSize = getPaddedSize(payload.uncompressedSize)
        if (payload.uncompressedSize < MIN_CACHED_BYTES || region.usedBytes + paddedSize > capacity) return undefined
        address = region.start + region.usedBytes
        loadPayload(loader, payload, address)
        region.usedBytes += paddedSize
        dictionaryAddresses.set(payload.offset, address)
      }
      return address + start
    }
  }
}
