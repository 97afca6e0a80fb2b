// Reads a column that is not nested, a page at a time.
import type { Arena } from '../../kernel/arena.ts'
import type { ScalarValues, Vector } from '../../table/batch.ts'
import { selectCells } from '../../table/selection.ts'
import type { ChunkCursor } from './chunk-cursor.ts'
import { decodeCells, type ParquetPage } from './data-page.ts'
import { getSliceLength } from './large-page.ts'
import { findLevels, getValidRows, readValidity } from './levels.ts'
import type { ParquetRowSelection } from './splits.ts'

/** Decodes `count` cells after the first `skipCount`, as rows from `firstRow` on; undefined if all are NULL. */
function decodeRows(
  arena: Arena,
  cursor: ChunkCursor,
  page: ParquetPage,
  skipCount: number,
  count: number,
  firstRow: number,
): Vector<ScalarValues> | undefined {
  const largePage = cursor.openLargePage(page)
  if (largePage) return largePage.decodeRows(page, skipCount, count, firstRow)
  const { definitions, values } = findLevels(arena, cursor.loadPage(page))
  const validity = readValidity(arena, definitions, skipCount, count, firstRow)
  if (validity.count === 0) return undefined
  return decodeCells(arena, page, values, validity.skippedValueCount, validity.count, getValidRows(validity, firstRow))
}

/** Decodes the selected cells of `page`, the cursor's current page, which may extend past either end of the split. */
function decodeSelectedCells(
  arena: Arena,
  selection: ParquetRowSelection,
  cursor: ChunkCursor,
  page: ParquetPage,
  sliceStart: number,
  sliceEnd: number,
): Vector<ScalarValues> | undefined {
  const { call, u32 } = arena.kernel
  const { split, rowCount, rowOffsets } = selection
  const pageStart = cursor.rowIndex - split.startRow
  const end = pageStart + sliceEnd
  const start = pageStart + sliceStart
  if (!rowOffsets) return decodeRows(arena, cursor, page, start - pageStart, end - start, start)
  const startIndex = call.findLowerBound(rowOffsets, rowCount, start)
  const endIndex = call.findLowerBound(rowOffsets, rowCount, end)
  if (startIndex === endIndex) return undefined
  const firstRow = u32[rowOffsets / 4 + startIndex]
  const vector = decodeRows(
    arena,
    cursor,
    page,
    firstRow - pageStart,
    u32[rowOffsets / 4 + endIndex - 1] + 1 - firstRow,
    firstRow,
  )
  return vector && selectCells(arena, vector, rowOffsets, startIndex, endIndex)
}

export function readFlatColumn(
  arena: Arena,
  cursor: ChunkCursor,
  selection: ParquetRowSelection,
  visit: (vector: Vector) => void,
): void {
  const { split } = selection
  while (cursor.rowIndex < split.endRow) {
    const header = cursor.readNextHeader()
    if (cursor.rowIndex + header.valueCount > split.startRow) {
      const page = cursor.openPage(header)
      const endIndex = Math.min(header.valueCount, split.endRow - cursor.rowIndex)
      for (let sliceStart = Math.max(split.startRow - cursor.rowIndex, 0); sliceStart < endIndex;) {
        arena.withScope(() => {
          const sliceEnd = cursor.openLargePage(page)
            ? Math.min(sliceStart + getSliceLength(header), endIndex)
            : endIndex
          const vector = decodeSelectedCells(arena, selection, cursor, page, sliceStart, sliceEnd)
          if (vector && page.dictionary && cursor.largeDictionary) cursor.largeDictionary.visitValues(vector, visit)
          else if (vector) visit(vector)
          sliceStart = sliceEnd
        })
      }
    }
    cursor.advanceRows(header.valueCount)
  }
}
