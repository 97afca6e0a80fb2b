// Converts the columns' cause aggregates to the result's causes, with descriptions and suggested flags.

import { formatCount, formatDuration, formatSigned } from '../../api/format.ts'
import { roundToSignificantDigits, sumNumbers } from '../../api/numbers.ts'
import type { Cause, CauseKind } from '../../api/results.ts'
import { CellKind } from '../../kernel/assembly/causes/layout.ts'
import type { Plan, PlannedColumn } from '../../plan/plan.ts'
import { type CauseAggregate, type CauseAggregates, type ExampleCell, resolveAmbiguousKinds } from './aggregator.ts'
import { type ColumnCause, chooseFlags } from './flags.ts'
import type { Constant } from './record-list.ts'
import { isTimeColumn, TIME_UNITS } from './times.ts'

const MAX_PAIR_COUNT = 3
const MEAN_DIGITS = 6
/** A constant of at least this magnitude may be inexact. */
const MAX_EXACT_CONSTANT = 2 ** 52

type Description = Pick<Cause, 'kind' | 'description' | 'constant'>

const FIXED_DESCRIPTIONS: Partial<Record<CellKind, [kind: CauseKind, description: string]>> = {
  [CellKind.NullToValue]: ['null_to_value', 'NULL became a value'],
  [CellKind.ValueToNull]: ['value_to_null', 'a value became NULL'],
  [CellKind.NullVsEmpty]: ['null_vs_empty', 'NULL against empty text'],
  [CellKind.Whitespace]: ['whitespace', 'white space'],
  [CellKind.Case]: ['case', 'case'],
  [CellKind.UnicodeForm]: ['unicode_form', 'another Unicode form'],
  [CellKind.Mojibake]: ['mojibake', 'decoded with the wrong encoding'],
  [CellKind.LeadingZeros]: ['leading_zeros', 'leading zeros or a plus sign'],
  [CellKind.Float32]: ['float32', 'went through a float32'],
}

/** A cause whose example values are yet to be fetched. */
export interface PendingCause extends Omit<Cause, 'example' | 'pairs'> {
  readonly example?: ExampleCell
  readonly pairs?: readonly { readonly example: ExampleCell; readonly rowCount: number }[]
  /** The row count in each listed change group. */
  readonly groupRowCounts?: readonly number[]
}

function formatRounding(decimalPlaces: number): string {
  return `rounded to ${decimalPlaces === 0 ? 'whole numbers' : formatCount(decimalPlaces, 'place')}`
}

/** Omits the constants of a masked column. A new value is known only once its example is fetched. */
function describeConstant(
  { kind: cellKind, value, absoluteError, shownValue = value, decimalPlaces }: Constant,
  column: PlannedColumn,
): Description {
  if (cellKind === CellKind.ConstantValue) return { kind: 'constant_value', description: 'set to a constant' }
  const number = String(shownValue)
  const exactness = Math.abs(value) < MAX_EXACT_CONSTANT && !absoluteError ? ' exactly' : ' or so'
  const [kind, verb, constant, suffix]: [CauseKind, string, string, string] =
    cellKind === CellKind.ConstantFactor
      ? ['constant_factor', 'multiplied', number, '']
      : isTimeColumn(column)
        ? ['time_shift', 'shifted', formatSigned(formatDuration(BigInt(value))), exactness]
        : ['constant_offset', 'offset', formatSigned(number), exactness]
  if (column.mask) return { kind, description: `${verb} by a constant` }
  const description = `${verb} by ${constant}${decimalPlaces === undefined ? suffix : `, ${formatRounding(decimalPlaces)}`}`
  return { kind, description, constant }
}

function describeKind({ kind, minParameter, maxParameter, isFixedByFlag }: CauseAggregate): [CauseKind, string] {
  switch (kind) {
    case CellKind.Spelling:
      return ['spelling', isFixedByFlag ? 'the same number, spelled otherwise' : "does not read as the column's type"]
    case CellKind.Truncated: {
      const hasOneLength = minParameter === maxParameter && minParameter > 0
      return ['truncated', hasOneLength ? `cut to ${formatCount(minParameter, 'character')}` : 'cut short']
    }
    case CellKind.Rounded:
      return ['rounded', minParameter <= maxParameter ? formatRounding(minParameter) : 'rounded']
    case CellKind.TimePrecision:
      return ['time_precision', `${isFixedByFlag ? 'cut' : 'rounded'} to ${TIME_UNITS[minParameter].name}`]
    default:
      return FIXED_DESCRIPTIONS[kind] ?? ['other', 'other']
  }
}

function describeCause({ column, aggregate }: ColumnCause, examinedCount: number, flag?: string): PendingCause {
  const { rowCount, constant, offsetCount, maxOffset, offsetSum, example, groupRowCounts } = aggregate
  const [cellKind, cellDescription] = describeKind(aggregate)
  const { kind, ...description } = constant
    ? describeConstant(constant, column)
    : { kind: cellKind, description: cellDescription }
  const pairs = [...aggregate.pairs.values()]
    .filter((pair) => pair.rowCount > 1 && 10 * pair.rowCount >= rowCount)
    .sort((a, b) => b.rowCount - a.rowCount || a.example.priority - b.example.priority)
    .slice(0, MAX_PAIR_COUNT)
  const differences = offsetCount > 0 &&
    !isTimeColumn(column) &&
    !column.mask && {
      largest_difference: String(maxOffset),
      mean_difference: String(roundToSignificantDigits(offsetSum / offsetCount, MEAN_DIGITS)),
    }
  return {
    kind,
    rows: rowCount,
    share: rowCount / examinedCount,
    ...description,
    ...(flag && { flag }),
    example,
    ...(2 * sumNumbers(pairs.map((pair) => pair.rowCount)) >= rowCount && { pairs }),
    ...differences,
    groupRowCounts,
  }
}

function sortCauses(column: PlannedColumn, aggregates: CauseAggregates): ColumnCause[] {
  resolveAmbiguousKinds(aggregates)
  return [...aggregates.values()]
    .sort(
      (a, b) =>
        Number(a.kind === CellKind.Other) - Number(b.kind === CellKind.Other) ||
        b.rowCount - a.rowCount ||
        a.example.priority - b.example.priority,
    )
    .map((aggregate) => ({ column, aggregate }))
}

/** Returns causes whose row counts sum to their column's changed count. Cells outside the sample are `unexamined`. */
export function describeCauses(
  plan: Plan,
  changedColumns: readonly number[],
  changedCounts: readonly number[],
  getAggregates: (column: number) => CauseAggregates | undefined,
): Map<number, PendingCause[]> {
  const causesByColumn = changedColumns.map((column) =>
    sortCauses(plan.columns[column], getAggregates(column) ?? new Map()),
  )
  const flags = chooseFlags(causesByColumn)
  return new Map(
    changedColumns.map((column, index) => {
      const examinedCount = sumNumbers(causesByColumn[index].map(({ aggregate }) => aggregate.rowCount))
      const causes = causesByColumn[index].map((cause) =>
        describeCause(cause, examinedCount, flags.get(cause.aggregate)),
      )
      const rows = changedCounts[column] - examinedCount
      return [column, rows > 0 ? [...causes, { kind: 'unexamined', rows, description: 'unexamined' }] : causes]
    }),
  )
}
