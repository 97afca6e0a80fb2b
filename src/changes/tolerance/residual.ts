// Whether a changed row also differs outside its tolerated columns. Either the row's hash difference is compared with
// that of the tolerated cells or, where those are float lists and expensive to hash, the other columns are hashed.

import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import { HASH_BYTES } from '../../plan/hash/cell-hasher.ts'
import type { RowHasher } from '../../plan/hash/row-hasher.ts'
import { getColumnIndices, type Plan } from '../../plan/plan.ts'
import type { ColumnTolerance } from '../../plan/tolerance-columns.ts'
import type { Batch } from '../../table/batch.ts'

export class ResidualHasher {
  /** Undefined if the tolerated columns are hashed instead. */
  private readonly otherColumnIndices?: readonly number[]

  constructor(
    private readonly arena: Arena,
    plan: Plan,
    private readonly hasher: RowHasher,
    columnTolerances: readonly ColumnTolerance[],
  ) {
    if (columnTolerances.every(({ listFloatBits }) => listFloatBits === undefined)) return
    this.otherColumnIndices = getColumnIndices(plan, 'value').filter((columnIndex) =>
      columnTolerances.every(({ columnIndex: column }) => column !== columnIndex),
    )
  }

  /** Returns a u64 per row for `markChangedRows`. `toleratedSums` holds the sums of the tolerated cells' hashes. */
  hashRows(batch: Batch, toleratedSums: Address): Address {
    const { arena, hasher, otherColumnIndices } = this
    if (!otherColumnIndices) return toleratedSums
    const sums = arena.allocZeroed(batch.rowCount * HASH_BYTES)
    for (const columnIndex of otherColumnIndices)
      arena.withScope(() => arena.kernel.call.addWords(hasher.hashColumn(batch, columnIndex), batch.rowCount, sums))
    return sums
  }

  /** Sets each row's byte in `flags` to whether it differs outside the tolerated columns. */
  markChangedRows(
    rowAddresses: Address,
    rowCount: number,
    leftSums: Address,
    rightSums: Address,
    flags: Address,
  ): void {
    const { call, bytes, u64 } = this.arena.kernel
    if (!this.otherColumnIndices) {
      call.markOtherDifferences(rowAddresses, rowCount, leftSums, rightSums, flags)
      return
    }
    for (let rowIndex = 0; rowIndex < rowCount; rowIndex++)
      bytes[flags + rowIndex] = Number(u64[leftSums / 8 + rowIndex] !== u64[rightSums / 8 + rowIndex])
  }
}
