// Evaluates measurements against targets, and prints the rows of the result table.
import { formatInteger } from '../src/api/format.ts'
import type { Measurement } from './measure.ts'
import { MAX_PEAK_MB } from './workloads.ts'

/** One row of the result table. */
export interface BenchmarkResult {
  /** Absent if the workload applies only to the library. */
  readonly cli?: Measurement
  /** Measured only in the matrix. */
  readonly executable?: Measurement
  /** Absent if the workload applies only to the CLI. */
  readonly library?: Measurement
  /** Describes the run that venn is compared with. */
  readonly reference?: string
  readonly ratio?: string
  readonly target: string
  /** Whether `target` is met. `printResult` checks the peak RSS. */
  readonly isMet: boolean
  /** Set if `target` is a speedup over the reference. */
  readonly speedup?: number
  /** Defaults to `MAX_PEAK_MB`. */
  readonly maxPeakMb?: number
}

function formatSeconds({ seconds }: Measurement): string {
  return `${seconds.toFixed(seconds < 1 ? 3 : 2)} s`
}

export function formatMeasurement(measurement: Measurement): string {
  return `${formatSeconds(measurement)}, ${formatInteger(Math.round(measurement.peakMb))} MB`
}

/** A reference is named by its peer and its query, as in `DuckDB, plain`. */
function getPeerName(referenceName: string): string {
  return referenceName.split(',')[0]
}

/** The target is met if `cli` is at least `minSpeedup` times faster than the fastest of `references`. */
export function evaluateSpeedup(
  { cli, executable, library, ...references }: Record<string, Measurement>,
  minSpeedup: number,
): BenchmarkResult {
  const sorted = Object.entries(references).sort(([, a], [, b]) => a.seconds - b.seconds)
  const [[referenceName, reference]] = sorted
  const otherPeer = sorted.find(([name]) => getPeerName(name) !== getPeerName(referenceName))
  const otherPeerText = otherPeer ? `; ${getPeerName(otherPeer[0])} ${formatSeconds(otherPeer[1])}` : ''
  const speedup = reference.seconds / cli.seconds
  return {
    cli,
    executable,
    library,
    reference: `${formatMeasurement(reference)} (${referenceName})${otherPeerText}`,
    ratio: `${speedup.toFixed(2)}x faster`,
    target: `${minSpeedup}x`,
    isMet: speedup >= minSpeedup,
    speedup,
  }
}

/** The target is met if `cli` takes at most `maxTimeRatio` times as long as `reference`. */
export function evaluateTimeRatio(
  { cli, executable, library, reference }: Record<string, Measurement>,
  referenceName: string,
  maxTimeRatio: number,
): BenchmarkResult {
  const timeRatio = cli.seconds / reference.seconds
  return {
    cli,
    executable,
    library,
    reference: `${formatMeasurement(reference)} (${referenceName})`,
    ratio: `${timeRatio.toFixed(2)}x as long`,
    target: `${maxTimeRatio}x`,
    isMet: timeRatio <= maxTimeRatio,
  }
}

/** As `evaluateTimeRatio`, for the time per row. `cli` read `rowCountRatio` times as many rows as `reference`. */
export function evaluateGrowth(
  { cli, library, reference }: Record<string, Measurement>,
  rowCountRatio: number,
  maxTimeRatio: number,
): BenchmarkResult {
  const timeRatio = cli.seconds / reference.seconds / rowCountRatio
  return {
    cli,
    library,
    reference: `${formatMeasurement(reference)} (venn, 1/${rowCountRatio} of the rows)`,
    ratio: `${timeRatio.toFixed(2)}x as long per row`,
    target: `${maxTimeRatio}x`,
    isMet: timeRatio <= maxTimeRatio,
  }
}

function printTableRow(cells: readonly string[]): void {
  console.log(`| ${cells.join(' | ')} |`)
}

export function printSkipped(name: string, rowCount: number, reason: string): void {
  printTableRow([name, formatInteger(rowCount), '', '', '', '', '', `skipped: ${reason}`])
}

/** Returns false if `isTargetEnforced` and `result` misses its target or its memory bound. */
export function printResult(
  name: string,
  rowCount: number,
  isTargetEnforced: boolean,
  result: BenchmarkResult,
): boolean {
  const { cli, executable, library, reference = 'none', ratio = 'none', target, maxPeakMb = MAX_PEAK_MB } = result
  const isMet = result.isMet && [cli, executable, library].every((run) => !run || run.peakMb <= maxPeakMb)
  const status = isTargetEnforced ? `${target}, ${isMet ? 'met' : 'MISSED'}` : 'none'
  const measurementCells = [cli, executable, library].map((run) => (run ? formatMeasurement(run) : 'none'))
  printTableRow([name, formatInteger(rowCount), ...measurementCells, reference, ratio, status])
  return isMet || !isTargetEnforced
}
