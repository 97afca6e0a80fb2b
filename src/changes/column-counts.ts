// The sink that counts changed rows by column, and records which columns changed in each example row.

import { compareAscending, sumNumbers } from '../api/numbers.ts'
import type { Plan } from '../plan/plan.ts'
import { createRowId, groupRowIdsBySplit } from '../table/row-id.ts'
import type { ChangeBatch, ChangeSink, SinkContext } from './sink.ts'

export interface ColumnCounts {
  /** For each column of the plan. */
  readonly changedCounts: readonly number[]
  /** By the left row id of an example row, in the order of the plan. */
  readonly exampleColumns: ReadonlyMap<number, readonly number[]>
}

export class ColumnCountSink implements ChangeSink<ColumnCounts> {
  private readonly changedCounts: number[]
  private readonly exampleColumns = new Map<number, number[]>()
  private readonly exampleOffsets: Map<number, number[]>

  constructor(
    private readonly context: SinkContext,
    { exampleRowIds }: { readonly exampleRowIds: readonly number[] },
  ) {
    this.changedCounts = context.plan.columns.map(() => 0)
    this.exampleOffsets = groupRowIdsBySplit(exampleRowIds)
  }

  consumeChanges({ splitIndex, rowCount, rowOffsets, changes }: ChangeBatch): void {
    const { call, u32, u64 } = this.context.arena.kernel
    for (const change of changes) this.changedCounts[change.column] += change.rowCount
    for (const rowOffset of this.exampleOffsets.get(splitIndex) ?? []) {
      const row = call.findLowerBound(rowOffsets, rowCount, rowOffset)
      if (row === rowCount || u32[rowOffsets / 4 + row] !== rowOffset) continue
      const rowChanges = changes.filter(({ differences }) => u64[differences / 8 + row] !== 0n)
      const columns = rowChanges.map(({ column }) => column).sort(compareAscending)
      this.exampleColumns.set(createRowId(splitIndex, rowOffset), columns)
    }
  }

  finishPartial(): ColumnCounts {
    return { changedCounts: this.changedCounts, exampleColumns: this.exampleColumns }
  }
}

export function mergeColumnCounts(plan: Plan, partials: readonly ColumnCounts[]): ColumnCounts {
  return {
    changedCounts: plan.columns.map((_, column) =>
      sumNumbers(partials.map(({ changedCounts }) => changedCounts[column])),
    ),
    exampleColumns: new Map(partials.flatMap(({ exampleColumns }) => [...exampleColumns])),
  }
}
