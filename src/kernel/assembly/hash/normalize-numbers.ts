// Number normalization. A float is rounded as its shortest representation, and a decimal that represents a float is
// rounded as that float, so that no option makes two equal cells differ.

import { NORMALIZE_NUMBER_FLAG, NormalizationFlags, OutputMode, SHORT_NUMBER_TAG, WIDE_NUMBER_TAG } from '../constants'
import { parseExactFloat, storeWideNumber } from '../host'
import { digitScratchEnd } from '../memory'
import { DOT, getPowerOfTen, loadByte, MAX_U64_DIGITS, writeDigits, ZERO } from '../text/ascii'
import { approximateDecimal, convertShortDecimal, isShortDecimal, matchFloat } from '../text/floats'
import { findShortestDigits, shortestExponent } from '../text/shortest-decimal'
import { hashFloat, hashNan } from './canonical'
import { encodeApproximation, NO_ROUNDING, normalizationFlags, outputMode, roundingScale } from './normalization'
import { countTrailingZeros, hashDecimal, hashDigits } from './numbers'
import { isBinned, profileNonFinite, profileNumber } from './profile'

const SHORT_NUMBER_WORD: u64 = (SHORT_NUMBER_TAG as u64) << 48
/** Beyond this exponent, a number's double may not determine the position of the decimal point in its digits. */
const MAX_NARROW_EXPONENT: i32 = 250

let hasLongNumber: bool = false

/** Returns whether a number that fails `isShortDecimal` was approximated since the last call, and clears the flag. */
export function takeLongNumberFlag(): bool {
  const wasSet = hasLongNumber
  hasLongNumber = false
  return wasSet
}

function isApproximating(): bool {
  return outputMode === OutputMode.Number || outputMode === OutputMode.Digits
}

function approximateLongNumber(isNegative: bool, leadingDigits: u64, exponent: i32): u64 {
  hasLongNumber = true
  const magnitude = approximateDecimal(leadingDigits, exponent)
  return encodeApproximation(isNegative ? -magnitude : magnitude)
}

function encodeWideNumber(isNegative: bool, start: usize, end: usize, exponent: i32): u64 {
  return ((WIDE_NUMBER_TAG as u64) << 48) | (storeWideNumber(isNegative, start, end, exponent) as u64)
}

/** Removes the last `droppedDigitCount` digits of `coefficient`, rounding half to even. */
function roundOffDigits(coefficient: u64, droppedDigitCount: u32): u64 {
  if (droppedDigitCount > MAX_U64_DIGITS) return 0
  const unit = getPowerOfTen(droppedDigitCount)
  const quotient = coefficient / unit
  return quotient + u64(coefficient - quotient * unit + (quotient & 1) > unit >> 1)
}

export function normalizeExactDecimal(isNegative: bool, coefficient: u64, exponent: i32, salt: u64): u64 {
  if ((normalizationFlags & NormalizationFlags.ZeroNumbers) !== 0) coefficient = 0
  if (roundingScale !== NO_ROUNDING && exponent < -roundingScale) {
    coefficient = roundOffDigits(coefficient, (-roundingScale - exponent) as u32)
    exponent = -roundingScale
  }
  if (outputMode === OutputMode.Profile) {
    if (coefficient === 0 || isBinned(exponent))
      return inline.always(profileNumber(isNegative, coefficient, coefficient === 0 ? 0 : exponent))
    return encodeWideNumber(
      isNegative,
      writeDigits(coefficient, MAX_U64_DIGITS, digitScratchEnd),
      digitScratchEnd,
      exponent,
    )
  }
  if (!isApproximating()) return hashDecimal(isNegative, coefficient, exponent, 0, salt)
  if (coefficient === 0 || isShortDecimal(coefficient, exponent)) {
    const magnitude = coefficient === 0 ? 0 : convertShortDecimal(coefficient, exponent)
    return outputMode === OutputMode.Digits
      ? SHORT_NUMBER_WORD
      : encodeApproximation(isNegative ? -magnitude : magnitude)
  }
  if (outputMode === OutputMode.Number) return approximateLongNumber(isNegative, coefficient, exponent)
  if (abs<i32>(exponent) <= MAX_NARROW_EXPONENT) return coefficient
  return encodeWideNumber(
    isNegative,
    writeDigits(coefficient, MAX_U64_DIGITS, digitScratchEnd),
    digitScratchEnd,
    exponent,
  )
}

