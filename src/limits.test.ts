// Parquet and Arrow on both sides of each limit. The text formats' own tests do the same.

import { readFileSync } from 'node:fs'
import { constants, gzipSync, zstdCompressSync } from 'node:zlib'
import * as arrow from 'apache-arrow'
import { parquetWriteBuffer } from 'hyparquet-writer'
import { describe, expect, test } from 'vitest'
import { createZstdFrame } from '../fixtures/archives.ts'
import { copyQueryToFile } from '../fixtures/duckdb.ts'
import { measureCliRun } from '../fixtures/peak-memory.ts'
import { writeRawParquet } from '../fixtures/raw-parquet.ts'
import { writeScratchCsv, writeScratchFile } from '../fixtures/scratch.ts'
import { writeScratchDirectory } from '../fixtures/scratch-directory.ts'
import { KB, MAX_COLUMN_COUNT, MAX_FIELD_BYTES, MAX_PAGE_BYTES } from './api/limits.ts'
import { diff } from './index.ts'
import { MAX_NESTING_DEPTH } from './kernel/assembly/constants.ts'

const parquetFile = (options) => writeScratchFile('table.parquet', new Uint8Array(parquetWriteBuffer(options)))
const namesOf = (count) => Array.from({ length: count }, (_, index) => `c${index}`)

function arrowFile(columns) {
  const vectors = Object.entries(columns).map(([name, data]) => [name, arrow.makeVector(data)])
  return writeScratchFile('table.arrow', arrow.tableToIPC(new arrow.Table(Object.fromEntries(vectors)), 'file'))
}

function parquetField(length) {
  const body = Buffer.alloc(4 + length, 'x')
  body.writeUInt32LE(length)
  return writeRawParquet({ type: 'BYTE_ARRAY', rows: 1, body })
}

function arrowField(length) {
  const [valueOffsets, data] = [Int32Array.of(0, length), Buffer.alloc(length, 'x')]
  return arrowFile({ v: arrow.makeData({ type: new arrow.Utf8(), valueOffsets, data }) })
}

function parquetNesting(depth) {
  const groups = Array(depth).fill({ name: 'v', repetition_type: 'OPTIONAL', num_children: 1 })
  const schema = [
    { name: 'root', num_children: 1 },
    ...groups,
    { name: 'v', type: 'INT32', repetition_type: 'OPTIONAL' },
  ]
  return parquetFile({ schema, columnData: [{ name: 'v', data: [groups.reduce((v) => ({ v }), 1)] }] })
}

function arrowNesting(depth) {
  const around = (child) =>
    arrow.makeData({ type: new arrow.Struct([new arrow.Field('v', child.type)]), length: 1, children: [child] })
  return arrowFile({
    v: namesOf(depth).reduce(around, arrow.makeData({ type: new arrow.Int32(), data: Int32Array.of(1) })),
  })
}

/** One value, and then zeros: in Snappy, a literal of 64 bytes and as many copies of it as it takes. */
function parquetPage(length) {
  const stated = [0, 7, 14, 21, 28].map((shift) => ((length >>> shift) & 127) | (shift < 28 ? 128 : 0))
  const copies = Buffer.alloc(3 * (Math.floor(length / 64) - 1), 'fe4000', 'hex')
  const body = Buffer.concat([Buffer.of(...stated, 0xf0, 63), Buffer.alloc(64), copies])
  return writeRawParquet({ type: 'INT32', rows: 1, body, codec: 'SNAPPY', uncompressedBytes: length })
}

test.each([
  ['a Parquet field', MAX_FIELD_BYTES, parquetField],
  ['an Arrow field', MAX_FIELD_BYTES, arrowField],
  [
    'Parquet columns',
    MAX_COLUMN_COUNT,
    (count) => parquetFile({ columnData: namesOf(count).map((name) => ({ name, data: [1] })) }),
  ],
  [
    'Arrow columns',
    MAX_COLUMN_COUNT,
    (count) => arrowFile(Object.fromEntries(namesOf(count).map((name) => [name, Int8Array.of(1)]))),
  ],
  ['Parquet nesting', MAX_NESTING_DEPTH, parquetNesting],
  ['Arrow nesting', MAX_NESTING_DEPTH, arrowNesting],
  ['a Parquet page', MAX_PAGE_BYTES, parquetPage],
])('%s may reach the limit, and no more', async (_, limit, fileOf) => {
  const [within, past] = [fileOf(limit), fileOf(limit + 1)]
  const options = { keyless: true, threads: 1 }
  expect(await diff(within, within, options)).toMatchObject({ unchanged: 1 })
  await expect(diff(past, past, options)).rejects.toMatchObject({
    code: 'input',
    cause: expect.stringContaining('the limit of'),
  })
})

describe('peak memory is within --memory', () => {
  const MEGABYTE_OF_ROWS = `${'x'.repeat(1023)}\n`.repeat(1024)
  const HEADER_ONLY = writeScratchCsv('v')

  function expectPeakWithin(memoryMb, args, expectedText) {
    const { stdout, peakMb } = measureCliRun(...args, '--keyless', '--summary', '--memory', `${memoryMb}MB`)
    expect(stdout).toContain(expectedText)
    expect(peakMb).toBeLessThanOrEqual(memoryMb)
  }

  test.each([
    ['gzip', gzipSync],
    ['zstd', zstdCompressSync],
  ])('for a %s file that decompresses to several times as much', (_, compress) => {
    const path = writeScratchFile(
      'table.csv',
      Buffer.concat([compress('v\n'), ...Array(900).fill(compress(MEGABYTE_OF_ROWS))]),
    )
    expectPeakWithin(200, [path, HEADER_ONLY], '-921,600 removed')
  })

  test('for many compressed files', () => {
    const content = gzipSync(`v\n${MEGABYTE_OF_ROWS.slice(0, 256 * KB)}`, { level: 0 })
    const directory = writeScratchDirectory(Object.fromEntries(namesOf(600).map((name) => [`${name}.csv.gz`, content])))
    expectPeakWithin(150, [directory, HEADER_ONLY], '-153,600 removed')
  })

  test.each([
    [512, 2],
    [512, 16],
    [300, 16],
  ])('for zstd windows of 128 MiB in later frames, with %i MB and %i threads', (memoryMb, threadCount) => {
    // Each file fills its window. Its uncompressed first frame makes the input large enough for workers.
    const params = { [constants.ZSTD_c_windowLog]: 27, [constants.ZSTD_c_contentSizeFlag]: 0 }
    const content = Buffer.concat([
      createZstdFrame('v\n'),
      ...Array(8).fill(createZstdFrame(MEGABYTE_OF_ROWS.slice(0, 128 * KB))),
      zstdCompressSync(MEGABYTE_OF_ROWS.repeat(139), { params }),
    ])
    const directory = writeScratchDirectory({ 'a.csv.zst': content, 'b.csv.zst': content })
    expectPeakWithin(memoryMb, [directory, directory, '--threads', String(threadCount)], '=286,720 unchanged')
  })

  test.each(['gzip', 'zstd', 'brotli'])('for Parquet pages in %s', async (codec) => {
    const select = "SELECT range || repeat('x', 1000) AS v FROM range(5000)"
    const path = await copyQueryToFile('table.parquet', select, `COMPRESSION ${codec}, ROW_GROUP_SIZE 2048`)
    const directory = writeScratchDirectory(
      Object.fromEntries(namesOf(40).map((name) => [`${name}.parquet`, readFileSync(path)])),
    )
    expectPeakWithin(150, [directory, directory], '=200,000 unchanged')
  })
})
