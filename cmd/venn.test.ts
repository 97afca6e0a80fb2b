import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, existsSync, openSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { CLI_PATH, runVenn } from '../fixtures/cli.ts'
import { writeLakeDataFile } from '../fixtures/lake/data.ts'
import { createAddAction, createMetadataAction, createProtocolAction, DeltaWriter } from '../fixtures/lake/delta.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../fixtures/scratch.ts'

const before = writeScratchCsv('id,v', '1,a', '2,b')
const after = writeScratchCsv('id,v', '2,c', '3,d')

test('identical inputs exit with 0', () => {
  expect(runVenn([before, before, '-k', 'id'])).toEqual({
    status: 0,
    stdout: `schema: identical
rows:   +0 added   -0 removed   ~0 changed   =2 unchanged   (left 2, right 2)

compared:
  left   ${before}
  right  ${before}
  key    id
  note   types were not compared: neither side declares any
`,
    stderr: '',
  })
})

test('JSON has the contract’s fields', () => {
  const { status, stdout } = runVenn([before, after, '--key', 'id', '--format', 'json', '--limit', '0'])
  expect(status).toBe(1)
  expect(JSON.parse(stdout)).toMatchObject({
    equal: false,
    verdict: 'different',
    key: ['id'],
    schema: { equal: true, added_columns: [], removed_columns: [], type_changes: [], renames: [], notes: [] },
    ...{ left_rows: 2, right_rows: 2, added: 1, removed: 1, changed: 1, unchanged: 0, within_tolerance: 0 },
    column_changes: { v: 1 },
    ...{ added_examples: [], removed_examples: [], changed_examples: [] },
  })
})

test('--verbose shows whole rows, comparison types and resource usage', () => {
  const { stdout, stderr } = runVenn([before, after, '-k', 'id', '--verbose'])
  expect(stdout).toContain('  + id=3   v=d\n')
  expect(stdout).toContain('compared as:\n  id: number\n  v: text\n')
  expect(stderr).toMatch(/^venn: [\d.]+ s on 1 thread, peak \d+ MB, spilled 0 MB\n$/)
  expect(runVenn(['stats', before, after, '--verbose']).stderr).toContain('on 1 thread')
})

test('a low --memory spills and gives the same report', () => {
  const lowMemoryRun = runVenn([before, after, '-k', 'id', '--memory', '32MB'])
  const notice = lowMemoryRun.stderr.replace('venn: ', '')
  expect(lowMemoryRun.stdout).toBe(`${runVenn([before, after, '-k', 'id']).stdout}\nnotices:\n  ${notice}`)
  expect(lowMemoryRun.stderr).toContain('whatever --memory says')
})

test('each reading flag applies to the side that it names', () => {
  const standardCsv = writeScratchCsv('id,day,price,note', '1,2026-02-01,1234.5,', '2,2026-03-02,1.25,"é""s"')
  const dialectCsv = writeScratchFile(
    'export.json',
    Buffer.from('Report\n1:01/02/2026:1.234,5:-\n2:02/03/2026:1,250:"é\\"s"\n', 'latin1'),
  )
  const flags = ['input-format=csv', 'delimiter=:', 'escape=\\', 'null=-', 'encoding=latin1', 'skip-rows=1']
  const getSideFlags = (side) =>
    [...flags, 'no-header', 'decimal=,', 'date-order=dmy'].map((flag) => `--${side}-${flag}`)
  expect(runVenn([standardCsv, dialectCsv, '-k', 'id', ...getSideFlags('right')])).toMatchObject({
    status: 0,
    stderr: '',
  })
  expect(runVenn([dialectCsv, standardCsv, '-k', 'id', ...getSideFlags('left')])).toMatchObject({
    status: 0,
    stderr: '',
  })
  expect(runVenn([standardCsv, dialectCsv, '-k', 'id', ...getSideFlags('left')]).status).toBe(2)
})

test('the help of a subcommand lists only the flags that it uses', () => {
  const listFlags = (...command) => runVenn([...command, '--help']).stdout.match(/(?<=^ {2})--[\w-]+/gm)
  expect(listFlags('log')).toEqual([
    '--assume-latest',
    '--catalog-config',
    '--endpoint-url',
    '--profile',
    '--credentials-file',
    '--no-sign-request',
    '--requester-pays',
    '--format',
    '--limit',
    '--tmpdir',
  ])
  expect(listFlags()).toEqual(expect.arrayContaining([...listFlags('stats'), '--max-diff', '--no-empty-as-null']))
})

