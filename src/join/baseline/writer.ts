// Sorts records into a baseline's file.

import { sumUint64 } from '../../api/numbers.ts'
import { type OutputFile, writeOutput } from '../../io/output.ts'
import { BASELINE_RECORD_BYTES, RECORD_BYTES } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Job, WorkerContext } from '../../runtime/job.ts'
import {
  discardBuffers,
  gatherPartitions,
  getItemCount,
  getPartitionCount,
  type ItemVisitor,
  mergeBuffers,
  type PartitionedBuffer,
  PartitionWriter,
  readPartition,
  repartition,
} from '../../runtime/partitioned-buffer.ts'
import { type JoinInput, joinPartitions } from '../hash-table.ts'

interface WriteParams {
  readonly records: PartitionedBuffer
  readonly output: OutputFile
  readonly recordsOffset: number
}

export interface WrittenRecords {
  checksum: bigint
  /** Whether two records have the same first word. */
  hasDuplicates: boolean
}

class SortedRecordWriter {
  readonly written: WrittenRecords = { checksum: 0n, hasDuplicates: false }
  /** The index in the file of the next record. */
  recordIndex = 0

  constructor(
    private readonly context: WorkerContext,
    private readonly params: WriteParams,
  ) {}

  writePartition(buffer: PartitionedBuffer, partition: number): void {
    const { context } = this
    const { arena } = context
    const count = getItemCount(buffer, partition)
    const readItems = (visit: ItemVisitor): void => readPartition(context, buffer, partition, visit)
    if (count === 0) return
    if (count * (RECORD_BYTES + BASELINE_RECORD_BYTES) <= context.partitionBytes) {
      arena.withScope(() =>
        this.writeSortedRecords(gatherPartitions(context, buffer, [partition]), count, buffer.scheme.shift),
      )
    } else if (buffer.scheme.shift === 0) {
      this.written.hasDuplicates = true
      readItems((records, blockCount) => arena.withScope(() => this.writeSortedRecords(records, blockCount, 0)))
    } else {
      const subpartitions = repartition(context, buffer.scheme, readItems)
      for (let index = 0; index < getPartitionCount(subpartitions); index++) this.writePartition(subpartitions, index)
      discardBuffers(context, [subpartitions])
    }
  }

  /** The records differ only in the lowest `lowBitCount` bits of their first word. One radix pass nearly sorts them. */
  private writeSortedRecords(records: Address, count: number, lowBitCount: number): void {
    const { arena } = this.context
    const { kernel } = arena
    const { output, recordsOffset } = this.params
    const bitCount = Math.min(Math.ceil(Math.log2(count)) + 1, lowBitCount)
    const [cursors, sorted] = [arena.allocZeroed(4 << bitCount), arena.alloc(count * BASELINE_RECORD_BYTES)]
    kernel.call.buildRadixHistogram(records, count, RECORD_BYTES, lowBitCount - bitCount, bitCount, cursors)
    kernel.call.convertHistogramToCursors(cursors, bitCount, BASELINE_RECORD_BYTES, sorted)
    kernel.call.packRecords(records, count, lowBitCount - bitCount, bitCount, cursors)
    if (kernel.call.insertionSortRecords(sorted, count)) this.written.hasDuplicates = true
    this.written.checksum += kernel.call.computeRecordChecksum(sorted, count, BigInt(this.recordIndex))
    const offset = recordsOffset + this.recordIndex * BASELINE_RECORD_BYTES
    writeOutput(output, offset, kernel.slice(sorted, sorted + count * BASELINE_RECORD_BYTES))
    this.recordIndex += count
  }
}

/** Returns the index of each partition's first record, and then the total count. */
export function getPartitionStarts(records: PartitionedBuffer): number[] {
  const starts = [0]
  for (let partition = 0; partition < getPartitionCount(records); partition++)
    starts.push(starts[partition] + getItemCount(records, partition))
  return starts
}

export const writeRecordsJob: Job<WriteParams, WrittenRecords> = {
  name: 'writeRecords',
  countTasks: ({ records }) => getPartitionCount(records),
  runTasks(context, params, partitions) {
    const writer = new SortedRecordWriter(context, params)
    const starts = getPartitionStarts(params.records)
    for (const partition of partitions) {
      writer.recordIndex = starts[partition]
      writer.writePartition(params.records, partition)
    }
    return writer.written
  },
  mergeResults: (partials) => ({
    checksum: sumUint64(partials.map(({ checksum }) => checksum)),
    hasDuplicates: partials.some(({ hasDuplicates }) => hasDuplicates),
  }),
}

/** Returns the first record of each key on the right. The left side is empty. */
export const selectFirstRowsJob: Job<JoinInput, PartitionedBuffer> = {
  name: 'selectFirstRows',
  countTasks: ({ right }) => getPartitionCount(right),
  runTasks(context, input, partitions) {
    const writer = new PartitionWriter(context, input.right.scheme)
    joinPartitions(context, input, partitions, {
      visitEntry: (entry) => entry.writeRecord('right', writer.reserveItems()),
    })
    return writer.finishBuffer()
  },
  mergeResults: mergeBuffers,
}
