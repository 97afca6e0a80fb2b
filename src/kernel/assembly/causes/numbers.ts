// Classifies changed numbers. Their approximations decide most cells, and their exact digits the others.
import { SHORT_NUMBER_TAG, WIDE_NUMBER_TAG } from '../constants'
import { countTrailingZeros } from '../hash/numbers'
import { getPowerOfTen, MAX_U64_DIGITS } from '../text/ascii'
import { approximateDecimal, convertShortDecimal, isShortDecimal, loadPowerOfTen } from '../text/floats'
import { estimateExponent, findShortestDigits, shortestExponent } from '../text/shortest-decimal'
import { getCellKind, setCellKind, setClassification } from './cells'
import { CELL_BYTES, CELL_KIND, CELL_LEFT_NUMBER, CELL_OFFSET, CELL_RIGHT_NUMBER, CellKind } from './layout'

/** How many significant digits of a double are free of the rounding errors of arithmetic. */
const RELIABLE_DIGITS: i32 = 14
/** A difference below this fraction of the numbers has too few reliable digits. */
const MIN_RELATIVE_DIFFERENCE: f64 = 1e-10
/** Within this magnitude and its inverse, every power of ten that a classification needs is in the table. */
const MAX_MAGNITUDE: f64 = 1e200
const MIN_NORMAL_FLOAT32: f64 = 1.1754943508222875e-38
const SHORT_NUMBER_WORD: u64 = (SHORT_NUMBER_TAG as u64) << 48

/** The width of the narrower side's float type, or 0. */
let floatBits: i32 = 0
/** The exponent of the last result of `findCoefficient`. */
let coefficientExponent: i32 = 0

/** Returns the least exponent whose power of ten is at least `magnitude`. */
function getCeilingExponent(magnitude: f64): i32 {
  let exponent = estimateExponent(magnitude)
  while (loadPowerOfTen(exponent) < magnitude) exponent++
  return exponent
}

/** Rounds `value` at the decimal place where `magnitude` has RELIABLE_DIGITS significant digits. */
function roundToReliableDigits(value: f64, magnitude: f64): f64 {
  const decimalPlaces = RELIABLE_DIGITS - getCeilingExponent(magnitude)
  const unit = loadPowerOfTen(abs<i32>(decimalPlaces))
  return decimalPlaces >= 0 ? nearest<f64>(value * unit) / unit : nearest<f64>(value / unit) * unit
}

/** Returns the digits of `value` without trailing zeros, given its digits `word`. */
function findCoefficient(value: f64, word: u64, bitWidth: i32): u64 {
  const digits = word === SHORT_NUMBER_WORD ? findShortestDigits(abs<f64>(value), bitWidth) : word
  coefficientExponent = 0
  if (digits === 0) return 0
  const exponent = word === SHORT_NUMBER_WORD ? shortestExponent : getCeilingExponent(abs<f64>(value) / f64(word) / 2)
  const zeroCount = countTrailingZeros(digits)
  coefficientExponent = exponent + (zeroCount as i32)
  return digits / getPowerOfTen(zeroCount)
}

function convertDecimal(coefficient: u64, exponent: i32): f64 {
  if (coefficient === 0) return 0
  return isShortDecimal(coefficient, exponent)
    ? convertShortDecimal(coefficient, exponent)
    : approximateDecimal(coefficient, exponent)
}

/** Returns the difference of two magnitudes, or NaN if it does not fit in 64 bits. */
function subtractMagnitudes(first: u64, firstExponent: i32, second: u64, secondExponent: i32): f64 {
  if (firstExponent < secondExponent) return -subtractMagnitudes(second, secondExponent, first, firstExponent)
  const shift = (firstExponent - secondExponent) as u32
  if (shift > MAX_U64_DIGITS || first > u64.MAX_VALUE / getPowerOfTen(shift)) return NaN
  first *= getPowerOfTen(shift)
  return first >= second
    ? convertDecimal(first - second, secondExponent)
    : -convertDecimal(second - first, secondExponent)
}

