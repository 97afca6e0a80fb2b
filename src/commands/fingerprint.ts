// A fingerprint identifies one difference, so that `--accept` can pass that difference and no other.

import { hmac } from '@noble/hashes/hmac.js'
import { sha256 } from '@noble/hashes/sha2.js'
import { createUsageError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import type { DiffOptions, MaskOptions } from '../api/options.ts'
import type { SchemaDiff } from '../api/results.ts'
import { getSecretMaskKey } from '../plan/comparison-options.ts'

/** The prefix keeps YAML from parsing a fingerprint as a number. */
const PREFIX = 'f'
const DIGEST_DIGIT_COUNT = 19
const FINGERPRINT = new RegExp(`^${PREFIX}[0-9a-f]{${DIGEST_DIGIT_COUNT}}$`)

export function parseAcceptedFingerprints({ accept = [] }: DiffOptions): string[] {
  const fingerprints = [accept].flat()
  const invalidText = fingerprints.find((text) => !FINGERPRINT.test(text))
  if (invalidText === undefined) return fingerprints
  throw createUsageError(`--accept ${quoteString(invalidText)} is not a fingerprint`, 'copy it from a failing report')
}

/**
 * `difference` is JSON that depends on nothing but the difference. Returns null under `mask` without a secret key,
 * since anyone could test a guess of a masked value against an unkeyed digest.
 */
export function computeFingerprint(difference: unknown, { mask = [], maskKey }: MaskOptions = {}): string | null {
  const key = mask.length > 0 ? getSecretMaskKey(maskKey) : ''
  if (key === undefined) return null
  // node:crypto takes 2 ms to load, which is 4% of a small diff.
  const digest = hmac(sha256, Buffer.from(key), Buffer.from(JSON.stringify(difference)))
  return PREFIX + digest.toHex().slice(0, DIGEST_DIGIT_COUNT)
}

/** Returns the changes in `schema`, in an order that does not depend on that of the columns. */
export function listSchemaChanges({ added_columns, removed_columns, type_changes }: SchemaDiff): string[][] {
  const typeChanges = type_changes.map(({ column, left, right }) => JSON.stringify([column, left, right]))
  return [added_columns, removed_columns, typeChanges].map((changes) => changes.toSorted())
}
