// The NDJSON tokenizer. It validates each line and needs no schema: a name gets a vector when it first appears, and
// each member's value is appended to the vector of its name.

import {
  INITIAL_VECTOR_CAPACITY,
  JsonLineStatus,
  NAME_BYTES,
  NAME_CELL_COUNT,
  NAME_VECTOR,
  PADDING_BYTES,
} from '../constants'
import { DEFAULT_SALT, hashBytes } from '../hash/canonical'
import { copyWithOverrun, startsWith, storeSpan } from '../memory'
import { COMMA, LF, loadByte, QUOTE, SPACE } from '../text/ascii'
import { unquotedEnd, unquoteString } from './strings'
import {
  CLOSE_BRACE,
  INVALID_JSON,
  isTooDeep,
  NULL_WORD,
  OPEN_BRACE,
  resetJsonParser,
  skipColon,
  skipString,
  skipValueByFirstByte,
  skipWhitespace,
} from './syntax'

// Besides the fields in constants.ts, a name entry has the hash of its text, the name that last followed it, and the
// separator: the span of the bytes between those two values, such as `,"zip":`.
const NAME_HASH = 24
const NAME_NEXT = 32
const NAME_SEPARATOR = 40

// The output buffers, set by `initLineTokenizer`.
let rowOffsets: usize = 0
let baseAddress: usize = 0
let nameTable: usize = 0
let nameTableEnd: usize = 0
let nameSlots: usize = 0
let slotMask: usize = 0

let nextVector: usize = 0
let nextName: usize = 0
let rowCount: u32 = 0
let currentLine: usize = 0

/**
 * Row offsets are relative to `rowOffsetBase`. `nameTableBuffer` is zeroed, and holds `nameCapacity` entries, a power
 * of two, followed by two u32 hash slots for each. Its first entry represents the start of a line.
 */
export function initLineTokenizer(
  vectorBuffer: usize,
  rowOffsetsOutput: usize,
  rowOffsetBase: usize,
  nameTableBuffer: usize,
  nameCapacity: usize,
): void {
  nextVector = vectorBuffer
  rowOffsets = rowOffsetsOutput
  baseAddress = rowOffsetBase
  nameTable = nameTableBuffer
  nextName = nameTable + NAME_BYTES
  nameTableEnd = nameSlots = nameTable + nameCapacity * NAME_BYTES
  slotMask = nameCapacity * 8 - 4
  rowCount = 0
}

export function getLineRowCount(): u32 {
  return rowCount
}

export function getLineNameCount(): usize {
  return (nextName - nameTable) / NAME_BYTES - 1
}

export function getErrorLineOffset(): usize {
  return currentLine - baseAddress
}

/** Moves the `count` cells of `name` to a new vector of `capacity` cells. */
function reallocateVector(name: usize, count: usize, capacity: usize): void {
  const spans = nextVector
  const cellRows = spans + (capacity << 3)
  nextVector = cellRows + (capacity << 2) + PADDING_BYTES
  copyWithOverrun(spans, load<u32>(name, NAME_VECTOR), count << 3)
  copyWithOverrun(cellRows, load<u32>(name + 4, NAME_VECTOR), count << 2)
  storeSpan(name + NAME_VECTOR, spans, cellRows)
}

/** Returns the name entry for the JSON string [start, end), or 0 if the name is new and the table is full. */
function findOrInsertName(start: usize, end: usize): usize {
  const text = unquoteString(start, end, nextVector)
  const hash = hashBytes(text, unquotedEnd, DEFAULT_SALT)
  let slot = (hash as usize) & slotMask
  for (; load<u32>(nameSlots + slot) !== 0; slot = (slot + 4) & slotMask) {
    if (load<u64>(load<u32>(nameSlots + slot), NAME_HASH) === hash) return load<u32>(nameSlots + slot)
  }
  if (nextName === nameTableEnd) return 0
  const name = nextName
  nextName += NAME_BYTES
  storeSpan(name, start, end)
  store<u64>(name, hash, NAME_HASH)
  store<u32>(nameSlots + slot, name)
  reallocateVector(name, 0, INITIAL_VECTOR_CAPACITY)
  return name
}

