import { NORMALIZE_NUMBER_FLAG, NormalizationFlags } from '../constants'
import { hashFloat, hashNan, PARSE_FAILED } from '../hash/canonical'
import { normalizationFlags } from '../hash/normalization'
import { normalizeFloat } from '../hash/normalize-numbers'
import { hashDecimal, hashDecimal128, hashDigits } from '../hash/numbers'
import { highWord, MAX_U128_DIGITS, multiplyAndAdd } from '../hash/uint128'
import { combineDigitPairs, maskLastLanes, packNibbleMask } from '../simd'
import {
  DOT,
  getPowerOfTen,
  isDigit,
  LETTER_E,
  LOWER_CASE_BIT,
  loadByte,
  loadLowerCaseWord,
  MAX_U64_DIGITS,
  MINUS,
  PLUS,
  ZERO,
} from './ascii'

// ASCII text as little-endian words: the first character is the lowest byte.
const NAN_WORD: u64 = 0x6e616e
const INF_WORD: u64 = 0x666e69
const INFINITY_WORD: u64 = 0x7974696e69666e69
const MAX_EXPONENT_DIGITS: usize = 9

/** Multipliers that combine two-digit values into four-digit values, and those into eight-digit values. */
const PAIR_MULTIPLIERS = memory.data<u32>([6553601, 6553601, 6553601, 6553601], 16)
const QUAD_MULTIPLIERS = memory.data<u16>([10000, 1, 10000, 1, 10000, 1, 10000, 1], 16)

const CHUNK_BYTES: usize = 16
const NO_DOT: i32 = 0
const INVALID_CHUNK: i32 = -1

/** Whether a number with a decimal point or a negative exponent was parsed since `resetFractionFlag`. */
export let hasParsedFraction = false

export function resetFractionFlag(): void {
  hasParsedFraction = false
}

function combineDigits(digits: v128): u64 {
  const quads = i32x4.mul(combineDigitPairs(digits), v128.load(PAIR_MULTIPLIERS))
  const packed = i16x8.shuffle(quads, quads, 1, 3, 5, 7, 9, 11, 13, 15)
  const octets = i64x2.extract_lane(i32x4.dot_i16x8_s(packed, v128.load(QUAD_MULTIPLIERS)), 0) as u64
  return (octets & 0xffffffff) * 100000000 + (octets >> 32)
}

/** Loads a chunk: the up to 16 bytes in [start, end), right-aligned, with each digit converted to its value. */
function loadChunk(start: usize, end: usize): v128 {
  return v128.and(i8x16.sub(v128.load(end - CHUNK_BYTES), i8x16.splat(ZERO as i8)), maskLastLanes(end - start))
}

function findNonDigits(chunk: v128): u64 {
  return packNibbleMask(i8x16.gt_u(chunk, i8x16.splat(9)))
}

/** Returns the distance from the dot to `end`, or INVALID_CHUNK unless a dot is the chunk's only non-digit. */
function findDot(nonDigitMask: u64, end: usize): i32 {
  const distanceFromEnd = ((clz<u64>(nonDigitMask) as i32) >> 2) + 1
  if (nonDigitMask >> ctz<u64>(nonDigitMask) !== 15) return INVALID_CHUNK
  return loadByte(end - distanceFromEnd) === DOT ? distanceFromEnd : INVALID_CHUNK
}

/** Shifts the digits before the dot one lane right. Staying in SIMD registers is faster than using `findDot`. */
function removeDot(chunk: v128): v128 {
  const dotMask = i8x16.gt_u(chunk, i8x16.splat(9))
  const zeros = i8x16.splat(0)
  const upToDot = v128.or(i64x2.add(dotMask, i8x16.splat(-1)), dotMask)
  const shiftMask = v128.andnot(upToDot, i64x2.shuffle(zeros, i64x2.ne(dotMask, zeros), 0, 2))
  return v128.bitselect(
    i8x16.shuffle(zeros, chunk, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30),
    chunk,
    shiftMask,
  )
}

/** Parses `-12.5e3`, `.5`, `5.`, `nan` and `inf`. Rejects `007` and `+44`, whose prefix is significant. */
export function hashNumberText(start: usize, end: usize, numberRule: i32, salt: u64): u64 {
  const firstWord = load<u32>(start)
  const isNegative: bool = (firstWord & 0xff) === MINUS
  const digitsStart = start + usize(isNegative)
  // One comparison finds "00" to "09".
  if (rotr<u32>(((firstWord >> (u32(isNegative) << 3)) & 0xffff) ^ 0x3030, 8) < 10) {
    if (digitsStart + 1 < end) return PARSE_FAILED
  }
  if (end - digitsStart - 1 < CHUNK_BYTES) {
    const chunk = loadChunk(digitsStart, end)
    const nonDigitMask = findNonDigits(chunk)
    if (nonDigitMask === 0) return inline.always(hashDecimal(isNegative, combineDigits(chunk), 0, numberRule, salt))
    const dotDistance = inline.always(findDot(nonDigitMask, end))
    if (dotDistance !== INVALID_CHUNK && end - digitsStart > 1) {
      hasParsedFraction = true
      return inline.always(
        hashDecimal(isNegative, combineDigits(inline.always(removeDot(chunk))), 1 - dotDistance, numberRule, salt),
      )
    }
  }
  return hashLongNumber(start, digitsStart, end, numberRule, salt)
}

