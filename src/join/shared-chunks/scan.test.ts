import { renameSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { crc32 } from 'node:zlib'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { expect, test, vi } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'
import { writeRawParquet } from '../../../fixtures/raw-parquet.ts'
import { writeScratchFile } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { readLayout } from '../../formats/parquet/layout.ts'
import { describeRowGroup } from '../../formats/parquet/stored-row-group.ts'
import { closeCachedFiles, getFileVersion } from '../../io/file.ts'
import { Arena } from '../../kernel/arena.ts'
import { startKernel } from '../../kernel/start.ts'
import { isStoredIdentically } from '../../table/stored-column.ts'

const ROW_COUNT = 6000
const COLUMNS = `'name ' || id AS name, {zip: id % 90, tags: [id, id + 1]} AS address`

function writeTable(columns, startId = 0, endId = ROW_COUNT) {
  return copyQueryToFile(
    'table.parquet',
    `SELECT id, ${columns} FROM range(${startId}, ${endId}) t(id)`,
    'ROW_GROUP_SIZE 2048',
  )
}

async function runSkippingDiff(left, right, options) {
  const onFinish = vi.fn()
  const result = await runDiff({ left, right }, { key: 'id', ...options, onFinish }, { minSkippingCellCount: 0 })
  return { ...result, skippedBytes: onFinish.mock.lastCall[0].skippedBytes }
}

/** Returns the size of the column chunks whose path does not start with one of `excludedNames`, according to DuckDB. */
async function getChunkBytes(path, ...excludedNames) {
  const [[byteCount]] = await queryDuckDb(
    `SELECT sum(total_compressed_size)::INT FROM parquet_metadata('${path}')
     WHERE split_part(path_in_schema, ', ', 1) NOT IN (${excludedNames.map((name) => `'${name}'`)})`,
  )
  return byteCount
}

async function writeDirectory(filesByPath) {
  const directory = writeScratchDirectory(Object.fromEntries(Object.keys(filesByPath).map((path) => [path, ''])))
  for (const [path, file] of Object.entries(filesByPath)) renameSync(await file, join(directory, path))
  return directory
}

test('two identical files have only their keys decoded', async () => {
  const [left, right] = [await writeTable(COLUMNS), await writeTable(COLUMNS)]
  expect(await runSkippingDiff(left, right)).toMatchObject({
    verdict: 'identical',
    unchanged: ROW_COUNT,
    skippedBytes: await getChunkBytes(left, 'id'),
  })
})

test('a changed column is decoded, and the others are skipped even if their positions differ', async () => {
  const left = await writeTable(`${COLUMNS}, id AS amount`)
  const right = await writeTable(`id + (id % 20 = 0)::INT AS amount, ${COLUMNS}`)
  expect(await runSkippingDiff(left, right)).toMatchObject({
    changed: ROW_COUNT / 20,
    column_changes: { amount: ROW_COUNT / 20 },
    causes: { amount: [{ kind: 'constant_offset', rows: ROW_COUNT / 20 }] },
    skippedBytes: await getChunkBytes(left, 'id', 'amount'),
  })
})

test.each([
  ['another scale', '(id * 0.01)::DECIMAL(12, 2)', '(id * 0.001)::DECIMAL(12, 3)'],
  ['another unit', 'make_timestamp(id)', 'make_timestamp_ns(id)'],
  ['another sign', '-id', '(18446744073709551616 - id)::UBIGINT'],
  ['another field name', '{a: id}', '{b: id}'],
])('equal bytes under %s are different values', async (_, leftValue, rightValue) => {
  const [left, right] = [await writeTable(`${leftValue} AS value`, 1), await writeTable(`${rightValue} AS value`, 1)]
  expect(await runSkippingDiff(left, right)).toMatchObject({ changed: ROW_COUNT - 1, skippedBytes: 0 })
})

test('a row whose counterpart is filtered out is compared in full with another row of its key', async () => {
  const left = await writeDirectory({ 'a.parquet': writeTable(`${COLUMNS}, 1 AS version`, 0, 1) })
  const right = await writeDirectory({
    'a.parquet': writeTable(`${COLUMNS}, 0 AS version`, 0, 1),
    'b.parquet': writeTable(`${COLUMNS}, 1 AS version`, 0, 1),
  })
  expect(await runSkippingDiff(left, right, { where: 'version = 1' })).toMatchObject({
    verdict: 'identical',
    unchanged: 1,
  })
})

test('part files are paired even if a file was inserted before them', async () => {
  const writePart = (index) => writeTable(`repeat('x', ${index + 1}) AS name`, 100 * index, 100 * index + 100)
  const left = await writeDirectory({ 'b.parquet': writePart(1), 'c.parquet': writePart(2) })
  const right = await writeDirectory({
    'a.parquet': writePart(0),
    'x.parquet': writePart(1),
    'y.parquet': writePart(2),
  })
  expect(await runSkippingDiff(left, right)).toMatchObject({
    added: 100,
    unchanged: 200,
    skippedBytes: await getChunkBytes(join(left, '*.parquet'), 'id'),
  })
})

test('identical files in different partitions differ in the partition column', async () => {
  const left = await writeDirectory({ 'day=1/a.parquet': writeTable(COLUMNS) })
  const right = await writeDirectory({ 'day=2/a.parquet': writeTable(COLUMNS) })
  expect(await runSkippingDiff(left, right)).toMatchObject({ column_changes: { day: ROW_COUNT } })
  expect(await runSkippingDiff(left, right, { key: ['day', 'id'] })).toMatchObject({
    added: ROW_COUNT,
    removed: ROW_COUNT,
  })
})

test('a key that two skipped files both have is a duplicate', async () => {
  const writeSide = () =>
    writeDirectory({ 'a.parquet': writeTable(COLUMNS, 0, 10), 'b.parquet': writeTable(COLUMNS, 9, 30) })
  await expect(runSkippingDiff(await writeSide(), await writeSide())).rejects.toThrow(
    /left side has 1 duplicate key: id=9/,
  )
})

test('files from different writers are compared by value', async () => {
  const ids = Array.from({ length: 100 }, (_, id) => BigInt(id))
  const columnData = ['id', 'amount'].map((name) => ({ name, data: ids, type: 'INT64' }))
  const right = writeScratchFile('table.parquet', new Uint8Array(parquetWriteBuffer({ columnData })))
  const left = await writeTable('id + (id = 7)::INT AS amount', 0, 100)
  expect(await runSkippingDiff(left, right)).toMatchObject({ unchanged: 99, column_changes: { amount: 1 } })
})

test('a chunk is skipped only if its checksums match', () => {
  const body = Uint8Array.of(7, 0, 0, 0)
  const isIntact = (checksum) => {
    const path = writeRawParquet({ type: 'INT32', rows: 1, body, checksum })
    const stats = statSync(path)
    const file = { name: path, size: stats.size, version: getFileVersion(stats) }
    const arena = new Arena(startKernel())
    const column = describeRowGroup(arena, readLayout(arena, file), 0).describeColumn(0)
    return isStoredIdentically(arena, column, column)
  }
  expect([undefined, crc32(body), crc32(body) + 1].map(isIntact)).toEqual([true, true, false])
  closeCachedFiles()
})

test.each([{ noSkip: true }, { onDup: 'warn' }, { onDup: 'match' }, { key: undefined, keyless: true }])(
  'nothing is skipped with %o',
  async (options) => {
    const [left, right] = [await writeTable(COLUMNS), await writeTable(COLUMNS)]
    expect(await runSkippingDiff(left, right, options)).toMatchObject({ verdict: 'identical', skippedBytes: 0 })
  },
)
