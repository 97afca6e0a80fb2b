// Compares two Git revisions, to detect a performance regression before it is merged.

import { execFileSync, execSync } from 'node:child_process'
import { existsSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { type BenchmarkConfig, createVennCommands, type VennCall } from './commands.ts'
import { prepareInputs } from './data-files.ts'
import { prepareExplainCall } from './explain-benchmarks.ts'
import { prepareFileCall } from './file-benchmarks.ts'
import { prepareFlagCall, prepareToleranceCall } from './flag-benchmarks.ts'
import { measureCommands } from './measure.ts'
import { prepareOutputCall } from './output-benchmarks.ts'
import { type BenchmarkResult, evaluateTimeRatio } from './results.ts'
import { MAX_REVISION_TIME_RATIO, type RevisionWorkload } from './workloads.ts'

export interface RevisionBuilds {
  readonly oldBuildDirectory: string
  readonly newBuildDirectory: string
  readonly oldRevision: string
}

const RETRY_ROUND_MULTIPLIER = 3

function buildRevision({ dataDirectory }: BenchmarkConfig, revision: string): string {
  const runGit = (...args: string[]): Buffer => execFileSync('git', args, { maxBuffer: 2 ** 30 })
  const commit = String(runGit('rev-parse', '--verify', '--end-of-options', `${revision}^{commit}`)).trim()
  const checkoutDirectory = join(dataDirectory, commit)
  if (!existsSync(join(checkoutDirectory, 'dist/types'))) {
    mkdirSync(checkoutDirectory, { recursive: true })
    execFileSync('tar', ['-x'], { cwd: checkoutDirectory, input: runGit('archive', commit) })
    execSync('npm ci', { cwd: checkoutDirectory, stdio: 'pipe' })
  }
  return join(checkoutDirectory, 'dist')
}

/** `range` is `old..new`, or `old` to compare with the working tree. */
export function buildRevisions(config: BenchmarkConfig, range: string): RevisionBuilds {
  const [oldRevision, newRevision] = range.split('..')
  return {
    oldRevision,
    oldBuildDirectory: buildRevision(config, oldRevision),
    newBuildDirectory: newRevision ? buildRevision(config, newRevision) : 'dist',
  }
}

export function benchmarkRevisions(
  config: BenchmarkConfig,
  builds: RevisionBuilds,
  workload: RevisionWorkload,
  rowCount: number,
): BenchmarkResult {
  const prepareCall = (buildDirectory: string): VennCall => {
    if ('explained' in workload) return prepareExplainCall(config, workload, rowCount)
    if ('leftFormat' in workload) return prepareFileCall(config, workload, rowCount)
    if ('tolerance' in workload) return prepareToleranceCall(config, workload, rowCount)
    if ('output' in workload) return prepareOutputCall(config, workload, rowCount)
    return prepareFlagCall(config, workload, prepareInputs({ ...config, rowCount }, workload.format), buildDirectory)
  }
  const call = prepareCall(builds.newBuildDirectory)
  const commands = {
    ...createVennCommands(config, call, builds.newBuildDirectory),
    reference: createVennCommands(config, prepareCall(builds.oldBuildDirectory), builds.oldBuildDirectory).cli,
  }
  const measureRevisions = (roundCount: number): BenchmarkResult =>
    evaluateTimeRatio(
      measureCommands({ ...config, roundCount }, commands, call.inputs),
      builds.oldRevision,
      MAX_REVISION_TIME_RATIO,
    )
  const firstResult = measureRevisions(config.roundCount)
  // A shared machine is noisy, so a slowdown is reported only if a longer measurement confirms it.
  return firstResult.isMet ? firstResult : measureRevisions(RETRY_ROUND_MULTIPLIER * config.roundCount)
}
