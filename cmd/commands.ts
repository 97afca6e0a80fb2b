// The handler of each command: it calls the library with the parsed flags, and prints the result.

import { constants } from 'node:os'
import { createUsageError } from '../src/api/errors.ts'
import { listOptions } from '../src/api/option-table.ts'
import { validateOptions } from '../src/api/validate-options.ts'
import {
  type DiffOptions,
  diff,
  diffBaseline,
  diffSchemas,
  diffTables,
  formatResult,
  history,
  snapshot,
  stats,
  type TablesResult,
} from '../src/index.ts'
import { type ReportResult, renderReport } from '../src/report/render.ts'
import { createRenderOptions } from '../src/report/render-options.ts'
import type { Flags } from './flags.ts'
import { ReportFile } from './report-files.ts'
import { createTerminalOptions, printResult, printRunFacts, stderrProgressBar } from './terminal.ts'

const TERMINATION_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

function raiseSignal(signal: NodeJS.Signals): void {
  // On Windows, a process that signals itself exits with 1, which is a verdict.
  if (process.platform === 'win32') process.exit(128 + constants.signals[signal])
  process.kill(process.pid, signal)
}

/** Runs `task`. If it writes a file, a termination signal aborts `task` first, so that no partial file remains. */
export async function runInterruptibly<Value>(
  { verbose, report = [], format: _format, against: _against, ...flags }: Flags,
  task: (options: DiffOptions) => Promise<Value>,
): Promise<Value> {
  const controller = new AbortController()
  const abortRun = (name: NodeJS.Signals): void => controller.abort(name)
  const handledSignals =
    (flags.output ?? flags.config ?? flags.saveConfig ?? report[0]) !== undefined ? TERMINATION_SIGNALS : []
  const hooks = {
    signal: controller.signal,
    onProgress: stderrProgressBar?.onProgress,
    onFinish: verbose ? printRunFacts : undefined,
  }
  for (const name of handledSignals) process.once(name, abortRun)
  try {
    return await task({ ...flags, ...hooks, wholeRows: verbose, willWrite: report })
  } finally {
    for (const name of handledSignals) process.off(name, abortRun)
    if (controller.signal.aborted) raiseSignal(controller.signal.reason)
  }
}

/** Returns the notices of the run, and the notices and the error of each table. */
function listTableMessages({ tables, notices }: TablesResult): string[] {
  const tableMessages = tables.flatMap(({ name, result, error }) =>
    (result?.notices ?? (error ? [error.message] : [])).map((message) => `${name}: ${message}`),
  )
  return [...notices, ...tableMessages]
}

/** Runs a comparison, writes its reports, and prints its result. */
async function runComparison(
  inputs: readonly string[],
  flags: Flags,
  compare: (options: DiffOptions) => Promise<ReportResult | TablesResult>,
): Promise<void> {
  const { format, verbose, report = [] } = flags
  const files = report.map((path) => new ReportFile(path, inputs))
  // Only the config says which files are inputs, and it is read after the reports are invalidated.
  const dataFileIndex = flags.config === undefined ? -1 : files.findIndex((file) => file.isJsonDataFile())
  if (dataFileIndex >= 0)
    throw createUsageError(`${report[dataFileIndex]} is not a report, and may be an input`, 'write to another path')
  const result = await runInterruptibly(flags, async (options) => {
    for (const file of files) await file.invalidate()
    const result = await compare(options)
    const view = createRenderOptions(verbose)
    for (const file of files) await file.saveResult(result, view)
    return result
  })
  const notices = 'tables' in result ? listTableMessages(result) : result.notices
  printResult(renderReport(format, result, createTerminalOptions(verbose)), { ...result, notices })
}

function rejectReportFlags({ report, format }: Flags, command: string): void {
  if (report || format === 'markdown')
    throw createUsageError(`${command} compares nothing, so it has no report`, 'use --format human or json')
}

export async function runDiffCommand(firstInput: string, secondInput: string | undefined, flags: Flags): Promise<void> {
  const { against } = flags
  if (against === undefined && secondInput === undefined)
    throw createUsageError('there is only one input', 'give two, or a baseline with --against')
  if (against === undefined)
    return runComparison([firstInput, secondInput as string], flags, (options) =>
      diff(firstInput, secondInput as string, options),
    )
  if (secondInput !== undefined) throw createUsageError('--against replaces the left input, so give only one')
  return runComparison([against, firstInput], flags, (options) => diffBaseline(against, firstInput, options))
}

function rejectAgainstFlag({ against }: Flags, command: string): void {
  if (against !== undefined) throw createUsageError(`${command} takes two inputs, and no --against`)
}

export function runSchemaCommand(left: string, right: string, flags: Flags): Promise<void> {
  rejectAgainstFlag(flags, 'venn schema')
  return runComparison([left, right], flags, (options) => diffSchemas(left, right, options))
}

export function runStatsCommand(left: string, right: string, flags: Flags): Promise<void> {
  rejectAgainstFlag(flags, 'venn stats')
  return runComparison([left, right], flags, (options) => stats(left, right, options))
}

/** `args` are two directories, or with `--config` the names of the tables to compare. */
export function runTablesCommand(args: readonly string[], flags: Flags): Promise<void> {
  const { config, against } = flags
  if (against !== undefined) throw createUsageError('venn tables takes no --against')
  if (config !== undefined)
    return runComparison([config], flags, (options) => diffTables({ ...options, config, tables: args }))
  if (args.length !== 2)
    throw createUsageError('venn tables needs two directories, or --config', 'see venn tables --help')
  return runComparison(args, flags, (options) => diffTables(args[0], args[1], options))
}

export async function runSnapshotCommand(input: string, flags: Flags): Promise<void> {
  const { format, against, output } = flags
  if (against !== undefined) return runDiffCommand(input, undefined, flags)
  rejectReportFlags(flags, 'venn snapshot')
  const result = await runInterruptibly(flags, (options) => snapshot(input, { ...options, output: output as string }))
  printResult(formatResult(result, format), { ...result, verdict: 'identical' })
}

export async function runLogCommand(table: string, flags: Flags): Promise<void> {
  const { format, limit } = flags
  rejectReportFlags(flags, 'venn log')
  validateOptions({ limit })
  const accessEntries = listOptions('library')
    .filter(({ commands }) => commands.includes('log'))
    .map(({ name }) => [name, flags[name]])
  const { commits, notices } = await history(table, Object.fromEntries(accessEntries))
  printResult(formatResult({ commits: commits.slice(0, limit), notices }, format), { verdict: 'identical', notices })
}
