// Measures the cost of flags and baselines relative to a diff without them.
import { deepStrictEqual } from 'node:assert'
import { join } from 'node:path'
import { type BenchmarkConfig, createPeerCommands, createVennCommands, type VennCall } from './commands.ts'
import { prepareInputs } from './data-files.ts'
import { measureCommands, measureProcess } from './measure.ts'
import { type BenchmarkResult, evaluateSpeedup, evaluateTimeRatio } from './results.ts'
import type { FlagWorkload, ToleranceWorkload } from './workloads.ts'

/** Returns the workload's call on `inputs`. For `--against`, the build in `buildDirectory` saves the baseline. */
export function prepareFlagCall(
  config: BenchmarkConfig,
  { command, options }: FlagWorkload,
  inputs: readonly string[],
  buildDirectory = 'dist',
): VennCall {
  const output = join(config.dataDirectory, `${encodeURIComponent(buildDirectory)}.snap`)
  const snapshotCall: VennCall = { command: 'snapshot', inputs: [inputs[0]], options: { output } }
  if (command === 'diffBaseline') measureProcess(createVennCommands(config, snapshotCall, buildDirectory).cli, [])
  return command === 'snapshot' ? snapshotCall : { command, inputs: command ? [output, inputs[1]] : inputs, options }
}

export function benchmarkFlags(config: BenchmarkConfig, workload: FlagWorkload, rowCount: number): BenchmarkResult {
  const { format, command, maxTimeRatio } = workload
  const inputs = prepareInputs({ ...config, rowCount }, format)
  const call = prepareFlagCall(config, workload, inputs)
  const reference = createVennCommands(config, { inputs, options: { summary: command !== undefined } }).cli
  const measurements = measureCommands(config, { ...createVennCommands(config, call), reference }, inputs, {
    uncheckedNames: command === 'diffBaseline' ? [] : ['reference'],
  })
  return evaluateTimeRatio(measurements, `venn${command ? ' --summary' : ''}`, maxTimeRatio)
}

export function prepareToleranceCall(
  config: BenchmarkConfig,
  { tolerance }: ToleranceWorkload,
  rowCount: number,
): VennCall {
  return { inputs: prepareInputs({ ...config, rowCount, change: 'offset-doubles' }), options: { tolerance } }
}

/** DuckDB's plain query must count as changed exactly the rows that venn counts as within tolerance. */
export function benchmarkTolerance(
  config: BenchmarkConfig,
  workload: ToleranceWorkload,
  rowCount: number,
): BenchmarkResult {
  const call = prepareToleranceCall(config, workload, rowCount)
  const { inputs } = call
  const duckDbCommands = createPeerCommands(config, 'DuckDB', ['plain'], {}, inputs)
  const [referenceName] = Object.keys(duckDbCommands)
  const commands: Record<string, string[]> = {
    ...createVennCommands(config, call),
    ...duckDbCommands,
  }
  const measurements = measureCommands(config, commands, inputs, { uncheckedNames: [referenceName] })
  deepStrictEqual(
    [measurements.cli.counts.changed, measurements.cli.withinToleranceCount],
    [0, measurements[referenceName].counts.changed],
  )
  return evaluateSpeedup(measurements, workload.minSpeedup)
}
