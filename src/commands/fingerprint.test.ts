import { describe, expect, test } from 'vitest'
import { runDiff } from '../../fixtures/commands.ts'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { generateTables, writeTable } from '../../fixtures/generate.ts'
import { Random } from '../../fixtures/random.ts'
import { createScratchPath, writeScratchCsv } from '../../fixtures/scratch.ts'
import { TUNING_PRESETS } from '../../fixtures/tunings.ts'
import { diff, diffBaseline, diffSchemas, formatResult, snapshot, stats } from '../index.ts'

const MODES = [{ key: 'id' }, { keyless: true }, { key: 'id', onDup: 'match' }, { key: 'id', onDup: 'warn' }]
const writeRows = (rows, header = 'id,a,b') => writeScratchCsv(header, ...rows.split(' '))
const getFingerprint = async (...args) => (await diff(...args)).fingerprint

test.each(MODES)('row order, layout, threads and output options do not change a fingerprint, with %j', async (mode) => {
  const { left, right } = generateTables(7, 1500)
  const random = new Random(1)
  const fingerprints = new Set()
  for (const tuning of Object.values(TUNING_PRESETS)) {
    for (const options of [{ summary: true }, { limit: 0 }, { limit: 500, explainAll: true }]) {
      const sides = {
        left: await writeTable(random.shuffle(left), 'parquet'),
        right: await writeTable(random.shuffle(right), random.pick(['csv', 'tsv', 'csv.gz'])),
      }
      fingerprints.add((await runDiff(sides, { ...mode, ...options }, tuning)).fingerprint)
    }
  }
  expect([...fingerprints]).toEqual([expect.stringMatching(/^f[0-9a-f]{19}$/)])
})

test('skipping shared column chunks does not change a fingerprint', async () => {
  const [left, right] = await Promise.all(
    [0, 1].map((change) =>
      copyQueryToFile(
        't.parquet',
        `SELECT id, id * 3 AS a, id + ${change} * (id = 5)::INT AS b FROM range(3000) t(id)`,
      ),
    ),
  )
  let skippedBytes = 0
  const onFinish = (facts) => ({ skippedBytes } = facts)
  const { fingerprint } = await runDiff({ left, right }, { key: 'id', onFinish }, { minSkippingCellCount: 0 })
  expect(skippedBytes).toBeGreaterThan(0)
  expect(fingerprint).toBe(await getFingerprint(left, right, { key: 'id', noSkip: true }))
})

describe.each([...MODES, { key: 'id', tolerance: 0.1 }, { key: 'id', tolerance: 0.1, summary: true }])(
  'with %j',
  (mode) => {
    const left = writeRows('1,10,x 2,20,y 3,30,z 4,40,w')

    test.each([
      ['one more changed cell in that row', '1,11,q 2,20,y 3,30,z 5,50,v'],
      ['one more changed row', '1,11,x 2,21,y 3,30,z 5,50,v'],
      ['another value', '1,12,x 2,20,y 3,30,z 5,50,v'],
      ['NULL as the value', '1,,x 2,20,y 3,30,z 5,50,v'],
      ['the same offset in another row', '1,10,x 2,21,y 3,30,z 5,50,v'],
      ['another value in the added row', '1,11,x 2,20,y 3,30,z 5,50,u'],
      ['another removed row', '1,11,x 2,20,y 4,40,w 5,50,v'],
      ['only part of the difference', '1,11,x 2,20,y 3,30,z'],
    ])('an accepted run fails on %s', async (_, rows) => {
      const right = writeRows('1,11,x 2,20,y 3,30,z 5,50,v')
      const accept = await getFingerprint(left, right, mode)
      expect(await diff(left, right, { ...mode, accept })).toMatchObject({
        equal: false,
        verdict: 'within_budget',
        failures: [],
      })
      expect(await diff(left, writeRows(rows), { ...mode, accept })).toMatchObject({
        verdict: 'different',
        failures: [expect.stringContaining('--accept')],
      })
      expect((await diff(right, left, { ...mode, accept })).verdict).toBe('different')
    })
  },
)

test('every copy of a repeated row counts', async () => {
  const left = writeRows('1,1,x')
  const rights = ['1,2,x 1,3,x', '1,2,x 1,4,x', '1,5,x 1,3,x', '1,2,x 1,3,x 1,3,x', '1,2,x 1,2,x 1,3,x']
  for (const mode of [{ keyless: true }, { key: 'id', onDup: 'match', summary: true }]) {
    const fingerprints = await Promise.all(rights.map((rows) => getFingerprint(left, writeRows(rows), mode)))
    expect(new Set(fingerprints).size).toBe(rights.length)
  }
})

