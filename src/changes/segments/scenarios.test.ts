// RUNS sets the number of scenarios of each kind, SEED the first seed, and ROWS their size.
import { expect, test } from 'vitest'
import { copyQueryToFile, queryDuckDb } from '../../../fixtures/duckdb.ts'
import { createScenario } from '../../../fixtures/scenarios.ts'
import { diff } from '../../index.ts'

const { RUNS = 25, SEED = 1, ROWS = 10_000 } = process.env
const seeds = Array.from({ length: Number(RUNS) }, (_, index) => Number(SEED) + index)
const TIMEOUT_MS = 5000 * seeds.length

async function runScenario(seed, isRandom) {
  const { leftSql, rightSql, faults } = createScenario(seed, Number(ROWS), isRandom)
  const [left, right] = [
    await copyQueryToFile('left.parquet', leftSql),
    await copyQueryToFile('right.parquet', rightSql),
  ]
  return { faults, right, result: await diff(left, right, { key: 'id', explainAll: true }) }
}

/** Returns how many rows of `path` match `first`, `second`, and both. */
async function countOverlap(path, first, second) {
  const [counts] = await queryDuckDb(
    `SELECT count(*) FILTER (${first}), count(*) FILTER (${second}), count(*) FILTER (${first} AND ${second}) FROM '${path}'`,
  )
  return counts.map(Number)
}

const hasColumns = (group, columns) => columns.every((name) => group.columns?.includes(name))

/** Returns the group of `fault` that has the fewest columns of other faults. */
const findOwnGroup = ({ change_groups }, { columns }) =>
  change_groups.filter((group) => hasColumns(group, columns)).sort((a, b) => a.columns.length - b.columns.length)[0]

test(
  'at least 90% of planted faults are recovered, and at most 1% of scenarios have a false segment',
  async ({ annotate }) => {
    const [missedFaults, falseSegments] = [[], []]
    let faultCount = 0
    for (const seed of seeds) {
      const { faults, right, result } = await runScenario(seed, false)
      const explainedGroups = result.change_groups.filter(({ segment }) => segment)
      for (const fault of faults) {
        faultCount++
        const { segment, causes } = findOwnGroup(result, fault) ?? {}
        const [expectedCount, foundCount, commonCount] = await countOverlap(
          right,
          fault.predicate,
          segment?.where ?? 'false',
        )
        if (segment) expect(segment.matching_rows).toBe(foundCount)
        const isRecovered =
          commonCount >= 0.95 * Math.max(expectedCount, foundCount) && causes[fault.columns[0]][0].kind === fault.kind
        if (!isRecovered) missedFaults.push({ seed, ...fault, found: segment?.where })
      }
      // A segment is false unless some of the faults in its group have hit most of the rows that it matches.
      for (const group of explainedGroups) {
        const groupFaults = faults.filter(({ columns }) => hasColumns(group, columns))
        const union = `(${groupFaults.map(({ predicate }) => predicate).join(' OR ') || 'false'})`
        const [, foundCount, commonCount] = await countOverlap(right, union, group.segment.where)
        if (2 * commonCount < foundCount) falseSegments.push({ seed, columns: group.columns, ...group.segment })
      }
      for (const segment of [result.added_segment, result.removed_segment])
        if (segment) falseSegments.push({ seed, ...segment })
    }
    const summary = JSON.stringify({ faultCount, missedFaults, falseSegments })
    await annotate(summary)
    expect(missedFaults.length, summary).toBeLessThanOrEqual(0.1 * faultCount)
    expect(new Set(falseSegments.map(({ seed }) => seed)).size, summary).toBeLessThanOrEqual(0.01 * seeds.length)
  },
  TIMEOUT_MS,
)

test(
  'changes that are planted at random have no segment',
  async () => {
    for (const seed of seeds) {
      const { change_groups, added_segment, removed_segment } = (await runScenario(seed, true)).result
      const segments = [...change_groups.map(({ segment }) => segment), added_segment, removed_segment]
      expect(segments, `seed ${seed}`).toEqual(segments.map(() => null))
    }
  },
  TIMEOUT_MS,
)
