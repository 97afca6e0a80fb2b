// A remote object is downloaded on demand into a sparse temporary file, each byte at its offset in the object. Threads
// then read it like a local file, any number of times. Ranges that are never requested remain holes.
import { createFileChangedError, createInputError, VennError } from '../../api/errors.ts'
import { KB, MB } from '../../api/limits.ts'
import { type Extent, mergeExtents, splitExtent, subtractExtents } from '../extents.ts'
import type { OpenFile } from '../file.ts'
import { createPendingExtents, settleExtent } from '../pending-extent.ts'
import { type TempFile, writeTempFile } from '../temp-file.ts'
import type { GetObjectResponse, StoreAccess } from './object-store.ts'
import { RequestError } from './request-error.ts'
import type { RequestScheduler } from './request-scheduler.ts'
import { redactUrl } from './url.ts'

const MAX_REQUEST_BYTES = 16 * MB
/** Downloading a gap of this size takes less time than another request. */
const MAX_GAP_BYTES = 32 * KB
const RANGE_NOT_SATISFIABLE = 416

/** The region of a temporary file that stores one object. */
export interface TempFileRegion {
  readonly tempFile: TempFile
  readonly startOffset: number
}

export interface DownloadContext {
  readonly scheduler: RequestScheduler
  /** Without `size`, the region is a new temporary file. */
  allocateRegion(size?: number): TempFileRegion
  readonly byteCounts: { requested: number; received: number }
}

/** Returns the byte range of a response and the object's size. A server that ignores `Range` may omit the size. */
function parseContentRange(
  { contentRange, contentLength }: GetObjectResponse,
  requestedExtent: Extent,
  fileName: string,
): { start: number; end?: number; size?: number } {
  if (contentRange === undefined) return { start: 0, end: contentLength, size: contentLength }
  const [, start, lastOffset, size] = (/^bytes (\d+)-(\d+)\/(\d+)$/.exec(contentRange) ?? []).map(Number)
  if (start === requestedExtent.start && start <= lastOffset && lastOffset < Math.min(requestedExtent.end, size))
    return { start, end: lastOffset + 1, size }
  throw createInputError({
    file: fileName,
    cause: 'the server sent other bytes than were asked for',
    fix: 'download the file first',
  })
}

export class SparseCopy {
  readonly file: OpenFile
  private region?: TempFileRegion
  /** `lastModified` and `size` are undefined until a response includes them. */
  private lastModified?: string
  private size?: number
  private lastDownload: Promise<unknown> = Promise.resolve()

  constructor(
    private readonly context: DownloadContext,
    private readonly access: StoreAccess,
    private readonly location: string,
    private version?: string,
  ) {
    this.file = { name: redactUrl(location), descriptor: -1, size: 0, downloadedExtents: [] }
  }

  /** Sends the first request, which determines `file.size`. Falls back to the head if `extent` is past the end. */
  async downloadFirstExtent(extent: Extent): Promise<void> {
    await this.downloadExtent(extent)
    if (!this.region && extent.start > 0) await this.downloadExtent({ start: 0, end: extent.end - extent.start })
  }

  /** Requests the bytes that no earlier call has requested, and waits for those of the earlier calls too. */
  downloadExtents(extents: readonly Extent[]): Promise<unknown> {
    const { size, downloadedExtents = [], pendingExtents = [] } = this.file
    const knownExtents = mergeExtents([...downloadedExtents, ...pendingExtents])
    const requestExtents = createPendingExtents(
      mergeExtents(extents, MAX_GAP_BYTES)
        .flatMap(({ start, end }) => subtractExtents({ start, end: Math.min(end, size) }, knownExtents))
        .flatMap((extent) => splitExtent(extent, MAX_REQUEST_BYTES)),
    )
    this.file.pendingExtents = [...pendingExtents, ...requestExtents]
    const downloads = requestExtents.map((extent) =>
      this.downloadExtent(extent).then(
        () => settleExtent(extent, true),
        (error) => {
          settleExtent(extent, false)
          throw error
        },
      ),
    )
    this.lastDownload = Promise.all([this.lastDownload, ...downloads]).then(() => {
      this.file.pendingExtents = this.file.pendingExtents?.filter((extent) => !requestExtents.includes(extent))
    })
    return this.lastDownload
  }

