// Metadata holds absolute paths, which are used as written unless the table has provably moved: its metadata file is in
// none of the directories that it references, and its manifests exist below the new root. Paths below the old location
// then resolve below the new root.
import { realpathSync } from 'node:fs'
import { markPath } from '../../api/redaction.ts'
import type { FileSystem } from '../../io/file-system.ts'
import { canonicalizeUrl, hasScheme, isCloudUrl, isRemoteUrl, redactUrl } from '../../io/remote/url.ts'
import {
  isAbsoluteLocation,
  normalizeLocation,
  parseDrivePath,
  resolveExternalPath,
  stripSchemeAndHost,
} from '../locations.ts'
import { withMetadataErrorContext } from '../metadata-errors.ts'
import type { IcebergMetadata, TableMetadataJson } from './table-metadata.ts'

export interface TablePathResolver {
  /** Returns the location to read for a `path` in the table's metadata. */
  readonly resolvePath: (path: string) => string
  readonly notice?: string
}

function getSchemeAndHost(path: string): string {
  return canonicalizeUrl(path).slice(0, -stripSchemeAndHost(path).length || undefined)
}

function normalizePath(path: string): string {
  return parseDrivePath(path) ?? stripSchemeAndHost(path).replace(/^\.\//, '')
}

function normalizeDirectory(path: string): string {
  return normalizePath(path).replace(/\/*$/, '/')
}

function getDirectory(path: string): string {
  return path.replace(/^(https?:[^?]*)\?.*/is, '$1').replace(/[^/\\]*$/, '')
}

/** Whether `writtenPath` resolves to `directory`, which is canonical and ends with a slash. */
function isSameDirectory(writtenPath: string, directory: string): boolean {
  const path = normalizeLocation(writtenPath)
  if (isRemoteUrl(directory) || hasScheme(path)) return isCloudUrl(path) && path.replace(/\/*$/, '/') === directory
  try {
    // `resolveExternalPath` rejects a path on another file server before it is accessed.
    return (
      isAbsoluteLocation(path) &&
      normalizeDirectory(realpathSync.native(resolveExternalPath(directory, path))) === normalizeDirectory(directory)
    )
  } catch {
    return false
  }
}

/** Returns the manifest list of the current snapshot, or else of the last one. Version 1 may have only manifests. */
function getManifestPath({ snapshots, 'current-snapshot-id': currentId }: TableMetadataJson): string | undefined {
  const currentSnapshot = snapshots?.find((snapshot) => snapshot['snapshot-id'] === currentId)
  return [snapshots ?? [], currentSnapshot ?? []]
    .flat()
    .map((snapshot) => snapshot['manifest-list'] ?? snapshot.manifests?.[0])
    .findLast(Boolean)
}

/** Returns the directories that the table writes its metadata files to, or has written them to. */
function listWrittenDirectories(json: TableMetadataJson, manifestPath: string): string[] {
  const previousFile = json['metadata-log']?.at(-1)?.['metadata-file']
  return [
    json.properties?.['write.metadata.path'] ?? [],
    getDirectory(manifestPath),
    previousFile === undefined ? [] : getDirectory(previousFile),
    `${json.location.replace(/\/*$/, '')}/metadata/`,
  ].flat()
}

/** Returns `path` relative to the table's written location, or undefined if it is not below that. */
type Relativizer = (path: string) => string | undefined

function createRelativizer(location: string): Relativizer {
  const [oldRoot, bucket] = [normalizeDirectory(location), isCloudUrl(location) && getSchemeAndHost(location)]
  const writtenRoot = location.replace(/\/*$/, '/')
  return (path) => {
    const isInOtherBucket =
      bucket && !path.startsWith(writtenRoot) && isCloudUrl(path) && getSchemeAndHost(path) !== bucket
    const normalizedPath = normalizePath(path)
    return isInOtherBucket || !normalizedPath.startsWith(oldRoot) ? undefined : normalizedPath.slice(oldRoot.length)
  }
}

function joinPath(root: string, relativePath: string): string {
  return root + (/^https?:/i.test(root) ? relativePath.split('/').map(encodeURIComponent).join('/') : relativePath)
}

/** Returns the possible new roots of a moved table, or undefined if its metadata file is in its original directory. */
function listCandidateRoots(
  { location, json }: IcebergMetadata,
  manifestPath: string,
  getRelativePath: Relativizer,
): string[] | undefined {
  const directory = getDirectory(location)
  const writtenDirectories = listWrittenDirectories(json, manifestPath)
  if (writtenDirectories.some((writtenPath) => isSameDirectory(writtenPath, directory))) return undefined
  const suffixes = writtenDirectories.flatMap((writtenPath) => getRelativePath(writtenPath.replace(/\/*$/, '/')) ?? [])
  return [...new Set(suffixes)]
    .filter((suffix) => directory.endsWith(`/${suffix}`))
    .map((suffix) => directory.slice(0, directory.length - suffix.length))
}

/** Accepts any manifest in the directory, so that an incomplete copy fails instead of reading the original table. */
async function hasManifests(fileSystem: FileSystem, manifestLocation: string): Promise<boolean> {
  if (await fileSystem.hasFile(manifestLocation)) return true
  return (await fileSystem.probeDirectory(getDirectory(manifestLocation))).some(({ path }) => path.endsWith('.avro'))
}

export async function createPathResolver(
  fileSystem: FileSystem,
  metadata: IcebergMetadata,
): Promise<TablePathResolver> {
  const { location, json } = metadata
  const getRelativePath = createRelativizer(json.location)
  const resolveAsWritten = (path: string): string => resolveExternalPath(location, path)
  const { roots, relativeManifestPath } = withMetadataErrorContext(location, () => {
    const manifestPath = getManifestPath(json)
    if (manifestPath === undefined) return {}
    return {
      roots: listCandidateRoots(metadata, manifestPath, getRelativePath),
      relativeManifestPath: getRelativePath(manifestPath),
    }
  })
  if (!roots) return { resolvePath: resolveAsWritten }
  const oldRoot = markPath(redactUrl(json.location))
  for (const root of roots) {
    if (relativeManifestPath === undefined || !(await hasManifests(fileSystem, joinPath(root, relativeManifestPath))))
      continue
    return {
      resolvePath: (path) => {
        const relativePath = getRelativePath(path)
        return relativePath === undefined ? resolveAsWritten(path) : joinPath(root, relativePath)
      },
      notice: `the table has moved: paths below ${oldRoot} are read from ${markPath(redactUrl(root))}`,
    }
  }
  return {
    resolvePath: resolveAsWritten,
    notice: `the metadata file is outside its table at ${oldRoot}; paths are read as written`,
  }
}
