// Exit code 2: the error goes to stderr, to stdout under `--format json`, and into every `--report` file.

import { parseArgs } from 'node:util'
import { type Command, CommanderError } from 'commander'
import { createUsageError, type VennError } from '../src/api/errors.ts'
import { describeFailure } from '../src/api/redaction.ts'
import { redactUrl } from '../src/io/remote/url.ts'
import { renderFailure } from '../src/report/render.ts'
import { createRenderOptions } from '../src/report/render-options.ts'
import { ReportFile } from './report-files.ts'
import { printMessage } from './terminal.ts'

interface ScannedArguments {
  readonly isJson: boolean
  readonly isMasked: boolean
  readonly reportPaths: readonly string[]
  readonly inputs: readonly string[]
}

/** commander stops at the first invalid argument, and a `--report` may follow it, so this scan validates nothing. */
function scanArguments(program: Command): ScannedArguments {
  const valueFlags = program.options.filter(({ required }) => required)
  const options = Object.fromEntries(
    valueFlags.map((option) => {
      const shortFlag = option.short ? { shortFlag: option.short.slice(1) } : {}
      return [option.name(), { type: 'string', multiple: true, ...shortFlag } as const]
    }),
  )
  // A flag whose value is missing, as with an unset shell variable, must not consume the next flag as its value.
  const args = process.argv
    .slice(2)
    .filter((arg, index, allArgs) => !(/^-[-\w]+$/.test(arg) && arg !== '--' && allArgs[index + 1]?.startsWith('--')))
  const { values, positionals } = parseArgs({ args, options, strict: false })
  const getValues = (name: string): string[] => [values[name]].flat().filter((value) => typeof value === 'string')
  return {
    isJson: getValues('format').at(-1) === 'json',
    isMasked: getValues('mask').length > 0,
    reportPaths: getValues('report'),
    inputs: [...positionals, ...getValues('against'), ...getValues('config')],
  }
}

function toVennError({ code, message }: CommanderError, isMasked: boolean): VennError {
  // commander's message lists the arguments, and those of an unquoted `--where ssn = 123` are data.
  if (isMasked && code === 'commander.excessArguments')
    return createUsageError('too many arguments', 'put quotes around a value that has spaces')
  if (code === 'commander.missingArgument' && process.argv.includes('--config'))
    return createUsageError('--config is only for venn tables', 'run venn tables --config FILE')
  const cause = message.replace(/^error: /, '').replace(/\n/g, ' ')
  return createUsageError(cause.replace(/\w+:\/\S+/g, redactUrl), 'see venn --help')
}

/** Prints `error` synchronously. The promise settles once each report file is written or has failed. */
export function reportFailure(program: Command, error: unknown): Promise<unknown> {
  const { isJson, isMasked, reportPaths, inputs } = scanArguments(program)
  const failure = describeFailure(error instanceof CommanderError ? toVennError(error, isMasked) : error, isMasked)
  printMessage(failure.message, failure.fix ?? undefined)
  if (isJson) process.stdout.write(renderFailure('json', failure, createRenderOptions()))
  return Promise.allSettled(
    reportPaths.map(async (path) => {
      const file = new ReportFile(path, inputs)
      // In an invalid command, such as `--report $UNSET a.json b.json`, `path` may have been meant as an input.
      if (failure.code !== 'usage' || !file.isJsonDataFile()) await file.saveFailure(failure)
    }),
  )
}
