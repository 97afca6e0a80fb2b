// Writes plain objects as NDJSON. `JSON.stringify` would turn NaN into null and a Set into `{}`, and so make different
// rows equal. Here a value is either serialized losslessly or rejected.

import { types } from 'node:util'
import { createInputError } from '../../api/errors.ts'
import { formatInteger, quoteString } from '../../api/format.ts'
import { KB } from '../../api/limits.ts'
import { markData } from '../../api/redaction.ts'
import { MAX_NESTING_DEPTH } from '../../kernel/assembly/constants.ts'

const CHUNK_CHARACTER_COUNT = 256 * KB

/** Each container prepends its segment to `path` as the error propagates. */
class SerializationError extends Error {
  readonly path: (string | number)[] = []
}

function isPlainObject(value: unknown): value is object {
  if (typeof value !== 'object' || value === null) return false
  // An object from another realm has another `Object.prototype`.
  const prototype = Object.getPrototypeOf(value)
  return prototype === null || Object.getPrototypeOf(prototype) === null
}

function formatTypeName(value: unknown): string {
  if (value === null || value === undefined) return String(value)
  return typeof value === 'object' ? `an instance of ${value.constructor?.name}` : `a ${typeof value}`
}

/** Skips the `toJSON` of Date, which returns null for an invalid date, and of Buffer, which returns an object. */
function applyToJson(value: unknown): unknown {
  if (typeof value !== 'object' || value === null || types.isDate(value) || types.isUint8Array(value)) return value
  return 'toJSON' in value && typeof value.toJSON === 'function' ? value.toJSON() : value
}

function getMapEntries(map: ReadonlyMap<unknown, unknown>): [string, unknown][] {
  const entries = [...map].map(([key, value]): [string, unknown] => {
    if (['string', 'number', 'bigint', 'boolean'].includes(typeof key)) return [String(key), value]
    throw new SerializationError(`a Map has ${formatTypeName(key)} as a key`)
  })
  if (new Map(entries).size < entries.length) throw new SerializationError('a Map has two keys that have the same text')
  return entries
}

function serializeMember(segment: string | number, value: unknown, ancestors: readonly unknown[]): string | undefined {
  try {
    return serializeValue(applyToJson(value), ancestors)
  } catch (error) {
    if (error instanceof SerializationError) error.path.unshift(segment)
    throw error
  }
}

function serializeContainer(value: object, outerContainers: readonly unknown[]): string {
  if (outerContainers.includes(value)) throw new SerializationError('the value contains itself')
  if (outerContainers.length > MAX_NESTING_DEPTH)
    throw new SerializationError(`the value is nested deeper than the limit of ${MAX_NESTING_DEPTH}`)
  const ancestors = [...outerContainers, value]
  if (Array.isArray(value))
    return `[${Array.from(value, (item, index) => serializeMember(index, item, ancestors) ?? 'null')}]`
  const members: string[] = []
  for (const [name, member] of types.isMap(value) ? getMapEntries(value) : Object.entries(value)) {
    const text = serializeMember(name, member, ancestors)
    if (text !== undefined) members.push(`${JSON.stringify(name)}:${text}`)
  }
  return `{${members}}`
}

/** NaN and the infinities become unquoted tokens, which venn's NDJSON reader accepts. */
function serializeValue(value: unknown, ancestors: readonly unknown[]): string | undefined {
  if (value === undefined) return undefined
  if (typeof value === 'string') return JSON.stringify(value)
  if (value === null || typeof value === 'number' || typeof value === 'bigint' || typeof value === 'boolean')
    return String(value)
  if (types.isDate(value)) {
    if (Number.isNaN(value.getTime())) throw new SerializationError('the Date is invalid')
    return `"${value.toISOString()}"`
  }
  if (types.isUint8Array(value)) return `"\\\\x${Buffer.from(value).toString('hex')}"`
  if (Array.isArray(value) || types.isMap(value) || isPlainObject(value)) return serializeContainer(value, ancestors)
  throw new SerializationError(`venn cannot compare ${formatTypeName(value)}`)
}

function serializeRow(name: string, inputRow: unknown, rowIndex: number): string {
  try {
    const row = applyToJson(inputRow)
    if (isPlainObject(row) || types.isMap(row)) return serializeContainer(row, [])
    throw new SerializationError(`a row must be a plain object, but this is ${formatTypeName(row)}`)
  } catch (error) {
    if (!(error instanceof SerializationError)) throw error
    const [field, ...segments] = error.path
    const path =
      field +
      segments.map((segment) => (typeof segment === 'number' ? `[${segment}]` : `.${markData(segment)}`)).join('')
    throw createInputError({
      file: name,
      place: `row ${formatInteger(rowIndex + 1)}${field === undefined ? '' : `, field ${quoteString(path)}`}`,
      cause: error.message,
      fix: 'convert it to plain data, or give it a toJSON method',
    })
  }
}

export function* encodeJsonLines(name: string, rows: readonly unknown[]): Generator<Uint8Array> {
  // A blank line is read as an empty table, whereas a zero-byte file is rejected as a failed export.
  if (rows.length === 0) yield Buffer.from('\n')
  let lines = ''
  for (const [index, row] of rows.entries()) {
    lines += `${serializeRow(name, row, index)}\n`
    if (lines.length >= CHUNK_CHARACTER_COUNT || index === rows.length - 1) {
      yield Buffer.from(lines)
      lines = ''
    }
  }
}
