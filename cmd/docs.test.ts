// Runs the commands that the README and the docs show. `guides.test.ts` runs those of the guides.
import { exec } from 'node:child_process'
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { copyQueryToFile } from '../fixtures/duckdb.ts'
import { GUIDE_PAGES } from '../fixtures/guides.ts'
import { writeLakeDataFile } from '../fixtures/lake/data.ts'
import { IcebergWriter } from '../fixtures/lake/iceberg.ts'
import { createOrdersSql } from '../fixtures/orders.ts'
import { ISOLATED_ENV } from '../fixtures/remote/environment.ts'
import { startS3 } from '../fixtures/remote/s3.ts'
import type { StoreServer } from '../fixtures/remote/store-server.ts'
import { createScratchPath } from '../fixtures/scratch.ts'

const PAGES = ['README.md', ...readdirSync('docs').flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))]
const ROWS_QUERY =
  "SELECT id, id AS order_id, id / 4 AS total, DATE '2026-01-01' AS day, 'x' AS etl_job FROM range(1000) t(id)"
const SHELL_STUBS = `venn() { "${process.execPath}" "${resolve('dist/venn.cjs')}" "$@"; }; psql() { cat orders.csv; }`

const listCodeBlocks = (language) =>
  PAGES.filter((page) => !GUIDE_PAGES.includes(page))
    .flatMap((page) => [...readFileSync(page, 'utf8').matchAll(/^```(\w*)\n([\s\S]*?)^```/gm)])
    .filter((match) => match[1] === language)
    .map((match) => match[2].replaceAll('npx --no venn', 'venn'))

const transcripts = listCodeBlocks('console').flatMap((block) =>
  [...block.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)].map(([, command, output]) => [command, output]),
)
const examples = listCodeBlocks('sh').flatMap((block) => block.replaceAll('\\\n', '').match(/^venn .*/gm) ?? [])

test.each(PAGES)('every relative link in %s has a target', (page) => {
  const listAnchors = (path) =>
    Array.from(readFileSync(path, 'utf8').matchAll(/^#+ (.*)/gm), ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    )
  for (const [, file, anchor] of readFileSync(page, 'utf8').matchAll(/\]\(([\w./-]*)(?:#([\w-]+))?\)/g)) {
    const path = file ? join(dirname(page), file) : page
    expect(existsSync(path), path).toBe(true)
    if (anchor) expect(listAnchors(path), path).toContain(anchor)
  }
})

describe.skipIf(process.platform === 'win32')('the docs', () => {
  const cwd = createScratchPath('docs')
  let s3: StoreServer
  const runShell = (command) =>
    new Promise((resolveRun) => {
      const env = { ...ISOLATED_ENV, ...s3.env, PATH: process.env.PATH, GITHUB_STEP_SUMMARY: 'summary.md' }
      exec(`${SHELL_STUBS}; ${command}`, { cwd, env, shell: 'bash' }, (error, stdout, stderr) =>
        resolveRun({ status: error?.code ?? 0, stdout, stderr }),
      )
    })

  function copyIntoWorkspace(sourcePath, name) {
    mkdirSync(dirname(join(cwd, name)), { recursive: true })
    copyFileSync(sourcePath, join(cwd, name))
  }

  // Every file and table that an example names has the same rows. Transcripts have real differences.
  beforeAll(async () => {
    for (const [name] of transcripts
      .map(([command]) => command)
      .join(' ')
      .matchAll(/fixtures\/\S+/g))
      copyIntoWorkspace(name, name)
    for (const [name, extension] of examples.join(' ').matchAll(/[\w/]+\.(parquet|csv)/g))
      copyIntoWorkspace(await copyQueryToFile(`rows.${extension}`, ROWS_QUERY), name)
    for (const version of [1, 2])
      copyIntoWorkspace(
        await copyQueryToFile('orders.parquet', createOrdersSql(1e6, 1, version === 2)),
        `orders-v${version}.parquet`,
      )
    const types = { id: 'long', order_id: 'long', total: 'double', day: 'date', etl_job: 'string' }
    const fields = Object.entries(types).map(([name, type], index) => ({ id: index + 1, name, type }))
    const table = new IcebergWriter(join(cwd, 'lake/orders'), fields)
    table.commit([
      await writeLakeDataFile(table.root, ROWS_QUERY, `{${fields.map(({ name, id }) => `${name}: ${id}`)}}`),
    ])
    table.commit([])
    table.writeMetadata()
    s3 = await startS3(createScratchPath('s3'))
    await s3.upload(table.root, 'orders')
  })
  afterAll(() => s3.close())

  test.each(transcripts)('show the actual output of %s', async (command, stdout) => {
    expect(await runShell(command)).toMatchObject({ stdout, stderr: '' })
  })

  test.each(examples)('have a working example in %s', async (command) => {
    const { status, stderr } = await runShell(command)
    expect(status, stderr).toBe(0)
  })
})
