// URLs are parsed with regular expressions, because `URL` escapes spaces, resolves `..` and ends a key at `#` or `?`.
import { createInputError, createUsageError, type VennError } from '../../api/errors.ts'

export type Cloud = 's3' | 'gcs' | 'azure'

const CLOUD_SCHEME = /^(?:(s3[an]?)|(gc?s)|abfss?|wasbs?|az|azure):\/\//i
const HTTP_SCHEME = /^https?:\/\//i
const CATALOG_SCHEME = /^(iceberg|unity):\/\//i
/** The part before the `@` is a container, not a user. */
const AZURE_AUTHORITY = /^(?:abfss?|wasbs?|az|azure):\/\/([\w$-]+@[\w.-]+)(?=\/|$)/i
/** A password may contain any character, so it extends to the last `@`, unless it could be a port number. */
const USER_INFO = /^(\s*\w+:\/+)([^/:]*:(?!\d*([/?#]|$)).*@|[^/?#]*@)/s
/** In an object's key, a bare `?` is a wildcard. */
const SIGNED_QUERY = /\?(?=[^/]*(signature|credential|token|secret)[^/=]*=|(.*&)?sig=).*/is
const URL_FORMS: Record<Cloud, string> = {
  s3: 's3://bucket/key',
  gcs: 'gs://bucket/name',
  azure: 'abfss://container@account.dfs.core.windows.net/path or az://container/path',
}

/** Also accepts a malformed URL, since it must be redacted too. A one-letter scheme is a Windows drive. */
export function hasScheme(location: string): boolean {
  return /^\s*\w{2,}:\//.test(location)
}

export function getCloud(location: string): Cloud | undefined {
  const scheme = CLOUD_SCHEME.exec(location)
  return scheme ? (scheme[1] ? 's3' : scheme[2] ? 'gcs' : 'azure') : undefined
}

export function isCloudUrl(location: string): boolean {
  return CLOUD_SCHEME.test(location)
}

export function isHttpUrl(location: string): boolean {
  return HTTP_SCHEME.test(location)
}

/** Whether `location` names an object or a directory that is not local. */
export function isRemoteUrl(location: string): boolean {
  return isCloudUrl(location) || isHttpUrl(location)
}

export function isCatalogUrl(location: string): boolean {
  return CATALOG_SCHEME.test(location)
}

/** Adds `scheme` to an `address` such as `host:8080`. An empty one stays empty. */
export function addDefaultScheme(address: string, scheme: 'http' | 'https'): string {
  return address.replace(/^(?!$|\w+:\/\/)/, `${scheme}://`)
}

/** Replaces the synonyms of a scheme, and Azure's Blob host, so that each object has one URL. */
export function canonicalizeUrl(location: string): string {
  const cloud = getCloud(location)
  if (!cloud) return location
  if (AZURE_AUTHORITY.test(location))
    return location.replace(AZURE_AUTHORITY, (_, authority) => `abfss://${authority.replace('.blob.', '.dfs.')}`)
  return location.replace(CLOUD_SCHEME, { s3: 's3://', gcs: 'gs://', azure: 'az://' }[cloud])
}

/** Removes the user info, query and fragment, which may contain secrets. A table's `#ref` stays. */
export function redactUrl(location: string): string {
  if (!hasScheme(location)) return location
  const queryPattern = isCloudUrl(location) ? SIGNED_QUERY : isCatalogUrl(location) ? /\?.*/s : /[?#].*/s
  return (AZURE_AUTHORITY.test(location) ? location : location.replace(USER_INFO, '$1')).replace(queryPattern, '')
}

/** In Azure, `bucket` is `container` or `container@host`. */
export function parseCloudUrl(location: string): { bucket: string; key: string } {
  const [, bucket, key] = /^([^/]*)\/?(.*)$/s.exec(location.replace(CLOUD_SCHEME, '')) as string[]
  const cloud = getCloud(location) as Cloud
  const lacksContainer = cloud === 'azure' && /^[^@]*\./.test(bucket)
  if (bucket !== '' && !lacksContainer && redactUrl(location) === location) return { bucket, key }
  throw createUsageError(
    `${redactUrl(location)} is not of the form ${URL_FORMS[cloud]}`,
    'give credentials in the environment or a profile, and a signed address as https://',
  )
}

export function createUnknownSchemeError(location: string): VennError {
  return createInputError({
    file: redactUrl(location),
    cause: 'venn cannot read from an address of this kind',
    fix: 'give a local path, s3://, gs://, abfss://, https://, iceberg:// or unity://',
  })
}
