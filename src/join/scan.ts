// The first pass over one side: hashes each row into a record.

import { sumUint64 } from '../api/numbers.ts'
import type { Side } from '../api/sides.ts'
import type { Arena } from '../kernel/arena.ts'
import { RECORD_BYTES } from '../kernel/assembly/constants.ts'
import type { Address } from '../kernel/kernel.ts'
import { RowFilter } from '../plan/filter/row-filter.ts'
import { HASH_BYTES } from '../plan/hash/cell-hasher.ts'
import { applyOneWayFunction, WORD_DOMAINS } from '../plan/hash/one-way.ts'
import { RowHasher, type RowHashes, type SelectionVector } from '../plan/hash/row-hasher.ts'
import { getColumnIndices, getTableIndices, isInferringTypes, mergeObservedFlags, type Plan } from '../plan/plan.ts'
import { ColumnSummer, type ColumnSums } from '../plan/profile/sums.ts'
import type { Job } from '../runtime/job.ts'
import {
  type ItemVisitor,
  mergeBuffers,
  type PartitionedBuffer,
  type PartitionScheme,
  PartitionWriter,
} from '../runtime/partitioned-buffer.ts'
import { type Batch, expectColumns } from '../table/batch.ts'
import { createRowId } from '../table/row-id.ts'
import { gatherValues } from '../table/selection.ts'
import { getReader } from '../table/table.ts'
import { mergeScanTotals, type ScanTotals } from './context.ts'
import type { RecordSource } from './records.ts'
import { EarlyMaterializer, type RowCache } from './rows/early-materialization.ts'

/** Records are created this many at a time, so that they are still in cache for the Bloom filter. */
const SLICE_ROW_COUNT = 16384

export interface RecordOptions {
  readonly plan: Plan
  readonly side: Side
  /** Whether records are keyed by their row hash instead of their key hash. */
  readonly isKeyedByRow?: boolean
  /** The key of the one-way function, for records that are saved in a baseline or joined with one. */
  readonly oneWayKey?: Uint8Array
  /** For tests of collisions: how many bits of the key hash to keep, at most 32. */
  readonly keyHashBits?: number
}

export interface ScanParams extends RecordOptions {
  readonly splitCount: number
  readonly scheme: PartitionScheme
  /** The splits that have been scanned already. */
  readonly skippedSplits?: ReadonlySet<number>
  readonly cache?: RowCache
  readonly hasDigests?: boolean
  readonly hasSums?: boolean
}

export interface ScannedSide<Records extends RecordSource = RecordSource> extends ScanTotals {
  readonly records: Records
  /** For each column of the plan, if `hasDigests`. */
  readonly digests?: BigUint64Array
  /** Partial sums, if `hasSums`. */
  readonly sums?: readonly ColumnSums[]
}

export interface HashedBatch extends Pick<Batch, 'rowCount' | 'rowOffsets'> {
  readonly splitIndex: number
  readonly hashes: RowHashes
}

/** Rows are filtered after they are hashed, so that a column's inferred type does not depend on `--where`. */
export function selectHashedRows(
  arena: Arena,
  splitIndex: number,
  { rowCount, rowOffsets }: Pick<Batch, 'rowCount' | 'rowOffsets'>,
  hashes: RowHashes,
  selection?: Pick<SelectionVector, 'rows' | 'count'>,
): HashedBatch {
  if (!selection) return { splitIndex, rowCount, rowOffsets, hashes }
  const gatherSelected = (values: Address, width: number): Address =>
    gatherValues(arena, values, width, selection.rows, selection.count)
  const [keys, values, secondaryKeys] = [hashes.keys, hashes.values, hashes.secondaryKeys].map((words) =>
    gatherSelected(words, HASH_BYTES),
  )
  return {
    splitIndex,
    rowCount: selection.count,
    rowOffsets: rowOffsets ? gatherSelected(rowOffsets, 4) : selection.rows,
    hashes: { keys, values, secondaryKeys },
  }
}

