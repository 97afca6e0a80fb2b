// Resolves the patterns of `--mask` to columns, and to paths inside them.
import { createUsageError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import { matchesName, parseNamePattern } from '../table/name-pattern.ts'
import { type Column, type ColumnType, declaresType, formatType, isNested } from '../table/schema.ts'
import type { MaskPath } from '../table/value-mask.ts'

/** `[0]`, `[*]` or `[]`, as in the paths that a report shows. Every item of the list is masked. */
const LIST_INDEX = /\[(\d*|\*)\](?=[.[]|$)/g
const WILDCARD = /[*?]/

/** Text, JSON and maps can contain any member. */
function canContainPath(type: ColumnType, path: MaskPath): boolean {
  if (path.length === 0 || !declaresType(type) || type.kind === 'string') return true
  if (!isNested(type)) return false
  if (type.kind === 'list') return canContainPath(type.children[0].type, path)
  const [firstSegment, ...remainingPath] = path
  const members =
    type.kind === 'map' ? [type.children[1]] : type.children.filter(({ name }) => matchesName(firstSegment, name))
  return members.some((member) => canContainPath(member.type, remainingPath))
}

/** A column's name may contain dots, so the path may start at any dot of `pattern`. */
function findColumnPaths(pattern: string, name: string): MaskPath[] {
  if (matchesName(parseNamePattern(pattern), name)) return [[]]
  const segments = pattern.replace(LIST_INDEX, '').split('.')
  return segments.flatMap((_, index) => {
    const prefix = segments.slice(0, index + 1).join('.')
    const isThisColumn = !WILDCARD.test(prefix) && matchesName(parseNamePattern(prefix), name)
    return isThisColumn ? [segments.slice(index + 1).map(parseNamePattern)] : []
  })
}

/** Returns the paths that `pattern` masks in a column, given for each side. Throws if no side's type can have them. */
export function findMaskPaths(pattern: string, sideColumns: readonly Column[]): MaskPath[] {
  const paths = sideColumns.flatMap(({ name }) => findColumnPaths(pattern, name))
  if (paths.length === 0 || paths.some((path) => sideColumns.some(({ type }) => canContainPath(type, path))))
    return paths
  const [{ name, type }] = sideColumns
  throw createUsageError(
    `--mask ${quoteString(pattern)} matches no field of the column ${quoteString(name)}, whose type is ${formatType(type)}`,
    'correct the path, or mask the whole column',
  )
}
