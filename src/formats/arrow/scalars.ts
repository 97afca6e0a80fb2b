// Decodes the selected values of a flat array. The selection contains no NULL.

import { MAX_FIELD_BYTES } from '../../api/limits.ts'
import type { Arena } from '../../kernel/arena.ts'
import { NarrowNumberType, SPAN_BYTES } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { ScalarValues } from '../../table/batch.ts'
import { assertFormat, createValueTooLongError, FormatError } from '../../table/format-error.ts'
import type { ScalarType } from '../../table/schema.ts'
import type { ArrowArray } from './arrays.ts'
import { type ArrowBuffer, type BufferLoader, loadBufferRange } from './buffers.ts'
import { toSafeSize } from './metadata.ts'
import { type ArraySelection, gatherSelectedValues, loadBits, selectRange } from './selection.ts'
import { type ScalarStorage, VIEW_BYTES } from './types.ts'

const INTERVAL_BYTES = 12
/** A Date64 should be a multiple of one day. It is read as a timestamp, so that any other value keeps its time. */
const DATE64_TYPE: ScalarType = { kind: 'timestamp', unit: 'ms', utc: false }
export const INVALID_OFFSET_MESSAGE = 'an offset is out of range'

function loadFixedWidthValues(
  loader: BufferLoader,
  buffer: ArrowBuffer,
  width: number,
  selection: ArraySelection,
): Address {
  const values = loadBufferRange(loader, buffer, selection.startIndex * width, selection.endIndex * width)
  return gatherSelectedValues(loader.arena, values, width, selection)
}

/** Returns the selected numbers as int64s or float64s. */
export function loadWords(
  loader: BufferLoader,
  buffer: ArrowBuffer,
  { width, type }: ScalarStorage,
  selection: ArraySelection,
): Address {
  const { arena } = loader
  const { count } = selection
  const values = loadFixedWidthValues(loader, buffer, width, selection)
  if (width === 8) return values
  const words = arena.alloc(count * 8)
  const { call } = arena.kernel
  if (type.kind === 'float')
    call.widenNumbers(values, width, count, width === 2 ? NarrowNumberType.Float16 : NarrowNumberType.Float32, words)
  else call.widenIntegers(values, width, type.kind !== 'integer' || type.signed, count, words)
  return words
}

/** Loads the offsets that bound the selected values. Returns the base address, at which offset 0 would be. */
export function loadOffsets(
  loader: BufferLoader,
  buffer: ArrowBuffer,
  width: number,
  { startIndex, endIndex }: ArraySelection,
): Address {
  return loadBufferRange(loader, buffer, startIndex * width, (endIndex + 1) * width) - startIndex * width
}

/** Returns a span for each selected value. `values` is the address of the value at `selection.startIndex`. */
export function createFixedWidthSpans(
  arena: Arena,
  values: Address,
  width: number,
  selection: ArraySelection,
): Address {
  const length = selection.endIndex - selection.startIndex
  const spans = arena.alloc(length * SPAN_BYTES)
  arena.kernel.call.createFixedWidthSpans(values, width, length, spans)
  return gatherSelectedValues(arena, spans, SPAN_BYTES, selection)
}

function decodeBooleans(loader: BufferLoader, [bitmap]: ArrowArray['buffers'], selection: ArraySelection): Address {
  const { arena } = loader
  const { startIndex, endIndex, count } = selection
  const [unpackedBits, words] = [arena.alloc((endIndex - startIndex) * 4), arena.alloc(count * 8)]
  arena.kernel.call.unpackBits(loadBits(loader, bitmap, selection), 1, startIndex, endIndex - startIndex, unpackedBits)
  arena.kernel.call.widenIntegers(gatherSelectedValues(arena, unpackedBits, 4, selection), 4, false, count, words)
  return words
}

function decodeFixedSizeBinary(
  loader: BufferLoader,
  buffer: ArrowBuffer,
  width: number,
  selection: ArraySelection,
): Address {
  const values = loadBufferRange(loader, buffer, selection.startIndex * width, selection.endIndex * width)
  return createFixedWidthSpans(loader.arena, values, width, selection)
}

function decodeWideDecimals(
  loader: BufferLoader,
  buffer: ArrowBuffer,
  width: number,
  selection: ArraySelection,
): Address {
  const { arena } = loader
  const { count } = selection
  const spans = decodeFixedSizeBinary(loader, buffer, width, selection)
  const bigEndianValues = arena.alloc(count * width)
  arena.kernel.call.reverseSpanBytes(spans, count, bigEndianValues)
  return createFixedWidthSpans(arena, bigEndianValues, width, selectRange(0, count))
}

