// The table metadata fields that venn reads.
import { gunzipSync } from 'node:zlib'
import { type NumberString, parseExactJson } from '../../io/exact-json.ts'
import { readBytes } from '../../io/file.ts'
import type { FileSystem } from '../../io/file-system.ts'
import { assertMetadata, createUnsupportedLakeError, withMetadataErrorContext } from '../metadata-errors.ts'

const MAX_FORMAT_VERSION = 3

export type IcebergTypeJson =
  | string
  | IcebergSchemaJson
  | { type: 'list'; 'element-id': NumberString; element: IcebergTypeJson; 'element-required': boolean }
  | {
      type: 'map'
      'key-id': NumberString
      key: IcebergTypeJson
      'value-id': NumberString
      value: IcebergTypeJson
      'value-required': boolean
    }

export interface IcebergFieldJson {
  id: NumberString
  name: string
  required: boolean
  type: IcebergTypeJson
  'initial-default'?: unknown
}

export interface IcebergSchemaJson {
  type: 'struct'
  'schema-id'?: NumberString
  'identifier-field-ids'?: NumberString[]
  fields: IcebergFieldJson[]
}

export interface PartitionFieldJson {
  'source-id'?: NumberString
  'field-id'?: NumberString
  transform: string
}

export interface IcebergSnapshotJson {
  'snapshot-id': NumberString
  'parent-snapshot-id'?: NumberString | null
  'timestamp-ms': NumberString
  'manifest-list'?: string
  manifests?: string[]
  'schema-id'?: NumberString | null
  'key-id'?: string | null
  summary?: Record<string, string>
}

export interface TableMetadataJson {
  'format-version': NumberString
  'table-uuid'?: string
  location: string
  'last-updated-ms': NumberString
  schema?: IcebergSchemaJson
  schemas?: IcebergSchemaJson[]
  'current-schema-id'?: NumberString
  'partition-spec'?: PartitionFieldJson[]
  'partition-specs'?: { 'spec-id': NumberString; fields: PartitionFieldJson[] }[]
  properties?: Record<string, string>
  'current-snapshot-id'?: NumberString | null
  snapshots?: IcebergSnapshotJson[] | null
  'snapshot-log'?: { 'snapshot-id': NumberString; 'timestamp-ms': NumberString }[]
  'metadata-log'?: { 'metadata-file': string }[] | null
  refs?: Record<string, { 'snapshot-id': NumberString; type: 'branch' | 'tag' }>
}

export interface IcebergMetadata {
  readonly location: string
  readonly json: TableMetadataJson
}

/** `location` is used in error messages. */
export function validateMetadata(location: string, json: TableMetadataJson): IcebergMetadata {
  withMetadataErrorContext(location, () => {
    const formatVersion = Number(json['format-version'])
    if (formatVersion > MAX_FORMAT_VERSION)
      throw createUnsupportedLakeError(`version ${formatVersion} of Iceberg's format`)
    assertMetadata(formatVersion >= 1 && typeof json.location === 'string', 'format-version or location is missing')
    const [mainId, currentId] = [json.refs?.main?.['snapshot-id'], json['current-snapshot-id']]
    assertMetadata(
      mainId === undefined || mainId === currentId,
      `the branch main is at snapshot ${mainId}, but current-snapshot-id is ${currentId ?? 'not set'}`,
    )
  })
  return { location, json }
}

export async function readIcebergMetadata(fileSystem: FileSystem, location: string): Promise<IcebergMetadata> {
  const file = await fileSystem.loadFile(location)
  return withMetadataErrorContext(location, () => {
    const bytes = readBytes(file, 0, file.size)
    const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b
    return validateMetadata(location, parseExactJson((isGzip ? gunzipSync(bytes) : bytes).toString()))
  })
}