test('venn schema reads no rows', () => {
  const args = ['schema', before, writeScratchCsv('id,w', 'ragged'), '--left-label=a', '--right-label=b']
  const { fingerprint } = JSON.parse(runVenn([...args, '--format', 'json']).stdout)
  expect(runVenn([...args, '--accept', fingerprint]).status).toBe(0)
  expect(runVenn(args)).toEqual({
    status: 1,
    stdout: `schema: different   +w   -v
verdict: different, comparing schemas only

notes:
  if "w" is "v" by a new name, give --rename w=v

to accept this difference:
  --accept ${fingerprint}

compared:
  left   a
  right  b
  note   types were not compared: neither side declares any
`,
    stderr: '',
  })
  expect(JSON.parse(runVenn(['schema', before, after, '--format', 'json']).stdout)).toMatchObject({
    equal: true,
    verdict: 'identical',
  })
})

test('long values are truncated around the first difference', () => {
  const [left, right] = ['a', 'b'].map((lastCharacter) =>
    writeScratchCsv('id,v', `1,${'x'.repeat(100)}${lastCharacter}`),
  )
  expect(runVenn([left, right, '-k', 'id']).stdout).toContain(`v: …${'x'.repeat(12)}a → …${'x'.repeat(12)}b\n`)
})

test('control characters in data are escaped in the terminal', () => {
  const value = '\x1b[2J\x9b\u202e\nrows:'
  const [left, right] = ['a', value].map((cell) => writeScratchCsv('id,"v\x07\n"', `1,"${cell}"`))
  const runs = [
    ['-k', 'id'],
    ['-k', 'id', '--format', 'json'],
    ['-k', 'v'],
  ].map((flags) => runVenn([left, right, ...flags]))
  for (const { stdout, stderr } of runs) expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u)
  expect(runs[0].stdout.match(/^rows:/gm)).toHaveLength(1)
  expect(JSON.parse(runs[1].stdout).changed_examples[0].changes['v\x07\n'].right).toBe(value)
})

describe('an error exits with 2, one message and no result', () => {
  test.each([
    [[], /missing required argument/],
    [[before], /only one input.*\n {2}fix: .*--against/],
    [[before, after, before, '-k', 'id'], /too many arguments/],
    [['stats', before, after, '--against', before], /no --against/],
    [['schema', before, after, '--min-rows', '5'], /takes no .*--min-rows/],
    [[before, after, '-k', 'id', '--keyless'], /exclude each other/],
    [[before, after, '-k', 'id', '--sumary'], /unknown option.*--summary/],
    [[before, after, '-k', 'id', '--threads', '0'], /--threads takes a whole number from 1/],
    [[before, after, '-k', 'id', '--limit', '1.5'], /--limit takes a whole number/],
    [[before, after, '-k', 'id', '--memory', '512'], /--memory "512" is not a size/],
    [[before, after, '-k', 'id', '--on-dup', 'first'], /error, match, warn/],
    [[before, createScratchPath('missing.csv'), '-k', 'id'], /missing\.csv: no such file/],
    [[before, writeScratchFile('rows.json', '[{"id":1}]'), '-k', 'id'], /line 1: the line is not a JSON object/],
    [
      [before, writeScratchCsv('id,v', '1,a,b'), '-k', 'id'],
      /table\.csv, line 2: found 3 fields, but the header has 2\n {2}fix: put quotes/,
    ],
  ])('case %#', (args, message) => {
    const { status, stdout, stderr } = runVenn(args)
    expect({ status, stdout }).toEqual({ status: 2, stdout: '' })
    expect(stderr).toMatch(/^venn: .*\n( {2}fix: .*\n)?$/)
    expect(stderr).toMatch(message)
  })

  test.each([
    ['a crash', "setImmediate(() => { throw new Error('boom') })", /internal error: boom/],
    [
      'a worker that dies',
      "const threads = require('node:worker_threads'); const { Worker } = threads; threads.Worker = class extends Worker { constructor(_, options) { super('process.exit(0)', options) } }",
      /worker thread died/,
    ],
    [
      'a worker that never responds',
      "const threads = require('node:worker_threads'); threads.Worker = class extends require('node:events') { postMessage() {} }",
      /^$/,
    ],
  ])('%s', (_, faultScript, message) => {
    const largeCsv = writeScratchCsv('id,v', `1,${'x'.repeat(5_000_000)}`)
    const env = {
      ...process.env,
      NODE_OPTIONS: `--require ${JSON.stringify(writeScratchFile('fault.cjs', faultScript))}`,
    }
    expect(runVenn([largeCsv, largeCsv, '-k', 'id'], { env })).toEqual({
      status: 2,
      stdout: '',
      stderr: expect.stringMatching(message),
    })
  })

  test.skipIf(!existsSync('/dev/full'))('a result that cannot be written', () => {
    const fullDevice = openSync('/dev/full', 'w')
    const { status, stderr } = runVenn([before, before, '-k', 'id'], { stdio: ['ignore', fullDevice, 'pipe'] })
    closeSync(fullDevice)
    expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining('could not write the result') })
  })
})

