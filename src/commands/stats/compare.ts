import { formatDuration, formatSigned } from '../../api/format.ts'
import type { Statistic } from '../../api/results.ts'
import { mapSides, type Sides } from '../../api/sides.ts'
import type { Arena } from '../../kernel/arena.ts'
import { ParseType } from '../../kernel/assembly/constants.ts'
import {
  canSubtract,
  compareDecimals,
  type Decimal,
  divideDecimals,
  formatDecimal,
  getAbsoluteValue,
  subtractDecimals,
} from '../../kernel/decimal.ts'
import { BOOLEAN_PARSE_TYPES, isParsedAsJson, TIME_PARSE_TYPES } from '../../plan/cell-rule.ts'
import type { PlannedColumn } from '../../plan/plan.ts'
import type { ColumnProfile } from '../../plan/profile/profile.ts'
import { isWithinTolerance, type Tolerance } from '../../plan/tolerance.ts'
import { formatColumn } from '../../table/cell-text.ts'
import { visitConstant } from '../../table/literal.ts'
import { type ColumnType, hasForm } from '../../table/schema.ts'
import { maskValue } from '../../table/value-mask.ts'
import { computeMetrics, type Metric, type MetricGroup } from './metrics.ts'

const PERCENT_DIGITS = 4

/** Selects the metric groups from the column's parse types and from the kinds of value in its profiles. */
function selectMetricGroups(column: PlannedColumn, { left, right }: Sides<ColumnProfile>): MetricGroup[] {
  const rules = [column.left, column.right]
  const hasParseType = (...parseTypes: ParseType[]): boolean =>
    rules.some(({ parseType }) => parseTypes.includes(parseType))
  const hasValues = (getCount: (profile: ColumnProfile) => unknown): boolean =>
    Boolean(getCount(left) || getCount(right))
  const isTyped = !hasParseType(ParseType.Text) && !rules.some(isParsedAsJson)
  const isOpaque = rules.some(
    (rule) => isParsedAsJson(rule) || hasForm(rule.type, 'uuid') || hasForm(rule.type, 'binary'),
  )
  const isSelected: Record<MetricGroup, boolean> = {
    numbers: hasParseType(ParseType.Number) || hasValues(({ numbers }) => numbers),
    nonFinite: hasValues(
      ({ nanCount, negativeInfinityCount, positiveInfinityCount }) =>
        nanCount + negativeInfinityCount + positiveInfinityCount,
    ),
    times: hasParseType(...TIME_PARSE_TYPES),
    booleans: hasParseType(...BOOLEAN_PARSE_TYPES) || hasValues(({ trueCount, falseCount }) => trueCount + falseCount),
    text: !isTyped && !isOpaque && hasValues(({ textCount }) => textCount),
    nested: false,
    unparsed: isTyped && !isOpaque && hasValues(({ textCount }) => textCount),
  }
  const groups = (Object.keys(isSelected) as MetricGroup[]).filter((group) => isSelected[group])
  return isOpaque || groups.length === 0 ? [...groups, 'nested'] : groups
}

function formatTime(arena: Arena, { left, right }: PlannedColumn, nanos: bigint): string {
  const isInstant = [left, right].some(({ parseType }) => parseType === ParseType.Timestamp)
  const fitsInInt64 = BigInt.asIntN(64, nanos) === nanos
  const type: ColumnType = { kind: isInstant ? 'timestamp' : 'time', unit: fitsInInt64 ? 'ns' : 'us', utc: false }
  const [text] = formatColumn(
    arena,
    {
      rowCount: 1,
      readColumn: (_, visit) => visitConstant(arena, type, fitsInInt64 ? nanos : nanos / 1000n, 1, visit),
    },
    0,
    type,
  )
  return isInstant
    ? (text as string).replace(' 00:00:00', (midnight, offset) =>
        offset + midnight.length === text?.length ? '' : midnight,
      )
    : (text as string)
}

function computeDifference({ left, right }: Sides<Metric>): Pick<Statistic, 'difference' | 'percent'> {
  if (left.time !== undefined && right.time !== undefined)
    return { difference: formatSigned(formatDuration(right.time - left.time)), percent: null }
  const [a, b] = [left.value, right.value]
  if (!a || !b || !canSubtract(a, b)) return { difference: null, percent: null }
  const delta = subtractDecimals(b, a)
  const scaledDelta: Decimal = { ...delta, exponent: delta.exponent + 2 }
  const percent =
    a.coefficient === 0n
      ? delta.coefficient === 0n
        ? 0
        : null
      : Number(formatDecimal(divideDecimals(scaledDelta, getAbsoluteValue(a), PERCENT_DIGITS)))
  return { difference: formatSigned(formatDecimal(delta)), percent }
}

function getMetricStatus({ left, right }: Sides<Metric>, tolerance?: Tolerance): Statistic['status'] {
  const [a, b] = [left.value, right.value]
  if (!a || !b) return a === b && left.time === right.time ? 'equal' : 'different'
  return compareDecimals(a, b) === 0
    ? 'equal'
    : tolerance && isWithinTolerance(tolerance, a, b)
      ? 'within_tolerance'
      : 'different'
}

export function compareProfiles(
  arena: Arena,
  column: PlannedColumn,
  profiles: Sides<ColumnProfile>,
  rowCounts: Sides<number>,
  tolerance?: Tolerance,
): Statistic[] {
  const groups = selectMetricGroups(column, profiles)
  const metricsByName = mapSides((side) => computeMetrics(profiles[side], rowCounts[side], groups))
  return Object.keys(metricsByName.left).map((name) => {
    const metrics = mapSides((side) => metricsByName[side][name])
    const mask = metrics.left.isSensitive ? column.mask : undefined
    const formatMetric = ({ value, time }: Metric): string | null =>
      value ? formatDecimal(value) : time === undefined ? null : formatTime(arena, column, time)
    return {
      name,
      ...mapSides((side) => maskValue(mask, formatMetric(metrics[side]))),
      ...(mask ? { difference: null, percent: null } : computeDifference(metrics)),
      is_estimate: Boolean(metrics.left.isEstimate || metrics.right.isEstimate),
      // An absolute tolerance is in the column's unit, so it does not apply to counts.
      status: getMetricStatus(
        metrics,
        tolerance && (metrics.left.isSensitive ? tolerance : { ...tolerance, absolute: '0' }),
      ),
    }
  })
}
