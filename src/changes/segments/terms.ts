// Finds the best term on one feature, from its histogram over the rows that the other terms of a predicate leave.
import type { Feature } from './features.ts'

const MAX_LIST_LENGTH = 5
/** A value is listed only if this fraction of the positives has it or, in a negated list, of the negatives. */
const MIN_LISTED_FRACTION = 0.005
/**
 * Among the rows that a term keeps, the odds of a positive must be this many times those among the rows that it drops.
 */
const MIN_ODDS_RATIO = 4
/** A predicate must match this fraction of the positives. */
export const MIN_RECALL = 1 / 3

/** As in `--where`, a list without codes is `IS NULL`, or if it is negated `IS NOT NULL`. */
export type Term = { readonly feature: Feature } & (
  | { readonly kind: 'list'; readonly codes: readonly number[]; readonly isNegated: boolean }
  | { readonly kind: 'range'; readonly minCode?: number; readonly maxCode?: number }
)

export interface RowCounts {
  readonly positiveCount: number
  readonly negativeCount: number
}

/** Indices of sampled rows. Any other row of the sample is neither. */
export interface LabeledIndices {
  readonly positives: readonly number[]
  readonly negatives: readonly number[]
}

export interface ScoredTerm {
  readonly term: Term
  /** The log-likelihood of the predicate with this term. */
  readonly likelihood: number
  /** The logarithm of the number of terms that are as simple, and so could have fitted by chance. */
  readonly cost: number
}

export function countConditions(term: Term): number {
  return term.kind === 'range' && term.minCode !== undefined && term.maxCode !== undefined ? 2 : 1
}

export function matchesCode(term: Term, code: number): boolean {
  const isNull = code === term.feature.values.length
  if (term.kind === 'range') return !isNull && code >= (term.minCode ?? 0) && code <= (term.maxCode ?? code)
  if (term.codes.length === 0) return isNull !== term.isNegated
  return !isNull && term.codes.includes(code) !== term.isNegated
}

/** `count` × ln `count`, for each count that has been needed. */
const entropyTerms = new Float64Array(2 ** 16)

function getEntropyTerm(count: number): number {
  if (count > 1 && entropyTerms[count] === 0) entropyTerms[count] = count * Math.log(count)
  return entropyTerms[count]
}

function getBinomialLikelihood(positiveCount: number, negativeCount: number): number {
  return getEntropyTerm(positiveCount) + getEntropyTerm(negativeCount) - getEntropyTerm(positiveCount + negativeCount)
}

/**
 * Returns the log-likelihood that positives have one rate among the matching rows, and another among the rest of
 * `total`.
 */
export function getLikelihood(total: RowCounts, positiveCount: number, negativeCount: number): number {
  return (
    getBinomialLikelihood(positiveCount, negativeCount) +
    getBinomialLikelihood(total.positiveCount - positiveCount, total.negativeCount - negativeCount)
  )
}

function getMinListedCount(rows: readonly number[]): number {
  return Math.max(MIN_LISTED_FRACTION * rows.length, 2)
}

/** Adjacent values other than NULL. Only rows that are all negative have more than one value in a bin. */
interface Bin {
  readonly minCode: number
  maxCode: number
  readonly positiveCount: number
  negativeCount: number
}

/** Returns how many of `rows` have each code. */
export function countCodes({ values, codes }: Feature, rows: readonly number[]): Uint16Array {
  const counts = new Uint16Array(values.length + 1)
  for (let index = 0; index < rows.length; index++) counts[codes[rows[index]]]++
  return counts
}

/**
 * Merges the values that have no positive row and fewer than `minListedCount` negative ones, which no term tells apart.
 */
function createBins(
  positives: Uint16Array,
  negatives: Uint16Array,
  minListedCount: number,
): { bins: Bin[]; valueCount: number } {
  const bins: Bin[] = []
  let valueCount = 0
  let openBin: Bin | undefined
  for (let code = 0; code < positives.length - 1; code++) {
    if (positives[code] + negatives[code] === 0) continue
    valueCount++
    const isMergeable = positives[code] === 0 && negatives[code] < minListedCount
    if (isMergeable && openBin) {
      openBin.maxCode = code
      openBin.negativeCount += negatives[code]
      continue
    }
    const bin = { minCode: code, maxCode: code, positiveCount: positives[code], negativeCount: negatives[code] }
    bins.push(bin)
    openBin = isMergeable ? bin : undefined
  }
  return { bins, valueCount }
}

export class TermFinder {
  private readonly bins: readonly Bin[]
  private readonly valueCount: number
  private readonly nullCounts: RowCounts

