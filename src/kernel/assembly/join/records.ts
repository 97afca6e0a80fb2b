import { RECORD_BYTES, RECORD_KEY_HASH, RECORD_ROW_HASH, RECORD_TAG, ROW_ID_BITS } from '../constants'
import { copyWords } from '../memory'

export const ROW_ID_MASK: u64 = ((1 as u64) << ROW_ID_BITS) - 1

/**
 * Writes one record per row from the hash sums `keys`, `values` and `secondaryHashes`. `rowOffsets` is 0 for
 * consecutive rows. With `isKeyedByRowHash`, the row hash and the key hash swap fields.
 */
export function writeRecords(
  keys: usize,
  values: usize,
  secondaryHashes: usize,
  rowOffsets: usize,
  count: usize,
  firstRowId: f64,
  isKeyedByRowHash: bool,
  out: usize,
): void {
  const baseRowId = firstRowId as u64
  const keyHashOffset: usize = isKeyedByRowHash ? RECORD_ROW_HASH : RECORD_KEY_HASH
  const rowHashOffset: usize = isKeyedByRowHash ? RECORD_KEY_HASH : RECORD_ROW_HASH
  for (let index: usize = 0; index < count; index++, out += RECORD_BYTES) {
    const keyHash = load<u64>(keys + (index << 3))
    const offsetInSplit = rowOffsets === 0 ? index : (load<u32>(rowOffsets + (index << 2)) as usize)
    store<u64>(out + keyHashOffset, keyHash)
    store<u64>(out + rowHashOffset, keyHash + load<u64>(values + (index << 3)))
    store<u64>(
      out,
      (load<u64>(secondaryHashes + (index << 3)) & ~ROW_ID_MASK) | (baseRowId + (offsetInSplit as u64)),
      RECORD_TAG,
    )
  }
}

export function getRadix(item: usize, shift: u64, mask: u32): usize {
  return ((load<u64>(item) >> shift) as u32) & mask
}

/** Counts `items` by `bitCount` bits of their first word, incrementing one u32 in `counts` per radix. */
export function buildRadixHistogram(
  items: usize,
  count: usize,
  itemBytes: usize,
  shift: u32,
  bitCount: u32,
  counts: usize,
): void {
  const mask = ((1 as u32) << bitCount) - 1
  for (const end = items + count * itemBytes; items < end; items += itemBytes) {
    const counter = counts + (getRadix(items, shift as u64, mask) << 2)
    store<u32>(counter, load<u32>(counter) + 1)
  }
}

/** Replaces each count in `cursors` with the start address of that radix's items: a prefix sum from `out`. */
export function convertHistogramToCursors(cursors: usize, bitCount: u32, itemBytes: usize, out: usize): void {
  for (const end = cursors + ((4 as usize) << bitCount); cursors < end; cursors += 4) {
    const count = load<u32>(cursors) as usize
    store<u32>(cursors, out)
    out += count * itemBytes
  }
}

function scatterItems(items: usize, count: usize, itemBytes: usize, shift: u32, bitCount: u32, cursors: usize): void {
  const mask = ((1 as u32) << bitCount) - 1
  for (const end = items + count * itemBytes; items < end; items += itemBytes) {
    const cursor = cursors + (getRadix(items, shift as u64, mask) << 2)
    const target = load<u32>(cursor) as usize
    store<u32>(cursor, target + itemBytes)
    if (itemBytes === (RECORD_BYTES as usize)) {
      v128.store(target, v128.load(items))
      store<u64>(target, load<u64>(items, 16), 16)
    } else if (itemBytes === 8) {
      store<u64>(target, load<u64>(items))
    } else {
      inline.always(copyWords(target, items, itemBytes))
    }
  }
}

/** Copies each item to the address in `cursors` for its radix, and advances that cursor. */
export function scatterByRadix(
  items: usize,
  count: usize,
  itemBytes: usize,
  shift: u32,
  bitCount: u32,
  cursors: usize,
): void {
  if (itemBytes === (RECORD_BYTES as usize))
    inline.always(scatterItems(items, count, RECORD_BYTES, shift, bitCount, cursors))
  else if (itemBytes === 8) inline.always(scatterItems(items, count, 8, shift, bitCount, cursors))
  else scatterItems(items, count, itemBytes, shift, bitCount, cursors)
}

/** Keeps only the top `bitCount` bits of each key hash, so that tests can make keys collide. */
export function truncateKeyHashes(records: usize, count: usize, bitCount: u32): void {
  for (const end = records + count * RECORD_BYTES; records < end; records += RECORD_BYTES) {
    const droppedBits = load<u64>(records, RECORD_KEY_HASH) & (u64.MAX_VALUE >> (bitCount as u64))
    store<u64>(records, load<u64>(records, RECORD_KEY_HASH) - droppedBits, RECORD_KEY_HASH)
    store<u64>(records, load<u64>(records, RECORD_ROW_HASH) - droppedBits, RECORD_ROW_HASH)
    store<u64>(records, load<u64>(records, RECORD_TAG) & ROW_ID_MASK, RECORD_TAG)
  }
}
