import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { copyQueryToFile } from '../fixtures/duckdb.ts'
import { createScratchPath, writeScratchCsv } from '../fixtures/scratch.ts'
import { writeScratchDirectory } from '../fixtures/scratch-directory.ts'

const SECRET_PATTERN = /secret|7707|1999|4242/i
const MASK_FLAGS = ['--mask', 'email,pay,b*,tags']
const HEADER = 'email,pay,born,tags'
const before = writeScratchCsv(
  'the secret list',
  HEADER,
  'a@secret,77071,1999-01-01,"[""secret""]"',
  'b@secret,77072,1999-01-02,[1]',
  'c@secret,77073,1999-01-03,[1]',
)
const after = writeScratchCsv(
  HEADER,
  'a@secret,81313,1999-01-04,"[""Secret""]"',
  'b@secret,81314,1999-01-05,[1]',
  'C@SECRET,77073,1999-01-03,[1]',
)

function runVenn(args, env) {
  const { status, stdout, stderr } = spawnSync(process.execPath, ['dist/venn.cjs', ...args], {
    encoding: 'utf8',
    env: { ...process.env, ...env },
  })
  // Tokens and scratch names are random, and could contain a secret number by chance.
  return {
    status,
    tokens: stdout.match(/masked:\w+/g),
    text: (stdout + stderr).replace(/masked:\w+|venn-test-\w+/g, ''),
  }
}

test.each([
  [['--verbose', '--by', 'born', '--type', 'tags=json']],
  [['--format', 'json', '--where', 'pay > 77070']],
  [['--format', 'markdown']],
])('no masked value is printed with %j', (flags) => {
  expect(runVenn([before, after, '-k', 'email', ...flags]).text).toMatch(SECRET_PATTERN)
  const { status, text } = runVenn([before, after, '-k', 'email', ...flags, ...MASK_FLAGS])
  expect([status, text.match(SECRET_PATTERN)]).toEqual([1, null])
})

test.each([
  '--output rows.parquet',
  '--output rows.csv',
  '--output rows.ndjson',
  '--report diff.html',
  '--report diff.md',
])('no masked value is written by %s', (flag) => {
  const path = createScratchPath(flag.split(' ')[1])
  expect(runVenn([before, after, '-k', 'email', flag.split(' ')[0], path, ...MASK_FLAGS]).status).toBe(1)
  const fileText = readFileSync(path, 'latin1')
  expect([
    /masked.{0,9}:/.test(fileText),
    fileText.replace(/[\da-f]{16}|venn-test-\w+/g, '').match(SECRET_PATTERN),
  ]).toEqual([true, null])
})

test('no masked value appears in statistics, errors or paths', () => {
  const partitionedRoot = writeScratchDirectory({ 'email=secret/a.csv': 'pay\n1,2\n' })
  for (const [status, args] of [
    [1, ['stats', before, after, '-k', 'email', ...MASK_FLAGS]],
    [2, [after, writeScratchCsv(HEADER, 'a@secret,1,,', 'a@secret,2,,'), '-k', 'email', ...MASK_FLAGS]],
    [2, [after, after, '-k', 'email', '--where', "pay > 'secret'", ...MASK_FLAGS]],
    [2, [after, after, '-k', 'email', '--where', "email LIKE 'secret'", ...MASK_FLAGS]],
    [2, [after, writeScratchCsv('a@secret,1'), '-k', 'email', ...MASK_FLAGS]],
    [
      2,
      [
        'snapshot',
        after,
        '-k',
        'email',
        '--where',
        'pay > 7707',
        '--output',
        createScratchPath('b.snap'),
        ...MASK_FLAGS,
      ],
    ],
    [2, [partitionedRoot, partitionedRoot, '-k', 'pay', '--mask', 'email']],
  ]) {
    const run = runVenn(args)
    expect([run.status, run.text.match(SECRET_PATTERN)]).toEqual([status, null])
  }
})

test('tokens change from run to run, unless a key is set', () => {
  const getTokens = (VENN_MASK_KEY) => runVenn([before, after, '-k', 'email', ...MASK_FLAGS], { VENN_MASK_KEY }).tokens
  expect(getTokens('one')).toEqual(getTokens('one'))
  for (const [first, second] of [
    ['one', 'two'],
    ['', ''],
  ])
    expect(getTokens(first)[0]).not.toBe(getTokens(second)[0])
})

test.each([
  ['card_*', 'Card_Cvv'],
  ['card_*', 'CARD NUMBER'],
  ['card_*', 'cardHolder'],
  ['order_id', 'OrderID'],
  ['ssn', ' SSN'],
])('--mask %s matches the column %j, even beside one that it matches exactly', (pattern, name) => {
  const [left, right] = ['secret', 'other'].map((value) =>
    writeScratchCsv(`id,${pattern.replace('*', 'a')},${name}`, `1,x,${value}`),
  )
  const { status, tokens, text } = runVenn([left, right, '-k', 'id', '--mask', pattern])
  expect([status, tokens.length > 0, text.match(SECRET_PATTERN)]).toEqual([1, true, null])
})

