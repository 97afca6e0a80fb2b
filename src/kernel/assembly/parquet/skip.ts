// Skips encoded values without decoding them. Each function stops at the first boundary at or after `stop`, or at the
// last one before `end`, and returns the number of bytes skipped.
import { readVarint, varintEnd } from '../codec/varint'

let skippedValueCount: u64 = 0
let skippedOneCount: u64 = 0

export function getSkippedValueCount(): f64 {
  return skippedValueCount as f64
}

/** Returns how many skipped values were 1. Valid only for a bit width of 1. */
export function getSkippedOneCount(): f64 {
  return skippedOneCount as f64
}

/** Skips byte arrays that have a 4-byte length prefix. */
export function skipLengthPrefixed(start: usize, stop: usize, end: usize): usize {
  let address = start
  let count: u64 = 0
  for (; address < stop && address + 4 <= end && (load<u32>(address) as usize) <= end - address - 4; count++)
    address += 4 + load<u32>(address)
  skippedValueCount = count
  return address - start
}

/** Skips whole runs of values of `bitWidth` bits: see rle-hybrid.ts. */
export function skipRuns(start: usize, stop: usize, end: usize, bitWidth: u32): usize {
  let address = start
  skippedValueCount = 0
  skippedOneCount = 0
  while (address < stop) {
    const header = readVarint(address, end)
    const runStart = varintEnd
    const isPacked = (header & 1) === 1
    const runBytes = isPacked ? (header >> 1) * (bitWidth as u64) : (((bitWidth + 7) >> 3) as u64)
    if (runStart > end || header > (u32.MAX_VALUE as u64) || runBytes > ((end - runStart) as u64)) break
    address = runStart + (runBytes as usize)
    skippedValueCount += isPacked ? (header >> 1) << 3 : header >> 1
    if (bitWidth !== 1) continue
    if (isPacked)
      for (let byte = runStart; byte < address; byte++) skippedOneCount += popcnt<u32>(load<u8>(byte)) as u64
    else skippedOneCount += (header >> 1) * ((load<u8>(runStart) & 1) as u64)
  }
  return address - start
}
