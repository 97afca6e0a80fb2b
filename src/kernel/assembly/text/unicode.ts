// Unicode whitespace and case folding. The host is called once per distinct code point, and the result is cached.

import { writeCharacterInfo } from '../host'
import { characterTable } from '../memory'
import { maskFirstLanes } from '../simd'
import { loadByte, SPACE } from './ascii'

/** Code points from this value on have no case and are not whitespace. */
const TABLE_CODE_POINT_COUNT: u32 = 0x20000
const WHITESPACE_FLAG: u64 = 0x8000000000000000
const NO_CHARACTER_INFO: u64 = 0

function isContinuation(address: usize): bool {
  return (loadByte(address) & 0xc0) === 0x80
}

function getSequenceLength(address: usize): usize {
  return max<u32>(clz<u32>(~(loadByte(address) << 24)), 1)
}

/** Returns the table entry of the character at `address`; NO_CHARACTER_INFO for invalid UTF-8 or outside the table. */
function getCharacterInfo(address: usize, end: usize): u64 {
  const width = getSequenceLength(address)
  if (width > 4 || width > end - address || isContinuation(address)) return NO_CHARACTER_INFO
  let codePoint = width === 1 ? loadByte(address) : loadByte(address) & (0x7f >> (width as u32))
  for (let nextAddress = address + 1; nextAddress < address + width; nextAddress++) {
    if (!isContinuation(nextAddress)) return NO_CHARACTER_INFO
    codePoint = (codePoint << 6) | (loadByte(nextAddress) & 0x3f)
  }
  const shortestWidth: usize = codePoint < 0x80 ? 1 : codePoint < 0x800 ? 2 : codePoint < 0x10000 ? 3 : 4
  if (width !== shortestWidth || codePoint >= TABLE_CODE_POINT_COUNT || codePoint >> 11 === 0x1b)
    return NO_CHARACTER_INFO
  const entry = characterTable + ((codePoint as usize) << 3)
  if (load<u64>(entry) === 0) writeCharacterInfo(codePoint, entry)
  return load<u64>(entry)
}

function isPrintableAscii(address: usize): bool {
  return (load<i8>(address) as i32) > (SPACE as i32)
}

export function skipLeadingWhitespace(start: usize, end: usize): usize {
  while (start < end && !isPrintableAscii(start) && (getCharacterInfo(start, end) & WHITESPACE_FLAG) !== 0)
    start += getSequenceLength(start)
  return start
}

export function skipTrailingWhitespace(start: usize, end: usize): usize {
  while (end > start && !isPrintableAscii(end - 1)) {
    let lastCharacter = end - 1
    while (lastCharacter > start && end - lastCharacter < 4 && isContinuation(lastCharacter)) lastCharacter--
    if (
      lastCharacter + getSequenceLength(lastCharacter) !== end ||
      (getCharacterInfo(lastCharacter, end) & WHITESPACE_FLAG) === 0
    )
      break
    end = lastCharacter
  }
  return end
}

/** Writes the case-folded text, at most three times the input length, to `out`; returns its end address. */
export function foldCase(address: usize, end: usize, out: usize): usize {
  while (address < end) {
    const bytes = v128.load(address)
    const isUpper = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(0x41)), i8x16.splat(26))
    v128.store(out, v128.or(bytes, v128.and(isUpper, i8x16.splat(0x20))))
    const length = min<usize>(end - address, 16)
    const nonAsciiMask = v128.and(v128.and(bytes, maskFirstLanes(length)), i8x16.splat(-128))
    const asciiLength = v128.any_true(nonAsciiMask) ? (ctz<i32>(i8x16.bitmask(nonAsciiMask)) as usize) : length
    address += asciiLength
    out += asciiLength
    while (address < end && loadByte(address) >= 0x80) {
      const characterInfo = getCharacterInfo(address, end)
      store<u64>(out, characterInfo === NO_CHARACTER_INFO ? (loadByte(address) as u64) : characterInfo)
      out += characterInfo === NO_CHARACTER_INFO ? 1 : ((characterInfo >> 56) as usize) & 7
      address += characterInfo === NO_CHARACTER_INFO ? 1 : getSequenceLength(address)
    }
  }
  return out
}
