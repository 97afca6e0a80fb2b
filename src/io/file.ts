import { closeSync, constants, fstatSync, openSync, readFileSync, readSync, type Stats, statSync } from 'node:fs'
import { isMainThread } from 'node:worker_threads'
import { createFileChangedError, createInputError, getErrorReason, type VennError } from '../api/errors.ts'
import { KB } from '../api/limits.ts'
import { type Extent, mergeExtents, subtractExtents } from './extents.ts'
import { type PendingExtent, waitForExtent } from './pending-extent.ts'

const CHUNK_BYTES = 256 * KB

interface FileInfo {
  /** The path or URL that messages show. */
  readonly name: string
  readonly size: number
}

/** A file, or a byte range of one, whose descriptor stays open for the run. */
export interface OpenFile extends FileInfo {
  readonly descriptor: number
  /** The offset of its first byte in `descriptor`. The default is 0. */
  readonly startOffset?: number
  /** Set only for the local copy of a remote object. Sorted and disjoint. */
  downloadedExtents?: readonly Extent[]
  /** The extents that have been requested. They are disjoint, and need not be in `downloadedExtents` yet. */
  pendingExtents?: readonly PendingExtent[]
}

/** A file that is opened on demand, since an input may exceed the descriptor limit. `name` is its path. */
export interface ClosedFile extends FileInfo {
  readonly version: string
}

/** Plain data, so any thread of the process can read the file. */
export type File = OpenFile | ClosedFile

type ReadableFile = Omit<OpenFile, 'size'> | ClosedFile

/** The main thread never blocks on the network. The caller catches this error, downloads `extents` and retries. */
export class NotDownloadedError extends Error {
  constructor(readonly extents: readonly Extent[]) {
    super('bytes of a remote object were read before they were downloaded')
  }
}

/** One for each side, since a thread may alternate between them. */
const MAX_CACHED_FILE_COUNT = 2
/** The `ClosedFile`s that this thread opened last, oldest first. */
const cachedFiles: { file: ClosedFile; descriptor: number }[] = []

export function createReadError(path: string, error: unknown): VennError {
  return createInputError({ file: path, cause: getErrorReason(error), fix: 'check the path and its permissions' })
}

/** With `settingName`, an error shows that and not `path`, which may be a secret that was given in place of its file. */
export function readTextFile(path: string, settingName?: string): string {
  try {
    return readFileSync(path, 'utf8')
  } catch (error) {
    if (!settingName) throw createReadError(path, error)
    const cause = `the file that it names cannot be read (${(error as NodeJS.ErrnoException).code})`
    throw createInputError({ file: settingName, cause, fix: "give the file's path, not its content" })
  }
}

/** Opens `path` for reading. If it is a named pipe, does not block until there is a writer. */
export function openPath(path: string): number {
  try {
    return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK)
  } catch (error) {
    throw createReadError(path, error)
  }
}

export function statPath(path: string): Stats {
  try {
    return statSync(path)
  } catch (error) {
    throw createReadError(path, error)
  }
}

/** Returns a token that changes when the file is modified or replaced. */
export function getFileVersion({ ino, size, mtimeMs }: Stats): string {
  return `${ino}:${size}@${mtimeMs}`
}

export function closeCachedFiles(retainedCount = 0): void {
  for (const { descriptor } of cachedFiles.splice(0, cachedFiles.length - retainedCount)) closeSync(descriptor)
}

function getDescriptor(file: ReadableFile): number {
  if ('descriptor' in file) return file.descriptor
  const cachedFile = cachedFiles.find((entry) => entry.file === file)
  if (cachedFile) return cachedFile.descriptor
  closeCachedFiles(MAX_CACHED_FILE_COUNT - 1)
  const descriptor = openPath(file.name)
  if (getFileVersion(fstatSync(descriptor)) !== file.version) {
    closeSync(descriptor)
    throw createFileChangedError(file.name)
  }
  cachedFiles.push({ file, descriptor })
  return descriptor
}

export function isRemoteFile(file: File): boolean {
  return 'downloadedExtents' in file
}

