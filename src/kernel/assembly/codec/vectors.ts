// Converts stored values to the batch layout: 64-bit numbers, or spans of bytes.
import { NarrowNumberType } from '../constants'
import { getSpanEnd, getSpanStart, storeSpan } from '../memory'

function convertFloat16ToDouble(bits: u32): f64 {
  const sign = ((bits & 0x8000) as u64) << 48
  const magnitude = ((bits & 0x7fff) as u64) << 42
  if ((bits & 0x7c00) === 0x7c00) return reinterpret<f64>(sign | magnitude | 0x7ff0000000000000)
  // 2^1008 moves the exponent's bias from 15 to 1023, subnormals included.
  return reinterpret<f64>(sign | magnitude) * reinterpret<f64>(0x7ef0000000000000)
}

/** Widens `count` numbers, `stride` bytes apart, to int64 or float64. */
export function widenNumbers(
  values: usize,
  stride: usize,
  count: usize,
  numberType: NarrowNumberType,
  out: usize,
): void {
  if (numberType === NarrowNumberType.Float32 && stride === 4) {
    for (const end = out + (count << 3); out < end; out += 32, values += 16) {
      v128.store(out, f64x2.promote_low_f32x4(v128.load64_zero(values)))
      v128.store(out, f64x2.promote_low_f32x4(v128.load64_zero(values, 8)), 16)
    }
    return
  }
  if (numberType === NarrowNumberType.Int32 && stride === 4) {
    for (const end = out + (count << 3); out < end; out += 16, values += 8) v128.store(out, v128.load32x2_s(values))
    return
  }
  for (const end = out + (count << 3); out < end; out += 8, values += stride) {
    if (numberType === NarrowNumberType.Int32) store<i64>(out, load<i32>(values) as i64)
    else if (numberType === NarrowNumberType.Uint32) store<u64>(out, load<u32>(values) as u64)
    else if (numberType === NarrowNumberType.Float32) store<f64>(out, load<f32>(values) as f64)
    else store<f64>(out, convertFloat16ToDouble(load<u16>(values) as u32))
  }
}

/** Writes spans for byte arrays that have a 4-byte length prefix; false if they extend past `end`. */
export function createLengthPrefixedSpans(start: usize, end: usize, count: usize, spans: usize): bool {
  for (const spansEnd = spans + (count << 3); spans < spansEnd; spans += 8) {
    const length = load<u32>(start) as usize
    start += 4
    if (start > end || length > end - start) return false
    storeSpan(spans, start, start + length)
    start += length
  }
  return true
}

export function createFixedWidthSpans(values: usize, width: usize, count: usize, spans: usize): void {
  for (const end = spans + (count << 3); spans < end; spans += 8, values += width)
    storeSpan(spans, values, values + width)
}

export function getMaxSpanLength(spans: usize, count: usize): usize {
  const end = spans + (count << 3)
  let lengths = i32x4.splat(0)
  for (; spans + 32 <= end; spans += 32) {
    const first = v128.load(spans)
    const second = v128.load(spans, 16)
    const ends = i32x4.shuffle(first, second, 1, 3, 5, 7)
    lengths = i32x4.max_u(lengths, i32x4.sub(ends, i32x4.shuffle(first, second, 0, 2, 4, 6)))
  }
  lengths = i32x4.max_u(lengths, i32x4.shuffle(lengths, lengths, 2, 3, 0, 1))
  let maxLength = max<usize>(i32x4.extract_lane(lengths, 0), i32x4.extract_lane(lengths, 1))
  for (; spans < end; spans += 8) maxLength = max<usize>(maxLength, getSpanEnd(spans) - getSpanStart(spans))
  return maxLength
}

/** Loads four bytes from each of four streams and transposes them into four values. */
function transposeFourStreams(streams: usize, streamLength: usize): v128 {
  const firstTwoStreams = v128.load32_lane(streams + streamLength, v128.load32_zero(streams), 1)
  const bytes = v128.load32_lane(
    streams + 3 * streamLength,
    v128.load32_lane(streams + 2 * streamLength, firstTwoStreams, 2),
    3,
  )
  return i8x16.shuffle(bytes, bytes, 0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15)
}

