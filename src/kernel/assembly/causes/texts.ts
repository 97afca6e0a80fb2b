// Classifies the cells that their bytes decide, so that they are never decoded. The spans have an element for each
// record, and a span that starts at 0 is a cell without bytes.
import { LEFT_IS_NULL, RIGHT_IS_NULL } from '../constants'
import { getSpanEnd, getSpanStart, storeSpan } from '../memory'
import { BACKSLASH, isLetter, LETTER_E, LOWER_CASE_BIT, loadByte, QUOTE, SPACE } from '../text/ascii'
import { getCommonPrefixLength } from '../value-rows'
import { getCellKind, setCellKind, setClassification } from './cells'
import { CELL_BYTES, CELL_RIGHT, CELL_TAG, CellKind } from './layout'

const QUESTION_MARK: u32 = 0x3f
/** How many leading bytes are searched for a letter that no number has. */
const HEAD_BYTES: usize = 64
/** The length of `\u0000`, JSON's longest escape. */
const MAX_ESCAPE_BYTES: usize = 6

function getSpanLength(span: usize): usize {
  return getSpanEnd(span) - getSpanStart(span)
}

/** Removes the quotes from each of `count` `spans` of JSON values that is a string. */
export function stripJsonQuotes(spans: usize, count: usize): void {
  for (const end = spans + (count << 3); spans < end; spans += 8) {
    if (getSpanLength(spans) >= 2 && loadByte(getSpanStart(spans)) === QUOTE)
      storeSpan(spans, getSpanStart(spans) + 1, getSpanEnd(spans) - 1)
  }
}

/** Classifies the records that have a NULL. */
export function classifyNulls(records: usize, count: usize, leftSpans: usize, rightSpans: usize): void {
  for (let offset: usize = 0; offset < count << 3; offset += 8, records += CELL_BYTES) {
    const tag = loadByte(records + CELL_RIGHT + CELL_TAG)
    if ((tag & (LEFT_IS_NULL | RIGHT_IS_NULL)) === 0) continue
    const isLeftNull = (tag & LEFT_IS_NULL) !== 0
    const span = (isLeftNull ? rightSpans : leftSpans) + offset
    if (getSpanStart(span) !== 0 && getSpanLength(span) === 0) setCellKind(records, CellKind.NullVsEmpty, true)
    else setCellKind(records, isLeftNull ? CellKind.NullToValue : CellKind.ValueToNull)
  }
}

function toLowerCase(byte: u32): u32 {
  return isLetter(byte) ? byte | LOWER_CASE_BIT : byte
}

/**
 * Whether `byte` is ASCII other than white space, the start of an escape, and the replacement for another character.
 */
function isPlainCharacter(byte: u32): bool {
  return byte - (SPACE + 1) < 0x7f - (SPACE + 1) && byte !== QUESTION_MARK && byte !== BACKSLASH
}

function hasNonNumericLetter(start: usize, length: usize): bool {
  for (const end = start + min<usize>(length, HEAD_BYTES); start < end; start++)
    if (isLetter(loadByte(start)) && (loadByte(start) | LOWER_CASE_BIT) !== LETTER_E) return true
  return false
}

function hasBackslash(start: usize, end: usize): bool {
  for (; start < end; start++) if (loadByte(start) === BACKSLASH) return true
  return false
}

function skipLeadingSpaces(start: usize, end: usize): usize {
  while (start < end && loadByte(start) === SPACE) start++
  return start
}

function skipTrailingSpaces(start: usize, end: usize): usize {
  while (end > start && loadByte(end - 1) === SPACE) end--
  return end
}

function areEqualWithoutPadding(leftSpan: usize, rightSpan: usize): bool {
  const left = skipLeadingSpaces(getSpanStart(leftSpan), getSpanEnd(leftSpan))
  const right = skipLeadingSpaces(getSpanStart(rightSpan), getSpanEnd(rightSpan))
  const length = skipTrailingSpaces(left, getSpanEnd(leftSpan)) - left
  return (
    length === skipTrailingSpaces(right, getSpanEnd(rightSpan)) - right &&
    getCommonPrefixLength(left, right, length) === length
  )
}

/** Whether each byte is a character, so that `length` is a length in characters. */
function isUnescapedAscii(start: usize, length: usize): bool {
  for (const end = start + length; start < end; start++)
    if (loadByte(start) > 0x7f || loadByte(start) === BACKSLASH) return false
  return true
}

function classifyTextPair(record: usize, leftSpan: usize, rightSpan: usize, isPlainText: bool): void {
  const left = getSpanStart(leftSpan)
  const right = getSpanStart(rightSpan)
  const leftLength = getSpanLength(leftSpan)
  const rightLength = getSpanLength(rightSpan)
  const commonLength = min<usize>(leftLength, rightLength)
  const prefixLength = getCommonPrefixLength(left, right, commonLength)
  if (prefixLength === leftLength && prefixLength === rightLength) return
  let index = prefixLength
  while (index < commonLength && toLowerCase(loadByte(left + index)) === toLowerCase(loadByte(right + index))) index++
  // The causes that the kernel leaves differ in no plain character, unless that is part of a number or of an escape.
  const isUnrelated =
    (index === leftLength || isPlainCharacter(loadByte(left + index))) &&
    (index === rightLength || isPlainCharacter(loadByte(right + index))) &&
    !hasBackslash(left + index - min<usize>(index, MAX_ESCAPE_BYTES), left + index) &&
    (hasNonNumericLetter(left, leftLength) || hasNonNumericLetter(right, rightLength))
  if (isUnrelated && index < rightLength) setCellKind(record, CellKind.Other)
  else if (!isPlainText) return
  else if (index === leftLength && index === rightLength) setCellKind(record, CellKind.Case, true)
  else if (areEqualWithoutPadding(leftSpan, rightSpan)) setCellKind(record, CellKind.Whitespace, true)
  else if (isUnrelated && prefixLength === rightLength && rightLength > 0 && isUnescapedAscii(right, rightLength))
    setClassification(record, CellKind.Truncated, false, f64(rightLength), f64(rightLength))
}

/**
 * Classifies the undecided records whose texts are unrelated or, if `isPlainText`, differ in ASCII case, padding or
 * length.
 */
export function classifyTexts(
  records: usize,
  count: usize,
  leftSpans: usize,
  rightSpans: usize,
  isPlainText: bool,
): void {
  for (let offset: usize = 0; offset < count << 3; offset += 8, records += CELL_BYTES) {
    const hasBytes = getSpanStart(leftSpans + offset) !== 0 && getSpanStart(rightSpans + offset) !== 0
    if (hasBytes && getCellKind(records) === CellKind.Undecided)
      classifyTextPair(records, leftSpans + offset, rightSpans + offset, isPlainText)
  }
}
