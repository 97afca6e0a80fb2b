// A PostgreSQL database against its Parquet copy, with the config that docs/migrations.md shows.
import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest'
import { CLI_PATH } from '../../fixtures/cli.ts'
import { buildExecutable, installPackage, packTarball } from '../../fixtures/distribution.ts'
import { listGuideFiles } from '../../fixtures/guides.ts'
import { SOURCE_QUERIES, writeFaultyCopy } from '../../fixtures/migration.ts'
import { POSTGRESQL_DIRECTORY, type PostgresqlServer, startPostgresql } from '../../fixtures/postgresql.ts'
import { writeScratchDirectory } from '../../fixtures/scratch-directory.ts'

const PASSWORD = 'correct-horse'

// `.ci/run` installs PostgreSQL.
describe.skipIf(!POSTGRESQL_DIRECTORY || process.platform !== 'linux')('a migration', () => {
  const cwd = writeScratchDirectory(listGuideFiles('docs/migrations.md'))
  let server: PostgresqlServer
  let env: NodeJS.ProcessEnv

  beforeAll(async () => {
    server = await startPostgresql(PASSWORD)
    server.runSql(
      Object.entries(SOURCE_QUERIES)
        .map(([name, query]) => `CREATE TABLE ${name} AS ${query};`)
        .join('\n'),
    )
    env = { ...process.env, DATABASE_URL: server.url, PATH: POSTGRESQL_DIRECTORY + delimiter + process.env.PATH }
    await writeFaultyCopy(join(cwd, 'lake'))
  })
  afterAll(() => server?.stop())

  test.each([
    ['the package', () => join(installPackage(packTarball()), 'node_modules/.bin/venn')],
    ['the executable', buildExecutable],
  ])('is checked by one command of %s, and one page shows every fault', (_, getProgram) => {
    const args = ['tables', '--config', 'venn.yaml', '--report', 'signoff.html', '--format', 'json']
    const { status, stdout, stderr } = spawnSync(getProgram(), args, { cwd, env, encoding: 'utf8' })
    expect(status, stderr).toBe(1)
    const tables = Object.fromEntries(
      JSON.parse(stdout).tables.map(({ name, status, result }) => [name, { status, ...result }]),
    )
    const identical = { status: 'identical' }
    expect(tables).toMatchObject({
      ...{
        audit_log: identical,
        categories: identical,
        coupons: identical,
        fx_rates: identical,
        order_items: identical,
      },
      addresses: { status: 'different', changed: 800 },
      customers: { status: 'different', changed: 100 },
      orders: { status: 'different', changed: 500 },
      payments: { status: 'different', removed: 12 },
      products: { status: 'different', schema: { removed_columns: ['weight'] } },
      refunds: { status: 'removed' },
      shipments: { status: 'different', changed: 2500 },
    })
    const page = readFileSync(join(cwd, 'signoff.html'), 'utf8')
    const sections = page
      .split('<details class="table"')
      .map((section) => section.replace(/<[^>]*>/g, ' ').replace(/\s+/g, ' '))
    expect(sections[0]).toMatch(/7 of 12 tables failed.* 1 missing 6 different 5 identical/)
    expect(sections.slice(1, 8)).toEqual(
      expect.arrayContaining(
        [
          /^ open> refunds missing only the left side/,
          /^ open> addresses different.*leading zeros/,
          /^ open> customers different.*NULL.*empty/,
          /^ open> orders different.*offset by \+1/,
          /^ open> payments different.*removed id=39\d\d/,
          /^ open> products different.*weight removed/,
          /^ open> shipments different.*shifted by \+1h/,
        ].map((pattern) => expect.stringMatching(pattern)),
      ),
    )
    expect(page + stdout + stderr).not.toMatch(new RegExp(`${PASSWORD}|@example.com`))
  })

  /** Starts venn on an export that stalls after 20,000 rows, and returns once psql has written some of them. */
  async function startStalledExport() {
    const query = `COPY (${SOURCE_QUERIES.orders} UNION ALL SELECT 0, 0, pg_sleep(100) IS NULL) TO STDOUT CSV HEADER`
    const tables = {
      orders: { left: { command: ['psql', server.url, '-c', query] }, right: 'lake/orders', key: 'order_id' },
      coupons: { left: 'lake/coupons', right: 'lake/coupons' },
    }
    writeFileSync(join(cwd, 'stalled.yaml'), JSON.stringify({ tables }))
    const child = spawn(process.execPath, [CLI_PATH, 'tables', '--config', 'stalled.yaml', '--format', 'json'], {
      cwd,
      env,
    })
    const psqlId = await vi.waitUntil(() => findExportingChild(child.pid), 30_000)
    return { child, psqlId }
  }

  function findExportingChild(parentId) {
    const childIds = readFileSync(`/proc/${parentId}/task/${parentId}/children`, 'utf8').split(' ').filter(Boolean)
    const hasOutput = (id) => Number(/wchar: (\d+)/.exec(readFileSync(`/proc/${id}/io`, 'utf8'))[1]) > 100_000
    return Number(childIds.find(hasOutput))
  }

  test.each([
    ['psql is killed', (psqlId) => process.kill(psqlId, 'SIGKILL'), 'psql was ended by SIGKILL'],
    [
      'its connection is cut',
      () => server.runSql("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'COPY%'"),
      'terminating connection',
    ],
  ])('is not a shorter table if %s halfway', async (_, interrupt, message) => {
    const { child, psqlId } = await startStalledExport()
    interrupt(psqlId)
    const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, 'close')])
    expect([status, ...JSON.parse(stdout).tables]).toMatchObject([
      2,
      { status: 'error', result: null, error: { cause: expect.stringContaining(message) } },
      { status: 'identical' },
    ])
    expect(stdout).not.toContain(PASSWORD)
  })

  test('psql ends when venn is killed', async () => {
    const { child, psqlId } = await startStalledExport()
    child.kill('SIGKILL')
    await vi.waitFor(() => expect(() => readFileSync(`/proc/${psqlId}/fdinfo/1`)).toThrow(), 10_000)
  })
})
