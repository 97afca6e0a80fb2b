import { expect, test } from 'vitest'
import { runWithGuardBytes } from '../../fixtures/fuzz/guard-bytes.ts'
import { Arena } from './arena.ts'
import { PADDING_BYTES } from './assembly/constants.ts'
import { startKernel } from './start.ts'

test.each([
  [PADDING_BYTES, 0],
  [PADDING_BYTES + 1, 1],
])('writing %i bytes past a buffer corrupts %i guard regions', async (overrunBytes, corruptedCount) => {
  const arena = new Arena(startKernel())
  const writeZeros = async () =>
    arena.withScope(() => arena.kernel.call.fillZeros(arena.alloc(100), 100 + overrunBytes))
  expect((await runWithGuardBytes(0xff, writeZeros))[1]).toBe(corruptedCount)
})
