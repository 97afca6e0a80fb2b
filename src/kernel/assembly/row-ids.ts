// Sorts items that start with a row id, so that `fetchRows` reads each split once and in row order. Only their
// addresses are sorted: a sort key is a u64 with the low bits of an item's row id above its address, which is word-aligned.
import { ROW_OFFSET_BITS, SORT_RADIX_BITS } from './constants'
import { buildRadixHistogram, convertHistogramToCursors, scatterByRadix } from './join/records'
import { copyWords } from './memory'
import { PREFETCH_ITEM_COUNT, prefetchItems } from './prefetch'

/** Leaves 35 bits of the row id. They suffice, since the items are of one partition, which has at most 2^11 splits. */
const ADDRESS_BITS: u32 = 29

function getItemAddress(sortKey: u64): usize {
  return ((sortKey as u32) << 3) as usize
}

export function writeSortKeys(items: usize, count: usize, itemBytes: usize, out: usize): void {
  for (const end = out + (count << 3); out < end; out += 8, items += itemBytes)
    store<u64>(out, (load<u64>(items) << (ADDRESS_BITS as u64)) | ((items >> 3) as u64))
}

/** Returns how many low bits of the row ids differ among `count` sort keys. */
function countVaryingBits(sortKeys: usize, count: usize): u32 {
  let varyingBits: u64 = 0
  for (let index: usize = 1; index < count; index++)
    varyingBits |= load<u64>(sortKeys + (index << 3)) ^ load<u64>(sortKeys)
  return (64 - clz<u64>(varyingBits >> (ADDRESS_BITS as u64))) as u32
}

/**
 * Radix-sorts `sortKeys` by row id. `scratch` has the same size, and `cursors` a u32 for each value of SORT_RADIX_BITS.
 * Returns true if the result is in `scratch`.
 */
export function sortByRowId(sortKeys: usize, count: usize, scratch: usize, cursors: usize): bool {
  const bitCount = countVaryingBits(sortKeys, count)
  const passCount = (bitCount + SORT_RADIX_BITS - 1) / SORT_RADIX_BITS
  let source = sortKeys
  for (let passIndex: u32 = 0; passIndex < passCount; passIndex++) {
    const target = source === sortKeys ? scratch : sortKeys
    const radixBits = (bitCount + passCount - 1) / passCount
    const shift = ADDRESS_BITS + passIndex * radixBits
    memory.fill(cursors, 0, 4 << radixBits)
    buildRadixHistogram(source, count, 8, shift, radixBits, cursors)
    convertHistogramToCursors(cursors, radixBits, 8, target)
    scatterByRadix(source, count, 8, shift, radixBits, cursors)
    source = target
  }
  return source === scratch
}

/** Writes the row offset and address of each leading item that is in the first item's split. Returns their count. */
export function listSplitItems(sortKeys: usize, count: usize, rowOffsets: usize, addresses: usize): usize {
  const splitShift = (ADDRESS_BITS + ROW_OFFSET_BITS) as u64
  const splitBits = load<u64>(sortKeys) >> splitShift
  let index: usize = 0
  for (; index < count; index++) {
    const sortKey = load<u64>(sortKeys + (index << 3))
    if (sortKey >> splitShift !== splitBits) break
    store<u32>(rowOffsets + (index << 2), ((sortKey >> (ADDRESS_BITS as u64)) as u32) & ((1 << ROW_OFFSET_BITS) - 1))
    store<u32>(addresses + (index << 2), getItemAddress(sortKey))
  }
  return index
}

/** Copies the items at `addresses` to consecutive ones at `out`, and updates `addresses`. */
export function compactItems(addresses: usize, count: usize, itemBytes: usize, out: usize): void {
  for (let index: usize = 0; index < count; index++, addresses += 4, out += itemBytes) {
    if (index % PREFETCH_ITEM_COUNT === 0) prefetchItems(addresses, count - index, itemBytes)
    inline.always(copyWords(out, load<u32>(addresses), itemBytes))
    store<u32>(addresses, out)
  }
}
