// Counts changed rows by the set of columns that changed. A set is a bitmap with a bit for each column of the plan. For
// a batch, each 64-bit word of the bitmaps is an array with an element for each row, and the arrays are `arrayBytes`
// apart.
import {
  GROUP_BITMAP,
  GROUP_LEFT_ROW_ID,
  GROUP_PRIORITY,
  GROUP_RIGHT_ROW_ID,
  GROUP_ROW_COUNT,
  MEMBER_BYTES,
  MEMBER_GROUP_HASH,
  MEMBER_KEY_HASH,
  PAIR_KEY_HASH,
  ROW_LEFT_ROW_ID,
  ROW_RIGHT_ROW_ID,
} from './constants'
import { copyWords } from './memory'
import { getTopBits } from './row-collection'

// The table that groups are merged in: its distinct groups, and their hash index of `slotMask` + 1 u32 addresses.
let tableGroups: usize = 0
let groupCount: usize = 0
let groupBytes: usize = 0
let slots: usize = 0
let slotMask: usize = 0

/** Sets the bit `bitIndex` in each of `words` whose element of `differences` is not 0. Returns how many are not. */
export function markChangedRows(differences: usize, count: usize, bitIndex: u32, words: usize): u32 {
  const bits = i64x2.splat((1 as u64) << bitIndex)
  // An odd count leaves a last lane that is no row.
  store<u64>(differences + (count << 3), 0)
  let changedCounts = i64x2.splat(0)
  for (const end = words + (count << 3); words < end; words += 16, differences += 16) {
    const isChanged = i64x2.ne(v128.load(differences), i64x2.splat(0))
    v128.store(words, v128.or(v128.load(words), v128.and(bits, isChanged)))
    changedCounts = i64x2.sub(changedCounts, isChanged)
  }
  return (i64x2.extract_lane(changedCounts, 0) + i64x2.extract_lane(changedCounts, 1)) as u32
}

/** Selects a table that has `count` groups, and space for all that will be added. */
export function setGroupTable(groups: usize, count: usize, itemBytes: usize, index: usize, indexMask: usize): void {
  tableGroups = groups
  groupCount = count
  groupBytes = itemBytes
  slots = index
  slotMask = indexMask
}

/** Returns the table's group with `hash`. A new one has no rows, and a priority that any row's is below or equal to. */
function findGroup(hash: u64): usize {
  for (let slot = (hash as usize) & slotMask; ; slot = (slot + 1) & slotMask) {
    let group = load<u32>(slots + (slot << 2)) as usize
    if (group !== 0 && load<u64>(group) !== hash) continue
    if (group !== 0) return group
    group = tableGroups + groupCount++ * groupBytes
    store<u32>(slots + (slot << 2), group)
    store<u64>(group, hash)
    store<u64>(group, 0, GROUP_ROW_COUNT)
    store<u64>(group, u64.MAX_VALUE, GROUP_PRIORITY)
    return group
  }
}

/** Adds the `count` rows at `addresses` to the table. Returns its number of groups. */
export function addRowsToGroups(
  addresses: usize,
  count: usize,
  hashes: usize,
  keyHashes: usize,
  bitmaps: usize,
  arrayBytes: usize,
): usize {
  for (let index: usize = 0; index < count; index++) {
    const group = inline.always(findGroup(load<u64>(hashes + (index << 3))))
    const priority = load<u64>(keyHashes + (index << 3))
    store<u64>(group, load<u64>(group, GROUP_ROW_COUNT) + 1, GROUP_ROW_COUNT)
    if (priority > load<u64>(group, GROUP_PRIORITY)) continue
    const row = load<u32>(addresses + (index << 2)) as usize
    store<u64>(group, priority, GROUP_PRIORITY)
    store<u64>(group, load<u64>(row, ROW_LEFT_ROW_ID), GROUP_LEFT_ROW_ID)
    store<u64>(group, load<u64>(row, ROW_RIGHT_ROW_ID), GROUP_RIGHT_ROW_ID)
    let word = bitmaps + (index << 3)
    for (let offset: usize = GROUP_BITMAP; offset < groupBytes; offset += 8, word += arrayBytes)
      store<u64>(group + offset, load<u64>(word))
  }
  return groupCount
}

/** Adds `count` `groups` of other tables to the table. Returns its number of groups. */
export function mergeGroups(groups: usize, count: usize): usize {
  for (const end = groups + count * groupBytes; groups < end; groups += groupBytes) {
    const group = findGroup(load<u64>(groups))
    store<u64>(group, load<u64>(group, GROUP_ROW_COUNT) + load<u64>(groups, GROUP_ROW_COUNT), GROUP_ROW_COUNT)
    if (load<u64>(groups, GROUP_PRIORITY) <= load<u64>(group, GROUP_PRIORITY))
      copyWords(group + GROUP_PRIORITY, groups + GROUP_PRIORITY, groupBytes - GROUP_PRIORITY)
  }
  return groupCount
}

/** Writes a group member for each of the `count` rows at `addresses`. */
export function writeGroupMembers(addresses: usize, count: usize, hashes: usize, out: usize): void {
  for (let index: usize = 0; index < count; index++, out += MEMBER_BYTES) {
    const row = load<u32>(addresses + (index << 2)) as usize
    store<u64>(out, load<u64>(row, ROW_RIGHT_ROW_ID))
    store<u64>(out, load<u64>(hashes + (index << 3)), MEMBER_GROUP_HASH)
    store<u64>(out, load<u64>(row, PAIR_KEY_HASH), MEMBER_KEY_HASH)
  }
}

/** Clears the flag at each of `count` u32 `rowIndices` whose element of `hashes` has the top bits `groupHash`. */
export function includeGroupRows(
  hashes: usize,
  rowIndices: usize,
  count: usize,
  groupHash: f64,
  excludedFlags: usize,
): void {
  for (let index: usize = 0; index < count; index++) {
    const isOtherGroup = getTopBits(load<u64>(hashes + (index << 3))) !== groupHash
    store<u8>(excludedFlags + (load<u32>(rowIndices + (index << 2)) as usize), u8(isOtherGroup))
  }
}
