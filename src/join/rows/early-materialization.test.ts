import { readFileSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { createScratchPath } from '../../../fixtures/scratch.ts'
import { KB } from '../../api/limits.ts'

const ROW_COUNT = 10_000
const ADDED_COUNT = 50
const REMOVED_COUNT = 30
const CHANGE_INTERVAL = 20
const changedIds = Array.from({ length: ROW_COUNT }, (_, id) => id).filter(
  (id) => id >= REMOVED_COUNT && id % CHANGE_INTERVAL === 0,
)
const EXPECTED_COUNTS = { added: ADDED_COUNT, removed: REMOVED_COUNT, changed: changedIds.length }

const NARROW_COLUMNS = 'amount'
const NESTED_COLUMNS = '[amount, id] AS amount'
const WIDE_COLUMNS = `amount, 'name ' || id AS name, repeat('é', id % 90) AS note, id % 2 = 0 AS is_even,
  nullif(id % 7, 0) AS weekday`

async function writeSides(format, columns) {
  const writeSide = (startId, endId, amount) =>
    copyQueryToFile(
      `table.${format}`,
      `SELECT id, ${columns} FROM (SELECT range AS id, ${amount} AS amount FROM range(${startId}, ${endId}))`,
      format === 'parquet' ? 'ROW_GROUP_SIZE 2048' : undefined,
    )
  return {
    left: await writeSide(0, ROW_COUNT, 'range'),
    right: await writeSide(REMOVED_COUNT, ROW_COUNT + ADDED_COUNT, `range + (range % ${CHANGE_INTERVAL} = 0)::INT`),
  }
}

async function runMeasuredDiff(sides, options, tuning) {
  const onFinish = vi.fn()
  const result = await runDiff(sides, { key: 'id', ...options, onFinish }, tuning)
  expect(result).toMatchObject(EXPECTED_COUNTS)
  const exportLines = options.output && readFileSync(options.output, 'utf8').trimEnd().split('\n').sort()
  return { result, exportLines, materializedRowCount: onFinish.mock.lastCall[0].earlyMaterializedRows }
}

test.each([
  { name: 'a wide Parquet table', format: 'parquet', columns: WIDE_COLUMNS, isEnabled: true },
  { name: 'a nested Parquet column', format: 'parquet', columns: NESTED_COLUMNS, isEnabled: true },
  { name: 'a narrow Parquet table', format: 'parquet', columns: NARROW_COLUMNS, isEnabled: false },
  { name: 'a CSV file, which has random access', format: 'csv', columns: WIDE_COLUMNS, isEnabled: false },
])('early materialization defaults to $isEnabled for $name', async ({ format, columns, isEnabled }) => {
  const { materializedRowCount } = await runMeasuredDiff(await writeSides(format, columns), {})
  expect(materializedRowCount > 0).toBe(isEnabled)
})

test('a summary materializes no rows', async () => {
  const sides = await writeSides('parquet', WIDE_COLUMNS)
  expect((await runMeasuredDiff(sides, { summary: true })).materializedRowCount).toBe(0)
})

describe.each([
  { name: 'a wide Parquet table', format: 'parquet', columns: WIDE_COLUMNS },
  { name: 'a nested Parquet column', format: 'parquet', columns: NESTED_COLUMNS },
  { name: 'a CSV file', format: 'csv', columns: WIDE_COLUMNS },
])('for $name', ({ format, columns }) => {
  test.each([undefined, 'csv', 'ndjson'])(
    'the cache changes neither the result nor the export (%s)',
    async (extension) => {
      const sides = await writeSides(format, columns)
      const options = { output: extension && createScratchPath(`rows.${extension}`) }
      const runWithTuning = (tuning) => runMeasuredDiff(sides, options, { splitBytes: 64 * KB, ...tuning })
      const { materializedRowCount, ...expected } = await runWithTuning({ hasEarlyMaterialization: false })
      expect(materializedRowCount).toBe(0)
      expect(expected.result.column_changes).toEqual({ amount: changedIds.length })
      if (extension === 'ndjson')
        expect(expected.exportLines).toHaveLength(ADDED_COUNT + REMOVED_COUNT + changedIds.length)

      const cachedRowCounts = []
      // The cache holds all rows, then spills some of the rows and their strings, and then does not fit at all.
      for (const tuning of [{}, { regionBytes: 110 * KB }, { regionBytes: KB }]) {
        const { materializedRowCount, ...actual } = await runWithTuning({ hasEarlyMaterialization: true, ...tuning })
        expect(actual).toEqual(expected)
        cachedRowCounts.push(materializedRowCount)
      }
      expect(cachedRowCounts).toEqual([changedIds.length, changedIds.length, 0])
    },
  )
})

test('a split with too many changed rows is read again, and the others come from the cache', async () => {
  const splitRowCount = 20 * 2048
  const writeSide = (increment) =>
    copyQueryToFile(
      'table.parquet',
      `SELECT id, ${WIDE_COLUMNS} FROM (
        SELECT id, id + ${increment} * (id < ${splitRowCount} OR id % 2048 = 0)::INT AS amount
        FROM range(${2 * splitRowCount}) t(id))`,
      `ROW_GROUP_SIZE ${splitRowCount}`,
    )
  const onFinish = vi.fn()
  const result = await runDiff({ left: await writeSide(0), right: await writeSide(1) }, { key: 'id', onFinish })
  expect(result.column_changes).toEqual({ amount: splitRowCount + 20 })
  expect(onFinish.mock.lastCall[0].earlyMaterializedRows).toBe(20)
})
