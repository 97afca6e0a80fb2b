import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { CREDENTIALS_ENDPOINT, DEFAULT_PREFIX } from '../../../fixtures/catalog/iceberg.ts'
import { CATALOG_TOKEN, CLIENT_ID, CLIENT_SECRET, SIGNING_KEY } from '../../../fixtures/catalog/server.ts'
import { runVennAsync } from '../../../fixtures/cli.ts'
import { PLANTED_DIFF, writePlantedIceberg } from '../../../fixtures/lake/planted.ts'
import { GCS_TOKEN } from '../../../fixtures/remote/gcs.ts'
import { CLOUDS, SECRET_PATTERN, startLakehouse, vendCredentials } from '../../../fixtures/remote/lakehouse.ts'
import { SECRET } from '../../../fixtures/remote/s3.ts'
import { createScratchPath, writeScratchFile } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { diff, diffTables, history } from '../../index.ts'

const lake = await startLakehouse()
const { iceberg: catalog, s3, gcs, azure } = lake
const firstTables = [...catalog.tables]
const localTable = await writePlantedIceberg()
afterAll(() => lake.close())
beforeEach(() => {
  lake.reset()
  vi.unstubAllEnvs()
  // The store rejects the keys of the environment.
  for (const [name, value] of Object.entries({ ...lake.env, AWS_ACCESS_KEY_ID: 'ambient' })) vi.stubEnv(name, value)
  Object.assign(catalog, {
    config: { defaults: {}, overrides: { prefix: DEFAULT_PREFIX } },
    tokenLifetimeSeconds: 3600,
  })
  catalog.tables.splice(0, Infinity, ...firstTables)
  catalog.tokenForms.length = 0
})
afterEach(() => expect(catalog.violations.splice(0)).toEqual([]))

const KEY = { key: 'order_id' }
const ORDERS = 'iceberg://prod/s3.orders'
const diffLastCommit = (url = ORDERS, options = {}) => diff(`${url}#~1`, url, { ...KEY, ...options })
const withSettings = (settings) => ({ catalogs: { prod: { uri: catalog.uri, ...settings } } })
const listPaths = ({ requests }) => requests.map(({ path }) => path)
const getSessionTokens = () => new Set(s3.requests.map(({ headers }) => headers['x-amz-security-token']))
const createS3Config = (token, fields) => ({
  's3.access-key-id': SECRET,
  's3.secret-access-key': SECRET,
  's3.session-token': token,
  ...fields,
})

/** Registers the planted table of `cloud` again, with other credentials. Returns its URL. */
function addTable(vendCredentials, cloud = 's3') {
  catalog.tables.push({
    namespace: ['extra'],
    name: 'orders',
    metadataPath: lake.icebergTables[cloud].metadataPath,
    vendCredentials,
  })
  return 'iceberg://prod/extra.orders'
}

function addLocalTables(namespace, ...names) {
  catalog.tables.push(...names.map((name) => ({ namespace, name, metadataPath: localTable.metadataPath })))
}

test.each(CLOUDS)(
  'a table in %s is loaded once, and read with vended credentials, without its shared files',
  async (cloud) => {
    expect(await diffLastCommit(`iceberg://prod/${cloud}.orders`, { assumeUnique: true })).toMatchObject(PLANTED_DIFF)
    expect(listPaths(catalog)).toEqual([
      '/catalog/v1/oauth/tokens',
      '/catalog/v1/config',
      `/catalog/v1/${DEFAULT_PREFIX}/namespaces/${cloud}/tables/orders`,
    ])
    const { requests } = lake[cloud]
    expect(
      requests.filter(({ path, query }) => query.has('prefix') || /metadata.json|\b1?0(00)?%20/.test(path)),
    ).toEqual([])
    expect(
      requests.every(({ headers, query }) => /vended/.test(Object.values(headers).join()) || query.has('sig')),
    ).toBe(true)
  },
)

