// The contract between the second pass and its sinks. Each thread has its own instance of a sink, and the main thread
// merges their partial results.

import type { Side, Sides } from '../api/sides.ts'
import type { JoinResult } from '../join/join.ts'
import type { RowCache } from '../join/rows/early-materialization.ts'
import type { FetchedRows } from '../join/rows/fetch-rows.ts'
import type { ValueRows } from '../join/rows/value-rows.ts'
import type { SideSurvey } from '../join/survey.ts'
import type { Address } from '../kernel/kernel.ts'
import type { Plan, PlanInputs } from '../plan/plan.ts'
import type { WorkerContext } from '../runtime/job.ts'
import type { SpillableHeap } from '../runtime/spillable-heap.ts'
import type { Batch } from '../table/batch.ts'
import type { ChangeBitmaps } from './groups/bitmaps.ts'

export interface SinkContext extends WorkerContext {
  readonly plan: Plan
  /** Holds the values of all changed rows until the pass ends. */
  readonly heap: SpillableHeap
}

export interface ColumnChange {
  /** An index in the plan. */
  readonly column: number
  /** A u64 for each row: its cell's right hash minus the left, or 0 if the cell is within tolerance. */
  readonly differences: Address
  /** The offset of the right cell's hash in each row. */
  readonly hashOffset: number
  /** The number of rows of the batch in which the column changed. */
  readonly rowCount: number
}

/** Changed rows of one left split, after their comparison. It is valid until `consumeChanges` returns. */
export interface ChangeBatch extends Omit<FetchedRows, 'openSplit'> {
  readonly changes: readonly ColumnChange[]
  /** A u64 for each row. */
  readonly keyHashes: Address
  readonly groups: ChangeBitmaps
  /** Absent for the rows outside the sample. The left side has at least the columns in `changes`. */
  readonly values?: Sides<ValueRows>
  selectChangedRows(change: ColumnChange): Uint32Array
  /** Adds the keys and all remaining columns to `values.left`. */
  materializeLeftColumns(): void
}

export interface ChangeSink<Partial> {
  /** Receives removed rows from the left and added rows from the right. Each represents `copyCounts[row]` rows. */
  consumeUnmatchedRows?(side: Side, batch: Batch, copyCounts: readonly number[]): void
  /** Receives the right side of changed rows, before they are compared. */
  consumeRightRows?(batch: Batch): void
  consumeChanges?(batch: ChangeBatch): void
  finishPartial(): Partial
}

/** The outputs of the first pass that the second pass reads. */
export interface SecondPassInputs {
  readonly plan: Plan
  readonly planInputs: PlanInputs
  readonly result: JoinResult
  /** Whether `result` has passed the tolerance filter, so that its digest of the changed rows is out of date. */
  readonly isFiltered: boolean
  /** Present under `--explain-all`. */
  readonly surveys?: Sides<SideSurvey>
  /** The number of left rows that were read and have a right row with the same key. */
  readonly matchedRowCount: number
  readonly cache?: RowCache
}
