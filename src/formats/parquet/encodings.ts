import type { Encoding } from 'hyparquet'
import { MAX_FIELD_BYTES, MAX_PAGE_BYTES } from '../../api/limits.ts'
import type { Arena } from '../../kernel/arena.ts'
import { MALFORMED, MAX_DECIMAL_BYTES, NarrowNumberType, SPAN_BYTES } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { ScalarValues } from '../../table/batch.ts'
import {
  assertFormat,
  createCorruptFileError,
  createUnsupportedError,
  createValueTooLongError,
  type FormatError,
} from '../../table/format-error.ts'
import type { AddressRange } from '../codecs.ts'
import { rebaseValues } from './spark-calendar.ts'
import type { LeafColumn } from './types.ts'

const MAX_INDEX_BITS = 32

/** The values to decode: `count` of those in `bytes`, after the first `skipCount`. */
export interface EncodedValues {
  readonly bytes: AddressRange
  readonly encoding?: Encoding
  readonly skipCount: number
  readonly count: number
}

function createValueCountError(encoding: Encoding, expectedCount: number): FormatError {
  return createCorruptFileError(`a page in ${encoding} encoding has fewer values than the expected ${expectedCount}`)
}

function getNarrowNumberType({ physicalType, type }: LeafColumn): NarrowNumberType | undefined {
  if (physicalType === 'INT32')
    return type.kind === 'integer' && !type.signed ? NarrowNumberType.Uint32 : NarrowNumberType.Int32
  if (type.kind === 'float' && type.bits < 64)
    return type.bits === 32 ? NarrowNumberType.Float32 : NarrowNumberType.Float16
  return physicalType === 'FLOAT' ? NarrowNumberType.Float32 : undefined
}

/** Converts fixed-width values at `source`, `stride` bytes apart, to the batch layout. */
function createFixedWidthValues(
  arena: Arena,
  leaf: LeafColumn,
  source: Address,
  stride: number,
  count: number,
): ScalarValues {
  const { call } = arena.kernel
  const narrowType = getNarrowNumberType(leaf)
  if (narrowType !== undefined) {
    const address = arena.alloc(count * 8)
    call.widenNumbers(source, stride, count, narrowType, address)
    return { layout: 'words', type: leaf.type, address, count }
  }
  if (leaf.physicalType !== 'FIXED_LEN_BYTE_ARRAY') {
    return { layout: leaf.physicalType === 'INT96' ? 'int96' : 'words', type: leaf.type, address: source, count }
  }
  const spans = arena.alloc(count * SPAN_BYTES)
  call.createFixedWidthSpans(source, stride, count, spans)
  return createSpanValues(arena, leaf, spans, count, stride)
}

/** `maxLength` is an upper bound on each value's byte length, which usually avoids checking each span. */
function createSpanValues(
  { kernel }: Arena,
  { type }: LeafColumn,
  address: Address,
  count: number,
  maxLength: number,
): ScalarValues {
  const maxBytes = type.kind === 'decimal' ? MAX_DECIMAL_BYTES : MAX_FIELD_BYTES
  if (maxLength > maxBytes && kernel.call.getMaxSpanLength(address, count) > maxBytes)
    throw createValueTooLongError(maxBytes)
  return { layout: 'spans', type, address, count }
}

function decodePlain(
  arena: Arena,
  leaf: LeafColumn,
  { bytes: { start, end }, skipCount, count }: EncodedValues,
): ScalarValues {
  const totalCount = skipCount + count
  if (totalCount * (leaf.byteWidth || 4) > end - start) throw createValueCountError('PLAIN', totalCount)
  if (leaf.byteWidth)
    return createFixedWidthValues(arena, leaf, start + skipCount * leaf.byteWidth, leaf.byteWidth, count)
  const spans = arena.alloc(totalCount * SPAN_BYTES)
  if (!arena.kernel.call.createLengthPrefixedSpans(start, end, totalCount, spans))
    throw createValueCountError('PLAIN', totalCount)
  return createSpanValues(arena, leaf, spans + skipCount * SPAN_BYTES, count, end - start)
}

