// Converts the Action's inputs to CLI arguments.
import { createUsageError } from '../../src/api/errors.ts'
import { formatFlagName } from '../../src/api/flags.ts'
import { listOptions } from '../../src/api/option-table.ts'

/** The runner passes every input as a string, which is empty if the input was omitted. */
export type ActionInputs = Readonly<Record<string, string>>

const QUOTED_TEXT = /"([^"]*)"|'([^']*)'/g
const SHELL_WORD = /(?:"[^"]*"|'[^']*'|[^\s"'])+/g

/** Splits `text` on white space outside quotes. Nothing is expanded, and a backslash is literal, for Windows paths. */
function splitWords(text: string): string[] {
  if (text.replace(SHELL_WORD, '').trim() !== '')
    throw createUsageError('the input args has a quote that is not closed')
  return (text.match(SHELL_WORD) ?? []).map((word) => word.replace(QUOTED_TEXT, '$1$2'))
}

function splitLines(text: string): string[] {
  return text.split('\n').flatMap((line) => line.trim() || [])
}

export function parseBoolean(name: string, value: string): boolean {
  if (!/^(true|false|)$/i.test(value)) throw createUsageError(`the input ${name} is "${value}"`, 'give true or false')
  return value.toLowerCase() === 'true'
}

/** `extraFlags` are the flags that the Action itself adds. */
export function buildArguments(inputs: ActionInputs, extraFlags: readonly string[]): string[] {
  // A bare word could be parsed as a subcommand, such as `schema`.
  const paths = [inputs.left, inputs.right].flatMap((path) => path?.trim().replace(/^\w+$/, './$&') || [])
  const hasConfig = Boolean(inputs.config?.trim())
  if (hasConfig && paths.length > 0)
    throw createUsageError('the input config names the sides', 'leave left and right out')
  const flags = listOptions('cli')
    .filter(({ isActionInput }) => isActionInput)
    .flatMap(({ name, kind }) => {
      const flag = formatFlagName(name)
      const inputName = flag.slice(2)
      const text = inputs[inputName] ?? ''
      if (kind === 'boolean') return parseBoolean(inputName, text) ? flag : []
      return splitLines(text).map((value) => `${flag}=${value}`)
    })
  return [...(hasConfig ? ['tables'] : []), ...flags, ...splitWords(inputs.args ?? ''), ...extraFlags, '--', ...paths]
}