describe('a reference', () => {
  const [firstId, secondId] = lake.icebergTables.s3.snapshotIds

  test.each([firstId, `${secondId}~1`, 'before-merge', 'audit~1', 'main~', '@2026-01-01T01:30Z'])(
    '#%s names the first snapshot',
    async (reference) => {
      const snapshots = { left: { id: firstId }, right: { id: secondId } }
      expect(await diff(`${ORDERS}#${reference}`, ORDERS, KEY)).toMatchObject({ ...PLANTED_DIFF, snapshots })
    },
  )

  test('to an id that only a double would match is an error', async () => {
    await expect(diff(`${ORDERS}#${BigInt(secondId) + 1n}`, ORDERS, KEY)).rejects.toThrow('the table has no snapshot')
  })

  test('starts the history', async () => {
    expect((await history(`${ORDERS}#before-merge`)).commits).toMatchObject([{ id: firstId, inserted_rows: 3000 }])
  })
})

test('a table shares its files with its copy by path, and under another name', async () => {
  vi.stubEnv('AWS_ACCESS_KEY_ID', SECRET)
  expect(await diff(`${s3.root}iceberg#~1`, ORDERS, KEY)).toMatchObject(PLANTED_DIFF)
  expect(await diff(`${ORDERS}#~1`, addTable(), KEY)).toMatchObject(PLANTED_DIFF)
})

describe('the route', () => {
  test.each([
    [{}, 'a%1Fb%20c'],
    [{ prefix: 'main/warehouse' }, 'a%1Fb%20c'],
    [{ prefix: 'p', 'namespace-separator': '%2E' }, 'a%2Eb%20c'],
  ])('of a nested namespace follows the overrides %j', async (overrides, namespace) => {
    catalog.config.overrides = overrides
    addLocalTables(['a', 'b c'], 'x.y/é')
    expect(await diffLastCommit('iceberg://prod/a.b c.x%2Ey%2Fé')).toMatchObject(PLANTED_DIFF)
    expect(listPaths(catalog).at(-1)).toContain(`/namespaces/${namespace}/tables/x.y%2F%C3%A9`)
  })

  test('takes the user’s prefix over a default, and an override over both', async () => {
    const options = withSettings({ token: CATALOG_TOKEN, prefix: 'mine', warehouse: 'arn:a b' })
    await history(ORDERS, options)
    expect(catalog.requests[0].query.get('warehouse')).toBe('arn:a b')
    catalog.config = { defaults: { prefix: 'default' }, overrides: {} }
    catalog.injectFailure = ({ path }) => (path.includes('/mine/') ? { status: 403 } : undefined)
    await expect(history(ORDERS, options)).rejects.toThrow('refused access')
  })
})

describe('a token', () => {
  test('is requested with the credential and the scope, from the user’s server and not the catalog’s', async () => {
    catalog.config.overrides['oauth2-server-uri'] = 'http://127.0.0.1:9/token'
    const settings = {
      credential: `${CLIENT_ID}:${CLIENT_SECRET}`,
      scope: 'PRINCIPAL_ROLE:ALL',
      'oauth2-server-uri': `${catalog.endpoint}/realm/token`,
      'header.X-Realm': 'eu',
    }
    await history(ORDERS, withSettings(settings))
    expect(catalog.tokenForms).toEqual([
      { grant_type: 'client_credentials', client_id: CLIENT_ID, client_secret: CLIENT_SECRET, scope: settings.scope },
    ])
    expect(catalog.requests.map(({ headers }) => headers['x-realm'])).toEqual(['eu', 'eu', 'eu'])
  })

  test('is requested as PyIceberg’s auth block says', async () => {
    const oauth2 = { client_id: CLIENT_ID, client_secret: CLIENT_SECRET, token_url: `${catalog.endpoint}/token` }
    await history(ORDERS, withSettings({ auth: { type: 'oauth2', oauth2 } }))
    expect(catalog.tokenForms).toEqual([{ grant_type: 'client_credentials' }])
  })

  test('comes from Google’s credentials', async () => {
    catalog.tokens.add(`${GCS_TOKEN}-federated`)
    const { commits } = await history(
      ORDERS,
      withSettings({ auth: { type: 'google', google: { credentials_path: gcs.credentialsFile } } }),
    )
    expect(commits).toHaveLength(2)
  })

  test.each([401, 419])('that expires with status %i is renewed', async (status) => {
    catalog.injectFailure = ({ path, headers }) =>
      path.endsWith('/orders') && headers.authorization.endsWith('-1') ? { status } : undefined
    expect(await diffLastCommit()).toMatchObject(PLANTED_DIFF)
    expect(catalog.tokenForms).toHaveLength(2)
  })

  test('is renewed before it expires', async () => {
    catalog.tokenLifetimeSeconds = 1
    catalog.delayMs = 600
    await history(ORDERS)
    expect(listPaths(catalog).map((path) => path.split('/').at(-1))).toEqual(['tokens', 'config', 'tokens', 'orders'])
  })
})

