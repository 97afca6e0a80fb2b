// Hashes columns whose type is declared. Each function adds one hash per value to `sums`.

import { NORMALIZE_NUMBER_FLAG, OutputMode, ParseType } from '../constants'
import { getSpanEnd, getSpanStart } from '../memory'
import {
  addHash,
  BOOLEAN_DOMAIN,
  CALENDAR_INTERVAL_DOMAIN,
  canonicalizeFloats,
  DURATION_DOMAIN,
  FLOAT_DOMAIN,
  getHashDomain,
  hashMicros,
  hashMillis,
  hashNanos,
  hashTwoWords,
  MICROS_PER_DAY,
  mixLanes,
  TIMESTAMP_DOMAIN,
} from './canonical'
import { normalizesTimes, outputMode } from './normalization'
import { normalizeExactDecimal, normalizeFloat } from './normalize-numbers'
import { hashBigEndian, hashSigned, hashUnsigned } from './numbers'
import { profileInterval } from './profile'

export const JULIAN_DAY_OF_EPOCH: i64 = 2440588
export const INT96_BYTES: usize = 12
const MAX_DAYS_AS_NANOS: i64 = 106750

function loadWord(values: usize, index: usize): i64 {
  return load<i64>(values + (index << 3))
}

function addHashPair(sums: usize, hashes: v128): void {
  v128.store(sums, i64x2.add(v128.load(sums), hashes))
}

function hashPair(values: usize, areFloats: bool, salts: v128): v128 {
  const words = v128.load(values)
  return inline.always(mixLanes(v128.xor(areFloats ? canonicalizeFloats(words) : words, salts)))
}

/** Hashes floats, or values that are already in canonical form. This is the hottest loop of a Parquet diff. */
function hashPlainValues(values: usize, count: usize, areFloats: bool, salt: u64, sums: usize): void {
  const salts = i64x2.splat(salt)
  const end = values + (count << 3)
  for (; values + 32 <= end; values += 32, sums += 32) {
    const first = inline.always(hashPair(values, areFloats, salts))
    const second = inline.always(hashPair(values + 16, areFloats, salts))
    addHashPair(sums, first)
    addHashPair(sums + 16, second)
  }
  for (; values < end; values += 8, sums += 8)
    addHash(sums, 0, i64x2.extract_lane(hashPair(values, areFloats, salts), 0) as u64)
}

function hashWords(values: usize, count: usize, salt: u64, sums: usize): void {
  inline.always(hashPlainValues(values, count, false, salt, sums))
}

export function hashBooleans(values: usize, count: usize, salt: u64, sums: usize): void {
  hashWords(values, count, salt ^ BOOLEAN_DOMAIN, sums)
}

/** Hashes signed 64-bit integers, divided by 10^`scale`. */
export function hashIntegers(values: usize, count: usize, scale: i32, numberRule: i32, salt: u64, sums: usize): void {
  if (scale === 0 && numberRule === 0) {
    hashWords(values, count, salt, sums)
    return
  }
  for (let index: usize = 0; index < count; index++) {
    const value = loadWord(values, index)
    const hash =
      numberRule === NORMALIZE_NUMBER_FLAG
        ? inline.always(normalizeExactDecimal(value < 0, abs<i64>(value) as u64, -scale, salt))
        : hashSigned(value, -scale, numberRule, salt)
    addHash(sums, index, hash)
  }
}

export function hashUnsignedIntegers(values: usize, count: usize, numberRule: i32, salt: u64, sums: usize): void {
  for (let index: usize = 0; index < count; index++)
    addHash(sums, index, hashUnsigned(loadWord(values, index) as u64, numberRule, salt))
}

/** Hashes spans of big-endian integers, divided by 10^`scale`. An empty span is zero. */
export function hashWideDecimals(
  spans: usize,
  count: usize,
  scale: i32,
  numberRule: i32,
  salt: u64,
  sums: usize,
): void {
  for (let index: usize = 0; index < count; index++) {
    const start = getSpanStart(spans + (index << 3))
    const end = getSpanEnd(spans + (index << 3))
    addHash(
      sums,
      index,
      start === end ? hashSigned(0, 0, numberRule, salt) : hashBigEndian(start, end, -scale, numberRule, salt),
    )
  }
}

