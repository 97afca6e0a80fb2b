// Reads rows again by row id. Each item of a partitioned buffer (a pair, a materialized row or an unmatched row) starts
// with one. A partition is loaded in chunks that fit the thread's memory, and each chunk opens a split only once.

import { sumNumbers } from '../../api/numbers.ts'
import type { Side } from '../../api/sides.ts'
import type { Arena } from '../../kernel/arena.ts'
import { SORT_RADIX_BITS, UNMATCHED_COPY_COUNT } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { TaskIndices, WorkerContext } from '../../runtime/job.ts'
import {
  discardBuffers,
  getItemCount,
  getPartitionCount,
  getSpilledPartitionBytes,
  loadPartition,
  type PartitionedBuffer,
  readPartition,
  repartition,
} from '../../runtime/partitioned-buffer.ts'
import { type Batch, omitColumns } from '../../table/batch.ts'
import { getSplitIndex } from '../../table/row-id.ts'
import { gatherValues } from '../../table/selection.ts'
import { getReader, type Split } from '../../table/table.ts'
import type { OmittedColumns } from '../records.ts'

/** Two sort keys, which are then replaced by the item's row offset and address. */
const SORT_BYTES_PER_ITEM = 16

/** The items of one split, in row order. `rowOffsets` and `addresses` have a u32 for each. */
export interface FetchedRows {
  readonly splitIndex: number
  readonly rowCount: number
  readonly rowOffsets: Address
  readonly addresses: Address
  /** Opens the split on the first call. `isReadAgain` keeps its decompressed pages for another batch. */
  openSplit(isReadAgain?: boolean): Split
  readonly omittedColumns?: ReadonlySet<number>
}

export interface FetchRequest {
  readonly buffer: PartitionedBuffer
  /** The memory that `visit` allocates for each row. */
  readonly scratchBytes: number
  /** Set if `visit` reads each item only once. Otherwise the items are copied into row order, to be found in cache. */
  readonly isReadOnce?: boolean
  /** These columns are read as NULL. */
  readonly omittedColumns?: OmittedColumns
  visit(rows: FetchedRows): void
}

type SplitItems = Omit<FetchedRows, 'openSplit'>

/** The batch invalidates any earlier one of its split. Columns are decoded only when they are read. */
export function readBatch(
  { openSplit, rowOffsets, rowCount, omittedColumns }: FetchedRows,
  isReadAgain?: boolean,
): Batch {
  return omitColumns(openSplit(isReadAgain).readRows(rowOffsets, rowCount), omittedColumns)
}

/** `rowIndices` has `rowCount` ascending u32s. */
export function selectFetchedRows(arena: Arena, rows: FetchedRows, rowIndices: Address, rowCount: number): FetchedRows {
  if (rowCount === rows.rowCount) return rows
  const gatherSelected = (list: Address): Address => gatherValues(arena, list, 4, rowIndices, rowCount)
  return { ...rows, rowCount, rowOffsets: gatherSelected(rows.rowOffsets), addresses: gatherSelected(rows.addresses) }
}

/** Loads and sorts the items of `partitions`, in the arena's current scope. */
function loadSplitItems(
  context: WorkerContext,
  { buffer, omittedColumns, isReadOnce }: FetchRequest,
  partitions: number[],
): SplitItems[] {
  const { arena } = context
  const { kernel } = arena
  const count = sumNumbers(partitions.map((partition) => getItemCount(buffer, partition)))
  if (count === 0) return []
  const { itemBytes } = buffer.scheme
  const buffers = [arena.alloc(count * 8), arena.alloc(count * 8)]
  const items = isReadOnce ? 0 : arena.alloc(count * itemBytes)
  let nextKey = buffers[0]
  for (const partition of partitions) {
    loadPartition(context, buffer, partition, (block, itemCount) => {
      kernel.call.writeSortKeys(block, itemCount, itemBytes, nextKey)
      nextKey += itemCount * 8
    })
  }
  const isInScratch = kernel.call.sortByRowId(buffers[0], count, buffers[1], arena.alloc(4 << SORT_RADIX_BITS))
  const [sortKeys, output] = isInScratch ? buffers.toReversed() : buffers
  const splits: SplitItems[] = []
  for (let index = 0; index < count;) {
    const [rowOffsets, addresses] = [output + index * 4, output + (count + index) * 4]
    const rowCount = kernel.call.listSplitItems(sortKeys + index * 8, count - index, rowOffsets, addresses)
    const splitIndex = getSplitIndex(kernel.readUint53(kernel.u32[addresses / 4]))
    if (!isReadOnce) kernel.call.compactItems(addresses, rowCount, itemBytes, items + index * itemBytes)
    splits.push({ splitIndex, rowCount, rowOffsets, addresses, omittedColumns: omittedColumns?.get(splitIndex) })
    index += rowCount
  }
  return splits
}

