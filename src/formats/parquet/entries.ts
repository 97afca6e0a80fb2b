// Reads the entries of one leaf of a nested column for the selected rows. A row may span several pages.
import type { Arena } from '../../kernel/arena.ts'
import { LENGTH_BYTES } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { ScalarValues, Vector } from '../../table/batch.ts'
import { assertFormat } from '../../table/format-error.ts'
import { selectCells } from '../../table/selection.ts'
import type { AddressRange } from '../codecs.ts'
import type { ChunkCursor } from './chunk-cursor.ts'
import { decodeCells, type ParquetPage } from './data-page.ts'
import type { LargePage } from './large-page.ts'
import { type EncodedLevels, LevelIndex } from './level-index.ts'
import { findLevels } from './levels.ts'
import type { ParquetRowSelection } from './splits.ts'

/** Two u32 levels for each entry: see src/kernel/assembly/parquet/levels.ts. */
interface EntryLevels {
  readonly repetitions: Address
  readonly definitions: Address
  readonly entryCount: number
}

/** Decodes `count` values, starting at index `firstValueIndex` of a page or page slice. */
type ValueDecoder = (firstValueIndex: number, count: number, rows: Vector['rows']) => Vector<ScalarValues>

/** The entries of one page that are in the row range. Their values are decoded on demand. */
interface PageSlice extends EntryLevels {
  readonly valueCount: number
  readonly decodeValues: ValueDecoder
}

export interface LeafEntries extends EntryLevels {
  readonly slices: readonly PageSlice[]
  /** If the selected rows are not contiguous, the index of each of their values among the values of all `slices`. */
  readonly valueIndices?: Address
}

interface PageLevels {
  /** Matches the entries that start a row. */
  readonly rowStarts: LevelIndex
  /** Matches the entries that have a value. */
  readonly presentValues: LevelIndex
}

/** A large page spans many splits, so each thread indexes its levels once. */
const levelsByLargePage = new WeakMap<LargePage, PageLevels>()

function indexLargePage(arena: Arena, { body }: LargePage, { leaf, header }: ParquetPage): PageLevels {
  let endOffset = 0
  const indexNextStream = (maxLevel: number, matchLevel: number): LevelIndex =>
    arena.withScope(() => {
      const startOffset = endOffset + (maxLevel > 0 ? LENGTH_BYTES : 0)
      const readRange = (relativeStart: number, relativeEnd: number): AddressRange => {
        const { start } = body.readRange(startOffset + relativeStart, startOffset + relativeEnd)
        return { start, end: start + relativeEnd - relativeStart }
      }
      const lengthAddress = readRange(endOffset - startOffset, 0).start
      const byteLength = maxLevel > 0 ? arena.kernel.view.getUint32(lengthAddress, true) : 0
      endOffset = startOffset + byteLength
      const levels: EncodedLevels = { bytes: readRange(0, byteLength), maxLevel }
      return new LevelIndex(arena, levels, matchLevel, header.valueCount, readRange)
    })
  return {
    rowStarts: indexNextStream(leaf.maxRepetitionLevel, 0),
    presentValues: indexNextStream(leaf.maxDefinitionLevel, leaf.maxDefinitionLevel),
  }
}

function openPage(arena: Arena, cursor: ChunkCursor, page: ParquetPage): PageLevels & { decodeValues: ValueDecoder } {
  const { leaf, header } = page
  const largePage = cursor.openLargePage(page)
  if (largePage) {
    return {
      ...levelsByLargePage.getOrInsertComputed(largePage, () => indexLargePage(arena, largePage, page)),
      decodeValues: (firstValueIndex, count, rows) => {
        const { bytes, precedingValueCount } = largePage.readValueRange(page, firstValueIndex, count)
        return decodeCells(arena, page, bytes, firstValueIndex - precedingValueCount, count, rows)
      },
    }
  }
  const { repetitions, definitions, values } = findLevels(arena, cursor.loadPage(page))
  return {
    rowStarts: new LevelIndex(arena, repetitions, 0, header.valueCount),
    presentValues: new LevelIndex(arena, definitions, leaf.maxDefinitionLevel, header.valueCount),
    decodeValues: (firstValueIndex, count, rows) => decodeCells(arena, page, values, firstValueIndex, count, rows),
  }
}

