// A snapshot's manifest list names its manifests, and each manifest lists data files or delete files.

import { redactUrl } from '../../io/remote/url.ts'
import {
  createBounds,
  getBytesSortKey,
  getIntegerSortKey,
  type KeyBounds,
  type SortKey,
} from '../../table/key-bounds.ts'
import { VECTOR_FRAME_BYTES } from '../deletion-vectors.ts'
import { assertMetadata, createUnsupportedLakeError, withMetadataErrorContext } from '../metadata-errors.ts'
import type { LakeField } from '../scan/field.ts'
import type { DeletionVector, LakeIo } from '../table.ts'
import { AvroReader } from './avro.ts'
import { findPartitionSpec, type PartitionSpec, type PartitionTuple, validatePartitionTuple } from './partitions.ts'
import type { IcebergMetadata, IcebergSnapshotJson } from './table-metadata.ts'

const STATUS_EXISTING = 0
const STATUS_ADDED = 1
const STATUS_DELETED = 2
const CONTENT_TYPES = ['data', 'positions', 'equality'] as const

/** Property names are `f` and the field id in the Iceberg specification. */
interface ManifestFileRecord {
  /** manifest_path, manifest_length, partition_spec_id, sequence_number and key_metadata. */
  f500: string
  f501?: bigint
  f502: number
  f515?: bigint
  f519?: Uint8Array | null
  /** added_files_count and existing_files_count. */
  f504?: number | null
  f505?: number | null
}

type BoundsRecord<Key extends string, Value extends string> = (Record<Key, number> & Record<Value, Uint8Array>)[] | null

interface ManifestEntryRecord {
  /** status, sequence_number and data_file. */
  f0: number
  f3?: bigint | null
  f2: DataFileRecord
}

interface DataFileRecord {
  /** content, file_path, file_format, partition, record_count, file_size_in_bytes and key_metadata. */
  f134?: number
  f100: string
  f101: string
  f102: PartitionTuple
  f103: bigint
  f104: bigint
  f131?: Uint8Array | null
  /** lower_bounds and upper_bounds. */
  f125?: BoundsRecord<'f126', 'f127'>
  f128?: BoundsRecord<'f129', 'f130'>
  /** equality_ids. */
  f135?: (number | bigint)[] | null
  /** referenced_data_file, content_offset and content_size_in_bytes. */
  f143?: string | null
  f144?: bigint | null
  f145?: bigint | null
}

const selectFields = (...fieldIds: number[]): Record<number, 'all'> =>
  Object.fromEntries(fieldIds.map((id) => [id, 'all']))

interface ManifestFile {
  readonly location: string
  readonly specId?: number
  readonly sequenceNumber: number
  readonly liveFileCount?: number
  /** Set only without `liveFileCount`, since tools that rewrite the paths in a manifest leave its length stale. */
  readonly minByteCount?: number
}

/** A manifest entry whose status is ADDED or EXISTING. */
export interface ManifestEntry {
  readonly content: (typeof CONTENT_TYPES)[number] | 'vector'
  /** As written in the manifest. `location` is the resolved path. */
  readonly path: string
  readonly location: string
  readonly size: number
  readonly rowCount: number
  readonly sequenceNumber: number
  readonly spec: PartitionSpec
  readonly partitionTuple: PartitionTuple
  readonly bounds: readonly (KeyBounds | undefined)[]
  readonly equalityIds: readonly string[]
  readonly referencedDataFile?: string
  readonly deletionVector?: DeletionVector['storage']
}

/** A bound has the byte width of the field's type when the file was written, before any type promotion. */
function decodeBound({ type }: LakeField, view?: Uint8Array): SortKey | undefined {
  if (!view) return undefined
  const bytes = Buffer.from(view)
  if (type.kind === 'string' || type.kind === 'decimal') return getBytesSortKey(type, bytes)
  if (bytes.length === 8) return getIntegerSortKey(type, bytes.readBigInt64LE())
  return bytes.length === 4
    ? getIntegerSortKey(type.kind === 'timestamp' ? { kind: 'date' } : type, BigInt(bytes.readInt32LE()))
    : undefined
}

function getKeyBounds(
  { f125: lowerBounds, f128: upperBounds }: DataFileRecord,
  keyField: LakeField,
): KeyBounds | undefined {
  return createBounds(
    decodeBound(keyField, lowerBounds?.find(({ f126 }) => f126 === keyField.fieldId)?.f127),
    decodeBound(keyField, upperBounds?.find(({ f129 }) => f129 === keyField.fieldId)?.f130),
  )
}

function rejectEncrypted(keyMetadata: unknown): void {
  if (keyMetadata) throw createUnsupportedLakeError('encrypted tables')
}

export class ManifestReader {
  private readonly manifestListReader: AvroReader<ManifestFileRecord>
  private readonly manifestReader: AvroReader<ManifestEntryRecord>
  /** Two snapshots share most of their manifests. */
  private readonly entryCache = new Map<string, Promise<ManifestEntry[]>>()

