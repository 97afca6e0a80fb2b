// Lists what a glob could match, and the markers beside it, without listing the rest of its directory.
import { ACCEPT_STATE, advanceStates, type Glob } from '../glob.ts'
import { isMarker, LAKE_FORMAT_SIGNATURES } from '../markers.ts'
import type { ObjectMetadata } from './object-store.ts'
import type { Storage } from './storage.ts'

/** With more alternatives than this, their prefixes are shortened until they are as few. */
const MAX_PREFIX_COUNT = 64
/** The markers that decide which files count all start with this. */
const MARKER_PREFIX = '_'

function mergePrefixes(prefixes: readonly string[]): string[] {
  const distinctPrefixes = [...new Set(prefixes)]
  if (distinctPrefixes.length > MAX_PREFIX_COUNT)
    return mergePrefixes(distinctPrefixes.map((prefix) => prefix.replace(/.$/su, '')))
  return distinctPrefixes.filter(
    (prefix) => !distinctPrefixes.some((other) => other !== prefix && prefix.startsWith(other)),
  )
}

/** Paths are relative to the glob's root. One may occur twice. */
export async function listGlobCandidates(storage: Storage, glob: Glob): Promise<ObjectMetadata[]> {
  const { root, startStates, literalPrefixes } = glob
  const listDirectory = async (
    path: string,
    isRecursive: boolean,
    minObjectCount?: number,
  ): Promise<ObjectMetadata[]> =>
    (await storage.listObjects(root + path, isRecursive, minObjectCount)).map((object) => ({
      ...object,
      path: path + object.path,
    }))
  const listRootEntries = async (prefix: string): Promise<ObjectMetadata[]> => {
    const { objects, directoryPaths } = await storage.listPrefix(root + prefix, false)
    const descendants = directoryPaths.map((path) => {
      const name = path.slice(0, -1)
      if (advanceStates(startStates, name, isMarker(name)).length > 0) return listDirectory(path, true)
      // One object is enough to show that a marker exists.
      return isMarker(name) ? listDirectory(path, true, 1) : []
    })
    return [...objects, ...(await Promise.all(descendants)).flat()]
  }
  const prefixes = mergePrefixes(literalPrefixes)
  // A pattern of one segment matches nothing in a subdirectory, unless it matches that directory's name.
  const isShallow = startStates.every(({ namePattern, next }) => namePattern && next === ACCEPT_STATE)
  if (prefixes[0] === '' && !isShallow) return listDirectory('', true)
  const listings = await Promise.all([
    ...prefixes.map((prefix) => (isShallow ? listRootEntries(prefix) : storage.listObjects(root + prefix, true))),
    prefixes[0] === '' ? [] : listRootEntries(MARKER_PREFIX),
    ...LAKE_FORMAT_SIGNATURES.filter(({ metadataDirectory }) => !metadataDirectory.startsWith(MARKER_PREFIX)).map(
      ({ metadataDirectory }) => listDirectory(metadataDirectory, false),
    ),
  ])
  return listings.flat()
}
