// A tolerated column that is a list of floats on both sides, such as an embedding. Its cells are neither hashed nor
// formatted: each side packs its items, and the kernel compares the packed lists.

import type { Side } from '../../api/sides.ts'
import { type Arena, getPaddedSize } from '../../kernel/arena.ts'
import { formatShortestFloat } from '../../kernel/exact-float.ts'
import type { Address } from '../../kernel/kernel.ts'
import { CellHasher } from '../../plan/hash/cell-hasher.ts'
import { DEFAULT_SALT } from '../../plan/hash/scalars.ts'
import type { Plan } from '../../plan/plan.ts'
import { advancePointer, type SpillableHeap } from '../../runtime/spillable-heap.ts'
import {
  type Batch,
  getRowIndex,
  getRowMapping,
  getValueIndex,
  type NestedValues,
  type Vector,
} from '../../table/batch.ts'
import type { ToleranceComparator } from './comparator.ts'

/** In a dataset, some files may supply the column as NULLs or as the text of a partition value instead. */
function isListVector(vector: Vector): vector is Vector<NestedValues> {
  return vector.values.layout === 'nested'
}

export class FloatListColumn {
  private readonly itemBytes: number

  /** Each float represents its shortest decimal at `floatBits`, the wider of the two sides' widths. */
  constructor(
    private readonly arena: Arena,
    private readonly heap: SpillableHeap,
    private readonly comparator: ToleranceComparator,
    private readonly rules: Plan['columns'][number],
    private readonly floatBits: number,
  ) {
    this.itemBytes = floatBits === 64 ? 8 : 4
  }

  /** Returns two slots: a right list's heap pointer and item count as doubles, or 0 and a non-list cell's hash. */
  encodeSlots(batch: Batch): Address[] {
    const { arena, heap, itemBytes } = this
    const { kernel } = arena
    const [pointers, itemCounts] = [0, 1].map(() => arena.allocZeroed(batch.rowCount * 8))
    this.visitLists(batch, 'right', itemCounts, (vector) => {
      const byteLength = getPaddedSize(vector.values.children.rowCount * itemBytes)
      const items = heap.appendBytes(byteLength, (address) => this.packItems(vector.values, address))
      this.forEachList(vector, (rowIndex, byteOffset, itemCount) => {
        kernel.f64[pointers / 8 + rowIndex] = advancePointer(items, byteOffset)
        kernel.f64[itemCounts / 8 + rowIndex] = itemCount
      })
    })
    return [pointers, itemCounts]
  }

  /** Returns the rows whose left cell is neither equal to the right cell in the slots nor within the tolerance. */
  findExceedingRows(batch: Batch, [pointers, itemCounts]: readonly Address[]): number[] {
    const { arena, heap, itemBytes } = this
    const { kernel } = arena
    const getPointer = (rowIndex: number): number => kernel.f64[pointers / 8 + rowIndex]
    const scalarHashes = arena.allocZeroed(batch.rowCount * 8)
    const isListWithin = new Array<boolean | undefined>(batch.rowCount)
    this.comparator.configureKernel(kernel, this.floatBits)
    this.visitLists(batch, 'left', scalarHashes, (vector) => {
      const items = arena.alloc(vector.values.children.rowCount * itemBytes)
      this.packItems(vector.values, items)
      this.forEachList(vector, (rowIndex, byteOffset, itemCount) => {
        const pointer = getPointer(rowIndex)
        isListWithin[rowIndex] =
          pointer !== 0 &&
          itemCount === kernel.f64[itemCounts / 8 + rowIndex] &&
          arena.withScope(() =>
            this.areListsWithin(items + byteOffset, heap.loadBytes(pointer, itemCount * itemBytes), itemCount),
          )
      })
    })
    const areScalarsEqual = (rowIndex: number): boolean =>
      getPointer(rowIndex) === 0 && kernel.u64[scalarHashes / 8 + rowIndex] === kernel.u64[itemCounts / 8 + rowIndex]
    return [...isListWithin.keys()].filter((rowIndex) => !(isListWithin[rowIndex] ?? areScalarsEqual(rowIndex)))
  }

  /** Visits the column's vectors of lists, and adds the hash of each other cell to `scalarHashes`. */
  private visitLists(
    batch: Batch,
    side: Side,
    scalarHashes: Address,
    visit: (vector: Vector<NestedValues>) => void,
  ): void {
    const { arena } = this
    const rule = this.rules[side]
    const readScalars: Batch['readColumn'] = (columnIndex, visitScalars) =>
      batch.readColumn(columnIndex, (vector) =>
        isListVector(vector) ? arena.withScope(() => visit(vector)) : visitScalars(vector),
      )
    const scalars = { rowCount: batch.rowCount, readColumn: readScalars }
    new CellHasher(arena, rule, rule.index).addHashes(scalars, [{ address: scalarHashes, salt: DEFAULT_SALT }])
  }

  /** `byteOffset` is the offset of the list's first item among the vector's packed items. */
  private forEachList(
    { values: { offsets = 0 }, indices, count, rows }: Vector<NestedValues>,
    visit: (rowIndex: number, byteOffset: number, itemCount: number) => void,
  ): void {
    const { u32 } = this.arena.kernel
    for (let cellIndex = 0; cellIndex < count; cellIndex++) {
      const offsetWord = offsets / 4 + getValueIndex(u32, indices, cellIndex)
      visit(getRowIndex(u32, rows, cellIndex), u32[offsetWord] * this.itemBytes, u32[offsetWord + 1] - u32[offsetWord])
    }
  }

  private packItems({ children }: NestedValues, items: Address): void {
    const { arena, itemBytes } = this
    const { call } = arena.kernel
    call.fillNullItems(items, children.rowCount * itemBytes)
    arena.withScope(() =>
      children.readColumn(0, ({ values, indices = 0, count, rows }) => {
        if (values.layout !== 'nested' && values.type.kind === 'float')
          call.packFloats(values.address, indices, count, ...getRowMapping(rows), itemBytes, items)
      }),
    )
  }

  /** Returns NaN for a NULL item too. */
  private readItem(items: Address, itemIndex: number): number {
    const { view } = this.arena.kernel
    const address = items + itemIndex * this.itemBytes
    return this.itemBytes === 8 ? view.getFloat64(address, true) : view.getFloat32(address, true)
  }

  /** Returns the double that has the same shortest decimal as `value` has at `floatBits`. */
  private widenItem(value: number): number {
    if (this.floatBits === 64 || value === 0 || !Number.isFinite(value)) return value
    return (
      this.arena.kernel.call.widenViaDecimal(value, this.floatBits) ||
      Number(formatShortestFloat(value, this.floatBits))
    )
  }

  private areListsWithin(leftItems: Address, rightItems: Address, itemCount: number): boolean {
    const { comparator, itemBytes } = this
    const { kernel } = this.arena
    for (let itemIndex = 0; ; itemIndex++) {
      itemIndex = kernel.call.findUndecidedItem(leftItems, rightItems, itemBytes, itemIndex, itemCount)
      if (itemIndex >= itemCount) return true
      const leftItem = this.widenItem(this.readItem(leftItems, itemIndex))
      const rightItem = this.widenItem(this.readItem(rightItems, itemIndex))
      const order = comparator.compareApproximations(leftItem, rightItem)
      if (order > 0 || (order === 0 && !comparator.areDoublesWithin(leftItem, rightItem))) return false
    }
  }
}
