// Computes the reported metrics from a column's profile.
import { type Decimal, divideDecimals, multiplyDecimals, parseDecimal, subtractDecimals } from '../../kernel/decimal.ts'
import type { ColumnProfile, NumericSummary } from '../../plan/profile/profile.ts'

const SIGNIFICANT_DIGITS = 15

export interface Metric {
  readonly value?: Decimal
  /** In nanoseconds. Set instead of `value`. */
  readonly time?: bigint
  readonly isEstimate?: boolean
  /** Whether the metric can reveal a cell's value, so that `--mask` applies to it. */
  readonly isSensitive?: boolean
}

export type MetricGroup = 'numbers' | 'nonFinite' | 'times' | 'booleans' | 'text' | 'nested' | 'unparsed'

function toDecimal(count: number): Decimal {
  return { coefficient: BigInt(count), exponent: 0 }
}

function createCountMetric(count: number): Metric {
  return { value: toDecimal(count) }
}

function createRatioMetric(numerator: number, denominator: number): Metric {
  return {
    value:
      denominator > 0 ? divideDecimals(toDecimal(numerator), toDecimal(denominator), SIGNIFICANT_DIGITS) : undefined,
  }
}

/** Returns the sample standard deviation, like SQL's `stddev`. */
function computeStandardDeviation({ count, sums }: NumericSummary): Decimal | undefined {
  if (count < 2 || !sums) return undefined
  const scaledVariance = subtractDecimals(
    multiplyDecimals(sums[1], toDecimal(count)),
    multiplyDecimals(sums[0], sums[0]),
  )
  const { coefficient, exponent } = divideDecimals(
    scaledVariance,
    multiplyDecimals(toDecimal(count), toDecimal(count - 1)),
    2 * SIGNIFICANT_DIGITS,
  )
  const root = parseDecimal(
    Math.sqrt(Number(coefficient) * 10 ** (exponent & 1)).toPrecision(SIGNIFICANT_DIGITS),
  ) as Decimal
  return { ...root, exponent: root.exponent + (exponent >> 1) }
}

/** Infinities affect only `min` and `max`. */
function computeNumericMetrics({
  numbers,
  negativeInfinityCount,
  positiveInfinityCount,
}: ColumnProfile): Record<string, Metric> {
  const createInfinity = (count: number, coefficient: bigint): Decimal | undefined =>
    count > 0 ? { coefficient, exponent: Number.POSITIVE_INFINITY } : undefined
  const values = {
    min: createInfinity(negativeInfinityCount, -1n) ?? numbers?.min ?? createInfinity(positiveInfinityCount, 1n),
    max: createInfinity(positiveInfinityCount, 1n) ?? numbers?.max ?? createInfinity(negativeInfinityCount, -1n),
    sum: numbers?.sums?.[0],
    mean: numbers?.sums && divideDecimals(numbers.sums[0], toDecimal(numbers.count), SIGNIFICANT_DIGITS),
    stddev: numbers && computeStandardDeviation(numbers),
  }
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value, isSensitive: true }]))
}

function createDistinctMetric({ distinct }: ColumnProfile): Metric {
  return distinct
    ? { ...createCountMetric(distinct.hashes.length * 2 ** distinct.level), isEstimate: distinct.level > 0 }
    : {}
}

function computeGroupMetrics(group: MetricGroup, profile: ColumnProfile): Record<string, Metric> {
  const {
    nanCount,
    negativeInfinityCount,
    positiveInfinityCount,
    timeRange,
    trueCount,
    falseCount,
    textCount,
    emptyCount,
    characterCount,
    lengthRange,
  } = profile
  switch (group) {
    case 'numbers':
      return computeNumericMetrics(profile)
    case 'nonFinite':
      return {
        nan: createCountMetric(nanCount),
        infinite: createCountMetric(negativeInfinityCount + positiveInfinityCount),
      }
    case 'times':
      return {
        earliest: { time: timeRange?.[0], isSensitive: true },
        latest: { time: timeRange?.[1], isSensitive: true },
        distinct: createDistinctMetric(profile),
      }
    case 'booleans':
      return { true: createCountMetric(trueCount), false: createCountMetric(falseCount) }
    case 'text':
      return {
        distinct: createDistinctMetric(profile),
        empty: createCountMetric(emptyCount),
        min_length: lengthRange ? createCountMetric(lengthRange[0]) : {},
        max_length: lengthRange ? createCountMetric(lengthRange[1]) : {},
        mean_length: createRatioMetric(characterCount, textCount),
      }
    case 'nested':
      return { distinct: createDistinctMetric(profile) }
    case 'unparsed':
      return { odd: createCountMetric(textCount) }
  }
}

export function computeMetrics(
  profile: ColumnProfile,
  rowCount: number,
  groups: readonly MetricGroup[],
): Record<string, Metric> {
  const commonMetrics = {
    rows: createCountMetric(rowCount),
    nulls: createCountMetric(profile.nullCount),
    fill_rate: createRatioMetric(rowCount - profile.nullCount, rowCount),
  }
  return Object.assign(commonMetrics, ...groups.map((group) => computeGroupMetrics(group, profile)))
}
