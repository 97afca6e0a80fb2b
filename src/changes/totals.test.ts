import { expect, test } from 'vitest'
import { runDiff } from '../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../fixtures/duckdb.ts'
import { writeScratchCsv } from '../../fixtures/scratch.ts'
import { TUNING_PRESETS } from '../../fixtures/tunings.ts'
import { diff } from '../index.ts'

const COLUMN_NAMES = ['cents', 'wide', 'ratio', 'count', 'constant']
const createRowsSql = (range, delta) => `SELECT n AS id, 'x' || n % 3 AS label,
  ((hash(n) % 200000)::BIGINT - 100000 + ${delta})::DECIMAL(18, 0) * 0.01 AS cents,
  (n + ${delta})::DECIMAL(38, 0) * 123456789012345678901234 AS wide, (n % 1000 + ${delta}) / 10 AS ratio,
  if(n % 11 = ${delta}, NULL, 9000000000000000000 - n) AS count, n % 7 AS constant FROM range(${range}) t(n)`
const RANDOM_DELTA = 'if(n % 5 = 0, 3, 0)'
const trimZeros = (text) =>
  text
    .replace(/(\.\d*?)0+$/, '$1')
    .replace(/\.$/, '')
    .replace(/^-0$/, '0')
    .replace(/^(-?)\./, '$10.')

async function queryTotals(leftSql, rightSql, filter = 'true') {
  const createTotal = async (name) => {
    const sumRows = (table, condition) =>
      `(SELECT coalesce(sum(${name === 'ratio' ? 'ratio::DECIMAL(18, 1)' : name}), 0) FROM ${table} WHERE ${condition})`
    const [left, right] = [sumRows('l', 'true'), sumRows('r', 'true')]
    const amounts = {
      left,
      added: sumRows('r', 'id NOT IN (SELECT id FROM l)'),
      removed: `-${sumRows('l', 'id NOT IN (SELECT id FROM r)')}`,
      changed: `${sumRows('r', 'id IN (SELECT id FROM l)')} - ${sumRows('l', 'id IN (SELECT id FROM r)')}`,
      net: `${right} - ${left}`,
      right,
    }
    const [row] =
      await queryDuckDb(`WITH l AS (FROM (${leftSql}) WHERE ${filter}), r AS (FROM (${rightSql}) WHERE ${filter})
      SELECT ${Object.values(amounts).map((sql) => `(${sql})::VARCHAR`)}`)
    return Object.fromEntries(Object.keys(amounts).map((field, index) => [field, trimZeros(row[index])]))
  }
  const totals = {}
  for (const name of COLUMN_NAMES) totals[name] = await createTotal(name)
  return totals
}

test.each(['parquet', 'csv', 'ndjson'])('the totals of %s are those that DuckDB computes', async (format) => {
  const [leftSql, rightSql] = [createRowsSql('0, 3000', 0), createRowsSql('40, 3100', RANDOM_DELTA)]
  const sides = {
    left: await copyQueryToFile(`left.${format}`, leftSql),
    right: await copyQueryToFile(`right.${format}`, rightSql),
  }
  const expected = await queryTotals(leftSql, rightSql)
  for (const tuning of Object.values(TUNING_PRESETS))
    expect((await runDiff(sides, { key: 'id', explainAll: true }, tuning)).column_totals).toEqual(expected)
  for (const options of [{ tolerance: '0.5' }, { floatPrecision: 0 }])
    expect((await runDiff(sides, { key: 'id', explainAll: true, ...options })).column_totals).toEqual(expected)
  const where = "label != 'x1'"
  expect((await runDiff(sides, { key: 'id', explainAll: true, where })).column_totals).toEqual(
    await queryTotals(leftSql, rightSql, where),
  )
})

test('column chunks that both sides share count toward the totals', async () => {
  const [leftSql, rightSql] = [
    createRowsSql('0, 8192', 0),
    createRowsSql('0, 8300', `if(n > 2048, ${RANDOM_DELTA}, 0)`),
  ]
  const writeSide = (sql) => copyQueryToFile('table.parquet', sql, 'ROW_GROUP_SIZE 2048')
  let skippedBytes = 0
  const onFinish = (facts) => {
    skippedBytes = facts.skippedBytes
  }
  const sides = { left: await writeSide(leftSql), right: await writeSide(rightSql) }
  const { column_totals } = await runDiff(sides, { key: 'id', explainAll: true, onFinish }, { minSkippingCellCount: 0 })
  expect([column_totals, skippedBytes > 0]).toEqual([await queryTotals(leftSql, rightSql), true])
})

test('each copy of a row counts in a keyless diff', async () => {
  const left = writeScratchCsv('v', '1.5', '1.5', '1.5', '2', '7')
  const right = writeScratchCsv('v', '1.5', '2', '2', '2', '7', '10')
  expect((await diff(left, right, { keyless: true, explainAll: true })).column_totals).toEqual({
    v: { left: '13.5', added: '14', removed: '-3', changed: '0', net: '11', right: '24.5' },
  })
})

test('keys, text and masked columns have no total, and a cell that is no finite number counts as 0', async () => {
  const left = writeScratchCsv('id,name,salary,v', '1,a,100,1', '2,b,200,2', '3,c,300,3')
  const right = writeScratchCsv('id,name,salary,v', '1,a,150,NaN', '2,b,200,n/a', '3,c,300,4')
  expect((await diff(left, right, { key: 'id', explainAll: true, mask: 'salary' })).column_totals).toEqual({
    v: { left: '6', added: '0', removed: '0', changed: '-2', net: '-2', right: '4' },
  })
})
