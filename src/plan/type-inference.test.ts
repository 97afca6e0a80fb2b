import { describe, expect, test } from 'vitest'
import { runDiff } from '../../fixtures/commands.ts'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { diff } from '../index.ts'

const writeCsvColumn = (fields) => writeScratchCsv('id,v', ...fields.map((field, id) => `${id},${field}`))

/** The ids of the changed rows, which must not depend on the side or the split size. */
async function getChangedIds(left, right, options = {}) {
  const results = []
  for (const [sides, splitBytes] of [
    [{ left, right }, 1000],
    [{ left: right, right: left }, 1],
  ]) {
    const { changed_examples } = await runDiff(sides, { key: 'id', ...options }, { splitBytes })
    results.push(changed_examples.map(({ key }) => Number(key.id)).sort())
  }
  expect(results[1]).toEqual(results[0])
  return results[0]
}

describe('codes', () => {
  test.each([
    ['quoted on both sides', ['"1.10"', '"3.2"'], ['"1.1"', '"3.2"'], [0]],
    ['quoted on one side', ['"1.10"', '"3.2"'], ['1.1', '3.2'], [0]],
    ['quoted beside NULLs', ['NA', '', '"1.10"'], ['NA', '', '1.1'], [2]],
    ['quoted beside text', ['"2.0.1"', '"1.10"'], ['2', '1.1'], [0, 1]],
    ['one unquoted cell makes the column numeric', ['"1.10"', '"2.0"', '3.0'], ['1.1', '2', '3'], []],
    ['quotes required by a delimiter keep the column numeric', ['"1.10"', '"1,234.50"'], ['1.1', '1234.5'], []],
    ['an unsigned exponent with no point', ['12E3', '1e2', '4711'], ['1.20E+04', '100', '4711.0'], [0, 1]],
    ['two such codes', ['12E3', '0E1'], ['120E2', '0E2'], [0, 1]],
    ['a point or a sign makes a number', ['1.2E4', '12E+3', '12e-3'], ['12000', '12000', '0.012'], []],
  ])('%s', async (_, leftFields, rightFields, expected) => {
    const [left, right] = [writeCsvColumn(leftFields), writeCsvColumn(rightFields)]
    expect(await getChangedIds(left, right)).toEqual(expected)
  })

  test('are numbers against a declared number or a JSON number, and under --type', async () => {
    const codes = writeCsvColumn(['"1.10"', '"12E3"'])
    const typedFile = await copyQueryToFile('declared.parquet', 'FROM (VALUES (0, 1.1), (1, 12000)) t(id, v)')
    expect(await getChangedIds(codes, typedFile)).toEqual([])
    expect(await getChangedIds(codes, writeScratchFile('t.ndjson', '{"id":0,"v":1.1}\n{"id":1,"v":12e3}'))).toEqual([])
    expect(await getChangedIds(codes, writeCsvColumn(['1.1', '12000']), { type: { v: 'number' } })).toEqual([])
  })

  test('quotes do not affect inference in a file whose fields are all quoted', async () => {
    expect(await getChangedIds(writeScratchCsv('"id","v"', '"0","1.10"', '"1",'), writeCsvColumn(['1.1', '']))).toEqual(
      [],
    )
  })

  test('a difference in a quoted column has a note that names --type', async () => {
    const { schema } = await diff(writeCsvColumn(['"1.10"']), writeCsvColumn(['1.1']), { key: 'id' })
    expect(schema.notes).toEqual([expect.stringMatching(/"v" is compared as text.*--type/)])
  })

  test('an operand of --where may have an unsigned exponent', async () => {
    const file = writeCsvColumn(['999', '1001'])
    expect(await diff(file, file, { key: 'id', where: 'v > 1e3' })).toMatchObject({ unchanged: 1 })
  })
})

describe('a quoted NULL marker', () => {
  test.each([
    ['NA', {}],
    ['\\N', {}],
    ['-', { null: '-' }],
  ])('%s is NULL only in a file whose fields are all quoted', async (marker, options) => {
    const expected = writeCsvColumn(['', '5'])
    expect(await getChangedIds(writeScratchCsv('"id","v"', `"0","${marker}"`, '"1","5"'), expected, options)).toEqual(
      [],
    )
    expect(await getChangedIds(writeScratchCsv('"id","v"', `0,${marker}`, '1,5'), expected, options)).toEqual([])
    expect(await getChangedIds(writeScratchCsv('"id","v"', `"0","${marker}"`, '"1",5'), expected, options)).toEqual([0])
  })
})

test.each([
  ['first', 0],
  ['last', 4999],
])(
  'one unquoted field in the %s row determines how the quotes of a large file are interpreted',
  async (_, unquotedId) => {
    const ids = Array.from({ length: 5000 }, (_, id) => id)
    const rows = ids.map((id) => `"${id}","1.10","${id === 1 ? 'NA' : 'x'}",${id === unquotedId ? 'y' : '"y"'}`)
    const left = writeScratchCsv('"id","version","country","other"', ...rows)
    const right = writeScratchCsv('id,version,country', ...ids.map((id) => `${id},1.1,${id === 1 ? '' : 'x'}`))
    for (const workerCount of [0, 2]) {
      const { column_changes } = await runDiff(
        { left, right },
        { key: 'id', null: 'NA' },
        { splitBytes: 8192, workerCount },
      )
      expect(column_changes).toEqual({ version: 5000, country: 1 })
    }
  },
)
