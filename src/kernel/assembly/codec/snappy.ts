// Each element's length decides where the next one starts, so one block keeps only half of a core busy. Given several
// blocks, the decoder advances two of them in one loop.
import { MALFORMED, SNAPPY_STREAM_BYTES } from '../constants'
import { copyMatch, copyWithOverrun, snappyStream, snappyTags } from '../memory'
import { readVarint, varintEnd } from './varint'

const LITERAL: u32 = 0
const COPY_1_BYTE_OFFSET: u32 = 1
const COPY_2_BYTE_OFFSET: u32 = 2
/** Literal lengths above this are in the bytes after the tag. */
const MAX_TAG_LENGTH: u32 = 60
/** These bits are all 0 in the tag of a literal that fits one vector. */
const SHORT_LITERAL_MASK: u32 = 0xc3
/** A tag table entry whose length exceeds its distance, which stops `decodeShortElements`. */
const SLOW_PATH_ENTRY: u32 = 0xff
/** The input of a short literal and a short copy. */
const MAX_STEP_BYTES: usize = 20
/** A two-byte copy element can produce 11 bytes. */
const MAX_EXPANSION_RATIO: usize = 6
const MAX_SHORT_DISTANCE: usize = 0xffff

// A stream is the state of one block, as u32 addresses.
const INPUT_CURSOR = 0
const INPUT_END = 4
const OUTPUT_CURSOR = 8
const OUTPUT_END = 12
const OUTPUT_START = 16

function getCopyLength(tag: u32): u32 {
  return (tag & 3) === COPY_1_BYTE_OFFSET ? ((tag >> 2) & 7) + 4 : (tag >> 2) + 1
}

function getTagDistance(tag: u32): u32 {
  return (tag & 3) === COPY_1_BYTE_OFFSET ? (tag >> 5) << 8 : 0
}

function getDistanceMask(tag: u32): u32 {
  return (tag & 3) === COPY_1_BYTE_OFFSET ? 0xff : (tag & 3) === COPY_2_BYTE_OFFSET ? 0xffff : u32.MAX_VALUE
}

/** A short copy's entry holds its length, the distance bits in its tag, and a mask for the other distance bits. */
export function initSnappyTagTable(): void {
  for (let tag: u32 = 0; tag < 256; tag++) {
    const isShortCopy =
      ((tag & 3) === COPY_1_BYTE_OFFSET || (tag & 3) === COPY_2_BYTE_OFFSET) && getCopyLength(tag) <= 16
    store<u32>(
      snappyTags + (tag << 2),
      isShortCopy ? getCopyLength(tag) | getTagDistance(tag) | (getDistanceMask(tag) << 16) : SLOW_PATH_ENTRY,
    )
  }
}

function getShortDistance(word: u32, tagEntry: u32): u32 {
  return ((word >> 8) & (tagEntry >> 16)) | (tagEntry & 0xff00)
}

/** Returns the tag after the copy element in `word`, which avoids the latency of a load. Shifts are modulo 32. */
function getNextTag(word: u32): u32 {
  return (word >> 8) >> (word << 3)
}

function getOutputLength(stream: usize): usize {
  return load<usize>(stream, OUTPUT_CURSOR) - load<usize>(stream, OUTPUT_START)
}

function isFinished(stream: usize): bool {
  return (
    load<usize>(stream, INPUT_CURSOR) >= load<usize>(stream, INPUT_END) ||
    load<usize>(stream, OUTPUT_CURSOR) >= load<usize>(stream, OUTPUT_END)
  )
}

/** Up to this input address, short elements can neither read past the input nor write past the output. */
function getFastPathEnd(stream: usize): usize {
  const freeBytes = load<usize>(stream, OUTPUT_END) - load<usize>(stream, OUTPUT_CURSOR)
  // Near the start every distance is checked, so the loop is left soon to continue without that.
  const maxBytes = getOutputLength(stream) > MAX_SHORT_DISTANCE ? freeBytes : MAX_SHORT_DISTANCE
  const inputBytes = min<usize>(freeBytes, maxBytes) / MAX_EXPANSION_RATIO
  return min<usize>(load<usize>(stream, INPUT_END) - MAX_STEP_BYTES, load<usize>(stream, INPUT_CURSOR) + inputBytes)
}

