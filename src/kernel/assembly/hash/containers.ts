// The canonical hash of lists, structs, maps and JSON containers, computed from the hashes of their children.
// A list chains its items, so item order is significant. Structs, maps and objects sum their entries, so order is not.
import { addHash, hashTwoWords, hashWord, mixBits, NULL_HASH } from './canonical'

const LIST_DOMAIN: u64 = 0x152fecd8f70e5939
const LIST_END_DOMAIN: u64 = 0x47b5481dbefa4fa4
const ENTRY_DOMAIN: u64 = 0x67332667ffc00b31
const OBJECT_DOMAIN: u64 = 0x8eb44a8768581511

export function startListHash(salt: u64): u64 {
  return hashWord(LIST_DOMAIN, salt)
}

export function appendListItem(chainHash: u64, item: u64): u64 {
  return mixBits(chainHash + item)
}

/** Finalizes `chainHash` in a separate domain; otherwise `[1, [2]]` and `[2, [1]]` would collide. */
export function finishListHash(chainHash: u64): u64 {
  return hashWord(chainHash, LIST_END_DOMAIN)
}

function hashEntry(key: u64, value: u64): u64 {
  return hashTwoWords(key, value, ENTRY_DOMAIN)
}

function finishObjectHash(entrySum: u64, salt: u64): u64 {
  return hashWord(entrySum, salt ^ OBJECT_DOMAIN)
}

/** Inserts `key` into an open-addressing set of `mask` + 8 bytes. Returns false if it was already present. */
function insertKey(keySet: usize, mask: usize, key: u64): bool {
  const storedKey = key | 1
  let slot = (key as usize) & mask
  for (; load<u64>(keySet + slot) !== 0; slot = (slot + 8) & mask)
    if (load<u64>(keySet + slot) === storedKey) return false
  store<u64>(keySet + slot, storedKey)
  return true
}

/**
 * Hashes a map or object whose key and value hashes are `stride` bytes apart. A duplicate key has its last value.
 * `scratch` must have 32 bytes per entry.
 */
export function hashEntries(
  keys: usize,
  values: usize,
  stride: usize,
  entryCount: usize,
  keepsNulls: bool,
  scratch: usize,
  salt: u64,
): u64 {
  const setBytes = (16 as usize) << (32 - clz<usize>(max<usize>(entryCount, 1) - 1))
  for (let setOffset: usize = 0; setOffset < setBytes; setOffset += 16) v128.store(scratch + setOffset, i8x16.splat(0))
  let sum: u64 = 0
  for (let offset = entryCount * stride; offset > 0;) {
    offset -= stride
    const key = load<u64>(keys + offset)
    const value = load<u64>(values + offset)
    if (insertKey(scratch, setBytes - 8, key) && (keepsNulls || value !== NULL_HASH)) sum += hashEntry(key, value)
  }
  return finishObjectHash(sum, salt)
}

/** Returns the byte offset, among the item hashes, of the first item of container `index`. */
function getItemOffset(offsets: usize, index: usize): usize {
  return (load<u32>(offsets + (index << 2)) as usize) << 3
}

/** Appends the items of list `index`, from byte `skippedBytes` on, to `chainHash`, and adds the result to `sums`. */
function addListHash(
  items: usize,
  offsets: usize,
  index: usize,
  skippedBytes: usize,
  chainHash: u64,
  sums: usize,
): void {
  const end = items + getItemOffset(offsets, index + 1)
  for (let item = items + getItemOffset(offsets, index) + skippedBytes; item < end; item += 8)
    chainHash = appendListItem(chainHash, load<u64>(item))
  addHash(sums, index, finishListHash(chainHash))
}

/** Each step of a chain depends on the previous one, so four lists are interleaved over their common length. */
export function hashLists(items: usize, offsets: usize, listCount: usize, salt: u64, sums: usize): void {
  const seed = startListHash(salt)
  let index: usize = 0
  for (; index + 4 <= listCount; index += 4) {
    const start0 = items + getItemOffset(offsets, index)
    const start1 = items + getItemOffset(offsets, index + 1)
    const start2 = items + getItemOffset(offsets, index + 2)
    const start3 = items + getItemOffset(offsets, index + 3)
    const end = items + getItemOffset(offsets, index + 4)
    const commonBytes = min(min(start1 - start0, start2 - start1), min(start3 - start2, end - start3))
    let chain0 = seed
    let chain1 = seed
    let chain2 = seed
    let chain3 = seed
    for (let offset: usize = 0; offset < commonBytes; offset += 8) {
      chain0 = inline.always(appendListItem(chain0, load<u64>(start0 + offset)))
      chain1 = inline.always(appendListItem(chain1, load<u64>(start1 + offset)))
      chain2 = inline.always(appendListItem(chain2, load<u64>(start2 + offset)))
      chain3 = inline.always(appendListItem(chain3, load<u64>(start3 + offset)))
    }
    inline.always(addListHash(items, offsets, index, commonBytes, chain0, sums))
    inline.always(addListHash(items, offsets, index + 1, commonBytes, chain1, sums))
    inline.always(addListHash(items, offsets, index + 2, commonBytes, chain2, sums))
    inline.always(addListHash(items, offsets, index + 3, commonBytes, chain3, sums))
  }
  for (; index < listCount; index++) addListHash(items, offsets, index, 0, seed, sums)
}

export function hashMaps(
  keys: usize,
  values: usize,
  offsets: usize,
  mapCount: usize,
  scratch: usize,
  salt: u64,
  sums: usize,
): void {
  for (let index: usize = 0; index < mapCount; index++) {
    const firstOffset = getItemOffset(offsets, index)
    const entryCount = (getItemOffset(offsets, index + 1) - firstOffset) >> 3
    addHash(sums, index, hashEntries(keys + firstOffset, values + firstOffset, 8, entryCount, true, scratch, salt))
  }
}

/** Adds one field of each struct to `entrySums`. Unless `keepsNulls` is set, a NULL field equals a missing one. */
export function addStructField(
  nameHash: u64,
  values: usize,
  structCount: usize,
  keepsNulls: bool,
  entrySums: usize,
): void {
  for (let index: usize = 0; index < structCount; index++) {
    const value = load<u64>(values + (index << 3))
    if (value !== NULL_HASH || keepsNulls) addHash(entrySums, index, inline.always(hashEntry(nameHash, value)))
  }
}

export function hashStructs(entrySums: usize, structCount: usize, salt: u64, sums: usize): void {
  for (let index: usize = 0; index < structCount; index++)
    addHash(sums, index, finishObjectHash(load<u64>(entrySums + (index << 3)), salt))
}
