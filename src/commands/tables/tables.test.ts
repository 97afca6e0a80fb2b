import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { generateTables, getExpectedCounts, writeTable } from '../../../fixtures/generate.ts'
import { writeLakeDataFile } from '../../../fixtures/lake/data.ts'
import { IcebergWriter } from '../../../fixtures/lake/iceberg.ts'
import { measureCliRun } from '../../../fixtures/peak-memory.ts'
import { startS3 } from '../../../fixtures/remote/s3.ts'
import { createScratchPath } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { AFTER_CSV, BEFORE_CSV, getStatuses, writeConfig } from '../../../fixtures/tables.ts'
import { diff, diffTables } from '../../index.ts'

const diffDirectories = (left, right, options) =>
  diffTables(writeScratchDirectory(left), writeScratchDirectory(right), options)

describe('two directories', () => {
  test('are paired by name, whatever the extension or case', async () => {
    const parquet = readFileSync(await copyQueryToFile('t.parquet', "FROM (VALUES (1, 'a'), (2, 'b')) t(id, v)"))
    const left = {
      'orders.csv.gz': gzipSync(BEFORE_CSV),
      'Items.CSV': BEFORE_CSV,
      'sales.fx.csv': BEFORE_CSV,
      '_migrations.csv': BEFORE_CSV,
      'README.md': '# data',
      _SUCCESS: '',
    }
    const right = {
      'orders/part-0.parquet': parquet,
      'items.snappy.parquet': parquet,
      'sales.fx/a.csv': AFTER_CSV,
      '_migrations.parquet/0.parquet': parquet,
    }
    const result = await diffDirectories(left, right)
    expect(getStatuses(result)).toEqual({
      _migrations: 'identical',
      Items: 'identical',
      orders: 'identical',
      'sales.fx': 'different',
    })
    expect(result).toMatchObject({ verdict: 'different', notices: [expect.stringMatching(/not a table: README.md$/)] })
  })

  test.each([
    [{ 'b.csv': BEFORE_CSV }, { 'b.csv': BEFORE_CSV }, 'identical', 'identical'],
    [{ 'b.csv': BEFORE_CSV }, { 'b.csv': `${BEFORE_CSV}3,c\n` }, 'within_budget', 'within_budget'],
    [{ 'b.csv': BEFORE_CSV }, { 'b.csv': AFTER_CSV }, 'different', 'different'],
    [{ 'b.csv': BEFORE_CSV }, {}, 'removed', 'different'],
    [{}, { 'b.csv': BEFORE_CSV }, 'added', 'different'],
    [{ 'b.csv': BEFORE_CSV }, { 'b.csv': 'id,v\n1\n' }, 'error', 'error'],
    [{ 'b.csv': BEFORE_CSV, 'b.tsv': BEFORE_CSV }, { 'b.csv': BEFORE_CSV }, 'error', 'error'],
  ])('%j against %j is %s, and the others go on', async (left, right, status, verdict) => {
    const others = { 'a.csv': BEFORE_CSV, 'c.csv': BEFORE_CSV }
    const result = await diffDirectories({ ...others, ...left }, { ...others, ...right }, { maxDiff: 'added=1' })
    expect([result.verdict, getStatuses(result)]).toEqual([verdict, { a: 'identical', b: status, c: 'identical' }])
    expect(result.tables[1].error !== null).toBe(status === 'error')
  })

  test('may both have one name in two formats', async () => {
    const result = await diffDirectories(
      { 'a.csv': BEFORE_CSV, 'a.txt': BEFORE_CSV },
      { 'a.csv': BEFORE_CSV, 'a.txt': AFTER_CSV },
    )
    expect(getStatuses(result)).toEqual({ 'a.csv': 'identical', 'a.txt': 'different' })
  })

  test.each([
    [{ 'README.md': '' }, {}, 'no tables'],
    [{ '_delta_log/0.json': '', 'a.csv': BEFORE_CSV }, {}, 'one lake table'],
    [{ 'a.csv': BEFORE_CSV }, { tables: 'b' }, 'no table "b"'],
    [{ 'a.csv': BEFORE_CSV, 'b.csv': BEFORE_CSV }, { output: createScratchPath('rows.csv') }, 'the same --output'],
    [{ 'a.csv': BEFORE_CSV }, { ignorecolumns: 'v' }, 'no option'],
  ])('%j with %j are rejected', async (files, options, message) => {
    await expect(diffDirectories(files, files, options)).rejects.toThrow(message)
  })

  test('a missing directory is an error, not a difference', async () => {
    await expect(diffTables(writeScratchDirectory({ 'a.csv': BEFORE_CSV }), createScratchPath('x'))).rejects.toThrow(
      'no such directory',
    )
  })

  test('a table that one side lacks can be accepted, for that name and side only', async () => {
    const [few, many] = [{ 'a.csv': BEFORE_CSV }, { 'a.csv': BEFORE_CSV, 'b.csv': BEFORE_CSV, 'c.csv': BEFORE_CSV }]
    const accept = (await diffDirectories(few, many)).tables[1].fingerprint
    expect(getStatuses(await diffDirectories(few, many, { accept }))).toMatchObject({ b: 'within_budget', c: 'added' })
    expect(getStatuses(await diffDirectories(many, few, { accept }))).toMatchObject({ b: 'removed' })
    expect(getStatuses(await diffDirectories(few, many, { accept, minRows: 1 }))).toMatchObject({ b: 'added' })
  })

  test('one fingerprint passes one table, though another has the same difference', async () => {
    const left = { 'a.csv': BEFORE_CSV, 'b.csv': BEFORE_CSV }
    const [oneChange, twoChanges] = [BEFORE_CSV, AFTER_CSV].map((text) => ({ 'a.csv': AFTER_CSV, 'b.csv': text }))
    const accept = (await diffDirectories(left, oneChange)).tables[0].fingerprint
    expect((await diffDirectories(left, oneChange, { accept })).verdict).toBe('within_budget')
    expect((await diffDirectories(left, twoChanges, { accept })).verdict).toBe('different')
    expect((await diffDirectories(left, twoChanges, { accept: [accept, accept] })).verdict).toBe('within_budget')
  })

  test("an export never replaces another table's input", async () => {
    const files = { 'a.csv': AFTER_CSV, 'a_diff.csv': BEFORE_CSV }
    const [left, right] = [writeScratchDirectory(files), writeScratchDirectory(files)]
    const config = writeConfig(
      JSON.stringify({ left: `${left}/{table}.csv`, right: `${right}/{table}.csv`, tables: { a: {}, a_diff: {} } }),
    )
    const output = join(right, '{table}_diff.csv')
    await expect(diffTables(left, right, { output })).rejects.toThrow('is an input')
    await expect(diffTables({ config, output })).rejects.toThrow('is an input')
    expect(readFileSync(join(right, 'a_diff.csv'), 'utf8')).toBe(BEFORE_CSV)
  })

  test('each table has its own export and labels', async () => {
    const directory = writeScratchDirectory({})
    const options = { output: join(directory, '{table}/rows.csv'), leftLabel: 'old {table}' }
    const { tables } = await diffDirectories(
      { 'a.csv': BEFORE_CSV, 'b.csv': BEFORE_CSV },
      { 'a.csv': AFTER_CSV, 'b.csv': AFTER_CSV },
      options,
    )
    expect(tables.map(({ result }) => result.comparison.left.label)).toEqual(['old a', 'old b'])
    expect(readdirSync(directory).sort()).toEqual(['a', 'b'])
  })

  test('may be prefixes on S3, with lake tables among them', async () => {
    const s3 = await startS3(createScratchPath('s3'))
    onTestFinished(s3.close)
    onTestFinished(vi.unstubAllEnvs)
    for (const [name, value] of Object.entries(s3.env)) vi.stubEnv(name, value)
    // s3rver lists a subdirectory only if a file is directly in it.
    const lake = writeScratchDirectory({ 'c/.keep': '', 'a/part-0.csv': AFTER_CSV, 'b.csv': BEFORE_CSV })
    const table = new IcebergWriter(join(lake, 'c'), [{ id: 1, name: 'id', type: 'long' }])
    table.commit([await writeLakeDataFile(table.root, 'FROM range(3) t(id)', '{id: 1}')])
    table.writeMetadata()
    const right = await s3.upload(lake, 'copy')
    const left = writeScratchDirectory({
      'a.csv': BEFORE_CSV,
      'b.csv': BEFORE_CSV,
      'c.csv': 'id\n0\n1\n2\n',
      'd.csv': BEFORE_CSV,
    })
    expect(getStatuses(await diffTables(left, right))).toEqual({
      a: 'different',
      b: 'identical',
      c: 'identical',
      d: 'removed',
    })
    const config = writeConfig(
      JSON.stringify({ left: `${left}/{table}.csv`, right: `${right}/{table}`, tables: { a: {}, c: {}, d: {} } }),
    )
    expect(getStatuses(await diffTables({ config }))).toEqual({ a: 'different', c: 'identical', d: 'removed' })
    s3.injectFailure = ({ path }) => (path.endsWith('/d') ? { status: 403 } : undefined)
    expect(getStatuses(await diffTables({ config })).d).toBe('error')
  })
})