/**
 * Most of a block alternates between a short literal and a short copy. Decodes such pairs with one vector move per
 * element and no branch on the copy type. Stops at any other element, and returns the stream that has it.
 *
 * The step for stream `b` repeats that for `a`, since a function cannot return its three variables in registers.
 */
function decodeShortElements(a: usize, b: usize, hasTwoStreams: bool, isNearStart: bool): usize {
  const tagTable = snappyTags
  const endA = getFastPathEnd(a)
  const endB = getFastPathEnd(b)
  const outputA = load<usize>(a, OUTPUT_START)
  const outputB = load<usize>(b, OUTPUT_START)
  let payloadA = load<usize>(a, INPUT_CURSOR) + 1
  let payloadB = load<usize>(b, INPUT_CURSOR) + 1
  let targetA = load<usize>(a, OUTPUT_CURSOR)
  let targetB = load<usize>(b, OUTPUT_CURSOR)
  let tagA = load<u8>(payloadA - 1) as u32
  let tagB = load<u8>(payloadB - 1) as u32
  let stoppedStream = a
  while (payloadA < endA) {
    let copyA = payloadA - 1
    if ((tagA & SHORT_LITERAL_MASK) === 0) {
      const literalLength = ((tagA >> 2) & 15) + 1
      v128.store(targetA, v128.load(payloadA))
      copyA = payloadA + literalLength
      targetA += literalLength
    }
    const wordA = load<u32>(copyA)
    const entryA = load<u32>(tagTable + ((wordA & 0xff) << 2))
    const distanceA = getShortDistance(wordA, entryA)
    if ((entryA & 0xff) > distanceA || (isNearStart && (distanceA as usize) > targetA - outputA)) {
      payloadA = copyA + 1
      break
    }
    v128.store(targetA, v128.load(targetA - distanceA))
    targetA += entryA & 0xff
    payloadA = copyA + 2 + (wordA & 3)
    tagA = getNextTag(wordA)
    if (!hasTwoStreams) continue

    if (payloadB >= endB) {
      stoppedStream = b
      break
    }
    let copyB = payloadB - 1
    if ((tagB & SHORT_LITERAL_MASK) === 0) {
      const literalLength = ((tagB >> 2) & 15) + 1
      v128.store(targetB, v128.load(payloadB))
      copyB = payloadB + literalLength
      targetB += literalLength
    }
    const wordB = load<u32>(copyB)
    const entryB = load<u32>(tagTable + ((wordB & 0xff) << 2))
    const distanceB = getShortDistance(wordB, entryB)
    if ((entryB & 0xff) > distanceB || (isNearStart && (distanceB as usize) > targetB - outputB)) {
      payloadB = copyB + 1
      stoppedStream = b
      break
    }
    v128.store(targetB, v128.load(targetB - distanceB))
    targetB += entryB & 0xff
    payloadB = copyB + 2 + (wordB & 3)
    tagB = getNextTag(wordB)
  }
  if (hasTwoStreams) moveCursors(b, payloadB - 1, targetB)
  moveCursors(a, payloadA - 1, targetA)
  return stoppedStream
}

function moveCursors(stream: usize, inputCursor: usize, outputCursor: usize): void {
  store<usize>(stream, inputCursor, INPUT_CURSOR)
  store<usize>(stream, outputCursor, OUTPUT_CURSOR)
}

function decodeLiteral(stream: usize, tag: u32): bool {
  const inputEnd = load<usize>(stream, INPUT_END)
  const target = load<usize>(stream, OUTPUT_CURSOR)
  let source = load<usize>(stream, INPUT_CURSOR) + 1
  let length = ((tag >> 2) + 1) as usize
  if (length > MAX_TAG_LENGTH) {
    const lengthBytes = (length as u32) - MAX_TAG_LENGTH
    length = (load<u32>(source) & (u32.MAX_VALUE >> (32 - (lengthBytes << 3)))) + 1
    source += lengthBytes
  }
  if (source > inputEnd || length - 1 >= min<usize>(inputEnd - source, load<usize>(stream, OUTPUT_END) - target))
    return false
  copyWithOverrun(target, source, length)
  moveCursors(stream, source + length, target + length)
  return true
}

