// Runs the selected workloads, and prints their measurements and targets as a Markdown table.
import { writeFileSync } from 'node:fs'
import { availableParallelism, cpus, tmpdir } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { version as duckdbVersion } from '@duckdb/node-api'
import { build } from 'esbuild'
import { type ChartBar, renderChart } from './chart.ts'
import { findMissingPackages } from './data-files.ts'
import { benchmarkExecutable, benchmarkStartup } from './distribution-benchmarks.ts'
import { benchmarkExplainAll } from './explain-benchmarks.ts'
import { benchmarkFiles } from './file-benchmarks.ts'
import { benchmarkFlags, benchmarkTolerance } from './flag-benchmarks.ts'
import { benchmarkLakeCommit, benchmarkLakePlanning, benchmarkStore } from './lake-benchmarks.ts'
import { benchmarkLargeValues } from './large-value-benchmarks.ts'
import { writeUsageReporter } from './measure.ts'
import { benchmarkExport, benchmarkStats } from './output-benchmarks.ts'
import { type BenchmarkResult, printResult, printSkipped } from './results.ts'
import { benchmarkRevisions, buildRevisions } from './revision-benchmarks.ts'
import { benchmarkGrowth, benchmarkMemory, benchmarkThreads } from './scale-benchmarks.ts'
import { benchmarkTables } from './table-benchmarks.ts'
import {
  BASELINE_WORKLOADS,
  FEATURE_WORKLOADS,
  LARGE_VALUE_WORKLOADS,
  MATRIX_WORKLOADS,
  QUICK_ROW_FRACTION,
  type RevisionWorkload,
  WORKLOADS,
  type Workload,
} from './workloads.ts'

const SCRIPT_NAMES = [
  'call-library',
  'consume-rows',
  'run-duckdb',
  'run-polars',
  'run-sql',
  'store-download',
  'store-server',
  'write-data',
  'write-lake-table',
]

const { values: flags, positionals: selectedNames } = parseArgs({
  allowPositionals: true,
  options: {
    full: { type: 'boolean', default: false },
    matrix: { type: 'boolean', default: false },
    'large-values': { type: 'boolean', default: false },
    compare: { type: 'string' },
    chart: { type: 'string' },
    rows: { type: 'string' },
    seed: { type: 'string', default: '1' },
    rounds: { type: 'string', default: '3' },
    threads: { type: 'string', default: String(availableParallelism()) },
    data: { type: 'string', default: join(tmpdir(), 'venn-bench') },
  },
})

const config = {
  dataDirectory: flags.data,
  seed: Number(flags.seed),
  threadCount: Number(flags.threads),
  roundCount: Number(flags.rounds),
}

if (flags['large-values'] && (flags.matrix || flags.compare !== undefined))
  throw new Error('--large-values cannot be combined with --matrix or --compare')
const builds = flags.compare === undefined ? undefined : buildRevisions(config, flags.compare)

function getAvailableWorkloads(): readonly Workload[] {
  // `--compare` runs the feature workloads only when they are named.
  if (builds)
    return [...MATRIX_WORKLOADS, ...BASELINE_WORKLOADS, ...(selectedNames.length > 0 ? FEATURE_WORKLOADS : [])]
  if (flags['large-values']) return LARGE_VALUE_WORKLOADS
  return flags.matrix ? MATRIX_WORKLOADS : WORKLOADS
}

function runWorkload(workload: Workload, rowCount: number): BenchmarkResult | Promise<BenchmarkResult> {
  if (builds) return benchmarkRevisions(config, builds, workload as RevisionWorkload, rowCount)
  if ('tableCount' in workload) return benchmarkTables(config, workload, rowCount)
  if ('explained' in workload) return benchmarkExplainAll(config, workload, rowCount)
  if ('target' in workload) return benchmarkLargeValues(config, workload, rowCount)
  if ('leftFormat' in workload) return benchmarkFiles(config, workload, rowCount)
  if ('minThreadSpeedup' in workload) return benchmarkThreads(config, workload, rowCount)
  if ('memoryMb' in workload) return benchmarkMemory(config, workload, rowCount)
  if ('rowCountRatio' in workload) return benchmarkGrowth(config, workload, rowCount)
  if ('output' in workload)
    return (workload.output === 'stats' ? benchmarkStats : benchmarkExport)(config, workload, rowCount)
  if ('maxOverheadMs' in workload) return benchmarkStartup(config, workload, rowCount)
  if ('maxPackageTimeRatio' in workload) return benchmarkExecutable(config, workload, rowCount)
  if ('delayMs' in workload) return benchmarkStore(config, workload, rowCount)
  if ('maxTimeRatio' in workload) return benchmarkFlags(config, workload, rowCount)
  if ('tolerance' in workload) return benchmarkTolerance(config, workload, rowCount)
  return 'maxReadFraction' in workload
    ? benchmarkLakeCommit(config, workload, rowCount)
    : benchmarkLakePlanning(config, workload, rowCount)
}

const availableWorkloads = getAvailableWorkloads()
const unknownNames = selectedNames.filter((name) => !availableWorkloads.some((workload) => workload.name === name))
if (unknownNames.length > 0)
  throw new Error(
    `unknown workloads: ${unknownNames}; expected any of ${availableWorkloads.map(({ name }) => name).join(', ')}`,
  )

// Bundled in advance, so that no measurement includes type stripping.
await build({
  entryPoints: SCRIPT_NAMES.map((name) => `bench/${name}.ts`),
  outdir: 'build/bench',
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
})
writeUsageReporter()

console.log(`Seed ${flags.seed}, ${flags.threads} threads, median of ${flags.rounds}`)
console.log(
  `Node ${process.version}, DuckDB ${duckdbVersion()}, ${process.platform} ${process.arch}, ${cpus()[0]?.model}\n`,
)
console.log('| Workload | Rows | CLI | Executable | Library | Reference | Ratio | Target |')
console.log('| --- | ---: | --- | --- | --- | --- | --- | --- |')
const bars: ChartBar[] = []
for (const workload of availableWorkloads.filter(
  ({ name }) => selectedNames.length === 0 || selectedNames.includes(name),
)) {
  const rowCount = Number(flags.rows ?? workload.rowCount * (flags.full ? 1 : QUICK_ROW_FRACTION))
  const { name } = workload
  const missingPackages = findMissingPackages(
    'leftFormat' in workload ? workload.leftFormat : 'target' in workload ? workload.format : undefined,
  )
  if (missingPackages) {
    printSkipped(name, rowCount, `needs \`python3\` with ${missingPackages} on PATH`)
    continue
  }
  const result = await runWorkload(workload, rowCount)
  if (!printResult(name, rowCount, rowCount === workload.rowCount || builds !== undefined, result)) process.exitCode = 1
  if (result.speedup && 'leftFormat' in workload)
    bars.push({ name, speedup: result.speedup, target: workload.minSpeedup ?? 1 })
}
if (flags.chart) writeFileSync(flags.chart, renderChart(bars))
