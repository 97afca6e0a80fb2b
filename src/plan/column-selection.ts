// Resolves the options that name columns: which columns a run reads, and each one's role, type, tolerance and mask.

import { createInputError, createUsageError, VennError } from '../api/errors.ts'
import { formatInteger, quoteShellArgument, quoteString } from '../api/format.ts'
import { markData, markPath } from '../api/redaction.ts'
import { mapSides, SIDES, type Side, type Sides } from '../api/sides.ts'
import { compileNamePattern } from '../io/glob.ts'
import { findUnsupportedType, normalizeWords, type Schema } from '../table/schema.ts'
import type { ValueMask } from '../table/value-mask.ts'
import {
  type ColumnMatch,
  type ColumnPair,
  describeMissingColumn,
  findByName,
  type IndexedColumn,
  matchColumns,
  UnknownColumnError,
} from './column-matching.ts'
import type { ComparisonOptions } from './comparison-options.ts'
import { rankKeyCandidates } from './key-candidates.ts'
import { findMaskPaths } from './masking.ts'
import type { SelectedColumn, SelectedColumns } from './plan.ts'
import { getFormatForcedType } from './timestamp-format.ts'
import type { Tolerance } from './tolerance.ts'
import { type Condition, createWhereError } from './where.ts'

/** A shared column, or a column that only one side has. */
type ColumnOrPair = ColumnPair | IndexedColumn

export interface ColumnSelectorOptions {
  readonly key: readonly string[]
  readonly comparison: ComparisonOptions
  readonly by?: readonly string[]
}

function isPair(entry: ColumnOrPair): entry is ColumnPair {
  return 'left' in entry
}

export class ColumnSelector {
  private readonly match: ColumnMatch
  private readonly entries: readonly ColumnOrPair[]
  private readonly includedEntries?: ReadonlySet<ColumnOrPair>
  private readonly ignoredEntries: ReadonlySet<ColumnOrPair>
  private readonly keys: readonly ColumnPair[]

  constructor(
    private readonly schemas: Sides<Schema>,
    private readonly options: ColumnSelectorOptions,
  ) {
    const { columns, ignoreColumns, renames } = options.comparison
    this.match = matchColumns(schemas, renames)
    this.entries = [...this.match.shared, ...this.match.unmatched.left, ...this.match.unmatched.right]
    this.includedEntries = columns.length > 0 ? this.resolvePatterns('--columns', columns) : undefined
    this.ignoredEntries = this.resolvePatterns('--ignore-columns', ignoreColumns)
    this.keys = options.key.flatMap((name) => this.findColumn(name) ?? []).filter(isPair)
  }

  /** The columns whose names and types are compared. */
  get comparedColumns(): ColumnMatch {
    const { shared, unmatched } = this.match
    const filterCompared = <Item extends ColumnOrPair>(items: readonly Item[]): Item[] =>
      items.filter((item) => this.isCompared(item))
    return { shared: filterCompared(shared), unmatched: mapSides((side) => filterCompared(unmatched[side])) }
  }

  /** The left names of the columns that could be inferred as the key, the most likely first. */
  get keyCandidates(): string[] {
    const columnsWithTolerance = this.options.comparison.tolerances.map(
      ({ name }) => name !== undefined && this.findColumn(name),
    )
    const eligiblePairs = this.match.shared.filter(
      (pair) =>
        !this.ignoredEntries.has(pair) &&
        !columnsWithTolerance.includes(pair) &&
        SIDES.every((side) => !findUnsupportedType(pair[side].type)),
    )
    return rankKeyCandidates(eligiblePairs).map(({ left }) => left.name)
  }

  /** The names of the columns that `--columns` and `--ignore-columns` exclude. */
  get ignoredNames(): string[] {
    return this.entries.filter((entry) => !this.isCompared(entry)).map((entry) => this.getNames(entry)[0])
  }

