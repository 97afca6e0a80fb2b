import { expect, test } from 'vitest'
import { writeScratchCsv } from '../../fixtures/scratch.ts'
import { diff, diffSchemas } from '../index.ts'

const createRows = (rowCount, formatCells = () => '0,0') =>
  Array.from({ length: rowCount }, (_, id) => `${id},${formatCells(id)}`)
const left = writeScratchCsv('id,a,b', ...createRows(1000))
// 2 added, 1 removed, and 4 changed: 3 in a and 2 in b.
const right = writeScratchCsv(
  'id,a,B',
  ...createRows(1002, (id) => `${Number(id < 3)},${Number(id === 2 || id === 3)}`).toSpliced(9, 1),
)

test.each([
  [[], 'different', []],
  ['7', 'within_budget', []],
  ['0.7%', 'within_budget', []],
  ['0.69999999999999999999%', 'different', ['--max-diff 0.69999999999999999999%: 7 rows, 1 over the limit of 6']],
  [['50%', 'removed=0'], 'different', ['--max-diff removed=0: 1 row, 1 over the limit of 0']],
  [['added=2', 'removed=1', 'changed=0.4%'], 'within_budget', []],
  [['added=2', 'changed=4'], 'different', ['no budget covers the 1 removed row']],
  [['added=2', 'removed=1', 'column:a=3', 'column:B=2'], 'within_budget', []],
  [['added=2', 'removed=1', 'column:a=3'], 'different', ['no budget covers the 2 rows that changed in the column "b"']],
  [['100', 'column:b=1'], 'different', ['--max-diff column:b=1: 2 rows, 1 over the limit of 1']],
])('%j', async (maxDiff, verdict, failures) => {
  expect(await diff(left, right, { key: 'id', maxDiff })).toMatchObject({ equal: false, verdict, failures })
})

test('a schema change fails regardless of the budget, unless it is allowed', async () => {
  const withoutColumnB = writeScratchCsv('id,a', ...createRows(1000, () => '0'))
  expect(await diff(left, withoutColumnB, { key: 'id', maxDiff: '100%' })).toMatchObject({
    verdict: 'different',
    failures: [expect.stringContaining('--allow-schema-change')],
  })
  for (const compare of [diff, diffSchemas]) {
    expect(await compare(left, withoutColumnB, { key: 'id', allowSchemaChange: true })).toMatchObject({
      equal: false,
      verdict: 'within_budget',
    })
  }
  expect(await diff(right, withoutColumnB, { key: 'id', allowSchemaChange: true })).toMatchObject({
    verdict: 'different',
  })
})

test('--min-rows fails even equal inputs, and an empty comparison gives a notice', async () => {
  expect(await diff(left, left, { key: 'id', minRows: 1000 })).toMatchObject({ verdict: 'identical' })
  const result = await diff(left, left, { key: 'id', minRows: 5, where: 'a > 0' })
  expect(result).toMatchObject({
    equal: true,
    verdict: 'different',
    notices: [expect.stringContaining('no rows were compared')],
  })
  expect(result.failures[0]).toBe('--min-rows 5: the left side has 0 rows, 5 too few')
})

test.each([
  [{ maxDiff: '1.5' }, /not a budget/],
  [{ maxDiff: -1 }, /not a budget/],
  [{ maxDiff: 'moved=1' }, /not a budget/],
  [{ maxDiff: 'column:c=1' }, /no column "c" for --max-diff/],
  [{ maxDiff: 'column:a=1', summary: true }, /--summary/],
  [{ maxDiff: 'column:a=1', ignoreColumns: 'a' }, /left out/],
  [{ minRows: -1 }, /whole number/],
])('%j is rejected before any row is read', async (options, message) => {
  const ragged = writeScratchCsv('id,a,b', 'ragged')
  await expect(diff(ragged, ragged, { key: 'id', ...options })).rejects.toThrow(message)
})
