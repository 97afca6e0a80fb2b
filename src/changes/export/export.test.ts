import { spawnSync } from 'node:child_process'
import { closeSync, existsSync, openSync, readFileSync } from 'node:fs'
import * as arrow from 'apache-arrow'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'
import { generateTables, getExpectedCounts, writeTable } from '../../../fixtures/generate.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { TUNING_PRESETS } from '../../../fixtures/tunings.ts'
import { diff, differingRows } from '../../index.ts'

const generated = generateTables(4, 2000)
const [left, right] = await Promise.all([generated.left, generated.right].map((rows) => writeTable(rows, 'parquet')))
const { added, removed, changed } = getExpectedCounts(generated.expectedDiff)

/** Returns the exported rows of `side` that are not in `input`, and checks that the column types are equal. */
async function findRowsMissingFromInput(output, side, input) {
  const columns = (await queryDuckDb(`DESCRIBE FROM '${input}'`)).filter(([name]) => name !== 'id')
  const sideColumns = columns.map(([name]) => `"${side}_${name}"`)
  const selectSide = `SELECT id::INT, ${sideColumns} FROM '${output}' WHERE status != '${side === 'left' ? 'added' : 'removed'}'`
  const getColumnTypes = async (select) => (await queryDuckDb(`DESCRIBE ${select}`)).slice(1).map(([, type]) => type)
  expect(await getColumnTypes(selectSide)).toEqual(await getColumnTypes(`FROM '${input}'`))
  return queryDuckDb(`${selectSide} EXCEPT FROM '${input}'`)
}

describe.each(Object.entries(TUNING_PRESETS))('on %s', (_, tuning) => {
  test.each(['parquet', 'csv', 'ndjson'])('DuckDB reads back every differing row from %s', async (format) => {
    const output = createScratchPath(`rows.${format}`)
    await runDiff({ left, right }, { key: 'id', output }, tuning)
    const source = {
      parquet: `'${output}'`,
      csv: `read_csv('${output}', all_varchar = true, allow_quoted_nulls = false, delim = ',', quote = '"', escape = '"')`,
      ndjson: `read_ndjson('${output}')`,
    }[format]
    expect(await queryDuckDb(`SELECT status, count(*)::INT FROM ${source} GROUP BY 1 ORDER BY 1`)).toEqual(
      Object.entries({ added, changed, removed }),
    )
    const names = format === 'csv' ? 'changed_columns' : "array_to_string(changed_columns, ',')"
    const rows = await queryDuckDb(`SELECT id::VARCHAR, ${names} FROM ${source} WHERE status = 'changed'`)
    expect(new Map(rows.map(([id, columns]) => [id, columns.split(',')]))).toEqual(generated.expectedDiff.changed)
    if (format === 'parquet')
      expect([
        await findRowsMissingFromInput(output, 'left', left),
        await findRowsMissingFromInput(output, 'right', right),
      ]).toEqual([[], []])
  })
})

test('a Parquet export preserves the values of every type', async () => {
  const input = await copyQueryToFile(
    'every-type.parquet',
    `${readFileSync('fixtures/baseline/every-type.sql', 'utf8')}\n`,
  )
  const output = createScratchPath('rows.parquet')
  await diff(await copyQueryToFile('none.parquet', `FROM '${input}' LIMIT 0`), input, { key: 'id', output })
  expect([
    await findRowsMissingFromInput(output, 'right', input),
    await queryDuckDb(`SELECT count(*)::INT FROM '${output}'`),
  ]).toEqual([[], [[3]]])
})

test('the library yields the same rows, with each value as exact text', async () => {
  const sides = [await writeTable(generated.left, 'csv'), await writeTable(generated.right, 'csv')]
  const rowsById = [generated.left, generated.right].map((rows) => new Map(rows.map(([id, ...cells]) => [id, cells])))
  const counts = { added: 0, removed: 0, changed: 0 }
  for await (const row of differingRows(...sides, { key: 'id' })) {
    counts[row.status]++
    expect([row.left, row.right].map((cells) => (cells ? Object.values(cells) : undefined))).toEqual(
      rowsById.map((rows) => rows.get(row.key.id)),
    )
    expect(row.changed_columns).toEqual(generated.expectedDiff.changed.get(row.key.id) ?? [])
  }
  expect(counts).toEqual({ added, removed, changed })
})

