// What holds for every store, and what is particular to GCS and to Azure.
import { chmodSync, statSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import * as azureSdk from '@azure/storage-blob'
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { runVennAsync } from '../../../../fixtures/cli.ts'
import { copyQueryToFile } from '../../../../fixtures/duckdb.ts'
import { createCommitMarker } from '../../../../fixtures/lake/commit-logs.ts'
import { PLANTED_DIFF, writePlantedDelta, writePlantedIceberg } from '../../../../fixtures/lake/planted.ts'
import { AZURE_ACCOUNT, AZURE_KEY } from '../../../../fixtures/remote/azure.ts'
import { startFaultProxy } from '../../../../fixtures/remote/fault-proxy.ts'
import { GCS_TOKEN, startGcs } from '../../../../fixtures/remote/gcs.ts'
import { CLOUDS, SECRET_PATTERN, startStores } from '../../../../fixtures/remote/lakehouse.ts'
import { createCertificate } from '../../../../fixtures/remote/network.ts'
import { SECRET, startS3 } from '../../../../fixtures/remote/s3.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../../fixtures/scratch-directory.ts'
import { diff, diffBaseline, diffTables, snapshot } from '../../../index.ts'
import { resolveAccount } from './azure-account.ts'

const stores = await startStores()
const { s3, gcs, azure } = stores
afterAll(() => stores.close())
beforeEach(() => {
  stores.reset()
  vi.unstubAllEnvs()
  for (const [name, value] of Object.entries(stores.env)) vi.stubEnv(name, value)
})

const KEY = { key: 'id' }
const createRowsQuery = (changedId) =>
  `SELECT range AS id, hash(range) + (range = ${changedId})::UBIGINT AS v FROM range(60000)`
const [leftPath, rightPath] = [
  await copyQueryToFile('a.parquet', createRowsQuery(-1)),
  await copyQueryToFile('b.parquet', createRowsQuery(7)),
]
const ONE_CHANGE = { changed: 1, unchanged: 59_999 }
const ONE_ROW = writeScratchCsv('id', '1')
const getRange = ({ headers }) => headers.range ?? headers['x-ms-range']
const isLaterRange = (request) => getRange(request)?.startsWith('bytes=0-') === false
const listPrefixes = ({ requests }) => requests.flatMap(({ query }) => query.get('prefix') ?? [])

describe.each(CLOUDS)('in %s', async (cloud) => {
  const store = stores[cloud]
  const url = await store.upload(leftPath, 'odd name #?%+é/a.parquet')

  test('a Parquet file is downloaded in ranges, and no byte twice', async () => {
    expect(await diff(url, rightPath, KEY)).toMatchObject(ONE_CHANGE)
    const ranges = store.requests.filter(getRange)
    expect(ranges.length).toBeGreaterThan(1)
    expect(ranges.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(statSync(leftPath).size)
  })

  test('a directory and a glob are each one table, through every page of the listing', async () => {
    const parts = Array.from({ length: 8 }, (_, id) => [`p=${id % 2}/${id}.csv`, `id\n${id}\n`])
    const files = { ...Object.fromEntries(parts), 'p=0/empty.csv': '', _SUCCESS: '' }
    const root = await store.upload(writeScratchDirectory(files), 'parts')
    const expected = writeScratchCsv('id,p', ...parts.map((_, id) => `${id},${id % 2}`))
    for (const input of [root, `${root}/`, `${root}/p=?/*.csv`, `${root}/p*`, `${root}/{p=0,p=1}`, `${root}/**/*.csv`])
      expect(await diff(input, expected, KEY), input).toMatchObject({ equal: true, unchanged: 8 })
  })

  test('a glob lists only from its literal prefix, and still obeys the markers beside it', async () => {
    const files = {
      _committed_1: createCommitMarker(['day-1-tid-1-a.csv']),
      _started_2: '',
      'day-1-tid-1-a.csv': 'id\n1\n',
      'day-1-tid-2-a.csv': 'id\n2\n',
      'day-2.csv': 'id\n3\n',
      'other/day-1.csv': 'id\n4\n',
    }
    const root = await store.upload(writeScratchDirectory(files), 'globs')
    expect(await diff(`${root}/day-1*.csv`, ONE_ROW, KEY)).toMatchObject({ equal: true })
    expect(listPrefixes(store)).toContain('globs/day-1')
    expect(listPrefixes(store)).not.toContain('globs/')
    store.reset()
    expect(await diff(`${root}/*.csv`, ONE_ROW, KEY)).toMatchObject({ removed: 1, unchanged: 1 })
    expect(store.requests.filter(({ query }) => query.get('prefix') === 'globs/' && !query.has('delimiter'))).toEqual(
      [],
    )
  })

  test.each([
    ['Iceberg', async () => (await writePlantedIceberg(`${store.root}Iceberg`)).root],
    ['Delta', async () => (await writePlantedDelta()).root],
  ])('a table of %s is read by its path, but not through a glob', async (format, writeTable) => {
    const table = await store.upload(await writeTable(), format)
    expect(await diff(`${table}#~1`, table, { key: 'order_id' })).toMatchObject(PLANTED_DIFF)
    await expect(diff(`${table}/dat*/*.parquet`, ONE_ROW, KEY)).rejects.toThrow(`files of the ${format} table`)
  })

  test('a baseline is read', async () => {
    const output = createScratchPath('left.snap')
    await snapshot(url, { output, ...KEY })
    expect(await diffBaseline(await store.upload(output, 'left.snap'), rightPath)).toMatchObject(ONE_CHANGE)
  })

  test('a directory of tables is compared', async () => {
    const local = writeScratchDirectory({ 'a.csv': 'id\n1\n', 'b/part.csv': 'id\n2\n' })
    const remote = await store.upload(
      writeScratchDirectory({ 'a.csv': 'id\n1\n', 'b/part.csv': 'id\n3\n', 'c.csv': 'id\n1\n' }),
      'tables',
    )
    const { tables } = await diffTables(local, remote, KEY)
    expect(tables.map(({ name, status }) => `${name} ${status}`)).toEqual(['a identical', 'b different', 'c added'])
  })

  test('truncated bodies and throttled requests are retried, no sooner than Retry-After says', async () => {
    const failures = [{ closeAfterBytes: 30_000 }, { status: 429, headers: { 'retry-after': '1' } }, { status: 503 }]
    store.injectFailure = (request) => (getRange(request) ? failures.shift() : undefined)
    expect(await diff(url, rightPath, KEY)).toMatchObject(ONE_CHANGE)
    const [truncated, throttled, next] = store.requests.filter(getRange)
    expect(getRange(throttled)).toMatch(`bytes=${truncated.bytes}-`)
    expect(next.timeMs - throttled.timeMs).toBeGreaterThanOrEqual(990)
  })

  test('a listing that is truncated, empty or HTML is retried', async () => {
    const root = await store.upload(writeScratchDirectory({ 'a.csv': 'id\n1\n' }), 'retried')
    const failures = [
      { closeAfterBytes: 40 },
      { status: 200, body: '' },
      { status: 200, body: '<html><body>Sign in</body></html>' },
    ]
    store.injectFailure = ({ query }) => (query.get('prefix') === 'retried/' ? failures.shift() : undefined)
    expect(await diff(root, ONE_ROW, KEY)).toMatchObject({ equal: true })
    expect(failures).toEqual([])
  })

  test('an object that is replaced during the run is an error', async () => {
    const changingUrl = await store.upload(leftPath, 'changing.parquet')
    store.injectFailure = async (request) =>
      void (isLaterRange(request) && (await store.upload(rightPath, 'changing.parquet')))
    await expect(diff(changingUrl, rightPath, KEY)).rejects.toThrow('changed while it was being read')
  })

  test.each([
    [{ status: 403 }, 'access was refused', /s3:GetObject|storage.objects.get|Storage Blob Data Reader/],
    [{ status: 404 }, 'there is no such', /check the address/],
    [{ status: 429, headers: { 'retry-after': '600' } }, 'the request failed (status 429', /run again in 600 s/],
    [
      { status: 307, headers: { location: 'http://127.0.0.1:9/' } },
      'the request failed (status 307',
      /check the address/,
    ],
  ])('the reply %j is an error with a fix', async (failure, cause, fix) => {
    store.injectFailure = () => failure
    await expect(diff(url, rightPath, KEY)).rejects.toMatchObject({
      code: 'input',
      cause: expect.stringContaining(cause),
      fix: expect.stringMatching(fix),
    })
  })

  test('a missing object or bucket is named as that', async () => {
    await expect(diff(`${store.root}none.csv`, ONE_ROW, KEY)).rejects.toThrow('none.csv: there is no such object')
    await expect(diff(store.root.replace('lake', 'none'), ONE_ROW, KEY)).rejects.toThrow(/no such (bucket|container)/)
  })

  test('an abort does not wait for the server', async () => {
    store.delayMs = 60_000
    await expect(diff(url, rightPath, { ...KEY, signal: AbortSignal.timeout(300) })).rejects.toMatchObject({
      name: 'TimeoutError',
    })
  })
})

describe('one URL on two endpoints', async () => {
  const [otherS3, otherGcs] = await Promise.all([startS3(createScratchPath('s3')), startGcs(createScratchPath('gcs'))])
  afterAll(() => [otherS3, otherGcs].map((server) => server.close()))

  test('names two objects', async () => {
    const [url] = [await gcs.upload(leftPath, 'same.parquet'), await otherGcs.upload(rightPath, 'same.parquet')]
    const right = { endpointUrl: otherGcs.endpoint, credentialsFile: otherGcs.credentialsFile }
    expect(await diff(url, url, { ...KEY, right })).toMatchObject(ONE_CHANGE)
    expect(gcs.requests.filter(({ headers }) => headers.authorization)).toEqual([])
  })

  test('names two tables, which share no file', async () => {
    const { root } = await writePlantedDelta()
    const [url] = [await s3.upload(root, 'replica'), await otherS3.upload(root, 'replica')]
    const corruptFile = await copyQueryToFile(
      'a.parquet',
      "SELECT range AS order_id, 'lost' AS status, 500 + range * 37 % 9000 AS cents FROM range(1000)",
    )
    await otherS3.upload(corruptFile, 'replica/data/0 é+.parquet')
    const options = { key: 'order_id', right: { endpointUrl: otherS3.endpoint } }
    expect(await diff(url, url, options)).toMatchObject({ changed: 1000, skipped_files: 0 })
  })

  test('is not changed by a credentials file', async () => {
    const [url] = [await s3.upload(leftPath, 'same.parquet'), await otherS3.upload(rightPath, 'same.parquet')]
    const credentialsFile = writeScratchFile(
      'keys',
      `[default]\naws_access_key_id=${SECRET}\naws_secret_access_key=${SECRET}\n`,
    )
    const env = {
      ...stores.env,
      AWS_CONFIG_FILE: writeScratchFile('config', `[default]\nendpoint_url=${otherS3.endpoint}`),
    }
    const run = await runVennAsync([url, rightPath, '-k', 'id', '--credentials-file', credentialsFile], env)
    expect(run).toMatchObject({ status: 1, stderr: '' })
  })

  test('is on the shared side’s endpoint if a table of a config names it', async () => {
    const [url] = [await s3.upload(leftPath, 'pair/a.parquet'), await otherS3.upload(rightPath, 'pair/a.parquet')]
    const right = { path: `${s3.root}pair/{table}.parquet`, endpointUrl: otherS3.endpoint }
    const config = writeScratchFile(
      'venn.yaml',
      JSON.stringify({ right, tables: { a: { left: url, right: url, ...KEY } } }),
    )
    expect((await diffTables({ config })).tables).toMatchObject([{ result: ONE_CHANGE }])
  })

  test('may come from the profile of each side, which also has its keys', async () => {
    const formatProfile = (name, { endpoint }, region) =>
      `[profile ${name}]\nendpoint_url=${endpoint}\nregion=${region}\naws_access_key_id=${SECRET}\naws_secret_access_key=${SECRET}\n`
    const configFile = writeScratchFile(
      'config',
      formatProfile('old', s3, 'eu-west-3') + formatProfile('new', otherS3, 'us-west-1'),
    )
    const [url] = [await s3.upload(leftPath, 'same.parquet'), await otherS3.upload(rightPath, 'same.parquet')]
    const env = {
      ...stores.env,
      AWS_CONFIG_FILE: configFile,
      AWS_ACCESS_KEY_ID: 'other',
      AWS_REGION: undefined,
    }
    const { stdout } = await runVennAsync(
      [url, url, '-k', 'id', '--left-profile', 'old', '--right-profile', 'new', '--format', 'json'],
      env,
    )
    expect(JSON.parse(stdout)).toMatchObject(ONE_CHANGE)
    expect(otherS3.requests.at(-1).headers.authorization).toContain('/us-west-1/')
    expect((await runVennAsync([url, url, '--profile', 'nwe'], env)).stderr).toContain('no AWS profile "nwe"')
  })
})

test('an endpoint for both sides is rejected if they are in different clouds', async () => {
  await expect(diff(`${s3.root}a.csv`, `${gcs.root}a.csv`, { endpointUrl: s3.endpoint })).rejects.toMatchObject({
    fix: expect.stringContaining('--left-endpoint-url'),
  })
  expect(s3.requests).toEqual([])
})

test('S3 takes its keys from a credentials file, and bills the requester only if told to', async () => {
  const url = await s3.upload(ONE_ROW, 'billed/a.csv')
  vi.stubEnv('AWS_ACCESS_KEY_ID', 'other')
  const credentialsFile = writeScratchFile(
    'credentials',
    `[default]\naws_access_key_id=${SECRET}\naws_secret_access_key=${SECRET}\n`,
  )
  s3.injectFailure = ({ headers }) => (headers['x-amz-request-payer'] === 'requester' ? undefined : { status: 403 })
  await expect(diff(url, ONE_ROW, { ...KEY, credentialsFile })).rejects.toMatchObject({
    fix: expect.stringContaining('--requester-pays'),
  })
  expect(await diff(`${s3.root}billed/`, ONE_ROW, { ...KEY, credentialsFile, requesterPays: true })).toMatchObject({
    equal: true,
  })
})

describe('GCS', async () => {
  const url = await gcs.upload(ONE_ROW, 'one.csv')
  const runCli = (env, ...flags) =>
    runVennAsync([url, ONE_ROW, '-k', 'id', '--endpoint-url', gcs.endpoint, ...flags], { ...stores.env, ...env })

  test('takes its token from GOOGLE_APPLICATION_CREDENTIALS, once', async () => {
    expect(await runCli({ GOOGLE_APPLICATION_CREDENTIALS: gcs.credentialsFile })).toMatchObject({
      status: 0,
      stderr: '',
    })
    const { '/token': tokenRequests, ...reads } = Object.groupBy(gcs.requests, ({ path }) => path)
    expect(tokenRequests).toHaveLength(1)
    expect(
      new Set(
        Object.values(reads)
          .flat()
          .map(({ headers }) => headers.authorization),
      ),
    ).toEqual(new Set([`Bearer ${GCS_TOKEN}-federated`]))
  })

  test.each([
    ['are not JSON', () => writeScratchFile('key.json', '{"private_key": SECRET'), undefined, 'gave no token'],
    [
      'are refused by the token server',
      () => gcs.credentialsFile,
      ({ path }) => path === '/token' && { status: 400, body: 'SECRET' },
      'gave no token',
    ],
    [
      'are refused by the store',
      () => gcs.credentialsFile,
      ({ path }) => path !== '/token' && { status: 401, body: 'SECRET' },
      'credentials were refused',
    ],
  ])('reports credentials that %s', async (_, getFile, injectFailure, message) => {
    gcs.injectFailure = injectFailure
    const { status, stdout, stderr } = await runCli({ GOOGLE_APPLICATION_CREDENTIALS: getFile() })
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)])
    expect(stdout + stderr).not.toMatch(SECRET_PATTERN)
  })

  test('reads a public object whose bucket may not be listed', async () => {
    gcs.injectFailure = ({ query }) => (query.has('prefix') ? { status: 401 } : undefined)
    expect(await runCli({}, '--no-sign-request')).toMatchObject({ status: 0 })
  })

  test('reads an object that is stored gzip-encoded', async () => {
    const encodedUrl = await gcs.upload(writeScratchFile('a', gzipSync('id\n1\n')), 'encoded/a.csv')
    expect(await diff(`${gcs.root}encoded/`, encodedUrl, KEY)).toMatchObject({ equal: true, unchanged: 1 })
  })

  test('bills a project only if told to', async () => {
    const refusal = { status: 400, body: 'Bucket is a requester pays bucket but no user project provided.' }
    gcs.injectFailure = ({ query }) => (query.get('userProject') === 'billed' ? undefined : refusal)
    await expect(diff(url, ONE_ROW, KEY)).rejects.toMatchObject({ fix: 'give --requester-pays' })
    await expect(diff(url, ONE_ROW, { ...KEY, requesterPays: true })).rejects.toMatchObject({
      fix: 'set GOOGLE_CLOUD_PROJECT',
    })
    vi.stubEnv('GOOGLE_CLOUD_PROJECT', 'billed')
    expect(await diff(url, ONE_ROW, { ...KEY, requesterPays: true })).toMatchObject({ equal: true })
  })

  test('rejects a listing that repeats a page', async () => {
    gcs.injectFailure = () => ({ status: 200, body: '{"kind": "storage#objects", "nextPageToken": "1"}' })
    await expect(diff(`${gcs.root}loop/`, ONE_ROW, KEY)).rejects.toThrow('repeats a page')
  })
})

