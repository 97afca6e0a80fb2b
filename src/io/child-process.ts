// Runs another program, with no shell.

import type { ChildProcess } from 'node:child_process'
import { addAbortListener, once } from 'node:events'
import { closeSync } from 'node:fs'
import { addAbortSignal, type Readable } from 'node:stream'
import { setTimeout } from 'node:timers/promises'
import { createInputError, VennError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import { markData } from '../api/redaction.ts'

const MAX_STDERR_LENGTH = 600
/** A background process may hold standard error open long after the program has exited. */
const STDERR_TIMEOUT_MS = 200
/** `read` returns when this process closes the pipe or ends, even by SIGKILL. `$1` is the id of a process group. */
const WATCHDOG_SCRIPT = 'read _; kill -s TERM -- "-$1" && sleep 1 && kill -s KILL -- "-$1"'

export interface Pipe {
  readonly reader: Readable
  readonly writeDescriptor: number
}

export interface ProcessOptions {
  /** The input that errors name. */
  readonly name: string
  readonly directory?: string
  /** Added to this process's environment. */
  readonly env?: NodeJS.ProcessEnv
  readonly stdin?: string | Uint8Array
  /** Replaces the socket that Node would use for standard output. `runProcess` closes both ends. */
  readonly pipe?: Pipe
  readonly signal?: AbortSignal
}

/** The program ran, and did not exit with 0. */
export class ProcessError extends VennError {}

/** Returns a function that ends `child` and its descendants. They are also ended if this process ends first. */
function superviseProcess(child: ChildProcess): () => void {
  // On Windows, libuv puts children in a job object that ends with this process.
  if (process.platform === 'win32') return () => child.kill()
  const { spawn } = process.getBuiltinModule('node:child_process')
  const watchdog = spawn('/bin/sh', ['-c', WATCHDOG_SCRIPT, 'venn-watchdog', String(child.pid)], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: { PATH: '/usr/bin:/bin' },
  })
  // An image without a shell has no watchdog.
  watchdog.on('error', () => {}).unref()
  return () => (watchdog.pid ? watchdog.stdin.destroy() : child.kill('SIGKILL'))
}

function startProcess(
  [program, ...args]: readonly string[],
  { directory, env, stdin, pipe }: ProcessOptions,
): ChildProcess {
  try {
    return process.getBuiltinModule('node:child_process').spawn(program, args, {
      cwd: directory,
      env: { ...process.env, ...env },
      stdio: [stdin === undefined ? 'ignore' : 'pipe', pipe?.writeDescriptor ?? 'pipe', 'pipe'],
      // A process group of its own, so that its descendants can be signalled too.
      detached: process.platform !== 'win32',
    })
  } finally {
    if (pipe) closeSync(pipe.writeDescriptor)
  }
}

/**
 * Returns a function that gives the end of the text of `stderr`. It starts at a word, since a cut secret escapes
 * redaction.
 */
function collectMessage(stderr: Readable): () => Promise<string> {
  let text = ''
  stderr.setEncoding('utf8').on('data', (chunk) => {
    text += chunk
    if (text.length > MAX_STDERR_LENGTH) text = text.slice(-MAX_STDERR_LENGTH).replace(/^\S*/, '…')
  })
  return async () => {
    if (!stderr.closed) await Promise.race([once(stderr, 'close'), setTimeout(STDERR_TIMEOUT_MS, 0, { ref: false })])
    return text.trim().replace(/\s+/g, ' ')
  }
}

/**
 * Returns the result of `readOutput`, once the output has ended and the program has exited with 0. Throws otherwise.
 */
export async function runProcess<Output>(
  command: readonly string[],
  options: ProcessOptions,
  readOutput: (stdout: Readable) => Promise<Output>,
): Promise<Output> {
  const { name, stdin, pipe, signal } = options
  using cleanup = new DisposableStack()
  cleanup.defer(() => pipe?.reader.destroy())
  const child = startProcess(command, options)
  if (child.pid === undefined) {
    const [{ code }] = await once(child, 'error')
    const cause = `could not run ${quoteString(command[0])}: ${code === 'ENOENT' ? 'there is no such program' : code}`
    throw createInputError({ file: name, cause, fix: 'check its name, its permissions and PATH' })
  }
  cleanup.defer(superviseProcess(child))
  for (const stream of child.stdio) cleanup.defer(() => stream?.destroy())
  child.stdin?.on('error', () => {}).end(stdin)
  const getMessage = collectMessage(child.stderr as Readable)
  const stdout = pipe?.reader ?? (child.stdout as Readable)
  const exit = new Promise<[number | null, string | null]>((resolve) =>
    child.once('exit', (...status) => resolve(status)),
  )
  const output = await readOutput(signal ? addAbortSignal(signal, stdout) : stdout).catch((error) => {
    signal?.throwIfAborted()
    throw error
  })
  using _ = signal && addAbortListener(signal, () => child.kill('SIGKILL'))
  const [exitCode, exitSignal] = await exit
  signal?.throwIfAborted()
  if (exitCode === 0) return output
  const ending = exitSignal ? `was ended by ${exitSignal}` : `exited with code ${exitCode}`
  const message = await getMessage()
  const cause = `${command[0]} ${ending}${message && `: ${markData(message)}`}`
  throw new ProcessError({ code: 'input', file: name, cause, fix: `run ${command[0]} by itself to see why it fails` })
}
