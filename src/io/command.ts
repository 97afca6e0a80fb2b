// The output of a command as an input. Unlike a pipe, it is read only once the command has exited with 0.

import { openSync, rmSync } from 'node:fs'
import { basename } from 'node:path'
import { isMainThread } from 'node:worker_threads'
import { createInputError, createUsageError } from '../api/errors.ts'
import { type Pipe, runProcess } from './child-process.ts'
import type { VirtualInput } from './input.ts'
import { listFile } from './listing.ts'
import { openPipeStream } from './pipe.ts'
import { appendStream, createTempPath } from './temp-file.ts'

/**
 * Many clients write to `/dev/stdout`. Linux cannot open that if it is a socket, as Node's pipes are, and truncates it
 * if it is a file. Returns undefined where there is no need or no way to make a real pipe.
 */
async function createPipe(directory: string): Promise<Pipe | undefined> {
  if (process.platform !== 'linux' || !isMainThread) return undefined
  const path = createTempPath(directory)
  const options = { env: { PATH: '/usr/bin:/bin' }, stdio: 'ignore' } as const
  if (
    process.getBuiltinModule('node:child_process').spawnSync('mkfifo', ['-m', '600', '--', path], options).status !== 0
  )
    return undefined
  try {
    return { reader: await openPipeStream(path), writeDescriptor: openSync(path, 'w') }
  } finally {
    rmSync(path)
  }
}

function isArgumentList(command: unknown): command is readonly string[] {
  return (
    Array.isArray(command) &&
    Boolean(command[0]) &&
    command.every((item) => typeof item === 'string' && !item.includes('\0'))
  )
}

export function createCommandInput(command: unknown, directory?: string): VirtualInput {
  if (!isArgumentList(command))
    throw createUsageError('a command is a list of strings: a program, and then its arguments')
  // The arguments may have a password. The suffix keeps the program's extension from selecting a format.
  const name = `${basename(command[0])} (command)`
  return {
    name,
    async listFiles({ signal, createTempFile }) {
      const tempFile = createTempFile()
      const options = { name, directory, signal, pipe: await createPipe(tempFile.directory) }
      const file = await runProcess(command, options, (stdout) => appendStream(tempFile, name, stdout))
      if (file.size > 0) return listFile(file)
      const fix = 'make it write the table to standard output; export an empty table with a header'
      throw createInputError({ file: name, cause: 'the command wrote nothing', fix })
    },
  }
}
