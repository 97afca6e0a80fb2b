// Converts Arrow buffers to the batch layout. `indices` and `rows` are u32 arrays, or 0 for the ranges that start at
// `firstIndex` and `firstRow`. A partly loaded buffer is passed as the address that its first value would have.
import { getSpanEnd, getSpanStart, storeSpan } from '../memory'
import { findLowerBound } from './vectors'

export { decodeLz4Block, decodeLz4Frame, getLz4HeaderSize } from './lz4'

const VIEW_BYTES: usize = 16
const MAX_INLINE_VIEW_BYTES: u32 = 12
const NANOS_PER_MILLI: u64 = 1000000

function loadU32(array: usize, index: u32): u32 {
  return load<u32>(array + ((index as usize) << 2))
}

function storeU32(array: usize, index: u32, value: u32): void {
  store<u32>(array + ((index as usize) << 2), value)
}

function resolveIndex(array: usize, firstIndex: u32, index: u32): u32 {
  return array === 0 ? firstIndex + index : loadU32(array, index)
}

function loadWord(words: usize, index: u32): u64 {
  return load<u64>(words + ((index as usize) << 3))
}

function getSpanAddress(spans: usize, index: u32): usize {
  return spans + ((index as usize) << 3)
}

export function findMinU32(values: usize, count: u32): u32 {
  let minValue = u32.MAX_VALUE
  for (let index: u32 = 0; index < count; index++) minValue = min<u32>(minValue, loadU32(values, index))
  return minValue
}

export function findMaxU32(values: usize, count: u32): u32 {
  let maxValue: u32 = 0
  for (let index: u32 = 0; index < count; index++) maxValue = max<u32>(maxValue, loadU32(values, index))
  return maxValue
}

export function addScalarU32(values: usize, count: u32, addend: u32, output: usize): void {
  for (let index: u32 = 0; index < count; index++) storeU32(output, index, loadU32(values, index) + addend)
}

/** Writes the indices whose bit is set in `bitmap`, and their rows. Returns their count. */
export function selectValid(
  bitmap: usize,
  indices: usize,
  firstIndex: u32,
  rows: usize,
  firstRow: u32,
  count: u32,
  outputIndices: usize,
  outputRows: usize,
): u32 {
  let outputCount: u32 = 0
  for (let index: u32 = 0; index < count; index++) {
    const valueIndex = inline.always(resolveIndex(indices, firstIndex, index))
    storeU32(outputIndices, outputCount, valueIndex)
    storeU32(outputRows, outputCount, inline.always(resolveIndex(rows, firstRow, index)))
    outputCount += ((load<u8>(bitmap + (valueIndex >> 3)) as u32) >> (valueIndex & 7)) & 1
  }
  return outputCount
}

/** Writes the indices in [startIndex, startIndex + length), minus `startIndex`, and their rows. Returns their count. */
export function selectInRange(
  startIndex: u32,
  length: u32,
  indices: usize,
  rows: usize,
  firstRow: u32,
  count: u32,
  outputIndices: usize,
  outputRows: usize,
): u32 {
  let outputCount: u32 = 0
  for (let index: u32 = 0; index < count; index++) {
    const valueIndex = loadU32(indices, index) - startIndex
    storeU32(outputIndices, outputCount, valueIndex)
    storeU32(outputRows, outputCount, inline.always(resolveIndex(rows, firstRow, index)))
    outputCount += u32(valueIndex < length)
  }
  return outputCount
}

/** Widens integers of `width` bytes to 64 bits. */
export function widenIntegers(values: usize, width: usize, isSigned: bool, count: usize, output: usize): void {
  const unusedBits = (64 - (width << 3)) as i64
  const mask = isSigned ? u64.MAX_VALUE : u64.MAX_VALUE >> (unusedBits as u64)
  for (const end = output + (count << 3); output < end; output += 8, values += width)
    store<u64>(output, (((load<i64>(values) << unusedBits) >> unusedBits) as u64) & mask)
}

/** Narrows `words` to u32s. Returns false unless all are below `limit`. */
export function narrowIndices(words: usize, count: u32, limit: u32, output: usize): bool {
  for (let index: u32 = 0; index < count; index++) {
    if (loadWord(words, index) >= (limit as u64)) return false
    storeU32(output, index, loadWord(words, index) as u32)
  }
  return true
}

/** Writes a span for each selected value, plus `baseAddress`. Returns false if an offset is out of order or range. */
export function convertOffsetsToSpans(
  offsets: usize,
  width: usize,
  indices: usize,
  firstIndex: u32,
  count: u32,
  minOffset: u64,
  maxOffset: u64,
  baseAddress: usize,
  spans: usize,
): bool {
  const mask = u64.MAX_VALUE >> ((64 - (width << 3)) as u64)
  for (let index: u32 = 0; index < count; index++) {
    const offsetAddress = offsets + (inline.always(resolveIndex(indices, firstIndex, index)) as usize) * width
    const start = load<u64>(offsetAddress) & mask
    const end = load<u64>(offsetAddress + width) & mask
    if (start < minOffset || start > end || end > maxOffset) return false
    storeSpan(getSpanAddress(spans, index), baseAddress + (start as usize), baseAddress + (end as usize))
  }
  return true
}

