// Decides the verdict by evaluating `--max-diff`, `--min-rows`, `--accept` and `--allow-…` against the differences.

import { createUsageError } from '../api/errors.ts'
import { formatCount, formatInteger, quoteString } from '../api/format.ts'
import type { DiffOptions } from '../api/options.ts'
import type { BaselineResult, BudgetUse, SchemaDiff, VerdictFields } from '../api/results.ts'
import { SIDES } from '../api/sides.ts'
import type { DifferenceDigests } from '../join/join.ts'
import { type Decimal, parseDecimal } from '../kernel/decimal.ts'
import { computeFingerprint, listSchemaChanges } from './fingerprint.ts'

const DIFFERENCE_KINDS = ['added', 'removed', 'changed'] as const
const BUDGET_PATTERN = /^(?:(added|removed|changed)=|column:(.+)=)?(?:(\d+)|(\d+\.?\d*|\.\d+)%)$/s

/** One `--max-diff`: the maximum number of rows with one kind of difference. */
export interface Budget {
  /** The flag's value, verbatim. */
  readonly text: string
  readonly kind: (typeof DIFFERENCE_KINDS)[number] | 'total' | 'column'
  readonly column?: string
  readonly amount: Decimal
  /** Whether `amount` is a percentage of the left side's rows. */
  readonly isPercentage: boolean
}

export interface Thresholds
  extends Pick<DiffOptions, 'allowSchemaChange' | 'allowAddedColumns' | 'minRows' | 'mask' | 'maskKey'> {
  /** Each budget's `column` is a name on the left side. */
  readonly budgets: readonly Budget[]
  readonly acceptedFingerprints: readonly string[]
}

/** `changed` is null if it cannot be known. */
type DiffCounts = Pick<BaselineResult, 'left_rows' | 'right_rows' | 'added' | 'removed' | 'changed' | 'column_changes'>

export function parseBudget(text: string): Budget {
  const [match, kind = 'total', column, rowCount, percentage] = BUDGET_PATTERN.exec(text) ?? []
  if (!match) {
    const fix =
      'write it like 100, 0.1%, added=0, removed=0, changed=5% or column:price=10, with one --max-diff for each'
    throw createUsageError(`--max-diff ${quoteString(text)} is not a budget`, fix)
  }
  const amount = parseDecimal(rowCount ?? percentage) as Decimal
  return {
    text,
    kind: column ? 'column' : (kind as Budget['kind']),
    column,
    amount,
    isPercentage: percentage !== undefined,
  }
}

function getBudgetUse({ text, kind, column, amount, isPercentage }: Budget, counts: DiffCounts): BudgetUse {
  const columnChangeCount = Object.entries(counts.column_changes).find(([name]) => name === column)?.[1] ?? 0
  const totalCount = counts.added + counts.removed + (counts.changed ?? 0)
  const rows = kind === 'total' ? totalCount : kind === 'column' ? columnChangeCount : (counts[kind] ?? 0)
  // A percentage is rounded down, exactly.
  const { coefficient, exponent } = amount
  const limit = Number(
    isPercentage ? (coefficient * BigInt(counts.left_rows)) / 10n ** BigInt(2 - exponent) : coefficient,
  )
  return { budget: text, limit, rows, over: Math.max(rows - limit, 0) }
}

function listUncoveredDifferences({ budgets }: Thresholds, counts: DiffCounts): string[] {
  const hasBudget = (kind: Budget['kind']): boolean => budgets.some((budget) => budget.kind === kind)
  return DIFFERENCE_KINDS.flatMap((kind) => {
    const rowCount = counts[kind]
    if (!rowCount || budgets.length === 0 || hasBudget('total') || hasBudget(kind)) return []
    if (kind !== 'changed' || !hasBudget('column'))
      return `no budget covers the ${formatCount(rowCount, `${kind} row`)}`
    return Object.entries(counts.column_changes)
      .filter(([name]) => !budgets.some(({ column }) => column === name))
      .map(
        ([name, count]) =>
          `no budget covers the ${formatCount(count, 'row')} that changed in the column ${quoteString(name)}`,
      )
  })
}

