// Accesses local and remote files by location, for lake tables, whose metadata names each file.
import { existsSync, readdirSync } from 'node:fs'
import { createInputError } from '../api/errors.ts'
import type { Extent } from './extents.ts'
import { createReadError, type File, statPath } from './file.ts'
import { assertNotEmpty, statClosedFile } from './listing.ts'
import type { RemoteFileCache } from './remote/file-cache.ts'
import type { ObjectMetadata } from './remote/object-store.ts'
import { catchNotFound, ObjectNotFoundError } from './remote/request-error.ts'
import type { Storage } from './remote/storage.ts'
import { createUnknownSchemeError, hasScheme, isCloudUrl, isRemoteUrl, redactUrl } from './remote/url.ts'
import { isLocalDirectory } from './walk.ts'

const MISSING_FILE_FIX = 'it may have been vacuumed or expired: choose a later snapshot, or restore the file'

function listLocalDirectory(directory: string): ObjectMetadata[] {
  try {
    return (isLocalDirectory(directory) ? readdirSync(directory) : []).map((path) => ({
      path,
      // Lazy, since most files of a long log are never accessed.
      get size() {
        return statPath(directory + path).size
      },
      get modifiedMs() {
        return Math.floor(statPath(directory + path).mtimeMs)
      },
    }))
  } catch (error) {
    throw createReadError(directory, error)
  }
}

export class FileSystem {
  readonly remoteCache: RemoteFileCache

  constructor(
    readonly storage: Storage,
    private readonly signal?: AbortSignal,
  ) {
    this.remoteCache = storage.remoteCache
  }

  /** Lists the direct children of `directory`, which ends with a slash. Empty if it is missing. */
  async listDirectory(directory: string): Promise<ObjectMetadata[]> {
    if (isCloudUrl(directory)) return this.storage.listObjects(directory, false)
    return isRemoteUrl(directory) ? [] : listLocalDirectory(directory)
  }

  /** Like `listDirectory`, but also empty if access is denied. */
  probeDirectory(directory: string): Promise<ObjectMetadata[]> {
    return this.listDirectory(directory).catch((error) =>
      error instanceof ObjectNotFoundError ? [] : Promise.reject(error),
    )
  }

  /** Returns false also if access is denied. */
  async hasFile(location: string): Promise<boolean> {
    if (!isRemoteUrl(location)) return existsSync(location)
    return !((await this.storage.openFile(location).catch(catchNotFound)) instanceof ObjectNotFoundError)
  }

  /** Throws if `location` is a missing local file or has an unknown scheme. Sends no request. */
  validateLocation(location: string): void {
    if (isRemoteUrl(location) || existsSync(location)) return
    if (hasScheme(location)) throw createUnknownSchemeError(location)
    throw createInputError({
      file: location,
      cause: 'the table names this file, but it is missing',
      fix: MISSING_FILE_FIX,
    })
  }

  /** With `expectedSize`, the first request for a remote file downloads its tail instead of its head. */
  async openFile(location: string, expectedSize?: number): Promise<File> {
    this.signal?.throwIfAborted()
    this.validateLocation(location)
    if (!isRemoteUrl(location)) {
      const file = statClosedFile(location)
      assertNotEmpty(location, file.size)
      return file
    }
    return this.storage.openFile(location, { expectedSize }).catch((error) => {
      if (!(error instanceof ObjectNotFoundError)) throw error
      throw createInputError({
        file: redactUrl(location),
        cause: error.cause,
        fix: `${error.fix}; ${MISSING_FILE_FIX}`,
      })
    })
  }

  /** Opens `location` and downloads `extents`, by default the whole file. */
  async loadFile(location: string, extents?: readonly Extent[]): Promise<File> {
    const file = await this.openFile(location, extents?.at(-1)?.end)
    await this.remoteCache.downloadExtents(file, extents)
    return file
  }
}
