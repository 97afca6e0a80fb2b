import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Vector } from '../../table/batch.ts'
import { createCorruptFileError, createUnsupportedError } from '../../table/format-error.ts'
import type { AddressRange } from '../codecs.ts'
import type { DataPage } from './data-page.ts'
import { readLengthPrefixed } from './encodings.ts'

/** Levels that are only counted are decoded this many at a time. */
const COUNTING_BATCH_SIZE = 2 ** 18

/** The non-NULL cells in a range of a page. */
export interface PageValidity {
  /** The number of non-NULL values before the range. */
  readonly skippedValueCount: number
  readonly count: number
  /** The u32 row index of each value. Absent if the range has no NULL. */
  readonly rows?: Address
}

export function getValidRows({ rows }: PageValidity, firstRow: number): Vector['rows'] {
  return rows ? { selection: rows } : { first: firstRow }
}

/** Encoded repetition or definition levels. `bytes` is empty if `maxLevel` is 0. */
interface LevelStream {
  readonly bytes: AddressRange
  readonly maxLevel: number
  readonly isBitPacked?: boolean
}

function getBitWidth(maxLevel: number): number {
  return 32 - Math.clz32(maxLevel)
}

function findLevelStream(
  arena: Arena,
  { header, body }: DataPage,
  kind: 'repetition' | 'definition',
  start: Address,
  maxLevel: number,
): LevelStream {
  if (header.levelBytes) return { bytes: { start, end: start + header.levelBytes[kind] }, maxLevel }
  if (maxLevel === 0) return { bytes: { start, end: start }, maxLevel }
  const encoding = header.levelEncodings?.[kind]
  if (encoding === 'RLE') return { bytes: readLengthPrefixed(arena, { start, end: body.end }), maxLevel }
  if (encoding !== 'BIT_PACKED') throw createUnsupportedError(`levels in ${encoding ?? 'an unknown'} encoding`)
  const end = start + Math.ceil((header.valueCount * getBitWidth(maxLevel)) / 8)
  if (end > body.end)
    throw createCorruptFileError(
      `${kind} levels of ${end - start} bytes exceed the ${body.end - start} bytes left in their page`,
    )
  return { bytes: { start, end }, maxLevel, isBitPacked: true }
}

/** Locates the repetition levels, definition levels and values in the body of `page`. */
export function findLevels(
  arena: Arena,
  page: DataPage,
): { repetitions: LevelStream; definitions: LevelStream; values: AddressRange } {
  const repetitions = findLevelStream(arena, page, 'repetition', page.body.start, page.leaf.maxRepetitionLevel)
  const definitions = findLevelStream(arena, page, 'definition', repetitions.bytes.end, page.leaf.maxDefinitionLevel)
  return { repetitions, definitions, values: { start: definitions.bytes.end, end: page.body.end } }
}

/** Decodes `count` levels after the first `skipCount`, as u32s. */
export function decodeLevels(arena: Arena, levels: LevelStream, skipCount: number, count: number): Address {
  const { maxLevel } = levels
  const { start, end } = levels.bytes
  const bitWidth = getBitWidth(maxLevel)
  const output = bitWidth === 0 || levels.isBitPacked ? arena.allocZeroed(count * 4) : arena.alloc(count * 4)
  const { call, bytes, u32 } = arena.kernel
  if (levels.isBitPacked) {
    // BIT_PACKED is deprecated, and is the only encoding that packs from the most significant bit.
    for (let bit = skipCount * bitWidth; bit < (skipCount + count) * bitWidth; bit++) {
      const levelIndex = output / 4 + Math.floor(bit / bitWidth) - skipCount
      u32[levelIndex] = 2 * u32[levelIndex] + ((bytes[start + Math.floor(bit / 8)] >> (7 - (bit % 8))) & 1)
    }
  } else if (bitWidth > 0 && !call.decodeRleHybrid(start, end, bitWidth, skipCount, count, output)) {
    throw createCorruptFileError(`a page has fewer levels than the expected ${skipCount + count}`)
  }
  if (maxLevel !== 2 ** bitWidth - 1 && !call.areAllBelow(output, count, maxLevel + 1))
    throw createCorruptFileError(`a level exceeds the maximum level ${maxLevel}`)
  return output
}

/** Returns the validity of `count` cells of a flat column after the first `skipCount`, as rows from `firstRow` on. */
export function readValidity(
  arena: Arena,
  levels: LevelStream,
  skipCount: number,
  count: number,
  firstRow: number,
): PageValidity {
  const { call } = arena.kernel
  if (
    levels.maxLevel === 0 ||
    (!levels.isBitPacked && call.startsWithOnes(levels.bytes.start, levels.bytes.end, skipCount + count))
  ) {
    return { skippedValueCount: skipCount, count }
  }
  let skippedValueCount = 0
  for (let cellIndex = 0; cellIndex < skipCount; cellIndex += COUNTING_BATCH_SIZE) {
    const batchSize = Math.min(COUNTING_BATCH_SIZE, skipCount - cellIndex)
    skippedValueCount += arena.withScope(() =>
      call.convertLevelsToRowIndices(decodeLevels(arena, levels, cellIndex, batchSize), batchSize, 0),
    )
  }
  const rows = decodeLevels(arena, levels, skipCount, count)
  const validCount = call.convertLevelsToRowIndices(rows, count, firstRow)
  return validCount === count ? { skippedValueCount, count } : { skippedValueCount, count: validCount, rows }
}
