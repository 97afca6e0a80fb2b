import { formatInteger } from '../src/api/format.ts'
import type { Progress } from '../src/api/options.ts'
import { escapeControlCharacters } from '../src/report/control-characters.ts'
import { getDisplayWidth, getFittingPrefix } from '../src/report/width.ts'

const INITIAL_DELAY_MS = 1000
const FRAME_INTERVAL_MS = 80
/** A rate measured over a shorter interval is mostly noise. */
const MIN_RATE_INTERVAL_MS = 250
/** Of several tables in progress, the bar follows one until that has been silent for this long. */
const TABLE_TIMEOUT_MS = 250
const BAR_WIDTH = 20
const ERASE_TO_LINE_END = '\x1b[K'

const STAGE_LABELS: Record<Progress['stage'], string> = {
  fetch: 'fetching',
  download: 'downloading',
  inflate: 'decompressing',
  left: 'reading left',
  right: 'reading right',
  join: 'matching rows',
  tolerance: 'applying tolerances',
  columns: 'comparing columns',
  segments: 'finding segments',
  causes: 'finding causes',
  breakdown: 'grouping rows',
  skipped: 'checking skipped files',
  save: 'saving the baseline',
}

export interface ProgressBar {
  onProgress(progress: Progress): void
  /** Erases the bar. Must be called before anything else is written to the terminal. */
  clear(): void
}

interface ProgressSample extends Progress {
  readonly time: number
}

function supportsAnsi(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv): boolean {
  return stream.isTTY === true && env.TERM !== 'dumb'
}

export function supportsColour(stream: NodeJS.WriteStream, env: NodeJS.ProcessEnv): boolean {
  return supportsAnsi(stream, env) && !env.NO_COLOR
}

function formatRate(rowsPerSecond: number): string {
  return `${rowsPerSecond < 1e6 ? formatInteger(Math.round(rowsPerSecond)) : `${(rowsPerSecond / 1e6).toFixed(1)}M`} rows/s`
}

function formatSeconds(seconds: number): string {
  const minutes = Math.floor(seconds / 60)
  if (minutes >= 60) return `${Math.floor(minutes / 60)}h ${minutes % 60}m`
  return minutes > 0 ? `${minutes}m ${seconds % 60}s` : `${seconds}s`
}

function estimateRate(firstSample: ProgressSample, sample: ProgressSample): { rate?: string; timeLeft?: string } {
  const elapsedMs = sample.time - firstSample.time
  if (elapsedMs < MIN_RATE_INTERVAL_MS || sample.fraction <= firstSample.fraction) return {}
  const fractionPerSecond = (1000 * (sample.fraction - firstSample.fraction)) / elapsedMs
  return {
    rate: sample.rows ? formatRate(sample.rows * fractionPerSecond) : undefined,
    timeLeft: `${formatSeconds(Math.ceil((1 - sample.fraction) / fractionPerSecond))} left`,
  }
}

function formatTable({ table, tableIndex = 0, tableCount }: Progress): string {
  return table === undefined ? '' : `${escapeControlCharacters(table)} (${tableIndex + 1} of ${tableCount}): `
}

/** Returns the most detailed layout of at most `maxWidth` characters. */
function formatFrame(firstSample: ProgressSample, sample: ProgressSample, maxWidth: number): string {
  const stage = `venn: ${formatTable(sample)}${STAGE_LABELS[sample.stage]}`
  // A command does not say how much of its output is left.
  if (sample.stage === 'fetch') return getFittingPrefix(stage, maxWidth)
  const bar = '█'.repeat(Math.floor(sample.fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '░')
  const percent = `${Math.floor(sample.fraction * 100)}%`.padStart(4)
  const { rate, timeLeft } = estimateRate(firstSample, sample)
  const layouts = [
    [stage, bar, percent, rate, timeLeft],
    [stage, percent, rate, timeLeft],
    [stage, percent, timeLeft],
    [stage, percent],
  ].map((parts) => parts.filter(Boolean).join('  '))
  return layouts.find((layout) => getDisplayWidth(layout) <= maxWidth) ?? getFittingPrefix(stage, maxWidth)
}

/** A table that is being compared takes the bar from one that is only being fetched. */
function shouldShowSample(previous: ProgressSample, sample: ProgressSample): boolean {
  const isSilent = sample.time - previous.time > TABLE_TIMEOUT_MS
  return sample.table === previous.table || isSilent || (previous.stage === 'fetch' && sample.stage !== 'fetch')
}

export function createProgressBar(stream: NodeJS.WriteStream): ProgressBar | undefined {
  if (!supportsAnsi(stream, process.env)) return undefined
  let nextFrameTime = performance.now() + INITIAL_DELAY_MS
  let firstSample: ProgressSample | undefined
  let previousSample: ProgressSample | undefined
  let isDrawn = false
  return {
    onProgress(progress: Progress): void {
      const sample = {
        ...progress,
        fraction: Math.min(Math.max(progress.fraction || 0, 0), 1),
        time: performance.now(),
      }
      if (previousSample && !shouldShowSample(previousSample, sample)) return
      // A stage restarts when an input is read again.
      const isContinued =
        previousSample?.stage === sample.stage &&
        previousSample.table === sample.table &&
        sample.fraction >= previousSample.fraction
      if (!firstSample || !isContinued) firstSample = sample
      previousSample = sample
      if (sample.time < nextFrameTime) return
      nextFrameTime = sample.time + FRAME_INTERVAL_MS
      // Writing to the last column makes some terminals wrap, and a wrapped line cannot be redrawn.
      stream.write(`\r${formatFrame(firstSample, sample, (stream.columns || 80) - 1)}${ERASE_TO_LINE_END}`)
      isDrawn = true
    },
    clear(): void {
      if (isDrawn) stream.write(`\r${ERASE_TO_LINE_END}`)
      isDrawn = false
    },
  }
}