  /** Returns the columns whose cells are read. */
  selectColumns(): SelectedColumns {
    const { key, comparison, by = [] } = this.options
    this.validateColumnOverlap()
    const listedName = by.find((name) => name.includes(',') && !this.findColumn(name))
    if (listedName)
      throw createUsageError(`there is no column ${quoteString(listedName)} for --by`, 'repeat --by for each column')
    const keys = key.map((name) => this.requireSharedColumn('--key', name, `key column ${quoteString(name)}`))
    const duplicateKey = keys.find((pair, index) => keys.indexOf(pair) !== index)
    if (duplicateKey) throw createUsageError(`the key names the column ${quoteString(duplicateKey.left.name)} twice`)
    const filterPairs = comparison.conditions.map((condition) => this.resolveConditionColumn(condition))
    const forcedTypes = this.resolveColumnValues('--type', comparison.types)
    const timestampFormats = mapSides((side) => this.resolveTimestampFormats(side))
    const tolerances = this.resolveTolerances()
    const defaultTolerance = comparison.tolerances.find(({ name }) => name === undefined)
    const masks = this.resolveMasks()
    const groupByPairs = new Set(
      by.map((name) => this.requireSharedColumn('--by', name, `column ${quoteString(name)} for --by`)),
    )
    const pairs = this.match.shared.filter(
      (pair) => this.isCompared(pair) || filterPairs.includes(pair) || groupByPairs.has(pair),
    )
    this.rejectUnsupportedTypes(pairs)
    const shared = pairs.map((pair): SelectedColumn => {
      const role = keys.includes(pair) ? 'key' : this.isCompared(pair) ? 'value' : 'filter'
      const tolerance = role === 'value' ? (tolerances.get(pair) ?? defaultTolerance) : undefined
      const hasOwnFormat = SIDES.some((side) => timestampFormats[side].has(pair))
      return {
        ...pair,
        role,
        forcedType: forcedTypes.get(pair) ?? (hasOwnFormat ? getFormatForcedType(pair) : undefined),
        timestampFormats: mapSides((side) => timestampFormats[side].get(pair) ?? timestampFormats[side].get(undefined)),
        tolerance,
        mask: masks.get(pair),
      }
    })
    return {
      shared,
      groupByIndices: Array.from(groupByPairs, (pair) => pairs.indexOf(pair)),
      keys: keys.map((pair) => shared[pairs.indexOf(pair)]),
      conditions: comparison.conditions.map((condition, index) => ({
        ...condition,
        column: pairs.indexOf(filterPairs[index]),
      })),
    }
  }

  /** Throws if one of `pairs` has a type that cannot be read. */
  rejectUnsupportedTypes(pairs: readonly ColumnPair[]): void {
    for (const pair of pairs) {
      for (const side of SIDES) {
        const { name, type } = pair[side]
        const error = findUnsupportedType(type)?.error
        if (!error) continue
        throw createInputError({
          ...(!error.file && { file: this.schemas[side].name, place: `column ${quoteString(name)}` }),
          ...error,
          fix: `${error.fix}, or give --ignore-columns ${quoteShellArgument(name)}`,
        })
      }
    }
  }

  /** Returns the left name of the column `name`. Throws if it is a key column or is not compared. */
  requireValueColumn(flag: string, name: string): string {
    const entry = this.requireColumn(flag, name)
    if (this.keys.some((pair) => pair === entry) || !this.isCompared(entry)) {
      const reason = this.isCompared(entry) ? 'is part of the key' : 'is left out of the comparison'
      throw createUsageError(`${flag} cannot be for the column ${quoteString(name)}, which ${reason}`)
    }
    return this.getNames(entry)[0]
  }

  private isCompared(entry: ColumnOrPair): boolean {
    return (
      this.keys.some((pair) => pair === entry) ||
      ((this.includedEntries?.has(entry) ?? true) && !this.ignoredEntries.has(entry))
    )
  }

  private getNames(entry: ColumnOrPair): string[] {
    return isPair(entry) ? [entry.left.name, entry.right.name] : [entry.name]
  }

  private findColumn(name: string): ColumnOrPair | undefined {
    const shared = findByName(this.match.shared, name, (pair) => this.getNames(pair))
    const isExact = shared && this.getNames(shared).includes(name)
    return isExact ? shared : (findByName(this.entries, name, (entry) => this.getNames(entry)) ?? shared)
  }

  private requireColumn(flag: string, name: string): ColumnOrPair {
    const entry = this.findColumn(name)
    if (entry) return entry
    throw this.createMissingColumnError(flag, name)
  }

  private createMissingColumnError(flag: string, name: string): VennError {
    const schemas = [this.schemas.left, this.schemas.right]
    return new UnknownColumnError(
      flag,
      name,
      describeMissingColumn(schemas, `column ${quoteString(name)} for ${flag}`, name),
    )
  }

  private requireSharedColumn(flag: string, name: string, description: string): ColumnPair {
    const entry = this.findColumn(name)
    if (entry && isPair(entry)) return entry
    const findSchemaWithoutName = (transformName: (name: string) => string): Schema | undefined =>
      SIDES.map((side) => this.schemas[side]).find(({ columns }) =>
        columns.every((column) => transformName(column.name) !== transformName(name)),
      )
    const fields = describeMissingColumn(
      [findSchemaWithoutName(normalizeWords) ?? findSchemaWithoutName(String) ?? this.schemas.left],
      description,
      name,
    )
    throw entry ? new VennError(fields) : new UnknownColumnError(flag, name, fields)
  }