test('SigV4 signs every request, with the path encoded twice', async () => {
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', SIGNING_KEY)
  addLocalTables(['a b'], 'orders')
  const settings = {
    warehouse: 'arn:aws:s3tables:eu-west-1:1:bucket/a b',
    rest: { 'sigv4-enabled': true, 'signing-name': 's3tables', 'signing-region': 'eu-north-1' },
  }
  const namespace = 'iceberg://prod/a b'
  expect(await diffTables(namespace, namespace, { ...KEY, ...withSettings(settings) })).toMatchObject({
    verdict: 'identical',
  })
  expect(catalog.requests.every(({ headers }) => headers.authorization.includes('/eu-north-1/s3tables/'))).toBe(true)
  vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'other')
  await expect(history(ORDERS, withSettings(settings))).rejects.toThrow('refused the credentials')
})

describe('vended credentials', () => {
  test('are those of the longest prefix, and else those of the table’s config', async () => {
    const url = addTable(() => ({
      config: createS3Config('config'),
      'storage-credentials': [
        { prefix: 's3a://lake/iceberg/data/m', config: createS3Config('merged') },
        { prefix: 's3://lake/iceberg/data', config: createS3Config('data') },
        { prefix: 's3://lake/other', config: createS3Config('other') },
      ],
    }))
    expect(await diffLastCommit(url)).toMatchObject(PLANTED_DIFF)
    const getExpectedToken = (path) =>
      path.includes('/metadata/') ? 'config' : path.includes('merged') ? 'merged' : 'data'
    expect(s3.requests.map(({ headers }) => headers['x-amz-security-token'])).toEqual(
      listPaths(s3).map(getExpectedToken),
    )
  })

  test('of one side are not used for the other', async () => {
    const otherTable = await writePlantedIceberg(`${s3.root}other`)
    await s3.upload(otherTable.root, 'other')
    catalog.tables.push({
      ...otherTable,
      namespace: ['other'],
      name: 'orders',
      vendCredentials: () => ({ config: createS3Config('other') }),
    })
    s3.injectFailure = ({ path, headers }) =>
      path.startsWith(`/lake/${headers['x-amz-security-token']}/`) ? undefined : { status: 403 }
    const url = addTable(() => ({ config: createS3Config('iceberg') }))
    expect(await diff(`${url}#~1`, 'iceberg://prod/other.orders', KEY)).toMatchObject({
      ...PLANTED_DIFF,
      skipped_files: 0,
    })
  })

  test('bring their endpoint and region', async () => {
    vi.stubEnv('AWS_ENDPOINT_URL', 'http://127.0.0.1:9')
    const url = addTable(() => ({
      config: createS3Config('t', {
        's3.endpoint': s3.endpoint,
        'client.region': 'ap-south-1',
        's3.path-style-access': 'true',
      }),
    }))
    expect(await diffLastCommit(url)).toMatchObject(PLANTED_DIFF)
    expect(s3.requests[0].headers.authorization).toContain('/ap-south-1/')
  })

  test.each([
    ['from their own route', [CREDENTIALS_ENDPOINT], '/credentials'],
    ['by loading the table again', undefined, '/orders'],
  ])('that expire during the run are renewed once, %s', async (_, endpoints, route) => {
    catalog.config.endpoints = endpoints
    let generation = 0
    const url = addTable(() => ({
      'storage-credentials': [{ prefix: 's3', config: createS3Config(`${++generation}`) }],
    }))
    const expired = { status: 400, body: '<Error><Code>ExpiredToken</Code></Error>' }
    s3.injectFailure = ({ path, headers }) =>
      path.includes('/data/') && headers['x-amz-security-token'] === '1' ? expired : undefined
    expect(await diffLastCommit(url)).toMatchObject(PLANTED_DIFF)
    expect(listPaths(catalog).slice(3)).toEqual([expect.stringMatching(`${route}$`)])
  })

  test('are renewed before the time that they state', async () => {
    let generation = 0
    const url = addTable(() => ({
      config: createS3Config(`${++generation}`, {
        's3.session-token-expires-at-ms': `${Date.now() + (generation === 1 ? 3000 : 1e7)}`,
      }),
    }))
    s3.injectFailure = () => void Object.assign(s3, { delayMs: generation === 1 ? 1600 : 0 })
    expect(await diffLastCommit(url)).toMatchObject(PLANTED_DIFF)
    expect(getSessionTokens()).toEqual(new Set(['1', '2']))
  })

  test('for Azure are renewed if the SAS has expired', async () => {
    const tokens = [await azure.createSas(-60_000), await azure.createSas()]
    expect(
      await diffLastCommit(addTable(() => ({ config: { 'adls.sas-token.dummy': tokens.shift() } }), 'azure')),
    ).toMatchObject(PLANTED_DIFF)
  })

  test('that are refused again are an error', async () => {
    const url = addTable(() => ({ config: { 'gcs.oauth2.token': 'stale' } }), 'gcs')
    await expect(diffLastCommit(url)).rejects.toThrow('the credentials were refused')
  })

  test.each([
    ['vends none', undefined],
    ['rejects the request for them', { status: 400 }],
  ])('give way to the user’s own if the catalog %s', async (_, failure) => {
    vi.stubEnv('AWS_ACCESS_KEY_ID', SECRET)
    catalog.injectFailure = ({ headers }) => headers['x-iceberg-access-delegation'] && failure
    const result = await diffLastCommit(addTable())
    expect(result).toMatchObject(PLANTED_DIFF)
    expect(/refused to vend/.test(result.notices)).toBe(Boolean(failure))
    expect(getSessionTokens()).toEqual(new Set([undefined]))
  })

  test('are the only token that goes to a host that the catalog names', async () => {
    const url = addTable(() => ({ config: { 'gcs.service.host': gcs.endpoint } }), 'gcs')
    await diffLastCommit(url, withSettings({ token: CATALOG_TOKEN, 'gcs.oauth2.token': `${GCS_TOKEN}-own` }))
    expect(gcs.requests.map(({ headers }) => headers.authorization)).toEqual(gcs.requests.map(() => undefined))
  })

  test('for another account do not let the catalog name a host for the user’s own', async () => {
    const connection = azure.env.AZURE_STORAGE_CONNECTION_STRING.replace('Name=dummy', 'Name=other')
    const grant = {
      config: { 'adls.connection-string': `${azure.endpoint}/dummy` },
      'storage-credentials': [{ prefix: 'abfss://', config: { 'adls.connection-string': connection } }],
    }
    await expect(diffLastCommit(addTable(() => grant, 'azure'))).rejects.toThrow('access was refused')
    expect(new Set(azure.requests.map(({ headers }) => headers.authorization))).toEqual(new Set([undefined]))
  })

  test('take precedence over an option, and that over the keys in the settings', async () => {
    const options = { noSignRequest: true, ...withSettings({ token: CATALOG_TOKEN, ...createS3Config('own') }) }
    await diffLastCommit(ORDERS, options)
    await diffLastCommit(addTable(), options)
    expect(getSessionTokens()).toEqual(new Set(['vended-SECRET', undefined]))
  })

  test('are not sent to an endpoint that may be meant for S3', async () => {
    await expect(diffLastCommit('iceberg://prod/gcs.orders', { endpointUrl: s3.endpoint })).rejects.toThrow('is for S3')
    expect(s3.requests).toEqual([])
  })

  test('are not needed with remote signing if the user has keys', async () => {
    const url = addTable(() => ({ config: { 's3.remote-signing-enabled': 'true' } }))
    await expect(diffLastCommit(url)).rejects.toThrow('only remote signing')
    expect(
      await diffLastCommit(
        url,
        withSettings({ token: CATALOG_TOKEN, ...(await vendCredentials(lake, 's3', 'iceberg')) }),
      ),
    ).toMatchObject(PLANTED_DIFF)
  })
})