/** Writes a span for each pair of 64-bit start and size. Returns false if a span ends past `limit`. */
export function convertSizesToSpans(starts: usize, sizes: usize, count: u32, limit: u32, spans: usize): bool {
  for (let index: u32 = 0; index < count; index++) {
    const start = loadWord(starts, index)
    const size = loadWord(sizes, index)
    if (start > (limit as u64) || size > (limit as u64) - start) return false
    storeSpan(getSpanAddress(spans, index), start as usize, (start + size) as usize)
  }
  return true
}

/** Writes the `count` + 1 prefix sums of the span lengths to `offsets`. Returns the total length. */
export function convertSpansToOffsets(spans: usize, count: u32, offsets: usize): f64 {
  let totalLength: u64 = 0
  storeU32(offsets, 0, 0)
  for (let index: u32 = 0; index < count; index++) {
    totalLength += (getSpanEnd(getSpanAddress(spans, index)) - getSpanStart(getSpanAddress(spans, index))) as u64
    storeU32(offsets, index + 1, totalLength as u32)
  }
  return totalLength as f64
}

export function areSpansAdjacent(spans: usize, count: u32): bool {
  for (let index: u32 = 1; index < count; index++) {
    if (getSpanStart(getSpanAddress(spans, index)) !== getSpanEnd(getSpanAddress(spans, index - 1))) return false
  }
  return true
}

/** Writes every index that `spans` cover, in order. */
export function expandSpans(spans: usize, count: u32, output: usize): void {
  let outputCount: u32 = 0
  for (let index: u32 = 0; index < count; index++) {
    const span = getSpanAddress(spans, index)
    for (let itemIndex = getSpanStart(span); itemIndex < getSpanEnd(span); itemIndex++)
      storeU32(output, outputCount++, itemIndex as u32)
  }
}

/**
 * A view is a length, then either the inline bytes or a prefix, a buffer index and an offset. Extends each buffer's
 * span in `extents`, initially [0, 0), to cover the views into that buffer. Returns false if a view is invalid.
 */
export function computeViewExtents(views: usize, count: usize, bufferCount: u32, extents: usize): bool {
  for (let view = views; view < views + count * VIEW_BYTES; view += VIEW_BYTES) {
    const length = load<u32>(view)
    if (length <= MAX_INLINE_VIEW_BYTES) continue
    const start = load<u32>(view, 12)
    if (load<u32>(view, 8) >= bufferCount || (length | start) > (i32.MAX_VALUE as u32)) return false
    const extent = getSpanAddress(extents, load<u32>(view, 8))
    const minStart = getSpanEnd(extent) === 0 ? (start as usize) : min<usize>(getSpanStart(extent), start)
    storeSpan(extent, minStart, max<usize>(getSpanEnd(extent), start + length))
  }
  return true
}

export function convertViewsToSpans(views: usize, count: u32, baseAddresses: usize, spans: usize): void {
  for (let index: u32 = 0; index < count; index++, views += VIEW_BYTES) {
    const length = load<u32>(views)
    const start =
      length <= MAX_INLINE_VIEW_BYTES ? views + 4 : loadU32(baseAddresses, load<u32>(views, 8)) + load<u32>(views, 12)
    storeSpan(getSpanAddress(spans, index), start, start + length)
  }
}

/** Copies each span, a multiple of 8 bytes, in reverse byte order, which makes Arrow's decimals big-endian. */
export function reverseSpanBytes(spans: usize, count: u32, output: usize): void {
  for (let index: u32 = 0; index < count; index++) {
    const span = getSpanAddress(spans, index)
    for (let end = getSpanEnd(span); end > getSpanStart(span); end -= 8, output += 8)
      store<u64>(output, bswap<u64>(load<u64>(end - 8)))
  }
}

/**
 * Intervals are months (4 bytes), days and milliseconds (8), or months, days and nanoseconds (16). Writes each as u32
 * months, days and milliseconds. Returns false if an interval cannot be represented exactly.
 */
export function packIntervals(values: usize, width: usize, count: usize, output: usize): bool {
  for (const end = values + count * width; values < end; values += width, output += 12) {
    const months = width === 8 ? 0 : load<i32>(values)
    const days = width === 4 ? 0 : load<i32>(values + (width === 8 ? 0 : 4))
    const dayTimeMillis = width === 8 ? (load<i32>(values, 4) as i64 as u64) : 0
    const nanos = width === 16 ? load<u64>(values, 8) : dayTimeMillis * NANOS_PER_MILLI
    const millis = (nanos / NANOS_PER_MILLI) as u32
    if (months < 0 || days < 0 || (millis as u64) * NANOS_PER_MILLI !== nanos) return false
    store<i32>(output, months)
    store<i32>(output, days, 4)
    store<u32>(output, millis, 8)
  }
  return true
}

/** Writes the run of each index. Returns false if an index is past the last run, or `runEnds` do not ascend. */
export function findRuns(
  runEnds: usize,
  runCount: u32,
  indices: usize,
  firstIndex: u32,
  count: u32,
  output: usize,
): bool {
  for (let runIndex: u32 = 1; runIndex < runCount; runIndex++)
    if (loadU32(runEnds, runIndex) <= loadU32(runEnds, runIndex - 1)) return false
  for (let index: u32 = 0; index < count; index++) {
    const runIndex = findLowerBound(runEnds, runCount, resolveIndex(indices, firstIndex, index) + 1)
    if (runIndex === runCount) return false
    storeU32(output, index, runIndex)
  }
  return true
}
