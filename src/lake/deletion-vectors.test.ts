import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { encodeDeletionVector, toZ85 } from '../../fixtures/lake/roaring.ts'
import { decodeDeletionVector } from './deletion-vectors.ts'
import { decodeZ85 } from './delta/data-files.ts'

const listSetBits = (bits) =>
  [...bits.keys()].flatMap((byteIndex) =>
    bits[byteIndex]
      ? [0, 1, 2, 3, 4, 5, 6, 7].flatMap((bitIndex) =>
          (bits[byteIndex] >> bitIndex) & 1 ? byteIndex * 8 + bitIndex : [],
        )
      : [],
  )

const SPECIFICATION_BYTES = Buffer.from(
  'd1d339640100000000000000000000003a300000010000000000020010000000020005000900',
  'hex',
)

test('the bytes that the specification gives for rows 2, 5 and 9 are written and read', () => {
  expect(encodeDeletionVector([2, 5, 9])).toEqual(SPECIFICATION_BYTES)
  expect(toZ85(SPECIFICATION_BYTES)).toBe('^Bg9^0rr910000000000iXQKl0rr91000625c8Xg0SSx72(<@9')
  expect(listSetBits(decodeDeletionVector(decodeZ85(toZ85(SPECIFICATION_BYTES)), 10))).toEqual([2, 5, 9])
})

test('arrays, bitsets and runs decode to their positions, with and without an offset header', async () => {
  const rangeArbitrary = fc.record({ start: fc.nat(400_000), length: fc.nat(9000), step: fc.constantFrom(1, 2, 900) })
  await fc.assert(
    fc.property(fc.array(rangeArbitrary, { maxLength: 7 }), fc.boolean(), (ranges, useRuns) => {
      const positions = ranges.flatMap(({ start, length, step }) =>
        Array.from({ length: Math.ceil(length / step) }, (_, index) => start + index * step),
      )
      const expected = [...new Set(positions)].sort((a, b) => a - b)
      expect(listSetBits(decodeDeletionVector(encodeDeletionVector(positions, useRuns), 410_000)).join()).toBe(
        expected.join(),
      )
    }),
    { numRuns: 40 },
  )
})

test('a row past the end of the file is rejected', () => {
  expect(() => decodeDeletionVector(SPECIFICATION_BYTES, 9)).toThrow('past the end')
})