describe('Azure', async () => {
  const url = await azure.upload(ONE_ROW, 'one/a.csv')
  const endpointUrl = `${azure.endpoint}/${AZURE_ACCOUNT}`
  const stubAccount = (variables) => {
    vi.stubEnv('AZURE_STORAGE_CONNECTION_STRING', undefined)
    for (const [name, value] of Object.entries(variables)) vi.stubEnv(`AZURE_STORAGE_${name}`, value)
  }

  test.each([
    `wasbs://lake@${AZURE_ACCOUNT}.blob.core.windows.net/one`,
    'az://lake/one/a.csv',
    'abfs://lake/one/*.csv',
  ])('reads %s', async (input) => {
    expect(await diff(input, ONE_ROW, KEY)).toMatchObject({ equal: true })
  })

  test('takes a key or a SAS from the environment, and reports a SAS that has expired', async () => {
    stubAccount({ ACCOUNT: AZURE_ACCOUNT, KEY: AZURE_KEY })
    expect(await diff(url, ONE_ROW, { ...KEY, endpointUrl })).toMatchObject({ equal: true })
    stubAccount({ KEY: undefined, SAS_TOKEN: `?${await azure.createSas()}` })
    expect(await diff('az://lake/one/', ONE_ROW, { ...KEY, endpointUrl })).toMatchObject({ equal: true })
    stubAccount({ SAS_TOKEN: await azure.createSas(-60_000) })
    const error = await diff(url, ONE_ROW, { ...KEY, endpointUrl }).catch((reason) => reason)
    expect(error).toMatchObject({
      cause: expect.stringContaining('access was refused'),
      fix: expect.stringContaining('SAS is valid'),
    })
    expect(error.message).not.toMatch(SECRET_PATTERN)
  })

  test('takes a connection string from a file', async () => {
    stubAccount({})
    const credentialsFile = writeScratchFile('azure.txt', `${azure.env.AZURE_STORAGE_CONNECTION_STRING}\n`)
    expect(await diff(ONE_ROW, url, { ...KEY, right: { credentialsFile } })).toMatchObject({ equal: true })
  })

  test.skipIf(process.platform === 'win32')(
    'takes a token from the Azure CLI, and sends it only over TLS',
    async () => {
      const caFile = createScratchPath('ca.pem')
      const proxy = await startFaultProxy(azure.serverPort, { tls: await createCertificate(caFile) })
      // Azurite takes no tokens over HTTP, so the proxy checks them, and the container is public.
      await azure.container.setAccessPolicy('container')
      proxy.injectFailure = ({ headers }) =>
        headers.authorization === 'Bearer cli-SECRET' ? { omittedHeaders: ['authorization'] } : { status: 401 }
      const bin = writeScratchDirectory({
        az: `#!/bin/sh\necho '{"accessToken": "cli-SECRET", "expires_on": 9999999999}'\n`,
      })
      chmodSync(join(bin, 'az'), 0o755)
      const env = {
        ...stores.env,
        AZURE_STORAGE_CONNECTION_STRING: undefined,
        AZURE_TOKEN_CREDENTIALS: 'AzureCliCredential',
        PATH: [bin, '/bin'].join(delimiter),
        NODE_EXTRA_CA_CERTS: caFile,
      }
      const runCli = (endpoint, overrides) =>
        runVennAsync([url, ONE_ROW, '-k', 'id', '--endpoint-url', `${endpoint}/${AZURE_ACCOUNT}`], {
          ...env,
          ...overrides,
        })
      expect(await runCli(proxy.endpoint)).toMatchObject({ status: 0, stderr: '' })
      expect(await runCli(azure.endpoint)).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('not sent over http'),
      })
      expect(await runCli(proxy.endpoint, { AZURE_TOKEN_CREDENTIALS: 'EnvironmentCredential' })).toMatchObject({
        status: 2,
        stderr: expect.stringContaining('az login'),
      })
      proxy.close()
      await azure.container.setAccessPolicy()
    },
  )

  test('follows a listing through an empty page, and leaves out the blobs that are directories', async () => {
    await azure.container.getBlockBlobClient('one/empty').upload('', 0, { metadata: { hdi_isfolder: 'true' } })
    const emptyPage =
      '<EnumerationResults ServiceEndpoint="e" ContainerName="lake"><Blobs/><NextMarker>one/</NextMarker></EnumerationResults>'
    azure.injectFailure = ({ query }) =>
      query.get('prefix') === 'one/' && !query.has('marker')
        ? { status: 200, body: emptyPage, headers: { 'content-type': 'application/xml' } }
        : undefined
    expect(await diff(`${azure.root}one`, ONE_ROW, KEY)).toMatchObject({ equal: true, notices: [] })
    expect(azure.requests.filter(({ query }) => query.has('marker'))).toHaveLength(1)
  })

  test('does not read two accounts from one endpoint', async () => {
    const options = { ...KEY, endpointUrl, right: { noSignRequest: true } }
    await expect(diff(url, url.replace(AZURE_ACCOUNT, 'other'), options)).rejects.toThrow(
      'one endpoint cannot serve two',
    )
  })

  test.each([
    ['other.dfs.core.windows.net', 'https://other.blob.core.windows.net'],
    ['other.z12.dfs.storage.azure.net', 'https://other.z12.blob.storage.azure.net'],
    ['other.blob.core.usgovcloudapi.net', 'https://other.blob.core.usgovcloudapi.net'],
    ['onelake.dfs.fabric.microsoft.com', 'https://onelake.blob.fabric.microsoft.com'],
  ])('gives %s its Blob endpoint, and not the secrets of another account', async (host, expectedUrl) => {
    stubAccount({ ACCOUNT: AZURE_ACCOUNT, SAS_TOKEN: 'sig=SECRET' })
    expect(await resolveAccount(azureSdk, {}, 'az://lake', host)).toMatchObject({
      url: expectedUrl,
      credential: { getToken: expect.any(Function) },
    })
  })

  test.each([`${AZURE_ACCOUNT}.dfs.core.windows.net.invalid`, `${AZURE_ACCOUNT}.invalid`])(
    'gives the host %s no endpoint',
    async (host) => {
      stubAccount({ ACCOUNT: AZURE_ACCOUNT, SAS_TOKEN: 'sig=SECRET' })
      await expect(resolveAccount(azureSdk, {}, 'az://lake', host)).rejects.toThrow('not one of Azure Storage')
    },
  )

  test.each([
    [{}, 'names no storage account'],
    [{ KEY: AZURE_KEY }, 'but not its account'],
    [{ CONNECTION_STRING: 'AccountKey=SECRET' }, 'is not an Azure connection string'],
  ])('with the variables %j is an error', async (variables, message) => {
    stubAccount(variables)
    await expect(diff('az://lake/one/a.csv', ONE_ROW, KEY)).rejects.toThrow(message)
  })
})
