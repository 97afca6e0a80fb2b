// `venn tables` through the CLI: exit codes, and the report in every format.
import { readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { runVenn } from '../fixtures/cli.ts'
import { createRenderOptions, INJECTION_TEXT } from '../fixtures/results.ts'
import { AFTER_CSV, BEFORE_CSV, writeConfig } from '../fixtures/tables.ts'
import { diffTables, formatResult } from '../src/index.ts'
import { renderReport } from '../src/report/render.ts'

const FILES = {
  ...Object.fromEntries(['same', 'changed', 'gone', 'broken'].map((name) => [`old/${name}.csv`, BEFORE_CSV])),
  'new/same.csv': BEFORE_CSV,
  'new/changed.csv': AFTER_CSV,
  'new/broken.csv': 'id,v\n1\n',
}
const config = writeConfig('left: old\nright: new\ndefaults: {key: id}', { ...FILES, 'data.json': '{"id":1}\n' })
const cwd = dirname(config)
const runTables = (...args) => runVenn(['tables', '--config', 'venn.yaml', ...args], { cwd })
const readReport = (name) => readFileSync(join(cwd, name), 'utf8')

test.each([
  [['same'], 0],
  [['same', 'changed', '--max-diff', '1'], 0],
  [['same', 'changed'], 1],
  [['same', 'gone'], 1],
  [['changed', 'broken'], 2],
  [['sane'], 2],
])('%j exits with %i', (args, status) => expect(runTables(...args).status).toBe(status))

test.each([
  [['tables'], 'needs two directories'],
  [['--config', 'venn.yaml'], 'only for venn tables'],
  [['tables', 'old'], 'needs two directories'],
  [['old/same.csv', 'new/same.csv', '--config', 'venn.yaml'], 'only for venn tables'],
  [['tables', 'old', 'new', '--report', 'new/r.html'], 'inside an input'],
  [['tables', '--config', 'venn.yaml', '--report', 'data.json'], 'may be an input'],
])('%j is a usage error', (args, message) => {
  expect(runVenn(args, { cwd })).toMatchObject({ status: 2, stdout: '', stderr: expect.stringContaining(message) })
  expect(readReport('data.json')).toBe('{"id":1}\n')
})

test('every format has the overview, worst first, and then each table', () => {
  const reportFlags = ['md', 'html', 'json', 'xml'].flatMap((extension) => ['--report', `r.${extension}`])
  runTables(...reportFlags)
  const { stdout, stderr } = runTables(...reportFlags)
  expect(stderr).toMatch(/^venn: broken: new.broken.csv, line 2: .*\n$/)
  expect(stdout).toMatch(/^verdict: error, 3 of 4 tables failed\n/)
  for (const report of [stdout, readReport('r.md'), readReport('r.html')])
    expect(report).toMatch(
      /broken.*gone.*changed.*same.*broken.*line 2.*gone.*only the left.*changed.*--accept f\w{19}.*same/s,
    )
  expect(readReport('r.xml')).toMatch(/tests="4" failures="2" errors="1"/)
  expect(JSON.parse(readReport('r.json')).tables).toMatchObject([
    { name: 'broken', status: 'error', result: null, error: { code: 'input', place: 'line 2' } },
    { name: 'changed', status: 'different', result: { changed: 1 }, error: null },
    { name: 'gone', status: 'removed', result: null, error: null },
    { name: 'same', status: 'identical' },
  ])
})

test('in a narrow terminal the overview keeps whole names and remarks', async () => {
  const report = renderReport('human', await diffTables({ config }), createRenderOptions({ width: 80 }))
  expect(report).toMatch(
    /^ {2}gone +missing\n {4}only the left side has this table\n {2}changed +different .* 1\n {4}v changed\n/m,
  )
})

test('a bad config replaces the reports of an earlier run', () => {
  const cwd = dirname(writeConfig('lefft: old', { 'r.md': '# venn: identical' }))
  const { status, stderr } = runVenn(['tables', '--config', 'venn.yaml', '--report', 'r.md'], { cwd })
  expect([status, stderr]).toEqual([
    2,
    'venn: venn.yaml, line 1: there is no key "lefft" here\n  fix: the nearest valid key is "left"\n',
  ])
  expect(readFileSync(join(cwd, 'r.md'), 'utf8')).toContain('no verdict')
})

test("a table's name stays text", async () => {
  const result = await diffTables({ config })
  const hostileResult = {
    ...result,
    left: INJECTION_TEXT,
    tables: result.tables.map((table) => ({ ...table, name: INJECTION_TEXT })),
  }
  for (const format of ['html', 'junit', 'markdown']) expect(formatResult(hostileResult, format)).not.toContain('<img')
  expect(formatResult(hostileResult, 'markdown')).not.toMatch(/@\w|##\[|::/)
  expect(formatResult(hostileResult).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u)
})

test.each([200, 5000])(
  'the Markdown of %i tables fits in a comment, and starts with the one that failed',
  async (tableCount) => {
    const result = await diffTables({ config, tables: ['changed', 'same'] })
    const [changed, same] = result.tables
    const tables = [
      ...Array.from({ length: tableCount }, (_, index) => ({ ...same, name: `${'語'.repeat(30)}${index}` })),
      changed,
    ]
    const markdown = formatResult({ ...result, tables }, 'markdown')
    expect(Buffer.byteLength(markdown)).toBeLessThanOrEqual(65_000)
    expect(markdown).toMatch(/--- \|\n\| changed \| different .*more tables are omitted/s)
  },
)
