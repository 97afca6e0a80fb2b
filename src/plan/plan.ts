// The comparison plan specifies how each shared column's cells are converted to their canonical form. It is plain data,
// and depends only on the two schemas, the user's options, and the observed flags of the text columns.

import { quoteString } from '../api/format.ts'
import type { ForcedType, ReadOptions } from '../api/options.ts'
import { getOtherSide, mapSides, SIDES, type Side, type Sides } from '../api/sides.ts'
import { ParseType } from '../kernel/assembly/constants.ts'
import { declaresType } from '../table/schema.ts'
import type { ValueMask } from '../table/value-mask.ts'
import { adaptRuleToBaseline, type BaselineRule, describeBaselineAmbiguity } from './baseline-rule.ts'
import {
  applyForcedType,
  type CellRule,
  createCellRule,
  dependsOnObservedFlags,
  ENCODED_PARSE_TYPES,
} from './cell-rule.ts'
import type { ColumnPair } from './column-matching.ts'
import type { ComparisonOptions } from './comparison-options.ts'
import {
  describeFormatAmbiguity,
  describeFormatAssumption,
  type FormatInput,
  resolveTextFormat,
} from './format-inference.ts'
import type { Tolerance } from './tolerance.ts'
import {
  distinguishesEmptyFromNull,
  getOperandParseType,
  inferNumberNotations,
  inferRule,
  type ObservedColumn,
} from './type-inference.ts'
import type { Condition } from './where.ts'

/** A `filter` column is not compared, and is read only for a condition or a breakdown. */
export type ColumnRole = 'key' | 'value' | 'filter'

export interface SelectedColumn extends ColumnPair {
  readonly role: ColumnRole
  readonly forcedType?: ForcedType
  readonly timestampFormats?: Sides<string | undefined>
  readonly tolerance?: Tolerance
  readonly mask?: ValueMask
}

export interface SelectedColumns {
  /** In the left side's order. */
  readonly shared: readonly SelectedColumn[]
  readonly keys: readonly SelectedColumn[]
  /** `column` is an index into `shared`. */
  readonly conditions: readonly (Condition & { readonly column: number })[]
  /** The indices in `shared` of the `--by` columns. */
  readonly groupByIndices: readonly number[]
}

export interface ColumnRule extends CellRule {
  /** The column's index in its table's schema. */
  readonly index: number
}

export interface PlannedColumn extends Sides<ColumnRule> {
  /** The left side's name, which also salts the column's hashes. */
  readonly name: string
  readonly role: ColumnRole
  /** Set if the column's values are reported only as tokens. */
  readonly mask?: ValueMask
}

export interface PlannedCondition extends Condition {
  /** The index of the condition's column in `Plan.columns`. */
  readonly columnIndex: number
  /** The parse type of each operand. */
  readonly operandParseTypes: Sides<readonly ParseType[]>
}

/** The seeds of the salts. A collision changes them, except that a baseline fixes the seed of its stored hashes. */
export interface HashSeeds {
  readonly primary: number
  /** The seed of the secondary key hash. */
  readonly secondary: number
}

export const INITIAL_SEEDS: HashSeeds = { primary: 0, secondary: 0 }

export interface Plan {
  readonly columns: readonly PlannedColumn[]
  readonly conditions: readonly PlannedCondition[]
  readonly seeds: HashSeeds
}

/** For each side and shared column, the `ObservedTypeFlags` bits of its cells. */
export type ObservedFlags = Sides<readonly number[]>

export interface PlanInputs extends SelectedColumns {
  readonly readOptions: Sides<ReadOptions>
  readonly comparison: Pick<ComparisonOptions, 'normalization' | 'emptyAsNull'>
  readonly observedFlags: ObservedFlags
  /** See `FormatInput`. Absent unless the sides were scanned for decimal marks, as ambiguous numbers require. */
  readonly inputDecimalMarks?: Partial<Sides<number>>
  /** If the left side is a baseline: how each of its columns was hashed, by column index in the baseline. */
  readonly baselineRules?: readonly (BaselineRule | undefined)[]
}

function getBaselineRule({ shared, baselineRules }: PlanInputs, columnIndex: number): BaselineRule | undefined {
  return baselineRules?.[shared[columnIndex].left.index]
}

