import { constants, deflateRawSync, gzipSync, zstdCompressSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { createSkippableFrame, createZstdFrame } from '../../fixtures/archives.ts'
import { KB, MB } from '../api/limits.ts'
import { decompressStream, WindowLimitError } from './decompress-stream.ts'

const COMPRESSORS = {
  gzip: gzipSync,
  deflate: deflateRawSync,
  zstd: (content) => zstdCompressSync(content, { params: { [constants.ZSTD_c_checksumFlag]: 1 } }),
}
const concatBytes = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)))

function decompressInChunks(format, bytes, chunkBytes, maxWindowBytes) {
  const chunks = Array.from({ length: Math.ceil(bytes.length / chunkBytes) }, (_, index) =>
    bytes.subarray(index * chunkBytes, (index + 1) * chunkBytes),
  )
  const output = decompressStream({ name: 'input' }, format, chunks, maxWindowBytes)
  return Array.from(output, (chunk) => Buffer.from(chunk).toString()).join('')
}

function corruptByte(bytes, index) {
  return bytes.with(index, bytes.at(index) ^ 1)
}

test.each([
  ['gzip', concatBytes(gzipSync('ab'), gzipSync(''), gzipSync('cd'))],
  [
    'zstd',
    concatBytes(
      createSkippableFrame('x'),
      COMPRESSORS.zstd('ab'),
      createZstdFrame(''),
      createSkippableFrame(''),
      createZstdFrame('cd'),
    ),
  ],
])('concatenated %s streams decompress at every chunk size', (format, bytes) => {
  for (let chunkBytes = 1; chunkBytes <= bytes.length; chunkBytes++)
    expect(decompressInChunks(format, bytes, chunkBytes)).toBe('abcd')
})

describe.each(Object.entries(COMPRESSORS))('%s', (format, compress) => {
  test.each([256 * KB - 1, 256 * KB, 256 * KB + 1, 512 * KB])('%i bytes cross the output buffer', (length) => {
    expect(decompressInChunks(format, compress('x'.repeat(length)), MB)).toHaveLength(length)
  })

  test('all output is in one buffer, which is freed at the end', () => {
    const buffers = new Set()
    for (const chunk of decompressStream({ name: 'input' }, format, [compress(Buffer.alloc(8 * MB))]))
      buffers.add(chunk.buffer)
    expect(Array.from(buffers, (buffer) => buffer.detached)).toEqual([true])
  })

  test('truncation at any offset is an error', () => {
    const firstFrame = format === 'deflate' ? Buffer.alloc(0) : compress('ab')
    const bytes = concatBytes(firstFrame, compress('x'.repeat(256 * KB)))
    for (let length = firstFrame.length + 1; length < bytes.length; length++)
      expect(() => decompressInChunks(format, bytes.subarray(0, length), 7)).toThrow(/truncated or corrupt/)
  })

  test.each([['more text'], [[0]], [[0, 0, 0, 0, 0]]])('trailing bytes %j are an error', (trailingBytes) => {
    const bytes = concatBytes(compress('ab'), trailingBytes)
    for (let chunkBytes = 1; chunkBytes <= bytes.length; chunkBytes++)
      expect(() => decompressInChunks(format, bytes, chunkBytes)).toThrow(/truncated or corrupt/)
  })
})

test.each([
  ['gzip', corruptByte(gzipSync('ab'), -5), /incorrect data check/],
  ['zstd', corruptByte(COMPRESSORS.zstd('ab'), -1), /fails its checksum/],
])('a wrong %s checksum is an error', (format, bytes, message) => {
  expect(() => decompressInChunks(format, bytes, MB)).toThrow(message)
})

test.each([
  [27, undefined],
  [23, 8 * MB],
])('a zstd window of 2^%i bytes is the largest that maxWindowBytes %s allows', (windowLog, maxWindowBytes) => {
  const decompressWindow = (windowSizeLog) =>
    decompressInChunks(
      'zstd',
      concatBytes(createZstdFrame('a'), createZstdFrame('b').with(5, (windowSizeLog - 10) << 3)),
      MB,
      maxWindowBytes,
    )
  expect(decompressWindow(windowLog)).toBe('ab')
  expect(() => decompressWindow(windowLog + 1)).toThrow(WindowLimitError)
})
