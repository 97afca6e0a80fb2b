import { NormalizationFlags, OutputMode } from '../constants'
import { loadByte } from '../text/ascii'
import { foldCase, skipLeadingWhitespace, skipTrailingWhitespace } from '../text/unicode'
import { hashBytes, NULL_HASH } from './canonical'
import {
  caseFoldBuffer,
  encodeApproximation,
  normalizationFlags,
  normalizesText,
  outputMode,
  pivotEnd,
  pivotStart,
  setPivotRange,
} from './normalization'
import { profileText } from './profile'

/** The end address of the last result of `trimAndFoldText`. */
let normalizedEnd: usize = 0

function trimAndFoldText(start: usize, end: usize): usize {
  if ((normalizationFlags & NormalizationFlags.Trim) !== 0) {
    start = inline.always(skipLeadingWhitespace(start, end))
    end = inline.always(skipTrailingWhitespace(start, end))
  }
  normalizedEnd = (normalizationFlags & NormalizationFlags.FoldCase) === 0 ? end : foldCase(start, end, caseFoldBuffer)
  return (normalizationFlags & NormalizationFlags.FoldCase) === 0 ? start : caseFoldBuffer
}

/** Sets the pivot of `OutputMode.Text` to [start, end), normalized in the same way as cells. */
export function setTextPivot(start: usize, end: usize): void {
  const normalizedStart = trimAndFoldText(start, end)
  setPivotRange(normalizedStart, normalizedEnd)
}

function compareWithPivot(address: usize, end: usize): f64 {
  let pivot = pivotStart
  for (; address < end && pivot < pivotEnd; address++, pivot++) {
    if (loadByte(address) !== loadByte(pivot)) return loadByte(address) < loadByte(pivot) ? -1 : 1
  }
  return (i32(address < end) - i32(pivot < pivotEnd)) as f64
}

export function normalizeText(cellStart: usize, cellEnd: usize, salt: u64): u64 {
  const start = inline.always(trimAndFoldText(cellStart, cellEnd))
  if (start === normalizedEnd && (normalizationFlags & NormalizationFlags.EmptyIsNull) !== 0) return NULL_HASH
  if (outputMode === OutputMode.Profile) inline.always(profileText(start, normalizedEnd))
  return outputMode === OutputMode.Text
    ? encodeApproximation(compareWithPivot(start, normalizedEnd))
    : hashBytes(start, normalizedEnd, salt)
}

/** Hashes text with normalization. Binary values and member names use `hashBytes` instead. */
export function hashText(start: usize, end: usize, salt: u64): u64 {
  return normalizesText === 0 ? inline.always(hashBytes(start, end, salt)) : normalizeText(start, end, salt)
}
