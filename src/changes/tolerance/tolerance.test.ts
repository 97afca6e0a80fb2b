import { describe, expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { Random } from '../../../fixtures/random.ts'
import { writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { TUNING_PRESETS } from '../../../fixtures/tunings.ts'
import { diff } from '../../index.ts'

const writeColumn = (cells) => writeScratchCsv('id,v', ...cells.map((cell, id) => `${id},${cell}`))

describe('generated differences near the bound', () => {
  const random = new Random(3)
  const formatThousandths = (value) =>
    `${value < 0n ? '-' : ''}${String(value < 0n ? -value : value)
      .padStart(4, '0')
      .replace(/...$/, '.$&')}`
  const maxDigitCounts = { small: 6, long: 18, wide: 34, float: 9 }
  const columnNames = Object.keys(maxDigitCounts)
  const rows = Array.from({ length: 2000 }, (_, id) => ({
    id,
    values: columnNames.map((name) =>
      BigInt(random.pick(['', '-']) + random.nextDigits(1 + random.nextInt(maxDigitCounts[name]))),
    ),
    deltas: columnNames.map(() => (random.nextInt(3) > 0 ? 0n : random.pick([1n, -9n, 10n, -10n, 10n, 11n, -11n]))),
    isRelabelled: random.nextInt(20) === 0,
  }))
  const writeCsv = (appliesDeltas) =>
    writeScratchCsv(
      `id,${columnNames},label`,
      ...random.shuffle(rows).map(({ id, values, deltas, isRelabelled }) => {
        const cells = values.map((value, index) => formatThousandths(value + (appliesDeltas ? deltas[index] : 0n)))
        return `${id},${cells},${appliesDeltas && isRelabelled ? 'b' : 'a'}`
      }),
    )
  const convertToParquet = (csv) =>
    copyQueryToFile(
      'typed.parquet',
      `FROM read_csv('${csv}', types = ['INT', 'DECIMAL(9,3)', 'DECIMAL(18,3)', 'DECIMAL(38,3)', 'DOUBLE', 'VARCHAR'])`,
    )
  const [left, right] = [writeCsv(false), writeCsv(true)]
  const listChangedColumns = ({ deltas, isRelabelled }) => [
    ...columnNames.filter((_, index) => deltas[index] ** 2n > 100n),
    ...(isRelabelled ? ['label'] : []),
  ]
  const changed = rows.filter((row) => listChangedColumns(row).length > 0)
  const unchangedCount = rows.filter(
    ({ deltas, isRelabelled }) => !isRelabelled && deltas.every((delta) => delta === 0n),
  ).length
  const expectedCounts = {
    changed: changed.length,
    unchanged: unchangedCount,
    within_tolerance: rows.length - changed.length - unchangedCount,
  }

  test.each(Object.entries(TUNING_PRESETS))('%s', async (_, tuning) => {
    for (const sides of [
      { left, right },
      { left: await convertToParquet(left), right },
      { left: await convertToParquet(left), right: await convertToParquet(right) },
    ]) {
      const result = await runDiff(sides, { key: 'id', tolerance: 0.01, limit: 2000 }, tuning)
      expect(result).toMatchObject(expectedCounts)
      expect(result.changed_examples.map(({ key, changes }) => [key.id, Object.keys(changes)])).toEqual(
        changed.map((row) => [String(row.id), listChangedColumns(row)]),
      )
      const countChanges = (name) => changed.filter((row) => listChangedColumns(row).includes(name)).length
      expect(result.column_changes).toEqual(
        Object.fromEntries([...columnNames, 'label'].map((name) => [name, countChanges(name)])),
      )
      expect(await runDiff(sides, { key: 'id', tolerance: 0.01, summary: true }, tuning)).toMatchObject({
        ...expectedCounts,
        column_changes: {},
      })
    }
  })
})

test.each([
  [
    'rel is relative to the larger magnitude',
    'rel=0.1',
    ['90', '100', '89.99', '0'],
    ['100', '90', '100', '1e-300'],
    [2, 3],
  ],
  ['either bound suffices', '1,rel=0.1', ['0', '100', '5'], ['1', '110', '7'], [2]],
  [
    'NULL, NaN, infinity and text are never within a tolerance',
    '1e99',
    ['', 'nan', 'inf', '1', 'inf', '1'],
    ['0', '0', '1e400', 'n/a', '-inf', '2'],
    [0, 1, 2, 3, 4],
  ],
  [
    'a bound below a double’s precision',
    '1e-30',
    ['0.1', '1e400'],
    ['0.100000000000000000000000000001', '1.1e400'],
    [1],
  ],
])('%s', async (_, tolerance, left, right, changed) => {
  const result = await diff(writeColumn(left), writeColumn(right), { key: 'id', tolerance })
  expect(result.changed_examples.map(({ key }) => Number(key.id))).toEqual(changed)
  expect(result.within_tolerance).toBe(left.length - changed.length)
})

test('a column’s tolerance overrides the default, keys have none, and tolerated rows pass', async () => {
  const left = writeScratchCsv('id,a,b', '1,1,1', '2,1,1')
  expect(
    await diff(left, writeScratchCsv('id,a,b', '1,3,1', '2.1,1,1'), { key: 'id', tolerance: ['0.5', 'a=2'] }),
  ).toMatchObject({ within_tolerance: 1, added: 1, removed: 1 })
  expect(await diff(left, writeScratchCsv('id,a,b', '1,3,1', '2,1,3'), { key: 'id', tolerance: 'a=2' })).toMatchObject({
    column_changes: { b: 1 },
  })
  expect(await diff(left, writeScratchCsv('id,a,b', '1,3,1', '2,1,1'), { key: 'id', tolerance: 2 })).toMatchObject({
    equal: true,
    verdict: 'identical',
  })
})

test('the tolerance applies to numbers inside nested values', async () => {
  const left = await copyQueryToFile(
    'nested.parquet',
    `SELECT range AS id, {'at': [1.0::DOUBLE, 2], name: '1'} AS v FROM range(5)`,
  )
  const values = [
    { at: [1.001, 2], name: '1' },
    { at: [1.1, 2], name: '1' },
    { at: [1.001], name: '1' },
    { at: [1, 2], name: '1.001' },
    null,
  ]
  const right = writeScratchFile('nested.ndjson', values.map((v, id) => `${JSON.stringify({ id, v })}\n`).join(''))
  expect(await diff(left, right, { key: 'id', tolerance: 0.01 })).toMatchObject({ within_tolerance: 1, changed: 4 })
})

test.each([
  ['{"a":1.00,"k":null}', '{"a":1.01}', true],
  ['[1e40,-0.005,0,12345678901234567890123.001]', '[1e40,0.005,0.01,12345678901234567890123.002]', true],
  ['{"a":1.00,"k":null}', '{"a":1.01,"k":false}', false],
  ['"[1.00]"', '[1.01]', false],
  ['"[1.00]"', '"[1.01]"', false],
])('JSON %s and %s are within the tolerance: %s', async (left, right, isWithinTolerance) => {
  const writeNdjson = (json) => writeScratchFile('table.ndjson', `{"id":1,"v":${json}}\n{"id":2,"v":[0]}\n`)
  const result = await diff(writeNdjson(left), writeNdjson(right), { key: 'id', tolerance: 0.01 })
  expect([result.within_tolerance, result.changed]).toEqual(isWithinTolerance ? [1, 0] : [0, 1])
})

test.each([
  ["{a: 1, b: MAP {1: 'x'}}", "{a: 1.01::FLOAT, b: MAP {1: 'x'}}", true],
  ["{a: 1.00, b: 'A'::BLOB}", "{a: 1.01, b: '\\x41'}", false],
  ["{a: 1.00, b: 'null'::JSON}", '{a: 1.01, b: NULL::JSON}', false],
])('declared values %s and %s are within the tolerance: %s', async (left, right, isWithinTolerance) => {
  const writeParquet = (sql) => copyQueryToFile('table.parquet', `SELECT 1 AS id, ${sql} AS v`)
  const result = await diff(await writeParquet(left), await writeParquet(right), { key: 'id', tolerance: 0.01 })
  expect([result.within_tolerance, result.changed]).toEqual(isWithinTolerance ? [1, 0] : [0, 1])
})

test.each([
  [{ tolerance: '-1' }, /not a tolerance/],
  [{ tolerance: '1,2' }, /not a tolerance/],
  [{ tolerance: ['1', 'rel=1'] }, /twice/],
  [{ tolerance: 'w=1' }, /no column "w" for --tolerance/],
  [{ tolerance: 'id=1' }, /part of the key/],
  [{ tolerance: '1', key: [], keyless: true }, /cannot apply/],
])('%j is rejected', async (options, message) => {
  await expect(diff(writeColumn([1]), writeColumn([1]), { key: 'id', ...options })).rejects.toThrow(message)
})

test('the tolerance applies to a JSON document that is a single number', async () => {
  const options = { key: 'id', type: { v: 'json' }, tolerance: 0.01, floatPrecision: 2 }
  expect(
    await diff(writeColumn(['1.09', '[1.09]', '[1]']), writeColumn(['1.10', '[1.1]', '[2]']), options),
  ).toMatchObject({
    within_tolerance: 2,
    changed: 1,
  })
})
