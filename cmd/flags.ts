// Declares the flags of the option table to commander, and converts the parsed values to library options.

import { type Command, InvalidArgumentError, Option } from 'commander'
import { createUsageError } from '../src/api/errors.ts'
import { formatFlagName, formatFlagUsage, negateFlag } from '../src/api/flags.ts'
import { quoteString } from '../src/api/format.ts'
import {
  type CliOptions,
  type CommandName,
  isRepeatable,
  listOptions,
  type NamedOption,
  OPTION_GROUPS,
  OPTIONS,
} from '../src/api/option-table.ts'
import type { TablesOptions } from '../src/api/options.ts'
import { SIDES, type Side } from '../src/api/sides.ts'

export interface Flags extends TablesOptions, CliOptions {
  readonly format: NonNullable<CliOptions['format']>
  readonly report?: readonly string[]
}

interface FlagSource {
  readonly option: NamedOption
  readonly side?: Side
}

/** The table entry of each flag, by commander's attribute name, such as `leftDelimiter`. */
const flagSources = new Map<string, FlagSource>()
/** The first value of each single-valued flag, by attribute name. */
const firstValues = new Map<string, unknown>()

/** Adds `a=b`, or `a=b,c=d`, to the entries of the flag's previous uses. */
function parseAssignments(text: string, previous: Record<string, string> = {}): Record<string, string> {
  const assignments = /^[^=,]+=[^=,]+(,[^=,]+=[^=,]+)+$/.test(text) ? text.split(',') : [text]
  const entries = new Map(Object.entries(previous))
  for (const assignment of assignments) {
    const [, name, value] = /^(.+)=(.+)$/s.exec(assignment) ?? []
    if (!name) throw new InvalidArgumentError('Expected name=value.')
    if (entries.getOrInsert(name, value) !== value) throw new InvalidArgumentError(`${name} already has another value.`)
  }
  return Object.fromEntries(entries)
}

function setValueParser(flag: Option, option: NamedOption): void {
  // `validateOptions` rejects NaN with the option's range.
  if (option.kind === 'integer') flag.argParser((text) => (/^\d+$/.test(text) ? Number(text) : Number.NaN))
  else if (option.kind === 'choice') flag.choices(option.choices)
  else if (option.kind === 'map') flag.argParser(parseAssignments)
  else if (isRepeatable(option)) {
    const isCommaSeparated = option.kind === 'list' && option.isCommaSeparated
    flag.argParser((text, previous: string[] = []) => previous.concat(isCommaSeparated ? text.split(',') : text))
  }
}

function addFlag(program: Command, flag: Option, source: FlagSource): void {
  const { option } = source
  const attributeName = flag.attributeName()
  flagSources.set(attributeName, source)
  program.addOption(flag)
  if (isRepeatable(option) || option.isOverridable) return
  // commander would keep the last of two values, and silently drop the first.
  program.on(`option:${flag.name()}`, () => {
    const value = program.getOptionValue(attributeName)
    if (!Object.is(firstValues.getOrInsert(attributeName, value), value))
      throw createUsageError(
        `${flag.long} conflicts with an earlier use of the flag`,
        'it takes one value, so give it once',
      )
  })
}

export function addFlags(program: Command): void {
  for (const option of listOptions('cli')) {
    const sideNote = option.hasSideForms ? ' (for one side, as --left-… or --right-…)' : ''
    program.optionsGroup(`${OPTION_GROUPS[option.group]}${sideNote}:`)
    for (const side of option.hasSideForms ? [undefined, ...SIDES] : [undefined]) {
      const flag = new Option(formatFlagUsage(option, side)).hideHelp(side !== undefined)
      // commander would parse `--no-header` as `header: false`, not `noHeader: true`.
      flag.negate = false
      setValueParser(flag, option)
      addFlag(program, flag, { option, side })
    }
    if (option.kind === 'boolean' && option.negatedDescription)
      addFlag(program, new Option(negateFlag(formatFlagName(option.name)), option.negatedDescription), { option })
  }
}

/** Returns the help text of `flag`. It is built on demand, so that a run without `--help` does not pay for it. */
export function describeFlag(flag: Option): string {
  const option = flagSources.get(flag.attributeName())?.option
  if (!option || flag.negate) return flag.description
  const defaultValue = option.default ?? option.defaultDescription
  const notes = [
    'choices' in option && `one of ${option.choices?.map(quoteString).join(', ')}`,
    'isCommaSeparated' in option && 'comma-separated',
    isRepeatable(option) && 'repeatable',
    defaultValue !== undefined && `default: ${defaultValue}`,
  ].filter(Boolean)
  return `${option.description}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}`.replaceAll('`', '')
}

/** Returns the flags of `program` that the help of the subcommand `command` shows. */
export function listCommandFlags(program: Command, command: CommandName): Option[] {
  return program.options.filter(
    (flag) => !flag.hidden && flagSources.get(flag.attributeName())?.option.commands.includes(command),
  )
}

/** Returns the parsed flags under their option names, with `--left-…` and `--right-…` in `left` and `right`. */
export function getFlags(program: Command): Flags {
  const flags = { format: OPTIONS.format.default, left: {}, right: {} }
  for (const [attributeName, value] of Object.entries(program.opts())) {
    const { option, side } = flagSources.get(attributeName) as FlagSource
    Object.assign(side ? flags[side] : flags, { [option.name]: value })
  }
  return flags
}
