import { copyFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { afterAll, afterEach, beforeEach, describe, expect, test, vi } from 'vitest'
import { CATALOG_TOKEN, CLIENT_ID, CLIENT_SECRET } from '../../../fixtures/catalog/server.ts'
import { PLANTED_DIFF, writePlantedDelta } from '../../../fixtures/lake/planted.ts'
import { CLOUDS, startLakehouse } from '../../../fixtures/remote/lakehouse.ts'
import { SECRET } from '../../../fixtures/remote/s3.ts'
import { diff, diffTables, history } from '../../index.ts'

const lake = await startLakehouse()
const { unity: catalog, s3 } = lake
afterAll(() => lake.close())
beforeEach(() => {
  lake.reset()
  vi.unstubAllEnvs()
  for (const [name, value] of Object.entries({ ...lake.env, AWS_ACCESS_KEY_ID: 'ambient' })) vi.stubEnv(name, value)
})
afterEach(() => expect(catalog.violations.splice(0)).toEqual([]))

const KEY = { key: 'order_id' }
const ORDERS = 'unity://default/main.s3.orders'
const diffLastCommit = (url = ORDERS, options = {}) => diff(`${url}#~1`, url, { ...KEY, ...options })
const getLogPath = (root, version, suffix = '.json') =>
  join(root, '_delta_log', `${version}`.padStart(20, '0') + suffix)

function addTable(fields) {
  const name = `t${catalog.tables.length}`
  catalog.tables.push({ schema: 'extra', name, ...fields })
  return `unity://default/main.extra.${name}`
}

async function addManagedTable(fields = {}) {
  const { root, commits } = await writePlantedDelta(true)
  const stagedPath = join(root, '_delta_log/_staged_commits', commits[0]['file-name'])
  return { root, commits, stagedPath, url: addTable({ location: pathToFileURL(root).href, commits, ...fields }) }
}

test.each(CLOUDS)(
  'a managed table in %s is read with its staged commits, and with vended credentials',
  async (cloud) => {
    const snapshots = { left: { id: '1' }, right: { id: '2', time: '2026-01-01T03:00:00Z' } }
    expect(await diffLastCommit(`unity://default/main.${cloud}.orders`)).toMatchObject({ ...PLANTED_DIFF, snapshots })
    expect(catalog.requests.map(({ path }) => path.split('/').at(-1))).toEqual(['config', 'orders', 'credentials'])
    expect(catalog.requests[1].timeMs).toBeLessThanOrEqual(lake[cloud].requests[0].timeMs)
    expect(lake[cloud].requests.filter(({ path }) => /rejected|0003\./.test(path))).toEqual([])
  },
)

describe('a managed table', () => {
  test('takes the catalog’s file over a published one of the same version', async () => {
    const { root, url } = await addManagedTable()
    copyFileSync(getLogPath(root, 3), getLogPath(root, 2))
    expect(await diffLastCommit(url)).toMatchObject(PLANTED_DIFF)
  })

  test('ends at latest-table-version once every commit is published', async () => {
    const { root, stagedPath, url } = await addManagedTable({ commits: [], latestVersion: 2 })
    await expect(diffLastCommit(url)).rejects.toThrow('version 2 is missing')
    copyFileSync(stagedPath, getLogPath(root, 2))
    writeFileSync(join(root, '_delta_log/_last_checkpoint'), '{"version": 3}')
    expect(await diffLastCommit(url)).toMatchObject(PLANTED_DIFF)
    await expect(diffLastCommit(url).then(() => diff(`${url}#3`, url, KEY))).rejects.toThrow('version 3 does not exist')
  })

  test('has its staged commits in its history, and in a reference by time', async () => {
    expect((await history(ORDERS)).commits.map(({ id, operation }) => `${id} ${operation}`)).toEqual([
      '2 MERGE',
      '1 WRITE',
      '0 CREATE TABLE',
    ])
    expect(await diff(`${ORDERS}#@2026-01-01T02:59Z`, `${ORDERS}#@2026-01-01T03:00Z`, KEY)).toMatchObject(PLANTED_DIFF)
  })

  test('is an error if a staged commit is truncated between two lines, or missing', async () => {
    const { stagedPath, url } = await addManagedTable()
    writeFileSync(stagedPath, readFileSync(stagedPath, 'utf8').replace(/.*\n$/, ''))
    await expect(diffLastCommit(url)).rejects.toThrow('but the catalog says')
    rmSync(stagedPath)
    await expect(diffLastCommit(url)).rejects.toThrow('it is missing')
  })

  test('is refused by its path, and through a catalog that does not manage it', async () => {
    const { root, url } = await addManagedTable({ commits: undefined })
    rmSync(getLogPath(root, 3))
    rmSync(getLogPath(root, 3, '.crc'))
    for (const input of [root, url])
      await expect(diffLastCommit(input)).rejects.toMatchObject({ fix: expect.stringContaining('unity://') })
  })
})

test('an external table is read from its log, with the user’s credentials if the catalog has none', async () => {
  const url = addTable({ location: `${s3.root}delta` })
  await expect(diffLastCommit(url)).rejects.toThrow('the credentials were refused')
  vi.stubEnv('AWS_ACCESS_KEY_ID', SECRET)
  expect(await diffLastCommit(url)).toMatchObject(PLANTED_DIFF)
  await expect(diffLastCommit(addTable({ location: `${s3.root}nothing` }))).rejects.toThrow('which has no Delta log')
})

test('expired credentials are renewed', async () => {
  const failures = [undefined, { status: 403 }]
  s3.injectFailure = () => failures.shift()
  expect(await diffLastCommit()).toMatchObject(PLANTED_DIFF)
  expect(catalog.requests.filter(({ path }) => path.endsWith('/credentials'))).toHaveLength(2)
})

test('a service principal gets its token from the workspace', async () => {
  vi.stubEnv('DATABRICKS_TOKEN', undefined)
  vi.stubEnv('DATABRICKS_CLIENT_ID', CLIENT_ID)
  vi.stubEnv('DATABRICKS_CLIENT_SECRET', CLIENT_SECRET)
  await history(ORDERS)
  expect([catalog.requests[0].path, catalog.tokenForms[0].scope]).toEqual(['/oidc/v1/token', 'all-apis'])
})

test('a catalog of any name may have the uri of the server’s Iceberg API', async () => {
  const catalogs = { dbx: { uri: `${catalog.endpoint}/api/2.1/unity-catalog/iceberg-rest`, token: CATALOG_TOKEN } }
  expect(await diffLastCommit('unity://dbx/main.s3.orders', { catalogs })).toMatchObject(PLANTED_DIFF)
})

test('venn tables compares two schemas through every page, without their views', async () => {
  const { location, commits, vendCredentials } = catalog.tables[0]
  for (const name of ['a', 'b', 'c', 'orders'])
    catalog.tables.push({ schema: 'copy', name, location, commits, vendCredentials })
  catalog.tables.push({ schema: 'copy', name: 'a_view' })
  const failures = [{ status: 200, body: '{"error_code": "TEMPORARILY_UNAVAILABLE"}' }]
  catalog.injectFailure = ({ query }) => (query.has('page_token') ? failures.shift() : undefined)
  const { tables, notices } = await diffTables('unity://default/main.s3#~1', 'unity://default/main.copy', KEY)
  expect(tables).toMatchObject([
    { status: 'added' },
    { status: 'added' },
    { status: 'added' },
    { result: PLANTED_DIFF },
  ])
  expect(notices).toEqual([expect.stringMatching(/left out .*: a_view$/)])
})

test.each([
  ['unity://default/main.orders', undefined, 'not of the form unity://CATALOG/catalog.schema.table', /settings/],
  ['unity://other/main.s3.orders', undefined, 'no catalog named "other"', /DATABRICKS_HOST/],
  ['unity://default/none.s3.orders', undefined, 'no catalog "none", or no Delta API', /older server/],
  ['unity://default/main.s3.none', undefined, 'no such table', /schema/],
  [ORDERS, ['/credentials', { status: 403 }], 'refused access', /EXTERNAL USE SCHEMA/],
  [ORDERS, ['/orders', { status: 401 }], 'refused the credentials', /renew/],
  [ORDERS, ['/config', { status: 200, body: '{"protocol-version": "2.0"}' }], 'version "2.0"', /export/],
])('%s with the failure %j is an error', async (url, [route, failure] = [], cause, fix) => {
  catalog.injectFailure = ({ path }) => (path.endsWith(route) ? failure : undefined)
  await expect(diffLastCommit(url)).rejects.toMatchObject({
    cause: expect.stringContaining(cause),
    fix: expect.stringMatching(fix),
  })
})

test('a reply that names a file outside the staged commits, or no latest version, is not used', async () => {
  const metadata = { location: `${s3.root}managed`, properties: { 'delta.feature.catalogManaged': 'supported' } }
  const replies = [
    { metadata },
    { metadata, 'latest-table-version': 3, commits: [{ version: 3, 'file-name': '../3.json' }] },
  ]
  catalog.injectFailure = ({ path }) =>
    path.endsWith('/orders') && replies[0] ? { status: 200, body: JSON.stringify(replies.shift()) } : undefined
  expect(await diffLastCommit()).toMatchObject(PLANTED_DIFF)
  expect(replies).toEqual([])
})
