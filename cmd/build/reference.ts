// Generates docs/reference.md, the JSON Schema of the config file and the inputs of action.yml from the option table.
import { readFileSync, writeFileSync } from 'node:fs'
import { formatFlagName, formatFlagUsage, negateFlag } from '../../src/api/flags.ts'
import { COMMANDS, isRepeatable, listOptions, type NamedOption, OPTION_GROUPS } from '../../src/api/option-table.ts'
import { VALUE_TYPES } from '../../src/api/validate-options.ts'
import { createConfigSchema, listConfigOptions } from '../../src/commands/config/schema.ts'
import { CONFIG_SCHEMA_PATH } from './paths.ts'

const JSON_SCHEMA_DIALECT = 'http://json-schema.org/draft-07/schema#'

const GROUP_INTRODUCTIONS: Partial<Record<string, string>> = {
  columns: "Wherever a column is named, either side's name works. A name that matches nothing is an error.",
  reading: 'Each flag applies to both sides. As `--left-…` or `--right-…` it applies to one: `--right-date-order dmy`.',
}

/** The generated inputs of action.yml, which lie between `right` and `args`. */
const ACTION_INPUTS = /(?<=^ {2}right:\n.*\n)[\s\S]*?(?=^ {2}args:)/m

function formatCode(text: string | number): string {
  return `\`${text}\``
}

function formatSeries(items: readonly string[], type: Intl.ListFormatType = 'conjunction'): string {
  return new Intl.ListFormat('en-GB', { type }).format(items)
}

