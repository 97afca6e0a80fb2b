// The columns that a tolerance applies to: those that can contain numbers, at any depth.

import { createUsageError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import { SIDES } from '../api/sides.ts'
import { ObservedTypeFlags, ParseType } from '../kernel/assembly/constants.ts'
import {
  type ColumnType,
  declaresType,
  formatType,
  hasForm,
  hasLeafType,
  isJsonValue,
  isNested,
} from '../table/schema.ts'
import { type CellRule, isParsedAsJson, PARSE_TYPE_BY_KIND, TIME_PARSE_TYPES } from './cell-rule.ts'
import type { Plan, PlanInputs } from './plan.ts'
import type { Tolerance } from './tolerance.ts'

export interface ColumnTolerance {
  /** An index into `plan.columns`. */
  readonly columnIndex: number
  readonly tolerance: Tolerance
  /** Whether a number on the right side may have more digits than its double approximation preserves. */
  readonly mayHaveLongNumbers: boolean
  /** Whether both sides may have containers that contain numbers. */
  readonly mayHaveContainers: boolean
  /** If both sides are lists of floats that are compared unrounded, the wider of their item widths. */
  readonly listFloatBits?: number
}

/** Returns the item width of a list of floats that is compared unrounded, or NaN for any other rule. */
function getListFloatBits({ type, castFormat, normalization }: CellRule): number {
  const itemType = type.kind === 'list' ? type.children[0].type : undefined
  const isUnmodified = !castFormat && normalization.decimalPlaces === undefined
  return itemType?.kind === 'float' && !itemType.holdsExact && isUnmodified ? itemType.bits : Number.NaN
}

function mayContainNumbers(type: ColumnType): boolean {
  return hasLeafType(
    type,
    (leafType) => PARSE_TYPE_BY_KIND[leafType.kind] === ParseType.Number || hasForm(leafType, 'json'),
  )
}

function hasNestedNumbers(rule: CellRule, observedFlags: number): boolean {
  if (isNested(rule.type)) return mayContainNumbers(rule.type)
  return isParsedAsJson(rule) || (isJsonValue(rule.type) && (observedFlags & ObservedTypeFlags.JsonContainer) !== 0)
}

function hasNumbers(rule: CellRule, observedFlags: number): boolean {
  return (
    rule.parseType === ParseType.Number ||
    (observedFlags & ObservedTypeFlags.JsonNumber) !== 0 ||
    hasNestedNumbers(rule, observedFlags)
  )
}

export function getColumnTolerances({ shared, observedFlags }: PlanInputs, plan: Plan): ColumnTolerance[] {
  return plan.columns.flatMap((plannedColumn, columnIndex) => {
    const { tolerance } = shared[columnIndex]
    const isTrueOnBothSides = (predicate: typeof hasNestedNumbers): boolean =>
      SIDES.every((side) => predicate(plannedColumn[side], observedFlags[side][columnIndex]))
    if (!tolerance || !isTrueOnBothSides(hasNumbers)) return []
    const listFloatBits = Math.max(...SIDES.map((side) => getListFloatBits(plannedColumn[side]))) || undefined
    return {
      columnIndex,
      tolerance,
      mayHaveLongNumbers: !isNested(plannedColumn.right.type),
      mayHaveContainers: isTrueOnBothSides(hasNestedNumbers),
      listFloatBits,
    }
  })
}

/** Returns a note for each column that has a tolerance by name but is not compared as numbers. */
export function getToleranceNotes({ shared }: PlanInputs, columnTolerances: readonly ColumnTolerance[]): string[] {
  return shared
    .filter(
      ({ tolerance }, columnIndex) =>
        tolerance?.name !== undefined &&
        !columnTolerances.some((columnTolerance) => columnTolerance.columnIndex === columnIndex),
    )
    .map(
      ({ left }) =>
        `the column ${quoteString(left.name)} is not compared as numbers, so its tolerance has no effect: --type can parse it as numbers`,
    )
}

export function validateTolerances({ shared }: PlanInputs, plan: Plan): void {
  for (const [columnIndex, plannedColumn] of plan.columns.entries()) {
    const rules = SIDES.map((side) => plannedColumn[side])
    if (
      shared[columnIndex].tolerance?.name === undefined ||
      rules.some((rule) => !declaresType(rule.type) || hasNumbers(rule, 0))
    )
      continue
    const isTime = TIME_PARSE_TYPES.includes(plannedColumn.left.parseType)
    throw createUsageError(
      `--tolerance is for numbers, and the column ${quoteString(plannedColumn.name)} is ${formatType(plannedColumn.left.type)}`,
      isTime ? 'use --timestamp-precision' : 'read it as numbers with --type',
    )
  }
}
