// A failed request, and the message that it becomes once it is not retried.
import { createFileChangedError, createInputError, VennError } from '../../api/errors.ts'
import { getCloud, isCatalogUrl, redactUrl } from './url.ts'

/** A request that fails with status 200 had an invalid body. */
const RETRYABLE_STATUSES = [200, 408, 429, 500, 502, 503, 504]
const RETRYABLE_CODE = /^(ECONN(RESET|ABORTED|REFUSED)|EPIPE|ETIMEDOUT|EAI_AGAIN|TimeoutError|RequestTimeout)/
const INVALID_CREDENTIALS_CODE =
  /^(ExpiredToken|InvalidToken|TokenRefreshRequired|InvalidAccessKeyId|SignatureDoesNotMatch|InvalidAuthenticationInfo|InvalidCredentials|InvalidSignature|UnrecognizedClient)(Exception)?$/
const UNTRUSTED_CERTIFICATE_CODE = /SELF_SIGNED|^UNABLE_TO_(GET_ISSUER|VERIFY)|^CERT_(UNTRUSTED|SIGNATURE_FAILURE)/
const TLS_CODE = /^(ERR_(TLS|SSL)_|CERT_|EPROTO$)/
const PROXY_CODE = 'ERR_PROXY_TUNNEL'
const ACCESS_CONDITIONS = {
  s3: 'the credentials allow s3:GetObject and s3:ListBucket; a requester-pays bucket needs --requester-pays',
  gcs: 'the credentials allow storage.objects.get and storage.objects.list',
  azure: 'the identity has the role Storage Blob Data Reader, or the key or SAS is valid and allows read and list',
  http: 'its signature has not expired',
}

/** Contains only an HTTP status and an error code, since a library's or a server's message may quote a secret. */
export class RequestError extends Error {
  /** `retryAfter` is the header of that name. */
  constructor(
    readonly status?: number,
    readonly code?: string,
    private readonly retryAfter = '',
  ) {
    super([status && `status ${status}`, code].filter(Boolean).join(', '))
  }

  get isRetryable(): boolean {
    return RETRYABLE_STATUSES.includes(this.status ?? 0) || RETRYABLE_CODE.test(this.code ?? '')
  }

  get isFromProxy(): boolean {
    return this.code === PROXY_CODE || this.status === 407
  }

  get hasInvalidCredentials(): boolean {
    return INVALID_CREDENTIALS_CODE.test(this.code ?? '')
  }

  /** Whether new credentials could help. Servers do not agree on how to report expired ones. */
  get isAuthFailure(): boolean {
    return !this.isFromProxy && ([401, 403, 419].includes(this.status ?? 0) || this.hasInvalidCredentials)
  }

  /** The delay that the server asks for, as seconds or as a date. 0 if it asks for none. */
  get retryAfterMs(): number {
    const { retryAfter } = this
    return (/^[\d.]+$/.test(retryAfter) ? 1000 * Number(retryAfter) : Date.parse(retryAfter) - Date.now()) || 0
  }
}

export function toRequestError(error: unknown, status?: number, retryAfter?: string): RequestError {
  if (error instanceof RequestError) return error
  const { code, name, cause, statusCode } = error as NodeJS.ErrnoException & { statusCode?: number }
  if (cause instanceof Error) return toRequestError(cause, status, retryAfter)
  const errorCode = [code, name].find(
    (candidate) => typeof candidate === 'string' && /^\w{1,60}$/.test(candidate) && candidate !== 'Unknown',
  )
  return new RequestError(status ?? statusCode, errorCode, retryAfter)
}

/** The object is missing, or access to it is denied: without `s3:ListBucket`, S3 does not distinguish the two. */
export class ObjectNotFoundError extends VennError {
  isAccessDenied = false
}

export function catchNotFound(error: unknown): ObjectNotFoundError {
  if (error instanceof ObjectNotFoundError) return error
  throw error
}

/** Returns the cause and the fix of a failure that did not reach the server. */
function describeConnectionFailure(location: string, { isFromProxy, code = '' }: RequestError): string[] | undefined {
  const caSetting = isCatalogUrl(location)
    ? "the catalog's ssl.cabundle"
    : getCloud(location) === 's3'
      ? 'AWS_CA_BUNDLE'
      : 'NODE_EXTRA_CA_CERTS'
  if (isFromProxy)
    return ['the proxy refused the request', 'check HTTPS_PROXY and its password, or add the host to NO_PROXY']
  if (UNTRUSTED_CERTIFICATE_CODE.test(code))
    return ["the server's certificate is not trusted", `set ${caSetting} to the PEM file of its authority`]
  if (code === 'ERR_INVALID_CHAR')
    return ['a token or a header has a character that HTTP does not allow', 'remove any line break from it']
  if (TLS_CODE.test(code))
    return ['the TLS connection failed', "check the server's name and certificate, and that its port speaks https"]
  return undefined
}

/** Returns the cause and the fix of a store's refusal, other than for a missing object or permission. */
function describeRefusal({ code, hasInvalidCredentials }: RequestError): string[] | undefined {
  if (hasInvalidCredentials) return ['the credentials were refused', 'renew them, or choose another profile']
  if (code === 'InvalidObjectState' || code === 'BlobArchived') return ['the object is archived', 'restore it first']
  if (code === 'UserProjectMissing') return ['the bucket bills its readers', 'give --requester-pays']
  return undefined
}

/** Returns the error for a request to `location` whose last of `attemptCount` attempts ended in `error`. */
export function toInputError(location: string, error: RequestError, attemptCount: number): VennError {
  const { status, code = '', message, retryAfterMs } = error
  const file = redactUrl(location)
  const isAccessDenied = status === 401 || status === 403
  const createNotFoundError = (reason: string, fix: string): VennError =>
    Object.assign(new ObjectNotFoundError({ code: 'input', file, cause: `${reason} (${message})`, fix }), {
      isAccessDenied,
    })
  const [reason, fix] = describeConnectionFailure(location, error) ?? describeRefusal(error) ?? []
  if (reason) return createInputError({ file, cause: `${reason} (${message})`, fix })
  if (status === 412) return createFileChangedError(file)
  if (status === 404) {
    const subject = code === 'NoSuchBucket' ? 'bucket' : code === 'ContainerNotFound' ? 'container' : 'object'
    return createNotFoundError(`there is no such ${subject}`, 'check the address')
  }
  if (status === 501) return createNotFoundError('the server cannot do this', 'name a single file')
  if (isAccessDenied) {
    const accessCondition = ACCESS_CONDITIONS[getCloud(location) ?? 'http']
    return createNotFoundError('access was refused', `check the address, and that ${accessCondition}`)
  }
  const cause = `the request failed${attemptCount > 1 ? ` ${attemptCount} times` : ''} (${message})`
  if (status === 429 || retryAfterMs > 0) {
    const delayText = retryAfterMs > 0 ? `in ${Math.ceil(retryAfterMs / 1000)} s` : 'later'
    return createInputError({ file, cause, fix: `the server is overloaded or limits requests: run again ${delayText}` })
  }
  const target = isCatalogUrl(location) ? "the catalog's uri" : 'the address, the endpoint'
  return createInputError({ file, cause, fix: `check ${target}, the network and any proxy, and run again` })
}
