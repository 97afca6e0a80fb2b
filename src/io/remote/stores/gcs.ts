// Google Cloud Storage's JSON API. Google's package supplies only the tokens: its storage client would add its own
// retries, connections and decompression to two GET requests.
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import { createInputError, createUsageError } from '../../../api/errors.ts'
import {
  buildUrl,
  IDLE_TIMEOUT_MS,
  type Network,
  type QueryParameters,
  readBodyText,
  toResponseError,
} from '../network.ts'
import {
  formatRangeHeader,
  type GetObjectRequest,
  type GetObjectResponse,
  type ListingPage,
  type ListRequest,
  type ObjectStore,
  type StoreSettings,
} from '../object-store.ts'
import { RequestError } from '../request-error.ts'
import { addDefaultScheme, parseCloudUrl } from '../url.ts'
import { toObjectResponse } from './http.ts'

const DEFAULT_ENDPOINT = 'https://storage.googleapis.com'
/** Google's Iceberg catalog takes no narrower scope. */
const CLOUD_SCOPE = 'https://www.googleapis.com/auth/cloud-platform'
const LISTING_FIELDS = 'kind,nextPageToken,prefixes,items(name,size,updated,generation)'

interface ListingJson {
  kind?: string
  nextPageToken?: string
  prefixes?: string[]
  items?: { name: string; size: string; updated: string; generation: string }[]
}

/** Returns a bearer token. `location` is for the error message. */
type TokenProvider = (location: string) => Promise<string>

/** Uses `credentialsFile`, or else Application Default Credentials. */
export async function createGoogleTokenProvider(credentialsFile?: string): Promise<TokenProvider> {
  const { GoogleAuth } = await import('google-auth-library')
  const auth = new GoogleAuth({
    keyFilename: credentialsFile,
    scopes: CLOUD_SCOPE,
    // Without one, the library runs gcloud and asks the metadata server for a project that reading does not need.
    projectId: 'unused',
    clientOptions: { transporterOptions: { timeout: IDLE_TIMEOUT_MS } },
  })
  return async (location) => {
    const token = await auth.getAccessToken().catch(() => undefined)
    if (token) return token
    const hasFile = credentialsFile ?? process.env.GOOGLE_APPLICATION_CREDENTIALS
    throw createInputError({
      file: location,
      cause: hasFile
        ? 'the Google credentials file could not be read, or gave no token'
        : 'there are no valid Google credentials',
      fix: 'run gcloud auth application-default login, set GOOGLE_APPLICATION_CREDENTIALS, or give --no-sign-request for a public bucket',
    })
  }
}

function getBillingProject(): string {
  const project = process.env.GOOGLE_CLOUD_QUOTA_PROJECT || process.env.GOOGLE_CLOUD_PROJECT
  if (project) return project
  throw createUsageError('--requester-pays needs a Google Cloud project to bill', 'set GOOGLE_CLOUD_PROJECT')
}

function parseListing(text: string): ListingJson {
  try {
    const listing: ListingJson = JSON.parse(text)
    if (listing.kind === 'storage#objects') return listing
  } catch {
    // Invalid JSON gets the same error as another document.
  }
  throw new RequestError(200, 'a listing page is not JSON of the kind storage#objects')
}

export class GcsStore implements ObjectStore {
  private constructor(
    private readonly network: Network,
    private readonly endpoint: string,
    private readonly getToken?: TokenProvider,
    private readonly userProject?: string,
  ) {}

  static async connect(network: Network, settings: StoreSettings): Promise<GcsStore> {
    const { endpointUrl, noSignRequest, bearerToken, credentialsFile, requesterPays } = settings
    const emulatorUrl = endpointUrl ? '' : addDefaultScheme(process.env.STORAGE_EMULATOR_HOST ?? '', 'http')
    const endpoint = (endpointUrl || emulatorUrl || DEFAULT_ENDPOINT).replace(/\/storage\/v1\/?$/, '')
    // Google's own clients send an emulator no default credentials either.
    const isAnonymous = noSignRequest || (emulatorUrl && !bearerToken && !credentialsFile)
    const getToken = isAnonymous
      ? undefined
      : bearerToken
        ? async () => bearerToken
        : await createGoogleTokenProvider(credentialsFile)
    return new GcsStore(network, endpoint, getToken, requesterPays ? getBillingProject() : undefined)
  }

  async getObject({ location, extent, version, signal }: GetObjectRequest): Promise<GetObjectResponse> {
    const path = `/${encodeURIComponent(parseCloudUrl(location).key)}`
    // Otherwise an object that is stored gzip-encoded is sent decoded, with neither a size nor ranges.
    const headers = { 'accept-encoding': 'gzip', range: formatRangeHeader(extent) }
    const response = await this.sendRequest(
      location,
      path,
      { alt: 'media', ifGenerationMatch: version },
      headers,
      signal,
    )
    return toObjectResponse(response, 'x-goog-generation')
  }

  async listPage({ prefix, isRecursive, pageToken, signal }: ListRequest): Promise<ListingPage> {
    const parameters = {
      prefix: parseCloudUrl(prefix).key,
      delimiter: isRecursive ? undefined : '/',
      pageToken,
      fields: LISTING_FIELDS,
    }
    const response = await this.sendRequest(prefix, '', parameters, {}, signal)
    const { items = [], prefixes = [], nextPageToken } = parseListing(await readBodyText(response))
    return {
      objects: items.map(({ name, size, updated, generation }) => ({
        path: name,
        size: Number(size),
        modifiedMs: Date.parse(updated),
        version: generation,
      })),
      directoryPaths: prefixes,
      nextPageToken,
    }
  }

  /** `path` follows the bucket's collection of objects. */
  private async sendRequest(
    location: string,
    path: string,
    parameters: QueryParameters,
    headers: OutgoingHttpHeaders,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    const { network, endpoint, getToken, userProject } = this
    const bucket = encodeURIComponent(parseCloudUrl(location).bucket)
    const response = await network.sendRequest({
      url: buildUrl(endpoint, `/storage/v1/b/${bucket}/o${path}`, { ...parameters, userProject }),
      headers: { ...headers, ...(getToken && { authorization: `Bearer ${await getToken(location)}` }) },
      signal,
    })
    const { statusCode = 0 } = response
    if (statusCode < 300) return response
    // The JSON API has no codes that identify these failures.
    if (statusCode === 400 && /requester.pays/i.test(await readBodyText(response)))
      throw toResponseError(response, 'UserProjectMissing')
    if (statusCode === 401 && getToken) throw toResponseError(response, 'InvalidCredentials')
    throw toResponseError(response, statusCode === 404 && path === '' ? 'NoSuchBucket' : undefined)
  }
}
