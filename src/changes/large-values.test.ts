import { appendFileSync, readFileSync } from 'node:fs'
import { describe, expect, test, vi } from 'vitest'
import { measureCliRun } from '../../fixtures/peak-memory.ts'
import { Random } from '../../fixtures/random.ts'
import { createScratchPath, writeScratchCsv } from '../../fixtures/scratch.ts'
import { MB } from '../api/limits.ts'
import { SIDES } from '../api/sides.ts'
import { diff } from '../index.ts'

function writeTable(rowCount, columnCount, value) {
  const names = Array.from({ length: columnCount - 1 }, (_, index) => `column_${index}`)
  const lines = Array.from({ length: rowCount }, (_, id) => id + `,${value}`.repeat(names.length))
  return writeScratchCsv(['id', ...names].join(), ...lines)
}

describe('--limit', () => {
  test.each([
    { columnCount: 2, maxLimit: 10_000, message: '--limit 10001 is past the limit of 10,000 examples for 2 columns' },
    { columnCount: 100, maxLimit: 2000, message: '--limit 2001 is past the limit of 2,000 examples for 100 columns' },
  ])(
    'above $maxLimit is rejected before the scan of $columnCount columns',
    async ({ columnCount, maxLimit, message }) => {
      const path = writeTable(2 * maxLimit, columnCount, 'a')
      const onProgress = vi.fn()
      await expect(diff(path, path, { key: 'id', limit: maxLimit + 1, onProgress })).rejects.toMatchObject({
        code: 'usage',
        cause: message,
        fix: expect.stringContaining('--output'),
      })
      expect(onProgress).not.toHaveBeenCalled()
      expect(await diff(path, path, { key: 'id', limit: maxLimit })).toMatchObject({ unchanged: 2 * maxLimit })
    },
  )

  test('of any size is accepted for inputs with few rows', async () => {
    const result = await diff(writeTable(300, 2, 'a'), writeTable(300, 2, 'b'), { key: 'id', limit: 1_000_000 })
    expect(result.changed_examples).toHaveLength(300)
  })
})

describe('long values', () => {
  const baseText = new Random(1).nextDigits(1009, 36).repeat(1040).slice(0, MB)
  const getDifferenceOffset = (id) => 1000 + id * 5000
  const MARKERS = { left: '<', right: '>' }

  function generateValue(side, id) {
    const offset = getDifferenceOffset(id)
    return baseText.slice(0, offset) + MARKERS[side] + baseText.slice(offset + 1)
  }

  function writeSides(rowCount) {
    return SIDES.map((side) => {
      const path = writeScratchCsv('id,body')
      for (let id = 0; id < rowCount; id++) appendFileSync(path, `${id},${generateValue(side, id)}\n`)
      return path
    })
  }

  test('are whole in a few examples', async () => {
    const { changed_examples: examples } = await diff(...writeSides(2), { key: 'id' })
    const isWhole = ({ changes }, id) => SIDES.map((side) => changes.body[side] === generateValue(side, id))
    expect(examples.flatMap(isWhole)).toEqual([true, true, true, true])
  })

  test('are abridged around their first difference in many examples, and whole in the export', async () => {
    const rowCount = 20
    const output = createScratchPath('rows.ndjson')
    const result = await diff(...writeSides(rowCount), { key: 'id', limit: rowCount, output })
    expect(result.changed_examples).toHaveLength(rowCount)
    for (const [id, { changes }] of result.changed_examples.entries()) {
      for (const side of SIDES) {
        const text = changes.body[side]
        const start = getDifferenceOffset(id) - 30
        expect(text.length).toBeGreaterThan(100)
        expect(text.length).toBeLessThan(MB - start)
        const isExpected = text === `…${generateValue(side, id).slice(start, start + text.length - 2)}…`
        expect(isExpected, `the ${side} example of row ${id}`).toBe(true)
      }
    }
    const rows = readFileSync(output, 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line))
    const wholeRows = rows.filter((row) =>
      SIDES.every((side) => row[`${side}_body`] === generateValue(side, Number(row.id))),
    )
    expect([rows.length, new Set(wholeRows.map(({ id }) => id)).size]).toEqual([rowCount, rowCount])
  })

  test('in 150 changed cells of 1 MB are not all held in memory', () => {
    const args = ['--key', 'id', '--memory', '256MB', '--threads', '2', '--format', 'markdown']
    const { stdout, peakMb } = measureCliRun(...writeSides(150), ...args)
    expect(stdout).toContain('150 changed')
    // The bound exceeds --memory, which does not cover the garbage of long strings. The cells alone take 300 MB.
    expect(peakMb).toBeLessThanOrEqual(420)
  })
})