test.each([
  [{ config: { 'scan-planning-mode': 'server' } }, 'let the server plan the scan'],
  [
    { 'read-restrictions': { 'required-column-projections': [{ action: 'replace-with-null', 'field-id': 2 }] } },
    'column masks',
  ],
  [{ 'read-restrictions': { 'required-row-filter': { type: 'is-null', term: 'status' } } }, 'row filters'],
])('a table with %j is refused', async (fields, message) => {
  await expect(diffLastCommit(addTable(() => fields))).rejects.toThrow(message)
  expect(s3.requests).toEqual([])
})

test('throttled, truncated and garbled replies are retried', async () => {
  const failures = [
    { status: 503 },
    undefined,
    { status: 429, headers: { 'retry-after': '0' } },
    { status: 200, body: '<html>' },
    { status: 200, body: '{"error": {}}' },
    undefined,
    { closeAfterBytes: 200 },
    { status: 200, body: '{}' },
  ]
  catalog.injectFailure = () => failures.shift()
  expect(await diffLastCommit()).toMatchObject(PLANTED_DIFF)
  expect(failures).toEqual([])
})

describe('venn tables', () => {
  const listStatuses = ({ tables }) => tables.map(({ name, status }) => `${name} ${status}`)

  test('compares two namespaces through every page, with one token and one config', async () => {
    addLocalTables(['old'], 'a', 'b', 'c.d', 'e', 'gone')
    addLocalTables(['new'], 'a', 'b', 'c.d', 'e', 'fresh')
    addLocalTables(['new', 'child'], 'f')
    const result = await diffTables('iceberg://prod/old', 'iceberg://prod/new', KEY)
    expect(listStatuses(result)).toEqual([
      'a identical',
      'b identical',
      'c.d identical',
      'e identical',
      'fresh added',
      'gone removed',
    ])
    expect(result.notices).toEqual([expect.stringMatching(/^iceberg:..prod.new: left out as a namespace.*: child$/)])
    expect(listPaths(catalog).filter((path) => /(tokens|config)$/.test(path))).toHaveLength(2)
  })

  test.each(['{"error": {"code": 500}}', '{"identifiers": [{}]}', '[1]'])(
    'does not take %s for the last page',
    async (body) => {
      addLocalTables(['old'], 'a', 'b', 'c')
      const failures = [{ status: 200, body }]
      catalog.injectFailure = ({ query }) => (query.get('pageToken') ? failures.shift() : undefined)
      expect(listStatuses(await diffTables('iceberg://prod/old', 'iceberg://prod/s3', KEY))).toContain('c removed')
    },
  )

  test('compares two references of one namespace', async () => {
    const result = await diffTables('iceberg://prod/s3#before-merge', 'iceberg://prod/s3#audit', KEY)
    expect(result).toMatchObject({
      left: 'iceberg://prod/s3#before-merge',
      tables: [{ name: 'orders', result: PLANTED_DIFF }],
    })
  })

  test('tells a missing table from a missing namespace, an empty one and a refusal', async () => {
    const config = writeScratchFile(
      'venn.yaml',
      `left: iceberg://prod/s3.{table}\nright: iceberg://prod/gcs.{table}\ntables: {orders: {key: order_id}, extra: {key: order_id}}`,
    )
    addLocalTables(['s3'], 'extra')
    expect(listStatuses(await diffTables({ config }))).toEqual(['orders identical', 'extra removed'])
    catalog.injectFailure = ({ path }) => (path.endsWith('gcs/tables/extra') ? { status: 403 } : undefined)
    expect(listStatuses(await diffTables({ config }))).toEqual(['orders identical', 'extra error'])
    await expect(diffTables('iceberg://prod/s3', 'iceberg://prod/none')).rejects.toThrow('no such namespace')
    catalog.injectFailure = ({ path }) =>
      path.endsWith('/tables') ? { status: 200, body: '{"identifiers": []}' } : undefined
    await expect(diffTables('iceberg://prod/s3', 'iceberg://prod/gcs')).rejects.toThrow('no tables to compare')
  })
})

