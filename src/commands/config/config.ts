// Reads a config file. Every error in it is found here, with its line, before anything runs.

import { dirname } from 'node:path'
import type { Document, LineCounter, Node } from 'yaml'
import { createUsageError, VennError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import type { DiffOptions, SideOptions } from '../../api/options.ts'
import { resolveErrorMessages } from '../../api/redaction.ts'
import { getOtherSide, mapSides, SIDES, type Side, type Sides } from '../../api/sides.ts'
import { createCommandInput } from '../../io/command.ts'
import { readTextFile } from '../../io/file.ts'
import { parseSettings } from '../settings.ts'
import { type ConfigPath, type ConversionContext, convertValue } from './convert.ts'
import { createConfigSchema } from './schema.ts'
import { Variables } from './variables.ts'

export interface SideConfig {
  /** At most one of these two is set. */
  readonly path?: string
  readonly command?: readonly string[]
  readonly sideOptions: SideOptions
}

export interface TableConfig extends Sides<SideConfig> {
  readonly options: DiffOptions
}

export interface Config extends Sides<SideConfig> {
  /** The directory that paths start from. Absent if there is no config file. */
  readonly directory?: string
  readonly defaults: DiffOptions
  readonly tables: ReadonlyMap<string, TableConfig>
  readonly catalogs?: DiffOptions['catalogs']
  readonly variables: Variables
}

type RawSide = string | (SideOptions & Pick<SideConfig, 'path' | 'command'>)
type RawSides = Partial<Sides<RawSide>>

interface RawConfig extends RawSides {
  readonly catalogs?: DiffOptions['catalogs']
  readonly defaults?: DiffOptions
  readonly tables?: Record<string, RawSides & Omit<DiffOptions, Side>>
}

/** Enough for every table to use an anchor, and too few for nested ones to exhaust the memory. */
const MAX_ALIAS_COUNT = 100_000

type Yaml = typeof import('yaml')
type LocationScope = ConversionContext['withLocation']

export function hasLocation({ path, command }: SideConfig): boolean {
  return path !== undefined || command !== undefined
}

/** Returns the offset of the key or item at `path`, or of its nearest ancestor that is not behind an alias. */
function findOffset(yaml: Yaml, node: unknown, [key, ...path]: ConfigPath, offset = 0): number {
  if (yaml.isSeq(node) && typeof key === 'number')
    return findOffset(yaml, node.items[key], path, (node.items[key] as Node).range?.[0])
  const pair = yaml.isMap(node)
    ? node.items.find((item) => yaml.isScalar(item.key) && item.key.value === key)
    : undefined
  return pair ? findOffset(yaml, pair.value, path, (pair.key as Node).range?.[0]) : offset
}

function parseYaml(yaml: Yaml, file: string, lineCounter: LineCounter): { document: Document; value: unknown } {
  const document = yaml.parseDocument(readTextFile(file), {
    schema: 'failsafe',
    merge: true,
    lineCounter,
    prettyErrors: false,
  })
  const createSyntaxError = (message: string, place?: string): VennError => {
    const fix = 'correct the YAML; inside [ ] or { }, put quotes around text that has a comma, a brace or a leading *'
    return new VennError({ code: 'usage', file, place, cause: message, fix })
  }
  // No message quotes the text, which may be a secret.
  const [problem] = [...document.errors, ...document.warnings]
  if (problem)
    throw createSyntaxError(
      problem.code === 'MULTIPLE_DOCS' ? 'a second YAML document starts here' : problem.message.replace(/: .*/s, ''),
      `line ${lineCounter.linePos(problem.pos[0]).line}`,
    )
  yaml.visit(document, {
    // An absent value differs from `''`.
    Scalar(_, scalar) {
      if (scalar.type === 'PLAIN' && scalar.value === '') scalar.value = null
    },
    Alias(_, alias) {
      if (alias.resolve(document)) return
      throw createSyntaxError(
        'there is no anchor for this alias',
        `line ${lineCounter.linePos(alias.range?.[0] ?? 0).line}`,
      )
    },
  })
  try {
    return { document, value: document.toJS({ mapAsMap: true, maxAliasCount: MAX_ALIAS_COUNT }) }
  } catch (error) {
    throw createSyntaxError((error as Error).message)
  }
}

/** Checks each option alone, so that an error has its line, and then all together. `mask` hides values in errors. */
function validateOptions(
  options: DiffOptions,
  path: ConfigPath,
  withLocation: LocationScope,
  mask = options.mask,
): void {
  const { output: _, ...checkedOptions } = options
  // With `threads`, no call counts the cores.
  const check = (values: DiffOptions): unknown => parseSettings({ threads: 1, ...values })
  for (const [name, value] of Object.entries(checkedOptions))
    withLocation([...path, name], () => check({ mask, [name]: value }))
  withLocation(path, () => check(checkedOptions))
}

function readSide(rawSide: RawSide = {}, location: ConfigPath, withLocation: LocationScope): SideConfig {
  const { path, command, ...sideOptions } =
    typeof rawSide === 'string' ? { path: rawSide, command: undefined } : rawSide
  withLocation(location, () => {
    if (path === '') throw createUsageError('the path is empty')
    if (path !== undefined && command) throw createUsageError('a side has either a path or a command, not both')
    if (command) createCommandInput(command)
  })
  validateOptions(sideOptions, location, withLocation)
  return { path, command, sideOptions }
}

function buildConfig(rawConfig: RawConfig, withLocation: LocationScope): Omit<Config, 'variables'> {
  const { defaults = {}, tables = {}, catalogs } = rawConfig
  const sharedSides = mapSides((side) => readSide(rawConfig[side], [side], withLocation))
  validateOptions(defaults, ['defaults'], withLocation)
  const entries = Object.entries(tables).map(([name, table]): [string, TableConfig] => {
    const { left: _left, right: _right, ...options } = table
    const sides = mapSides((side) => readSide(table[side], ['tables', name, side], withLocation))
    validateOptions(options, ['tables', name], withLocation, options.mask ?? defaults.mask)
    withLocation(['tables', name], () => {
      const side = SIDES.find((side) => !hasLocation(sides[side]) && !hasLocation(sharedSides[side]))
      if (side)
        throw createUsageError(`the table ${quoteString(name)} has no ${side} side`, `give ${side} here, or at the top`)
    })
    return [name, { ...sides, options }]
  })
  const lackingSide = SIDES.find(
    (side) => !hasLocation(sharedSides[side]) && hasLocation(sharedSides[getOtherSide(side)]),
  )
  withLocation([], () => {
    if (lackingSide && entries.length === 0) throw createUsageError(`the config has no ${lackingSide} side`)
  })
  return { ...sharedSides, defaults, catalogs, tables: new Map(entries) }
}

/** With `onlyKey`, the other top-level keys are not read, so their variables need not be set. */
export async function readConfig(file: string, onlyKey?: string): Promise<Config> {
  const yaml = await import('yaml')
  const lineCounter = new yaml.LineCounter()
  const { document, value } = parseYaml(yaml, file, lineCounter)
  const variables = new Variables()
  const withLocation: LocationScope = (path, operation) => {
    try {
      return operation()
    } catch (error) {
      const redactedError = resolveErrorMessages(error, (message) => variables.redactText(message))
      if (!(redactedError instanceof VennError)) throw error
      const place = `line ${lineCounter.linePos(findOffset(yaml, document.contents, path)).line}`
      throw new VennError({ code: 'usage', file, place, cause: redactedError.message, fix: redactedError.fix })
    }
  }
  const context = { withLocation, expandVariables: (text: string) => variables.expandText(text) }
  const selectedValue = onlyKey && value instanceof Map ? new Map([...value].filter(([key]) => key === onlyKey)) : value
  const rawConfig = convertValue(selectedValue, createConfigSchema(), [], context) as RawConfig
  return { ...buildConfig(rawConfig, withLocation), directory: dirname(file), variables }
}

export async function readCatalogConfig(file: string): Promise<DiffOptions['catalogs']> {
  const { catalogs } = await readConfig(file, 'catalogs')
  if (catalogs) return catalogs
  throw new VennError({
    code: 'usage',
    file,
    cause: 'the config has no catalogs',
    fix: 'add them, or leave out --catalog-config',
  })
}

/** Returns the config that two directories on the command line amount to. */
export function createDirectoryConfig(directories: Sides<string>): Config {
  const sides = mapSides((side) => ({ path: directories[side], sideOptions: {} }))
  return { ...sides, defaults: {}, tables: new Map(), variables: new Variables() }
}
