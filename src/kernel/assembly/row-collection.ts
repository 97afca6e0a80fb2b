// Loops over the rows of a `RowCollection`. `out` is the address of consecutive rows of `rowBytes` bytes each, and
// `addresses` that of a u32 address for each row. A `slotOffset` is that of an 8-byte slot within a row.
import {
  LEFT_IS_NULL,
  PAIR_BYTES,
  PAIR_KEY_HASH,
  PAIR_LEFT_HASH,
  PAIR_LEFT_ROW_ID,
  PAIR_RIGHT_HASH,
  PAIR_RIGHT_ROW_ID,
  PRIORITY_BITS,
  RIGHT_IS_NULL,
  ROW_LEFT_ROW_ID,
  ROW_RIGHT_ROW_ID,
} from './constants'
import { mixBits } from './hash/canonical'
import { copyWords } from './memory'
import { PREFETCH_ITEM_COUNT, prefetchItems } from './prefetch'

function loadU32(array: usize, index: usize): usize {
  return load<u32>(array + (index << 2)) as usize
}

/**
 * Copies `slotCount` slots of each row to as many arrays, which are `arrayBytes` apart. The arrays need space for an
 * even number of rows.
 */
export function gatherSlots(
  addresses: usize,
  count: usize,
  slotOffset: usize,
  slotCount: usize,
  arrayBytes: usize,
  out: usize,
): void {
  for (let index: usize = 0; index < count; index += 2) {
    if (index % PREFETCH_ITEM_COUNT === 0)
      prefetchItems(addresses + (index << 2), count - index, slotOffset + (slotCount << 3))
    let first = loadU32(addresses, index) + slotOffset
    let second = loadU32(addresses, min<usize>(index + 1, count - 1)) + slotOffset
    const end = first + (slotCount << 3)
    for (let target = out + (index << 3); first < end; first += 8, second += 8, target += arrayBytes)
      v128.store(target, v128.load64_lane(second, v128.load64_zero(first), 1))
  }
}

/**
 * Writes the index among `storedCount` ascending `storedOffsets` of each of `count` ascending `rowOffsets`. Returns
 * false if one is missing.
 */
export function findRows(
  storedOffsets: usize,
  storedCount: usize,
  rowOffsets: usize,
  count: usize,
  indices: usize,
): bool {
  let rowIndex: usize = 0
  for (let index: usize = 0; index < count; index++) {
    const rowOffset = load<u32>(rowOffsets + (index << 2))
    while (rowIndex < storedCount && load<u32>(storedOffsets + (rowIndex << 2)) !== rowOffset) rowIndex++
    if (rowIndex === storedCount) return false
    store<u32>(indices + (index << 2), rowIndex)
  }
  return true
}

/** Copies a pair of `pairBytes` bytes with its row ids swapped, which converts between a pair and a row header. */
export function copySwappedPair(target: usize, source: usize, pairBytes: usize): void {
  copyWords(target, source, pairBytes)
  store<u64>(target, load<u64>(source, PAIR_LEFT_ROW_ID), ROW_LEFT_ROW_ID)
  store<u64>(target, load<u64>(source, PAIR_RIGHT_ROW_ID), ROW_RIGHT_ROW_ID)
}

/** Starts each of `count` rows at `out` with its pair. */
export function writeRowHeaders(
  pairAddresses: usize,
  count: usize,
  pairBytes: usize,
  rowBytes: usize,
  out: usize,
): void {
  for (let index: usize = 0; index < count; index++, out += rowBytes)
    inline.always(copySwappedPair(out, loadU32(pairAddresses, index), pairBytes))
}

/**
 * Fills `slotCount` slots of each of `count` rows at `out`, from the elements `indices` of as many arrays, which are
 * `arrayBytes` apart. With `appendsRemainder`, the next slot gets the row's right hash minus their sum.
 */
export function transposeSlots(
  arrays: usize,
  arrayBytes: usize,
  slotCount: usize,
  appendsRemainder: bool,
  indices: usize,
  count: usize,
  slotOffset: usize,
  rowBytes: usize,
  out: usize,
): void {
  for (let index: usize = 0; index < count; index++, out += rowBytes) {
    let source = arrays + (loadU32(indices, index) << 3)
    let slot = out + slotOffset
    const slotsEnd = slot + (slotCount << 3)
    let sums = i64x2.splat(0)
    for (; slot + 16 <= slotsEnd; slot += 16, source += arrayBytes << 1) {
      const slotPair = v128.load64_lane(source + arrayBytes, v128.load64_zero(source), 1)
      v128.store(slot, slotPair)
      sums = i64x2.add(sums, slotPair)
    }
    const lastWord = slot < slotsEnd ? load<u64>(source) : 0
    if (slot < slotsEnd) store<u64>(slot, lastWord)
    const sum = lastWord + ((i64x2.extract_lane(sums, 0) + i64x2.extract_lane(sums, 1)) as u64)
    if (appendsRemainder) store<u64>(slotsEnd, load<u64>(out, PAIR_RIGHT_HASH) - sum)
  }
}

