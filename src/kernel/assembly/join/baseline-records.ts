// A baseline's records: two words for each row, in ascending order. See docs/baselines.md.

import {
  BASELINE_RECORD_BYTES,
  CIPHER_BLOCK_BYTES,
  RECORD_BYTES,
  RECORD_KEY_HASH,
  RECORD_ROW_HASH,
  RECORD_TAG,
} from '../constants'
import { mixBits } from '../hash/canonical'
import { getRadix } from './records'

/** Copies the first two words of each record to the address in `cursors` for its radix. */
export function packRecords(records: usize, count: usize, shift: u32, bitCount: u32, cursors: usize): void {
  const mask = ((1 as u32) << bitCount) - 1
  for (const end = records + count * RECORD_BYTES; records < end; records += RECORD_BYTES) {
    const cursor = cursors + (getRadix(records, shift as u64, mask) << 2)
    const target = load<u32>(cursor) as usize
    store<u32>(cursor, target + BASELINE_RECORD_BYTES)
    v128.store(target, v128.load(records))
  }
}

/** Completes a radix sort, whose buckets are small. Returns whether two records have the same first word. */
export function insertionSortRecords(baselineRecords: usize, count: usize): bool {
  let hasDuplicates: bool = false
  for (
    let nextRecord = baselineRecords + BASELINE_RECORD_BYTES;
    nextRecord < baselineRecords + count * BASELINE_RECORD_BYTES;
    nextRecord += BASELINE_RECORD_BYTES
  ) {
    const sortKey = load<u64>(nextRecord)
    if (sortKey > load<u64>(nextRecord - BASELINE_RECORD_BYTES)) continue
    const record = v128.load(nextRecord)
    let address = nextRecord
    for (
      ;
      address > baselineRecords && load<u64>(address - BASELINE_RECORD_BYTES) > sortKey;
      address -= BASELINE_RECORD_BYTES
    )
      v128.store(address, v128.load(address - BASELINE_RECORD_BYTES))
    v128.store(address, record)
    if (address > baselineRecords && load<u64>(address - BASELINE_RECORD_BYTES) === sortKey) hasDuplicates = true
  }
  return hasDuplicates
}

/** Returns the partial file checksum of `count` records, the first of which is at `index` in the file. */
export function computeRecordChecksum(baselineRecords: usize, count: usize, index: u64): u64 {
  let sum: u64 = 0
  for (
    const end = baselineRecords + count * BASELINE_RECORD_BYTES;
    baselineRecords < end;
    baselineRecords += BASELINE_RECORD_BYTES
  ) {
    sum += inline.always(
      mixBits(inline.always(mixBits(load<u64>(baselineRecords) + ++index)) + load<u64>(baselineRecords, 8)),
    )
  }
  return sum
}

/** Expands baseline records to join records, with a secondary key hash and row id of 0. */
export function unpackRecords(baselineRecords: usize, count: usize, out: usize): void {
  for (
    const end = baselineRecords + count * BASELINE_RECORD_BYTES;
    baselineRecords < end;
    baselineRecords += BASELINE_RECORD_BYTES, out += RECORD_BYTES
  ) {
    v128.store(out, v128.load(baselineRecords))
    store<u64>(out, 0, RECORD_TAG)
  }
}

export function swapHashes(records: usize, count: usize): void {
  for (const end = records + count * RECORD_BYTES; records < end; records += RECORD_BYTES) {
    const keyHash = load<u64>(records, RECORD_KEY_HASH)
    store<u64>(records, load<u64>(records, RECORD_ROW_HASH), RECORD_KEY_HASH)
    store<u64>(records, keyHash, RECORD_ROW_HASH)
  }
}

/**
 * A row's weight is its key hash, mixed and made odd, or 0 if set in `excludedFlags` (which is 0 without a filter).
 * Without mixing, the weights of a grid of composite keys would have equal sums, and swapped values would cancel.
 */
export function computeRowWeights(keys: usize, excludedFlags: usize, count: usize, weights: usize): void {
  for (let rowIndex: usize = 0; rowIndex < count; rowIndex++) {
    const isIncluded = excludedFlags === 0 || load<u8>(excludedFlags + rowIndex) === 0
    store<u64>(weights + (rowIndex << 3), (mixBits(load<u64>(keys + (rowIndex << 3))) | 1) * u64(isIncluded))
  }
}

/** Returns the dot product of `weights` and `sums`. Hashing a column increases it by that column's digest. */
export function computeWeightedSum(weights: usize, sums: usize, count: usize): u64 {
  let evenSum: u64 = 0
  let oddSum: u64 = 0
  const end = weights + (count << 3)
  for (; weights + 16 <= end; weights += 16, sums += 16) {
    evenSum += load<u64>(weights) * load<u64>(sums)
    oddSum += load<u64>(weights, 8) * load<u64>(sums, 8)
  }
  return evenSum + oddSum + (weights < end ? load<u64>(weights) * load<u64>(sums) : 0)
}

/** Writes a block for each of `count` words, `strideBytes` apart: the word, and then `domain`. */
export function packCipherBlocks(words: usize, count: usize, strideBytes: usize, domain: u32, blocks: usize): void {
  for (
    const end = blocks + count * CIPHER_BLOCK_BYTES;
    blocks < end;
    blocks += CIPHER_BLOCK_BYTES, words += strideBytes
  ) {
    store<u64>(blocks, load<u64>(words))
    store<u64>(blocks, domain as u64, 8)
  }
}

/** XORs the first half of each encrypted block into its word. */
export function xorCipherBlocks(blocks: usize, count: usize, strideBytes: usize, words: usize): void {
  for (
    const end = blocks + count * CIPHER_BLOCK_BYTES;
    blocks < end;
    blocks += CIPHER_BLOCK_BYTES, words += strideBytes
  )
    store<u64>(words, load<u64>(words) ^ load<u64>(blocks))
}
