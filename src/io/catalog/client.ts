// Sends a catalog's requests, with its credentials and the retries of every request, and explains its refusals.
import type { OutgoingHttpHeaders } from 'node:http'
import { VennError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import type { StoreOptions } from '../../api/options.ts'
import { parseExactJson } from '../exact-json.ts'
import { type HttpRequest, type Network, readBodyText, type TlsFiles, toResponseError } from '../remote/network.ts'
import { RequestError } from '../remote/request-error.ts'
import type { RequestScheduler } from '../remote/request-scheduler.ts'
import { getAwsCaFile } from '../remote/stores/aws.ts'
import { type Authenticator, createAuthenticator, createBearerAuthenticator, isSigV4Enabled } from './auth.ts'
import type { Properties } from './catalog.ts'
import type { CatalogLocation } from './url.ts'

const HEADER_PREFIX = 'header.'
/** The type of an error reply. Any other text of it could be an echo of a secret. */
const ERROR_TYPE = /"(?:type|error_code)"\s*:\s*"([A-Z][A-Za-z]{1,50}Exception|[A-Z]{2,20}(?:_[A-Z]{2,20}){1,4})"/
const ACCESS_FIXES = {
  iceberg: 'check the name, and that the catalog lets this principal read the table and its data',
  unity: 'check the token, and that its principal has USE CATALOG, USE SCHEMA, SELECT and EXTERNAL USE SCHEMA',
}

export interface CatalogContext {
  readonly network: Network
  readonly scheduler: RequestScheduler
  readonly storeOptions: StoreOptions
}

export interface CatalogRequest<Json, Result> {
  /** The table or namespace that the request is for. */
  readonly location: CatalogLocation
  readonly url: URL
  readonly headers?: OutgoingHttpHeaders
  /** Replaces the catalog's credentials. */
  readonly token?: string
  /** The cause and the fix of status 404. */
  readonly notFound: readonly [string, string]
  /** Converts the reply. If it throws, the reply is taken as corrupt and requested again. */
  parse(json: Json): Result
}

/** A reply that no retry would change. */
export class CatalogError extends VennError {
  constructor(
    file: string,
    readonly refusal: RequestError,
    [cause, fix]: readonly string[],
  ) {
    super({ code: 'input', file, cause: `${cause} (${refusal.message})`, fix })
  }
}

/** Returns a handler of rejections that returns undefined for a `CatalogError` with one of `statuses`. */
export function ignoreStatuses(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (error instanceof CatalogError && statuses.includes(error.refusal.status as number)) return undefined
    throw error
  }
}

/**
 * Returns the items of the list `key` of a listing's page, each of which must have a `name`. An empty list may be
 * absent, but then another document, such as an error with status 200, must not pass for the last page.
 */
export function parseNamedItems<Item extends { name: string }>(page: object, key: string): Item[] {
  const items: Item[] | null | undefined = Reflect.get(page, key)
  const isValid = items
    ? items.every(({ name }) => typeof name === 'string')
    : Object.keys(page).every((name) => name === key || /^next.page.token$/.test(name))
  if (!isValid) throw new TypeError(`the page has no valid ${key}`)
  return items ?? []
}

/** Returns the `header.*` properties as headers. */
export function getCustomHeaders(properties: Properties): OutgoingHttpHeaders {
  const entries = Object.entries(properties).filter(([key]) => key.startsWith(HEADER_PREFIX))
  return Object.fromEntries(entries.map(([key, value]) => [key.slice(HEADER_PREFIX.length).toLowerCase(), value]))
}

function getTlsFiles(properties: Properties): TlsFiles {
  // PyIceberg also takes a boolean, whether to verify. venn always verifies.
  const caFile = properties['ssl.cabundle']?.replace(/^(true|false)$/i, '')
  return {
    caFile: caFile || (isSigV4Enabled(properties) ? getAwsCaFile() : undefined),
    certFile: properties['ssl.client.cert'],
    keyFile: properties['ssl.client.key'],
  }
}

export class CatalogClient {
  private constructor(
    private readonly context: CatalogContext,
    private readonly tls: TlsFiles,
    private readonly customHeaders: OutgoingHttpHeaders,
    private readonly authenticate?: Authenticator,
  ) {}

  static async connect(
    context: CatalogContext,
    { protocol, catalogName }: CatalogLocation,
    properties: Properties & { readonly uri: string },
  ): Promise<CatalogClient> {
    const [tls, headers] = [getTlsFiles(properties), getCustomHeaders(properties)]
    const location = `${protocol}://${catalogName}`
    // A custom header may be a key for the catalog, so a token server on another origin does not get it.
    const isOwnTokenServer = URL.parse(properties['oauth2-server-uri'] ?? '')?.origin === new URL(properties.uri).origin
    const authContext = { ...context, signal: context.scheduler.signal, catalogName, location, properties, tls }
    return new CatalogClient(
      context,
      tls,
      headers,
      await createAuthenticator(authContext, isOwnTokenServer ? headers : {}),
    )
  }

  getJson<Json, Result>(request: CatalogRequest<Json, Result>): Promise<Result> {
    const { location, url, token } = request
    const authenticate = token ? createBearerAuthenticator(() => token) : this.authenticate
    return this.context.scheduler.runRequest(location.url, async (signal) => {
      const send = (authHeaders?: OutgoingHttpHeaders): Promise<string> => {
        const headers = { accept: 'application/json', ...this.customHeaders, ...request.headers, ...authHeaders }
        return this.getText({ url, headers, tls: this.tls, signal })
      }
      const text = await (authenticate?.(url, send) ?? send()).catch((error) => {
        const isRefusal = error instanceof RequestError && error.status && !error.isRetryable && !error.isFromProxy
        throw isRefusal ? new CatalogError(location.url, error, this.describeRefusal(request, error)) : error
      })
      try {
        return request.parse(parseExactJson(text))
      } catch {
        throw new RequestError(200, "the reply is not the JSON of the catalog's protocol")
      }
    })
  }

  private async getText(request: HttpRequest): Promise<string> {
    const response = await this.context.network.sendRequest(request)
    const text = await readBodyText(response)
    if (response.statusCode === 200) return text
    throw toResponseError(
      response,
      ERROR_TYPE.exec(text)?.[1] ?? /^[A-Za-z]{1,50}Exception/.exec(`${response.headers['x-amzn-errortype']}`)?.[0],
    )
  }

  private describeRefusal<Json, Result>(
    { location: { protocol, catalogName }, notFound }: CatalogRequest<Json, Result>,
    { status = 0, isAuthFailure, hasInvalidCredentials }: RequestError,
  ): readonly string[] {
    const catalog = `the catalog ${quoteString(catalogName)}`
    if (status === 404) return notFound
    if (status < 400)
      return [`${catalog} redirects, and venn does not follow with its credentials`, 'set uri to the final address']
    if (!isAuthFailure)
      return [
        `${catalog} rejected the request`,
        "check the name, the table's format, and the catalog's uri and warehouse",
      ]
    if (!this.authenticate && !this.customHeaders.authorization)
      return [`${catalog} needs credentials`, 'add token or credential to its settings, or rest.sigv4-enabled for AWS']
    if (status === 403 && !hasInvalidCredentials) return [`${catalog} refused access`, ACCESS_FIXES[protocol]]
    return [`${catalog} refused the credentials`, 'renew its token, or check its credential']
  }
}
