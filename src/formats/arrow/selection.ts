// Every read of an array is a selection of its values: a split's rows, the rows that differ, the non-NULL values, the
// items of some lists, or the dictionary entries that some indices refer to.
import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import { getRowMapping, type Vector } from '../../table/batch.ts'
import { type ArrowBuffer, type BufferLoader, loadBufferRange } from './buffers.ts'

export interface ArraySelection {
  readonly count: number
  /** All indices are in [startIndex, endIndex), so only that range of a buffer is read. */
  readonly startIndex: number
  readonly endIndex: number
  /** The selection vector: `count` u32s in any order, or 0 to select the whole range in order. */
  readonly indices: Address
  /** The output row of each selected value. */
  readonly rows: Vector['rows']
}

export const SEQUENTIAL_ROWS: Vector['rows'] = { first: 0 }

export function selectRange(startIndex: number, count: number): ArraySelection {
  return { count, startIndex, endIndex: startIndex + count, indices: 0, rows: SEQUENTIAL_ROWS }
}

export function selectIndices(
  { kernel: { call } }: Arena,
  indices: Address,
  count: number,
  rows = SEQUENTIAL_ROWS,
): ArraySelection {
  if (count === 0) return selectRange(0, 0)
  return {
    count,
    startIndex: call.findMinU32(indices, count),
    endIndex: call.findMaxU32(indices, count) + 1,
    indices,
    rows,
  }
}

/** Loads the bytes that hold the selected bits. Returns the base address, at which byte 0 of `buffer` would be. */
export function loadBits(loader: BufferLoader, buffer: ArrowBuffer, { startIndex, endIndex }: ArraySelection): Address {
  return loadBufferRange(loader, buffer, startIndex >>> 3, Math.ceil(endIndex / 8)) - (startIndex >>> 3)
}

export function filterNulls(loader: BufferLoader, validity: ArrowBuffer, selection: ArraySelection): ArraySelection {
  const { arena } = loader
  const { indices, startIndex, rows, count } = selection
  const bitmap = loadBits(loader, validity, selection)
  const [outputIndices, outputRows] = [arena.alloc(count * 4), arena.alloc(count * 4)]
  const outputCount = arena.kernel.call.selectValid(
    bitmap,
    indices,
    startIndex,
    ...getRowMapping(rows),
    count,
    outputIndices,
    outputRows,
  )
  return outputCount === count ? selection : selectIndices(arena, outputIndices, outputCount, { selection: outputRows })
}

/** Returns the indices of `selection` that are in [startIndex, startIndex + length), relative to `startIndex`. */
export function filterRange(
  arena: Arena,
  selection: ArraySelection,
  startIndex: number,
  length: number,
): ArraySelection {
  const { indices, endIndex, rows, count } = selection
  if (startIndex === 0 && endIndex <= length) return selection
  const [outputIndices, outputRows] = [arena.alloc(count * 4), arena.alloc(count * 4)]
  const outputCount = arena.kernel.call.selectInRange(
    startIndex,
    length,
    indices,
    ...getRowMapping(rows),
    count,
    outputIndices,
    outputRows,
  )
  return selectIndices(arena, outputIndices, outputCount, { selection: outputRows })
}

/** Returns the selected values, contiguous. `values` starts at `startIndex`, and `width` is at most 16 bytes. */
export function gatherSelectedValues(
  arena: Arena,
  values: Address,
  width: number,
  { indices, startIndex, count }: ArraySelection,
): Address {
  if (indices === 0) return values
  const output = arena.alloc(count * width)
  arena.kernel.call.gatherValues(values - startIndex * width, width, indices, count, output)
  return output
}
