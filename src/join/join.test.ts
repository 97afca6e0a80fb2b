import { describe, expect, onTestFinished, test } from 'vitest'
import { Random } from '../../fixtures/random.ts'
import { createSpillContext } from '../../fixtures/spill-context.ts'
import { KB, MB } from '../api/limits.ts'
import { mapSides, SIDES } from '../api/sides.ts'
import {
  PAIR_BYTES,
  RECORD_BYTES,
  ROW_ID_BITS,
  ROW_OFFSET_BITS,
  UNMATCHED_BYTES,
} from '../kernel/assembly/constants.ts'
import { MemoryManager } from '../runtime/memory-region.ts'
import { getPartitionCount, PartitionWriter, readPartition } from '../runtime/partitioned-buffer.ts'
import { WorkerPool } from '../runtime/worker-pool.ts'
import { DUPLICATE_EXAMPLE_COUNT, eliminateIdenticalRowsJob, joinJob } from './join.ts'
import { createRowIdScheme } from './records.ts'

const POLICIES = ['unique', 'first', 'multiset', 'remainder']
const RECORD_SCHEME = { itemBytes: RECORD_BYTES, shift: 62, bitCount: 2 }
/** Enough splits for row ids above 2^32. */
const SPLIT_COUNT = 2048
const EXAMPLE_LIMIT = 5

const CONFIGURATIONS = [
  { name: 'in memory', regionBytes: 16 * MB, bufferBytes: 64 * KB, partitionBytes: 4 * MB, workerCount: 0 },
  { name: 'repartitioned', regionBytes: 16 * MB, bufferBytes: 4 * KB, partitionBytes: KB, workerCount: 0 },
  { name: 'spilled', regionBytes: 0, bufferBytes: KB, partitionBytes: 4 * MB, workerCount: 0 },
  { name: 'spilled and repartitioned by workers', regionBytes: 0, bufferBytes: KB, partitionBytes: KB, workerCount: 2 },
]

const generateHash = (random) => (BigInt(random.nextInt(2 ** 32)) << 32n) | BigInt(random.nextInt(2 ** 32))
const swapHashes = (record) => ({ ...record, keyHash: record.rowHash, rowHash: record.keyHash })
const getPriority = (hash) => Number(hash >> 11n)
const getTag = ({ secondaryHash, rowId }) => (BigInt(secondaryHash) << BigInt(ROW_ID_BITS)) | BigInt(rowId)
const formatRecord = (record) => [record.keyHash, record.rowHash, getTag(record)].join()

/** Gives each key up to 3 rows a side, of 3 distinct row hashes. Row ids are unrelated to the order of the records. */
function generateRecords(random, keys, extraRecords = { left: [], right: [] }) {
  const rowsByKey = keys.map((key) => [0, 1, 2].map(() => ({ ...key, rowHash: generateHash(random) })))
  return mapSides((side) => {
    const records = rowsByKey.flatMap((rows) =>
      Array.from({ length: random.pick([0, 1, 1, 1, 2, 3]) }, () => random.pick(rows)),
    )
    return random.shuffle([...records, ...extraRecords[side]]).map((record, index) => ({
      ...record,
      rowId: random.nextInt(SPLIT_COUNT) * 2 ** ROW_OFFSET_BITS + index,
    }))
  })
}

function generateKeys(random, keyCount) {
  return Array.from({ length: keyCount }, () => ({ keyHash: generateHash(random), secondaryHash: random.nextInt(1e6) }))
}

/** Returns each key's records on both sides, by ascending row id. */
function groupByKey(records) {
  const groups = new Map()
  for (const side of SIDES)
    for (const record of records[side].toSorted((a, b) => a.rowId - b.rowId))
      groups.getOrInsert(`${record.keyHash} ${record.secondaryHash}`, { left: [], right: [] })[side].push(record)
  return [...groups.values()]
}

/** Returns each side's surplus of each key, as copies of the key's first record. */
function computeSurplus(records) {
  const surplus = { left: [], right: [] }
  for (const group of groupByKey(records)) {
    const side = group.left.length > group.right.length ? 'left' : 'right'
    for (let count = Math.abs(group.left.length - group.right.length); count > 0; count--)
      surplus[side].push(group[side][0])
  }
  return surplus
}

