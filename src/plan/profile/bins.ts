// Decodes the profile that the kernel accumulates for a column. kernel/assembly/constants.ts defines its layout.
import {
  BIN_BYTES,
  BIN_MAX,
  BIN_MIN,
  BIN_SUM,
  BIN_SUM_OF_SQUARES,
  BINNED_EXPONENT_COUNT,
  MIN_BINNED_EXPONENT,
  PROFILE_BINS,
  PROFILE_CHARACTER_COUNT,
  PROFILE_EMPTY_COUNT,
  PROFILE_INFINITY_COUNTS,
  PROFILE_MAX_LENGTH,
  PROFILE_MAX_TIME,
  PROFILE_MIN_LENGTH,
  PROFILE_MIN_TIME,
  PROFILE_NAN_COUNT,
  PROFILE_TEXT_COUNT,
} from '../../kernel/assembly/constants.ts'
import type { Address, Kernel } from '../../kernel/kernel.ts'
import { type ColumnProfile, mergeNumericSummaries, type NumericSummary } from './profile.ts'

/** Only a column that can contain numbers needs bins. */
export function getProfileBytes(hasBins: boolean): number {
  return PROFILE_BINS + (hasBins ? 2 * BINNED_EXPONENT_COUNT * BIN_BYTES : 0)
}

function invertBits(word: bigint): bigint {
  return BigInt.asUintN(64, ~word)
}

function readBin({ u64 }: Kernel, profileAddress: Address, index: number): NumericSummary {
  const readWord = (offset: number): bigint => u64[(profileAddress + PROFILE_BINS + index * BIN_BYTES + offset) / 8]
  const [exponent, sign] = [MIN_BINNED_EXPONENT + (index >> 1), index & 1 ? -1n : 1n]
  const readLimbs = (offset: number, limbCount: number): bigint =>
    limbCount === 0 ? 0n : readWord(offset) + (readLimbs(offset + 8, limbCount - 1) << 32n)
  const bounds = [invertBits(readWord(BIN_MIN)), readWord(BIN_MAX)].map((magnitude) => ({
    coefficient: sign * magnitude,
    exponent,
  }))
  const [min, max] = sign < 0 ? bounds.reverse() : bounds
  const sums = [
    { coefficient: sign * readLimbs(BIN_SUM, 2), exponent },
    { coefficient: readLimbs(BIN_SUM_OF_SQUARES, 4), exponent: 2 * exponent },
  ] as const
  return { count: Number(readWord(0)), min, max, sums }
}

/** Returns undefined if the bins have no number. */
export function readBins(kernel: Kernel, profileAddress: Address): NumericSummary | undefined {
  let summary: NumericSummary | undefined
  for (let index = 0; index < 2 * BINNED_EXPONENT_COUNT; index++)
    if (kernel.readUint53(profileAddress + PROFILE_BINS + index * BIN_BYTES) > 0)
      summary = mergeNumericSummaries(summary, readBin(kernel, profileAddress, index))
  return summary
}

export function readProfile(
  kernel: Kernel,
  profileAddress: Address,
  hasBins: boolean,
): Omit<ColumnProfile, 'nullCount' | 'trueCount' | 'falseCount'> {
  const readWord = (offset: number): bigint => kernel.u64[(profileAddress + offset) / 8]
  const readCount = (offset: number): number => Number(readWord(offset))
  const readTime = (offset: number, decode: (word: bigint) => bigint): bigint =>
    (decode(readWord(offset)) - 2n ** 63n) * 1000n + decode(readWord(offset + 8))
  return {
    nanCount: readCount(PROFILE_NAN_COUNT),
    negativeInfinityCount: readCount(PROFILE_INFINITY_COUNTS),
    positiveInfinityCount: readCount(PROFILE_INFINITY_COUNTS + 8),
    textCount: readCount(PROFILE_TEXT_COUNT),
    emptyCount: readCount(PROFILE_EMPTY_COUNT),
    characterCount: readCount(PROFILE_CHARACTER_COUNT),
    numbers: hasBins ? readBins(kernel, profileAddress) : undefined,
    lengthRange:
      readCount(PROFILE_TEXT_COUNT) > 0
        ? [Number(invertBits(readWord(PROFILE_MIN_LENGTH))), readCount(PROFILE_MAX_LENGTH)]
        : undefined,
    timeRange:
      readWord(PROFILE_MIN_TIME + 8) === 0n
        ? undefined
        : [readTime(PROFILE_MIN_TIME, invertBits), readTime(PROFILE_MAX_TIME, BigInt)],
  }
}
