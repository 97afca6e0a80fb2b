// Creates the records of changed cells.
import { PAIR_KEY_HASH, ROW_LEFT_ROW_ID, ROW_RIGHT_ROW_ID } from '../constants'
import { copyWords } from '../memory'
import { getTopBits } from '../row-collection'
import {
  CELL_BYTES,
  CELL_GROUP_HASH,
  CELL_HEAP_BYTES,
  CELL_IS_FIXED_BY_FLAG,
  CELL_KIND,
  CELL_LEFT,
  CELL_LEFT_HASH,
  CELL_LEFT_NUMBER,
  CELL_LEFT_ROW_ID,
  CELL_MAX_PARAMETER,
  CELL_MIN_PARAMETER,
  CELL_OFFSET,
  CELL_PRIORITY,
  CELL_RIGHT,
  CELL_RIGHT_HASH,
  CELL_RIGHT_NUMBER,
  CELL_RIGHT_ROW_ID,
  CELL_TAG,
  CellKind,
  UNCLASSIFIED_CELL_BYTES,
} from './layout'

let rowAddresses: usize = 0
let groupHashes: usize = 0
let leftValues: usize = 0
let rightValues: usize = 0
let heapSizeOffset: usize = 0

/** Selects the batch to copy from. `addresses`, `left` and `right` have a u32 for each row: the row and its values. */
export function setCellSource(addresses: usize, hashes: usize, left: usize, right: usize, sizeOffset: usize): void {
  rowAddresses = addresses
  groupHashes = hashes
  leftValues = left
  rightValues = right
  heapSizeOffset = sizeOffset
}

/**
 * Writes an unclassified record for each of `count` rows, given by their u32 `rowIndices`, whose element of
 * `differences` is not 0. `hashOffset` is that of the right cell's hash in its row. Returns the number of records.
 */
export function copyChangedCells(
  rowIndices: usize,
  count: usize,
  differences: usize,
  slotOffset: usize,
  tagOffset: usize,
  hashOffset: usize,
  out: usize,
): usize {
  let record = out
  for (const end = rowIndices + (count << 2); rowIndices < end; rowIndices += 4) {
    const index = load<u32>(rowIndices) as usize
    const difference = load<u64>(differences + (index << 3))
    if (difference === 0) continue
    const row = load<u32>(rowAddresses + (index << 2)) as usize
    const left = load<u32>(leftValues + (index << 2)) as usize
    const right = load<u32>(rightValues + (index << 2)) as usize
    const rightHash = load<u64>(row + hashOffset)
    store<u64>(record, load<u64>(left + slotOffset), CELL_LEFT)
    store<u8>(record, load<u8>(left + tagOffset), CELL_LEFT + CELL_TAG)
    store<u64>(record, load<u64>(right + slotOffset), CELL_RIGHT)
    store<u8>(record, load<u8>(right + tagOffset), CELL_RIGHT + CELL_TAG)
    store<u32>(record, (load<f64>(left + heapSizeOffset) + load<f64>(right + heapSizeOffset)) as u32, CELL_HEAP_BYTES)
    store<f64>(record, getTopBits(load<u64>(row, PAIR_KEY_HASH)), CELL_PRIORITY)
    store<f64>(record, load<i64>(row, ROW_LEFT_ROW_ID) as f64, CELL_LEFT_ROW_ID)
    store<f64>(record, load<i64>(row, ROW_RIGHT_ROW_ID) as f64, CELL_RIGHT_ROW_ID)
    store<f64>(record, getTopBits(rightHash - difference), CELL_LEFT_HASH)
    store<f64>(record, getTopBits(rightHash), CELL_RIGHT_HASH)
    store<f64>(record, getTopBits(load<u64>(groupHashes + (index << 3))), CELL_GROUP_HASH)
    record += UNCLASSIFIED_CELL_BYTES
  }
  return (record - out) / UNCLASSIFIED_CELL_BYTES
}

export function setClassification(record: usize, kind: CellKind, isFixedByFlag: bool, min: f64, max: f64): void {
  store<f64>(record, f64(kind), CELL_KIND)
  store<f64>(record, f64(isFixedByFlag), CELL_IS_FIXED_BY_FLAG)
  store<f64>(record, min, CELL_MIN_PARAMETER)
  store<f64>(record, max, CELL_MAX_PARAMETER)
}

export function setCellKind(record: usize, kind: CellKind, isFixedByFlag: bool = false): void {
  inline.always(setClassification(record, kind, isFixedByFlag, 0, 0))
}

export function getCellKind(record: usize): CellKind {
  return load<f64>(record, CELL_KIND) as i32
}

/** Copies the unclassified records whose priority is below `limit` to whole, undecided records. Returns their count. */
export function selectCellRecords(cells: usize, count: usize, limit: f64, out: usize): usize {
  let record = out
  for (const end = cells + count * UNCLASSIFIED_CELL_BYTES; cells < end; cells += UNCLASSIFIED_CELL_BYTES) {
    if (load<f64>(cells, CELL_PRIORITY) >= limit) continue
    inline.always(copyWords(record, cells, UNCLASSIFIED_CELL_BYTES))
    inline.always(setClassification(record, CellKind.Undecided, false, 0, 0))
    store<f64>(record, NaN, CELL_OFFSET)
    store<f64>(record, NaN, CELL_LEFT_NUMBER)
    store<f64>(record, NaN, CELL_RIGHT_NUMBER)
    record += CELL_BYTES
  }
  return (record - out) / CELL_BYTES
}

/** Returns how many of `count` records it takes for the heap bytes of their rows to reach `maxBytes`, or `count`. */
export function countRecordsWithin(records: usize, count: usize, maxBytes: u32): usize {
  let index: usize = 0
  for (let byteCount: u64 = 0; index < count && byteCount < maxBytes; index++)
    byteCount += load<u32>(records + index * CELL_BYTES, CELL_HEAP_BYTES)
  return index
}
