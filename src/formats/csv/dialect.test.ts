import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import * as fc from 'fast-check'
import Papa from 'papaparse'
import { expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { readTable } from '../../../fixtures/read-table.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { diff, diffBaseline, diffSchemas, snapshot } from '../../index.ts'

const referenceFile = writeScratchCsv('id,name,note', '1,"a, b",', '2,"say ""hi""",x')

test.each([
  ['a sep= line', ['sep=:', 'id:name:note', '1:a, b:', '2:say "hi":x'], {}],
  ['title rows', ['Orders; "all', '', 'id,name,note', '1,"a, b",', '2,say "hi",x'], {}],
  ['a space after each delimiter', ['id, name, note', '1, "a, b", ', '2, "say ""hi""", x', ', , '], {}],
  ['a trailing delimiter', ['id;name;note;', '1;a, b;;', '2;say "hi";x;'], {}],
  ['every field quoted', ['"id","name","note"', '"1","a, b",""', '"","",""', '"2","say ""hi""","x"'], {}],
  ['another delimiter', ['id~name~note', '1~a, b~', '2~say "hi"~x'], { delimiter: '~' }],
  ['a control character', ['id\x01name\x01note', '1\x01a, b\x01', '2\x01say "hi"\x01x'], { delimiter: '\x01' }],
  ['escapes', ['id,name,note', '1,"a, b",', '2,"say \\"hi\\"",x'], { escape: '\\' }],
  ['a NULL marker', ['id,name,note', '1,"a, b",\\N', '2,say "hi",x'], { null: '\\N' }],
  ['skipped rows', ['id,of,report', '', 'id,name,note', '1,"a, b",', '2,say "hi",x'], { skipRows: 1 }],
  ['no header', ['1,"a, b",', '2,say "hi",x'], { noHeader: true }],
])('%s gives the result of the reference file', async (_, lines, left) => {
  for (const splitBytes of [1, 1000]) {
    const result = await runDiff(
      { left: writeScratchCsv(...lines), right: referenceFile },
      { key: 'id', left },
      { splitBytes },
    )
    expect(result).toMatchObject({ equal: true, unchanged: 2, schema: { notes: [] } })
  }
})

test('lines above the header are listed in a notice', async () => {
  const { notices } = await diff(
    writeScratchCsv('Orders', '', 'for March', 'id,v', '1,2'),
    writeScratchCsv('id,v', '1,2'),
    {
      key: 'id',
    },
  )
  expect(notices).toEqual([expect.stringMatching(/skipped 2 lines above the header on line 4: "Orders", "for March"/)])
})

test.each([
  ['rows above the header', ['1,bolt', '2,nut', 'id,item'], 'line 1', 2],
  ['a key that names a cell', ['code,kind', '1,retail', '2,ID', '3,x'], 'line 1', 2],
  ['a matching row with empty fields', ['Report', '', 'code,kind,n', ',ID,', '3,x,1'], 'line 1', 3],
  ['a row below a title', ['Report', '"1";"a;b"', 'id;item'], 'line 2', 2],
  ['a header and a row with blanks', [',code,name,pop', '0,CA,Calif,', '1,ID,Idaho,2'], 'line 1', 2],
  ['a file of one column', ['code', '7', 'id', '8'], 'line 1', 2],
])('%s is an error that names --skip-rows', async (_, lines, position, skipRows) => {
  const file = writeScratchCsv(...lines)
  const expected = { code: 'input', place: position, fix: expect.stringContaining(`--skip-rows ${skipRows} `) }
  await expect(diff(file, file, { key: 'id' })).rejects.toMatchObject(expected)
  await expect(snapshot(file, { key: 'id', output: createScratchPath('b.snap') })).rejects.toMatchObject(expected)
  expect(await diff(file, file, { key: 'id', skipRows })).toMatchObject({ equal: true })
})

test('rows above the header are an error in any file of a directory, and against a baseline', async () => {
  const [directory, baselinePath] = [createScratchPath('parts'), createScratchPath('b.snap')]
  mkdirSync(directory)
  writeFileSync(join(directory, 'a.csv'), 'id,v\n1,a\n')
  writeFileSync(join(directory, 'b.csv.gz'), gzipSync('2,b\nid,v\n'))
  await snapshot(join(directory, 'a.csv'), { key: 'id', output: baselinePath })
  const expected = { file: expect.stringContaining('b.csv.gz'), fix: expect.stringContaining('--skip-rows') }
  await expect(diff(directory, directory, { key: 'id' })).rejects.toMatchObject(expected)
  await expect(diffBaseline(baselinePath, directory)).rejects.toMatchObject(expected)
})

test('a title that is padded with delimiters is skipped, and masked', async () => {
  const file = writeScratchCsv('Account 4711,"",', 'id,a,b', '1,2,3')
  const { notices } = await diff(file, file, { key: 'id', mask: 'a' })
  expect(notices).toEqual([expect.stringMatching(/skipped 1 line above the header on line 2: \(masked\)$/)])
})

test('the header is searched for in the first 50 lines, and only with a key', async () => {
  const writeTitledFile = (titleLineCount) => writeScratchCsv(...Array(titleLineCount).fill('title'), 'id,v', '1,2')
  expect(await diff(writeTitledFile(49), writeTitledFile(0), { key: 'id' })).toMatchObject({ equal: true })
  await expect(diff(writeTitledFile(50), writeTitledFile(0), { key: 'id' })).rejects.toThrow(/share no column/)
  await expect(diff(writeTitledFile(1), writeTitledFile(1), { keyless: true })).rejects.toMatchObject({
    fix: expect.stringContaining('--skip-rows'),
  })
})

test('a value after a trailing delimiter makes a column', async () => {
  const [left, right] = ['x', 'y'].map((value) => writeScratchCsv('id,,', '1,,', '2,,', `3,${value},`))
  expect(await runDiff({ left, right }, { key: 'id' }, { splitBytes: 4 })).toMatchObject({
    column_changes: { column2: 1 },
  })
  expect((await diffSchemas(writeScratchCsv('id'), right)).schema.added_columns).toEqual(['column2'])
})

test('a NULL marker in quotes is data, unless every field is quoted', async () => {
  const readRows = async (...lines) => (await readTable(writeScratchCsv(...lines), { null: ['-', 'none'] })).rows
  expect(await readRows('a,b', '-,"-"', '"""",none')).toEqual([
    [null, '-'],
    ['"', null],
  ])
  expect(await readRows('"a","b"', '"-","--"')).toEqual([[null, '--']])
})

test('escaped and spaced fields are read back as they were written, at every split size', async () => {
  const text = fc
    .array(fc.constantFrom('a', ' ', '"', '\\', ',', ', ', '\n', 'x'.repeat(30)), { maxLength: 6 })
    .map((parts) => parts.join(''))
  const rows = fc.array(fc.tuple(text, text, text), { minLength: 1, maxLength: 20 })
  await fc.assert(
    fc.property(
      rows,
      fc.boolean(),
      fc.boolean(),
      fc.integer({ min: 1, max: 200 }),
      async (data, isEscaped, isSpaced, splitBytes) => {
        const escapedRows = isEscaped ? data.map((row) => row.map((cell) => cell.replaceAll('\\', '\\\\'))) : data
        const format = {
          quotes: true,
          newline: '\n',
          delimiter: isSpaced ? ', ' : ',',
          escapeChar: isEscaped ? '\\' : '"',
        }
        const path = writeScratchFile('table.csv', Papa.unparse([['a', 'b', 'c'], ...escapedRows], format))
        const actual = await readTable(path, { splitBytes, escape: format.escapeChar })
        expect(actual).toEqual({
          names: ['a', 'b', 'c'],
          rows: data,
          selectedRows: data.filter((_, row) => row % 3 === 0),
        })
      },
    ),
  )
})

test.each([
  [{ delimiter: '||' }, /--delimiter cannot be "\|\|"/],
  [{ left: { dateOrder: 'dym' } }, /--date-order takes one of/],
  [{ skipRows: -1 }, /--skip-rows takes a whole number/],
])('%j is rejected', async (options, message) => {
  await expect(diff(referenceFile, referenceFile, { key: 'id', ...options })).rejects.toThrow(message)
})
