import type { DiffOptions } from '../api/options.ts'
import type { DifferingRow, DiffResult } from '../api/results.ts'
import type { Sides } from '../api/sides.ts'
import { createChangedRowLayout } from '../changes/comparison.ts'
import { getExportFormat } from '../changes/export/layout.ts'
import { createFileTarget, type ExportTarget } from '../changes/export/sink.ts'
import { runSecondPass } from '../changes/second-pass.ts'
import { applyTolerances } from '../changes/tolerance/filter.ts'
import type { Input } from '../io/input.ts'
import { writeAtomically } from '../io/output.ts'
import type { Attempt, CompletedScan } from '../join/context.ts'
import { FirstPass } from '../join/first-pass.ts'
import type { JoinResult } from '../join/join.ts'
import type { ScannedSide } from '../join/scan.ts'
import { rejectSkippedDuplicates } from '../lake/diff/skipped-duplicates.ts'
import { getColumnIndices, type Plan, type SelectedColumns } from '../plan/plan.ts'
import { getColumnTolerances } from '../plan/tolerance-columns.ts'
import type { Tuning } from '../runtime/context.ts'
import type { PartitionedBuffer } from '../runtime/partitioned-buffer.ts'
import { closePipe, createSharedPipe, readLines, type SharedPipe } from '../runtime/shared-pipe.ts'
import type { SessionRun } from './engine.ts'
import { InputResolver } from './input-resolver.ts'
import { type CommandContext, reportRunFacts, runQuery } from './query.ts'
import { buildDiffResult } from './result.ts'
import { diffTableSchemas } from './schema.ts'
import { Session } from './session.ts'
import { parseSettings, type Settings } from './settings.ts'

/** Searches the skipped lake files for added keys, applies the tolerances, and runs the second pass. */
async function analyzeJoin(
  context: CommandContext,
  scan: CompletedScan<ScannedSide>,
  joinResult: JoinResult,
  { cache, aligned, surveys: { left, right } }: FirstPass,
  exportTarget?: ExportTarget,
): Promise<DiffResult> {
  const { plan, planInputs } = scan
  if (mustSearchSkippedFiles(context) && joinResult.unmatched.right.count > 0)
    await rejectSkippedDuplicates(context, context.lakes, scan, joinResult.unmatchedRows.right as PartitionedBuffer)
  const columnTolerances = getColumnTolerances(planInputs, plan)
  const toleranceResult = await applyTolerances(context, plan, joinResult, columnTolerances)
  using _ = toleranceResult?.lease
  const result = { ...joinResult, ...toleranceResult?.filtered }
  const matchedRowCount = scan.sides.left.rowCount - result.droppedCounts.left - result.unmatched.left.count
  const surveys = left && right && { left, right }
  const inputs = { plan, planInputs, result, isFiltered: Boolean(toleranceResult), matchedRowCount, cache, surveys }
  const { details, flagHints, cachedRowCount, changeDigest } = await runSecondPass(context, inputs, exportTarget)
  const schema = await diffTableSchemas(context)
  // An export replaces its destination as soon as this returns.
  if (exportTarget) context.inputs.assertUnchanged()
  reportRunFacts(context, scan, { earlyMaterializedRows: cachedRowCount, skippedBytes: aligned?.skippedBytes ?? 0 })
  const tolerances = { columns: columnTolerances, rowCount: joinResult.changed.count - result.changed.count }
  return buildDiffResult(
    context,
    scan,
    { ...result, digests: { ...result.digests, changed: changeDigest } },
    { ...schema, notes: [...flagHints, ...schema.notes] },
    details,
    tolerances,
  )
}

function mustSearchSkippedFiles({ settings, lakes }: CommandContext): boolean {
  return lakes.skipped.commonRows.length > 0 && settings.key.length > 0 && !settings.assumeUnique
}

/** Returns the columns whose values the second pass reads in every changed row, even if they are unchanged. */
function listRequiredColumns(
  { settings }: CommandContext,
  plan: Plan,
  { groupByIndices }: SelectedColumns,
): readonly number[] {
  return settings.exportFormat ? getColumnIndices(plan, 'value') : groupByIndices
}

function createDiffAttempt(
  context: CommandContext,
  plan: Plan,
  columns: SelectedColumns,
  pipe?: SharedPipe,
): Attempt<ScannedSide, DiffResult> {
  const { summary, key, by, comparison, output, exportFormat, explainAll } = context.settings
  const hasTolerances = comparison.tolerances.length > 0
  const changedRowLayout =
    !summary && key.length > 0 ? createChangedRowLayout(plan, hasTolerances, exportFormat) : undefined
  const pass = new FirstPass(context, plan, {
    changedRowLayout,
    hasSurveys: explainAll,
    skipping: { requiredColumns: listRequiredColumns(context, plan, columns) },
  })
  const readsRows = !summary || by.length > 0
  const outputs = {
    pairs: readsRows || hasTolerances,
    left: readsRows,
    right: readsRows || mustSearchSkippedFiles(context),
  }
  return {
    scanSide: (side) => pass.scanSide(side),
    async finishAttempt(scan) {
      const outcome = await pass.joinSides(scan, outputs)
      if (outcome.kind !== 'done') return outcome
      const analyze = (target?: ExportTarget): Promise<DiffResult> =>
        analyzeJoin(context, scan, outcome.result, pass, target)
      const result =
        output === undefined
          ? await analyze(pipe && { format: 'rows', pipe })
          : await writeAtomically(output, (file) => analyze(createFileTarget(getExportFormat(output), file)))
      return { kind: 'done', result }
    },
    [Symbol.dispose]: () => pass[Symbol.dispose](),
  }
}

/** With a `pipe`, each differing row is written there as a line of JSON. */
export async function diffInputs(
  run: SessionRun,
  sides: Sides<Input>,
  settings: Settings,
  pipe?: SharedPipe,
): Promise<DiffResult> {
  // The main thread reads the pipe, so it cannot be the one that blocks on it.
  if (pipe) run.workers.startWorkers(1)
  const resolver = await InputResolver.start(run, sides, settings)
  return runQuery(resolver, (context, plan, columns) => createDiffAttempt(context, plan, columns, pipe))
}

export async function runDiff(
  session: Session,
  sides: Sides<Input>,
  options: DiffOptions,
  pipe?: SharedPipe,
): Promise<DiffResult> {
  const settings = { ...parseSettings(options), ...(pipe && { exportFormat: 'rows' as const }) }
  return session.run(settings, (run) => diffInputs(run, sides, settings, pipe))
}

/** Yields rows while the diff runs. The diff blocks until rows are consumed, and is aborted if the generator closes. */
export async function* streamDifferingRows(
  sides: Sides<Input>,
  options: DiffOptions,
  tuning?: Tuning,
): AsyncGenerator<DifferingRow, DiffResult> {
  await using session = new Session(tuning, { isSingleUse: true })
  const pipe = createSharedPipe()
  const controller = new AbortController()
  const signal = options.signal ? AbortSignal.any([options.signal, controller.signal]) : controller.signal
  const resultPromise = runDiff(session, sides, { ...options, summary: false, output: undefined, signal }, pipe)
  resultPromise.catch(() => {}).then(() => closePipe(pipe))
  try {
    for await (const lines of readLines(pipe)) {
      // A generator that is abandoned here must not keep the process alive.
      session.setReferenced(false)
      for (const line of lines) yield JSON.parse(line)
      session.setReferenced(true)
    }
    return await resultPromise
  } finally {
    session.setReferenced(true)
    controller.abort()
  }
}