  /** A pattern that equals a column's name matches only that column, even if it contains wildcard characters. */
  private resolvePatterns(flag: string, patterns: readonly string[]): Set<ColumnOrPair> {
    const getNames = (entry: ColumnOrPair): string[] =>
      this.getNames(entry).slice(0, this.schemas.left.isBaseline ? 1 : 2)
    const resolvePattern = (pattern: string): ColumnOrPair[] => {
      const exactMatches = this.entries.filter((entry) => getNames(entry).includes(pattern))
      const glob = exactMatches.length > 0 ? undefined : compileNamePattern(pattern)
      const matches = glob
        ? this.entries.filter((entry) => getNames(entry).some((name) => glob.test(name)))
        : exactMatches
      return matches.length > 0 ? matches : [this.requireColumn(flag, pattern)]
    }
    return new Set(patterns.flatMap(resolvePattern))
  }

  private resolveMasks(): Map<ColumnOrPair, ValueMask> {
    const masks = new Map<ColumnOrPair, ValueMask>()
    const { patterns = [], key = '' } = this.options.comparison.mask ?? {}
    for (const pattern of patterns) {
      const matches = this.entries
        .map((entry) => ({
          entry,
          paths: findMaskPaths(pattern, isPair(entry) ? [entry.left, entry.right] : [entry]),
        }))
        .filter(({ paths }) => paths.length > 0)
      if (matches.length === 0) throw this.createMissingColumnError('--mask', pattern)
      for (const { entry, paths } of matches)
        masks.set(entry, { key, paths: [...(masks.get(entry)?.paths ?? []), ...paths] })
    }
    return masks
  }

  private resolveColumnValues<Value>(
    flag: string,
    assignments: readonly (readonly [name: string, value: Value])[],
  ): Map<ColumnOrPair, Value> {
    const values = new Map<ColumnOrPair, Value>()
    for (const [name, value] of assignments) {
      const entry = this.requireColumn(flag, name)
      if (values.has(entry) && values.get(entry) !== value)
        throw createUsageError(`${flag} names the column ${quoteString(name)} twice`)
      values.set(entry, value)
    }
    return values
  }

  /** The key `undefined` has the format of the other columns. */
  private resolveTimestampFormats(side: Side): Map<ColumnOrPair | undefined, string> {
    return new Map(
      this.options.comparison.timestampFormats[side]
        .toReversed()
        .map(({ name, format }) => [
          name === undefined ? name : this.requireColumn('--timestamp-format', name),
          format,
        ]),
    )
  }

  private resolveTolerances(): Map<ColumnOrPair, Tolerance> {
    const columnTolerances = this.options.comparison.tolerances.flatMap((tolerance) =>
      tolerance.name === undefined ? [] : [[tolerance.name, tolerance] as const],
    )
    for (const [name] of columnTolerances) this.requireValueColumn('--tolerance', name)
    return this.resolveColumnValues('--tolerance', columnTolerances)
  }

  private resolveConditionColumn({ source, name, operands }: Condition): ColumnPair {
    const pair = this.requireSharedColumn('--where', name, `column ${markData(quoteString(name))} for --where`)
    const columnOperand = operands.find(
      ({ text, form }) => (form === 'bare' || form === 'name') && this.findColumn(text),
    )
    if (!columnOperand) return pair
    throw createWhereError(
      source,
      `a column cannot be compared with another, ${markData(quoteString(columnOperand.text))}`,
      'put text in single quotes',
    )
  }

  private validateColumnOverlap(): void {
    const { left, right } = this.schemas
    if (this.comparedColumns.shared.length > 0 || left.columns.length + right.columns.length === 0) return
    if (this.match.shared.length > 0 && this.options.key.length === 0) {
      throw createUsageError('--columns and --ignore-columns leave no shared column to compare')
    }
    if (this.match.shared.length > 0) return
    const [leftNames, rightNames] = [left, right].map(({ columns }) => [
      ...columns.slice(0, 3).map(({ name }) => quoteString(name)),
      ...(columns.length > 3 ? [`and ${formatInteger(columns.length - 3)} more`] : []),
    ])
    throw createInputError({
      cause: `${markPath(left.name)} and ${markPath(right.name)} share no column: one has ${leftNames.join(', ')}; the other ${rightNames.join(', ')}`,
      fix: 'check that both start with a header row, or give --skip-rows, --rename, or --no-header if both have as many columns',
    })
  }
}
