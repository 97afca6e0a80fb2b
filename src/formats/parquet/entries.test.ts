import { expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'

const ROW_COUNT = 9000
const CHANGED_IDS = [0, 1, 699, 700, 2500, 2502, ROW_COUNT - 1]

// DuckDB writes each leaf as one page of more than 4 MB, which spans all splits.
test.each([
  ['floats', '(id * 1000 + j)::FLOAT', 'snappy'],
  ['nullable doubles', 'CASE WHEN (id + j) % 7 > 0 THEN (id * 1000 + j)::DOUBLE END', 'uncompressed'],
  ['strings', "'item ' || id || ' ' || j", 'snappy'],
  ['lists in structs', '{a: [id * 1000 + j, NULL][:j % 3]}', 'snappy'],
])('a large page of %s is read by row range', async (_, item, codec) => {
  const createSelectSql = (isChanged) => `SELECT id, CASE WHEN id % 50 <> 7 THEN
    list_transform(range(id % 300 + (${isChanged} AND id IN (${CHANGED_IDS}))::INT), lambda j: ${item}) END AS v
    FROM range(${ROW_COUNT}) t(id)`
  const left = await copyQueryToFile('left.parquet', createSelectSql(false), `COMPRESSION ${codec}`)
  // A gzip page is always decompressed whole.
  const right = await copyQueryToFile('right.parquet', createSelectSql(true), 'COMPRESSION gzip, ROW_GROUP_SIZE 2048')
  const result = await runDiff({ left, right }, { key: 'id' }, { splitRowCount: 700, workerCount: 2 })
  const expected = await queryDuckDb(`SELECT to_json(v) FROM '${left}' WHERE id IN (${CHANGED_IDS}) ORDER BY id`)
  expect(result.changed).toBe(CHANGED_IDS.length)
  expect(result.changed_examples.map(({ changes }) => JSON.parse(changes.v.left))).toEqual(
    expected.map(([json]) => JSON.parse(json as string)),
  )
})
