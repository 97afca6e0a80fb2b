// Constant values that no data file stores: partition values and column defaults.

import type { Arena, TextRange } from '../kernel/arena.ts'
import { encodeBigEndian } from '../kernel/bytes.ts'
import type { Batch, ScalarValues, Values, Vector } from './batch.ts'
import { type ColumnType, isNested, type NestedType, type ScalarType } from './schema.ts'

/**
 * Booleans, integers, unscaled decimals, dates and times are bigints, and floats are numbers. A struct is the array of
 * its fields, a list that of its items, and a map that of its entries, each an array of a key and a value.
 */
export type Literal = null | bigint | number | string | Uint8Array | readonly Literal[]

const DECIMAL_BYTES = 32

function allocateSpan(arena: Arena, literal: Literal): TextRange {
  if (typeof literal === 'string') return arena.allocText(literal)
  const bytes = typeof literal === 'bigint' ? encodeBigEndian(literal, DECIMAL_BYTES) : (literal as Uint8Array)
  const start = arena.alloc(bytes.length)
  arena.kernel.bytes.set(bytes, start)
  return [start, start + bytes.length]
}

function createScalarValues(arena: Arena, type: ScalarType, literals: readonly Literal[]): ScalarValues {
  const count = literals.length
  if (['string', 'untyped', 'decimal'].includes(type.kind)) {
    return {
      layout: 'spans',
      type,
      count,
      address: arena.allocU32s(literals.flatMap((literal) => allocateSpan(arena, literal))),
    }
  }
  const address = arena.alloc(count * 8)
  const { view } = arena.kernel
  for (const [index, literal] of literals.entries()) {
    if (typeof literal === 'number') view.setFloat64(address + index * 8, literal, true)
    else view.setBigInt64(address + index * 8, literal as bigint, true)
  }
  return { layout: 'words', type, count, address }
}

/** Each of `rows` has a literal for each child of `type`. */
function createChildBatch(arena: Arena, type: NestedType, rows: readonly (readonly Literal[])[]): Batch {
  const readColumn: Batch['readColumn'] = (childIndex, visit) => {
    const nonNullRows = rows.flatMap((row, index) => (row[childIndex] === null ? [] : index))
    const literals = nonNullRows.map((index) => rows[index][childIndex])
    if (nonNullRows.length === 0) return
    const values = createValues(arena, type.children[childIndex].type, literals)
    visit({ values, count: nonNullRows.length, rows: { selection: arena.allocU32s(nonNullRows) } })
  }
  return { rowCount: rows.length, readColumn }
}

/** `literals` must not contain null. */
function createValues(arena: Arena, type: ColumnType, literals: readonly Literal[]): Values {
  if (!isNested(type)) return createScalarValues(arena, type, literals)
  const containers = literals as readonly Literal[][]
  const count = containers.length
  if (type.kind === 'struct')
    return { layout: 'nested', type, count, children: createChildBatch(arena, type, containers) }
  const rows = containers.flatMap((items) => items.map((item) => (type.kind === 'map' ? (item as Literal[]) : [item])))
  const offsets = [0]
  for (const { length } of containers) offsets.push(offsets[offsets.length - 1] + length)
  return {
    layout: 'nested',
    type,
    count,
    children: createChildBatch(arena, type, rows),
    offsets: arena.allocU32s(offsets),
  }
}

/** Visits `rowCount` copies of `literal`, as a dictionary vector with one entry. */
export function visitConstant(
  arena: Arena,
  type: ColumnType,
  literal: Literal,
  rowCount: number,
  visit: (vector: Vector) => void,
): void {
  if (literal === null || rowCount === 0) return
  arena.withScope(() =>
    visit({
      values: createValues(arena, type, [literal]),
      indices: arena.allocZeroed(rowCount * 4),
      count: rowCount,
      rows: { first: 0 },
    }),
  )
}
