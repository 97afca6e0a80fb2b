import { gzipSync } from 'node:zlib'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { readTable } from '../../../fixtures/read-table.ts'
import { writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { MAX_COLUMN_COUNT, MAX_FIELD_BYTES } from '../../api/limits.ts'
import { diff, diffSchemas } from '../../index.ts'
import { MAX_NESTING_DEPTH } from '../../kernel/assembly/constants.ts'

const writeNdjson = (...lines) => writeScratchFile('table.ndjson', `${lines.join('\n')}\n`)
const writeColumn = (cells) => writeNdjson(...cells.map((cell, id) => `{"id":${id},"v":${cell}}`))
const getChangedIds = ({ changed_examples }) => changed_examples.map(({ key }) => Number(key.id))

test('the tokenizer agrees with JSON.parse at every split size', async () => {
  const names = ['a', 'é"', 'a name that is longer than sixteen bytes']
  const row = fc.dictionary(
    fc.constantFrom(...names),
    fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.string({ unit: 'binary' })),
  )
  const style = fc.record({
    newline: fc.constantFrom('\n', '\r\n', '\n \n'),
    hasFinalNewline: fc.boolean(),
    bom: fc.constantFrom('', '\ufeff'),
  })
  await fc.assert(
    fc.property(fc.array(row), style, fc.integer({ min: 1, max: 300 }), async (generatedRows, style, splitBytes) => {
      const rows = [Object.fromEntries(names.map((name) => [name, 0])), ...generatedRows]
      const formatMembers = (record) =>
        Object.entries(record).map(([name, value]) => `${JSON.stringify(name)} :\t${JSON.stringify(value)}`)
      const text = rows.map((record, index) =>
        index % 2 ? ` { ${formatMembers(record).join(' , ')} } ` : JSON.stringify(record),
      )
      const path = writeScratchFile(
        'table.jsonl',
        style.bom + text.join(style.newline) + (style.hasFinalNewline ? style.newline : ''),
      )
      const formatValue = (value) => (value === null || typeof value === 'string' ? value : JSON.stringify(value))
      const expected = rows.map((record) => names.map((name) => formatValue(record[name] ?? null)))
      expect(await readTable(path, { splitBytes })).toEqual({
        names,
        rows: expected,
        selectedRows: expected.filter((_, index) => index % 3 === 0),
      })
    }),
  )
})

test('a line is accepted if and only if JSON.parse accepts it', async () => {
  const tokenArbitrary = fc.constantFrom(
    ...'{}[],:" -.eE+01\\u\t',
    'true',
    'null',
    'fals',
    'false',
    '"a"',
    '"a":',
    '12',
    '\\n',
    '00e9',
  )
  const value = fc.oneof(
    fc.array(tokenArbitrary, { maxLength: 7 }).map((tokens) => tokens.join('')),
    fc
      .tuple(fc.json({ maxDepth: 2 }), fc.nat(), tokenArbitrary)
      .map(
        ([json, index, token]) => json.slice(0, index % json.length) + token + json.slice((index % json.length) + 1),
      ),
  )
  await fc.assert(
    fc.property(value, async (text) => {
      const line = `{"v":${text}}`
      const isSuccessful = async (action) =>
        Promise.resolve()
          .then(action)
          .then(
            () => true,
            () => false,
          )
      expect(await isSuccessful(() => readTable(writeNdjson(line)))).toBe(await isSuccessful(() => JSON.parse(line)))
    }),
    { numRuns: 3000 },
  )
})

test('sparse rows are read individually, at any line length', async () => {
  const texts = Array.from({ length: 40_000 }, (_, id) => (id === 30_000 ? 'x'.repeat(900_000) : `row ${id}`))
  const { selectedRows } = await readTable(writeNdjson(...texts.map((v) => JSON.stringify({ v }))), {}, 5000)
  expect(selectedRows).toEqual(texts.filter((_, id) => id % 5000 === 0).map((text) => [text]))
})

