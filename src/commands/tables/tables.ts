// `venn tables`: many tables in one session, with one verdict.

import { createUsageError } from '../../api/errors.ts'
import type { DiffOptions, TablesOptions } from '../../api/options.ts'
import { resolveErrorMessages, resolveMarks } from '../../api/redaction.ts'
import type { TableOutcome, TablesResult } from '../../api/results.ts'
import { mapSides, type Sides } from '../../api/sides.ts'
import { validateOptions } from '../../api/validate-options.ts'
import { createCommandInput } from '../../io/command.ts'
import type { Connections } from '../../io/connections.ts'
import { redactUrl } from '../../io/remote/url.ts'
import { validateSharedOptions } from '../../io/remote-inputs.ts'
import { Semaphore } from '../../io/semaphore.ts'
import { countLanes } from '../../runtime/budget.ts'
import { type Config, createDirectoryConfig, readConfig, type SideConfig } from '../config/config.ts'
import { mapPathOptions } from '../config/paths.ts'
import { saveConfig, validateSavePath } from '../config/save.ts'
import { redactOutcome } from '../config/variables.ts'
import { createConnections, createInputManager, Session } from '../session.ts'
import { parseSettings, type Settings } from '../settings.ts'
import { resolveLocation } from '../sources.ts'
import { checkDefaults, limitSharedAcceptance, validateOutputs } from './checks.ts'
import { mergeOptions, TableOptions } from './defaults.ts'
import { fillName, NAME_PLACEHOLDER, type PlannedTable, planTables } from './pairing.ts'
import { compareTable } from './table.ts'

/**
 * Each table in progress holds its commands' connections and output. With two a lane, one fetches while one is
 * compared.
 */
const TABLES_PER_LANE = 2

/** Makes the paths in the options of a config file start from its directory. */
function resolvePaths(options: DiffOptions, directory?: string): DiffOptions {
  return mapPathOptions(options, (path) => resolveLocation(path, directory))
}

function createTableOptions(
  table: PlannedTable,
  defaults: DiffOptions,
  config: Config,
  tableIndex: number,
  tableCount: number,
): TableOptions {
  const { name } = table
  const ownOptions = resolvePaths(table.options, config.directory)
  const { output, leftLabel, rightLabel, onProgress, onFinish } = mergeOptions(defaults, ownOptions)
  return new TableOptions(mergeOptions(defaults, resolvePaths(table.sharedSideOptions, config.directory)), {
    ...ownOptions,
    output: output && fillName(output, name),
    leftLabel: leftLabel && fillName(leftLabel, name),
    rightLabel: rightLabel && fillName(rightLabel, name),
    onProgress: onProgress && ((progress) => onProgress({ ...progress, table: name, tableIndex, tableCount })),
    onFinish: onFinish && ((facts) => onFinish({ ...facts, table: name })),
  })
}

async function compareTables(
  tables: readonly PlannedTable[],
  options: readonly TableOptions[],
  settings: Settings,
  connections: Connections,
): Promise<TableOutcome[]> {
  const laneCount = Math.min(countLanes(settings), tables.length)
  await using session = new Session({}, { laneCount })
  const tableSlots = new Semaphore(settings.threads > 1 ? TABLES_PER_LANE * laneCount : 1)
  const outcomes = tables.map((table, index) =>
    tableSlots.withPermits(1, () => compareTable(session, connections, table, options[index])),
  )
  // After an abort, every table has to stop its commands and close its files.
  await Promise.allSettled(outcomes)
  return await Promise.all(outcomes)
}

function combineVerdicts(outcomes: readonly TableOutcome[]): TablesResult['verdict'] {
  const statuses = new Set(
    outcomes.map(({ status }) => (status === 'added' || status === 'removed' ? 'different' : status)),
  )
  return (['error', 'different', 'within_budget'] as const).find((verdict) => statuses.has(verdict)) ?? 'identical'
}

function formatSharedSide({ path, command }: SideConfig): string | null {
  return command ? createCommandInput(command).name : path ? redactUrl(path) : null
}

async function loadConfig(
  directories: Sides<string> | undefined,
  { config, saveConfig }: TablesOptions,
): Promise<Config> {
  if (directories && config !== undefined) throw createUsageError('give two directories or --config, not both')
  if (saveConfig !== undefined && !directories) throw createUsageError('--save-config needs two directories')
  if (saveConfig !== undefined) validateSavePath(saveConfig)
  if (config !== undefined) return readConfig(config)
  const isDirectory = (path: unknown): boolean =>
    typeof path === 'string' && path !== '' && !path.includes(NAME_PLACEHOLDER)
  if (directories && Object.values(directories).every(isDirectory)) return createDirectoryConfig(directories)
  throw createUsageError(
    'venn tables needs two directories, or --config',
    `only a config file takes ${NAME_PLACEHOLDER} in a path`,
  )
}

export async function runTables(
  directories: Sides<string> | undefined,
  tablesOptions: TablesOptions,
): Promise<TablesResult> {
  validateOptions(tablesOptions)
  const { config: configPath = null, tables: selectedNames = [], saveConfig: savePath, ...flags } = tablesOptions
  const config = await loadConfig(directories, tablesOptions)
  const { variables } = config
  const defaults = mergeOptions(resolvePaths(config.defaults, config.directory), flags)
  const resolveMessage = (message: string): string =>
    variables.redactText(resolveMarks(message, Boolean(defaults.mask?.length)))
  try {
    const settings = parseSettings({ ...defaults, output: undefined })
    const sharedSideOptions = resolvePaths(
      mapSides((side) => config[side].sideOptions),
      config.directory,
    )
    const listingSettings = { ...settings, ...mapSides((side) => ({ ...settings[side], ...sharedSideOptions[side] })) }
    validateSharedOptions(
      listingSettings,
      mapSides((side) => config[side].path),
    )
    await using connections = createConnections(settings, config.catalogs)
    await using inputs = createInputManager(listingSettings, connections)
    const { tables, notices } = await planTables(inputs, config, [selectedNames].flat())
    // Counting the cores for each table would take a tenth of a small one's time.
    const tableDefaults = { ...defaults, threads: settings.threads }
    const options = tables.map((table, index) => createTableOptions(table, tableDefaults, config, index, tables.length))
    validateOutputs(config, tables, options)
    const outcomes = limitSharedAcceptance(
      await compareTables(tables, options, settings, connections),
      tables,
      settings.acceptedFingerprints,
    )
    notices.push(...checkDefaults(outcomes, options, selectedNames.length > 0))
    if (directories && savePath !== undefined) await saveConfig(savePath, directories, flags, outcomes)
    return {
      verdict: combineVerdicts(outcomes),
      config: configPath,
      ...variables.redactJson(mapSides((side) => defaults[`${side}Label`] ?? formatSharedSide(config[side]))),
      tables: outcomes.map((outcome) => redactOutcome(variables, outcome)),
      notices: notices.map(resolveMessage),
    }
  } catch (error) {
    throw resolveErrorMessages(error, resolveMessage)
  }
}
