// Divides a record batch into splits, and estimates their memory. A split reads only its range of an uncompressed or
// streamed buffer, but all of any other compressed buffer, so batches with such buffers get longer splits.

import { MB } from '../../api/limits.ts'
import { sumNumbers } from '../../api/numbers.ts'
import type { File } from '../../io/file.ts'
import { getPaddedSize } from '../../kernel/arena.ts'
import { DEFAULT_SPLIT_ROW_COUNT, getExtraSplitBytes, MAX_SPLIT_ROW_COUNT } from '../../table/row-ranges.ts'
import type { ArrowArray, ArrowRecordBatch } from './arrays.ts'
import { MIN_CACHED_BYTES } from './buffer-cache.ts'
import { getStreamStateBytes, isStreamable } from './buffer-stream.ts'
import { type BufferLoader, type BufferPayload, readPayload } from './buffers.ts'

/** The default thread budget includes this much for one column. */
export const DEFAULT_COLUMN_BYTES = 16 * MB
/** A value's index, row, word and hash. */
const BYTES_PER_VALUE = 24

/** A batch whose compressed buffers are all smaller is not streamed: each split decompresses them whole. */
const MAX_UNSTREAMED_BYTES = 32 * MB
const MAX_DICTIONARY_CACHE_BYTES = 192 * MB

export interface BatchSplitPlan {
  readonly splitRowCount: number
  /** The memory that reading one split takes. */
  readonly splitBytes: number
  readonly isStreamed: boolean
}

/** The memory that reading a dictionary batch takes: in the cache, and in the arena for one split. */
export interface DictionaryMemory {
  readonly cacheBytes: number
  readonly arenaBytes: number
}

/** Returns the buffers of `array` and its descendants. */
function listPayloads(file: File, { validity, buffers, children }: ArrowArray): BufferPayload[] {
  const payloads = (validity ? [validity, ...buffers] : buffers).map((buffer) => readPayload(file, buffer))
  return payloads.concat(children.flatMap((child) => listPayloads(file, child)))
}

function countValues({ length, children }: ArrowArray): number {
  return length + sumNumbers(children.map(countValues))
}

/** Returns the memory that loading all of `payload` takes, including its compressed bytes. */
function getLoadedBytes({ codec, length, uncompressedSize }: BufferPayload): number {
  return uncompressedSize + (codec ? length : 0)
}

/** Any row can refer to any entry, so large buffers are cached whole. Other dictionaries take `usedBytes` of cache. */
export function planDictionary(
  file: File,
  { arrays: [entries] }: ArrowRecordBatch,
  usedBytes: number,
): DictionaryMemory {
  const payloads = listPayloads(file, entries)
  const cachedPayloads = payloads.filter(({ uncompressedSize }) => uncompressedSize >= MIN_CACHED_BYTES)
  const cacheBytes = sumNumbers(cachedPayloads.map(({ uncompressedSize }) => getPaddedSize(uncompressedSize)))
  const loadedBytes = sumNumbers(payloads.map(getLoadedBytes))
  const valueBytes = countValues(entries) * BYTES_PER_VALUE
  if (usedBytes + cacheBytes > MAX_DICTIONARY_CACHE_BYTES)
    return { cacheBytes: 0, arenaBytes: loadedBytes + valueBytes }
  // A split decodes at most one entry for each of its rows.
  const splitValueBytes = valueBytes * Math.min(DEFAULT_SPLIT_ROW_COUNT / Math.max(entries.length, 1), 1)
  return { cacheBytes, arenaBytes: Math.ceil(Math.max(loadedBytes - cacheBytes, 0) + splitValueBytes) }
}

export function planBatchSplits(
  loader: BufferLoader,
  batch: ArrowRecordBatch,
  fixedSplitRowCount?: number,
): BatchSplitPlan {
  const { rowCount, codec, arrays } = batch
  const columnPayloads = arrays.map((array) => listPayloads(loader.file, array))
  const payloads = columnPayloads.flat()
  const isStreamed = payloads.some(
    (payload) => payload.uncompressedSize > MAX_UNSTREAMED_BYTES && isStreamable(loader, payload),
  )
  const streamedPayloads = new Set(
    isStreamed
      ? payloads.filter((payload) => payload.uncompressedSize >= MIN_CACHED_BYTES && isStreamable(loader, payload))
      : [],
  )
  const isLoadedWhole = (payload: BufferPayload): boolean =>
    payload.codec !== undefined && !streamedPayloads.has(payload)
  // `scaledBytes` are divided among the splits, and each split takes all of `fixedBytes`.
  const columnCosts = columnPayloads.map((payloads, columnIndex) => ({
    scaledBytes:
      countValues(arrays[columnIndex]) * BYTES_PER_VALUE +
      sumNumbers(payloads.map((payload) => (isLoadedWhole(payload) ? 0 : payload.uncompressedSize))),
    fixedBytes: sumNumbers(payloads.filter(isLoadedWhole).map(getLoadedBytes)),
  }))
  // The streams of all columns hold their windows at once.
  const streamedBytes = sumNumbers([...streamedPayloads].map(({ uncompressedSize }) => uncompressedSize))
  const splitCount = columnCosts.reduce(
    (maxCount, { scaledBytes, fixedBytes }) =>
      Math.max(maxCount, scaledBytes / Math.max(fixedBytes, DEFAULT_COLUMN_BYTES)),
    Math.max(
      rowCount / (codec && !isStreamed ? MAX_SPLIT_ROW_COUNT : DEFAULT_SPLIT_ROW_COUNT),
      streamedBytes / DEFAULT_COLUMN_BYTES,
    ),
  )
  const splitRowCount = Math.min(fixedSplitRowCount ?? Math.ceil(rowCount / Math.ceil(splitCount)), rowCount)
  const splitFraction = splitRowCount / rowCount
  const maxColumnBytes = columnCosts.reduce(
    (maxBytes, { scaledBytes, fixedBytes }) => Math.max(maxBytes, scaledBytes * splitFraction + fixedBytes),
    0,
  )
  const streamBytes = streamedBytes * splitFraction + sumNumbers([...streamedPayloads].map(getStreamStateBytes))
  return {
    splitRowCount,
    splitBytes: Math.ceil(maxColumnBytes + streamBytes) + getExtraSplitBytes(splitRowCount),
    isStreamed,
  }
}