/** Treats `value` as a float of `bitWidth` bits if it is representable in that width. */
export function normalizeFloat(value: f64, bitWidth: i32, salt: u64): u64 {
  if (outputMode === OutputMode.Profile && value - value !== 0) return profileNonFinite(value)
  if (Number.isNaN(value)) return hashNan(salt)
  const magnitude = abs<f64>(value)
  if (roundingScale === NO_ROUNDING || magnitude === Infinity) {
    if (isApproximating()) return outputMode === OutputMode.Digits ? SHORT_NUMBER_WORD : encodeApproximation(value)
    if (magnitude === Infinity) return hashFloat(value, salt)
  } else {
    const scaledValue = magnitude * convertShortDecimal(1, roundingScale)
    const roundedValue = nearest<f64>(scaledValue)
    // If its distance to a tie exceeds `errorBound`, a float rounds the same as its shortest representation.
    const errorBound = scaledValue * (bitWidth === 64 ? 1e-15 : bitWidth === 32 ? 2e-7 : 2e-3)
    if (abs<f64>(scaledValue - roundedValue) < 0.5 - errorBound)
      return normalizeExactDecimal(value < 0, roundedValue as i64 as u64, -roundingScale, salt)
  }
  let digits = findShortestDigits(magnitude, bitWidth)
  // A narrow float's shortest digits only break ties. With no digits to drop, they would add a second rounding.
  if (
    bitWidth < 64 &&
    roundingScale !== NO_ROUNDING &&
    digits !== 0 &&
    shortestExponent + (countTrailingZeros(digits) as i32) >= -roundingScale
  ) {
    digits = findShortestDigits(magnitude, 64)
  }
  return normalizeExactDecimal(value < 0, digits, shortestExponent, salt)
}

export function normalizeDecimal(isNegative: bool, coefficient: u64, exponent: i32, floatBits: i32, salt: u64): u64 {
  if (floatBits !== 0 && coefficient !== 0 && !(floatBits === 64 && isShortDecimal(coefficient, exponent))) {
    const zeroCount = countTrailingZeros(coefficient)
    const value = matchFloat(coefficient / getPowerOfTen(zeroCount), exponent + (zeroCount as i32), floatBits)
    if (!Number.isNaN(value)) return normalizeFloat(isNegative ? -value : value, floatBits, salt)
  }
  return inline.always(normalizeExactDecimal(isNegative, coefficient, exponent, salt))
}

function findPreviousDigit(address: usize, start: usize): usize {
  return address - (address - 1 > start && loadByte(address - 1) === DOT ? 2 : 1)
}

/** The digits must not start or end in 0. Rounding up temporarily increments the last retained digit in place. */
function roundWideDecimal(isNegative: bool, start: usize, end: usize, exponent: i32, salt: u64): u64 {
  const dropsOneDigit = exponent === -roundingScale - 1
  for (; exponent < -roundingScale && end > start; exponent++) end = findPreviousDigit(end, start)
  const firstDroppedDigit = exponent < -roundingScale ? 0 : loadByte(end) - ZERO
  const isOdd = end > start && (loadByte(findPreviousDigit(end, start)) & 1) !== 0
  if (firstDroppedDigit < 5 || (firstDroppedDigit === 5 && dropsOneDigit && !isOdd)) {
    return hashDigits(isNegative, start, end, -roundingScale, NORMALIZE_NUMBER_FLAG, salt)
  }
  for (; end > start; exponent++) {
    end = findPreviousDigit(end, start)
    const digit = loadByte(end)
    if (digit === ZERO + 9) continue
    store<u8>(end, digit + 1)
    const hash = hashDigits(isNegative, start, end + 1, exponent, NORMALIZE_NUMBER_FLAG, salt)
    store<u8>(end, digit)
    return hash
  }
  return normalizeExactDecimal(isNegative, 1, exponent, salt)
}

/** Normalizes a number of more than 19 digits, which must not start or end in 0. */
export function normalizeWideDecimal(
  isNegative: bool,
  start: usize,
  end: usize,
  exponent: i32,
  floatBits: i32,
  salt: u64,
): u64 {
  if ((normalizationFlags & NormalizationFlags.ZeroNumbers) !== 0) return normalizeExactDecimal(false, 0, 0, salt)
  const value = floatBits === 0 ? NaN : parseExactFloat(start, end, exponent, floatBits)
  if (!Number.isNaN(value)) return normalizeFloat(isNegative ? -value : value, floatBits, salt)
  if (roundingScale !== NO_ROUNDING && exponent < -roundingScale)
    return roundWideDecimal(isNegative, start, end, exponent, salt)
  if (outputMode === OutputMode.Digits || outputMode === OutputMode.Profile)
    return encodeWideNumber(isNegative, start, end, exponent)
  if (outputMode !== OutputMode.Number) return hashDigits(isNegative, start, end, exponent, 0, salt)
  let leadingDigits: u64 = 0
  for (let address = start; address < end; address++) {
    if (loadByte(address) === DOT) continue
    if (leadingDigits < getPowerOfTen(MAX_U64_DIGITS - 1))
      leadingDigits = leadingDigits * 10 + ((loadByte(address) - ZERO) as u64)
    else exponent++
  }
  return approximateLongNumber(isNegative, leadingDigits, exponent)
}
