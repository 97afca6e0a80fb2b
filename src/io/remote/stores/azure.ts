// Azure's Blob endpoint, which also reads an account that has a hierarchical namespace.
import type {
  BlobHierarchyListSegment,
  BlobItem,
  ContainerClient,
  HttpOperationResponse,
  IHttpClient,
} from '@azure/storage-blob'
import { createUsageError } from '../../../api/errors.ts'
import { type Network, readBodyText, toResponseError } from '../network.ts'
import type {
  GetObjectRequest,
  GetObjectResponse,
  ListingPage,
  ListRequest,
  ObjectStore,
  StoreSettings,
} from '../object-store.ts'
import { RequestError } from '../request-error.ts'
import { parseCloudUrl } from '../url.ts'
import { type AzureAccount, type AzureSdk, resolveAccount } from './azure-account.ts'

/** The SDK would take another document for a listing with no blobs. */
function validateListing(text: string): string {
  if (text.trimEnd().endsWith('</EnumerationResults>')) return text
  throw new RequestError(200, 'a listing page is not an EnumerationResults document')
}

/** Sends the SDK's requests over `network`. It throws for any failure, so the SDK follows no redirect or challenge. */
function createHttpClient(network: Network): IHttpClient {
  return {
    async sendRequest(request) {
      const url = new URL(request.url)
      const response = await network.sendRequest({
        url,
        headers: request.headers.toJson(),
        signal: request.abortSignal as AbortSignal,
      })
      const { statusCode: status = 0, headers } = response
      if (status >= 300) throw toResponseError(response, /^\w{1,60}$/.exec(`${headers['x-ms-error-code'] ?? ''}`)?.[0])
      const body =
        url.searchParams.get('comp') === 'list'
          ? { bodyAsText: validateListing(await readBodyText(response)) }
          : { readableStreamBody: response }
      return { request, status, headers: { toJson: () => headers }, ...body } as HttpOperationResponse
    },
  }
}

/** A hierarchical namespace lists each directory as an empty blob, and Hadoop's driver writes such blobs without one. */
function isDirectoryBlob({ metadata }: BlobItem): boolean {
  return `${metadata?.hdi_isfolder}` === 'true'
}

export class AzureStore implements ObjectStore {
  private readonly accountsByHost = new Map<string | undefined, Promise<AzureAccount>>()
  private readonly containersByBucket = new Map<string, Promise<ContainerClient>>()

  private constructor(
    private readonly sdk: AzureSdk,
    private readonly network: Network,
    private readonly settings: StoreSettings,
    private readonly accountNamesByUrl: Map<string, string>,
  ) {}

  /** `accountNamesByUrl` has the account that each endpoint has been used for, by any store of the run. */
  static async connect(
    network: Network,
    settings: StoreSettings,
    accountNamesByUrl: Map<string, string>,
  ): Promise<AzureStore> {
    return new AzureStore(await import('@azure/storage-blob'), network, settings, accountNamesByUrl)
  }

  async getObject({ location, extent, version, signal }: GetObjectRequest): Promise<GetObjectResponse> {
    const blob = (await this.getContainer(location)).getBlobClient(parseCloudUrl(location).key)
    const response = await blob.download(extent.start, extent.end - extent.start, {
      conditions: { ifMatch: version },
      abortSignal: signal,
    })
    return {
      contentRange: response.contentRange,
      contentLength: response.contentLength,
      version: response.etag,
      body: response.readableStreamBody as GetObjectResponse['body'],
    }
  }

  async listPage({ prefix, isRecursive, pageToken, signal }: ListRequest): Promise<ListingPage> {
    const container = await this.getContainer(prefix)
    const options = {
      prefix: parseCloudUrl(prefix).key || undefined,
      responseFormat: this.sdk.StorageResponseFormat.Xml,
      includeMetadata: true,
      abortSignal: signal,
    }
    const listing = isRecursive ? container.listBlobsFlat(options) : container.listBlobsByHierarchy('/', options)
    const { value: page } = await listing.byPage({ continuationToken: pageToken }).next()
    const { blobItems, blobPrefixes = [] }: BlobHierarchyListSegment = page.segment
    return {
      objects: blobItems
        .filter((blob) => !isDirectoryBlob(blob))
        .map(({ name, properties: { contentLength = 0, lastModified, etag } }) => ({
          path: name,
          size: contentLength,
          modifiedMs: Number(lastModified),
          version: etag?.replace(/^"?(.*?)"?$/, '"$1"'),
        })),
      directoryPaths: blobPrefixes.map(({ name }) => name),
      nextPageToken: page.continuationToken,
    }
  }

  private getContainer(location: string): Promise<ContainerClient> {
    const { sdk, network, settings } = this
    return this.containersByBucket.getOrInsertComputed(parseCloudUrl(location).bucket, async (bucket) => {
      const [containerName, host] = bucket.split('@')
      const { name, url, credential } = await this.accountsByHost.getOrInsertComputed(host, () =>
        resolveAccount(sdk, settings, location, host),
      )
      // Two accounts behind one endpoint would be the same data, and so always identical.
      if (name && this.accountNamesByUrl.getOrInsert(url.replace(/\/*(\?.*)?$/s, ''), name) !== name)
        throw createUsageError(
          'one endpoint cannot serve two Azure storage accounts',
          'give --left-endpoint-url and --right-endpoint-url',
        )
      const options = { httpClient: createHttpClient(network), retryOptions: { maxTries: 1 } }
      return new sdk.BlobServiceClient(url, credential, options).getContainerClient(containerName)
    })
  }
}