/** Whether `value` has so few decimal places that rounding could have moved it by `distance`. */
function mayBeRounded(value: f64, distance: f64): bool {
  if (distance >= 1) return false
  const scaled = value * loadPowerOfTen(-getCeilingExponent(distance * (1 + 1e-9)))
  return abs<f64>(scaled - nearest<f64>(scaled)) <= abs<f64>(scaled) * 1e-14
}

/** Sets the kind of `record` if `rounded`, which has fewer decimal places, can result from `precise`. */
function classifyRounding(
  record: usize,
  precise: f64,
  precisePlaces: i32,
  rounded: f64,
  minPlaces: i32,
  offset: f64,
): void {
  const distance = abs<f64>(offset)
  const maxPlaces = min<i32>(-getCeilingExponent(2 * distance * (1 - 2e-9)), precisePlaces - 1)
  const scale = loadPowerOfTen(minPlaces)
  const isTruncated = offset < 0 === precise > 0 && precise * rounded >= 0 && distance * scale < 1
  if (maxPlaces < minPlaces) {
    if (isTruncated) setClassification(record, CellKind.Truncated, false, -1, -1)
    return
  }
  // --float-precision rounds half to even, and decides a near tie by digits that `distance` lacks.
  const isNearTie = 2 * distance * scale > 1 - 1e-6
  const isTieToEven = precisePlaces === minPlaces + 1 && ((nearest<f64>(rounded * scale) as i64) & 1) === 0
  const kind = isTruncated ? CellKind.RoundedOrTruncated : CellKind.Rounded
  setClassification(record, kind, !isNearTie || isTieToEven, f64(minPlaces), f64(maxPlaces))
}

function areSameFloat32(left: f64, right: f64): bool {
  const magnitude = abs<f64>(left as f32 as f64)
  return (left as f32) === (right as f32) && magnitude >= MIN_NORMAL_FLOAT32 && magnitude !== Infinity
}

/** Whether `value` is a float32, within the error of its approximation. */
function isFloat32(value: f64): bool {
  return abs<f64>(value - (value as f32 as f64)) <= abs<f64>(value) * 1e-15
}

/**
 * Whether `value` can be a float32 as written. Its shortest decimal has at most nine digits, so a longer integer ends
 * in 0.
 */
function mayBeFloat32(value: f64, distance: f64): bool {
  return distance < 1 || floatBits === 32 || isFloat32(value) || floor<f64>(value / 10) * 10 === value
}

/**
 * Overrides the kind of `record` if its numbers are one float32, and one of them is that float or its shortest decimal.
 */
function classifyFloat32(record: usize, left: f64, right: f64): void {
  if (!areSameFloat32(left, right)) return
  const kind = getCellKind(record)
  if (floatBits !== 32 && !isFloat32(left) && !isFloat32(right)) {
    const shortest = convertDecimal(findCoefficient(left as f32 as f64, SHORT_NUMBER_WORD, 32), coefficientExponent)
    if (shortest !== abs<f64>(left) && shortest !== abs<f64>(right)) return
  }
  if (floatBits === 32 || kind === CellKind.Other || kind === CellKind.Truncated)
    setCellKind(record, CellKind.Float32, true)
  else store<f64>(record, f64(CellKind.RoundedOrFloat32), CELL_KIND)
}

function getMagnitude(record: usize): f64 {
  return max<f64>(abs<f64>(load<f64>(record, CELL_LEFT_NUMBER)), abs<f64>(load<f64>(record, CELL_RIGHT_NUMBER)))
}

/**
 * Classifies a record that `classifyNumbers` has given its numbers. `offset` is their difference, and the exponents are
 * those of their last digits that are not 0.
 */
