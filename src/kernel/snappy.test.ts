// Blocks are generated element by element, together with the bytes that the format specifies for them.
import { expect, test } from 'vitest'
import { forEachSeed } from '../../fixtures/fuzz/seeds.ts'
import { Arena } from './arena.ts'
import { SNAPPY_STREAM_BYTES } from './assembly/constants.ts'
import { startKernel } from './start.ts'

const arena = new Arena(startKernel())

function encodeVarint(value) {
  return value < 128 ? [value] : [(value & 127) | 128, ...encodeVarint(value >>> 7)]
}

function encodeCopy(random, distance, length) {
  if (length >= 4 && length <= 11 && distance < 2048 && random.nextInt(2) === 0)
    return [1 | ((length - 4) << 2) | ((distance >> 8) << 5), distance & 255]
  const distanceBytes = [distance & 255, (distance >> 8) & 255, distance >> 16, 0]
  const isShort = distance < 65536 && random.nextInt(20) > 0
  return [(isShort ? 2 : 3) | ((length - 1) << 2), ...distanceBytes.slice(0, isShort ? 2 : 4)]
}

/** Mostly short elements, which take the fast path. Some blocks are longer than the longest short distance. */
function generateBlock(random) {
  const minLength = 1 + random.nextInt(random.pick([30, 3000, 100_000]))
  const [elements, content] = [[], []]
  while (content.length < minLength) {
    const length = 1 + random.nextInt(random.nextInt(30) === 0 ? 64 : 16)
    if (content.length === 0 || random.nextInt(2) === 0) {
      const literal = Array.from({ length }, () => random.nextInt(256))
      elements.push(...(length > 60 ? [60 << 2, length - 1] : [(length - 1) << 2]), ...literal)
      content.push(...literal)
    } else {
      const distance = 1 + random.nextInt(Math.min(random.pick([20, 2000, content.length]), content.length))
      elements.push(...encodeCopy(random, distance, length))
      for (let index = 0; index < length; index++) content.push(content[content.length - distance])
    }
  }
  return { block: Buffer.from(encodeVarint(content.length).concat(elements)), content: Buffer.from(content) }
}

/** Returns the content of each block in hexadecimal, or undefined if the kernel rejects any. */
function decodeBlocks(blocks) {
  arena.clear()
  const streams = arena.alloc(blocks.length * SNAPPY_STREAM_BYTES)
  const { call, bytes } = arena.kernel
  const outputs = blocks.map(({ block, content }, index) => {
    const [input, output] = [arena.alloc(block.length), arena.alloc(content.length)]
    bytes.set(block, input)
    const range = [output, output + content.length]
    return call.initSnappyStream(streams + index * SNAPPY_STREAM_BYTES, input, input + block.length, ...range) && range
  })
  const isValid = outputs.every(Boolean) && call.decodeSnappyStreams(streams, blocks.length)
  return isValid ? outputs.map((range) => bytes.toString('hex', ...range)) : undefined
}

test('any number of blocks decode to their content', () =>
  forEachSeed(async (random) => {
    const blocks = Array.from({ length: 1 + random.nextInt(4) }, () => generateBlock(random))
    expect(decodeBlocks(blocks)).toEqual(blocks.map(({ content }) => content.toString('hex')))
  }))

test('a corrupt block has the same outcome beside another block as by itself', () =>
  forEachSeed(async (random) => {
    const [corrupt, intact] = [generateBlock(random), generateBlock(random)]
    corrupt.block[random.nextInt(Math.min(corrupt.block.length, random.pick([50, 1e6])))] = random.nextInt(256)
    const [content] = decodeBlocks([corrupt]) ?? []
    const expected = content && [content, intact.content.toString('hex')]
    expect(decodeBlocks([corrupt, intact])).toEqual(expected)
    expect(decodeBlocks([intact, corrupt])?.toReversed()).toEqual(expected)
  }))

test('a copy from before the start of its block is rejected, in either stream', () => {
  const createBlock = (distance) => {
    const pairs = Array.from({ length: 100 }, (_, index) => [3 << 2, 1, 2, 3, 4, 1, index === 10 ? distance : 4])
    return { block: Buffer.from([...encodeVarint(800), ...pairs.flat()]), content: Buffer.alloc(800) }
  }
  // The eleventh copy follows 84 bytes.
  const [valid, invalid] = [createBlock(84), createBlock(85)]
  expect(decodeBlocks([valid, valid])).toEqual(Array(2).fill('01020304'.repeat(200)))
  for (const blocks of [[invalid], [invalid, valid], [valid, invalid]]) expect(decodeBlocks(blocks)).toBeUndefined()
})
