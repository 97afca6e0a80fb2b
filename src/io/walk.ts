import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { createReadError } from './file.ts'
import { ACCEPT_STATE, advanceStates, type GlobState } from './glob.ts'
import { getLakeTableRoot, isMarker } from './markers.ts'

/** Paths are relative to the glob's root, and separated by slashes. */
export interface GlobMatches {
  readonly files: string[]
  readonly markers: string[]
  /** The unmatched metadata paths of lake tables that contain some of `files`. */
  readonly lakeMetadataPaths?: string[]
  /** The entries of the visited directories that the pattern does not match. */
  readonly unmatchedPaths?: string[]
  /** The symbolic links to directories that have matched files, each with a trailing slash. */
  readonly linkedDirectories?: string[]
}

export interface DirectoryEntry {
  readonly name: string
  readonly isDirectory: boolean
  readonly isSymbolicLink?: boolean
}

/** Lists `directory`, which is relative to the glob's root, and is empty or ends with a slash. */
export type DirectoryReader = (directory: string) => readonly DirectoryEntry[]

function readLocalDirectory(path: string): Dirent[] {
  try {
    return readdirSync(path, { withFileTypes: true })
  } catch (error) {
    throw createReadError(path, error)
  }
}

/** Returns `path` and each of its ancestors, nearest first. None of them need exist. */
export function listAncestorPaths(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...listAncestorPaths(dirname(path))]
}

/** Returns the nearest of `path` and its ancestors that is `isMatch`, or else the root. */
export function findAncestorPath(path: string, isMatch: (path: string) => unknown): string {
  return listAncestorPaths(path).find((ancestor) => isMatch(ancestor) || dirname(ancestor) === ancestor) as string
}

export function isLocalDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory()
  } catch {
    // A broken link counts as a file, so it is reported if the glob matches it.
    return false
  }
}

/** `root` is empty or ends with a slash. Follows symbolic links, except those that form a cycle. */
export function createLocalDirectoryReader(root: string): DirectoryReader {
  /** For each directory, its real path followed by those of its ancestors. */
  const realPathsByDirectory = new Map([['', [realpathSync.native(root || '.')]]])
  return (directory) =>
    readLocalDirectory(root + directory || '.').flatMap((entry): DirectoryEntry[] => {
      const { name } = entry
      const isSymbolicLink = entry.isSymbolicLink()
      if (!(isSymbolicLink ? isLocalDirectory(root + directory + name) : entry.isDirectory()))
        return [{ name, isDirectory: false }]
      const ancestorRealPaths = realPathsByDirectory.get(directory) as string[]
      const realPath = isSymbolicLink ? realpathSync.native(root + directory + name) : join(ancestorRealPaths[0], name)
      realPathsByDirectory.set(`${directory}${name}/`, [realPath, ...ancestorRealPaths])
      return ancestorRealPaths.includes(realPath) ? [] : [{ name, isDirectory: true, isSymbolicLink }]
    })
}

export function matchGlob(readDirectory: DirectoryReader, states: readonly GlobState[]): GlobMatches {
  const matches: GlobMatches = { files: [], markers: [] }
  const unmatchedPaths: string[] = []
  const linkedDirectories: string[] = []
  const visitDirectory = (directory: string, states: readonly GlobState[]): void => {
    for (const { name, isDirectory, isSymbolicLink } of readDirectory(directory)) {
      const path = directory + name
      const isMatch = (nextStates: readonly GlobState[]): boolean =>
        isDirectory ? nextStates.length > 0 : nextStates.includes(ACCEPT_STATE)
      const nextStates = advanceStates(states, name, isMarker(name))
      if (!isMatch(nextStates)) {
        if (isMatch(advanceStates(states, name))) matches.markers.push(path)
        else if (isDirectory && name === 'metadata')
          for (const child of readDirectory(`${path}/`)) unmatchedPaths.push(`${path}/${child.name}`)
        else unmatchedPaths.push(path)
      } else if (isDirectory) {
        const fileCount = matches.files.length
        visitDirectory(`${path}/`, nextStates)
        if (isSymbolicLink && matches.files.length > fileCount) linkedDirectories.push(`${path}/`)
      } else {
        matches.files.push(path)
      }
    }
  }
  visitDirectory('', states)
  const containsMatchedFile = (root?: string): boolean =>
    root !== undefined && matches.files.some((path) => path.startsWith(root))
  const lakeMetadataPaths = unmatchedPaths.filter((path) => containsMatchedFile(getLakeTableRoot(path)))
  return { ...matches, lakeMetadataPaths, unmatchedPaths, linkedDirectories }
}

/** Returns the children of each directory, keyed by its path with a trailing slash. */
export function buildDirectoryTree(paths: readonly string[]): Map<string, DirectoryEntry[]> {
  const tree = new Map<string, DirectoryEntry[]>([['', []]])
  for (const path of paths) {
    const names = path.split('/')
    let directory = ''
    for (const [depth, name] of names.entries()) {
      const isDirectory = depth < names.length - 1
      const childDirectory = `${directory}${name}/`
      if (!isDirectory || !tree.has(childDirectory)) tree.get(directory)?.push({ name, isDirectory })
      if (isDirectory && !tree.has(childDirectory)) tree.set(childDirectory, [])
      directory = childDirectory
    }
  }
  return tree
}
