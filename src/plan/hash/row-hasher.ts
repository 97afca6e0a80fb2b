// A row's hash is the sum of its cells' hashes, each salted by its column's name. Column order therefore does not
// matter, a table can be hashed one column at a time, and the change in a row's hash is the sum of its cells' changes.

import type { Side } from '../../api/sides.ts'
import type { Arena } from '../../kernel/arena.ts'
import { OutputMode } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Batch } from '../../table/batch.ts'
import type { ColumnRole, Plan } from '../plan.ts'
import { approximateCells, type ColumnApproximation } from './approximation.ts'
import { CellHasher, HASH_BYTES } from './cell-hasher.ts'

/** Each is a u64 hash sum per row: over the key cells, the value cells, and the key cells under secondary salts. */
export interface RowHashes {
  readonly keys: Address
  readonly values: Address
  readonly secondaryKeys: Address
}

/** The rows of a batch that pass the filter. */
export interface SelectionVector {
  /** A byte per row of the batch, nonzero if the row is excluded. */
  readonly excludedFlags: Address
  /** The `count` selected rows, as ascending u32s. */
  readonly rows: Address
  readonly count: number
}

/** Accumulates each column's digest over the rows in `selection`: see docs/baselines.md. */
export interface DigestAccumulator {
  readonly digests: BigUint64Array
  readonly selection?: SelectionVector
}

interface HashedColumn {
  readonly hasher: CellHasher
  readonly role: ColumnRole
  readonly salt: bigint
  readonly secondarySalt: bigint
}

function deriveSalt(arena: Arena, name: string, seed: number): bigint {
  return arena.withScope(() => arena.kernel.call.computeXxh64(...arena.allocText(name), BigInt(seed)))
}

/** Hashes one side's batches under a plan. Results are allocated in the arena's current scope. */
export class RowHasher {
  private readonly columns: readonly HashedColumn[]

  constructor(
    private readonly arena: Arena,
    plan: Plan,
    side: Side,
  ) {
    this.columns = plan.columns.map(({ name, role, [side]: rule }) => ({
      hasher: new CellHasher(arena, rule, rule.index),
      role,
      salt: deriveSalt(arena, name, 2 * plan.seeds.primary),
      secondarySalt: deriveSalt(arena, name, 2 * plan.seeds.secondary + 1),
    }))
  }

  /** The `ObservedTypeFlags` bits of each column so far. */
  get observedFlags(): number[] {
    return this.columns.map(({ hasher }) => hasher.observedFlags)
  }

  hashRows(batch: Batch, accumulator?: DigestAccumulator): RowHashes {
    const { call } = this.arena.kernel
    const sums = this.hashKeys(batch)
    const weights = accumulator ? this.arena.alloc(batch.rowCount * HASH_BYTES) : 0
    if (accumulator)
      call.computeRowWeights(sums.keys, accumulator.selection?.excludedFlags ?? 0, batch.rowCount, weights)
    let previousSum = 0n
    for (const [columnIndex, { hasher, role, salt }] of this.columns.entries()) {
      if (role !== 'value') continue
      hasher.addHashes(batch, [{ address: sums.values, salt }])
      if (!accumulator) continue
      const currentSum = call.computeWeightedSum(weights, sums.values, batch.rowCount)
      accumulator.digests[columnIndex] += currentSum - previousSum
      previousSum = currentSum
    }
    return sums
  }

  /** Returns only `RowHashes.values`. */
  hashValues(batch: Batch): Address {
    const address = this.arena.allocZeroed(batch.rowCount * HASH_BYTES)
    for (const { hasher, role, salt } of this.columns)
      if (role === 'value') hasher.addHashes(batch, [{ address, salt }])
    return address
  }

  /** Reads only the key columns. */
  hashKeys(batch: Batch): RowHashes {
    const [keys, values, secondaryKeys] = [0, 1, 2].map(() => this.arena.allocZeroed(batch.rowCount * HASH_BYTES))
    for (const { hasher, role, salt, secondarySalt } of this.columns) {
      if (role === 'key') {
        hasher.addHashes(batch, [
          { address: keys, salt },
          { address: secondaryKeys, salt: secondarySalt },
        ])
      }
    }
    return { keys, values, secondaryKeys }
  }

  /** As `hashColumn`, and also approximates each number as a double. */
  approximateColumn(batch: Batch, columnIndex: number): ColumnApproximation {
    const { hasher, salt } = this.columns[columnIndex]
    return approximateCells(this.arena, hasher, batch, salt, OutputMode.Number)
  }

  /** As `hashColumn`, but adds the hashes to the words at `address`. No hash function writes past the last word. */
  addColumnHashes(batch: Batch, columnIndex: number, address: Address): void {
    const { hasher, salt } = this.columns[columnIndex]
    hasher.addHashes(batch, [{ address, salt }])
  }

  /** Returns the hash of each row's cell in one column of the plan. NULL hashes to 0. */
  hashColumn(batch: Batch, columnIndex: number): Address {
    const { hasher, salt } = this.columns[columnIndex]
    return hasher.hashColumn(batch, salt)
  }
}
