// An NDJSON line ends at any LF, so a split locates its lines independently of the previous split.

import { KB, MAX_FIELD_BYTES, MB } from '../../api/limits.ts'
import type { Arena } from '../../kernel/arena.ts'
import { loadBlock, type TextBlock } from '../text/block.ts'
import { createLineError, LF } from '../text/lines.ts'
import { getSplitOffset, READ_AHEAD_BYTES, type TextSource } from '../text/splits.ts'

/** The end of a long line is searched for in blocks of this size. */
const SCAN_BYTES = 256 * KB

/** The lines that start in [startOffset, stopOffset). `block` contains the whole last line. */
export interface LineRange {
  readonly block: TextBlock
  readonly startOffset: number
  readonly stopOffset: number
}

/** Returns the offset of the first LF in [startOffset, endOffset). The end of the file counts as an LF. */
export function findLineEnd(
  { kernel }: Arena,
  { file }: TextSource,
  { baseAddress }: TextBlock,
  startOffset: number,
  endOffset: number,
): number | undefined {
  const index = kernel.slice(baseAddress + startOffset, baseAddress + Math.min(endOffset, file.size)).indexOf(LF)
  if (index >= 0) return startOffset + index
  return endOffset >= file.size ? file.size : undefined
}

export function loadLines(arena: Arena, source: TextSource, splitIndex: number): LineRange {
  const { file } = source
  const [splitOffset, stopOffset] = [getSplitOffset(source, splitIndex), getSplitOffset(source, splitIndex + 1)]
  const block = loadBlock(arena, file, splitOffset, stopOffset + READ_AHEAD_BYTES)
  const startOffset =
    splitIndex === 0 ? splitOffset : (findLineEnd(arena, source, block, splitOffset - 1, stopOffset) ?? stopOffset) + 1
  if (startOffset >= stopOffset) return { block, startOffset, stopOffset }
  const lastLineStart =
    startOffset +
    arena.kernel.slice(block.baseAddress + startOffset, block.baseAddress + stopOffset - 1).lastIndexOf(LF) +
    1
  let lineEndOffset = findLineEnd(arena, source, block, stopOffset - 1, block.endOffset)
  if (lineEndOffset !== undefined) return { block, startOffset, stopOffset }
  for (
    let offset = block.endOffset;
    lineEndOffset === undefined && offset - lastLineStart <= MAX_FIELD_BYTES;
    offset += SCAN_BYTES
  ) {
    lineEndOffset = arena.withScope(() =>
      findLineEnd(arena, source, loadBlock(arena, file, offset, offset + SCAN_BYTES), offset, offset + SCAN_BYTES),
    )
  }
  if (lineEndOffset === undefined || lineEndOffset - lastLineStart > MAX_FIELD_BYTES) {
    const cause = `the line is longer than the limit of ${MAX_FIELD_BYTES / MB} MiB`
    throw createLineError(file, lastLineStart, cause, 'write each object on a separate line')
  }
  return { block: loadBlock(arena, file, splitOffset, lineEndOffset + 1), startOffset, stopOffset }
}
