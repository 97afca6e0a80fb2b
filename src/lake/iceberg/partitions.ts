import { decodeBigEndian } from '../../kernel/bytes.ts'
import type { Literal } from '../../table/literal.ts'
import { type ColumnType, NANOS_PER_UNIT } from '../../table/schema.ts'
import { assertMetadata } from '../metadata-errors.ts'
import type { LakeField, PartitionValues } from '../scan/field.ts'
import type { PartitionFieldJson, TableMetadataJson } from './table-metadata.ts'

const FIRST_PARTITION_FIELD_ID = 1000

/** The `partition` struct of a manifest entry, keyed by `f` and the partition field id. An `int` is a number. */
export type PartitionTuple = Record<string, null | boolean | number | bigint | string | Uint8Array>

export interface PartitionSpec {
  readonly id: number
  readonly fields: readonly { readonly name: string; readonly sourceId?: string; readonly transform: string }[]
}

function parsePartitionSpec(id: number, fields: readonly PartitionFieldJson[]): PartitionSpec {
  return {
    id,
    fields: fields.map((field, index) => ({
      name: `f${field['field-id'] ?? FIRST_PARTITION_FIELD_ID + index}`,
      sourceId: field['source-id'],
      transform: field.transform,
    })),
  }
}

export function findPartitionSpec(json: TableMetadataJson, id: number): PartitionSpec {
  const fields = json['partition-specs']
    ? json['partition-specs'].find((spec) => Number(spec['spec-id']) === id)?.fields
    : json['partition-spec']
  assertMetadata(fields, `there is no partition spec ${id}`)
  return parsePartitionSpec(id, fields)
}

/** Without its field ids every tuple would read as NULL, and deletes would apply across partitions. */
export function validatePartitionTuple({ id, fields }: PartitionSpec, tuple: PartitionTuple): void {
  const missingField = fields.find(({ name, transform }) => transform !== 'void' && !(name in tuple))
  assertMetadata(
    !missingField,
    `a partition tuple lacks the field id ${missingField?.name.slice(1)} of partition spec ${id}`,
  )
}

export function isUnpartitioned({ fields }: PartitionSpec): boolean {
  return fields.every(({ transform }) => transform === 'void')
}

function toLiteral(type: ColumnType, value: PartitionTuple[string]): Literal {
  if (type.kind === 'unsupported') return null
  if (value === null || type.kind === 'float') return value as Literal
  if (value instanceof Uint8Array)
    return type.kind === 'decimal' ? decodeBigEndian(Buffer.from(value)) : Uint8Array.from(value)
  if (typeof value === 'string')
    return type.kind === 'string' && type.form === 'uuid' ? Buffer.from(value.replaceAll('-', ''), 'hex') : value
  // The source field may have been promoted from date to timestamp.
  const isDays = type.kind === 'timestamp' && typeof value === 'number'
  return BigInt(value) * (isDays ? BigInt(NANOS_PER_UNIT.day / NANOS_PER_UNIT[type.unit]) : 1n)
}

/** Returns a key that is equal for two files exactly if they are in the same partition, even across type promotions. */
export function getPartitionKey(
  { id, fields }: PartitionSpec,
  tuple: PartitionTuple,
  isDecimal: (sourceId?: string) => boolean,
): string {
  const values = fields.map(({ name, sourceId }) => {
    const value = tuple[name] ?? null
    if (value instanceof Uint8Array)
      return isDecimal(sourceId) ? String(decodeBigEndian(Buffer.from(value))) : value.toHex()
    return value === null ? null : Object.is(value, -0) ? '-0' : String(value)
  })
  return JSON.stringify([id, ...values])
}

/** Includes nested fields at every depth. */
export function indexFieldsById(fields: readonly LakeField[]): Map<string | undefined, LakeField> {
  return new Map(fields.flatMap((field) => [[field.id, field] as const, ...indexFieldsById(field.children ?? [])]))
}

/** Returns the values of identity-transformed fields, which replace the columns that a data file lacks. */
export function getIdentityPartitionValues(
  spec: PartitionSpec,
  tuple: PartitionTuple,
  fields: ReadonlyMap<string | undefined, LakeField>,
): PartitionValues {
  return new Map(
    spec.fields.flatMap(({ name, sourceId, transform }) => {
      const field = transform === 'identity' ? fields.get(sourceId) : undefined
      return field ? [[field.id, toLiteral(field.type, tuple[name])]] : []
    }),
  )
}
