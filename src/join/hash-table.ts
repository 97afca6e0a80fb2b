// Groups one partition of both sides by key, in a hash table that fits in a core's private cache.

import { mapSides, SIDES, type Side, type Sides } from '../api/sides.ts'
import {
  ENTRY_BYTES,
  ENTRY_COUNTS,
  ENTRY_FIRST_ROWS,
  ENTRY_KEY_HASH,
  MALFORMED,
  RECORD_BYTES,
  RECORD_KEY_HASH,
  RECORD_ROW_HASH,
  RECORD_TAG,
} from '../kernel/assembly/constants.ts'
import type { Address, Kernel } from '../kernel/kernel.ts'
import type { TaskIndices, WorkerContext } from '../runtime/job.ts'
import { createRegion } from '../runtime/memory-region.ts'
import { discardBuffers, getPartitionCount, repartition } from '../runtime/partitioned-buffer.ts'
import type { SampleItem } from './bottom-k-sample.ts'
import { countRecords, type RecordSource, ROWS_PER_PARTITION, readPriority, readRecords, readRowId } from './records.ts'

/** At this load factor, nearly every lookup ends at its first probe. */
const SLOTS_PER_KEY = 4
/** With more records than this, cache misses cost more than repartitioning. */
const MAX_RECORD_COUNT = 8 * ROWS_PER_PARTITION

export interface JoinInput extends Sides<RecordSource> {
  /** Set for a baseline, whose records take their secondary key hashes from the right side's. */
  readonly lacksLeftSecondaryKeys?: boolean
}

export interface UnmatchedRow extends SampleItem {
  readonly rowId: number
}

/** A cursor over the entries of the hash table. An entry has each side's row count and first record for one key. */
export class JoinEntry {
  address: Address = 0

  constructor(private readonly kernel: Kernel) {}

  get priority(): number {
    return readPriority(this.kernel, this.address + ENTRY_KEY_HASH)
  }

  get keyHash(): bigint {
    return this.kernel.u64[(this.address + ENTRY_KEY_HASH) >>> 3]
  }

  get hasEqualRows(): boolean {
    const { u64 } = this.kernel
    return u64[this.getRowHashAddress('left') >>> 3] === u64[this.getRowHashAddress('right') >>> 3]
  }

  getRowCount(side: Side): number {
    return this.kernel.readUint53(this.address + ENTRY_COUNTS + (side === 'left' ? 0 : 8))
  }

  getRowId(side: Side): number {
    return readRowId(this.kernel, this.getRowHashAddress(side) + 8)
  }

  getTieBreak(side: Side): number {
    return readPriority(this.kernel, this.getRowHashAddress(side))
  }

  writePair(out: Address): void {
    this.kernel.call.writePair(this.address, out)
  }

  digestChange(digest: Address): void {
    this.kernel.call.digestChangedEntry(digest, this.address)
  }

  digestUnmatchedRow(side: Side, copyCount: number, digest: Address): void {
    this.kernel.call.digestUnmatchedRow(digest, this.address + ENTRY_KEY_HASH, this.getRowHashAddress(side), copyCount)
  }

  writeRecord(side: Side, out: Address): void {
    const { u64 } = this.kernel
    const source = this.getRowHashAddress(side) >>> 3
    u64[(out + RECORD_KEY_HASH) >>> 3] = this.keyHash
    u64[(out + RECORD_ROW_HASH) >>> 3] = u64[source]
    u64[(out + RECORD_TAG) >>> 3] = u64[source + 1]
  }

  /** The record's tag follows its row hash. */
  private getRowHashAddress(side: Side): Address {
    return this.address + ENTRY_FIRST_ROWS + (side === 'left' ? 0 : 16)
  }
}

export interface JoinVisitor {
  /** Receives every key except those that have one identical row on each side. */
  visitEntry(entry: JoinEntry): void
  /** May consume some of `count` entries in bulk first. Moves the others to the front, and returns their count. */
  consumeEntries?(entries: Address, count: number): number
  /** Receives every row that is not the first of its key on its side. */
  visitDuplicateRow?(side: Side, row: UnmatchedRow, record: Address): void
}

function countInputRecords(input: JoinInput, partition: number): number {
  return countRecords(input.left, partition) + countRecords(input.right, partition)
}

