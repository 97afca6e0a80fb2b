// Measures `--explain-all` relative to the same diff without it.
import { EXECUTABLE_PATH } from '../cmd/build/paths.ts'
import { type BenchmarkConfig, createVennCommands, type VennCall } from './commands.ts'
import { prepareInputs, prepareOrders } from './data-files.ts'
import { measureCommands } from './measure.ts'
import { type BenchmarkResult, evaluateTimeRatio } from './results.ts'
import { type ExplainWorkload, MAX_EXPLAIN_TIME_RATIO } from './workloads.ts'

/** Returns the call without `--explain-all`. */
export function prepareExplainCall(
  config: BenchmarkConfig,
  { explained, format }: ExplainWorkload,
  rowCount: number,
): VennCall {
  const dataset = { ...config, rowCount }
  if (typeof explained === 'object') return { inputs: prepareInputs({ ...dataset, ...explained }, format) }
  return { inputs: prepareOrders(dataset, format, explained === 'shuffled-orders'), options: { key: 'order_id' } }
}

export function benchmarkExplainAll(
  config: BenchmarkConfig,
  workload: ExplainWorkload,
  rowCount: number,
): BenchmarkResult {
  const call = prepareExplainCall(config, workload, rowCount)
  const { cli, library } = createVennCommands(config, { ...call, options: { ...call.options, explainAll: true } })
  const commands = {
    cli,
    executable: cli.with(0, EXECUTABLE_PATH),
    library,
    reference: createVennCommands(config, call).cli,
  }
  return evaluateTimeRatio(measureCommands(config, commands, call.inputs), 'venn', MAX_EXPLAIN_TIME_RATIO)
}
