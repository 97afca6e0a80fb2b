import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { createSkippableFrame, createZip, createZstdFrame } from '../../fixtures/archives.ts'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { Random } from '../../fixtures/random.ts'
import { readTable } from '../../fixtures/read-table.ts'
import { writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { diff, diffSchemas } from '../index.ts'

const TEXT = 'id,v\n1,a\n2,b\n'
const ROWS = [
  ['1', 'a'],
  ['2', 'b'],
]
const readRows = async (content, options) => (await readTable(writeScratchFile('input', content), options)).rows
const concatBytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)))
const parquetBytes = readFileSync(await copyQueryToFile('t.parquet', "FROM (VALUES (1, 'a'), (2, 'b')) t(id, v)"))

test.each([
  ['zstd frames', concatBytes(createZstdFrame('id,v\n1,'), createZstdFrame(''), createZstdFrame('a\n2,b\n'))],
  ['skippable zstd frames', concatBytes(createSkippableFrame('x'), createZstdFrame(TEXT), createSkippableFrame('yy'))],
  ['Parquet in gzip', gzipSync(parquetBytes)],
  ['a deflated member', createZip({ 't.csv': TEXT })],
  ['a stored member', createZip({ 'directory/': '', './directory/t': parquetBytes }, { method: 0, comment: 'PK' })],
  ['zip64', createZip({ a: 'id,v\n1,a', b: 'id,v\n2,b' }, { zip64: true })],
  ['compressed members', createZip({ 'a.gz': gzipSync('id,v\n1,a'), 'b.zst': createZstdFrame('id,v\n2,b') })],
  ['a stored gzip member', createZip({ 'a.gz': gzipSync(TEXT) }, { method: 0 })],
])('%s', async (_, content) => expect(await readRows(content)).toEqual(ROWS))

test('zstd of many blocks is read completely', async () => {
  const query = "SELECT range AS id, repeat('x', range % 200) || 'y' AS v FROM range(50000)"
  const [compressedPath, plainPath] = [
    await copyQueryToFile('t.csv.zst', query),
    await copyQueryToFile('t.parquet', query),
  ]
  expect(await diff(compressedPath, plainPath, { key: 'id' })).toMatchObject({ equal: true, unchanged: 50_000 })
})

describe('corrupt input', () => {
  const archive = createZip({ 't.csv': TEXT }, { method: 0 })
  const corruptValue = (bytes) => Buffer.from(bytes.toString('latin1').replace('1,a', '1,z'), 'latin1')

  test.each([
    [concatBytes(createZstdFrame(TEXT), 'more text'), /other bytes follow/],
    [concatBytes(createZstdFrame(TEXT), createZstdFrame('3,c').subarray(0, 2)), /zstd stream is truncated/],
    [createZstdFrame(TEXT).fill(0xa0, 5, 6), /window is larger than the limit/],
    [corruptValue(archive), /input\/t\.csv: .*fails its checksum/],
    [concatBytes(archive, archive), /directory ends at byte \d+, expected \d+/],
    [createZip({ 't.csv': TEXT }, { flags: 1 }), /input\/t\.csv: the file is encrypted/],
    [createZip({ 't.csv': TEXT }, { method: 12 }), /compression method 12/],
    [createZip({ '[Content_Types].xml': '<', 'xl/workbook.xml': '<' }), /cannot read Excel/],
    [createZip({ 'inner.zip': archive }), /input\/inner\.zip: this is a zip archive/],
    [createZip({ 'a.gz': gzipSync(TEXT).subarray(0, -1) }), /input\/a\.gz, .*gzip stream is truncated/],
  ])('case %#', (content, message) => expect(readRows(content)).rejects.toThrow(message))

  test.each([
    ['zstd', createZstdFrame(TEXT)],
    ['zip', createZip({ 't.csv': TEXT }, { zip64: true })],
  ])('%s that is truncated at any offset is rejected', async (_, bytes) => {
    for (let size = 4; size < bytes.length; size++) {
      await expect(readRows(bytes.subarray(0, size))).rejects.toThrow(/truncated or corrupt/)
    }
  })

  test('a changed byte in an archive is rejected or does not change the rows', async () => {
    for (const bytes of [archive, createZip({ 't.csv': TEXT }, { zip64: true })]) {
      for (let offset = 4; offset < bytes.length; offset++) {
        const result = await readRows(bytes.with(offset, bytes[offset] ^ 0x81)).catch((error) => error.code)
        expect([ROWS, 'input']).toContainEqual(result)
      }
    }
  })

  test('a changed byte in zstd never hangs or crashes', async () => {
    const bytes = readFileSync(
      await copyQueryToFile('t.csv.zst', 'SELECT range AS id, range * range AS v FROM range(300)'),
    )
    const random = new Random(1)
    for (let iteration = 0; iteration < 200; iteration++) {
      const corruptBytes = bytes.with(4 + random.nextInt(bytes.length - 4), random.nextInt(256))
      await readRows(corruptBytes).catch((error) => expect(error.code).toBe('input'))
    }
  })
})

