import { expect, test } from 'vitest'
import { measureCliRun } from '../../../fixtures/peak-memory.ts'
import { writeScratchFile } from '../../../fixtures/scratch.ts'
import { MB } from '../../api/limits.ts'

test.each([
  ['csv', 'v\n', (value) => `${value}\n`],
  ['ndjson', '', (value) => `{"v":"${value}"}\n`],
])('long %s lines after the first split reduce the thread count to fit --memory', (extension, header, formatLine) => {
  const content = header + formatLine('x'.repeat(1000)).repeat(2000) + formatLine('x'.repeat(20 * MB)).repeat(4)
  const path = writeScratchFile(`table.${extension}`, content)
  const args = ['--keyless', '--summary', '--threads', '8', '--memory', '400MB']
  const { stdout, threadCount, peakMb } = measureCliRun(path, path, ...args)
  expect(stdout).toContain('=2,004 unchanged')
  expect(threadCount).toBeLessThanOrEqual(2)
  expect(peakMb).toBeLessThanOrEqual(400)
})
