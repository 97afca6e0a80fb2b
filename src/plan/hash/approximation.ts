// Approximates cells as doubles, for ordering and differences, which a hash cannot give. The parsers are the same as
// for hashing. The exact decimals are available for comparisons that fall within the error bound.

import type { Arena } from '../../kernel/arena.ts'
import { OutputMode, SHORT_NUMBER_TAG, WIDE_NUMBER_TAG } from '../../kernel/assembly/constants.ts'
import { type Decimal, parseDecimal } from '../../kernel/decimal.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Batch } from '../../table/batch.ts'
import { type CellHasher, HASH_BYTES } from './cell-hasher.ts'

/** An approximation's error is below this fraction of the number, plus `ABSOLUTE_ERROR_BOUND`. */
export const RELATIVE_ERROR_BOUND = 2e-15
export const ABSOLUTE_ERROR_BOUND = 1e-300

const TAG_SHIFT = 48n
export const SHORT_NUMBER_WORD = BigInt(SHORT_NUMBER_TAG) << TAG_SHIFT
export const WIDE_NUMBER_WORD = BigInt(WIDE_NUMBER_TAG) << TAG_SHIFT

export interface ExactDigits {
  /** A u64 per row, valid only for rows that have an approximation. */
  readonly words: Address
  readonly wideNumbers: readonly string[]
}

/** The buffers are allocated in the arena's current scope. */
export interface ColumnApproximation {
  readonly hashes: Address
  /** A double per row. NULL or a cell of another type is a NaN whose payload holds most of its hash. */
  readonly approximations: Address
  /** Reads the column again. Absent if every number is the shortest representation of its approximation. */
  readonly readDigits?: () => ExactDigits
}

export function approximateCells(
  arena: Arena,
  hasher: CellHasher,
  batch: Batch,
  salt: bigint,
  outputMode: OutputMode,
): ColumnApproximation {
  const { call, wideNumbers } = arena.kernel
  const allocWords = (): Address => arena.allocZeroed(batch.rowCount * HASH_BYTES)
  const [hashes, approximations] = [allocWords(), allocWords()]
  hasher.addHashes(batch, [
    { address: hashes, salt },
    { address: approximations, salt, outputMode },
  ])
  call.markMissingApproximations(hashes, approximations, batch.rowCount)
  const readDigits = (): ExactDigits => {
    const words = allocWords()
    hasher.addHashes(batch, [{ address: words, salt, outputMode: OutputMode.Digits }])
    return { words, wideNumbers: wideNumbers.splice(0) }
  }
  return { hashes, approximations, readDigits: call.takeLongNumberFlag() ? readDigits : undefined }
}

/** Returns the exact number from its `approximation` and its digits `word`. */
export function reconstructDecimal(
  approximation: number,
  word: bigint,
  getWideNumber: (index: number) => string,
): Decimal {
  if (word >= WIDE_NUMBER_WORD)
    return parseDecimal(
      word === SHORT_NUMBER_WORD ? String(approximation) : getWideNumber(Number(word - WIDE_NUMBER_WORD)),
    ) as Decimal
  const exponent = Math.round(Math.log10(Math.abs(approximation) / Number(word)))
  return { coefficient: approximation < 0 ? -word : word, exponent }
}

export function getExactDecimal(
  arena: Arena,
  approximations: Address,
  digits: ExactDigits | undefined,
  rowIndex: number,
): Decimal {
  const { f64, u64 } = arena.kernel
  return reconstructDecimal(
    f64[approximations / 8 + rowIndex],
    digits ? u64[digits.words / 8 + rowIndex] : SHORT_NUMBER_WORD,
    (index) => digits?.wideNumbers[index] as string,
  )
}
