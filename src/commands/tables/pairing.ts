// Decides which tables a run compares, and finds each one's two inputs. A side that all tables share is a directory or
// a namespace, whose entries are matched by name, or a path or command in which `{table}` stands for the name.

import { createInputError, createUsageError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import { findNearestName } from '../../api/nearest-name.ts'
import { compareAscending } from '../../api/numbers.ts'
import { OPTIONS } from '../../api/option-table.ts'
import type { DiffOptions, SideOptions } from '../../api/options.ts'
import { mapSides, SIDES, type Side, type Sides } from '../../api/sides.ts'
import { joinTableUrl } from '../../io/catalog/url.ts'
import { createCommandInput } from '../../io/command.ts'
import { isMissingInput } from '../../io/existence.ts'
import type { GitScope } from '../../io/git/input.ts'
import type { Input } from '../../io/input.ts'
import type { InputManager } from '../../io/input-manager.ts'
import { isCatalogUrl, redactUrl } from '../../io/remote/url.ts'
import { getInputCloud } from '../../io/remote-inputs.ts'
import { type Config, hasLocation, type SideConfig, type TableConfig } from '../config/config.ts'
import { createPathInput } from '../sources.ts'
import { listTableDirectory, type TableDirectory } from './directory.ts'

export const NAME_PLACEHOLDER = '{table}'
/** A file name that goes into a command must not be able to end a quoted string there, or start an option. */
const PLAIN_NAME = /^[\p{L}\d_][\p{L}\d_.]*$/u
const UNLISTED_TABLE: TableConfig = { ...mapSides(() => ({ sideOptions: {} })), options: {} }

export interface PlannedTable {
  readonly name: string
  readonly options: DiffOptions
  /** The options of the shared sides that the table uses. */
  readonly sharedSideOptions: Pick<DiffOptions, Side>
  /** An input is undefined if its directory lacks the table. Throws if the table has no single pair of inputs. */
  createInputs(): Sides<Input | undefined>
}

/** A table's name, and its entries in each side's directory. */
interface TableMatch extends Sides<string[]> {
  readonly name: string
}

export function fillName(template: string, name: string): string {
  return template.replaceAll(NAME_PLACEHOLDER, () => name)
}

function foldName(name: string): string {
  return name.normalize().toLowerCase()
}

/** Entries such as `orders.csv` and `orders.parquet` are tables of their own, if each side has exactly those. */
function splitMatch(match: TableMatch): TableMatch[] {
  const [leftNames, rightNames] = SIDES.map((side) => match[side].toSorted())
  if (leftNames.length < 2 || leftNames.join('/') !== rightNames.join('/')) return [match]
  return leftNames.map((name) => ({ name, left: [name], right: [name] }))
}

/** Returns the listed tables in their order, and then the other entries of the directories by name. */
function matchTables(listedNames: readonly string[], directories: Sides<TableDirectory | undefined>): TableMatch[] {
  const entries = mapSides((side) =>
    Map.groupBy(directories[side]?.entries ?? [], ({ tableName }) => foldName(tableName)),
  )
  const createMatch = (name: string): TableMatch => ({
    name,
    ...mapSides((side) => entries[side].get(foldName(name))?.map(({ entryName }) => entryName) ?? []),
  })
  const names = new Map(
    [...entries.right, ...entries.left].map(([foldedName, [{ tableName }]]) => [foldedName, tableName]),
  )
  for (const name of listedNames) names.delete(foldName(name))
  const foundMatches = [...names]
    .sort(([a], [b]) => compareAscending(a, b))
    .flatMap(([, name]) => splitMatch(createMatch(name)))
  const foundMatchesByName = new Map(foundMatches.map((match) => [match.name, match]))
  const listedMatches = listedNames.map((name) => foundMatchesByName.get(name) ?? createMatch(name))
  return [...new Set([...listedMatches, ...foundMatches])]
}

function createSideInput(config: Config, match: TableMatch, side: Side, scope: GitScope): Input | undefined {
  const { name, [side]: entryNames } = match
  const ownSide = config.tables.get(name)?.[side]
  const isOwn = ownSide !== undefined && hasLocation(ownSide)
  const { path, command } = isOwn ? ownSide : config[side]
  if (command && !config.tables.has(name) && !PLAIN_NAME.test(name))
    throw createUsageError(
      `the name ${quoteString(name)} is not passed to a command`,
      'list it under tables in the config',
    )
  if (command)
    return createCommandInput(
      command.map((argument) => fillName(argument, name)),
      scope.directory,
    )
  if (path === undefined) return undefined
  if (isOwn || path.includes(NAME_PLACEHOLDER)) return createPathInput(fillName(path, name), scope)
  if (entryNames.length > 1) {
    const cause = `${entryNames.toSorted().map(quoteString).join(' and ')} could each be the table`
    throw createInputError({
      file: redactUrl(path),
      cause,
      fix: `remove one, or give the table's ${side} in a config file`,
    })
  }
  const [entryName] = entryNames
  if (entryName === undefined) return undefined
  return isCatalogUrl(path)
    ? joinTableUrl(path, entryName)
    : createPathInput(path.replace(/(?<![/:])$/, '/') + entryName, scope)
}

/** Returns undefined if the side is no directory. Throws if a template's is missing, since every table would be. */
async function listSharedSide(
  inputs: InputManager,
  { path }: SideConfig,
  side: Side,
  scope: GitScope,
): Promise<TableDirectory | undefined> {
  if (path === undefined) return undefined
  if (!path.includes(NAME_PLACEHOLDER)) return listTableDirectory(inputs, createPathInput(path, scope), side)
  const root = /^[^*?[{]*\//.exec(path)?.[0]
  if (
    root &&
    !root.endsWith('://') &&
    !isCatalogUrl(root) &&
    (await isMissingInput(inputs, createPathInput(root, scope), side))
  )
    throw createInputError({
      file: redactUrl(root),
      cause: 'there is no such directory',
      fix: 'paths start from the config file',
    })
  return undefined
}

function selectTables(matches: readonly TableMatch[], selectedNames: readonly string[]): readonly TableMatch[] {
  const names = matches.map(({ name }) => name)
  if (names.length === 0)
    throw createInputError({
      cause: 'there are no tables to compare',
      fix: 'check both directories, or list tables in the config',
    })
  const unknownName = selectedNames.find((name) => !names.includes(name))
  if (unknownName !== undefined)
    throw createUsageError(
      `there is no table ${quoteString(unknownName)}`,
      `the nearest name is ${quoteString(findNearestName(unknownName, names))}`,
    )
  return selectedNames.length > 0 ? matches.filter(({ name }) => selectedNames.includes(name)) : matches
}

/** A table's own location may be in another format than the shared side, but in the same cloud it is on the same server. */
function selectSharedOptions(sharedSide: SideConfig, ownSide: SideConfig): SideOptions {
  if (!hasLocation(ownSide)) return sharedSide.sideOptions
  const [sharedCloud, ownCloud] = [sharedSide, ownSide].map(({ path }) => getInputCloud(path))
  const isStoreOption = ([name]: [string, unknown]): boolean => OPTIONS[name as keyof SideOptions].group === 'stores'
  return ownCloud && ownCloud === (sharedCloud ?? ownCloud)
    ? Object.fromEntries(Object.entries(sharedSide.sideOptions).filter(isStoreOption))
    : {}
}

export async function planTables(
  inputs: InputManager,
  config: Config,
  selectedNames: readonly string[],
): Promise<{ tables: PlannedTable[]; notices: string[] }> {
  const scope: GitScope = { directory: config.directory, revisions: new Map() }
  const left = await listSharedSide(inputs, config.left, 'left', scope)
  const right = await listSharedSide(inputs, config.right, 'right', scope)
  const matches = selectTables(matchTables([...config.tables.keys()], { left, right }), selectedNames)
  const tables = matches.map((match): PlannedTable => {
    const table = config.tables.get(match.name) ?? UNLISTED_TABLE
    return {
      name: match.name,
      options: { ...table.options, ...mapSides((side) => table[side].sideOptions) },
      sharedSideOptions: mapSides((side) => selectSharedOptions(config[side], table[side])),
      createInputs: () => mapSides((side) => createSideInput(config, match, side, scope)),
    }
  })
  const notices = [left, right].flatMap((directory) => directory?.notices ?? [])
  if (!(left && right) && matches.some(({ name }) => !config.tables.has(name)))
    notices.push(
      `the ${left ? 'right' : 'left'} side is not a directory, so a table that only it has is compared only if the config lists it`,
    )
  return { tables, notices }
}