function computeExpectedJoin(records, policy) {
  const expected = {
    changed: [],
    unmatched: policy === 'multiset' ? computeSurplus(records) : { left: [], right: [] },
    duplicateKeys: { left: [], right: [] },
    droppedCounts: { left: 0, right: 0 },
  }
  for (const group of policy === 'multiset' ? [] : groupByKey(records)) {
    const duplicateSides = SIDES.filter((side) => group[side].length > 1)
    if (policy === 'unique' && duplicateSides.length > 0) {
      for (const side of duplicateSides)
        expected.duplicateKeys[side].push({ ...group[side][0], rowCount: group[side].length })
      continue
    }
    if (policy === 'first') for (const side of SIDES) expected.droppedCounts[side] += group[side].splice(1).length
    if (group.left.length !== 1 || group.right.length !== 1) {
      for (const side of SIDES) for (const record of group[side]) expected.unmatched[side].push(record)
    } else if (group.left[0].rowHash !== group.right[0].rowHash) {
      expected.changed.push(mapSides((side) => group[side][0]))
    }
  }
  return expected
}

function createHarness({ regionBytes, bufferBytes, partitionBytes, workerCount }) {
  const context = createSpillContext(regionBytes, bufferBytes)
  const { kernel } = context.arena
  const memory = new MemoryManager(kernel)
  memory.limitBytes = memory.reserveRange(regionBytes)
  const { region } = memory.acquireRegion()
  const workers = new WorkerPool(kernel, memory, { tmpdir: context.tmpdir, bufferBytes, partitionBytes })
  workers.startWorkers(workerCount)
  onTestFinished(async () => {
    memory.releaseAll()
    await workers.finishRun()
    await workers.shrinkPool(0)
  })
  return {
    runJob: (job, params) => workers.runJob(job, params, { region }),
    writeRecords(records) {
      const writer = new PartitionWriter(context, RECORD_SCHEME)
      for (const record of records) {
        const address = writer.reserveItems()
        kernel.u64.set([record.keyHash, record.rowHash, getTag(record)], address / 8)
      }
      return writer.finishBuffer()
    },
    /** Returns each item of `buffer` as its 64-bit words. */
    readItems(buffer) {
      kernel.refreshViews()
      const wordCount = buffer.scheme.itemBytes / 8
      const items = []
      for (let partitionIndex = 0; partitionIndex < getPartitionCount(buffer); partitionIndex++)
        readPartition(context, buffer, partitionIndex, (address, itemCount) => {
          for (let index = address / 8; index < address / 8 + itemCount * wordCount; index += wordCount)
            items.push([...kernel.u64.subarray(index, index + wordCount)])
        })
      return items
    },
  }
}

/** Examples of equal priority may come in any order, so each only has to be one of `candidates`. */
function expectSample({ count, examples }, candidates, limit) {
  expect(count).toBe(candidates.length)
  const getRank = ({ priority, tieBreak }) => [priority, tieBreak]
  const sorted = candidates.toSorted((a, b) => a.priority - b.priority || a.tieBreak - b.tieBreak)
  expect(examples.map(getRank)).toEqual(sorted.slice(0, limit).map(getRank))
  for (const example of examples) expect(sorted).toContainEqual(example)
}