/** Writes to `out` the records of `count` rows, from `firstRow` on. */
export function writeRecords(
  arena: Arena,
  { isKeyedByRow = false, oneWayKey, keyHashBits }: Omit<RecordOptions, 'side'>,
  { splitIndex, rowOffsets, hashes }: HashedBatch,
  firstRow: number,
  count: number,
  out: Address,
): void {
  const { call } = arena.kernel
  const [keys, values, secondaryKeys] = [hashes.keys, hashes.values, hashes.secondaryKeys].map(
    (words) => words + firstRow * HASH_BYTES,
  )
  const baseRowId = createRowId(splitIndex, rowOffsets ? 0 : firstRow)
  call.writeRecords(
    keys,
    values,
    secondaryKeys,
    rowOffsets ? rowOffsets + firstRow * 4 : 0,
    count,
    baseRowId,
    isKeyedByRow,
    out,
  )
  if (oneWayKey) {
    const domains = isKeyedByRow ? [WORD_DOMAINS.row, WORD_DOMAINS.key] : [WORD_DOMAINS.key, WORD_DOMAINS.row]
    for (const [index, domain] of domains.entries())
      applyOneWayFunction(arena, oneWayKey, domain, {
        start: out + index * HASH_BYTES,
        count,
        strideBytes: RECORD_BYTES,
      })
  }
  if (keyHashBits) call.truncateKeyHashes(out, count, keyHashBits)
}

/** Appends the records of `batch` to `writer`, and passes each slice of them to `visit`. */
export function appendRecords(
  arena: Arena,
  options: Omit<RecordOptions, 'side'>,
  batch: HashedBatch,
  writer: PartitionWriter,
  visit?: ItemVisitor,
): void {
  const sliceRowCount = Math.min(SLICE_ROW_COUNT, writer.capacity)
  for (let firstRow = 0; firstRow < batch.rowCount; firstRow += sliceRowCount) {
    const count = Math.min(sliceRowCount, batch.rowCount - firstRow)
    const records = writer.reserveItems(count)
    writeRecords(arena, options, batch, firstRow, count, records)
    visit?.(records, count)
  }
}

export function sumDigests(partials: readonly BigUint64Array[]): BigUint64Array {
  return partials[0].map((_, column) => sumUint64(partials.map((digests) => digests[column])))
}

export function mergeScans(partials: readonly ScannedSide<PartitionedBuffer>[]): ScannedSide<PartitionedBuffer> {
  return {
    ...mergeScanTotals(partials),
    records: mergeBuffers(partials.map(({ records }) => records)),
    sums: partials.flatMap(({ sums = [] }) => sums),
    digests: partials[0].digests && sumDigests(partials.map(({ digests }) => digests as BigUint64Array)),
  }
}

export const scanJob: Job<ScanParams, ScannedSide<PartitionedBuffer>> = {
  name: 'scan',
  countTasks: ({ splitCount }) => splitCount,
  runTasks(context, params, splitIndices) {
    const { arena } = context
    const { plan, side, cache } = params
    const hasher = new RowHasher(arena, plan, side)
    const filter = new RowFilter(arena, plan, side)
    const writer = new PartitionWriter(context, params.scheme)
    const materializer = cache && new EarlyMaterializer(context, plan, cache)
    const digests = params.hasDigests ? new BigUint64Array(plan.columns.length) : undefined
    const hashedColumns = getTableIndices(plan, side, [
      ...getColumnIndices(plan, 'key'),
      ...getColumnIndices(plan, 'value'),
    ])
    const summer = params.hasSums ? new ColumnSummer(context, plan, side) : undefined
    const totals = { rowCount: 0, skippedRowCount: 0, isSchemaIncomplete: false }
    for (const splitIndex of splitIndices) {
      if (params.skippedSplits?.has(splitIndex)) continue
      const prober = materializer?.shouldProbeSplit() ? materializer : undefined
      const split = getReader(context, side).openSplit(splitIndex, prober !== undefined)
      const batch = split.readAll()
      totals.isSchemaIncomplete = Boolean(batch.undiscoveredColumns?.length)
      if (totals.isSchemaIncomplete) break
      totals.skippedRowCount += batch.skippedRowCount ?? 0
      arena.withScope(() => {
        const selection = filter.selectRows(batch)
        if (selection?.count === 0 && !isInferringTypes(plan, side)) return
        expectColumns(context, batch, hashedColumns)
        const hashes = hasher.hashRows(summer?.teeBatch(batch, selection) ?? batch, digests && { digests, selection })
        const hashed = selectHashedRows(arena, splitIndex, batch, hashes, selection)
        totals.rowCount += hashed.rowCount
        const differingOffsets = arena.alloc(hashed.rowCount * 4)
        let differingCount = 0
        appendRecords(arena, params, hashed, writer, (records, count) => {
          differingCount += prober?.probeRecords(records, count, differingOffsets + 4 * differingCount) ?? 0
        })
        prober?.materializeRows(splitIndex, split, differingOffsets, differingCount)
      })
    }
    const observedFlags = mergeObservedFlags([hasher.observedFlags, filter.observedFlags])
    return { ...totals, observedFlags, digests, sums: summer && [summer.sums], records: writer.finishBuffer() }
  },
  mergeResults: mergeScans,
}
