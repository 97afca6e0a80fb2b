// A row collection holds the changed rows of the right side for comparison with their left rows: it is a buffer of
// rows, partitioned by left split. A row's layout depends on the requested columns:
//
//   | pair | tolerance bitmap | a hash for each hashed column | extra slots | values |

import { KB } from '../../api/limits.ts'
import { type Arena, getPaddedSize } from '../../kernel/arena.ts'
import { PAIR_BYTES } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import { isParsedAsJson } from '../../plan/cell-rule.ts'
import { RowHasher } from '../../plan/hash/row-hasher.ts'
import { getColumnIndices, type Plan, type PlannedColumn } from '../../plan/plan.ts'
import type { SpillContext } from '../../runtime/job.ts'
import { mergeBuffers, type PartitionedBuffer, PartitionWriter } from '../../runtime/partitioned-buffer.ts'
import type { SpillableHeap } from '../../runtime/spillable-heap.ts'
import type { Batch } from '../../table/batch.ts'
import { isNested } from '../../table/schema.ts'
import { createRowIdScheme } from '../records.ts'
import type { FetchedRows } from './fetch-rows.ts'
import { getValueRowBytes, type ValueLayout } from './value-rows.ts'
import { type ValueTarget, ValueWriter } from './value-writer.ts'

export interface RowLayout {
  /** The size of the pair and its bitmap. */
  readonly headerBytes: number
  /** Indices in the plan, by ascending cost. The last column's hash is derived from the others, not computed. */
  readonly hashedColumns: readonly number[]
  /** How many 8-byte slots the caller fills, in a layout without hashed columns. */
  readonly extraSlotCount?: number
  readonly values?: ValueLayout
}

export interface RowCollection {
  readonly layout: RowLayout
  readonly buffer: PartitionedBuffer
}

/** Rows of one split, before they are joined with their pairs. */
export interface MaterializedRows {
  readonly rowCount: number
  /** A u32 for each row. */
  readonly rowOffsets: Address
  /** An array of `rowCount` words for each slot that is not derived, one after the other. */
  readonly slots: Address
  /** The rows' values, if the layout has them. */
  readonly values?: ValueTarget
}

/** Rows are assembled this many bytes at a time, so that each step finds them in the L1 cache. */
const ASSEMBLY_BYTES = 32 * KB

export const NESTED_COST = 2

/** Ranks the cost of decoding and hashing a column: 0 for a word, 1 for text, or NESTED_COST. */
export function getColumnCost({ left, right }: PlannedColumn): number {
  if (isNested(left.type) || isNested(right.type) || isParsedAsJson(left)) return NESTED_COST
  return Number(left.type.kind === 'string')
}

/** Returns the size of a pair of `plan` after the tolerance filter. */
export function getFilteredPairBytes(plan: Plan): number {
  return PAIR_BYTES + 8 * Math.ceil(plan.columns.length / 64)
}

/** Returns the layout that has every value column. */
export function createRowLayout(plan: Plan, hasTolerances: boolean, values: ValueLayout): RowLayout {
  const costs = plan.columns.map(getColumnCost)
  return {
    headerBytes: hasTolerances ? getFilteredPairBytes(plan) : PAIR_BYTES,
    hashedColumns: getColumnIndices(plan, 'value').sort((a, b) => costs[a] - costs[b]),
    values,
  }
}

/** The hashes have the first slots, and the extra slots follow. */
export function getSlotOffset({ headerBytes }: RowLayout, slotIndex: number): number {
  return headerBytes + 8 * slotIndex
}

export function getValuesOffset(layout: RowLayout): number {
  return getSlotOffset(layout, layout.hashedColumns.length + (layout.extraSlotCount ?? 0))
}

export function getRowBytes(layout: RowLayout): number {
  return getValuesOffset(layout) + (layout.values ? getValueRowBytes(layout.values) : 0)
}

function countStoredSlots({ hashedColumns, extraSlotCount = 0 }: RowLayout): number {
  return Math.max(hashedColumns.length - 1, 0) + extraSlotCount
}

/** Returns the size of the slots and values of one materialized row. */
export function getMaterializedBytes(layout: RowLayout): number {
  return 8 * countStoredSlots(layout) + (layout.values ? getValueRowBytes(layout.values) : 0)
}

/** Returns the rows that are stored at `start`: first their slots, and then their values. */
export function viewMaterializedRows(
  layout: RowLayout,
  start: Address,
  rowCount: number,
  rowOffsets: Address,
): MaterializedRows {
  const valuesStart = start + 8 * countStoredSlots(layout) * rowCount
  const values = layout.values && { start: valuesStart, rowBytes: getValueRowBytes(layout.values) }
  return { rowCount, rowOffsets, slots: start, values }
}

