// Git LFS commits a pointer in place of a file's content.

import { createInputError } from '../../api/errors.ts'
import { type OpenFile, readBytes } from '../file.ts'
import type { TempFile } from '../temp-file.ts'
import { explainGitFailure, type GitOptions, runGitToFile } from './process.ts'

/** Captures the size of the content. */
export const LFS_POINTER = /^version https:\/\/git-lfs\.github\.com\/spec\/v1\r?\n(?:.*\r?\n)*?size (\d+)/
/** The specification requires a pointer to be smaller than this. */
const MAX_POINTER_BYTES = 1024
/** With any of these settings in effect, `git lfs smudge` would print the pointer and succeed. */
const SETTING_OVERRIDES = ['fetchinclude=', 'fetchexclude=', 'skipdownloaderrors=false'].flatMap((setting) => [
  '-c',
  `lfs.${setting}`,
])
const FETCH_FIX = 'the file is in Git LFS: install git-lfs, and run git lfs fetch for that revision'

/** Returns `blob`, or if that is a pointer the content, which git-lfs downloads if the repository lacks it. */
export async function resolveLfsPointer(blob: OpenFile, options: GitOptions, tempFile: TempFile): Promise<OpenFile> {
  const { name } = blob
  const pointer = readBytes(blob, 0, blob.size < MAX_POINTER_BYTES ? blob.size : 0)
  const [, size] = LFS_POINTER.exec(pointer.toString('latin1')) ?? []
  if (size === undefined) return blob
  const args = [...SETTING_OVERRIDES, 'lfs', 'smudge']
  const content = await runGitToFile(args, { ...options, name, stdin: pointer }, tempFile).catch(
    explainGitFailure(name, FETCH_FIX),
  )
  if (content.size === Number(size)) return content
  throw createInputError({
    file: name,
    cause: `git-lfs gave ${content.size} bytes, but the pointer says ${size}`,
    fix: FETCH_FIX,
  })
}
