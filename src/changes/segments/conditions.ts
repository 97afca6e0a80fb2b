// Writes terms as conditions of `--where`. A bound has up to three spellings, which the exact counts decide between.
import { compareAscending } from '../../api/numbers.ts'
import type { Plan } from '../../plan/plan.ts'
import { quoteWhereName, quoteWhereString } from '../../plan/where.ts'
import { findBoundInterval, formatIsoTimestamp } from './bounds.ts'
import type { Feature } from './features.ts'
import { selectMatchingRows } from './search.ts'
import type { FoundPredicate } from './targets.ts'
import type { LabeledIndices, Term } from './terms.ts'

export interface ConditionSpellings {
  /** The index in the plan. */
  readonly column: number
  /** The simplest first. */
  readonly alternatives: readonly string[]
}

/** Returns the text of a feature's value, as it is in a sampled row. */
export type TextGetter = (feature: Feature, code: number) => string

/** Whether the operand for a feature's value must be the text of a cell, since a hash or a double does not give it. */
export function requiresText({ kind, values }: Feature, code: number): boolean {
  return kind !== 'timestamp' && (kind !== 'number' || Math.abs(values[code]) > Number.MAX_SAFE_INTEGER)
}

function formatTimestamp(nanos: number): string {
  const micros = String(((Math.round(nanos / 1e3) % 1e3) + 1e3) % 1e3).padStart(3, '0')
  const text = formatIsoTimestamp(nanos).replace('T', ' ').replace('Z', micros)
  return quoteWhereString(text.replace(/\.?0+$/, '').replace(' 00:00:00', ''))
}

function formatOperand(plan: Plan, feature: Feature, code: number, getText: TextGetter): string {
  if (!requiresText(feature, code)) return formatOrderedValue(feature, feature.values[code])
  const text = getText(feature, code)
  const isColumnName = plan.columns.some(({ name }) => name.toLowerCase() === text.toLowerCase())
  return feature.kind === 'text' || isColumnName || !/^-?\w+$/.test(text) ? quoteWhereString(text) : text
}

function formatOrderedValue({ kind }: Feature, value: number): string {
  return kind === 'timestamp' ? formatTimestamp(value) : String(value)
}

function formatList(plan: Plan, term: Term & { kind: 'list' }, getText: TextGetter): string {
  const { feature, codes, isNegated } = term
  const operands = codes.toSorted((a, b) => a - b).map((code) => formatOperand(plan, feature, code, getText))
  if (operands.length === 0) return isNegated ? 'IS NOT NULL' : 'IS NULL'
  if (operands.length === 1) return `${isNegated ? '!=' : '='} ${operands[0]}`
  return `${isNegated ? 'NOT IN' : 'IN'} (${(feature.isOrdered ? operands : operands.sort(compareAscending)).join(', ')})`
}

function formatBound(term: Term, operator: '>' | '<', code: number, rows: LabeledIndices): string[] {
  const { feature } = term
  const { inside, outside, roundest } = findBoundInterval(term, code, operator === '>' ? -1 : 1, rows)
  const alternatives = [
    ...(roundest === outside ? [] : [`${operator}= ${formatOrderedValue(feature, roundest)}`]),
    ...(roundest === inside ? [] : [`${operator} ${formatOrderedValue(feature, roundest)}`]),
  ]
  // Half-open intervals are the most common.
  const preferred = operator === '<' ? alternatives.reverse() : alternatives
  return [...new Set([...preferred, `${operator}= ${formatOrderedValue(feature, feature.values[code])}`])]
}

/** Returns the conditions of a predicate, in the order in which its terms were found. */
export function formatConditions(
  plan: Plan,
  { terms, rows }: FoundPredicate,
  getText: TextGetter,
): ConditionSpellings[] {
  return terms.flatMap((term, index) => {
    const { column } = term.feature
    const createCondition = (comparisons: readonly string[]): ConditionSpellings => ({
      column,
      alternatives: comparisons.map((text) => `${quoteWhereName(plan.columns[column].name)} ${text}`),
    })
    if (term.kind === 'list') return createCondition([formatList(plan, term, getText)])
    const otherRows = selectMatchingRows(rows, terms.toSpliced(index, 1))
    return (
      [
        ['>', term.minCode],
        ['<', term.maxCode],
      ] as const
    ).flatMap(([operator, code]) =>
      code === undefined ? [] : createCondition(formatBound(term, operator, code, otherRows)),
    )
  })
}
