import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runDiff, runStats } from '../../fixtures/commands.ts'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { diff } from '../index.ts'

const createReference = (quantity) =>
  copyQueryToFile('reference.parquet', `FROM (VALUES (1, 3::DOUBLE), (2, ${quantity}), (3, 12)) t(id, qty)`)
const references = { 1.5: await createReference(1.5), 1500: await createReference(1500) }

/** Returns the values that `qty` of row 2 equals, and checks them across sides, split sizes and thread counts. */
async function findEqualValues(input, options = {}) {
  const results = []
  for (const tuning of [{}, { splitBytes: 1, workerCount: 1 }]) {
    const equalValues = []
    for (const [value, reference] of Object.entries(references)) {
      const sides = tuning.workerCount ? { left: reference, right: input } : { left: input, right: reference }
      const { unchanged } = await runDiff(sides, { key: 'id', columns: 'qty', ...options }, tuning)
      if (unchanged === 3) equalValues.push(Number(value))
    }
    results.push(equalValues)
  }
  expect(results[1]).toEqual(results[0])
  return results[0]
}

function createDirectory(files) {
  const directory = createScratchPath('parts')
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(join(directory, name, '..'), { recursive: true })
    writeFileSync(join(directory, name), content)
  }
  return directory
}

// Name, the ambiguous cell, the other fields of the three rows, and the expected values.
test.each([
  ['decimal commas make a point a group separator', '1.500', ['1;x', '2;x', '0,75;x'], [1500]],
  ['decimal commas make a comma a decimal mark', '1,500', ['1;x', '2;x', '0,75;x'], [1.5]],
  ['decimal points make a comma a group separator', '1,500', ['1;x', '2;x', '0.75;x'], [1500]],
  ['with no mark a point is standard', '1.500', ['1;x', '2;x', '3;x'], [1.5]],
  ['with no mark a comma stays text', '1,500', ['1;x', '2;x', '3;x'], []],
  ['columns with conflicting marks resolve nothing', '1,500', ['1,5;1.5', '2;2', '3;3'], []],
  ['an amount column with a placeholder counts', '1.500', ['n/a;x', '2;x', '0,75;x'], [1500]],
  ['a text column with one number does not count', '1.500', ['1,2;x', 'red;x', 'blue;x'], [1.5]],
  ['unquoted numbers take precedence over quoted codes', '1.500', ['0,5;"1.10"', '2;"3.2"', '3;"4"'], [1500]],
])('%s', async (_, cell, otherFields, expected) => {
  const rows = ['3', cell, '12'].map((quantity, row) => `${row + 1};${quantity};${otherFields[row]}`)
  expect(await findEqualValues(writeScratchCsv('id;qty;a;b', ...rows))).toEqual(expected)
})

test('--decimal overrides the other columns', async () => {
  const input = writeScratchCsv('id;qty;a', '1;3;0,5', '2;1.500;1', '3;12;1')
  expect(await findEqualValues(input, { decimal: '.' })).toEqual([1.5])
})

test('NDJSON strings and declared strings take the mark of their other strings', async () => {
  const rows = ['3', '1.500', '12'].map((qty, row) => ({ id: row + 1, qty, amount: '19,99', ratio: 0.5 }))
  const ndjson = writeScratchFile('table.ndjson', rows.map((row) => JSON.stringify(row)).join('\n'))
  expect(await findEqualValues(ndjson)).toEqual([1500])
  expect(await findEqualValues(await copyQueryToFile('strings.parquet', `FROM '${ndjson}'`))).toEqual([1500])
})

test('the files of a directory share one mark, unless they disagree; partition values do not count', async () => {
  const createParts = (amount) =>
    createDirectory({
      'rate=0.5/a.csv': 'id;qty;amount\n1;3;0,5\n',
      'rate=0.5/b.csv': `id;qty;amount\n2;1.500;${amount}\n3;12;1\n`,
    })
  expect(await findEqualValues(createParts('1'))).toEqual([1500])
  expect(await findEqualValues(createParts('0.5'))).toEqual([])
})

test('a point that is read as a group separator gets a note, in a diff and in stats', async () => {
  const sides = { left: writeScratchCsv('id;qty;a', '1;1.250;0,5'), right: writeScratchCsv('id,qty,a', '1,1250,0.5') }
  for (const { equal, schema } of [await diff(sides.left, sides.right, { key: 'id' }), await runStats(sides, {})]) {
    expect([equal, schema.notes]).toEqual([true, [expect.stringMatching(/^left: .* read as thousands .* --decimal/)]])
  }
})

test('a point stays text when compared with the same text in a file with decimal commas', async () => {
  const [left, right] = [writeScratchCsv('id;qty', '1;1.250'), writeScratchCsv('id;qty;a', '1;1.250;0,5')]
  const { changed, schema } = await diff(left, right, { key: 'id' })
  expect(changed).toBe(1)
  expect(schema.notes).toContainEqual(expect.stringMatching(/^left: .* compared as text: give --decimal/))
})