function decodeByteStreamSplit(
  arena: Arena,
  leaf: LeafColumn,
  { bytes: { start, end }, skipCount, count }: EncodedValues,
): ScalarValues {
  const storedCount = (end - start) / leaf.byteWidth
  if (!Number.isInteger(storedCount) || skipCount + count > storedCount)
    throw createValueCountError('BYTE_STREAM_SPLIT', skipCount + count)
  const output = arena.alloc(count * leaf.byteWidth)
  arena.kernel.call.decodeByteStreamSplit(start + skipCount, storedCount, leaf.byteWidth, count, output)
  return createFixedWidthValues(arena, leaf, output, leaf.byteWidth, count)
}

/** Returns the first `totalCount` integers, 8 bytes each, and the bytes after the encoded block sequence. */
function decodeDeltaBinaryPacked(
  arena: Arena,
  { start, end }: AddressRange,
  totalCount: number,
): { integers: Address; remainingBytes: AddressRange } {
  const integers = arena.alloc(totalCount * 8)
  const length = arena.kernel.call.decodeDeltas(start, end, totalCount, integers)
  if (length === MALFORMED)
    throw createCorruptFileError(`${end - start} bytes do not decode to ${totalCount} DELTA_BINARY_PACKED values`)
  return { integers, remainingBytes: { start: start + length, end } }
}

function decodeDeltaLengthSpans(arena: Arena, bytes: AddressRange, totalCount: number): Address {
  const { integers, remainingBytes } = decodeDeltaBinaryPacked(arena, bytes, totalCount)
  if (!arena.kernel.call.convertLengthsToSpans(integers, totalCount, remainingBytes.start, remainingBytes.end))
    throw createValueCountError('DELTA_LENGTH_BYTE_ARRAY', totalCount)
  return integers
}

function decodeDeltaByteArray(
  arena: Arena,
  leaf: LeafColumn,
  { bytes, skipCount, count }: EncodedValues,
): ScalarValues {
  const { call } = arena.kernel
  const totalCount = skipCount + count
  const { integers: prefixLengths, remainingBytes } = decodeDeltaBinaryPacked(arena, bytes, totalCount)
  const spans = decodeDeltaLengthSpans(arena, remainingBytes, totalCount)
  const length = call.getDeltaByteArrayLength(prefixLengths, spans, totalCount)
  assertFormat(length !== MALFORMED && length <= MAX_PAGE_BYTES, 'a DELTA_BYTE_ARRAY page has invalid prefix lengths')
  const output = arena.alloc(length)
  call.decodeDeltaByteArray(prefixLengths, spans, totalCount, output)
  if (!leaf.byteWidth) return createSpanValues(arena, leaf, spans + skipCount * SPAN_BYTES, count, length)
  const hasFixedWidth =
    length === totalCount * leaf.byteWidth && call.getMaxSpanLength(spans, totalCount) === leaf.byteWidth
  if (!hasFixedWidth)
    throw createCorruptFileError(`a FIXED_LEN_BYTE_ARRAY value does not have the type length ${leaf.byteWidth}`)
  return createFixedWidthValues(arena, leaf, output + skipCount * leaf.byteWidth, leaf.byteWidth, count)
}

function createEncodingError({ physicalType }: LeafColumn, encoding?: Encoding): FormatError {
  return createUnsupportedError(`${physicalType} values in ${encoding ?? 'an unknown'} encoding`)
}

