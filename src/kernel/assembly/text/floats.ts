// Decides whether a decimal represents a float: it must parse to that float, and equal the float's value rounded to
// the digits written. Scaling in double-double arithmetic gives both the nearest double and the distance to it.
// Results within the error bound are delegated to the host, which uses rational arithmetic.

import { parseExactFloat } from '../host'
import { digitScratchEnd, powersOfTen } from '../memory'
import { MAX_U64_DIGITS, writeDigits } from './ascii'

/** Within this range no partial product overflows or loses bits to underflow. */
export const MAX_EXPONENT: i32 = 270
const MAX_EXACT_EXPONENT: i32 = 22
/** A decimal of up to 15 digits round-trips through a double. */
const ROUND_TRIP_LIMIT: u64 = 1000000000000000
/** Far above the error of the double-double arithmetic, which is about 1e-11 units of the last digit. */
const ERROR_BOUND: f64 = 1e-8
/** The bits of a double that a float32 lacks, and their value halfway between two float32s. */
const FLOAT32_TRUNCATED_MASK: u64 = 0x1fffffff
const FLOAT32_HALF_ULP: u64 = 0x10000000

function getPowerAddress(exponent: i32): usize {
  return powersOfTen + (((exponent + MAX_EXPONENT) as usize) << 4)
}

/** Returns the double nearest to 10^`exponent`, with `exponent` clamped to ±MAX_EXPONENT. */
export function loadPowerOfTen(exponent: i32): f64 {
  return load<f64>(getPowerAddress(max<i32>(min<i32>(exponent, MAX_EXPONENT), -MAX_EXPONENT)))
}

function getUpperHalf(value: f64): f64 {
  const scaled = value * 134217729.0
  return scaled - (scaled - value)
}

/** Returns the rounding error of `a * b` (Dekker's product). */
function getProductError(a: f64, b: f64): f64 {
  const aHigh = getUpperHalf(a)
  const bHigh = getUpperHalf(b)
  const aLow = a - aHigh
  const bLow = b - bHigh
  return aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow
}

function storePower(exponent: i32, estimate: f64, correction: f64): void {
  const high = estimate + correction
  store<f64>(getPowerAddress(exponent), high)
  store<f64>(getPowerAddress(exponent), correction - (high - estimate), 8)
}

export function initPowersOfTen(): void {
  storePower(0, 1, 0)
  for (let exponent = 0; exponent < MAX_EXPONENT; exponent++) {
    const positivePower = load<f64>(getPowerAddress(exponent))
    storePower(
      exponent + 1,
      positivePower * 10,
      getProductError(positivePower, 10) + load<f64>(getPowerAddress(exponent), 8) * 10,
    )
    const negativePower = load<f64>(getPowerAddress(-exponent))
    const tenth = negativePower / 10
    const remainder = negativePower - tenth * 10 - getProductError(tenth, 10) + load<f64>(getPowerAddress(-exponent), 8)
    storePower(-exponent - 1, tenth, remainder / 10)
  }
}

export function isShortDecimal(coefficient: u64, exponent: i32): bool {
  return coefficient < ROUND_TRIP_LIMIT && ((exponent + MAX_EXACT_EXPONENT) as u32) <= ((2 * MAX_EXACT_EXPONENT) as u32)
}

/** Both operands are exact, so one correctly rounded operation gives the nearest double. */
export function convertShortDecimal(coefficient: u64, exponent: i32): f64 {
  const value = coefficient as i64 as f64
  return exponent < 0 ? value / load<f64>(getPowerAddress(-exponent)) : value * load<f64>(getPowerAddress(exponent))
}

/** Returns a double within a few ULPs of the decimal, or 0 on underflow, or infinity on overflow. */
export function approximateDecimal(coefficient: u64, exponent: i32): f64 {
  const clampedExponent = max<i32>(min<i32>(exponent, MAX_EXPONENT), -MAX_EXPONENT)
  const remainingExponent = max<i32>(min<i32>(exponent - clampedExponent, MAX_EXPONENT), -MAX_EXPONENT)
  return (
    (coefficient as f64) * load<f64>(getPowerAddress(clampedExponent)) * load<f64>(getPowerAddress(remainingExponent))
  )
}

/** Returns the integer nearest to `value` × 10^`exponent`, which must be below 2^63. */
export function scaleToInteger(value: f64, exponent: i32): u64 {
  const scale = load<f64>(getPowerAddress(exponent))
  const rounded = nearest<f64>(value * scale)
  const remainder =
    value * scale - rounded + (getProductError(value, scale) + value * load<f64>(getPowerAddress(exponent), 8))
  return ((rounded as i64) + (nearest<f64>(remainder) as i64)) as u64
}

function matchFloatOnHost(coefficient: u64, exponent: i32, bitWidth: i32): f64 {
  return parseExactFloat(writeDigits(coefficient, MAX_U64_DIGITS, digitScratchEnd), digitScratchEnd, exponent, bitWidth)
}

/** Returns the float that `coefficient` × 10^`exponent` represents, or NaN. `coefficient` must not end in 0. */
export function matchFloat(coefficient: u64, exponent: i32, bitWidth: i32): f64 {
  if (bitWidth < 32 || abs<i32>(exponent) > MAX_EXPONENT) return matchFloatOnHost(coefficient, exponent, bitWidth)
  const digitUnit = load<f64>(getPowerAddress(exponent))
  const high = coefficient as f64
  const low = (coefficient - (high as u64)) as i64 as f64
  const product = high * digitUnit
  const correction = getProductError(high, digitUnit) + high * load<f64>(getPowerAddress(exponent), 8) + low * digitUnit
  let nearest = product + correction
  let distance = correction - (nearest - product)
  if (bitWidth === 32) {
    const isHalfway = (reinterpret<u64>(nearest) & FLOAT32_TRUNCATED_MASK) === FLOAT32_HALF_ULP
    if (isHalfway || nearest < 2e-38 || nearest > 3e38) return matchFloatOnHost(coefficient, exponent, bitWidth)
    const nearestFloat32 = nearest as f32 as f64
    distance += nearest - nearestFloat32
    nearest = nearestFloat32
    // Ties are common in float32. In this exponent range the product is exact, so no error bound is needed.
    if (exponent < 0 && exponent >= -12 && abs<f64>(nearest * load<f64>(getPowerAddress(-exponent)) - high) === 0.5)
      return nearest
  } else if (nearest + distance * (1 + ERROR_BOUND) !== nearest) {
    return matchFloatOnHost(coefficient, exponent, bitWidth)
  }
  if (abs<f64>(distance) < digitUnit * (0.5 - ERROR_BOUND)) return nearest
  // Only at a power of two can the shortest representation differ from the rounded one.
  const isPowerOfTwo = reinterpret<u64>(nearest) << 12 === 0
  if (isPowerOfTwo || abs<f64>(distance) < digitUnit * (0.5 + ERROR_BOUND))
    return matchFloatOnHost(coefficient, exponent, bitWidth)
  return NaN
}
