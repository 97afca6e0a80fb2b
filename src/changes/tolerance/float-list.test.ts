import { copyFileSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { createScratchPath } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'

const writeTable = (rows, type) =>
  copyQueryToFile(
    'table.parquet',
    rows
      .map(([list, label = 'a'], id) => `SELECT ${id} AS id, ${list}::${type} AS v, '${label}' AS label`)
      .join(' UNION ALL '),
  )
const listChanges = ({ changed_examples }) =>
  changed_examples.map(({ key, changes }) => `${key.id} ${Object.keys(changes)}`)

test.each([
  ['FLOAT[]', 'FLOAT[]'],
  ['DOUBLE[]', 'DOUBLE[]'],
  ['FLOAT[]', 'DOUBLE[]'],
])('%s against %s: NULL, NaN and infinity match only themselves, and other columns still count', async (...types) => {
  const pairs = [
    ["['nan', NULL, 'inf', '-0', '1']", "['-nan', NULL, 'inf', '0', '1.5']"],
    ["['nan']", '[NULL]'],
    ['[NULL]', '[0]'],
    ["['inf']", "['-inf']"],
    ["['1', 'inf']", '[1, 1e38]'],
    ['[]', 'NULL'],
    ['NULL', '[]'],
    ['[1]', '[1, 1]'],
    ['[1]', '[1.5]', 'b'],
    ['NULL', 'NULL', 'b'],
    ['[90, 1e-40]', '[100, 0]'],
  ]
  const left = await writeTable(
    pairs.map(([list]) => [list]),
    types[0],
  )
  const right = await writeTable(
    pairs.map((pair) => pair.slice(1)),
    types[1],
  )
  const result = await diff(left, right, { key: 'id', tolerance: '0.5,rel=0.1' })
  expect(listChanges(result)).toEqual(['1 v', '2 v', '3 v', '4 v', '5 v', '6 v', '7 v', '8 label', '9 label'])
  expect(result.within_tolerance).toBe(2)
})

test('partition values in a column of lists are compared as text', async () => {
  const writeDataset = async (partitionValue) => {
    const directory = createScratchPath('dataset')
    for (const [subdirectory, columns] of [
      ['lists', '0 AS id, [1::FLOAT] AS v'],
      [`v=${partitionValue}`, '1 AS id'],
    ]) {
      mkdirSync(join(directory, subdirectory), { recursive: true })
      copyFileSync(
        await copyQueryToFile('table.parquet', `SELECT ${columns}`),
        join(directory, subdirectory, 'table.parquet'),
      )
    }
    return directory
  }
  const result = await diff(await writeDataset('a'), await writeDataset('b'), { key: 'id', tolerance: 1 })
  expect(listChanges(result)).toEqual(['1 v'])
})
