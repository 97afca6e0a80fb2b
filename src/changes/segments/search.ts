// Searches a sample for the conjunction that best separates its positive rows from its negative ones. A predicate's
// score is its log-likelihood, less a cost for each condition that chance alone is very unlikely to earn.
import { sumNumbers } from '../../api/numbers.ts'
import type { Feature } from './features.ts'
import {
  countConditions,
  getLikelihood,
  type LabeledIndices,
  matchesCode,
  type RowCounts,
  type ScoredTerm,
  type Term,
  TermFinder,
} from './terms.ts'

const MAX_CONDITION_COUNT = 3
/** The probability that some condition earns its cost by chance is below e to the minus this. */
const SIGNIFICANCE_MARGIN = 7
/** A predicate must exclude at least a quarter of the negatives. */
const MAX_NEGATIVE_FRACTION = 0.75

interface Predicate {
  readonly terms: readonly Omit<ScoredTerm, 'likelihood'>[]
  readonly score: number
}

/** For a term that is already accepted. */
function omitCost(term: Term): Predicate['terms'][number] {
  return { term, cost: 0 }
}

function filterByTerm(rows: readonly number[], term: Term): number[] {
  const { codes } = term.feature
  const matchingRows: number[] = []
  for (let index = 0; index < rows.length; index++)
    if (matchesCode(term, codes[rows[index]])) matchingRows.push(rows[index])
  return matchingRows
}

export function selectMatchingRows({ positives, negatives }: LabeledIndices, terms: readonly Term[]): LabeledIndices {
  return { positives: terms.reduce(filterByTerm, positives), negatives: terms.reduce(filterByTerm, negatives) }
}

class PredicateSearch {
  private readonly total: RowCounts

  constructor(
    private readonly features: readonly Feature[],
    private readonly rows: LabeledIndices,
  ) {
    this.total = { positiveCount: rows.positives.length, negativeCount: rows.negatives.length }
  }

  /** Returns `terms` with the best further term, or without one if none earns its cost. */
  extendPredicate(terms: Predicate['terms']): Predicate {
    const { features, total } = this
    const plainTerms = terms.map(({ term }) => term)
    const { positives, negatives } = selectMatchingRows(this.rows, plainTerms)
    const freeConditionCount = MAX_CONDITION_COUNT - sumNumbers(plainTerms.map(countConditions))
    const baseCost = sumNumbers(terms.map(({ cost }) => cost))
    let best = { terms, score: getLikelihood(total, positives.length, negatives.length) - baseCost }
    for (const feature of freeConditionCount > 0 && negatives.length > 0 ? features : []) {
      for (const { term, likelihood, cost: choiceCost } of new TermFinder(
        feature,
        { positives, negatives },
        total,
      ).listTerms()) {
        const cost = choiceCost + countConditions(term) * (SIGNIFICANCE_MARGIN + Math.log(features.length))
        const score = likelihood - baseCost - cost
        if (score > best.score + 1e-6 && countConditions(term) <= freeConditionCount)
          best = { terms: [...terms, { term, cost }], score }
      }
    }
    return best
  }

  /** Adds terms, and with `mayReplace` also replaces or drops them, while that raises the score. */
  improvePredicate(initialTerms: readonly Term[], mayReplace: boolean): Term[] {
    let best: Predicate = { terms: initialTerms.map(omitCost), score: Number.NEGATIVE_INFINITY }
    for (let previous: Predicate | undefined; best !== previous && (!previous || best.terms.length > 0);) {
      previous = best
      const { terms } = previous
      const subsets = mayReplace ? terms.slice(0, -1).map((_, index) => terms.toSpliced(index, 1)) : []
      for (const predicate of [terms, ...subsets].map((subset) => this.extendPredicate(subset)))
        if (predicate.score > best.score + 1e-6) best = predicate
    }
    return best.terms.map(({ term }) => term)
  }
}

/** Returns the terms of the best predicate, or none if no predicate does far better than chance. */
export function findPredicate(features: readonly Feature[], rows: LabeledIndices): Term[] {
  const terms = new PredicateSearch(features, rows).improvePredicate([], true)
  return selectMatchingRows(rows, terms).negatives.length <= MAX_NEGATIVE_FRACTION * rows.negatives.length ? terms : []
}

/**
 * Widens each of `terms` and then adds further ones, as far as `rows` justify. A wider term loses none of `keptRows`.
 */
export function adjustPredicate(
  features: readonly Feature[],
  rows: LabeledIndices,
  terms: readonly Term[],
  keptRows: readonly number[],
): Term[] {
  const adjustedTerms = [...terms]
  const countKeptRows = (someTerms: readonly Term[]): number => someTerms.reduce(filterByTerm, keptRows).length
  for (const [index, term] of terms.entries()) {
    const otherTerms = adjustedTerms.toSpliced(index, 1)
    const newTerm = new PredicateSearch([term.feature], rows).extendPredicate(otherTerms.map(omitCost)).terms[
      otherTerms.length
    ]?.term
    const countPositives = (someTerm: Term): number =>
      selectMatchingRows(rows, [...otherTerms, someTerm]).positives.length
    if (
      newTerm &&
      countPositives(newTerm) > countPositives(term) &&
      countKeptRows([...otherTerms, newTerm]) >= countKeptRows(adjustedTerms)
    )
      adjustedTerms[index] = newTerm
  }
  return new PredicateSearch(features, rows).improvePredicate(adjustedTerms, false)
}
