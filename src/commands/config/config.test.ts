// biome-ignore-all lint/suspicious/noTemplateCurlyInString: `${NAME}` is the config's own syntax.
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { Ajv } from 'ajv'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { parse } from 'yaml'
import { AFTER_CSV, BEFORE_CSV, getStatuses, writeConfig } from '../../../fixtures/tables.ts'
import { diffTables, formatResult } from '../../index.ts'

const isValidForEditors = new Ajv({ strict: true }).compile(JSON.parse(readFileSync('docs/venn.schema.json', 'utf8')))
const FILES = { 'old/a.csv': BEFORE_CSV, 'new/a.csv': AFTER_CSV, 'old/b.csv': BEFORE_CSV, 'new/b.csv': AFTER_CSV }
const SIDES = 'left: old/{table}.csv\nright: new/{table}.csv\n'
const runConfig = (yaml, files, options) =>
  diffTables({ config: writeConfig(yaml, { ...FILES, ...files }), ...options })
const createNodeCommand = (script, ...args) => JSON.stringify([process.execPath, '-e', script, ...args])

afterEach(() => vi.unstubAllEnvs())

test('a table overrides flags, which override defaults, but masks accumulate', async () => {
  const yaml = `${SIDES}defaults: {maxDiff: [removed=0], mask: v, limit: 5}\ntables:\n  a:\n  b: {maxDiff: 0, mask: [id], key: id}`
  expect(isValidForEditors(parse(yaml))).toBe(true)
  const result = await runConfig(yaml, {}, { maxDiff: 1 })
  expect(getStatuses(result)).toEqual({ a: 'within_budget', b: 'different' })
  expect(result.tables.map(({ result }) => result.comparison.options.mask)).toEqual(['v', ['v', 'id']])
})

test('scalars are read as they are written, and anchors work', async () => {
  const files = { 'old/a.csv': '2026,no\n1,NULL\n2,1.10\n', 'new/a.csv': '2026,no\n1,\n2,1.20\n' }
  const yaml = `${SIDES}tables:\n  b: &base {trim: true}\n  a:\n    <<: *base\n    key: 2026\n    null: NULL\n    columns: no\n    tolerance: 0.10`
  const { status, result } = (await runConfig(yaml, files)).tables[1]
  expect([status, result.comparison.options]).toEqual([
    'identical',
    { null: 'NULL', columns: 'no', tolerance: '0.10', trim: true },
  ])
})

test("a table's own side does not inherit the shared side's reading options", async () => {
  const yaml = `left: {path: 'old/{table}.csv', skipRows: 1}\nright: new/{table}.csv\ntables:\n  a: {left: {delimiter: ';'}}\n  b: {left: old/b.csv}`
  const result = await runConfig(yaml, { 'old/a.csv': `title\n${AFTER_CSV.replaceAll(',', ';')}` })
  expect(result.tables).toMatchObject([{ status: 'identical' }, { result: { changed: 1, unchanged: 1 } }])
})

test('directories supply the tables that are not listed, and names select some', async () => {
  const yaml = 'left: old\nright: new\ntables: {b: {ignoreColumns: v}, c: }'
  expect(getStatuses(await runConfig(yaml))).toEqual({ b: 'identical', c: 'error', a: 'different' })
  expect(getStatuses(await runConfig(yaml, {}, { tables: ['a'] }))).toEqual({ a: 'different' })
})

test('a path or a pattern that matches nothing is a missing table, but a mistyped directory is an error', async () => {
  const yaml = "left: old/{table}.csv\nright: 'new/{table}*.csv'\ntables: {a: , c: , d: }"
  expect(getStatuses(await runConfig(yaml, { 'old/c.csv': BEFORE_CSV, 'new/d1.csv': BEFORE_CSV }))).toEqual({
    a: 'different',
    c: 'removed',
    d: 'added',
  })
  await expect(runConfig(yaml.replace('new', 'nwe'))).rejects.toThrow(/nwe.*no such directory/)
})

test('accept is for one table', async () => {
  const { fingerprint } = (await runConfig(`${SIDES}tables: {a: }`)).tables[0]
  expect(getStatuses(await runConfig(`${SIDES}tables:\n  a:\n    accept: ${fingerprint}\n  b:`))).toEqual({
    a: 'within_budget',
    b: 'different',
  })
})

