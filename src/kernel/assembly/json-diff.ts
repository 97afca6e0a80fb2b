// Pairs the items and members of two validated JSON texts, and skips the pairs that are equivalent: equal under every
// cell rule (whitespace, member order, escapes and number format aside) or, optionally, within a tolerance.

import { countEitherByte } from './byte-count'
import { NORMALIZE_NUMBER_FLAG, OutputMode } from './constants'
import { DEFAULT_SALT, hashBytes, PARSE_FAILED } from './hash/canonical'
import { swapOutputMode } from './hash/normalization'
import { hashJsonNumber } from './json/cells'
import { unquotedEnd, unquoteString } from './json/strings'
import { CLOSE_BRACE, findNextToken, isContainerStart, OPEN_BRACE, skipString, skipValue } from './json/syntax'
import {
  TAPE_CHILD_COUNT,
  TAPE_END,
  TAPE_ENTRY_BYTES,
  TAPE_NEXT,
  VALUE_PAIR_BYTES,
  VALUE_PAIR_LABEL,
  VALUE_PAIR_LEFT,
  VALUE_PAIR_NAME_HASH,
  VALUE_PAIR_RIGHT,
} from './json-diff-layout'
import { startsWith } from './memory'
import { COMMA, isDigit, loadByte, MINUS, QUOTE } from './text/ascii'
import { hashNumberText } from './text/parse-number'
import { testTolerance } from './tolerance'

/** The bit in which a square bracket differs from the corresponding brace. */
const BRACE_BIT: u32 = 0x20

let leftTextEnd: usize = 0
let rightTextEnd: usize = 0
let unescapeBuffer: usize = 0
let pairingStack: usize = 0
let usesTolerance: bool = false
/** The left value of the latest mismatch. Its ancestors are not compared again, which keeps a descent linear. */
let mismatchAddress: usize = 0

/** Returns an upper bound on the number of containers in the text. */
export function countOpeningBrackets(start: usize, end: usize): usize {
  return countEitherByte(start, end, OPEN_BRACE, OPEN_BRACE ^ BRACE_BIT)
}

/** Writes the tape of the text. Its first entry is a sentinel parent, so the root container's is the second. */
export function buildTape(start: usize, end: usize, tape: usize): void {
  let parent = tape
  let nextEntry = tape + TAPE_ENTRY_BYTES
  for (let address = start; address < end; address++) {
    const byte = loadByte(address)
    if (byte === QUOTE) {
      address = inline.always(skipString(address, end)) - 1
    } else if (byte === COMMA) {
      store<u32>(parent, load<u32>(parent, TAPE_CHILD_COUNT) + 1, TAPE_CHILD_COUNT)
    } else if ((byte | BRACE_BIT) === OPEN_BRACE) {
      // While a container is open, TAPE_NEXT links to its parent.
      store<u32>(nextEntry, parent, TAPE_NEXT)
      store<u32>(nextEntry, u32(loadByte(findNextToken(address + 1)) !== byte + 2), TAPE_CHILD_COUNT)
      parent = nextEntry
      nextEntry += TAPE_ENTRY_BYTES
    } else if ((byte | BRACE_BIT) === CLOSE_BRACE) {
      const entry = parent
      parent = load<u32>(entry, TAPE_NEXT)
      store<u32>(entry, address + 1, TAPE_END)
      store<u32>(entry, nextEntry, TAPE_NEXT)
    }
  }
}

/**
 * `buffer` is as long as the longer text, and `stack` has PAIRING_BYTES_PER_MEMBER for each member of both texts.
 * `hasTolerance` applies the bounds of `setTolerance` to numbers.
 */
export function startJsonDiff(leftEnd: usize, rightEnd: usize, buffer: usize, stack: usize, hasTolerance: bool): void {
  leftTextEnd = leftEnd
  rightTextEnd = rightEnd
  unescapeBuffer = buffer
  pairingStack = stack
  usesTolerance = hasTolerance
  mismatchAddress = 0
}

function createReference(address: usize, tapeEntry: usize): u64 {
  return ((tapeEntry as u64) << 32) | (address as u64)
}

function getTapeEntry(value: u64): usize {
  return (value >> 32) as usize
}

function getChildCount(container: u64): usize {
  return load<u32>(getTapeEntry(container), TAPE_CHILD_COUNT)
}

function findValueEnd(value: u64, textEnd: usize): usize {
  if (isContainerStart(loadByte(value as usize))) return load<u32>(getTapeEntry(value), TAPE_END)
  return skipValue(value as usize, textEnd, 0)
}

