/** The largest block whose match counts cannot overflow 8-bit lanes. */
const BLOCK_BYTES: usize = 255 * 16

/** Counts the bytes in [start, end) that equal `first` or `second`. May also count the 15 bytes after `end`. */
export function countEitherByte(start: usize, end: usize, first: u32, second: u32): usize {
  const firstLanes = i8x16.splat(first as i8)
  const secondLanes = i8x16.splat(second as i8)
  let totals = i32x4.splat(0)
  while (start < end) {
    let counts = i8x16.splat(0)
    for (const blockEnd = start + min<usize>(end - start, BLOCK_BYTES); start < blockEnd; start += 16)
      counts = i8x16.sub(
        counts,
        v128.or(i8x16.eq(v128.load(start), firstLanes), i8x16.eq(v128.load(start), secondLanes)),
      )
    totals = i32x4.add(totals, i32x4.extadd_pairwise_i16x8_u(i16x8.extadd_pairwise_i8x16_u(counts)))
  }
  const partialSums = (i64x2.extract_lane(totals, 0) + i64x2.extract_lane(totals, 1)) as u64
  return (partialSums as usize) + ((partialSums >> 32) as usize)
}