function decodeCopy(stream: usize, tag: u32): bool {
  const source = load<usize>(stream, INPUT_CURSOR)
  const target = load<usize>(stream, OUTPUT_CURSOR)
  const distance = ((load<u32>(source, 1) & getDistanceMask(tag)) | getTagDistance(tag)) as usize
  if (distance - 1 >= getOutputLength(stream)) return false
  copyMatch(target, distance, getCopyLength(tag))
  moveCursors(stream, source + ((tag & 3) > COPY_2_BYTE_OFFSET ? 5 : (tag & 3) + 1), target + getCopyLength(tag))
  return true
}

/** Decodes the streams `a` and `b`, which may be the same, until one is finished. False if either is malformed. */
function decodeStreams(a: usize, b: usize): bool {
  while (!isFinished(a) && !isFinished(b)) {
    const isNearStart = min<usize>(getOutputLength(a), getOutputLength(b)) <= MAX_SHORT_DISTANCE
    let stream: usize
    if (a === b && isNearStart) stream = inline.always(decodeShortElements(a, a, false, true))
    else if (a === b) stream = inline.always(decodeShortElements(a, a, false, false))
    else if (isNearStart) stream = inline.always(decodeShortElements(a, b, true, true))
    else stream = inline.always(decodeShortElements(a, b, true, false))
    if (isFinished(stream)) break
    const tag = load<u8>(load<usize>(stream, INPUT_CURSOR)) as u32
    const isValid =
      (tag & 3) === LITERAL ? inline.always(decodeLiteral(stream, tag)) : inline.always(decodeCopy(stream, tag))
    if (!isValid) return false
  }
  return true
}

function initStream(stream: usize, input: usize, inputEnd: usize, output: usize, outputEnd: usize): void {
  moveCursors(stream, input, output)
  store<usize>(stream, inputEnd, INPUT_END)
  store<usize>(stream, outputEnd, OUTPUT_END)
  store<usize>(stream, output, OUTPUT_START)
}

function isOutputFull(stream: usize): bool {
  return load<usize>(stream, OUTPUT_CURSOR) === load<usize>(stream, OUTPUT_END)
}

/**
 * Decodes elements until the output is full; returns the number of input bytes consumed. Returns MALFORMED unless
 * they fill the output exactly and no copy starts before `output`.
 */
export function decodeSnappyElements(input: usize, inputEnd: usize, output: usize, outputEnd: usize): i32 {
  initStream(snappyStream, input, inputEnd, output, outputEnd)
  const isValid = decodeStreams(snappyStream, snappyStream) && isOutputFull(snappyStream)
  const inputCursor = load<usize>(snappyStream, INPUT_CURSOR)
  return isValid && inputCursor <= inputEnd ? ((inputCursor - input) as i32) : MALFORMED
}

/** Writes SNAPPY_STREAM_BYTES at `stream` for one raw block; false unless it declares the size of the output. */
export function initSnappyStream(stream: usize, input: usize, inputEnd: usize, output: usize, outputEnd: usize): bool {
  const length = readVarint(input, inputEnd)
  initStream(stream, varintEnd, inputEnd, output, outputEnd)
  return length === ((outputEnd - output) as u64)
}

/** Decodes `count` consecutive streams; false unless each is well formed and fills its output exactly. */
export function decodeSnappyStreams(streams: usize, count: usize): bool {
  const end = streams + count * SNAPPY_STREAM_BYTES
  let unfinishedStream = streams
  for (let stream = streams + SNAPPY_STREAM_BYTES; stream < end; stream += SNAPPY_STREAM_BYTES) {
    if (!decodeStreams(unfinishedStream, stream)) return false
    if (isFinished(unfinishedStream)) unfinishedStream = stream
  }
  if (!decodeStreams(unfinishedStream, unfinishedStream)) return false
  for (let stream = streams; stream < end; stream += SNAPPY_STREAM_BYTES)
    if (!isOutputFull(stream) || load<usize>(stream, INPUT_CURSOR) !== load<usize>(stream, INPUT_END)) return false
  return true
}

/** Decodes one raw Snappy block; false unless it is well formed and fills the output exactly. */
export function decodeSnappy(input: usize, inputEnd: usize, output: usize, outputEnd: usize): bool {
  return initSnappyStream(snappyStream, input, inputEnd, output, outputEnd) && decodeSnappyStreams(snappyStream, 1)
}
