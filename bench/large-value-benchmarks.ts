// Measures diffs in which every cell has changed, so that the changed values can exceed the memory bound.
import { deepStrictEqual } from 'node:assert'
import { join, resolve } from 'node:path'
import { type BenchmarkConfig, createPeerCommands, createVennCommands, type VennCall } from './commands.ts'
import { prepareInputs } from './data-files.ts'
import { getValueColumnTypes, type TableContents } from './data-sql.ts'
import { type Measurement, measureCommands, measureProcess } from './measure.ts'
import { verifyAndDeleteExport } from './output-benchmarks.ts'
import { type BenchmarkResult, evaluateGrowth, evaluateSpeedup, evaluateTimeRatio } from './results.ts'
import { type LargeValueWorkload, MAX_PEAK_MB } from './workloads.ts'

const MEMORY_TARGET = { target: `${MAX_PEAK_MB} MB`, isMet: true }

/** Asserts that `measurement` counts every generated cell as changed, or every row as within `options.tolerance`. */
function assertGeneratedCounts(
  { counts, withinToleranceCount }: Measurement,
  contents: TableContents,
  rowCount: number,
  options: VennCall['options'] = {},
): void {
  const changed = options.tolerance ? 0 : rowCount
  deepStrictEqual(
    [counts.added, counts.removed, counts.changed, withinToleranceCount ?? 0],
    [0, 0, changed, rowCount - changed],
  )
  if (options.summary) return
  const columnNames = options.tolerance ? [] : Object.keys(getValueColumnTypes(contents))
  deepStrictEqual(counts.column_changes, Object.fromEntries(columnNames.map((name) => [name, rowCount])))
}

export function benchmarkLargeValues(
  config: BenchmarkConfig,
  workload: LargeValueWorkload,
  rowCount: number,
): BenchmarkResult {
  const { shape, format, options, target } = workload
  const prepareCall = (inputRowCount: number): VennCall => ({
    inputs: prepareInputs({ ...config, rowCount: inputRowCount, shape, change: 'every-cell' }, format),
    options,
  })
  const call = prepareCall(rowCount)
  const { inputs } = call
  const measureAndVerify = (
    measuredCall: VennCall,
    references: Record<string, string[]>,
    { roundCount = config.roundCount, inputPaths = inputs } = {},
  ): Record<string, Measurement> => {
    const commands = { ...createVennCommands(config, measuredCall), ...references }
    const measurements = measureCommands<string>({ ...config, roundCount }, commands, inputPaths, {
      uncheckedNames: ['reference'],
    })
    assertGeneratedCounts(measurements.cli, workload, rowCount, options)
    return measurements
  }
  switch (target.kind) {
    case 'memory': {
      const output = target.hasExport ? join(config.dataDirectory, 'venn-rows.parquet') : undefined
      // The peak RSS varies little between runs, so one round is enough.
      const { cli, library } = measureAndVerify({ inputs, options: { ...options, output } }, {}, { roundCount: 1 })
      if (output) verifyAndDeleteExport(config, output, cli.counts)
      return { cli, library, ...MEMORY_TARGET }
    }
    case 'speedup': {
      const duckDbCommands = createPeerCommands(config, 'DuckDB', ['plain', 'tuned'], workload, inputs)
      return evaluateSpeedup(measureAndVerify(call, duckDbCommands), target.minSpeedup)
    }
    case 'time-ratio': {
      const { referenceOptions, maxTimeRatio } = target
      const reference = createVennCommands(config, { inputs, options: referenceOptions }).cli
      const measurements = measureAndVerify(call, { reference })
      assertGeneratedCounts(measurements.reference, workload, rowCount, referenceOptions)
      return evaluateTimeRatio(measurements, `venn${referenceOptions?.summary ? ' --summary' : ''}`, maxTimeRatio)
    }
    case 'growth': {
      const smallRowCount = Math.ceil(rowCount / target.rowCountRatio)
      const smallCall = prepareCall(smallRowCount)
      const reference = createVennCommands(config, smallCall).cli
      const measurements = measureAndVerify(call, { reference }, { inputPaths: [...inputs, ...smallCall.inputs] })
      assertGeneratedCounts(measurements.reference, workload, smallRowCount)
      return evaluateGrowth(measurements, target.rowCountRatio, target.maxTimeRatio)
    }
    case 'rejection': {
      const cli = measureProcess(createVennCommands(config, call).cli, inputs)
      const isMet = cli.exitCode === 2 && cli.seconds <= target.maxSeconds
      return { cli, ratio: `exit ${cli.exitCode}`, target: `exit 2 in ${target.maxSeconds} s`, isMet }
    }
    case 'backpressure': {
      const argsJson = JSON.stringify([...inputs, { key: 'id', threads: config.threadCount }])
      const command = ['build/bench/consume-rows.js', resolve('dist/index.js'), String(target.pauseMs), argsJson]
      const library = measureProcess(command, inputs)
      assertGeneratedCounts(library, workload, rowCount)
      return { library, ...MEMORY_TARGET }
    }
  }
}
