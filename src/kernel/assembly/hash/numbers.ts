// The canonical form of a number: an int64 if representable, otherwise its significant digits and a power of ten.
// If the number rule names a float width, a decimal that represents such a float hashes as that float.

import { NORMALIZE_NUMBER_FLAG } from '../constants'
import { parseExactFloat } from '../host'
import { digitScratchEnd, limbScratch } from '../memory'
import { DOT, getPowerOfTen, loadByte, MAX_U64_DIGITS, writeDigits, ZERO } from '../text/ascii'
import { convertShortDecimal, isShortDecimal, matchFloat } from '../text/floats'
import { FRACTION_DOMAIN, hashFloat, hashTwoWords, hashWord, mixBits, WIDE_NUMBER_DOMAIN } from './canonical'
import { normalizeDecimal, normalizeWideDecimal } from './normalize-numbers'
import { divideExactByTen128, HIGH_WORD_LIMIT, highWord, INVERSE_OF_FIVE, MAX_TENTH, multiplyAndAdd } from './uint128'

const BILLION: u64 = 1000000000

function packSignAndExponent(isNegative: bool, exponent: i32): u64 {
  return ((exponent as i64 as u64) << 1) | (isNegative as u64)
}

// The sign is unpredictable, and V8 compiles `select` to a branch, so the sign is applied arithmetically.
function hashInteger(isNegative: bool, magnitude: u64, salt: u64): u64 {
  return hashWord((magnitude ^ (0 - (isNegative as u64))) + (isNegative as u64), salt)
}

function hashSignedFloat(isNegative: bool, magnitude: f64, salt: u64): u64 {
  return inline.always(hashFloat(reinterpret<f64>(reinterpret<u64>(magnitude) | ((isNegative as u64) << 63)), salt))
}

/** Returns `value` / 10 for a multiple of ten, and a result above MAX_TENTH for any other `value`. */
function divideExactByTen(value: u64): u64 {
  return rotr<u64>(value * load<u64>(INVERSE_OF_FIVE), 1)
}

/** Counts trailing decimal zeros. `coefficient` must not be 0. */
export function countTrailingZeros(coefficient: u64): u32 {
  let zeroCount: u32 = 0
  for (; divideExactByTen(coefficient) <= load<u64>(MAX_TENTH); zeroCount++) coefficient = divideExactByTen(coefficient)
  return zeroCount
}

function hashFraction(isNegative: bool, coefficient: u64, exponent: i32, salt: u64): u64 {
  return inline.always(
    hashTwoWords(packSignAndExponent(isNegative, exponent), coefficient, salt ^ load<u64>(FRACTION_DOMAIN)),
  )
}

/** Hashes ±`coefficient` × 10^`exponent`. `coefficient` must be below 10^19. */
export function hashDecimal(isNegative: bool, coefficient: u64, exponent: i32, numberRule: i32, salt: u64): u64 {
  if (numberRule === 0) {
    if (exponent === 0) {
      if ((coefficient as i64) >= 0) return inline.always(hashInteger(isNegative, coefficient, salt))
    } else if (exponent < 0 && divideExactByTen(coefficient) > load<u64>(MAX_TENTH)) {
      return inline.always(hashFraction(isNegative, coefficient, exponent, salt))
    }
  } else if (numberRule === 64 && isShortDecimal(coefficient, exponent)) {
    return inline.always(hashSignedFloat(isNegative, convertShortDecimal(coefficient, exponent), salt))
  }
  return hashWithoutTrailingZeros(isNegative, coefficient, exponent, numberRule, salt)
}

function hashWithoutTrailingZeros(isNegative: bool, coefficient: u64, exponent: i32, numberRule: i32, salt: u64): u64 {
  if ((numberRule & NORMALIZE_NUMBER_FLAG) !== 0)
    return normalizeDecimal(isNegative, coefficient, exponent, numberRule ^ NORMALIZE_NUMBER_FLAG, salt)
  if (coefficient === 0) return numberRule === 0 ? hashWord(0, salt) : hashFloat(0, salt)
  for (; divideExactByTen(coefficient) <= load<u64>(MAX_TENTH); exponent++) coefficient = divideExactByTen(coefficient)
  if (numberRule !== 0) {
    const value = matchFloat(coefficient, exponent, numberRule)
    if (!Number.isNaN(value)) return hashSignedFloat(isNegative, value, salt)
  }
  if ((exponent as u32) < MAX_U64_DIGITS) {
    const scale = getPowerOfTen(exponent as u32)
    const limit = (i64.MAX_VALUE as u64) + (isNegative as u64)
    if (coefficient <= limit / scale) return hashInteger(isNegative, coefficient * scale, salt)
  }
  return hashFraction(isNegative, coefficient, exponent, salt)
}

/** As `hashDecimal` with a number rule of 0, for a coefficient of up to MAX_U128_DIGITS digits. */
export function hashDecimal128(isNegative: bool, high: u64, low: u64, exponent: i32, salt: u64): u64 {
  for (; (high | u64(low >= getPowerOfTen(MAX_U64_DIGITS))) !== 0; exponent++) {
    const tenth = inline.always(divideExactByTen128(high, low))
    if (highWord >= load<u64>(MAX_TENTH))
      return inline.always(
        hashTwoWords(low, high, hashWord(packSignAndExponent(isNegative, exponent), salt ^ WIDE_NUMBER_DOMAIN)),
      )
    high = highWord
    low = tenth
  }
  return hashDecimal(isNegative, low, exponent, 0, salt)
}

