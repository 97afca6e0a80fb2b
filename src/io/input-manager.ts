import { closeSync, existsSync, fstatSync } from 'node:fs'
import { createFileChangedError, createInputError, createUsageError } from '../api/errors.ts'
import type { SchemaOptions } from '../api/options.ts'
import type { Side } from '../api/sides.ts'
import { Connections } from './connections.ts'
import { closeCachedFiles, getFileVersion, type OpenFile, openPath, statPath } from './file.ts'
import { parseGlob } from './glob.ts'
import type { Input } from './input.ts'
import { type InputListing, listDirectory, listFile, listGlob } from './listing.ts'
import { drainPipe, isStandardInput } from './pipe.ts'
import { RemoteFileCache } from './remote/file-cache.ts'
import { listRemoteInput } from './remote/listing.ts'
import { createUnknownSchemeError, hasScheme, isRemoteUrl } from './remote/url.ts'
import { RemoteInputs } from './remote-inputs.ts'
import { createTempFile, type TempFile } from './temp-file.ts'

/** Lists the inputs of a run, and owns the descriptors and connections that are opened for them. */
export class InputManager implements AsyncDisposable {
  readonly remoteCache = new RemoteFileCache(() => this.createTempFile())
  readonly remote: RemoteInputs
  readonly signal?: AbortSignal
  private readonly descriptors: number[] = []
  private readonly pipeIds = new Set<string>()
  private readonly versionsByOpenFile = new Map<OpenFile, string>()
  private readonly listingsByInput = new Map<Input, InputListing>()
  private readonly abortRequests = (): Promise<unknown> =>
    Promise.all(
      [this.remoteCache.scheduler, this.connections.catalogScheduler].map((scheduler) =>
        scheduler.abortAll(this.signal?.reason),
      ),
    )

  /** The caller closes `connections`. */
  constructor(
    private readonly tmpdir: string,
    private readonly options: SchemaOptions = {},
    private readonly connections = new Connections(),
  ) {
    this.remote = new RemoteInputs(this.remoteCache, connections, options)
    this.signal = options.signal
    this.signal?.addEventListener('abort', this.abortRequests)
  }

  /**
   * Lists `inputs` concurrently, since one process may write all their pipes. `sides` has the side of each input.
   * The first error aborts the other listings. An input that an earlier call listed is not read again.
   */
  async listInputs(inputs: readonly Input[], sides: readonly Side[] = []): Promise<readonly InputListing[]> {
    const failureController = new AbortController()
    const signal = AbortSignal.any([failureController.signal, ...(this.signal ? [this.signal] : [])])
    const listings = await Promise.all(
      inputs.map(
        (input, index) =>
          this.listingsByInput.get(input) ??
          this.listInput(input, signal, sides[index]).catch((error) => failureController.abort(error)),
      ),
    )
    signal.throwIfAborted()
    // A URL may name other files on the other side, and its storage caches them anyway.
    for (const [index, input] of inputs.entries())
      if (typeof input !== 'string' || !isRemoteUrl(input))
        this.listingsByInput.set(input, listings[index] as InputListing)
    return listings as InputListing[]
  }

  get pipeCount(): number {
    return this.pipeIds.size
  }

  createTempFile(): TempFile {
    const tempFile = createTempFile(this.tmpdir)
    this.descriptors.push(tempFile.descriptor)
    return tempFile
  }

  /** Throws if a file was modified since it was listed, since the two passes may then have read different content. */
  assertUnchanged(): void {
    for (const [{ name, descriptor }, version] of this.versionsByOpenFile) {
      if (getFileVersion(fstatSync(descriptor)) !== version) throw createFileChangedError(name)
    }
    for (const { file } of this.listingsByInput.values().flatMap(({ entries }) => entries)) {
      if ('version' in file && getFileVersion(statPath(file.name)) !== file.version)
        throw createFileChangedError(file.name)
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.signal?.removeEventListener('abort', this.abortRequests)
    await this.remoteCache.scheduler.abortAll()
    closeCachedFiles()
    for (const descriptor of this.descriptors.splice(0)) closeSync(descriptor)
  }

  private async listInput(input: Input, signal: AbortSignal, side?: Side): Promise<InputListing> {
    const label = side && this.options[`${side}Label`]
    if (typeof input !== 'string')
      return input.listFiles({
        signal,
        createTempFile: () => this.createTempFile(),
        openFile: (path) => this.openFile(path),
      })
    if (isStandardInput(input)) return this.listPipe(input, 'stdin', signal, label)
    if (isRemoteUrl(input)) return listRemoteInput(this.remote.getStorage(input, side), input)
    if (hasScheme(input) && !existsSync(input)) throw createUnknownSchemeError(input)
    const glob = existsSync(input) ? undefined : parseGlob(input)
    if (glob) return listGlob(input, glob)
    const stats = statPath(input)
    if (stats.isFile()) return listFile(this.openFile(input))
    if (stats.isDirectory()) return listDirectory(input)
    if (stats.isFIFO()) return this.listPipe(input, `${stats.dev}:${stats.ino}`, signal, label)
    throw createInputError({
      file: input,
      cause: 'this is a device or a socket',
      fix: 'pipe its content in, and name it -',
    })
  }

  private async listPipe(path: string, pipeId: string, signal: AbortSignal, label?: string): Promise<InputListing> {
    if (this.pipeIds.has(pipeId)) {
      throw createUsageError(
        `both sides are ${isStandardInput(path) ? 'standard input' : 'the same pipe'}, which can be read only once`,
        'give one side as a file, or as <(command)',
      )
    }
    this.pipeIds.add(pipeId)
    return listFile(await drainPipe(path, this.createTempFile(), signal, label))
  }

  private openFile(path: string): OpenFile {
    const descriptor = openPath(path)
    this.descriptors.push(descriptor)
    const stats = fstatSync(descriptor)
    const file = { name: path, descriptor, size: stats.size }
    this.versionsByOpenFile.set(file, getFileVersion(stats))
    return file
  }
}
