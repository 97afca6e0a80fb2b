// Unsigned 128-bit arithmetic. Each exported function returns the low word and stores the high word in `highWord`.

/** The largest digit count that always fits in 128 bits. */
export const MAX_U128_DIGITS: u32 = 38
/** A number whose high word is below this limit has at most MAX_U128_DIGITS digits. */
export const HIGH_WORD_LIMIT: u64 = 0x4b3b4ca85a86c47a

export const INVERSE_OF_FIVE = memory.data<u64>([0xcccccccccccccccd])
export const MAX_TENTH = memory.data<u64>([0x1999999999999999])

export let highWord: u64 = 0

function multiplyHigh(a: u64, b: u64): u64 {
  const middle = (a >> 32) * (b & 0xffffffff) + (((a & 0xffffffff) * (b & 0xffffffff)) >> 32)
  return (a >> 32) * (b >> 32) + (middle >> 32) + (((a & 0xffffffff) * (b >> 32) + (middle & 0xffffffff)) >> 32)
}

export function multiplyAndAdd(high: u64, low: u64, factor: u64, addend: u64): u64 {
  const result = low * factor + addend
  highWord = high * factor + inline.always(multiplyHigh(low, factor)) + u64(result < addend)
  return result
}

/** Divides a multiple of ten below 2^127 by ten. For any other number, `highWord` is MAX_TENTH or more. */
export function divideExactByTen128(high: u64, low: u64): u64 {
  const lowFifth = low * load<u64>(INVERSE_OF_FIVE)
  const highFifth = (high - inline.always(multiplyHigh(lowFifth, 5))) * load<u64>(INVERSE_OF_FIVE)
  highWord = (highFifth >> 1) | (lowFifth << 63)
  return (lowFifth >> 1) | (highFifth << 63)
}