/** Returns the column on `side`, followed by the column on the other side. */
function getObservedColumns(side: Side, planInputs: PlanInputs, columnIndex: number): (ObservedColumn & FormatInput)[] {
  const { shared, readOptions, observedFlags, inputDecimalMarks } = planInputs
  const baselineRule = getBaselineRule(planInputs, columnIndex)
  return [side, getOtherSide(side)].map((currentSide) => ({
    ...(baselineRule && currentSide === 'left'
      ? { observedFlags: baselineRule.observedFlags, quote: readOptions.left.quote, escape: readOptions.left.escape }
      : {
          ...readOptions[currentSide],
          observedFlags: observedFlags[currentSide][columnIndex],
          inputDecimalMarks: inputDecimalMarks?.[currentSide],
        }),
    type: shared[columnIndex][currentSide].type,
  }))
}

/** Returns the rules of a direct diff: one in which neither side is a baseline. */
function createDirectRules(planInputs: PlanInputs, columnIndex: number): Sides<CellRule> {
  const { normalization, emptyAsNull } = planInputs.comparison
  const { forcedType, timestampFormats } = planInputs.shared[columnIndex]
  return mapSides((side) => {
    const [target, other] = getObservedColumns(side, planInputs, columnIndex)
    const declaredRule = createCellRule(target.type, other.type, normalization)
    const rule = forcedType
      ? applyForcedType(declaredRule, forcedType)
      : { ...declaredRule, ...inferRule(target, other) }
    const hasEmptyValue = rule.parseType === ParseType.Text || ENCODED_PARSE_TYPES.includes(rule.parseType)
    return {
      ...rule,
      emptyIsNull: hasEmptyValue && emptyAsNull === undefined && !distinguishesEmptyFromNull([target, other]),
      timestampFormat: timestampFormats?.[side],
      ...resolveTextFormat(rule.parseType, target, other),
      ...(rule.parseType === ParseType.Number && inferNumberNotations(rule, target, other)),
    }
  })
}

/** Returns a message if the column's numbers or dates on `side` are too ambiguous to parse. */
export function describeColumnAmbiguity(
  planInputs: PlanInputs,
  { columns }: Plan,
  columnIndex: number,
  side: Side,
): string | undefined {
  const [target, other] = getObservedColumns(side, planInputs, columnIndex)
  return describeFormatAmbiguity(columns[columnIndex][side].parseType, target, other)
}

export function createPlan(planInputs: PlanInputs, seeds = INITIAL_SEEDS): Plan {
  const columns = planInputs.shared.map((pair, columnIndex) => {
    const baselineRule = getBaselineRule(planInputs, columnIndex)
    const directRules = createDirectRules(planInputs, columnIndex)
    const rules = baselineRule ? { ...directRules, right: adaptRuleToBaseline(baselineRule, directRules) } : directRules
    return {
      name: pair.left.name,
      role: pair.role,
      mask: pair.mask,
      ...mapSides((side) => ({ index: pair[side].index, ...rules[side] })),
    }
  })
  const conditions = planInputs.conditions.map(({ column: columnIndex, ...condition }) => {
    const getParseTypes = (side: Side): ParseType[] =>
      condition.operands.map((operand) =>
        getOperandParseType(
          columns[columnIndex][side],
          planInputs.observedFlags[side][columnIndex],
          operand,
          columns[columnIndex][getOtherSide(side)],
        ),
      )
    return { ...condition, columnIndex, operandParseTypes: mapSides(getParseTypes) }
  })
  return { columns, conditions, seeds }
}

/** Returns the inputs of a plan that has only the column at `columnIndex`, and no conditions. */
export function selectPlanColumn(planInputs: PlanInputs, columnIndex: number): PlanInputs {
  const observedFlags = mapSides((side) => [planInputs.observedFlags[side][columnIndex]])
  return { ...planInputs, shared: [planInputs.shared[columnIndex]], conditions: [], observedFlags }
}

/**
 * Returns the type of a column's values on `side`. Unlike the rule's parse type, it reflects the kind of a JSON value.
 */
