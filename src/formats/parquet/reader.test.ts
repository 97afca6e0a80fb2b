import { readFileSync } from 'node:fs'
import { crc32 } from 'node:zlib'
import { Duration, Field, Schema, Table, TimeUnit, tableToIPC } from 'apache-arrow'
import * as fc from 'fast-check'
import { ByteWriter, parquetWriteBuffer } from 'hyparquet-writer'
import { describe, expect, test } from 'vitest'
import { createSkippableFrame, createZstdFrame } from '../../../fixtures/archives.ts'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'
import { writeRawParquet } from '../../../fixtures/raw-parquet.ts'
import { readTable } from '../../../fixtures/read-table.ts'
import { writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'

const trimFractionSql = (text) => `regexp_replace(${text}, '\\.?(000)+$', '')`
/** For each column: the SQL for its value from a random `h`, and optionally the SQL that formats it as venn does. */
const COLUMNS = {
  boolean: ['h % 3 = 0'],
  tinyInt: ['(h % 256)::INT - 128'],
  int: ['((h % 4294967296)::BIGINT - 2147483648)::INT'],
  long: ['(h::HUGEINT - 9223372036854775808)::BIGINT'],
  ascending: ['i * 1000 + (h % 7)::INT'],
  uint: ['(h % 4294967296)::UINTEGER'],
  ulong: ['h'],
  double: ['((h % 8000) / 8 + 0.0625)::DOUBLE'],
  float: ['((h % 80) + 0.5)::FLOAT'],
  decimal4: ['((h % 9999)::INT - 5000)::DECIMAL(4,0) * 0.01'],
  decimal14: ['(h % 1000000000000)::DECIMAL(14,0) * -0.001'],
  decimal30: ['(h::HUGEINT * 1234567 - 10000000000000000000000000)::DECIMAL(30,0) * 0.00001'],
  text: ["repeat(md5(h::VARCHAR)[:(h % 9)::INT], (h % 5)::INT) || 'é'"],
  label: ["['red', 'green', '', 'blue'][(h % 4)::INT + 1]"],
  uuid: ['md5(h::VARCHAR)::UUID'],
  date: ["DATE '1600-01-01' + (h % 300000)::INT"],
  timestamp: [
    'make_timestamp((h % 8000000000000000)::BIGINT - 4000000000000000)',
    (v) => trimFractionSql(`strftime(${v}, '%Y-%m-%d %H:%M:%S.%f')`),
  ],
}

function createSelectSql(seed, rowCount, nullInterval) {
  const columns = Object.entries(COLUMNS).map(
    ([name, [sql]], index) => `if(hash(h + ${index}) % ${nullInterval} = 0, NULL, ${sql}) AS "${name}"`,
  )
  return `SELECT ${columns} FROM (SELECT i, hash(i * 512 + ${seed}) >> 1 << 1 AS h FROM range(${rowCount}) t(i))`
}

async function expectSameAsDuckDb(path, splitRowCount, step) {
  const actual = await readTable(path, { splitRowCount }, step)
  const texts = actual.names.map((name) => COLUMNS[name]?.[1]?.(`"${name}"`) ?? `"${name}"::VARCHAR`)
  const rows = await queryDuckDb(`SELECT ${texts} FROM '${path}'`)
  // Comparing text is much faster than comparing thousands of arrays.
  expect(actual.rows.map((row) => JSON.stringify(row)).join('\n')).toBe(
    rows.map((row) => JSON.stringify(row)).join('\n'),
  )
  expect(JSON.stringify(actual.selectedRows)).toBe(JSON.stringify(rows.filter((_, row) => row % step === 0)))
}

describe('against DuckDB', () => {
  const layouts = ['uncompressed', 'snappy', 'gzip', 'zstd', 'brotli', 'lz4_raw'].flatMap((codec) =>
    ['V1', 'V2'].map((version) => [codec, version]),
  )
  test.each(layouts)('files that it writes with %s in %s', async (codec, version) => {
    const parameters = fc.record({
      seed: fc.nat(500),
      rowCount: fc.constantFrom(1, 9, 130, 2500),
      nullInterval: fc.constantFrom(1, 2, 50, 1e9),
      dictionarySizeLimit: fc.constantFrom(0, 100, 100_000),
      splitRowCount: fc.constantFrom(77, 1000, 1e6),
      step: fc.constantFrom(1, 3, 500),
    })
    await fc.assert(
      fc.property(parameters, async ({ seed, rowCount, nullInterval, dictionarySizeLimit, splitRowCount, step }) => {
        const options = `COMPRESSION ${codec}, PARQUET_VERSION ${version}, DICTIONARY_SIZE_LIMIT ${dictionarySizeLimit}, ROW_GROUP_SIZE 2048`
        await expectSameAsDuckDb(
          await copyQueryToFile('table.parquet', createSelectSql(seed, rowCount, nullInterval), options),
          splitRowCount,
          step,
        )
      }),
      { numRuns: 8, seed: codec.length * 31 + version.charCodeAt(1), endOnFailure: true },
    )
  })

  test('Snappy pages of many blocks, with long and overlapping copies', async () => {
    const select =
      'SELECT i, repeat(md5((i % 700)::VARCHAR)[:(i % 19)::INT + 1], (hash(i) % 9)::INT) AS text FROM range(40000) t(i)'
    await expectSameAsDuckDb(await copyQueryToFile('table.parquet', select, 'DICTIONARY_SIZE_LIMIT 0'), 1e6, 7)
  })

  // Each column's one page is over 4 MB.
  test.each([
    ['snappy', 'hash(i) % 1000000000', 50, 700_000, 0],
    ['uncompressed', '(hash(i) % 1000000000)::INT', 1e9, 1_100_000, 0],
    ['snappy', 'repeat(md5(i::VARCHAR), (hash(i) % 5)::INT)', 3, 270_000, 0],
    ['snappy', 'repeat(md5(i::VARCHAR), if(i % 70000 = 7, 50000, 0))', 1e9, 270_000, 0],
    ['snappy', 'hash(i) % 70000', 50, 2_100_000, 100_000],
  ])('a large %s page of %s, read in ranges', async (codec, value, nullInterval, rowCount, dictionarySizeLimit) => {
    const select = `SELECT i AS id, if(hash(i + 1e9) % ${nullInterval} = 0, NULL, ${value}) AS v FROM range(${rowCount}) t(i)`
    const options = `COMPRESSION ${codec}, DICTIONARY_SIZE_LIMIT ${dictionarySizeLimit}, ROW_GROUP_SIZE 10000000`
    const largePath = await copyQueryToFile('large.parquet', select, options)
    const [[byteCount]] = await queryDuckDb(
      `SELECT total_uncompressed_size FROM parquet_metadata('${largePath}') WHERE column_id = 1`,
    )
    expect(Number(byteCount)).toBeGreaterThan(4 << 20)
    const regularPath = await copyQueryToFile(
      'regular.parquet',
      `SELECT id, if(id % 997 = 0, NULL, v) AS v FROM '${largePath}'`,
    )
    const [[changedCount]] = await queryDuckDb(`SELECT count(v) FROM '${largePath}' WHERE id % 997 = 0`)
    for (const sides of [
      [largePath, regularPath],
      [regularPath, largePath],
    ])
      expect(
        await runDiff({ left: sides[0], right: sides[1] }, { key: 'id' }, { splitRowCount: Math.ceil(rowCount / 7) }),
      ).toMatchObject({
        unchanged: rowCount - Number(changedCount),
        column_changes: { v: Number(changedCount) },
      })
  })

  test('a large Snappy page whose copies cross 64 KB boundaries', async () => {
    const [period, rowCount] = [1000, 600_000]
    const literalBytes = new Uint8Array(BigInt64Array.from({ length: period }, (_, row) => BigInt(row)).buffer)
    const writer = new ByteWriter()
    writer.appendVarInt(8 * rowCount)
    writer.appendBytes(
      Uint8Array.of(61 << 2, (literalBytes.length - 1) & 255, (literalBytes.length - 1) >> 8, ...literalBytes),
    )
    for (let row = period; row < rowCount; row += 8)
      writer.appendBytes(Uint8Array.of((63 << 2) | 2, literalBytes.length & 255, literalBytes.length >> 8))
    const page = {
      type: 'INT64',
      rows: rowCount,
      body: new Uint8Array(writer.getBuffer()),
      codec: 'SNAPPY',
      uncompressedBytes: 8 * rowCount,
    }
    const expected = await copyQueryToFile('expected.parquet', `SELECT i % ${period} AS v FROM range(${rowCount}) t(i)`)
    expect(await diff(writeRawParquet(page), expected, { keyless: true })).toMatchObject({ unchanged: rowCount })
  })

  const strings = fc
    .tuple(
      fc.constantFrom('', 'shared/', 'shared/prefix/that/is/longer/than/a/vector/'),
      fc.string({ unit: 'grapheme-ascii' }),
    )
    .map((parts) => parts.join(''))
  test.each([
    ['INT32', fc.integer(), ['PLAIN', 'RLE_DICTIONARY', 'DELTA_BINARY_PACKED', 'BYTE_STREAM_SPLIT']],
    ['INT64', fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), ['PLAIN', 'DELTA_BINARY_PACKED']],
    ['BOOLEAN', fc.boolean(), ['PLAIN', 'RLE']],
    ['STRING', strings, ['PLAIN', 'RLE_DICTIONARY', 'DELTA_LENGTH_BYTE_ARRAY', 'DELTA_BYTE_ARRAY']],
  ])('%s in small version 2 pages from another writer', async (type, value, encodings) => {
    const cells = fc.array(fc.option(value), { minLength: 1, maxLength: 400, size: 'max' })
    await fc.assert(
      fc.property(
        cells,
        fc.constantFrom(...encodings),
        fc.boolean(),
        fc.integer({ min: 1, max: 200 }),
        async (data, encoding, nullable, splitRowCount) => {
          const column = {
            name: 'v',
            type,
            encoding,
            nullable,
            data: nullable ? data : data.filter((cell) => cell !== null),
          }
          fc.pre(column.data.some((cell) => cell !== null))
          const path = writeScratchFile(
            'table.parquet',
            new Uint8Array(parquetWriteBuffer({ columnData: [column], pageSize: 700 })),
          )
          const rows = column.data.map((cell) => [cell === null ? null : String(cell)])
          expect(await readTable(path, { splitRowCount })).toMatchObject({
            rows,
            selectedRows: rows.filter((_, row) => row % 3 === 0),
          })
        },
      ),
      { numRuns: 40 },
    )
  })
})

