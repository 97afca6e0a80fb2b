// DuckDB reads lake tables and object stores only with extensions that it downloads, so these workloads compare venn with itself.
import { fork } from 'node:child_process'
import { once } from 'node:events'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { type BenchmarkConfig, createVennCommands } from './commands.ts'
import { prepareInputs, prepareLakeTable } from './data-files.ts'
import { getSnapshotInputs } from './lake-table.ts'
import { measureCommands } from './measure.ts'
import { type BenchmarkResult, formatMeasurement } from './results.ts'
import type { CommitWorkload, PlanningWorkload, StoreWorkload } from './workloads.ts'

export function benchmarkLakeCommit(
  config: BenchmarkConfig,
  workload: CommitWorkload,
  rowCount: number,
): BenchmarkResult {
  const { format, fileCount, minSpeedup, maxReadFraction } = workload
  const tableDirectory = prepareLakeTable({ ...config, rowCount, fileCount })
  const commands = createVennCommands(config, { inputs: getSnapshotInputs(tableDirectory, format) })
  const { cli, library, noSkip } = measureCommands(config, { ...commands, noSkip: [...commands.cli, '--no-skip'] }, [
    tableDirectory,
  ])
  const [speedup, readFraction] = [noSkip.seconds / cli.seconds, cli.readBytes / noSkip.readBytes]
  return {
    cli,
    library,
    reference: `${formatMeasurement(noSkip)} (venn, --no-skip)`,
    ratio: `${speedup.toFixed(1)}x faster, ${(100 * readFraction).toFixed(1)}% of the bytes`,
    target: `${minSpeedup}x and ${100 * maxReadFraction}%`,
    isMet: speedup >= minSpeedup && readFraction <= maxReadFraction,
  }
}

export function benchmarkLakePlanning(
  config: BenchmarkConfig,
  { format, fileCount, maxSeconds }: PlanningWorkload,
  rowCount: number,
): BenchmarkResult {
  const tableDirectory = prepareLakeTable({ ...config, rowCount, fileCount })
  const { cli, library } = measureCommands(
    config,
    createVennCommands(config, { inputs: getSnapshotInputs(tableDirectory, format) }),
    [tableDirectory],
  )
  return { cli, library, target: `${maxSeconds} s`, isMet: cli.seconds < maxSeconds }
}

export async function benchmarkStore(
  config: BenchmarkConfig,
  { cloud, delayMs, bytesPerSecond, maxTimeRatio }: StoreWorkload,
  rowCount: number,
): Promise<BenchmarkResult> {
  const inputs = prepareInputs({ ...config, rowCount })
  const storeDirectory = join(config.dataDirectory, cloud)
  const server = fork(
    'build/bench/store-server.js',
    [cloud, storeDirectory, JSON.stringify({ delayMs, bytesPerSecond }), ...inputs],
    { execArgv: [] },
  )
  try {
    const [{ env, urls, httpUrls }] = await once(server, 'message')
    const commands = {
      ...createVennCommands(config, { inputs: urls }),
      download: ['build/bench/store-download.js', storeDirectory, ...httpUrls],
      local: createVennCommands(config, { inputs }).cli,
    }
    const { cli, library, download, local } = measureCommands(config, commands, inputs, { env })
    const ratio = cli.seconds / Math.max(download.seconds, local.seconds)
    const reference = `${download.seconds.toFixed(2)} s to download and ${local.seconds.toFixed(2)} s to diff`
    return {
      cli,
      library,
      reference,
      ratio: `${ratio.toFixed(2)}x as long`,
      target: `${maxTimeRatio}x`,
      isMet: ratio <= maxTimeRatio,
    }
  } finally {
    server.disconnect()
    rmSync(storeDirectory, { recursive: true, force: true })
  }
}
