// The join hash table: groups one partition's records by key. An entry holds each side's row count, and the row hash
// and tag of each side's first row.
import {
  ENTRY_BYTES,
  ENTRY_COUNTS,
  ENTRY_FIRST_ROWS,
  ENTRY_KEY_HASH,
  ENTRY_SECONDARY_HASH,
  MALFORMED,
  PAIR_BYTES,
  PAIR_KEY_HASH,
  PAIR_LEFT_HASH,
  PAIR_LEFT_ROW_ID,
  PAIR_RIGHT_HASH,
  PAIR_RIGHT_ROW_ID,
  PRIORITY_BITS,
  RECORD_BYTES,
  RECORD_KEY_HASH,
  RECORD_ROW_HASH,
  RECORD_TAG,
  ROW_ID_BITS,
  UNMATCHED_BYTES,
} from '../constants'
import { copyWords } from '../memory'
import { addToDigest } from './difference-digest'
import { ROW_ID_MASK } from './records'

let slots: usize = 0
let slotMask: usize = 0
let entries: usize = 0
let nextEntry: usize = 0
let entriesEnd: usize = 0

/** `slotsOut` holds `slotCount` u32s. `slotCount` must be a power of two well above the entry `capacity`. */
export function initJoinTable(slotsOut: usize, slotCount: usize, entriesOut: usize, capacity: usize): void {
  memory.fill(slotsOut, 0, slotCount << 2)
  slots = slotsOut
  slotMask = (slotCount - 1) << 2
  entries = entriesOut
  nextEntry = entriesOut
  entriesEnd = entriesOut + capacity * ENTRY_BYTES
}

/** Of two rows with the same key, stores the earlier at `firstRow` and writes the later to `duplicateOut`. */
function retainEarlierRow(firstRow: usize, record: usize, duplicateOut: usize): void {
  store<u64>(duplicateOut, load<u64>(record, RECORD_KEY_HASH), RECORD_KEY_HASH)
  const isEarlier = load<u64>(record, RECORD_TAG) < load<u64>(firstRow, 8)
  v128.store(duplicateOut, v128.load(isEarlier ? firstRow : record + RECORD_ROW_HASH), RECORD_ROW_HASH)
  if (isEarlier) v128.store(firstRow, v128.load(record, RECORD_ROW_HASH))
}

/** Returns the secondary hash of the entry for `keyHash`; on a collision, of the entry whose right row is `rowHash`. */
function inferSecondaryHash(keyHash: u64, rowHash: u64): u64 {
  let secondaryHash: u64 = 0
  let slot = (keyHash as usize) & slotMask
  for (let entry = load<u32>(slots + slot) as usize; entry !== 0; entry = load<u32>(slots + slot)) {
    slot = (slot + 4) & slotMask
    if (load<u64>(entry, ENTRY_KEY_HASH) !== keyHash) continue
    if (load<u64>(entry, ENTRY_FIRST_ROWS + 16) === rowHash) return load<u64>(entry, ENTRY_SECONDARY_HASH)
    secondaryHash = max<u64>(secondaryHash, load<u64>(entry, ENTRY_SECONDARY_HASH))
  }
  return secondaryHash
}

function insertSideRecords(
  records: usize,
  count: usize,
  side: usize,
  lacksSecondaryHashes: bool,
  duplicates: usize,
): i32 {
  const table = slots
  const mask = slotMask
  let nextDuplicate = duplicates
  for (const end = records + count * RECORD_BYTES; records < end; records += RECORD_BYTES) {
    const keyHash = load<u64>(records, RECORD_KEY_HASH)
    const rowAndTag = v128.load(records, RECORD_ROW_HASH)
    const secondaryHash = lacksSecondaryHashes
      ? inline.always(inferSecondaryHash(keyHash, i64x2.extract_lane(rowAndTag, 0) as u64))
      : (i64x2.extract_lane(rowAndTag, 1) as u64) >> ROW_ID_BITS
    let slot = (keyHash as usize) & mask
    let entry = load<u32>(table + slot) as usize
    while (entry !== 0) {
      if (
        ((load<u64>(entry, ENTRY_KEY_HASH) ^ keyHash) | (load<u64>(entry, ENTRY_SECONDARY_HASH) ^ secondaryHash)) ===
        0
      )
        break
      slot = (slot + 4) & mask
      entry = load<u32>(table + slot)
    }
    if (entry === 0) {
      entry = nextEntry
      if (entry === entriesEnd) return MALFORMED
      nextEntry = entry + ENTRY_BYTES
      store<u32>(table + slot, entry)
      v128.store(entry, i64x2.replace_lane(i64x2.splat(keyHash), 1, secondaryHash), ENTRY_KEY_HASH)
      v128.store(entry, side === 0 ? i64x2(1, 0) : i64x2(0, 1), ENTRY_COUNTS)
    } else {
      const previousCount = load<u64>(entry + (side << 3), ENTRY_COUNTS)
      store<u64>(entry + (side << 3), previousCount + 1, ENTRY_COUNTS)
      if (previousCount !== 0) {
        retainEarlierRow(entry + ENTRY_FIRST_ROWS + (side << 4), records, nextDuplicate)
        nextDuplicate += RECORD_BYTES
        continue
      }
    }
    v128.store(entry + (side << 4), rowAndTag, ENTRY_FIRST_ROWS)
  }
  return ((nextDuplicate - duplicates) / RECORD_BYTES) as i32
}

