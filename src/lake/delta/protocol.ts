import { quoteString } from '../../api/format.ts'
import { FormatError } from '../../table/format-error.ts'
import { createUnsupportedType, type ScalarType } from '../../table/schema.ts'
import { assertMetadata, createUnsupportedLakeError } from '../metadata-errors.ts'
import type { ProtocolAction } from './actions.ts'

const MAX_READER_VERSION = 3
const CATALOG_MANAGED_FEATURE = 'catalogManaged'
const SUPPORTED_READER_FEATURES = [
  CATALOG_MANAGED_FEATURE,
  'columnMapping',
  'deletionVectors',
  'timestampNtz',
  'typeWidening',
  'typeWidening-preview',
  'v2Checkpoint',
  'vacuumProtocolCheck',
  'variantShredding',
  'variantShredding-preview',
  'variantType',
  'variantType-preview',
]

/** Each only adds column types, which are rejected by their names if such a column is read. */
const TYPE_FEATURES = ['geospatial', 'geospatial-dev', 'timestampNanos']

const INTEGER_TYPES = ['byte', 'short', 'integer', 'long']

export function validateProtocol({ minReaderVersion, readerFeatures }: ProtocolAction): void {
  assertMetadata(Number.isInteger(minReaderVersion), 'the protocol has no minReaderVersion')
  if (minReaderVersion > MAX_READER_VERSION)
    throw createUnsupportedLakeError(`Delta's reader version ${minReaderVersion}`)
  const unsupportedFeature = readerFeatures?.find(
    (feature) => ![...SUPPORTED_READER_FEATURES, ...TYPE_FEATURES].includes(feature),
  )
  if (unsupportedFeature !== undefined)
    throw createUnsupportedLakeError(`tables with the Delta reader feature ${quoteString(unsupportedFeature)}`)
}

/** For a log that was read without the commits of its catalog. */
export function rejectCatalogManaged({ readerFeatures }: ProtocolAction): void {
  if (!readerFeatures?.includes(CATALOG_MANAGED_FEATURE)) return
  throw new FormatError(
    `the table has the Delta reader feature ${quoteString(CATALOG_MANAGED_FEATURE)}, so only its catalog knows the newest commits`,
    'name it as unity://CATALOG/catalog.schema.table, in the catalog that manages it',
  )
}

export function supportsColumnMapping({ minReaderVersion, readerFeatures }: ProtocolAction): boolean {
  return minReaderVersion === 2 || Boolean(readerFeatures?.includes('columnMapping'))
}

function isWidening(fromType: string, toType: string): boolean {
  // Spark records a change of collation as a change from string to string.
  if (fromType === toType) return true
  if (fromType === 'date') return toType === 'timestamp_ntz'
  if (toType === 'double') return fromType === 'float' || (INTEGER_TYPES.includes(fromType) && fromType !== 'long')
  if (toType.startsWith('decimal')) return INTEGER_TYPES.includes(fromType) || fromType.startsWith('decimal')
  return INTEGER_TYPES.includes(fromType) && INTEGER_TYPES.indexOf(fromType) <= INTEGER_TYPES.indexOf(toType)
}

/** Returns the type of a field whose old files cannot be read, because one of its `changes` is not a widening. */
export function findUnsupportedTypeChange(
  changes: readonly { fromType: string; toType: string }[],
): ScalarType | undefined {
  const change = changes.find(({ fromType, toType }) => !isWidening(fromType, toType))
  return (
    change &&
    createUnsupportedType(change.toType, `a column whose type changed from ${change.fromType} to ${change.toType}`)
  )
}
