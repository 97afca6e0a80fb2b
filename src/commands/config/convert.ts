// Validates a parsed config against its schema, and converts its scalars. YAML is parsed with every scalar as text, so
// that `0.10`, `no` and the key `null` stay as they are written, and only the schema gives one another type.

import { createUsageError, type VennError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import { findNearestName } from '../../api/nearest-name.ts'
import type { JsonSchema } from './schema.ts'

/** The keys and indices that lead to a value. */
export type ConfigPath = readonly (string | number)[]

export interface ConversionContext {
  expandVariables(text: string): string
  /** Returns the result of `operation`, and gives any error of it the line of `path`. */
  withLocation<Result>(path: ConfigPath, operation: () => Result): Result
}

const NULL_VALUES: readonly unknown[] = [null, '~', 'null']
const TYPE_DESCRIPTIONS = {
  object: 'a mapping',
  array: 'a list',
  string: 'text',
  integer: 'a whole number',
  boolean: 'true or false',
} as const

function formatSubject(path: ConfigPath): string {
  const key = path.at(-1)
  if (key === undefined) return 'the config'
  return typeof key === 'number' ? `an item of ${formatSubject(path.slice(0, -1))}` : quoteString(key)
}

function createTypeError(path: ConfigPath, alternatives: readonly JsonSchema[]): VennError {
  const descriptions = alternatives.flatMap(({ type }) => TYPE_DESCRIPTIONS[type as 'string'] ?? [])
  const fix = descriptions.includes('text')
    ? 'put quotes around text that starts with { or [, or that has ": "'
    : undefined
  return createUsageError(`${formatSubject(path)} takes ${descriptions.join(' or ')}`, fix)
}

function convertScalar(text: string, schema: JsonSchema, path: ConfigPath): unknown {
  if (schema.enum && !schema.enum.includes(text))
    throw createUsageError(`${formatSubject(path)} takes one of ${schema.enum.map(quoteString).join(', ')}`)
  if (schema.type === 'string') return text
  if (schema.type === 'integer' && /^-?\d+$/.test(text)) return Number(text)
  if (schema.type === 'boolean' && /^(true|false)$/i.test(text)) return text.toLowerCase() === 'true'
  throw createTypeError(path, [schema])
}

function getPropertySchema({ properties = {}, additionalProperties }: JsonSchema, key: unknown): JsonSchema {
  if (typeof key !== 'string') throw createUsageError('a key must be text', 'put quotes around text that starts with {')
  const schema = Object.hasOwn(properties, key) ? properties[key] : additionalProperties
  if (schema) return schema
  const fix = `the nearest valid key is ${quoteString(findNearestName(key, Object.keys(properties)))}`
  throw createUsageError(`there is no key ${quoteString(key)} here`, fix)
}

/** `value` consists of strings, arrays, maps and null. The result has an object for each map. */
export function convertValue(
  value: unknown,
  schema: JsonSchema,
  path: ConfigPath,
  context: ConversionContext,
): unknown {
  const alternatives = schema.anyOf ?? [schema]
  const findSchema = (...types: JsonSchema['type'][]): JsonSchema | undefined =>
    alternatives.find(({ type }) => types.includes(type))
  const [objectSchema, arraySchema] = [findSchema('object'), findSchema('array')]
  const scalarSchema = findSchema('string', 'integer', 'boolean')
  if (value instanceof Map && objectSchema) {
    const entries = Array.from(value, ([key, item]) => {
      const itemSchema = context.withLocation([...path, key], () => getPropertySchema(objectSchema, key))
      return [key, convertValue(item, itemSchema, [...path, key], context)]
    })
    return Object.fromEntries(entries)
  }
  if (Array.isArray(value) && arraySchema)
    return value.map((item, index) => convertValue(item, arraySchema.items as JsonSchema, [...path, index], context))
  return context.withLocation(path, () => {
    if (typeof value === 'string' && scalarSchema)
      return convertScalar(context.expandVariables(value), scalarSchema, path)
    if (objectSchema && NULL_VALUES.includes(value)) return {}
    if (value === null) throw createUsageError(`${formatSubject(path)} has no value`)
    throw createTypeError(path, alternatives)
  })
}
