import { statSync } from 'node:fs'
import { afterAll, expect, test } from 'vitest'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { closeCachedFiles, getFileVersion } from '../../io/file.ts'
import { Arena } from '../../kernel/arena.ts'
import { startKernel } from '../../kernel/start.ts'
import { readLayout } from './layout.ts'
import { PageReader } from './page-reader.ts'
import { getColumnChunk } from './row-groups.ts'

afterAll(() => closeCachedFiles())

test('the splits of a long row group cover it, and start where its pages do', async () => {
  const rowCount = 700_001
  const options = 'ROW_GROUP_SIZE 1000000, DATA_PAGE_SIZE_LIMIT 160000'
  const path = await copyQueryToFile('table.parquet', `SELECT range, hash(range) FROM range(${rowCount})`, options)
  const stats = statSync(path)
  const file = { name: path, size: stats.size, version: getFileVersion(stats) }
  const arena = new Arena(startKernel())
  const { splits, rowGroups } = readLayout(arena, file)
  const pageBoundaries = [0]
  for (const { valueCount } of new PageReader(arena, file, getColumnChunk(rowGroups[0], 0)).readHeaders())
    pageBoundaries.push(pageBoundaries.at(-1) + valueCount)
  expect(splits.length).toBeGreaterThan(4)
  expect([...splits.map(({ startRow }) => startRow), rowCount]).toEqual([0, ...splits.map(({ endRow }) => endRow)])
  expect(pageBoundaries).toEqual(expect.arrayContaining(splits.map(({ startRow }) => startRow)))
})
