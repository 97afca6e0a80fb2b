// Derives the endpoint and the credentials of each file of a catalog's table.
import { createInputError, type VennError } from '../../api/errors.ts'
import type { StoreOptions } from '../../api/options.ts'
import type { StoreAccess, StoreSettings } from '../remote/object-store.ts'
import { getStoreId, StorePool } from '../remote/store-pool.ts'
import { canonicalizeUrl, getCloud, isHttpUrl, parseCloudUrl } from '../remote/url.ts'
import type { CatalogTable, Properties, StorageGrant } from './catalog.ts'
import { isEnabled } from './settings.ts'

/** What one set of properties says about one location. A credential is never combined from two sets. */
interface StoreLayer {
  readonly address: Pick<StoreSettings, 'endpointUrl' | 'region' | 'isPathStyle'>
  readonly credential: StoreSettings
}

interface TableStoreSettings extends StoreSettings {
  readonly isVended?: boolean
  readonly needsRemoteSigning?: boolean
}

export function parseAccessKey(properties: Properties, prefix: 's3' | 'client'): StoreSettings['accessKey'] {
  const [accessKeyId, secretAccessKey, sessionToken] = ['access-key-id', 'secret-access-key', 'session-token'].map(
    (name) => properties[`${prefix}.${name}`] || undefined,
  )
  return accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined
}

function parseS3Layer(properties: Properties): StoreLayer {
  const pathStyle = properties['s3.path-style-access']
  return {
    address: {
      endpointUrl: properties['s3.endpoint'],
      region: properties['s3.region'] ?? properties['client.region'],
      isPathStyle: isEnabled(properties['s3.force-virtual-addressing'])
        ? false
        : pathStyle
          ? isEnabled(pathStyle)
          : undefined,
    },
    credential: {
      accessKey: parseAccessKey(properties, 's3') ?? parseAccessKey(properties, 'client'),
      noSignRequest: isEnabled(properties['s3.anonymous']),
    },
  }
}

/** A key may end in the account's host or in its name. */
function parseAzureLayer(properties: Properties, location: string): StoreLayer {
  const host = parseCloudUrl(location).bucket.split('@')[1] ?? ''
  const suffixes = [host, host.replace('.dfs.', '.blob.'), host.split('.')[0]].map((suffix) => `.${suffix}`)
  const isOtherAccount = host !== '' && !suffixes.includes(`.${properties['adls.account-name'] ?? host}`)
  const getProperty = (name: string): string | undefined =>
    [...suffixes, ...(isOtherAccount ? [] : [''])].map((suffix) => properties[name + suffix]).find(Boolean)
  // Iceberg's Java library takes an endpoint under this name.
  const connection = getProperty('adls.connection-string')
  const isEndpoint = isHttpUrl(connection ?? '')
  return {
    address: { endpointUrl: isEndpoint ? connection : undefined },
    credential: {
      sasToken: getProperty('adls.sas-token') ?? properties['azure.sas-token'],
      accountKey: getProperty('adls.account-key'),
      bearerToken: properties['adls.token'],
      connectionString: isEndpoint ? undefined : connection,
      noSignRequest: isEnabled(properties['adls.anon']),
    },
  }
}

function parseLayer(properties: Properties, location: string): StoreLayer {
  if (getCloud(location) === 's3') return parseS3Layer(properties)
  if (getCloud(location) === 'azure') return parseAzureLayer(properties, location)
  return {
    address: { endpointUrl: properties['gcs.service.host'] },
    credential: { bearerToken: properties['gcs.oauth2.token'] ?? properties['gcs.oauth-token'] },
  }
}

function listGrantProperties({ config, credentials }: StorageGrant, location: string): Properties[] {
  const matches = credentials.filter(({ prefix }) =>
    [prefix, canonicalizeUrl(prefix)].some((text) => location.startsWith(text)),
  )
  return [config ?? {}, matches.sort((a, b) => b.prefix.length - a.prefix.length)[0]?.config ?? {}]
}

