// The replacement that `--mask` shows for a value: a keyed token for the whole cell, or for members of a nested cell.
import { matchesName, type NamePattern } from './name-pattern.ts'

const TOKEN_PREFIX = 'masked:'
const TOKEN_DIGIT_COUNT = 16

/** The member names from a cell down to a masked value; lists are traversed implicitly. Empty for the whole cell. */
export type MaskPath = readonly NamePattern[]

export interface ValueMask {
  readonly key: string
  readonly paths: readonly MaskPath[]
}

/** Returns a truncated HMAC of `text`: equal texts get equal tokens, and verifying a guess requires `key`. */
export function createMaskToken(key: string, text: string): string {
  const digest = process.getBuiltinModule('node:crypto').createHmac('sha256', key).update(text).digest('hex')
  return TOKEN_PREFIX + digest.slice(0, TOKEN_DIGIT_COUNT)
}

export function isMaskToken(text: string): boolean {
  return text.startsWith(TOKEN_PREFIX)
}

/** Preserves the source text of numbers. Returns undefined unless `text` is a JSON array or object. */
function parseContainer(text: string): unknown {
  if (!/^\s*[[{]/.test(text)) return undefined
  try {
    return JSON.parse(text, (_, value, { source }) =>
      typeof value === 'number' ? JSON.rawJSON(source as string) : value,
    )
  } catch {
    return undefined
  }
}

function maskMembers(key: string, paths: readonly MaskPath[], value: unknown): unknown {
  if (paths.length === 0 || value === null) return value
  // A scalar where a path expects a container may encode the masked member in some other way.
  if (typeof value !== 'object' || JSON.isRawJSON(value) || paths.some((path) => path.length === 0))
    return createMaskToken(key, typeof value === 'string' ? value : JSON.stringify(value))
  if (Array.isArray(value)) return value.map((item) => maskMembers(key, paths, item))
  return Object.fromEntries(
    Object.entries(value).map(([name, member]) => {
      const remainingPaths = paths.flatMap(([first, ...rest]) => (matchesName(first, name) ? [rest] : []))
      return [name, maskMembers(key, remainingPaths, member)]
    }),
  )
}

/** Returns a cell's `text` with `mask` applied. A nested value is given and returned as JSON. */
export function maskValue(mask: ValueMask | undefined, text: string | null): string | null {
  if (mask === undefined || text === null) return text
  const container = mask.paths.every((path) => path.length > 0) ? parseContainer(text) : undefined
  return container ? JSON.stringify(maskMembers(mask.key, mask.paths, container)) : createMaskToken(mask.key, text)
}