/** Returns the first item, or the first member's name. */
function findFirstChild(container: u64): u64 {
  return createReference(findNextToken((container as usize) + 1), getTapeEntry(container) + TAPE_ENTRY_BYTES)
}

/** Returns the item, name or member value that follows `value`. */
function findNextSibling(value: u64, textEnd: usize): u64 {
  const tapeEntry = getTapeEntry(value)
  return createReference(
    findNextToken(findValueEnd(value, textEnd)),
    isContainerStart(loadByte(value as usize)) ? (load<u32>(tapeEntry, TAPE_NEXT) as usize) : tapeEntry,
  )
}

function hashUnescaped(start: usize, end: usize): u64 {
  const text = unquoteString(start, end, unescapeBuffer)
  return hashBytes(text, unquotedEnd, DEFAULT_SALT)
}

/** Stores one side's members in the pairs, appending a pair for each new name. Returns the new end of the pairs. */
function addMembers(object: u64, isLeft: bool, pairsEnd: usize, table: usize, tableMask: usize): usize {
  const textEnd = isLeft ? leftTextEnd : rightTextEnd
  let name = findFirstChild(object)
  for (let remainingCount = getChildCount(object); remainingCount > 0; remainingCount--) {
    const nameEnd = skipString(name as usize, textEnd)
    const nameHash = hashUnescaped(name as usize, nameEnd)
    let slot = (nameHash as usize) & tableMask
    while (load<u32>(table + slot) !== 0 && load<u64>(load<u32>(table + slot), VALUE_PAIR_NAME_HASH) !== nameHash)
      slot = (slot + 4) & tableMask
    if (load<u32>(table + slot) === 0) {
      store<u32>(table + slot, pairsEnd)
      v128.store(pairsEnd, i8x16.splat(0), VALUE_PAIR_LEFT)
      store<u32>(pairsEnd, name as u32, VALUE_PAIR_LABEL)
      store<u64>(pairsEnd, nameHash, VALUE_PAIR_NAME_HASH)
      pairsEnd += VALUE_PAIR_BYTES
    }
    const value = createReference(findNextToken(nameEnd), getTapeEntry(name))
    store<u64>(load<u32>(table + slot) + (isLeft ? VALUE_PAIR_LEFT : VALUE_PAIR_RIGHT), value)
    name = findNextSibling(value, textEnd)
  }
  return pairsEnd
}

/** Writes a pair per name, in order of first appearance, with its last values. Returns the end of the pairs. */
function pairObjects(left: u64, right: u64, pairs: usize): usize {
  const memberCount = getChildCount(left) + getChildCount(right)
  const table = pairs + memberCount * VALUE_PAIR_BYTES
  const tableBytes = (8 as usize) << (32 - clz<usize>(max<usize>(memberCount, 1) - 1))
  for (let offset: usize = 0; offset < tableBytes; offset += 16) v128.store(table + offset, i8x16.splat(0))
  return addMembers(right, false, addMembers(left, true, pairs, table, tableBytes - 4), table, tableBytes - 4)
}

/** Returns the number as a double, or NaN if its exponent is too long to parse. */
function approximateNumber(start: usize, end: usize): f64 {
  const previousMode = swapOutputMode(OutputMode.Number)
  const bits = hashNumberText(start, end, NORMALIZE_NUMBER_FLAG, DEFAULT_SALT)
  swapOutputMode(previousMode)
  return bits === PARSE_FAILED ? NaN : reinterpret<f64>(bits)
}

function isFiniteNumber(start: usize): bool {
  return isDigit(loadByte(start + usize(loadByte(start) === MINUS)))
}

function areScalarsEquivalent(left: usize, leftEnd: usize, right: usize, rightEnd: usize): bool {
  if (loadByte(left) === QUOTE && loadByte(right) === QUOTE)
    return hashUnescaped(left, leftEnd) === hashUnescaped(right, rightEnd)
  if (!isFiniteNumber(left) || !isFiniteNumber(right)) return false
  if (usesTolerance) {
    const leftLanes = f64x2.splat(approximateNumber(left, leftEnd))
    if (i64x2.all_true(testTolerance(leftLanes, f64x2.splat(approximateNumber(right, rightEnd))))) return true
  }
  return hashJsonNumber(left, leftEnd, 0, DEFAULT_SALT) === hashJsonNumber(right, rightEnd, 0, DEFAULT_SALT)
}

