// A write job that ran twice appends keys that the table already has. If those are in skipped files, the join reports
// them as added. So each skipped file whose bounds could contain an added key is searched for the added keys.

import { sumNumbers } from '../../api/numbers.ts'
import type { CompletedScan, QueryContext } from '../../join/context.ts'
import { createDuplicateKeyError, formatKey } from '../../join/duplicates.ts'
import { DUPLICATE_EXAMPLE_COUNT } from '../../join/join.ts'
import { fetchCells } from '../../join/rows/fetch-cells.ts'
import { fetchRows, requestUnmatchedRows } from '../../join/rows/fetch-rows.ts'
import { KEY_BYTES, KEY_USER_DATA } from '../../kernel/assembly/constants.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import { RowHasher } from '../../plan/hash/row-hasher.ts'
import { getColumnIndices, type Plan } from '../../plan/plan.ts'
import type { Job } from '../../runtime/job.ts'
import { getPartitionCount, type PartitionedBuffer } from '../../runtime/partitioned-buffer.ts'
import { type Batch, getValueIndex, type Values } from '../../table/batch.ts'
import { getSpanBytes } from '../../table/cell-text.ts'
import {
  collectBoundaries,
  countIntervals,
  findIntervalIndex,
  getBytesSortKey,
  getIntegerSortKey,
  type SortKey,
} from '../../table/key-bounds.ts'
import { createRowId } from '../../table/row-id.ts'
import { getReader } from '../../table/table.ts'
import { appendKeys, type KeyList, loadKeySets, type ProbeParams, probeFile } from './key-set.ts'
import type { LakeInputs } from './lake-inputs.ts'
import type { FileRows } from './skipping.ts'

interface KeyColumnIntervals {
  /** The column's index in the right side's table. */
  readonly index: number
  /** The skipped files' bounds, which divide the column's values into intervals. */
  readonly boundaries: readonly SortKey[]
  /** Shared: for each interval, whether an added key is in it. */
  readonly hasAddedKey: Uint8Array
}

interface CollectParams {
  readonly plan: Plan
  readonly addedRows: PartitionedBuffer
  /** Each key's value is its row id plus 1. */
  readonly list: KeyList
  readonly columns: readonly KeyColumnIntervals[]
}

/** An added row whose key also occurs at `rowPosition` in a skipped file. */
interface KeyMatch {
  readonly rowId: number
  readonly fileIndex: number
  readonly rowPosition: number
}

interface KeyMatches {
  readonly keyCount: number
  /** The first match of each of the keys with the lowest row ids. */
  readonly examples: readonly KeyMatch[]
}

function readSortKey(kernel: Kernel, values: Values, index: number): SortKey | undefined {
  if (values.layout === 'spans') return getBytesSortKey(values.type, getSpanBytes(kernel, values.address + 8 * index))
  if (values.layout !== 'words') return undefined
  return getIntegerSortKey(values.type, kernel.view.getBigInt64(values.address + 8 * index, true))
}

function markIntervals(kernel: Kernel, batch: Batch, { index, boundaries, hasAddedKey }: KeyColumnIntervals): void {
  let markedCount = 0
  batch.readColumn(index, ({ values, indices, count }) => {
    for (let cellIndex = 0; cellIndex < count; cellIndex++) {
      const sortKey = readSortKey(kernel, values, getValueIndex(kernel.u32, indices, cellIndex))
      if (sortKey === undefined) return
      hasAddedKey[findIntervalIndex(boundaries, sortKey)] = 1
      markedCount++
    }
  })
  // Bounds do not cover NULL.
  if (markedCount < batch.rowCount) hasAddedKey.fill(1)
}

export const collectAddedKeysJob: Job<CollectParams> = {
  name: 'collectAddedKeys',
  countTasks: ({ addedRows }) => getPartitionCount(addedRows),
  runTasks(context, { plan, addedRows, list, columns }, partitions) {
    const { arena } = context
    const hasher = new RowHasher(arena, plan, 'right')
    const request = requestUnmatchedRows(arena, addedRows, KEY_BYTES, (batch, _, splitIndex) => {
      appendKeys(arena, list, hasher.hashKeys(batch), batch.rowCount, createRowId(splitIndex, 0) + 1, batch.rowOffsets)
      for (const column of columns) if (column.boundaries.length > 0) markIntervals(arena.kernel, batch, column)
    })
    fetchRows(context, 'right', [request], partitions)
  },
  mergeResults: () => {},
}

function selectFirstMatches(matches: readonly KeyMatch[]): KeyMatch[] {
  return matches
    .toSorted((a, b) => a.rowId - b.rowId || a.fileIndex - b.fileIndex || a.rowPosition - b.rowPosition)
    .filter(({ rowId }, index, sorted) => rowId !== sorted[index - 1]?.rowId)
    .slice(0, DUPLICATE_EXAMPLE_COUNT)
}