test('unchanged cells and cells within tolerance are no part of a fingerprint', async () => {
  const accept = await getFingerprint(writeRows('1,10,x 2,20,y'), writeRows('1,10,q 2,20,y'), { key: 'id' })
  const [left, right] = [writeRows('1,77,x 2,21,y 3,0,z'), writeRows('1,77.01,q 2,21.02,y 3,0,z')]
  for (const summary of [false, true])
    expect(await getFingerprint(left, right, { key: 'id', tolerance: 0.1, summary })).toBe(accept)
})

test('accepting overrides a budget, but not --min-rows, and no difference has no fingerprint', async () => {
  const [left, right] = [writeRows('1,10,x 2,20,y'), writeRows('1,10,x')]
  const options = { key: 'id', accept: await getFingerprint(left, right, { key: 'id' }), maxDiff: 'removed=0' }
  expect((await diff(left, right, options)).verdict).toBe('within_budget')
  expect(await diff(left, right, { ...options, minRows: 2 })).toMatchObject({
    verdict: 'different',
    failures: [expect.stringContaining('--min-rows')],
  })
  expect(await diff(left, left, options)).toMatchObject({ verdict: 'identical', fingerprint: null })
  await expect(diff(left, right, { accept: '' })).rejects.toThrow('not a fingerprint')
})

test.each([diff, diffSchemas, stats])('%o accepts one change of schema', async (compare) => {
  const left = writeRows('1,10,x')
  const { fingerprint: accept } = await compare(left, writeRows('1,10,x,0', 'id,a,b,c'))
  expect((await compare(left, writeRows('0,x,10,1', 'c,b,a,id'), { accept })).verdict).toBe('within_budget')
  expect((await compare(left, writeRows('1,10,x,0', 'id,a,b,d'), { accept })).verdict).toBe('different')
  expect((await compare(left, writeRows('1,10,0', 'id,a,c'), { accept })).verdict).toBe('different')
})

test('statistics and a baseline accept one change of value', async () => {
  const left = writeRows('1,10,x 2,20,y')
  const output = createScratchPath('t.snap')
  await snapshot(left, { key: 'id', output })
  for (const compare of [
    (right, options) => stats(left, right, options),
    (right, options) => diffBaseline(output, right, options),
  ]) {
    const { fingerprint: accept } = await compare(writeRows('1,11,x 2,20,y'))
    expect((await compare(writeRows('2,20,y 1,11,x'), { accept })).verdict).toBe('within_budget')
    expect((await compare(writeRows('1,12,x 2,20,y'), { accept })).verdict).toBe('different')
  }
})

test('under --mask, a guess cannot be tested against a fingerprint without the key', async () => {
  const sides = [writeRows('1,10,x'), writeRows('1,11,x')]
  const fingerprints = await Promise.all(
    [{}, { mask: 'a', maskKey: 'one' }, { mask: 'a', maskKey: 'two' }].map((options) =>
      getFingerprint(...sides, { key: 'id', ...options }),
    ),
  )
  expect(new Set(fingerprints).size).toBe(3)
  expect((await diff(...sides, { key: 'id', mask: 'a', maskKey: 'one', accept: fingerprints[1] })).verdict).toBe(
    'within_budget',
  )
  const keylessResult = await diff(...sides, { key: 'id', mask: 'a', accept: fingerprints })
  expect(keylessResult).toMatchObject({ verdict: 'different', fingerprint: null })
  expect(formatResult(keylessResult)).toContain('set VENN_MASK_KEY')
})

test.each([
  ['1 AS id, 2 AS a, 3 AS b', 'within_budget'],
  ['1 AS id, 9 AS a, 3 AS b', 'different'],
  ['1 AS id, 3 AS b', 'different'],
  ["1 AS id, '2' AS a, 3 AS b", 'different'],
])('--allow-added-columns with %s is %s', async (columns, verdict) => {
  const [left, right] = await Promise.all(
    ['1 AS id, 2 AS a', columns].map((list) => copyQueryToFile('t.parquet', `SELECT ${list}`)),
  )
  expect((await diff(left, right, { key: 'id', allowAddedColumns: true })).verdict).toBe(verdict)
})