describe('values', () => {
  test.each([
    [
      'values of different JSON types differ',
      ['1', 'true', '""', '[1]'],
      ['"1"', '"true"', 'null', '"[1]"'],
      [0, 1, 2, 3],
    ],
    [
      'numbers are compared exactly',
      ['1e2', '0.1', 'NaN', '-Infinity'],
      ['100.0', '0.10000000000000001', 'NaN', 'Infinity'],
      [1, 3],
    ],
    ['strings of digits are text', ['"1"'], ['"1.0"'], [0]],
    ['strings may be timestamps', ['"2026-01-01"'], ['"2026-01-01T01:00+01"'], []],
    ['strings are not timestamps if one does not parse', ['"2026-01-01"', '"x"'], ['"2026-01-01T00:00"', '"x"'], [0]],
    ['escapes are decoded', ['"\\u0041\\/"', '"\\ud800"'], ['"A/"', '"\\ud801"'], [1]],
    ['a missing member is null', ['{"a":{"b":null}}', '{}'], ['{"a":{}}', 'null'], [1]],
  ])('%s', async (_, left, right, expectedIds) => {
    const sides = { left: writeColumn(left), right: writeColumn(right) }
    for (const splitBytes of [1, 1000])
      expect(getChangedIds(await runDiff(sides, { key: 'id' }, { splitBytes }))).toEqual(expectedIds)
  })

  test.each([
    ['numbers', ['1', '2', 'null'], ['1.0', 'x', 'NA'], [1]],
    ['strings', ['"1"', '"2"', '""'], ['1.0', '2', ''], [0, 2]],
    ['booleans', ['true', 'false'], ['t', '0'], []],
    ['timestamps', ['"2026-01-31T00:00:00Z"'], ['31/01/2026'], []],
    ['containers', ['[1,2]', '{"a":1}'], ['"[1, 2.0]"', '"{""a"": 2}"'], [1]],
    ['mixed types', ['1', '"n/a"', '"2"'], ['1.0', 'n/a', '2'], [2]],
    ['only nulls', ['null', 'null'], ['', '1'], [1]],
  ])('compared with CSV, %s', async (_, json, cells, expectedIds) => {
    const files = [writeColumn(json), writeScratchCsv('id,v', ...cells.map((cell, id) => `${id},${cell}`))]
    expect(getChangedIds(await diff(files[0], files[1], { key: 'id' }))).toEqual(expectedIds)
    expect(getChangedIds(await diff(files[1], files[0], { key: 'id' }))).toEqual(expectedIds)
  })

  test.each([
    ['"12.50"', '12.5', 0],
    ['0.1', '0.1::FLOAT', 0],
    ['1', "'1'", 1],
    ['"\\\\x00ff"', "'\\x00\\xFF'::BLOB", 0],
    ['{"a":1}', `'{"a": 1.0}'`, 0],
    ['"{\\"a\\":1}"', `'{"a": 1}'::JSON`, 0],
    ['"[1]"', '[1]', 0],
    ['"1"', `'1'::JSON`, 1],
  ])('%s compared with the declared %s changes %i', async (json, sql, changedCount) => {
    const table = await copyQueryToFile('table.parquet', `SELECT 0 AS id, ${sql} AS v`)
    expect(await diff(writeColumn([json]), table, { key: 'id' })).toMatchObject({ changed: changedCount })
  })
})

describe('columns', () => {
  const leadingLines = Array.from({ length: 300 }, (_, id) => `{"id":${id}}`)
  const tuning = { splitBytes: 64, workerCount: 2 }

  test('a field on the last line is compared', async () => {
    const [left, right] = ['a', 'b'].map((flag) => writeNdjson(...leadingLines, `{"flag":"${flag}","id":-1}`))
    expect(await runDiff({ left, right }, { key: 'id' }, tuning)).toMatchObject({
      unchanged: 300,
      column_changes: { flag: 1 },
    })
  })

  test('a key column may first appear on the last line', async () => {
    const path = writeNdjson(...leadingLines, '{"id":0,"part":1}')
    expect(await runDiff({ left: path, right: path }, { key: ['id', 'part'] }, tuning)).toMatchObject({
      unchanged: 301,
    })
    await expect(runDiff({ left: path, right: path }, { key: 'prat' }, tuning)).rejects.toThrow(/no key column "prat"/)
  })

  test('diffSchemas discovers a field on the last line of a compressed file', async () => {
    const text = `${'{"id":1}\n'.repeat(1e6)}{"late":1}`
    const { schema } = await diffSchemas(
      writeScratchCsv('id', '1'),
      writeScratchFile('table.ndjson.gz', gzipSync(text)),
    )
    expect(schema.added_columns).toEqual(['late'])
  })

  test('a column that NDJSON lacks counts only if it has a value', async () => {
    const { schema } = await diff(writeScratchCsv('id,none,some', '1,,', '2,,x'), writeNdjson('{"id":1}', '{"id":2}'), {
      key: 'id',
    })
    expect(schema).toMatchObject({
      removed_columns: ['some'],
      notes: [expect.stringContaining('"none" is NULL in every row')],
    })
  })

  test('an empty array is an empty table', async () => {
    expect(await diff([], [{ id: 1, v: 2 }], { key: 'id' })).toMatchObject({ added: 1, schema: { equal: true } })
    expect(await diff([], [], { key: 'id' })).toMatchObject({ equal: true })
  })

  test('objects equal the file that holds their values', async () => {
    const table = await copyQueryToFile(
      'table.parquet',
      "SELECT 9007199254740993 AS id, TIMESTAMP '2026-01-31' AS t, 'nan'::DOUBLE AS n, 'a'::BLOB AS b",
    )
    const rows = [{ id: 9007199254740993n, t: new Date('2026-01-31'), n: Number.NaN, b: Buffer.from('a') }]
    expect(await diff(rows, table, { key: 'id' })).toMatchObject({ equal: true })
  })
})

