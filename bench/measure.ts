// Measures the time and memory of whole processes, and checks that their counts agree.
import { deepStrictEqual } from 'node:assert'
import { spawnSync } from 'node:child_process'
import { closeSync, openSync, readSync, writeFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { EXECUTABLE_PATH } from '../cmd/build/paths.ts'
import type { BenchmarkConfig } from './commands.ts'
import { listFiles } from './data-files.ts'
import { type DiffCounts, sumCounts } from './table-counts.ts'

export interface Measurement {
  readonly exitCode: number | null
  readonly seconds: number
  readonly peakMb: number
  /** The total that the process read. NaN on systems without `/proc/self/io`. */
  readonly readBytes: number
  /** The time that venn's workers spent on jobs: in total, and from the start to the end of each job's slowest worker. */
  readonly workerSeconds: { readonly total: number; readonly elapsed: number }
  readonly counts: DiffCounts
  readonly withinToleranceCount?: number
}

interface MeasureOptions {
  readonly env?: NodeJS.ProcessEnv
  /** The commands whose counts may differ from the others'. */
  readonly uncheckedNames?: readonly string[]
  /** The commands of which only the fastest is the reference. */
  readonly peerNames?: readonly string[]
}

/** Preloaded into every measured process. Writes the peak RSS, the bytes read and the workers' times to descriptor 3. */
const USAGE_REPORTER_PATH = resolve('build/bench/report-usage.cjs')
/** A command that takes longer runs once, because noise is small relative to its time. */
const MAX_REPEATED_SECONDS = 11

/** A peer's query runs once if it takes this many times as long as the fastest one. */
const MAX_REPEATED_PEER_RATIO = 1.25

const READ_BUFFER = Buffer.allocUnsafe(1 << 20)

export function writeUsageReporter(): void {
  // On Linux, `maxRSS` starts at the parent's RSS, which grows when it parses large results. `VmHWM` does not.
  const source = `
    const fs = require('node:fs')
    const readProcFile = (path) => (fs.existsSync(path) ? fs.readFileSync(path, 'utf8') : '')
    let [totalMs, elapsedMs] = [0, 0]
    require('node:diagnostics_channel').subscribe('venn:job', ({ busyMs }) => {
      if (busyMs.length === 1) return
      totalMs += busyMs.reduce((sum, ms) => sum + ms)
      elapsedMs += Math.max(...busyMs)
    })
    process.on('exit', () => {
      const peakKb = readProcFile('/proc/self/status').match(/VmHWM:\\s*(\\d+)/)?.[1] ?? process.resourceUsage().maxRSS
      fs.writeSync(3, [peakKb, readProcFile('/proc/self/io').split(/\\s+/)[1], totalMs, elapsedMs].map(String).join(' '))
    })`
  writeFileSync(USAGE_REPORTER_PATH, source)
}

/** Called before each measurement, because the system may have evicted idle pages. */
function warmPageCache(path: string): void {
  const descriptor = openSync(path, 'r')
  while (readSync(descriptor, READ_BUFFER) > 0);
  closeSync(descriptor)
}

/** Measures a process that prints its counts as JSON. `command[0]` is the executable, or a script for Node. */
export function measureProcess(
  command: readonly string[],
  inputPaths: readonly string[],
  baseEnv = process.env,
): Measurement {
  for (const path of inputPaths.flatMap(listFiles)) warmPageCache(path)
  // Node loads extra certificates at every start, and no measured process needs them.
  const env = {
    ...baseEnv,
    NODE_EXTRA_CA_CERTS: undefined,
    NODE_OPTIONS: `--require ${JSON.stringify(USAGE_REPORTER_PATH)}`,
  }
  const [program, ...args] = command[0] === EXECUTABLE_PATH ? command : [process.execPath, ...command]
  const startMs = performance.now()
  const child = spawnSync(program, args, {
    env,
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
  })
  const seconds = (performance.now() - startMs) / 1000
  if (child.stdout === '') throw new Error(`${command.join(' ')} failed: ${child.stderr}`)
  const {
    added,
    removed,
    changed,
    column_changes,
    within_tolerance: withinToleranceCount,
    tables,
  } = JSON.parse(child.stdout)
  const counts = tables
    ? sumCounts(tables.map(({ result }: { result: DiffCounts }) => result))
    : { added, removed, changed, column_changes }
  const [peakKb, readBytes, totalMs, elapsedMs] = String(child.output[3]).split(' ').map(Number)
  const workerSeconds = { total: totalMs / 1000, elapsed: elapsedMs / 1000 }
  return {
    exitCode: child.status,
    seconds,
    peakMb: peakKb / 1024,
    readBytes,
    workerSeconds,
    withinToleranceCount,
    counts,
  }
}

/** Runs `commands` in round-robin order, and returns the median time and highest peak RSS of each. Counts must agree. */
export function measureCommands<Name extends string>(
  { roundCount }: BenchmarkConfig,
  commands: Record<Name, string[]>,
  inputPaths: readonly string[],
  { env, uncheckedNames = [], peerNames = [] }: MeasureOptions = {},
): Record<Name, Measurement> {
  const series = Object.entries<string[]>(commands).map(([name, command]) => ({
    name,
    command,
    runs: [] as Measurement[],
  }))
  for (const { command, runs } of series) runs.push(measureProcess(command, inputPaths, env))
  const peerSeconds = series.flatMap(({ name, runs }) => (peerNames.includes(name) ? runs[0].seconds : []))
  const repeatedSeries = series.filter(
    ({ name, runs: [{ seconds }] }) =>
      seconds < MAX_REPEATED_SECONDS &&
      !(peerNames.includes(name) && seconds > MAX_REPEATED_PEER_RATIO * Math.min(...peerSeconds)),
  )
  for (let round = 1; round < roundCount; round++)
    for (const { command, runs } of repeatedSeries) runs.push(measureProcess(command, inputPaths, env))
  for (const { name, runs } of series)
    if (runs.some(({ exitCode }) => exitCode === 2))
      throw new Error(`${name} exited with 2: ${commands[name as Name].join(' ')}`)
  const checkedRuns = series.flatMap(({ name, runs }) => (uncheckedNames.includes(name) ? [] : runs))
  for (const { counts } of checkedRuns) if (counts.added !== undefined) deepStrictEqual(counts, checkedRuns[0].counts)
  const summaries = series.map(({ name, runs }) => {
    runs.sort((a, b) => a.seconds - b.seconds)
    return [name, { ...runs[runs.length >> 1], peakMb: Math.max(...runs.map(({ peakMb }) => peakMb)) }]
  })
  return Object.fromEntries(summaries)
}
