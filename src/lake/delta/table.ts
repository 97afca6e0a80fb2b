// A Delta table is defined by its log alone, since its directory also contains removed and uncommitted files.

import { createInputError } from '../../api/errors.ts'
import { formatCommitTime, quoteString } from '../../api/format.ts'
import { KB } from '../../api/limits.ts'
import { sumNumbers } from '../../api/numbers.ts'
import { markPath } from '../../api/redaction.ts'
import type { DeltaTableState } from '../../io/catalog/catalog.ts'
import type { ObjectMetadata } from '../../io/remote/object-store.ts'
import { redactUrl } from '../../io/remote/url.ts'
import { getCatalogTableRoot, resolveExternalPath } from '../locations.ts'
import { withMetadataErrorContext } from '../metadata-errors.ts'
import { CURRENT_REFERENCE, createUnknownReferenceError, type SnapshotReference } from '../reference.ts'
import type { LakeIo, LakeSnapshot, LakeTable } from '../table.ts'
import { readJsonActions } from './actions.ts'
import { CommitTimestamps } from './commit-timestamps.ts'
import {
  type LastCheckpoint,
  readLastCheckpoint,
  validateLogEnd,
  validateStagedCommits,
  validateVersionChecksum,
} from './consistency.ts'
import { createDataFileParser } from './data-files.ts'
import { readDeltaHistory } from './history.ts'
import { DELTA_LOG_DIRECTORY, DeltaLog, isLogFile } from './log.ts'
import { rejectCatalogManaged } from './protocol.ts'
import { readTableConfiguration, replayFileActions } from './replay.ts'
import { type DeltaSchema, parseDeltaSchema } from './schema.ts'

/** A larger commit is not parsed for an estimate, and its own size serves as a lower bound. */
const MAX_REPARSED_COMMIT_BYTES = 256 * KB

function createTimeZoneNotes({ partitionFields }: DeltaSchema): string[] {
  return partitionFields
    .filter(({ type }) => type.kind === 'timestamp' && type.utc)
    .map(({ name }) => `where the partition values of ${quoteString(name)} have no zone, they are read as UTC`)
}

export class DeltaTable implements LakeTable {
  readonly snapshotTerm = 'version'
  readonly notices = []
  private readonly timestamps: CommitTimestamps

  private constructor(
    private readonly io: LakeIo,
    private readonly log: DeltaLog,
    private readonly lastCheckpoint?: LastCheckpoint,
  ) {
    this.timestamps = new CommitTimestamps(io, log)
  }

  /** `logFiles` is the listing of `_delta_log`. */
  static async open(io: LakeIo, root: string, logFiles: readonly ObjectMetadata[]): Promise<DeltaTable> {
    const log = new DeltaLog(root, logFiles)
    const lastCheckpoint = await readLastCheckpoint(io, log, logFiles)
    validateLogEnd(log, logFiles, lastCheckpoint)
    return new DeltaTable(io, log, lastCheckpoint)
  }

  /** The catalog was asked before the log is listed, so a commit that was published in between is in one of the two. */
  static async openFromCatalog(io: LakeIo, url: string, { location, ratified }: DeltaTableState): Promise<DeltaTable> {
    const root = withMetadataErrorContext(url, () => resolveExternalPath(getCatalogTableRoot(location), location))
    io.fileSystem.validateLocation(root)
    const logFiles = await io.fileSystem.listDirectory(root + DELTA_LOG_DIRECTORY)
    if (!logFiles.some(({ path }) => isLogFile(path)) && !ratified?.stagedCommits.length) {
      const cause = `the catalog places the table at ${markPath(redactUrl(root))}, which has no Delta log`
      throw createInputError({ file: url, cause, fix: "check the store's endpoint, and that the table was written" })
    }
    if (!ratified) return DeltaTable.open(io, root, logFiles)
    // The files of later versions are those of commits that the catalog had not accepted when it was asked.
    const ratifiedFiles = logFiles.filter(({ path }) => !(Number.parseInt(path, 10) > ratified.latestVersion))
    const log = new DeltaLog(root, ratifiedFiles, ratified)
    await validateStagedCommits(io, log)
    return new DeltaTable(io, log, await readLastCheckpoint(io, log, ratifiedFiles))
  }

  async loadSnapshot(reference: SnapshotReference, inputName: string): Promise<LakeSnapshot> {
    const { io, log, lastCheckpoint } = this
    const version = (await this.resolveBaseVersion(reference, inputName)) - reference.ancestorDepth
    const segment = log.getLogSegment(version, inputName)
    const { protocol, metaData } = await readTableConfiguration(io, segment, inputName)
    const schema = withMetadataErrorContext(inputName, () => {
      if (!log.ratified) rejectCatalogManaged(protocol)
      return parseDeltaSchema(protocol, metaData)
    })
    const timestampMs = await this.timestamps.getTimestamp(version)
    return {
      commit: { id: String(version), time: timestampMs === undefined ? null : formatCommitTime(timestampMs) },
      lineage: metaData.id,
      fields: schema.fields,
      notes: createTimeZoneNotes(schema),
      estimateAddedBytes: () => this.estimateAddedBytes(version),
      listDataFiles: async (keyFields) => {
        const parseDataFile = createDataFileParser(io, log.root, schema.partitionFields, keyFields)
        const files = await replayFileActions(io, log, segment, keyFields, parseDataFile, lastCheckpoint)
        const checksumFile = log.checksumFiles.get(version)
        if (checksumFile?.size) await validateVersionChecksum(io, log.directory + checksumFile.path, files)
        return files
      },
    }
  }

  async readHistory(): ReturnType<LakeTable['readHistory']> {
    // Validates the protocol: with an unsupported reader feature, the log may be incomplete.
    await this.loadSnapshot(CURRENT_REFERENCE, this.log.root)
    return readDeltaHistory(this.io, this.log, this.timestamps)
  }

  private async estimateAddedBytes(version: number): Promise<number> {
    const { io, log } = this
    const commitBytes = log.commitFiles.get(version)?.size ?? 0
    if (commitBytes === 0 || commitBytes > MAX_REPARSED_COMMIT_BYTES) return commitBytes
    const actions = await readJsonActions(io, log.getCommitLocation(version), ['add'])
    return sumNumbers(actions.map(({ add }) => add?.size ?? 0))
  }

  private async resolveBaseVersion(
    { name: versionText, timeMs }: SnapshotReference,
    inputName: string,
  ): Promise<number> {
    if (timeMs !== undefined) return this.timestamps.findVersionAsOf(timeMs, inputName)
    if (versionText === undefined) return this.log.latestVersion
    if (/^\d+$/.test(versionText)) return Number(versionText)
    const cause = `${quoteString(versionText)} is not a version, and a Delta table has no branches or tags`
    throw createUnknownReferenceError(inputName, cause, [String(this.log.latestVersion)])
  }
}
