/** Returns the float represented by the digits in [start, end) × 10^`exponent`, or NaN. A dot is ignored. */
export declare function parseExactFloat(start: usize, end: usize, exponent: i32, bitWidth: i32): f64
/** Writes the shortest decimal for the positive float `value` to `out`: a u64 coefficient and an i32 exponent. */
export declare function writeShortestDecimal(value: f64, bitWidth: i32, out: usize): void
/** Appends the number to `Kernel.wideNumbers` and returns its index. */
export declare function storeWideNumber(isNegative: bool, start: usize, end: usize, exponent: i32): u32
/** Writes the case-folded `codePoint` as up to 7 bytes of UTF-8, then their count, plus 128 for whitespace. */
export declare function writeCharacterInfo(codePoint: u32, out: usize): void
