// Counts distinct values by adaptive sampling of their hashes. Each time the sample exceeds its capacity, the retained
// hash range is halved. The final sample depends only on the set of values, not on their order.
import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'

export interface DistinctSample {
  /** Every hash whose top `level` bits are 0. There are at most `capacity`. */
  readonly hashes: BigUint64Array
  readonly level: number
  readonly capacity: number
}

function getMaxHash(level: number): bigint {
  return (1n << BigInt(64 - level)) - 1n
}

function downsample({ hashes, level, capacity }: DistinctSample): DistinctSample {
  const maxHash = getMaxHash(level)
  const retainedHashes = hashes.filter((hash) => hash !== 0n && hash <= maxHash)
  return retainedHashes.length > capacity
    ? downsample({ hashes: retainedHashes, level: level + 1, capacity })
    : { hashes: retainedHashes, level, capacity }
}

export function mergeDistinctSamples(a: DistinctSample, b: DistinctSample): DistinctSample {
  const combinedHashes = new BigUint64Array(a.hashes.length + b.hashes.length)
  combinedHashes.set(a.hashes)
  combinedHashes.set(b.hashes, a.hashes.length)
  const hashes = combinedHashes.sort().filter((hash, index) => hash !== combinedHashes[index - 1])
  return downsample({ hashes, level: Math.max(a.level, b.level), capacity: a.capacity })
}

export class DistinctCounter {
  private readonly slots: Address
  private level = 0

  /** `capacity` is a power of two. */
  constructor(
    private readonly arena: Arena,
    private readonly capacity: number,
  ) {
    this.slots = arena.allocZeroed(8 * (2 * capacity + 1))
  }

  addHashes(hashes: Address, count: number): void {
    const {
      arena: { kernel },
      slots,
      capacity,
    } = this
    for (let insertedCount = 0; insertedCount < count;) {
      insertedCount += kernel.call.insertDistinctHashes(
        hashes + 8 * insertedCount,
        count - insertedCount,
        getMaxHash(this.level),
        slots,
        2 * capacity - 1,
      )
      if (kernel.u32[slots / 4 + 4 * capacity] > capacity) this.raiseLevel()
    }
  }

  getSample(): DistinctSample {
    const {
      arena: { kernel },
      slots,
      level,
      capacity,
    } = this
    return downsample({ hashes: kernel.u64.subarray(slots / 8, slots / 8 + 2 * capacity), level, capacity })
  }

  private raiseLevel(): void {
    const { arena, slots, capacity } = this
    const { kernel } = arena
    arena.withScope(() => {
      const previousSlots = arena.alloc(16 * capacity)
      kernel.call.copyWords(previousSlots, slots, 16 * capacity)
      kernel.call.fillZeros(slots, 8 * (2 * capacity + 1))
      this.level++
      this.addHashes(previousSlots, 2 * capacity)
    })
  }
}
