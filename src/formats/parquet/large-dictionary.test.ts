import { parquetWriteBuffer } from 'hyparquet-writer'
import { snappyCompress } from 'hyparquet-writer/src/snappy.js'
import { describe, expect, test } from 'vitest'
import { measureCliRun } from '../../../fixtures/peak-memory.ts'
import { writeRawParquet } from '../../../fixtures/raw-parquet.ts'
import { readTable } from '../../../fixtures/read-table.ts'
import { writeScratchFile } from '../../../fixtures/scratch.ts'
import { KB, MB } from '../../api/limits.ts'

/** Returns values of 1 MB, some of which are NULL or repeat an earlier value. */
function createValues(rowCount, isNullable) {
  return Array.from({ length: rowCount }, (_, index) =>
    isNullable && index % 10 === 3 ? null : `${index % 10 === 9 ? index >> 1 : index} `.padEnd(MB, 'x'),
  )
}

/** Compresses each 64 KB independently, as the reference implementation of Snappy does. */
function compressInBlocks(bytes) {
  const lengthPrefix = []
  for (let length = bytes.length; length > 0; length >>>= 7)
    lengthPrefix.push((length & 127) | (length > 127 ? 128 : 0))
  const blocks = Array.from({ length: Math.ceil(bytes.length / (64 * KB)) }, (_, index) => {
    const block = snappyCompress(bytes.subarray(index * 64 * KB, (index + 1) * 64 * KB))
    return block.subarray(block.findIndex((byte) => byte < 128) + 1)
  })
  return Buffer.concat([Buffer.from(lengthPrefix), ...blocks])
}

function writeDictionaryFile(data, codec) {
  const columnData = [{ name: 'v', type: 'STRING', encoding: 'RLE_DICTIONARY', data }]
  const buffer = parquetWriteBuffer({ columnData, codec, compressors: { SNAPPY: compressInBlocks }, statistics: false })
  return writeScratchFile('table.parquet', new Uint8Array(buffer))
}

function writePlainFile(values) {
  const lengthPrefix = Buffer.from(Uint32Array.of(MB).buffer)
  const bytes = Buffer.concat(values.flatMap((value) => [lengthPrefix, Buffer.from(value)]))
  const page = { body: compressInBlocks(bytes), codec: 'SNAPPY', uncompressedBytes: bytes.length }
  return writeRawParquet({ ...page, type: 'BYTE_ARRAY', rows: values.length, element: { field_6: 0 } })
}

describe.each([
  ['Snappy dictionary', (values) => writeDictionaryFile(values, 'SNAPPY'), true],
  ['uncompressed dictionary', (values) => writeDictionaryFile(values, 'UNCOMPRESSED'), true],
  ['Snappy data', writePlainFile, false],
])('a large %s page of large values', (_, writeParquetFile, isNullable) => {
  test('is decoded correctly across splits', async () => {
    const values = createValues(50, isNullable)
    const abbreviateValue = (value) => value && `${value.slice(0, 4)} ${value.length}`
    const { rows, selectedRows } = await readTable(writeParquetFile(values), { splitRowCount: 30 })
    expect(rows.flat().map(abbreviateValue)).toEqual(values.map(abbreviateValue))
    expect(selectedRows.flat().map(abbreviateValue)).toEqual(
      values.filter((_, index) => index % 3 === 0).map(abbreviateValue),
    )
  })

  test('is read within --memory', () => {
    const path = writeParquetFile(createValues(120, isNullable))
    const { stdout, peakMb } = measureCliRun(path, path, '--keyless', '--summary', '--memory', '140MB')
    expect(stdout).toContain('=120 unchanged')
    expect(peakMb).toBeLessThanOrEqual(140)
  })
})
