import { expect, test } from 'vitest'
import { Random } from '../../fixtures/random.ts'
import { KB, MB } from '../api/limits.ts'
import { PADDING_BYTES } from '../kernel/assembly/constants.ts'
import { startKernel } from '../kernel/start.ts'
import { allocateFromRegion, clearRegion, createRegion, MemoryManager, reserveTail } from './memory-region.ts'

function createManager() {
  const manager = new MemoryManager(startKernel())
  manager.limitBytes = manager.reserveRange(MB)
  using lease = manager.acquireRegion()
  return { manager, rangeStart: lease.region.start }
}

/** Returns the sizes of the gaps that `ranges` leave from `start` to `end`. A negative size is an overlap. */
function getGapSizes(ranges, start, end) {
  const sorted = ranges.toSorted((a, b) => a.start - b.start || a.bytes - b.bytes)
  const gapStarts = [start, ...sorted.map((range) => range.start + range.bytes)]
  return gapStarts.map((gapStart, index) => (sorted[index]?.start ?? end) - gapStart)
}

test.each([1, 2, 3])('live leases never overlap, and a new lease takes the largest gap (seed %i)', (seed) => {
  const random = new Random(seed)
  const { manager, rangeStart } = createManager()
  const leases = []
  const getRegions = () => leases.map(({ region }) => region)
  for (let step = 0; step < 500; step++) {
    const operation = leases.length === 0 ? 'acquire' : random.pick(['acquire', 'shrink', 'release'])
    if (operation === 'acquire') {
      const maxBytes = random.pick([0, 64 * random.nextInt(4000), Number.POSITIVE_INFINITY])
      const expectedBytes = Math.min(maxBytes, Math.max(...getGapSizes(getRegions(), rangeStart, rangeStart + MB)))
      leases.push(manager.acquireRegion(maxBytes))
      expect(leases.at(-1).region.bytes).toBe(expectedBytes)
    } else if (operation === 'shrink') {
      const lease = random.pick(leases)
      allocateFromRegion(lease.region, random.nextInt(100 * KB))
      lease.shrinkToFit()
    } else {
      leases.splice(random.nextInt(leases.length), 1)[0][Symbol.dispose]()
    }
    const nonEmptyRegions = getRegions().filter(({ bytes }) => bytes > 0)
    expect(Math.min(...getGapSizes(nonEmptyRegions, rangeStart, rangeStart + MB))).toBeGreaterThanOrEqual(0)
    expect(manager.liveRegionIds).toEqual(getRegions().map(({ id }) => id))
  }
})

test('released space is reused under a new region id, and a repeated release has no effect', () => {
  const { manager, rangeStart } = createManager()
  const first = manager.acquireRegion()
  expect(manager.acquireRegion().region.bytes).toBe(0)
  first[Symbol.dispose]()
  const second = manager.acquireRegion()
  expect(second.region).toMatchObject({ start: rangeStart, bytes: MB })
  expect(second.region.id).not.toBe(first.region.id)
  first[Symbol.dispose]()
  expect(manager.acquireRegion().region.bytes).toBe(0)
  manager.releaseAll()
  expect(manager.acquireRegion().region).toMatchObject({ start: rangeStart, bytes: MB })
})

test('shrinkToFit retains the allocations and releases the remainder', () => {
  const { manager } = createManager()
  const lease = manager.acquireRegion()
  const address = allocateFromRegion(lease.region, 1000)
  lease.shrinkToFit()
  const { start, bytes } = manager.acquireRegion().region
  expect(start).toBeGreaterThanOrEqual(address + 1000 + PADDING_BYTES)
  expect(bytes).toBeGreaterThan(MB - 2 * KB)
  expect(allocateFromRegion(lease.region, 1)).toBeUndefined()
})

test('a lease ends at limitBytes, and the range is reserved only once', () => {
  const { manager } = createManager()
  manager.limitBytes = 10 * KB
  expect(manager.acquireRegion().region.bytes).toBe(10 * KB)
  expect(manager.acquireRegion(MB, 30 * KB).region.bytes).toBe(20 * KB)
  expect(manager.reserveRange(2 * MB)).toBe(MB)
})

test('allocations are aligned, padded, disjoint and inside the region', () => {
  const random = new Random(1)
  const region = createRegion(MB, 64 * KB)
  const allocations = Array.from({ length: 200 }, () => random.nextInt(KB))
    .map((bytes) => ({ start: allocateFromRegion(region, bytes), bytes: bytes + PADDING_BYTES }))
    .filter(({ start }) => start !== undefined)
  expect(allocations.length).toBeGreaterThan(50)
  expect(allocations.length).toBeLessThan(200)
  expect(allocations.filter(({ start }) => start % 64 !== 0)).toEqual([])
  expect(Math.min(...getGapSizes(allocations, MB, MB + 64 * KB))).toBeGreaterThanOrEqual(0)
  clearRegion(region)
  expect(allocateFromRegion(region, 60 * KB)).toBe(MB)
})

test('reserveTail excludes the tail from the view only', () => {
  const region = createRegion(MB, 10 * KB)
  const view = reserveTail(region, 5 * KB)
  expect(allocateFromRegion(view, 4 * KB)).toBe(MB)
  expect(allocateFromRegion(view, 4 * KB)).toBeUndefined()
  expect(allocateFromRegion(region, 4 * KB)).toBeGreaterThan(MB + 4 * KB)
})
