// Every report format states what was compared and what was excluded, and a failed run replaces every report.
import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { writeLakeDataFile } from '../fixtures/lake/data.ts'
import { IcebergWriter } from '../fixtures/lake/iceberg.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../fixtures/scratch.ts'
import { writeScratchDirectory } from '../fixtures/scratch-directory.ts'
import { version } from '../package.json'

const EXTENSIONS = ['md', 'html', 'json', 'xml']

const runVenn = (args) => spawnSync(process.execPath, ['dist/venn.cjs', ...args], { encoding: 'utf8' })
const runShell = (script) =>
  spawnSync('bash', ['-c', `venn() { "${process.execPath}" dist/venn.cjs "$@"; }; ${script}`], { encoding: 'utf8' })

function createReportPaths() {
  const directory = join(createScratchPath('reports'), 'not', 'there')
  const paths = EXTENSIONS.map((extension) => join(directory, `diff.${extension}`))
  return {
    flags: paths.flatMap((path) => ['--report', path]),
    readReports: () => Object.fromEntries(paths.map((path, index) => [EXTENSIONS[index], readFileSync(path, 'utf8')])),
  }
}

const left = writeScratchCsv('id,fee,price', '1,5,1.001', '1,6,9', ',,', '2,5,2')
const right = writeScratchCsv('id,fee,price', '1,7,1.002', '2,8,2')
const QUALIFIED_DIFF_ARGS = [
  left,
  right,
  '-k',
  'id',
  '--on-dup',
  'warn',
  '--ignore-columns',
  'f*',
  '--float-precision',
  '2',
]

