// The bridge from the sum of a column on the left side to its sum on the right.
import type { ColumnTotal } from '../api/results.ts'
import { mapSides, SIDES, type Side, type Sides } from '../api/sides.ts'
import type { SideSurvey } from '../join/survey.ts'
import { ParseType } from '../kernel/assembly/constants.ts'
import { addDecimals, formatDecimal, negateDecimal, subtractDecimals } from '../kernel/decimal.ts'
import { getValueParseType, type Plan, type PlanInputs } from '../plan/plan.ts'
import { addSums, ColumnSummer, type ColumnSums, listSummedColumns } from '../plan/profile/sums.ts'
import type { Batch } from '../table/batch.ts'
import type { ChangeSink, SinkContext } from './sink.ts'

/** Sums the removed rows on the left, and the added rows on the right. */
export class TotalsSink implements ChangeSink<Sides<ColumnSums>> {
  private readonly summers: Sides<ColumnSummer>

  constructor(
    private readonly context: SinkContext,
    _isEnabled: true,
  ) {
    this.summers = mapSides((side) => new ColumnSummer(context, context.plan, side))
  }

  consumeUnmatchedRows(side: Side, batch: Batch, copyCounts: readonly number[]): void {
    for (const [copyCount, rows] of Map.groupBy(copyCounts.keys(), (row) => copyCounts[row]))
      this.summers[side].addBatch(batch, { rows: this.context.arena.allocU32s(rows), count: rows.length }, copyCount)
  }

  finishPartial(): Sides<ColumnSums> {
    return mapSides((side) => this.summers[side].sums)
  }
}

/** `changed` is what the unmatched rows leave of the net difference, so the bridge holds under tolerances too. */
export function buildColumnTotals(
  plan: Plan,
  planInputs: PlanInputs,
  surveys: Sides<SideSurvey>,
  partials: readonly Sides<ColumnSums>[],
): Record<string, ColumnTotal> {
  const unmatchedSums = mapSides((side) =>
    addSums(
      plan,
      partials.map((partial) => partial[side]),
    ),
  )
  const entries = listSummedColumns(plan).flatMap((column, index): [string, ColumnTotal][] => {
    const [left, right, removed, added] = [
      ...SIDES.map((side) => surveys[side].sums),
      unmatchedSums.left,
      unmatchedSums.right,
    ].map((sums) => sums[index])
    const isNumeric = SIDES.some((side) => getValueParseType(planInputs, plan, column, side) === ParseType.Number)
    if (!isNumeric || !left || !right || !removed || !added) return []
    const net = subtractDecimals(right, left)
    const total = {
      left: formatDecimal(left),
      added: formatDecimal(added),
      removed: formatDecimal(negateDecimal(removed)),
      changed: formatDecimal(addDecimals(subtractDecimals(net, added), removed)),
      net: formatDecimal(net),
      right: formatDecimal(right),
    }
    return [[plan.columns[column].name, total]]
  })
  return Object.fromEntries(entries)
}