function decodeStoredValues(arena: Arena, leaf: LeafColumn, encodedValues: EncodedValues): ScalarValues {
  const { bytes, encoding, skipCount, count } = encodedValues
  const { physicalType } = leaf
  if (encoding === 'PLAIN' && physicalType !== 'BOOLEAN') return decodePlain(arena, leaf, encodedValues)
  if (encoding === 'BYTE_STREAM_SPLIT' && leaf.byteWidth) return decodeByteStreamSplit(arena, leaf, encodedValues)
  if (encoding === 'DELTA_BINARY_PACKED' && (physicalType === 'INT32' || physicalType === 'INT64')) {
    return createFixedWidthValues(
      arena,
      leaf,
      decodeDeltaBinaryPacked(arena, bytes, skipCount + count).integers + skipCount * 8,
      8,
      count,
    )
  }
  if (encoding === 'DELTA_LENGTH_BYTE_ARRAY' && physicalType === 'BYTE_ARRAY') {
    const spans = decodeDeltaLengthSpans(arena, bytes, skipCount + count)
    return createSpanValues(arena, leaf, spans + skipCount * SPAN_BYTES, count, bytes.end - bytes.start)
  }
  if (encoding === 'DELTA_BYTE_ARRAY' && physicalType.endsWith('BYTE_ARRAY'))
    return decodeDeltaByteArray(arena, leaf, encodedValues)
  throw createEncodingError(leaf, encoding)
}

export function decodeValues(arena: Arena, leaf: LeafColumn, encodedValues: EncodedValues): ScalarValues {
  const values = decodeStoredValues(arena, leaf, encodedValues)
  return leaf.hybridCalendar ? rebaseValues(arena, values, leaf.hybridCalendar) : values
}

export function usesDictionary({ physicalType }: LeafColumn, encoding?: Encoding): boolean {
  return physicalType === 'BOOLEAN' || encoding === 'RLE_DICTIONARY' || encoding === 'PLAIN_DICTIONARY'
}

/** Booleans are decoded as indices into this dictionary, so that false and true are each hashed once. */
export function createBooleanDictionary(arena: Arena): ScalarValues {
  return { layout: 'words', type: { kind: 'boolean' }, address: arena.allocU32s([0, 0, 1, 0]), count: 2 }
}

/** Returns the run of RLE data after a 4-byte length prefix. */
export function readLengthPrefixed({ kernel }: Arena, { start, end }: AddressRange): AddressRange {
  const bytes = { start: start + 4, end: start + 4 + kernel.view.getUint32(start, true) }
  if (bytes.end > end)
    throw createCorruptFileError(
      `RLE data of ${bytes.end - bytes.start} bytes exceeds the ${end - bytes.start} bytes left in its page`,
    )
  return bytes
}

/** Decodes u32 indices into a dictionary of `dictionarySize` values. */
export function decodeIndices(
  arena: Arena,
  leaf: LeafColumn,
  { bytes, encoding, skipCount, count }: EncodedValues,
  dictionarySize: number,
): Address {
  const { kernel } = arena
  const output = arena.alloc(count * 4)
  const decodeRuns = ({ start, end }: AddressRange, bitWidth: number): void => {
    if (bitWidth > MAX_INDEX_BITS)
      throw createCorruptFileError(`the dictionary index bit width ${bitWidth} exceeds ${MAX_INDEX_BITS}`)
    if (!kernel.call.decodeRleHybrid(start, end, bitWidth, skipCount, count, output))
      throw createValueCountError('RLE', skipCount + count)
  }
  if (leaf.physicalType !== 'BOOLEAN') {
    decodeRuns({ start: bytes.start + 1, end: bytes.end }, kernel.bytes[bytes.start])
    if (!kernel.call.areAllBelow(output, count, dictionarySize))
      throw createCorruptFileError(`a dictionary index is out of range for the dictionary size ${dictionarySize}`)
  } else if (encoding === 'RLE') {
    decodeRuns(readLengthPrefixed(arena, bytes), 1)
  } else if (encoding === 'PLAIN') {
    if (skipCount + count > (bytes.end - bytes.start) * 8) throw createValueCountError('PLAIN', skipCount + count)
    kernel.call.unpackBits(bytes.start, 1, skipCount, count, output)
  } else {
    throw createEncodingError(leaf, encoding)
  }
  return output
}
