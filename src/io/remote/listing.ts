// Lists the data files of a remote input. A cloud URL may name an object, a directory or a glob.
import { createInputError } from '../../api/errors.ts'
import { markPath } from '../../api/redaction.ts'
import { NoDataFilesError, selectDataFiles } from '../directory/data-files.ts'
import type { DirectoryStore } from '../directory/store.ts'
import { type OpenFile, readBytes } from '../file.ts'
import { ACCEPT_STATE, type Glob, parseGlob } from '../glob.ts'
import { getDirectoryPath, type InputListing, listFile } from '../listing.ts'
import { buildDirectoryTree, matchGlob } from '../walk.ts'
import { isZip } from '../zip.ts'
import { listGlobCandidates } from './glob-candidates.ts'
import type { ObjectMetadata } from './object-store.ts'
import { catchNotFound, ObjectNotFoundError } from './request-error.ts'
import type { Storage } from './storage.ts'
import { isCloudUrl, parseCloudUrl } from './url.ts'

/** `objectsByPath` is the listing of `root`. */
function createRemoteStore(
  storage: Storage,
  root: string,
  objectsByPath: ReadonlyMap<string, ObjectMetadata>,
): DirectoryStore {
  return {
    resolveDirectory: (directory) => [directory],
    probeDirectory: async (directory) => {
      const objects = await storage.listObjects(directory, false, 1).catch(catchNotFound)
      if (objects instanceof ObjectNotFoundError) return objects.isAccessDenied ? 'denied' : 'missing'
      return objects.length > 0 ? objects.map(({ path }) => path) : 'missing'
    },
    listFileNames: async (directory) => (await storage.listObjects(directory, false)).map(({ path }) => path),
    readFile: async (location) => {
      const object = location.startsWith(root) ? objectsByPath.get(location.slice(root.length)) : undefined
      if (object?.size === 0) return Buffer.alloc(0)
      const file = await storage.openFile(location, { version: object?.version })
      await storage.remoteCache.downloadExtents(file)
      return readBytes(file, 0, file.size)
    },
  }
}

async function listMatches(storage: Storage, name: string, glob: Glob, emptyCause: string): Promise<InputListing> {
  const { root, startStates, literalPaths } = glob
  const objects = await listGlobCandidates(storage, glob)
  const objectsByPath = new Map(objects.map((object) => [object.path, object]))
  const tree = buildDirectoryTree([...objectsByPath.keys()])
  const missingPath = literalPaths.find((path) => !objectsByPath.has(path) && !tree.has(path.replace(/\/?$/, '/')))
  if (missingPath !== undefined) throw new NoDataFilesError(name, `there is no ${markPath(root + missingPath)}`)
  const matches = matchGlob((directory) => tree.get(directory) ?? [], startStates)
  // Some tools mark a directory with an empty object of the same name.
  const files = matches.files.filter((path) => objectsByPath.get(path)?.size !== 0 || !tree.has(`${path}/`))
  const store = createRemoteStore(storage, root, objectsByPath)
  const { paths, notices } = await selectDataFiles({
    name,
    store,
    root,
    globStates: startStates,
    matches: { ...matches, files },
    emptyCause,
  })
  const entries = paths.map(async (path) => {
    const { version, size } = objectsByPath.get(path) as ObjectMetadata
    return {
      file: await storage.openFile(root + path, { version, isEmpty: size === 0 }),
      directoryPath: getDirectoryPath(path),
    }
  })
  return { name, notices, entries: await Promise.all(entries) }
}

async function listObject(storage: Storage, file: OpenFile): Promise<InputListing> {
  if (isZip(file)) await storage.remoteCache.downloadExtents(file)
  return listFile(file)
}

export async function listRemoteInput(storage: Storage, location: string): Promise<InputListing> {
  if (!isCloudUrl(location)) return listObject(storage, await storage.openFile(location))
  const { bucket, key } = parseCloudUrl(location)
  if (parseGlob(bucket))
    throw createInputError({ file: location, cause: 'a bucket cannot be a pattern', fix: 'name one' })
  const directoryGlob = {
    root: location.replace(/\/?$/, '/'),
    startStates: [ACCEPT_STATE],
    literalPaths: [],
    literalPrefixes: [''],
  }
  const isDirectory = key === '' || key.endsWith('/')
  const object = isDirectory ? undefined : await storage.openFile(location).catch(catchNotFound)
  if (object && !(object instanceof ObjectNotFoundError) && object.size > 0) return listObject(storage, object)
  // As for local paths, an exact name takes precedence over its interpretation as a glob.
  const descendants = await storage.listObjects(directoryGlob.root, true).catch(catchNotFound)
  const glob = descendants instanceof ObjectNotFoundError || descendants.length === 0 ? parseGlob(location) : undefined
  if (glob) return listMatches(storage, location, glob, 'the pattern matches no data files')
  if (!object || (Array.isArray(descendants) && descendants.length > 0)) {
    return listMatches(storage, location, directoryGlob, 'the directory holds no data files')
  }
  if (object instanceof ObjectNotFoundError) throw object
  return listFile(object)
}