/** Parses a number that spans several chunks or has an exponent. */
function hashLongNumber(start: usize, digitsStart: usize, end: usize, numberRule: i32, salt: u64): u64 {
  if (digitsStart >= end) return PARSE_FAILED
  const digitsEnd = inline.always(findExponentStart(digitsStart, end))
  let exponent = digitsEnd === end ? 0 : readExponent(digitsEnd + 1, end)
  let high: u64 = 0
  let low: u64 = 0
  let hasDot = false
  for (let address = digitsStart; address < digitsEnd; address += CHUNK_BYTES) {
    const chunkEnd = min<usize>(address + CHUNK_BYTES, digitsEnd)
    const chunk = loadChunk(address, chunkEnd)
    const dotDistance = findNonDigits(chunk) === 0 ? NO_DOT : inline.always(findDot(findNonDigits(chunk), chunkEnd))
    if (dotDistance === INVALID_CHUNK || (hasDot && dotDistance !== NO_DOT))
      return hashNonFinite(start, end, numberRule, salt)
    if (dotDistance !== NO_DOT) {
      hasDot = true
      exponent -= ((digitsEnd - chunkEnd) as i32) + dotDistance - 1
    }
    const digitCount = ((chunkEnd - address) as u32) - (dotDistance === NO_DOT ? 0 : 1)
    const value = inline.always(combineDigits(dotDistance === NO_DOT ? chunk : inline.always(removeDot(chunk))))
    low = inline.always(multiplyAndAdd(high, low, getPowerOfTen(digitCount), value))
    high = highWord
  }
  const digitCount = ((digitsEnd - digitsStart) as u32) - u32(hasDot)
  if (digitCount === 0) return PARSE_FAILED
  if (hasDot || exponent < 0) hasParsedFraction = true
  else if (
    digitsEnd < end &&
    isDigit(loadByte(digitsEnd + 1)) &&
    (normalizationFlags & NormalizationFlags.ExponentCodeIsText) !== 0
  )
    return PARSE_FAILED
  if (digitCount <= MAX_U128_DIGITS) {
    if (high === 0 && low < getPowerOfTen(MAX_U64_DIGITS))
      return hashDecimal(digitsStart > start, low, exponent, numberRule, salt)
    if (numberRule === 0) return hashDecimal128(digitsStart > start, high, low, exponent, salt)
  }
  return hashDigits(digitsStart > start, digitsStart, digitsEnd, exponent, numberRule, salt)
}

/** Returns the address of the `e` of a well-formed exponent, or `end` if there is none. */
function findExponentStart(digitsStart: usize, end: usize): usize {
  const digitCount =
    (clz<u64>(findNonDigits(loadChunk(end - min<usize>(end - digitsStart, CHUNK_BYTES), end))) as usize) >> 2
  if (digitCount - 1 >= min<usize>(MAX_EXPONENT_DIGITS, end - digitsStart)) return end
  let address = end - digitCount
  if (address > digitsStart && (loadByte(address - 1) === MINUS || loadByte(address - 1) === PLUS)) address--
  return address > digitsStart && (loadByte(address - 1) | LOWER_CASE_BIT) === LETTER_E ? address - 1 : end
}

function readExponent(start: usize, end: usize): i32 {
  const magnitude = combineDigits(loadChunk(loadByte(start) < ZERO ? start + 1 : start, end)) as i32
  return loadByte(start) === MINUS ? -magnitude : magnitude
}

function hashNonFinite(start: usize, end: usize, numberRule: i32, salt: u64): u64 {
  const sign = loadByte(start)
  const digitsStart = start + (sign === MINUS || sign === PLUS ? 1 : 0)
  if (digitsStart >= end || end - digitsStart > 8) return PARSE_FAILED
  const word = loadLowerCaseWord(digitsStart, end - digitsStart)
  if (word !== NAN_WORD && word !== INF_WORD && word !== INFINITY_WORD) return PARSE_FAILED
  const value = word === NAN_WORD ? NaN : sign === MINUS ? -Infinity : Infinity
  if ((numberRule & NORMALIZE_NUMBER_FLAG) !== 0) return normalizeFloat(value, 64, salt)
  return word === NAN_WORD ? hashNan(salt) : hashFloat(value, salt)
}