function visitSplits(
  context: WorkerContext,
  side: Side,
  requests: readonly FetchRequest[],
  partitions: number[],
): void {
  const loaded = requests.flatMap((request) =>
    loadSplitItems(context, request, partitions).map((items) => ({ items, visit: request.visit })),
  )
  const splits = [...Map.groupBy(loaded, ({ items }) => items.splitIndex)].sort(([a], [b]) => a - b)
  for (const [splitIndex, visits] of splits) {
    let split: Split | undefined
    const openSplit = (isReadAgain = false): Split => {
      split ??= getReader(context, side).openSplit(
        splitIndex,
        context.hasPageCache && (isReadAgain || visits.length > 1),
      )
      return split
    }
    for (const { items, visit } of visits) context.arena.withScope(() => visit({ ...items, openSplit }))
  }
}

/** Visits as many adjacent partitions at a time as fit, and repartitions one that does not fit by itself. */
function visitPartitions(
  context: WorkerContext,
  side: Side,
  requests: readonly FetchRequest[],
  startPartition: number,
  endPartition: number,
): void {
  const getItemBytes = ({ buffer, isReadOnce }: FetchRequest, partition: number): number =>
    getItemCount(buffer, partition) * (SORT_BYTES_PER_ITEM + (isReadOnce ? 0 : buffer.scheme.itemBytes)) +
    getSpilledPartitionBytes(buffer, partition)
  // The requests are loaded together, but visited one at a time.
  const getBytes = (partition: number): number =>
    sumNumbers(requests.map((request) => getItemBytes(request, partition))) +
    Math.max(0, ...requests.map(({ buffer, scratchBytes }) => getItemCount(buffer, partition) * scratchBytes))
  // A partition of one row id cannot be divided.
  const isIndivisible = requests[0].buffer.scheme.shift === 0
  for (let partition = startPartition; partition < endPartition;) {
    const partitions: number[] = []
    for (let byteCount = 0; partition < endPartition; partitions.push(partition++)) {
      byteCount += getBytes(partition)
      if (byteCount > context.partitionBytes && !(isIndivisible && partitions.length === 0)) break
    }
    if (partitions.length > 0) {
      context.arena.withScope(() => visitSplits(context, side, requests, partitions))
      continue
    }
    const subpartitionRequests = requests.map((request) => ({
      ...request,
      buffer: repartition(context, request.buffer.scheme, (visit) =>
        readPartition(context, request.buffer, partition, visit),
      ),
    }))
    const buffers = subpartitionRequests.map(({ buffer }) => buffer)
    visitPartitions(context, side, subpartitionRequests, 0, getPartitionCount(buffers[0]))
    discardBuffers(context, buffers)
    partition++
  }
}

/** Visits the rows of `side` that the `requests` have in `partitions`. Their buffers have the same partitions. */
export function fetchRows(
  context: WorkerContext,
  side: Side,
  requests: readonly FetchRequest[],
  partitions: TaskIndices,
): void {
  for (const partition of partitions) visitPartitions(context, side, requests, partition, partition + 1)
}

/** A request for unmatched rows. Each row comes once, with the count of identical rows that it represents. */
export function requestUnmatchedRows(
  { kernel }: Arena,
  buffer: PartitionedBuffer,
  scratchBytes: number,
  visit: (batch: Batch, copyCounts: readonly number[], splitIndex: number) => void,
): FetchRequest {
  const visitDistinctRows = (rows: FetchedRows): void => {
    const rowOffsets = kernel.u32.subarray(rows.rowOffsets / 4)
    const copyCounts: number[] = []
    for (let index = 0; index < rows.rowCount; index++) {
      if (index === 0 || rowOffsets[index] !== rowOffsets[copyCounts.length - 1])
        rowOffsets[copyCounts.push(0) - 1] = rowOffsets[index]
      copyCounts[copyCounts.length - 1] += kernel.readUint53(
        kernel.u32[rows.addresses / 4 + index] + UNMATCHED_COPY_COUNT,
      )
    }
    visit(readBatch({ ...rows, rowCount: copyCounts.length }), copyCounts, rows.splitIndex)
  }
  return { buffer, scratchBytes, visit: visitDistinctRows }
}
