// Normalizes and validates the paths in a table's metadata.
import { sep } from 'node:path'
import { markPath } from '../api/redaction.ts'
import { canonicalizeUrl, hasScheme, isRemoteUrl, redactUrl } from '../io/remote/url.ts'
import { FormatError } from '../table/format-error.ts'

/** `C:\x`, `file:///C:/x`, and the intermediate forms that writers use. */
const DRIVE_PREFIX = /^(?:file:)?\/*([a-z]):[/\\]/i
const UNC_HOST = /^\/\/[^/]*/

function isWindows(): boolean {
  return sep !== '/'
}

/** Returns `path` in the form `C:/x`, or undefined if it is not on a Windows drive. */
export function parseDrivePath(path: string): string | undefined {
  const drive = DRIVE_PREFIX.exec(path)
  return drive ? `${drive[1].toUpperCase()}:/${path.slice(drive[0].length).replaceAll('\\', '/')}` : undefined
}

export function isAbsoluteLocation(path: string): boolean {
  return hasScheme(path) || path.startsWith('/') || (isWindows() && (DRIVE_PREFIX.test(path) || path.startsWith('\\')))
}

export function stripSchemeAndHost(path: string): string {
  return path.replace(/^\w{2,}:(\/\/[^/]*)?/, '')
}

/** On Windows, the host of a `file:` URI is a file server. */
function normalizeWindowsPath(path: string): string {
  const normalizedPath = path.replaceAll('\\', '/').replace(/^file:(\/\/(localhost)?(?=\/))?/i, '')
  return parseDrivePath(normalizedPath) ?? normalizedPath
}

/** Windows connects to a file server on any access to its UNC path. The `/??/` prefix also reaches servers. */
function isOnOtherServer(root: string, location: string): boolean {
  const [rootHost, locationHost] = [root, location].map((path) => UNC_HOST.exec(path)?.[0].toLowerCase())
  return isWindows() && (location.startsWith('/??/') || (locationHost !== undefined && locationHost !== rootHost))
}

export function normalizeLocation(path: string): string {
  if (isWindows() && (/^file:/i.test(path) || !hasScheme(path))) return normalizeWindowsPath(path)
  return /^file:/i.test(path) ? stripSchemeAndHost(path) : canonicalizeUrl(path)
}

/** Normalizes a `path` that is not relative to the table's `root`. Throws if the table may not reference it. */
export function resolveExternalPath(root: string, path: string): string {
  const location = normalizeLocation(path)
  // Metadata is untrusted: a remote table must not expose local files, and no table may contact an arbitrary server.
  const isAllowed = hasScheme(location)
    ? !/^https?:/i.test(location)
    : !isRemoteUrl(root) && !isOnOtherServer(root, location)
  if (isAllowed) return location
  const cause = `it names ${markPath(redactUrl(path))}, which is outside the table and not on S3, GCS or Azure`
  throw new FormatError(cause, 'read the table where it was written')
}

/** Returns the `root` for `resolveExternalPath` of a table that a catalog places at `location`. */
export function getCatalogTableRoot(location: string): string {
  // The catalog is no more trusted to name a file server than the table's metadata is.
  return isRemoteUrl(location) ? location : '/'
}
