// Opens the resolved inputs as tables on every thread, and runs a command's attempts on them.

import { VennError } from '../api/errors.ts'
import { MAX_COLUMN_COUNT } from '../api/limits.ts'
import type { RunFacts } from '../api/results.ts'
import { mapSides, SIDES, type Side, type Sides } from '../api/sides.ts'
import { validateExampleLimit } from '../changes/examples.ts'
import type { Dataset } from '../formats/dataset/dataset.ts'
import type { AnyTable } from '../formats/reader.ts'
import type { AttemptFactory, CompletedScan, QueryContext, ScanTotals } from '../join/context.ts'
import type { RecordSource } from '../join/records.ts'
import { type RestartHooks, runWithRestarts } from '../join/restart-loop.ts'
import type { LakeInputs } from '../lake/diff/lake-inputs.ts'
import { createReader } from '../lake/scan/table-reader.ts'
import { ColumnSelector } from '../plan/column-selection.ts'
import type { SelectedColumns } from '../plan/plan.ts'
import type { Job, WorkerContext } from '../runtime/job.ts'
import { getSpilledBytes } from '../runtime/partitioned-buffer.ts'
import { downloadColumns } from '../table/download.ts'
import { getReader, setReaders } from '../table/table.ts'
import { type InputResolver, trackDownload } from './input-resolver.ts'
import type { Settings } from './settings.ts'
import { createTables, extendSampledSchemas } from './side-tables.ts'

export interface CommandContext extends QueryContext {
  readonly settings: Settings
  readonly lakes: LakeInputs
  readonly commits: InputResolver['commits']
}

function openReaders(context: Pick<WorkerContext, 'readerArena'>, tables: Sides<AnyTable>): void {
  context.readerArena.setExtraCapacity(Math.max(tables.left.extraBytes, tables.right.extraBytes))
  setReaders(
    context,
    mapSides((side) => createReader(context.readerArena, tables[side])),
  )
}

export const openReadersJob: Job<Sides<AnyTable>> = {
  name: 'openReaders',
  countTasks: () => 0,
  runTasks: openReaders,
  mergeResults: () => {},
}

/** Returns the columns that a sampled schema lacks, in the order of the splits that first have them. */
export const discoverColumnsJob: Job<
  { side: Side; splitCount: number },
  [name: string, splitIndex: number][],
  string[]
> = {
  name: 'discoverColumns',
  countTasks: ({ splitCount }) => splitCount,
  runTasks(context, { side }, splitIndices) {
    const firstSplitIndices = new Map<string, number>()
    for (const splitIndex of splitIndices) {
      for (const name of getReader(context, side).openSplit(splitIndex).readAll().undiscoveredColumns ?? [])
        firstSplitIndices.getOrInsert(name, splitIndex)
      if (firstSplitIndices.size > MAX_COLUMN_COUNT) break
    }
    return [...firstSplitIndices]
  },
  mergeResults: (partials) =>
    partials
      .flat()
      .sort(([, a], [, b]) => a - b)
      .map(([name]) => name),
}

async function createContext(
  resolver: InputResolver,
  datasets: Sides<Dataset>,
  tables: Sides<AnyTable>,
): Promise<CommandContext> {
  const { run, settings, lakes, recordedLeft, commits } = resolver
  const context: CommandContext = {
    ...run,
    settings,
    lakes,
    commits,
    recordedLeft,
    datasets,
    tables,
    openReaders: () => run.workers.runJob(openReadersJob, tables),
    async downloadColumns(columns, maxSplitCount = Number.POSITIVE_INFINITY) {
      if (!run.inputs.remoteCache.isUsed) return
      const downloadSplits = (splitCount: number): Promise<unknown> =>
        Promise.all(
          SIDES.map((side) => {
            const indices = columns.flatMap((column) => column[side]?.index ?? [])
            return downloadColumns(
              run.inputs.remoteCache,
              getReader(run, side),
              Math.min(tables[side].splitCount, splitCount),
              indices,
            )
          }),
        )
      // The main thread samples the first split. The workers read the others as they arrive.
      const isOverlapped = run.workers.workerCount > 0 && maxSplitCount > 1
      await trackDownload(run, downloadSplits(isOverlapped ? 1 : maxSplitCount))
      if (isOverlapped) run.inputs.remoteCache.continueInBackground(downloadSplits(maxSplitCount))
      // A worker's copy of a remote file lacks the extents that were requested after its reader was opened.
      await context.openReaders()
    },
  }
  setReaders(
    run,
    mapSides((side) => createReader(run.readerArena, tables[side])),
  )
  await context.openReaders()
  return context
}

