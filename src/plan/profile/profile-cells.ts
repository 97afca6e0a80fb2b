// Passes cells through the same parsers as a diff does, with `OutputMode.Profile`.
import type { Arena } from '../../kernel/arena.ts'
import { OutputMode } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Batch } from '../../table/batch.ts'
import { flattenBatch } from '../../table/selection.ts'
import { CellHasher, HASH_BYTES } from '../hash/cell-hasher.ts'
import type { SelectionVector } from '../hash/row-hasher.ts'
import { DEFAULT_SALT } from '../hash/scalars.ts'
import type { ColumnRule } from '../plan.ts'

export interface ProfileContext {
  readonly arena: Arena
  readonly readerArena: Arena
}

export type RowSelection = Pick<SelectionVector, 'rows' | 'count'>

export function createProfileHasher(arena: Arena, rule: ColumnRule): CellHasher {
  const { type, otherSideType } = rule
  // A float32 that is compared with a double uses its exact value, not its shortest decimal representation.
  const floatBits =
    rule.floatBits && type.kind === 'float' && otherSideType.kind === 'float'
      ? Math.max(type.bits, otherSideType.bits)
      : rule.floatBits
  return new CellHasher(arena, { ...rule, floatBits }, rule.index)
}

/**
 * Adds the selected cells of a scalar column to the profile at `profileAddress`. Returns a word for each, 0 for NULL.
 */
export function profileCells(
  { arena, readerArena }: ProfileContext,
  hasher: CellHasher,
  profileAddress: Address,
  batch: Batch,
  selection?: RowSelection,
  isSumOnly = false,
): Address {
  const flatBatch = flattenBatch(readerArena, batch, selection)
  const address = arena.allocZeroed(flatBatch.rowCount * HASH_BYTES)
  arena.kernel.call.setProfileAddress(profileAddress, isSumOnly)
  hasher.addHashes(flatBatch, [{ address, salt: DEFAULT_SALT, outputMode: OutputMode.Profile }])
  return address
}