describe('a bad config', () => {
  const FIRST_TABLE = `${SIDES}tables:\n  a: {left: {command: ${createNodeCommand("fs.writeFileSync('ran', '')")}}}\n`

  async function expectRejection(text, line, message) {
    const config = writeConfig(FIRST_TABLE + text, FILES)
    const error = await diffTables({ config }).catch((error) => error)
    expect(error).toMatchObject({ code: 'usage', file: config, place: `line ${line}` })
    expect(`${error.cause}; ${error.fix}`).toMatch(message)
    expect(existsSync(join(dirname(config), 'ran'))).toBe(false)
  }

  test.each([
    ['  b:\n    key: id\n    ignore-columns: v', 7, /"ignore-columns".*nearest valid key is "ignoreColumns"/],
    ['default: {}', 5, /nearest valid key is "defaults"/],
    ['  b:\n    left:\n      comand: [x]', 7, /nearest valid key is "command"/],
    ['  b:\n    memory: 1GB', 6, /no key "memory"/],
    ['defaults:\n  maskKey: x', 6, /no key "maskKey"/],
    ['  b:\n    key:', 6, /"key" has no value/],
    ['  b:\n    trim: yes', 6, /"trim" takes true or false/],
    ['  b:\n    onDup: ignore', 6, /one of "error", "match", "warn"/],
    ['  b:\n    floatPrecision: 40', 6, /from 0 to 22/],
    ['  b:\n    type:\n      v: string', 7, /"v" takes one of/],
    ['  b:\n    key:\n      - id\n      - [v]', 8, /an item of "key" takes text/],
    ['  b:\n    left: {command: psql -c x}', 6, /"command" takes a list/],
    ['  - b', 5, /correct the YAML/],
  ])('is rejected with its line, as an editor would: %j', async (text, line, message) => {
    await expectRejection(text, line, message)
    if (line > 5 || text[0] !== ' ') expect(isValidForEditors(parse(FIRST_TABLE + text))).toBe(false)
  })

  test.each([
    ['  a: {}', 5, /unique/],
    ['  b:\n    maxDiff: some', 6, /not a budget/],
    ['  b:\n    where: v ==', 6, /--where/],
    ['defaults:\n  mask: v\n  where: v = secret and', 7, /^--where \(masked\)/],
    ['  b:\n    accept: 12', 6, /not a fingerprint/],
    ['  b:\n    key: id\n    keyless: true', 5, /exclude each other/],
    ['  b:\n    left: {path: x, command: [y]}', 6, /not both/],
    ['  b:\n    left: {command: []}', 6, /a program/],
    ['  b:\n    left: {table}.csv', 6, /quotes/],
    ['  b:\n    ignoreColumns: *_at', 6, /no anchor for this alias/],
    ['  b:\n    left: ${VENN_TEST_UNSET}/b.csv', 6, /no variable "VENN_TEST_UNSET"/],
  ])('is rejected with its line: %j', expectRejection)

  test.each([
    ['', 'no tables'],
    ['tables: {a: }', 'line 1: the table "a" has no left side'],
    ['left: old\ntables: {}', 'no right side'],
  ])('%j is rejected', (yaml, message) => expect(runConfig(yaml)).rejects.toThrow(message))
})

describe('a command', () => {
  test('runs in the directory of the config, with the name of the table', async () => {
    const command = createNodeCommand('fs.createReadStream(process.argv[1]).pipe(process.stdout)', 'old/{table}.csv')
    const result = await runConfig(`left: {command: ${command}}\nright: new\n`, {
      'new/b.csv': BEFORE_CSV,
      "new/c'; drop.csv": BEFORE_CSV,
    })
    expect(getStatuses(result)).toEqual({ a: 'different', b: 'identical', "c'; drop": 'error' })
    expect(result.tables[2].error.cause).toContain('not passed to a command')
  })

  test('runs while those of other tables do', async () => {
    // Each command ends only once both have started.
    const script = `fs.writeFileSync(process.argv[1], ''); while (!fs.existsSync('a') || !fs.existsSync('b')); console.log(${JSON.stringify(AFTER_CSV)})`
    const result = await runConfig(
      `left: {command: ${createNodeCommand(script, '{table}')}}\nright: new\n`,
      {},
      { threads: 2 },
    )
    expect(result.verdict).toBe('identical')
  })
})

test('no part of a value is printed if a long message is cut', async () => {
  vi.stubEnv('TOKEN', 'z'.repeat(40))
  const command = createNodeCommand("console.error(process.argv[1], 'x '.repeat(290)); process.exit(1)", '${TOKEN}')
  expect((await runConfig(`left: {command: ${command}}\nright: new`)).tables[0].error.cause).toMatch(
    /code 1: … (x )+x$/,
  )
})

test('a value from the environment is never printed', async () => {
  vi.stubEnv('DIRECTORY', './hidden-directory/')
  vi.stubEnv('DSN', 'postgresql://user:hunter2@127.0.0.1/db')
  vi.stubEnv('LIMIT', '987')
  const script =
    "console.error('no login', process.argv[1], new URL(process.argv[1]).password, process.argv[2]); process.exit(3)"
  const yaml = `left: '\${DIRECTORY}{table}.csv'\nright: new/{table}.csv\ntables:
  a: {where: 'id < \${LIMIT}'}
  b: {key: missing}
  c: {left: {command: ${createNodeCommand(script, '${DSN}', '$${LITERAL}')}}, right: new/a.csv}`
  const result = await runConfig(yaml, { 'hidden-directory/a.csv': BEFORE_CSV, 'hidden-directory/b.csv': BEFORE_CSV })
  expect(result.tables).toMatchObject([
    { result: { changed: 1, where: ['id < ${LIMIT}'] } },
    { error: { file: expect.stringContaining('${DIRECTORY}') } },
    { error: { cause: expect.stringContaining('code 3: no login ${DSN} ${DSN} ${LITERAL}') } },
  ])
  for (const format of ['human', 'json', 'markdown', 'html', 'junit'])
    expect(formatResult(result, format)).not.toMatch(/hidden-directory|hunter2|\b987\b/)
  for (const badYaml of ['left: ${DIRECTORY}x\nright: new', 'defaults:\n  maxDiff: ${DSN}'])
    await expect(runConfig(badYaml)).rejects.toThrow(/\$\{(DIRECTORY|DSN)}/)
})
