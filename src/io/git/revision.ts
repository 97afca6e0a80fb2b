// Reads trees and blobs at one commit, with git's plumbing commands. No text of the user's is passed where git could
// take it for an option or a pattern.

import { posix } from 'node:path'
import { createInputError } from '../../api/errors.ts'
import { formatCommitTime, quoteString } from '../../api/format.ts'
import { markPath } from '../../api/redaction.ts'
import type { SnapshotId } from '../../api/results.ts'
import type { OpenFile } from '../file.ts'
import type { TempFile } from '../temp-file.ts'
import { resolveLfsPointer } from './lfs.ts'
import { explainGitFailure, type GitOptions, runGit, runGitToFile } from './process.ts'

const SYMBOLIC_LINK_MODE = '120000'
const LINK_FIX = 'name the file that it leads to, by an absolute path if that is in a submodule'
const FETCH_FIX = 'in a partial clone, check that the remote can be reached; otherwise run git fsck'
const TREE_ENTRY = /^(\d+) (\w+) (\w+) +(\S+)\t(.*)$/s

export interface TreeEntry {
  /** From the top of the repository. */
  readonly path: string
  readonly objectId: string
  readonly size: number
  readonly kind: 'file' | 'symbolic link' | 'submodule'
}

function parseTreeEntry(record: string): TreeEntry {
  const [, mode, type, objectId, size, path] = TREE_ENTRY.exec(record) as string[]
  const kind = type === 'commit' ? 'submodule' : mode === SYMBOLIC_LINK_MODE ? 'symbolic link' : 'file'
  return { path, objectId, size: Number(size), kind }
}

function isWithin(path: string, ancestor: string): boolean {
  return ancestor === '' || path === ancestor || path.startsWith(`${ancestor}/`)
}

export class GitRevision {
  private readonly entriesByPath = new Map<string, Promise<TreeEntry[]>>()

  private constructor(
    readonly commit: SnapshotId,
    /** The path of `directory` from the top of the repository: empty, or with a trailing slash. */
    readonly prefix: string,
    private readonly directory?: string,
  ) {}

  /** Resolves `revision`, which does not start with a dash, in the repository of `options.directory`. */
  static async open(revision: string, options: GitOptions): Promise<GitRevision> {
    const { name, directory } = options
    const repository = await runGit(['rev-parse', '--is-shallow-repository', '--show-prefix'], options).catch(
      explainGitFailure(name, 'run venn inside the git repository, or give an absolute path after the revision'),
    )
    const [, isShallow, prefix = ''] = /^(\w+)\n(?:(.*)\n)?$/s.exec(repository) as string[]
    const commitId = await runGit(
      ['rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`],
      options,
    ).catch(
      explainGitFailure(
        name,
        isShallow === 'true'
          ? 'fetch it, as with git fetch --unshallow, or give actions/checkout fetch-depth: 0'
          : 'check its name, or fetch it; a branch of the remote is origin/NAME',
        `the ${isShallow === 'true' ? 'shallow clone' : 'repository'} has no commit ${quoteString(revision)}`,
      ),
    )
    if (!/^\w+\n$/.test(commitId))
      throw createInputError({ file: name, cause: `${quoteString(revision)} is not one commit` })
    const id = commitId.trim()
    const [, seconds] = /^committer .* (-?\d+) \S+$/m.exec(await runGit(['cat-file', 'commit', id], options)) ?? []
    const time = seconds ? formatCommitTime(1000 * Number(seconds)) : null
    return new GitRevision({ id, time }, prefix, directory)
  }

  /** Returns `path` from the top of the repository, with no trailing slash. It starts with `..` if it is outside. */
  resolvePath(path: string, isFromTop: boolean): string {
    return posix.join(isFromTop ? '' : this.prefix, path).replace(/^\.\/?$|\/$/, '')
  }

  /** Returns the files at or below `path`, which is from `resolvePath`. One listing serves all paths below it. */
  async listEntries(path: string, options: GitOptions): Promise<TreeEntry[]> {
    const listedPath = this.entriesByPath.keys().find((ancestor) => isWithin(path, ancestor)) ?? path
    const entries = await this.entriesByPath.getOrInsertComputed(listedPath, () =>
      this.listTree(['-r'], path ? [path] : [], options),
    )
    return entries.filter((entry) => isWithin(entry.path, path))
  }

  /** Throws if `path` leads through a symbolic link or into a submodule, where it may well exist. */
  async rejectLinkedAncestors(path: string, options: GitOptions): Promise<void> {
    const ancestors = Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index))
    const entries = ancestors.length > 0 ? await this.listTree([], ancestors, options) : []
    const link = entries.find((entry) => entry.kind !== 'file' && ancestors.includes(entry.path))
    if (link)
      throw createInputError({ file: options.name, cause: `${markPath(link.path)} is a ${link.kind}`, fix: LINK_FIX })
  }

  /** Appends the content of `entries` to `tempFile`, and returns a file for each. */
  async readFiles(
    entries: readonly (TreeEntry & { readonly name: string })[],
    options: GitOptions,
    tempFile: TempFile,
  ): Promise<OpenFile[]> {
    const link = entries.find(({ kind }) => kind !== 'file')
    if (link) throw createInputError({ file: link.name, cause: `this is a ${link.kind}`, fix: LINK_FIX })
    const processOptions = { ...options, directory: this.directory }
    const stdin = entries.map(({ objectId }) => `${objectId}\n`).join('')
    const {
      descriptor,
      startOffset: batchOffset = 0,
      size: batchSize,
    } = await runGitToFile(['cat-file', '--batch'], { ...processOptions, stdin }, tempFile).catch(
      explainGitFailure(options.name, FETCH_FIX),
    )
    // Each object is `<id> blob <size>\n<content>\n`, or `<id> missing\n`.
    let endOffset = batchOffset
    const blobs = entries.map(({ name, objectId, size }) => {
      const startOffset = endOffset + `${objectId} blob ${size}\n`.length
      endOffset = startOffset + size + 1
      return { name, descriptor, startOffset, size }
    })
    if (endOffset !== batchOffset + batchSize)
      throw createInputError({
        file: options.name,
        cause: 'the repository lacks the content of a file',
        fix: FETCH_FIX,
      })
    const files: OpenFile[] = []
    for (const blob of blobs) files.push(await resolveLfsPointer(blob, processOptions, tempFile))
    return files
  }

  private async listTree(
    flags: readonly string[],
    paths: readonly string[],
    options: GitOptions,
  ): Promise<TreeEntry[]> {
    const args = ['ls-tree', ...flags, '-l', '-z', '--full-tree', this.commit.id, '--', ...paths]
    const output = await runGit(args, { ...options, directory: this.directory }).catch(
      explainGitFailure(options.name, FETCH_FIX),
    )
    return output.split('\0').slice(0, -1).map(parseTreeEntry)
  }
}
