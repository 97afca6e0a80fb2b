// Output files are written under a temporary name and then renamed, so a partial file is never visible.

import {
  type BigIntStats,
  closeSync,
  fchmodSync,
  fstatSync,
  fsync,
  mkdirSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs'
import { dirname, isAbsolute, relative, resolve, sep } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { promisify } from 'node:util'
import { createUsageError, getErrorReason, VennError } from '../api/errors.ts'
import { markPath } from '../api/redaction.ts'
import { isStandardInput } from './pipe.ts'
import { hasScheme, redactUrl } from './remote/url.ts'
import { createTempPath, writeAll } from './temp-file.ts'
import { findAncestorPath } from './walk.ts'

const RENAME_RETRY_DELAYS_MS = [10, 40, 150, 400, 1000]

/** Plain data, so any thread can write to it. */
export interface OutputFile {
  /** The path, as given in the arguments. */
  readonly name: string
  readonly descriptor: number
}

function withWriteErrorContext<Result>(name: string, operation: () => Result): Result {
  try {
    return operation()
  } catch (error) {
    throw createWriteError(name, error)
  }
}

function createWriteError(
  name: string,
  error: unknown,
  fix = 'choose a writable directory with free space',
): VennError {
  const cause = `could not write the file: ${getErrorReason(error)}`
  return new VennError({ code: 'resources', file: name, cause, fix })
}

export function writeOutput({ name, descriptor }: OutputFile, offset: number, bytes: Uint8Array): void {
  withWriteErrorContext(name, () => writeAll(descriptor, offset, bytes))
}

/** Uses bigints, since a double would round Windows' 64-bit file ids and make distinct files compare equal. */
function tryStat(path: string): BigIntStats | undefined {
  try {
    return isStandardInput(path) ? fstatSync(0, { bigint: true }) : statSync(path, { bigint: true })
  } catch {
    return undefined
  }
}

function openSiblingTempFile(name: string): { tempPath: string; targetPath: string; descriptor: number } {
  return withWriteErrorContext(name, () => {
    const existingStats = tryStat(name)
    const targetPath = existingStats ? realpathSync(name) : resolve(name)
    const tempPath = createTempPath(dirname(targetPath), '.venn')
    const descriptor = openSync(tempPath, 'wx')
    if (existingStats) fchmodSync(descriptor, Number(existingStats.mode))
    return { tempPath, targetPath, descriptor }
  })
}

function assertLocalFile(name: string): void {
  if (hasScheme(name) || name === '-' || name === '' || tryStat(name)?.isFile() === false) {
    throw createUsageError(
      `venn writes only to local files, and ${redactUrl(name) || '""'} is not one`,
      'give the path of a file',
    )
  }
}

export function createParentDirectory(name: string): void {
  assertLocalFile(name)
  withWriteErrorContext(name, () => mkdirSync(dirname(name), { recursive: true }))
}

/** Throws if `name` is not writable, so that a run fails before it reads its inputs. */
export function validateOutputPath(name: string): void {
  assertLocalFile(name)
  const { tempPath, descriptor } = openSiblingTempFile(name)
  closeSync(descriptor)
  rmSync(tempPath)
}

/** Only the native `realpath` normalizes letter case and Windows' short names. */
function isInsideDirectory(directory: string, path: string): boolean {
  const relativePath = relative(realpathSync.native(directory), realpathSync.native(path))
  // The relative path to another drive is absolute.
  return !isAbsolute(relativePath) && relativePath.split(sep)[0] !== '..'
}

export function createInputOverwriteError(name: string): VennError {
  return createUsageError(`${markPath(name)} is an input, or is inside an input directory`, 'write to another path')
}

/** Throws if `name` is one of the files in `inputPaths`, or is below one of its directories. */
export function rejectInputOverwrite(name: string, inputPaths: readonly string[]): void {
  const existingStats = tryStat(name)
  const isOverwritten = (inputPath: string): boolean => {
    const stats = tryStat(inputPath)
    if (stats?.isDirectory()) return isInsideDirectory(inputPath, findAncestorPath(resolve(name), tryStat))
    return existingStats !== undefined && stats?.dev === existingStats.dev && stats.ino === existingStats.ino
  }
  if (inputPaths.some(isOverwritten)) throw createInputOverwriteError(name)
}

/** On Windows a rename fails while another process has the file open, as a virus scanner briefly does. */
async function renameWithRetry(name: string, tempPath: string, targetPath: string): Promise<void> {
  for (let retryCount = 0; ; retryCount++) {
    try {
      return renameSync(tempPath, targetPath)
    } catch (error) {
      const { code = '' } = error as NodeJS.ErrnoException
      if (process.platform !== 'win32' || !['EPERM', 'EACCES', 'EBUSY'].includes(code))
        throw createWriteError(name, error)
      if (retryCount === RENAME_RETRY_DELAYS_MS.length)
        throw createWriteError(name, error, 'close any program that has it open, and check that it is not read-only')
      await setTimeout(RENAME_RETRY_DELAYS_MS[retryCount])
    }
  }
}

/** Creates or replaces the file `name`, unless `write` throws or returns undefined. */
export async function writeAtomically<Result>(
  name: string,
  write: (output: OutputFile) => Promise<Result>,
): Promise<Result> {
  const { tempPath, targetPath, descriptor } = openSiblingTempFile(name)
  try {
    let result: Result
    try {
      result = await write({ name, descriptor })
      if (result !== undefined)
        await promisify(fsync)(descriptor).catch((error) => Promise.reject(createWriteError(name, error)))
    } finally {
      closeSync(descriptor)
    }
    if (result !== undefined) await renameWithRetry(name, tempPath, targetPath)
    return result
  } finally {
    rmSync(tempPath, { force: true })
  }
}

export async function saveOutput(name: string, bytes: Uint8Array): Promise<void> {
  await writeAtomically(name, async (output) => {
    writeOutput(output, 0, bytes)
    return true
  })
}
