// Formats numbers. Each function writes at `out` and returns the end address of the text.

import { countTrailingZeros, formatLimbs, loadMagnitude } from '../hash/numbers'
import { copyWithOverrun, digitScratchEnd } from '../memory'
import { DOT, getPowerOfTen, LETTER_E, loadByte, MINUS, PLUS, writeDigits, ZERO } from './ascii'
import { findShortestDigits, shortestExponent } from './shortest-decimal'

// ASCII text as little-endian words: the first character is the lowest byte.
const NAN_WORD: u32 = 0x4e614e
const INFINITY_WORD: u64 = 0x7974696e69666e49
/** JavaScript and JSON write a float without an exponent if its decimal point index is in this range. */
const MIN_POINT_INDEX: i32 = -5
const MAX_POINT_INDEX: i32 = 21

export function writeByte(byte: u32, out: usize): usize {
  store<u8>(out, byte)
  return out + 1
}

function countDigits(value: u64): u32 {
  const estimate = ((64 - (clz<u64>(value | 1) as u32)) * 1233) >> 12
  return estimate + u32((value | 1) >= getPowerOfTen(estimate))
}

/** Pads with leading zeros to `minDigitCount` digits. */
export function formatUnsigned(value: u64, minDigitCount: u32, out: usize): usize {
  const count = max<u32>(countDigits(value), minDigitCount)
  inline.always(writeDigits(value, count, out + count))
  return out + count
}

function writeZeros(count: i32, out: usize): usize {
  for (; count > 0; count--) out = writeByte(ZERO, out)
  return out
}

function writeText(start: usize, end: usize, out: usize): usize {
  copyWithOverrun(out, start, end - start)
  return out + (end - start)
}

/** Formats the digits in [start, digitScratchEnd), divided by 10^`scale`. */
function formatScaled(start: usize, scale: i32, out: usize): usize {
  while (start + 1 < digitScratchEnd && loadByte(start) === ZERO) start++
  const integerDigitCount = ((digitScratchEnd - start) as i32) - scale
  if (scale <= 0) return writeZeros(loadByte(start) === ZERO ? 0 : -scale, writeText(start, digitScratchEnd, out))
  const pointAddress = start + (max<i32>(integerDigitCount, 0) as usize)
  out = writeByte(DOT, integerDigitCount > 0 ? writeText(start, pointAddress, out) : writeByte(ZERO, out))
  return writeText(pointAddress, digitScratchEnd, writeZeros(-integerDigitCount, out))
}

export function formatSigned(value: i64, scale: i32, out: usize): usize {
  const magnitude = abs<i64>(value) as u64
  if (value < 0) out = writeByte(MINUS, out)
  if (scale === 0) return inline.always(formatUnsigned(magnitude, 1, out))
  return formatScaled(writeDigits(magnitude, countDigits(magnitude), digitScratchEnd), scale, out)
}

/** Formats a big-endian two's complement integer, divided by 10^`scale`. An empty range is zero. */
export function formatBigEndian(start: usize, end: usize, scale: i32, out: usize): usize {
  if (start === end) return formatSigned(0, scale, out)
  const sign = (load<i8>(start) as i32) >> 7
  return formatScaled(formatLimbs(loadMagnitude(start, end, sign)), scale, sign === 0 ? out : writeByte(MINUS, out))
}

/** Formats the shortest representation of `value` at `bitWidth` bits, in JavaScript's notation. */
export function formatShortestFloat(value: f64, bitWidth: i32, out: usize): usize {
  if (Number.isNaN(value)) {
    store<u32>(out, NAN_WORD)
    return out + 3
  }
  if (value === 0) return writeByte(ZERO, out)
  if (value < 0) out = writeByte(MINUS, out)
  if (abs<f64>(value) === Infinity) {
    store<u64>(out, INFINITY_WORD)
    return out + 8
  }
  let digits = findShortestDigits(abs<f64>(value), bitWidth)
  const zeroCount = countTrailingZeros(digits)
  digits /= getPowerOfTen(zeroCount)
  const count = countDigits(digits) as i32
  const pointIndex = count + shortestExponent + (zeroCount as i32)
  const start = writeDigits(digits, count, digitScratchEnd)
  if (pointIndex >= MIN_POINT_INDEX && pointIndex <= MAX_POINT_INDEX)
    return formatScaled(start, count - pointIndex, out)
  out = writeByte(pointIndex > 0 ? PLUS : MINUS, writeByte(LETTER_E, formatScaled(start, count - 1, out)))
  return formatUnsigned(abs<i32>(pointIndex - 1) as u64, 1, out)
}