describe('--encoding', () => {
  const encodeUtf16 = (text) => Buffer.from(text, 'utf16le')

  test.each([
    ['windows-1252', concatBytes('v\n', [0x80, 0xe9]), '€é'],
    ['utf-16le', encodeUtf16('\ufeffv\n😀'), '😀'],
    ['utf-16be', gzipSync(encodeUtf16('v\né').swap16()), 'é'],
    ['shift_jis', createZip({ t: concatBytes('v\n', [0x82, 0xa0]) }, { method: 0 }), 'あ'],
  ])('%s', async (encoding, content, value) => expect(await readRows(content, { encoding })).toEqual([[value]]))

  test('a character may span two chunks', async () => {
    const value = `x${'😀'.repeat(200_000)}`
    expect(await readRows(encodeUtf16(`v\n${value}`), { encoding: 'utf-16le' })).toEqual([[value]])
  })

  test('is ignored for a binary format', async () => {
    expect(await readRows(parquetBytes, { encoding: 'utf-16le' })).toEqual(ROWS)
  })

  test.each([
    [encodeUtf16(`v\r\n${'row\r\n'.repeat(100_000)}\ud800x\r\nlast`), 'line 100002'],
    [encodeUtf16('v\na\nb').subarray(0, -1), 'line 3'],
  ])('the error for invalid bytes has their line number', async (content, position) => {
    await expect(readRows(content, { encoding: 'utf-16le' })).rejects.toMatchObject({ code: 'input', place: position })
  })

  test('applies to one side or both, and must be a known label', async () => {
    const [latin1Path, plainPath] = [
      writeScratchFile('t.csv', Buffer.from('id,é\n1,ü', 'latin1')),
      writeScratchCsv('id,é', '1,ü'),
    ]
    const left = { encoding: 'latin1' }
    expect((await diff(latin1Path, plainPath, { key: 'id', left })).equal).toBe(true)
    expect((await diffSchemas(latin1Path, plainPath, { left })).equal).toBe(true)
    await expect(diff(plainPath, plainPath, { key: 'id', encoding: 'ansi' })).rejects.toMatchObject({
      code: 'usage',
    })
  })
})

test('the key and the schema are resolved from the head of a large file', async () => {
  const compressedBytes = gzipSync(`id,v\n${'1,some text\n'.repeat(1_000_000)}`, { level: 0 })
  const [truncatedPath, plainPath] = [
    writeScratchFile('truncated.csv.gz', compressedBytes.subarray(0, -9)),
    writeScratchCsv('id,v'),
  ]
  await expect(diff(truncatedPath, plainPath, { key: 'di' })).rejects.toThrow(/no key column "di"/)
  expect((await diffSchemas(truncatedPath, plainPath)).equal).toBe(true)
})
