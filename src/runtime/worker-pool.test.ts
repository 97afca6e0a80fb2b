import { tmpdir } from 'node:os'
import { expect, test } from 'vitest'
import { startKernel } from '../kernel/start.ts'
import { MemoryManager } from './memory-region.ts'
import { closeFilesJob, WorkerPool } from './worker-pool.ts'

function createPool(signal?) {
  const kernel = startKernel()
  const config = { tmpdir: tmpdir(), bufferBytes: 0, partitionBytes: 0, signal }
  return new WorkerPool(kernel, new MemoryManager(kernel), config)
}

test('an aborted job rejects only once its workers have stopped', async () => {
  const controller = new AbortController()
  const pool = createPool(controller.signal)
  pool.startWorkers(2)
  const jobPromise = pool.runJob(closeFilesJob, undefined)
  controller.abort(new Error('aborted by the test'))
  await expect(jobPromise).rejects.toThrow('aborted by the test')
  expect(pool.workerCount).toBe(0)
})

test('workers that were terminated to save memory are not replaced', async () => {
  const pool = createPool()
  pool.startWorkers(2)
  await pool.shrinkPool(1)
  pool.startWorkers(2)
  expect(pool.workerCount).toBe(1)
  await pool.shrinkPool(0)
})
