// Finds the shortest decimal that round-trips to a float, by testing each digit count with `matchFloat`.

import { countTrailingZeros } from '../hash/numbers'
import { writeShortestDecimal } from '../host'
import { limbScratch } from '../memory'
import { getPowerOfTen } from './ascii'
import { convertShortDecimal, isShortDecimal, MAX_EXPONENT, matchFloat, scaleToInteger } from './floats'

/** log10(2) × 2^18, which gives the exact floor for the exponent of any double. */
const LOG10_OF_2: i32 = 78913

/** The decimal exponent of the last result of `findShortestDigits`. */
export let shortestExponent: i32 = 0

function findDigitsOnHost(magnitude: f64, bitWidth: i32): u64 {
  writeShortestDecimal(magnitude, bitWidth, limbScratch)
  shortestExponent = load<i32>(limbScratch, 8)
  return load<u64>(limbScratch)
}

/** Returns the decimal exponent of the leading digit of `magnitude`, or one less. */
export function estimateExponent(magnitude: f64): i32 {
  return ((((reinterpret<u64>(magnitude) >> 52) as i32) - 1023) * LOG10_OF_2) >> 18
}

function searchDigits(magnitude: f64, bitWidth: i32): u64 {
  shortestExponent = 0
  if (magnitude === 0) return 0
  if (bitWidth === 32 && (magnitude as f32 as f64) !== magnitude) bitWidth = 64
  const leadingExponent = estimateExponent(magnitude)
  if (bitWidth < 32 || abs<i32>(leadingExponent) > (bitWidth === 32 ? 36 : MAX_EXPONENT - 20))
    return findDigitsOnHost(magnitude, bitWidth)
  // Up to 15 digits (6 for a float32), only one decimal can round-trip, so shorter lengths need no separate test.
  for (let exponent = leadingExponent - (bitWidth === 32 ? 4 : 13); exponent > leadingExponent - 18; exponent--) {
    const digits = scaleToInteger(magnitude, -exponent)
    shortestExponent = exponent
    if (bitWidth === 64 && isShortDecimal(digits, exponent)) {
      if (convertShortDecimal(digits, exponent) === magnitude) return digits
      continue
    }
    const zeroCount = countTrailingZeros(digits)
    if (matchFloat(digits / getPowerOfTen(zeroCount), exponent + (zeroCount as i32), bitWidth) === magnitude)
      return digits
    // At a power of two, a decimal other than the nearest may round-trip when the nearest does not.
    if (reinterpret<u64>(magnitude) << 12 === 0) break
  }
  return findDigitsOnHost(magnitude, bitWidth)
}

/** `magnitude` is finite, non-negative, and a double unless it fits `bitWidth`. The result may end in zeros. */
export function findShortestDigits(magnitude: f64, bitWidth: i32): u64 {
  const fractionDigitCount = 13 - estimateExponent(magnitude)
  // Most doubles have so few digits that plain arithmetic finds them.
  if (bitWidth === 64 && fractionDigitCount >= 0 && isShortDecimal(1, fractionDigitCount)) {
    const scale = convertShortDecimal(1, fractionDigitCount)
    const digits = nearest<f64>(magnitude * scale)
    shortestExponent = -fractionDigitCount
    if (digits / scale === magnitude) return digits as i64 as u64
  }
  return searchDigits(magnitude, bitWidth)
}
