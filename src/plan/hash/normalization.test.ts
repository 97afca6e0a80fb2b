import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'

const runCount = fc.readConfigureGlobal().numRuns * 10
const writeCsvColumn = (cells) => writeScratchCsv('id,v', ...cells.map((cell, id) => `${id},${cell}`))
const writeParquetColumn = (cells, type) =>
  copyQueryToFile(
    'typed.parquet',
    `SELECT id::INT AS id, v::${type} AS v FROM read_csv('${writeCsvColumn(cells)}', all_varchar = true)`,
  )
const getChangedIds = async (left, right, options) =>
  (await diff(await left, await right, { key: 'id', limit: 1e6, ...options })).changed_examples.map(({ key }) =>
    Number(key.id),
  )

/** Rounds `text` half to even to `scale` fractional digits, then adds `step` units of the last digit. */
function roundDecimal(text, scale, step = 0n) {
  const [, sign, integerPart, fraction = '', exponent = 0] = /^(-?)(\d+)(?:\.(\d+))?(?:e(.+))?$/.exec(text)
  const shift = scale + Number(exponent) - fraction.length
  const [coefficient, unit] = [
    BigInt(integerPart + fraction) * 10n ** BigInt(Math.max(shift, 0)),
    10n ** BigInt(Math.max(-shift, 0)),
  ]
  const twiceRemainder = 2n * (coefficient % unit)
  const roundsUp = twiceRemainder > unit || (twiceRemainder === unit && (coefficient / unit) % 2n === 1n)
  return `${sign}${coefficient / unit + BigInt(roundsUp) + step}e-${scale}`
}

describe('--float-precision', () => {
  const createDigitArbitrary = (maxLength) =>
    fc.string({ unit: fc.constantFrom(...'0123455999'), minLength: 1, maxLength, size: 'max' })
  const decimalArbitrary = fc
    .tuple(
      fc.constantFrom('', '-'),
      createDigitArbitrary(26),
      fc.oneof(createDigitArbitrary(4), createDigitArbitrary(12)),
    )
    .map(([sign, integerPart, fraction]) => `${sign}${BigInt(integerPart)}.${fraction}`)

  test.each([0, 2, 3, 11])(
    'rounds decimals of any width to %i decimal places, half to even',
    async (floatPrecision) => {
      const cells = await fc.sample(decimalArbitrary, { numRuns: runCount })
      const [equalFile, incrementedFile] = [0n, 1n].map((step) =>
        writeCsvColumn(cells.map((cell) => roundDecimal(cell, floatPrecision, step))),
      )
      for (const left of [writeCsvColumn(cells), await writeParquetColumn(cells, 'DECIMAL(38,12)')]) {
        expect(await getChangedIds(left, equalFile, { floatPrecision })).toEqual([])
        expect(await getChangedIds(left, incrementedFile, { floatPrecision })).toHaveLength(cells.length)
      }
    },
  )

  test.each([0, 2, 9, 17])(
    'rounds a double as its shortest representation, to %i decimal places',
    async (floatPrecision) => {
      const doubleArbitrary = fc.oneof(
        fc.double({ noNaN: true, noDefaultInfinity: true }),
        fc.integer().map((value) => value / 1000),
        fc.integer().map((value) => value / 7e3),
      )
      const cells = (await fc.sample(doubleArbitrary, { numRuns: runCount })).map(String)
      const left = await writeParquetColumn(cells, 'DOUBLE')
      expect(
        await getChangedIds(left, writeCsvColumn(cells.map((cell) => roundDecimal(cell, floatPrecision))), {
          floatPrecision,
        }),
      ).toEqual([])
      const longCells = cells.map((cell) => Number(cell).toPrecision(17).replace('+', ''))
      expect(await getChangedIds(left, writeCsvColumn(longCells), { floatPrecision })).toEqual([])
    },
  )

  test('ignores float32 precision loss but reports larger differences', async () => {
    const left = writeParquetColumn(['2.675', '0.1', '1.004', 'nan', 'inf', '1234567.875', '1234567.875'], 'FLOAT')
    expect(
      await getChangedIds(
        left,
        writeParquetColumn(['2.675', '0.1', '1.006', 'nan', 'inf', '1234567.88', '1234567.9'], 'DOUBLE'),
        {
          floatPrecision: 2,
        },
      ),
    ).toEqual([2, 6])
  })
})

