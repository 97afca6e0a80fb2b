// Finds the constant that explains most of some cells: as their new value, or as an offset or a factor.
import { roundToSignificantDigits } from '../../api/numbers.ts'
import {
  CELL_LEFT_HASH,
  CELL_LEFT_NUMBER,
  CELL_OFFSET,
  CELL_RIGHT_HASH,
  CELL_RIGHT_NUMBER,
  CellKind,
} from '../../kernel/assembly/causes/layout.ts'
import type { Constant, RecordList } from './record-list.ts'
import { findFloat32Constants, findRoundedConstants } from './rounded-constants.ts'

/** Without a majority, a value must be this many times as frequent as the fourth most frequent one. */
const MIN_FREQUENCY_RATIO = 5
const FACTOR_DIGITS = 10
/** Closer to 1 than this, any small changes would round to the same factor. */
const MIN_FACTOR_DEVIATION = 1e-5
/** A rounded constant is less simple than an exact one, and must explain this many times as many cells. */
const MIN_ROUNDED_ADVANTAGE = 1.1
/** A change of one old value is a constant only if it is nearly the only change. Otherwise it is part of a mapping. */
const MIN_SINGLE_PAIR_FRACTION = 0.9

interface ValueCount {
  readonly value: number
  readonly count: number
}

/** Returns up to `limit` of the values that occur more than once, by descending count. NaN never does. */
export function findFrequentValues(values: Float64Array, limit: number): ValueCount[] {
  const sorted = values.toSorted()
  const counts: ValueCount[] = []
  for (let start = 0, end = 1; start < sorted.length; start = end++) {
    while (end < sorted.length && sorted[end] === sorted[start]) end++
    if (end - start > 1) counts.push({ value: sorted[start], count: end - start })
  }
  return counts.sort((a, b) => b.count - a.count).slice(0, limit)
}

/**
 * Returns the most frequent of `values` if it dominates. Small random changes repeat too, but at similar frequencies.
 */
function findDominantValue(values: Float64Array, totalCount = values.length): ValueCount | undefined {
  const counts = findFrequentValues(values, 4)
  const { count = 0 } = counts[0] ?? {}
  const isMajority = count === totalCount || (count >= 3 && 2 * count > totalCount)
  return isMajority || count >= MIN_FREQUENCY_RATIO * (counts[3]?.count ?? 1) ? counts[0] : undefined
}

function findNewValue(cells: RecordList): Constant[] {
  const [leftHashes, rightHashes] = [cells.readField(CELL_LEFT_HASH), cells.readField(CELL_RIGHT_HASH)]
  const { value, count = 0 } = findDominantValue(rightHashes) ?? {}
  if (value === undefined) return []
  const oldHash = leftHashes[rightHashes.indexOf(value)]
  const isSinglePair = rightHashes.every((hash, index) => hash !== value || leftHashes[index] === oldHash)
  // Random changes lead to a common value as often as away from it.
  const isExchanged = MIN_FREQUENCY_RATIO * leftHashes.filter((hash) => hash === value).length > count
  const isMapping = isSinglePair && count < MIN_SINGLE_PAIR_FRACTION * cells.rowCount
  return isExchanged || isMapping ? [] : [{ kind: CellKind.ConstantValue, value }]
}

function findExactOffset(cells: RecordList): Constant[] {
  const dominant = findDominantValue(cells.readField(CELL_OFFSET).filter((offset) => !Number.isNaN(offset)))
  return dominant ? [{ kind: CellKind.ConstantOffset, value: dominant.value }] : []
}

function findExactFactor(cells: RecordList): Constant[] {
  const lefts = cells.readField(CELL_LEFT_NUMBER)
  const factors = cells.readField(CELL_RIGHT_NUMBER).map((right, index) => right / lefts[index])
  const roundedFactors = factors
    .filter((factor) => factor !== 0 && Number.isFinite(factor) && Math.abs(factor - 1) > MIN_FACTOR_DEVIATION)
    .map((factor) => roundToSignificantDigits(factor, FACTOR_DIGITS))
  const { value } = findDominantValue(roundedFactors, lefts.filter((left) => !Number.isNaN(left)).length) ?? {}
  return value
    ? [{ kind: CellKind.ConstantFactor, value, relativeError: Math.abs(value) * 10 ** (1 - FACTOR_DIGITS) }]
    : []
}

/** Of several constants that explain as many cells, returns the simplest. */
export function findConstant(cells: RecordList, isFloat32: boolean): Constant | undefined {
  const finders = [
    findNewValue,
    findExactOffset,
    findExactFactor,
    ...(isFloat32 ? [findFloat32Constants] : []),
    findRoundedConstants,
  ]
  let [best, maxCount] = [undefined as Constant | undefined, 0]
  for (const findCandidates of finders) {
    const minCount = findCandidates === findRoundedConstants ? MIN_ROUNDED_ADVANTAGE * maxCount : maxCount
    for (const constant of minCount < cells.rowCount ? findCandidates(cells) : []) {
      const count = cells.countMatches(constant)
      if (count > Math.max(minCount, maxCount)) [best, maxCount] = [constant, count]
    }
  }
  return best
}
