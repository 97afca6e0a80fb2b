// Decides whether a data file could contain a key. Keys and bounds are mapped to sort keys by a monotonic but lossy
// function. So a file may be read unnecessarily, but is never wrongly skipped.

import { compareAscending } from '../api/numbers.ts'
import { decodeBigEndian } from '../kernel/bytes.ts'
import type { Literal } from './literal.ts'
import { type ColumnType, NANOS_PER_UNIT } from './schema.ts'

/** Numbers as doubles, times in milliseconds, and strings as their bytes decoded as Latin-1. */
export type SortKey = number | string

export type KeyBounds = readonly [lower: SortKey, upper: SortKey]

export function getIntegerSortKey(type: ColumnType, value: bigint): number | undefined {
  switch (type.kind) {
    case 'integer':
      return Number(value)
    case 'decimal':
      return Number(`${value}e${-type.scale}`)
    case 'date':
      return Number(value) * (NANOS_PER_UNIT.day / NANOS_PER_UNIT.ms)
    case 'timestamp':
      return Number((value * BigInt(NANOS_PER_UNIT[type.unit])) / BigInt(NANOS_PER_UNIT.ms))
    default:
      return undefined
  }
}

/** Returns undefined for a UUID, since writers disagree on the order of UUIDs. */
export function getBytesSortKey(type: ColumnType, bytes: Buffer): SortKey | undefined {
  if (type.kind === 'decimal') return getIntegerSortKey(type, decodeBigEndian(bytes))
  return type.kind === 'string' && type.form !== 'uuid' ? bytes.toString('latin1') : undefined
}

export function createBounds(lower?: SortKey, upper?: SortKey): KeyBounds | undefined {
  return lower !== undefined && upper !== undefined && lower <= upper ? [lower, upper] : undefined
}

export function createConstantBounds(type: ColumnType, literal: Literal): KeyBounds | undefined {
  const sortKey =
    typeof literal === 'bigint'
      ? getIntegerSortKey(type, literal)
      : typeof literal === 'string'
        ? getBytesSortKey(type, Buffer.from(literal))
        : undefined
  return createBounds(sortKey, sortKey)
}

/** Returns the distinct bounds, sorted. Each boundary is one interval, as is each open range between or beyond them. */
export function collectBoundaries(fileBounds: readonly (KeyBounds | undefined)[]): SortKey[] {
  return [...new Set(fileBounds.flatMap((bounds) => bounds ?? []))].sort(compareAscending)
}

export function countIntervals(boundaries: readonly SortKey[]): number {
  return 2 * boundaries.length + 1
}

export function findIntervalIndex(boundaries: readonly SortKey[], sortKey: SortKey): number {
  let [low, high] = [0, boundaries.length]
  while (low < high) {
    const middle = (low + high) >>> 1
    if (boundaries[middle] < sortKey) low = middle + 1
    else high = middle
  }
  return 2 * low + Number(boundaries[low] === sortKey)
}