export async function openTables(resolver: InputResolver, maySkip: boolean): Promise<CommandContext> {
  const datasets = await resolver.resolveWhole(maySkip)
  const tables = createTables(datasets, resolver)
  await resolver.run.applyBudget([tables.left, tables.right], resolver.lakes.dataFileCount)
  return createContext(resolver, datasets, tables)
}

function isSampled(tables: Sides<AnyTable>): boolean {
  return SIDES.some((side) => tables[side].isSampled)
}

/** Reads each sampled side to its end, and opens it with all its columns. Returns undefined if neither is sampled. */
export async function discoverColumns(
  resolver: InputResolver,
  context: CommandContext,
): Promise<CommandContext | undefined> {
  const { workers, tables, settings } = context
  if (!isSampled(tables)) return undefined
  const datasets = { ...context.datasets }
  for (const side of SIDES.filter((name) => tables[name].isSampled))
    datasets[side] = extendSampledSchemas(
      datasets[side],
      await workers.runJob(discoverColumnsJob, { side, splitCount: tables[side].splitCount }),
    )
  return { ...(await createContext(resolver, datasets, createTables(datasets, resolver))), settings }
}

/** Returns undefined if a column named in `settings` is missing, but could still appear after the sampled rows. */
function trySelectColumns(tables: Sides<AnyTable>, settings: Settings): SelectedColumns | undefined {
  try {
    const selector = new ColumnSelector(tables, settings)
    for (const { column } of settings.budgets)
      if (column !== undefined) selector.requireValueColumn('--max-diff', column)
    const columns = selector.selectColumns()
    validateExampleLimit(settings.limit, tables, columns.shared.length)
    return columns
  } catch (error) {
    if (error instanceof VennError && isSampled(tables)) return undefined
    throw error
  }
}

/** `settings` are those of the attempts, if they differ from those that the inputs were resolved with. */
export async function runQuery<Scan extends ScanTotals, Result extends { readonly notices: string[] }>(
  resolver: InputResolver,
  createAttempt: AttemptFactory<CommandContext, Scan, Result>,
  settings = resolver.settings,
): Promise<Result> {
  // Rejects a mistyped column name before the remaining data is decompressed.
  const preview = await resolver.resolvePreview()
  if (preview) trySelectColumns(createTables(preview, resolver), resolver.settings)
  const hooks: RestartHooks<CommandContext> = {
    selectColumns(context) {
      const columns = trySelectColumns(context.tables, resolver.settings)
      return context.settings === resolver.settings
        ? columns
        : columns && trySelectColumns(context.tables, context.settings)
    },
    discoverColumns: (context) => discoverColumns(resolver, context),
  }
  const { result, keyNotice } = await runWithRestarts(
    { ...(await openTables(resolver, true)), settings },
    hooks,
    createAttempt,
  )
  resolver.run.inputs.assertUnchanged()
  return keyNotice ? { ...result, notices: [keyNotice, ...result.notices] } : result
}

export function reportRunFacts(
  { settings, workers, inputs }: CommandContext,
  { sides, passCount }: CompletedScan<ScanTotals & { readonly records?: RecordSource }>,
  savedWork: Pick<RunFacts, 'earlyMaterializedRows' | 'skippedBytes'> = { earlyMaterializedRows: 0, skippedBytes: 0 },
): void {
  const buffers = SIDES.flatMap((side) => sides[side].records ?? []).filter((records) => 'segments' in records)
  settings.onFinish?.({
    threads: workers.threadCount,
    passes: passCount,
    spilledBytes: getSpilledBytes(buffers),
    downloadedBytes: inputs.remoteCache.byteCounts.received,
    ...savedWork,
  })
}