async function exportLines(format, before, after, options = { key: 'id' }) {
  const output = createScratchPath(`rows.${format}`)
  await diff(before, after, { ...options, output })
  const [header, ...lines] = readFileSync(output, 'utf8').split('\n').slice(0, -1)
  return format === 'csv' ? [header, ...lines.sort()] : [header, ...lines].sort()
}

test('no field of a CSV starts a formula, and numbers stay numbers', async () => {
  const cells = ['=1+1', '+44', '-5', '-1.5e3', '@sum', '-2+3', '" =x"', '"\tx"']
  expect(
    await exportLines(
      'csv',
      writeScratchCsv('=id,status'),
      writeScratchCsv('=id,status', ...cells.map((cell, id) => `${id},${cell}`)),
      {
        key: '=id',
      },
    ),
  ).toEqual([
    "status,'=id,changed_columns,left_status,right_status",
    ...["'=1+1", "'+44", '-5', '-1.5e3', "'@sum", "'-2+3", "' =x", '"\'\tx"'].map(
      (cell, id) => `added,${id},,,${cell}`,
    ),
  ])
})

test('any text round-trips through CSV and NDJSON', async () => {
  const unit = fc.constantFrom(...'aaaaaaZZ009 ,;"\\\n\t\x7fé😀')
  const texts = await fc.sample(fc.option(fc.string({ unit, maxLength: 40, size: 'max' })), { numRuns: 3000 })
  const rows = texts.map((v, id) => ({ id, v }))
  const [csv, ndjson] = [createScratchPath('rows.csv'), createScratchPath('rows.ndjson')]
  const input = await copyQueryToFile(
    'texts.parquet',
    `FROM '${writeScratchFile('texts.ndjson', rows.map((row) => JSON.stringify(row)).join('\n'))}'`,
  )
  const emptyInput = await copyQueryToFile('none.parquet', `FROM '${input}' LIMIT 0`)
  for (const output of [csv, ndjson]) await diff(emptyInput, input, { key: 'id', output })
  const readTexts = async (source) => (await queryDuckDb(`SELECT right_v FROM ${source} ORDER BY id`)).flat()
  expect(await readTexts(`'${ndjson}'`)).toEqual(texts)
  expect(await readTexts(`read_csv('${csv}', allow_quoted_nulls = false)`)).toEqual(
    texts.map((text) => (text?.[0] === '\t' ? `'${text}` : text)),
  )
})

test('an NDJSON export preserves JSON types, and is valid JSON even where a float is not finite', async () => {
  const before = writeScratchFile('before.ndjson', '{"status":"a","v":"1"}\n{"status":"b","v":[9007199254740993]}\n')
  const after = await copyQueryToFile('after.parquet', "SELECT 'a' AS status, 'nan'::DOUBLE AS v")
  expect(await exportLines('ndjson', before, after, { key: 'status' })).toEqual([
    '{"status_":"changed","status":"a","changed_columns":["v"],"left_v":"1","right_v":"NaN"}',
    '{"status_":"removed","status":"b","changed_columns":[],"left_v":[9007199254740993],"right_v":null}',
  ])
})

test.each([{ keyless: true }, { key: 'id', onDup: 'match' }])(
  'every duplicate of a row is exported, with %j',
  async (options) => {
    const lines = await exportLines(
      'csv',
      writeScratchCsv('id,v', '1,a', '1,a', '1,a', '1,b', '1,c'),
      writeScratchCsv('id,v', '1,a', '2,d', '2,d'),
      options,
    )
    expect(lines.slice(1).map((line) => line.replace(/,+/g, ' ').trim())).toEqual([
      'added 2 d',
      'added 2 d',
      'removed 1 a',
      'removed 1 a',
      'removed 1 b',
      'removed 1 c',
    ])
  },
)

test('cells within their tolerance are not changes', async () => {
  const lines = await exportLines(
    'csv',
    writeScratchCsv('id,a,b', '1,1,x', '2,1,x'),
    writeScratchCsv('id,a,b', '1,1.5,y', '2,1.5,x'),
    {
      key: 'id',
      tolerance: 1,
    },
  )
  expect(lines.slice(1)).toEqual(['changed,1,b,1,1.5,x,y'])
})