/** Copies the items at `indices`, of `itemBytes` bytes each, to `out` and then every `rowBytes` bytes. */
export function gatherItems(
  items: usize,
  itemBytes: usize,
  indices: usize,
  count: usize,
  rowBytes: usize,
  out: usize,
): void {
  for (let index: usize = 0; index < count; index++, out += rowBytes)
    copyWords(out, items + loadU32(indices, index) * itemBytes, itemBytes)
}

export function subtractWords(words: usize, count: usize, totals: usize): void {
  for (const end = words + (count << 3); words < end; words += 16, totals += 16)
    v128.store(totals, i64x2.sub(v128.load(totals), v128.load(words)))
}

/** Subtracts `leftHashes` from `differences`, and the results from `remainders`, in one pass over the memory. */
export function subtractLeftHashes(leftHashes: usize, count: usize, differences: usize, remainders: usize): void {
  for (let offset: usize = 0; offset < count << 3; offset += 16) {
    const difference = i64x2.sub(v128.load(differences + offset), v128.load(leftHashes + offset))
    v128.store(differences + offset, difference)
    v128.store(remainders + offset, i64x2.sub(v128.load(remainders + offset), difference))
  }
}

/** Sets the NULL flags in each row's tag byte at `tagOffset`, for the hashes that are 0. */
export function markNullCells(
  addresses: usize,
  count: usize,
  rightHashes: usize,
  leftHashes: usize,
  tagOffset: usize,
): void {
  for (let index: usize = 0; index < count; index++) {
    const nullFlags =
      u32(load<u64>(leftHashes + (index << 3)) === 0) * LEFT_IS_NULL +
      u32(load<u64>(rightHashes + (index << 3)) === 0) * RIGHT_IS_NULL
    if (nullFlags === 0) continue
    const tag = loadU32(addresses, index) + tagOffset
    store<u8>(tag, load<u8>(tag) | nullFlags)
  }
}

/** Zeroes the element of `differences` for each row that has the bit `column` set in the bitmap after its pair. */
export function clearToleratedDifferences(addresses: usize, count: usize, column: usize, differences: usize): void {
  for (let index: usize = 0; index < count; index++) {
    if ((load<u8>(loadU32(addresses, index) + (column >> 3), PAIR_BYTES) >> u8(column & 7)) & 1)
      store<u64>(differences + (index << 3), 0)
  }
}

export function hasNonZeroWord(words: usize, count: usize): bool {
  for (const end = words + (count << 3); words < end; words += 8) if (load<u64>(words) !== 0) return true
  return false
}

/** Writes the u32 indices of the pairs whose priority is below `limit`, or of the others. Returns their count. */
export function selectByPriority(addresses: usize, count: usize, limit: f64, isBelow: bool, out: usize): usize {
  const priorityLimit = ceil<f64>(limit) as u64
  let selectedCount: usize = 0
  for (let index: usize = 0; index < count; index++) {
    const priority = load<u64>(loadU32(addresses, index), PAIR_KEY_HASH) >> (64 - PRIORITY_BITS)
    store<u32>(out + (selectedCount << 2), index)
    selectedCount += usize(priority < priorityLimit === isBelow)
  }
  return selectedCount
}

/** Writes the indices of the `words` that are not 0, as u32s. Returns their count. */
export function selectNonZeroWords(words: usize, count: usize, out: usize): usize {
  let selectedCount: usize = 0
  for (let index: usize = 0; index < count; index++) {
    store<u32>(out + (selectedCount << 2), index)
    selectedCount += usize(load<u64>(words + (index << 3)) !== 0)
  }
  return selectedCount
}

export function addWords(words: usize, count: usize, sums: usize): void {
  for (const end = words + (count << 3); words < end; words += 8, sums += 8)
    store<u64>(sums, load<u64>(sums) + load<u64>(words))
}

/** Mixes each of `words` into its element of `hashes`. The result depends on the order of the calls. */
export function combineHashes(words: usize, count: usize, hashes: usize): void {
  for (const end = words + (count << 3); words < end; words += 8, hashes += 8)
    store<u64>(hashes, inline.always(mixBits(load<u64>(hashes) + load<u64>(words) + 1)))
}

/** Sets a byte in `out` for each row whose hashes still differ after subtracting `leftSums` and `rightSums`. */
export function markOtherDifferences(
  addresses: usize,
  count: usize,
  leftSums: usize,
  rightSums: usize,
  out: usize,
): void {
  for (let index: usize = 0; index < count; index++) {
    const row = loadU32(addresses, index)
    const left = load<u64>(row, PAIR_LEFT_HASH) - load<u64>(leftSums + (index << 3))
    store<u8>(out + index, u8(load<u64>(row, PAIR_RIGHT_HASH) - load<u64>(rightSums + (index << 3)) !== left))
  }
}

/** Returns the top PRIORITY_BITS of `hash`, which is how TypeScript holds a hash as a number. */
export function getTopBits(hash: u64): f64 {
  return (hash >> (64 - PRIORITY_BITS)) as i64 as f64
}