function mergeMatches(partials: readonly KeyMatches[]): KeyMatches {
  return {
    keyCount: sumNumbers(partials.map(({ keyCount }) => keyCount)),
    examples: selectFirstMatches(partials.flatMap(({ examples }) => examples)),
  }
}

export const findKeysInFilesJob: Job<ProbeParams, KeyMatches> = {
  name: 'findKeysInFiles',
  countTasks: ({ files }) => files.length,
  runTasks(context, params, fileIndices) {
    const { kernel } = context.arena
    let [keyCount, examples] = [0, [] as KeyMatch[]]
    for (const fileIndex of fileIndices) {
      probeFile(context, params, fileIndex, (rowPosition, value, slot) => {
        // The thread that finds a key first counts it.
        keyCount += 1 - Atomics.exchange(kernel.u32, (slot + KEY_USER_DATA) / 4, 1)
        const rowId = value - 1
        if (rowId < (examples[DUPLICATE_EXAMPLE_COUNT - 1]?.rowId ?? value))
          examples = selectFirstMatches([...examples, { rowId, fileIndex, rowPosition }])
      })
    }
    return { keyCount, examples }
  },
  mergeResults: mergeMatches,
}

/** Returns a predicate: whether a file's bounds for key column `keyIndex` overlap an interval with an added key. */
function createOverlapPredicate(
  { boundaries, hasAddedKey }: KeyColumnIntervals,
  keyIndex: number,
): (rows: FileRows) => boolean {
  const prefixCounts = [0]
  for (const [index, flag] of hasAddedKey.entries()) prefixCounts.push(prefixCounts[index] + flag)
  return ({ file }) => {
    const bounds = file.bounds[keyIndex]
    if (!bounds || boundaries.length === 0) return true
    return (
      prefixCounts[findIntervalIndex(boundaries, bounds[1]) + 1] >
      prefixCounts[findIntervalIndex(boundaries, bounds[0])]
    )
  }
}

export async function rejectSkippedDuplicates(
  context: QueryContext,
  lakes: LakeInputs,
  { plan, planInputs }: CompletedScan,
  addedRows: PartitionedBuffer,
): Promise<void> {
  const { workers, settings } = context
  const { commonRows } = lakes.skipped
  const { flags, decimalPlaces, timeUnit } = settings.comparison.normalization
  const columns = planInputs.keys.map(({ right: { index }, forcedType }, keyIndex) => {
    // Bounds describe the stored values, not normalized ones.
    const isComparedAsStored = !forcedType && flags === 0 && decimalPlaces === undefined && timeUnit === 'ns'
    const boundaries = isComparedAsStored ? collectBoundaries(commonRows.map(({ file }) => file.bounds[keyIndex])) : []
    return { index, boundaries, hasAddedKey: new Uint8Array(new SharedArrayBuffer(countIntervals(boundaries))) }
  })
  const list = lakes.context.createKeyList()
  await workers.runJob(collectAddedKeysJob, { plan, addedRows, list, columns })
  const overlapPredicates = columns.map(createOverlapPredicate)
  const files = await lakes.openFiles(
    'right',
    commonRows.filter((rows) => overlapPredicates.every((overlaps) => overlaps(rows))),
  )
  if (files.length === 0) return
  const { workerCount } = workers
  context.startWorkersIfNeeded({ cellCount: sumNumbers(files.map(({ estimatedRowCount }) => estimatedRowCount)) })
  await lakes.context.downloadColumns(
    files,
    columns.map(({ index }) => index),
  )
  const rounds: KeyMatches[] = []
  for (const set of loadKeySets(context, list))
    rounds.push(
      await workers.runJob(findKeysInFilesJob, { set, plan, files }, { onProgress: context.trackProgress('skipped') }),
    )
  if (workers.workerCount > workerCount) await context.openReaders()
  const { keyCount, examples } = mergeMatches(rounds)
  if (keyCount === 0) return
  using cells = await fetchCells(context, plan, {
    right: examples.map(({ rowId }) => ({ rowId, columns: getColumnIndices(plan, 'key') })),
  })
  const positions = getReader(context, 'right').formatRowPositions(examples.map(({ rowId }) => rowId))
  const descriptions = examples.map(
    ({ rowId, fileIndex, rowPosition }, index) =>
      `${formatKey(plan, cells, 'right', rowId)} (${files[fileIndex].name} row ${rowPosition + 1}, ${positions[index]})`,
  )
  throw createDuplicateKeyError(context, 'right', keyCount, descriptions)
}
