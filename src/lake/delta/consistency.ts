// A log without its last commits, or a commit that is truncated between two lines, appears complete. Only version
// checksums, checkpoints and `_last_checkpoint` can detect that. They are optional, so a corrupt one is ignored.
import { createInputError, type VennError } from '../../api/errors.ts'
import { formatCount } from '../../api/format.ts'
import { sumNumbers } from '../../api/numbers.ts'
import { readBytes } from '../../io/file.ts'
import type { ObjectMetadata } from '../../io/remote/object-store.ts'
import { redactUrl } from '../../io/remote/url.ts'
import type { DataFile, LakeIo } from '../table.ts'
import { type DeltaLog, getDescribedVersion } from './log.ts'

const LAST_CHECKPOINT_NAME = '_last_checkpoint'

/** The content of `_last_checkpoint`. */
export interface LastCheckpoint {
  readonly location: string
  readonly version?: number
  readonly numOfAddFiles?: number
}

/** Returns the top-level fields of the JSON object at `location` whose values are integers. */
async function readIntegerFields({ fileSystem }: LakeIo, location: string): Promise<Partial<Record<string, number>>> {
  const file = await fileSystem.loadFile(location)
  const bytes = readBytes(file, 0, file.size)
  try {
    const fields = Object.entries<number>(JSON.parse(bytes.toString()))
    return Object.fromEntries(fields.filter(([, value]) => Number.isInteger(value)))
  } catch {
    return {}
  }
}

function createMismatchError(location: string, cause: string): VennError {
  const fix = 'copy the table again with all of its _delta_log, or remove this file if the log was edited on purpose'
  return createInputError({ file: redactUrl(location), cause, fix })
}

export async function readLastCheckpoint(
  io: LakeIo,
  log: DeltaLog,
  logFiles: readonly ObjectMetadata[],
): Promise<LastCheckpoint | undefined> {
  if (!logFiles.some((file) => file.path === LAST_CHECKPOINT_NAME && file.size > 0)) return undefined
  const location = log.directory + LAST_CHECKPOINT_NAME
  return { ...(await readIntegerFields(io, location)), location }
}

/** Throws if `lastCheckpoint`, or one of `logFiles`, describes a version after `log.latestVersion`. */
export function validateLogEnd(
  log: DeltaLog,
  logFiles: readonly ObjectMetadata[],
  lastCheckpoint?: LastCheckpoint,
): void {
  const references = logFiles.map(({ path }) => ({
    location: log.directory + path,
    version: getDescribedVersion(path),
  }))
  for (const { location, version = 0 } of [lastCheckpoint ?? [], references].flat()) {
    if (version > log.latestVersion)
      throw createMismatchError(
        location,
        `this file refers to version ${version}, but the log ends at version ${log.latestVersion}`,
      )
  }
}

/** Throws if a staged commit of `log` does not have the size that its catalog recorded. */
export async function validateStagedCommits({ fileSystem }: LakeIo, log: DeltaLog): Promise<void> {
  const validations = (log.ratified?.stagedCommits ?? []).map(async ({ version, size }) => {
    const file = await fileSystem.openFile(log.getCommitLocation(version))
    if (file.size === size) return
    const cause = `the commit has ${file.size} bytes, but the catalog says ${size}`
    throw createInputError({ file: file.name, cause, fix: 'restore the file that was committed' })
  })
  await Promise.all(validations)
}

/** Throws if the checkpoint of `version` has fewer `add` actions than `lastCheckpoint` states for it. */
export function validateCheckpointSize(version: number, addCount: number, lastCheckpoint?: LastCheckpoint): void {
  if (lastCheckpoint?.version !== version) return
  const { location, numOfAddFiles = 0 } = lastCheckpoint
  if (addCount >= numOfAddFiles) return
  const actualDescription = `the checkpoint of version ${version} has ${formatCount(addCount, 'data file')}`
  throw createMismatchError(location, `${actualDescription}, but this summary of it says ${numOfAddFiles}`)
}

/** Throws if the version checksum at `location` disagrees with the number or the total size of `files`. */
export async function validateVersionChecksum(io: LakeIo, location: string, files: readonly DataFile[]): Promise<void> {
  const byteCount = sumNumbers(files.map(({ size }) => size))
  const { numFiles = files.length, tableSizeBytes = byteCount } = await readIntegerFields(io, location)
  const createError = (actualDescription: string, expected: number): VennError =>
    createMismatchError(location, `the log gives ${actualDescription}, but this summary of it says ${expected}`)
  if (numFiles !== files.length) throw createError(formatCount(files.length, 'data file'), numFiles)
  if (tableSizeBytes !== byteCount) throw createError(`${byteCount} bytes of data files`, tableSizeBytes)
}
