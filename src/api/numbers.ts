export function sumNumbers(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0)
}

/** Returns the sum of `words` modulo 2^64, as hashes and checksums need. */
export function sumUint64(words: readonly bigint[]): bigint {
  return BigInt.asUintN(
    64,
    words.reduce((total, word) => total + word, 0n),
  )
}

/** A sort comparator. Strings are compared by code unit, so that the order is the same in every locale. */
export function compareAscending<Value extends number | string>(a: Value, b: Value): number {
  return Number(a > b) - Number(a < b)
}

export function roundToSignificantDigits(value: number, digitCount: number): number {
  return Number(value.toPrecision(digitCount))
}

/** Returns the number from `min` to `max` that has the fewest significant digits. Both must be finite. */
export function findRoundestNumber(min: number, max: number): number {
  if (min <= 0 && max >= 0) return 0
  for (let digitCount = 1; digitCount <= 17; digitCount++) {
    const rounded = roundToSignificantDigits(min / 2 + max / 2, digitCount)
    if (rounded >= min && rounded <= max) return rounded
  }
  return min
}
