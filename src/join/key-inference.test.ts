import { expect, test, vi } from 'vitest'
import { runDiff } from '../../fixtures/commands.ts'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { diff, snapshot } from '../index.ts'
import { WorkerPool } from '../runtime/worker-pool.ts'

/** Returns the inferred key and its notice, and checks that they depend on neither the side nor the sample size. */
async function inferKey(input, otherInput = input, options = {}) {
  const results = []
  for (const [sides, tuning] of [
    [{ left: input, right: otherInput }, {}],
    [{ left: otherInput, right: input }, { splitBytes: 1 }],
  ]) {
    const { key, notices } = await runDiff(sides, options, tuning)
    results.push({ key, notice: notices[0] })
  }
  expect(results[1]).toEqual(results[0])
  return results[0]
}

test.each([
  ...['ID', 'uuid', 'order_id', 'Order ID', 'orderId', 'CUSTOMERID', 'o_orderkey', 'id_order'].map((name) => [
    name,
    true,
  ]),
  ...['paid', 'VALID', 'amount_paid', 'isValid', 'grid', 'monkey', 'idle', 'amount'].map((name) => [name, false]),
])('the name %s is id-like: %s', async (name, isIdLike) => {
  const { key } = await diff(...Array(2).fill(writeScratchCsv(`kind,${name}`, 'a,1', 'a,2')))
  expect(key).toEqual(isIdLike ? [name] : [])
})

test.each([
  ['integers', ['1', '2', '3'], true],
  ['dates', ['2026-01-01', '2026-01-02'], true],
  ['quoted codes', ['"1.10"', '"1.1"'], true],
  ['text whose first rows are equal as numbers', ['1', '1.0', 'x'], true],
  ['a fraction in the last row', ['1', '2', '3.5'], false],
  ['a decimal comma', ['1', '2,5'], false],
  ['a negative exponent', ['1', '2e-3'], false],
])('a first column of %s can be the key: %s', async (_, fields, isKey) => {
  const { key } = await inferKey(writeScratchCsv('first;n', ...fields.map((field, row) => `${field};${row}`)))
  expect(key).toEqual(isKey ? ['first'] : [])
})

test('a first column of declared or JSON fractions is not the key, unless its name is id-like', async () => {
  for (const type of ['DOUBLE', 'DECIMAL(9, 2)']) {
    const createFile = (name) => copyQueryToFile('table.parquet', `SELECT range::${type} AS ${name} FROM range(3)`)
    expect((await inferKey(await createFile('amount'), writeScratchCsv('amount', '1'))).key).toEqual([])
    expect((await inferKey(await createFile('id'))).key).toEqual(['id'])
  }
  expect((await inferKey(writeScratchFile('t.ndjson', '{"a":1}\n{"a":2.5}'))).key).toEqual([])
  expect((await inferKey(writeScratchFile('t.ndjson', '{"a":1}\n{"a":2}'))).key).toEqual(['a'])
  expect(await snapshot(writeScratchCsv('amount', '1.5'), { output: createScratchPath('b.snap') })).toMatchObject({
    key: [],
  })
})

test('a unique amount does not replace an id that has duplicates', async () => {
  const [left, right] = [writeScratchCsv('id,amount', '1,10', '2,20'), writeScratchCsv('id,amount', '1,10', '1,20')]
  expect(await diff(left, right)).toMatchObject({ key: [], added: 1, removed: 1, changed: 0 })
  expect((await inferKey(left, right)).notice).toMatch(/whole rows are compared; "id" has duplicates$/)
})

test('NULLs in different candidates, and rows that --where drops, are not duplicates', async () => {
  const file = writeScratchCsv('id,a_id,b_id,c_id,n', '1,1,1,1,1', '2,,,,1', '1,1,3,3,1', '4,4,3,4,0')
  expect(await inferKey(file, file, { where: 'n = 1' })).toEqual({
    key: ['b_id'],
    notice: 'no --key was given, so the key is "b_id", which is unique; "id", "a_id" have duplicates',
  })
})

test('one pass tests all candidates after the first, and none is made if the first is unique', async () => {
  const names = Array.from({ length: 12 }, (_, column) => `c${column}_id`)
  const createFile = (uniqueColumn) =>
    writeScratchCsv(
      names.join(),
      ...Array.from({ length: 300 }, (_, row) =>
        names.map((_, column) => (column === uniqueColumn ? row : row % 299)).join(),
      ),
    )
  const runJob = vi.spyOn(WorkerPool.prototype, 'runJob')
  for (const [uniqueColumn, expectedJobs] of [
    [0, ['scan', 'scan']],
    [10, ['scan', 'scan', 'scanCandidates', 'scanCandidates', 'scan', 'scan']],
  ]) {
    runJob.mockClear()
    const file = createFile(uniqueColumn)
    const { key } = await runDiff(
      { left: file, right: file },
      {},
      { splitBytes: 512, workerCount: 1, regionBytes: 4096 },
    )
    expect(key).toEqual([names[uniqueColumn]])
    expect(runJob.mock.calls.map(([job]) => job.name).filter((job) => job.startsWith('scan'))).toEqual(expectedJobs)
  }
  runJob.mockRestore()
})
