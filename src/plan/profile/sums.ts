// Exact sums of the numbers in a side's columns.
import type { Side } from '../../api/sides.ts'
import { ParseType } from '../../kernel/assembly/constants.ts'
import { addDecimals, type Decimal, multiplyDecimals, ZERO_DECIMAL } from '../../kernel/decimal.ts'
import type { Batch } from '../../table/batch.ts'
import { isJsonValue } from '../../table/schema.ts'
import { NO_NORMALIZATION } from '../cell-rule.ts'
import type { CellHasher } from '../hash/cell-hasher.ts'
import { getColumnIndices, type Plan } from '../plan.ts'
import { getProfileBytes, readBins } from './bins.ts'
import { mergeWideNumbers } from './profile.ts'
import { createProfileHasher, type ProfileContext, profileCells, type RowSelection } from './profile-cells.ts'

/** A sum for each of `listSummedColumns`. It is undefined if a number's exponent is too large for an exact sum. */
export type ColumnSums = readonly (Decimal | undefined)[]

/** Returns the compared columns that may have numbers. The sum of a masked column would reveal its values. */
export function listSummedColumns(plan: Plan): number[] {
  return getColumnIndices(plan, 'value').filter((column) => {
    const { left, right, mask } = plan.columns[column]
    return !mask && [left, right].every(({ type, parseType }) => parseType === ParseType.Number || isJsonValue(type))
  })
}

export function addSums(plan: Plan, sums: readonly ColumnSums[]): ColumnSums {
  return listSummedColumns(plan).map((_, index) =>
    sums.reduce(
      (total: Decimal | undefined, { [index]: sum }) => total && sum && addDecimals(total, sum),
      ZERO_DECIMAL,
    ),
  )
}

/** Sums the finite numbers of one side as they are stored, whatever `--float-precision` says. */
export class ColumnSummer {
  readonly sums: (Decimal | undefined)[] = []
  /** By index in the side's table: the column's index in `sums`, and its hasher. */
  private readonly columns = new Map<number, [sumIndex: number, hasher: CellHasher]>()

  constructor(
    private readonly context: ProfileContext,
    plan: Plan,
    side: Side,
  ) {
    for (const [sumIndex, column] of listSummedColumns(plan).entries()) {
      const rule = plan.columns[column][side]
      const normalization = { ...NO_NORMALIZATION, flags: rule.normalization.flags }
      this.columns.set(rule.index, [sumIndex, createProfileHasher(context.arena, { ...rule, normalization })])
      this.sums.push(ZERO_DECIMAL)
    }
  }

  /**
   * Returns a batch that adds the selected rows of a column whenever it is read, so that one decoding also serves a
   * hasher.
   */
  teeBatch(batch: Batch, selection?: RowSelection, copyCount = 1): Batch {
    const { arena } = this.context
    const readColumn: Batch['readColumn'] = (index, visit) => {
      const [sumIndex, hasher] = this.columns.get(index) ?? []
      if (sumIndex === undefined || !hasher) return batch.readColumn(index, visit)
      const readAndVisit: Batch['readColumn'] = (_, visitForSum) =>
        batch.readColumn(index, (vector) => {
          visit(vector)
          visitForSum(vector)
        })
      const address = arena.allocZeroed(getProfileBytes(true))
      profileCells(this.context, hasher, address, { ...batch, readColumn: readAndVisit }, selection, true)
      const summary = mergeWideNumbers(arena.kernel, readBins(arena.kernel, address))
      const [total, sum] = [this.sums[sumIndex], summary ? summary.sums?.[0] : ZERO_DECIMAL]
      const factor = { coefficient: BigInt(copyCount), exponent: 0 }
      this.sums[sumIndex] = total && sum && addDecimals(total, multiplyDecimals(sum, factor))
    }
    return { ...batch, readColumn }
  }

  /** Reads and adds those summed columns whose index in the side's table `isIncluded`. */
  addBatch(batch: Batch, selection?: RowSelection, copyCount = 1, isIncluded = (_: number): boolean => true): void {
    const teeBatch = this.teeBatch(batch, selection, copyCount)
    for (const index of this.columns.keys().filter(isIncluded))
      this.context.arena.withScope(() => teeBatch.readColumn(index, () => {}))
  }
}
