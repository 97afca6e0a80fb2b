// Compares exports and `venn stats` with the same work in DuckDB.
import { deepStrictEqual } from 'node:assert'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { type BenchmarkConfig, createPeerCommands, createVennCommands, type VennCall } from './commands.ts'
import { prepareInputs } from './data-files.ts'
import { measureCommands, measureProcess } from './measure.ts'
import { type BenchmarkResult, evaluateSpeedup } from './results.ts'
import type { DiffCounts } from './table-counts.ts'
import type { OutputWorkload } from './workloads.ts'

/** Asserts that DuckDB finds the added, removed and changed rows of `expected` in the export at `path`. */
export function verifyAndDeleteExport(config: BenchmarkConfig, path: string, expected: DiffCounts): void {
  const [countCommand] = Object.values(createPeerCommands(config, 'DuckDB', ['count export'], {}, [path]))
  deepStrictEqual(measureProcess(countCommand, []).counts, { ...expected, column_changes: {} })
  rmSync(path)
}

function getExportPath({ dataDirectory }: BenchmarkConfig, programName: string, { output }: OutputWorkload): string {
  return join(dataDirectory, `${programName}-rows.${output}`)
}

export function prepareOutputCall(config: BenchmarkConfig, workload: OutputWorkload, rowCount: number): VennCall {
  if (workload.output === 'stats') return { command: 'stats', inputs: prepareInputs({ ...config, rowCount }) }
  const inputs = prepareInputs({ ...config, rowCount, change: 'nine-percent' })
  return { inputs, options: { output: getExportPath(config, 'venn', workload) } }
}

export function benchmarkExport(config: BenchmarkConfig, workload: OutputWorkload, rowCount: number): BenchmarkResult {
  const call = prepareOutputCall(config, workload, rowCount)
  const { inputs } = call
  const [output, duckDbOutput] = ['venn', 'duckdb'].map((name) => getExportPath(config, name, workload))
  const commands = {
    ...createVennCommands(config, call),
    ...createPeerCommands(config, 'DuckDB', ['plain export', 'tuned export'], {}, [...inputs, duckDbOutput]),
  }
  const measurements = measureCommands(config, commands, inputs)
  for (const path of [output, duckDbOutput]) verifyAndDeleteExport(config, path, measurements.cli.counts)
  return evaluateSpeedup(measurements, workload.minSpeedup)
}

export function benchmarkStats(config: BenchmarkConfig, workload: OutputWorkload, rowCount: number): BenchmarkResult {
  const call = prepareOutputCall(config, workload, rowCount)
  const commands = {
    ...createVennCommands(config, call),
    ...createPeerCommands(config, 'DuckDB', ['stats'], {}, call.inputs),
  }
  return evaluateSpeedup(measureCommands(config, commands, call.inputs), workload.minSpeedup)
}
