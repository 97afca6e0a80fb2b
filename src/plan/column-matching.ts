// Matches columns between the two sides, and to the names in the user's options.

import { createUsageError, type ErrorFields, VennError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import { findNearestName } from '../api/nearest-name.ts'
import { mapSides, type Side, type Sides } from '../api/sides.ts'
import { type Column, normalizeName, normalizeWords, type Schema } from '../table/schema.ts'
import { isMaskToken } from '../table/value-mask.ts'
import type { ComparisonOptions } from './comparison-options.ts'

export interface IndexedColumn extends Column {
  /** The column's index in its table's schema. */
  readonly index: number
}

export type ColumnPair = Sides<IndexedColumn>

export interface ColumnMatch {
  /** In the left side's order. */
  readonly shared: readonly ColumnPair[]
  readonly unmatched: Sides<readonly IndexedColumn[]>
}

type ColumnRename = ComparisonOptions['renames'][number]
type NameGetter = (column: Column) => string

/** From the strictest to the loosest. */
const NAME_NORMALIZERS = [normalizeName, normalizeWords]
const NAME_GETTERS = [String, ...NAME_NORMALIZERS].map(
  (normalize): NameGetter =>
    ({ name }) =>
      normalize(name),
)

export function haveSameLineage({ left, right }: Sides<Pick<Schema, 'lineage'>>): boolean {
  return left.lineage !== undefined && left.lineage === right.lineage
}

/** Maps names to columns, omitting any name that several columns have. */
function indexByUniqueName(columns: readonly IndexedColumn[], getName: NameGetter): Map<string, IndexedColumn> {
  const columnsByName = new Map<string, IndexedColumn>()
  const duplicateNames: string[] = []
  for (const column of columns) {
    const name = getName(column)
    if (columnsByName.has(name)) duplicateNames.push(name)
    columnsByName.set(name, column)
  }
  for (const name of duplicateNames) columnsByName.delete(name)
  return columnsByName
}

function resolveRename(
  schemas: Sides<Schema>,
  unmatched: ColumnMatch['unmatched'],
  [rightName, leftName]: ColumnRename,
): ColumnPair {
  const findColumn = (side: Side, name: string): IndexedColumn | undefined =>
    findByName(unmatched[side], name, (column) => [column.name])
  const [left, right] = [findColumn('left', leftName), findColumn('right', rightName)]
  if (left && right) return { left, right }
  const swappedPair = { left: findColumn('left', rightName), right: findColumn('right', leftName) }
  if (swappedPair.left && swappedPair.right) return swappedPair as ColumnPair
  const [side, name] = left ? (['right', rightName] as const) : (['left', leftName] as const)
  if (schemas[side].columns.some((column) => column.name === name)) {
    throw createUsageError(`--rename names the column ${quoteString(name)} twice`)
  }
  throw new UnknownColumnError(
    '--rename',
    name,
    describeMissingColumn([schemas[side]], `column ${quoteString(name)} for --rename`, name),
  )
}

/**
 * Matches columns by `renames`, then by name, and the remainder ignoring case and word separators where that is
 * unambiguous. Between two snapshots of one table, field ids take precedence over names.
 */
export function matchColumns(schemas: Sides<Schema>, renames: readonly ColumnRename[]): ColumnMatch {
  let unmatched = mapSides((side): IndexedColumn[] =>
    schemas[side].columns.map((column, index) => ({ ...column, index })),
  )
  const shared: ColumnPair[] = []
  for (const rename of renames) {
    const pair = resolveRename(schemas, unmatched, rename)
    shared.push(pair)
    unmatched = mapSides((side) => unmatched[side].filter((column) => column !== pair[side]))
  }
  for (const getName of haveSameLineage(schemas) ? [({ id }: Column) => id as string, ...NAME_GETTERS] : NAME_GETTERS) {
    const columnsByName = mapSides((side) => indexByUniqueName(unmatched[side], getName))
    for (const [name, left] of columnsByName.left) {
      const right = columnsByName.right.get(name)
      if (right) shared.push({ left, right })
    }
    const matchedColumns = new Set(shared.flatMap(({ left, right }) => [left, right]))
    unmatched = mapSides((side) => unmatched[side].filter((column) => !matchedColumns.has(column)))
  }
  return { shared: shared.sort((a, b) => a.left.index - b.left.index), unmatched }
}

/** Matches `name` to an item's first name, else any name, else ignoring case and word separators if unambiguous. */
export function findByName<Item>(
  items: readonly Item[],
  name: string,
  getNames: (item: Item) => readonly string[],
): Item | undefined {
  const exactMatch =
    items.find((item) => getNames(item)[0] === name) ?? items.find((item) => getNames(item).includes(name))
  if (exactMatch) return exactMatch
  const matches = NAME_NORMALIZERS.values()
    .map((normalize) => items.filter((item) => getNames(item).map(normalize).includes(normalize(name))))
    .find(({ length }) => length > 0)
  return matches?.length === 1 ? matches[0] : undefined
}

interface MissingColumnFields extends ErrorFields {
  readonly existingNames: readonly string[]
}

export function describeMissingColumn(
  schemas: readonly Schema[],
  description: string,
  name: string,
): MissingColumnFields {
  const names = schemas.flatMap(({ columns }) => columns.map((column) => column.name))
  const suggestion = names.length > 0 ? findNearestName(name, names) : undefined
  return {
    code: 'input',
    existingNames: names,
    file: [...new Set(schemas.map((schema) => schema.name))].join(' and '),
    cause: `there is no ${description}`,
    fix:
      suggestion && isMaskToken(suggestion)
        ? 'check the name, or give --key or --no-header; the first line may be a row, so --mask hides it'
        : suggestion && `the nearest name is ${quoteString(suggestion)}`,
  }
}

/** The option `flag` has the name or pattern `columnName`, which matches no column. */
export class UnknownColumnError extends VennError {
  readonly existingNames: readonly string[]

  constructor(
    readonly flag: string,
    readonly columnName: string,
    fields: MissingColumnFields,
  ) {
    super(fields)
    this.existingNames = fields.existingNames
  }
}
