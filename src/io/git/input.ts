// `git:REV:PATH`: a file, a directory or a glob at a revision.

import { existsSync } from 'node:fs'
import { isAbsolute, join, relative, resolve, sep } from 'node:path'
import { createInputError, createUsageError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import { markPath } from '../../api/redaction.ts'
import { selectDataFiles } from '../directory/data-files.ts'
import { createArchiveStore } from '../directory/store.ts'
import { type OpenFile, readBytes } from '../file.ts'
import { ACCEPT_STATE, type Glob, parseGlob } from '../glob.ts'
import type { ListingContext, VirtualInput } from '../input.ts'
import { getDirectoryPath, type InputListing, listFile } from '../listing.ts'
import { getLakeTableRoot } from '../markers.ts'
import { Semaphore } from '../semaphore.ts'
import { buildDirectoryTree, findAncestorPath, isLocalDirectory, matchGlob } from '../walk.ts'
import { GitRevision, type TreeEntry } from './revision.ts'

/** A colon inside braces is part of the revision, as in `main@{2026-01-01 06:00}`. */
const GIT_LOCATION = /^git:((?:[^:{]|\{[^}]*\})+):(.*)$/s

export interface GitScope {
  /** The directory that a relative path starts from. Without one it starts from the current directory, or the top. */
  readonly directory?: string
  /** Inputs that share this resolve each revision once, and so read the same commit. */
  readonly revisions?: Map<string, Promise<GitRevision>>
}

/** The files that a location names, by their paths below it. A single file has the empty path. */
interface GitMatch {
  readonly revision: GitRevision
  readonly entriesByPath: ReadonlyMap<string, TreeEntry>
  readonly glob?: Glob
  /** Absolute paths in the working tree: its top, and what corresponds to the location. */
  readonly topDirectory: string
  readonly workTreePath: string
}

interface GitLocation {
  readonly revisionName: string
  readonly path: string
}

/** Returns undefined if `location` is a URL or a local path. */
export function parseGitLocation(location: string): GitLocation | undefined {
  if (!location.startsWith('git:') || location.startsWith('git://') || existsSync(location)) return undefined
  const [, revisionName, path] = GIT_LOCATION.exec(location) ?? []
  if (revisionName !== undefined && !revisionName.startsWith('-')) return { revisionName, path }
  throw createUsageError(
    `${markPath(location)} is not of the form git:REV:PATH`,
    'write it like git:main:data/a.parquet',
  )
}

export class GitInput implements VirtualInput {
  readonly name: string
  private match?: Promise<GitMatch>

  constructor(
    private readonly location: GitLocation,
    private readonly scope: GitScope = {},
  ) {
    this.name = `git:${location.revisionName}:${location.path}`
  }

  async isMissing(signal?: AbortSignal): Promise<boolean> {
    return (await this.findFiles(signal)).entriesByPath.size === 0
  }

  /** Returns the paths of the files below this input. Undefined if it is no directory, at the revision or now. */
  async listPaths(signal?: AbortSignal): Promise<string[] | undefined> {
    const { entriesByPath, glob, workTreePath } = await this.findFiles(signal)
    const isDirectory = entriesByPath.size > 0 ? !entriesByPath.has('') : isLocalDirectory(workTreePath)
    return isDirectory && !glob ? [...entriesByPath.keys()] : undefined
  }

  /** Returns the location that names the same files from `directory`. */
  async rebaseLocation(directory: string): Promise<string> {
    const { topDirectory, workTreePath } = await this.findFiles()
    const isInRepository = !/^\.\./.test(relative(topDirectory, directory))
    const path = isInRepository ? relative(directory, workTreePath) || '.' : workTreePath
    return `git:${this.location.revisionName}:${path.replaceAll(sep, '/')}`
  }

  async listFiles({ signal, createTempFile }: ListingContext): Promise<InputListing> {
    const { name } = this
    const { revisionName, path } = this.location
    const { revision, entriesByPath, glob } = await this.findFiles(signal)
    if (entriesByPath.size === 0) {
      const cause = `the commit ${revision.commit.id.slice(0, 12)} has no such file or directory`
      throw createInputError({ file: name, cause, fix: 'check the path, and the name that it had at that revision' })
    }
    const tempFile = createTempFile()
    const root = `git:${revisionName}:${glob?.root ?? path.replace(/(?<=[^/])$/, '/')}`
    const readFiles = (paths: readonly string[]): Promise<OpenFile[]> =>
      revision.readFiles(
        paths.map((path) => ({ ...(entriesByPath.get(path) as TreeEntry), name: path ? root + path : name })),
        { name, signal },
        tempFile,
      )
    const { commit } = revision
    if (entriesByPath.has('')) return { ...(await listFile((await readFiles(['']))[0])), commit }

    const allPaths = [...entriesByPath.keys()]
    const globStates = glob?.startStates ?? [ACCEPT_STATE]
    const tree = buildDirectoryTree(allPaths)
    const matches = matchGlob((directory) => tree.get(directory) ?? [], globStates)
    if ([...matches.files, ...matches.markers].some((path) => getLakeTableRoot(path) !== undefined)) {
      const fix = `check the revision out, as with git worktree add, and name the table's directory`
      throw createInputError({ file: name, cause: 'venn cannot read a lake table from git', fix })
    }
    // Reads append to one file, and `selectDataFiles` starts several at once.
    const readSlots = new Semaphore(1)
    const store = createArchiveStore(root, allPaths, async (path) => {
      const [file] = await readSlots.withPermits(1, () => readFiles([path]))
      return readBytes(file, 0, file.size)
    })
    const emptyCause = glob ? 'the pattern matches no data files' : 'the directory holds no data files'
    const { paths, notices } = await selectDataFiles({ name, store, root, globStates, matches, emptyCause })
    const files = await readFiles(paths)
    const entries = files.map((file, index) => ({ file, directoryPath: getDirectoryPath(paths[index]) }))
    return { name, entries, notices, commit }
  }

  private findFiles(signal?: AbortSignal): Promise<GitMatch> {
    this.match ??= this.matchPath(this.location.path, signal).then(async (match) => {
      // As for local paths, an exact name takes precedence over its interpretation as a glob.
      const glob = match.entriesByPath.size === 0 ? parseGlob(this.location.path) : undefined
      return glob ? { ...(await this.matchPath(glob.root, signal)), glob } : match
    })
    return this.match
  }

  private async matchPath(nativePath: string, signal?: AbortSignal): Promise<GitMatch> {
    const { name, scope } = this
    const { revisionName } = this.location
    const directory = isAbsolute(nativePath) ? findAncestorPath(nativePath, isLocalDirectory) : scope.directory
    const path = (isAbsolute(nativePath) ? relative(directory as string, nativePath) : nativePath).replaceAll(sep, '/')
    const openRevision = (): Promise<GitRevision> => GitRevision.open(revisionName, { name, directory, signal })
    const revision = await (scope.revisions?.getOrInsertComputed(`${revisionName}:${directory}`, openRevision) ??
      openRevision())
    // git itself takes a path from the top unless it starts with a dot, and every other program from the current
    // directory.
    const mayBeFromTop = directory === undefined && !/^\.{0,2}(\/|$)/.test(path)
    const candidates = new Set([false, mayBeFromTop].map((isFromTop) => revision.resolvePath(path, isFromTop)))
    if (/^\.\.(\/|$)/.test([...candidates][0]))
      throw createInputError({ file: name, cause: 'the path is outside the repository' })
    const matches: [root: string, entriesByPath: Map<string, TreeEntry>][] = []
    for (const root of candidates) {
      const entries = await revision.listEntries(root, { name, signal })
      if (entries.length > 0)
        matches.push([root, new Map(entries.map((entry) => [entry.path.slice(root.length).replace(/^\//, ''), entry]))])
    }
    if (matches.length === 0)
      for (const root of candidates) await revision.rejectLinkedAncestors(root, { name, signal })
    const [root = [...candidates][0], entriesByPath = new Map()] = matches[0] ?? []
    const topDirectory = resolve(directory ?? '', revision.prefix.replace(/[^/]+/g, '..'))
    if (matches.length < 2) return { revision, entriesByPath, topDirectory, workTreePath: join(topDirectory, root) }
    throw createInputError({
      file: name,
      cause: 'both the current directory and the top of the repository have this path',
      fix: `write ${quoteString(`./${path}`)} or ${quoteString(revision.prefix.replace(/[^/]+/g, '..') + path)}`,
    })
  }
}
