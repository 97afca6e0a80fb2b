// Tokenizes the members of NDJSON lines in the kernel, and builds a batch. A row's cost depends on its own fields only.

import { isUtf8 } from 'node:buffer'
import type { VennError } from '../../api/errors.ts'
import { formatInteger } from '../../api/format.ts'
import { MAX_COLUMN_COUNT } from '../../api/limits.ts'
import { type File, readBytes } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import {
  INITIAL_VECTOR_CAPACITY,
  JsonLineStatus,
  MAX_NESTING_DEPTH,
  NAME_BYTES,
  NAME_CELL_COUNT,
  NAME_VECTOR,
  PADDING_BYTES,
  SPAN_BYTES,
} from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Batch, Vector } from '../../table/batch.ts'
import { getSpanBytes } from '../../table/cell-text.ts'
import { ROW_OFFSET_LIMIT } from '../../table/row-id.ts'
import { JSON_VALUE } from '../../table/schema.ts'
import type { TextBlock } from '../text/block.ts'
import { createInvalidUtf8Error, createLineError, validateUtf8 } from '../text/lines.ts'

/** `{}` and its LF. */
const MIN_LINE_BYTES = 3
const EXTRA_NAME_CAPACITY = 64
const CELL_BYTES = SPAN_BYTES + 4
/** A vector may be half empty, and its previous allocations take as much again, plus their padding. */
const BYTES_PER_MEMBER = 4 * CELL_BYTES + PADDING_BYTES / INITIAL_VECTOR_CAPACITY
const BYTES_PER_NAME = INITIAL_VECTOR_CAPACITY * CELL_BYTES + PADDING_BYTES

/** The addresses of the tokenizer's output. */
export interface TokenizedLines {
  readonly status: JsonLineStatus
  readonly rowOffsets: Address
  readonly nameTable: Address
  /** The address at which file offset 0 would be. */
  readonly baseAddress: number
}

/** `tokenize` calls the kernel. It is retried with a larger name table if the names exceed its capacity. */
export function tokenizeLines(
  arena: Arena,
  block: TextBlock,
  expectedNameCount: number,
  tokenize: () => JsonLineStatus,
): TokenizedLines {
  const { baseAddress, startOffset, endOffset } = block
  // The kernel unescapes a name in the space after its vectors.
  const vectorBytes =
    arena.kernel.call.getMaxMemberCount(baseAddress + startOffset, baseAddress + endOffset) * BYTES_PER_MEMBER +
    endOffset -
    startOffset
  const rowOffsets = arena.alloc(Math.ceil(Math.min(endOffset - startOffset, ROW_OFFSET_LIMIT) / MIN_LINE_BYTES) * 4)
  for (let nameCapacity = 2 ** Math.ceil(Math.log2(expectedNameCount + EXTRA_NAME_CAPACITY)); ; nameCapacity *= 4) {
    const nameTable = arena.allocZeroed(nameCapacity * (NAME_BYTES + 8))
    const vectors = arena.alloc(vectorBytes + nameCapacity * BYTES_PER_NAME)
    arena.kernel.call.initLineTokenizer(vectors, rowOffsets, baseAddress + startOffset, nameTable, nameCapacity)
    const status = tokenize()
    if (status !== JsonLineStatus.TooManyNames || nameCapacity > 2 * MAX_COLUMN_COUNT)
      return { status, rowOffsets, nameTable, baseAddress }
  }
}

export function createTokenizerError(file: File, offset: number, status: JsonLineStatus): VennError {
  if (status === JsonLineStatus.TooDeep)
    return createLineError(
      file,
      offset,
      `a value is nested deeper than the limit of ${MAX_NESTING_DEPTH}`,
      'flatten it',
    )
  if (status === JsonLineStatus.TooManyNames)
    return createLineError(file, offset, `there are more columns than the limit of ${formatInteger(MAX_COLUMN_COUNT)}`)
  const firstBytes = readBytes(file, offset, 2)
  if (offset === 0 && firstBytes.some((byte) => byte === 0 || byte >= 0xfe)) validateUtf8(file, offset, firstBytes)
  const fix = "write one whole object on each line; jq -c '.[]' does that for an array"
  return createLineError(
    file,
    offset,
    status === JsonLineStatus.NotObject ? 'the line is not a JSON object' : 'the line is not valid JSON',
    fix,
  )
}

/** Names that are not in `columnIndexByName` become the batch's `undiscoveredColumns`. */
export function createNdjsonBatch(
  arena: Arena,
  file: File,
  { rowOffsets, nameTable, baseAddress }: TokenizedLines,
  columnIndexByName: ReadonlyMap<string, number>,
): Batch {
  const { kernel } = arena
  const rowCount = kernel.call.getLineRowCount()
  const undiscoveredColumns: string[] = []
  const nameEntryByColumn: Address[] = []
  for (let index = 1; index <= kernel.call.getLineNameCount(); index++) {
    const nameEntry = nameTable + index * NAME_BYTES
    const rawName = getSpanBytes(kernel, nameEntry)
    const name: string = JSON.parse(rawName.toString())
    // Two names that are not valid Unicode could decode to the same string.
    if (!isUtf8(rawName) || /\p{Surrogate}/u.test(name))
      throw createInvalidUtf8Error(file, kernel.u32[nameEntry / 4] - baseAddress)
    const columnIndex = columnIndexByName.get(name)
    if (columnIndex === undefined) undiscoveredColumns.push(name)
    else nameEntryByColumn[columnIndex] = nameEntry
  }
  const getVector = (nameEntry: Address): Vector => {
    const { u32 } = kernel
    const [vectorWordIndex, count] = [(nameEntry + NAME_VECTOR) / 4, u32[(nameEntry + NAME_CELL_COUNT) / 4]]
    const values = { layout: 'spans', type: JSON_VALUE, address: u32[vectorWordIndex], count } as const
    return { values, count, rows: count === rowCount ? { first: 0 } : { selection: u32[vectorWordIndex + 1] } }
  }
  return {
    rowCount,
    rowOffsets,
    undiscoveredColumns,
    readColumn: (columnIndex, visit) => {
      if (nameEntryByColumn[columnIndex]) visit(getVector(nameEntryByColumn[columnIndex]))
    },
  }
}
