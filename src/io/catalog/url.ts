// `iceberg://CATALOG/namespace.table` and `unity://CATALOG/catalog.schema.table`. A dot within a name is `%2E`.
import { createUsageError, type VennError } from '../../api/errors.ts'
import { redactUrl } from '../remote/url.ts'

const CATALOG_URL = /^(iceberg|unity):\/\/([^/@:?#]+)\/([^/?#]+)\/?(#[^?]*)?$/is
const RESERVED_CHARACTER = /[%./?#]/g
const PATH_FORMS = {
  iceberg: { table: 'namespace.table', namespace: 'namespace' },
  unity: { table: 'catalog.schema.table', namespace: 'catalog.schema' },
}

export interface CatalogLocation {
  /** Without `suffix`. */
  readonly url: string
  readonly protocol: keyof typeof PATH_FORMS
  readonly catalogName: string
  /** The levels of the namespace, and then any table's name. */
  readonly names: readonly string[]
  /** A `#ref`, or empty. */
  readonly suffix: string
}

function createFormError(location: string, subject: 'table' | 'namespace'): VennError {
  const protocol = /^unity/i.test(location) ? 'unity' : 'iceberg'
  return createUsageError(
    `${redactUrl(location)} is not of the form ${protocol}://CATALOG/${PATH_FORMS[protocol][subject]}`,
    subject === 'table'
      ? 'CATALOG is a name in your settings, not a host; venn tables compares whole namespaces'
      : 'CATALOG is a name in your settings, not a host',
  )
}

export function parseCatalogUrl(location: string, subject: 'table' | 'namespace'): CatalogLocation {
  const [, scheme, catalogName, path, suffix = ''] = CATALOG_URL.exec(location) ?? []
  if (!scheme) throw createFormError(location, subject)
  const protocol = scheme.toLowerCase() as CatalogLocation['protocol']
  const names = path
    .split('.')
    .map((name) => name.replace(/%[2-7][\da-f]/gi, (sequence) => decodeURIComponent(sequence)))
  const minCount = PATH_FORMS[protocol][subject].split('.').length
  // Only Iceberg's namespaces nest.
  if (names.includes('') || names.length < minCount || (protocol === 'unity' && names.length > minCount))
    throw createFormError(location, subject)
  return { url: `${protocol}://${catalogName}/${path}`, protocol, catalogName, names, suffix }
}

/** Returns the URL of a table in the namespace `namespaceUrl`, with the namespace's `#ref`. */
export function joinTableUrl(namespaceUrl: string, tableName: string): string {
  const { url, suffix } = parseCatalogUrl(namespaceUrl, 'namespace')
  const escapedName = tableName.replace(RESERVED_CHARACTER, (character) => `%${character.charCodeAt(0).toString(16)}`)
  return `${url}.${escapedName}${suffix}`
}
