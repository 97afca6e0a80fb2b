// An Iceberg metadata file lists snapshots, a snapshot lists manifests, and a manifest lists files. All are immutable.

import { createInputError } from '../../api/errors.ts'
import { formatCommitTime } from '../../api/format.ts'
import { markPath } from '../../api/redaction.ts'
import type { IcebergTableState } from '../../io/catalog/catalog.ts'
import type { ObjectMetadata } from '../../io/remote/object-store.ts'
import { getCatalogTableRoot, resolveExternalPath } from '../locations.ts'
import { assertMetadata, withMetadataErrorContext } from '../metadata-errors.ts'
import { readPositionDeletes } from '../position-deletes.ts'
import type { SnapshotReference } from '../reference.ts'
import type { LakeIo, LakeSnapshot, LakeTable } from '../table.ts'
import { findCurrentMetadata } from './current-metadata.ts'
import { planDataFiles } from './deletes.ts'
import { type ManifestEntry, ManifestReader } from './manifests.ts'
import { createPathResolver, type TablePathResolver } from './paths.ts'
import { IcebergSchemas } from './schema.ts'
import { getIcebergHistory, isSnapshotId, selectSnapshot } from './snapshots.ts'
import {
  type IcebergMetadata,
  type IcebergSnapshotJson,
  readIcebergMetadata,
  type TableMetadataJson,
  validateMetadata,
} from './table-metadata.ts'

/** Compares with the summary's counts, since a manifest list truncated between two Avro blocks appears complete. */
function validateFileCounts(
  { 'snapshot-id': id, summary }: IcebergSnapshotJson,
  entries: readonly ManifestEntry[],
): void {
  const dataFileCount = entries.filter(({ content }) => content === 'data').length
  const actualCounts = { 'total-data-files': dataFileCount, 'total-delete-files': entries.length - dataFileCount }
  for (const [field, actualCount] of Object.entries(actualCounts)) {
    const expectedCount = Number(summary?.[field] ?? actualCount)
    assertMetadata(
      expectedCount === actualCount,
      `snapshot ${id} has ${field}=${expectedCount}, but its manifests list ${actualCount}`,
    )
  }
  const addedCount = Number(summary?.['added-data-files'] ?? 0)
  assertMetadata(
    addedCount <= entries.length,
    `snapshot ${id} has added-data-files=${addedCount}, but its manifests list ${entries.length}`,
  )
}

function createSnapshot(
  io: LakeIo,
  { location, json }: IcebergMetadata,
  manifestReader: ManifestReader,
  reference: SnapshotReference,
  inputName: string,
): LakeSnapshot {
  const { snapshot, isBranchHead } = selectSnapshot(json, reference, inputName)
  const schemas = new IcebergSchemas(json)
  const { fields, key } = schemas.getSchema(isBranchHead ? undefined : (snapshot?.['schema-id'] ?? undefined))
  return {
    commit: snapshot && { id: snapshot['snapshot-id'], time: formatCommitTime(Number(snapshot['timestamp-ms'])) },
    lineage: json['table-uuid'] ?? json.location,
    fields,
    key,
    notes: [],
    estimateAddedBytes: async () => Number(snapshot?.summary?.['added-files-size'] ?? 0),
    listDataFiles: async (keyFields) => {
      const entries = snapshot ? await manifestReader.readLiveEntries(snapshot, keyFields) : []
      const { files, unmatchedDeletes } = withMetadataErrorContext(location, () => {
        if (snapshot) validateFileCounts(snapshot, entries)
        return planDataFiles(io, entries, schemas, fields, keyFields)
      })
      await Promise.all(unmatchedDeletes.map((deletes) => readPositionDeletes(io, deletes, deletes.validateTarget)))
      return files
    },
  }
}

async function createTable(
  io: LakeIo,
  metadata: IcebergMetadata,
  notices: readonly string[],
  pathResolver?: TablePathResolver,
): Promise<LakeTable> {
  const { location, json } = metadata
  const { resolvePath, notice } = pathResolver ?? (await createPathResolver(io.fileSystem, metadata))
  const manifestReader = new ManifestReader(io, metadata, resolvePath)
  return {
    snapshotTerm: 'snapshot',
    notices: notices.concat(notice ?? []),
    loadSnapshot: async (reference, inputName) =>
      withMetadataErrorContext(location, () => createSnapshot(io, metadata, manifestReader, reference, inputName)),
    readHistory: async () => withMetadataErrorContext(location, () => getIcebergHistory(json)),
  }
}

export async function openIcebergFile(io: LakeIo, location: string): Promise<LakeTable> {
  return createTable(io, await readIcebergMetadata(io.fileSystem, location), [])
}

/** A catalog knows where its table is, so paths are read as written. `url` is used in error messages. */
export function openIcebergCatalogTable(io: LakeIo, url: string, state: IcebergTableState): Promise<LakeTable> {
  const metadata = validateMetadata(url, state.metadata as TableMetadataJson)
  const root = getCatalogTableRoot(state.metadataLocation ?? metadata.json.location)
  return createTable(io, metadata, [], { resolvePath: (path) => resolveExternalPath(root, path) })
}

/** `listing` is the content of `directory`, the table's metadata directory. */
export async function openIcebergDirectory(
  io: LakeIo,
  directory: string,
  listing: readonly ObjectMetadata[],
  assumeLatest: boolean,
): Promise<LakeTable> {
  const { metadata, selectedBy } = await findCurrentMetadata(io.fileSystem, directory, listing)
  if (selectedBy === 'commit') return createTable(io, metadata, [])
  if (selectedBy === 'hint' || assumeLatest) {
    const fileName = metadata.location.slice(directory.length)
    return createTable(io, metadata, [
      `taking ${fileName} as current; only the catalog knows, so name its file to be sure`,
    ])
  }
  const validateReference = (reference: SnapshotReference): void => {
    if (withMetadataErrorContext(metadata.location, () => isSnapshotId(metadata.json, reference))) return
    throw createInputError({
      file: directory,
      cause: `only the catalog knows which metadata file is current: the newest, ${markPath(metadata.location)}, may be from a failed commit`,
      fix: 'name the current metadata file or a snapshot id, or give --assume-latest to read the newest file',
    })
  }
  return { ...(await createTable(io, metadata, [])), validateReference }
}
