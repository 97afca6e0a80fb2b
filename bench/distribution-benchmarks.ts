// Compares the npm package and the executable with each other and with Node running an empty script.
import { writeFileSync } from 'node:fs'
import { EXECUTABLE_PATH } from '../cmd/build/paths.ts'
import { type BenchmarkConfig, createVennCommands } from './commands.ts'
import { prepareInputs } from './data-files.ts'
import { measureCommands } from './measure.ts'
import { type BenchmarkResult, evaluateTimeRatio } from './results.ts'
import type { ExecutableWorkload, StartupWorkload } from './workloads.ts'

const EMPTY_SCRIPT_PATH = 'build/bench/empty.cjs'
/** Short runs need more repetitions for a stable median. */
const STARTUP_ROUND_MULTIPLIER = 7

function prepareCommands(
  config: BenchmarkConfig,
  rowCount: number,
): Record<'inputs' | 'package' | 'library' | 'executable', string[]> {
  const inputs = prepareInputs({ ...config, rowCount })
  const { cli, library } = createVennCommands(config, { inputs })
  return { inputs, package: cli, library, executable: cli.with(0, EXECUTABLE_PATH) }
}

export function benchmarkStartup(
  config: BenchmarkConfig,
  { distribution, maxOverheadMs }: StartupWorkload,
  rowCount: number,
): BenchmarkResult {
  const { inputs, ...vennCommands } = prepareCommands(config, rowCount)
  writeFileSync(EMPTY_SCRIPT_PATH, "require('node:fs').writeSync(1, '{}')")
  const commands = { cli: vennCommands[distribution], library: vennCommands.library, empty: [EMPTY_SCRIPT_PATH] }
  const { cli, library, empty } = measureCommands(
    { ...config, roundCount: STARTUP_ROUND_MULTIPLIER * config.roundCount },
    commands,
    inputs,
  )
  const overheadMs = 1000 * (cli.seconds - empty.seconds)
  return {
    cli,
    library,
    reference: `${(1000 * empty.seconds).toFixed(0)} ms (Node, empty script)`,
    ratio: `${overheadMs.toFixed(0)} ms longer`,
    target: `${maxOverheadMs} ms`,
    isMet: overheadMs <= maxOverheadMs,
  }
}

export function benchmarkExecutable(
  config: BenchmarkConfig,
  { maxPackageTimeRatio }: ExecutableWorkload,
  rowCount: number,
): BenchmarkResult {
  const { inputs, package: cli, library, executable } = prepareCommands(config, rowCount)
  return evaluateTimeRatio(
    measureCommands(config, { cli: executable, library, reference: cli }, inputs),
    'the package',
    maxPackageTimeRatio,
  )
}