describe('manually encoded pages', () => {
  const parseHex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex')
  const singleValuePage = { type: 'INT32', rows: 1, body: parseHex('07000000') }
  const lz4Hex = '44 07000000 0400 50 0700000000'
  const fourValuePage = { type: 'INT32', rows: 4, uncompressedBytes: 17 }
  test.each([
    ['a checksum', { ...singleValuePage, checksum: crc32(singleValuePage.body) }, ['7']],
    [
      'bit-packed levels',
      { type: 'INT32', rows: 3, levelEncoding: 'BIT_PACKED', body: parseHex('a0 07000000 08000000') },
      ['7', '', '8'],
    ],
    ['INT96', { type: 'INT96', rows: 1, body: parseHex('002a1ed963430000978a2500') }, ['2024-01-01 20:34:56.123456']],
    [
      'INT96 past 2262',
      { type: 'INT96', rows: 1, body: parseHex('0100000000000000 2cfe5100') },
      ['9999-12-31 00:00:00.000000001'],
    ],
    [
      'float16',
      {
        type: 'FIXED_LEN_BYTE_ARRAY',
        rows: 4,
        body: parseHex('662e 00fc 0100 ff7b'),
        element: { field_2: 2, field_10: { field_15: {} } },
      },
      ['0.1', '-Infinity', '6e-8', '65500'],
    ],
    [
      'a decimal of any length',
      {
        type: 'BYTE_ARRAY',
        rows: 2,
        body: parseHex('01000000 ff 09000000 010000000000000000'),
        element: { field_6: 5, field_7: 2, field_8: 30 },
      },
      ['-0.01', '184467440737095516.16'],
    ],
    [
      'LZ4 in Hadoop’s framing',
      { ...fourValuePage, codec: 'LZ4', body: parseHex(`00000011 0000000d ${lz4Hex}`) },
      ['7', '7', '7', '7'],
    ],
    [
      'zstd in several frames',
      {
        ...singleValuePage,
        codec: 'ZSTD',
        uncompressedBytes: 4,
        body: Buffer.concat([
          createSkippableFrame('?'),
          createZstdFrame(parseHex('0700')),
          createZstdFrame(parseHex('0000')),
        ]),
      },
      ['7'],
    ],
    ['LZ4 without Hadoop’s framing', { ...fourValuePage, codec: 'LZ4', body: parseHex(lz4Hex) }, ['7', '7', '7', '7']],
    [
      'Snappy’s four-byte distance',
      { type: 'INT32', rows: 2, codec: 'SNAPPY', uncompressedBytes: 8, body: parseHex('08 0c07000000 0f04000000') },
      ['7', '7'],
    ],
  ])('%s', async (_, page, texts) => {
    const path = writeRawParquet(page)
    expect((await readTable(path)).rows.map(([text]) => text ?? '')).toEqual(texts)
    expect((await diff(path, writeScratchCsv('v', ...texts), { keyless: true })).equal).toBe(true)
  })

  test.each([
    [{ ...singleValuePage, checksum: crc32(singleValuePage.body) + 1 }, /fails its checksum/],
    [{ ...singleValuePage, rows: 2 }, /fewer values/],
    [{ type: 'BYTE_ARRAY', rows: 1, body: parseHex('ffffff7f 41') }, /fewer values/],
    [{ ...singleValuePage, encoding: 'RLE_DICTIONARY' }, /has no dictionary page/],
    [{ ...singleValuePage, encoding: 'ALP' }, /cannot read INT32 values in ALP/],
    [{ ...singleValuePage, codec: 'LZO' }, /cannot read LZO/],
    [
      { ...singleValuePage, codec: 'SNAPPY', uncompressedBytes: 8, body: parseHex('08 0c07000000 0e0500') },
      /not valid SNAPPY/,
    ],
    [{ ...fourValuePage, codec: 'LZ4_RAW', uncompressedBytes: 18, body: parseHex(lz4Hex) }, /not valid LZ4_RAW/],
    [{ ...singleValuePage, codec: 'ZSTD' }, /ZSTD|decompress/],
    [{ ...singleValuePage, codec: 'SNAPPY', uncompressedBytes: 2 ** 30 + 1 }, /limit of 1 GiB/],
  ])('corrupt page %# is rejected with its position', async (page, cause) => {
    await expect(readTable(writeRawParquet(page))).rejects.toMatchObject({
      place: 'column "v", from row 1',
      cause: expect.stringMatching(cause),
    })
  })
})