test('a reader that closes the pipe early, as head does, gets the exit code of the verdict and no error', async () => {
  const largeCsv = writeScratchCsv('id,v', ...Array.from({ length: 10_000 }, (_, id) => `${id}${'0'.repeat(30)}7,x`))
  const child = spawn(process.execPath, [CLI_PATH, largeCsv, before, '-k', 'id', '--limit', '10000'])
  let stderr = ''
  child.stderr.on('data', (text) => (stderr += text))
  child.stdout.once('data', () => child.stdout.destroy())
  expect([(await once(child, 'close'))[0], stderr]).toEqual([1, ''])
})

test('a lake table reports its resolved snapshots and skipped files, and has a log', async () => {
  const root = createScratchPath('delta')
  const table = new DeltaWriter(root)
  table.commit([
    createProtocolAction(),
    createMetadataAction([{ name: 'id', type: 'long' }]),
    createAddAction(await writeLakeDataFile(root, 'FROM range(1500) t(id)')),
  ])
  table.commit([createAddAction(await writeLakeDataFile(root, 'SELECT -1 AS id'))], { operation: 'MERGE\u001b' })
  expect(runVenn([`${root}#~1`, root, '-k', 'id'])).toMatchObject({
    status: 1,
    stderr: `venn: ${root}#~1: version 0 of 2026-01-01T01:00:00Z
venn: ${root}: version 1 of 2026-01-01T02:00:00Z
venn: ${root}: skipping 1 data file shared by both snapshots (1,500 rows per side)
`,
  })
  expect(runVenn([`${root}#~1`, root, '-k', 'id', '--no-skip']).stderr).not.toContain('skipping')
  expect(runVenn(['log', `${root}#0`])).toEqual({
    status: 0,
    stdout: `id  time                  operation  +rows  -rows  +files  -files
0   2026-01-01T01:00:00Z  WRITE      1,500      0       1       0
`,
    stderr: '',
  })
  expect(runVenn(['log', root]).stdout).toContain('MERGE\\u001b')
  expect(JSON.parse(runVenn(['log', root, '--limit', '1', '--format', 'json']).stdout).commits).toMatchObject([
    { id: '1' },
  ])
  expect(runVenn(['log', before])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('not an Iceberg or Delta table'),
  })
})

test('the report states which budget is exceeded, and by how much', () => {
  const runWithBudget = (...flags) => runVenn([before, after, '-k', 'id', '--summary', '--where', 'id < 9', ...flags])
  expect(runWithBudget('--max-diff', '3')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('where:  id < 9\nwithin budget: 3 (3 of 3)\n'),
  })
  expect(runWithBudget('--max-diff', '3', '--max-diff', 'removed=0')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('failed: --max-diff removed=0: 1 row, 1 over the limit of 0\n'),
  })
})

test('a baseline is saved, and compared through either command', () => {
  const output = createScratchPath('before.snap')
  expect(runVenn(['snapshot', before, '-k', 'id', '--trim', '--output', output])).toMatchObject({
    status: 0,
    stdout: expect.stringMatching(/^saved 2 rows by id in /),
  })
  expect(runVenn([before, '--against', output]).status).toBe(0)
  expect(runVenn(['snapshot', after, '--against', output])).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/\+1 added {3}-1 removed {3}~1 changed.*no old values/s),
  })
})
