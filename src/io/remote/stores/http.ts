// Bodies are stored undecoded, so a gzip-encoded one is verified like any gzip file.
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import { formatBasicAuthorization, type Network, toResponseError } from '../network.ts'
import {
  formatRangeHeader,
  type GetObjectRequest,
  type GetObjectResponse,
  type ListingPage,
  type ObjectStore,
} from '../object-store.ts'
import { RequestError } from '../request-error.ts'

const MAX_REDIRECT_COUNT = 10
const OK = 200
const PARTIAL_CONTENT = 206
const NOT_IMPLEMENTED = 501
const REDIRECT_STATUSES = [301, 302, 303, 307, 308]

/** Throws unless `response` has the object or a range of it. */
export function toObjectResponse(response: IncomingMessage, versionHeader: string): GetObjectResponse {
  const { statusCode, headers } = response
  if (statusCode !== OK && statusCode !== PARTIAL_CONTENT) throw toResponseError(response)
  return {
    contentRange: statusCode === PARTIAL_CONTENT ? (headers['content-range'] ?? '') : undefined,
    contentLength: headers['content-length'] === undefined ? undefined : Number(headers['content-length']),
    version: headers[versionHeader] as string | undefined,
    lastModified: headers['last-modified'],
    body: response,
  }
}

/** Node would reject a password with an unescaped `%`. */
async function getUserInfoHeaders({ username, password }: URL): Promise<OutgoingHttpHeaders> {
  if (!username && !password) return {}
  const userInfo = (await import('node:querystring')).unescape(`${username}:${password}`)
  return { authorization: formatBasicAuthorization(userInfo) }
}

export class HttpStore implements ObjectStore {
  constructor(private readonly network: Network) {}

  async getObject({ location, extent, version, signal }: GetObjectRequest): Promise<GetObjectResponse> {
    // A weak ETag never satisfies `If-Match`.
    const headers = {
      'accept-encoding': 'identity',
      ...(version && !version.startsWith('W/') && { 'if-match': version }),
    }
    let response = await this.followRedirects(location, { ...headers, range: formatRangeHeader(extent) }, signal)
    // Range requests need the object's size, so without it the whole object is requested.
    if (response.statusCode === PARTIAL_CONTENT && response.headers['content-range']?.endsWith('/*')) {
      response.destroy()
      response = await this.followRedirects(location, headers, signal)
    }
    if (!/^(identity|(x-)?gzip|zstd)$/i.test(response.headers['content-encoding'] ?? 'identity'))
      throw toResponseError(response, 'an unknown Content-Encoding')
    return toObjectResponse(response, 'etag')
  }

  listPage(): Promise<ListingPage> {
    return Promise.reject(new RequestError(NOT_IMPLEMENTED, 'HTTP has no listings'))
  }

  /** Forwards the URL's credentials only to the same origin. */
  private async followRedirects(
    location: string,
    baseHeaders: OutgoingHttpHeaders,
    signal: AbortSignal,
  ): Promise<IncomingMessage> {
    let url = new URL(location)
    for (let redirectCount = 0; redirectCount <= MAX_REDIRECT_COUNT; redirectCount++) {
      const response = await this.network.sendRequest({
        url: Object.assign(new URL(url), { username: '', password: '' }),
        headers: { ...baseHeaders, ...(await getUserInfoHeaders(url)) },
        signal,
      })
      if (!REDIRECT_STATUSES.includes(response.statusCode as number) || !response.headers.location) return response
      response.destroy()
      const nextUrl = new URL(response.headers.location, url)
      url =
        nextUrl.origin === url.origin
          ? Object.assign(nextUrl, { username: url.username, password: url.password })
          : nextUrl
    }
    throw new RequestError(undefined, 'too many redirects')
  }
}
