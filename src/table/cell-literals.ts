// Converts cells to literals of a given type, for a typed export.

import { isUtf8 } from 'node:buffer'
import { createInputError, type VennError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import type { Arena } from '../kernel/arena.ts'
import type { NestedValues, Values, Vector } from './batch.ts'
import { getRowIndex, getValueIndex } from './batch.ts'
import { formatVector, getSpanBytes } from './cell-text.ts'
import type { Literal } from './literal.ts'
import { tryParseLiteral } from './literal-text.ts'
import { type ColumnType, formatType, hasForm, isNested, type NestedType } from './schema.ts'

function createExportError(type: ColumnType): VennError {
  return createInputError({
    cause: `a value cannot be exported as ${formatType(type)} in Parquet`,
    fix: 'export to .ndjson or .csv, or leave its column out',
  })
}

/** Throws unless `type` represents the value in `text` exactly. */
export function parseExactLiteral(type: ColumnType, text: string): Literal {
  const literal = tryParseLiteral(type, text)
  const isOutOfRange =
    typeof literal === 'bigint' && type.kind === 'timestamp' && BigInt.asIntN(64, literal) !== literal
  const isRounded =
    typeof literal === 'number' &&
    /^-?\d{16,}$/.test(text) &&
    String(literal) !== text &&
    BigInt(literal) !== BigInt(text)
  if (literal !== undefined && !isOutOfRange && !isRounded) return literal
  throw createExportError(type)
}

/** Parquet readers reject strings that are not UTF-8, so such `bytes` are written as a hex escape. */
export function createBytesLiteral(type: ColumnType, bytes: Buffer): Literal {
  const isJson = hasForm(type, 'json')
  if (!(isJson || hasForm(type, 'string')) || isUtf8(bytes)) return Buffer.from(bytes)
  return (isJson ? quoteString : String)(`\\x${bytes.toString('hex')}`)
}

function createScalarLiteralGetter(arena: Arena, values: Values, type: ColumnType): (index: number) => Literal {
  const isBytes = values.type.kind === 'string' || (values.type.kind === 'duration' && values.type.unit === 'interval')
  if (isBytes && values.layout !== 'nested')
    return (index) => createBytesLiteral(type, getSpanBytes(arena.kernel, values.address + 8 * index))
  const texts: (string | null)[] = []
  formatVector(arena, { values, count: values.count, rows: { first: 0 } }, type, texts)
  return (index) => (texts[index] === null ? null : parseExactLiteral(type, texts[index]))
}

function createNestedLiteralGetter(
  arena: Arena,
  { type, children, offsets }: NestedValues,
  targetType: NestedType,
): (index: number) => Literal {
  const columns = targetType.children.map((child, index) => {
    const childIndex = type.kind === 'struct' ? type.children.findIndex(({ name }) => name === child.name) : index
    const literals = new Array<Literal>(children.rowCount).fill(null)
    if (childIndex >= 0)
      children.readColumn(childIndex, (vector) => writeCellLiterals(arena, vector, child.type, literals))
    return literals
  })
  return (index) => {
    if (!offsets) return columns.map((literals) => literals[index])
    const [start, end] = arena.kernel.u32.subarray(offsets / 4 + index)
    const items = columns[0].slice(start, end)
    if (type.kind === 'map' && items.includes(null)) throw createExportError(targetType)
    return type.kind === 'list' ? items : items.map((key, itemIndex) => [key, columns[1][start + itemIndex]])
  }
}

/** Sets `literals[row]` for each row in the vector. */
export function writeCellLiterals(
  arena: Arena,
  { values, indices, count, rows }: Vector,
  type: ColumnType,
  literals: Literal[],
): void {
  const getLiteral =
    values.layout === 'nested' && isNested(type)
      ? createNestedLiteralGetter(arena, values, type)
      : createScalarLiteralGetter(arena, values, type)
  const { u32 } = arena.kernel
  for (let cellIndex = 0; cellIndex < count; cellIndex++)
    literals[getRowIndex(u32, rows, cellIndex)] = getLiteral(getValueIndex(u32, indices, cellIndex))
}