function decodeIntervals(loader: BufferLoader, buffer: ArrowBuffer, width: number, selection: ArraySelection): Address {
  const { arena } = loader
  const { count } = selection
  const packedIntervals = arena.alloc(count * INTERVAL_BYTES)
  if (
    !arena.kernel.call.packIntervals(
      loadFixedWidthValues(loader, buffer, width, selection),
      width,
      count,
      packedIntervals,
    )
  ) {
    throw new FormatError(
      'venn cannot read an interval with a negative part, a fraction of a millisecond, or over 1,193 hours',
      'cast the column to a duration or to text',
    )
  }
  return createFixedWidthSpans(arena, packedIntervals, INTERVAL_BYTES, selectRange(0, count))
}

function decodeBinary(
  loader: BufferLoader,
  [offsetBuffer, dataBuffer]: ArrowArray['buffers'],
  width: number,
  selection: ArraySelection,
): Address {
  const { arena } = loader
  const { indices, startIndex, endIndex, count } = selection
  const offsets = loadOffsets(loader, offsetBuffer, width, selection)
  const { view, call } = arena.kernel
  const [startOffset, endOffset] = [startIndex, endIndex].map((index) =>
    toSafeSize(width === 4 ? view.getInt32(offsets + index * 4, true) : view.getBigInt64(offsets + index * 8, true)),
  )
  const baseAddress = loadBufferRange(loader, dataBuffer, startOffset, endOffset) - startOffset
  const spans = arena.alloc(count * SPAN_BYTES)
  assertFormat(
    call.convertOffsetsToSpans(
      offsets,
      width,
      indices,
      startIndex,
      count,
      BigInt(startOffset),
      BigInt(endOffset),
      baseAddress,
      spans,
    ),
    INVALID_OFFSET_MESSAGE,
  )
  return spans
}

function decodeBinaryViews(
  loader: BufferLoader,
  [viewBuffer, ...dataBuffers]: ArrowArray['buffers'],
  selection: ArraySelection,
): Address {
  const { arena } = loader
  const { kernel } = arena
  const { count } = selection
  const views = loadFixedWidthValues(loader, viewBuffer, VIEW_BYTES, selection)
  const extents = arena.allocZeroed(dataBuffers.length * SPAN_BYTES)
  assertFormat(kernel.call.computeViewExtents(views, count, dataBuffers.length, extents), INVALID_OFFSET_MESSAGE)
  const baseAddresses = dataBuffers.map((buffer, index) => {
    const [startOffset, endOffset] = kernel.u32.subarray(extents / 4 + 2 * index)
    return endOffset === 0 ? 0 : loadBufferRange(loader, buffer, startOffset, endOffset) - startOffset
  })
  const spans = arena.alloc(count * SPAN_BYTES)
  kernel.call.convertViewsToSpans(views, count, arena.allocU32s(baseAddresses), spans)
  return spans
}

export function decodeScalars(
  loader: BufferLoader,
  storage: ScalarStorage,
  { buffers }: ArrowArray,
  selection: ArraySelection,
): ScalarValues {
  const { layout, width, type } = storage
  const { count } = selection
  const createWordValues = (address: Address, valueType = type): ScalarValues => ({
    layout: 'words',
    type: valueType,
    address,
    count,
  })
  const createSpanValues = (address: Address): ScalarValues => {
    if (loader.arena.kernel.call.getMaxSpanLength(address, count) > MAX_FIELD_BYTES)
      throw createValueTooLongError(MAX_FIELD_BYTES)
    return { layout: 'spans', type, address, count }
  }
  if (layout === 'bits') return createWordValues(decodeBooleans(loader, buffers, selection))
  if (layout === 'offsets') return createSpanValues(decodeBinary(loader, buffers, width, selection))
  if (layout === 'views') return createSpanValues(decodeBinaryViews(loader, buffers, selection))
  const [valueBuffer] = buffers
  if (type.kind === 'string') return createSpanValues(decodeFixedSizeBinary(loader, valueBuffer, width, selection))
  if (type.kind === 'decimal' && width > 8)
    return createSpanValues(decodeWideDecimals(loader, valueBuffer, width, selection))
  if (type.kind === 'duration' && type.unit === 'interval')
    return createSpanValues(decodeIntervals(loader, valueBuffer, width, selection))
  return createWordValues(
    loadWords(loader, valueBuffer, storage, selection),
    type.kind === 'date' && width === 8 ? DATE64_TYPE : type,
  )
}
