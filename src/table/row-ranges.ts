// Splits as row ranges, for Parquet and Arrow.
import { getRowOffset, getSplitIndex } from './row-id.ts'

/** A longer row group or record batch is divided, which keeps a split's buffers in cache and balances the load. */
export const DEFAULT_SPLIT_ROW_COUNT = 2 ** 17
export const MAX_SPLIT_ROW_COUNT = 2 ** 20
/** The per-row hash accumulators. */
const BYTES_PER_SPLIT_ROW = 40

/** The rows [startRow, endRow) of one row group or record batch. */
export interface SplitRowRange {
  /** The number of rows in the file before the row group or record batch. */
  readonly precedingRowCount: number
  readonly startRow: number
  readonly endRow: number
}

/** Returns the bytes that a split of `rowCount` rows needs beyond the default budget of a thread. */
export function getExtraSplitBytes(rowCount: number): number {
  return Math.max(rowCount - DEFAULT_SPLIT_ROW_COUNT, 0) * BYTES_PER_SPLIT_ROW
}

export function formatRowNumbers(splits: readonly SplitRowRange[], rowIds: readonly number[]): string[] {
  return rowIds.map((rowId) => {
    const { precedingRowCount, startRow } = splits[getSplitIndex(rowId)]
    return `row ${precedingRowCount + startRow + getRowOffset(rowId) + 1}`
  })
}