test('durations compare by value, in the unit that Arrow’s schema gives them', async () => {
  const writeDurationFile = (value, unit) => {
    const schema = tableToIPC(new Table(new Schema([new Field('v', new Duration(unit))])))
    const metadata = { 'ARROW:schema': Buffer.from(schema).toString('base64') }
    return writeRawParquet({ type: 'INT64', rows: 1, body: new Uint8Array(BigInt64Array.of(value).buffer), metadata })
  }
  const rightPaths = [
    writeDurationFile(-90_000n * 10n ** 9n, TimeUnit.NANOSECOND),
    writeScratchCsv('v', '-25:00:00'),
    writeDurationFile(-90_000n, TimeUnit.MILLISECOND),
    writeScratchCsv('v', '-90000'),
  ]
  const results = await Promise.all(
    rightPaths.map((rightPath) => diff(writeDurationFile(-90_000n, TimeUnit.SECOND), rightPath, { keyless: true })),
  )
  expect(results.map(({ equal }) => equal)).toEqual([true, true, false, false])
  expect(results[2].added_examples[0].values).toEqual({ v: '-00:01:30' })
})

describe('corrupt files', () => {
  test('a truncated file is not detected as text', async () => {
    const bytes = readFileSync(await copyQueryToFile('table.parquet', 'SELECT 1 AS id'))
    await expect(readTable(writeScratchFile('download', bytes.subarray(0, -1)))).rejects.toThrow(/truncated or corrupt/)
  })

  test.each([
    { metadata: { note: 0 } },
    { element: { field_4: 0 } },
    { element: { field_10: false } },
    { element: { field_10: { field_10: { field_1: 32, field_2: 1 } } } },
  ])('a footer with the wrong type in %j is rejected', async (overrides) => {
    const path = writeRawParquet({ type: 'INT32', rows: 1, body: Buffer.alloc(4), ...overrides })
    await expect(readTable(path)).rejects.toThrow('a field has the wrong type')
  })

  test('a row group whose row count is corrupted to 0 is not skipped', async () => {
    const bytes = readFileSync(await copyQueryToFile('table.parquet', 'FROM range(2048 + 57)', 'ROW_GROUP_SIZE 2048'))
    // In Thrift, a field that is an i64 of 57. The last occurrence is the second row group's num_rows.
    bytes[bytes.lastIndexOf('1672', undefined, 'hex') + 1] = 0
    await expect(readTable(writeScratchFile('table.parquet', bytes))).rejects.toThrow(
      'the row groups have 2048 rows, but the footer declares 2105',
    )
  })
})
