// Runs git in a directory of venn's choice.

import { resolve } from 'node:path'
import { createInputError } from '../../api/errors.ts'
import { ProcessError, type ProcessOptions, runProcess } from '../child-process.ts'
import type { OpenFile } from '../file.ts'
import { appendStream, type TempFile } from '../temp-file.ts'

export type GitOptions = Pick<ProcessOptions, 'name' | 'directory' | 'signal' | 'stdin'>

function createGitEnvironment(): NodeJS.ProcessEnv {
  const { GIT_DIR, GIT_WORK_TREE } = process.env
  return {
    // A hook has GIT_DIR alone, with which git would take any directory for the top of the working tree.
    GIT_DIR: GIT_DIR && GIT_WORK_TREE && resolve(GIT_DIR),
    GIT_WORK_TREE: GIT_WORK_TREE && resolve(GIT_WORK_TREE),
    GIT_LITERAL_PATHSPECS: '1',
    GIT_GLOB_PATHSPECS: '0',
    GIT_ICASE_PATHSPECS: '0',
    GIT_LFS_SKIP_SMUDGE: '0',
  }
}

export function runGit(args: readonly string[], options: GitOptions): Promise<string> {
  return runProcess(['git', ...args], { ...options, env: createGitEnvironment() }, async (stdout) =>
    Buffer.concat(await stdout.toArray()).toString(),
  )
}

/** Appends git's output to `tempFile`, and returns that range. */
export function runGitToFile(args: readonly string[], options: GitOptions, tempFile: TempFile): Promise<OpenFile> {
  return runProcess(['git', ...args], { ...options, env: createGitEnvironment() }, (stdout) =>
    appendStream(tempFile, options.name, stdout),
  )
}

/** Returns a handler that gives a failure of git a `fix`, and with `cause` replaces git's own message. */
export function explainGitFailure(file: string, fix: string, cause?: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof ProcessError ? createInputError({ file, cause: cause ?? error.cause, fix }) : error
  }
}
