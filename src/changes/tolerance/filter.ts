// The tolerance filter materializes the changed rows with only the columns that have a tolerance. It drops a row if
// those columns account for its whole difference and no cell exceeds its bound.

import { sumNumbers } from '../../api/numbers.ts'
import type { Side } from '../../api/sides.ts'
import { BottomKSample, type CountedSample, mergeSamples } from '../../join/bottom-k-sample.ts'
import type { QueryContext } from '../../join/context.ts'
import type { ChangedRow, JoinResult } from '../../join/join.ts'
import { readPriority } from '../../join/records.ts'
import { type FetchedRows, fetchRows, readBatch } from '../../join/rows/fetch-rows.ts'
import {
  gatherSlots,
  getFilteredPairBytes,
  getMaterializedBytes,
  getSlotOffset,
  mergeRowCollections,
  type RowCollection,
  RowCollectionWriter,
  type RowLayout,
} from '../../join/rows/row-collection.ts'
import { PAIR_BYTES, PAIR_KEY_HASH, PAIR_LEFT_ROW_ID, PAIR_RIGHT_ROW_ID } from '../../kernel/assembly/constants.ts'
import { HASH_BYTES } from '../../plan/hash/cell-hasher.ts'
import { RowHasher } from '../../plan/hash/row-hasher.ts'
import type { Plan } from '../../plan/plan.ts'
import type { ColumnTolerance } from '../../plan/tolerance-columns.ts'
import type { Job, WorkerContext } from '../../runtime/job.ts'
import type { RegionLease } from '../../runtime/memory-region.ts'
import {
  getPartitionCount,
  mergeBuffers,
  type PartitionedBuffer,
  PartitionWriter,
} from '../../runtime/partitioned-buffer.ts'
import { createHeapFiles, type HeapFiles, SpillableHeap } from '../../runtime/spillable-heap.ts'
import { getValueSlotCount, ToleratedColumn } from './column.ts'
import { ResidualHasher } from './residual.ts'

/** The assumed size of a nested value's text, which limits how many are held at a time. */
const NESTED_BYTES = 4096

interface FilterParams {
  readonly plan: Plan
  readonly tolerated: readonly ColumnTolerance[]
  readonly heapFiles: HeapFiles
  readonly pairs: PartitionedBuffer
  readonly omittedColumns: JoinResult['omittedColumns']
}

export interface FilteredChanges {
  readonly changed: CountedSample<ChangedRow>
  /** Each pair is followed by a bitmap of the cells that are within tolerance. */
  readonly pairs: PartitionedBuffer
}

function createColumns(
  context: WorkerContext,
  { plan, tolerated, heapFiles }: FilterParams,
  side: Side,
): { columns: ToleratedColumn[]; residual: ResidualHasher } {
  const hasher = new RowHasher(context.arena, plan, side)
  const heap = new SpillableHeap(context, heapFiles)
  return {
    columns: tolerated.map((column) => new ToleratedColumn(context.arena, plan, heap, hasher, column)),
    residual: new ResidualHasher(context.arena, plan, hasher, tolerated),
  }
}

function getScratchBytes({ tolerated }: FilterParams, layout: RowLayout): number {
  return (
    2 * getMaterializedBytes(layout) + (tolerated.some(({ mayHaveContainers }) => mayHaveContainers) ? NESTED_BYTES : 0)
  )
}

export const approximateRightJob: Job<FilterParams & { leftSplitCount: number }, RowCollection, RowCollection> = {
  name: 'approximateRight',
  countTasks: ({ pairs }) => getPartitionCount(pairs),
  runTasks(context, params, partitions) {
    const { arena } = context
    const { columns, residual } = createColumns(context, params, 'right')
    // The first slot is the residual hash.
    const layout = {
      headerBytes: PAIR_BYTES,
      hashedColumns: [],
      extraSlotCount: 1 + sumNumbers(params.tolerated.map(getValueSlotCount)),
    }
    const writer = new RowCollectionWriter(context, layout, params.leftSplitCount, PAIR_BYTES)
    const visit = (pairs: FetchedRows): void => {
      const { rowCount, rowOffsets } = pairs
      const batch = readBatch(pairs)
      const [slots, hashSums] = [
        arena.alloc(rowCount * getMaterializedBytes(layout)),
        arena.allocZeroed(rowCount * HASH_BYTES),
      ]
      const valueSlots = columns.flatMap((column) => column.encodeSlots(batch, hashSums))
      for (const [index, words] of [residual.hashRows(batch, hashSums), ...valueSlots].entries())
        arena.kernel.call.copyWords(slots + 8 * rowCount * index, words, 8 * rowCount)
      writer.appendRows(pairs, { rowCount, rowOffsets, slots })
    }
    fetchRows(
      context,
      'right',
      [
        {
          buffer: params.pairs,
          scratchBytes: getScratchBytes(params, layout),
          omittedColumns: params.omittedColumns?.right,
          visit,
        },
      ],
      partitions,
    )
    return writer.finishCollection()
  },
  mergeResults: mergeRowCollections,
}

