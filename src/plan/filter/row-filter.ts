import type { Side } from '../../api/sides.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { Batch } from '../../table/batch.ts'
import type { SelectionVector } from '../hash/row-hasher.ts'
import type { Plan, PlannedCondition } from '../plan.ts'
import { ConditionEvaluator } from './condition-evaluator.ts'

export function createConditionEvaluator(
  arena: Arena,
  { columns }: Plan,
  side: Side,
  condition: PlannedCondition,
): ConditionEvaluator {
  return new ConditionEvaluator(
    arena,
    condition,
    columns[condition.columnIndex][side],
    condition.operandParseTypes[side],
  )
}

/** Selects the rows of one side that satisfy all of a plan's conditions. */
export class RowFilter {
  private readonly evaluators: readonly ConditionEvaluator[]

  constructor(
    private readonly arena: Arena,
    private readonly plan: Plan,
    side: Side,
  ) {
    this.evaluators = plan.conditions.map((condition) => createConditionEvaluator(arena, plan, side, condition))
  }

  /** The `ObservedTypeFlags` bits of each column of the plan. */
  get observedFlags(): number[] {
    const observedFlags = this.plan.columns.map(() => 0)
    for (const [index, { columnIndex }] of this.plan.conditions.entries())
      observedFlags[columnIndex] |= this.evaluators[index].hasher.observedFlags
    return observedFlags
  }

  /** Returns undefined if all rows match. The selection vector is valid in the arena's current scope. */
  selectRows(batch: Batch): SelectionVector | undefined {
    if (this.evaluators.length === 0) return undefined
    const { arena } = this
    const [excludedFlags, rows] = [arena.allocZeroed(batch.rowCount), arena.alloc(batch.rowCount * 4)]
    for (const evaluator of this.evaluators) evaluator.markExcludedRows(batch, excludedFlags)
    const count = arena.kernel.call.selectIncludedRows(excludedFlags, batch.rowCount, rows)
    return count < batch.rowCount ? { excludedFlags, rows, count } : undefined
  }
}
