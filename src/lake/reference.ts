// Parses the text after a table's `#`: `8412`, `main`, `@2026-12-31T06:00Z`, `@-24h`, any of those with `~1`,
// or `~1` alone.
import { createInputError, createUsageError, type VennError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import { parseInstant } from '../table/literal-text.ts'

const MAX_SUGGESTION_COUNT = 3
const MS_PER_UNIT: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 }

/** With neither `name` nor `timeMs`, the base is the current snapshot. */
export interface SnapshotReference {
  /** A snapshot id, a version, a branch or a tag. */
  readonly name?: string
  readonly timeMs?: number
  /** The number of parent links to follow from the base snapshot. */
  readonly ancestorDepth: number
}

export const CURRENT_REFERENCE: SnapshotReference = { ancestorDepth: 0 }

export function parseSnapshotReference(text: string): SnapshotReference {
  // An unset shell variable must not select the current snapshot, which would compare it with itself.
  if (text === '') throw createUsageError('nothing follows the # of a table', 'name a snapshot, or leave the # out')
  const [, base, depthText] = /^(.*?)(?:~(\d*))?$/s.exec(text) as string[]
  const ancestorDepth = depthText === undefined ? 0 : Number(depthText || 1)
  if (!base.startsWith('@')) return { name: base || undefined, ancestorDepth }
  const [, amount, unit] = /^@-(\d+(?:\.\d+)?)([smhdw])$/.exec(base) ?? []
  if (unit) return { timeMs: Math.max(Math.floor(Date.now() - Number(amount) * MS_PER_UNIT[unit]), 0), ancestorDepth }
  const nanos = parseInstant(base.slice(1))
  if (nanos !== undefined) return { timeMs: Number(nanos / 1_000_000n), ancestorDepth }
  throw createUsageError(
    `${quoteString(base.slice(1))} is not a time`,
    'write it like #@2026-12-31T06:00Z, where no zone means UTC, or like #@-30m, #@-24h or #@-7d',
  )
}

/** `candidates` are sorted nearest first. */
export function createUnknownReferenceError(
  inputName: string,
  cause: string,
  candidates: readonly string[],
): VennError {
  const suggestions = candidates.slice(0, MAX_SUGGESTION_COUNT).join(', ')
  const fix = suggestions
    ? `the nearest ${candidates.length > 1 ? 'are' : 'is'} ${suggestions}; venn log lists them all`
    : 'see venn log'
  return createInputError({ file: inputName, cause, fix })
}
