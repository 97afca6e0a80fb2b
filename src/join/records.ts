// A record represents a row in the join: its key hash, its row hash and its row id. Their layout is in the kernel's
// constants.
import { KB } from '../api/limits.ts'
import { type File, readInto } from '../io/file.ts'
import {
  BASELINE_RECORD_BYTES,
  PRIORITY_BITS,
  RECORD_BYTES,
  ROW_ID_BITS,
  ROW_OFFSET_BITS,
} from '../kernel/assembly/constants.ts'
import type { Address, Kernel } from '../kernel/kernel.ts'
import type { SpillContext } from '../runtime/job.ts'
import {
  getItemCount,
  type ItemVisitor,
  type PartitionedBuffer,
  type PartitionScheme,
  readPartition,
} from '../runtime/partitioned-buffer.ts'

/** Every priority is below this. */
export const MAX_PRIORITY = 2 ** PRIORITY_BITS
/** With more partitions, the blocks of a write buffer would be too small. */
export const MAX_PARTITION_BITS = 10
/** Small enough that a partition's hash table fits in a core's private cache. */
export const ROWS_PER_PARTITION = 8192
/** A baseline is read in blocks that fit in a core's private cache. */
const BASELINE_STEP_BYTES = 96 * KB
const ROW_ID_HIGH_MASK = 2 ** (ROW_ID_BITS - 32) - 1

/** A baseline's records are sorted, so each partition is a range of its file. */
export interface BaselineRecords {
  readonly scheme: PartitionScheme
  readonly file: File
  /** The start of each partition, and then the end of the last. */
  readonly offsets: Float64Array
}

/** One side's records in partitions: those of a scanned table, or of a baseline file. */
export type RecordSource = PartitionedBuffer | BaselineRecords

/** For each aligned split, by its index: the columns of the table that its row hashes omit, as both sides share them. */
export type OmittedColumns = ReadonlyMap<number, ReadonlySet<number>>

export function countRecords(source: RecordSource, partition: number): number {
  if ('segments' in source) return getItemCount(source, partition)
  return (source.offsets[partition + 1] - source.offsets[partition]) / BASELINE_RECORD_BYTES
}

export function readRecords(context: SpillContext, source: RecordSource, partition: number, visit: ItemVisitor): void {
  if ('segments' in source) readPartition(context, source, partition, visit)
  else context.arena.withScope(() => readBaselineRecords(context, source, partition, visit))
}

function readBaselineRecords(
  { arena, bufferBytes }: SpillContext,
  { file, offsets }: BaselineRecords,
  partition: number,
  visit: ItemVisitor,
): void {
  const { kernel } = arena
  const stepCount = Math.ceil(Math.min(bufferBytes, BASELINE_STEP_BYTES) / RECORD_BYTES)
  const stepBytes = stepCount * BASELINE_RECORD_BYTES
  const [stored, records] = [arena.alloc(stepBytes), arena.alloc(stepCount * RECORD_BYTES)]
  for (let offset = offsets[partition]; offset < offsets[partition + 1]; offset += stepBytes) {
    const bytes = Math.min(stepBytes, offsets[partition + 1] - offset)
    readInto(file, offset, kernel.bytes, stored, stored + bytes)
    kernel.call.unpackRecords(stored, bytes / BASELINE_RECORD_BYTES, records)
    visit(records, bytes / BASELINE_RECORD_BYTES)
  }
}

/** Returns the top 53 bits of the hash at `address`. Sampling by this priority is independent of row order. */
export function readPriority({ u32 }: Kernel, address: Address): number {
  return u32[(address >>> 2) + 1] * 2 ** 21 + (u32[address >>> 2] >>> 11)
}

/** Returns the priority below which about `sampleCount` of `totalCount` items lie, or all of them if they are fewer. */
export function getPriorityLimit(sampleCount: number, totalCount: number): number {
  return totalCount <= sampleCount ? MAX_PRIORITY : (MAX_PRIORITY * sampleCount) / totalCount
}

/** Returns the row id in the record tag at `address`. */
export function readRowId({ u32 }: Kernel, address: Address): number {
  return (u32[(address >>> 2) + 1] & ROW_ID_HIGH_MASK) * 2 ** 32 + u32[address >>> 2]
}

function countBits(valueCount: number): number {
  return Math.ceil(Math.log2(Math.max(valueCount, 1)))
}

/** Partitions records by the top bits of their first hash. */
export function createHashScheme(rowCount: number): PartitionScheme {
  const bitCount = Math.min(Math.max(countBits(rowCount / ROWS_PER_PARTITION), 1), MAX_PARTITION_BITS)
  return { itemBytes: RECORD_BYTES, shift: 64 - bitCount, bitCount }
}

/** Partitions items that start with a row id by whole splits. */
export function createRowIdScheme(splitCount: number, itemBytes: number): PartitionScheme {
  const bitCount = Math.min(countBits(splitCount), MAX_PARTITION_BITS)
  return { itemBytes, shift: ROW_OFFSET_BITS + countBits(splitCount) - bitCount, bitCount }
}

/** Returns the indices of the splits in one `partition` of a scheme from `createRowIdScheme`. */
export function listPartitionSplits({ shift }: PartitionScheme, partition: number, splitCount: number): number[] {
  const length = 2 ** (shift - ROW_OFFSET_BITS)
  return Array.from({ length }, (_, index) => partition * length + index).filter((index) => index < splitCount)
}
