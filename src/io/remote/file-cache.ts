import { KB } from '../../api/limits.ts'
import type { Extent } from '../extents.ts'
import { type File, NotDownloadedError, type OpenFile } from '../file.ts'
import type { TempFile } from '../temp-file.ts'
import type { StoreAccess } from './object-store.ts'
import { RequestScheduler } from './request-scheduler.ts'
import { type DownloadContext, SparseCopy, type TempFileRegion } from './sparse-copy.ts'

/** The size of the first request for an object. It covers a small object, and most Parquet footers. */
const FIRST_REQUEST_BYTES = 64 * KB

export interface ObjectHints {
  readonly version?: string
  /** Whether a listing gave the size 0. Such an object has no byte range to request. */
  readonly isEmpty?: boolean
  /** If set, the first request is for the bytes before this offset instead of the head. */
  readonly expectedSize?: number
}

/** Downloads and caches the remote objects of a run. Its methods also accept local files, which need no download. */
export class RemoteFileCache implements DownloadContext {
  readonly scheduler = new RequestScheduler()
  readonly byteCounts = { requested: 0, received: 0 }
  private readonly filesByObjectId = new Map<string, Promise<OpenFile>>()
  private readonly copiesByFile = new Map<File, SparseCopy>()
  private nextRegion?: TempFileRegion
  private backgroundFailure?: { readonly error: unknown }

  constructor(private readonly createTempFile: () => TempFile) {}

  get isUsed(): boolean {
    return this.copiesByFile.size > 0
  }

  /** The fraction of the requested bytes that has been received. */
  get progress(): number {
    return Math.min(this.byteCounts.received / (this.byteCounts.requested || 1), 1)
  }

  openFile(objectId: string, access: StoreAccess, location: string, hints: ObjectHints = {}): Promise<OpenFile> {
    return this.filesByObjectId.getOrInsertComputed(objectId, () => this.createCopy(access, location, hints))
  }

  /** `extents` defaults to the whole file. */
  async downloadExtents(file: File, extents: readonly Extent[] = [{ start: 0, end: file.size }]): Promise<void> {
    await this.copiesByFile.get(file)?.downloadExtents(extents)
  }

  /** Lets `download` continue while workers read it. They fail if it does, and `throwIfFailed` then gives the cause. */
  continueInBackground(download: Promise<unknown>): void {
    download.catch((error) => {
      this.backgroundFailure ??= { error }
    })
  }

  throwIfFailed(): void {
    if (this.backgroundFailure) throw this.backgroundFailure.error
  }

  /** Calls `read`, downloading the missing extents and retrying each time it throws `NotDownloadedError`. */
  async readWithDownloads<Result>(file: File, read: () => Result): Promise<Result> {
    for (;;) {
      try {
        return read()
      } catch (error) {
        if (!(error instanceof NotDownloadedError && this.copiesByFile.has(file))) throw error
        await this.downloadExtents(file, error.extents)
      }
    }
  }

  allocateRegion(size?: number): TempFileRegion {
    if (size === undefined) return { tempFile: this.createTempFile(), startOffset: 0 }
    const region = this.nextRegion ?? { tempFile: this.createTempFile(), startOffset: 0 }
    this.nextRegion = { tempFile: region.tempFile, startOffset: region.startOffset + size }
    return region
  }

  private async createCopy(access: StoreAccess, location: string, hints: ObjectHints): Promise<OpenFile> {
    const { version, isEmpty, expectedSize = 0 } = hints
    const copy = new SparseCopy(this, access, location, version)
    if (!isEmpty)
      await copy.downloadFirstExtent({
        start: Math.max(expectedSize - FIRST_REQUEST_BYTES, 0),
        end: Math.max(expectedSize, FIRST_REQUEST_BYTES),
      })
    this.copiesByFile.set(copy.file, copy)
    return copy.file
  }
}
