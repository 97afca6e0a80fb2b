// Parquet's hybrid of run-length encoding and bit packing, which holds levels, dictionary indices and booleans.
import { readVarint, varintEnd } from '../codec/varint'

const LANE_INDICES = memory.data<u32>([0, 1, 2, 3], 16)
const POWERS_OF_TWO = memory.data<u8>([128, 64, 32, 16, 8, 4, 2, 1, 0, 0, 0, 0, 0, 0, 0, 0], 16)

function getBitMask(bitWidth: u32): u32 {
  return bitWidth === 32 ? u32.MAX_VALUE : (1 << bitWidth) - 1
}

/** Returns the indices of the four bytes that start at each of the four `bitOffsets`. */
function getByteIndices(bitOffsets: v128): v128 {
  return i32x4.add(i32x4.mul(i32x4.shr_u(bitOffsets, 3), i32x4.splat(0x01010101)), i32x4.splat(0x03020100))
}

/** SIMD has no per-lane shift, so each lane is multiplied by 2^(7 - bitOffset % 8) instead. */
function getShiftMultipliers(bitOffsets: v128): v128 {
  return i8x16.swizzle(v128.load(POWERS_OF_TWO), v128.or(v128.and(bitOffsets, i32x4.splat(7)), i32x4.splat(0x08080800)))
}

function unpackFourValues(address: usize, bitWidth: u32, indices: v128, multipliers: v128): v128 {
  const low = i32x4.shr_u(i32x4.mul(i8x16.swizzle(v128.load(address), indices), multipliers), 7)
  if (bitWidth <= 25) return low
  // A wider value can straddle five bytes.
  return v128.or(low, i32x4.shl(i32x4.mul(i8x16.swizzle(v128.load(address + 1), indices), multipliers), 1))
}

/** Unpacks `count` values of `bitWidth` bits (at most 32) after the first `skipCount`, as u32s. */
export function unpackBits(packed: usize, bitWidth: u32, skipCount: u32, count: u32, out: usize): void {
  const firstBit = (skipCount as u64) * (bitWidth as u64)
  const mask = i32x4.splat(getBitMask(bitWidth))
  // Eight values occupy a whole number of bytes, so the same two shuffle patterns apply to every group.
  const offsets = i32x4.mul(v128.load(LANE_INDICES), i32x4.splat(bitWidth))
  const fifthBit = ((firstBit & 7) as u32) + 4 * bitWidth
  const lowBits = i32x4.add(offsets, i32x4.splat((firstBit & 7) as u32))
  const highBits = i32x4.add(offsets, i32x4.splat(fifthBit & 7))
  const lowIndices = getByteIndices(lowBits)
  const highIndices = getByteIndices(highBits)
  const lowMultipliers = getShiftMultipliers(lowBits)
  const highMultipliers = getShiftMultipliers(highBits)
  let address = packed + ((firstBit >> 3) as usize)
  for (const end = out + ((count as usize) << 2); out < end; out += 32, address += bitWidth) {
    v128.store(out, v128.and(unpackFourValues(address, bitWidth, lowIndices, lowMultipliers), mask))
    v128.store(
      out + 16,
      v128.and(unpackFourValues(address + (fifthBit >> 3), bitWidth, highIndices, highMultipliers), mask),
    )
  }
}

export function areAllBelow(values: usize, count: u32, limit: u32): bool {
  const end = values + ((count as usize) << 2)
  let maxima = i32x4.splat(0)
  v128.store(end, maxima)
  for (; values < end; values += 16) maxima = i32x4.max_u(maxima, v128.load(values))
  return i32x4.all_true(i32x4.lt_u(maxima, i32x4.splat(limit)))
}

function fillRun(value: u32, count: u32, out: usize): void {
  const values = i32x4.splat(value)
  for (const end = out + ((count as usize) << 2); out < end; out += 16) v128.store(out, values)
}

/** Decodes `count` values after the first `skipCount`, as u32s; false if there are too few. */
export function decodeRleHybrid(start: usize, end: usize, bitWidth: u32, skipCount: u32, count: u32, out: usize): bool {
  let address = start
  while (count > 0) {
    const header = readVarint(address, end)
    address = varintEnd
    if (address > end || header > (u32.MAX_VALUE as u64)) return false
    const isPacked = (header & 1) === 1
    const runLength = isPacked ? (header >> 1) << 3 : header >> 1
    const runBytes = isPacked ? (header >> 1) * (bitWidth as u64) : (((bitWidth + 7) >> 3) as u64)
    const skippedCount = min<u64>(runLength, skipCount as u64) as u32
    const decodedCount = min<u64>(runLength - (skippedCount as u64), count as u64) as u32
    // Some writers omit the padding of the last group, so only the bits that are read are required.
    const requiredBitCount = (isPacked ? (skippedCount as u64) + (decodedCount as u64) : 1) * (bitWidth as u64)
    if (requiredBitCount > ((end - address) as u64) << 3) return false
    if (!isPacked) fillRun(load<u32>(address) & getBitMask(bitWidth), decodedCount, out)
    else if (decodedCount > 0) unpackBits(address, bitWidth, skippedCount, decodedCount, out)
    address += min<u64>(runBytes, (end - address) as u64) as usize
    skipCount -= skippedCount
    count -= decodedCount
    out += (decodedCount as usize) << 2
  }
  return true
}

/** Whether the first run is an RLE run of at least `count` ones, as in the definition levels of most pages. */
export function startsWithOnes(start: usize, end: usize, count: u32): bool {
  const header = readVarint(start, end)
  return varintEnd < end && (header & 1) === 0 && header >> 1 >= (count as u64) && load<u8>(varintEnd) === 1
}

/** Replaces one-bit definition `levels` with the indices of the non-null rows; returns their count. */
export function convertLevelsToRowIndices(levels: usize, count: u32, firstRow: u32): u32 {
  const end = levels + ((count as usize) << 2)
  let out = levels
  let rowIndex = firstRow
  for (let level = levels; level < end;) {
    if (level + 32 <= end && i32x4.all_true(v128.and(v128.load(level), v128.load(level + 16)))) {
      const rows = i32x4.add(i32x4.splat(rowIndex), v128.load(LANE_INDICES))
      v128.store(out, rows)
      v128.store(out + 16, i32x4.add(rows, i32x4.splat(4)))
      out += 32
      level += 32
      rowIndex += 8
      continue
    }
    for (const groupEnd = min<usize>(level + 32, end); level < groupEnd; level += 4) {
      const step = (load<u32>(level) as usize) << 2
      store<u32>(out, rowIndex++)
      out += step
    }
  }
  return ((out - levels) >> 2) as u32
}