/** Returns the entries of the row group's rows [startRow, endRow), page by page. */
function readPageSlices(arena: Arena, cursor: ChunkCursor, startRow: number, endRow: number): PageSlice[] {
  const slices: PageSlice[] = []
  const isRepeated = cursor.leaf.maxRepetitionLevel > 0
  // The last row of a repeated leaf may continue in the next page.
  while (!cursor.isAtEnd && cursor.rowIndex < endRow + Number(isRepeated)) {
    const page = cursor.openPage(cursor.readNextHeader())
    if (cursor.rowIndex < startRow) {
      const rowCount = isRepeated
        ? arena.withScope(() => openPage(arena, cursor, page).rowStarts.matchCount)
        : page.header.valueCount
      if (cursor.rowIndex + rowCount <= startRow) {
        cursor.advanceRows(rowCount)
        continue
      }
    }
    const { rowStarts, presentValues, decodeValues } = openPage(arena, cursor, page)
    const [startEntryIndex, endEntryIndex] = [startRow, endRow].map((row) =>
      row < cursor.rowIndex ? 0 : rowStarts.findMatch(Math.min(row - cursor.rowIndex, rowStarts.matchCount)),
    )
    assertFormat(
      cursor.rowIndex > 0 || rowStarts.findMatch(0) === 0,
      'the first repetition level of a column chunk is not 0',
    )
    cursor.advanceRows(rowStarts.matchCount)
    if (startEntryIndex === endEntryIndex) continue
    const skippedValueCount = presentValues.countMatches(startEntryIndex)
    slices.push({
      repetitions: rowStarts.decodeRange(startEntryIndex, endEntryIndex),
      definitions: presentValues.decodeRange(startEntryIndex, endEntryIndex),
      entryCount: endEntryIndex - startEntryIndex,
      valueCount: presentValues.countMatches(endEntryIndex) - skippedValueCount,
      decodeValues: (firstValueIndex, count, rows) => decodeValues(skippedValueCount + firstValueIndex, count, rows),
    })
  }
  return slices
}

function concatLevels(arena: Arena, slices: readonly PageSlice[]): EntryLevels {
  if (slices.length === 1) return slices[0]
  const entryCount = slices.reduce((total, slice) => total + slice.entryCount, 0)
  const [repetitions, definitions] = (['repetitions', 'definitions'] as const).map((kind) => {
    const start = arena.alloc(entryCount * 4)
    let end = start
    for (const slice of slices) {
      arena.kernel.call.copyWithOverrun(end, slice[kind], slice.entryCount * 4)
      end += slice.entryCount * 4
    }
    return start
  })
  return { repetitions, definitions, entryCount }
}

/** Decodes only the levels from the first selected row to the last. */
export function readLeafEntries(
  arena: Arena,
  cursor: ChunkCursor,
  { split, rowCount, rowOffsets }: ParquetRowSelection,
  rowGroupRowCount: number,
): LeafEntries {
  const { call, u32 } = arena.kernel
  const hasOffsets = rowOffsets !== undefined && rowCount > 0
  const startRow = split.startRow + (hasOffsets ? u32[rowOffsets / 4] : 0)
  const endRow = split.startRow + (hasOffsets ? u32[rowOffsets / 4 + rowCount - 1] + 1 : rowCount)
  const slices = readPageSlices(arena, cursor, startRow, endRow)
  const hasAllRows = endRow === rowGroupRowCount ? cursor.rowIndex === rowGroupRowCount : cursor.rowIndex >= endRow
  assertFormat(hasAllRows, `a nested column has ${cursor.rowIndex} rows, but its row group has ${rowGroupRowCount}`)
  const { repetitions, definitions, entryCount } = concatLevels(arena, slices)
  if (!hasOffsets || rowCount === endRow - startRow) return { repetitions, definitions, entryCount, slices }
  const valueIndices = arena.alloc(entryCount * 4)
  const selectedCount = call.selectRowEntries(
    repetitions,
    definitions,
    entryCount,
    cursor.leaf.maxDefinitionLevel,
    rowOffsets,
    rowCount,
    valueIndices,
  )
  return { repetitions, definitions, entryCount: selectedCount, slices, valueIndices }
}

/** Decodes the `valueCount` values of the entries. `getRows` maps the values from a given index on to their rows. */
export function visitLeafValues(
  arena: Arena,
  { slices, valueIndices }: LeafEntries,
  valueCount: number,
  getRows: (firstValueIndex: number) => Vector['rows'],
  visit: (vector: Vector) => void,
): void {
  const { call, u32 } = arena.kernel
  const decodeSlice = (slice: PageSlice, baseIndex: number): Vector | undefined => {
    if (!valueIndices)
      return slice.valueCount > 0 ? slice.decodeValues(0, slice.valueCount, getRows(baseIndex)) : undefined
    const [startIndex, endIndex] = [baseIndex, baseIndex + slice.valueCount].map((valueIndex) =>
      call.findLowerBound(valueIndices, valueCount, valueIndex),
    )
    if (startIndex === endIndex) return undefined
    const startValueIndex = u32[valueIndices / 4 + startIndex]
    const endValueIndex = u32[valueIndices / 4 + endIndex - 1] + 1
    const vector = slice.decodeValues(startValueIndex - baseIndex, endValueIndex - startValueIndex, {
      first: startValueIndex,
    })
    return { ...selectCells(arena, vector, valueIndices, startIndex, endIndex), rows: getRows(startIndex) }
  }
  let baseIndex = 0
  for (const slice of slices) {
    arena.withScope(() => {
      const vector = decodeSlice(slice, baseIndex)
      if (vector) visit(vector)
    })
    baseIndex += slice.valueCount
  }
}