/** Returns false, and visits nothing, if the partition has more keys than fit. */
function tryJoinPartition(
  context: WorkerContext,
  input: JoinInput,
  partition: number,
  visitor: JoinVisitor,
  isKnownToFit = false,
): boolean {
  const { arena } = context
  const { kernel } = arena
  const capacity = Math.min(
    countInputRecords(input, partition),
    Math.floor(context.partitionBytes / (ENTRY_BYTES + 4 * SLOTS_PER_KEY)),
  )
  const slotCount = 2 ** Math.round(Math.log2(capacity * SLOTS_PER_KEY))
  const entries = arena.alloc(capacity * ENTRY_BYTES)
  kernel.call.initJoinTable(arena.alloc(slotCount * 4), slotCount, entries, capacity)
  const duplicates = arena.alloc(context.bufferBytes + RECORD_BYTES)
  const { lacksLeftSecondaryKeys = false } = input
  let [isFull, hasDuplicates] = [false, false]
  for (const side of lacksLeftSecondaryKeys ? SIDES.toReversed() : SIDES) {
    readRecords(context, input[side], partition, (records, count) => {
      const duplicateCount = isFull
        ? MALFORMED
        : kernel.call.insertJoinRecords(records, count, SIDES.indexOf(side), lacksLeftSecondaryKeys, duplicates)
      isFull = duplicateCount === MALFORMED
      hasDuplicates ||= duplicateCount > 0
      for (
        let record = duplicates;
        isKnownToFit && record < duplicates + duplicateCount * RECORD_BYTES;
        record += RECORD_BYTES
      ) {
        const [priority, tieBreak] = [
          readPriority(kernel, record + RECORD_KEY_HASH),
          readPriority(kernel, record + RECORD_ROW_HASH),
        ]
        visitor.visitDuplicateRow?.(side, { priority, tieBreak, rowId: readRowId(kernel, record + RECORD_TAG) }, record)
      }
    })
  }
  if (isFull) return false
  // A visit cannot be undone, so duplicate rows are visited only once the partition is known to fit.
  if (hasDuplicates && visitor.visitDuplicateRow && !isKnownToFit)
    return tryJoinPartition(context, input, partition, visitor, true)
  const entry = new JoinEntry(kernel)
  const entryCount = kernel.call.removeUnchangedEntries()
  const end = entries + (visitor.consumeEntries?.(entries, entryCount) ?? entryCount) * ENTRY_BYTES
  for (entry.address = entries; entry.address < end; entry.address += ENTRY_BYTES) visitor.visitEntry(entry)
  return true
}

function joinSubpartitions(
  context: WorkerContext,
  input: JoinInput,
  partition: number,
  visitor: JoinVisitor,
  maxBitCount?: number,
): void {
  const buffers = mapSides((side) =>
    repartition(
      context,
      input[side].scheme,
      (visit) => readRecords(context, input[side], partition, visit),
      maxBitCount,
    ),
  )
  const subpartitions = { ...input, ...buffers }
  for (let index = 0; index < getPartitionCount(subpartitions.left); index++) {
    if (
      countInputRecords(subpartitions, index) > 0 &&
      !context.arena.withScope(() => tryJoinPartition(context, subpartitions, index, visitor))
    )
      joinSubpartitions(context, subpartitions, index, visitor)
  }
  discardBuffers(context, [buffers.left, buffers.right])
}

/** Visits the entries of `partitions`. An oversized partition is repartitioned in thread-local memory. */
export function joinPartitions(
  context: WorkerContext,
  input: JoinInput,
  partitions: TaskIndices,
  visitor: JoinVisitor,
): void {
  const { arena } = context
  for (const partition of partitions) {
    const recordCount = countInputRecords(input, partition)
    const isSmall = recordCount <= MAX_RECORD_COUNT
    if (recordCount === 0 || (isSmall && arena.withScope(() => tryJoinPartition(context, input, partition, visitor))))
      continue
    const bitCount = isSmall ? undefined : Math.ceil(Math.log2(recordCount / (2 * ROWS_PER_PARTITION)))
    const regionBytes = context.partitionBytes / 2
    arena.withScope(() => {
      const region = createRegion(arena.alloc(regionBytes), regionBytes)
      joinSubpartitions({ ...context, region }, input, partition, visitor, bitCount)
    })
  }
}
