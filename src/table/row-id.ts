import { ROW_ID_BITS, ROW_OFFSET_BITS } from '../kernel/assembly/constants.ts'

/** A row id is one number: the split index in the high bits, and the row offset within the split in the low bits. */
export const ROW_OFFSET_LIMIT = 2 ** ROW_OFFSET_BITS
export const MAX_SPLIT_COUNT = 2 ** (ROW_ID_BITS - ROW_OFFSET_BITS)

export function createRowId(splitIndex: number, rowOffset: number): number {
  return splitIndex * ROW_OFFSET_LIMIT + rowOffset
}

export function getSplitIndex(rowId: number): number {
  return Math.floor(rowId / ROW_OFFSET_LIMIT)
}

export function getRowOffset(rowId: number): number {
  return rowId - getSplitIndex(rowId) * ROW_OFFSET_LIMIT
}

/** Returns the distinct row offsets for each split index, in ascending order. */
export function groupRowIdsBySplit(rowIds: readonly number[]): Map<number, number[]> {
  const offsetsBySplit = new Map<number, number[]>()
  for (const rowId of [...new Set(rowIds)].sort((a, b) => a - b)) {
    const rowOffsets = offsetsBySplit.get(getSplitIndex(rowId)) ?? []
    rowOffsets.push(getRowOffset(rowId))
    offsetsBySplit.set(getSplitIndex(rowId), rowOffsets)
  }
  return offsetsBySplit
}
