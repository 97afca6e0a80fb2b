// The definition of equality: two cells are equal if these functions give them the same hash under the column's salt.
// Each value type has one canonical form and its own hash domain, so that values of different types differ.
// NULL hashes to 0, which lets a row hash be a plain sum over the cells that have a value.

import { OutputMode, ParseType } from '../constants'
import { maskFirstLanes } from '../simd'
import { encodeApproximation, normalizesTimes, originMicros, outputMode, truncationNanos } from './normalization'
import { profileTime } from './profile'

export const NULL_HASH: u64 = 0
/** Returned by a parser for text that is not of its parse type. */
export const PARSE_FAILED: u64 = 0
/** A value equal to its salt hashes to PARSE_FAILED, so even an arbitrary salt must be an improbable value. */
export const DEFAULT_SALT: u64 = 0x9e3779b97f4a7c15

// Domains are the fractional bits of the square roots of the first primes. Integers have no domain. The domains in
// hot loops are static data: see simd.ts.
export const FLOAT_DOMAIN: u64 = 0x6a09e667f3bcc908
export const FRACTION_DOMAIN = memory.data<u64>([0xbb67ae8584caa73b])
export const WIDE_NUMBER_DOMAIN: u64 = 0x3c6ef372fe94f82b
export const BOOLEAN_DOMAIN: u64 = 0xa54ff53a5f1d36f1
const BYTES_DOMAIN = memory.data<u64>([0x510e527fade682d1])
export const TIMESTAMP_DOMAIN: u64 = 0x9b05688c2b3e6c1f
const TIME_OF_DAY_DOMAIN: u64 = 0x1f83d9abfb41bd6b
export const DURATION_DOMAIN: u64 = 0x5be0cd19137e2179
const SUB_MICROSECOND_DOMAIN: u64 = 0xcbbb9d5dc1059ed8
const MICROS_OVERFLOW_DOMAIN: u64 = 0x629a292a367cd507
export const CALENDAR_INTERVAL_DOMAIN: u64 = 0x9159015a3070dd17

const CANONICAL_NANS = memory.data<u64>([0x7ff8000000000000, 0x7ff8000000000000], 16)
export const MICROS_PER_DAY: i64 = 86400000000
const MAX_MILLIS_AS_MICROS: i64 = 9223372036854775

const MULTIPLIERS = memory.data<u64>([0xbf58476d1ce4e5b9, 0x94d049bb133111eb])

/** A bijection in which every input bit flips about half of the output bits (Stafford's "Mix13" constants). */
export function mixBits(value: u64): u64 {
  const first = (value ^ (value >> 30)) * load<u64>(MULTIPLIERS)
  const second = (first ^ (first >> 27)) * load<u64>(MULTIPLIERS, 8)
  return second ^ (second >> 31)
}

/** Applies `mixBits` to both lanes. The multiplications are scalar, since SIMD has no fast 64-bit multiply. */
export function mixLanes(values: v128): v128 {
  const first = v128.xor(values, i64x2.shr_u(values, 30))
  const low = (i64x2.extract_lane(first, 0) as u64) * load<u64>(MULTIPLIERS)
  const high = (i64x2.extract_lane(first, 1) as u64) * load<u64>(MULTIPLIERS)
  const second = i64x2.replace_lane(
    i64x2.splat((low ^ (low >> 27)) * load<u64>(MULTIPLIERS, 8)),
    1,
    (high ^ (high >> 27)) * load<u64>(MULTIPLIERS, 8),
  )
  return v128.xor(second, i64x2.shr_u(second, 31))
}

export function getHashDomain(parseType: ParseType): u64 {
  if (parseType === ParseType.Number) return 0
  if (parseType === ParseType.Timestamp) return TIMESTAMP_DOMAIN
  if (parseType === ParseType.TimeOfDay) return TIME_OF_DAY_DOMAIN
  return parseType === ParseType.Duration ? DURATION_DOMAIN : BOOLEAN_DOMAIN
}

export function hashWord(word: u64, salt: u64): u64 {
  return mixBits(word ^ salt)
}

export function hashTwoWords(first: u64, second: u64, salt: u64): u64 {
  return mixBits(mixBits(first ^ salt) + second)
}

/** Maps every NaN to one bit pattern, and -0 to 0 (by adding zero). */
export function canonicalizeFloats(values: v128): v128 {
  return v128.bitselect(f64x2.add(values, f64x2.splat(0)), v128.load(CANONICAL_NANS), f64x2.eq(values, values))
}

export function hashNan(salt: u64): u64 {
  return hashWord(load<u64>(CANONICAL_NANS), salt ^ FLOAT_DOMAIN)
}

/** `value` must not be NaN. */
export function hashFloat(value: f64, salt: u64): u64 {
  return hashWord(reinterpret<u64>(value + 0.0), salt ^ FLOAT_DOMAIN)
}

