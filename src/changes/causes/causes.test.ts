import { describe, expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { Random } from '../../../fixtures/random.ts'
import { writeScratchCsv } from '../../../fixtures/scratch.ts'
import { TUNING_PRESETS } from '../../../fixtures/tunings.ts'
import { diff } from '../../index.ts'

const random = new Random(6)
const generateWord = () => `w${random.nextDigits(8, 36)}`
const generateCents = () => Number(random.nextDigits(6))
const formatTimestamp = (millis) => new Date(millis).toISOString().slice(0, -1)
const generateEpochMillis = () => 1.7e12 + random.nextInt(1e9) * 1000
const createPairGenerator = (generateValue, createPair) => () => createPair(generateValue())

/** By column: its SQL type and, for each cause kind, a cell count and a generator of [left, right] pairs. */
const COLUMN_SPECS = {
  name: [
    'VARCHAR',
    {
      null_to_value: [11, () => ['', 'unknown']],
      value_to_null: [12, () => [generateWord(), '']],
      null_vs_empty: [13, () => ['', '""']],
      whitespace: [14, createPairGenerator(generateWord, (text) => [text, `"${text} "`])],
      case: [15, createPairGenerator(generateWord, (text) => [text, text.toUpperCase()])],
      unicode_form: [16, createPairGenerator(generateWord, (text) => [`${text}é`, `${text}e\u0301`])],
      leading_zeros: [17, createPairGenerator(generateCents, (number) => [`00${number}`, `${number}`])],
      truncated: [18, createPairGenerator(generateWord, (text) => [`${text}-and-more`, text])],
      other: [19, () => [generateWord(), generateWord()]],
    },
  ],
  price: [
    'DECIMAL(18,5)',
    {
      rounded: [
        201,
        createPairGenerator(generateCents, (amount) => [
          `${(amount / 100).toFixed(2)}${1 + random.nextInt(4)}${random.nextDigits(2)}`,
          (amount / 100).toFixed(2),
        ]),
      ],
      constant_offset: [102, createPairGenerator(generateCents, (amount) => [amount / 100, (amount + 50) / 100])],
      constant_factor: [53, createPairGenerator(generateCents, (amount) => [amount / 100, amount])],
      other: [24, () => [generateCents() / 100, generateCents() / 100]],
    },
  ],
  ratio: [
    'DOUBLE',
    {
      float32: [
        77,
        createPairGenerator(
          () => Math.sqrt(random.nextFloat()),
          (value) => [value, Math.fround(value)],
        ),
      ],
    },
  ],
  seen: [
    'TIMESTAMP',
    {
      time_shift: [
        90,
        createPairGenerator(generateEpochMillis, (millis) => [
          formatTimestamp(millis),
          formatTimestamp(millis + 3_600_000),
        ]),
      ],
      time_precision: [
        45,
        createPairGenerator(generateEpochMillis, (millis) => [
          formatTimestamp(millis + 1 + random.nextInt(999)),
          formatTimestamp(millis),
        ]),
      ],
      other: [9, () => [formatTimestamp(generateEpochMillis()), formatTimestamp(generateEpochMillis())]],
    },
  ],
}
const UNCHANGED_CELLS = { name: '""', price: 1, ratio: 1, seen: formatTimestamp(0) }
const columnNames = Object.keys(COLUMN_SPECS)
const cells = Object.values(COLUMN_SPECS).map(([, kinds]) =>
  Object.values(kinds).flatMap(([cellCount, generatePair]) => Array.from({ length: cellCount }, generatePair)),
)
const [left, right] = [0, 1].map((side) =>
  writeScratchCsv(
    `id,${columnNames}`,
    ...random.shuffle(
      Array.from(
        { length: 500 },
        (_, id) => `${id},${columnNames.map((name, column) => cells[column][id]?.[side] ?? UNCHANGED_CELLS[name])}`,
      ),
    ),
  ),
)
const types = ['INT', ...Object.values(COLUMN_SPECS).map(([type]) => type)].map((type) => `'${type}'`)
const convertToParquet = (csv) =>
  copyQueryToFile('typed.parquet', `FROM read_csv('${csv}', types = [${types}], allow_quoted_nulls = false)`)
const [typedLeft, typedRight] = [await convertToParquet(left), await convertToParquet(right)]
const getRowCountsByKind = ({ causes }) =>
  Object.fromEntries(
    Object.entries(causes).map(([name, columnCauses]) => [
      name,
      Object.fromEntries(columnCauses.map(({ kind, rows }) => [kind, rows])),
    ]),
  )
const expectedRowCounts = Object.fromEntries(
  Object.entries(COLUMN_SPECS).map(([name, [, kinds]]) => [
    name,
    Object.fromEntries(Object.entries(kinds).map(([kind, [cellCount]]) => [kind, cellCount])),
  ]),
)

describe.each([
  ['CSV', { left, right }],
  ['Parquet', { left: typedLeft, right: typedRight }],
  ['CSV against Parquet', { left, right: typedRight }],
])('%s', (_, sides) => {
  test('each generated cause has its exact count, and the same description at any thread count', async () => {
    const results = []
    for (const tuning of Object.values(TUNING_PRESETS)) results.push(await runDiff(sides, { key: 'id' }, tuning))
    expect(getRowCountsByKind(results[0])).toEqual(expectedRowCounts)
    for (const result of results) expect(result.causes).toEqual(results[0].causes)
  })

  test.each([400, 100])('above %i cells a sample is classified, unless explainAll is set', async (exactCellCount) => {
    const sampledResults = []
    for (const tuning of Object.values(TUNING_PRESETS))
      sampledResults.push(await runDiff(sides, { key: 'id' }, { ...tuning, exactCellCount }))
    for (const { causes, column_changes } of sampledResults) {
      expect(causes).toEqual(sampledResults[0].causes)
      for (const [name, columnCauses] of Object.entries(causes)) {
        expect([columnCauses.at(-1).kind, columnCauses.reduce((total, { rows }) => total + rows, 0)]).toEqual([
          'unexamined',
          column_changes[name],
        ])
      }
    }
    const exhaustive = await runDiff(
      sides,
      { key: 'id', explainAll: true },
      { ...TUNING_PRESETS['three threads, spilling'], exactCellCount },
    )
    expect(getRowCountsByKind(exhaustive)).toMatchObject({
      name: expectedRowCounts.name,
      ratio: expectedRowCounts.ratio,
    })
  })
})

test('each cause has a description, and each suggested flag removes its rows from the changes', async () => {
  const { causes, column_changes } = await diff(left, right, { key: 'id' })
  const allCauses = Object.entries(causes).flatMap(([name, columnCauses]) =>
    columnCauses.map((cause) => ({ name, ...cause })),
  )
  expect(allCauses.map(({ description }) => description)).toEqual(
    expect.arrayContaining([
      'rounded to 2 places',
      'offset by +0.5 exactly',
      'multiplied by 100',
      'shifted by +1h exactly',
      'cut to seconds',
      'cut to 9 characters',
    ]),
  )
  const roundedPairs = cells[1].slice(0, expectedRowCounts.price.rounded)
  const maxRoundingError = Math.max(...roundedPairs.map(([precise, rounded]) => precise - rounded)).toFixed(5)
  const options = {
    '--empty-as-null': { emptyAsNull: true },
    '--trim': { trim: true },
    '--ignore-case': { ignoreCase: true },
    '--type name=number': { type: { name: 'number' } },
    // --float-precision 2 would hide the changes in `ratio` too.
    [`--tolerance price=${maxRoundingError}`]: { tolerance: `price=${maxRoundingError}` },
    '--tolerance ratio=rel=1.2e-7': { tolerance: 'ratio=rel=1.2e-7' },
    '--timestamp-precision s': { timestampPrecision: 's' },
  }
  const causesWithFlag = allCauses.filter(({ flag }) => flag)
  expect(causesWithFlag.map(({ flag }) => flag).sort()).toEqual(Object.keys(options).sort())
  for (const { name, flag, rows } of causesWithFlag) {
    const resultWithFlag = await diff(left, right, { key: 'id', ...options[flag] })
    expect(resultWithFlag.column_changes[name] ?? 0).toBeLessThanOrEqual(column_changes[name] - rows)
  }
  expect(causes.name.find(({ kind }) => kind === 'null_to_value').pairs).toEqual([
    { left: null, right: 'unknown', rows: 11 },
  ])
  expect(causes.price.find(({ kind }) => kind === 'constant_offset')).toMatchObject({
    largest_difference: '0.5',
    mean_difference: '0.5',
  })
  const { example } = causes.name.at(-1)
  expect(cells[0][Number(example.key.id)]).toEqual([example.left, example.right])
})

const findCauses = async (pairs) => {
  const [before, after] = [0, 1].map((side) =>
    writeScratchCsv('id,v', ...pairs.map((pair, id) => `${id},${pair[side]}`), `-1,${pairs[0][0]}`),
  )
  return (await diff(before, after, { key: 'id' })).causes.v
}

test.each([
  ['digits', () => random.nextInt(10)],
  ['integers', () => random.nextInt(1e9)],
  ['doubles', () => random.nextFloat()],
  ['dates', () => formatTimestamp(random.nextInt(3650) * 86_400_000).slice(0, 10)],
  ['words', generateWord],
])('random %s are other', async (_, generateValue) => {
  expect(
    (await findCauses(Array.from({ length: 2000 }, () => [generateValue(), generateValue()]))).map(({ kind }) => kind),
  ).toEqual(['other'])
})

test.each([
  ['a non-numeric cell', [['1', 'n/a']], 'spelling', undefined],
  ['a single offset is not a constant', [['1', '8']], 'other', undefined],
  [
    'an offset too small for doubles',
    [
      ['9007199254740992', '9007199254740993'],
      ['9007199254740994', '9007199254740995'],
    ],
    'constant_offset',
    undefined,
  ],
  ['a tie that was rounded up', [['2.665', '2.67']], 'rounded', '--tolerance v=0.005'],
  ['the shortest decimal of a float32', [['0.123456789012', '0.12345679']], 'float32', '--tolerance v=rel=1.2e-7'],
  ['decimal commas', [['"1.000,504"', '"1.000,5"']], 'rounded', '--float-precision 1'],
  [
    'nanoseconds',
    [['2026-01-01 10:00:00.123456789', '2026-01-01 10:00:00.123456']],
    'time_precision',
    '--timestamp-precision us',
  ],
  [
    'midnights shifted by an hour',
    [
      ['2026-01-01 00:00:00', '2026-01-01 01:00:00'],
      ['2026-01-02 00:00:00', '2026-01-02 01:00:00'],
    ],
    'time_shift',
    undefined,
  ],
  [
    'large offsets that are nearly equal',
    [
      ['1700000000200000001', '1700000001200000301'],
      ['1700000000500000002', '1700000001500020002'],
    ],
    'other',
    undefined,
  ],
  ['a near tie', [['2.25000000000000001', '2.2']], 'rounded', '--tolerance v=0.05'],
  [
    'numbers that were all truncated',
    [
      ['1.234', '1.23'],
      ['1.238', '1.23'],
    ],
    'truncated',
    undefined,
  ],
  [
    'a few numbers that look rounded by chance',
    [
      ['5.20', '5.17'],
      ['7.00', '7.29'],
      ...Array.from({ length: 9 }, (_, row) => [`${row}.11`, `${row * row + 20}.37`]),
    ],
    'other',
    undefined,
  ],
  ['line endings', [['"a\nb"', '"a\r\nb"']], 'whitespace', undefined],
])('%s', async (_, pairs, kind, flag) => {
  expect((await findCauses(pairs)).map((cause) => [cause.kind, cause.flag])).toEqual([[kind, flag]])
})

test.each([
  [(id) => `" k${id}"`, (id) => `k${id}`, '--trim'],
  [(id) => `K${id} `, (id) => `k${id}`, '--trim --ignore-case'],
  [(id) => `00${id}`, (id) => id, '--type id=number'],
  [(id) => `a${id}`, (id) => `b${id}`, undefined],
])('key_hint names the flag that would match the keys: %#', async (formatLeftKey, formatRightKey, flag) => {
  const [leftPath, rightPath] = [formatLeftKey, formatRightKey].map((formatKey) =>
    writeScratchCsv('v,id', '0,-1', ...Array.from({ length: 40 }, (_, id) => `0,${formatKey(id + 1)}`)),
  )
  const { key_hint, removed } = await diff(leftPath, rightPath, { key: 'id' })
  expect([removed, key_hint && [key_hint.rows, key_hint.flag]]).toEqual([40, flag ? [40, flag] : null])
})

test.each(Object.entries(TUNING_PRESETS))('--by groups the counts, on %s', async (_, tuning) => {
  const getRegion = (id) => ['eu', 'us', '', 'unchanged'][id % 4]
  const formatRows = (firstId, getValue) =>
    Array.from({ length: 400 }, (_, row) => `${firstId + row},${getRegion(firstId + row)},${getValue(firstId + row)}`)
  const sides = {
    left: writeScratchCsv('id,region,v', ...formatRows(0, () => 0)),
    right: writeScratchCsv('id,region,v', ...formatRows(2, (id) => Number(id % 8 === 2))),
  }
  const { by } = await runDiff(sides, { key: 'id', by: 'region', ignoreColumns: 'region', summary: true }, tuning)
  const totals = { left_rows: 100, right_rows: 100 }
  expect(by).toEqual({
    column: 'region',
    columns: ['region'],
    unchanged_groups: 1,
    groups: [
      { value: null, values: [null], ...totals, added: 0, removed: 0, changed: 50, rate: 0.5 },
      ...['eu', 'us'].map((value) => ({
        value,
        values: [value],
        ...totals,
        added: 1,
        removed: 1,
        changed: 0,
        rate: 2 / 101,
      })),
    ],
  })
})

test.each(Object.entries(TUNING_PRESETS))(
  '--by counts by the combinations of several columns, on %s',
  async (_, tuning) => {
    const writeSide = (getValue) =>
      writeScratchCsv(
        'id,a,b,v',
        ...Array.from(
          { length: 600 },
          (_, id) => `${id},${['x', 'y'][id % 2]},${['x', 'y', ''][id % 3]},${getValue(id)}`,
        ),
      )
    const sides = {
      left: writeSide(() => 0),
      right: writeSide((id) => Number(id % 6 === 3 || id % 12 === 4 || id === 2)),
    }
    const { by } = await runDiff(sides, { key: 'id', by: ['a', 'b'] }, tuning)
    expect([
      by.columns,
      by.unchanged_groups,
      by.groups.map(({ values, right_rows, changed }) => [values, right_rows, changed]),
    ]).toEqual([
      ['a', 'b'],
      3,
      [
        [['y', 'x'], 100, 100],
        [['x', 'y'], 100, 50],
        [['x', null], 100, 1],
      ],
    ])
  },
)

test.each([
  ['csv', 'VARCHAR', ["'eu'", "'EU'", "'Eu'"], { ignoreCase: true }, 'EU'],
  ['csv', 'VARCHAR', ["'1.50'", "'1.5'", "'1.500'"], {}, '1.5'],
  ['ndjson', 'JSON', ["'2.0'", "'2'", "'2.00'"], {}, '2'],
  ['parquet', 'DOUBLE', ['0.53', '0.51', '0.52'], { floatPrecision: 1 }, '0.51'],
  ['parquet', 'VARCHAR[]', ["['a']", "['A']", "['a']"], { ignoreCase: true }, '["A"]'],
  [
    'parquet',
    'TIMESTAMP',
    [5, 1, 9].map((digit) => `'2026-01-01 10:00:00.12345${digit}'`),
    { timestampPrecision: 's' },
    '2026-01-01 10:00:00.123451',
  ],
])('--by shows the least spelling in any row order: %s, %s', async (format, type, cells, options, value) => {
  const rows = cells.map((cell, id) => `(${id}, ${cell}::${type})`)
  for (const order of ['id', 'id DESC']) {
    const writeSide = (v) =>
      copyQueryToFile(`table.${format}`, `SELECT *, ${v} AS v FROM (VALUES ${rows}) t(id, g) ORDER BY ${order}`)
    const { by } = await diff(await writeSide(0), await writeSide(1), { key: 'id', by: 'g', ...options })
    expect(by.groups).toEqual([
      { value, values: [value], left_rows: 3, right_rows: 3, added: 0, removed: 0, changed: 3, rate: 1 },
    ])
  }
})

test.each(['1960', '2026', '9999'])('INT96 timestamps of the year %s are classified and formatted', async (year) => {
  const writeShiftedTable = (hours) =>
    copyQueryToFile(
      'table.parquet',
      `SELECT i AS id, TIMESTAMP '${year}-01-01 10:00:00.5' + to_hours(${hours}) + to_days(i::INT) AS v FROM range(5) t(i)`,
      'WRITE_TIMESTAMP_AS_INT96 true',
    )
  const { causes } = await diff(await writeShiftedTable(0), await writeShiftedTable(1), { key: 'id' })
  const [left, right] = [10, 11].map((hour) => expect.stringMatching(`^${year}-01-0. ${hour}:00:00.5`))
  expect(causes.v).toMatchObject([{ kind: 'time_shift', rows: 5, example: { left, right } }])
})
