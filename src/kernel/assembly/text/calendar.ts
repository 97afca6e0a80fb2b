// Converts dates in the years 1 to 9999 to days since 1970 with two lookup tables. Dates dominate timestamp parsing.
import { monthTable, yearTable } from '../memory'

export const INVALID_TIME: i32 = i32.MIN_VALUE

const YEAR_COUNT: u32 = 10000
/** Days from 0001-01-01 to 1970-01-01. */
const EPOCH_DAYS: i32 = 719162
const DAYS_IN_MONTH = memory.data<u8>([0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
/** The month table has three rows, indexed by any two-digit month: common years, leap years and the year 0. */
const MONTH_TABLE_STRIDE: u32 = 128
const INVALID_YEAR_ROW: i32 = 2

/** A year entry is first epoch day × 4 + month table row. A month entry is first day of year × 256 + length. */
export function initCalendarTables(): void {
  store<i32>(yearTable, INVALID_YEAR_ROW)
  for (let year: u32 = 1, day = -EPOCH_DAYS; year < YEAR_COUNT; year++) {
    const leapDayCount = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0) ? 1 : 0
    store<i32>(yearTable + (year << 2), (day << 2) | leapDayCount)
    day += 365 + leapDayCount
  }
  for (let leapDayCount: u32 = 0; leapDayCount < 2; leapDayCount++) {
    for (let month: u32 = 1, day: u32 = 0; month <= 12; month++) {
      const monthLength = (load<u8>(DAYS_IN_MONTH + month) as u32) + (month === 2 ? leapDayCount : 0)
      store<u32>(monthTable + ((leapDayCount * MONTH_TABLE_STRIDE + month) << 2), (day << 8) | monthLength)
      day += monthLength
    }
  }
}

/** Returns days since 1970, or INVALID_TIME. `year` must have at most four digits, and `month` at most two. */
export function getEpochDay(year: u32, month: u32, day: u32): i32 {
  const yearEntry = load<i32>(yearTable + (year << 2))
  const monthEntry = load<u32>(monthTable + ((((yearEntry as u32) & 3) * MONTH_TABLE_STRIDE + month) << 2))
  if (day - 1 >= (monthEntry & 0xff)) return INVALID_TIME
  return (yearEntry >> 2) + (((monthEntry >> 8) + day - 1) as i32)
}