const cases = [
  [
    'spaces, tabs and no-break spaces',
    { trim: true },
    ['" a\t"', '\u00a0b\u3000', 'c d', '"  "'],
    ['a', 'b', 'c  d', '""'],
    [2],
  ],
  ['a tab before a number', { trim: true }, ['\t1.0', '2', '" "'], ['1', '\t3', ''], [1]],
  [
    'case',
    { ignoreCase: true },
    ['STRASSE', 'ΟΔΟΣ', 'É'.repeat(40), 'ı', 'é', '[A@'],
    ['straße', 'οδος', 'é'.repeat(40), 'i', 'e', '{a`'],
    [3, 4, 5],
  ],
  ['empty text as NULL', { emptyAsNull: true }, ['""', '', 'a'], ['', '""', ''], [2]],
  ['empty text distinct from NULL', { emptyAsNull: false }, ['""', 'a'], ['', 'a'], [0]],
  [
    'seconds',
    { timestampPrecision: 's' },
    ['1969-12-31 23:59:59.999', '2026-01-01 00:00:00.9'],
    ['1969-12-31 23:59:59', '2026-01-01 00:00:01'],
    [1],
  ],
  [
    'milliseconds',
    { timestampPrecision: 'ms' },
    ['2026-01-01 00:00:00.0019', '2026-01-01 00:00:00.002'],
    ['2026-01-01 00:00:00.001', '2026-01-01 00:00:00.001'],
    [1],
  ],
  ['microseconds', { timestampPrecision: 'us' }, ['2026-01-01 00:00:00.000001999'], ['2026-01-01 00:00:00.000001'], []],
  [
    'numbers with a prefix',
    { type: { v: 'number' } },
    ['007', '+44', '-01.5', '+-1', '00'],
    ['7', '44', '-1.50', '-1', '0'],
    [3],
  ],
  ['numbers as text', { type: { v: 'text' } }, ['1.0', '2'], ['1', '2'], [0]],
  [
    'numbers as floats',
    { type: { v: 'float' } },
    ['0.1', '9007199254740993'],
    ['0.10000000000000001', '9007199254740992'],
    [1],
  ],
  ['text as booleans', { type: { v: 'boolean' } }, ['t', '0', '1'], ['TRUE', 'false', 'f'], [2]],
  ['text as JSON', { type: { v: 'json' } }, ['"[1, 2.0]"', '[1]'], ['"[1,2]"', '[2]'], [1]],
]

test.each(cases)('%s', async (_, options, left, right, expectedIds) => {
  expect(await getChangedIds(writeCsvColumn(left), writeCsvColumn(right), options)).toEqual(expectedIds)
  const keyResult = await diff(writeCsvColumn(left), writeCsvColumn(right), {
    ...options,
    key: ['id', 'v'],
    summary: true,
  })
  expect(keyResult).toMatchObject({ added: expectedIds.length, removed: expectedIds.length })
})

test('--type parses a value of another declared type from its formatted text', async () => {
  const integers = await writeParquetColumn(['1', '0', '7'], 'INT')
  expect(await getChangedIds(integers, writeCsvColumn(['1', '0.0', '007']), { type: { v: 'text' } })).toEqual([1, 2])
  expect(
    await getChangedIds(integers, writeParquetColumn(['true', 'false', 'true'], 'BOOLEAN'), { type: { v: 'boolean' } }),
  ).toEqual([2])
})

test('normalization applies to nested values, but not to field names, map keys or binary values', async () => {
  const options = { trim: true, ignoreCase: true, floatPrecision: 1, timestampPrecision: 's' }
  const nestedFile = copyQueryToFile(
    'nested.parquet',
    `SELECT range AS id, {Name: ' A', 'at': TIMESTAMP '2026-01-01 00:00:00.5', 'by': MAP {'K': [1.04]}} AS v FROM range(3)`,
  )
  const lines = [
    { Name: 'a', at: '2026-01-01', by: { K: [1] } },
    { name: 'a', at: '2026-01-01', by: { K: [1] } },
    { Name: 'a', at: '2026-01-01', by: { k: [1] } },
  ].map((v, id) => JSON.stringify({ id, v }))
  expect(await getChangedIds(nestedFile, writeScratchFile('nested.ndjson', lines.join('\n')), options)).toEqual([1, 2])
  expect(await getChangedIds(writeParquetColumn(['A'], 'BLOB'), writeParquetColumn(['a'], 'BLOB'), options)).toEqual([
    0,
  ])
})

test('invalid UTF-8 sequences remain distinct when case is ignored', async () => {
  const writeLatin1Csv = (cells) =>
    writeScratchFile('bytes.csv', Buffer.from(`id,v\n${cells.map((cell, id) => `${id},${cell}\n`).join('')}`, 'latin1'))
  const [left, right] = [writeLatin1Csv(['A\xc9', '\xc1\x81', '\xc3']), writeLatin1Csv(['a\xe9', 'a', '\xc3 '])]
  expect(await getChangedIds(left, right, { ignoreCase: true, trim: true })).toEqual([0, 1])
})
