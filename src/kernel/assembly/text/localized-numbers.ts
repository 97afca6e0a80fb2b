// Numbers with a decimal comma or digit grouping. Each is rewritten in the standard format and then parsed.

import { ObservedTypeFlags } from '../constants'
import { DEFAULT_SALT, PARSE_FAILED } from '../hash/canonical'
import { MAX_REFORMAT_BYTES, reformatScratch, unprefixedScratch } from '../memory'
import { COMMA, DOT, isDigit, loadByte, MINUS, PLUS, ZERO } from './ascii'
import { hashNumberText } from './parse-number'

/** `decimalMark` is a dot or a comma. The other of the two may separate the integer digits in groups of three. */
export function hashLocalizedNumber(start: usize, end: usize, decimalMark: u32, numberRule: i32, salt: u64): u64 {
  if (end - start > MAX_REFORMAT_BYTES) return PARSE_FAILED
  const digitsStart = start + usize(loadByte(start) === MINUS)
  let out = reformatScratch + (digitsStart - start)
  let address = digitsStart
  let groupLength = 0
  let isGrouped = false
  store<u8>(reformatScratch, MINUS)
  for (; address < end; address++) {
    if (isDigit(loadByte(address))) {
      store<u8>(out++, loadByte(address))
      groupLength++
    } else if (loadByte(address) === DOT + COMMA - decimalMark) {
      if (isGrouped ? groupLength !== 3 : groupLength < 1 || groupLength > 3 || loadByte(digitsStart) === ZERO)
        return PARSE_FAILED
      isGrouped = true
      groupLength = 0
    } else {
      break
    }
  }
  if (isGrouped && groupLength !== 3) return PARSE_FAILED
  if (address < end && loadByte(address) === COMMA) {
    // Without a digit on each side, a comma is more likely punctuation.
    if (groupLength === 0 || address + 1 === end || !isDigit(loadByte(address + 1))) return PARSE_FAILED
    store<u8>(out++, DOT)
    address++
  }
  while (address < end) store<u8>(out++, loadByte(address++))
  return hashNumberText(reformatScratch, out, numberRule, salt)
}

/** The end address of the last result of `stripNumberPrefix`. */
export let unprefixedEnd: usize = 0

/** Returns the start address of the number without its plus sign and leading zeros. */
export function stripNumberPrefix(start: usize, end: usize): usize {
  unprefixedEnd = end
  if (end - start < 2 || end - start > MAX_REFORMAT_BYTES) return start
  const isNegative = loadByte(start) === MINUS
  const isPositive = loadByte(start) === PLUS && (isDigit(loadByte(start + 1)) || loadByte(start + 1) === DOT)
  let digitsStart = start + usize(isNegative || isPositive)
  while (digitsStart + 1 < end && loadByte(digitsStart) === ZERO && isDigit(loadByte(digitsStart + 1))) digitsStart++
  if (!isNegative) return digitsStart
  store<u8>(unprefixedScratch, MINUS)
  for (unprefixedEnd = unprefixedScratch + 1; digitsStart < end; digitsStart++)
    store<u8>(unprefixedEnd++, loadByte(digitsStart))
  return unprefixedScratch
}

/** Whether the cell is like `1.250`, where the dot could be a thousands separator and so implies no decimal mark. */
export function matchesThousandsPattern(start: usize, end: usize): bool {
  const digitsStart = start + usize(loadByte(start) === MINUS)
  if (end - digitsStart - 5 > 2 || loadByte(end - 4) !== DOT || loadByte(digitsStart) === ZERO) return false
  return isDigit(loadByte(end - 3)) && isDigit(loadByte(end - 2)) && isDigit(loadByte(end - 1))
}

/** Returns the `ObservedTypeFlags` bit for the cell's possible decimal marks; 0 without a mark or for other text. */
export function classifyDecimalMark(start: usize, end: usize): i32 {
  let address = start
  while (address < end && (isDigit(loadByte(address)) || loadByte(address) === MINUS)) address++
  if (address === end) return 0
  const pointHash = hashLocalizedNumber(start, end, DOT, 0, DEFAULT_SALT)
  const commaHash = hashLocalizedNumber(start, end, COMMA, 0, DEFAULT_SALT)
  if (pointHash === commaHash) return 0
  if (commaHash === PARSE_FAILED) return ObservedTypeFlags.OnlyPoint
  return pointHash === PARSE_FAILED ? ObservedTypeFlags.OnlyComma : ObservedTypeFlags.AmbiguousMark
}
