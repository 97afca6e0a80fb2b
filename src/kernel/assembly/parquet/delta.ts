// Parquet's DELTA encodings. Integers are decoded to 64 bits; a 32-bit column uses the low half, modulo 2^32.

import { readVarint, readZigZag, varintEnd } from '../codec/varint'
import { MALFORMED } from '../constants'
import { copyWithOverrun, getSpanEnd, getSpanStart, storeSpan } from '../memory'

const MAX_BLOCK_SIZE: u64 = 1 << 24

/** A wider value can straddle nine bytes. */
const MAX_SINGLE_LOAD_BITS: u32 = 57

function addDeltas(packed: usize, bitWidth: u32, isWide: bool, count: u32, minDelta: u64, out: usize): void {
  const mask: u64 = bitWidth === 0 ? 0 : u64.MAX_VALUE >> ((64 - bitWidth) as u64)
  let value = load<u64>(out - 8)
  let bitOffset: u32 = 0
  for (const end = out + ((count as usize) << 3); out < end; out += 8, bitOffset += bitWidth) {
    const address = packed + (bitOffset >> 3)
    const shift = (bitOffset & 7) as u64
    const bits = (load<u64>(address) >> shift) | (isWide ? ((load<u8>(address, 8) as u64) << 1) << (63 - shift) : 0)
    value += minDelta + (bits & mask)
    store<u64>(out, value)
  }
}

/** Decodes the first `requestedCount` integers (at least 1); returns the whole encoded length, or MALFORMED. */
export function decodeDeltas(start: usize, end: usize, requestedCount: u32, out: usize): i32 {
  const blockSize = readVarint(start, end)
  const miniblockCount = readVarint(varintEnd, end)
  const totalCount = readVarint(varintEnd, end)
  store<u64>(out, readZigZag(varintEnd, end))
  let address = varintEnd
  if (address > end || totalCount < (requestedCount as u64) || totalCount > (i32.MAX_VALUE as u64)) return MALFORMED
  if (blockSize > MAX_BLOCK_SIZE || miniblockCount - 1 >= blockSize || blockSize % (miniblockCount << 3) !== 0)
    return MALFORMED
  const miniblockSize = (blockSize / miniblockCount) as u32
  for (let decodedCount: u32 = 1; decodedCount < (totalCount as u32);) {
    const minDelta = readZigZag(address, end)
    const bitWidths = varintEnd
    if (bitWidths > end || miniblockCount > ((end - bitWidths) as u64)) return MALFORMED
    address = bitWidths + (miniblockCount as usize)
    for (
      let miniblockIndex: usize = 0;
      miniblockIndex < (miniblockCount as usize) && decodedCount < (totalCount as u32);
      miniblockIndex++
    ) {
      const bitWidth = load<u8>(bitWidths + miniblockIndex) as u32
      const valueCount = min<u32>(miniblockSize, (totalCount as u32) - decodedCount)
      if (bitWidth > 64 || (valueCount * bitWidth + 7) >> 3 > ((end - address) as u32)) return MALFORMED
      if (decodedCount < requestedCount) {
        const count = min<u32>(valueCount, requestedCount - decodedCount)
        const target = out + ((decodedCount as usize) << 3)
        if (bitWidth > MAX_SINGLE_LOAD_BITS) addDeltas(address, bitWidth, true, count, minDelta, target)
        else inline.always(addDeltas(address, bitWidth, false, count, minDelta, target))
      }
      address += min<usize>((miniblockSize >> 3) * bitWidth, end - address)
      decodedCount += valueCount
    }
  }
  return (address - start) as i32
}

/** Replaces `lengths` with consecutive spans from `start`; false if they extend past `end`. */
export function convertLengthsToSpans(lengths: usize, count: usize, start: usize, end: usize): bool {
  for (let span = lengths; span < lengths + (count << 3); span += 8) {
    const length = load<u32>(span) as usize
    if (length > end - start) return false
    storeSpan(span, start, start + length)
    start += length
  }
  return true
}

/** Returns the output length of `decodeDeltaByteArray`, or MALFORMED if a prefix exceeds the previous value. */
export function getDeltaByteArrayLength(prefixLengths: usize, suffixes: usize, count: usize): f64 {
  let totalLength: u64 = 0
  let previousLength: u64 = 0
  for (let offset: usize = 0; offset < count << 3; offset += 8) {
    const prefixLength = load<u32>(prefixLengths + offset) as u64
    if (prefixLength > previousLength) return MALFORMED as f64
    previousLength = prefixLength + ((getSpanEnd(suffixes + offset) - getSpanStart(suffixes + offset)) as u64)
    totalLength += previousLength
  }
  return totalLength as f64
}

/** Writes each value (a prefix of the previous value, then its suffix) to `out` and updates its span. */
export function decodeDeltaByteArray(prefixLengths: usize, suffixes: usize, count: usize, out: usize): void {
  let previousValue = out
  for (let offset: usize = 0; offset < count << 3; offset += 8) {
    const prefixLength = load<u32>(prefixLengths + offset) as usize
    const span = suffixes + offset
    const suffixLength = getSpanEnd(span) - getSpanStart(span)
    // The overrun of the copy only overwrites bytes past the previous value, and so past the prefix.
    copyWithOverrun(out, previousValue, prefixLength)
    copyWithOverrun(out + prefixLength, getSpanStart(span), suffixLength)
    storeSpan(span, out, out + prefixLength + suffixLength)
    previousValue = out
    out += prefixLength + suffixLength
  }
}
