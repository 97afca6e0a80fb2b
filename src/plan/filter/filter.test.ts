import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'
import { generateTables, writeTable } from '../../../fixtures/generate.ts'
import { writeLakeDataFile } from '../../../fixtures/lake/data.ts'
import {
  createAddAction,
  createMetadataAction,
  createProtocolAction,
  DeltaWriter,
} from '../../../fixtures/lake/delta.ts'
import { IcebergWriter } from '../../../fixtures/lake/iceberg.ts'
import { Random } from '../../../fixtures/random.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { SMALL_SPLIT_TUNING } from '../../../fixtures/tunings.ts'
import { diff } from '../../index.ts'

const ORDERED_COLUMNS = [
  'count',
  'price',
  'wide_decimal',
  'ratio',
  'weight',
  'note',
  'label',
  'timestamp',
  'day',
  'time',
]
const COLUMN_NAMES = [...ORDERED_COLUMNS, 'flag', 'token']

test('any predicate selects the same rows as in DuckDB', async () => {
  const generatedTables = generateTables(5, 1500)
  const [left, right] = await Promise.all(
    [generatedTables.left, generatedTables.right].map((rows) => writeTable(rows, 'parquet')),
  )
  const rightFiles = [right, await writeTable(generatedTables.right, 'csv')]
  const createCondition = (random) => {
    const name = random.pick(COLUMN_NAMES)
    const cells = generatedTables.left.map((row) => row[COLUMN_NAMES.indexOf(name) + 1]).filter((cell) => cell !== null)
    const pickLiteral = () => `'${random.pick(cells)}'`
    const orderingOperators = ORDERED_COLUMNS.includes(name) ? ['<', '<=', '>', '>='] : []
    const comparisons = [
      ...['=', '!=', ...orderingOperators].map((operator) => `${operator} ${pickLiteral()}`),
      'IS NULL',
      'is not null',
    ]
    return `"${name}" ${random.pick([...comparisons, `IN (${pickLiteral()}, ${pickLiteral()})`, `NOT IN (${pickLiteral()},${pickLiteral()})`])}`
  }
  await fc.assert(
    fc.property(fc.nat(), async (seed) => {
      const random = new Random(seed)
      const where = Array.from({ length: 1 + random.nextInt(2) }, () => createCondition(random)).join(' AND ')
      const [counts] =
        await queryDuckDb(`WITH l AS (FROM '${left}' WHERE ${where}), r AS (FROM '${right}' WHERE ${where})
        SELECT count(l.id), count(r.id), count(*) FILTER (l.id = r.id AND l IS DISTINCT FROM r) FROM l FULL JOIN r ON l.id = r.id`)
      const result = await runDiff(
        { left, right: random.pick(rightFiles) },
        { key: 'id', where, minRows: 0 },
        random.pick([{}, SMALL_SPLIT_TUNING]),
      )
      expect([where, result.left_rows, result.right_rows, result.changed]).toEqual([where, ...counts.map(Number)])
    }),
    { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 2) },
  )
})

const getMatchingIds = async (input, where, options) => {
  const { added_examples } = await diff(writeScratchCsv('id,v'), input, { key: 'id', where, ...options })
  return added_examples.map(({ key }) => Number(key.id))
}
const writeCsvColumn = (...cells) => writeScratchCsv('id,v', ...cells.map((cell, id) => `${id},${cell}`))

test.each([
  ['v > 9007199254740992', ['9007199254740992', '9007199254740993', '9007199254740992.000000000000000000001'], [1, 2]],
  ['v < 1e-400', ['0', '1e-400', '1e-401', '-inf', 'nan', '', '1e+400'], [0, 2, 3]],
  ['v >= 1e400', ['inf', 'nan', '9e+399', '1e+400'], [0, 1, 3]],
  [
    "v > '2026-01-01 00:00:00.000000001'",
    ['2026-01-01 00:00:00.000000002', '2026-01-01 00:00:00.000000001', '9999-01-01'],
    [0, 2],
  ],
  ["v >= DATE '2026-02-01'", ['31.01.2026', '01.02.2026'], [1]],
  ['v = 1.5', ['"1,5"', '"2,5"'], [0]],
  ['`v` = eu', ['eu', 'EU'], [0]],
  ["v = 'it''s AND more'", ["it's AND more", 'it'], [0]],
  ['v == true', ['TRUE', 'false'], [0]],
])('%s', async (where, cells, expectedIds) =>
  expect(await getMatchingIds(writeCsvColumn(...cells), where)).toEqual(expectedIds),
)

