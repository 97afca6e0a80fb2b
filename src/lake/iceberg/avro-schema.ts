// The names in Iceberg's Avro schemas are not stable, so each field is renamed after its id: `f100`.
import type { Resolver, Schema, Type, types } from 'avsc'

/** avsc is imported lazily, when the first manifest is read. */
export type AvscModule = typeof import('avsc/etc/browser/avsc-types.js').default

type AvroSchema =
  | string
  | readonly AvroSchema[]
  | {
      type: string
      name?: string
      size?: number
      fields?: readonly { name: string; type: AvroSchema; 'field-id'?: number }[]
      items?: AvroSchema
      values?: AvroSchema
    }

/** The fields to decode, by field id. Each has a projection of its children, or `'all'`. */
export interface AvroProjection {
  readonly [id: number]: AvroProjection | 'all'
}

const BIGINT_LONG_METHODS = {
  fromBuffer: (bytes: Buffer) => bytes.readBigInt64LE(),
  toBuffer: (value: bigint) => Buffer.from(BigInt64Array.of(value).buffer),
  fromJSON: BigInt,
  toJSON: Number,
  isValid: (value: unknown) => typeof value === 'bigint',
  compare: (a: bigint, b: bigint) => Math.sign(Number(a - b)),
}

/** Also removes logical types, since values are interpreted with the table's schema. */
function renameFieldsById(schema: AvroSchema): AvroSchema {
  if (typeof schema === 'string') return schema
  if (!('type' in schema)) return schema.map(renameFieldsById)
  const { type, fields, items, values } = schema
  if (items) return { type, items: renameFieldsById(items) }
  if (values) return { type, values: renameFieldsById(values) }
  if (!fields) return schema.name ? schema : type
  const renamedFields = fields.map(({ name, type, 'field-id': id }) => ({
    name: id === undefined ? name : `f${id}`,
    type: renameFieldsById(type),
  }))
  return { ...schema, fields: renamedFields }
}

function projectRecordType(avsc: AvscModule, recordType: Type, projection: AvroProjection | 'all'): Type {
  if (projection === 'all') return recordType
  const fields = (recordType as types.RecordType).fields.flatMap(({ name, type }) => {
    const childProjection = projection[Number(name.slice(1))]
    return childProjection ? { name, type: projectRecordType(avsc, type, childProjection) } : []
  })
  return avsc.Type.forSchema({ type: 'record', name: recordType.name, fields } as Schema)
}

export function createAvroDecoder(avsc: AvscModule, schema: string, projection: AvroProjection): Resolver {
  const registry = { long: avsc.types.LongType.__with(BIGINT_LONG_METHODS) }
  try {
    const writerType = avsc.Type.forSchema(renameFieldsById(JSON.parse(schema)) as Schema, { registry })
    return projectRecordType(avsc, writerType, projection).createResolver(writerType)
  } catch (error) {
    throw new Error('the Avro schema is invalid', { cause: error })
  }
}
