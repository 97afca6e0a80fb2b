import { execFileSync, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, openSync, readdirSync } from 'node:fs'
import { writeFile } from 'node:fs/promises'
import { pathToFileURL } from 'node:url'
import { Worker } from 'node:worker_threads'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { createZip } from '../../fixtures/archives.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { diff } from '../index.ts'

const TEXT = `id,v\n${Array.from({ length: 30_000 }, (_, id) => `${id},text\n`).join('')}`
const file = writeScratchFile('table.csv', TEXT)
const runVenn = (args, input) =>
  spawnSync(process.execPath, ['dist/venn.cjs', ...args, '-k', 'id'], { input, encoding: 'utf8' })

test.each([
  ['-', TEXT],
  ['/dev/stdin', gzipSync(TEXT)],
  ['-', createZip({ 't.csv': TEXT })],
])('standard input, case %#', (name, input) => {
  expect(runVenn([name, file], input)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('=30,000 unchanged'),
  })
})

test.each([
  [['-', '-'], TEXT.slice(0, 9), /both sides are standard input/],
  [['-', file], '', /stdin: the pipe is empty/],
  [['-', file], 'id,v\n1\n', /stdin, line 2/],
])('%j is rejected', (args, input, message) => {
  expect(runVenn(args, input)).toMatchObject({ status: 2, stderr: expect.stringMatching(message) })
})

describe.runIf(process.platform === 'linux')('named pipes', () => {
  const createFifo = () => {
    const path = createScratchPath('pipe')
    execFileSync('mkfifo', [path])
    return path
  }

  test('may be written by one process, in either order', async () => {
    const [left, right] = [createFifo(), createFifo()]
    const resultPromise = diff(left, right, { key: 'id' })
    await writeFile(right, `${TEXT}-1,new\n`)
    await writeFile(left, TEXT)
    expect(await resultPromise).toMatchObject({ added: 1, unchanged: 30_000 })
  })

  test('are closed once by a worker, which does not close a file that reuses their descriptor', async () => {
    const pipe = createFifo()
    const program = `
      const { parentPort, workerData } = require('node:worker_threads')
      import(workerData.library).then(async ({ diff }) => {
        parentPort.postMessage(await diff(...workerData.inputs, { key: 'id' }))
        parentPort.once('message', () => {})
      })`
    const workerData = { library: pathToFileURL('dist/index.js').href, inputs: [pipe, file] }
    const worker = new Worker(program, { eval: true, workerData })
    const [[result]] = await Promise.all([once(worker, 'message'), writeFile(pipe, TEXT)])
    expect(result).toMatchObject({ equal: true })
    const reusedDescriptors = Array.from({ length: 20 }, () => openSync(file, 'r'))
    await worker.terminate()
    for (const descriptor of reusedDescriptors) expect(() => closeSync(descriptor)).not.toThrow()
  })

  test('stop being read once the run is aborted or the other side fails', async () => {
    const initialDescriptorCount = readdirSync('/dev/fd').length
    const signal = AbortSignal.timeout(20)
    await expect(diff(createFifo(), writeScratchCsv('id'), { key: 'id', signal })).rejects.toMatchObject({
      name: 'TimeoutError',
    })
    await expect(diff(createFifo(), createScratchPath('missing'), { key: 'id' })).rejects.toThrow(/no such file/)
    await expect.poll(() => readdirSync('/dev/fd').length).toBe(initialDescriptorCount)
  })
})
