// `assertSameRows` and `formatResult`, as the built library gives them to a test runner.
import { spawnSync } from 'node:child_process'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { runVenn } from '../fixtures/cli.ts'
import { createScratchPath, writeScratchFile } from '../fixtures/scratch.ts'
import { writeScratchDirectory } from '../fixtures/scratch-directory.ts'
import { AFTER_CSV, BEFORE_CSV } from '../fixtures/tables.ts'
import { assertSameRows, diff, diffSchemas, diffTables, formatResult, snapshot, stats } from '../src/index.ts'

const [left, right] = [BEFORE_CSV, AFTER_CSV].map((text) => writeScratchFile('t.csv', text))

test('assertSameRows rejects with the terminal report, unless the difference is allowed', async () => {
  await expect(assertSameRows(left, right, { key: 'id' })).rejects.toMatchObject({
    message: runVenn([left, right, '-k', 'id']).stdout.trimEnd(),
    result: { changed: 1 },
  })
  expect(await assertSameRows(left, right, { key: 'id', maxDiff: 1 })).toMatchObject({ verdict: 'within_budget' })
  await expect(assertSameRows(left, `${right}.missing`)).rejects.toMatchObject({ name: 'VennError' })
})

test.each([
  ['node:test', "import { test } from 'node:test'", ['--test', '--test-reporter=spec']],
  ['vitest', '', [resolve('node_modules/vitest/vitest.mjs'), 'run', '--globals']],
])('a failing test in %s shows the rows and its own line', (_, importLine, args) => {
  const source = `${importLine}
import { assertSameRows } from ${JSON.stringify(pathToFileURL('dist/index.js').href)}
test('prices', async () => { await assertSameRows([{ id: 1, price: 5 }], [{ id: 1, price: 6 }], { key: 'id' }) })`
  const cwd = writeScratchDirectory({ 'prices.test.mjs': source })
  const { status, stdout, stderr } = spawnSync(process.execPath, args, {
    cwd,
    encoding: 'utf8',
    env: { NO_COLOR: '1', PATH: process.env.PATH },
  })
  expect(status).toBe(1)
  expect(stdout + stderr).toMatch(/~1 changed.*id=1 {3}price: 5 → 6.*prices\.test\.mjs:3/s)
  expect(stdout + stderr).not.toContain('column_changes')
})

test('formatResult renders every kind of result as the CLI does', async () => {
  const directories = [BEFORE_CSV, AFTER_CSV].map((text) => writeScratchDirectory({ 't.csv': text }))
  const output = createScratchPath('t.snap')
  const removeTime = (text) => text.replace(/\d{4}-\S+Z/, '')
  for (const [result, args, formats = ['human', 'json', 'markdown']] of [
    [await diff(left, right), [left, right]],
    [await diffSchemas(left, right), ['schema', left, right]],
    [await stats(left, right), ['stats', left, right]],
    [await diffTables(...directories), ['tables', ...directories]],
    [await snapshot(left, { output }), ['snapshot', left, '--output', output], ['human', 'json']],
  ]) {
    for (const format of formats)
      expect(removeTime(formatResult(result, format))).toBe(removeTime(runVenn([...args, '--format', format]).stdout))
    expect(() => formatResult(result, 'pdf')).toThrow('the format is one of')
  }
})
