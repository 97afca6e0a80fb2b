// JSON documents that libraries store in the key-value metadata of Parquet and Arrow files.
import { quoteString } from '../api/format.ts'
import { createCorruptFileError } from './format-error.ts'

/** Returns the value of a metadata key, or undefined if the key is absent. */
export type MetadataLookup = (key: string) => string | undefined

export type JsonObject = Readonly<Record<string, unknown>>

/** Strings are matched so that their content is skipped. */
const STRING_OR_NON_FINITE = /("[^"\\]*(?:\\.[^"\\]*)*")|NaN|-?Infinity/g

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function startsWithJsonObject(text: string): boolean {
  return text.trimStart().startsWith('{')
}

function reviveLargeInteger(_key: string, value: unknown, context?: { source?: string }): unknown {
  const source = context?.source ?? ''
  return !Number.isSafeInteger(value) && /^-?\d+$/.test(source) ? BigInt(source) : value
}

/**
 * Parses `text`, the value of the metadata key `key`. Integers beyond 2^53 become bigints. `NaN` and `Infinity`, which
 * Python's json module writes, become null.
 */
export function parseMetadataJson(key: string, text: string): JsonObject {
  try {
    const value = JSON.parse(
      text.replace(STRING_OR_NON_FINITE, (_, string) => string ?? 'null'),
      reviveLargeInteger,
    )
    if (isJsonObject(value)) return value
  } catch {
    // The error below includes `key`, unlike the SyntaxError.
  }
  throw createCorruptFileError(`the ${quoteString(key)} metadata is not a JSON object`)
}