test('a condition applies to normalized text and unrounded numbers', async () => {
  expect(await getMatchingIds(writeCsvColumn(' EU', 'us'), "v <= 'Eu'", { trim: true, ignoreCase: true })).toEqual([0])
  expect(await getMatchingIds(writeCsvColumn('5.001', '5'), 'v > 5', { floatPrecision: 0 })).toEqual([0])
})

test('a filter distinguishes NDJSON value kinds, and preserves nested values', async () => {
  const lines = ['5', '"5"', '[5]', '7.5', 'null'].map((value, id) => `{"id":${id},"v":${value}}\n`)
  const mixedFile = writeScratchFile('mixed.ndjson', lines.join(''))
  expect([
    await getMatchingIds(mixedFile, 'v >= 5'),
    await getMatchingIds(mixedFile, "v = '5'"),
    await getMatchingIds(mixedFile, 'v IS NULL'),
  ]).toEqual([[0, 3], [1], [4]])
  const writeNestedTable = (increment) =>
    copyQueryToFile(
      'nested.parquet',
      `SELECT range AS id, range % 3 AS v, if(range % 7 = 0, NULL, [{a: range + (range % 10 = 0)::INT * ${increment}}]) AS n FROM range(210)`,
    )
  expect(await diff(await writeNestedTable(0), await writeNestedTable(1), { key: 'id', where: 'v = 0' })).toMatchObject(
    {
      left_rows: 70,
      column_changes: { n: 6 },
    },
  )
})

test('a condition may refer to an ignored column', async () => {
  const result = await diff(writeCsvColumn(1, 2), writeCsvColumn(3, 0), {
    key: 'id',
    where: 'v > 0',
    ignoreColumns: 'v',
  })
  expect(result).toMatchObject({ removed: 1, unchanged: 1, where: ['v > 0'], compared_as: { id: 'number' } })
})

test.each([
  ['v >', /expected a value, but found the end/],
  ['v = 1 OR v = 2', /the OR operator is not supported/],
  ["v = 'open", /unterminated/],
  ['v = NULL', /NULL is not a valid comparison operand/],
  ['v IN (1', /expected \)/],
  ['v LIKE 1', /expected a comparison/],
  ['w = 1', /no column "w" for --where/],
  ['v != id', /cannot be compared with another/],
  ['v > abc', /"abc" is not a number/],
  ['', /expected a column name/],
])('%j is rejected', async (where, expectedMessage) => {
  await expect(getMatchingIds(writeCsvColumn(1), where)).rejects.toThrow(expectedMessage)
})

test('ordering a text column by an unquoted number is rejected', async () => {
  await expect(getMatchingIds(writeCsvColumn(10, 'n/a'), 'v >= 5')).rejects.toMatchObject({
    fix: expect.stringContaining('--type v=number'),
  })
  expect(await getMatchingIds(writeCsvColumn(10, 'n/a'), 'v >= 5', { type: { v: 'number' } })).toEqual([0])
})

