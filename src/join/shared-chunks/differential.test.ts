// Random tables in the same row order, with skipping on and off, against the reference implementation.
import { readFileSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { computeReferenceCounts } from '../../../fixtures/fuzz/oracles.ts'
import { forEachSeed } from '../../../fixtures/fuzz/seeds.ts'
import { generateTablePair } from '../../../fixtures/fuzz/table-pairs.ts'
import { createScratchPath } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { SPILL_TUNING } from '../../../fixtures/tunings.ts'
import { writeRows } from '../../../fixtures/write-rows.ts'

const WRITER_OPTIONS = ['COMPRESSION snappy', 'COMPRESSION zstd', 'PARQUET_VERSION v2', 'DATA_PAGE_SIZE_LIMIT 200']

/** Returns the right side of one part file: the same rows, some columns changed, or fewer rows in another order. */
function generateRightPart(random, { key, rows }, leftPart) {
  const kind = random.pick(['identical', 'updated', 'updated', 'shuffled'])
  if (kind === 'identical') return leftPart
  const isUpdated = leftPart[0].map((_, column) => column >= key.length && random.nextInt(3) === 0)
  const updatedPart = leftPart.map((row) =>
    row.map((cell, column) => (isUpdated[column] && random.nextInt(3) === 0 ? random.pick(rows.left)[column] : cell)),
  )
  return kind === 'updated' ? updatedPart : random.shuffle(updatedPart).slice(random.nextInt(2))
}

/** Returns each side's part files. A fifth of the pairs repeat a key in another file, with other values. */
function generateParts(random, pair) {
  const partRowCount = Math.ceil(pair.rows.left.length / (1 + random.nextInt(4)))
  const left = Object.values(Object.groupBy(pair.rows.left, (_, index) => Math.floor(index / partRowCount)))
  const parts = { left, right: left.map((part) => generateRightPart(random, pair, part)) }
  if (pair.key.length > 0 && random.nextInt(5) === 0) {
    const [keyRow, valueRow] = [random.pick(pair.rows.left), random.pick(pair.rows.left)]
    const duplicateRow = [...keyRow.slice(0, pair.key.length), ...valueRow.slice(pair.key.length)]
    for (const side of random.pick([['left'], ['right'], ['left', 'right']])) parts[side].unshift([duplicateRow])
  }
  return parts
}

async function writeParts(columns, parts, getWriterOptions) {
  const directory = writeScratchDirectory({})
  for (const [index, rows] of parts.entries())
    renameSync(await writeRows({ columns, rows }, 'parquet', getWriterOptions()), join(directory, `${index}.parquet`))
  return directory
}

async function runToOutcome(paths, options, tuning) {
  let skippedBytes = 0
  const onFinish = (facts) => (skippedBytes = facts.skippedBytes)
  const outcome = await runDiff(paths, { ...options, onFinish }, tuning).then(
    (result) => ({ result, exportLines: options.output && readFileSync(options.output, 'utf8').split('\n').sort() }),
    ({ code, message }) => ({ code, message }),
  )
  return { outcome, skippedBytes }
}

test('skipping shared column chunks changes no result, export or error', async () => {
  let [caseCount, skippingCaseCount] = [0, 0]
  await forEachSeed(async (random) => {
    const pair = generateTablePair(random, true)
    if (pair.rows.left.length === 0) return
    const parts = generateParts(random, pair)
    const writerOptions = random.pick(WRITER_OPTIONS)
    const getRightOptions = () => (random.nextInt(6) === 0 ? random.pick(WRITER_OPTIONS) : writerOptions)
    const paths = {
      left: await writeParts(pair.columns, parts.left, () => writerOptions),
      right: await writeParts(pair.columns, parts.right, getRightOptions),
    }
    const extraOptions = random.pick([
      {},
      {},
      { by: 'probe' },
      { summary: true },
      { explainAll: true },
      { output: createScratchPath('rows.csv') },
    ])
    const options = { ...pair.options, ...extraOptions }
    const tuning = {
      minSkippingCellCount: 0,
      workerCount: random.nextInt(16) === 0 ? 2 : 0,
      hasEarlyMaterialization: random.nextInt(2) === 0,
      ...(random.nextInt(2) === 0 && { splitRowCount: 5 + random.nextInt(50) }),
      ...(random.nextInt(2) === 0 && SPILL_TUNING),
    }
    const unskipped = await runToOutcome(paths, { ...options, noSkip: true }, tuning)
    const { outcome, skippedBytes } = await runToOutcome(paths, options, tuning)
    expect(unskipped.skippedBytes).toBe(0)
    expect(outcome).toEqual(unskipped.outcome)
    caseCount++
    skippingCaseCount += Number(skippedBytes > 0)
    if (!outcome.result) {
      expect(outcome.message).toMatch(/duplicate key|--where matches no row/)
      return
    }
    const expectedDiff = computeReferenceCounts({
      ...pair,
      rows: { left: parts.left.flat(), right: parts.right.flat() },
    })
    expect(outcome.result).toMatchObject({ ...expectedDiff, ...(options.summary && { column_changes: {} }) })
  })
  if (caseCount >= 20) expect(skippingCaseCount).toBeGreaterThan(caseCount / 10)
})
