// Converts the predicates that a search has found to text, and plans that text as `--where` does.
import { VennError } from '../../api/errors.ts'
import { SIDES, type Side } from '../../api/sides.ts'
import type { QueryContext } from '../../join/context.ts'
import { fetchCells } from '../../join/rows/fetch-cells.ts'
import { PRIORITY_BITS } from '../../kernel/assembly/constants.ts'
import { createFilterRule, createOperandRule, hashText } from '../../plan/filter/operand.ts'
import { validateConditions } from '../../plan/filter/validation.ts'
import { createPlan, getValueParseType, type PlannedCondition, selectPlanColumn } from '../../plan/plan.ts'
import { parseWhere } from '../../plan/where.ts'
import type { SecondPassInputs } from '../sink.ts'
import { type ConditionSpellings, formatConditions, requiresText } from './conditions.ts'
import type { CountedPredicate } from './count.ts'
import type { Feature } from './features.ts'
import type { LabeledRow } from './sample.ts'
import type { FoundPredicate } from './targets.ts'

const MAX_OPERAND_LENGTH = 200

interface PlannedPredicates {
  readonly conditions: readonly PlannedCondition[]
  /** Each spelling of each predicate. */
  readonly predicates: readonly (CountedPredicate & { readonly where: string })[]
}

/** Returns every choice of one alternative for each condition, the simplest first. */
function listCombinations(conditions: readonly ConditionSpellings[]): string[][] {
  return conditions.reduce(
    (combinations: string[][], { alternatives }) =>
      combinations.flatMap((texts) => alternatives.map((text) => [...texts, text])),
    [[]],
  )
}

/** Returns undefined if `--where` would reject the condition `text` on `column`. */
function planCondition(
  { arena }: QueryContext,
  { planInputs }: SecondPassInputs,
  column: number,
  text: string,
): PlannedCondition | undefined {
  try {
    const columnInputs = {
      ...selectPlanColumn(planInputs, column),
      conditions: [{ ...parseWhere(text)[0], column: 0 }],
    }
    const columnPlan = createPlan(columnInputs)
    validateConditions(arena, columnPlan, columnInputs, SIDES, true)
    return { ...columnPlan.conditions[0], columnIndex: column }
  } catch (error) {
    if (error instanceof VennError) return undefined
    throw error
  }
}

/** Returns the values of `predicate` whose operands are the texts of cells. */
function listTextValues({ terms }: FoundPredicate): [feature: Feature, code: number][] {
  return terms.flatMap(({ feature, ...term }) =>
    term.kind === 'list'
      ? term.codes.filter((code) => requiresText(feature, code)).map((code): [Feature, number] => [feature, code])
      : [],
  )
}

/** Leaves out a predicate that needs a value which no operand can spell, such as text that is not UTF-8. */
async function spellPredicates(
  context: QueryContext,
  { plan, planInputs }: SecondPassInputs,
  side: Side,
  sample: readonly LabeledRow[],
  predicates: readonly FoundPredicate[],
): Promise<{ label: number; conditions: ConditionSpellings[] }[]> {
  const getRowId = ({ codes }: Feature, code: number): number => sample[codes.indexOf(code)].rowId
  const requests = predicates
    .flatMap(listTextValues)
    .map(([feature, code]) => ({ rowId: getRowId(feature, code), columns: [feature.column] }))
  using cells = await fetchCells(context, plan, { [side]: requests })
  const getText = (feature: Feature, code: number): string =>
    cells.getAbridgedText(side, getRowId(feature, code), feature.column) ?? ''
  const canSpell = ([feature, code]: [Feature, number]): boolean => {
    const { column, isOrdered, values } = feature
    const rule = createOperandRule(
      createFilterRule(plan.columns[column][side]),
      getValueParseType(planInputs, plan, column, side),
    )
    const text = getText(feature, code)
    return (
      text.length <= MAX_OPERAND_LENGTH &&
      (isOrdered || Number(hashText(context.arena, rule, text) >> BigInt(64 - PRIORITY_BITS)) === values[code])
    )
  }
  return predicates
    .filter((predicate) => listTextValues(predicate).every(canSpell))
    .map((predicate) => ({ label: predicate.label, conditions: formatConditions(plan, predicate, getText) }))
}

export async function planPredicates(
  context: QueryContext,
  inputs: SecondPassInputs,
  side: Side,
  sample: readonly LabeledRow[],
  found: readonly FoundPredicate[],
): Promise<PlannedPredicates> {
  const spelledPredicates = await spellPredicates(context, inputs, side, sample, found)
  const conditionsByText = new Map<string, PlannedCondition>()
  for (const { column, alternatives } of spelledPredicates.flatMap(({ conditions }) => conditions)) {
    for (const text of alternatives) {
      const condition = conditionsByText.get(text) ?? planCondition(context, inputs, column, text)
      if (condition) conditionsByText.set(text, condition)
    }
  }
  const texts = [...conditionsByText.keys()]
  const predicates = spelledPredicates.flatMap(({ label, conditions }) =>
    listCombinations(conditions)
      .filter((combination) => combination.every((text) => conditionsByText.has(text)))
      .map((combination) => ({
        label,
        where: combination.join(' AND '),
        conditionIndices: combination.map((text) => texts.indexOf(text)),
      })),
  )
  return { conditions: [...conditionsByText.values()], predicates }
}
