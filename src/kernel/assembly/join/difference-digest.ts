// A digest of a set of differing rows is the sum of a hash of each, so it does not depend on their order. The hash of
// an unmatched row is that of its record's two hashes. That of a changed row is of its key hash and the change in its
// row hash, to which unchanged cells contribute nothing. `digest` is the address of a u64.
import { DEFAULT_SALT, hashTwoWords } from '../hash/canonical'

export function addToDigest(digest: usize, keyHash: u64, valueHash: u64, copyCount: u64): void {
  store<u64>(digest, load<u64>(digest) + copyCount * inline.always(hashTwoWords(keyHash, valueHash, DEFAULT_SALT)))
}

/** `keyHash` and `rowHash` are the addresses of a record's two hashes. */
export function digestUnmatchedRow(digest: usize, keyHash: usize, rowHash: usize, copyCount: f64): void {
  addToDigest(digest, load<u64>(keyHash), load<u64>(rowHash), copyCount as u64)
}

/** `keyHashes` and `differences` have a u64 for each of `count` rows. */
export function digestChangedRows(digest: usize, keyHashes: usize, differences: usize, count: usize): void {
  for (let offset: usize = 0; offset < count << 3; offset += 8)
    addToDigest(digest, load<u64>(keyHashes + offset), load<u64>(differences + offset), 1)
}
