import { MB } from '../api/limits.ts'
import { PADDING_BYTES, SPAN_BYTES } from './assembly/constants.ts'
import type { Address, Kernel } from './kernel.ts'

export const CHUNK_BYTES = 48 * MB
/** Caps `extraBytes`, which derives from sizes in file metadata that are not validated until the data is read. */
const MAX_EXTRA_BYTES = 512 * MB
const CACHE_LINE_BYTES = 64

/** UTF-8 text in kernel memory. */
export type TextRange = readonly [start: Address, end: Address]

/** Returns the allocation size of a buffer: whole cache lines, with padding for the kernel's vector overruns. */
export function getPaddedSize(byteLength: number): number {
  return Math.ceil((byteLength + PADDING_BYTES) / CACHE_LINE_BYTES) * CACHE_LINE_BYTES
}

/** A stack allocator for one thread. Freed memory is reused first, which keeps it in cache and the RSS low. */
export class Arena {
  private readonly chunks: { start: Address; end: Address }[] = []
  private chunkIndex = -1
  private nextAddress: Address = 0
  private extraBytes = 0

  constructor(readonly kernel: Kernel) {}

  /** Enlarges future chunks by `extraBytes`, so that large buffers fit in one chunk and reuse the same memory. */
  setExtraCapacity(extraBytes: number): void {
    this.extraBytes = Math.min(extraBytes, MAX_EXTRA_BYTES)
  }

  alloc(byteLength: number): Address {
    const size = getPaddedSize(byteLength)
    while (this.chunkIndex < 0 || this.nextAddress + size > this.chunks[this.chunkIndex].end) {
      if (this.chunkIndex + 1 === this.chunks.length) {
        const chunkBytes = Math.max(CHUNK_BYTES + this.extraBytes, size * 1.25)
        const start = this.kernel.reserve(chunkBytes)
        this.chunks.push({ start, end: start + chunkBytes })
      }
      this.nextAddress = this.chunks[++this.chunkIndex].start
    }
    this.nextAddress += size
    return this.nextAddress - size
  }

  allocZeroed(byteLength: number): Address {
    const address = this.alloc(byteLength)
    this.kernel.call.fillZeros(address, byteLength)
    return address
  }

  allocU32s(values: ArrayLike<number>): Address {
    const address = this.alloc(values.length * 4)
    this.kernel.u32.set(values, address / 4)
    return address
  }

  allocDoubles(values: ArrayLike<number>): Address {
    const address = this.alloc(values.length * 8)
    this.kernel.f64.set(values, address / 8)
    return address
  }

  /** Copies `text` into the arena as UTF-8. */
  allocText(text: string): TextRange {
    const byteLength = Buffer.byteLength(text)
    const start = this.alloc(byteLength)
    return [start, start + this.kernel.bytes.write(text, start, byteLength)]
  }

  /** Copies `texts` into the arena and returns the address of one span per element. */
  allocSpans(texts: readonly (string | null)[]): Address {
    const spans = this.alloc(texts.length * SPAN_BYTES)
    const joinedText = texts.join('')
    // One `write` call per string is slow, and unnecessary for ASCII, where lengths equal byte lengths.
    const isAscii = Buffer.byteLength(joinedText) === joinedText.length
    let address = isAscii ? this.allocText(joinedText)[0] : this.alloc(3 * joinedText.length)
    const { u32, bytes } = this.kernel
    for (let index = 0; index < texts.length; index++) {
      const text = texts[index]
      u32[spans / 4 + 2 * index] = text === null ? 0 : address
      if (text) address += isAscii ? text.length : bytes.write(text, address, 3 * text.length)
      u32[spans / 4 + 2 * index + 1] = text === null ? 0 : address
    }
    return spans
  }

  /** Runs `callback`, then frees everything that it allocated. */
  withScope<Result>(callback: () => Result): Result {
    const { chunkIndex, nextAddress } = this
    try {
      return callback()
    } finally {
      this.chunkIndex = chunkIndex
      this.nextAddress = nextAddress
    }
  }

  clear(): void {
    this.chunkIndex = -1
  }
}