/** Runs the jobs of `policy` on `records`, and compares every output with the model's. */
async function verifyJoin(configuration, records, policy) {
  const { runJob, writeRecords, readItems } = createHarness(configuration)
  const isKeyedByRow = policy === 'multiset' || policy === 'remainder'
  let joinRecords = isKeyedByRow ? mapSides((side) => records[side].map(swapHashes)) : records
  let input = mapSides((side) => writeRecords(joinRecords[side]))
  if (policy === 'remainder') {
    const surplus = computeSurplus(joinRecords)
    joinRecords = mapSides((side) => surplus[side].map(swapHashes))
    input = await runJob(eliminateIdenticalRowsJob, input)
    for (const side of SIDES)
      expect(readItems(input[side]).map(String).sort()).toEqual(joinRecords[side].map(formatRecord).sort())
  }
  const result = await runJob(joinJob, {
    input,
    policy,
    limit: EXAMPLE_LIMIT,
    pairScheme: createRowIdScheme(SPLIT_COUNT, PAIR_BYTES),
    unmatchedSchemes: mapSides(() => createRowIdScheme(SPLIT_COUNT, UNMATCHED_BYTES)),
  })
  const { changed, unmatched, duplicateKeys, droppedCounts } = computeExpectedJoin(joinRecords, policy)

  expect(result.droppedCounts).toEqual(droppedCounts)
  const getValueHash = ({ keyHash, rowHash }) => BigInt.asUintN(64, rowHash - keyHash)
  const expectedPairs = changed.map(({ left, right }) =>
    [right.rowId, left.rowId, getValueHash(left), getValueHash(right), left.keyHash].join(),
  )
  expect(readItems(result.pairs).map(String).sort()).toEqual(expectedPairs.sort())
  const changedCandidates = changed.map(({ left, right }) => ({
    priority: getPriority(left.keyHash),
    tieBreak: 0,
    left: left.rowId,
    right: right.rowId,
  }))
  expectSample(result.changed, changedCandidates, EXAMPLE_LIMIT)
  for (const side of SIDES) {
    const rowIds = readItems(result.unmatchedRows[side]).flatMap(([rowId, copyCount]) =>
      Array(Number(copyCount)).fill(Number(rowId)),
    )
    expect(Float64Array.from(rowIds).sort().join()).toBe(
      Float64Array.from(unmatched[side], ({ rowId }) => rowId)
        .sort()
        .join(),
    )
    const unmatchedCandidates = unmatched[side].map(({ keyHash, rowHash, rowId }) => ({
      priority: getPriority(keyHash),
      tieBreak: getPriority(rowHash),
      rowId,
    }))
    expectSample(result.unmatched[side], unmatchedCandidates, EXAMPLE_LIMIT)
    const duplicateCandidates = duplicateKeys[side].map(({ keyHash, rowCount }) => ({
      priority: getPriority(keyHash),
      tieBreak: 0,
      keyHash,
      rowCount,
    }))
    expectSample(result.duplicateKeys[side], duplicateCandidates, DUPLICATE_EXAMPLE_COUNT)
  }
}

describe.each(POLICIES)('the policy %s', (policy) => {
  test.each(CONFIGURATIONS)('matches the model $name', async (configuration) => {
    const random = new Random(1)
    await verifyJoin(configuration, generateRecords(random, generateKeys(random, 600)), policy)
  })

  test.each(SIDES)('matches the model with an empty %s side', async (side) => {
    const random = new Random(2)
    await verifyJoin(CONFIGURATIONS[0], { ...generateRecords(random, generateKeys(random, 50)), [side]: [] }, policy)
  })

  test.each(CONFIGURATIONS.slice(0, 2))('separates keys whose hashes collide $name', async (configuration) => {
    const random = new Random(3)
    // The hashes share their top 40 bits, so repartitioning recurses. Three keys have each hash.
    const keys = generateKeys(random, 100).flatMap(({ keyHash }) =>
      [0, 1, 2 ** 20].map((secondaryHash) => ({ keyHash: BigInt.asUintN(24, keyHash), secondaryHash })),
    )
    await verifyJoin(configuration, generateRecords(random, keys), policy)
  })

  test('matches the model when the rows of one key exceed partitionBytes', async () => {
    const random = new Random(4)
    const [frequentKey, ...keys] = generateKeys(random, 200)
    const rows = Array.from({ length: 20 }, () => ({ ...frequentKey, rowHash: generateHash(random) }))
    // The left side alone exceeds the record count above which a partition is always repartitioned.
    const extraRecords = mapSides((side) =>
      Array.from({ length: side === 'left' ? 66_000 : 1000 }, () => random.pick(rows)),
    )
    await verifyJoin(CONFIGURATIONS[1], generateRecords(random, keys, extraRecords), policy)
  })
})
