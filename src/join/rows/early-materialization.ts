// Rereading a Parquet row costs a page of each column. So the first pass materializes the right side's differing rows
// while their pages are decompressed, and the second pass reads them from this cache. A Bloom filter of the left side's
// records identifies the differing rows. A split that is not in the cache is read again.
import { MB } from '../../api/limits.ts'
import type { Sides } from '../../api/sides.ts'
import type { Arena } from '../../kernel/arena.ts'
import { BLOOM_BLOCK_BYTES } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Plan } from '../../plan/plan.ts'
import type { Job, SpillContext } from '../../runtime/job.ts'
import { allocateFromRegion, createRegion, type MemoryRegion, reserveTail } from '../../runtime/memory-region.ts'
import {
  getPartitionCount,
  type PartitionedBuffer,
  type PartitionScheme,
  readPartition,
} from '../../runtime/partitioned-buffer.ts'
import { createHeapFiles, type HeapFiles, type HeapReader, SpillableHeap } from '../../runtime/spillable-heap.ts'
import { isNested } from '../../table/schema.ts'
import type { Split, Table } from '../../table/table.ts'
import {
  getMaterializedBytes,
  type MaterializedRows,
  type RowLayout,
  RowMaterializer,
  viewMaterializedRows,
} from './row-collection.ts'

/** At 32 bits per row, the filter's false positive rate is about 3 in 100,000. */
const ROWS_PER_BLOCK = 8
/** The filter and the rows may take at most this fraction of the join's memory. */
const MAX_MEMORY_FRACTION = 0.9
const MIN_CACHE_FRACTION = 0.1
/** The size of the cache relative to the filter: enough for 1.5% of the rows of a typical table. */
const CACHE_TO_FILTER_RATIO = 1.25
/** A split whose differing rows exceed this size is not cached, since storing them costs as much as reading it again. */
const MAX_SPLIT_BYTES = 4 * MB
/** After this many splits without a materialized row, a thread probes only every BACKOFF_SPLIT_COUNT-th split. */
const BACKOFF_SPLIT_COUNT = 6
/** A probe of the filter takes about as long as decoding this many scalar cells. */
const CELLS_PER_PROBE = 4

/** Plain data, shared by all threads. */
export interface RowCache {
  readonly filter: Address
  readonly blockCount: number
  readonly region: MemoryRegion
  readonly layout: RowLayout
  readonly heapFiles: HeapFiles
  /** For each split of the right side: the heap pointer of its rows, which their row offsets follow, and their count. */
  readonly directory: Float64Array
}

export function isCostlyToReread({ columns }: Plan): boolean {
  const valueColumns = columns.filter(({ role }) => role === 'value')
  return valueColumns.length > CELLS_PER_PROBE || valueColumns.some(({ right }) => isNested(right.type))
}

/** Allocates the cache from `memory`. Returns undefined if it would exceed MAX_MEMORY_FRACTION of `memory`. */
export function createRowCache(
  memory: MemoryRegion,
  layout: RowLayout,
  recordScheme: PartitionScheme,
  { left, right }: Sides<Table>,
): RowCache | undefined {
  const partitionCount = 2 ** recordScheme.bitCount
  const blockCount = Math.ceil((left.estimatedRowCount + 1) / ROWS_PER_BLOCK / partitionCount) * partitionCount
  const filterBytes = blockCount * BLOOM_BLOCK_BYTES
  const cacheBytes = Math.max(filterBytes * CACHE_TO_FILTER_RATIO, memory.bytes * MIN_CACHE_FRACTION)
  if (filterBytes + cacheBytes > memory.bytes * MAX_MEMORY_FRACTION) return undefined
  const filter = allocateFromRegion(memory, filterBytes)
  const start = allocateFromRegion(memory, cacheBytes)
  if (filter === undefined || start === undefined) return undefined
  const directory = new Float64Array(new SharedArrayBuffer(16 * right.splitCount))
  return {
    filter,
    blockCount,
    region: createRegion(start, cacheBytes, memory.id),
    layout,
    heapFiles: createHeapFiles(),
    directory,
  }
}

/** Adds the left side's `records` to the filter. Each partition has its own blocks, so threads need no lock. */
export const fillBloomFilterJob: Job<{ cache: RowCache; records: PartitionedBuffer }, void, void> = {
  name: 'fillBloomFilter',
  countTasks: ({ records }) => getPartitionCount(records),
  runTasks(context, { cache: { filter, blockCount }, records }, partitions) {
    const { call } = context.arena.kernel
    const partitionBytes = (blockCount / getPartitionCount(records)) * BLOOM_BLOCK_BYTES
    for (const partition of partitions) {
      call.fillZeros(filter + partition * partitionBytes, partitionBytes)
      readPartition(context, records, partition, (items, count) =>
        call.insertIntoBloomFilter(filter, blockCount, items, count),
      )
    }
  },
  mergeResults: () => {},
}

/** One thread's writer of the cache. */
export class EarlyMaterializer {
  private readonly arena: Arena
  private readonly materializer: RowMaterializer
  private readonly rowHeap: SpillableHeap
  /** How many splits the thread has read since it last materialized a row. */
  private missCount = 0

  constructor(
    context: SpillContext,
    plan: Plan,
    private readonly cache: RowCache,
  ) {
    this.arena = context.arena
    const heap = new SpillableHeap(context, cache.heapFiles, cache.region)
    this.materializer = new RowMaterializer(context.arena, heap, plan, cache.layout)
    // Spilled rows are read back by the split and spilled values one by one, so the values have priority.
    this.rowHeap = new SpillableHeap(context, cache.heapFiles, reserveTail(cache.region, cache.region.bytes / 2))
  }

  /** Call once for each split. Returns whether its records should be probed. */
  shouldProbeSplit(): boolean {
    const missCount = this.missCount++
    return missCount < BACKOFF_SPLIT_COUNT || missCount % BACKOFF_SPLIT_COUNT === 0
  }

  /** Writes the row offset of each record that is not on the left to `out`. Returns their count. */
  probeRecords(records: Address, recordCount: number, out: Address): number {
    return this.arena.kernel.call.selectBloomFilterMisses(
      this.cache.filter,
      this.cache.blockCount,
      records,
      recordCount,
      out,
    )
  }

  /** Caches the rows at `rowOffsets`, unless they are too many. */
  materializeRows(splitIndex: number, split: Split, rowOffsets: Address, rowCount: number): void {
    const { cache, arena } = this
    const byteCount = rowCount * getMaterializedBytes(cache.layout)
    if (rowCount === 0 || byteCount > MAX_SPLIT_BYTES) return
    const { slots } = this.materializer.materializeRows(split.readRows(rowOffsets, rowCount), rowOffsets)
    const pointer = this.rowHeap.appendBytes(byteCount + 4 * rowCount, (out) => {
      arena.kernel.call.copyWithOverrun(out, slots, byteCount)
      arena.kernel.call.copyWithOverrun(out + byteCount, rowOffsets, 4 * rowCount)
    })
    cache.directory.set([pointer, rowCount], 2 * splitIndex)
    this.missCount = 0
  }
}

/** Loads the cached rows of a split, of which there may be none, in the arena's current scope. */
export function loadCachedRows(
  heap: HeapReader,
  { directory, layout }: RowCache,
  splitIndex: number,
): MaterializedRows {
  const [pointer, rowCount] = directory.subarray(2 * splitIndex)
  const byteCount = rowCount * getMaterializedBytes(layout)
  const start = rowCount > 0 ? heap.loadBytes(pointer, byteCount + 4 * rowCount) : 0
  return viewMaterializedRows(layout, start, rowCount, start + byteCount)
}
