// Writes and reads one column of materialized values: see `ValueLayout`. `indices` and `rowIndices` are those of a
// vector, or 0 if it has none. Without `rowIndices`, its cells are in consecutive rows from `firstRow` on.
import { LENGTH_BYTES, VALUE_TAG_MASK, ValueTag } from './constants'
import { copyWithOverrun, getSpanEnd, getSpanStart, storeSpan } from './memory'

let firstSlot: usize = 0
let firstTag: usize = 0
let firstHeapSize: usize = 0
let rowBytes: usize = 0

/** Selects the column to write, by the addresses in the first row of its slot, its tag and the row's heap size. */
export function setValueColumn(slot: usize, tag: usize, heapSize: usize, stride: usize): void {
  firstSlot = slot
  firstTag = tag
  firstHeapSize = heapSize
  rowBytes = stride
}

export function writeRowAddresses(start: usize, stride: usize, count: usize, out: usize): void {
  for (let index: usize = 0; index < count; index++) store<u32>(out + (index << 2), start + index * stride)
}

function loadIndex(indices: usize, cellIndex: usize, defaultIndex: usize): usize {
  return indices ? (load<u32>(indices + (cellIndex << 2)) as usize) : defaultIndex
}

export function writeWordValues(values: usize, indices: usize, count: usize, rowIndices: usize, firstRow: usize): void {
  for (let cellIndex: usize = 0; cellIndex < count; cellIndex++) {
    const rowByteOffset = loadIndex(rowIndices, cellIndex, firstRow + cellIndex) * rowBytes
    store<u64>(firstSlot + rowByteOffset, load<u64>(values + (loadIndex(indices, cellIndex, cellIndex) << 3)))
    store<u8>(firstTag + rowByteOffset, ValueTag.Word)
  }
}

/**
 * Returns the heap bytes of the cells from `startCell` through the first at which the total reaches `maxBytes`. Stores
 * the index after that cell as a u32 at `endCellOut`.
 */
export function measureSpanValues(
  spans: usize,
  indices: usize,
  startCell: usize,
  count: usize,
  maxBytes: usize,
  endCellOut: usize,
): f64 {
  let byteCount: usize = 0
  let cellIndex = startCell
  for (; cellIndex < count && byteCount < maxBytes; cellIndex++) {
    const span = spans + (loadIndex(indices, cellIndex, cellIndex) << 3)
    if (getSpanStart(span)) byteCount += getSpanEnd(span) - getSpanStart(span) + LENGTH_BYTES
  }
  store<u32>(endCellOut, cellIndex)
  return byteCount as f64
}

/**
 * Copies the cells in [`startCell`, `endCell`) to `out` with length prefixes, and stores `tag` for each. `heapPointer`
 * refers to `out`, and advances by `pointerStep` for each byte.
 */
export function writeSpanValues(
  spans: usize,
  indices: usize,
  startCell: usize,
  endCell: usize,
  rowIndices: usize,
  firstRow: usize,
  tag: ValueTag,
  out: usize,
  heapPointer: f64,
  pointerStep: f64,
): void {
  for (let cellIndex = startCell, target = out; cellIndex < endCell; cellIndex++) {
    const span = spans + (loadIndex(indices, cellIndex, cellIndex) << 3)
    const start = getSpanStart(span)
    if (!start) continue
    const length = getSpanEnd(span) - start
    const rowByteOffset = loadIndex(rowIndices, cellIndex, firstRow + cellIndex) * rowBytes
    store<f64>(firstSlot + rowByteOffset, heapPointer + pointerStep * f64(target - out))
    store<u8>(firstTag + rowByteOffset, tag)
    store<f64>(firstHeapSize + rowByteOffset, load<f64>(firstHeapSize + rowByteOffset) + f64(length))
    store<u32>(target, length as u32)
    copyWithOverrun(target + LENGTH_BYTES, start, length)
    target += length + LENGTH_BYTES
  }
}

/** Copies to `out` the slots of one column that have `tag`, and writes their row indices. Returns their count. */
export function selectByTag(
  addresses: usize,
  count: usize,
  slotOffset: usize,
  tagOffset: usize,
  tag: ValueTag,
  out: usize,
  rowIndices: usize,
): usize {
  let selectedCount: usize = 0
  for (let index: usize = 0; index < count; index++) {
    const row = load<u32>(addresses + (index << 2)) as usize
    store<u64>(out + (selectedCount << 3), load<u64>(row + slotOffset))
    store<u32>(rowIndices + (selectedCount << 2), index)
    selectedCount += usize(((load<u8>(row + tagOffset) as i32) & VALUE_TAG_MASK) === tag)
  }
  return selectedCount
}

/**
 * Replaces heap pointers, as doubles from `slot` to `end`, by spans. Stops at one into a file, and returns its slot.
 */
export function resolveHeapPointers(slot: usize, end: usize): usize {
  for (; slot < end && load<f64>(slot) > 0; slot += 8) {
    const start = (load<f64>(slot) as usize) + LENGTH_BYTES
    storeSpan(slot, start, start + (load<u32>(start - LENGTH_BYTES) as usize))
  }
  return slot
}

/** Concatenates values from the heap with their length prefixes, which is Parquet's PLAIN encoding. Returns the end. */
export function concatPrefixedValues(spans: usize, count: usize, out: usize): f64 {
  for (let span = spans; span < spans + (count << 3); span += 8) {
    const start = getSpanStart(span) - LENGTH_BYTES
    copyWithOverrun(out, start, getSpanEnd(span) - start)
    out += getSpanEnd(span) - start
  }
  return out as f64
}

/** Returns the length of the common prefix of two byte strings, up to `maxLength`. */
export function getCommonPrefixLength(first: usize, second: usize, maxLength: usize): usize {
  for (let offset: usize = 0; offset < maxLength; offset += 16) {
    const mismatches = i8x16.bitmask(i8x16.ne(v128.load(first + offset), v128.load(second + offset)))
    if (mismatches !== 0) return min<usize>(offset + ctz<i32>(mismatches), maxLength)
  }
  return maxLength
}
