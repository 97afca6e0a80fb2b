// Resolves an input to a lake table and a snapshot reference, if it names one.

import { existsSync, realpathSync } from 'node:fs'
import { sep } from 'node:path'
import { createInputError, VennError } from '../api/errors.ts'
import { markPath } from '../api/redaction.ts'
import type { Side } from '../api/sides.ts'
import { parseCatalogUrl } from '../io/catalog/url.ts'
import { FileSystem } from '../io/file-system.ts'
import type { InputManager } from '../io/input-manager.ts'
import type { Storage } from '../io/remote/storage.ts'
import { canonicalizeUrl, isCatalogUrl, isCloudUrl, isRemoteUrl, redactUrl } from '../io/remote/url.ts'
import { isLocalDirectory } from '../io/walk.ts'
import type { Arena } from '../kernel/arena.ts'
import { DELTA_LOG_DIRECTORY, isLogFile } from './delta/log.ts'
import { DeltaTable } from './delta/table.ts'
import { METADATA_SUFFIX } from './iceberg/current-metadata.ts'
import { openIcebergCatalogTable, openIcebergDirectory, openIcebergFile } from './iceberg/table.ts'
import { CURRENT_REFERENCE, parseSnapshotReference, type SnapshotReference } from './reference.ts'
import type { LakeIo, LakeTable } from './table.ts'

const ICEBERG_METADATA_DIRECTORY = 'metadata/'

export interface ResolvedLakeTable {
  readonly table: LakeTable
  readonly reference: SnapshotReference
  /** For messages: `inputName` includes the reference, and `tableName` does not. */
  readonly inputName: string
  readonly tableName: string
  /** Those of its catalog. */
  readonly notices?: readonly string[]
}

export function listTableNotices({ table, tableName, notices = [] }: ResolvedLakeTable): string[] {
  return [...notices, ...table.notices].map((notice) => `${markPath(tableName)}: ${notice}`)
}

/** Returns one location per table, so that shared data files are detected even if the two sides' paths differ. */
function getCanonicalLocation(path: string): string {
  return isRemoteUrl(path) ? canonicalizeUrl(path) : realpathSync.native(path).replaceAll(sep, '/')
}

export class LakeTableResolver {
  private readonly tablesByObjectId = new Map<string, Promise<LakeTable | undefined>>()
  private readonly catalogTables = new Map<Storage, Promise<LakeTable>>()
  private readonly iosByStorage = new Map<Storage, LakeIo>()

  constructor(
    private readonly inputs: InputManager,
    private readonly arena: Arena,
    private readonly assumeLatest = false,
  ) {}

  async resolveTable(input: string, side?: Side): Promise<ResolvedLakeTable | undefined> {
    if (isCatalogUrl(input)) return this.resolveCatalogTable(input, side)
    const resolvedTable = await this.resolvePath(this.getIo(this.inputs.remote.getStorage(input, side)), input)
    resolvedTable?.table.validateReference?.(resolvedTable.reference)
    return resolvedTable
  }

  private getIo(storage: Storage): LakeIo {
    const { inputs, arena } = this
    return this.iosByStorage.getOrInsertComputed(storage, () => ({
      fileSystem: new FileSystem(storage, inputs.signal),
      arena,
    }))
  }

  private async resolveCatalogTable(input: string, side?: Side): Promise<ResolvedLakeTable> {
    const location = parseCatalogUrl(input, 'table')
    const { url, suffix } = location
    const reference = suffix ? parseSnapshotReference(suffix.slice(1)) : CURRENT_REFERENCE
    const { state, storage, notices } = await this.inputs.remote.openCatalogTable(location, side)
    const io = this.getIo(storage)
    const table = await this.catalogTables.getOrInsertComputed(storage, () =>
      state.format === 'iceberg' ? openIcebergCatalogTable(io, url, state) : DeltaTable.openFromCatalog(io, url, state),
    )
    return { table, reference, notices, inputName: url + suffix, tableName: url }
  }

  private async resolvePath(io: LakeIo, input: string): Promise<ResolvedLakeTable | undefined> {
    const hashIndex = !isRemoteUrl(input) && existsSync(input) ? -1 : input.lastIndexOf('#')
    const [path, suffix] =
      hashIndex < 0 ? [input, ''] : [input.slice(0, hashIndex), input.slice(hashIndex).replace(/\?.*/s, '')]
    const table = await this.openTable(io, path)
    const tableName = redactUrl(path)
    if (table)
      return {
        table,
        reference: hashIndex < 0 ? CURRENT_REFERENCE : parseSnapshotReference(suffix.slice(1)),
        inputName: tableName + suffix,
        tableName,
      }
    if (hashIndex < 0) return undefined
    if (isCloudUrl(input))
      return this.openTable(io, input).then(
        (table) => table && { table, reference: CURRENT_REFERENCE, inputName: input, tableName: input },
      )
    if (isRemoteUrl(input) || !existsSync(path)) return undefined
    throw createInputError({
      file: path,
      cause: `this is not an Iceberg or Delta table, so it has no ${suffix}`,
      fix: `leave ${suffix} out`,
    })
  }

  private async openTable(io: LakeIo, path: string): Promise<LakeTable | undefined> {
    const isMetadataFile = METADATA_SUFFIX.test(redactUrl(path)) && (isRemoteUrl(path) || existsSync(path))
    if (!isMetadataFile && !isCloudUrl(path) && !isLocalDirectory(path)) return undefined
    const location = isMetadataFile ? getCanonicalLocation(path) : getCanonicalLocation(path).replace(/\/*$/, '/')
    return this.tablesByObjectId.getOrInsertComputed(io.fileSystem.storage.getObjectId(location), () =>
      isMetadataFile ? openIcebergFile(io, location) : this.openTableDirectory(io, location),
    )
  }

  /** Prefers Delta: a Delta table may also have Iceberg metadata, which can lag behind its log. */
  private async openTableDirectory(io: LakeIo, root: string): Promise<LakeTable | undefined> {
    const [logFiles, metadataFiles] = await Promise.all(
      [DELTA_LOG_DIRECTORY, ICEBERG_METADATA_DIRECTORY].map((directory) =>
        io.fileSystem.probeDirectory(root + directory),
      ),
    ).catch((error) => {
      // These are the first requests for any input, so their failure is that of the input, which may be a plain file.
      if (!(error instanceof VennError && error.file?.startsWith(root))) throw error
      throw new VennError({ ...error, cause: error.cause, file: root.slice(0, -1) })
    })
    if (logFiles.some(({ path }) => isLogFile(path))) return DeltaTable.open(io, root, logFiles)
    if (!metadataFiles.some(({ path }) => METADATA_SUFFIX.test(path))) return undefined
    return openIcebergDirectory(io, root + ICEBERG_METADATA_DIRECTORY, metadataFiles, this.assumeLatest)
  }
}
