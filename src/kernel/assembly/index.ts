// The kernel: venn's per-byte and per-cell loops, compiled to WebAssembly SIMD. It has no allocator and no policy.
// TypeScript calls it once per page or batch, with addresses in a memory that all threads share.

import { initSnappyTagTable } from './codec/snappy'
import { setScratchRegion } from './memory'
import { initCalendarTables } from './text/calendar'
import { initPowersOfTen } from './text/floats'

export * from './causes/aggregates'
export {
  copyChangedCells,
  countRecordsWithin,
  selectCellRecords,
  setCellSource,
  setClassification,
} from './causes/cells'
export { classifyExactNumbers, classifyNumbers } from './causes/numbers'
export { classifyNulls, classifyTexts, stripJsonQuotes } from './causes/texts'
export { classifyTimes } from './causes/times'
export * from './change-groups'
export * from './codec/arrow'
export { decodeLz4 } from './codec/lz4'
export { decodeSnappy, decodeSnappyElements, decodeSnappyStreams, initSnappyStream } from './codec/snappy'
export {
  createFixedWidthSpans,
  createLengthPrefixedSpans,
  decodeByteStreamSplit,
  findLowerBound,
  gatherValues,
  generateSequence,
  getMaxSpanLength,
  selectClearBits,
  selectNonNullValues,
  widenNumbers,
} from './codec/vectors'
export { hasBareLineFeed, unescapeFields } from './csv/escapes'
export {
  getCsvErrorFieldCount,
  getCsvErrorOffset,
  getCsvRowCount,
  getSkippedEmptyRowCount,
  hasUnquotedField,
  markNulls,
  splitRows,
  splitRowsAtOffsets,
  startCsvBatch,
} from './csv/fields'
export { findSeparators, hasReachedRowEnd, setCsvDialect } from './csv/separators'
export { hashTextAsBinary } from './hash/binary-cells'
export { hashBytes } from './hash/canonical'
export { addStructField, hashLists, hashMaps, hashStructs } from './hash/containers'
export * from './hash/filter'
export { markMissingApproximations, setNormalization, setTimeOrigin } from './hash/normalization'
export { takeLongNumberFlag } from './hash/normalize-numbers'
export { setTextPivot } from './hash/normalize-text'
export { countEqualHashes, insertDistinctHashes, setProfileAddress } from './hash/profile'
export { hashTextAsBytes, hashTextAsValues } from './hash/text-cells'
export {
  addDictionaryHashes,
  convertInt96ToNanos,
  hashBooleans,
  hashFloats,
  hashInt96Timestamps,
  hashIntegers,
  hashIntervals,
  hashTimes,
  hashUnsignedIntegers,
  hashWideDecimals,
  scatterAddHashes,
} from './hash/typed-cells'
export { computeXxh64 } from './hash/xxh64'
export * from './join/baseline-records'
export { insertIntoBloomFilter, selectBloomFilterMisses } from './join/bloom-filter'
export { digestChangedRows, digestUnmatchedRow } from './join/difference-digest'
export {
  digestChangedEntry,
  extractEntries,
  initJoinTable,
  insertJoinRecords,
  removeUnchangedEntries,
  writePair,
} from './join/hash-table'
export { insertKeys, probeKeys, writeKeyEntries } from './join/key-set'
export {
  buildRadixHistogram,
  convertHistogramToCursors,
  scatterByRadix,
  truncateKeyHashes,
  writeRecords,
} from './join/records'
export { getJsonScratchBytes, hashTextAsJson } from './json/documents'
export { hashJsonValues } from './json/fields'
export {
  getErrorLineOffset,
  getLineNameCount,
  getLineRowCount,
  initLineTokenizer,
  tokenizeLineRange,
  tokenizeLinesAt,
} from './json/lines'
export { findNextToken, getMaxMemberCount, isJson, skipValue } from './json/syntax'
export * from './json-diff'
export { copyWithOverrun, copyWords, fillZeros } from './memory'
export { convertLengthsToSpans, decodeDeltaByteArray, decodeDeltas, getDeltaByteArrayLength } from './parquet/delta'
export {
  areAllValues,
  findValues,
  getScannedLevelCount,
  getScannedMatchCount,
  scanLevels,
  selectRowEntries,
} from './parquet/levels'
export * from './parquet/rebase'
export {
  areAllBelow,
  convertLevelsToRowIndices,
  decodeRleHybrid,
  startsWithOnes,
  unpackBits,
} from './parquet/rle-hybrid'
export * from './parquet/skip'
export { prefetchSink } from './prefetch'
export * from './row-collection'
export * from './row-ids'
export * from './text/classify'
export { formatValues } from './text/format-values'
export { setTimestampFormat } from './text/timestamp-format'
export * from './text/write-lines'
export { fillNullItems, findUndecidedItem, packFloats, setTolerance, widenViaDecimal } from './tolerance'
export * from './value-rows'
export { getVariantStatus } from './variant/json-writer'
export { fillRowMap, relocateSpans, writeVariants } from './variant/shredding'

/** Initializes this instance. `scratch` is SCRATCH_BYTES of zeroed memory that no other instance uses. */
export function initInstance(scratch: usize): void {
  setScratchRegion(scratch)
  initPowersOfTen()
  initSnappyTagTable()
  initCalendarTables()
}
