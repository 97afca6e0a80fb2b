// The GitHub Action. It spawns the CLI in its own directory, so its flags, results and errors are the CLI's.
import { spawnSync } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { existsSync, mkdtempSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as core from '@actions/core'
import { createUsageError, VennError } from '../../src/api/errors.ts'
import { sumNumbers } from '../../src/api/numbers.ts'
import { describeFailure } from '../../src/api/redaction.ts'
import type { DiffResult, Failure, TablesResult } from '../../src/api/results.ts'
import { formatOverallVerdict } from '../../src/report/content/overview.ts'
import { formatVerdict } from '../../src/report/content/summary.ts'
import { formatFailureLines } from '../../src/report/inputs.ts'
import { renderFailure } from '../../src/report/render.ts'
import { createRenderOptions } from '../../src/report/render-options.ts'
import { EXIT_CODES } from '../exit-codes.ts'
import { type ActionInputs, buildArguments, parseBoolean } from './arguments.ts'
import { updateComment } from './comment.ts'

const COUNT_NAMES = ['added', 'removed', 'changed', 'unchanged'] as const
const NO_COMPARISON_CAUSE = 'the input args has an argument that prevents venn from comparing rows'
const ERROR_TITLE = 'venn reached no verdict'

interface Outcome {
  readonly verdict: TablesResult['verdict']
  readonly markdown: string
  /** The lines of the annotation, if the step fails. */
  readonly problems: readonly string[]
  readonly outputs?: Record<string, unknown>
}

/** Logs `text` with workflow commands disabled, since the runner matches them anywhere. One write keeps the order. */
function writeLog(text: string): void {
  const token = randomUUID()
  core.info(`::stop-commands::${token}\n${text}\n::${token}::`)
}

function createFailedOutcome(failure: Failure): Outcome {
  const markdown = renderFailure('markdown', failure, createRenderOptions())
  return { verdict: 'error', markdown, problems: formatFailureLines(failure) }
}

/** The counts of many tables are the sums over those that were compared. */
function describeResult(result: DiffResult | TablesResult): Pick<Outcome, 'problems' | 'outputs'> {
  const diffs = 'tables' in result ? result.tables.flatMap((table) => table.result ?? []) : [result]
  const sumCounts = (name: (typeof COUNT_NAMES)[number]): number | null =>
    diffs.some((diff) => diff[name] === null) ? null : sumNumbers(diffs.map((diff) => diff[name]))
  const verdictLines = 'tables' in result ? [formatOverallVerdict(result)] : [formatVerdict(result), ...result.failures]
  return {
    problems: [...verdictLines, 'See the job summary.'],
    outputs: Object.fromEntries(COUNT_NAMES.map((name) => [name, sumCounts(name)])),
  }
}

function runVenn(inputs: ActionInputs): Outcome {
  const directory = mkdtempSync(join(process.env.RUNNER_TEMP as string, 'venn-'))
  const reportPaths = ['md', 'html', 'json'].map((extension) => join(directory, `diff.${extension}`))
  const [markdownPath, htmlPath, jsonPath] = reportPaths
  const args = buildArguments(
    inputs,
    reportPaths.map((path) => `--report=${path}`),
  )
  const { signal, stdout, stderr } = spawnSync(process.execPath, [join(__dirname, 'venn.cjs'), ...args], {
    encoding: 'utf8',
    maxBuffer: Number.POSITIVE_INFINITY,
    // The inputs have the token, which a config's commands must not inherit.
    env: { ...process.env, VENN_INPUTS: undefined },
  })
  if (signal) throw new VennError({ code: 'resources', cause: `venn was stopped by ${signal}` })
  if (!existsSync(jsonPath)) throw createUsageError(stderr.trim() || NO_COMPARISON_CAUSE)
  const result: DiffResult | TablesResult | { error: Failure } = JSON.parse(readFileSync(jsonPath, 'utf8'))
  if ('error' in result) return createFailedOutcome(result.error)
  if (!('added' in result || 'tables' in result)) throw createUsageError(NO_COMPARISON_CAUSE)
  writeLog((stderr + stdout).trimEnd())
  const { problems, outputs } = describeResult(result)
  return {
    verdict: result.verdict,
    markdown: readFileSync(markdownPath, 'utf8'),
    problems,
    outputs: { ...outputs, 'markdown-report': markdownPath, 'html-report': htmlPath, 'json-report': jsonPath },
  }
}

async function runAction(inputs: ActionInputs): Promise<void> {
  let hasComment = false
  let outcome: Outcome
  try {
    hasComment = parseBoolean('comment', inputs.comment ?? '')
    outcome = runVenn(inputs)
  } catch (error) {
    outcome = createFailedOutcome(describeFailure(error, false))
  }
  const { verdict, markdown, problems, outputs } = outcome
  for (const [name, value] of Object.entries({ ...outputs, verdict })) core.setOutput(name, value)
  await core.summary.addRaw(markdown, true).write()
  if (hasComment) await updateComment(markdown, inputs.token, inputs['comment-id'] ?? '')
  if (verdict === 'different' || verdict === 'error')
    core.error(problems.join('\n'), { title: verdict === 'error' ? ERROR_TITLE : 'venn found differences' })
  process.exitCode = EXIT_CODES[verdict]
}

runAction(JSON.parse(process.env.VENN_INPUTS as string)).catch((error) => {
  process.exitCode = EXIT_CODES.error
  core.error(error.message, { title: ERROR_TITLE })
})
