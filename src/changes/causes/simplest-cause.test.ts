// The causes that take a whole column to decide, and the flags that are offered for them.
import { expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { Random } from '../../../fixtures/random.ts'
import { writeScratchCsv } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'

const random = new Random(18)
const generateAmount = () => (100 + random.nextInt(50_000)) / 100
const repeatPair = (count, generatePair) => Array.from({ length: count }, () => generatePair(generateAmount()))

/** Each of `columns` lists its `[left, right]` pairs. The remaining rows of a column are empty. */
function writeSides(columns) {
  const rowCount = Math.max(...Object.values(columns).map(({ length }) => length))
  const [left, right] = [0, 1].map((side) =>
    writeScratchCsv(
      `id,${Object.keys(columns)}`,
      ...Array.from(
        { length: rowCount },
        (_, id) => `${id},${Object.values(columns).map((pairs) => pairs[id]?.[side] ?? '')}`,
      ),
    ),
  )
  return { left, right }
}

async function findCauses(columns, options = {}) {
  const { left, right } = writeSides(columns)
  return (await diff(left, right, { key: 'id', ...options })).causes
}

const describeColumn = async (pairs, options) =>
  (await findCauses({ v: pairs }, options)).v.map(({ description, rows }) => [description, rows])

test.each([
  [
    'set to 0.00',
    [
      ['0.40', '0.00'],
      ['21.06', '0.00'],
      ['7.15', '0.00'],
    ],
  ],
  [
    'set to 0.00',
    [
      ['0.05', '0.00'],
      ['0.10', '0.00'],
      ['0.40', '0.00'],
    ],
  ],
  [
    'rounded to whole numbers',
    [
      ['0.05', '0'],
      ['0.10', '0'],
      ['0.40', '0'],
      ['1.2', '1'],
      ['2.7', '3'],
    ],
  ],
  [
    'set to "not known"',
    [
      ['gold', 'not known'],
      ['NOT KNOWN', 'not known'],
      ['', 'not known'],
      ['silver', 'not known'],
    ],
  ],
  [
    'set to 1970-01-01',
    [
      ['2026-01-05', '1970-01-01'],
      ['2026-03-09', '1970-01-01'],
    ],
  ],
  [
    'case',
    [
      ['de', 'DE'],
      ['De', 'DE'],
      ['dE', 'DE'],
    ],
  ],
  [
    'other',
    [
      ['Germany', 'DE'],
      ['France', 'FR'],
      ['Italy', 'IT'],
    ].flatMap((pair) => Array(30).fill(pair)),
  ],
  [
    'other',
    repeatPair(600, () =>
      random.pick([
        ['US', `c${random.nextInt(20)}`],
        [`c${random.nextInt(20)}`, 'US'],
      ]),
    ),
  ],
  [
    'multiplied by 0.8421, rounded to 2 places',
    repeatPair(3000, (net) => [(net * 0.19).toFixed(2), (net * 0.16).toFixed(2)]),
  ],
  ['multiplied by 1.1, rounded to 2 places', repeatPair(20, (price) => [price, (price * 1.1).toFixed(2)])],
  [
    'multiplied by 0.92, rounded to whole numbers',
    repeatPair(500, (price) => [Math.round(price * 100), Math.round(Math.round(price * 100) * 0.92)]),
  ],
  ['multiplied by -0.3333, rounded to 1 place', repeatPair(500, (price) => [price * 10, (price / -0.3).toFixed(1)])],
  [
    'offset by +273.15, rounded to 1 place',
    repeatPair(500, (celsius) =>
      [celsius + random.nextFloat() / 100].flatMap((value) => [value, (value + 273.15).toFixed(1)]),
    ),
  ],
  ['other', repeatPair(3000, (price) => [price, (price * (1.05 + random.nextFloat() / 10)).toFixed(2)])],
  [
    'other',
    repeatPair(3000, (price) => [
      price.toFixed(2),
      (price + (random.pick([-1, 1]) * (1 + random.nextInt(9))) / 100).toFixed(2),
    ]),
  ],
])('%s is the only cause of its column (%#)', async (description, pairs) => {
  expect(await describeColumn(pairs)).toEqual([[description, pairs.length]])
})

test('two rounded factors are told apart from each other and from noise', async () => {
  const causes = await describeColumn([
    ...repeatPair(600, (price) => [price, (price * 1.19).toFixed(2)]),
    ...repeatPair(300, (price) => [price, (price * 0.65).toFixed(2)]),
    ...repeatPair(100, (price) => [price, (price * (2 + random.nextFloat())).toFixed(2)]),
  ])
  expect(causes).toEqual([
    ['multiplied by 1.19, rounded to 2 places', 600],
    ['multiplied by 0.65, rounded to 2 places', 300],
    ['other', 100],
  ])
})

test('a few outliers in a rounded column take none of its cells, and do not widen its flag', async () => {
  const pairs = Array.from({ length: 900 }, (_, id) => [`${id}.6${id % 10}8`, (id + 0.61 + (id % 10) / 100).toFixed(2)])
  const otherPairs = Array.from({ length: 1000 }, (_, id) => [`${id}.11${[1, 3, 4][id % 3]}`, `${id}.11`])
  const offsetPairs = [
    ['1.111', '1.113'],
    ['2.222', '2.224'],
    ['3.333', '3.335'],
  ]
  expect(await describeColumn([...pairs, ...otherPairs, ...offsetPairs])).toEqual([
    ['rounded to 2 places', 1900],
    ['offset by +0.002 exactly', 3],
  ])
  const { v } = await findCauses({ v: [...otherPairs, ['12.600', '13']] })
  expect(v.map(({ kind, rows, flag }) => [kind, rows, flag])).toEqual([
    ['rounded', 1000, '--float-precision 2'],
    ['other', 1, undefined],
  ])
})

test.each([
  ['v * 100', 'multiplied by 100'],
  ['v * 2.20462', 'multiplied by 2.2046'],
  ['v + 1.5', 'offset by +1.5 or so'],
])('%s is found in a float32 column', async (sql, description) => {
  const writeSide = (valueSql) =>
    copyQueryToFile(
      'table.parquet',
      `SELECT n AS id, (${valueSql})::FLOAT AS v FROM (SELECT n, sqrt(n + 2.5)::FLOAT AS v FROM range(2000) t(n))`,
    )
  const { causes } = await diff(await writeSide('v'), await writeSide(sql), { key: 'id' })
  expect(causes.v).toMatchObject([{ description, rows: 2000 }])
})

test('a masked column shows no constant', async () => {
  const causes = await findCauses(
    {
      a: [
        ['x', 'secret'],
        ['y', 'secret'],
      ],
      b: repeatPair(50, (price) => [price, (price * 1.19).toFixed(2)]),
    },
    { mask: ['a', 'b'] },
  )
  expect([causes.a[0].description, causes.b[0].description]).toEqual(['set to a constant', 'multiplied by a constant'])
  expect(JSON.stringify(causes)).not.toMatch(/secret|1\.19/)
})

test.each([
  ['Müller', 'MÃ¼ller', true],
  ['MÃ¼ller', 'Müller', true],
  ['5 €', '5 â‚¬', true],
  ['voilà', 'voilÃ\u00a0', true],
  ['café', 'cafÃƒÂ©', true],
  ['Привет', 'РџСЂРёРІРµС‚', true],
  ['café', 'caf√©', true],
  ['Größe', 'Gr\ufffd\ufffde', true],
  ['Łódź', '??d?', true],
  ['café', 'cafè', false],
  ['日本', 'Япония', false],
  ['what', 'wha?', false],
])('%s against %s is mojibake: %s', async (left, right, isMojibake) => {
  expect((await findCauses({ v: [[left, right]] })).v[0].kind).toBe(isMojibake ? 'mojibake' : 'other')
})

const ROUNDED_PAIRS = repeatPair(50, (price) => [`${price.toFixed(2)}${1 + random.nextInt(4)}`, price.toFixed(2)])
const TRUNCATED_TIMES = [
  ['2026-01-01 10:00:00.5', '2026-01-01 10:00:00'],
  ['2026-01-02 10:00:00.7', '2026-01-02 10:00:00'],
]

test.each([
  ['--float-precision 2', { v: ROUNDED_PAIRS, w: [['1.5', '2.7']] }],
  ['--float-precision 2', { v: ROUNDED_PAIRS, w: ROUNDED_PAIRS }],
  ['--tolerance v=0.004', { v: ROUNDED_PAIRS, w: [['0.0011', '0.0023']] }],
  [undefined, { v: [...ROUNDED_PAIRS, ['0.0011', '0.0023']] }],
  ['--timestamp-precision s', { v: TRUNCATED_TIMES, w: [['2026-01-01 10:00:00', '2026-01-01 11:00:00']] }],
  [undefined, { v: TRUNCATED_TIMES, w: [['2026-01-01 10:00:00.1', '2026-01-01 10:00:00.3']] }],
  [
    undefined,
    {
      v: [['a', 'A']],
      w: [
        ['NONE', 'none'],
        ['b', 'none'],
        ['c', 'none'],
      ],
    },
  ],
])('the flag is %s, since no other may hide an unrelated change (%#)', async (flag, columns) => {
  expect((await findCauses(columns)).v[0].flag).toBe(flag)
})

test('the sample is spent on changed cells, and its shares estimate those of all', async () => {
  const columns = Object.fromEntries(Array.from({ length: 20 }, (_, index) => [`unchanged${index}`, []]))
  const pairs = Array.from({ length: 8000 }, (_, id) => [`w${id}`, id % 4 === 0 ? '' : `W${id}`])
  const { causes } = await runDiff(writeSides({ ...columns, v: pairs }), { key: 'id' }, { exactCellCount: 2000 })
  expect(causes.v.map(({ kind }) => kind)).toEqual(['case', 'value_to_null', 'unexamined'])
  expect(causes.v[2].rows / 8000).toBeCloseTo(0.75, 1)
  expect(causes.v[0].share).toBeCloseTo(0.75, 1)
})