export function hashFloats(values: usize, count: usize, numberRule: i32, salt: u64, sums: usize): void {
  if ((numberRule & NORMALIZE_NUMBER_FLAG) === 0) {
    inline.always(hashPlainValues(values, count, true, salt ^ FLOAT_DOMAIN, sums))
    return
  }
  for (let index: usize = 0; index < count; index++)
    addHash(
      sums,
      index,
      inline.always(normalizeFloat(load<f64>(values + (index << 3)), numberRule ^ NORMALIZE_NUMBER_FLAG, salt)),
    )
}

/** Hashes timestamps, times of day or durations, in units of `unitNanos` nanoseconds. */
export function hashTimes(
  values: usize,
  count: usize,
  parseType: ParseType,
  unitNanos: f64,
  columnSalt: u64,
  sums: usize,
): void {
  const salt = columnSalt ^ getHashDomain(parseType)
  if (unitNanos === 1000 && normalizesTimes === 0) {
    hashWords(values, count, salt, sums)
  } else if (unitNanos === 1000) {
    for (let index: usize = 0; index < count; index++)
      addHash(sums, index, hashMicros(loadWord(values, index), 0, salt))
  } else if (unitNanos === 1) {
    for (let index: usize = 0; index < count; index++) addHash(sums, index, hashNanos(0, loadWord(values, index), salt))
  } else {
    const unitMillis = (unitNanos / 1e6) as i64
    for (let index: usize = 0; index < count; index++)
      addHash(sums, index, hashMillis(loadWord(values, index) * unitMillis, salt))
  }
}

/** A value is nanoseconds of the day, then a Julian day. Microseconds wrap, to reverse Spark's own i64 overflow. */
export function hashInt96Timestamps(values: usize, count: usize, salt: u64, sums: usize): void {
  for (let index: usize = 0; index < count; index++) {
    const value = values + index * INT96_BYTES
    const midnightMicros = ((load<i32>(value, 8) as i64) - JULIAN_DAY_OF_EPOCH) * MICROS_PER_DAY
    addHash(sums, index, hashNanos(midnightMicros, load<i64>(value), salt ^ TIMESTAMP_DOMAIN))
  }
}

/** Writes nanoseconds since the epoch; false unless all fit in 64 bits, which span the years 1678 to 2261. */
export function convertInt96ToNanos(values: usize, count: usize, out: usize): bool {
  for (const end = out + (count << 3); out < end; out += 8, values += INT96_BYTES) {
    const days = (load<i32>(values, 8) as i64) - JULIAN_DAY_OF_EPOCH
    if (abs<i64>(days) > MAX_DAYS_AS_NANOS || load<u64>(values) >= ((1000 * MICROS_PER_DAY) as u64)) return false
    store<i64>(out, days * 1000 * MICROS_PER_DAY + load<i64>(values))
  }
  return true
}

/** Hashes spans of months, days and milliseconds. Months and days have no fixed length, so are never converted. */
export function hashInterval(months: u32, days: u32, millis: u32, salt: u64): u64 {
  if ((months | days) === 0) return hashMillis(millis as i64, salt ^ DURATION_DOMAIN)
  if (outputMode === OutputMode.Profile) profileInterval(months, days, millis as u64)
  return hashTwoWords((months as u64) | ((days as u64) << 32), millis as u64, salt ^ CALENDAR_INTERVAL_DOMAIN)
}

export function hashIntervals(spans: usize, count: usize, salt: u64, sums: usize): void {
  for (let index: usize = 0; index < count; index++) {
    const value = getSpanStart(spans + (index << 3))
    addHash(sums, index, hashInterval(load<u32>(value), load<u32>(value, 4), load<u32>(value, 8), salt))
  }
}

/** Adds the hash of each value's dictionary entry. */
export function addDictionaryHashes(hashes: usize, indices: usize, count: usize, sums: usize): void {
  const end = indices + (count << 2)
  for (; indices + 8 <= end; indices += 8, sums += 16) {
    const indexPair = load<u64>(indices)
    addHashPair(
      sums,
      i64x2.replace_lane(
        i64x2.splat(loadWord(hashes, indexPair as usize)),
        1,
        loadWord(hashes, (indexPair >> 32) as usize),
      ),
    )
  }
  if (indices < end) addHash(sums, 0, loadWord(hashes, load<u32>(indices)) as u64)
}

/** Adds each of `hashes` to the element of `sums` at its index in `rowIndices`. */
export function scatterAddHashes(hashes: usize, rowIndices: usize, count: usize, sums: usize): void {
  for (let index: usize = 0; index < count; index++)
    addHash(sums, load<u32>(rowIndices + (index << 2)), loadWord(hashes, index) as u64)
}
