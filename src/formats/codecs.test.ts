import { brotliCompressSync, constants, gzipSync, zstdCompressSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import xxhash from 'xxhash-wasm'
import { Arena } from '../kernel/arena.ts'
import { startKernel } from '../kernel/start.ts'
import { decompressBlock } from './codecs.ts'

const arena = new Arena(startKernel())

function decodeFrame(hex, length) {
  return decodeBlock('LZ4_FRAME', Buffer.from(`04224d18${hex.replaceAll(' ', '')}`, 'hex'), length)
}

function decodeBlock(codec, block, length) {
  const [input, output] = [block.length, length].map((byteCount) => {
    const start = arena.alloc(byteCount)
    return { start, end: start + byteCount }
  })
  arena.kernel.bytes.set(block, input.start)
  decompressBlock(arena.kernel, codec, input, output)
  return arena.kernel.slice(output.start, output.end).toString()
}

/** An uncompressed block of `ab`, and then a block that repeats it twice and appends `c`. */
const UNCOMPRESSED_BLOCK = '02000080 6162'
const LINKED_BLOCK = '05000000 00 0200 10 63'
const END_MARK = '00000000'
const { h32Raw } = await xxhash()
const computeChecksum = (hex) =>
  Buffer.from(Uint32Array.of(h32Raw(Buffer.from(hex.replaceAll(' ', ''), 'hex'))).buffer).toString('hex')
const createHeader = (hex) => hex + computeChecksum(hex).slice(2, 4)
const appendChecksum = (block) => block + computeChecksum(block.slice(8))

test.each([
  ['a match in the previous block', `4040c0 ${UNCOMPRESSED_BLOCK} ${LINKED_BLOCK} ${END_MARK}`],
  [
    'a size and checksums',
    `${createHeader('5c40 0700000000000000')} ${appendChecksum(UNCOMPRESSED_BLOCK)} ${appendChecksum(LINKED_BLOCK)} ${END_MARK} ${computeChecksum('61626162616263')}`,
  ],
])('an LZ4 frame with %s', (_, hex) => {
  expect(decodeFrame(hex, 7)).toBe('abababc')
})

test('an LZ4 frame’s checksum matches xxhash-wasm at every length', () => {
  for (let length = 1; length < 70; length++) {
    const text = Buffer.from(Array.from({ length }, (_, index) => 48 + index)).toString('hex')
    const block = `${length.toString(16).padStart(2, '0')}000080 ${text}`
    expect(decodeFrame(`${createHeader('4440')} ${block} ${END_MARK} ${computeChecksum(text)}`, length)).toHaveLength(
      length,
    )
  }
})

test.each([
  ['a corrupt header', `4050c0 ${UNCOMPRESSED_BLOCK} ${END_MARK}`, 2],
  ['a corrupt block', `${createHeader('5040')} ${UNCOMPRESSED_BLOCK} ${computeChecksum('6163')} ${END_MARK}`, 2],
  ['corrupt content', `${createHeader('4440')} ${UNCOMPRESSED_BLOCK} ${END_MARK} ${computeChecksum('6163')}`, 2],
  ['no end mark', `4040c0 ${UNCOMPRESSED_BLOCK}`, 2],
  ['too few bytes', `4040c0 ${UNCOMPRESSED_BLOCK} ${END_MARK}`, 3],
  ['too many bytes', `4040c0 ${UNCOMPRESSED_BLOCK} ${END_MARK}`, 1],
  ['a match before its start', `4040c0 ${LINKED_BLOCK} ${END_MARK}`, 5],
  ['a dictionary', `4140c0 ${UNCOMPRESSED_BLOCK} ${END_MARK}`, 2],
])('an LZ4 frame with %s is rejected', (_, hex, length) => {
  expect(() => decodeFrame(hex, length)).toThrow(/not valid LZ4_FRAME/)
})

describe.each([
  ['GZIP', gzipSync],
  ['BROTLI', brotliCompressSync],
  ['ZSTD', (content) => zstdCompressSync(content, { params: { [constants.ZSTD_c_checksumFlag]: 1 } })],
])('a %s block', (codec, compress) => {
  const content = 'abc'.repeat(100)
  const block = compress(content)

  test('must have its declared length', () => {
    expect(decodeBlock(codec, block, 300)).toBe(content)
    for (const length of [1, 299, 301]) expect(() => decodeBlock(codec, block, length)).toThrow(/is not valid/)
  })

  test('must not be truncated', () => {
    for (let length = 0; length < block.length; length++)
      expect(() => decodeBlock(codec, block.subarray(0, length), 300)).toThrow(/does not decompress/)
  })

  test('may be followed by padding', () => {
    expect(decodeBlock(codec, Buffer.concat([block, Buffer.alloc(7)]), 300)).toBe(content)
  })

  test.skipIf(codec === 'BROTLI')('may be concatenated, and must match its checksum', () => {
    expect(decodeBlock(codec, Buffer.concat([block, block]), 600)).toBe(content + content)
    expect(() => decodeBlock(codec, block.with(-1, block.at(-1) ^ 1), 300)).toThrow(/does not decompress/)
  })
})
