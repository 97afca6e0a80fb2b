// The key of a baseline's one-way function, and the header's `mask` field.

import { createUsageError } from '../../api/errors.ts'
import { markPath } from '../../api/redaction.ts'
import type { Arena } from '../../kernel/arena.ts'
import { getSecretMaskKey } from '../../plan/comparison-options.ts'
import { applyOneWayToWord, deriveOneWayKey, WORD_DOMAINS } from '../../plan/hash/one-way.ts'
import type { QueryContext, QuerySettings } from '../context.ts'
import type { Baseline } from './file.ts'
import { type BaselineHeader, formatUint64 } from './header.ts'

function computeKeyCheck(arena: Arena, oneWayKey: Uint8Array): string {
  return formatUint64(applyOneWayToWord(arena, oneWayKey, WORD_DOMAINS.keyCheck, 0n))
}

export function chooseKeyForSaving({ comparison, maskKey }: QuerySettings): Uint8Array {
  if (!comparison.mask) return deriveOneWayKey()
  const secret = getSecretMaskKey(maskKey)
  if (secret !== undefined) return deriveOneWayKey(secret)
  throw createUsageError(
    'a baseline that is saved with --mask needs a key, and VENN_MASK_KEY is not set',
    'set it to a long random key, and keep that for --against',
  )
}

export function describeMask(arena: Arena, { comparison, oneWayKey }: QuerySettings): BaselineHeader['mask'] {
  return (
    comparison.mask && oneWayKey && { patterns: comparison.mask.patterns, keyCheck: computeKeyCheck(arena, oneWayKey) }
  )
}

/** Returns undefined for format 1, which stores its hashes without a one-way function. */
export function chooseKeyForReading(
  arena: Arena,
  { version, header: { mask }, file }: Baseline,
  { maskKey }: QuerySettings,
): Uint8Array | undefined {
  if (version === 1) return undefined
  if (!mask) return deriveOneWayKey()
  const secret = getSecretMaskKey(maskKey)
  const oneWayKey = deriveOneWayKey(secret)
  if (computeKeyCheck(arena, oneWayKey) === mask.keyCheck) return oneWayKey
  throw createUsageError(
    `${markPath(file.name)} was saved with --mask, and VENN_MASK_KEY is ${secret === undefined ? 'not set' : 'not its key'}`,
    'set it to the key that the baseline was saved with',
  )
}

/** Returns a column's digest as the header stores it. The digest of a column of NULLs stays 0. */
export function toStoredDigest({ arena, settings: { oneWayKey } }: QueryContext, digest: bigint): bigint {
  return oneWayKey && digest !== 0n ? applyOneWayToWord(arena, oneWayKey, WORD_DOMAINS.digest, digest) : digest
}
