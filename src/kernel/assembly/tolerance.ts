// Tolerance checks in double arithmetic. A pair within the error bound of the limit needs the caller's exact check.
import { convertShortDecimal, isShortDecimal } from './text/floats'
import { findShortestDigits, shortestExponent } from './text/shortest-decimal'

let absoluteBound: f64 = 0
let relativeBound: f64 = 0
let relativeError: f64 = 0
let absoluteError: f64 = 0

/** `maxRelativeError` and `maxAbsoluteError` bound the error of a distance that is computed from approximations. */
export function setTolerance(absolute: f64, relative: f64, maxRelativeError: f64, maxAbsoluteError: f64): void {
  absoluteBound = absolute
  relativeBound = relative
  relativeError = maxRelativeError
  absoluteError = maxAbsoluteError
}

/** Returns a mask of the lanes that are certainly within the tolerance. NaN and infinity never are. */
export function testTolerance(left: v128, right: v128): v128 {
  const magnitude = f64x2.max(f64x2.abs(left), f64x2.abs(right))
  const bound = f64x2.max(f64x2.splat(absoluteBound), f64x2.mul(f64x2.splat(relativeBound), magnitude))
  const error = f64x2.add(
    f64x2.mul(f64x2.splat(relativeError), f64x2.add(magnitude, bound)),
    f64x2.splat(absoluteError),
  )
  return f64x2.lt(f64x2.add(f64x2.abs(f64x2.sub(left, right)), error), bound)
}

// A packed list holds floats of `itemBytes` (4 or 8) each. A NULL item has every bit set, and NaN is canonical.

export function fillNullItems(items: usize, byteLength: usize): void {
  for (const end = items + byteLength; items < end; items += 16) v128.store(items, i8x16.splat(-1))
}

/** Packs a vector of doubles. `indices` (into a dictionary) and `rows` may be 0, as in `getRowMapping`. */
export function packFloats(
  values: usize,
  indices: usize,
  count: usize,
  rows: usize,
  firstRow: usize,
  itemBytes: usize,
  items: usize,
): void {
  let index: usize = 0
  for (; (indices | rows) === 0 && index + 2 <= count; index += 2) {
    const pair = v128.load(values + (index << 3))
    if (!i64x2.all_true(f64x2.eq(pair, pair))) break
    const item = items + (firstRow + index) * itemBytes
    if (itemBytes === 8) v128.store(item, pair)
    else v128.store64_lane(item, f32x4.demote_f64x2_zero(pair), 0)
  }
  for (; index < count; index++) {
    const storedValue = load<f64>(
      values + ((indices === 0 ? index : (load<u32>(indices + (index << 2)) as usize)) << 3),
    )
    const value = Number.isNaN(storedValue) ? NaN : storedValue
    const item = items + (rows === 0 ? firstRow + index : (load<u32>(rows + (index << 2)) as usize)) * itemBytes
    if (itemBytes === 8) store<f64>(item, value)
    else store<f32>(item, value as f32)
  }
}

/** Returns a mask of the two items at each address that are bitwise equal or certainly within the tolerance. */
function testItemPair(left: usize, right: usize, itemBytes: usize): v128 {
  if (itemBytes === 8) {
    const isWithin = inline.always(testTolerance(v128.load(left), v128.load(right)))
    return v128.or(isWithin, i64x2.eq(v128.load(left), v128.load(right)))
  }
  const leftItems = v128.load64_zero(left)
  const rightItems = v128.load64_zero(right)
  const isWithin = inline.always(testTolerance(f64x2.promote_low_f32x4(leftItems), f64x2.promote_low_f32x4(rightItems)))
  return v128.or(isWithin, i64x2.extend_low_i32x4_s(i32x4.eq(leftItems, rightItems)))
}

/** Returns the first index from `index` on where two packed lists may exceed the tolerance, or at least `count`. */
export function findUndecidedItem(left: usize, right: usize, itemBytes: usize, index: usize, count: usize): usize {
  for (; index < count; index += 2) {
    const isWithin = inline.always(testItemPair(left + index * itemBytes, right + index * itemBytes, itemBytes))
    if (!i64x2.all_true(isWithin)) return index + usize(i64x2.extract_lane(isWithin, 0) !== 0)
  }
  return count
}

/** Returns the double nearest to the shortest decimal of a finite float, or NaN at extreme exponents. */
export function widenViaDecimal(value: f64, bitWidth: i32): f64 {
  const digits = findShortestDigits(abs<f64>(value), bitWidth)
  if (!isShortDecimal(digits, shortestExponent)) return NaN
  return copysign<f64>(convertShortDecimal(digits, shortestExponent), value)
}