/**
 * Inserts records of the left (0) or right (1) side. A row that is not the first of its key on that side is written
 * to `duplicates`. Returns the duplicate count, or MALFORMED if the table is full. A left side that
 * `lacksSecondaryHashes`, such as a baseline, must be inserted after the right side.
 */
export function insertJoinRecords(
  records: usize,
  count: usize,
  side: usize,
  lacksSecondaryHashes: bool,
  duplicates: usize,
): i32 {
  if (side === 1) return inline.always(insertSideRecords(records, count, 1, false, duplicates))
  if (lacksSecondaryHashes) return inline.always(insertSideRecords(records, count, 0, true, duplicates))
  return inline.always(insertSideRecords(records, count, 0, false, duplicates))
}

function hasRowCounts(entry: usize, leftCount: u32, rightCount: u32): bool {
  return ((load<u64>(entry, ENTRY_COUNTS) ^ leftCount) | (load<u64>(entry, ENTRY_COUNTS + 8) ^ rightCount)) === 0
}

/** Removes entries with one identical row per side and compacts the others; returns the remaining count. */
export function removeUnchangedEntries(): usize {
  const end = nextEntry
  let out = entries
  for (let entry = entries; entry < end; entry += ENTRY_BYTES) {
    if (hasRowCounts(entry, 1, 1) && load<u64>(entry, ENTRY_FIRST_ROWS) === load<u64>(entry, ENTRY_FIRST_ROWS + 16))
      continue
    copyWords(out, entry, ENTRY_BYTES)
    out += ENTRY_BYTES
  }
  return (out - entries) / ENTRY_BYTES
}

export function writePair(entry: usize, pair: usize): void {
  const left = entry + ENTRY_FIRST_ROWS
  const right = left + 16
  const keyHash = load<u64>(entry, ENTRY_KEY_HASH)
  store<u64>(pair, load<u64>(right, 8) & ROW_ID_MASK, PAIR_RIGHT_ROW_ID)
  store<u64>(pair, load<u64>(left, 8) & ROW_ID_MASK, PAIR_LEFT_ROW_ID)
  store<u64>(pair, load<u64>(left) - keyHash, PAIR_LEFT_HASH)
  store<u64>(pair, load<u64>(right) - keyHash, PAIR_RIGHT_HASH)
  store<u64>(pair, keyHash, PAIR_KEY_HASH)
}

export function digestChangedEntry(digest: usize, entry: usize): void {
  const difference = load<u64>(entry, ENTRY_FIRST_ROWS + 16) - load<u64>(entry, ENTRY_FIRST_ROWS)
  inline.always(addToDigest(digest, load<u64>(entry, ENTRY_KEY_HASH), difference, 1))
}

/**
 * Writes to `items` those of `count` entries that have exactly the given row counts, which are 0 or 1, and a priority
 * above `maxPriority`: as pairs, or as unmatched rows. Adds them to `digest`, compacts the other entries, and returns
 * the number of items.
 */
export function extractEntries(
  start: usize,
  count: usize,
  leftCount: u32,
  rightCount: u32,
  maxPriority: f64,
  items: usize,
  digest: usize,
): usize {
  let itemCount: usize = 0
  for (let entry = start, out = start; entry < start + count * ENTRY_BYTES; entry += ENTRY_BYTES) {
    const priority = (load<u64>(entry, ENTRY_KEY_HASH) >> (64 - PRIORITY_BITS)) as f64
    if (!hasRowCounts(entry, leftCount, rightCount) || priority <= maxPriority) {
      if (out !== entry) copyWords(out, entry, ENTRY_BYTES)
      out += ENTRY_BYTES
    } else if (leftCount === rightCount) {
      inline.always(writePair(entry, items + itemCount++ * PAIR_BYTES))
      inline.always(digestChangedEntry(digest, entry))
    } else {
      const row = entry + ENTRY_FIRST_ROWS + (rightCount << 4)
      inline.always(addToDigest(digest, load<u64>(entry, ENTRY_KEY_HASH), load<u64>(row), 1))
      const rowId = load<u64>(row, 8) & ROW_ID_MASK
      v128.store(items + itemCount++ * UNMATCHED_BYTES, i64x2.replace_lane(i64x2.splat(1), 0, rowId))
    }
  }
  return itemCount
}