function listMinRowsFailures({ minRows = 0 }: Thresholds, counts: DiffCounts): string[] {
  return SIDES.flatMap((side) => {
    const rowCount = counts[`${side}_rows`]
    if (rowCount >= minRows) return []
    return `--min-rows ${minRows}: the ${side} side has ${formatCount(rowCount, 'row')}, ${formatInteger(minRows - rowCount)} too few`
  })
}

function isSchemaAllowed({ allowSchemaChange, allowAddedColumns }: Thresholds, schema: SchemaDiff): boolean {
  const hasOnlyAddedColumns = schema.removed_columns.length + schema.type_changes.length === 0
  return Boolean(schema.equal || allowSchemaChange || (allowAddedColumns && hasOnlyAddedColumns))
}

/**
 * `rowDifference` is JSON that identifies how the rows differ, and is absent if they do not. The result's verdict holds
 * unless `--min-rows` fails.
 */
export function evaluateDifference(
  thresholds: Thresholds,
  schema: SchemaDiff,
  rowDifference?: unknown,
  areRowsAllowed = rowDifference === undefined,
): Pick<VerdictFields, 'equal' | 'verdict' | 'fingerprint'> {
  if (schema.equal && rowDifference === undefined) return { equal: true, verdict: 'identical', fingerprint: null }
  const fingerprint = computeFingerprint([listSchemaChanges(schema), rowDifference], thresholds)
  const isAllowed = isAccepted(thresholds, fingerprint) || (areRowsAllowed && isSchemaAllowed(thresholds, schema))
  return { equal: false, verdict: isAllowed ? 'within_budget' : 'different', fingerprint }
}

export function isAccepted({ acceptedFingerprints }: Thresholds, fingerprint: string | null): boolean {
  return fingerprint !== null && acceptedFingerprints.includes(fingerprint)
}

function formatExcess({ budget, limit, rows, over }: BudgetUse): string {
  return `--max-diff ${budget}: ${formatCount(rows, 'row')}, ${formatInteger(over)} over the limit of ${formatInteger(limit)}`
}

function listSchemaFailures(thresholds: Thresholds, schema: SchemaDiff): string[] {
  if (isSchemaAllowed(thresholds, schema)) return []
  if (thresholds.allowAddedColumns) return ['--allow-added-columns: a column was removed or changed its type']
  return thresholds.budgets.length > 0 ? ['the schema differs, which only --allow-schema-change allows'] : []
}

export function evaluateThresholds(
  thresholds: Thresholds,
  schema: SchemaDiff,
  counts: DiffCounts,
  { left, right, changed }: DifferenceDigests,
): VerdictFields {
  const budgets = thresholds.budgets.map((budget) => getBudgetUse(budget, counts))
  const areRowsEqual = DIFFERENCE_KINDS.every((kind) => counts[kind] === 0)
  const rowFailures = [
    ...budgets.filter(({ over }) => over > 0).map(formatExcess),
    ...listUncoveredDifferences(thresholds, counts),
    ...(counts.changed === null ? ['a column of the baseline is gone, so the changed rows cannot be counted'] : []),
  ]
  const areRowsAllowed = rowFailures.length === 0 && (areRowsEqual || budgets.length > 0)
  const rowDifference = areRowsEqual ? undefined : [left, right, changed].map(String)
  const outcome = evaluateDifference(thresholds, schema, rowDifference, areRowsAllowed)
  const acceptFailures =
    outcome.fingerprint && thresholds.acceptedFingerprints.length > 0
      ? ['--accept: this is not the difference that was accepted']
      : []
  const differenceFailures = [...rowFailures, ...listSchemaFailures(thresholds, schema), ...acceptFailures]
  const failures = [
    ...(outcome.verdict === 'different' ? differenceFailures : []),
    ...listMinRowsFailures(thresholds, counts),
  ]
  return { ...outcome, verdict: failures.length > 0 ? 'different' : outcome.verdict, budgets, failures }
}
