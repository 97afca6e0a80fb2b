import { type Arena, getPaddedSize } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { PageHeader } from './page-header.ts'

/** Holds decompressed pages by file offset, until its capacity is exhausted or it is cleared. */
export class PageCache {
  private readonly addressByOffset = new Map<number, Address>()
  private readonly start: Address
  private usedBytes = 0

  /** With `retainsAllPages`, a page that is read is added to the cache. Otherwise only a prefetched page is. */
  constructor(
    arena: Arena,
    private readonly capacity: number,
    readonly retainsAllPages: boolean,
  ) {
    this.start = arena.alloc(capacity)
  }

  get freeBytes(): number {
    return this.capacity - this.usedBytes
  }

  findPage({ bodyOffset }: PageHeader): Address | undefined {
    return this.addressByOffset.get(bodyOffset)
  }

  allocatePage({ bodyOffset, uncompressedSize }: PageHeader): Address | undefined {
    if (getPaddedSize(uncompressedSize) > this.freeBytes) return undefined
    const address = this.start + this.usedBytes
    this.usedBytes += getPaddedSize(uncompressedSize)
    this.addressByOffset.set(bodyOffset, address)
    return address
  }

  clear(): void {
    this.addressByOffset.clear()
    this.usedBytes = 0
  }
}
