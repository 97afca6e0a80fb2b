// A split-block Bloom filter of the left side's rows. A right row that is not in it has certainly been added or
// changed. The key hash selects a block, and the row hash sets one bit in each of its eight words.
import {
  BLOOM_BLOCK_BYTES,
  RECORD_BYTES,
  RECORD_KEY_HASH,
  RECORD_ROW_HASH,
  RECORD_TAG,
  ROW_OFFSET_BITS,
} from '../constants'
import { probeScratch } from '../memory'
import { prefetchLines } from '../prefetch'

/** Odd multipliers, as in Parquet's split-block Bloom filter. */
const MULTIPLIERS = memory.data<u32>(
  [0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31],
  16,
)
const FLOAT_ONES = memory.data<f32>([1, 1, 1, 1], 16)
/** The number of probes whose cache misses overlap. */
const PROBE_BATCH_SIZE: usize = 256

/** Blocks are ordered by key hash, so each partition owns a contiguous range and needs no lock. */
function getBlockAddress(filter: usize, blockCount: u32, record: usize): usize {
  return (
    filter +
    ((((load<u32>(record, RECORD_KEY_HASH + 4) as u64) * (blockCount as u64)) >> 32) as usize) * BLOOM_BLOCK_BYTES
  )
}

/** SIMD has no per-lane shift, so each 2^n is constructed as a float. */
function computeBitMask(rowHash: v128, multipliers: v128): v128 {
  const exponents = i32x4.shl(i32x4.shr_u(i32x4.mul(rowHash, multipliers), 27), 23)
  return i32x4.trunc_sat_f32x4_u(i32x4.add(exponents, v128.load(FLOAT_ONES)))
}

export function insertIntoBloomFilter(filter: usize, blockCount: u32, records: usize, count: usize): void {
  for (const end = records + count * RECORD_BYTES; records < end; records += RECORD_BYTES) {
    const block = getBlockAddress(filter, blockCount, records)
    const rowHash = v128.load32_splat(records, RECORD_ROW_HASH)
    v128.store(block, v128.or(v128.load(block), computeBitMask(rowHash, v128.load(MULTIPLIERS))))
    v128.store(block, v128.or(v128.load(block, 16), computeBitMask(rowHash, v128.load(MULTIPLIERS, 16))), 16)
  }
}

function isBloomFilterMiss(block: usize, record: usize): bool {
  const rowHash = v128.load32_splat(record, RECORD_ROW_HASH)
  const low = v128.andnot(computeBitMask(rowHash, v128.load(MULTIPLIERS)), v128.load(block))
  return v128.any_true(
    v128.or(low, v128.andnot(computeBitMask(rowHash, v128.load(MULTIPLIERS, 16)), v128.load(block, 16))),
  )
}

/** Writes the u32 row offset of each record that is not in `filter` to `rowOffsets`; returns their count. */
export function selectBloomFilterMisses(
  filter: usize,
  blockCount: u32,
  records: usize,
  count: usize,
  rowOffsets: usize,
): usize {
  const batch = probeScratch
  let out = rowOffsets
  for (let probedCount: usize = 0; probedCount < count; probedCount += PROBE_BATCH_SIZE) {
    const batchEnd = batch + (min<usize>(PROBE_BATCH_SIZE, count - probedCount) << 2)
    for (let block = batch, record = records; block < batchEnd; block += 4, record += RECORD_BYTES) {
      store<u32>(block, getBlockAddress(filter, blockCount, record))
    }
    prefetchLines(batch, (batchEnd - batch) >> 2, 0)
    for (let block = batch; block < batchEnd; block += 4, records += RECORD_BYTES) {
      if (!isBloomFilterMiss(load<u32>(block), records)) continue
      store<u32>(out, load<u32>(records, RECORD_TAG) & ((1 << ROW_OFFSET_BITS) - 1))
      out += 4
    }
  }
  return (out - rowOffsets) >> 2
}
