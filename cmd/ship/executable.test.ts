// Runs the executable in an empty directory, with no Node on the PATH.
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { beforeAll, expect, onTestFinished, test } from 'vitest'
import { runProgram } from '../../fixtures/cli.ts'
import { buildExecutable, ORDERS_AFTER_PATH, ORDERS_BEFORE_PATH, ORDERS_DIFF } from '../../fixtures/distribution.ts'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { writeLakeDataFile } from '../../fixtures/lake/data.ts'
import { IcebergWriter } from '../../fixtures/lake/iceberg.ts'
import { startS3 } from '../../fixtures/remote/s3.ts'
import { createScratchPath } from '../../fixtures/scratch.ts'
import { version } from '../../package.json'
import { EXECUTABLE_PATH } from '../build/paths.ts'

const cwd = createScratchPath('empty')
const executablePath = join(cwd, basename(EXECUTABLE_PATH))

beforeAll(() => {
  mkdirSync(cwd)
  copyFileSync(buildExecutable(), executablePath)
})

const runVenn = (args, env) => runProgram(executablePath, args, { PATH: '', ...env }, cwd)

async function runJsonDiff(args, env) {
  const { status, stdout, stderr } = await runVenn([...args, '--format', 'json'], env)
  expect(status, stderr).toBe(1)
  return { ...JSON.parse(stdout), stderr }
}

/** Writes two tables in which one row is removed, one is added, and every thousandth is changed. */
const writeInputPair = async (name, rowCount, options) => [
  await copyQueryToFile(name, `SELECT id, id AS v FROM range(${rowCount}) t(id)`, options),
  await copyQueryToFile(
    name,
    `SELECT id, id + (id % 1000 = 7)::INT AS v FROM range(1, ${rowCount + 1}) t(id)`,
    options,
  ),
]

test('--version is the package’s, not Node’s', async () => {
  expect(await runVenn(['--version'])).toEqual({ status: 0, stdout: `${version}\n`, stderr: '' })
})

test('a threaded diff that spills', async () => {
  const flags = ['-k', 'id', '--threads', '2', '--memory', '256MB', '--verbose']
  expect(await runJsonDiff([...(await writeInputPair('large.parquet', 4e6)), ...flags])).toMatchObject({
    ...{ added: 1, removed: 1, changed: 4000 },
    stderr: expect.stringMatching(/on 2 threads, .* spilled [1-9]/),
  })
})

test.each(['rows.parquet', 'rows.csv.zst'])('zstd in %s', async (name) => {
  const inputs = await writeInputPair(name, 5000, 'COMPRESSION zstd')
  expect(await runJsonDiff([...inputs, '-k', 'id'])).toMatchObject({ added: 1, removed: 1, changed: 5 })
})

test('an Iceberg table', async () => {
  const table = new IcebergWriter(createScratchPath('iceberg'), [{ id: 1, name: 'id', type: 'long' }])
  for (const ids of ['range(5)', 'range(5, 8)'])
    table.commit([await writeLakeDataFile(table.root, `FROM ${ids} t(id)`, '{id: 1}')])
  table.writeMetadata()
  expect(await runJsonDiff([`${table.root}#~1`, table.root, '-k', 'id'])).toMatchObject({ added: 3, unchanged: 5 })
})

test('S3', async () => {
  const s3 = await startS3(createScratchPath('s3'))
  onTestFinished(s3.close)
  const left = await s3.upload(ORDERS_BEFORE_PATH, 'before.parquet')
  expect(await runJsonDiff([left, ORDERS_AFTER_PATH, '-k', 'order_id'], s3.env)).toMatchObject({
    ...ORDERS_DIFF,
    stderr: '',
  })
})

test('a baseline', async () => {
  expect(await runVenn(['snapshot', ORDERS_BEFORE_PATH, '-k', 'order_id', '--output', 'orders.snap'])).toMatchObject({
    status: 0,
  })
  expect(await runJsonDiff([ORDERS_AFTER_PATH, '--against', 'orders.snap'])).toMatchObject(ORDERS_DIFF)
})

test('an HTML report', async () => {
  await runJsonDiff([ORDERS_BEFORE_PATH, ORDERS_AFTER_PATH, '-k', 'order_id', '--report', 'diff.html'])
  expect(readFileSync(join(cwd, 'diff.html'), 'utf8')).toMatch(/^<!doctype html>.*90071992547409\.93/is)
})

test('V8 flags invalidate the code cache without affecting the result', async () => {
  const env = { NODE_OPTIONS: '--max-old-space-size=300' }
  expect(await runJsonDiff([ORDERS_BEFORE_PATH, ORDERS_AFTER_PATH, '-k', 'order_id'], env)).toMatchObject({
    ...ORDERS_DIFF,
    stderr: '',
  })
})