/** Advances `pair` past the equivalent items before index `itemCount`. Returns whether it stopped at an item. */
function skipEquivalentItems(pair: usize, itemCount: usize, stack: usize): bool {
  for (; (load<u32>(pair, VALUE_PAIR_LABEL) as usize) < itemCount; advanceItemPair(pair))
    if (!areEquivalent(pair, stack)) return true
  return false
}

function skipEquivalentMembers(pair: usize, pairsEnd: usize, stack: usize): usize {
  while (pair < pairsEnd && areEquivalent(pair, stack)) pair += VALUE_PAIR_BYTES
  return pair
}

/** `stack` is the free part of the pairing stack. */
function areEquivalent(pair: usize, stack: usize): bool {
  const left = load<u64>(pair, VALUE_PAIR_LEFT)
  const right = load<u64>(pair, VALUE_PAIR_RIGHT)
  if (left === 0 || right === 0) return false
  const leftStart = left as usize
  const rightStart = right as usize
  const leftEnd = findValueEnd(left, leftTextEnd)
  const rightEnd = findValueEnd(right, rightTextEnd)
  if (leftStart <= mismatchAddress && mismatchAddress < leftEnd) return false
  if (leftEnd - leftStart === rightEnd - rightStart && startsWith(leftStart, rightStart, leftEnd - leftStart))
    return true
  const firstByte = loadByte(leftStart)
  let isEquivalent: bool = false
  if (!isContainerStart(firstByte) || firstByte !== loadByte(rightStart)) {
    isEquivalent = areScalarsEquivalent(leftStart, leftEnd, rightStart, rightEnd)
  } else if (firstByte === OPEN_BRACE) {
    const pairsEnd = pairObjects(left, right, stack)
    isEquivalent = skipEquivalentMembers(stack, pairsEnd, pairsEnd) === pairsEnd
  } else if (getChildCount(left) === getChildCount(right)) {
    pairFirstItems(pair, stack)
    isEquivalent = !skipEquivalentItems(stack, getChildCount(left), stack + VALUE_PAIR_BYTES)
  }
  if (!isEquivalent && (mismatchAddress < leftStart || mismatchAddress >= leftEnd)) mismatchAddress = leftStart
  return isEquivalent
}

/** Writes the first items of a pair of arrays to `itemPair`. */
export function pairFirstItems(arrayPair: usize, itemPair: usize): void {
  store<u64>(itemPair, findFirstChild(load<u64>(arrayPair, VALUE_PAIR_LEFT)), VALUE_PAIR_LEFT)
  store<u64>(itemPair, findFirstChild(load<u64>(arrayPair, VALUE_PAIR_RIGHT)), VALUE_PAIR_RIGHT)
  store<u32>(itemPair, 0, VALUE_PAIR_LABEL)
}

export function advanceItemPair(pair: usize): void {
  store<u64>(pair, findNextSibling(load<u64>(pair, VALUE_PAIR_LEFT), leftTextEnd), VALUE_PAIR_LEFT)
  store<u64>(pair, findNextSibling(load<u64>(pair, VALUE_PAIR_RIGHT), rightTextEnd), VALUE_PAIR_RIGHT)
  store<u32>(pair, load<u32>(pair, VALUE_PAIR_LABEL) + 1, VALUE_PAIR_LABEL)
}

/** Advances `itemPair` to the next items that are not equivalent. Returns false if there are none. */
export function findDifferingItem(itemPair: usize, itemCount: usize): bool {
  return skipEquivalentItems(itemPair, itemCount, pairingStack)
}

/** Pairs the members of a pair of objects. `pairs` has PAIRING_BYTES_PER_MEMBER for each. Returns the pair count. */
export function pairMembers(objectPair: usize, pairs: usize): usize {
  const pairsEnd = pairObjects(load<u64>(objectPair, VALUE_PAIR_LEFT), load<u64>(objectPair, VALUE_PAIR_RIGHT), pairs)
  return (pairsEnd - pairs) / VALUE_PAIR_BYTES
}

/** Returns the index of the first pair from `index` on that is not equivalent, or `pairCount`. */
export function findDifferingPair(pairs: usize, index: usize, pairCount: usize): usize {
  const pairsEnd = pairs + pairCount * VALUE_PAIR_BYTES
  return (skipEquivalentMembers(pairs + index * VALUE_PAIR_BYTES, pairsEnd, pairingStack) - pairs) / VALUE_PAIR_BYTES
}
