import type { Arena } from '../../kernel/arena.ts'
import type { Address, Kernel } from '../../kernel/kernel.ts'
import type { ChangeBatch } from '../sink.ts'

/** Merges change groups that have the same columns. It lives in the arena's current scope. */
export class GroupTable {
  /** The address of the `count` distinct groups. */
  readonly groups: Address
  count = 0
  private readonly slots: Address
  private readonly slotCount: number

  constructor(
    private readonly arena: Arena,
    private readonly groupBytes: number,
    capacity: number,
  ) {
    this.groups = arena.alloc(capacity * groupBytes)
    this.slotCount = 2 ** Math.ceil(Math.log2(2 * capacity))
    this.slots = arena.allocZeroed(4 * this.slotCount)
  }

  /** Adds the rows of `batch` from `firstRow` on. As with `addGroups`, `count` more groups must fit in the table. */
  addRows({ addresses, keyHashes, groups }: ChangeBatch, firstRow: number, count: number): void {
    const [hashes, priorities, bitmaps] = [groups.hashes, keyHashes, groups.bitmaps].map(
      (words) => words + 8 * firstRow,
    )
    this.count = this.selectTable().addRowsToGroups(
      addresses + 4 * firstRow,
      count,
      hashes,
      priorities,
      bitmaps,
      groups.arrayBytes,
    )
  }

  addGroups(groups: Address, count: number): void {
    this.count = this.selectTable().mergeGroups(groups, count)
  }

  clear(): void {
    this.arena.kernel.call.fillZeros(this.slots, 4 * this.slotCount)
    this.count = 0
  }

  private selectTable(): Kernel['call'] {
    const { call } = this.arena.kernel
    call.setGroupTable(this.groups, this.count, this.groupBytes, this.slots, this.slotCount - 1)
    return call
  }
}