/** Hashes ± the digits in [start, end) × 10^`exponent`. A dot among the digits is ignored. */
export function hashDigits(isNegative: bool, start: usize, end: usize, exponent: i32, numberRule: i32, salt: u64): u64 {
  while (start < end && loadByte(start) <= ZERO) start++
  for (; end > start && loadByte(end - 1) <= ZERO; end--) if (loadByte(end - 1) === ZERO) exponent++
  let hash = salt ^ WIDE_NUMBER_DOMAIN
  let group: u64 = 0
  let groupDigitCount: u32 = 0
  let fullGroupCount: u32 = 0
  let previousGroup: u64 = 0
  for (let address = start; address < end; address++) {
    if (loadByte(address) === DOT) continue
    if (groupDigitCount === MAX_U64_DIGITS) {
      hash = mixBits(hash + group)
      previousGroup = group
      group = 0
      groupDigitCount = 0
      fullGroupCount++
    }
    group = group * 10 + ((loadByte(address) - ZERO) as u64)
    groupDigitCount++
  }
  if (fullGroupCount === 0) return hashDecimal(isNegative, group, exponent, numberRule, salt)
  if ((numberRule & NORMALIZE_NUMBER_FLAG) !== 0)
    return normalizeWideDecimal(isNegative, start, end, exponent, numberRule ^ NORMALIZE_NUMBER_FLAG, salt)
  if (numberRule !== 0) {
    const value = parseExactFloat(start, end, exponent, numberRule)
    if (!Number.isNaN(value)) return hashSignedFloat(isNegative, value, salt)
  }
  if (fullGroupCount === 1) {
    const low = multiplyAndAdd(0, previousGroup, getPowerOfTen(groupDigitCount), group)
    return hashDecimal128(isNegative, highWord, low, exponent, salt)
  }
  return hashTwoWords(group, (packSignAndExponent(isNegative, exponent) << 8) | (groupDigitCount as u64), mixBits(hash))
}

export function hashSigned(value: i64, exponent: i32, numberRule: i32, salt: u64): u64 {
  const sign = value >> 63
  return inline.always(hashDecimal(value < 0, ((value ^ sign) - sign) as u64, exponent, numberRule, salt))
}

export function hashUnsigned(value: u64, numberRule: i32, salt: u64): u64 {
  if (value < getPowerOfTen(MAX_U64_DIGITS)) return inline.always(hashDecimal(false, value, 0, numberRule, salt))
  return hashDigits(
    false,
    writeDigits(value, MAX_U64_DIGITS + 1, digitScratchEnd),
    digitScratchEnd,
    0,
    numberRule,
    salt,
  )
}

/** Hashes a big-endian two's complement integer of 1 to MAX_DECIMAL_BYTES bytes, × 10^`exponent`. */
export function hashBigEndian(start: usize, end: usize, exponent: i32, numberRule: i32, salt: u64): u64 {
  const sign = (load<i8>(start) as i32) >> 7
  while (end - start > 16 && (load<i8>(start) as i32) === sign && (load<i8>(start + 1) as i32) >> 7 === sign) start++
  const length = end - start
  if (length <= 8)
    return hashSigned(bswap<i64>(load<i64>(start)) >> ((64 - (length << 3)) as i64), exponent, numberRule, salt)
  if (length <= 16) {
    const high = bswap<i64>(load<i64>(start)) >> ((128 - (length << 3)) as i64)
    const low = bswap<i64>(load<i64>(end - 8))
    if (high === low >> 63) return hashSigned(low, exponent, numberRule, salt)
    const signMask = sign as i64
    const magnitude = ((high ^ signMask) - (signMask & -i64(low === 0))) as u64
    if (numberRule === 0 && magnitude < HIGH_WORD_LIMIT)
      return hashDecimal128(sign !== 0, magnitude, ((low ^ signMask) - signMask) as u64, exponent, salt)
  }
  const digits = formatLimbs(loadMagnitude(start, end, sign))
  return hashDigits(sign !== 0, digits, digitScratchEnd, exponent, numberRule, salt)
}

/** Fills `limbScratch`, lowest limb first; returns the address after the last. */
export function loadMagnitude(start: usize, end: usize, sign: i32): usize {
  let limb = limbScratch
  let carry = (sign & 1) as u64
  for (let remainingBytes = (end - start) as i32; remainingBytes > 0; remainingBytes -= 4, limb += 4) {
    const paddingBytes = max<i32>(4 - remainingBytes, 0)
    const word = bswap<i32>(load<i32>(start + ((remainingBytes + paddingBytes - 4) as usize))) >> (paddingBytes << 3)
    carry += (word ^ sign) as u32 as u64
    store<u32>(limb, carry as u32)
    carry >>= 32
  }
  return limb
}

/** Formats `limbScratch` by long division, nine digits per iteration; returns the start address of the digits. */
export function formatLimbs(limbsEnd: usize): usize {
  let digits = digitScratchEnd
  while (limbsEnd > limbScratch) {
    let remainder: u64 = 0
    for (let limb = limbsEnd; limb > limbScratch; remainder %= BILLION) {
      limb -= 4
      remainder = (remainder << 32) | (load<u32>(limb) as u64)
      store<u32>(limb, (remainder / BILLION) as u32)
    }
    digits = writeDigits(remainder, 9, digits)
    if (load<u32>(limbsEnd - 4) === 0) limbsEnd -= 4
  }
  return digits
}
