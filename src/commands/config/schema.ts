// The JSON Schema of a config file, derived from the option table. Editors and `convert.ts` both validate against it.

import { listOptions, type NamedOption } from '../../api/option-table.ts'

type ScalarType = 'string' | 'number' | 'integer' | 'boolean'

/** The keywords that the schema uses. */
export interface JsonSchema {
  readonly description?: string
  readonly type?: 'object' | 'array' | 'null' | ScalarType
  /** At most one alternative is an array, and at most one an object. */
  readonly anyOf?: readonly JsonSchema[]
  readonly enum?: readonly string[]
  readonly minimum?: number
  readonly maximum?: number
  readonly items?: JsonSchema
  readonly properties?: Readonly<Record<string, JsonSchema>>
  readonly additionalProperties?: JsonSchema | false
}

/** Every scalar is read as it is written, but an editor takes `2026` for a number. */
const TEXT: JsonSchema = { anyOf: [{ type: 'string' }, { type: 'number' }] }
const TEXT_LIST: JsonSchema = { type: 'array', items: TEXT }

function createValueSchema(option: NamedOption): JsonSchema {
  switch (option.kind) {
    case 'boolean':
      return { type: 'boolean' }
    case 'integer':
      return { type: 'integer', minimum: option.min, maximum: option.max }
    case 'choice':
      return { type: 'string', enum: option.choices }
    case 'list':
    case 'numericList':
      return { anyOf: [...(TEXT.anyOf ?? []), TEXT_LIST] }
    case 'map':
      return { type: 'object', additionalProperties: option.choices ? { type: 'string', enum: option.choices } : TEXT }
    default:
      return TEXT
  }
}

/** Returns the options that a config file has under `defaults`, other than `left` and `right`. */
export function listConfigOptions(): NamedOption[] {
  return listOptions('library').filter(
    ({ commands, kind, isExcludedFromConfig }) =>
      commands.includes('diff') && kind !== 'object' && kind !== 'function' && !isExcludedFromConfig,
  )
}

function createObjectSchema(options: readonly NamedOption[], properties: Record<string, JsonSchema> = {}): JsonSchema {
  const entries = options.map((option) => [
    option.name,
    { description: option.description, ...createValueSchema(option) },
  ])
  return { type: 'object', properties: { ...properties, ...Object.fromEntries(entries) }, additionalProperties: false }
}

/** Returns the schema of a mapping with any keys, each of whose values has one of `valueSchemas`. */
function createMappingSchema(...valueSchemas: JsonSchema[]): JsonSchema {
  const anyOf = valueSchemas.flatMap((schema) => schema.anyOf ?? schema)
  return { type: 'object', additionalProperties: anyOf.length > 1 ? { anyOf } : anyOf[0] }
}

export function createConfigSchema(): JsonSchema {
  const options = listConfigOptions()
  const sidedOptions = options.filter(({ hasSideForms }) => hasSideForms)
  const path = {
    description: 'A path from this file, a URL or `git:REV:PATH`. `{table}` is the name of the table',
    ...TEXT,
  }
  const command = {
    description: 'A program and its arguments, run with no shell. Its output is the table',
    ...TEXT_LIST,
  }
  const side = { anyOf: [{ type: 'string' }, createObjectSchema(sidedOptions, { path, command })] } as const
  const sideOptions = {
    description: 'Options of reading and of stores, for one side',
    ...createObjectSchema(sidedOptions),
  }
  const tableOptions = options.filter(({ isGlobal }) => !isGlobal)
  const table = createObjectSchema(tableOptions, { left: side, right: side })
  // PyIceberg's settings nest twice at most, as in `auth.oauth2.scope`.
  const catalog = createMappingSchema(createMappingSchema(createMappingSchema(TEXT, TEXT_LIST), TEXT), TEXT)
  return createObjectSchema([], {
    catalogs: {
      description: "The settings of each catalog of `iceberg://` and `unity://`, by its name. The keys are PyIceberg's",
      ...createMappingSchema(catalog),
    },
    left: { description: 'The data before, for every table that does not give its own', ...side },
    right: { description: 'The data after, for every table that does not give its own', ...side },
    defaults: {
      description: 'The options of every table that does not give its own',
      ...createObjectSchema(options, { left: sideOptions, right: sideOptions }),
    },
    tables: {
      description: 'The options of each table, by its name',
      type: 'object',
      additionalProperties: { anyOf: [{ type: 'null' }, table] },
    },
  })
}
