import { describe, expect, test } from 'vitest'
import { runStats } from '../../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'
import { generateTables, writeTable } from '../../../fixtures/generate.ts'
import { Random } from '../../../fixtures/random.ts'
import { writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { TUNING_PRESETS } from '../../../fixtures/tunings.ts'
import { stats } from '../../index.ts'

const getMetrics = ({ columns }, side = 'left') =>
  Object.fromEntries(
    columns.map(({ column, statistics }) => [
      column,
      Object.fromEntries(statistics.map((statistic) => [statistic.name, statistic[side]])),
    ]),
  )

const { left: rows } = generateTables(8, 3000)
const parquetPath = await writeTable(rows, 'parquet')
const shuffledPath = await writeTable(new Random(1).shuffle(rows), 'csv')

describe.each([[undefined], ["label != 'red'"]])('where %s', (where) => {
  const queryScalar = async (select) =>
    (await queryDuckDb(`SELECT (${select})::VARCHAR FROM '${parquetPath}' WHERE ${where ?? true}`))[0][0]
  const queryDecimal = async (select) => (await queryScalar(select)).replace(/(\.\d*?)0*$/, '$1').replace(/\.$/, '')

  test('the metrics equal DuckDB’s', async () => {
    const metrics = getMetrics(await stats(parquetPath, parquetPath, { where }))
    for (const name of ['count', 'price', 'wide_decimal']) {
      const sum = name === 'wide_decimal' ? {} : { sum: await queryDecimal(`sum(${name})`) }
      expect(metrics[name]).toMatchObject({
        ...sum,
        min: await queryDecimal(`min(${name})`),
        max: await queryDecimal(`max(${name})`),
        nulls: await queryScalar(`count(*) - count(${name})`),
      })
    }
    for (const name of ['price', 'wide_decimal', 'ratio']) {
      expect(metrics[name].mean / (await queryScalar(`avg(${name}::DOUBLE)`))).toBeCloseTo(1, 9)
      expect(metrics[name].stddev / (await queryScalar(`stddev(${name})`))).toBeCloseTo(1, 9)
    }
    expect(metrics.note).toMatchObject({
      distinct: await queryScalar('count(DISTINCT note)'),
      empty: await queryScalar("count_if(note = '')"),
      max_length: await queryScalar('max(length(note))'),
      min_length: '0',
    })
    expect(Number(metrics.note.mean_length)).toBeCloseTo(Number(await queryScalar('avg(length(note))')), 9)
    expect(metrics.flag).toMatchObject({
      true: await queryScalar('count_if(flag)'),
      false: await queryScalar('count_if(NOT flag)'),
    })
    expect(metrics.day).toMatchObject({
      earliest: await queryScalar('min(day)'),
      latest: await queryScalar('max(day)'),
      distinct: await queryScalar('count(DISTINCT day)'),
    })
    expect(metrics.token.distinct).toBe(await queryScalar('count(DISTINCT token)'))
  })

  test.each(Object.entries(TUNING_PRESETS))(
    'the metrics do not depend on row order or format: %s',
    async (_, tuning) => {
      const result = await runStats({ left: parquetPath, right: shuffledPath }, { where }, tuning)
      expect(getMetrics(result, 'right')).toEqual(getMetrics(result))
      expect(result.verdict).toBe('identical')
    },
  )
})

test('a difference below double precision is detected, and is within a relative tolerance', async () => {
  const [left, right] = [writeScratchCsv('v', '9007199254740992', '8'), writeScratchCsv('v', '9007199254740993', '8')]
  const { verdict, columns } = await stats(left, right)
  expect([verdict, columns[0].statistics.find(({ name }) => name === 'sum')]).toMatchObject([
    'different',
    { right: '9007199254741001', difference: '+1', status: 'different' },
  ])
  expect((await stats(left, right, { tolerance: 'rel=1e-9' })).verdict).toBe('identical')
})

test('a large distinct count is estimated, independently of row order', async () => {
  const [left, right] = await Promise.all(
    ['ASC', 'DESC'].map((order) =>
      copyQueryToFile('many.parquet', `SELECT 'k' || range AS v FROM range(300000) ORDER BY range ${order}`),
    ),
  )
  const { columns } = await runStats({ left, right }, {}, { workerCount: 2 })
  const distinct = columns[0].statistics.find(({ name }) => name === 'distinct')
  expect(distinct).toMatchObject({ is_estimate: true, status: 'equal' })
  expect(distinct.left / 300_000).toBeCloseTo(1, 1)
})

test('NaN, infinities and unparsable values are counted separately', async () => {
  const metrics = getMetrics(
    await stats(writeScratchCsv('v', '1', 'nan', '-inf', 'n/a', '3'), writeScratchCsv('v', '1')),
  )
  expect(metrics.v).toMatchObject({ min: '-Infinity', max: '3', sum: '4', nan: '1', infinite: '1', odd: '1' })
})

test('an NDJSON column has metrics for each JSON type that it contains', async () => {
  const path = writeScratchFile(
    'mixed.ndjson',
    ['2', '"héllo"', 'true', '[5]', 'null'].map((v) => `{"v":${v}}\n`).join(''),
  )
  expect(getMetrics(await stats(path, path)).v).toMatchObject({ nulls: '1', sum: '2', max_length: '5', true: '1' })
})

test.each([
  ['INTERVAL 5 MONTHS', 'INTERVAL 77 MONTHS'],
  ["DATE '2026-01-01'", "DATE 'infinity'"],
])('the latest value increases from %s to %s', async (first, second) => {
  const [left, right] = await Promise.all(
    [first, second].map((value) => copyQueryToFile('v.parquet', `SELECT ${value} AS v`)),
  )
  const { difference } = (await stats(left, right)).columns[0].statistics.find(({ name }) => name === 'latest')
  expect(difference).toMatch(/^\+/)
})