describe('files that cannot match are not opened', () => {
  test('in Hive directories', async () => {
    const directory = writeScratchDirectory({
      'day=2026-01-01/n=1/a.csv': '"unterminated',
      'day=2026-01-02/n=9/a.csv': '"unterminated',
      'day=2026-01-02/n=10/a.csv': 'id\n1\n',
      'day=2026-01-03/n=11/a.csv': 'id\n2\n',
    })
    expect(await diff(directory, directory, { key: 'id', where: "day > '2026-01-01' AND n >= 10" })).toMatchObject({
      unchanged: 2,
    })
  })

  test('unless the files store the partition column', async () => {
    const directory = writeScratchDirectory({ 'n=1/a.csv': 'id,n\n1,2\n', 'n=2/a.csv': 'id,n\n2,2\n' })
    expect(await diff(directory, directory, { key: 'id', where: 'n = 2' })).toMatchObject({ unchanged: 2 })
  })

  test('by partition pruning, where shared files that match entirely are still skipped', async () => {
    const root = createScratchPath('delta')
    const createDataFile = async (id, region) => ({
      ...(await writeLakeDataFile(root, `SELECT ${id}::BIGINT AS id`)),
      bounds: { id: [id, id] },
      partitionValues: { region },
    })
    const files = [
      await createDataFile(1, 'eu'),
      await createDataFile(2, 'us'),
      await createDataFile(3, 'eu'),
      await createDataFile(4, 'us'),
    ]
    const writer = new DeltaWriter(root)
    const fields = [
      { name: 'id', type: 'long' },
      { name: 'region', type: 'string' },
    ]
    writer.commit([
      createProtocolAction(),
      createMetadataAction(fields, { partitionColumns: ['region'] }),
      ...files.slice(0, 2).map(createAddAction),
    ])
    writer.commit(files.slice(2).map(createAddAction))
    for (const index of [0, 1, 3]) writeFileSync(join(root, files[index].path), 'corrupt')
    expect(await diff(`${root}#0`, root, { key: 'id', where: "region = 'eu'" })).toMatchObject({
      added: 1,
      unchanged: 1,
      skipped_files: 1,
    })
  })

  test('by min/max pruning, where shared files that match in part are read', async () => {
    const root = createScratchPath('iceberg')
    const createDataFile = async (firstId) => ({
      ...(await writeLakeDataFile(root, `FROM range(${firstId}, ${firstId + 10}) t(id)`, '{id: 1}')),
      bounds: { id: [firstId, firstId + 9] },
    })
    const files = [await createDataFile(0), await createDataFile(10), await createDataFile(20)]
    const writer = new IcebergWriter(root, [{ id: 1, name: 'id', type: 'long' }])
    for (const addedFiles of [files.slice(0, 2), files.slice(2)]) writer.commit(addedFiles)
    writeFileSync(join(root, files[0].path), 'corrupt')
    expect(await diff(`${root}#~1`, root, { key: 'id', where: 'id >= 19 AND id <= 20' })).toMatchObject({
      added: 1,
      unchanged: 1,
    })
  })
})

test.each([
  ["v >= '2026-03-01'", ['31/01/2026', '15/03/2026', 'n/a'], '--type v=timestamp'],
  ["v >= '2026-01-01'", ['01/02/2026', '03/04/2026'], '--date-order'],
  ['v > 1', ['"1,234"'], '--decimal'],
  ['v IN (1, 2)', ['01', '02'], '--type v=number'],
  ['v != 5', ['5.0', 'n/a', '5'], '--type v=number'],
])('%s would select the wrong rows of %j, and is rejected', async (where, cells, flag) => {
  await expect(getMatchingIds(writeCsvColumn(...cells), where)).rejects.toMatchObject({
    fix: expect.stringContaining(flag),
  })
})

test('a column’s type is inferred from all its rows, so a filter never makes two cells equal', async () => {
  const [left, right] = [writeCsvColumn('1.10', '1.2.3'), writeCsvColumn('1.1', '1.2.3')]
  expect(await diff(left, right, { key: 'id', where: 'id = 0' })).toMatchObject({ changed: 1 })
})

test('directories that cannot match still determine whether NA is NULL', async () => {
  const createTable = (value) =>
    writeScratchDirectory({ 'm=NA/a.csv': `id,v\n1,${value}\n`, 'm=5/a.csv': 'id,v\n2,a\n' })
  expect(await diff(createTable('x'), createTable('y'), { key: 'id', where: 'm IS NULL' })).toMatchObject({
    changed: 1,
    left_rows: 1,
  })
})
