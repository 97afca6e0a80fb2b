// The CLI's output to stdout and stderr, and its exit code.

import { formatCount, formatInteger } from '../src/api/format.ts'
import { MB } from '../src/api/limits.ts'
import type { RunFacts, TablesResult } from '../src/index.ts'
import { formatLines } from '../src/report/control-characters.ts'
import type { RenderOptions } from '../src/report/render.ts'
import { createRenderOptions } from '../src/report/render-options.ts'
import { EXIT_CODES } from './exit-codes.ts'
import { createProgressBar, supportsColour } from './progress.ts'

/** Windows reports a closed pipe as `EOF`. */
const CLOSED_PIPE_CODES: unknown[] = ['EPIPE', 'EOF']

export const stderrProgressBar = createProgressBar(process.stderr)

export function createTerminalOptions(verbose?: boolean): RenderOptions {
  const { stdout, stderr, env } = process
  return {
    ...createRenderOptions(verbose),
    useColor: supportsColour(stdout, env),
    width: stdout.isTTY ? stdout.columns : undefined,
    omitsNotices: stdout.isTTY && stderr.isTTY,
  }
}

export function printMessage(message: string, fix?: string): void {
  stderrProgressBar?.clear()
  process.stderr.write(formatLines([`venn: ${message}`, ...(fix ? [`  fix: ${fix}`] : [])]))
}

/** Sets the exit code from `verdict` only once `report` is written, or the reader has closed the pipe. */
export function printResult(report: string, { verdict, notices }: Pick<TablesResult, 'verdict' | 'notices'>): void {
  stderrProgressBar?.clear()
  for (const notice of notices) printMessage(notice)
  // Writing a string to a pipe takes three times its size in memory.
  process.stdout.write(Buffer.from(report), (error?: NodeJS.ErrnoException | null) => {
    if (error && !CLOSED_PIPE_CODES.includes(error.code)) printMessage(`could not write the result: ${error.message}`)
    else process.exitCode = EXIT_CODES[verdict]
  })
}

export function printRunFacts({ table, threads, passes, spilledBytes, downloadedBytes, skippedBytes }: RunFacts): void {
  const formatMegabytes = (bytes: number): string => `${formatInteger(Math.round(bytes / MB))} MB`
  const peakMemory = formatMegabytes(process.resourceUsage().maxRSS * 1024)
  const passesText = passes > 1 ? `, read ${passes} times` : ''
  const downloadText = downloadedBytes > 0 ? `, downloaded ${formatMegabytes(downloadedBytes)}` : ''
  const skippedText = skippedBytes > 0 ? `, skipped ${formatMegabytes(skippedBytes)} that both sides share` : ''
  printMessage(
    `${table === undefined ? '' : `${table}: `}${process.uptime().toFixed(2)} s on ${formatCount(threads, 'thread')}, peak ${peakMemory}, spilled ${formatMegabytes(spilledBytes)}${downloadText}${skippedText}${passesText}`,
  )
}
