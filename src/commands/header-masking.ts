// The first line of a delimited file is parsed as its header, but is a data row if the file has none. So under
// `--mask` its fields are replaced with tokens, unless the flags or the other side confirm that they are column names.

import { markPath } from '../api/redaction.ts'
import { getOtherSide, mapSides, type Sides } from '../api/sides.ts'
import type { Dataset } from '../formats/dataset/dataset.ts'
import type { AnyTable } from '../formats/reader.ts'
import { matchesName, type NamePattern, parseNamePattern } from '../table/name-pattern.ts'
import { normalizeWords } from '../table/schema.ts'
import { createMaskToken } from '../table/value-mask.ts'
import type { Settings } from './settings.ts'

/** Such as `id`, `order_id` or `orderId`. `ID` alone is also a value, for Idaho or Indonesia. */
const ID_COLUMN_NAME = /^([iI]d|[A-Za-z]+(_id|Id)|[A-Z]+_ID)$/
const IDENTIFIER = /^[\p{L}_][\p{L}\d_]*$/u
/** Matches no number, date or email address. */
const NAME_LIKE_TEXT = /^[\p{L}_][^@]*$/u
const WILDCARD = /[*?[]/

/** Returns the column names and globs in the flags, except those without a letter, such as `*`. */
function listNamesInFlags({ key, by, budgets, comparison, isKeyInferred }: Settings): string[] {
  const { columns, ignoreColumns, renames, types, timestampFormats, conditions, tolerances, mask } = comparison
  return [
    isKeyInferred ? [] : key,
    by,
    columns,
    ignoreColumns,
    renames.flat(),
    types.map(([name]) => name),
    [...conditions, ...tolerances, ...timestampFormats.left, ...timestampFormats.right].flatMap(
      ({ name }) => name ?? [],
    ),
    budgets.flatMap(({ column }) => column ?? []),
    mask?.patterns.flatMap((pattern) => [pattern, pattern.split(/[.[]/)[0]]) ?? [],
  ]
    .flat()
    .filter((name) => /\p{L}/u.test(name))
}

function replaceNamesWithTokens(table: AnyTable, maskKey: string): AnyTable {
  const normalizedNames = table.columns.map(({ name }) => normalizeWords(name))
  // Names that differ only in case or word separators match across sides, and so share a token, unless one side has both.
  const isCaseSensitive = new Set(normalizedNames).size < normalizedNames.length
  const columns = table.columns.map((column, index) => ({
    ...column,
    name: createMaskToken(maskKey, isCaseSensitive ? column.name : normalizedNames[index]),
  }))
  const notice = `${markPath(table.name)}: its first line may be a row, so --mask hides the column names; give --key or --no-header`
  return { ...table, columns, notices: [...table.notices, notice] }
}

/** A glob or an id-like name can match a value by chance, so they count only if every field looks like a name. */
function isConfirmedHeader(names: readonly string[], patterns: readonly NamePattern[]): boolean {
  const matchingPatterns = patterns.filter((pattern) => names.some((name) => matchesName(pattern, name)))
  return (
    matchingPatterns.some(({ text }) => !WILDCARD.test(text)) ||
    (matchingPatterns.length > 0 && names.every((name) => NAME_LIKE_TEXT.test(name))) ||
    (names.some((name) => ID_COLUMN_NAME.test(name)) && names.every((name) => IDENTIFIER.test(name)))
  )
}

export function maskUnconfirmedHeaders(
  tables: Sides<AnyTable>,
  datasets: Sides<Dataset>,
  settings: Settings,
): Sides<AnyTable> {
  const { mask } = settings.comparison
  if (!mask) return tables
  const patterns = listNamesInFlags(settings).map(parseNamePattern)
  const unconfirmedHeaders = mapSides((side) =>
    datasets[side].files
      .filter(({ table }) => table.source.format === 'csv' && !settings.readOptions[side].noHeader)
      .map(({ table, partitionValues }) => [...table.columns, ...partitionValues].map(({ name }) => name))
      .filter((names) => !isConfirmedHeader(names, patterns)),
  )
  return mapSides((side) => {
    const otherSide = getOtherSide(side)
    const confirmedColumns = unconfirmedHeaders[otherSide].length === 0 ? tables[otherSide].columns : []
    const confirmedNames = new Set(confirmedColumns.map(({ name }) => normalizeWords(name)))
    const isMostlyConfirmed = (names: readonly string[]): boolean =>
      2 * names.filter((name) => confirmedNames.has(normalizeWords(name))).length > names.length
    return unconfirmedHeaders[side].every(isMostlyConfirmed)
      ? tables[side]
      : replaceNamesWithTokens(tables[side], mask.key)
  })
}