export function hasBytes(file: ReadableFile, start: number, end: number): boolean {
  return (
    !('downloadedExtents' in file && file.downloadedExtents) ||
    subtractExtents({ start, end }, file.downloadedExtents).length === 0
  )
}

/** Blocks a worker until the pending extents in [start, end) have ended. Returns whether the file then has those bytes. */
function waitForBytes(file: ReadableFile, start: number, end: number): boolean {
  if (isMainThread || !('pendingExtents' in file)) return false
  const { pendingExtents = [], downloadedExtents = [] } = file
  const completeExtents = pendingExtents.filter(
    (extent) => extent.start < end && extent.end > start && waitForExtent(extent),
  )
  file.downloadedExtents = mergeExtents([...downloadedExtents, ...completeExtents])
  return hasBytes(file, start, end)
}

/** Like `flatMap`, but combines the `NotDownloadedError` of all items into one, so that they take one download. */
export function flatMapReads<Item, Result>(
  items: readonly Item[],
  readItem: (item: Item, index: number) => Result[],
): Result[] {
  const missingExtents: Extent[] = []
  const results = items.flatMap((item, index) => {
    try {
      return readItem(item, index)
    } catch (error) {
      if (!(error instanceof NotDownloadedError)) throw error
      missingExtents.push(...error.extents)
      return []
    }
  })
  if (missingExtents.length > 0) throw new NotDownloadedError(missingExtents)
  return results
}

/** Fills `target[start, end)` with the bytes of `file` at `offset`. */
export function readInto(file: ReadableFile, offset: number, target: Uint8Array, start: number, end: number): void {
  const endOffset = offset + end - start
  if (!hasBytes(file, offset, endOffset) && !waitForBytes(file, offset, endOffset))
    throw new NotDownloadedError([{ start: offset, end: endOffset }])
  const descriptor = getDescriptor(file)
  const descriptorOffset = offset + (('startOffset' in file && file.startOffset) || 0)
  for (let targetOffset = start; targetOffset < end;) {
    let readByteCount: number
    try {
      readByteCount = readSync(
        descriptor,
        target,
        targetOffset,
        end - targetOffset,
        descriptorOffset + targetOffset - start,
      )
    } catch (error) {
      throw createInputError({
        file: file.name,
        place: `byte ${offset + targetOffset - start}`,
        cause: getErrorReason(error),
      })
    }
    if (readByteCount === 0) throw createFileChangedError(file.name)
    targetOffset += readByteCount
  }
}

/** Reads `length` bytes at `offset`, or fewer at the end of the file. */
export function readBytes(file: File, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(length, file.size - offset)))
  readInto(file, offset, bytes, 0, bytes.length)
  return bytes
}

/** A byte stream. Buffers may be reused: a chunk is valid only until the next one is requested. */
export type ByteChunks = Iterable<Uint8Array>

/**
 * Frees the memory of the array immediately, unless other buffers share it. V8 collects unreachable buffers only
 * after tens of megabytes have accumulated on a thread.
 */
export function freeBuffer({ buffer, byteLength }: Uint8Array<ArrayBuffer>): void {
  if (byteLength === buffer.byteLength) buffer.transfer(0)
}

export function* readChunks(file: File): ByteChunks {
  const buffer = Buffer.allocUnsafeSlow(Math.min(CHUNK_BYTES, file.size))
  try {
    for (let offset = 0; offset < file.size; offset += buffer.length) {
      const length = Math.min(buffer.length, file.size - offset)
      readInto(file, offset, buffer, 0, length)
      yield buffer.subarray(0, length)
    }
  } finally {
    freeBuffer(buffer)
  }
}

/** Whether the Latin-1 string `text` occurs in the byte range [start, end) of `file`. */
export function containsText(file: File, text: string, start: number, end: number): boolean {
  for (let offset = start; offset < end; offset += CHUNK_BYTES) {
    const bytes = readBytes(file, offset, Math.min(CHUNK_BYTES + text.length, end - offset))
    if (bytes.includes(text, 0, 'latin1')) return true
  }
  return false
}
