// A table takes the defaults that it does not override, except for those that name a column that it lacks.

import { formatFlagName, formatFlags } from '../../api/flags.ts'
import type { DiffOptions, ReadOptions } from '../../api/options.ts'
import { mapSides, SIDES } from '../../api/sides.ts'
import { UnknownColumnError } from '../../plan/column-matching.ts'
import { parseTimestampFormats } from '../../plan/timestamp-format.ts'
import { parseTolerances } from '../../plan/tolerance.ts'
import { parseWhere } from '../../plan/where.ts'
import { isMaskToken } from '../../table/value-mask.ts'
import { parseBudget } from '../thresholds.ts'

type NameGetter = (item: string) => (string | undefined)[]

/** For each option that is a list, the columns that one of its items names. */
const NAME_GETTERS = {
  columns: (item) => [item],
  ignoreColumns: (item) => [item],
  mask: (item) => [item],
  by: (item) => [item],
  where: (item) => parseWhere(item).map(({ name }) => name),
  tolerance: (item) => parseTolerances([item]).map(({ name }) => name),
  maxDiff: (item) => [parseBudget(item).column],
  timestampFormat: (item) => parseTimestampFormats([item]).map(({ name }) => name),
} satisfies { [Name in keyof DiffOptions]: NameGetter }

/** An override must not unmask a column, nor withdraw what was accepted. */
const CUMULATIVE_OPTIONS = ['mask', 'accept'] as const

function omitUndefined<Options extends object>(options: Options): Options {
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined)) as Options
}

/** Returns the part of `defaults` that `options` leave in effect. */
function removeOverridden(defaults: DiffOptions, options: DiffOptions): DiffOptions {
  const overriddenNames = [
    ...Object.keys(omitUndefined(options)).filter((name) => ![...CUMULATIVE_OPTIONS, ...SIDES].includes(name as never)),
    ...(options.keyless ? ['key', 'onDup', 'tolerance'] : []),
    ...(options.key ? ['keyless'] : []),
  ]
  return { ...defaults, ...Object.fromEntries(overriddenNames.map((name) => [name, undefined])) }
}

export function mergeOptions(defaults: DiffOptions, options: DiffOptions): DiffOptions {
  const cumulativeEntries = CUMULATIVE_OPTIONS.flatMap((name) =>
    defaults[name] && options[name] ? [[name, [defaults[name], options[name]].flat()]] : [],
  )
  return {
    ...omitUndefined(removeOverridden(defaults, options)),
    ...omitUndefined(options),
    ...Object.fromEntries(cumulativeEntries),
    ...mapSides((side) => ({ ...defaults[side], ...options[side] })),
  }
}

/** Returns the value of the option `name`, without the items that name `columnName`. */
function removeItems(name: string, value: unknown, columnName: string): unknown {
  if (name === 'key') return undefined
  if (name === 'type' || name === 'rename') {
    const isMatch = ([key, item]: [string, unknown]): boolean =>
      key === columnName || (name === 'rename' && item === columnName)
    return Object.fromEntries(Object.entries(value as object).filter((entry) => !isMatch(entry)))
  }
  const getNames: NameGetter = NAME_GETTERS[name as keyof typeof NAME_GETTERS]
  const items = [value].flat().filter((item) => !getNames(String(item)).includes(columnName))
  return items.length > 0 ? items : undefined
}

function removeColumn<Options extends ReadOptions>(options: Options, error: UnknownColumnError): Options {
  const entries = Object.entries(omitUndefined(options)).map(([name, value]) => {
    if (name === 'left' || name === 'right') return [name, removeColumn(value, error)]
    return [name, formatFlagName(name) === error.flag ? removeItems(name, value, error.columnName) : value]
  })
  return Object.fromEntries(entries)
}

/** The options of one table. A default is identified by its flag, such as `--mask email`. */
export class TableOptions {
  /** The error for which each default was dropped. */
  readonly droppedDefaults = new Map<string, UnknownColumnError>()
  private defaults: DiffOptions

  constructor(
    defaults: DiffOptions,
    private readonly ownOptions: DiffOptions,
  ) {
    this.defaults = removeOverridden(defaults, ownOptions)
  }

  get merged(): DiffOptions {
    return mergeOptions(this.defaults, this.ownOptions)
  }

  get appliedDefaults(): Set<string> {
    return new Set(formatFlags(this.defaults))
  }

  /** The table's columns, if a default was dropped. */
  get knownColumnNames(): string[] {
    return [...this.droppedDefaults.values()].flatMap(({ existingNames }) => existingNames)
  }

  /** Drops the defaults that caused `error`. Returns false if none did. */
  dropDefaults(error: unknown): boolean {
    if (!(error instanceof UnknownColumnError)) return false
    // The first line of the file may be a row, which only the mask hides.
    if (error.flag === '--mask' && error.existingNames.some(isMaskToken)) return false
    const previousFlags = this.appliedDefaults
    this.defaults = removeColumn(this.defaults, error)
    const droppedFlags = previousFlags.difference(this.appliedDefaults)
    for (const flag of droppedFlags) this.droppedDefaults.set(flag, error)
    return droppedFlags.size > 0
  }
}

/** Returns the error of each default that `tables` all dropped or overrode. */
export function findUnusedDefaults(tables: readonly TableOptions[]): UnknownColumnError[] {
  const appliedFlags = new Set(tables.flatMap(({ appliedDefaults }) => [...appliedDefaults]))
  const errorsByFlag = new Map(tables.flatMap(({ droppedDefaults }) => [...droppedDefaults]))
  return [...new Set([...errorsByFlag].flatMap(([flag, error]) => (appliedFlags.has(flag) ? [] : error)))]
}
