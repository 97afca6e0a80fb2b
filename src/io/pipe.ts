// A pipe can be read only once and only sequentially, so it is first copied to a temporary file.
import { createReadStream } from 'node:fs'
import { addAbortSignal, type Readable } from 'node:stream'
import { isMainThread } from 'node:worker_threads'
import { createInputError, VennError } from '../api/errors.ts'
import { createReadError, type OpenFile, openPath } from './file.ts'
import { appendStream, type TempFile } from './temp-file.ts'

/** These paths are not opened, because that fails if standard input is a socket. */
export function isStandardInput(path: string): boolean {
  return ['-', '/dev/stdin', '/dev/fd/0'].includes(path)
}

export async function openPipeStream(path: string): Promise<Readable> {
  if (isStandardInput(path)) return process.stdin
  // An exiting worker closes the descriptors that it opened, even one that a socket has already closed.
  if (process.platform !== 'linux' || !isMainThread) return createReadStream(path)
  // A socket waits in the event loop, so its read can be aborted. A file stream would block a libuv thread.
  const { Socket } = await import('node:net')
  return new Socket({ fd: openPath(path), readable: true, writable: false })
}

export async function drainPipe(
  path: string,
  tempFile: TempFile,
  signal: AbortSignal,
  label?: string,
): Promise<OpenFile> {
  // The suffix prevents `label` from being parsed as a file name, whose extension would select a format.
  const name = label ? `${label} (pipe)` : isStandardInput(path) ? 'stdin' : path
  const file = await openPipeStream(path)
    .then((stream) => appendStream(tempFile, name, addAbortSignal(signal, stream)))
    .catch((error) => {
      signal.throwIfAborted()
      throw error instanceof VennError ? error : createReadError(name, error)
    })
  if (file.size > 0) return file
  throw createInputError({
    file: name,
    cause: 'the pipe is empty (zero bytes)',
    fix: 'check the command that writes to it; export an empty table with a header',
  })
}
