// Measures `venn tables`. A peer runs its query for each table in turn, in one process.
import { EXECUTABLE_PATH } from '../cmd/build/paths.ts'
import { type BenchmarkConfig, createPeerCommands, createVennCommands, PEERS } from './commands.ts'
import { prepareTableDirectories } from './data-files.ts'
import { measureCommands } from './measure.ts'
import { type BenchmarkResult, evaluateSpeedup, evaluateTimeRatio } from './results.ts'
import type { TablesWorkload } from './workloads.ts'

const SMALL_ROW_COUNT = 1000

export function benchmarkTables(
  config: BenchmarkConfig,
  { tableCount, goal }: TablesWorkload,
  rowCount: number,
): BenchmarkResult {
  const isOneLarge = goal.kind === 'time-ratio'
  const rowCounts = Array.from({ length: tableCount }, (_, index) =>
    isOneLarge && index > 0 ? SMALL_ROW_COUNT : rowCount,
  )
  const directories = prepareTableDirectories(config, rowCounts)
  const { cli, library } = createVennCommands(config, { command: 'diffTables', inputs: directories })
  const commands = { cli, executable: cli.with(0, EXECUTABLE_PATH), library }
  if (isOneLarge) {
    const inputs = directories.map((directory) => `${directory}/t0.parquet`)
    const reference = createVennCommands(config, { inputs }).cli
    const measurements = measureCommands(config, { ...commands, reference }, directories, {
      uncheckedNames: ['reference'],
    })
    return evaluateTimeRatio(measurements, 'venn, the large table alone', goal.maxTimeRatio)
  }
  const peerCommands = Object.assign(
    {},
    ...PEERS.map((peer) => createPeerCommands(config, peer, ['plain'], {}, directories)),
  )
  const measurements = measureCommands<string>(config, { ...commands, ...peerCommands }, directories)
  if (goal.kind === 'speedup') return evaluateSpeedup(measurements, goal.minSpeedup)
  return {
    ...evaluateSpeedup(measurements, 0),
    target: `${goal.maxSeconds} s`,
    isMet: measurements.cli.seconds <= goal.maxSeconds,
  }
}
