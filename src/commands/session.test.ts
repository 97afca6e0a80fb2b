import { readdirSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { Random } from '../../fixtures/random.ts'
import { writeScratchCsv } from '../../fixtures/scratch.ts'
import { runDiff } from './diff.ts'
import { createInputManager, Session } from './session.ts'
import { parseSettings } from './settings.ts'

const SPILLING = { regionBytes: 0, splitBytes: 512 }

/** Returns two CSV files, and the counts of the differences between them. */
function generateCase(seed) {
  const random = new Random(seed)
  const lines = { left: ['id,value'], right: ['id,value'] }
  const expected = { added: 0, removed: 0, changed: 0, unchanged: 0 }
  for (let id = 0, rowCount = 20 + random.nextInt(80); id < rowCount; id++) {
    const status = random.pick(Object.keys(expected))
    expected[status]++
    if (status !== 'added') lines.left.push(`${id},old ${seed}`)
    if (status !== 'removed') lines.right.push(`${id},${status === 'changed' ? 'new' : 'old'} ${seed}`)
  }
  return { sides: { left: writeScratchCsv(...lines.left), right: writeScratchCsv(...lines.right) }, expected }
}

async function verifyDiff(session, seed, options = {}) {
  const { sides, expected } = generateCase(seed)
  expect(await runDiff(session, sides, { key: 'id', ...options })).toMatchObject(expected)
}

function measureResources(session) {
  return session.run(parseSettings({}), async ({ arena: { kernel }, workers }) => ({
    notices: [],
    kernel,
    workerCount: workers.workerCount,
    kernelBytes: kernel.handle.memory.buffer.byteLength,
    descriptorCount: process.platform === 'linux' ? readdirSync('/proc/self/fd').length : 0,
  }))
}

test('an unknown tuning key throws', () => {
  expect(() => new Session({ workerCount: 1, workers: 1 })).toThrow('unknown tuning key workers')
})

test('200 diffs on workers reuse one kernel, and leak neither its memory nor file descriptors', async () => {
  await using session = new Session({ ...SPILLING, workerCount: 2 })
  for (let seed = 0; seed < 50; seed++) await verifyDiff(session, seed)
  const { kernel: initialKernel, ...initial } = await measureResources(session)
  const onFinish = vi.fn()
  for (let seed = 50; seed < 200; seed++) await verifyDiff(session, seed, { onFinish })
  const [facts] = onFinish.mock.lastCall
  expect(facts.threads).toBe(2)
  expect(facts.spilledBytes).toBeGreaterThan(0)
  const { kernel, ...final } = await measureResources(session)
  expect(kernel === initialKernel).toBe(true)
  expect(final).toEqual(initial)
})

test('small runs go side by side, and a large one starts again once they have ended', async () => {
  await using session = new Session({}, { laneCount: 3 })
  const settings = parseSettings({ threads: 3 })
  await using inputs = createInputManager(settings)
  const events = []
  const bothStarted = Promise.withResolvers()
  const runSmall = async () => {
    if (events.push('start') > 2) bothStarted.resolve()
    await bothStarted.promise
    return { notices: [], eventCount: events.push('end') }
  }
  const runLarge = async (run) => {
    events.push('large')
    run.startWorkersIfNeeded({ bytes: 1e9 })
    return { notices: [], threadCount: run.workers.threadCount }
  }
  const [large] = await Promise.all(
    [runLarge, runSmall, runSmall].map((work) => session.runSideBySide(settings, inputs, work)),
  )
  expect([large.threadCount, ...events]).toEqual([3, 'large', 'start', 'start', 'end', 'end', 'large'])
})

describe.each([0, 2])('a session with %i workers', (workerCount) => {
  test('serializes concurrent runs', async () => {
    await using session = new Session({ ...SPILLING, workerCount })
    await Promise.all([1, 2, 3, 4].map((seed) => verifyDiff(session, seed)))
  })

  test('works after failed runs, and closes their files', async () => {
    await using session = new Session({ ...SPILLING, workerCount })
    await verifyDiff(session, 1)
    const { descriptorCount } = await measureResources(session)
    const lines = Array.from({ length: 5000 }, (_, id) => `${id},a`)
    const left = writeScratchCsv('id,value', ...lines)
    for (const [right, message] of [
      [writeScratchCsv('id,value', ...lines, '5000,a,b'), /3 fields/],
      [writeScratchCsv('id,value', ...lines, '7,b'), /duplicate|not unique/],
      [`${left}.missing`, /no such file/],
    ]) {
      await expect(runDiff(session, { left, right }, { key: 'id' })).rejects.toThrow(message)
      await verifyDiff(session, 2)
    }
    expect((await measureResources(session)).descriptorCount).toBe(descriptorCount)
  })

  test('works after runs that are aborted before they start, between jobs and during a job', async () => {
    await using session = new Session({ ...SPILLING, workerCount })
    const { sides } = generateCase(1)
    const reason = new Error('aborted by the test')
    await expect(runDiff(session, sides, { key: 'id', signal: AbortSignal.abort(reason) })).rejects.toBe(reason)
    await verifyDiff(session, 2)
    const { descriptorCount } = await measureResources(session)
    // An immediate runs after the next job has been dispatched, and before it has finished.
    for (const schedule of [(callback) => callback(), setImmediate]) {
      const controller = new AbortController()
      const onProgress = () => schedule(() => controller.abort(reason))
      await expect(runDiff(session, sides, { key: 'id', signal: controller.signal, onProgress })).rejects.toBe(reason)
      await verifyDiff(session, 3)
    }
    expect(await measureResources(session)).toMatchObject({ workerCount, descriptorCount })
  })
})
