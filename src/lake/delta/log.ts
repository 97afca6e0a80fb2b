// Indexes the files of `_delta_log`. The log segment of a version is a checkpoint and the commits after it.

import { createInputError } from '../../api/errors.ts'
import { compareAscending } from '../../api/numbers.ts'
import type { RatifiedCommits } from '../../io/catalog/catalog.ts'
import type { ObjectMetadata } from '../../io/remote/object-store.ts'
import { createUnknownReferenceError } from '../reference.ts'

export const DELTA_LOG_DIRECTORY = '_delta_log/'
const STAGED_COMMITS_DIRECTORY = '_staged_commits/'
const COMMIT_NAME = /^(\d{20})\.json$/
const CHECKSUM_NAME = /^(\d{20})\.crc$/
const LOG_COMPACTION_NAME = /^\d{20}\.(\d{20})\.compacted\.json$/
const CHECKPOINT_NAME =
  /^(\d{20})\.checkpoint(?:\.parquet|\.\d{10}\.(\d{10})\.parquet|\.[\da-f-]{36}\.(?:json|parquet))$/i

export interface DeltaCheckpoint {
  readonly version: number
  readonly partLocations: readonly string[]
}

export interface LogSegment {
  readonly checkpoint?: DeltaCheckpoint
  /** In ascending order of version. */
  readonly commitLocations: readonly string[]
}

export function isLogFile(fileName: string): boolean {
  return COMMIT_NAME.test(fileName) || CHECKPOINT_NAME.test(fileName)
}

/** Returns the last version that a checksum, checkpoint or log compaction file describes. NaN for other files. */
export function getDescribedVersion(fileName: string): number {
  return Number(
    (CHECKSUM_NAME.exec(fileName) ?? CHECKPOINT_NAME.exec(fileName) ?? LOG_COMPACTION_NAME.exec(fileName))?.[1],
  )
}

export class DeltaLog {
  /** In ascending order of version. */
  readonly commitFiles: ReadonlyMap<number, ObjectMetadata>
  readonly checksumFiles = new Map<number, ObjectMetadata>()
  readonly directory: string
  readonly latestVersion: number
  /** Newest first, including incomplete ones. */
  private readonly checkpoints: { version: number; expectedPartCount: number; files: ObjectMetadata[] }[]

  /** `root` is the table's root directory, with a trailing slash. */
  constructor(
    readonly root: string,
    logFiles: readonly ObjectMetadata[],
    readonly ratified?: RatifiedCommits,
  ) {
    this.directory = root + DELTA_LOG_DIRECTORY
    const commitFiles = new Map<number, ObjectMetadata>()
    const checkpoints = new Map<string, DeltaLog['checkpoints'][number]>()
    for (const file of logFiles.toSorted((a, b) => compareAscending(a.path, b.path))) {
      const [, commitVersion] = COMMIT_NAME.exec(file.path) ?? []
      const [, version, partCount] = CHECKPOINT_NAME.exec(file.path) ?? []
      const [, checksumVersion] = CHECKSUM_NAME.exec(file.path) ?? []
      if (checksumVersion) this.checksumFiles.set(Number(checksumVersion), file)
      if (commitVersion) commitFiles.set(Number(commitVersion), file)
      if (!version) continue
      const checkpointId = partCount ? version + partCount : file.path
      const files = [...(checkpoints.get(checkpointId)?.files ?? []), file]
      checkpoints.set(checkpointId, { version: Number(version), expectedPartCount: Number(partCount ?? 1), files })
    }
    this.checkpoints = [...checkpoints.values()].reverse()
    // A catalog's file takes precedence over a published copy, which may be from a rejected commit.
    for (const { version, fileName, size, timestampMs } of ratified?.stagedCommits ?? [])
      commitFiles.set(version, { path: STAGED_COMMITS_DIRECTORY + fileName, size, modifiedMs: timestampMs })
    this.commitFiles = new Map([...commitFiles].sort(([a], [b]) => a - b))
    this.latestVersion =
      ratified?.latestVersion ??
      Math.max(
        [...this.commitFiles.keys()].at(-1) ?? 0,
        this.findLastCheckpoint(Number.POSITIVE_INFINITY)?.version ?? 0,
      )
  }

  getCommitLocation(version: number): string {
    return this.directory + (this.commitFiles.get(version) as ObjectMetadata).path
  }

  /** The oldest version from which all later versions can be reconstructed. */
  get oldestVersion(): number {
    let firstVersion = this.latestVersion + 1
    while (this.commitFiles.has(firstVersion - 1)) firstVersion--
    if (firstVersion === 0) return 0
    const oldestCheckpoint = this.checkpoints.findLast(
      (candidate) => candidate.version >= firstVersion - 1 && isCheckpointComplete(candidate),
    )
    return oldestCheckpoint?.version ?? this.latestVersion
  }

  /** `inputName` is used in error messages. */
  getLogSegment(version: number, inputName: string): LogSegment {
    if (!(version >= 0 && version <= this.latestVersion)) throw this.createUnknownVersionError(version, inputName)
    const checkpoint = this.findLastCheckpoint(version)
    const firstVersion = (checkpoint?.version ?? -1) + 1
    const versions = Array.from(
      { length: Math.min(version + 1 - firstVersion, this.commitFiles.size + 1) },
      (_, index) => firstVersion + index,
    )
    const missingVersion = versions.find((candidate) => !this.commitFiles.has(candidate))
    if (missingVersion === undefined)
      return { checkpoint, commitLocations: versions.map((candidate) => this.getCommitLocation(candidate)) }
    if (missingVersion === 0 && version < this.oldestVersion) throw this.createUnknownVersionError(version, inputName)
    throw createInputError({
      file: inputName,
      cause: `the log has a gap: version ${missingVersion} is missing, and no checkpoint covers it`,
      fix: 'copy the table again with all of its _delta_log, or choose another version',
    })
  }

  private findLastCheckpoint(maxVersion: number): DeltaCheckpoint | undefined {
    const checkpoint = this.checkpoints.find(
      (candidate) => candidate.version <= maxVersion && isCheckpointComplete(candidate),
    )
    return (
      checkpoint && {
        version: checkpoint.version,
        partLocations: checkpoint.files.map(({ path }) => this.directory + path),
      }
    )
  }

  private createUnknownVersionError(version: number, inputName: string): Error {
    const { oldestVersion, latestVersion } = this
    const nearestVersions = [0, 1, 2].map((distance) =>
      version > latestVersion ? latestVersion - distance : oldestVersion + distance,
    )
    const reason = version >= 0 && version < oldestVersion ? 'was cleaned up from the log' : 'does not exist'
    const cause = `${version < 0 ? 'a version so far back' : `version ${version}`} ${reason}; the table has versions ${oldestVersion} to ${latestVersion}`
    return createUnknownReferenceError(
      inputName,
      cause,
      nearestVersions.filter((candidate) => candidate >= oldestVersion && candidate <= latestVersion).map(String),
    )
  }
}

/** A writer that crashed may leave an empty part. */
function isCheckpointComplete({
  expectedPartCount,
  files,
}: {
  expectedPartCount: number
  files: readonly ObjectMetadata[]
}): boolean {
  return files.length === expectedPartCount && files.every(({ size }) => size > 0)
}
