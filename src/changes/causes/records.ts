// A changed cell is a record in the kernel's memory, because 250,000 objects take longer to collect and to post between
// threads than to classify. kernel/assembly/causes/layout.ts defines its fields.
import { KB } from '../../api/limits.ts'
import type { ValuePair } from '../../api/results.ts'
import { mapSides, type Side, type Sides } from '../../api/sides.ts'
import { allocRowAddresses, ValueRows } from '../../join/rows/value-rows.ts'
import {
  CELL_BYTES,
  CELL_HEAP_BYTES,
  CELL_LEFT,
  CELL_PRIORITY,
  CELL_RIGHT,
} from '../../kernel/assembly/causes/layout.ts'
import { LEFT_IS_NULL, RIGHT_IS_NULL } from '../../kernel/assembly/constants.ts'
import type { Address, Kernel } from '../../kernel/kernel.ts'
import { advancePointer, type HeapPointer, type HeapReader } from '../../runtime/spillable-heap.ts'
import { maskValue } from '../../table/value-mask.ts'
import type { SinkContext } from '../sink.ts'

/** The two cells are the fields before the priority. */
const CELL_PAIR_BYTES = CELL_PRIORITY
/** An example from a larger row is fetched again, since only `fetchCells` abridges a text without decoding it. */
const MAX_STORED_ROW_BYTES = 64 * KB

export type HeapContext = Pick<SinkContext, 'arena' | 'plan'> & { readonly heap: HeapReader }

/** Consecutive records of one column. */
export interface CellRecords {
  readonly start: Address
  readonly count: number
  /** Their pointer in the heap, if that has their values. */
  readonly pointer?: HeapPointer
}

/** Returns the pointer from which an example can take the values of `record`, or 0 if it must fetch them again. */
export function getValuesPointer({ u32 }: Kernel, { start, pointer }: CellRecords, record: Address): HeapPointer {
  return pointer && u32[(record + CELL_HEAP_BYTES) >>> 2] <= MAX_STORED_ROW_BYTES
    ? advancePointer(pointer, record - start)
    : 0
}

/** Returns the cells of `count` records, which are `recordBytes` apart, as value rows of one column. */
export function viewCellPairs(
  { arena, heap, plan }: HeapContext,
  column: number,
  { start, count }: CellRecords,
  recordBytes = CELL_BYTES,
): Sides<ValueRows> {
  return mapSides((side) => {
    const addresses = allocRowAddresses(arena, start + (side === 'left' ? CELL_LEFT : CELL_RIGHT), count, recordBytes)
    return new ValueRows(arena, heap, { side, types: [plan.columns[column][side].type] }, addresses)
  })
}

/** Whether a cell hashed as NULL, which a normalization can make of a stored value. */
function isNullCell({ right }: Sides<ValueRows>, row: number, side: Side): boolean {
  return (right.getTagByte(row, 0) & (side === 'left' ? LEFT_IS_NULL : RIGHT_IS_NULL)) !== 0
}

/** Loads the cells of the records at `pointers` into the arena's current scope. */
export function loadCellPairs(
  context: HeapContext,
  column: number,
  pointers: readonly HeapPointer[],
): Sides<ValueRows> {
  const { arena, heap } = context
  const start = arena.alloc(pointers.length * CELL_PAIR_BYTES)
  for (const [row, pointer] of pointers.entries())
    arena.kernel.call.copyWords(
      start + row * CELL_PAIR_BYTES,
      heap.loadBytes(pointer, CELL_PAIR_BYTES),
      CELL_PAIR_BYTES,
    )
  return viewCellPairs(context, column, { start, count: pointers.length }, CELL_PAIR_BYTES)
}

/** Returns the masked texts of each pair in `cells`. */
export function formatCellPairs({ plan }: HeapContext, column: number, cells: Sides<ValueRows>): ValuePair[] {
  const rules = plan.columns[column]
  const texts = mapSides((side) => cells[side].formatColumn(0, rules[side].otherSideType))
  return texts.left.map((_, row) =>
    mapSides((side) => (isNullCell(cells, row, side) ? null : maskValue(rules.mask, texts[side][row]))),
  )
}

export function formatStoredValues(context: HeapContext, column: number, pointer: HeapPointer): ValuePair {
  return context.arena.withScope(() => formatCellPairs(context, column, loadCellPairs(context, column, [pointer]))[0])
}
