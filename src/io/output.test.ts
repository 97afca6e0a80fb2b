import { readdirSync, readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { writeScratchDirectory } from '../../fixtures/scratch-directory.ts'
import { saveOutput } from './output.ts'

vi.mock('node:fs', async (importOriginal) => {
  const fs = await importOriginal()
  return { ...fs, renameSync: vi.fn(fs.renameSync) }
})

const { platform } = process
const setPlatform = (value) => Object.defineProperty(process, 'platform', { value })
const throwFileInUseError = () => {
  throw Object.assign(new Error('EPERM: operation not permitted, rename'), { code: 'EPERM' })
}

afterEach(() => setPlatform(platform))

test('on Windows, renaming a file that is in use is retried a bounded number of times', async () => {
  const directory = writeScratchDirectory({ a: 'old' })
  const path = join(directory, 'a')
  setPlatform('win32')
  renameSync.mockImplementationOnce(throwFileInUseError)
  await saveOutput(path, Buffer.from('new'))
  renameSync.mockImplementation(throwFileInUseError)
  await expect(saveOutput(path, Buffer.from('newer'))).rejects.toMatchObject({ fix: expect.stringContaining('open') })
  expect([readdirSync(directory), readFileSync(path, 'utf8')]).toEqual([['a'], 'new'])
})
