// Selects the current metadata file. For a file-system table it is the highest version. For a metastore table only the
// catalog has the pointer, since a failed commit also leaves a metadata file.
import { createInputError, type VennError } from '../../api/errors.ts'
import { readBytes } from '../../io/file.ts'
import type { FileSystem } from '../../io/file-system.ts'
import type { ObjectMetadata } from '../../io/remote/object-store.ts'
import { type IcebergMetadata, readIcebergMetadata } from './table-metadata.ts'

export const METADATA_SUFFIX = /(\.gz)?\.metadata\.json(\.gz)?$/
const FILE_SYSTEM_NAME = /^v(\d+)$/
/** Excludes a bare UUID, which names a temporary file and may also start with digits. */
const CATALOG_NAME = /^(?![\da-f]{8}-[\da-f-]{27}$)(\d+)-./
const VERSION_HINT_NAME = 'version-hint.text'
/** A hint is a version number, or the name of a metadata file. */
const HINTED_VERSION = /^v?(\d+)(?:$|-[\da-f-]{36}$)/

interface VersionedMetadataFile {
  readonly file: ObjectMetadata
  readonly version: number
}

export interface CurrentMetadata {
  readonly metadata: IcebergMetadata
  /**
   * `commit` if a file-system table committed `metadata`, `hint` if it is the hinted or the only file, and `newest` if
   * it is merely the newest file of a metastore table.
   */
  readonly selectedBy: 'commit' | 'hint' | 'newest'
}

function stripMetadataSuffix(name: string): string {
  return name.replace(METADATA_SUFFIX, '')
}

/** Returns the `files` whose names match `namePattern`, in descending order of version. */
function sortByVersion(files: readonly ObjectMetadata[], namePattern: RegExp): VersionedMetadataFile[] {
  return files
    .map((file) => ({ file, version: Number(namePattern.exec(stripMetadataSuffix(file.path))?.[1]) }))
    .filter(({ version }) => version >= 0)
    .sort((a, b) => b.version - a.version)
}

function createAmbiguityError(directory: string, reason: string): VennError {
  return createInputError({
    file: directory,
    cause: `only the catalog knows which metadata file is current: ${reason}`,
    fix: "name that file instead of the table's directory",
  })
}

async function readHighestCatalogVersion(
  fileSystem: FileSystem,
  directory: string,
  files: readonly VersionedMetadataFile[],
): Promise<IcebergMetadata> {
  const [highest, secondHighest] = files
  if (secondHighest?.version === highest.version)
    throw createAmbiguityError(directory, `${highest.file.path} and ${secondHighest.file.path} tie`)
  // A table that was recreated at the same location restarts at version 0, and has the newest file.
  const newest = files.reduce((a, b) => (b.file.modifiedMs > a.file.modifiedMs ? b : a))
  const sampledFiles = new Set([highest, newest, ...files.slice(-2)])
  const [metadata, ...otherMetadata] = await Promise.all(
    [...sampledFiles].map(({ file }) => readIcebergMetadata(fileSystem, directory + file.path)),
  )
  if (otherMetadata.some(({ json }) => json['table-uuid'] !== metadata.json['table-uuid'])) {
    throw createAmbiguityError(directory, 'the directory has metadata files of several tables')
  }
  return metadata
}

async function readVersionHint(
  fileSystem: FileSystem,
  directory: string,
  listing: readonly ObjectMetadata[],
): Promise<string | undefined> {
  if (!listing.some(({ path, size }) => path === VERSION_HINT_NAME && size > 0)) return undefined
  const file = await fileSystem.loadFile(directory + VERSION_HINT_NAME)
  return stripMetadataSuffix(readBytes(file, 0, file.size).toString().trim())
}

/** The hint is written after the file that it names, so it cannot exceed `highestVersion`. */
function validateVersionHint(directory: string, hint: string | undefined, highestVersion: number): void {
  const hintedVersion = Number(HINTED_VERSION.exec(hint ?? '')?.[1])
  if (!(hintedVersion > highestVersion)) return
  throw createInputError({
    file: directory + VERSION_HINT_NAME,
    cause: `this file refers to version ${hintedVersion}, but the metadata files end at version ${highestVersion}`,
    fix: 'copy the table again with all of its metadata, or name a metadata file',
  })
}

/** `listing` is the content of `directory`, the table's metadata directory. */
export async function findCurrentMetadata(
  fileSystem: FileSystem,
  directory: string,
  listing: readonly ObjectMetadata[],
): Promise<CurrentMetadata> {
  const files = listing.filter(({ path }) => METADATA_SUFFIX.test(path))
  const [fileSystemVersions, catalogVersions] = [FILE_SYSTEM_NAME, CATALOG_NAME].map((namePattern) =>
    sortByVersion(files, namePattern),
  )
  const readMetadataFile = ({ path }: ObjectMetadata): Promise<IcebergMetadata> =>
    readIcebergMetadata(fileSystem, directory + path)
  const [fileSystemMetadata, hint] = await Promise.all([
    fileSystemVersions.length > 0 ? readMetadataFile(fileSystemVersions[0].file) : undefined,
    readVersionHint(fileSystem, directory, listing),
  ])
  const hintedFile = files.find(({ path }) => stripMetadataSuffix(path) === hint)
  const highestVersions = [fileSystemVersions, catalogVersions].flatMap(([highest]) => highest?.version ?? [])
  if (!hintedFile && highestVersions.length > 0) validateVersionHint(directory, hint, Math.max(...highestVersions))
  if (catalogVersions.length === 0) {
    if (fileSystemMetadata) return { metadata: fileSystemMetadata, selectedBy: 'commit' }
    if (!hintedFile && files.length > 1) throw createAmbiguityError(directory, 'no file name has a version number')
    return { metadata: await readMetadataFile(hintedFile ?? files[0]), selectedBy: 'hint' }
  }
  // A catalog does not update the hint, so the hint is used only if no file has a higher version.
  const hintedEntry = catalogVersions.find(
    ({ file, version }) => file === hintedFile && version === catalogVersions[0].version,
  )
  const catalogMetadata = hintedEntry
    ? await readMetadataFile(hintedEntry.file)
    : await readHighestCatalogVersion(fileSystem, directory, catalogVersions)
  // A file-system table may have been migrated into a catalog, or out of one.
  if (
    fileSystemMetadata &&
    Number(fileSystemMetadata.json['last-updated-ms']) > Number(catalogMetadata.json['last-updated-ms'])
  )
    return { metadata: fileSystemMetadata, selectedBy: 'newest' }
  return { metadata: catalogMetadata, selectedBy: hintedEntry ? 'hint' : 'newest' }
}