  constructor(
    private readonly io: LakeIo,
    private readonly metadata: IcebergMetadata,
    private readonly resolvePath: (path: string) => string,
  ) {
    this.manifestListReader = new AvroReader(io, selectFields(500, 501, 502, 504, 505, 515, 519))
    this.manifestReader = new AvroReader(io, {
      ...selectFields(0, 3),
      2: selectFields(100, 101, 102, 103, 104, 125, 128, 131, 134, 135, 143, 144, 145),
    })
  }

  async readLiveEntries(snapshot: IcebergSnapshotJson, keyFields: readonly LakeField[]): Promise<ManifestEntry[]> {
    const entries = (await this.readManifestList(snapshot)).map((manifest) => {
      const cacheKey = JSON.stringify([manifest, keyFields.map(({ id, type }) => [id, type])])
      const entriesPromise = this.entryCache.get(cacheKey) ?? this.readManifest(manifest, keyFields)
      this.entryCache.set(cacheKey, entriesPromise)
      return entriesPromise
    })
    return (await Promise.all(entries)).flat()
  }

  private async readManifestList({
    'manifest-list': manifestListPath,
    manifests,
    'key-id': keyId,
  }: IcebergSnapshotJson): Promise<ManifestFile[]> {
    const locations = withMetadataErrorContext(this.metadata.location, () => {
      rejectEncrypted(keyId)
      return (manifestListPath ? [manifestListPath] : (manifests as string[])).map(this.resolvePath)
    })
    if (!manifestListPath) return locations.map((location) => ({ location, sequenceNumber: 0 }))
    return this.manifestListReader.readRecords(locations[0], (records) =>
      Array.from(records, ({ f500, f501 = 0n, f502, f504, f505, f515 = 0n, f519 }) => {
        rejectEncrypted(f519)
        const liveFileCount = (f504 ?? Number.NaN) + (f505 ?? Number.NaN) || undefined
        const minByteCount = typeof f504 === 'number' && typeof f505 === 'number' ? undefined : Number(f501)
        return {
          location: this.resolvePath(f500),
          specId: f502,
          sequenceNumber: Number(f515),
          liveFileCount,
          minByteCount,
        }
      }),
    )
  }

  private async readManifest(manifest: ManifestFile, keyFields: readonly LakeField[]): Promise<ManifestEntry[]> {
    const { location, minByteCount = 0 } = manifest
    const size = minByteCount && (await this.io.fileSystem.openFile(location)).size
    return this.manifestReader.readRecords(location, (records, meta) => {
      assertMetadata(size >= minByteCount, `it has ${size} bytes, but the manifest list says ${minByteCount}`)
      const spec = findPartitionSpec(this.metadata.json, manifest.specId ?? Number(meta['partition-spec-id'] ?? 0))
      const entries: ManifestEntry[] = []
      for (const { f0: status, f3: sequenceNumber = null, f2: file } of records) {
        if (status === STATUS_DELETED) continue
        assertMetadata(
          status === STATUS_EXISTING || status === STATUS_ADDED,
          `a manifest entry has the unknown status ${status}`,
        )
        assertMetadata(
          sequenceNumber !== null || status === STATUS_ADDED || manifest.sequenceNumber === 0,
          'an existing entry has no sequence number',
        )
        if (entries.length === 0) validatePartitionTuple(spec, file.f102)
        entries.push(this.createEntry(file, Number(sequenceNumber ?? manifest.sequenceNumber), spec, keyFields))
      }
      // An Avro file that is truncated between two blocks appears complete.
      assertMetadata(entries.length >= (manifest.liveFileCount ?? 0), 'it has fewer files than the manifest list says')
      return entries
    })
  }

  private createEntry(
    file: DataFileRecord,
    sequenceNumber: number,
    spec: PartitionSpec,
    keyFields: readonly LakeField[],
  ): ManifestEntry {
    const { f100: path, f101: format, f134: content = 0, f144: offset, f145: length } = file
    const location = this.resolvePath(path)
    const isDeletionVector = CONTENT_TYPES[content] === 'positions' && format.toLowerCase() === 'puffin'
    rejectEncrypted(file.f131)
    assertMetadata(
      CONTENT_TYPES[content] && (!isDeletionVector || (file.f143 && length)),
      'a manifest entry has an unknown content type',
    )
    if (!isDeletionVector && format.toLowerCase() !== 'parquet') {
      throw createUnsupportedLakeError(`a lake table's ${format.toUpperCase()} files`).toInputError(redactUrl(location))
    }
    return {
      content: isDeletionVector ? 'vector' : CONTENT_TYPES[content],
      path,
      location,
      size: Number(file.f104),
      rowCount: Number(file.f103),
      sequenceNumber,
      spec,
      partitionTuple: file.f102,
      bounds: keyFields.map((keyField) => getKeyBounds(file, keyField)),
      equalityIds: (file.f135 ?? []).map(String),
      referencedDataFile: file.f143 ?? undefined,
      deletionVector: isDeletionVector
        ? { location, offset: Number(offset), byteCount: Number(length) - VECTOR_FRAME_BYTES }
        : undefined,
    }
  }
}
