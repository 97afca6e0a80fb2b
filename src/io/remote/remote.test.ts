import { statSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { gzipSync } from 'node:zlib'
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { createZip } from '../../../fixtures/archives.ts'
import { runVennAsync } from '../../../fixtures/cli.ts'
import { runDiff as runTunedDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'
import { createCommitMarker, createSinkBatch } from '../../../fixtures/lake/commit-logs.ts'
import { writeLakeDataFile } from '../../../fixtures/lake/data.ts'
import {
  createAddAction,
  createMetadataAction,
  createProtocolAction,
  DeltaWriter,
} from '../../../fixtures/lake/delta.ts'
import { generateHistory } from '../../../fixtures/lake/history.ts'
import { Random } from '../../../fixtures/random.ts'
import { ISOLATED_ENV } from '../../../fixtures/remote/environment.ts'
import { SECRET, startS3 } from '../../../fixtures/remote/s3.ts'
import { BUCKET } from '../../../fixtures/remote/store-server.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { diff, diffBaseline, diffSchemas, history, snapshot } from '../../index.ts'
import { Network } from './network.ts'
import { S3Store } from './stores/s3.ts'

const s3 = await startS3(createScratchPath('s3'))
for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value)
afterAll(() => s3.close())
beforeEach(() => s3.reset())

const KEY_OPTIONS = { key: 'id' }
const createRowsQuery = (changedId) =>
  `SELECT range AS id, md5(range::VARCHAR) AS text, hash(range) + (range = ${changedId})::UBIGINT AS v FROM range(300000)`
const [leftPath, rightPath] = [
  await copyQueryToFile('a.parquet', createRowsQuery(-1), 'ROW_GROUP_SIZE 150000'),
  await copyQueryToFile('b.parquet', createRowsQuery(7)),
]
const [leftUrl, rightUrl] = [await s3.upload(leftPath, 'a.parquet'), await s3.upload(rightPath, 'b #?%+é.parquet')]
const ONE_CHANGE = { changed: 1, unchanged: 299_999, column_changes: { v: 1 } }

const getReceivedBytes = () =>
  s3.requests.reduce((sum, { bytes, query }) => sum + (query.has('list-type') ? 0 : bytes), 0)
const getTotalSize = (...paths) => paths.reduce((sum, path) => sum + statSync(path).size, 0)
const toHttpUrl = (url) => url.replace('s3:/', s3.endpoint)
const isAfterFirstRequest = ({ headers }) => !headers.range?.startsWith('bytes=0-')

const runVenn = (args, env) => runVennAsync(args, { ...ISOLATED_ENV, ...s3.env, ...env })

test('a database’s export is read from S3, with an empty part, CRLF, no header and a footer', async () => {
  const lines = Array.from({ length: 300_000 }, (_, id) => `${id}\ta\\tb\r\n`)
  await s3.upload(writeScratchFile('0000', `${lines.join('')}(300000 rows)\r\n`), 'export/0000')
  await s3.upload(writeScratchFile('0001', ''), 'export/0001')
  const right = await copyQueryToFile(
    'copy.parquet',
    "SELECT range AS id, 'a' || chr(9) || 'b' AS v FROM range(300000)",
  )
  const left = { quote: 'none', escape: '\\', noHeader: true, skipFooter: 1 }
  expect(await diff(`s3://${BUCKET}/export/`, right, { key: 'id', left })).toMatchObject({
    equal: true,
    unchanged: 300_000,
  })
})

describe('Parquet', () => {
  test('is downloaded in few ranges, each with If-Match, and no byte twice', async () => {
    expect(await diff(leftUrl.replace('s3:', 's3a:'), rightUrl, KEY_OPTIONS)).toMatchObject(ONE_CHANGE)
    expect(getReceivedBytes()).toBeLessThanOrEqual(getTotalSize(leftPath, rightPath))
    expect(s3.requests.length).toBeLessThan(20)
    expect(
      s3.requests.filter(
        (request) => request.headers.range && isAfterFirstRequest(request) && !request.headers['if-match'],
      ),
    ).toEqual([])
  })

  test('is downloaded only in the columns that are compared, and for a schema or a wrong key in none', async () => {
    expect(await diff(leftUrl, writeScratchCsv('id', '1'), KEY_OPTIONS)).toMatchObject({ unchanged: 1 })
    expect(getReceivedBytes()).toBeLessThan(getTotalSize(leftPath) / 4)
    s3.requests = []
    await diffSchemas(leftUrl, rightUrl)
    await expect(diff(leftUrl, rightUrl, { key: 'di' })).rejects.toThrow('no key column')
    expect(getReceivedBytes()).toBeLessThan(getTotalSize(leftPath) / 16)
  })
})

describe('with workers, a Parquet download', async () => {
  const [[secondGroupOffset]] = await queryDuckDb(
    `SELECT min(data_page_offset)::INT FROM parquet_metadata('${leftPath}') WHERE row_group_id = 1`,
  )
  const isForSecondGroup = ({ headers }) => {
    const [start, end] = (headers.range ?? '').match(/\d+/g)?.map(Number) ?? []
    return start >= secondGroupOffset && end - start > 2 ** 20
  }
  const runOverlappedDiff = (options) =>
    runTunedDiff({ left: leftUrl, right: rightPath }, { ...KEY_OPTIONS, ...options }, { workerCount: 2 })

  test('overlaps the scan, and has no byte twice', async () => {
    s3.delayMs = 500
    const receivedBytesDuringScan = []
    const onProgress = ({ stage }) => stage === 'left' && receivedBytesDuringScan.push(getReceivedBytes())
    expect(await runOverlappedDiff({ onProgress })).toMatchObject(ONE_CHANGE)
    expect(receivedBytesDuringScan[0]).toBeLessThan(0.7 * getTotalSize(leftPath))
    expect(getReceivedBytes()).toBeLessThanOrEqual(getTotalSize(leftPath))
  })

  test('that fails during the scan is reported with its cause', async () => {
    s3.injectFailure = (request) => (isForSecondGroup(request) ? { status: 412 } : undefined)
    await expect(runOverlappedDiff()).rejects.toMatchObject({
      code: 'input',
      message: expect.stringContaining('changed while it was being read'),
    })
  })

  test('can be aborted while the workers wait for it', async () => {
    s3.injectFailure = (request) => {
      if (isForSecondGroup(request)) s3.delayMs = 60_000
    }
    const controller = new AbortController()
    const onProgress = ({ stage }) => stage === 'left' && controller.abort()
    await expect(runOverlappedDiff({ signal: controller.signal, onProgress })).rejects.toMatchObject({
      name: 'AbortError',
    })
  })
})

test('a directory, a glob and an archive are each one table', async () => {
  const files = { 'p=1/a.csv.gz': gzipSync('id\n1\n'), 'p=2/b.csv': 'id\n2\n', _SUCCESS: '' }
  const directoryUrl = await s3.upload(writeScratchDirectory(files), 'table')
  await s3.upload(writeScratchCsv('id', '3'), 'table2/c.csv')
  const expected = writeScratchCsv('id,p', '1,1', '2,2')
  const archive = await s3.upload(writeScratchFile('all.zip', createZip(files)), 'all.zip')
  for (const input of [directoryUrl, `${directoryUrl}/`, `${directoryUrl}/p=?/*.csv*`, archive, toHttpUrl(archive)]) {
    expect(await diff(input, expected, KEY_OPTIONS)).toMatchObject({ equal: true, unchanged: 2 })
  }
})

test('a directory whose name is a valid glob is matched literally', async () => {
  await s3.upload(writeScratchCsv('id', '1'), 'r1/a.csv')
  await s3.upload(writeScratchCsv('id', '2'), 'r[1]/a.csv')
  expect(await diff(`s3://${BUCKET}/r[1]`, writeScratchCsv('id', '2'), KEY_OPTIONS)).toMatchObject({ equal: true })
})

test('a listing is followed through all its pages', async () => {
  const files = Object.fromEntries(Array.from({ length: 1001 }, (_, id) => [`${1e4 + id}.csv`, `id\n${id}\n`]))
  const directoryUrl = await s3.upload(writeScratchDirectory(files), 'many')
  expect(await diff(`${directoryUrl}/*{0000,1000}.csv`, writeScratchCsv('id', '0', '1000'), KEY_OPTIONS)).toMatchObject(
    {
      equal: true,
    },
  )
  expect(s3.requests.filter(({ query }) => query.has('continuation-token'))).toHaveLength(1)
})

describe('a listing page', () => {
  const createPage = (content) => `<?xml version="1.0"?><ListBucketResult>${content}</ListBucketResult>`
  const FIRST_KEY = '<Contents><Key>paged/a.csv</Key><Size>5</Size></Contents>'
  const FIRST_PAGE = createPage(`<IsTruncated>true</IsTruncated><NextContinuationToken>2</NextContinuationToken>`)
  const expected = writeScratchCsv('id', '1', '2')
  const uploadFiles = () => s3.upload(writeScratchDirectory({ 'a.csv': 'id\n1\n', 'b.csv': 'id\n2\n' }), 'paged')

  test.each([
    ['is empty', ''],
    ['is HTML', '<html><body>Please sign in</body></html>'],
    ['is not well-formed', '<!DOCTYPE html><p>Bad gateway<br>'],
    ['lacks IsTruncated', createPage(FIRST_KEY)],
    ['is truncated with no token', createPage(`<IsTruncated>true</IsTruncated>${FIRST_KEY}`)],
    ['has fewer keys than KeyCount', createPage(`<IsTruncated>false</IsTruncated><KeyCount>2</KeyCount>${FIRST_KEY}`)],
    ['is truncated between two keys', `<ListBucketResult><IsTruncated>false</IsTruncated>${FIRST_KEY}`],
  ])('that %s is retried', async (_, body) => {
    const responses = [{ status: 200, body }]
    s3.injectFailure = ({ query }) => (query.get('prefix') === 'paged/' ? responses.shift() : undefined)
    expect(await diff(await uploadFiles(), expected, KEY_OPTIONS)).toMatchObject({ equal: true })
  })

  test('with a token is followed even without IsTruncated', async () => {
    const pages = [
      createPage(`<NextContinuationToken>2</NextContinuationToken>${FIRST_KEY}`),
      createPage(`<IsTruncated>false</IsTruncated>${FIRST_KEY.replace('a.csv', 'b.csv')}`),
    ]
    s3.injectFailure = ({ query }) =>
      query.get('prefix') === 'paged/' ? { status: 200, body: pages.shift() } : undefined
    expect(await diff(await uploadFiles(), expected, KEY_OPTIONS)).toMatchObject({ equal: true })
  })

  test.each([
    [{ status: 200 }, 'the request failed 8 times (status 200, a listing page has neither'],
    [{ status: 403 }, 'access was refused'],
  ])('of a Delta log that always returns %j is an error', { timeout: 60_000 }, async (fault, message) => {
    s3.injectFailure = ({ query }) => {
      if (query.get('prefix') !== 'paged/_delta_log/') return undefined
      return query.has('continuation-token') ? fault : { status: 200, body: FIRST_PAGE }
    }
    await expect(diff(await uploadFiles(), expected, KEY_OPTIONS)).rejects.toThrow(message)
  })
})

describe('a prefix', () => {
  const expected = writeScratchCsv('id', '1')
  const DATA_FILES = { 'data/day=1/a.csv': 'id\n1\n' }

  test.each([
    ['Delta', '_delta_log/00000000000000000000.json'],
    ['Iceberg', 'metadata/v1.metadata.json'],
  ])('inside a %s table is rejected, but an object is read', async (format, metadataPath) => {
    const table = await s3.upload(writeScratchDirectory({ ...DATA_FILES, [metadataPath]: '{}' }), `db/${format}`)
    for (const path of ['data', 'data/day=1/', 'data/*/*.csv', '*/*/a.csv']) {
      await expect(diff(`${table}/${path}`, expected, KEY_OPTIONS)).rejects.toMatchObject({
        cause: expect.stringContaining(`${format} table ${table},`),
        fix: expect.stringContaining('--where'),
      })
    }
    s3.requests = []
    expect(await diff(`${table}/data/day=1/a.csv`, expected, KEY_OPTIONS)).toMatchObject({ equal: true })
    expect(s3.requests.filter(({ query }) => query.get('prefix')?.includes('a.csv') === false)).toEqual([])
  })

  test.each([
    ['private/data/day=1', ['access to s3://lake/private/data/ was denied']],
    ['private', []],
  ])('%s is read if its ancestors may not be listed', async (prefix, notices) => {
    await s3.upload(writeScratchDirectory({ 'data/day=1/a.csv': 'id,day\n1,1\n' }), 'private')
    s3.injectFailure = ({ query }) =>
      query.get('prefix')?.startsWith(`${prefix}/`) === false ? { status: 403 } : undefined
    expect(await diff(`s3://${BUCKET}/${prefix}`, writeScratchCsv('id,day', '1,1'), KEY_OPTIONS)).toMatchObject({
      equal: true,
      notices: notices.map((notice) => expect.stringContaining(notice)),
    })
  })

  test('shares the requests for its ancestors with the other side', async () => {
    const root = await s3.upload(writeScratchDirectory({ 'x/a.csv': 'id\n1\n', 'y/a.csv': 'id\n1\n' }), 'siblings')
    await diff(`${root}/x`, `${root}/y`, KEY_OPTIONS)
    const prefixes = s3.requests.flatMap(({ query }) => query.get('prefix') ?? [])
    expect(prefixes.filter((prefix) => !/^siblings\/[xy]\//.test(prefix))).toHaveLength(6)
  })

  test('has only its committed files read', async () => {
    const files = {
      'job/_committed_1': createCommitMarker(['p-tid-1-a.csv']),
      'job/_committed_2': '',
      'job/_started_2': '',
      'job/p-tid-1-a.csv': 'id\n1\n',
      'job/p-tid-2-a.csv': 'id\n2\n',
      'sink/_spark_metadata/0': createSinkBatch(['day=1/a.csv', 'day=2/c.csv']),
      'sink/day=1/a.csv': 'id\n1\n',
      'sink/day=1/b.csv': 'id\n2\n',
    }
    const root = await s3.upload(writeScratchDirectory(files), 'committed')
    for (const path of ['job', 'job/*.csv', 'sink/day=1', 'sink/day=1/*.csv'])
      expect(await diff(`${root}/${path}`, expected, KEY_OPTIONS)).toMatchObject({ equal: true, unchanged: 1 })
    await expect(diff(`${root}/sink`, expected, KEY_OPTIONS)).rejects.toThrow('c.csv')
  })
})

describe.each([
  ['S3', String],
  ['HTTP', toHttpUrl],
])('over %s', (_, toUrl) => {
  const runDiff = (options) => diff(toUrl(leftUrl), rightPath, { ...KEY_OPTIONS, ...options })

  test('throttled requests and truncated bodies are retried, and no byte is downloaded twice', async () => {
    const injectedResponses = [{ status: 503 }, { closeAfterBytes: 40_000 }, { status: 429 }, undefined]
    s3.injectFailure = () => injectedResponses[s3.requests.length < 16 ? s3.requests.length % 4 : 3]
    expect(await runDiff()).toMatchObject(ONE_CHANGE)
    expect(s3.requests.filter(({ bytes }) => bytes === 40_000).length).toBeGreaterThan(0)
    expect(getReceivedBytes()).toBeLessThanOrEqual(getTotalSize(leftPath))
  })

  test('a server that ignores ranges sends the whole object once', async () => {
    s3.injectFailure = () => ({ ignoresRange: true })
    expect(await runDiff()).toMatchObject(ONE_CHANGE)
    expect(s3.requests.filter(({ headers }) => headers.range).map(({ bytes }) => bytes)).toEqual([
      getTotalSize(leftPath),
    ])
  })

  test.each([
    [{ status: 412 }, 'changed while it was being read'],
    [{ headers: { etag: '"another"' } }, 'changed while it was being read'],
    [{ headers: { 'content-range': 'bytes 0-9/10' } }, 'other bytes than were asked for'],
    [{ status: 403 }, 'access was refused'],
  ])('a later response with %j is an error', async (fault, message) => {
    s3.injectFailure = (request) => (request.headers.range && isAfterFirstRequest(request) ? fault : undefined)
    await expect(runDiff()).rejects.toMatchObject({ code: 'input', message: expect.stringContaining(message) })
  })

  test('an object that is missing or empty is an error', async () => {
    await expect(diff(toUrl(`s3://${BUCKET}/none.csv`), rightPath, KEY_OPTIONS)).rejects.toThrow(
      'none.csv: there is no such object',
    )
    s3.injectFailure = ({ headers }) => (headers.range ? { status: 416 } : undefined)
    await expect(runDiff()).rejects.toThrow('the file is empty')
  })

  test('an abort does not wait for the server', async () => {
    s3.delayMs = 60_000
    await expect(runDiff({ signal: AbortSignal.timeout(300) })).rejects.toMatchObject({ name: 'TimeoutError' })
  })
})

test('after a region redirect, all requests go to the region of the bucket', async () => {
  const isBucketRegion = ({ headers }) => headers.authorization.includes('/us-west-2/')
  s3.injectFailure = (request) =>
    isBucketRegion(request) ? undefined : { status: 301, headers: { 'x-amz-bucket-region': 'us-west-2' } }
  expect(await diff(leftUrl, rightPath, KEY_OPTIONS)).toMatchObject(ONE_CHANGE)
  expect(s3.requests.slice(2).every(isBucketRegion)).toBe(true)
})

test('unsigned requests go to the region that the environment names', async () => {
  const client = await S3Store.connect(new Network(), { noSignRequest: true })
  expect(client.config.region).toBe(s3.env.AWS_REGION)
})

describe('a lake table', () => {
  test.each(['iceberg', 'delta'])('in %s gives the same result as its local copy', async (format) => {
    const snapshots = await generateHistory(format, new Random(5), 14)
    const [root] = snapshots[0].input.split('#')
    const remoteUrl = await s3.upload(root, format)
    const [left, right] = [snapshots[4].input, snapshots[13].input]
    const { notices, snapshots: resolvedSnapshots, comparison, ...localResult } = await diff(left, right, KEY_OPTIONS)
    expect(await diff(left.replace(root, remoteUrl), `${remoteUrl}/`, KEY_OPTIONS)).toMatchObject(localResult)
    expect(await diff(remoteUrl, right, KEY_OPTIONS)).toMatchObject({ equal: true, unchanged: snapshots[13].rows.size })
    expect((await history(remoteUrl)).commits[0].id).toBe(resolvedSnapshots.right.id)
  })

  test('has only the key columns of its shared files downloaded', async () => {
    const table = new DeltaWriter(createScratchPath('delta'))
    const fields = [
      { name: 'id', type: 'long' },
      { name: 'text', type: 'string' },
    ]
    const file = await writeLakeDataFile(
      table.root,
      'SELECT range * 2 AS id, md5(range::VARCHAR) || sha256(range::VARCHAR) AS text FROM range(50000)',
    )
    table.commit([createProtocolAction(), createMetadataAction(fields), createAddAction(file)])
    table.commit([createAddAction(await writeLakeDataFile(table.root, "SELECT 7 AS id, 'new' AS text"))])
    const remoteUrl = await s3.upload(table.root, 'keys')
    expect(await diff(`${remoteUrl}#0`, remoteUrl, KEY_OPTIONS)).toMatchObject({ added: 1, skipped_files: 1 })
    expect(getReceivedBytes()).toBeGreaterThan(file.size / 50)
    expect(getReceivedBytes()).toBeLessThan(file.size / 8)
  })

  test('may not reference a local file', async () => {
    const table = new DeltaWriter(createScratchPath('delta'))
    table.commit([
      createProtocolAction(),
      createMetadataAction([{ name: 'id', type: 'long' }]),
      createAddAction({ path: pathToFileURL(leftPath).href, size: 1, rowCount: 1 }),
    ])
    await expect(diff(await s3.upload(table.root, 'local-reference'), rightPath, KEY_OPTIONS)).rejects.toThrow(
      'outside the table',
    )
  })
})

describe('the CLI', () => {
  test('accepts --endpoint-url, sends no credentials with --no-sign-request, and prints no warning', async () => {
    const args = [leftUrl, rightPath, '-k', 'id', '--endpoint-url', s3.endpoint, '--no-sign-request']
    expect(await runVenn(args, { AWS_ENDPOINT_URL: 'http://127.0.0.1:1' })).toMatchObject({ status: 1, stderr: '' })
    expect(s3.requests.filter(({ headers }) => headers.authorization)).toEqual([])
  })

  test('suggests --no-sign-request if there are no credentials', async () => {
    const { status, stderr } = await runVenn([leftUrl, rightPath, '-k', 'id'], { AWS_ACCESS_KEY_ID: '' })
    expect([status, stderr]).toEqual([2, expect.stringContaining('--no-sign-request')])
  })

  test.each([
    ['a signed URL', `${toHttpUrl(leftUrl)}?token=${SECRET}`, undefined, 1],
    ['a signed URL that is denied', `${toHttpUrl(leftUrl)}?token=${SECRET}#1`, { status: 403 }, 2],
    ['a password', toHttpUrl(leftUrl).replace('//', `//user:${SECRET}@`), { status: 401 }, 2],
    ['a password in an invalid URL', `http://user:a/${SECRET}@127.0.0.1:1/a.csv`, undefined, 2],
    ['keys in an S3 URL', leftUrl.replace('//', `//key:a/${SECRET}@`), undefined, 2],
    ['a signature in an S3 URL', `${leftUrl}?X-Amz-Signature=${SECRET}`, undefined, 2],
    ['a signature for another store', `az://box/a.csv?sig=${SECRET}`, undefined, 2],
    ['a password with a # in it', `http://user:${SECRET}#1@127.0.0.1:1/a.csv`, undefined, 2],
    ['a malformed URL', ` http:/127.0.0.1:1/a.csv?sig=${SECRET}`, undefined, 2],
    ['an unknown flag', `--left=http://127.0.0.1:1/a.csv?sig=${SECRET}`, undefined, 2],
    ['keys that S3 rejects', leftUrl, { status: 403 }, 2],
  ])('redacts the secret of %s', async (_, input, fault, expectedStatus) => {
    s3.injectFailure = () => fault
    const { status, stdout, stderr } = await runVenn([input, rightPath, '-k', 'id', '--verbose', '--format', 'json'])
    expect(status).toBe(expectedStatus)
    expect(stdout + stderr).not.toMatch(new RegExp(`${SECRET}|internal error`))
  })
})

test('a baseline is saved from S3 and read from there, with its key inferred', async () => {
  const output = createScratchPath('left.snap')
  await snapshot(await s3.upload(leftPath, 'baselines/left.parquet'), { output })
  const result = await diffBaseline(
    await s3.upload(output, 'baselines/left.snap'),
    await s3.upload(rightPath, 'baselines/right.parquet'),
  )
  expect(result).toMatchObject({ key: ['id'], changed: 1, changed_columns: ['v'] })
})
