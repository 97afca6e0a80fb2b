// OAuth2's client-credentials grant (RFC 6749, section 4.4).
import { createInputError } from '../../api/errors.ts'
import {
  formatQuery,
  type HttpRequest,
  type Network,
  type QueryParameters,
  readBodyText,
  toResponseError,
} from '../remote/network.ts'
import { RequestError } from '../remote/request-error.ts'

/** Any other text of the reply could be an echo of the secret. */
const ERROR_CODE = /\b(invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type|access_denied)\b/

export interface BearerToken {
  readonly token: string
  readonly expiresAtMs?: number
}

function parseToken(text: string): BearerToken {
  try {
    const { access_token: token, expires_in: lifetimeSeconds } = JSON.parse(text)
    if (token && typeof token === 'string')
      return { token, expiresAtMs: Date.now() + 1000 * lifetimeSeconds || undefined }
  } catch {
    // Invalid JSON gets the same error as a missing field.
  }
  throw new RequestError(200, "the token server's reply has no access_token")
}

/** `location` is for the error message. */
export async function requestToken(
  network: Network,
  location: string,
  request: Omit<HttpRequest, 'body'>,
  form: QueryParameters,
): Promise<BearerToken> {
  const response = await network.sendRequest({
    ...request,
    headers: { ...request.headers, accept: 'application/json', 'content-type': 'application/x-www-form-urlencoded' },
    body: formatQuery({ grant_type: 'client_credentials', ...form }),
  })
  const text = await readBodyText(response)
  if (response.statusCode === 200) return parseToken(text)
  const error = toResponseError(response, ERROR_CODE.exec(text)?.[0])
  if (error.isRetryable || error.isFromProxy) throw error
  throw createInputError({
    file: location,
    cause: `${request.url.origin}${request.url.pathname} gave no token (${error.message})`,
    fix: "check the catalog's credential, scope and oauth2-server-uri",
  })
}
