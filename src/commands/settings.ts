import { closeSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { createUsageError } from '../api/errors.ts'
import { formatFlagName } from '../api/flags.ts'
import { quoteString } from '../api/format.ts'
import { GB, KB, MB } from '../api/limits.ts'
import { listOptions, OPTIONS } from '../api/option-table.ts'
import type { DiffOptions, ReadOptions, StoreOptions, TablesOptions } from '../api/options.ts'
import { resolveErrorMessages, resolveMarks } from '../api/redaction.ts'
import { mapSides, SIDES, type Side } from '../api/sides.ts'
import { validateOptions } from '../api/validate-options.ts'
import { type ExportFormat, getExportFormat } from '../changes/export/layout.ts'
import { validateOutputPath } from '../io/output.ts'
import { createTempFile } from '../io/temp-file.ts'
import type { QuerySettings } from '../join/context.ts'
import { parseComparisonOptions } from '../plan/comparison-options.ts'
import { createToleranceError } from '../plan/tolerance.ts'
import { countAvailableCores } from '../runtime/cores.ts'
import { parseAcceptedFingerprints } from './fingerprint.ts'
import { type Budget, parseBudget } from './thresholds.ts'

/** The validated options, with defaults applied. */
export interface Settings extends QuerySettings {
  readonly threads: number
  readonly memory: number
  readonly tmpdir: string
  readonly budgets: readonly Budget[]
  readonly acceptedFingerprints: readonly string[]
  readonly exportFormat?: ExportFormat
}

const BYTES_PER_UNIT: Record<string, number> = { '': 1, k: KB, m: MB, g: GB, t: 1024 * GB }

function parseMemorySize(size: number | string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?(?:([kmgt])(?:i?b)?|b)?$/i.exec(String(size).trim()) ?? []
  const bytes = Number(amount) * BYTES_PER_UNIT[unit.toLowerCase()]
  if (bytes >= MB) return bytes
  throw createUsageError(
    `--memory ${quoteString(String(size))} is not a size of at least 1MB`,
    'write it like 512MB or 2GB',
  )
}

function parseKey({ key = [], keyless, onDup }: DiffOptions): readonly string[] {
  const names = [key].flat()
  if (keyless && names.length > 0) throw createUsageError('--key and --keyless exclude each other')
  if (keyless && onDup)
    throw createUsageError('--on-dup has no meaning with --keyless, where repeated rows are counted')
  return names
}

/** Parses `text`, the value of `flag`, as one ASCII character. A tab may be written `\t` or `tab`. */
function parseCharacter(flag: string, text: string | undefined, invalidCharacters: RegExp): string | undefined {
  const character = text === '\\t' || text === 'tab' ? '\t' : text
  if (character === undefined || (Buffer.byteLength(character) === 1 && !invalidCharacters.test(character)))
    return character
  throw createUsageError(
    `${flag} cannot be ${quoteString(character)}`,
    `give one ASCII character, or ${flag === '--quote' ? 'none' : '\\t for a tab'}`,
  )
}

/** Returns the reading options of one side. `sideOptions` override `sharedOptions`, but NULL markers accumulate. */
function parseReadOptions(sharedOptions: ReadOptions, sideOptions: ReadOptions): ReadOptions {
  const getValue = <Name extends keyof ReadOptions>(name: Name): ReadOptions[Name] =>
    sideOptions[name] ?? sharedOptions[name]
  const delimiter = parseCharacter('--delimiter', getValue('delimiter'), /["\r\n\0]/)
  const quote = getValue('quote') === 'none' ? 'none' : parseCharacter('--quote', getValue('quote'), /[\s\w,;|\0]/)
  const escapeCharacter = parseCharacter('--escape', getValue('escape'), /[ \t\r\n\0]/)
  if (delimiter !== undefined && (delimiter === quote || delimiter === escapeCharacter))
    throw createUsageError('--delimiter must differ from --quote and --escape')
  return {
    inputFormat: getValue('inputFormat'),
    delimiter,
    quote,
    escape: escapeCharacter,
    null: [sharedOptions.null ?? [], sideOptions.null ?? []].flat(),
    encoding: getValue('encoding'),
    skipRows: getValue('skipRows') ?? OPTIONS.skipRows.default,
    skipFooter: getValue('skipFooter'),
    noHeader: getValue('noHeader'),
    decimal: getValue('decimal'),
    dateOrder: getValue('dateOrder'),
    timestampFormat: getValue('timestampFormat'),
  } satisfies Record<keyof ReadOptions, unknown>
}

function validateStoreOptions({ endpointUrl, profile, credentialsFile }: StoreOptions, side?: Side): void {
  if (endpointUrl !== undefined && !(/^https?:\/\/[^/]/i.test(endpointUrl) && URL.canParse(endpointUrl)))
    throw createUsageError(`${formatFlagName('endpointUrl', side)} takes an address such as http://localhost:9000`)
  // An unset shell variable must not select the default account, which the other side may use too.
  const [emptyName] = Object.entries({ profile, credentialsFile }).find(([, value]) => value === '') ?? []
  if (emptyName) throw createUsageError(`${formatFlagName(emptyName, side)} is empty`)
}

export function rejectColumnBudgets({ budgets }: Pick<Settings, 'budgets'>, flag: string): void {
  const budget = budgets.find(({ kind }) => kind === 'column')
  if (budget)
    throw createUsageError(`--max-diff ${budget.text} needs changes to be counted by column, and ${flag} does not`)
}

export function getOutputPaths({ output, willWrite = [] }: DiffOptions): string[] {
  return [output ?? [], willWrite].flat()
}

/** `venn tables` removes its own options before it compares a table. */
function rejectTablesOptions(options: TablesOptions): void {
  const option = listOptions().find(({ name, group }) => group === 'tables' && options[name as 'config'] !== undefined)
  if (option) throw createUsageError(`${formatFlagName(option.name)} is only for venn tables`)
}

export function parseSettings(options: DiffOptions): Settings {
  try {
    validateOptions(options)
    rejectTablesOptions(options)
    return parseOptions(options)
  } catch (error) {
    throw resolveErrorMessages(error, (message) => resolveMarks(message, Boolean(options.mask?.length)))
  }
}

function parseOptions(options: DiffOptions): Settings {
  const {
    onDup = OPTIONS.onDup.default,
    limit = OPTIONS.limit.default,
    memory = OPTIONS.memory.default,
    threads = countAvailableCores(),
  } = options
  for (const side of [undefined, ...SIDES]) validateStoreOptions(side ? (options[side] ?? {}) : options, side)
  const settings = {
    ...options,
    key: parseKey(options),
    by: [options.by ?? []].flat(),
    onDup,
    limit: options.summary ? 0 : limit,
    threads,
    memory: parseMemorySize(memory),
    tmpdir: options.tmpdir ?? tmpdir(),
    readOptions: mapSides((side) => parseReadOptions(options, options[side] ?? {})),
    comparison: parseComparisonOptions(options),
    budgets: [options.maxDiff ?? []].flat().map(String).map(parseBudget),
    acceptedFingerprints: parseAcceptedFingerprints(options),
    exportFormat: options.output === undefined ? undefined : getExportFormat(options.output),
  }
  if (options.summary && (options.output || options.explainAll))
    throw createUsageError('--summary only counts rows, so it excludes --output and --explain-all')
  for (const path of getOutputPaths(settings)) validateOutputPath(path)
  if (options.summary) rejectColumnBudgets(settings, '--summary')
  if (options.keyless && settings.comparison.tolerances.length > 0)
    throw createToleranceError('to --keyless, where no rows are paired')
  // An explicit `tmpdir` is probed here, so that an unwritable one fails before any work is done.
  if (options.tmpdir !== undefined) closeSync(createTempFile(options.tmpdir).descriptor)
  return settings
}
