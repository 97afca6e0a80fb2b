import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Arena } from './arena.ts'
import { startKernel } from './start.ts'

test('unpackBits decodes any bit width from any offset', async () => {
  const kernel = startKernel()
  const arena = new Arena(kernel)
  const [packed, out] = [arena.alloc(200), arena.alloc(200)]
  await fc.assert(
    fc.property(
      fc.uint8Array({ minLength: 200, maxLength: 200 }),
      fc.nat(32),
      fc.nat(20),
      fc.nat(30),
      (bytes, bitWidth, skipCount, count) => {
        kernel.bytes.set(bytes, packed)
        kernel.call.unpackBits(packed, bitWidth, skipCount, count, out)
        const bits = bytes.reduceRight((accumulator, byte) => (accumulator << 8n) | BigInt(byte), 0n)
        const expected = Array.from({ length: count }, (_, index) =>
          Number(BigInt.asUintN(bitWidth, bits >> BigInt((skipCount + index) * bitWidth))),
        )
        expect([...kernel.u32.subarray(out / 4, out / 4 + count)]).toEqual(expected)
      },
    ),
    { numRuns: 2000 },
  )
})
