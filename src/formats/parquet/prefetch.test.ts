import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'
import { writeScratchFile } from '../../../fixtures/scratch.ts'

const ROW_COUNT = 60_000

function writeTable(name, increment, options) {
  const amount = `hash(id) % 1000000000 + ${increment} * (id % 100 = 0)::INT`
  const columns = `id, (${amount})::BIGINT AS amount, nullif(hash(id, 1) % 1000000, 7) || ' units' AS note,
    [id, (${amount})::BIGINT] AS items`
  return copyQueryToFile(
    name,
    `SELECT ${columns} FROM range(${ROW_COUNT}) t(id) ORDER BY hash(id, ${increment})`,
    options,
  )
}

test.each([
  ['one page for each column', 'COMPRESSION snappy', {}],
  ['several pages for each column', 'DATA_PAGE_SIZE_LIMIT 50000', {}],
  ['pages that straddle splits', 'DATA_PAGE_SIZE_LIMIT 50000', { splitRowCount: 17_000 }],
  ['pages that are too small to prefetch', 'DATA_PAGE_SIZE_LIMIT 2000', {}],
])('a file with %s equals its CSV copy, except in the changed cells', async (_, options, tuning) => {
  const [parquet, csv] = [await writeTable('a.parquet', 0, options), await writeTable('b.csv', 1)]
  for (const sides of [
    { left: parquet, right: csv },
    { left: csv, right: parquet },
  ]) {
    expect(await runDiff(sides, { key: 'id' }, tuning)).toMatchObject({
      unchanged: 0.99 * ROW_COUNT,
      column_changes: { amount: ROW_COUNT / 100, items: ROW_COUNT / 100 },
    })
  }
})

test('a corrupt page is reported under its own column, not under the one that prefetched it', async () => {
  const path = await writeTable('a.parquet', 0)
  const [[offset]] = await queryDuckDb(
    `SELECT data_page_offset::INT FROM parquet_metadata('${path}') WHERE path_in_schema = 'amount'`,
  )
  const corruptPath = writeScratchFile('corrupt.parquet', readFileSync(path).fill(0xff, offset + 1000, offset + 1100))
  await expect(runDiff({ left: corruptPath, right: path }, { key: 'id' })).rejects.toThrow(
    /column "amount".*not valid SNAPPY data/,
  )
})
