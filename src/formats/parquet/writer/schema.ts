import type { LogicalType, SchemaElement } from 'hyparquet'
import { EdgeInterpolationAlgorithms } from 'hyparquet/src/constants.js'
import { AUTHORITY_CODE, DEFAULT_CRS } from '../../../table/crs.ts'
import {
  type ColumnType,
  getSpatialType,
  hasForm,
  isJsonValue,
  isNested,
  PLANAR_EDGES,
  type ScalarType,
  STRING,
} from '../../../table/schema.ts'

const TIME_UNIT_NAMES = { s: 'MILLIS', ms: 'MILLIS', us: 'MICROS', ns: 'NANOS' } as const
const MAX_INT64_PRECISION = 18
const STRING_ELEMENTS: Record<string, Partial<SchemaElement>> = {
  string: { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } },
  json: { type: 'BYTE_ARRAY', converted_type: 'JSON', logical_type: { type: 'JSON' } },
  uuid: { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, logical_type: { type: 'UUID' } },
  binary: { type: 'BYTE_ARRAY' },
}

/** Returns the logical type of a WKB column. Without an authority code, the definition of its CRS is not available. */
function getSpatialAnnotation(type: ScalarType): LogicalType | undefined {
  const spatial = getSpatialType(type)
  if (!spatial || !hasForm(type, 'binary') || !AUTHORITY_CODE.test(spatial.crs)) return undefined
  const crs = spatial.crs === DEFAULT_CRS ? undefined : spatial.crs
  if (spatial.edges === PLANAR_EDGES) return { type: 'GEOMETRY', crs }
  const algorithm = EdgeInterpolationAlgorithms.find((name) => name.toLowerCase() === spatial.edges)
  return algorithm && { type: 'GEOGRAPHY', crs, algorithm }
}

/** `type` is a result of `toParquetType`. */
export function getLeafElement(type: ScalarType): Partial<SchemaElement> {
  const spatialAnnotation = getSpatialAnnotation(type)
  if (spatialAnnotation) return { type: 'BYTE_ARRAY', logical_type: spatialAnnotation }
  switch (type.kind) {
    case 'boolean':
      return { type: 'BOOLEAN' }
    case 'integer':
      return {
        type: type.bits > 32 ? 'INT64' : 'INT32',
        converted_type: `${type.signed ? '' : 'U'}INT_${type.bits}` as SchemaElement['converted_type'],
      }
    case 'decimal': {
      const { scale } = type
      const precision = Math.max(type.precision, scale)
      const storage =
        precision <= MAX_INT64_PRECISION
          ? ({ type: 'INT64' } as const)
          : ({ type: 'FIXED_LEN_BYTE_ARRAY', type_length: Math.ceil((precision * Math.log2(10) + 1) / 8) } as const)
      return {
        ...storage,
        precision,
        scale,
        converted_type: 'DECIMAL',
        logical_type: { type: 'DECIMAL', precision, scale },
      }
    }
    case 'float':
      return { type: type.bits > 32 ? 'DOUBLE' : 'FLOAT' }
    case 'date':
      return { type: 'INT32', converted_type: 'DATE', logical_type: { type: 'DATE' } }
    case 'time':
    case 'timestamp':
      return {
        type: 'INT64',
        logical_type: {
          type: type.kind === 'time' ? 'TIME' : 'TIMESTAMP',
          isAdjustedToUTC: type.utc,
          unit: TIME_UNIT_NAMES[type.unit],
        },
      }
    case 'duration':
      return { type: 'FIXED_LEN_BYTE_ARRAY', type_length: 12, converted_type: 'INTERVAL' }
    default:
      return STRING_ELEMENTS['form' in type ? type.form : 'string']
  }
}

/** The names that Parquet gives a list's or a map's repeated group and its children. */
export const REPEATED_GROUP_NAMES = { list: ['list', 'element'], map: ['key_value', 'key', 'value'] } as const

/** Every field is optional except a map's key. */
export function createSchemaElements(name: string, type: ColumnType, isRequired = false): SchemaElement[] {
  const element = { name, repetition_type: isRequired ? 'REQUIRED' : 'OPTIONAL' } as const
  if (!isNested(type)) return [{ ...element, ...getLeafElement(type) }]
  const { kind, children } = type
  if (kind === 'struct')
    return [
      { ...element, num_children: children.length },
      ...children.flatMap((child) => createSchemaElements(child.name, child.type)),
    ]
  const [groupName, ...names] = REPEATED_GROUP_NAMES[kind]
  const annotation = kind === 'list' ? 'LIST' : 'MAP'
  return [
    { ...element, num_children: 1, converted_type: annotation, logical_type: { type: annotation } },
    { name: groupName, repetition_type: 'REPEATED', num_children: children.length },
    ...children.flatMap((child, index) => createSchemaElements(names[index], child.type, names[index] === 'key')),
  ]
}

/** Returns the nearest type that Parquet has and that holds every value of `type`. */
export function toParquetType(type: ColumnType): ColumnType {
  if (isNested(type)) {
    return type.children.length === 0
      ? STRING
      : { kind: type.kind, children: type.children.map((child) => ({ ...child, type: toParquetType(child.type) })) }
  }
  switch (type.kind) {
    case 'untyped':
      return isJsonValue(type) ? { kind: 'string', form: 'json' } : STRING
    case 'null':
      return STRING
    case 'integer':
      return type.bits > 64 ? { kind: 'decimal', precision: 20, scale: 0 } : type
    case 'decimal':
      return type.scale < 0 ? { ...type, precision: type.precision - type.scale, scale: 0 } : type
    case 'time':
      return type.unit === 's' || type.unit === 'ms' ? { ...type, unit: 'us' } : type
    case 'timestamp':
      return type.unit === 's' ? { ...type, unit: 'ms' } : type
    case 'duration':
      return type.unit === 'interval' ? type : STRING
    default:
      return type
  }
}
