// The memory that `--memory` leaves for records and rows. A stage acquires a region, passes it to its jobs, and
// releases it once the contents are no longer needed. Releasing a region closes the spill files of those jobs.

import { getPaddedSize } from '../kernel/arena.ts'
import type { Address, Kernel } from '../kernel/kernel.ts'

const UNIT_BYTES = 64

/** A bump allocator that all threads share, as plain data. */
export interface MemoryRegion {
  /** That of the lease that contains it, or 0 if there is none. */
  readonly id: number
  readonly start: Address
  readonly bytes: number
  /** In units of UNIT_BYTES, so that it fits an atomic 32-bit counter. */
  readonly usedUnits: Int32Array
}

export function createRegion(start: Address, bytes: number, id = 0): MemoryRegion {
  return { id, start, bytes, usedUnits: new Int32Array(new SharedArrayBuffer(4)) }
}

/** Returns undefined if fewer than `byteLength` bytes of the region are free. */
export function allocateFromRegion(
  { start, bytes: capacity, usedUnits }: MemoryRegion,
  byteLength: number,
): Address | undefined {
  const unitCount = getPaddedSize(byteLength) / UNIT_BYTES
  for (;;) {
    const offset = Atomics.load(usedUnits, 0)
    if ((offset + unitCount) * UNIT_BYTES > capacity) return undefined
    if (Atomics.compareExchange(usedUnits, 0, offset, offset + unitCount) === offset) return start + offset * UNIT_BYTES
  }
}

/** Returns a view of `region` through which its last `byteLength` bytes cannot be allocated. */
export function reserveTail(region: MemoryRegion, byteLength: number): MemoryRegion {
  return { ...region, bytes: region.bytes - byteLength }
}

/** Frees all allocations. Only for a region that a single thread uses. */
export function clearRegion({ usedUnits }: MemoryRegion): void {
  Atomics.store(usedUnits, 0, 0)
}

/** The ownership of a region. Disposal releases the region, and is idempotent. */
export class RegionLease implements Disposable {
  constructor(
    public region: MemoryRegion,
    private readonly leases: Set<RegionLease>,
  ) {
    leases.add(this)
  }

  /** Releases the part that is not allocated. */
  shrinkToFit(): void {
    this.region = { ...this.region, bytes: Atomics.load(this.region.usedUnits, 0) * UNIT_BYTES }
  }

  [Symbol.dispose](): void {
    this.leases.delete(this)
  }
}

/** Divides one address range into regions. The range becomes resident only as it is written to. */
export class MemoryManager {
  private readonly leases = new Set<RegionLease>()
  private range?: { readonly start: Address; readonly bytes: number }
  private lastRegionId = 0
  /** The maximum number of bytes of the range that regions may occupy. */
  limitBytes = 0

  constructor(private readonly kernel: Kernel) {}

  get liveRegionIds(): number[] {
    return Array.from(this.leases, ({ region }) => region.id)
  }

  /** Reserves a range of `byteLength` bytes, unless one is reserved already. Returns the size of the range. */
  reserveRange(byteLength: number): number {
    this.range ??= { start: this.kernel.reserve(byteLength), bytes: byteLength }
    return this.range.bytes
  }

  /** Releases all regions at the end of a run, since a failed run may not have released them. */
  releaseAll(): void {
    this.leases.clear()
  }

  /** Leases up to `maxBytes` of the largest gap below `limitBytes`. If the region is empty, all data spills. */
  acquireRegion(maxBytes = Number.POSITIVE_INFINITY, limitBytes = this.limitBytes): RegionLease {
    const { start: rangeStart = 0 } = this.range ?? {}
    const usedRegions = Array.from(this.leases, ({ region }) => region).sort(
      (a, b) => a.start - b.start || a.bytes - b.bytes,
    )
    let [largestGap, gapStart] = [{ start: rangeStart, bytes: 0 }, rangeStart]
    for (const { start, bytes } of [...usedRegions, { start: rangeStart + limitBytes, bytes: 0 }]) {
      if (start - gapStart > largestGap.bytes) largestGap = { start: gapStart, bytes: start - gapStart }
      gapStart = Math.max(gapStart, start + bytes)
    }
    const bytes = Math.floor(Math.min(largestGap.bytes, maxBytes) / UNIT_BYTES) * UNIT_BYTES
    return new RegionLease(createRegion(largestGap.start, bytes, ++this.lastRegionId), this.leases)
  }
}