describe('the settings', () => {
  const clearVariables = () =>
    ['URI', 'CREDENTIAL'].map((key) => vi.stubEnv(`PYICEBERG_CATALOG__PROD__${key}`, undefined))

  test('come from .pyiceberg.yaml, with the variables over it', async () => {
    clearVariables()
    vi.stubEnv(
      'PYICEBERG_HOME',
      writeScratchDirectory({ '.pyiceberg.yaml': `catalog:\n  My_Lake:\n    URI: ${catalog.uri}/\n    token: 0123\n` }),
    )
    await expect(history('iceberg://my_lake/s3.orders')).rejects.toThrow('refused the credentials')
    expect(catalog.requests[0].headers.authorization).toBe('Bearer 0123')
    vi.stubEnv('PYICEBERG_CATALOG__MY_LAKE__TOKEN', CATALOG_TOKEN)
    expect((await history('iceberg://my_lake/s3.orders')).commits).toHaveLength(2)
  })

  test('come from a config file, for venn tables and for any other command', async () => {
    clearVariables()
    vi.stubEnv('LAKE_TOKEN', CATALOG_TOKEN)
    const catalogs = `catalogs:\n  prod:\n    uri: ${catalog.uri}\n    token: \${LAKE_TOKEN}\n    rest: {sigv4-enabled: false}\n`
    const config = writeScratchFile(
      'venn.yaml',
      `${catalogs}left: iceberg://prod/s3#~1\nright: iceberg://prod/s3\ndefaults: {key: order_id}`,
    )
    expect((await diffTables({ config })).tables).toMatchObject([{ result: PLANTED_DIFF }])
    const catalogConfig = writeScratchFile('venn.yaml', `${catalogs}left: \${UNSET}`)
    expect(await diffLastCommit(ORDERS, { catalogConfig })).toMatchObject(PLANTED_DIFF)
  })

  test.each(['*SECRET', '!SECRET x', '|SECRET'])(
    'with the token %s are invalid YAML, which is not quoted',
    async (token) => {
      const catalogConfig = writeScratchFile('venn.yaml', `catalogs:\n  prod:\n    token: ${token}\n`)
      const error = await history(ORDERS, { catalogConfig }).catch((reason) => reason)
      expect(error).toMatchObject({ place: 'line 3', message: expect.not.stringMatching(SECRET_PATTERN) })
    },
  )

  test('of the options take no secret from those of PyIceberg', async () => {
    await expect(history(ORDERS, withSettings({}))).rejects.toThrow('needs credentials')
    expect(catalog.tokenForms).toEqual([])
  })
})