/** A renewal may repeat only the credentials, so the first grant stays below `grant`. */
function resolveSettings(
  { properties: { defaults = {}, user, overrides = {} }, firstGrant }: CatalogTable,
  grant: StorageGrant,
  options: StoreOptions,
  location: string,
): TableStoreSettings {
  const grantSources = [firstGrant, grant].flatMap((item) => listGrantProperties(item, location))
  const sources = [defaults, user, overrides, ...grantSources]
  const layers = sources.map((source) => ({ ...parseLayer(source, location), isFromServer: source !== user }))
  const findLayer = (name: keyof StoreLayer['address']): (typeof layers)[number] | undefined =>
    layers.findLast(({ address }) => (address[name] ?? '') !== '')
  const hasCredentialOption = Boolean(options.profile || options.credentialsFile || options.noSignRequest)
  // An option replaces the user's keys in the catalog's settings, but not those that the catalog vends.
  const credentialLayer = layers.findLast(
    ({ credential, isFromServer }) => Object.values(credential).some(Boolean) && (isFromServer || !hasCredentialOption),
  )
  const isVended = credentialLayer?.isFromServer
  const isS3 = getCloud(location) === 's3'
  const endpointUrl = findLayer('endpointUrl')?.address.endpointUrl
  const isServerEndpoint = endpointUrl !== undefined && endpointUrl !== parseLayer(user, location).address.endpointUrl
  const { bearerToken, sasToken, accountKey } = credentialLayer?.credential ?? {}
  const hasVendedSecret = isVended && Boolean(bearerToken || sasToken || accountKey)
  const profile = options.profile ?? (isS3 ? (user['s3.profile-name'] ?? user['client.profile-name']) : undefined)
  const hasOwnAccess = credentialLayer || profile || hasCredentialOption
  return {
    ...options,
    profile,
    endpointUrl: options.endpointUrl ?? endpointUrl,
    region: findLayer('region')?.address.region,
    isPathStyle: options.endpointUrl ? undefined : findLayer('isPathStyle')?.address.isPathStyle,
    ...(credentialLayer && { noSignRequest: false, ...credentialLayer.credential }),
    // Unlike an S3 signature, the user's own token could be used again by a host that the server names.
    ...(!isS3 && isServerEndpoint && !hasVendedSecret && { noSignRequest: true }),
    isVended,
    needsRemoteSigning:
      isS3 && !hasOwnAccess && sources.some((source) => isEnabled(source['s3.remote-signing-enabled'])),
  }
}

/** Throws if `location` must not or cannot be read with `settings`. */
function validateSettings(
  tableUrl: string,
  location: string,
  settings: TableStoreSettings,
  options: StoreOptions,
): void {
  const createError = (cause: string, fix: string): VennError => createInputError({ file: tableUrl, cause, fix })
  if (settings.needsRemoteSigning)
    throw createError(
      'the catalog offers only remote signing, which venn does not do',
      'let the catalog vend credentials, or give your own with --profile or s3.access-key-id',
    )
  // The option may be meant for S3 on the other side, whose server must not get this cloud's token.
  if (options.endpointUrl && getCloud(location) !== 's3')
    throw createError(
      'for a table in a catalog, --endpoint-url is for S3, and this table is not there',
      "set gcs.service.host or adls.connection-string in the catalog's settings, and give the flag only for the other side",
    )
  if (settings.endpointUrl && !isHttpUrl(settings.endpointUrl))
    throw createError(
      'the endpoint that the catalog or its settings name does not start with http:// or https://',
      'correct it, or give --endpoint-url',
    )
}

/** `sharedPool` serves the locations for which the catalog vends no credentials. */
export function createTableAccess(
  tableUrl: string,
  table: CatalogTable,
  options: StoreOptions,
  sharedPool: StorePool,
): StoreAccess {
  const poolsByGrant = new WeakMap<StorageGrant, StorePool>()
  return {
    getStoreId: (location) => getStoreId(resolveSettings(table, table.firstGrant, options, canonicalizeUrl(location))),
    withStore: (location, request) =>
      table.grants.withValue(async (grant) => {
        const settings = resolveSettings(table, grant, options, canonicalizeUrl(location))
        validateSettings(tableUrl, location, settings, options)
        const pool = settings.isVended
          ? poolsByGrant.getOrInsertComputed(grant, () => new StorePool(sharedPool.network))
          : sharedPool
        return request(await pool.getStore(location, settings))
      }),
  }
}