export function classifyExactNumbers(record: usize, offset: f64, leftExponent: i32, rightExponent: i32): void {
  const left = load<f64>(record, CELL_LEFT_NUMBER)
  const right = load<f64>(record, CELL_RIGHT_NUMBER)
  setCellKind(record, offset === 0 ? CellKind.Spelling : CellKind.Other)
  if (offset === 0 || !(abs<f64>(offset) * MAX_MAGNITUDE >= 1)) return
  store<f64>(record, offset, CELL_OFFSET)
  // Long ids lie next to a float32 by chance, and adjacent floats all have the same distance.
  const isTiny = abs<f64>(offset) <= getMagnitude(record) * MIN_RELATIVE_DIFFERENCE
  if (isTiny && floatBits === 0 && offset === floor<f64>(offset)) return
  const leftPlaces = max<i32>(-leftExponent, 0)
  const rightPlaces = max<i32>(-rightExponent, 0)
  if (leftPlaces > rightPlaces) classifyRounding(record, left, leftPlaces, right, rightPlaces, offset)
  if (rightPlaces > leftPlaces) classifyRounding(record, right, rightPlaces, left, leftPlaces, -offset)
  classifyFloat32(record, left, right)
  if (isTiny && floatBits !== 0 && getCellKind(record) === CellKind.Other) setCellKind(record, CellKind.Noise)
}

/** Leaves `record` undecided if its difference takes more than 64 bits to compute. */
function classifyNumberPair(record: usize, leftWord: u64, rightWord: u64, minInexactMagnitude: f64): void {
  const left = load<f64>(record, CELL_LEFT_NUMBER)
  const right = load<f64>(record, CELL_RIGHT_NUMBER)
  const magnitude = getMagnitude(record)
  if (magnitude > MAX_MAGNITUDE || (magnitude !== 0 && magnitude * MAX_MAGNITUDE < 1)) {
    setCellKind(record, CellKind.Other)
    return
  }
  const distance = abs<f64>(right - left)
  const isReliable = distance > magnitude * MIN_RELATIVE_DIFFERENCE && magnitude < minInexactMagnitude
  let offset = isReliable ? roundToReliableDigits(right - left, magnitude) : NaN
  const mayHaveLostPrecision =
    mayBeRounded(left, distance) ||
    mayBeRounded(right, distance) ||
    (areSameFloat32(left, right) && (mayBeFloat32(left, distance) || mayBeFloat32(right, distance)))
  if (isReliable && !mayHaveLostPrecision) {
    store<f64>(record, offset, CELL_OFFSET)
    setCellKind(record, CellKind.Other)
    return
  }
  if (leftWord >> 48 === WIDE_NUMBER_TAG || rightWord >> 48 === WIDE_NUMBER_TAG) return
  const bitWidth = floatBits === 32 ? 32 : 64
  const leftCoefficient = findCoefficient(left, leftWord, bitWidth)
  const leftExponent = coefficientExponent
  const rightCoefficient = findCoefficient(right, rightWord, bitWidth)
  const rightExponent = coefficientExponent
  if (!isReliable && left * right >= 0) {
    const difference = subtractMagnitudes(rightCoefficient, rightExponent, leftCoefficient, leftExponent)
    offset = left + right < 0 ? -difference : difference
  }
  if (!Number.isNaN(offset)) classifyExactNumbers(record, offset, leftExponent, rightExponent)
}

/**
 * `scale` is the number of decimal places of the column's type, and `narrowerFloatBits` the width of its floats or 0.
 */
export function classifyNumbers(
  records: usize,
  count: usize,
  leftNumbers: usize,
  rightNumbers: usize,
  leftDigits: usize,
  rightDigits: usize,
  narrowerFloatBits: i32,
  scale: i32,
): void {
  floatBits = narrowerFloatBits
  // From this magnitude on, a double's reliable digits do not reach the type's last decimal place.
  const minInexactMagnitude = floatBits !== 0 ? Infinity : loadPowerOfTen(RELIABLE_DIGITS - scale)
  for (let offset: usize = 0; offset < count << 3; offset += 8, records += CELL_BYTES) {
    const left = load<f64>(leftNumbers + offset)
    const right = load<f64>(rightNumbers + offset)
    if (getCellKind(records) !== CellKind.Undecided || Number.isNaN(left) || Number.isNaN(right)) continue
    store<f64>(records, left, CELL_LEFT_NUMBER)
    store<f64>(records, right, CELL_RIGHT_NUMBER)
    const leftWord = leftDigits === 0 ? SHORT_NUMBER_WORD : load<u64>(leftDigits + offset)
    const rightWord = rightDigits === 0 ? SHORT_NUMBER_WORD : load<u64>(rightDigits + offset)
    classifyNumberPair(records, leftWord, rightWord, minInexactMagnitude)
  }
}