describe('a default', () => {
  const WIDE = 'id,total,etl_job,day\n1,5.00,x,01/02/26\n2,6.00,x,01/02/26\n'
  const left = { 'narrow.csv': BEFORE_CSV, 'wide.csv': WIDE }
  const right = { 'narrow.csv': AFTER_CSV, 'wide.csv': WIDE.replace('5.00', '5.01') }

  test.each([
    [(name) => ({ ignoreColumns: `${name}*` }), 'identical'],
    [(name) => ({ tolerance: `${name}=0.01` }), 'identical'],
    [(name) => ({ maxDiff: `column:${name}=1` }), 'within_budget'],
    [(name) => ({ where: `${name} > 5.5` }), 'identical'],
    [(name) => ({ type: { [name]: 'text' } }), 'different'],
    [(name) => ({ rename: { [name]: name } }), 'different'],
    [(name) => ({ mask: name }), 'different'],
    [(name) => ({ by: name }), 'different'],
    [(name) => ({ key: name }), 'different'],
    [(name) => ({ columns: name }), 'different'],
    [(name) => ({ left: { timestampFormat: `${name}=%m/%d/%y` } }), 'different'],
  ])('applies where its column exists, and must exist somewhere: %s', async (createOptions, status) => {
    const result = await diffDirectories(left, right, createOptions('total'))
    expect(getStatuses(result)).toEqual({ narrow: 'different', wide: status })
    expect(result.tables[0].result).toMatchObject({ changed: 1, comparison: { options: {} } })
    await expect(diffDirectories(left, right, createOptions('totl'))).rejects.toThrow(/"totl\*?".* in any table/)
  })

  test('is dropped alone, and only once a late column cannot match it', async () => {
    const createLines = (secret) =>
      `${Array.from({ length: 80_000 }, (_, id) => `{"id":${id},"v":"a"}\n`).join('')}{"id":-1,"ssn":"${secret}"}\n`
    const options = { key: 'id', mask: ['total', 'ssn'] }
    const result = await diffDirectories(
      { ...left, 'late.ndjson': createLines('old-secret') },
      { ...right, 'late.ndjson': createLines('new-secret') },
      options,
    )
    expect(result.tables[0].result).toMatchObject({ changed: 1, comparison: { options: { mask: ['ssn'] } } })
    expect(JSON.stringify(result)).not.toMatch(/secret|5\.01/)
  })

  test.each([undefined, 'wide'])(
    'that is a mistyped mask shows and leaves no value, with the selection %s',
    async (tables) => {
      const directory = writeScratchDirectory({})
      const options = { mask: 'totla', output: join(directory, '{table}.csv'), tables }
      await expect(diffDirectories(left, right, options)).rejects.toThrow('"totla" for --mask in any table')
      expect(readdirSync(directory)).toEqual([])
    },
  )

  test('that is a mask still hides a first line that may be a row', async () => {
    const [before, after] = ['old', 'new'].map((name) => ({ ...left, 'bare.csv': `1,${name}@example.com\n2,b\n` }))
    expect(JSON.stringify(await diffDirectories(before, after, { mask: 'total' }))).not.toContain('example.com')
  })

  test('may be meant for a table that was not compared, unless it is a mask', async () => {
    const narrowOnly = { 'narrow.csv': BEFORE_CSV }
    expect((await diffDirectories(left, narrowOnly, { ignoreColumns: 'etl_*' })).notices).toEqual([
      expect.stringContaining('etl_*'),
    ])
    expect((await diffDirectories(left, right, { mask: 'total', tables: 'narrow' })).notices).toEqual([
      expect.stringContaining('total'),
    ])
    await expect(diffDirectories(left, narrowOnly, { mask: 'total' })).rejects.toThrow('in any table')
  })
})

