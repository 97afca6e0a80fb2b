// The `paths` of a changed example: where its two nested values differ.

import { quoteString } from '../api/format.ts'
import { mapSides, type Side, type Sides } from '../api/sides.ts'
import type { Arena, TextRange } from '../kernel/arena.ts'
import { type CellRule, isParsedAsJson } from '../plan/cell-rule.ts'
import { isJsonValue, isNested } from '../table/schema.ts'
import { findJsonDifferences, isJsonNull, type JsonDifference } from './json-diff.ts'

const MAX_PATH_COUNT = 10
const QUOTE = 0x22

interface ChangedPath {
  path: string
  left: string | null
  right: string | null
}

function formatPathSegment(segment: string | number): string {
  if (typeof segment === 'number') return `[${segment}]`
  return /^[\p{L}\d_]+$/u.test(segment) ? `.${segment}` : `[${quoteString(segment)}]`
}

function formatValue(arena: Arena, { values, isMissing }: JsonDifference, side: Side): string | null {
  const value = values[side]
  if (!value) return null
  if (isJsonNull(arena, value)) return isMissing ? 'null' : null
  const json = arena.kernel.slice(...value)
  if (json[0] !== QUOTE) return json.toString()
  const otherValue = values[side === 'left' ? 'right' : 'left']
  const otherJson = otherValue ? arena.kernel.slice(...otherValue) : Buffer.from('null')
  // The quotes are kept if they are the only difference.
  return json.subarray(1, -1).equals(otherJson) ? json.toString() : JSON.parse(json.toString())
}

/**
 * Returns the first MAX_PATH_COUNT paths at which two cells differ, or none unless both are containers of one kind.
 * A NULL cell is an empty range.
 */
export function findChangedPaths(
  arena: Arena,
  columnName: string,
  rule: CellRule,
  texts: Sides<TextRange>,
): ChangedPath[] {
  if (!isParsedAsJson(rule) && !isNested(rule.type) && !isJsonValue(rule.type)) return []
  return arena.withScope(() =>
    Iterator.from(findJsonDifferences(arena, rule, texts))
      .filter(({ path }) => path.length > 0)
      .take(MAX_PATH_COUNT)
      .map((difference) => ({
        path: columnName + difference.path.map(formatPathSegment).join(''),
        ...mapSides((side) => formatValue(arena, difference, side)),
      }))
      .toArray(),
  )
}
