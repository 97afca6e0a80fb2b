import * as fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { runDiff } from '../../fixtures/commands.ts'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { writeScratchCsv } from '../../fixtures/scratch.ts'
import { diff } from '../index.ts'

const writeRows = (rows) => writeScratchCsv('id,v', ...rows.map((row) => row.join()))

/** A reference implementation of the duplicate policy `mode`, on rows of [key, value]. */
function computeExpectedCounts(left, right, mode) {
  const counts = { added: 0, removed: 0, changed: 0, unchanged: 0 }
  for (const key of new Set([...left, ...right].map(([id]) => id))) {
    const [before, after] = [left, right].map((rows) =>
      rows
        .filter(([id]) => id === key)
        .map(([, value]) => value)
        .slice(0, mode === 'warn' ? 1 : undefined),
    )
    const unmatched = before.filter((value) => !(after.includes(value) && after.splice(after.indexOf(value), 1)))
    counts.unchanged += before.length - unmatched.length
    if (mode !== 'keyless' && unmatched.length === 1 && after.length === 1) {
      counts.changed++
    } else {
      counts.removed += unmatched.length
      counts.added += after.length
    }
  }
  return counts
}

test.each(['match', 'warn', 'keyless'])(
  '%s matches the reference implementation, in memory and spilling',
  async (mode) => {
    const rows = fc.array(fc.tuple(fc.nat(12), fc.constantFrom('a', 'b', 'c')), { maxLength: 40, size: 'max' })
    const tuning = fc.constantFrom({}, { splitBytes: 7, regionBytes: 0, bufferBytes: 100, partitionBytes: 250 })
    await fc.assert(
      fc.property(rows, rows, tuning, async (left, right, tuning) => {
        const options = mode === 'keyless' ? { keyless: true } : { key: 'id', onDup: mode }
        const result = await runDiff(
          { left: writeRows(left), right: writeRows(right) },
          { ...options, limit: 100 },
          tuning,
        )
        const expected = computeExpectedCounts(left, right, mode)
        expect(result).toMatchObject(expected)
        expect(result.column_changes).toEqual(expected.changed > 0 ? { v: expected.changed } : {})
        expect([result.added_examples.length, result.removed_examples.length]).toEqual([
          expected.added,
          expected.removed,
        ])
      }),
      { numRuns: 100 },
    )
  },
)

test('match reports the changed cell of an extra duplicate of a row that is on both sides', async () => {
  const writeParquet = (values) => copyQueryToFile('table.parquet', `SELECT 1 AS id, unnest(${values}) AS v`)
  const result = await diff(await writeParquet("['a', 'b']"), await writeParquet("['a', 'a']"), {
    key: 'id',
    onDup: 'match',
  })
  expect(result).toMatchObject({ unchanged: 1, changed_examples: [{ changes: { v: { left: 'b', right: 'a' } } }] })
})

test('warn retains the first row across threads, and reports the dropped row count', async () => {
  const rows = Array.from({ length: 5000 }, (_, row) => [row % 50, row])
  const paths = { left: writeRows(rows), right: writeRows(rows.slice(0, 50)) }
  const result = await runDiff(paths, { key: 'id', onDup: 'warn' }, { workerCount: 3, splitBytes: 100 })
  expect(result).toMatchObject({ equal: true, left_rows: 50, notices: [expect.stringContaining('dropped 4,950 rows')] })
})

describe('by default a duplicate key is an error', () => {
  test('that names the side, the keys, their lines and the flags that allow duplicates', async () => {
    const right = writeScratchCsv('id,v', '5,"a', 'b"', '6,b', '5.0,c', '5,c', '5,d')
    await expect(diff(writeScratchCsv('id,v', '5,a'), right, { key: 'id' })).rejects.toMatchObject({
      code: 'duplicate_keys',
      file: right,
      cause: 'the right side has 1 duplicate key: id=5 (line 2, line 5, line 6 and 1 more)',
      fix: expect.stringMatching(/--on-dup match.*--on-dup warn.*--keyless/),
    })
  })

  test('even when both sides have the same duplicates, or the key is NULL', async () => {
    const path = await copyQueryToFile('table.parquet', 'SELECT unnest([NULL, 1, NULL]) AS id')
    await expect(diff(path, path, { key: 'id', summary: true })).rejects.toThrow(
      'id=NULL (row 1, row 3); the right side has 1',
    )
  })
})

describe('with the key hash truncated to 16 bits', () => {
  const rows = Array.from({ length: 3000 }, (_, id) => [`key-${id}`, id])

  test('collisions are not reported as duplicates', async () => {
    const onFinish = vi.fn()
    const paths = { left: writeRows(rows), right: writeRows(rows.with(7, ['key-7', 0])) }
    const result = await runDiff(paths, { key: 'id', onFinish }, { keyHashBits: 16 })
    expect(result).toMatchObject({ added: 0, removed: 0, changed: 1, unchanged: 2999 })
    expect(onFinish.mock.lastCall[0].passes).toBe(2)
  })

  test('a real duplicate among collisions is still detected', async () => {
    const paths = { left: writeRows([...rows, ['key-9', 0]]), right: writeRows(rows) }
    await expect(runDiff(paths, { key: 'id' }, { keyHashBits: 16 })).rejects.toThrow(
      'has 1 duplicate key: id=key-9 (line 11, line 3002)',
    )
  })
})