/** Decodes BYTE_STREAM_SPLIT, in which byte k of every value is in the k-th stream. */
export function decodeByteStreamSplit(
  streams: usize,
  streamLength: usize,
  width: usize,
  count: usize,
  out: usize,
): void {
  if (width === 8) {
    for (const end = streams + count; streams < end; streams += 4, out += 32) {
      const low = inline.always(transposeFourStreams(streams, streamLength))
      const high = inline.always(transposeFourStreams(streams + 4 * streamLength, streamLength))
      v128.store(out, i32x4.shuffle(low, high, 0, 4, 1, 5))
      v128.store(out, i32x4.shuffle(low, high, 2, 6, 3, 7), 16)
    }
    return
  }
  if (width === 4) {
    for (const end = streams + count; streams < end; streams += 4, out += 16)
      v128.store(out, inline.always(transposeFourStreams(streams, streamLength)))
    return
  }
  for (let byteIndex: usize = 0; byteIndex < width; byteIndex++, streams += streamLength) {
    for (let index: usize = 0; index < count; index++)
      store<u8>(out + index * width + byteIndex, load<u8>(streams + index))
  }
}

/** Copies the values at the given u32 indices. A value is at most 16 bytes wide. */
export function gatherValues(values: usize, width: usize, indices: usize, count: usize, out: usize): void {
  const end = indices + (count << 2)
  for (; width === 8 && indices + 8 <= end; indices += 8, out += 16) {
    const first = v128.load64_zero(values + ((load<u32>(indices) as usize) << 3))
    v128.store(out, v128.load64_lane(values + ((load<u32>(indices, 4) as usize) << 3), first, 1))
  }
  for (; indices < end; indices += 4, out += width)
    v128.store(out, v128.load(values + (load<u32>(indices) as usize) * width))
}

/** Returns the index of the first of `count` ascending u32s that is at least `value`. */
export function findLowerBound(values: usize, count: u32, value: u32): u32 {
  let low: u32 = 0
  while (count > 0) {
    const half = count >> 1
    const isBelow = load<u32>(values + (((low + half) as usize) << 2)) < value
    low += select<u32>(count - half, 0, isBelow)
    count = half
  }
  return low
}

/**
 * Intersects `selection[startIndex, endIndex)` with `nonNullOffsets`. For each match, writes its index in
 * `nonNullOffsets` to `indices` and its index in `selection` to `selectionIndices`; returns the match count.
 */
export function selectNonNullValues(
  selection: usize,
  startIndex: u32,
  endIndex: u32,
  nonNullOffsets: usize,
  nonNullCount: u32,
  indices: usize,
  selectionIndices: usize,
): u32 {
  let matchCount: u32 = 0
  let index: u32 = 0
  for (let selectionIndex = startIndex; selectionIndex < endIndex; selectionIndex++) {
    const rowOffset = load<u32>(selection + ((selectionIndex as usize) << 2))
    // The offsets ascend by at least 1, which bounds how far ahead the row can be. With few NULLs it is near that bound.
    const maxStep = rowOffset - min<u32>(load<u32>(nonNullOffsets + ((index as usize) << 2)), rowOffset)
    index = min<u32>(index + maxStep, nonNullCount)
    while (index > 0 && load<u32>(nonNullOffsets + (((index - 1) as usize) << 2)) >= rowOffset) index--
    if (index === nonNullCount || load<u32>(nonNullOffsets + ((index as usize) << 2)) !== rowOffset) continue
    store<u32>(indices + ((matchCount as usize) << 2), index)
    store<u32>(selectionIndices + ((matchCount as usize) << 2), selectionIndex)
    matchCount++
  }
  return matchCount
}

/** Writes the u32 indices of the clear bits among the `count` after the first `skipCount`; returns their count. */
export function selectClearBits(bits: usize, skipCount: u32, count: u32, rowOffsets: usize): u32 {
  let out = rowOffsets
  for (let firstBit: u32 = 0; firstBit < count; firstBit += 32, bits += 4) {
    let clearBits = ~((load<u64>(bits) >> (skipCount as u64)) as u32)
    if (count - firstBit < 32) clearBits &= (1 << (count - firstBit)) - 1
    for (; clearBits !== 0; clearBits &= clearBits - 1, out += 4) store<u32>(out, firstBit + ctz<u32>(clearBits))
  }
  return ((out - rowOffsets) >> 2) as u32
}

/** Writes the i64 `start` + offset × `step` for each u32 in `rowOffsets`, or for 0 to `count` - 1 if it is 0. */
export function generateSequence(start: i64, step: i64, rowOffsets: usize, count: usize, out: usize): void {
  for (let index: usize = 0; index < count; index++) {
    const rowOffset = rowOffsets === 0 ? (index as u32) : load<u32>(rowOffsets + (index << 2))
    store<i64>(out + (index << 3), start + (rowOffset as i64) * step)
  }
}