  private downloadExtent(requestedExtent: Extent): Promise<void> {
    const { access, location, file } = this
    this.context.byteCounts.requested += requestedExtent.end - requestedExtent.start
    return this.context.scheduler.runRequest(location, async (signal, onProgress) => {
      // Resumes after a failed attempt, or after a response with a shorter range than requested.
      for (
        let extent = this.findFirstMissingExtent(requestedExtent);
        extent;
        extent = this.findFirstMissingExtent(requestedExtent)
      ) {
        const request = { location, extent, version: this.version, signal }
        const response = await access
          .withStore(location, (store) => store.getObject(request))
          .catch((error) => {
            if (!(error instanceof RequestError) || error.status !== RANGE_NOT_SATISFIABLE) throw error
            if (this.region) throw createFileChangedError(file.name)
          })
        if (!response) return
        await this.writeResponseBody(response, extent, onProgress)
      }
    })
  }

  private findFirstMissingExtent({ start, end }: Extent): Extent | undefined {
    return subtractExtents({ start, end: Math.min(end, this.size ?? end) }, this.file.downloadedExtents ?? [])[0]
  }

  private async writeResponseBody(
    response: GetObjectResponse,
    requestedExtent: Extent,
    onProgress: () => void,
  ): Promise<void> {
    const { file, context } = this
    const { start, end: declaredEnd, size } = parseContentRange(response, requestedExtent, file.name)
    const region = this.pinVersion(response, size)
    const end = declaredEnd ?? this.size
    let offset = start
    try {
      for await (const chunk of response.body) {
        if (offset + chunk.length > (end ?? Number.POSITIVE_INFINITY))
          throw new RequestError(undefined, 'the body is longer than declared')
        writeTempFile(region.tempFile, region.startOffset + offset, chunk)
        offset += chunk.length
        context.byteCounts.received += chunk.length
      }
    } catch (error) {
      // Each SDK has its own error for a body that ends early.
      throw error instanceof VennError || error instanceof RequestError
        ? error
        : new RequestError(undefined, 'ECONNRESET')
    } finally {
      // A partial body without `Content-Range` is discarded, since the next response starts at offset 0 again.
      if (response.contentRange !== undefined && offset > start) {
        file.downloadedExtents = mergeExtents([...(file.downloadedExtents ?? []), { start, end: offset }])
        onProgress()
      }
    }
    if (offset < (end ?? offset)) throw new RequestError(undefined, 'ECONNRESET')
    if (response.contentRange !== undefined) return
    this.size = offset
    Object.assign(file, { size: offset, downloadedExtents: [{ start: 0, end: offset }] } satisfies Partial<OpenFile>)
  }

  /** Throws if a response is of another version of the object than the first, since a server may ignore `If-Match`. */
  private pinVersion({ version, lastModified }: GetObjectResponse, size?: number): TempFileRegion {
    const isMismatch = (expected: unknown, actual: unknown): boolean =>
      expected !== undefined && actual !== undefined && expected !== actual
    // A listing may omit the quotes of an ETag, and mirrors of one file may differ in `Last-Modified`.
    const isOtherVersion =
      version && this.version
        ? version.replaceAll('"', '') !== this.version.replaceAll('"', '')
        : isMismatch(this.lastModified, lastModified)
    if (isOtherVersion || isMismatch(this.size, size)) throw createFileChangedError(this.file.name)
    this.version ??= version
    this.lastModified ??= lastModified
    this.size ??= size
    this.region ??= this.context.allocateRegion(size)
    Object.assign(this.file, {
      descriptor: this.region.tempFile.descriptor,
      startOffset: this.region.startOffset,
      size: this.size ?? 0,
    } satisfies Partial<OpenFile>)
    return this.region
  }
}
