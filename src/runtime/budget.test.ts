import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { measureCliRun } from '../../fixtures/peak-memory.ts'
import { createScratchPath, writeScratchFile } from '../../fixtures/scratch.ts'
import { GB, MB } from '../api/limits.ts'
import { diff } from '../index.ts'
import { Arena } from '../kernel/arena.ts'
import { Kernel } from '../kernel/kernel.ts'
import { startKernel } from '../kernel/start.ts'
import { countLargeWindowThreads, divideMemory, getKeySetBytes, getRegionCapacity, getWorkerLimit } from './budget.ts'

/** Generates sizes with a log-uniform distribution from 2 ** `minLog` to 2 ** `maxLog`. */
const createSizeArbitrary = (minLog, maxLog) =>
  fc.integer({ min: 16 * minLog, max: 16 * maxLog }).map((steps) => Math.floor(2 ** (steps / 16)))

const THREAD_MB_BY_PARTITION_MB = { 44: 84, 17: 56, 5: 34 }

const scenarios = fc.record({
  limits: fc.record({
    threads: createSizeArbitrary(0, 10),
    memory: fc.oneof(createSizeArbitrary(20, 40), createSizeArbitrary(28, 33)),
    exportFormat: fc.constantFrom(undefined, 'parquet'),
  }),
  extraBytes: fc.oneof(fc.constant(0), createSizeArbitrary(20, 30)),
  estimatedRowCount: createSizeArbitrary(0, 40),
  isDownloading: fc.boolean(),
  // Equality deletes reserve the regions before the tables are known.
  isReservedEarly: fc.boolean(),
})

function planRun({ limits, extraBytes, estimatedRowCount, isDownloading, isReservedEarly }) {
  const tables = [extraBytes, 0].map((extraBytes) => ({ extraBytes, estimatedRowCount, columns: Array(10) }))
  const regionCapacity = getRegionCapacity(limits, isReservedEarly ? undefined : tables)
  const usage = { threadCount: getWorkerLimit(limits), isDownloading, regionCapacity, lakeFileCount: 0 }
  return { regionCapacity, ...divideMemory(limits, tables, usage) }
}

describe('any --threads and --memory', () => {
  test('the regions and the arenas of all threads fit in the address space, with 512 MB free', async () => {
    const property = fc.property(scenarios, (scenario) => {
      const { maxWorkerCount, regionCapacity } = planRun(scenario)
      const kernel = startKernel()
      kernel.reserve(regionCapacity)
      for (let index = 0; index < 4; index++) new Arena(kernel).alloc(1)
      for (let index = 0; index < maxWorkerCount; index++) {
        const workerKernel = new Kernel(kernel.handle)
        const readerArena = new Arena(workerKernel)
        readerArena.setExtraCapacity(scenario.extraBytes)
        readerArena.alloc(scenario.extraBytes)
        new Arena(workerKernel).alloc(1)
      }
      expect(kernel.reserve(0)).toBeLessThanOrEqual(3.5 * GB)
    })
    await fc.assert(property)
  })

  test('the memory budgets sum to at most --memory, unless one thread exceeds it', async () => {
    const property = fc.property(scenarios, (scenario) => {
      const { limits, extraBytes } = scenario
      const { maxWorkerCount, buffers, regionBytes, regionCapacity } = planRun(scenario)
      expect(maxWorkerCount).toBeGreaterThanOrEqual(1)
      expect(maxWorkerCount).toBeLessThanOrEqual(limits.threads)
      expect(regionBytes).toBeGreaterThanOrEqual(0)
      expect(Math.max(regionBytes, getKeySetBytes(limits, regionCapacity))).toBeLessThanOrEqual(regionCapacity)
      // The sizes are those of docs/resources.md.
      const threadBytes =
        (THREAD_MB_BY_PARTITION_MB[buffers.partitionBytes / MB] + (limits.exportFormat ? 72 : 0)) * MB + extraBytes
      const totalBytes = (scenario.isDownloading ? 168 : 64) * MB + maxWorkerCount * threadBytes + regionBytes
      if (maxWorkerCount > 1 || regionBytes > 0) expect(totalBytes).toBeLessThanOrEqual(limits.memory)
      const windowCount = countLargeWindowThreads(limits, maxWorkerCount)
      expect(windowCount).toBeGreaterThanOrEqual(1)
      if (windowCount > 1) expect((84 + 128 * windowCount) * MB).toBeLessThanOrEqual(limits.memory)
    })
    await fc.assert(property)
  })
})

test.each([
  [4, 4],
  [7, 6],
  [9, 9],
  [64, 12],
])('with %i cores, the default memory starts %i workers', (threads, expectedCount) => {
  expect(getWorkerLimit({ memory: 512 * MB, threads })).toBe(expectedCount)
})

test('a large --memory leaves the address space for a line of 120 MB', async () => {
  const path = writeScratchFile('table.ndjson', `{"v":"${'x'.repeat(120 * MB)}"}\n`)
  expect(await diff(path, path, { keyless: true, threads: 1, memory: '1TB' })).toMatchObject({ unchanged: 1 })
})

describe('the CLI', async () => {
  // Every 50th of 1.5M rows changes. That is enough splits for each of 16 workers to reserve both of its arenas.
  const writeTable = (name, increment) =>
    copyQueryToFile(
      name,
      `SELECT i AS id, i + ${increment} * (i % 50 = 0)::INT AS v, md5(i::TEXT) AS t FROM range(1500000) t(i)`,
    )
  const inputs = [await writeTable('left.csv', 0), await writeTable('right.parquet', 1)]

  test.each([
    ['16', '4GB', 16, []],
    ['1000', '1TB', 16, ['--output', createScratchPath('rows.csv'), '--tolerance', '0.5', '--on-dup', 'match']],
    ['1', '1TB', 1, []],
    ['256', '1MB', 1, []],
  ])('runs with --threads %s --memory %s', (threads, memory, expectedThreadCount, flags) => {
    const { stdout, threadCount } = measureCliRun(
      ...inputs,
      '-k',
      'id',
      '--threads',
      threads,
      '--memory',
      memory,
      ...flags,
    )
    expect(stdout).toMatch(/~30,000 changed +=1,470,000 unchanged/)
    expect(threadCount).toBe(expectedThreadCount)
  })

  test('runs 12 threads within the default memory', async () => {
    const { stdout, threadCount, peakMb } = measureCliRun(
      inputs[0],
      await writeTable('right.csv', 1),
      '-k',
      'id',
      '--threads',
      '16',
    )
    expect(stdout).toMatch(/~30,000 changed +=1,470,000 unchanged/)
    expect(threadCount).toBe(12)
    expect(peakMb).toBeLessThanOrEqual(512)
  })
})

test.each([[256], [512], [512, '--explain-all']])(
  '1,000 columns that all change are compared within --memory %iMB %s',
  (memoryMb, ...flags) => {
    const names = Array.from({ length: 1000 }, (_, index) => `c${index}`)
    const [left, right] = [0, 1].map((increment) => {
      const formatRow = (_, id) => `${id},${names.map((_, index) => ((id * index) % 1000) + increment)}`
      return writeScratchFile('wide.csv', [`id,${names}`, ...Array.from({ length: 7000 }, formatRow)].join('\n'))
    })
    const { stdout, peakMb } = measureCliRun(
      left,
      right,
      '-k',
      'id',
      '--threads',
      '16',
      '--memory',
      `${memoryMb}MB`,
      ...flags,
    )
    expect(stdout).toContain('~7,000 changed')
    expect(peakMb).toBeLessThanOrEqual(memoryMb)
  },
)
