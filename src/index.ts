// The library API. It never prints and never exits: a diff that reaches no verdict rejects with a `VennError`.
import type {
  AccessOptions,
  DiffOptions,
  ResultFormat,
  SchemaOptions,
  SnapshotOptions,
  Source,
  StatsOptions,
  TablesOptions,
} from './api/options.ts'
import type {
  AnyResult,
  BaselineResult,
  DifferingRow,
  DiffResult,
  History,
  SchemaResult,
  SnapshotResult,
  StatsResult,
  TablesResult,
} from './api/results.ts'
import { runAgainst } from './commands/against.ts'
import { runDiff, streamDifferingRows } from './commands/diff.ts'
import { runHistory } from './commands/history.ts'
import { runSchemaDiff } from './commands/schema.ts'
import { withSession } from './commands/session.ts'
import { runSnapshot } from './commands/snapshot.ts'
import { createInput, createInputs } from './commands/sources.ts'
import { runStats } from './commands/stats/stats.ts'
import { runTables } from './commands/tables/tables.ts'
import { renderReport } from './report/render.ts'
import { createRenderOptions } from './report/render-options.ts'

export { type ErrorCode, VennError } from './api/errors.ts'
export type {
  AccessOptions,
  ArrowTable,
  CatalogSettings,
  CommandSource,
  DiffOptions,
  DuplicateMode,
  ForcedType,
  Progress,
  ReadOptions,
  ResultFormat,
  SchemaOptions,
  SideOptions,
  SnapshotOptions,
  Source,
  StatsOptions,
  StoreOptions,
  TablesOptions,
} from './api/options.ts'
export type {
  AnyResult,
  BaselineResult,
  Breakdown,
  BudgetUse,
  Cause,
  CauseKind,
  Cells,
  Change,
  ChangeExample,
  ChangeGroup,
  ColumnStats,
  ColumnTotal,
  Commit,
  ComparedSide,
  ComparisonScope,
  DifferingRow,
  DiffResult,
  Failure,
  Group,
  GroupCause,
  History,
  KeyHint,
  RowExample,
  RunFacts,
  SchemaDiff,
  SchemaResult,
  Segment,
  SnapshotId,
  SnapshotResult,
  Statistic,
  StatsResult,
  TableOutcome,
  TablesResult,
} from './api/results.ts'

/** Finds the rows that were added, removed or changed from `left` to `right`, and the columns that changed. */
export async function diff(left: Source, right: Source, options: DiffOptions = {}): Promise<DiffResult> {
  return withSession((session) => runDiff(session, createInputs(left, right), options))
}

/** Yields every row that differs, in no particular order. The generator returns the result of the diff. */
export function differingRows(
  left: Source,
  right: Source,
  options: Omit<DiffOptions, 'summary' | 'output'> = {},
): AsyncGenerator<DifferingRow, DiffResult> {
  return streamDifferingRows(createInputs(left, right), options)
}

/** Compares the statistics of the shared columns. No key is needed. */
export async function stats(left: Source, right: Source, options: StatsOptions = {}): Promise<StatsResult> {
  return withSession((session) => runStats(session, createInputs(left, right), options))
}

/** Saves a baseline of `input`, at 16 bytes per row, for a later `diffBaseline`. */
export async function snapshot(input: Source, options: SnapshotOptions): Promise<SnapshotResult> {
  return withSession((session) => runSnapshot(session, createInput(input, 'right'), options))
}

/** Like `diff`, with `baseline` as the left side. The key and the options that affect hashes come from `baseline`. */
export async function diffBaseline(
  baseline: string,
  input: Source,
  options: DiffOptions = {},
): Promise<BaselineResult> {
  return withSession((session) =>
    runAgainst(session, createInput(baseline, 'left'), createInput(input, 'right'), options),
  )
}

/** Compares the two inputs' columns and declared types. */
export async function diffSchemas(left: Source, right: Source, options: SchemaOptions = {}): Promise<SchemaResult> {
  return withSession((session) => runSchemaDiff(session, createInputs(left, right), options))
}

/** Compares the tables of two directories, or of `options.config`. One table's error does not stop the others. */
export function diffTables(left: string, right: string, options?: TablesOptions): Promise<TablesResult>
export function diffTables(options: TablesOptions & { readonly config: string }): Promise<TablesResult>
export function diffTables(
  left: string | TablesOptions,
  right?: string,
  options: TablesOptions = {},
): Promise<TablesResult> {
  return typeof left === 'string'
    ? runTables({ left, right: right as string }, options)
    : runTables(undefined, left ?? {})
}

/**
 * Like `diff`, but rejects if the verdict is `different`. The error's message is the report, and its `result` the
 * result.
 */
export async function assertSameRows(left: Source, right: Source, options: DiffOptions = {}): Promise<DiffResult> {
  const result = await diff(left, right, options)
  if (result.verdict !== 'different') return result
  const error = new Error(formatResult(result).trimEnd())
  Error.captureStackTrace(error, assertSameRows)
  // Test runners print an error's enumerable properties.
  throw Object.defineProperty(error, 'result', { value: result })
}

/** Renders the result of any function as the CLI does, without colour. */
export function formatResult(
  result: AnyResult,
  format: ResultFormat = 'human',
  options: { readonly verbose?: boolean } = {},
): string {
  return renderReport(format, result, createRenderOptions(options.verbose))
}

/** Lists the commits of an Iceberg or Delta table. */
export async function history(table: string, options: AccessOptions = {}): Promise<History> {
  return withSession((session) => runHistory(session, table, options))
}
