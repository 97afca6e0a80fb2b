import { readdirSync, readFileSync, realpathSync } from 'node:fs'
import { resolve, sep } from 'node:path'
import { createReadError } from '../file.ts'
import { isLocalDirectory } from '../walk.ts'

/** A subset of the file names in a directory, or the reason why it cannot be listed. */
export type DirectoryProbeResult = readonly string[] | 'missing' | 'denied'

/** Reads the metadata files in and above a directory input. Each `directory` is empty or ends with a slash. */
export interface DirectoryStore {
  /** Returns the absolute paths of `directory`, each with a trailing slash: two if it is below a symbolic link. */
  resolveDirectory(directory: string): string[]
  /** Costs one request, however many files `directory` has. */
  probeDirectory(directory: string): Promise<DirectoryProbeResult>
  listFileNames(directory: string): Promise<string[]>
  /** `location` must come from a listing. The file may be empty. */
  readFile(location: string): Promise<Buffer>
}

async function readPath<Result>(path: string, read: (path: string) => Result): Promise<Result> {
  try {
    return read(path)
  } catch (error) {
    throw createReadError(path, error)
  }
}

function listFileNames(directory: string): Promise<string[]> {
  return readPath(directory, (path) => readdirSync(path))
}

export const LOCAL_STORE: DirectoryStore = {
  resolveDirectory: (directory) => {
    const paths = new Set([realpathSync.native(directory || '.'), resolve(directory)])
    return Array.from(paths, (path) => path.replaceAll(sep, '/').replace(/\/?$/, '/'))
  },
  probeDirectory: async (directory) =>
    isLocalDirectory(directory) ? listFileNames(directory).catch(() => 'denied' as const) : 'missing',
  listFileNames,
  readFile: (location) => readPath(location, (path) => readFileSync(path)),
}

/**
 * The files `paths` of a zip archive or a git tree, whose locations start with `root`. It has no ancestor directories.
 */
export function createArchiveStore(
  root: string,
  paths: readonly string[],
  readMember: (path: string) => Promise<Buffer>,
): DirectoryStore {
  const locations = new Set(paths.map((path) => root + path))
  return {
    resolveDirectory: () => [],
    probeDirectory: async () => 'missing',
    listFileNames: async (directory) =>
      [...locations].flatMap((location) => (location.startsWith(directory) ? location.slice(directory.length) : [])),
    readFile: async (location) => (locations.has(location) ? readMember(location.slice(root.length)) : Buffer.alloc(0)),
  }
}