  /** `rows` are those of `total` that the other terms match. */
  constructor(
    private readonly feature: Feature,
    private readonly rows: LabeledIndices,
    private readonly total: RowCounts,
  ) {
    const [positives, negatives] = [countCodes(feature, rows.positives), countCodes(feature, rows.negatives)]
    const { bins, valueCount } = createBins(positives, negatives, getMinListedCount(rows.negatives))
    this.bins = bins
    this.valueCount = valueCount
    this.nullCounts = {
      positiveCount: positives[feature.values.length],
      negativeCount: negatives[feature.values.length],
    }
  }

  /** Returns a few terms, among which the best is. */
  listTerms(): ScoredTerm[] {
    return [
      ...(this.feature.hasOnlyRanges ? [] : [...this.listEqualityTerms(false), ...this.listEqualityTerms(true)]),
      ...(this.feature.isOrdered ? this.listRangeTerms() : []),
    ]
  }

  /** Returns -Infinity for a term that keeps these counts of rows, unless it separates them clearly from the others. */
  private scoreCounts(positiveCount: number, negativeCount: number): number {
    const { rows, total } = this
    const droppedPositiveCount = rows.positives.length - positiveCount
    const droppedNegativeCount = rows.negatives.length - negativeCount
    return positiveCount >= MIN_RECALL * total.positiveCount &&
      positiveCount * droppedNegativeCount > MIN_ODDS_RATIO * negativeCount * droppedPositiveCount
      ? getLikelihood(total, positiveCount, negativeCount)
      : Number.NEGATIVE_INFINITY
  }

  /** Lists the values that have the greatest excess of positives or, if `isNegated`, of negatives. */
  private listEqualityTerms(isNegated: boolean): ScoredTerm[] {
    const { feature, nullCounts } = this
    const { positives, negatives } = this.rows
    const sign = isNegated ? -1 : 1
    const getExcess = (bin: Bin): number =>
      sign * (bin.positiveCount * negatives.length - bin.negativeCount * positives.length)
    const minCount = getMinListedCount(isNegated ? negatives : positives)
    const isFrequentValue = (bin: Bin): boolean =>
      (isNegated ? bin.negativeCount : bin.positiveCount) >= minCount &&
      bin.minCode === bin.maxCode &&
      Number.isFinite(feature.values[bin.minCode])
    const bestBins = this.bins
      .filter((bin) => isFrequentValue(bin) && getExcess(bin) > 0)
      .sort((a, b) => getExcess(b) - getExcess(a))
      .slice(0, MAX_LIST_LENGTH)
    return Array.from({ length: bestBins.length + 1 }, (_, length) => {
      const bins = bestBins.slice(0, length)
      const countRows = (name: keyof RowCounts, rowCount: number): number =>
        (isNegated || length === 0 ? [...bins, nullCounts] : bins).reduce(
          (sum, bin) => sum + sign * bin[name],
          isNegated ? rowCount : 0,
        )
      return {
        term: { feature, kind: 'list', codes: bins.map(({ minCode }) => minCode), isNegated },
        likelihood: this.scoreCounts(
          countRows('positiveCount', positives.length),
          countRows('negativeCount', negatives.length),
        ),
        cost: length * Math.log(this.valueCount + 1),
      }
    })
  }

  /** Extends a range from the bin at `startIndex` in `direction`. Returns the index of the best bin to end it at. */
  private findRangeEnd(startIndex: number, direction: 1 | -1): { index: number; likelihood: number } {
    const { bins } = this
    const best = { index: startIndex, likelihood: Number.NEGATIVE_INFINITY }
    let positiveCount = 0
    let negativeCount = 0
    for (let index = startIndex; index >= 0 && index < bins.length; index += direction) {
      positiveCount += bins[index].positiveCount
      negativeCount += bins[index].negativeCount
      const likelihood =
        bins[index].positiveCount > 0 ? this.scoreCounts(positiveCount, negativeCount) : best.likelihood
      if (likelihood <= best.likelihood) continue
      best.index = index
      best.likelihood = likelihood
    }
    return best
  }

  /** Finds the best bound in each direction, and then the best window from there. */
  private listRangeTerms(): ScoredTerm[] {
    const { feature, bins } = this
    const cost = Math.log(2 * this.valueCount + 2)
    return ([1, -1] as const).flatMap((direction): ScoredTerm[] => {
      const first = this.findRangeEnd(direction > 0 ? 0 : bins.length - 1, direction)
      if (first.likelihood === Number.NEGATIVE_INFINITY) return []
      const second = this.findRangeEnd(first.index, direction > 0 ? -1 : 1)
      const third = this.findRangeEnd(second.index, direction)
      const [minCode, maxCode] = [bins[second.index].minCode, bins[third.index].minCode].sort((a, b) => a - b)
      return [
        {
          term: { feature, kind: 'range', [direction > 0 ? 'maxCode' : 'minCode']: bins[first.index].minCode },
          likelihood: first.likelihood,
          cost,
        },
        { term: { feature, kind: 'range', minCode, maxCode }, likelihood: third.likelihood, cost: 2 * cost },
      ]
    })
  }
}
