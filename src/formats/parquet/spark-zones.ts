// Rebasing keeps a timestamp's local time in the writer's zone. Before 1900, java.util.TimeZone, the writer, applies
// the zone's modern standard offset, whereas java.time, the reader, applies the historical one (local mean time).

import { quoteString } from '../../api/format.ts'
import { REBASE_END_SECOND } from '../../kernel/assembly/constants.ts'
import { FormatError } from '../../table/format-error.ts'

/** Spark rebases by a precomputed table, whose standard offsets are those of this year. */
const STANDARD_OFFSET_YEAR = 2022
const SECONDS_PER_DAY = 86_400
const MIN_INT64 = -(2n ** 63n)

/** Zones whose offsets in Spark or Java differ from those in the current tz database. */
const REVISED_ZONES = new Set(
  Object.entries({
    '': 'CET EET EST HST MET MST WET',
    'Africa/': 'Blantyre Bujumbura Casablanca El_Aaiun Gaborone Harare Kigali Lubumbashi Lusaka Maputo Windhoek',
    'America/': 'Matamoros Nipigon Rainy_River Thunder_Bay Yellowknife',
    'Antarctica/': 'Casey Vostok',
    'Asia/': 'Choibalsan Manila',
    'Europe/': 'Uzhgorod Zaporozhye',
  }).flatMap(([area, locations]) => locations.split(' ').map((location) => area + location)),
)

const offsetsByZone = new Map<string, BigInt64Array>()

function createRebaseError(reason: string): FormatError {
  return new FormatError(
    `a timestamp before 1900 cannot be rebased from Spark's legacy calendar, because ${reason}`,
    "rewrite the file with Spark in the writer's time zone, with spark.sql.parquet.datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED, or exclude the column with --ignore-columns",
  )
}

/** java.util.TimeZone parses a fixed offset only after `GMT`, and falls back to UTC for Spark's other notations. */
function toTemporalZoneId(javaZoneId: string): string {
  const [, sign, hours, minutes = '00'] = /^GMT([+-])(\d\d?)(?::?(\d\d))?$/.exec(javaZoneId) ?? []
  if (sign) return `${sign}${hours.padStart(2, '0')}:${minutes}`
  return /^(Z|UT|(UTC?)?[+-][\d:]+)$/.test(javaZoneId) ? 'UTC' : javaZoneId
}

function getOffsetSeconds({ offsetNanoseconds }: Temporal.ZonedDateTime): number {
  return offsetNanoseconds / 1e9
}

function computeZoneOffsets(timeZone: string): BigInt64Array {
  const getMonthStart = (year: number, month: number): Temporal.ZonedDateTime =>
    Temporal.ZonedDateTime.from({ timeZone, year, month, day: 1 })
  const standardOffset = Math.min(
    ...[1, 7].map((month) => getOffsetSeconds(getMonthStart(STANDARD_OFFSET_YEAR, month))),
  )
  const initialTime = getMonthStart(1, 1)
  const transitions = [MIN_INT64, BigInt(getOffsetSeconds(initialTime))]
  for (
    let transition = initialTime.getTimeZoneTransition('next');
    transition;
    transition = transition.getTimeZoneTransition('next')
  ) {
    const [second, offset] = [transition.epochMilliseconds / 1000, getOffsetSeconds(transition)]
    if (second > REBASE_END_SECOND + 2 * SECONDS_PER_DAY) break
    // As in Spark, a local time in an overlap takes the offset after the transition, and in a gap the offset before.
    transitions.unshift(BigInt(second + offset), BigInt(offset))
  }
  return BigInt64Array.of(BigInt(standardOffset), ...transitions)
}

/** Returns the offsets of `timeZone` in the layout that the kernel's `getSecondShift` takes. */
export function getZoneOffsets(timeZone?: string): BigInt64Array {
  if (!timeZone)
    throw createRebaseError("the footer does not record the writer's time zone (org.apache.spark.timeZone)")
  if (REVISED_ZONES.has(timeZone))
    throw createRebaseError(`Spark's offsets for the time zone ${quoteString(timeZone)} differ from the tz database`)
  try {
    return offsetsByZone.getOrInsertComputed(timeZone, () => computeZoneOffsets(toTemporalZoneId(timeZone)))
  } catch (error) {
    throw error instanceof RangeError
      ? createRebaseError(`the time zone ${quoteString(timeZone)} is not in the tz database`)
      : error
  }
}