/** A bijection in both `accumulator` and the word at `address`, modelled on the XXH64 round. */
function absorbWord(accumulator: u64, address: usize): u64 {
  return rotl<u64>(accumulator + load<u64>(address) * load<u64>(MULTIPLIERS), 31) * load<u64>(MULTIPLIERS, 8)
}

/** Uses two accumulators. The last 16 bytes may overlap the preceding ones, which avoids a branch on the tail. */
function hashLongBytes(start: usize, end: usize, salt: u64): u64 {
  let evenAccumulator = salt
  let oddAccumulator = ~salt
  for (let address = start; address < end - 16; address += 16) {
    evenAccumulator = inline.always(absorbWord(evenAccumulator, address))
    oddAccumulator = inline.always(absorbWord(oddAccumulator, address + 8))
  }
  const tailHash = inline.always(absorbWord(oddAccumulator, end - 8)) + ((end - start) as u64)
  return inline.always(hashTwoWords(inline.always(absorbWord(evenAccumulator, end - 16)), tailHash, salt))
}

export function hashBytes(start: usize, end: usize, salt: u64): u64 {
  const length = end - start
  if (length >= 16) return hashLongBytes(start, end, salt ^ load<u64>(BYTES_DOMAIN))
  // `length` is unpredictable, so this path is branchless. `length` is stored in the 16th byte.
  const bytes = v128.and(v128.load(start), maskFirstLanes(length))
  const second = (i64x2.extract_lane(bytes, 1) as u64) | ((length as u64) << 56)
  return hashTwoWords(i64x2.extract_lane(bytes, 0) as u64, second, salt ^ load<u64>(BYTES_DOMAIN))
}

function hashMicrosSlowPath(micros: i64, nanos: u32, salt: u64): u64 {
  if (normalizesTimes !== 0) {
    if (outputMode === OutputMode.Time) return encodeApproximation(getNanosSinceOrigin(micros, nanos))
    if (outputMode === OutputMode.TimeOfDay)
      return encodeApproximation(
        ((((micros % MICROS_PER_DAY) + MICROS_PER_DAY) % MICROS_PER_DAY) * 1000 + (nanos as i64)) as f64,
      )
    if (truncationNanos > 1) nanos = 0
    const remainder =
      truncationNanos === 1000000 ? micros % 1000 : truncationNanos === 1000000000 ? micros % 1000000 : 0
    micros -= remainder + ((remainder >> 63) & ((truncationNanos / 1000) as i64))
    if (outputMode === OutputMode.Profile) inline.always(profileTime(micros, nanos))
  }
  if (nanos === 0) return hashWord(micros as u64, salt)
  return hashTwoWords(micros as u64, nanos as u64, salt ^ SUB_MICROSECOND_DOMAIN)
}

/** Exact within a hundred days of the origin. Halving first keeps the difference from overflowing. */
function getNanosSinceOrigin(micros: i64, nanos: u32): f64 {
  const halfDifference = ((micros >> 1) - (originMicros >> 1)) as f64
  return halfDifference * 2000 + ((((micros & 1) - (originMicros & 1)) * 1000 + (nanos as i64)) as f64)
}

/** Hashes an instant or a duration. `salt` includes the domain, and `nanos` is 0 to 999. */
export function hashMicros(micros: i64, nanos: u32, salt: u64): u64 {
  if ((nanos | normalizesTimes) === 0) return hashWord(micros as u64, salt)
  return hashMicrosSlowPath(micros, nanos, salt)
}

export function hashMillis(millis: i64, salt: u64): u64 {
  if (millis <= MAX_MILLIS_AS_MICROS && millis >= -MAX_MILLIS_AS_MICROS)
    return inline.always(hashMicros(millis * 1000, 0, salt))
  if (outputMode === OutputMode.Profile) profileTime(millis > 0 ? i64.MAX_VALUE : -i64.MAX_VALUE, 0)
  return outputMode === OutputMode.Time
    ? encodeApproximation((millis as f64) * 1e6)
    : hashWord(millis as u64, salt ^ MICROS_OVERFLOW_DOMAIN)
}

/** Hashes `micros` plus `nanos`, which may have any magnitude and sign. */
export function hashNanos(micros: i64, nanos: i64, salt: u64): u64 {
  const wholeMicros = nanos / 1000
  const remainder = nanos - wholeMicros * 1000
  const borrow = remainder >> 63
  return hashMicros(micros + wholeMicros + borrow, (remainder + (borrow & 1000)) as u32, salt)
}

export function addHash(sums: usize, index: usize, hash: u64): void {
  const sum = sums + (index << 3)
  store<u64>(sum, load<u64>(sum) + hash)
}