describe('side by side', () => {
  async function writeTables(rowCounts) {
    const [files, expected] = [{ left: {}, right: {} }, []]
    for (const [index, rowCount] of rowCounts.entries()) {
      const tables = generateTables(index, rowCount)
      files.left[`t${index}.parquet`] = readFileSync(await writeTable(tables.left, 'parquet'))
      files.right[`t${index}.csv`] = readFileSync(await writeTable(tables.right, 'csv'))
      expected.push({ result: getExpectedCounts(tables.expectedDiff) })
    }
    return { left: writeScratchDirectory(files.left), right: writeScratchDirectory(files.right), expected }
  }

  test.each([1, 2, 4])('every table has the result that it has alone, on %i threads', async (threads) => {
    const { left, right, expected } = await writeTables([300, 20, 900, 40, 500, 100, 700])
    const progressTables = []
    const { tables } = await diffTables(left, right, {
      key: 'id',
      threads,
      onProgress: ({ table }) => progressTables.push(table),
    })
    expect(tables).toMatchObject(expected)
    for (const { name, result } of tables)
      expect(result).toEqual(await diff(`${left}/${name}.parquet`, `${right}/${name}.csv`, { key: 'id' }))
    expect(new Set(progressTables)).toEqual(new Set(tables.map(({ name }) => name)))
  })

  test('a large table gets every thread, and the run stays within --memory', async () => {
    const [left, right] = await Promise.all(
      [0, 1].map(async (change) => {
        const large = readFileSync(
          await copyQueryToFile('t.parquet', `SELECT id, hash(id + ${change}) AS v FROM range(2000000) t(id)`),
        )
        return writeScratchDirectory({
          'a.csv': BEFORE_CSV,
          'b.parquet': large,
          'c.csv': BEFORE_CSV,
          'd.parquet': large,
          'e.parquet': large,
          'f.csv': BEFORE_CSV,
        })
      }),
    )
    const threadCounts = {}
    const onFinish = ({ table, threads }) => Object.assign(threadCounts, { [table]: threads })
    const { tables } = await diffTables(left, right, { key: 'id', threads: 2, onFinish })
    expect(tables.map(({ result }) => result.changed)).toEqual([0, 2e6, 0, 2e6, 2e6, 0])
    expect(threadCounts).toEqual({ a: 1, b: 2, c: 1, d: 2, e: 2, f: 1 })
    if (process.platform !== 'win32')
      expect(measureCliRun('tables', left, right, '--threads', '2', '--memory', '350MB').peakMb).toBeLessThanOrEqual(
        350,
      )
  })

  test('an abort rejects the run, and is no error of a table', async () => {
    const { left, right } = await writeTables([50, 50, 50])
    const [controller, reason] = [new AbortController(), new Error('aborted by the test')]
    await expect(
      diffTables(left, right, { signal: controller.signal, onProgress: () => controller.abort(reason) }),
    ).rejects.toBe(reason)
  })
})

test('--save-config writes a config that repeats the run, and replaces no file', async () => {
  const files = { 'a.csv': BEFORE_CSV, '2026.csv': `\${x} id,v\n1,1\n`, 'log.csv': 'v,w\n1,1\n1,1\n' }
  const directory = dirname(writeConfig('', { 'config/.keep': '' }))
  const [left, right] = [
    writeScratchDirectory(files),
    writeScratchDirectory({ ...files, 'a.csv': AFTER_CSV, 'new.csv': AFTER_CSV }),
  ]
  const saveConfig = join(directory, 'config/saved.yaml')
  const result = await diffTables(left, right, { saveConfig, maxDiff: ['changed=1'], right: { null: 'NULL' } })
  expect(readFileSync(saveConfig, 'utf8')).toMatch(/ {2}a:\n {4}key: id\n {2}log:\n {4}keyless: true\n/)
  const summarize = ({ tables }) =>
    tables.map(({ name, status, result }) => [name, status, result?.key, result?.comparison.options])
  expect(summarize(await diffTables({ config: saveConfig }))).toEqual(summarize(result))
  await expect(diffTables(left, right, { saveConfig })).rejects.toThrow('would replace')
})
