// Selects the candidates for an inferred key: columns with an id-like name, and the first unless it has fractions.

import { SIDES } from '../api/sides.ts'
import { ObservedTypeFlags, ParseType } from '../kernel/assembly/constants.ts'
import { isJsonValue } from '../table/schema.ts'
import type { ColumnPair } from './column-matching.ts'
import type { Plan, PlanInputs } from './plan.ts'

/** Nouns often joined to `id` or `key` with no separator. Allowing any prefix would match `paid` and `monkey`. */
const ENTITY_NOUNS =
  'account|client|cust|customer|device|doc|document|emp|employee|entity|event|invoice|item|member|message|object|order|part|patient|payment|person|product|record|request|row|session|student|supp|ticket|transaction|unique|user'

/** Ordered from the most likely key to the least likely. */
const ID_NAME_PATTERNS = [
  /^_?id$/i,
  /^_?(key|pk|uid|uuid|guid)$/i,
  /[\W_](id|key|pk|uid|uuid|guid)$/i,
  /[a-z\d](Id|ID|Key|Uuid|UUID|Guid|GUID)$/,
  new RegExp(`(^|[\\W_])(${ENTITY_NOUNS})(id|key)$`, 'i'),
  /^(id|ID|Id)[\W_]|^id[A-Z]/,
]

const FRACTION_FLAGS =
  ObservedTypeFlags.Fraction |
  ObservedTypeFlags.OnlyPoint |
  ObservedTypeFlags.OnlyComma |
  ObservedTypeFlags.AmbiguousMark

/** Returns the index of the first pattern that either side's name matches, or the pattern count if none does. */
function getNameRank(pair: ColumnPair): number {
  const rank = ID_NAME_PATTERNS.findIndex((pattern) => SIDES.some((side) => pattern.test(pair[side].name.trim())))
  return rank < 0 ? ID_NAME_PATTERNS.length : rank
}

function hasIdLikeName(pair: ColumnPair): boolean {
  return getNameRank(pair) < ID_NAME_PATTERNS.length
}

/** Returns the candidates among `pairs`, based on names and declared types, in descending order of priority. */
export function rankKeyCandidates(pairs: readonly ColumnPair[]): ColumnPair[] {
  const declaresFractions = (pair: ColumnPair): boolean =>
    SIDES.some((side) => ['float', 'decimal'].includes(pair[side].type.kind))
  return pairs
    .filter((pair) => hasIdLikeName(pair) || (pair.left.index === 0 && !declaresFractions(pair)))
    .sort((a, b) => getNameRank(a) - getNameRank(b))
}

/** Whether the inferred key is a candidate only by its position, and the flags of all rows show fractions. */
export function hasFractionalKey({ shared, observedFlags }: PlanInputs, plan: Plan): boolean {
  const columnIndex = shared.findIndex((pair) => pair.role === 'key' && !hasIdLikeName(pair))
  if (columnIndex < 0) return false
  return SIDES.some((side) => {
    const { type, parseType } = plan.columns[columnIndex][side]
    const flags = observedFlags[side][columnIndex]
    const hasNumbers = parseType === ParseType.Number || (isJsonValue(type) && flags & ObservedTypeFlags.JsonNumber)
    return hasNumbers && flags & FRACTION_FLAGS
  })
}
