import { createFileChangedError } from '../../api/errors.ts'
import type { Arena } from '../../kernel/arena.ts'
import { JsonLineStatus } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import { type Batch, EMPTY_BATCH } from '../../table/batch.ts'
import type { Split, TableReader } from '../../table/table.ts'
import { allocateBlock, type TextBlock } from '../text/block.ts'
import {
  formatRowLineNumbers,
  getSplitOffset,
  isSparse,
  READ_AHEAD_BYTES,
  readRowPrefixes,
  type TextSource,
} from '../text/splits.ts'
import { findLineEnd, loadLines } from './lines.ts'
import { createNdjsonBatch, createTokenizerError, tokenizeLines } from './members.ts'

export interface NdjsonSource extends TextSource {
  readonly format: 'ndjson'
  /** The unescaped name of the field of each column. */
  readonly names: readonly string[]
}

export class NdjsonReader implements TableReader {
  private readonly columnIndexByName: ReadonlyMap<string, number>

  constructor(
    private readonly arena: Arena,
    private readonly source: NdjsonSource,
  ) {
    this.columnIndexByName = new Map(source.names.map((name, columnIndex) => [name, columnIndex]))
  }

  openSplit(splitIndex: number): Split {
    this.arena.clear()
    return {
      readAll: () => this.readAll(splitIndex),
      readRows: (rowOffsets, rowCount) => this.readRows(splitIndex, rowOffsets, rowCount),
    }
  }

  formatRowPositions(rowIds: readonly number[]): string[] {
    return formatRowLineNumbers(this.source, rowIds)
  }

  /** Unlike `openSplit`, does not clear the arena. */
  readAll(splitIndex: number): Batch {
    const { arena, source, columnIndexByName } = this
    const { call } = arena.kernel
    const { block, startOffset, stopOffset } = loadLines(arena, source, splitIndex)
    if (startOffset >= stopOffset) return EMPTY_BATCH
    const { baseAddress } = block
    const lines = tokenizeLines(arena, block, columnIndexByName.size, () =>
      call.tokenizeLineRange(baseAddress + startOffset, baseAddress + stopOffset, baseAddress + block.endOffset),
    )
    if (lines.status !== JsonLineStatus.Ok)
      throw createTokenizerError(source.file, block.startOffset + call.getErrorLineOffset(), lines.status)
    return createNdjsonBatch(arena, source.file, lines, columnIndexByName)
  }

  private readRows(splitIndex: number, rowOffsets: Address, rowCount: number): Batch {
    const { arena, source, columnIndexByName } = this
    const block = this.loadSparseLines(splitIndex, rowOffsets, rowCount) ?? loadLines(arena, source, splitIndex).block
    const tokenize = (): JsonLineStatus =>
      arena.kernel.call.tokenizeLinesAt(rowOffsets, rowCount, block.baseAddress + block.endOffset)
    const lines = tokenizeLines(arena, block, columnIndexByName.size, tokenize)
    const batch =
      lines.status === JsonLineStatus.Ok ? createNdjsonBatch(arena, source.file, lines, columnIndexByName) : EMPTY_BATCH
    if (batch.rowCount !== rowCount) throw createFileChangedError(source.file.name)
    return batch
  }

  /** Reads only a prefix of each line. Returns undefined if the rows are dense, or a line is longer than the prefix. */
  private loadSparseLines(splitIndex: number, rowOffsets: Address, rowCount: number): TextBlock | undefined {
    const { arena, source } = this
    const block = allocateBlock(
      arena,
      source.file,
      getSplitOffset(source, splitIndex),
      getSplitOffset(source, splitIndex + 1) + READ_AHEAD_BYTES,
    )
    if (!isSparse(block, rowCount)) return undefined
    const prefixBytes = readRowPrefixes(arena, source, block, block.startOffset, rowOffsets, rowCount)
    const isLineComplete = (rowOffset: number): boolean => {
      const start = block.startOffset + rowOffset
      return findLineEnd(arena, source, block, start, Math.min(start + prefixBytes, block.endOffset)) !== undefined
    }
    return arena.kernel.u32.subarray(rowOffsets / 4, rowOffsets / 4 + rowCount).every(isLineComplete)
      ? block
      : undefined
  }
}