describe('limits and errors', () => {
  test.each([
    [['{"a":1}', '', '{"a":'], /line 3: the line is not valid JSON/],
    [['{', '"a": 1', '}'], /line 1: the line is not valid JSON/],
    [['{"a":1}{"a":2}'], /line 1: the line is not valid JSON/],
    [['{"a":1}', '[1]'], /line 2: the line is not a JSON object/],
  ])('%j', async (lines, message) => {
    await expect(readTable(writeNdjson(...lines))).rejects.toThrow(message)
  })

  test('an empty or UTF-16 file is rejected', async () => {
    await expect(readTable(writeScratchFile('table.ndjson', ''))).rejects.toThrow(/empty/)
    await expect(readTable(writeScratchFile('table.ndjson', Buffer.from('{"a":1}', 'utf16le')))).rejects.toThrow(
      /not UTF-8/,
    )
  })

  test.each([
    ['depth', MAX_NESTING_DEPTH, (depth) => `{"v":${'['.repeat(depth)}${']'.repeat(depth)}}`],
    ['fields', MAX_COLUMN_COUNT, (count) => `{${Array.from({ length: count }, (_, index) => `"c${index}":1`)}}`],
    ['line length', MAX_FIELD_BYTES, (length) => `{"v":"${'x'.repeat(length - 8)}"}`],
  ])(
    '%s may reach its limit, and no more',
    async (_, limit, createLine) => {
      const path = writeNdjson(createLine(limit))
      expect(await diff(path, path, { keyless: true })).toMatchObject({ unchanged: 1 })
      await expect(diffSchemas(writeNdjson(createLine(limit + 1)), path)).rejects.toThrow(/the limit of/)
    },
    30_000,
  )
})

describe('a string is not coerced', () => {
  const diffChangedIds = async (left, right) => getChangedIds(await diff(left, right, { key: 'id' }))

  test('in a column with objects, compared with a declared string', async () => {
    const rows = `VALUES (0, '1.10'), (1, '{"a": 1.0}'), (2, NULL), (3, 'null'), (4, '2')`
    const parquetPath = await copyQueryToFile('table.parquet', `FROM (${rows}) t(id, v)`)
    expect(await diffChangedIds(parquetPath, writeColumn(['"1.1"', '{"a":1}', '""', 'null', '"2"']))).toEqual([0, 2, 3])
  })

  test('in a column with numbers, compared with CSV', async () => {
    const text = writeScratchCsv('id,v', '0,a', '1,2.0', '2,1.1', '3,', '4,b')
    expect(await diffChangedIds(writeColumn(['"\\"a\\""', '2', '"1.10"', '""', '"b"']), text)).toEqual([0, 2, 3])
  })

  test('to NULL, in a column with dates or compared with a declared number', async () => {
    const nulls = writeColumn(['"2026-01-01"', 'null', 'null', 'null'])
    expect(await diffChangedIds(writeColumn(['"2026-01-01"', '"NA"', '""', '"null"']), nulls)).toEqual([1, 2, 3])
    const parquetPath = await copyQueryToFile(
      'table.parquet',
      'SELECT range AS id, { a: NULL::INT } AS v FROM range(3)',
    )
    expect(await diffChangedIds(parquetPath, writeColumn(['{"a":"NA"}', '{"a":""}', '{"a":null}']))).toEqual([0, 1])
  })
})

test.each([Buffer.from('{"id":1}\n{"id":2,"\xe9":1}', 'latin1'), '{"id":1}\n{"id":2,"\\ud800":1}'])(
  'a name that is not Unicode is rejected',
  async (content) => {
    const path = writeScratchFile('table.ndjson', content)
    await expect(diff(path, path, { key: 'id' })).rejects.toThrow('line 2: the text is not UTF-8')
  },
)

test('a blank name does not depend on where it first appears, and lines can be skipped', async () => {
  const lines = ['{"id":1,"":1}', '{"id":2,"b":1}']
  const options = { key: 'id', right: { skipRows: 1 } }
  expect((await diff(writeNdjson(...lines), writeNdjson('title', ...lines.toReversed()), options)).equal).toBe(true)
})

test('two empty arrays are equal with no key', async () => {
  expect((await diff([], [], { keyless: true })).equal).toBe(true)
})
