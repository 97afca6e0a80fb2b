// The common interface of S3, GCS, Azure and HTTP servers. A store sends one request per call: retries, version pinning
// and paging are its callers'.
import type { StoreOptions } from '../../api/options.ts'
import type { Extent } from '../extents.ts'

/** The options of one side, and what a catalog adds to them. A credential here replaces those of the environment. */
export interface StoreSettings extends StoreOptions {
  readonly region?: string
  readonly isPathStyle?: boolean
  readonly accessKey?: {
    readonly accessKeyId: string
    readonly secretAccessKey: string
    readonly sessionToken?: string
  }
  /** An OAuth2 token for GCS or Azure. */
  readonly bearerToken?: string
  readonly sasToken?: string
  readonly accountKey?: string
  readonly connectionString?: string
}

export interface GetObjectRequest {
  readonly location: string
  readonly extent: Extent
  /** If set, the request fails with status 412 for any other version of the object. */
  readonly version?: string
  readonly signal: AbortSignal
}

export interface GetObjectResponse {
  /** Undefined if the body is the whole object. */
  readonly contentRange?: string
  readonly contentLength?: number
  /** An ETag, or in GCS a generation. */
  readonly version?: string
  readonly lastModified?: string
  readonly body: AsyncIterable<Uint8Array>
}

export interface ListRequest {
  /** The URL that the listed objects start with. */
  readonly prefix: string
  readonly isRecursive: boolean
  readonly pageToken?: string
  readonly signal: AbortSignal
}

/** An entry of a directory listing. */
export interface ObjectMetadata {
  /** Relative to the listed directory. In a `ListingPage`, relative to the bucket. */
  readonly path: string
  readonly size: number
  readonly modifiedMs: number
  readonly version?: string
}

export interface ListingPage {
  readonly objects: ObjectMetadata[]
  /** The subdirectories, each with a trailing slash. Empty in a recursive listing. */
  readonly directoryPaths: readonly string[]
  readonly nextPageToken?: string
}

export interface ObjectStore {
  getObject(request: GetObjectRequest): Promise<GetObjectResponse>
  listPage(request: ListRequest): Promise<ListingPage>
}

/** How one side, or one table of a catalog, reaches its objects. */
export interface StoreAccess {
  /** Two accesses return the same id only if `location` names the same object in both. */
  getStoreId(location: string): string
  /** Calls `request` with the store of `location`, and perhaps once more after it has renewed the credentials. */
  withStore<Result>(location: string, request: (store: ObjectStore) => Promise<Result>): Promise<Result>
}

export function formatRangeHeader({ start, end }: Extent): string {
  return `bytes=${start}-${end - 1}`
}
