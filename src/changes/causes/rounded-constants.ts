// Finds an offset or a factor whose results were rounded. The left number may be a rounded one too, as a tax is, so
// each cell allows an interval of constants. A true constant leaves no near misses, where scattered changes leave many.
import { findRoundestNumber } from '../../api/numbers.ts'
import type { Side, Sides } from '../../api/sides.ts'
import { CELL_LEFT_NUMBER, CELL_OFFSET, CELL_RIGHT_NUMBER, CellKind } from '../../kernel/assembly/causes/layout.ts'
import type { Constant, RecordList } from './record-list.ts'

const MAX_DECIMAL_PLACES = 8
/** One unit in the last place, which also covers a factor that was a float32 itself. */
const FLOAT32_ERROR = 2 ** -23
/** A cell is evidence only if its left number and its change are this many times its rounding error. */
const MIN_SIZE_TO_ERROR_RATIO = 5
const MIN_MATCH_COUNT = 4
const MIN_MATCH_FRACTION = 0.1
const MIN_MATCHES_PER_NEAR_MISS = 5
/** A cell within this many times the rounding error of a constant, but not within that error, is a near miss. */
const NEAR_MISS_RATIO = 3
/** A factor is shown to within this fraction of its effect. */
const DISPLAY_PRECISION = 3e-4

/** Returns the fewest decimal places that most of the numbers in `values` have, or Infinity if they are not rounded. */
function findDecimalPlaces(values: Float64Array): number {
  for (let decimalPlaces = 0, scale = 1; decimalPlaces <= MAX_DECIMAL_PLACES; decimalPlaces++, scale *= 10) {
    let roundedCount = 0
    for (let index = 0; index < values.length; index++)
      if (Math.abs(values[index] * scale - Math.round(values[index] * scale)) < 1e-4) roundedCount++
    if (roundedCount >= 0.8 * values.length) return decimalPlaces
  }
  return Number.POSITIVE_INFINITY
}

/** Returns the first range that the most intervals contain, given each interval's two ends in any order. */
export function findDeepestOverlap(firstEnds: Float64Array, secondEnds: Float64Array): [min: number, max: number] {
  const starts = firstEnds.map((end, index) => Math.min(end, secondEnds[index])).sort()
  const ends = firstEnds.map((end, index) => Math.max(end, secondEnds[index])).sort()
  let deepest: [number, number] = [0, 0]
  for (let startIndex = 0, endIndex = 0, maxDepth = 0; startIndex < starts.length; startIndex++) {
    while (ends[endIndex] < starts[startIndex]) endIndex++
    if (startIndex + 1 - endIndex <= maxDepth) continue
    maxDepth = startIndex + 1 - endIndex
    deepest = [starts[startIndex], ends[endIndex]]
  }
  return deepest
}

function readNumbers(cells: RecordList): Float64Array[] {
  return [CELL_LEFT_NUMBER, CELL_RIGHT_NUMBER, CELL_OFFSET].map((offset) => cells.readField(offset))
}

/** Returns one cell for each pair of numbers, since a repeated pair fits some constant by itself. */
function selectDistinctCells(cells: RecordList): RecordList {
  const [lefts, rights] = readNumbers(cells)
  const indices = [...lefts.keys()].filter((index) => Number.isFinite(rights[index] - lefts[index]))
  indices.sort((a, b) => lefts[a] - lefts[b] || rights[a] - rights[b])
  const isRepeated = (index: number, previous?: number): boolean =>
    previous !== undefined && lefts[index] === lefts[previous] && rights[index] === rights[previous]
  return cells.selectIndices(indices.filter((index, position) => !isRepeated(index, indices[position - 1])))
}

/** The rounding error of a number is at most its side's absolute error, plus `relative` times the number. */
interface RoundingErrors extends Sides<number> {
  readonly relative: number
}

/** Returns the offset and the factor that fit `distinctCells` to within `errors`, if they do. */
function fitConstants(distinctCells: RecordList, errors: RoundingErrors): Constant[] {
  const [allLefts, allRights, allOffsets] = readNumbers(distinctCells)
  const getError = (side: Side, value: number): number => errors[side] + errors.relative * Math.abs(value)
  const isEvidence = (index: number): boolean =>
    Math.min(Math.abs(allLefts[index]), Math.abs(allOffsets[index])) >
    MIN_SIZE_TO_ERROR_RATIO * (getError('left', allLefts[index]) + getError('right', allRights[index]))
  const cells = distinctCells.selectIndices([...allLefts.keys()].filter(isEvidence))
  const minMatchCount = Math.max(MIN_MATCH_COUNT, MIN_MATCH_FRACTION * distinctCells.rowCount)
  if (cells.rowCount < minMatchCount) return []
  const [lefts, rights, offsets] = readNumbers(cells)
  const scaleValue = (side: Side, value: number, sign: number): number =>
    value + sign * Math.sign(value) * getError(side, value)
  const getFactors = (sign: number): Float64Array =>
    lefts.map((left, index) => scaleValue('right', rights[index], sign) / scaleValue('left', left, -sign))
  const getOffsets = (sign: number): Float64Array =>
    offsets.map((offset, index) => offset + sign * (getError('left', lefts[index]) + getError('right', rights[index])))
  const [minFactor, maxFactor] = findDeepestOverlap(getFactors(-1), getFactors(1))
  const [minOffset, maxOffset] = findDeepestOverlap(getOffsets(-1), getOffsets(1))
  const [factor, offset] = [(minFactor + maxFactor) / 2, (minOffset + maxOffset) / 2]
  const margin = DISPLAY_PRECISION * Math.min(Math.abs(factor), Math.abs(factor - 1))
  const constants = [
    {
      kind: CellKind.ConstantOffset,
      value: offset,
      absoluteError: errors.left + getError('right', offset) + (maxOffset - minOffset) / 2,
      relativeError: 2 * errors.relative,
      shownValue: findRoundestNumber(minOffset, maxOffset),
    },
    {
      kind: CellKind.ConstantFactor,
      value: factor,
      absoluteError: errors.right + Math.abs(factor) * errors.left,
      relativeError: 2 * errors.relative * Math.abs(factor) + (maxFactor - minFactor) / 2,
      shownValue: findRoundestNumber(minFactor - margin, maxFactor + margin),
    },
  ] as const
  return constants.filter((constant) => {
    const [absoluteError, relativeError] = [constant.absoluteError, constant.relativeError].map(
      (error) => NEAR_MISS_RATIO * error,
    )
    const nearMissCount =
      distinctCells.countMatches({ ...constant, absoluteError, relativeError }) - distinctCells.countMatches(constant)
    const minCount = Math.max(minMatchCount, MIN_MATCHES_PER_NEAR_MISS * nearMissCount)
    return constant.value !== 0 && cells.countMatches(constant) >= minCount
  })
}

/** For results that were rounded to a float32. */
export function findFloat32Constants(cells: RecordList): Constant[] {
  return fitConstants(selectDistinctCells(cells), { left: 0, right: 0, relative: FLOAT32_ERROR })
}

/** For results that were rounded to some decimal places. */
export function findRoundedConstants(cells: RecordList): Constant[] {
  const distinctCells = selectDistinctCells(cells)
  const [leftPlaces, decimalPlaces] = readNumbers(distinctCells).slice(0, 2).map(findDecimalPlaces)
  const [left, right] = [leftPlaces, decimalPlaces].map((places) => 0.5000001 * 10 ** -places)
  return right === 0
    ? []
    : fitConstants(distinctCells, { left, right, relative: 0 }).map((constant) => ({ ...constant, decimalPlaces }))
}
