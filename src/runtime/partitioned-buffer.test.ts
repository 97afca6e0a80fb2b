import { fstatSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { Random } from '../../fixtures/random.ts'
import { createSpillContext, getSpillFiles } from '../../fixtures/spill-context.ts'
import { KB, MB } from '../api/limits.ts'
import {
  discardBuffers,
  gatherPartitions,
  getItemCount,
  getPartitionCount,
  getSpilledBytes,
  mergeBuffers,
  PartitionWriter,
  readPartition,
  repartition,
} from './partitioned-buffer.ts'

const ITEM_COUNT = 2000

/** An item is an array of 64-bit words. The first is random, and the others are unique. */
function generateItems(itemBytes, seed = 1) {
  const random = new Random(seed)
  return Array.from({ length: ITEM_COUNT }, (_, itemIndex) => [
    (BigInt(random.nextInt(2 ** 32)) << 32n) | BigInt(random.nextInt(2 ** 32)),
    ...Array.from({ length: itemBytes / 8 - 1 }, (_, wordIndex) => BigInt(seed * 1e6 + itemIndex * 10 + wordIndex)),
  ])
}

function writeItems(context, scheme, items) {
  const writer = new PartitionWriter(context, scheme)
  for (const item of items) {
    const address = writer.reserveItems()
    context.arena.kernel.u64.set(item, address / 8)
  }
  return writer.finishBuffer()
}

function decodeItems({ arena }, { itemBytes }, address, itemCount) {
  return Array.from({ length: itemCount }, (_, index) =>
    arena.kernel.u64.subarray((address + index * itemBytes) / 8, (address + (index + 1) * itemBytes) / 8).join(),
  )
}

function selectPartition(items, { shift, bitCount }, partitionIndex) {
  return items.filter(([word]) => Number(BigInt.asUintN(bitCount, word >> BigInt(shift))) === partitionIndex)
}

function expectPartitions(context, buffer, items) {
  for (let partitionIndex = 0; partitionIndex < getPartitionCount(buffer); partitionIndex++) {
    const actual = []
    readPartition(context, buffer, partitionIndex, (address, itemCount) => {
      actual.push(...decodeItems(context, buffer.scheme, address, itemCount))
    })
    const expected = selectPartition(items, buffer.scheme, partitionIndex).map(String)
    expect(actual.sort()).toEqual(expected.sort())
    expect(getItemCount(buffer, partitionIndex)).toBe(expected.length)
  }
}

describe.each([
  { storage: 'in memory', regionBytes: MB, isAnySpilled: false, isAnyInMemory: true },
  { storage: 'partly spilled', regionBytes: 8 * KB, isAnySpilled: true, isAnyInMemory: true },
  { storage: 'spilled', regionBytes: 0, isAnySpilled: true, isAnyInMemory: false },
])('a buffer that is $storage', ({ regionBytes, isAnySpilled, isAnyInMemory }) => {
  const defaultScheme = { itemBytes: 24, shift: 61, bitCount: 3 }

  test.each([
    defaultScheme,
    { itemBytes: 8, shift: 4, bitCount: 3 },
    { itemBytes: 16, shift: 22, bitCount: 0 },
    { itemBytes: 40, shift: 28, bitCount: 7 },
  ])('returns each item from its partition: %o', (scheme) => {
    const context = createSpillContext(regionBytes)
    const items = generateItems(scheme.itemBytes)
    const buffer = writeItems(context, scheme, items)
    expectPartitions(context, buffer, items)
    expect(context.region.usedUnits[0] > 0).toBe(isAnyInMemory)
    const fileSizes = getSpillFiles(context).map(({ descriptor }) => fstatSync(descriptor).size)
    expect(fileSizes).toEqual(isAnySpilled ? [getSpilledBytes([buffer])] : [])
  })

  test('merges the segments of several writers, and gathers partitions into one allocation', () => {
    const context = createSpillContext(regionBytes)
    const itemsByWriter = [generateItems(24, 1), [], generateItems(24, 2)]
    const buffer = mergeBuffers(itemsByWriter.map((items) => writeItems(context, defaultScheme, items)))
    expectPartitions(context, buffer, itemsByWriter.flat())
    const expected = [1, 6].flatMap((index) => selectPartition(itemsByWriter.flat(), defaultScheme, index)).map(String)
    const address = gatherPartitions(context, buffer, [1, 6])
    expect(decodeItems(context, defaultScheme, address, expected.length).sort()).toEqual(expected.sort())
  })

  test.each([
    { shift: 61, maxBitCount: undefined, expected: { shift: 55, bitCount: 6 } },
    { shift: 61, maxBitCount: 2, expected: { shift: 59, bitCount: 2 } },
    { shift: 3, maxBitCount: undefined, expected: { shift: 0, bitCount: 3 } },
  ])('is repartitioned by the bits below $shift into $expected', ({ shift, maxBitCount, expected }) => {
    const context = createSpillContext(regionBytes)
    const scheme = { ...defaultScheme, shift }
    const items = generateItems(24)
    const buffer = writeItems(context, scheme, items)
    const subpartitions = repartition(context, scheme, (visit) => readPartition(context, buffer, 5, visit), maxBitCount)
    expect(subpartitions.scheme).toEqual({ itemBytes: 24, ...expected })
    expectPartitions(context, subpartitions, selectPartition(items, scheme, 5))
    expectPartitions(context, buffer, items)
  })
})

test('repartition throws when no bits remain', () => {
  const scheme = { itemBytes: 8, shift: 0, bitCount: 3 }
  expect(() => repartition(createSpillContext(0), scheme, () => {})).toThrow('equal first words')
})

test('discardBuffers closes the spill files of the given buffers only', () => {
  const context = createSpillContext(0)
  const items = generateItems(8)
  const [discarded, retained] = [0, 1].map(() => writeItems(context, { itemBytes: 8, shift: 0, bitCount: 2 }, items))
  discardBuffers(context, [discarded])
  expect(() => fstatSync(discarded.segments[0].descriptor)).toThrow('EBADF')
  expect(getSpillFiles(context)).toHaveLength(1)
  expectPartitions(context, retained, items)
})
