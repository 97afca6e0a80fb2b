// Measures how time and memory scale with the thread count, `--memory` and the row count.

import { type BenchmarkConfig, createVennCommands } from './commands.ts'
import { prepareInputs } from './data-files.ts'
import { measureCommands } from './measure.ts'
import { type BenchmarkResult, evaluateGrowth, evaluateSpeedup } from './results.ts'
import type { GrowthWorkload, MemoryWorkload, ThreadsWorkload } from './workloads.ts'

const BYTES_PER_MB = 2 ** 20

export function benchmarkThreads(
  config: BenchmarkConfig,
  { format, minThreadSpeedup }: ThreadsWorkload,
  rowCount: number,
): BenchmarkResult {
  const inputs = prepareInputs({ ...config, rowCount }, format)
  const createCommands = (threadCount: number): ReturnType<typeof createVennCommands> =>
    createVennCommands(config, { inputs, options: { threads: threadCount } })
  const measurements = measureCommands(
    config,
    { ...createCommands(2), 'venn, one thread': createCommands(1).cli },
    inputs,
  )
  const result = evaluateSpeedup(measurements, minThreadSpeedup)
  // The serial share in Amdahl's law: the time outside parallel jobs, over that plus all the work in them.
  const { seconds, workerSeconds } = measurements.cli
  const serialSeconds = seconds - workerSeconds.elapsed
  const serialPercent = (100 * serialSeconds) / (serialSeconds + workerSeconds.total)
  return {
    ...result,
    ratio: `${result.ratio}; ${serialSeconds.toFixed(2)} s serial, ${serialPercent.toFixed(1)}% of the work`,
  }
}

export function benchmarkMemory(
  config: BenchmarkConfig,
  { memoryMb, threadCount = config.threadCount }: MemoryWorkload,
  rowCount: number,
): BenchmarkResult {
  const inputs = prepareInputs({ ...config, rowCount })
  const { cli, library } = measureCommands(
    config,
    createVennCommands(config, { inputs, options: { memory: memoryMb * BYTES_PER_MB, threads: threadCount } }),
    inputs,
  )
  return { cli, library, target: `${memoryMb} MB`, isMet: true, maxPeakMb: memoryMb }
}

export function benchmarkGrowth(
  config: BenchmarkConfig,
  { shape, change, format, rowCountRatio, maxTimeRatio }: GrowthWorkload,
  rowCount: number,
): BenchmarkResult {
  const [{ cli: reference }, { cli, library }] = [rowCount / rowCountRatio, rowCount].map((inputRowCount) => {
    const inputs = prepareInputs({ ...config, shape, change, rowCount: inputRowCount }, format)
    return measureCommands(config, createVennCommands(config, { inputs }), inputs)
  })
  return evaluateGrowth({ cli, library, reference }, rowCountRatio, maxTimeRatio)
}
