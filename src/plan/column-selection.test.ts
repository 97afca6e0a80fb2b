import { readFileSync, writeFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { runDiff } from '../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../fixtures/duckdb.ts'
import { writeLakeDataFile } from '../../fixtures/lake/data.ts'
import { IcebergWriter } from '../../fixtures/lake/iceberg.ts'
import { createScratchPath, writeScratchCsv } from '../../fixtures/scratch.ts'
import { SMALL_SPLIT_TUNING } from '../../fixtures/tunings.ts'
import { diff } from '../index.ts'

const left = writeScratchCsv('id,etl_at,etl_by,price [net],old', '1,a,a,1,x')
const right = writeScratchCsv('ID,etl_at,etl_by,price [net],new', '1,b,b,2,y')

test.each([
  [{ ignoreColumns: ['etl_*', 'old', 'new'] }, true, ['price [net]']],
  [{ ignoreColumns: '*' }, true, []],
  [{ columns: 'price [net]' }, true, ['price [net]']],
  [{ columns: ['etl_??', 'new'], ignoreColumns: 'ETL_BY' }, false, ['etl_at']],
  [{ rename: { new: 'old' }, columns: 'new' }, true, ['old']],
  [{ rename: { etl_at: 'etl_by', etl_by: 'old' }, columns: ['old'] }, true, ['old']],
])('%j', async (options, isSchemaEqual, expectedColumns) => {
  const { schema, column_changes, key } = await diff(left, right, { key: 'ID', ...options })
  expect([schema.equal, Object.keys(column_changes), key]).toEqual([isSchemaEqual, expectedColumns, ['id']])
})

test.each([
  [{ columns: 'etl' }, /no column "etl" for --columns/],
  [{ ignoreColumns: 'x*' }, /no column "x\*" for --ignore-columns/],
  [{ rename: { neu: 'old' } }, /no column "neu" for --rename/],
  [{ rename: { new: 'old', etl_at: 'old' } }, /twice/],
  [{ type: { olde: 'text' } }, /no column "olde" for --type/],
  [{ type: { old: 'int' } }, /no type "int"/],
  [{ key: [], keyless: true, ignoreColumns: '*' }, /leave no shared column/],
])('%j is rejected', async (options, expectedMessage) => {
  await expect(diff(left, right, { key: 'id', ...options })).rejects.toThrow(expectedMessage)
})

test('a renamed key finds each side’s header below its title', async () => {
  const result = await diff(writeScratchCsv('Report', 'id,v', '1,a'), writeScratchCsv('Report', 'no,v', '1,a'), {
    key: 'id',
    rename: { no: 'id' },
  })
  expect(result).toMatchObject({ equal: true, unchanged: 1 })
})

test('an ignored column is not decoded', async () => {
  const file = await copyQueryToFile(
    'invalid-page.parquet',
    'SELECT range AS id, md5(range::VARCHAR) AS v FROM range(100)',
  )
  const [[offset]] = await queryDuckDb(
    `SELECT data_page_offset::INT FROM parquet_metadata('${file}') WHERE path_in_schema = 'v'`,
  )
  writeFileSync(file, readFileSync(file).fill(0xff, offset, offset + 40))
  await expect(diff(file, file, { key: 'id' })).rejects.toThrow(/corrupt/)
  expect(await diff(file, file, { ignoreColumns: 'v' })).toMatchObject({ unchanged: 100 })
})

describe('with no key', () => {
  const createTable = (header, createRow) =>
    writeScratchCsv(header, ...Array.from({ length: 500 }, (_, row) => createRow(row)))

  test.each([
    ['id-like names are tried first', 'n,valid,orderId', (row) => `${row},${row},${row}`, ['orderId']],
    [
      'a duplicate in the last row rejects a candidate',
      'n,id,code_id',
      (row) => `${row},${row % 499},${row % 498}`,
      ['n'],
    ],
    ['the fallback is a keyless diff', 'a,b', (row) => `${row % 499},${row % 2}`, []],
  ])('%s', async (_, header, createRow, key) => {
    const uniqueFile = createTable(header, (row) => header.replace(/[^,]+/g, row))
    for (const tuning of [{}, SMALL_SPLIT_TUNING]) {
      const result = await runDiff({ left: uniqueFile, right: createTable(header, createRow) }, {}, tuning)
      expect(result).toMatchObject({ key, notices: [expect.stringMatching(/^no --key was given/)] })
    }
  })

  test('a column in ignoreColumns is never inferred as the key, but one absent from columns may be', async () => {
    const file = createTable('n,id,v', (row) => `${row},${row},0`)
    expect([
      (await diff(file, file, { ignoreColumns: 'id' })).key,
      (await diff(file, file, { columns: 'v' })).key,
    ]).toEqual([['n'], ['id']])
  })

  test('an Iceberg table’s identifier fields are the key', async () => {
    const root = createScratchPath('iceberg')
    const fields = ['id', 'a', 'b'].map((name, index) => ({ id: index + 1, name, type: 'long', required: true }))
    const writer = new IcebergWriter(root, fields)
    writer.commit([
      await writeLakeDataFile(root, 'SELECT 1::BIGINT AS id, 2::BIGINT AS a, 3::BIGINT AS b', '{id: 1, a: 2, b: 3}'),
    ])
    writer.writeMetadata(undefined, {
      schemas: [{ type: 'struct', 'schema-id': 0, 'identifier-field-ids': [2, 3], fields }],
    })
    expect(await diff(writeScratchCsv('id,a,b', '9,2,3'), root)).toMatchObject({ key: ['a', 'b'], changed: 1 })
  })
})
