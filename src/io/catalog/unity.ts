// The read-only part of Unity Catalog's API for Delta tables.
import { createInputError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import type { NumberString } from '../exact-json.ts'
import { buildUrl } from '../remote/network.ts'
import { readPages } from '../remote/paging.ts'
import { isCloudUrl } from '../remote/url.ts'
import type {
  Catalog,
  CatalogTable,
  DeltaTableState,
  NamespaceListing,
  Properties,
  RatifiedCommits,
  StorageGrant,
} from './catalog.ts'
import { CatalogClient, type CatalogContext, ignoreStatuses, parseNamedItems } from './client.ts'
import { Renewable } from './renewable.ts'
import type { CatalogLocation } from './url.ts'

const API_PATH = '/api/2.1/unity-catalog'
const PROTOCOL_VERSION = '1.0'
const CATALOG_MANAGED_PROPERTY = 'delta.feature.catalogManaged'
/** The most that the API allows. */
const PAGE_SIZE = '50'
const STAGED_COMMIT_NAME = /^[\w.-]+\.json$/
const TABLE_NOT_FOUND = ['the catalog has no such table', 'check its catalog, schema and name'] as const
const NO_GRANT: StorageGrant = { credentials: [] }

interface LoadTableJson {
  metadata: { location: string; properties?: Properties | null }
  commits?: { version: NumberString; timestamp: NumberString; 'file-name': string; 'file-size': NumberString }[] | null
  'latest-table-version'?: NumberString | null
}

interface CredentialsJson {
  'storage-credentials': (StorageGrant['credentials'][number] & { 'expiration-time-ms'?: NumberString | null })[]
}

interface TableInfoJson {
  name: string
  data_source_format?: string | null
}

interface TablesJson {
  next_page_token?: string | null
}

function parseRatifiedCommits(json: LoadTableJson): RatifiedCommits {
  const latestVersion = Number(json['latest-table-version'] ?? Number.NaN)
  const stagedCommits = (json.commits ?? []).map((commit) => ({
    version: Number(commit.version),
    fileName: commit['file-name'],
    size: Number(commit['file-size']),
    timestampMs: Number(commit.timestamp),
  }))
  const areCommitsValid = stagedCommits.every(
    ({ version, fileName }) => version <= latestVersion && STAGED_COMMIT_NAME.test(fileName),
  )
  if (!(latestVersion >= 0 && areCommitsValid)) throw new RangeError('latest-table-version or a commit is invalid')
  return { latestVersion, stagedCommits }
}

function parseTableState(json: LoadTableJson): DeltaTableState {
  const { location, properties } = json.metadata
  const isCatalogManaged = properties?.[CATALOG_MANAGED_PROPERTY] !== undefined
  return {
    format: 'delta',
    location: location.replace(/\/*$/, '/'),
    ratified: isCatalogManaged ? parseRatifiedCommits(json) : undefined,
  }
}

function parseGrant({ 'storage-credentials': credentials }: CredentialsJson): StorageGrant {
  const expiryTimes = credentials.flatMap((credential) => Number(credential['expiration-time-ms']) || [])
  return { credentials, expiresAtMs: Math.min(...expiryTimes) }
}

export class UnityCatalog implements Catalog {
  /** By the name of one of the server's catalogs. */
  private readonly negotiations = new Map<string, Promise<void>>()

  private constructor(
    private readonly client: CatalogClient,
    private readonly baseUrl: string,
    private readonly user: Properties,
  ) {}

  /** The `uri` may be the server's address, or that of any API of Unity Catalog on it. */
  static async connect(
    context: CatalogContext,
    location: CatalogLocation,
    user: Properties & { readonly uri: string },
  ): Promise<UnityCatalog> {
    const [serverUrl] = user.uri.split(API_PATH)
    const authDefaults = { 'oauth2-server-uri': buildUrl(serverUrl, '/oidc/v1/token').href, scope: 'all-apis' }
    const client = await CatalogClient.connect(context, location, { ...authDefaults, ...user })
    return new UnityCatalog(client, buildUrl(serverUrl, API_PATH).href, user)
  }

  async loadTable(location: CatalogLocation): Promise<CatalogTable> {
    const { client, baseUrl, user } = this
    await this.negotiations.getOrInsertComputed(location.names[0], () => this.negotiateVersion(location))
    const [catalog, schema, table] = location.names.map(encodeURIComponent)
    const path = `/delta/v1/catalogs/${catalog}/schemas/${schema}/tables/${table}`
    const request = { location, notFound: TABLE_NOT_FOUND }
    const state = await client.getJson({ ...request, url: buildUrl(baseUrl, path), parse: parseTableState })
    const grantUrl = buildUrl(baseUrl, `${path}/credentials`, { operation: 'READ' })
    // A server that has no credentials for the bucket answers 400, and then the user's own may do.
    const requestGrant = async (): Promise<StorageGrant> =>
      (await client.getJson({ ...request, url: grantUrl, parse: parseGrant }).catch(ignoreStatuses(400, 404, 501))) ?? {
        ...NO_GRANT,
        isRefused: true,
      }
    const firstGrant = isCloudUrl(state.location) ? await requestGrant() : NO_GRANT
    return { state, properties: { user }, firstGrant, grants: new Renewable(requestGrant, firstGrant) }
  }

  /** The Delta API has no route for this. */
  async listNamespace(location: CatalogLocation): Promise<NamespaceListing> {
    const [catalog_name, schema_name] = location.names
    const pages = readPages(location.url, (page_token) =>
      this.client.getJson({
        location,
        url: buildUrl(this.baseUrl, '/tables', { catalog_name, schema_name, max_results: PAGE_SIZE, page_token }),
        notFound: ['the catalog has no such schema', 'check its catalog and name'],
        parse: (json: TablesJson) => ({
          tables: parseNamedItems<TableInfoJson>(json, 'tables'),
          nextPageToken: json.next_page_token,
        }),
      }),
    )
    const tables = (await Array.fromAsync(pages)).flatMap((page) => page.tables)
    const listNames = (isDelta: boolean): string[] =>
      tables.flatMap(({ name, data_source_format: format }) => ((format === 'DELTA') === isDelta ? name : []))
    return { tableNames: listNames(true), otherNames: listNames(false) }
  }

  private async negotiateVersion({ protocol, catalogName, ...location }: CatalogLocation): Promise<void> {
    const [catalog] = location.names
    // All tables of `catalog` share this request, so its errors name none of them.
    const url = `${protocol}://${catalogName}/${catalog}`
    const version = await this.client.getJson({
      location: { ...location, protocol, catalogName, url },
      url: buildUrl(this.baseUrl, '/delta/v1/config', { catalog, 'protocol-versions': PROTOCOL_VERSION }),
      notFound: [
        `the server has no catalog ${quoteString(catalog)}, or no Delta API`,
        'check the name and the host; an older server may offer the table through iceberg://, or by its path',
      ],
      parse: (json: { 'protocol-version': string }) => json['protocol-version'].trim(),
    })
    if (version.split('.')[0] === PROTOCOL_VERSION.split('.')[0]) return
    const cause = `the server speaks version ${quoteString(version)} of the Delta API, and venn only ${PROTOCOL_VERSION}`
    throw createInputError({ file: url, cause, fix: 'export the table to Parquet files, and compare those' })
  }
}