/** Copies `slotCount` slots of `rows`, from the byte `slotOffset` on, to a padded array each. Returns their addresses. */
export function gatherSlots(
  arena: Arena,
  { addresses, rowCount }: Pick<FetchedRows, 'addresses' | 'rowCount'>,
  slotOffset: number,
  slotCount: number,
): Address[] {
  const arrayBytes = getPaddedSize(8 * rowCount)
  const start = arena.alloc(slotCount * arrayBytes)
  arena.kernel.call.gatherSlots(addresses, rowCount, slotOffset, slotCount, arrayBytes, start)
  return Array.from({ length: slotCount }, (_, index) => start + index * arrayBytes)
}

/** Converts batches of the right side to rows of one layout. */
export class RowMaterializer {
  private readonly hasher: RowHasher
  private readonly valueWriter?: ValueWriter

  constructor(
    private readonly arena: Arena,
    heap: SpillableHeap,
    plan: Plan,
    private readonly layout: RowLayout,
  ) {
    this.hasher = new RowHasher(arena, plan, 'right')
    this.valueWriter = layout.values && new ValueWriter(arena, heap, plan, layout.values)
  }

  /** `batch` has the rows at `rowOffsets`. The result is allocated in the arena's current scope. */
  materializeRows(batch: Batch, rowOffsets: Address): MaterializedRows {
    const { arena, layout, hasher, valueWriter } = this
    const { rowCount } = batch
    const start = arena.allocZeroed(rowCount * getMaterializedBytes(layout))
    const rows = viewMaterializedRows(layout, start, rowCount, rowOffsets)
    const target = rows.values as ValueTarget
    for (const [slotIndex, column] of layout.hashedColumns.entries()) {
      if (slotIndex === layout.hashedColumns.length - 1) valueWriter?.writeColumn(batch, column, target)
      else
        hasher.addColumnHashes(
          valueWriter?.teeColumn(batch, column, target) ?? batch,
          column,
          start + 8 * rowCount * slotIndex,
        )
    }
    return rows
  }
}

/** One thread's writer of a row collection. */
export class RowCollectionWriter {
  private readonly writer: PartitionWriter

  constructor(
    private readonly context: SpillContext,
    private readonly layout: RowLayout,
    leftSplitCount: number,
    /** The size of the pairs that `appendRows` is given. */
    private readonly pairBytes: number,
  ) {
    this.writer = new PartitionWriter(context, createRowIdScheme(leftSplitCount, getRowBytes(layout)))
  }

  /**
   * Appends the row of each of `pairs`. `rows` may have further rows, and values that this layout omits. Returns false,
   * and appends nothing, if a pair has no row there.
   */
  appendRows(pairs: FetchedRows, rows: MaterializedRows): boolean {
    const { writer, layout, pairBytes } = this
    const { arena } = this.context
    const { call } = arena.kernel
    const { rowCount, addresses } = pairs
    const { slots, values } = rows
    const rowBytes = writer.scheme.itemBytes
    const rowIndices = arena.alloc(4 * rowCount)
    if (!call.findRows(rows.rowOffsets, rows.rowCount, pairs.rowOffsets, rowCount, rowIndices)) return false
    const [slotCount, hasHashes] = [countStoredSlots(layout), layout.hashedColumns.length > 0]
    const stepCount = Math.min(Math.ceil(ASSEMBLY_BYTES / rowBytes), writer.capacity)
    for (let firstRow = 0; firstRow < rowCount; firstRow += stepCount) {
      const count = Math.min(stepCount, rowCount - firstRow)
      const [indices, out] = [rowIndices + 4 * firstRow, writer.reserveItems(count)]
      call.writeRowHeaders(addresses + 4 * firstRow, count, pairBytes, rowBytes, out)
      call.transposeSlots(
        slots,
        8 * rows.rowCount,
        slotCount,
        hasHashes,
        indices,
        count,
        layout.headerBytes,
        rowBytes,
        out,
      )
      if (layout.values && values)
        call.gatherItems(values.start, values.rowBytes, indices, count, rowBytes, out + getValuesOffset(layout))
    }
    return true
  }

  finishCollection(): RowCollection {
    return { layout: this.layout, buffer: this.writer.finishBuffer() }
  }
}

/** Merges the threads' parts of one collection. */
export function mergeRowCollections(partials: readonly RowCollection[]): RowCollection {
  return { layout: partials[0].layout, buffer: mergeBuffers(partials.map(({ buffer }) => buffer)) }
}