describe('a run with exclusions', () => {
  const { flags, readReports } = createReportPaths()
  const { status, stdout } = runVenn([
    ...QUALIFIED_DIFF_ARGS,
    '--where',
    'id < 9',
    '--left-label',
    'production',
    ...flags,
  ])
  const reports = { terminal: stdout, ...readReports() }
  const qualifications = [
    'ignoring 1 column',
    'only in the rows that match --where',
    'with 1 duplicate row dropped',
    'with 1 blank row skipped',
    'rounding numbers to 2 decimal places',
  ]

  test.each(['terminal', 'md', 'html', 'xml'])('states them in the %s report', (format) => {
    const text = reports[format].replace(/<\/?(small|span)>|\\/g, '')
    expect(status).toBe(0)
    for (const expected of [
      ['identical', ...qualifications].join(', '),
      'production',
      'fee',
      '--on-dup warn',
      '--float-precision 2',
      'types were not compared',
      'dropped 1 row with a duplicate key on the left side',
    ])
      expect(text).toContain(expected)
    expect(text).toMatch(/id (<|&lt;|&#60;) 9/)
  })

  test.each(['md', 'html', 'xml'])('has the version and the time in the %s report', (format) => {
    const [, time] = new RegExp(`venn ${version}, (\\S+Z)`).exec(reports[format])
    expect(Math.abs(Date.now() - Date.parse(time))).toBeLessThan(600_000)
  })

  test('records them in JSON', () => {
    expect(JSON.parse(reports.json).comparison).toEqual({
      version,
      left: { label: 'production', snapshot: null, duplicate_rows_dropped: 1, blank_rows_skipped: 1 },
      right: { label: right, snapshot: null, duplicate_rows_dropped: 0, blank_rows_skipped: 0 },
      ignored_columns: ['fee'],
      options: { onDup: 'warn', where: ['id < 9'], ignoreColumns: ['f*'], floatPrecision: 2 },
      notes: ['types were not compared: neither side declares any'],
      qualifications,
    })
  })

  test('qualifies the verdict on the third line of the terminal report', () => {
    expect(
      stdout
        .split('\n')
        .map((line) => line.split(':')[0])
        .slice(0, 3),
    ).toEqual(['schema', 'rows', 'verdict'])
  })
})

test('the exclusions of a baseline are reported with each run against it', () => {
  const baseline = createScratchPath('b.snap')
  runVenn(['snapshot', ...QUALIFIED_DIFF_ARGS.toSpliced(1, 1), '--output', baseline])
  expect(runVenn([right, '--against', baseline]).stdout).toContain(
    'verdict: identical, ignoring 1 column, with 1 duplicate row dropped, rounding numbers to 2 decimal places\n',
  )
})

test('the reading options of a baseline are reported, without any value of its input', () => {
  const baseline = createScratchPath('b.snap')
  const input = writeScratchCsv('generated', 'Account 4711', 'id,v', '1,-999')
  runVenn(['snapshot', input, '-k', 'id', '--null=-999', '--skip-rows', '1', '--output', baseline])
  const { stdout } = runVenn([writeScratchCsv('id,v', '1,'), '--against', baseline])
  expect(stdout).toContain('verdict: identical, reading 1 marker as NULL, skipping the first 1 line\n')
  expect(stdout).toMatch(/--left-null -999 --left-skip-rows 1.*when it was saved: .*skipped 1 line above the header/s)
  expect(readFileSync(baseline, 'latin1')).not.toContain('Account')
})

test('every report has the snapshots of a lake table', async () => {
  const table = new IcebergWriter(createScratchPath('orders'), [{ id: 1, name: 'id', type: 'long' }])
  table.commit([await writeLakeDataFile(table.root, 'SELECT 1::BIGINT AS id', '{id: 1}')])
  table.commit([])
  table.writeMetadata()
  const { commits } = JSON.parse(runVenn(['log', table.root, '--format', 'json']).stdout)
  const { flags, readReports } = createReportPaths()
  const { stdout } = runVenn([`${table.root}#~1`, table.root, '-k', 'id', ...flags])
  const { json, ...textReports } = readReports()
  for (const report of [stdout, ...Object.values(textReports)])
    for (const { id } of commits) expect(report).toContain(`(snapshot ${id} of `)
  const { comparison } = JSON.parse(json)
  expect([comparison.right.snapshot.id, comparison.left.snapshot.id, comparison.notes]).toEqual([
    ...commits.map(({ id }) => id),
    [],
  ])
})

test('JUnit has a failure for a difference, and only for one', () => {
  const { flags, readReports } = createReportPaths()
  runVenn([...QUALIFIED_DIFF_ARGS, ...flags])
  expect(readReports().xml).toMatch(/<testsuite [^>]*failures="0" errors="0"[^>]*>\n<testcase [^>]*>\n<system-out>/)
  runVenn([right, writeScratchCsv('id,fee,price', '1,</failure>\uffff,1'), '-k', 'id', ...flags])
  const { xml } = readReports()
  expect(xml).toMatch(/<testsuite [^>]*failures="1" errors="0"[^>]*>\n<testcase [^>]*>\n<failure /)
  expect(xml.match(/<\/failure>|\uffff/g)).toEqual(['</failure>'])
})

describe('a run that fails', () => {
  test.each([
    ['input', [left, 'missing.csv'], 'no such file'],
    ['duplicate_keys', [left, right, '-k', 'id'], 'duplicate key'],
    ['usage', [left, right, '--on-dup', 'sometimes'], 'sometimes'],
    ['usage', [left, right, '--no-such-flag'], 'unknown option'],
    ['usage', [left], 'only one input'],
    ['usage', [left, '[9-0].csv'], 'not a valid pattern'],
  ])('with an error of %s replaces every report: %j', (code, args, cause) => {
    const { flags, readReports } = createReportPaths()
    expect(runVenn([...QUALIFIED_DIFF_ARGS, ...flags]).status).toBe(0)
    const { status, stdout, stderr } = runVenn([...args, '--format', 'json', ...flags])
    const reports = readReports()
    expect([status, reports.json]).toEqual([2, stdout])
    const { error } = JSON.parse(stdout)
    expect(Object.keys(error)).toEqual(['code', 'message', 'file', 'place', 'cause', 'fix'])
    expect([error.code, stderr]).toEqual([code, `venn: ${error.message}\n  fix: ${error.fix}\n`])
    for (const report of Object.values(reports))
      expect([report.includes(cause), /identical/i.test(report)]).toEqual([true, false])
    expect(reports.xml).toContain('errors="1"')
  })

  test('replaces a report that follows a flag with no value', () => {
    const report = writeScratchFile('diff.md', '## venn: identical')
    expect(runVenn([left, right, '--key', '--report', report]).status).toBe(2)
    expect(readFileSync(report, 'utf8')).toMatch(/^## venn: error/)
  })

  test('never replaces an input with a report, or adds one to it', () => {
    const directory = writeScratchDirectory({ 'a.json': '{"id":1}\n' })
    const file = join(directory, 'a.json')
    for (const [input, report] of [
      [file, file],
      [directory, file],
      [`${directory}#~1`, file],
      [join(directory, '*.json'), file],
      [directory, join(directory, 'new', 'b.json')],
    ]) {
      for (const extraFlags of [[], ['--no-such-flag']])
        expect(runVenn([input, right, ...extraFlags, '--report', report]).status).toBe(2)
    }
    expect(runVenn(['--report', file, right]).stderr).toContain('only one input')
    expect([readdirSync(directory), readFileSync(file, 'utf8')]).toEqual([['a.json'], '{"id":1}\n'])
  })

  test('keeps a previous export, and prints nothing to stdout in other formats', () => {
    const output = writeScratchFile('rows.csv', 'earlier')
    expect(runVenn([left, right, '-k', 'id', '--output', output])).toMatchObject({ status: 2, stdout: '' })
    expect([existsSync(output), readFileSync(output, 'utf8')]).toEqual([true, 'earlier'])
  })
})

test.each([
  ['--left-label', 'a', '--left-label', 'b'],
  ['--min-rows', '9', '--min-rows', '1'],
  ['--left-delimiter', ';', '--left-delimiter', ','],
  ['--empty-as-null', '--no-empty-as-null'],
])('two values for one flag are an error: %s %s', (...flags) => {
  expect(runVenn([right, right, ...flags])).toMatchObject({ status: 2, stderr: expect.stringContaining('conflicts') })
})

describe.skipIf(process.platform === 'win32')('pipes', () => {
  test('are named by their labels, in notices too', () => {
    const flags = '-k id --on-dup warn --left-label old.parquet --right-label new'
    const { stdout, stderr } = runShell(`venn <(cat ${left}) <(cat ${right}) ${flags}`)
    expect(stdout).toContain('old.parquet (pipe): dropped 1 row')
    expect(stdout + stderr).not.toContain('/dev/fd')
  })

  test('that both have no rows are an error, unless --min-rows 0 is given', () => {
    const command = 'venn <(echo id,v) <(echo id,v) -k id'
    expect(runShell(command)).toMatchObject({ status: 2, stderr: expect.stringContaining('--min-rows 0') })
    expect(runShell(`${command} --min-rows 0`).stdout).toContain('verdict: identical, with no rows on either side')
    expect(runVenn([writeScratchCsv('id,v'), writeScratchCsv('id,v'), '-k', 'id']).status).toBe(0)
  })
})
