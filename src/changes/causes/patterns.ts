// Finds what repeats in a column: constants among its unexplained cells, and its most frequent value pairs.

import type { Sides } from '../../api/sides.ts'
import type { Arena } from '../../kernel/arena.ts'
import {
  CELL_LEFT_HASH,
  CELL_MAX_PARAMETER,
  CELL_MIN_PARAMETER,
  CELL_RIGHT_HASH,
  CellKind,
  MAX_PAIR_COUNT,
} from '../../kernel/assembly/causes/layout.ts'
import type { CellRule } from '../../plan/cell-rule.ts'
import { isClassifiedByHash } from './classifier.ts'
import { findConstant, findFrequentValues } from './constants.ts'
import { type Constant, RecordList } from './record-list.ts'
import type { CellRecords } from './records.ts'
import { findDeepestOverlap } from './rounded-constants.ts'

const MAX_CONSTANT_COUNT = 3
/** A pattern is searched for in about this many cells. */
const SEARCH_CELL_COUNT = 1024
/** The kinds that a new value such as 0 or a midnight can look like by chance. */
const PRECISION_LOSS_KINDS = [CellKind.Truncated, CellKind.Rounded, CellKind.RoundedOrTruncated, CellKind.TimePrecision]
const KIND_FAMILIES: readonly (readonly CellKind[])[] = [
  [CellKind.NullToValue, CellKind.ValueToNull, CellKind.NullVsEmpty],
  [
    CellKind.Whitespace,
    CellKind.Case,
    CellKind.UnicodeForm,
    CellKind.Mojibake,
    CellKind.LeadingZeros,
    CellKind.Spelling,
  ],
  [...PRECISION_LOSS_KINDS, CellKind.Float32, CellKind.RoundedOrFloat32],
  [CellKind.Other, CellKind.Noise],
]
/** This many old values that nearly all became one are a constant, even if each looks rounded. */
const MIN_OLD_VALUE_COUNT = 3
const MIN_NEW_VALUE_FRACTION = 0.9
const MIN_SAME_PLACES_FRACTION = 0.75

export interface ColumnPatterns {
  /** A cell belongs to the first that it matches. */
  readonly constants: readonly Constant[]
  /** What the column was rounded to. A cell that looks rounded to other places is then unexplained. */
  readonly decimalPlaces?: number
  /** Each is the hash of a right value minus that of a left value. */
  readonly pairHashes: readonly number[]
}

export const NO_PATTERNS: ColumnPatterns = { constants: [], pairHashes: [] }

function hasOneNewValue(cells: RecordList): boolean {
  const [{ count = 0 } = {}] = findFrequentValues(cells.readField(CELL_RIGHT_HASH), 1)
  return (
    count >= MIN_NEW_VALUE_FRACTION * cells.rowCount &&
    new Set(cells.readField(CELL_LEFT_HASH)).size >= MIN_OLD_VALUE_COUNT
  )
}

function findConstants(
  arena: Arena,
  blocks: readonly CellRecords[],
  priorityLimit: number,
  isFloat32: boolean,
): Constant[] {
  const impreciseCells = RecordList.fromKinds(arena, blocks, PRECISION_LOSS_KINDS)
  const isConstantImprecise = hasOneNewValue(impreciseCells.selectSample(SEARCH_CELL_COUNT, priorityLimit))
  let unexplained = RecordList.fromKinds(arena, blocks, [
    CellKind.Other,
    ...(isConstantImprecise ? PRECISION_LOSS_KINDS : []),
  ])
  const constants: Constant[] = []
  while (constants.length < MAX_CONSTANT_COUNT && unexplained.rowCount > 1) {
    const constant = findConstant(unexplained.selectSample(SEARCH_CELL_COUNT, priorityLimit), isFloat32)
    if (!constant) break
    const remaining = unexplained.selectUnmatched(constant)
    // In a rounded column, many cells have any small offset by chance.
    const impreciseCount = impreciseCells.countMatches(constant)
    const isByChance =
      impreciseCount > unexplained.rowCount - remaining.rowCount && 2 * impreciseCount < impreciseCells.rowCount
    constants.push(isByChance ? { ...constant, excludedKinds: PRECISION_LOSS_KINDS } : constant)
    unexplained = remaining
  }
  return constants
}

/** Returns the decimal places that nearly all rounded cells fit, if some do. */
function findDecimalPlaces(
  arena: Arena,
  blocks: readonly CellRecords[],
  priorityLimit: number,
  constants: readonly Constant[],
): number | undefined {
  const cells = constants
    .reduce(
      (list, constant) => list.selectUnmatched(constant),
      RecordList.fromKinds(arena, blocks, [CellKind.Rounded, CellKind.RoundedOrTruncated]),
    )
    .selectSample(SEARCH_CELL_COUNT, priorityLimit)
  const [minPlaces, maxPlaces] = [cells.readField(CELL_MIN_PARAMETER), cells.readField(CELL_MAX_PARAMETER)]
  const [places] = findDeepestOverlap(minPlaces, maxPlaces)
  const fittingCount = minPlaces.filter((min, index) => min <= places && places <= maxPlaces[index]).length
  return fittingCount > MIN_SAME_PLACES_FRACTION * cells.rowCount ? places : undefined
}

/** Samples each family of kinds by itself, since a small cause has pairs of its own. */
function findPairHashes(arena: Arena, blocks: readonly CellRecords[], priorityLimit: number): number[] {
  const pairHashes = KIND_FAMILIES.flatMap((kinds) =>
    arena.withScope(() => {
      const cells = RecordList.fromKinds(arena, blocks, kinds).selectSample(SEARCH_CELL_COUNT, priorityLimit)
      const leftHashes = cells.readField(CELL_LEFT_HASH)
      return findFrequentValues(
        cells.readField(CELL_RIGHT_HASH).map((hash, index) => hash - leftHashes[index]),
        MAX_PAIR_COUNT,
      )
    }),
  )
  return pairHashes
    .sort((a, b) => b.count - a.count)
    .slice(0, MAX_PAIR_COUNT)
    .map(({ value }) => value)
}

/** `blocks` are one column's cells below `priorityLimit`. */
export function findPatterns(
  arena: Arena,
  blocks: readonly CellRecords[],
  priorityLimit: number,
  rules: Sides<CellRule>,
): ColumnPatterns {
  const isFloat32 = rules.left.floatBits === 32
  return arena.withScope(() => {
    const constants = isClassifiedByHash(rules) ? [] : findConstants(arena, blocks, priorityLimit, isFloat32)
    return {
      constants,
      decimalPlaces: findDecimalPlaces(arena, blocks, priorityLimit, constants),
      pairHashes: findPairHashes(arena, blocks, priorityLimit),
    }
  })
}
