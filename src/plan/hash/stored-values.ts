// Hashes cells as they are stored, so that two spellings of one value, such as `1.0` and `1.00`, have different hashes.
import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Batch, Values } from '../../table/batch.ts'
import { type ColumnType, INT64, isNested, STRING } from '../../table/schema.ts'
import { createCellRule } from '../cell-rule.ts'
import { CellHasher } from './cell-hasher.ts'
import { DEFAULT_SALT } from './scalars.ts'

/** Gives `values` a type whose canonical form is its bytes. */
function viewAsStored(values: Values): Values {
  if (values.layout === 'nested' || values.layout === 'int96' || values.type.kind === 'null') return values
  return { ...values, type: values.layout === 'words' ? INT64 : STRING }
}

/** Returns the hash of each row's cell, allocated in the arena's current scope. A nested value is hashed as its text. */
export function hashStoredValues(arena: Arena, batch: Batch, columnIndex: number, type: ColumnType): Address {
  const rule = { ...createCellRule(STRING, STRING), castFormat: isNested(type) ? ('words' as const) : undefined }
  // A dictionary must keep its object identity.
  const views = new Map<Values, Values>()
  const readColumn: Batch['readColumn'] = (index, visit) =>
    batch.readColumn(index, (vector) =>
      visit({ ...vector, values: views.getOrInsertComputed(vector.values, viewAsStored) }),
    )
  return new CellHasher(arena, rule, columnIndex).hashColumn({ rowCount: batch.rowCount, readColumn }, DEFAULT_SALT)
}
