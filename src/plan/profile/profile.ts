// The aggregates of one side of a column. Sums are exact, so a profile does not depend on the order of the rows.

import { MAX_DECIMAL_SCALE } from '../../api/limits.ts'
import { addDecimals, compareDecimals, type Decimal, multiplyDecimals, parseDecimal } from '../../kernel/decimal.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import { type DistinctSample, mergeDistinctSamples } from './distinct.ts'

export interface NumericSummary {
  readonly count: number
  readonly min: Decimal
  readonly max: Decimal
  /** Absent if some number's exponent exceeds ±MAX_DECIMAL_SCALE. */
  readonly sums?: readonly [values: Decimal, squares: Decimal]
}

const COUNT_FIELDS = [
  'nullCount',
  'nanCount',
  'negativeInfinityCount',
  'positiveInfinityCount',
  'textCount',
  'emptyCount',
  'characterCount',
  'trueCount',
  'falseCount',
] as const

export interface ColumnProfile extends Record<(typeof COUNT_FIELDS)[number], number> {
  readonly numbers?: NumericSummary
  readonly lengthRange?: readonly [min: number, max: number]
  /** In nanoseconds. */
  readonly timeRange?: readonly [earliest: bigint, latest: bigint]
  readonly distinct?: DistinctSample
}

function mergeOptional<Value>(
  a: Value | undefined,
  b: Value | undefined,
  merge: (a: Value, b: Value) => Value,
): Value | undefined {
  return a && b ? merge(a, b) : (a ?? b)
}

function createNumericSummary(value: Decimal): NumericSummary {
  return {
    count: 1,
    min: value,
    max: value,
    sums: Math.abs(value.exponent) <= MAX_DECIMAL_SCALE ? [value, multiplyDecimals(value, value)] : undefined,
  }
}

export function mergeNumericSummaries(first?: NumericSummary, second?: NumericSummary): NumericSummary | undefined {
  return mergeOptional(first, second, (a, b) => ({
    count: a.count + b.count,
    min: compareDecimals(a.min, b.min) <= 0 ? a.min : b.min,
    max: compareDecimals(a.max, b.max) >= 0 ? a.max : b.max,
    sums: a.sums && b.sums && [addDecimals(a.sums[0], b.sums[0]), addDecimals(a.sums[1], b.sums[1])],
  }))
}

/** Adds the numbers that were too wide for the kernel's bins to `summary`, and removes them from `kernel`. */
export function mergeWideNumbers({ wideNumbers }: Kernel, summary?: NumericSummary): NumericSummary | undefined {
  return wideNumbers
    .splice(0)
    .map((text) => createNumericSummary(parseDecimal(text) as Decimal))
    .reduce(mergeNumericSummaries, summary)
}

function mergeRanges<Bound extends number | bigint>(
  a: readonly [Bound, Bound],
  b: readonly [Bound, Bound],
): readonly [Bound, Bound] {
  return [(a[0] < b[0] ? a : b)[0], (a[1] > b[1] ? a : b)[1]]
}

export function mergeProfiles(a: ColumnProfile, b: ColumnProfile): ColumnProfile {
  return {
    ...(Object.fromEntries(COUNT_FIELDS.map((name) => [name, a[name] + b[name]])) as Record<
      (typeof COUNT_FIELDS)[number],
      number
    >),
    numbers: mergeNumericSummaries(a.numbers, b.numbers),
    lengthRange: mergeOptional(a.lengthRange, b.lengthRange, mergeRanges),
    timeRange: mergeOptional(a.timeRange, b.timeRange, mergeRanges),
    distinct: mergeOptional(a.distinct, b.distinct, mergeDistinctSamples),
  }
}
