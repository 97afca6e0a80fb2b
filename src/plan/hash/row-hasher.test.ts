import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import xxhash from 'xxhash-wasm'
import { hashText, hashWord, kernel } from '../../../fixtures/hash-values.ts'
import { writeScratchCsv } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'
import { Arena } from '../../kernel/arena.ts'

const arena = new Arena(kernel)
const hashInteger = (value) => hashWord(BigInt.asIntN(64, value), { kind: 'integer', bits: 64, signed: true })

test('the kernel’s XXH64 matches the reference implementation', async () => {
  const { h64Raw } = await xxhash()
  const start = arena.alloc(200)
  await fc.assert(
    fc.property(fc.uint8Array({ maxLength: 200, size: 'max' }), fc.bigInt(0n, 2n ** 64n - 1n), (bytes, seed) => {
      kernel.bytes.set(bytes, start)
      expect(BigInt.asUintN(64, kernel.call.computeXxh64(start, start + bytes.length, seed))).toBe(h64Raw(bytes, seed))
    }),
  )
})

test('texts that differ only in length or in one byte have distinct hashes', () => {
  const texts = new Set()
  for (let length = 0; length < 40; length++) {
    texts.add('\0'.repeat(length))
    for (let index = 0; index < length; index++)
      for (const byte of ['\x01', '\x0f', '@']) texts.add(`${'\0'.repeat(index)}${byte}`.padEnd(length, '\0'))
  }
  expect(new Set([...texts].map((text) => hashText(text))).size).toBe(texts.size)
})

test('flipping any bit of a value flips each bit of its hash about half the time', () => {
  const sampleCount = 400
  for (let bit = 0n; bit < 64n; bit++) {
    const flipCounts = new Array(64).fill(0)
    for (let value = 0n; value < sampleCount; value++) {
      const input = bit < 16n ? value << 20n : value
      const change = (hashInteger(input) ^ hashInteger(input ^ (1n << bit))).toString(2).padStart(64, '0')
      for (let bitIndex = 0; bitIndex < 64; bitIndex++) flipCounts[bitIndex] += Number(change[bitIndex])
    }
    expect(Math.min(...flipCounts)).toBeGreaterThan(sampleCount * 0.35)
    expect(Math.max(...flipCounts)).toBeLessThan(sampleCount * 0.65)
  }
})

const wrapToInt64 = (value) => BigInt.asIntN(64, value)
const STRUCTURED_CHANGES = {
  'swapped cells': ([a, b, c]) => [b, a, c],
  'rotated cells': ([a, b, c]) => [b, c, a],
  'flipped high bits': ([a, b, c]) => [wrapToInt64(a ^ (1n << 63n)), wrapToInt64(b ^ (1n << 63n)), c],
  'one bit flipped in two cells': ([a, b, c], rowId) => [
    wrapToInt64(a ^ (1n << (rowId % 64n))),
    b,
    wrapToInt64(c ^ (1n << (rowId % 64n))),
  ],
  'offsets that cancel': ([a, b, c], rowId) => [a + rowId + 1n, b - rowId - 1n, c],
  'negated cells': ([a, b, c]) => [-a, -b, c],
  'a value swapped with a NULL': ([a, , c]) => ['', a, c],
}

test.each(Object.entries(STRUCTURED_CHANGES))('%s change every row’s hash', async (name, applyChange) => {
  const rows = Array.from({ length: 20_000 }, (_, id) => [
    BigInt(id + 1),
    name.includes('NULL') ? '' : BigInt(2 * id + 3),
    0n,
  ])
  const writeTable = (transformRow) =>
    writeScratchCsv('id,a,b,c', ...rows.map((row, id) => `${id},${transformRow(row, BigInt(id))}`))
  expect(
    await diff(
      writeTable((row) => row),
      writeTable(applyChange),
      { key: 'id', summary: true },
    ),
  ).toMatchObject({ changed: rows.length, unchanged: 0 })
})

test('the parts of a composite key are not interchangeable', async () => {
  const result = await diff(writeScratchCsv('a,b', '1,2', 'x,', 'pq,r'), writeScratchCsv('a,b', '2,1', ',x', 'p,qr'), {
    key: ['a', 'b'],
  })
  expect(result).toMatchObject({ added: 3, removed: 3, unchanged: 0 })
})
