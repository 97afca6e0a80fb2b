import { spawnSync } from 'node:child_process'
import { mkdirSync, readdirSync } from 'node:fs'
import { resolve } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test, vi } from 'vitest'
import { listOpenFiles } from '../../fixtures/open-files.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { KB } from '../api/limits.ts'
import { streamDifferingRows } from './diff.ts'

/** Every row changes, and their JSON is many times the capacity of the pipe. */
const ROW_COUNT = 20_000
const TUNING = { workerCount: 2, splitBytes: 16 * KB, regionBytes: 0 }

const writeSide = (prefix) =>
  writeScratchCsv('id,value', ...Array.from({ length: ROW_COUNT }, (_, id) => `${id},${prefix} ${id}`))
const sides = { left: writeSide('old'), right: writeSide('new') }

/** Returns an array that receives each worker that starts during the current test. */
function trackWorkers() {
  const workers = []
  const addWorker = (worker) => workers.push(worker)
  process.on('worker', addWorker)
  onTestFinished(() => process.off('worker', addWorker))
  return workers
}

test('rows arrive before the diff ends, and the diff waits for a slow consumer', async () => {
  const onFinish = vi.fn()
  const rows = streamDifferingRows(sides, { key: 'id', onFinish }, TUNING)
  let step = await rows.next()
  await setTimeout(700)
  expect(onFinish).not.toHaveBeenCalled()
  const actual = []
  for (; !step.done; step = await rows.next()) {
    const { status, key, left, right } = step.value
    actual.push(`${status},${key.id},${left.value},${right.value}`)
  }
  const expected = Array.from({ length: ROW_COUNT }, (_, id) => `changed,${id},old ${id},new ${id}`)
  expect(actual.sort()).toEqual(expected.sort())
  expect(step.value).toMatchObject({ changed: ROW_COUNT, added: 0, removed: 0 })
  expect(onFinish).toHaveBeenCalledOnce()
})

test.runIf(process.platform === 'linux')('leaving the loop stops the workers and closes the spill files', async () => {
  const workers = trackWorkers()
  const tmpdir = createScratchPath('spill')
  mkdirSync(tmpdir)
  const onFinish = vi.fn()
  for await (const _ of streamDifferingRows(sides, { key: 'id', tmpdir, onFinish }, TUNING)) {
    expect(workers.filter(({ threadId }) => threadId > 0)).toHaveLength(2)
    expect(listOpenFiles(tmpdir)).not.toEqual([])
    break
  }
  // A worker that has exited has the thread id -1.
  expect(workers.map(({ threadId }) => threadId)).toEqual([-1, -1])
  expect([tmpdir, sides.left, sides.right].flatMap(listOpenFiles)).toEqual([])
  expect(readdirSync(tmpdir)).toEqual([])
  expect(onFinish).not.toHaveBeenCalled()
})

test('an abort while the workers are blocked rejects with its reason and stops them', async () => {
  const workers = trackWorkers()
  const controller = new AbortController()
  const reason = new Error('aborted by the test')
  const rows = streamDifferingRows(sides, { key: 'id', signal: controller.signal }, TUNING)
  await rows.next()
  controller.abort(reason)
  await expect(Array.fromAsync(rows)).rejects.toBe(reason)
  expect(workers.map(({ threadId }) => threadId)).toEqual([-1, -1])
})

test('an abandoned generator does not keep the process alive', () => {
  const script = writeScratchFile(
    'abandon.mjs',
    `import { differingRows } from '${pathToFileURL(resolve('dist/index.js'))}'
    globalThis.rows = differingRows(process.argv[2], process.argv[3], { key: 'id', onProgress() {} })
    console.log((await rows.next()).value.status)`,
  )
  const child = spawnSync(process.execPath, [script, sides.left, sides.right], { encoding: 'utf8', timeout: 20_000 })
  expect(child).toMatchObject({ status: 0, stdout: 'changed\n', stderr: '' })
})
