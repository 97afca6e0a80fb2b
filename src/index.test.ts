import { execFileSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, test } from 'vitest'
import { copyQueryToFile } from '../fixtures/duckdb.ts'
import { writeScratchCsv } from '../fixtures/scratch.ts'
import { writeScratchDirectory } from '../fixtures/scratch-directory.ts'

test.skipIf(process.platform !== 'linux')('1,000 concurrent calls, some aborted, leak no resources', async () => {
  const directory = writeScratchDirectory({})
  const inputs = {
    small: await copyQueryToFile('small.csv.gz', 'SELECT i AS id, i * 2 AS v FROM range(500) t(i)'),
    large: await copyQueryToFile('large.csv', 'SELECT i AS id, md5(i::TEXT) AS v FROM range(150000) t(i)'),
    malformed: writeScratchCsv('id,v', '1,2,3'),
    output: join(directory, 'small.snap'),
  }
  const nodeArguments = ['--expose-gc', 'fixtures/fuzz/many-calls.ts', resolve('dist/index.js')]
  const { early, late, outcomeCounts } = JSON.parse(
    execFileSync(process.execPath, [...nodeArguments, JSON.stringify(inputs), '1000']),
  )
  expect(Object.keys(outcomeCounts).sort()).toEqual(['AbortError', 'VennError', 'result'])
  expect([late.fileCount, late.threadCount, readdirSync(directory)]).toEqual([
    early.fileCount,
    early.threadCount,
    ['small.snap'],
  ])
  expect(late.heapMb - early.heapMb).toBeLessThan(5)
  expect(late.residentMb - early.residentMb).toBeLessThan(100)
})