test('keys of two types, and bytes that are not UTF-8, still produce a file that DuckDB reads', async () => {
  const output = createScratchPath('rows.parquet')
  await diff(
    await copyQueryToFile('before.parquet', "SELECT 1 AS id, 'a' AS v"),
    writeScratchFile('after.csv', Buffer.from('id,v\n1,\xe9\nx,b\n', 'latin1')),
    { key: 'id', output },
  )
  expect(await queryDuckDb(`SELECT id, right_v FROM '${output}' ORDER BY 1`)).toEqual([
    ['1', '\\xe9'],
    ['x', 'b'],
  ])
})

test('an export never replaces an input, and a failed run writes none', async () => {
  const [input, output] = [writeScratchCsv('id', '1'), createScratchPath('rows.csv')]
  await expect(diff(input, input, { key: 'id', output: input })).rejects.toThrow(/is an input/)
  const directory = writeScratchDirectory({ 'a.csv': 'id\n1\n' })
  await expect(diff(directory, input, { key: 'id', output: `${directory}/new.csv` })).rejects.toThrow(
    /inside an input directory/,
  )
  const stdin = openSync(input, 'r')
  const child = spawnSync(process.execPath, ['dist/venn.cjs', '-', directory, '--output', input], {
    stdio: [stdin],
  })
  closeSync(stdin)
  expect(child.status).toBe(2)
  await expect(diff(input, input, { key: 'id', output: 'rows.xlsx' })).rejects.toThrow(/no format/)
  await expect(diff(input, writeScratchCsv('id', '1', '1'), { key: 'id', output })).rejects.toThrow(/duplicate/)
  expect([existsSync(output), readFileSync(input, 'utf8')]).toEqual([false, 'id\n1\n'])
})

test('unsigned numbers and empty structs inside other values are exported', async () => {
  const fields = [new arrow.Field('n', new arrow.Uint32()), new arrow.Field('nothing', new arrow.Struct([]))]
  const children = [
    arrow.makeData({ type: fields[0].type, data: Uint32Array.of(4e9) }),
    arrow.makeData({ type: fields[1].type, length: 1, children: [] }),
  ]
  const v = arrow.makeVector(arrow.makeData({ type: new arrow.Struct(fields), length: 1, children }))
  const table = new arrow.Table({ id: arrow.makeVector(Int32Array.of(1)), v })
  const output = createScratchPath('rows.parquet')
  await diff(table, writeScratchCsv('id,v'), { key: 'id', output })
  expect(await queryDuckDb(`SELECT left_v.n, left_v.nothing FROM '${output}'`)).toEqual([[4e9, '{}']])
})

test('text inside a struct that is not UTF-8 is exported with byte escapes', async () => {
  const text = arrow.makeData({ type: new arrow.Utf8(), valueOffsets: Int32Array.of(0, 1), data: Buffer.of(0xff) })
  const v = arrow.makeData({ type: new arrow.Struct([new arrow.Field('s', text.type)]), length: 1, children: [text] })
  const output = createScratchPath('rows.parquet')
  await diff(new arrow.Table({ v: arrow.makeVector(v) }), writeScratchCsv('v'), { keyless: true, output })
  expect(await queryDuckDb(`SELECT left_v.s FROM '${output}'`)).toEqual([['\\xff']])
})

test('a Parquet export rejects a map with a NULL key', async () => {
  const createInt32Data = (value) => arrow.vectorFromArray([value], new arrow.Int32()).data[0]
  const type = new arrow.Struct(['key', 'value'].map((name) => new arrow.Field(name, new arrow.Int32(), true)))
  const child = arrow.makeData({ type, length: 1, children: [createInt32Data(null), createInt32Data(1)] })
  const v = arrow.makeData({
    type: new arrow.Map_(new arrow.Field('entries', type)),
    valueOffsets: Int32Array.of(0, 1),
    child,
  })
  const diffPromise = diff(new arrow.Table({ v: arrow.makeVector(v) }), writeScratchCsv('v'), {
    keyless: true,
    output: createScratchPath('rows.parquet'),
  })
  await expect(diffPromise).rejects.toThrow('cannot be exported')
})