export function getValueParseType(
  planInputs: PlanInputs,
  { columns }: Plan,
  columnIndex: number,
  side: Side,
): ParseType {
  const observedFlags = planInputs.observedFlags[side][columnIndex]
  return getOperandParseType(columns[columnIndex][side], observedFlags, { text: '', form: 'string' })
}

export interface TextFormatNotes {
  /** Notes on columns that may differ only because a side's text format is unknown. */
  readonly ambiguities: readonly string[]
  /** Notes on columns where text is parsed in a non-standard format, or in another format than on the other side. */
  readonly assumptions: readonly string[]
}

function getQuotedCodeNotes(columns: Plan['columns']): string[] {
  return columns
    .filter(({ role, right }) => role !== 'filter' && right.isQuotedCode)
    .map(
      ({ name }) =>
        `the column ${quoteString(name)} is compared as text, because one side quotes all its cells and leaves other fields bare: --type compares it by value`,
    )
}

function getCurrencyNotes(columns: Plan['columns']): string[] {
  return columns
    .filter(({ role, right }) => role !== 'filter' && right.accounting === 'exceptCurrencies')
    .map(({ name }) => `the column ${quoteString(name)} mixes currency symbols, so its amounts are compared as text`)
}

export function getTextFormatNotes(planInputs: PlanInputs, { columns }: Plan): TextFormatNotes {
  const collectNotes = (describeFormat: typeof describeFormatAmbiguity): string[] =>
    columns.flatMap((plannedColumn, columnIndex) =>
      SIDES.flatMap((side) => {
        const [target, other] = getObservedColumns(side, planInputs, columnIndex)
        const note = describeFormat(plannedColumn[side].parseType, target, other)
        const isText = target.type.kind === 'string' || !declaresType(target.type)
        // Read options have no effect on a baseline, whose notes come from `describeBaselineAmbiguity`.
        const isParsed = side === 'right' || !planInputs.baselineRules
        return note && isText && isParsed ? `${side}: the column ${quoteString(plannedColumn.name)} has ${note}` : []
      }),
    )
  return {
    ambiguities: [
      ...collectNotes(describeFormatAmbiguity),
      ...getQuotedCodeNotes(columns),
      ...getCurrencyNotes(columns),
      ...checkBaselineColumns(planInputs, describeBaselineAmbiguity),
    ],
    assumptions: collectNotes(describeFormatAssumption),
  }
}

/** Calls `checkColumn` for each baseline column that has one of `roles`, and returns the defined results. */
export function checkBaselineColumns<Diagnostic>(
  planInputs: PlanInputs,
  checkColumn: (name: string, baselineRule: BaselineRule, directRules: Sides<CellRule>) => Diagnostic | undefined,
  roles: readonly ColumnRole[] = ['key', 'value'],
): Diagnostic[] {
  return planInputs.shared.flatMap(({ left, role }, columnIndex) => {
    const baselineRule = roles.includes(role) ? getBaselineRule(planInputs, columnIndex) : undefined
    const diagnostic = baselineRule && checkColumn(left.name, baselineRule, createDirectRules(planInputs, columnIndex))
    return diagnostic === undefined ? [] : [diagnostic]
  })
}

export function createEmptyFlags(columnCount: number): ObservedFlags {
  return mapSides(() => new Array<number>(columnCount).fill(0))
}

export function mergeObservedFlags(flagArrays: readonly (readonly number[])[]): number[] {
  return flagArrays[0].map((_, columnIndex) => flagArrays.reduce((bits, flags) => bits | flags[columnIndex], 0))
}

/** Returns the indices in `plan.columns` of the columns that have `role`. */
export function getColumnIndices(plan: Plan, role: ColumnRole): number[] {
  return plan.columns.flatMap((plannedColumn, columnIndex) => (plannedColumn.role === role ? columnIndex : []))
}

/** Converts indices in `plan.columns` to indices in the schema of `side`. */
export function getTableIndices(plan: Plan, side: Side, columnIndices: readonly number[]): number[] {
  return columnIndices.map((columnIndex) => plan.columns[columnIndex][side].index)
}

/** Whether the cells of `side` can change the plan, so that even rows that `--where` excludes must be hashed. */
export function isInferringTypes(plan: Plan, side: Side): boolean {
  return plan.columns.some((column) => dependsOnObservedFlags(column[side]))
}
