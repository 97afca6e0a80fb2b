// A hash table from keys to numeric values. A key is 128 bits: its primary and secondary hash.
import { KEY_BYTES, KEY_SECONDARY_HASH, KEY_VALUE } from '../constants'

/** Each entry's value is the positive `baseValue` plus its row offset, or `baseValue` if `rowOffsets` is 0. */
export function writeKeyEntries(
  keys: usize,
  secondaryHashes: usize,
  rowOffsets: usize,
  count: usize,
  baseValue: f64,
  out: usize,
): void {
  for (let index: usize = 0; index < count; index++, out += KEY_BYTES) {
    store<u64>(out, load<u64>(keys + (index << 3)))
    store<u64>(out, load<u64>(secondaryHashes + (index << 3)), KEY_SECONDARY_HASH)
    store<f64>(out, baseValue + (rowOffsets === 0 ? 0 : (load<u32>(rowOffsets + (index << 2)) as f64)), KEY_VALUE)
  }
}

/** Returns the slot that holds `key`, or the empty slot for inserting it. `mask` is the slot count minus 1. */
function findSlot(slots: usize, mask: usize, key: u64, secondaryHash: u64): usize {
  let index = (key as usize) & mask
  while (true) {
    const slot = slots + index * KEY_BYTES
    if (load<u64>(slot, KEY_VALUE) === 0) return slot
    if (load<u64>(slot) === key && load<u64>(slot, KEY_SECONDARY_HASH) === secondaryHash) return slot
    index = (index + 1) & mask
  }
}

/** Inserts `entries`. A duplicate key retains the greater value. */
export function insertKeys(slots: usize, mask: usize, entries: usize, count: usize): void {
  for (const end = entries + count * KEY_BYTES; entries < end; entries += KEY_BYTES) {
    const slot = findSlot(slots, mask, load<u64>(entries), load<u64>(entries, KEY_SECONDARY_HASH))
    v128.store(slot, v128.load(entries))
    store<f64>(slot, max<f64>(load<f64>(slot, KEY_VALUE), load<f64>(entries, KEY_VALUE)), KEY_VALUE)
  }
}

/** Writes the index and slot address (two u32s) of each key that is found to `out`; returns the match count. */
export function probeKeys(
  slots: usize,
  mask: usize,
  keys: usize,
  secondaryHashes: usize,
  count: usize,
  out: usize,
): usize {
  let matchCount: usize = 0
  for (let index: usize = 0; index < count; index++) {
    const slot = inline.always(
      findSlot(slots, mask, load<u64>(keys + (index << 3)), load<u64>(secondaryHashes + (index << 3))),
    )
    store<u32>(out + (matchCount << 3), index)
    store<u32>(out + (matchCount << 3), slot, 4)
    matchCount += usize(load<u64>(slot, KEY_VALUE) !== 0)
  }
  return matchCount
}