function formatTable(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  return [headings, headings.map(() => '---'), ...rows]
    .map((cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`.replaceAll('|  ', '| '))
    .join('\n')
}

function listFlagNames(isIncluded: (option: NamedOption) => boolean | undefined): string[] {
  return listOptions('cli')
    .filter(isIncluded)
    .map(({ name }) => formatFlagName(name))
}

/** Returns the sentences that state which values `option` accepts. */
function describeValues(option: NamedOption): string[] {
  if (option.kind === 'integer') return [option.max ? `From ${option.min} to ${option.max}` : `At least ${option.min}`]
  if ('choices' in option && option.choices)
    return [`One of ${formatSeries(option.choices.map(formatCode), 'disjunction')}`]
  return 'isCommaSeparated' in option ? ['Comma-separated'] : []
}

/** Lists `commands`, or the other commands if that is shorter. */
function formatCommands(commands: readonly string[]): string {
  const otherCommands = Object.keys(COMMANDS).filter((name) => !commands.includes(name))
  if (otherCommands.length === 0) return 'all'
  return otherCommands.length < commands.length ? `all but ${otherCommands.join(', ')}` : commands.join(', ')
}

function formatOptionRows(option: NamedOption): string[][] {
  const { name, kind, onlyIn, commands, description, details } = option
  const isRepeatableFlag = isRepeatable(option) && onlyIn !== 'library'
  const sentences = [description, ...describeValues(option), isRepeatableFlag && 'Repeatable', details]
  const commandList = formatCommands(commands)
  const row = [
    onlyIn === 'library' ? '' : formatCode(formatFlagUsage(option)),
    onlyIn === 'cli' ? '' : `${formatCode(name)}: ${formatSeries(VALUE_TYPES[kind], 'disjunction')}`,
    option.default === undefined ? (option.defaultDescription ?? '') : formatCode(option.default),
    commandList,
    sentences.filter(Boolean).join('. '),
  ]
  if (option.kind !== 'boolean' || !option.negatedDescription) return [row]
  const negatedFlag = negateFlag(formatFlagName(name))
  return [row, [formatCode(negatedFlag), formatCode(`${name}: false`), '', commandList, option.negatedDescription]]
}

function formatGroup([group, heading]: [string, string]): string {
  const options = listOptions().filter((option) => option.group === group)
  const headings = ['Flag', 'Library option', 'Default', 'Commands', 'Description']
  return [`### ${heading}`, GROUP_INTRODUCTIONS[group], formatTable(headings, options.flatMap(formatOptionRows))]
    .filter(Boolean)
    .join('\n\n')
}

function formatReference(): string {
  const commandRows = Object.entries(COMMANDS).map(([name, { usage, libraryCall, description }]) => [
    name,
    formatCode(`venn ${usage}`),
    libraryCall ? formatCode(libraryCall) : '',
    description,
  ])
  const recordedNames = listOptions().flatMap(({ name, isRecorded }) => (isRecorded ? name : []))
  const diffOptions = listOptions('library').filter(
    ({ commands, group }) => commands.includes('diff') && group !== 'reading',
  )
  const excludedNames = diffOptions.flatMap((option) => (listConfigOptions().includes(option) ? [] : option.name))
  const globalNames = diffOptions.flatMap(({ name, isGlobal }) => (isGlobal ? name : []))
  const formatInputNames = (isBoolean: boolean): string => {
    const flags = listFlagNames(({ isActionInput, kind }) => isActionInput && (kind === 'boolean') === isBoolean)
    return flags.map((flag) => formatCode(flag.slice(2))).join(', ')
  }
  return `<!-- Generated from src/api/option-table.ts by \`npm run build:reference\`. -->

# Reference

Every command, flag, library option and Action input. [Usage](usage.md) has the exit codes, errors and the JSON result.

## Commands

${formatTable(['Name', 'Command line', 'Library function', 'Description'], commandRows)}

Each function resolves to its command's JSON result. \`differingRows(left, right, options)\` takes the options of
\`diff\` except \`summary\` and \`output\`, and yields [every differing row](explaining.md#exporting-the-rows).
\`assertSameRows(left, right, options)\` and \`formatResult(result, format, {verbose})\` are [for tests](testing.md).
\`--version\` prints the version, and \`--help\` the flags of a command.

## Options

- The values of a repeatable flag accumulate. In the library, give one value or an array; commas do not split a string.
- Two different values for any other flag are an error, except that the last one applies for
  ${formatSeries(listFlagNames(({ isOverridable }) => isOverridable).map(formatCode))}.
- In the library, an option that is not listed here, or a value of another type, is a \`usage\` error.

${Object.entries(OPTION_GROUPS).map(formatGroup).join('\n\n')}

## Config keys

A [config file](migrations.md#the-config-file) has \`left\`, \`right\`, \`defaults\` and \`tables\`. The options under \`defaults\` and
under a table are those of \`diff\` in the library, except ${formatSeries(excludedNames.map(formatCode))}. Only \`defaults\` takes
${formatSeries(globalNames.map(formatCode))}. [The JSON Schema](venn.schema.json) describes them to an editor.

## Recorded options

A result's \`comparison.options\` has those of the following that are set, since they can change a verdict or hide a value:
${formatSeries(recordedNames.map(formatCode))}.

## Action inputs

See [the GitHub Action](ci.md#the-github-action) for an example and the outputs.

${formatTable(
  ['Input', 'Description'],
  [
    ['`left`, `right`', 'The two inputs. With `against`, give only `right`, and with `config` neither'],
    [formatInputNames(false), 'As the flags. Each line is one use of the flag'],
    [formatInputNames(true), '`true` or `false`'],
    [
      '`comment`',
      '`true` keeps [one comment](pull-requests.md#comment-on-the-pull-request) on the pull request up to date',
    ],
    ['`comment-id`', 'Tells apart the comments of a matrix, whose jobs otherwise share one'],
    ['`token`', "The token that writes the comment. The default is the workflow's own"],
    ['`args`', 'Any other flags. Quotes group words, but no shell sees them, so nothing is expanded'],
  ],
)}
`
}

function formatActionInput(option: NamedOption): string {
  const sentences = [
    option.description,
    ...describeValues(option),
    option.kind === 'boolean' && '`true` or `false`',
    isRepeatable(option) && 'One value a line',
  ]
  const description = JSON.stringify(sentences.filter(Boolean).join('. '))
  return `  ${formatFlagName(option.name).slice(2)}:\n    description: ${description}\n`
}

/** Returns the up-to-date content of each generated file, by path. */
export function generateFiles(): Record<string, string> {
  const inputs = listOptions('cli').flatMap((option) => (option.isActionInput ? formatActionInput(option) : []))
  const comment = '  # The inputs from here to `args` are generated by `npm run build:reference`.\n'
  return {
    'docs/reference.md': formatReference(),
    [CONFIG_SCHEMA_PATH]: `${JSON.stringify({ $schema: JSON_SCHEMA_DIALECT, title: 'venn.yaml', ...createConfigSchema() }, null, 2)}\n`,
    'action.yml': readFileSync('action.yml', 'utf8').replace(ACTION_INPUTS, () => comment + inputs.join('')),
  }
}

if (import.meta.main) for (const [path, content] of Object.entries(generateFiles())) writeFileSync(path, content)
