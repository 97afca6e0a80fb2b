// Lists the data files of a local input: a single file, a directory, a glob or a zip archive.

import { existsSync } from 'node:fs'
import { sep } from 'node:path'
import { createInputError, type VennError } from '../api/errors.ts'
import { compareAscending } from '../api/numbers.ts'
import { markPath } from '../api/redaction.ts'
import type { SnapshotId } from '../api/results.ts'
import { type DirectoryInput, NoDataFilesError, selectDataFiles } from './directory/data-files.ts'
import { createArchiveStore, type DirectoryStore, LOCAL_STORE } from './directory/store.ts'
import { type ClosedFile, type File, getFileVersion, type OpenFile, statPath } from './file.ts'
import { ACCEPT_STATE, type Glob } from './glob.ts'
import { isMarker } from './markers.ts'
import { createLocalDirectoryReader, isLocalDirectory, matchGlob } from './walk.ts'
import {
  isZip,
  locateZipMember,
  readCentralDirectory,
  readZipMember,
  type ZipCentralHeader,
  type ZipMember,
} from './zip.ts'

/** A data file, before decompression. */
export interface ListingEntry {
  readonly file: File
  /** The directory of `file` relative to the input's root, without a trailing slash. */
  readonly directoryPath: string
  /** Set if `file` is in a zip archive. */
  readonly member?: ZipMember
}

export interface InputListing {
  readonly name: string
  /** At least one, sorted by path. */
  readonly entries: readonly ListingEntry[]
  readonly notices: readonly string[]
  /** Set for an in-memory table, whose format needs no detection. */
  readonly format?: 'arrow' | 'ndjson'
  /** Set for files at a git revision. */
  readonly commit?: SnapshotId
}

export function createEmptyFileError({ name, size }: Pick<File, 'name' | 'size'>): VennError {
  const cause = size === 0 ? 'the file is empty (zero bytes)' : 'the file is empty: it has no header'
  return createInputError({
    file: name,
    cause,
    fix: 'check the job that wrote it; export an empty table with a header',
  })
}

export function assertNotEmpty(name: string, size: number): void {
  if (size === 0) throw createEmptyFileError({ name, size })
}

export function getDirectoryPath(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf('/'), 0))
}

export function statClosedFile(path: string): ClosedFile {
  const stats = statPath(path)
  if (!stats.isFile()) {
    throw createInputError({ file: path, cause: 'this is a pipe or a device', fix: 'leave it out with a glob' })
  }
  return { name: path, size: stats.size, version: getFileVersion(stats) }
}

async function listMatchedFiles(input: Omit<DirectoryInput, 'store'>): Promise<InputListing> {
  const { name, root } = input
  const { paths, notices } = await selectDataFiles({ ...input, store: LOCAL_STORE })
  const entries = paths.map((path) => ({ file: statClosedFile(root + path), directoryPath: getDirectoryPath(path) }))
  return { name, entries, notices }
}

export function listDirectory(path: string): Promise<InputListing> {
  // A bare `C:` is that drive's current directory, and a slash would make it the drive's root.
  const root = path.endsWith('/') || path.endsWith(sep) || (sep !== '/' && /^[a-z]:$/i.test(path)) ? path : `${path}/`
  const matches = matchGlob(createLocalDirectoryReader(root), [ACCEPT_STATE])
  return listMatchedFiles({
    name: path,
    root,
    globStates: [ACCEPT_STATE],
    matches,
    emptyCause: 'the directory holds no data files',
  })
}

export function listGlob(pattern: string, { root, startStates, literalPaths }: Glob): Promise<InputListing> {
  const missingPath = literalPaths.find((path) => !existsSync(root + path))
  if (missingPath !== undefined) throw new NoDataFilesError(pattern, `there is no ${markPath(root + missingPath)}`)
  const matches = isLocalDirectory(root || '.')
    ? matchGlob(createLocalDirectoryReader(root), startStates)
    : { files: [], markers: [] }
  return listMatchedFiles({
    name: pattern,
    root,
    globStates: startStates,
    matches,
    emptyCause: 'the pattern matches no data files',
  })
}

interface ArchiveMember {
  /** Normalized, and relative to the archive. */
  readonly path: string
  readonly centralHeader: ZipCentralHeader
}

function createZipStore(archive: OpenFile, members: readonly ArchiveMember[]): DirectoryStore {
  const headersByPath = new Map(members.map(({ path, centralHeader }) => [path, centralHeader]))
  return createArchiveStore(`${archive.name}/`, [...headersByPath.keys()], async (path) => {
    const centralHeader = headersByPath.get(path) as ZipCentralHeader
    const { file, member } = locateZipMember(archive, centralHeader, `${archive.name}/${path}`)
    return Buffer.concat(Array.from(readZipMember(file, member), (chunk) => Buffer.from(chunk)))
  })
}

async function listArchive(archive: OpenFile): Promise<InputListing> {
  const { name } = archive
  const members = readCentralDirectory(archive)
    .filter(({ path, size }) => !path.endsWith('/') || size > 0)
    .map((centralHeader) => {
      const segments = centralHeader.path.split('/').filter((segment) => !/^\.{0,2}$/.test(segment))
      const markerPath = segments.slice(0, segments.findIndex(isMarker) + 1).join('/')
      return { centralHeader, path: segments.join('/'), markerPath }
    })
    .sort((a, b) => compareAscending(a.path, b.path))
  if (members.some(({ path }) => /^xl\/workbook\.(xml|bin)$/.test(path))) {
    throw createInputError({ file: name, cause: 'venn cannot read Excel files', fix: 'save the sheet as CSV' })
  }
  const dataMembers = members.filter(({ markerPath }) => markerPath === '')
  const matches = {
    files: dataMembers.map(({ path }) => path),
    markers: members.flatMap(({ markerPath }) => markerPath || []),
  }
  const { paths, notices } = await selectDataFiles({
    name,
    store: createZipStore(archive, members),
    root: `${name}/`,
    globStates: [ACCEPT_STATE],
    matches,
    emptyCause: 'the archive holds no data files',
  })
  const selectedPaths = new Set(paths)
  const selectedMembers = dataMembers.filter(({ path }) => selectedPaths.has(path))
  const entries = selectedMembers.map(({ centralHeader, path }) => ({
    ...locateZipMember(archive, centralHeader, `${name}/${path}`),
    directoryPath: getDirectoryPath(path),
  }))
  return { name, entries, notices }
}

export function createSingleFileListing(file: File): InputListing {
  return { name: file.name, entries: [{ file, directoryPath: '' }], notices: [] }
}

export async function listFile(file: OpenFile): Promise<InputListing> {
  assertNotEmpty(file.name, file.size)
  return isZip(file) ? listArchive(file) : createSingleFileListing(file)
}
