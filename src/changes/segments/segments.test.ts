import { expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'
import { createOrdersSql, ORDER_FAULTS } from '../../../fixtures/orders.ts'
import { TUNING_PRESETS } from '../../../fixtures/tunings.ts'
import { diff } from '../../index.ts'

const OPTIONS = { key: 'order_id', explainAll: true }
const writeOrders = async (format, order = 'order_id', options = undefined) => ({
  left: await copyQueryToFile(`left.${format}`, createOrdersSql(30_000, 1, false), options),
  right: await copyQueryToFile(
    `right.${format}`,
    `FROM (${createOrdersSql(30_000, 1, true)}) ORDER BY ${order}`,
    options,
  ),
})
const countRows = async (path, where) =>
  Number((await queryDuckDb(`SELECT count(*) FROM '${path}' WHERE ${where}`))[0][0])

test.each(['parquet', 'csv', 'ndjson'])(
  'three overlapping faults in %s get their predicates and causes',
  async (format) => {
    const { left, right } = await writeOrders(format)
    const { change_groups, causes } = await diff(left, right, OPTIONS)
    expect(change_groups.slice(0, 4).map(({ columns, segment }) => [columns.join(), segment.where])).toEqual([
      ['ordered_at', ORDER_FAULTS.timeZone],
      ['tax,total', ORDER_FAULTS.vat],
      ['segment,discount', expect.stringMatching(/^customer_id >=? 1840\d\d$/)],
      ['segment', expect.stringMatching(/^customer_id >=? 1840\d\d$/)],
    ])
    for (const { rows, segment } of change_groups.slice(0, 4))
      expect(segment).toMatchObject({ rows, matching_rows: await countRows(right, segment.where) })
    expect(
      Object.values(causes).map((columnCauses) =>
        columnCauses.map(({ kind, constant, flag }) => [kind, constant, flag]),
      ),
    ).toEqual([
      [['time_shift', '+1h', undefined]],
      [['constant_factor', '0.8421', undefined]],
      [['constant_factor', '0.97479', undefined]],
      [['constant_value', 'unknown', undefined]],
      [['constant_value', expect.stringMatching(/^0(\.0+)?$/), undefined]],
    ])
  },
)

test('the result is the same for any row order, thread count, memory and skipping', async () => {
  const [ordered, shuffled] = [
    await writeOrders('parquet', 'order_id', 'ROW_GROUP_SIZE 8192'),
    await writeOrders('parquet', 'hash(order_id)'),
  ]
  const runExplained = async (sides, tuning) => {
    const { comparison: _, ...result } = await runDiff(sides, OPTIONS, { exactCellCount: 5000, ...tuning })
    return result
  }
  const expected = await runExplained(ordered, { minSkippingCellCount: 0 })
  for (const tuning of Object.values(TUNING_PRESETS)) expect(await runExplained(shuffled, tuning)).toEqual(expected)
}, 30_000)

/**
 * Changes `v` in the rows that `predicate` selects. `x` is a function of the row's `n`, and `id` is unrelated to it.
 */
async function findSegment(xSql, predicate, options = {}, format = 'parquet', name = 'x') {
  const writeSide = (vSql) =>
    copyQueryToFile(
      `table.${format}`,
      `SELECT hash(n)::VARCHAR || 'k' AS id, x AS "${name.replaceAll('"', '""')}", ${vSql} AS v FROM (SELECT n, ${xSql} AS x FROM range(3000) t(n))`,
    )
  const [left, right] = [await writeSide('1'), await writeSide(`if(${predicate}, 2, 1)`)]
  const [{ segment, rows }] = (await diff(left, right, { key: 'id', explainAll: true, ...options })).change_groups
  if (!segment) return null
  const filtered = await diff(left, right, { key: 'id', ...options, where: segment.where })
  expect([segment.rows, segment.matching_rows]).toEqual([filtered.changed, filtered.right_rows])
  expect(segment.rows).toBe(rows)
  return segment.where
}

test.each([
  ['n', 'x >= 2000'],
  ['n', 'x < 1237'],
  ['n', 'x >= 1000 AND x < 1500'],
  ['n / 100 - 20', 'x < -12.5'],
  ['n % 10', 'x IN (2, 7)'],
  ['9007199254740993 + n % 7 * 1000000', 'x = 9007199255740993'],
  ['nullif(n % 5, 0)', 'x IS NULL'],
  ['if(n % 5 = 0, n, NULL)', 'x IS NOT NULL'],
  ['n % 3 = 0', 'x = true'],
  ["['a', 'O''Neil, \"Jr\"', 'b', 'c'][1 + n % 4]", "x = 'O''Neil, \"Jr\"'"],
  ["['007', '7', 'b'][1 + n % 3]", "x = '007'"],
  ['chr(97 + n::INT % 12)', "x NOT IN ('a', 'b')"],
  ["DATE '2026-01-01' + n::INT // 10", "x >= '2026-09-01'"],
  ["(DATE '2026-01-01' + n::INT // 10)::VARCHAR", "x >= '2026-09-01'"],
  ["DATE '2026-01-01' + n::INT // 100", "x = '2026-01-20'"],
  ["TIMESTAMP '1969-12-20' + to_seconds(997 * n)", "x < '1969-12-30 12:00:00'"],
])('for %s, the segment is %s and is valid for --where', async (xSql, predicate) => {
  for (const format of ['parquet', 'csv']) expect(await findSegment(xSql, predicate, {}, format)).toBe(predicate)
})

test('a UUID is an operand', async () => {
  const predicate = "x = '00000000-0000-0000-0000-000000000002'"
  expect(await findSegment("('00000000-0000-0000-0000-00000000000' || n % 4)::UUID", predicate)).toBe(predicate)
})

test.each([
  [
    "t + INTERVAL '1 hour'",
    't',
    "t >= '2026-03-29' AND t < '2026-10-25'",
    expect.stringMatching(/^t >=? '2026-03-29.*' AND t <=? '2026-10-2[45].*'$/),
  ],
  ["t + INTERVAL '1 hour'", 't', 'hash(n + 1) % 5 = 0', undefined],
  ["t + INTERVAL '300 days'", 't', 'hash(n + 1) % 5 = 0', undefined],
  ["t - (t - TIMESTAMP '2026-01-01') / 12", 't', 'is_even AND hash(n + 1) % 2 = 0', 'is_even = true'],
  ['mostly_zero + 1', 'mostly_zero', 'hash(n + 1) % 5 = 0', undefined],
  ['mostly_zero * 100', 'mostly_zero', 'hash(n + 1) % 5 = 0', undefined],
])(
  'a changed column is in a segment only if its old values fit too: %s for %s where %s',
  async (changeSql, name, predicate, expected) => {
    const writeSide = (sql) =>
      copyQueryToFile(
        'table.parquet',
        `SELECT * EXCLUDE (n) REPLACE (if(${predicate}, ${sql}, ${name}) AS ${name}) FROM (SELECT n, md5(n::VARCHAR) AS id, n % 2 = 0 AS is_even,
        TIMESTAMP '2026-01-01' + to_minutes(97 * n) AS t, if(n % 10 < 8, 0, n) AS mostly_zero FROM range(5400) t(n))`,
      )
    const { change_groups } = await diff(await writeSide(name), await writeSide(changeSql), {
      key: 'id',
      explainAll: true,
    })
    expect(change_groups[0].segment?.where).toEqual(expected)
  },
)

test('a column that changed in another group still selects this one', async () => {
  const writeSide = (country, quantity) =>
    copyQueryToFile(
      'table.parquet',
      `SELECT id, ${country} AS country, ${quantity} AS quantity
       FROM (SELECT n AS id, ['DE', 'FR', 'GB', 'US', 'IT'][1 + (hash(n) % 5)::INT] AS code FROM range(3000) t(n))`,
    )
  const [left, right] = [
    await writeSide('code', 1),
    await writeSide("replace(code, 'GB', 'UK')", "if(code IN ('FR', 'GB'), 2, 1)"),
  ]
  const { change_groups } = await diff(left, right, { key: 'id', explainAll: true })
  expect(change_groups.find(({ columns }) => columns.length === 1).segment.where).toMatch(
    /^country (= 'FR'|IN \(.*'FR'.*\))$/,
  )
})

test('a name is quoted if it must be', async () => {
  expect(await findSegment('n % 3 = 0', 'x', {}, 'parquet', 'true')).toBe(`"true" = 'true'`)
  expect(await findSegment('n % 4', 'x = 1', {}, 'parquet', 'the "kind"')).toBe('"the ""kind""" = 1')
})

test('there is no segment that would need a very long operand', async () => {
  expect(await findSegment("repeat(['a', 'b', 'c'][1 + n % 3], 1000)", "x LIKE 'a%'")).toBeNull()
})

test('a masked column is in no segment', async () => {
  expect(await findSegment("['a', 'b', 'c'][1 + n % 3]", "x = 'a'", { mask: 'x' })).toBeNull()
})

test('there is no segment if every row changed, or if only a new value tells the rows apart', async () => {
  expect([await findSegment('n % 4', 'true'), await findSegment('n % 4', 'hash(n + 1) % 3 = 0')]).toEqual([null, null])
})

test.each([{ key: 'id' }, { keyless: true }, { key: 'id', onDup: 'match' }])(
  'added and removed rows have segments under %j',
  async (options) => {
    const createSql = (rowCount) =>
      `SELECT n AS id, ['a', 'b', 'c', 'd'][1 + (hash(n) % 4)::INT] AS region FROM range(${rowCount}) t(n)`
    const left = await copyQueryToFile('left.parquet', createSql(20_000))
    const right = await copyQueryToFile(
      'right.parquet',
      `FROM (${createSql(20_500)}) WHERE id >= 20000 OR NOT (region = 'c' AND hash(id + 1) % 2 = 0)`,
    )
    const { added_segment, removed_segment, removed, added_examples } = await diff(left, right, {
      ...options,
      explainAll: true,
    })
    expect([added_segment, removed_segment, added_examples.length]).toEqual([
      { where: 'id >= 20000', rows: 500, matching_rows: 500 },
      { where: "region = 'c'", rows: removed, matching_rows: await countRows(left, "region = 'c'") },
      10,
    ])
  },
)

test('under --where, a segment counts only the rows that are compared', async () => {
  const { left, right } = await writeOrders('parquet')
  const where = "channel != 'app'"
  const [{ segment }] = (await diff(left, right, { ...OPTIONS, where })).change_groups
  expect(segment).toMatchObject({
    where: ORDER_FAULTS.timeZone,
    matching_rows: await countRows(right, `${where} AND ${ORDER_FAULTS.timeZone}`),
  })
})