/** If a row repeats a name, the last value overwrites the earlier one. */
function appendCell(name: usize, rowIndex: u32, start: usize, end: usize): void {
  const cellState = load<u64>(name, NAME_CELL_COUNT)
  let cellIndex = cellState as usize
  if (((cellState >> 32) as u32) === rowIndex + 1) cellIndex--
  else if ((cellIndex & (cellIndex - 1)) === 0 && cellIndex >= usize(INITIAL_VECTOR_CAPACITY))
    reallocateVector(name, cellIndex, cellIndex << 1)
  const vector = load<u64>(name, NAME_VECTOR)
  storeSpan((vector as usize) + (cellIndex << 3), start, end)
  store<u32>(((vector >> 32) as usize) + (cellIndex << 2), rowIndex)
  storeSpan(name + NAME_CELL_COUNT, cellIndex + 1, rowIndex + 1)
}

/** Reads from a line's `{` or a comma to the next value, and caches that span as the separator after `previousName`. */
function readSeparator(previousName: usize, start: usize, delimiter: usize, end: usize): usize {
  const nameStart = skipWhitespace(delimiter + 1, end)
  const nameEnd = loadByte(nameStart) === QUOTE ? skipString(nameStart, end) : INVALID_JSON
  const name: usize = nameEnd === INVALID_JSON ? 0 : findOrInsertName(nameStart, nameEnd)
  const value = name === 0 ? INVALID_JSON : skipColon(nameEnd, end)
  store<u32>(previousName, name, NAME_NEXT)
  storeSpan(previousName + NAME_SEPARATOR, start, value)
  return value
}

/** Appends the members of the object at `address`. Returns the address after the object. */
function readObject(address: usize, end: usize): usize {
  const rowIndex = rowCount
  let name = nameTable
  while (true) {
    // Most lines have the same names in the same order, and comparing the cached separator is cheaper than parsing.
    const separatorSpan = load<u64>(name, NAME_SEPARATOR)
    const length = ((separatorSpan >> 32) as usize) - (separatorSpan as usize)
    let value = address + length
    let word = inline.always(startsWith(address, separatorSpan as usize, length)) ? load<u32>(value) : 0
    if (length === 0 || (word & 0xff) <= SPACE) {
      const isFirst = name === nameTable
      const tokenStart = inline.always(skipWhitespace(address + usize(isFirst), end))
      if (loadByte(tokenStart) === CLOSE_BRACE) return tokenStart + 1
      value =
        isFirst || loadByte(tokenStart) === COMMA
          ? readSeparator(name, address, isFirst ? address : tokenStart, end)
          : INVALID_JSON
      if (value === INVALID_JSON) return INVALID_JSON
      word = load<u32>(value)
    }
    name = load<u32>(name, NAME_NEXT)
    address = inline.always(skipValueByFirstByte(word & 0xff, value, end, 0))
    if (address === INVALID_JSON) return INVALID_JSON
    if (word === NULL_WORD) appendCell(name, rowIndex, 0, 0)
    else inline.always(appendCell(name, rowIndex, value, address))
  }
}

/** Tokenizes the lines that start in [start, stop). The last must end with an LF before `end`. */
export function tokenizeLineRange(start: usize, stop: usize, end: usize): JsonLineStatus {
  resetJsonParser(true)
  for (let line = start; line < stop;) {
    let address = skipWhitespace(line, end)
    currentLine = line
    if (loadByte(address) !== LF) {
      if (loadByte(address) !== OPEN_BRACE) return JsonLineStatus.NotObject
      address = readObject(address, end)
      if (address === INVALID_JSON)
        return isTooDeep
          ? JsonLineStatus.TooDeep
          : nextName === nameTableEnd
            ? JsonLineStatus.TooManyNames
            : JsonLineStatus.InvalidJson
      address = skipWhitespace(address, end)
      if (loadByte(address) !== LF) return JsonLineStatus.InvalidJson
      store<u32>(rowOffsets + ((rowCount++ as usize) << 2), line - baseAddress)
    }
    line = address + 1
  }
  return JsonLineStatus.Ok
}

/** Tokenizes the `count` lines at `lineOffsets`. */
export function tokenizeLinesAt(lineOffsets: usize, count: usize, end: usize): JsonLineStatus {
  for (let index: usize = 0; index < count; index++) {
    const start = baseAddress + (load<u32>(lineOffsets + (index << 2)) as usize)
    const status = tokenizeLineRange(start, start + 1, end)
    if (status !== JsonLineStatus.Ok) return status
  }
  return JsonLineStatus.Ok
}
