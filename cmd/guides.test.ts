// Runs each guide on inputs that differ, and checks the output that it shows. `vitest -u` rewrites that output.
import { spawnSync } from 'node:child_process'
import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, join, resolve } from 'node:path'
import { describe, expect, test } from 'vitest'
import { CATALOG_TOKEN } from '../fixtures/catalog/server.ts'
import { CLI_PATH } from '../fixtures/cli.ts'
import { queryDuckDb } from '../fixtures/duckdb.ts'
import { commitAll, GIT_ENV, runGit } from '../fixtures/git.ts'
import { runGuide } from '../fixtures/guides.ts'
import { writeDump, writeFaultyCopy } from '../fixtures/migration.ts'
import { startLakehouse } from '../fixtures/remote/lakehouse.ts'
import { writeScratchDirectory } from '../fixtures/scratch-directory.ts'

/** `ship/migration.test.ts` runs the same config against a real server. */
const PSQL_STUB = `#!/bin/sh\nfor query; do :; done; set -- $query; cat "dump/$2.csv"\n`
const PRICES = 'sku,price,currency\nA-1,19.90,EUR\nA-2,5.00,EUR\nB-1,7.50,EUR\n'

async function checkGuide(name, cwd, extraEnv = {}) {
  const bin = writeScratchDirectory({
    venn: `#!/bin/sh\nexec "${process.execPath}" "${CLI_PATH}" "$@"\n`,
    psql: PSQL_STUB,
  })
  for (const program of ['venn', 'psql']) chmodSync(join(bin, program), 0o755)
  const env = {
    ...process.env,
    ...GIT_ENV,
    ...extraEnv,
    PATH: bin + delimiter + process.env.PATH,
    DATABASE_URL: 'postgresql://127.0.0.1:9/shop',
  }
  await expect(await runGuide(`docs/${name}.md`, cwd, env)).toMatchFileSnapshot(`../docs/${name}.md`)
}

describe.skipIf(process.platform === 'win32')('the guide', () => {
  test('to signing off a migration', async () => {
    const cwd = writeScratchDirectory({})
    await writeDump(join(cwd, 'dump'))
    await writeFaultyCopy(join(cwd, 'lake'))
    await checkGuide('migrations', cwd)
  })

  test('to reviewing data in a pull request', async () => {
    const cwd = writeScratchDirectory({ 'data/prices.csv': PRICES, 'data/stores.csv': 'id,city\n1,Lyon\n2,Graz\n' })
    commitAll(cwd)
    runGit(cwd, 'switch', '--create', 'new-prices')
    writeFileSync(join(cwd, 'data/prices.csv'), `${PRICES.replace('19.90', '21.90')}B-2,3.25,EUR\n`)
    await checkGuide('pull-requests', cwd)
  })

  test('to seeing what a job did to a table', async ({ onTestFinished }) => {
    const lake = await startLakehouse()
    onTestFinished(() => lake.close())
    lake.iceberg.tables.push({ ...lake.iceberg.tables[0], namespace: ['sales'] })
    lake.unity.tables.push({ ...lake.unity.tables[0], schema: 'sales' })
    await checkGuide('catalogs', writeScratchDirectory({}), {
      ...lake.env,
      CATALOG_URI: lake.iceberg.uri,
      CATALOG_TOKEN,
    })
  })

  test('to reconciling two exports', async () => {
    const cwd = writeScratchDirectory({})
    const invoices =
      "SELECT 'INV-' || 1000 + i AS invoice_no, DATE '2026-11-01' + (i % 28)::INT AS day, (i * 7.31)::DECIMAL(9, 2) AS amount, i FROM range(400) t(i)"
    await queryDuckDb(`COPY (SELECT * EXCLUDE (i) FROM (${invoices})) TO '${cwd}/billing.csv'`)
    const amount = "replace((amount + if(i % 50 = 1, 0.01, 0) + if(i = 222, 100, 0))::TEXT, '.', ',')"
    const ledger = `SELECT invoice_no AS Reference, strftime(day, '%d.%m.%Y') AS Day, ${amount} AS Amount FROM (${invoices}) WHERE i NOT IN (17, 305)`
    await queryDuckDb(`COPY (${ledger}) TO '${cwd}/ledger.csv' (DELIMITER ';')`)
    await checkGuide('reconciling', cwd)
  })

  test.skipIf(spawnSync('python3', ['--version']).status !== 0)('to tests and orchestrators', async () => {
    const cwd = writeScratchDirectory({
      'expected/prices.csv': PRICES,
      'build/prices.csv': PRICES.replace('5.00', '0.50'),
    })
    mkdirSync(join(cwd, 'node_modules'))
    symlinkSync(resolve('.'), join(cwd, 'node_modules/venn-diff'))
    await checkGuide('testing', cwd)
  })
})
