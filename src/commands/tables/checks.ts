// The checks that no table can make by itself.

import { existsSync, realpathSync, rmSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { createUsageError } from '../../api/errors.ts'
import { isLikelyTypo } from '../../api/nearest-name.ts'
import type { TableOutcome } from '../../api/results.ts'
import { SIDES } from '../../api/sides.ts'
import { createInputOverwriteError } from '../../io/output.ts'
import { listAncestorPaths } from '../../io/walk.ts'
import type { UnknownColumnError } from '../../plan/column-matching.ts'
import type { Config } from '../config/config.ts'
import { resolveLocation } from '../sources.ts'
import { findUnusedDefaults, type TableOptions } from './defaults.ts'
import { NAME_PLACEHOLDER, type PlannedTable } from './pairing.ts'

/** `path` need not exist. */
function getRealPath(path: string): string {
  if (existsSync(path)) return realpathSync.native(path)
  return dirname(path) === path ? path : join(getRealPath(dirname(path)), basename(path))
}

function listInputPaths(table: PlannedTable): string[] {
  try {
    return Object.values(table.createInputs()).filter((input) => typeof input === 'string')
  } catch {
    // That is the table's own error.
    return []
  }
}

/** Throws if an export would replace another table's input or export, or become a table of the next run. */
export function validateOutputs(
  config: Config,
  tables: readonly PlannedTable[],
  options: readonly TableOptions[],
): void {
  const outputs = options.flatMap(({ merged }) => merged.output ?? [])
  if (outputs.length === 0) return
  const sharedPaths = SIDES.flatMap((side) => config[side].path ?? []).map((path) =>
    resolveLocation(path, config.directory),
  )
  const inputPaths = new Set(
    [...sharedPaths, ...tables.flatMap(listInputPaths)].map((path) => getRealPath(resolve(path))),
  )
  const outputPaths = new Set<string>()
  for (const output of outputs) {
    const path = getRealPath(resolve(output))
    if (outputPaths.has(path))
      throw createUsageError(`several tables have the same --output ${output}`, `put ${NAME_PLACEHOLDER} in its name`)
    if (listAncestorPaths(path).some((ancestor) => inputPaths.has(ancestor))) throw createInputOverwriteError(output)
    outputPaths.add(path)
  }
}

/**
 * Throws if a default matches no table. Returns notices instead if it may be meant for a table that was not compared.
 */
export function checkDefaults(
  outcomes: readonly TableOutcome[],
  options: readonly TableOptions[],
  isSelection: boolean,
): string[] {
  const comparedOptions = options.filter((_, index) => outcomes[index].result)
  const unusedDefaults = findUnusedDefaults(comparedOptions)
  const describe = ({ cause }: UnknownColumnError): string => `${cause} in any table that was compared`
  // A mistyped mask must not put the values in a report, nor leave them in an export.
  const isMistypedMask = ({ flag, columnName }: UnknownColumnError): boolean =>
    flag === '--mask' &&
    (!isSelection || comparedOptions.some((table) => isLikelyTypo(columnName, table.knownColumnNames)))
  const mistypedMask = unusedDefaults.find(isMistypedMask)
  if (mistypedMask) for (const { merged } of comparedOptions) if (merged.output !== undefined) rmSync(merged.output)
  const isComplete = !isSelection && comparedOptions.length === options.length
  const error = mistypedMask ?? (isComplete ? unusedDefaults[0] : undefined)
  if (error) throw createUsageError(describe(error), 'correct that default, or remove it')
  return unusedDefaults.map(describe)
}

/**
 * Tables with the same columns can have the same difference, such as a dropped column. A fingerprint that all tables
 * share passes only as many of them as it is given, so that accepting one table's does not pass the next one's.
 */
export function limitSharedAcceptance(
  outcomes: readonly TableOutcome[],
  tables: readonly PlannedTable[],
  sharedFingerprints: readonly string[],
): TableOutcome[] {
  const isAcceptedByShared = ({ result }: TableOutcome, index: number): boolean =>
    sharedFingerprints.includes(result?.fingerprint as string) &&
    ![tables[index].options.accept].flat().includes(result?.fingerprint as string)
  const acceptedOutcomes = Map.groupBy(outcomes.filter(isAcceptedByShared), ({ fingerprint }) => fingerprint)
  return outcomes.map((outcome) => {
    const { result, fingerprint } = outcome
    const matches = acceptedOutcomes.get(fingerprint) ?? []
    if (
      !result ||
      !matches.includes(outcome) ||
      matches.length <= sharedFingerprints.filter((item) => item === fingerprint).length
    )
      return outcome
    const failure = `--accept: ${matches.length} tables have the difference ${fingerprint}; give the flag once for each`
    return {
      ...outcome,
      status: 'different',
      result: { ...result, verdict: 'different', failures: [...result.failures, failure] },
    }
  })
}