describe('the CLI', () => {
  const setVariable = (key, value) => ({ [`PYICEBERG_CATALOG__PROD__${key}`]: value })
  const withToken = (token) => ({ ...setVariable('CREDENTIAL', ''), ...setVariable('TOKEN', token) })
  const failLoad = (failure) => () =>
    Object.assign(catalog, { injectFailure: ({ path }) => (path.endsWith('/orders') ? failure : undefined) })
  const brokenHome = writeScratchDirectory({ '.pyiceberg.yaml': 'catalog:\n  prod:\n    token: "SECRET\\q"\n' })

  test.each([
    [
      'an unknown catalog',
      'iceberg://dev/s3.orders',
      {},
      /no catalog named "dev", only "prod"\n.*PYICEBERG_CATALOG__DEV__URI/,
    ],
    [
      'a missing table',
      'iceberg://prod/s3.none',
      {},
      /s3.none: the catalog has no such table \(status 404, NoSuchTableException\)/,
    ],
    ['a namespace', 'iceberg://prod/s3', {}, /not of the form iceberg:..CATALOG.namespace.table\n.*venn tables/],
    ['a password in the name', 'iceberg://user:SECRET@prod/s3.orders?token=SECRET', {}, /not of the form/],
    [
      'a wrong secret',
      ORDERS,
      setVariable('CREDENTIAL', 'venn:SECRET'),
      /gave no token \(status 401, invalid_client\)\n.*credential, scope/,
    ],
    ['an expired token', ORDERS, withToken('old-SECRET'), /refused the credentials \(status 401.*\n.*renew its token/],
    ['a token with a line break', ORDERS, withToken('a\nSECRET'), /token/],
    [
      'a password in the uri',
      ORDERS,
      setVariable('URI', 'http://user:SECRET@127.0.0.1:9'),
      /needs uri to be an address/,
    ],
    ['a catalog of another type', ORDERS, setVariable('TYPE', 'glue'), /only REST catalogs\n.*glue.REGION/],
    ['invalid YAML', ORDERS, { PYICEBERG_HOME: brokenHome }, /.pyiceberg.yaml, line 3: this is not valid YAML/],
    ['a key in place of its file', ORDERS, setVariable('SSL__CLIENT__CERT', 'SECRET'), /ssl.client: .* cannot be read/],
    [
      'an expired signature',
      ORDERS,
      {},
      /refused the credentials/,
      failLoad({ status: 403, headers: { 'x-amzn-errortype': 'ExpiredTokenException:x' } }),
    ],
    [
      'status 403',
      ORDERS,
      {},
      /refused access \(status 403\)\n.*principal/,
      failLoad({ status: 403, body: '{"error": {"type": "SECRET"}}' }),
    ],
    [
      'status 429',
      ORDERS,
      {},
      /status 429\)\n.*run again in 3600 s/,
      failLoad({ status: 429, headers: { 'retry-after': '3600' } }),
    ],
    [
      'a redirect',
      ORDERS,
      {},
      /redirects.*\n.*final address/,
      failLoad({ status: 302, headers: { location: gcs.endpoint } }),
    ],
    [
      'an override of the uri',
      ORDERS,
      {},
      /sends its clients to http/,
      () => Object.assign(catalog.config.overrides, { uri: gcs.endpoint }),
    ],
  ])('reports %s with its cause and fix, and no secret', async (_, input, env, message, prepare) => {
    prepare?.()
    const { status, stdout, stderr } = await runVennAsync([input, ORDERS, '-k', 'order_id', '--format', 'json'], {
      ...lake.env,
      ...env,
    })
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)])
    expect(stderr).toContain('fix: ')
    expect(stdout + stderr).not.toMatch(SECRET_PATTERN)
    expect(gcs.requests).toEqual([])
  })

  test.each(CLOUDS)('writes no secret into any output for %s, and sends none to another server', async (cloud) => {
    const cwd = writeScratchDirectory({})
    const [url, baseline] = [`iceberg://prod/${cloud}.orders`, createScratchPath('orders.snap')]
    const files = ['a.json', 'a.html', 'a.md', 'a.xml']
    const runs = [
      await runVennAsync(
        [
          `${url}#~1`,
          url,
          '-k',
          'order_id',
          '--verbose',
          '--output',
          'rows.csv',
          ...files.flatMap((file) => ['--report', file]),
        ],
        lake.env,
        cwd,
      ),
      await runVennAsync(
        [
          'tables',
          `iceberg://prod/${cloud}#~1`,
          `unity://default/main.${cloud}`,
          '--save-config',
          'venn.yaml',
          '--format',
          'json',
        ],
        lake.env,
        cwd,
      ),
      await runVennAsync(['snapshot', url, '--output', baseline], lake.env),
      await runVennAsync(['log', url], lake.env),
    ]
    expect(runs.map(({ status }) => status)).toEqual([1, 1, 0, 0])
    const contents = [...[...files, 'rows.csv', 'venn.yaml'].map((file) => join(cwd, file)), baseline].map((path) =>
      readFileSync(path, 'utf8'),
    )
    expect([...contents, ...runs.flatMap(Object.values)].join()).not.toMatch(SECRET_PATTERN)
    const listSent = ({ requests }) => requests.map(({ headers, query }) => JSON.stringify(headers) + query).join()
    expect(listSent(lake[cloud])).not.toMatch(/(issued|static|client)-SECRET/)
    expect(listSent(catalog)).not.toMatch(/vended-SECRET|gcs-SECRET|static-SECRET|sig=/)
  })
})
