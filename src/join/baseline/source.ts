// A baseline as the left side of a query.

import { sumNumbers, sumUint64 } from '../../api/numbers.ts'
import { markPath } from '../../api/redaction.ts'
import { readInto } from '../../io/file.ts'
import { BASELINE_RECORD_BYTES, RECORD_BYTES } from '../../kernel/assembly/constants.ts'
import type { Job } from '../../runtime/job.ts'
import type { MemoryRegion } from '../../runtime/memory-region.ts'
import {
  getPartitionCount,
  mergeBuffers,
  type PartitionedBuffer,
  type PartitionScheme,
  PartitionWriter,
} from '../../runtime/partitioned-buffer.ts'
import type { QueryContext, RecordedSide } from '../context.ts'
import { isKeyedByRow } from '../first-pass.ts'
import { MAX_PARTITION_BITS, type RecordSource, readRecords } from '../records.ts'
import { type Baseline, createDamageError } from './file.ts'
import { parseDigest, parseStoredColumn, parseStoredRule } from './header.ts'

const VERIFY_STEP_ROW_COUNT = 2 ** 15
const VERSION_1_NOTICE =
  'keys and values can be computed from a baseline of format 1; save it again and delete this one'

interface RecordSummary {
  readonly checksum: bigint
  /** For each of the 2^MAX_PARTITION_BITS finest partitions. */
  readonly recordCounts: Uint32Array
}

export const summarizeRecordsJob: Job<Omit<Baseline, 'header'>, RecordSummary> = {
  name: 'summarizeRecords',
  countTasks: ({ rowCount }) => Math.ceil(rowCount / VERIFY_STEP_ROW_COUNT),
  runTasks({ arena }, { file, rowCount, recordsOffset }, taskIndices) {
    const { kernel } = arena
    const records = arena.alloc(VERIFY_STEP_ROW_COUNT * BASELINE_RECORD_BYTES)
    const counts = arena.allocZeroed(4 << MAX_PARTITION_BITS)
    let checksum = 0n
    for (const taskIndex of taskIndices) {
      const firstRow = taskIndex * VERIFY_STEP_ROW_COUNT
      const count = Math.min(VERIFY_STEP_ROW_COUNT, rowCount - firstRow)
      readInto(
        file,
        recordsOffset + firstRow * BASELINE_RECORD_BYTES,
        kernel.bytes,
        records,
        records + count * BASELINE_RECORD_BYTES,
      )
      checksum += kernel.call.computeRecordChecksum(records, count, BigInt(firstRow))
      kernel.call.buildRadixHistogram(
        records,
        count,
        BASELINE_RECORD_BYTES,
        64 - MAX_PARTITION_BITS,
        MAX_PARTITION_BITS,
        counts,
      )
    }
    return { checksum, recordCounts: kernel.u32.slice(counts / 4, counts / 4 + 2 ** MAX_PARTITION_BITS) }
  },
  mergeResults: (partials) => ({
    checksum: sumUint64(partials.map(({ checksum }) => checksum)),
    recordCounts: partials[0].recordCounts.map((_, index) =>
      sumNumbers(partials.map(({ recordCounts }) => recordCounts[index])),
    ),
  }),
}

/** Takes records that are keyed by key hash, and returns them keyed by row hash. */
export const rekeyByRowJob: Job<RecordSource, PartitionedBuffer> = {
  name: 'rekeyByRow',
  countTasks: getPartitionCount,
  runTasks(context, source, partitions) {
    const { call } = context.arena.kernel
    const writer = new PartitionWriter(context, source.scheme)
    for (const partition of partitions) {
      readRecords(context, source, partition, (records, count) => {
        const copies = writer.reserveItems(count)
        call.copyWords(copies, records, count * RECORD_BYTES)
        call.swapHashes(copies, count)
      })
    }
    return writer.finishBuffer()
  },
  mergeResults: mergeBuffers,
}

async function loadRecords(
  { header, ...storedRecords }: Baseline,
  { workers, settings, trackProgress }: QueryContext,
  scheme: PartitionScheme,
  region: MemoryRegion,
): Promise<RecordSource> {
  const { file } = storedRecords
  const { checksum, recordCounts } = await workers.runJob(summarizeRecordsJob, storedRecords, {
    onProgress: trackProgress('left'),
  })
  if (checksum !== storedRecords.recordsChecksum)
    throw createDamageError(file, 'its records do not match their checksum')
  const finestOffsets = [storedRecords.recordsOffset]
  for (const [partition, count] of recordCounts.entries())
    finestOffsets.push(finestOffsets[partition] + count * BASELINE_RECORD_BYTES)
  const step = 2 ** (MAX_PARTITION_BITS - scheme.bitCount)
  const records = {
    scheme,
    file,
    offsets: Float64Array.from(finestOffsets.filter((_, partition) => partition % step === 0)),
  }
  return isKeyedByRow(settings) && !isKeyedByRow(header.settings)
    ? workers.runJob(rekeyByRowJob, records, { region })
    : records
}

export function createBaselineSide(baseline: Baseline): RecordedSide {
  const { file, version, rowCount, header } = baseline
  const { lineage, omitsNulls, isKeyInferred, snapshot } = header
  const savedNotices = header.notices?.map((notice) => `when it was saved: ${notice}`) ?? []
  const notices = (version === 1 ? [VERSION_1_NOTICE] : savedNotices).map(
    (notice) => `${markPath(file.name)}: ${notice}`,
  )
  const declaredSchema = {
    columns: header.columns.map(parseStoredColumn),
    notes: [],
    lineage,
    omitsNulls,
    isBaseline: true,
  }
  const nonNullColumnNames = header.columns.filter((column) => parseDigest(column) !== 0n).map(({ name }) => name)
  return {
    dataset: { name: file.name, declaredSchema, files: [], notices },
    rowCount,
    seed: header.seed,
    rules: header.columns.map(parseStoredRule),
    origin: { isKeyInferred, snapshot, droppedRowCount: header.droppedRows, nonNullColumnNames },
    loadRecords: (...args) => loadRecords(baseline, ...args),
  }
}

/** The left side of `venn snapshot`. */
export const EMPTY_SIDE: RecordedSide = {
  dataset: { name: '', declaredSchema: { columns: [], notes: [] }, files: [], notices: [] },
  rowCount: 0,
  isPlaceholder: true,
  loadRecords: async (_, scheme) => ({ scheme, segments: [] }),
}
