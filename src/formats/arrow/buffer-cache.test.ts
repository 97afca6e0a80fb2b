import { zstdCompressSync } from 'node:zlib'
import * as arrow from 'apache-arrow'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { measureCliRun } from '../../../fixtures/peak-memory.ts'
import { readTable } from '../../../fixtures/read-table.ts'
import { writeScratchFile } from '../../../fixtures/scratch.ts'
import { KB, MB } from '../../api/limits.ts'
import { diff } from '../../index.ts'
import { Decompressor } from '../../io/decompressor.ts'

const { LZ4_FRAME, ZSTD } = arrow.CompressionType
const LZ4_BLOCK_BYTES = 64 * KB
const PERIOD_BYTES = 8 * 1001

const encodeUint32 = (value) => Buffer.from(Uint32Array.of(value).buffer)

/** Encodes a block as one match into the previous block if it repeats with PERIOD_BYTES, and uncompressed otherwise. */
function encodeLz4Block(bytes, start) {
  const block = bytes.subarray(start, start + LZ4_BLOCK_BYTES)
  const matchedBytes = bytes.subarray(start - PERIOD_BYTES, start - PERIOD_BYTES + LZ4_BLOCK_BYTES)
  if (start === 0 || !block.equals(matchedBytes)) return [encodeUint32(2 ** 31 + block.length), block]
  // The match is 19 + 256 * 255 + 232 bytes long, and five literals end the block.
  const match = [0x0f, PERIOD_BYTES & 255, PERIOD_BYTES >> 8, ...Array(256).fill(255), 232]
  const sequences = Buffer.of(...match, 0x50, ...block.subarray(-5))
  return [encodeUint32(sequences.length), sequences]
}

function encodeLz4Frame(data) {
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.length)
  const blockCount = Math.ceil(bytes.length / LZ4_BLOCK_BYTES)
  const blocks = Array.from({ length: blockCount }, (_, index) => encodeLz4Block(bytes, index * LZ4_BLOCK_BYTES))
  return Buffer.concat([Buffer.from('04224d184040c0', 'hex'), ...blocks.flat(), encodeUint32(0)])
}

function writeArrowFile(columns, compressionType, transform = (frame) => frame) {
  const encode = compressionType === ZSTD ? zstdCompressSync : encodeLz4Frame
  const frames = []
  arrow.compressionRegistry.set(compressionType, {
    encode(data) {
      const frame = data.length > MB ? transform(encode(data)) : encode(data)
      if (frame.length < data.length) frames.push({ frame, uncompressedSize: data.length })
      return frame
    },
  })
  const writer = arrow.RecordBatchFileWriter.writeAll(new arrow.Table(columns), { compressionType })
  const bytes = Buffer.from(writer.toUint8Array(true))
  // apache-arrow prefixes each frame with its compressed size, where the specification requires the uncompressed size.
  for (const { frame, uncompressedSize } of frames)
    bytes.writeBigInt64LE(BigInt(uncompressedSize), bytes.indexOf(frame) - 8)
  return writeScratchFile('table.arrow', bytes)
}

function createEmbeddings(rowCount, changedRowIndices = []) {
  const data = new Float64Array(rowCount * 1000)
  for (let index = 0; index < data.length; index++) data[index] = index % 1001
  for (const rowIndex of changedRowIndices) data[rowIndex * 1000 + 7] = -1
  const child = arrow.makeData({ type: new arrow.Float64(), data })
  const type = new arrow.FixedSizeList(1000, new arrow.Field('item', child.type))
  return {
    id: arrow.makeVector(Int32Array.from({ length: rowCount }, (_, index) => index)),
    v: arrow.makeVector(arrow.makeData({ type, length: rowCount, child })),
  }
}

function spyOnDecompressedBytes() {
  const spy = vi.spyOn(Decompressor.prototype, 'decompress')
  return () => spy.mock.results.reduce((total, { value }) => total + value.writtenBytes, 0)
}

afterEach(() => vi.restoreAllMocks())

describe.each([
  ['LZ4', LZ4_FRAME],
  ['zstd', ZSTD],
])('a large %s buffer', (_, compressionType) => {
  test('has the values of the uncompressed table', async () => {
    const left = writeScratchFile('left.arrow', arrow.tableToIPC(new arrow.Table(createEmbeddings(5000)), 'file'))
    const right = writeArrowFile(createEmbeddings(5000, [0, 2500, 4999]), compressionType)
    expect(await diff(left, right, { key: ['id'], threads: 1 })).toMatchObject({ changed: 3, unchanged: 4997 })
  })

  test('is read within --memory', () => {
    const path = writeArrowFile(createEmbeddings(20_000), compressionType)
    const { stdout, peakMb } = measureCliRun(path, path, '--key', 'id', '--summary', '--memory', '160MB')
    expect(stdout).toContain('=20,000 unchanged')
    expect(peakMb).toBeLessThanOrEqual(160)
  })

  test('is rejected if its frame is truncated', async () => {
    const path = writeArrowFile(createEmbeddings(5000), compressionType, (frame) => frame.subarray(0, -3))
    await expect(diff(path, path, { key: ['id'], threads: 1 })).rejects.toThrow(/column "v".*truncated or corrupt/)
  })
})

test('a large buffer is decompressed once, however many splits it spans', async () => {
  const path = writeArrowFile(createEmbeddings(5000), ZSTD)
  const getDecompressedBytes = spyOnDecompressedBytes()
  await diff(path, path, { key: ['id'], summary: true, threads: 1 })
  expect(getDecompressedBytes()).toBeGreaterThan(2 * 38 * MB)
  expect(getDecompressedBytes()).toBeLessThan(2 * 50 * MB)
})

test('a large dictionary is decompressed once, however many splits refer to it', async () => {
  const labels = Array.from({ length: 40_000 }, (_, index) => `label ${index}`.padEnd(21))
  const indices = Uint16Array.from(labels, (_, index) => (index * 7919) % labels.length)
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Uint16())
  const dictionary = arrow.vectorFromArray(labels, new arrow.Utf8())
  const path = writeArrowFile({ v: arrow.makeVector(arrow.makeData({ type, dictionary, data: indices })) }, ZSTD)
  const getDecompressedBytes = spyOnDecompressedBytes()
  const { rows } = await readTable(path, { splitRowCount: 4000 })
  expect(rows.flat()).toEqual(Array.from(indices, (index) => labels[index]))
  // The dictionary takes 1 MB. The indices are decompressed for each of 20 reads.
  expect(getDecompressedBytes()).toBeGreaterThan(labels.length * 25)
  expect(getDecompressedBytes()).toBeLessThanOrEqual(labels.length * 26 + 20 * indices.byteLength)
})
