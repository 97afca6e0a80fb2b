// Row filtering. Each row has a flag byte, which any condition may set to exclude the row.
import { maskFirstLanes, packNibbleMask } from '../simd'
import { NULL_HASH } from './canonical'

function containsHash(hash: u64, sortedHashes: usize, hashCount: usize): bool {
  while (hashCount > 1) {
    const half = hashCount >> 1
    sortedHashes += usize(load<u64>(sortedHashes + (half << 3)) <= hash) * (half << 3)
    hashCount -= half
  }
  return load<u64>(sortedHashes) === hash
}

/** Excludes rows not in `sortedHashes` (`hashCount` ≥ 1) or, with `isNegated`, rows that are in it or NULL. */
export function filterByHashSet(
  hashes: usize,
  rowCount: usize,
  sortedHashes: usize,
  hashCount: usize,
  isNegated: bool,
  excludedFlags: usize,
): void {
  for (const end = excludedFlags + rowCount; excludedFlags < end; excludedFlags++, hashes += 8) {
    const hash = load<u64>(hashes)
    const isMember = inline.always(containsHash(hash, sortedHashes, hashCount))
    store<u8>(
      excludedFlags,
      load<u8>(excludedFlags) | (isNegated ? u8(isMember) | u8(hash === NULL_HASH) : u8(!isMember)),
    )
  }
}

/** Writes the u32 indices of the rows that are not excluded to `selection`; returns their count. */
export function selectIncludedRows(excludedFlags: usize, rowCount: u32, selection: usize): usize {
  let out = selection
  for (let rowIndex: u32 = 0; rowIndex < rowCount; rowIndex++) {
    store<u32>(out, rowIndex)
    out += usize(load<u8>(excludedFlags + rowIndex) === 0) << 2
  }
  return (out - selection) >> 2
}

/** Writes to `selection` the u32 indices at which two arrays of hashes are equal, or unequal; returns their count. */
export function selectByEquality(left: usize, right: usize, count: u32, areEqual: bool, selection: usize): usize {
  let out = selection
  for (let index: u32 = 0; index < count; index++, left += 8, right += 8) {
    store<u32>(out, index)
    out += usize((load<u64>(left) === load<u64>(right)) === areEqual) << 2
  }
  return (out - selection) >> 2
}

/**
 * Orders each row's approximation against `operand`, and excludes the row if `exclusionMask` has the bit for that
 * order. Writes the u32 indices of the rows that are NaN or within `errorBound` to `undecided` instead, and returns
 * their count.
 */
export function filterByOrder(
  approximations: usize,
  rowCount: u32,
  operand: f64,
  errorBound: f64,
  exclusionMask: u32,
  excludedFlags: usize,
  undecided: usize,
): usize {
  let out = undecided
  for (let rowIndex: u32 = 0; rowIndex < rowCount; rowIndex++, approximations += 8) {
    const difference = load<f64>(approximations) - operand
    const orderBits = u32(difference < -errorBound) | (u32(difference > errorBound) << 2)
    store<u8>(excludedFlags + rowIndex, load<u8>(excludedFlags + rowIndex) | u8((orderBits & exclusionMask) !== 0))
    store<u32>(out, rowIndex)
    out += usize(orderBits === 0) << 2
  }
  return (out - undecided) >> 2
}

/** Returns how many rows are excluded by none of four arrays of flags, which need not be distinct. */
export function countIncludedRows(first: usize, second: usize, third: usize, fourth: usize, rowCount: usize): u32 {
  let count: u32 = 0
  for (let offset: usize = 0; offset < rowCount; offset += 16) {
    const flags = v128.or(
      v128.or(v128.load(first + offset), v128.load(second + offset)),
      v128.or(v128.load(third + offset), v128.load(fourth + offset)),
    )
    const isIncluded = v128.andnot(maskFirstLanes(min<usize>(rowCount - offset, 16)), i8x16.neg(flags))
    count += (popcnt<u64>(packNibbleMask(isIncluded)) >> 2) as u32
  }
  return count
}
