import { createFileChangedError } from '../../api/errors.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import { type Batch, EMPTY_BATCH, type ScalarValues } from '../../table/batch.ts'
import type { Split, Table, TableReader } from '../../table/table.ts'
import { allocateBlock, fillBlock, loadBlock, type TextBlock } from '../text/block.ts'
import { isLineEnd } from '../text/lines.ts'
import { formatRowLineNumbers, getSplitOffset, isSparse, READ_AHEAD_BYTES, readRowPrefixes } from '../text/splits.ts'
import { CsvBatchBuilder, createBatchBuilder } from './batch-builder.ts'
import { getCurrentDialect, reportUnquotedField } from './dialect.ts'
import type { CsvSource } from './open.ts'
import { type CsvScanRange, findSeparators, type Separators, scanToRowEnd } from './separators.ts'
import { isBoundaryKnown, publishBoundary, publishBoundaryFailure, waitForBoundary } from './split-boundaries.ts'

export class CsvReader implements TableReader {
  private readonly source: CsvSource

  constructor(
    private readonly arena: Arena,
    private readonly table: Table<CsvSource>,
  ) {
    this.source = table.source
  }

  openSplit(splitIndex: number): Split {
    const { arena } = this
    const { file, boundaries } = this.source
    const splitOffset = getSplitOffset(this.source, splitIndex)
    arena.clear()
    const scannedSeparators = isBoundaryKnown(boundaries, splitIndex + 1) ? undefined : this.scanSplit(splitIndex)
    const startOffset = splitOffset + waitForBoundary(boundaries, splitIndex)
    const endOffset = getSplitOffset(this.source, splitIndex + 1) + waitForBoundary(boundaries, splitIndex + 1)
    if (startOffset === endOffset) return { readAll: () => EMPTY_BATCH, readRows: () => EMPTY_BATCH }
    const block = scannedSeparators?.block ?? allocateBlock(arena, file, startOffset, endOffset)
    const ensureBlockLoaded = (): void => {
      if (!scannedSeparators) fillBlock(arena, file, block, startOffset, endOffset)
    }
    return {
      readAll: () => {
        ensureBlockLoaded()
        const separators = scannedSeparators ?? findSeparators(arena, block, this.getScanRange(splitIndex, startOffset))
        const builder = createBatchBuilder(arena, separators, getCurrentDialect(this.source), splitOffset)
        if (!separators.isComplete) throw createFileChangedError(file.name)
        builder.addRows(file, separators)
        if (!builder.isAllQuoted) reportUnquotedField(this.source)
        const batch = builder.finishBatch()
        return { ...batch, undiscoveredColumns: this.findUndiscoveredColumns(batch) }
      },
      readRows: (rowOffsets, count) => {
        const sparseBatch =
          !scannedSeparators && isSparse(block, count) && this.readSparseRows(block, splitOffset, rowOffsets, count)
        if (sparseBatch) return sparseBatch
        ensureBlockLoaded()
        const builder = new CsvBatchBuilder(arena, block, getCurrentDialect(this.source), count, splitOffset)
        if (!builder.addRowsAtOffsets(rowOffsets, block.endOffset - block.startOffset))
          throw createFileChangedError(file.name)
        return builder.finishBatch()
      },
    }
  }

  formatRowPositions(rowIds: readonly number[]): string[] {
    return formatRowLineNumbers(this.source, rowIds)
  }

  /** Returns the names of the fields after a trailing delimiter, up to the last that has a value in `batch`. */
  private findUndiscoveredColumns(batch: Batch): string[] {
    const columnCount = this.table.columns.length
    const trailingNames = this.source.names.slice(columnCount)
    let discoveredCount = 0
    for (const index of trailingNames.keys()) {
      batch.readColumn(columnCount + index, ({ values }) => {
        if (this.arena.kernel.call.getMaxSpanLength((values as ScalarValues).address, values.count) > 0)
          discoveredCount = index + 1
      })
    }
    return trailingNames.slice(0, discoveredCount)
  }

  private getScanRange(splitIndex: number, startOffset: number): CsvScanRange {
    const { dialect } = this.source
    return {
      startOffset,
      stopOffset: getSplitOffset(this.source, splitIndex + 1),
      syntax: dialect,
      maxFieldCount: dialect.columnCount,
    }
  }

  /** Finds the separators of the split's rows, if any, and publishes the boundary of the next split. */
  private scanSplit(splitIndex: number): Separators | undefined {
    const { arena } = this
    const { file, boundaries, dialect } = this.source
    const splitOffset = getSplitOffset(this.source, splitIndex)
    const splitEnd = getSplitOffset(this.source, splitIndex + 1)
    try {
      const block = loadBlock(arena, file, splitOffset, splitEnd + READ_AHEAD_BYTES)
      const scanFrom = (startOffset: number): Separators | undefined =>
        startOffset < splitEnd ? findSeparators(arena, block, this.getScanRange(splitIndex, startOffset)) : undefined
      // Instead of blocking on the boundary, speculate that the first line terminator is not inside quotes.
      const speculativeSeparators = isBoundaryKnown(boundaries, splitIndex)
        ? undefined
        : scanFrom(this.findFirstLineStart(block))
      const startOffset = splitOffset + waitForBoundary(boundaries, splitIndex)
      const initialSeparators =
        speculativeSeparators?.startOffset === startOffset ? speculativeSeparators : scanFrom(startOffset)
      const separators =
        initialSeparators && scanToRowEnd(arena, file, this.getScanRange(splitIndex, startOffset), initialSeparators)
      if (separators?.isOverCapacity)
        createBatchBuilder(arena, separators, dialect, splitOffset).addRows(file, separators)
      publishBoundary(boundaries, splitIndex + 1, Math.min(separators?.endOffset ?? startOffset, file.size) - splitEnd)
      return separators
    } catch (error) {
      publishBoundaryFailure(boundaries, splitIndex + 1)
      throw error
    }
  }

  private findFirstLineStart({ baseAddress, startOffset, endOffset }: TextBlock): number {
    const { bytes } = this.arena.kernel
    let offset = startOffset
    while (offset < endOffset && !isLineEnd(bytes[baseAddress + offset - 1])) offset++
    return offset
  }

  /** Reads only a fixed-length prefix of each row. Returns undefined if a row is longer than that prefix. */
  private readSparseRows(
    block: TextBlock,
    splitOffset: number,
    rowOffsets: Address,
    rowCount: number,
  ): Batch | undefined {
    const { arena } = this
    const maxRowBytes = readRowPrefixes(arena, this.source, block, splitOffset, rowOffsets, rowCount)
    const builder = new CsvBatchBuilder(arena, block, getCurrentDialect(this.source), rowCount, splitOffset)
    return builder.addRowsAtOffsets(rowOffsets, maxRowBytes) ? builder.finishBatch() : undefined
  }
}
