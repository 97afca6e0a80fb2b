// The remote objects of one side, or of one table of a catalog. One URL may name another object on the other side.
import type { OpenFile } from '../file.ts'
import type { ObjectHints, RemoteFileCache } from './file-cache.ts'
import type { ListingPage, ObjectMetadata, StoreAccess } from './object-store.ts'
import { readPages } from './paging.ts'
import { canonicalizeUrl, isRemoteUrl, parseCloudUrl } from './url.ts'

/** Paths are relative to the directory of the listed prefix. */
export type Listing = Pick<ListingPage, 'objects' | 'directoryPaths'>

export class Storage {
  private readonly listings = new Map<string, Promise<Listing>>()

  constructor(
    readonly remoteCache: RemoteFileCache,
    private readonly access: StoreAccess,
  ) {}

  /** Two storages return the same id only if `location`, which may be local, is the same file in both. */
  getObjectId(location: string): string {
    return isRemoteUrl(location) ? this.access.getStoreId(location) + canonicalizeUrl(location) : location
  }

  openFile(location: string, hints?: ObjectHints): Promise<OpenFile> {
    return this.remoteCache.openFile(this.getObjectId(location), this.access, location, hints)
  }

  /**
   * Lists the keys that start with `prefix`, a directory with a slash and perhaps the start of a name. Requests no
   * further page once it has `minObjectCount` objects. Cached, so that both sides get the same listing.
   */
  listPrefix(prefix: string, isRecursive: boolean, minObjectCount = Number.POSITIVE_INFINITY): Promise<Listing> {
    return this.listings.getOrInsertComputed(`${isRecursive} ${minObjectCount} ${canonicalizeUrl(prefix)}`, () =>
      this.collectPages(prefix, isRecursive, minObjectCount),
    )
  }

  async listObjects(prefix: string, isRecursive: boolean, minObjectCount?: number): Promise<ObjectMetadata[]> {
    return (await this.listPrefix(prefix, isRecursive, minObjectCount)).objects
  }

  private async collectPages(prefix: string, isRecursive: boolean, minObjectCount: number): Promise<Listing> {
    const directoryLength = parseCloudUrl(prefix).key.lastIndexOf('/') + 1
    const pages = readPages(prefix, (pageToken) =>
      this.remoteCache.scheduler.runRequest(prefix, (signal) =>
        this.access.withStore(prefix, (store) => store.listPage({ prefix, isRecursive, pageToken, signal })),
      ),
    )
    const listing = { objects: [] as ObjectMetadata[], directoryPaths: [] as string[] }
    for await (const { objects, directoryPaths } of pages) {
      // Consoles and Hadoop create an empty object for each directory.
      const files = objects.filter(({ path, size }) => size > 0 || !path.endsWith('/'))
      listing.objects.push(...files.map((file) => ({ ...file, path: file.path.slice(directoryLength) })))
      listing.directoryPaths.push(...directoryPaths.map((path) => path.slice(directoryLength)))
      if (listing.objects.length >= minObjectCount) break
    }
    return listing
  }
}
