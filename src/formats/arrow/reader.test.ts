import { readFileSync } from 'node:fs'
import * as arrow from 'apache-arrow'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { generateArrowTable } from '../../../fixtures/arrow-tables.ts'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { Random } from '../../../fixtures/random.ts'
import { readTable } from '../../../fixtures/read-table.ts'
import { writeScratchFile } from '../../../fixtures/scratch.ts'
import { diff, diffSchemas, VennError } from '../../index.ts'

/** pyarrow 23 wrote the same four rows to each: a stream in the framing before Arrow 0.15, and a file. */
const PYARROW_FILES = ['fixtures/pyarrow-lz4.arrows', 'fixtures/pyarrow-zstd.arrow']

const writeArrowFile = (table, format = 'file') => writeScratchFile('download', arrow.tableToIPC(table, format))
const createTable = (...chunks) => new arrow.Table({ v: new arrow.Vector(chunks) })
const writeColumnFile = (props) => writeArrowFile(createTable(arrow.makeData(props)))
const readValues = async (path) => (await readTable(path)).rows.flat()
const createStrings = (...values) => arrow.vectorFromArray(values, new arrow.Utf8())

test('tables from apache-arrow’s writer, in any splits', async () => {
  const parameters = fc.record({
    seed: fc.nat(),
    rowCount: fc.constantFrom(1, 9, 130),
    format: fc.constantFrom('file', 'stream'),
    splitRowCount: fc.constantFrom(5, 77, undefined),
    step: fc.constantFrom(1, 3, 50),
  })
  await fc.assert(
    fc.property(parameters, async ({ seed, rowCount, format, splitRowCount, step }) => {
      const { table, texts } = generateArrowTable(new Random(seed), rowCount)
      const actual = await readTable(writeArrowFile(table.concat(table), format), { splitRowCount }, step)
      const expected = [...texts, ...texts]
      expect(actual.rows).toEqual(expected)
      expect(actual.selectedRows).toEqual(expected.filter((_, rowIndex) => rowIndex % step === 0))
    }),
    { numRuns: 25 },
  )
})

test.each(PYARROW_FILES)('runs, list views, nested dictionaries and extensions in %s', async (path) => {
  const createUuid = (suffix) => `00000000-0000-0000-0000-0000000000${suffix}`
  const expectedRows = [
    ['a', '[null,4]', '["y"]', '-1.50', createUuid('01'), '{"a":1}', 'ab'.repeat(100_000)],
    ['a', '[1,2,null]', null, null, null, null, ''],
    [null, null, null, '0.01', createUuid('ff'), '[]', null],
    ['b', '[]', '["x","y"]', '9999999.99', createUuid('00').replaceAll('0', 'f'), '2', 'é'],
  ]
  expect(await readTable(path, { splitRowCount: 3 })).toMatchObject({
    rows: expectedRows,
    selectedRows: [expectedRows[0], expectedRows[3]],
  })
})

describe('equals what DuckDB writes to Parquet', () => {
  const { TimeUnit, IntervalUnit } = arrow
  const toInt64s = (...values) => BigInt64Array.from(values, BigInt)
  const toDecimalWords = (...values) => new Uint32Array(toInt64s(...values).buffer)
  test.each([
    [new arrow.Float16(), Uint16Array.of(0xbe00), '-1.5::FLOAT'],
    [new arrow.Decimal(2, 18, 64), toDecimalWords(-150), '-1.5'],
    [new arrow.Decimal(2, 38, 128), toDecimalWords(0, 1), '184467440737095516.16'],
    [new arrow.Decimal(2, 70, 256), toDecimalWords(-150, -1, -1, -1), '-1.5'],
    [new arrow.DateDay(), Int32Array.of(-1), "DATE '1969-12-31'"],
    [new arrow.DateMillisecond(), toInt64s(-86_400_000), "DATE '1969-12-31'"],
    [new arrow.TimeSecond(), Int32Array.of(61), "TIME '00:01:01'"],
    [new arrow.TimeNanosecond(), toInt64s(1000), "TIME '00:00:00.000001'"],
    [new arrow.Timestamp(TimeUnit.SECOND, 'Asia/Tokyo'), toInt64s(-1), "TIMESTAMP '1969-12-31 23:59:59'"],
    [new arrow.Duration(TimeUnit.SECOND), toInt64s(90), 'INTERVAL 90 SECOND'],
    [new arrow.Interval(IntervalUnit.YEAR_MONTH), Int32Array.of(14), 'INTERVAL 14 MONTH'],
    [new arrow.Interval(IntervalUnit.DAY_TIME), Int32Array.of(2, 3000), "INTERVAL '2 days 3 seconds'"],
    [new arrow.Interval(IntervalUnit.MONTH_DAY_NANO), Int32Array.of(1, 2, 3e6, 0), "INTERVAL '1 month 2 days 3 ms'"],
  ])('%s', async (type, data, sql) => {
    const parquetPath = await copyQueryToFile('table.parquet', `SELECT ${sql} AS v`)
    expect(await diff(writeColumnFile({ type, data, length: 1 }), parquetPath, { keyless: true })).toMatchObject({
      equal: true,
    })
  })

  test('except a Date64 that is not at midnight, which keeps its time', async () => {
    const path = writeColumnFile({ type: new arrow.DateMillisecond(), data: toInt64s(1) })
    const result = await diff(path, await copyQueryToFile('table.parquet', "SELECT DATE '1970-01-01' AS v"), {
      keyless: true,
    })
    expect(result).toMatchObject({ schema: { equal: true }, removed: 1 })
  })
})

