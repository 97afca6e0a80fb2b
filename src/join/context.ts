// The context and settings that a command passes to the stages of a query.

import type { VennError } from '../api/errors.ts'
import { sumNumbers } from '../api/numbers.ts'
import type { DiffOptions, DuplicateMode, ReadOptions } from '../api/options.ts'
import type { SnapshotId } from '../api/results.ts'
import { SIDES, type Side, type Sides } from '../api/sides.ts'
import type { Dataset } from '../formats/dataset/dataset.ts'
import type { AnyTable } from '../formats/reader.ts'
import type { BaselineRule } from '../plan/baseline-rule.ts'
import type { ComparisonOptions } from '../plan/comparison-options.ts'
import { mergeObservedFlags, type Plan, type PlanInputs, type SelectedColumns } from '../plan/plan.ts'
import type { RunContext } from '../runtime/context.ts'
import type { MemoryRegion } from '../runtime/memory-region.ts'
import type { PartitionScheme } from '../runtime/partitioned-buffer.ts'
import type { RecordSource } from './records.ts'

/** The validated options of a query, with defaults applied. */
export interface QuerySettings extends DiffOptions {
  /** Empty for a keyless diff, and until a key is inferred. */
  readonly key: readonly string[]
  readonly isKeyInferred?: true
  readonly by: readonly string[]
  readonly onDup: DuplicateMode
  readonly limit: number
  readonly readOptions: Sides<ReadOptions>
  readonly comparison: ComparisonOptions
  /** The AES key of the one-way function, set when a baseline of format 2 is saved or read. */
  readonly oneWayKey?: Uint8Array
}

/** A left side that has records but no rows to read: a baseline, or the empty side that a snapshot is taken against. */
export interface RecordedSide {
  /** Its columns, and no files. */
  readonly dataset: Dataset
  readonly rowCount: number
  /** Set for the empty side, which takes the right side's columns. */
  readonly isPlaceholder?: boolean
  /** The seed of its hashes, and the rule that each of its columns was hashed under. */
  readonly seed?: number
  readonly rules?: readonly (BaselineRule | undefined)[]
  /** Metadata of the input that was recorded. */
  readonly origin?: {
    readonly isKeyInferred?: boolean
    readonly snapshot?: SnapshotId
    readonly droppedRowCount: number
    readonly nonNullColumnNames: readonly string[]
  }
  loadRecords(context: QueryContext, scheme: PartitionScheme, region: MemoryRegion): Promise<RecordSource>
}

export interface QueryContext extends RunContext {
  readonly settings: QuerySettings
  readonly datasets: Sides<Dataset>
  readonly tables: Sides<AnyTable>
  readonly recordedLeft?: RecordedSide
  /** Makes these columns of remote Parquet files readable by jobs, in the first `maxSplitCount` splits. */
  downloadColumns(columns: readonly Partial<Sides<{ readonly index: number }>>[], maxSplitCount?: number): Promise<void>
  /** Opens readers on the workers that were started after the tables were opened. */
  openReaders(): Promise<void>
}

/** Returns the sides that have rows to read. */
export function getScannedSides({ recordedLeft }: QueryContext): readonly Side[] {
  return recordedLeft ? ['right'] : SIDES
}

/** The counts and flags that every scan of a side returns. */
export interface ScanTotals {
  readonly rowCount: number
  readonly skippedRowCount: number
  /** The `ObservedTypeFlags` of each column of the plan. */
  readonly observedFlags: readonly number[]
  /** Whether the scan stopped at a column that a sampled schema lacks. */
  readonly isSchemaIncomplete: boolean
}

export function mergeScanTotals(partials: readonly ScanTotals[]): ScanTotals {
  return {
    rowCount: sumNumbers(partials.map(({ rowCount }) => rowCount)),
    skippedRowCount: sumNumbers(partials.map(({ skippedRowCount }) => skippedRowCount)),
    observedFlags: mergeObservedFlags(partials.map(({ observedFlags }) => observedFlags)),
    isSchemaIncomplete: partials.some(({ isSchemaIncomplete }) => isSchemaIncomplete),
  }
}

/** The scans of both sides, under a plan that all their rows confirm. */
export interface CompletedScan<Scan extends ScanTotals = ScanTotals> {
  readonly plan: Plan
  readonly planInputs: PlanInputs
  readonly sides: Sides<Scan>
  readonly passCount: number
}

/** The reason why an attempt must be restarted. */
export type Restart =
  | { readonly kind: 'undiscoveredColumns' }
  | { readonly kind: 'planChanged'; readonly planInputs: PlanInputs }
  | { readonly kind: 'hashCollision'; readonly planInputs: PlanInputs }
  | { readonly kind: 'duplicateKeys'; readonly error: VennError }
  | { readonly kind: 'fractionalKey' }

export type AttemptOutcome<Result> = { readonly kind: 'done'; readonly result: Result } | Restart

/** One execution of a command under one plan. The attempt owns the memory of its scans. */
export interface Attempt<Scan extends ScanTotals, Result> extends Partial<Disposable> {
  /** Called for the left side, and then for the right. */
  scanSide(side: Side): Promise<Scan>
  finishAttempt(scan: CompletedScan<Scan>): Promise<AttemptOutcome<Result>>
}

export type AttemptFactory<Context, Scan extends ScanTotals, Result> = (
  context: Context,
  plan: Plan,
  columns: SelectedColumns,
) => Attempt<Scan, Result>
