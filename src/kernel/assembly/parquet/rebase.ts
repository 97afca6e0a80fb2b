// Rebases dates and timestamps from the hybrid calendar, which is Julian before 1582-10-15, to the proleptic Gregorian
// calendar. The year, month, day and local time of day stay the same, so the count since the epoch changes.

import { GREGORIAN_START_DAY, REBASE_END_SECOND } from '../constants'
import { MICROS_PER_DAY } from '../hash/canonical'
import { INT96_BYTES, JULIAN_DAY_OF_EPOCH } from '../hash/typed-cells'
import { floorDivide } from '../text/format-values'

const SECONDS_PER_DAY: i64 = 86400
const MICROS_PER_SECOND: i64 = 1000000
/** Days from 1 March of the Julian year 0 to 1970-01-01. */
const JULIAN_MARCH_EPOCH_DAYS: i64 = 719470
const DAYS_PER_FOUR_YEARS: i64 = 1461
const TRANSITION_BYTES: usize = 16

/** Returns the days to add to `day`. A 29 February that only the Julian calendar has becomes 1 March. */
function getDayShift(day: i64): i64 {
  if (day >= GREGORIAN_START_DAY) return 0
  // The year starts on 1 March, so that a leap day is its last.
  const year = floorDivide(4 * (day + JULIAN_MARCH_EPOCH_DAYS) + 3, DAYS_PER_FOUR_YEARS)
  return 2 - floorDivide(year, 100) + floorDivide(year, 400)
}

/**
 * Returns the seconds to add to the instant `second`. `zone` holds i64s: the UTC offset of the hybrid local time, then
 * pairs of a Gregorian local second and the UTC offset from then on. The pairs descend to a start of i64.MIN_VALUE.
 */
function getSecondShift(second: i64, zone: usize): i64 {
  if (second >= REBASE_END_SECOND) return 0
  const hybridLocalSecond = second + load<i64>(zone)
  const localSecond = hybridLocalSecond + getDayShift(floorDivide(hybridLocalSecond, SECONDS_PER_DAY)) * SECONDS_PER_DAY
  let transition = zone + 8
  while (localSecond < load<i64>(transition)) transition += TRANSITION_BYTES
  return localSecond - load<i64>(transition, 8) - second
}

/** Wraps as `hashInt96Timestamps` does. */
function loadInt96Micros(value: usize): i64 {
  return ((load<i32>(value, 8) as i64) - JULIAN_DAY_OF_EPOCH) * MICROS_PER_DAY + floorDivide(load<i64>(value), 1000)
}

export function hasWordBelow(values: usize, count: usize, limit: i64): bool {
  for (const end = values + (count << 3); values < end; values += 8) if (load<i64>(values) < limit) return true
  return false
}

export function hasInt96Below(values: usize, count: usize, limitMicros: i64): bool {
  for (const end = values + count * INT96_BYTES; values < end; values += INT96_BYTES)
    if (inline.always(loadInt96Micros(values)) < limitMicros) return true
  return false
}

export function rebaseDates(values: usize, count: usize, out: usize): void {
  for (const end = values + (count << 3); values < end; values += 8, out += 8)
    store<i64>(out, load<i64>(values) + getDayShift(load<i64>(values)))
}

export function rebaseTimestamps(values: usize, count: usize, unitsPerSecond: i64, zone: usize, out: usize): void {
  for (const end = values + (count << 3); values < end; values += 8, out += 8) {
    const value = load<i64>(values)
    store<i64>(out, value + getSecondShift(floorDivide(value, unitsPerSecond), zone) * unitsPerSecond)
  }
}

export function rebaseInt96Timestamps(values: usize, count: usize, zone: usize, out: usize): void {
  for (const end = values + count * INT96_BYTES; values < end; values += INT96_BYTES, out += INT96_BYTES) {
    const storedMicros = loadInt96Micros(values)
    const micros = storedMicros + getSecondShift(floorDivide(storedMicros, MICROS_PER_SECOND), zone) * MICROS_PER_SECOND
    const day = floorDivide(micros, MICROS_PER_DAY)
    const nanosOfMicro = load<i64>(values) - floorDivide(load<i64>(values), 1000) * 1000
    store<i64>(out, (micros - day * MICROS_PER_DAY) * 1000 + nanosOfMicro)
    store<i32>(out, (day + JULIAN_DAY_OF_EPOCH) as i32, 8)
  }
}
