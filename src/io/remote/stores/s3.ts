import type { S3Client, S3ClientConfig, S3ServiceException } from '@aws-sdk/client-s3'
import type { Network } from '../network.ts'
import {
  formatRangeHeader,
  type GetObjectRequest,
  type GetObjectResponse,
  type ListingPage,
  type ListRequest,
  type ObjectStore,
  type StoreSettings,
} from '../object-store.ts'
import { RequestError, toRequestError } from '../request-error.ts'
import { parseCloudUrl } from '../url.ts'
import { loadAwsConfig, rejectMissingCredentials } from './aws.ts'

type S3Sdk = typeof import('@aws-sdk/client-s3')

/** Without placeholder credentials, the SDK would still run its provider chain. */
const UNSIGNED_CONFIG: S3ClientConfig = {
  signer: { sign: async (request) => request },
  credentials: { accessKeyId: '', secretAccessKey: '' },
}

export class S3Store implements ObjectStore {
  private readonly regionsByBucket = new Map<string, string>()
  private readonly clientsByRegion = new Map<string, S3Client>()
  private readonly requestPayer?: 'requester'

  private constructor(
    private readonly sdk: S3Sdk,
    private readonly settings: StoreSettings,
    private readonly config: S3ClientConfig & { readonly region: string },
  ) {
    this.requestPayer = settings.requesterPays ? 'requester' : undefined
  }

  static async connect(network: Network, settings: StoreSettings): Promise<S3Store> {
    const { resolved, region, endpointUrl } = await loadAwsConfig(network, settings)
    const { endpointUrl: endpoint = endpointUrl, noSignRequest, isPathStyle } = settings
    return new S3Store(await import('@aws-sdk/client-s3'), settings, {
      ...(noSignRequest ? UNSIGNED_CONFIG : { credentials: resolved.credentials }),
      endpoint,
      region,
      ignoreConfiguredEndpointUrls: true,
      profile: resolved.profile,
      forcePathStyle: isPathStyle ?? Boolean(endpoint),
      // `RequestScheduler` retries instead, since the SDK does not retry a truncated body.
      maxAttempts: 1,
      responseChecksumValidation: 'WHEN_REQUIRED',
      requestHandler: resolved.requestHandler,
    })
  }

  async getObject({ location, extent, version, signal }: GetObjectRequest): Promise<GetObjectResponse> {
    const { bucket, key } = parseCloudUrl(location)
    const input = {
      Bucket: bucket,
      Key: key,
      Range: formatRangeHeader(extent),
      IfMatch: version,
      RequestPayer: this.requestPayer,
    }
    const response = await this.sendWithRegionRetry(location, (client) =>
      client.send(new this.sdk.GetObjectCommand(input), { abortSignal: signal }),
    )
    return {
      contentRange: response.ContentRange,
      contentLength: response.ContentLength,
      version: response.ETag,
      body: response.Body as GetObjectResponse['body'],
    }
  }

  async listPage({ prefix, isRecursive, pageToken, signal }: ListRequest): Promise<ListingPage> {
    const { bucket, key } = parseCloudUrl(prefix)
    const input = {
      Bucket: bucket,
      Prefix: key,
      Delimiter: isRecursive ? undefined : '/',
      ContinuationToken: pageToken,
      RequestPayer: this.requestPayer,
    }
    const {
      Contents = [],
      CommonPrefixes = [],
      KeyCount = 0,
      IsTruncated,
      NextContinuationToken,
    } = await this.sendWithRegionRetry(prefix, (client) =>
      client.send(new this.sdk.ListObjectsV2Command(input), { abortSignal: signal }),
    )
    const nextPageToken =
      NextContinuationToken && NextContinuationToken !== pageToken ? NextContinuationToken : undefined
    // The SDK returns an empty or HTML body as a page with no fields.
    if (nextPageToken === undefined && IsTruncated !== false)
      throw new RequestError(200, 'a listing page has neither a new continuation token nor IsTruncated=false')
    const keyCount = Contents.length + CommonPrefixes.length
    if (keyCount < KeyCount)
      throw new RequestError(200, `a listing page has ${keyCount} keys, but KeyCount=${KeyCount}`)
    return {
      objects: Contents.map(({ Key = '', Size = 0, LastModified, ETag }) => ({
        path: Key,
        size: Size,
        modifiedMs: Number(LastModified),
        version: ETag,
      })),
      directoryPaths: CommonPrefixes.map(({ Prefix = '' }) => Prefix),
      nextPageToken,
    }
  }

  /** Retries once if the error response names another region for the bucket, or corrects the clock skew. */
  private async sendWithRegionRetry<Result>(
    location: string,
    sendCommand: (client: S3Client) => Promise<Result>,
    isFirstAttempt = true,
  ): Promise<Result> {
    const { bucket } = parseCloudUrl(location)
    const region = this.regionsByBucket.get(bucket) ?? this.config.region
    const client = this.clientsByRegion.getOrInsertComputed(
      region,
      () => new this.sdk.S3Client({ ...this.config, region }),
    )
    try {
      return await sendCommand(client)
    } catch (error) {
      rejectMissingCredentials(error, location, this.settings)
      const { $metadata, $response } = error as S3ServiceException
      const bucketRegion = $response?.headers['x-amz-bucket-region'] ?? region
      const isCorrected = bucketRegion !== region || 'clockSkewCorrected' in ($metadata ?? {})
      if (!isFirstAttempt || !isCorrected)
        throw toRequestError(error, $metadata?.httpStatusCode, $response?.headers['retry-after'])
      this.regionsByBucket.set(bucket, bucketRegion)
      return this.sendWithRegionRetry(location, sendCommand, false)
    }
  }
}
