// The read-only part of Iceberg's REST catalog protocol.
import { createInputError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import { buildUrl, type QueryParameters } from '../remote/network.ts'
import { readPages } from '../remote/paging.ts'
import { isSigV4Enabled } from './auth.ts'
import type { Catalog, CatalogProperties, CatalogTable, NamespaceListing, Properties, StorageGrant } from './catalog.ts'
import { CatalogClient, type CatalogContext, getCustomHeaders, ignoreStatuses, parseNamedItems } from './client.ts'
import { Renewable } from './renewable.ts'
import type { CatalogLocation } from './url.ts'

const CREDENTIALS_ENDPOINT = 'GET /v1/{prefix}/namespaces/{namespace}/tables/{table}/credentials'
const DELEGATION_HEADER = 'x-iceberg-access-delegation'
/** As a server's own, it is URL-encoded. */
const DEFAULT_NAMESPACE_SEPARATOR = '%1F'
const TABLE_NOT_FOUND = ['the catalog has no such table', 'check its name and namespace'] as const
const NAMESPACE_NOT_FOUND = ['the catalog has no such namespace', 'check its name'] as const

interface ConfigJson {
  defaults?: Properties
  overrides?: Properties
  endpoints?: string[] | null
}

interface GrantJson {
  config?: Properties | null
  'storage-credentials'?: StorageGrant['credentials'] | null
}

interface LoadTableJson extends GrantJson {
  metadata: object
  'metadata-location'?: string | null
  'read-restrictions'?: { 'required-row-filter'?: unknown; 'required-column-projections'?: unknown[] | null } | null
}

interface LoadedTable {
  readonly reply: LoadTableJson
  readonly grant: StorageGrant
}

interface ListingJson {
  namespaces?: string[][] | null
  'next-page-token'?: string | null
}

/** Another document must not pass for a config with no prefix, which could name the tables of another warehouse. */
function parseConfig(json: ConfigJson): ConfigJson {
  if (json.defaults || json.overrides) return json
  throw new TypeError('the config has neither defaults nor overrides')
}

function parseGrant({ config, 'storage-credentials': storageCredentials }: GrantJson): StorageGrant {
  const credentials = storageCredentials ?? []
  const expiryTimes = [config, ...credentials.map((credential) => credential.config)]
    .flatMap((properties) => Object.entries(properties ?? {}))
    .flatMap(([key, value]) => (key.includes('token-expires-at') && Number(value)) || [])
  return { config, credentials, expiresAtMs: Math.min(...expiryTimes) }
}

/** Returns what the catalog demands of a reader that venn does not do. */
function findUnmetDemand(reply: LoadTableJson, properties: Properties): string | undefined {
  const { 'required-row-filter': rowFilter, 'required-column-projections': masks } = reply['read-restrictions'] ?? {}
  if (masks?.length || !/^(null|true|\{"type":"true"\})$/.test(JSON.stringify(rowFilter ?? null)))
    return 'apply row filters or column masks (read-restrictions)'
  const planningMode = reply.config?.['scan-planning-mode'] ?? properties['scan-planning-mode']
  return planningMode?.toLowerCase() === 'server'
    ? 'let the server plan the scan (scan-planning-mode=server)'
    : undefined
}

export class IcebergRestCatalog implements Catalog {
  private readonly merged: Properties

  private constructor(
    private readonly client: CatalogClient,
    private readonly properties: CatalogProperties,
    private readonly hasCredentialsEndpoint: boolean,
  ) {
    this.merged = { ...properties.defaults, ...properties.user, ...properties.overrides }
  }

  static async connect(
    context: CatalogContext,
    location: CatalogLocation,
    user: Properties & { readonly uri: string },
  ): Promise<IcebergRestCatalog> {
    const authDefaults = { 'oauth2-server-uri': buildUrl(user.uri, '/v1/oauth/tokens').href, scope: 'catalog' }
    const client = await CatalogClient.connect(context, location, { ...authDefaults, ...user })
    const catalog = `the catalog ${quoteString(location.catalogName)}`
    // All tables share this request, so its errors name none of them.
    const url = `iceberg://${location.catalogName}`
    const { defaults, overrides, endpoints } = await client.getJson({
      location: { ...location, url },
      url: buildUrl(user.uri, '/v1/config', { warehouse: user.warehouse }),
      notFound: [
        `${catalog} has no such warehouse, or no Iceberg REST API at its uri`,
        'check both; the uri ends before /v1',
      ],
      parse: parseConfig,
    })
    const origin = URL.parse(overrides?.uri ?? user.uri)?.origin
    if (origin !== new URL(user.uri).origin)
      throw createInputError({
        file: url,
        cause: `${catalog} sends its clients to ${origin ?? 'an invalid address'}, and venn does not follow with its credentials`,
        fix: 'set uri to that server if you trust it',
      })
    const properties = { defaults: defaults ?? {}, user, overrides: overrides ?? {} }
    return new IcebergRestCatalog(client, properties, endpoints?.includes(CREDENTIALS_ENDPOINT) ?? false)
  }

  async loadTable(location: CatalogLocation): Promise<CatalogTable> {
    const { reply, grant: firstGrant } = await this.requestTable(location)
    const demand = findUnmetDemand(reply, this.merged)
    if (demand)
      throw createInputError({
        file: location.url,
        cause: `the catalog requires its readers to ${demand}, which venn does not do`,
        fix: 'use a principal that may read the whole table, or export it with an engine',
      })
    // A signed request has no room for a token.
    const token = isSigV4Enabled(this.properties.user) ? undefined : reply.config?.token
    return {
      state: { format: 'iceberg', metadata: reply.metadata, metadataLocation: reply['metadata-location'] },
      properties: this.properties,
      firstGrant,
      grants: new Renewable(() => this.renewGrant(location, token), firstGrant),
    }
  }

  async listNamespace(location: CatalogLocation): Promise<NamespaceListing> {
    const { names } = location
    const namespace = this.encodeNamespace(names)
    const tableNames = await this.listItems(location, `/namespaces/${namespace}/tables`, {}, (json) =>
      parseNamedItems(json, 'identifiers').map(({ name }) => name),
    )
    // Some servers have no nested namespaces, and reject or ignore `parent`.
    const parent = decodeURIComponent(namespace)
    const namespaces = await this.listItems(location, '/namespaces', { parent }, (json) => json.namespaces ?? []).catch(
      ignoreStatuses(400, 403, 404, 405, 406, 501),
    )
    const isChild = (levels: readonly string[]): boolean =>
      levels.length > names.length && names.every((name, index) => levels[index] === name)
    return {
      tableNames,
      otherNames: (namespaces ?? []).flatMap((levels) => (isChild(levels) ? levels[names.length] : [])),
    }
  }

  /** The prefix is inserted as the server sent it: it may hold slashes, or be encoded already. */
  private buildRouteUrl(path: string, parameters?: QueryParameters): URL {
    const { uri = '', prefix = '' } = this.merged
    return buildUrl(uri, `/v1/${prefix}`.replace(/\/+$/, '') + path, parameters)
  }

  private encodeNamespace(levels: readonly string[]): string {
    return levels.map(encodeURIComponent).join(this.merged['namespace-separator'] ?? DEFAULT_NAMESPACE_SEPARATOR)
  }

  private getTablePath({ names }: CatalogLocation): string {
    return `/namespaces/${this.encodeNamespace(names.slice(0, -1))}/tables/${encodeURIComponent(names.at(-1) as string)}`
  }

  private async requestTable(location: CatalogLocation): Promise<LoadedTable> {
    const sendRequest = (delegationHeaders: object, isRefused = false): Promise<LoadedTable> =>
      this.client.getJson({
        location,
        url: this.buildRouteUrl(this.getTablePath(location)),
        headers: { ...delegationHeaders, ...getCustomHeaders(this.merged) },
        notFound: TABLE_NOT_FOUND,
        parse: (reply: LoadTableJson) => {
          if (!reply.metadata) throw new TypeError('the reply has no metadata')
          return { reply, grant: { ...parseGrant(reply), isRefused } }
        },
      })
    // Polaris answers 400 if it has no credentials to vend, and 403 if the principal may read only the metadata.
    const table = await sendRequest({ [DELEGATION_HEADER]: 'vended-credentials' }).catch(ignoreStatuses(400, 403))
    return table ?? sendRequest({}, true)
  }

  /** The table's `token` may have expired with its credentials, and then only loading the table gives new ones. */
  private async renewGrant(location: CatalogLocation, token?: string): Promise<StorageGrant> {
    const request = {
      location,
      url: this.buildRouteUrl(`${this.getTablePath(location)}/credentials`),
      headers: getCustomHeaders(this.merged),
      token,
      notFound: TABLE_NOT_FOUND,
      parse: parseGrant,
    }
    const grant = this.hasCredentialsEndpoint
      ? await this.client.getJson(request).catch(ignoreStatuses(400, 401, 403, 419))
      : undefined
    return grant ?? (await this.requestTable(location)).grant
  }

  /** A server pages its reply only if it gets a `pageToken`, which is empty at first. */
  private async listItems<Item>(
    location: CatalogLocation,
    path: string,
    parameters: QueryParameters,
    parseItems: (json: ListingJson) => Item[],
  ): Promise<Item[]> {
    const pages = readPages(location.url, (pageToken = '') =>
      this.client.getJson({
        location,
        url: this.buildRouteUrl(path, { ...parameters, pageToken }),
        headers: getCustomHeaders(this.merged),
        notFound: NAMESPACE_NOT_FOUND,
        parse: (json: ListingJson) => ({ items: parseItems(json), nextPageToken: json['next-page-token'] }),
      }),
    )
    return (await Array.fromAsync(pages)).flatMap(({ items }) => items)
  }
}
