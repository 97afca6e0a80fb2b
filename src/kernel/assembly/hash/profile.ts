// Exact statistics of normalized values: see constants.ts for the layout.
import {
  BIN_BYTES,
  BIN_MAX,
  BIN_MIN,
  BIN_SUM,
  BIN_SUM_OF_SQUARES,
  BINNED_EXPONENT_COUNT,
  MIN_BINNED_EXPONENT,
  PROFILE_BINS,
  PROFILE_CHARACTER_COUNT,
  PROFILE_INFINITY_COUNTS,
  PROFILE_MAX_LENGTH,
  PROFILE_MAX_TIME,
  PROFILE_MIN_LENGTH,
  PROFILE_MIN_TIME,
  PROFILE_NAN_COUNT,
  PROFILE_TEXT_COUNT,
} from '../constants'
import { maskFirstLanes, packNibbleMask } from '../simd'

const PROFILED_WORD: u64 = 1
const LIMB_MASK: u64 = 0xffffffff
/** In microseconds, this still fits in an i64 with a margin. */
const MAX_INTERVAL_SECONDS: u64 = 9_000_000_000_000
const SIGN_BIT: u64 = 0x8000000000000000

let profile: usize = 0
let isSumOnly: bool = false

/** With `hasOnlySums`, the bins get only counts and sums. */
export function setProfileAddress(address: usize, hasOnlySums: bool): void {
  profile = address
  isSumOnly = hasOnlySums
}

function addToCounter(address: usize, amount: u64): void {
  store<u64>(address, load<u64>(address) + amount)
}

function addToCounterPair(address: usize, first: u64, second: u64): void {
  v128.store(address, i64x2.add(v128.load(address), i64x2.replace_lane(i64x2.splat(first), 1, second)))
}

function updateMax(address: usize, value: u64): void {
  if (value > load<u64>(address)) store<u64>(address, value)
}

export function isBinned(exponent: i32): bool {
  return ((exponent - MIN_BINNED_EXPONENT) as u32) < (BINNED_EXPONENT_COUNT as u32)
}

export function profileNumber(isNegative: bool, coefficient: u64, exponent: i32): u64 {
  const bin =
    profile + PROFILE_BINS + ((((exponent - MIN_BINNED_EXPONENT) << 1) + i32(isNegative)) as usize) * BIN_BYTES
  const low = coefficient & LIMB_MASK
  const high = coefficient >> 32
  inline.always(addToCounter(bin, 1))
  inline.always(addToCounterPair(bin + BIN_SUM, low, high))
  if (isSumOnly) return PROFILED_WORD
  const lowSquare = low * low
  const crossProduct = low * high
  const highSquare = high * high
  inline.always(updateMax(bin + BIN_MAX, coefficient))
  inline.always(updateMax(bin + BIN_MIN, ~coefficient))
  inline.always(
    addToCounterPair(
      bin + BIN_SUM_OF_SQUARES,
      lowSquare & LIMB_MASK,
      (lowSquare >> 32) + ((crossProduct & LIMB_MASK) << 1),
    ),
  )
  if (high !== 0)
    inline.always(
      addToCounterPair(
        bin + BIN_SUM_OF_SQUARES + 16,
        ((crossProduct >> 32) << 1) + (highSquare & LIMB_MASK),
        highSquare >> 32,
      ),
    )
  return PROFILED_WORD
}

export function profileNonFinite(value: f64): u64 {
  addToCounter(profile + (Number.isNaN(value) ? PROFILE_NAN_COUNT : PROFILE_INFINITY_COUNTS + (value > 0 ? 8 : 0)), 1)
  return PROFILED_WORD
}

function updateMaxPair(address: usize, first: u64, second: u64): void {
  if (first < load<u64>(address) || (first === load<u64>(address) && second <= load<u64>(address, 8))) return
  store<u64>(address, first)
  store<u64>(address, second, 8)
}

export function profileTime(micros: i64, nanos: u32): void {
  const biasedMicros = (micros as u64) ^ SIGN_BIT
  inline.always(updateMaxPair(profile + PROFILE_MAX_TIME, biasedMicros, nanos as u64))
  inline.always(updateMaxPair(profile + PROFILE_MIN_TIME, ~biasedMicros, ~(nanos as u64)))
}

/** Orders intervals as SQL does: a month is 30 days, and a day is 24 hours. */
export function profileInterval(months: u32, days: u32, millis: u64): void {
  const seconds = min<u64>(((months as u64) * 30 + days) * 86_400, MAX_INTERVAL_SECONDS)
  profileTime((seconds * 1000 + millis) * 1000, 0)
}

/** Lengths are in code points: UTF-8 continuation bytes are not counted. */
export function profileText(start: usize, end: usize): void {
  let length = (end - start) as u64
  for (let address = start; address < end; address += 16) {
    const continuationMask = v128.and(
      i8x16.lt_s(v128.load(address), i8x16.splat(-64)),
      maskFirstLanes(min<usize>(end - address, 16)),
    )
    const flags = packNibbleMask(continuationMask)
    if (flags !== 0) length -= popcnt<u64>(flags) >> 2
  }
  inline.always(addToCounterPair(profile + PROFILE_TEXT_COUNT, 1, u64(start === end)))
  inline.always(addToCounter(profile + PROFILE_CHARACTER_COUNT, length))
  inline.always(updateMax(profile + PROFILE_MAX_LENGTH, length))
  inline.always(updateMax(profile + PROFILE_MIN_LENGTH, ~length))
}

export function countEqualHashes(hashes: usize, count: usize, targetHash: u64): u32 {
  const targetHashes = i64x2.splat(targetHash)
  let matchCounts = i64x2.splat(0)
  for (const end = hashes + ((count >> 1) << 4); hashes < end; hashes += 16)
    matchCounts = i64x2.sub(matchCounts, i64x2.eq(v128.load(hashes), targetHashes))
  const tailMatchCount = u32((count & 1) === 1 && load<u64>(hashes) === targetHash)
  return ((i64x2.extract_lane(matchCounts, 0) + i64x2.extract_lane(matchCounts, 1)) as u32) + tailMatchCount
}

/**
 * Inserts the nonzero `hashes` up to `maxHash` into a set of `mask` + 1 slots, followed in memory by its size. Stops
 * once the set is more than half full; returns the number of hashes consumed.
 */
export function insertDistinctHashes(hashes: usize, count: usize, maxHash: u64, slots: usize, mask: usize): usize {
  const sizeAddress = slots + ((mask + 1) << 3)
  for (let index: usize = 0; index < count; index++) {
    const hash = load<u64>(hashes + (index << 3))
    if (hash - 1 >= maxHash) continue
    let slot = (hash as usize) & mask
    while (load<u64>(slots + (slot << 3)) !== hash && load<u64>(slots + (slot << 3)) !== 0) slot = (slot + 1) & mask
    if (load<u64>(slots + (slot << 3)) === hash) continue
    store<u64>(slots + (slot << 3), hash)
    addToCounter(sizeAddress, 1)
    if ((load<u32>(sizeAddress) as usize) > (mask + 1) >> 1) return index + 1
  }
  return count
}