describe('a path into nested values', async () => {
  const buildQuery = (suffix) => `SELECT 1 AS id,
    {Email: 'secret${suffix}', city: 'Oslo${suffix}', cards: [{pan: 4242${suffix}, brand: 'visa'}]} AS user`
  const writeInputPair = (name, options) =>
    Promise.all([1, 2].map((suffix) => copyQueryToFile(name, buildQuery(suffix), options)))
  const parquet = await writeInputPair('users.parquet')
  const ndjson = await writeInputPair('users.ndjson', 'FORMAT json')
  const maskFlags = ['--mask', 'user.email,user.cards[*].pan']

  test.each([
    ['Parquet', parquet],
    ['NDJSON', ndjson],
    ['both', [parquet[0], ndjson[1]]],
  ])('masks those fields of %s, and no others', (_, inputs) => {
    const output = createScratchPath('rows.csv')
    const { status, text } = runVenn([
      ...inputs,
      '-k',
      'id',
      '--format',
      'json',
      '--by',
      'user',
      '--output',
      output,
      ...maskFlags,
    ])
    for (const outputText of [text, readFileSync(output, 'utf8').replace(/masked:\w+/g, '')]) {
      expect([status, outputText.match(SECRET_PATTERN)]).toEqual([1, null])
      expect(outputText).toMatch(/Oslo1.*visa.*Oslo2/s)
    }
  })

  test('masks the whole of a value that is not JSON', () => {
    const inputs = ['"(secret,Oslo)"', `"{'email': 'secret'}"`].map((cell) => writeScratchCsv('id,user', `1,${cell}`))
    const { status, text } = runVenn([...inputs, '-k', 'id', ...maskFlags])
    expect([status, text.match(SECRET_PATTERN)]).toEqual([1, null])
  })

  test('is an error if the declared type has no such field', () => {
    const { status, text } = runVenn([...parquet, '-k', 'id', '--mask', 'user.emial'])
    expect([status, text]).toEqual([2, expect.stringContaining('"user.emial" matches no field of the column "user"')])
  })
})

describe('a first line that may be a row', () => {
  const headerlessCsv = writeScratchCsv('4242,a@secret,ID', '5,b,TX')

  test.each([
    ['lacks the key', 2, [headerlessCsv, headerlessCsv, '-k', 'customer']],
    [
      'is the same on both sides',
      1,
      [headerlessCsv, writeScratchCsv('4242,a@secret,ID', '5,c,TX'), '--format', 'json'],
    ],
    ['differs between the sides', 2, [headerlessCsv, writeScratchCsv('7707,secret', '1,2')]],
    ['has one value twice', 2, [writeScratchCsv('secret,secret', '1,2'), headerlessCsv]],
    [
      'has a value like an id column',
      2,
      [writeScratchCsv('secret one,en_ID,userId', '1,2,3'), headerlessCsv, '-k', 'ecret'],
    ],
    [
      'starts one file of a directory',
      2,
      [writeScratchDirectory({ 'a.csv': 'id,v\n1,2\n', 'b.csv': 'secret,v\n3,4\n' }), writeScratchCsv('id,v', '1,2')],
    ],
    ['is compared as a schema', 1, ['schema', headerlessCsv, writeScratchCsv('4242,secret', '1,2')]],
    ['is profiled', 0, ['stats', headerlessCsv, headerlessCsv]],
  ])('is not shown when it %s', (_, expectedStatus, args) => {
    expect(runVenn(args).text).toMatch(SECRET_PATTERN)
    const { status, text } = runVenn([...args, '--mask', '*'])
    expect([status, text.match(SECRET_PATTERN)]).toEqual([expectedStatus, null])
  })

  test.each([[['-k', 'email', '--mask', '*']], [['--mask', 'pay']]])('is a header if %j names a column', (flags) => {
    expect(runVenn([after, after, '--verbose', ...flags]).text).toMatch(/born: timestamp/)
  })

  test('is not confirmed by a glob that matches one of its values', () => {
    const input = writeScratchCsv('4242,secret@gmail.com', '1,2')
    expect(runVenn([input, input, '--mask', '*mail*', '--format', 'json']).text).not.toMatch(SECRET_PATTERN)
  })

  test('is not saved in a baseline', () => {
    const [output, env] = [createScratchPath('b.snap'), { VENN_MASK_KEY: 'key' }]
    expect(
      runVenn(['snapshot', writeScratchCsv('secret,b', '1,2'), '--mask', '*', '--output', output], env).status,
    ).toBe(0)
    expect(readFileSync(output, 'latin1')).not.toContain('secret')
    expect(runVenn([writeScratchCsv('secret,b', '1,2'), '--against', output], env).status).toBe(0)
  })
})

test('partition values are not shown in any notice, error or report', () => {
  const files = { 'email=secret/a.csv': 'id,pay\n1,2\n,\n1,3\n' }
  const root = writeScratchDirectory(files)
  const partition = `${root}/email=secret`
  for (const args of [
    [root, root, '-k', 'id'],
    [partition, partition, '-k', 'id', '--on-dup', 'warn'],
    [partition, writeScratchCsv('x', '1')],
    [
      writeScratchDirectory({ ...files, 'email=7707/b.csv': 'title\nid,PAY\n5,2\n' }),
      root,
      '-k',
      'id',
      '--on-dup',
      'warn',
    ],
    [writeScratchDirectory({ ...files, 'email=7707/b.csv': 'other\n1\n' }), root, '-k', 'id'],
    [writeScratchDirectory({ ...files, 'email=7707/b.json': '{"id":1}\n' }), root, '-k', 'id'],
    [writeScratchDirectory({ 'email=secret/_SUCCESS': '' }), root, '-k', 'id'],
    [
      writeScratchDirectory({ ...files, 'email=7707/_temporary/0/a.csv': 'id\n1\n' }),
      root,
      '-k',
      'id',
      '--on-dup',
      'warn',
    ],
    [`${root}/{email=secret,email=7707}/a.csv`, root, '-k', 'id'],
    [root, root, '-k', 'id', '--report', `${partition}/a.md`],
    [root, root, '-k', 'id', '--where', 'pay', '=', '7707'],
  ]) {
    expect(runVenn(args).text).toMatch(SECRET_PATTERN)
    expect([args, runVenn([...args, '--mask', 'pay']).text.match(SECRET_PATTERN)]).toEqual([args, null])
  }
})
