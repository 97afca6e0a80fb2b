// Compares materialized rows with the left side, column by column, using the cell hashes that the join summed. Stops
// as soon as the compared columns account for the whole hash difference of every row.

import { type FetchedRows, readBatch } from '../join/rows/fetch-rows.ts'
import {
  gatherSlots,
  getColumnCost,
  getSlotOffset,
  getValuesOffset,
  NESTED_COST,
  type RowLayout,
} from '../join/rows/row-collection.ts'
import { getTagOffset, type ValueLayout, ValueRows } from '../join/rows/value-rows.ts'
import { type ValueTarget, ValueWriter } from '../join/rows/value-writer.ts'
import { PAIR_LEFT_HASH } from '../kernel/assembly/constants.ts'
import type { Address } from '../kernel/kernel.ts'
import { RowHasher } from '../plan/hash/row-hasher.ts'
import { getColumnIndices, getTableIndices } from '../plan/plan.ts'
import { type Batch, expectColumns } from '../table/batch.ts'
import { ChangeBitmaps } from './groups/bitmaps.ts'
import type { ChangeBatch, ColumnChange, SinkContext } from './sink.ts'

/** Reading up to this many other columns is cheaper than reading a nested one, whose hash is derived from theirs. */
const MAX_COLUMNS_BEFORE_NESTED = 4

interface ComparedColumn {
  readonly column: number
  readonly slotIndex: number
  /** The sort key. Columns are compared in ascending `order`. */
  order: number
}

export class ColumnComparator {
  private readonly columns: ComparedColumn[]
  /** The column that stays last even if it changes. */
  private readonly lastColumn?: ComparedColumn
  private readonly hasher: RowHasher
  /** How many columns the last batch read, which predicts how many the next will. */
  private lastComparedCount = Number.POSITIVE_INFINITY
  private readonly valueWriter: ValueWriter

  constructor(
    private readonly context: SinkContext,
    layout: RowLayout,
    leftValues: ValueLayout,
    private readonly hasToleranceBitmap: boolean,
    leftHeap = context.heap,
  ) {
    const { arena, plan } = context
    this.columns = layout.hashedColumns.map((column, slotIndex) => ({ column, slotIndex, order: slotIndex }))
    const costliestColumn = this.columns.at(-1)
    const isNestedLast = costliestColumn && getColumnCost(plan.columns[costliestColumn.column]) === NESTED_COST
    this.lastColumn = isNestedLast && this.columns.length <= MAX_COLUMNS_BEFORE_NESTED + 1 ? costliestColumn : undefined
    this.hasher = new RowHasher(arena, plan, 'left')
    this.valueWriter = new ValueWriter(arena, leftHeap, plan, leftValues)
  }

  /** `rows` have `layout`. The result is allocated in the arena's current scope. */
  compareRows(rows: FetchedRows, layout: RowLayout): ChangeBatch {
    const { columns, valueWriter } = this
    const { arena, heap, plan } = this.context
    const { kernel } = arena
    const { call } = kernel
    const { splitIndex, rowCount, rowOffsets, addresses } = rows
    const batch = readBatch(rows)
    const target = layout.values && valueWriter.allocRows(rowCount)
    const changes: ColumnChange[] = []
    // Changes tend to be in a few columns. With those first, the others often need not be read.
    columns.sort((a, b) => a.order - b.order)
    const expectedColumns = columns.slice(0, this.lastComparedCount).map(({ column }) => column)
    expectColumns(this.context, batch, getTableIndices(plan, 'left', expectedColumns))
    // The pair's three hashes are gathered with the slots, so that each row is read once.
    const arrays = gatherSlots(arena, rows, PAIR_LEFT_HASH, (getValuesOffset(layout) - PAIR_LEFT_HASH) / 8)
    const [leftSums, remainders, keyHashes] = arrays
    const groups = new ChangeBitmaps(arena, plan, rowCount)
    const slots = arrays.slice((layout.headerBytes - PAIR_LEFT_HASH) / 8)
    call.subtractWords(leftSums, rowCount, remainders)
    let comparedCount = 0
    for (; comparedCount < columns.length && call.hasNonZeroWord(remainders, rowCount); comparedCount++) {
      const comparedColumn = columns[comparedCount]
      const { column, slotIndex } = comparedColumn
      // The slots hold the right hashes, until the left hashes are subtracted.
      const differences = slots[slotIndex]
      arena.withScope(() => {
        const leftHashes =
          comparedCount < columns.length - 1
            ? this.hasher.hashColumn(target ? valueWriter.teeColumn(batch, column, target) : batch, column)
            : this.deriveLastHashes(batch, column, differences, remainders, target)
        if (layout.values) {
          const tagOffset = getValuesOffset(layout) + getTagOffset(layout.values, column)
          call.markNullCells(addresses, rowCount, differences, leftHashes, tagOffset)
        }
        call.subtractLeftHashes(leftHashes, rowCount, differences, remainders)
      })
      if (this.hasToleranceBitmap) call.clearToleratedDifferences(addresses, rowCount, column, differences)
      const changedCount = groups.markColumn(column, differences)
      if (changedCount === 0) continue
      changes.push({ column, differences, hashOffset: getSlotOffset(layout, slotIndex), rowCount: changedCount })
      if (comparedColumn.order >= 0 && comparedColumn !== this.lastColumn) comparedColumn.order -= columns.length
    }
    this.lastComparedCount = comparedCount
    groups.hashBitmaps()
    const rowAddresses = kernel.u32.subarray(addresses / 4, addresses / 4 + rowCount)
    const valuesOffset = getValuesOffset(layout)
    const rightValues =
      layout.values &&
      new ValueRows(
        arena,
        heap,
        layout.values,
        rowAddresses.map((address) => address + valuesOffset),
      )
    return {
      splitIndex,
      rowCount,
      rowOffsets,
      addresses,
      changes,
      keyHashes,
      groups,
      values: target && rightValues && { left: target.rows, right: rightValues },
      selectChangedRows: ({ differences }) =>
        arena.withScope(() => {
          const out = arena.alloc(4 * rowCount)
          return kernel.u32.slice(out / 4, out / 4 + call.selectNonZeroWords(differences, rowCount, out))
        }),
      materializeLeftColumns: () => {
        const remainingColumns = [
          ...getColumnIndices(plan, 'key'),
          ...columns.slice(comparedCount).map(({ column }) => column),
        ]
        for (const column of remainingColumns) valueWriter.writeColumn(batch, column, target as ValueTarget)
      },
    }
  }

  /** What remains of a row's difference must lie in the last column, so that is read only for its values. */
  private deriveLastHashes(
    batch: Batch,
    column: number,
    rightHashes: Address,
    remainders: Address,
    target?: ValueTarget,
  ): Address {
    const { arena } = this.context
    const leftHashes = arena.alloc(8 * batch.rowCount)
    arena.kernel.call.copyWords(leftHashes, rightHashes, 8 * batch.rowCount)
    arena.kernel.call.subtractWords(remainders, batch.rowCount, leftHashes)
    if (target) this.valueWriter.writeColumn(batch, column, target)
    return leftHashes
  }
}