test('a stream’s dictionary grows by deltas, and can be replaced', async () => {
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Uint16())
  const createChunk = (dictionary, ...indices) => arrow.makeData({ type, dictionary, data: Uint16Array.from(indices) })
  const initialDictionary = createStrings('a', null)
  const table = createTable(
    createChunk(initialDictionary, 1, 0),
    createChunk(initialDictionary.concat(createStrings('b')), 2, 0, 2),
    createChunk(createStrings('c'), 0, 0),
  )
  expect(await readValues(writeArrowFile(table, 'stream'))).toEqual([null, 'a', 'b', 'a', 'b', 'c', 'c'])
})

test.each(['file', 'stream'])('a %s with no batches is an empty table', async (format) => {
  const path = writeArrowFile(new arrow.Table(new arrow.Schema([new arrow.Field('v', new arrow.Utf8())])), format)
  expect(await readTable(path)).toMatchObject({ names: ['v'], rows: [] })
})

describe('invalid files', () => {
  const createIntField = () => new arrow.Field('a', new arrow.Int32())
  const singleValueData = arrow.makeData({ type: new arrow.Int32(), data: Int32Array.of(1) })
  const createNestedListType = (depth) =>
    depth ? new arrow.List(new arrow.Field('a', createNestedListType(depth - 1))) : createIntField().type

  test.each([
    [new arrow.SparseUnion([0], [createIntField()]), /cannot read Arrow's type Union/],
    [new arrow.Struct([createIntField(), createIntField()]), /two fields named "a"/],
    [createNestedListType(101), /deeper than the limit of 100/],
  ])('the type %# is rejected with its column name', async (type, cause) => {
    const path = writeArrowFile(new arrow.Table(new arrow.Schema([new arrow.Field('v', type)])))
    await expect(diffSchemas(path, path)).rejects.toMatchObject({
      place: 'column "v"',
      cause: expect.stringMatching(cause),
    })
  })

  const dictionary = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int8())
  test.each([
    [{ type: dictionary, dictionary: createStrings('a'), data: Int8Array.of(1) }, /index is out of range/],
    [{ type: dictionary, dictionary: createStrings('a'), data: Int8Array.of(-1) }, /index is out of range/],
    [{ type: new arrow.Utf8(), valueOffsets: Int32Array.of(0, 2, 1), data: Buffer.from('ab') }, /offset is out of/],
    [{ type: new arrow.Utf8(), valueOffsets: Int32Array.of(0, 99), data: Buffer.from('ab') }, /too short/],
    [{ type: new arrow.Int32(), length: 3, data: Int32Array.of(1) }, /too short/],
    [{ type: new arrow.Struct([createIntField()]), length: 2, children: [singleValueData] }, /too few values/],
    [{ type: new arrow.IntervalYearMonth(), data: Int32Array.of(-1) }, /interval with a negative part/],
    [{ type: new arrow.IntervalMonthDayNano(), data: Int32Array.of(0, 0, 1, 0) }, /fraction of a millisecond/],
  ])('the array %# is rejected with its column and row', async (props, cause) => {
    await expect(readTable(writeColumnFile(props))).rejects.toMatchObject({
      place: 'column "v", from row 1',
      cause: expect.stringMatching(cause),
    })
  })

  test.each(['file', 'stream'])('a %s that is truncated at any offset is an error', async (format) => {
    const bytes = arrow.tableToIPC(createTable(singleValueData, singleValueData), format)
    for (let length = 4; length < bytes.length; length += 4) {
      const path = writeScratchFile('truncated.arrow', bytes.subarray(0, length))
      await expect(readTable(path)).rejects.toThrow(/truncated or corrupt/)
    }
  })

  test('a second stream after the first is rejected', async () => {
    const bytes = arrow.tableToIPC(createTable(singleValueData), 'stream')
    await expect(readTable(writeScratchFile('two.arrows', Buffer.concat([bytes, bytes])))).rejects.toThrow(
      /bytes follow/,
    )
  })

  test('any corrupt byte gives a result or a VennError', async () => {
    const { table } = generateArrowTable(new Random(1), 9)
    await fc.assert(
      fc.property(
        fc.constantFrom(writeArrowFile(table), writeArrowFile(table, 'stream'), ...PYARROW_FILES),
        fc.noBias(fc.nat()),
        fc.noBias(fc.integer({ min: 1, max: 255 })),
        async (path, offset, xorMask) => {
          const bytes = readFileSync(path)
          bytes[offset % bytes.length] ^= xorMask
          await diff(path, writeScratchFile('corrupt.arrow', bytes), { keyless: true }).catch((error) => {
            if (!(error instanceof VennError)) throw error
          })
        },
      ),
    )
  })
})