export const filterOnLeftJob: Job<
  FilterParams & { rows: RowCollection; limit: number },
  FilteredChanges,
  FilteredChanges
> = {
  name: 'filterOnLeft',
  countTasks: ({ rows }) => getPartitionCount(rows.buffer),
  runTasks(context, params, partitions) {
    const { arena } = context
    const { kernel } = arena
    const {
      plan,
      tolerated,
      rows: { layout, buffer },
    } = params
    const { columns, residual } = createColumns(context, params, 'left')
    const writer = new PartitionWriter(context, { ...params.pairs.scheme, itemBytes: getFilteredPairBytes(plan) })
    const changed = new BottomKSample<ChangedRow>(params.limit)
    const bitmap = new Uint8Array(writer.scheme.itemBytes - PAIR_BYTES)
    for (const { columnIndex } of tolerated) bitmap[columnIndex >> 3] |= 1 << (columnIndex & 7)
    const visit = (rows: FetchedRows): void => {
      const { addresses, rowCount } = rows
      const batch = readBatch(rows)
      const [rightSums, ...slots] = gatherSlots(arena, rows, getSlotOffset(layout, 0), layout.extraSlotCount as number)
      const leftSums = arena.allocZeroed(rowCount * HASH_BYTES)
      const exceededColumns = new Map<number, number[]>()
      for (const [index, column] of columns.entries()) {
        for (const row of column.findExceedingRows(
          batch,
          slots.splice(0, getValueSlotCount(tolerated[index])),
          leftSums,
        ))
          exceededColumns.getOrInsert(row, []).push(tolerated[index].columnIndex)
      }
      const isChanged = arena.alloc(rowCount)
      residual.markChangedRows(addresses, rowCount, residual.hashRows(batch, leftSums), rightSums, isChanged)
      for (const row of exceededColumns.keys()) kernel.bytes[isChanged + row] = 1
      for (let row = 0; row < rowCount; row++) {
        if (!kernel.bytes[isChanged + row]) continue
        const pair = writer.reserveItems()
        kernel.call.copySwappedPair(pair, kernel.u32[addresses / 4 + row], PAIR_BYTES)
        kernel.bytes.set(bitmap, pair + PAIR_BYTES)
        for (const column of exceededColumns.get(row) ?? [])
          kernel.bytes[pair + PAIR_BYTES + (column >> 3)] ^= 1 << (column & 7)
        changed.count++
        const priority = readPriority(kernel, pair + PAIR_KEY_HASH)
        if (!changed.acceptsPriority(priority)) continue
        const [left, right] = [PAIR_LEFT_ROW_ID, PAIR_RIGHT_ROW_ID].map((offset) => kernel.readUint53(pair + offset))
        changed.addItem({ priority, tieBreak: 0, left, right })
      }
    }
    fetchRows(
      context,
      'left',
      [
        {
          buffer,
          scratchBytes: getScratchBytes(params, layout),
          omittedColumns: params.omittedColumns?.left,
          visit,
        },
      ],
      partitions,
    )
    return { changed: changed.finishSample(), pairs: writer.finishBuffer() }
  },
  mergeResults: (partials, { limit }) => ({
    changed: mergeSamples(
      partials.map(({ changed }) => changed),
      limit,
    ),
    pairs: mergeBuffers(partials.map(({ pairs }) => pairs)),
  }),
}

/** Returns the changed rows that remain after the tolerances, and the lease of the memory that holds them. */
export async function applyTolerances(
  context: QueryContext,
  plan: Plan,
  { changed, pairs, omittedColumns }: JoinResult,
  tolerated: readonly ColumnTolerance[],
): Promise<{ filtered: FilteredChanges; lease: RegionLease } | undefined> {
  if (tolerated.length === 0 || changed.count === 0 || !pairs) return undefined
  const { workers, memory, tables, settings, trackProgress } = context
  const params = { plan, tolerated, pairs, omittedColumns, heapFiles: createHeapFiles() }
  using rowLease = memory.acquireRegion()
  const rightOptions = { region: rowLease.region, onProgress: trackProgress('tolerance', 0, 0.5) }
  const rows = await workers.runJob(
    approximateRightJob,
    { ...params, leftSplitCount: tables.left.splitCount },
    rightOptions,
  )
  rowLease.shrinkToFit()
  const lease = memory.acquireRegion()
  const leftOptions = { region: lease.region, onProgress: trackProgress('tolerance', 0.5) }
  const filtered = await workers.runJob(filterOnLeftJob, { ...params, rows, limit: settings.limit }, leftOptions)
  lease.shrinkToFit()
  return { filtered, lease }
}
