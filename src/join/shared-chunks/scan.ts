// Scans both sides of aligned splits, without the columns that they share.
//
// Such a partial hash is comparable only with that of the same row on the other side. That is the only row that it can
// meet in the join, unless its key is duplicated, which is an error.

import { mapSides, type Side, type Sides } from '../../api/sides.ts'
import { RowFilter } from '../../plan/filter/row-filter.ts'
import { RowHasher } from '../../plan/hash/row-hasher.ts'
import { getColumnIndices, getTableIndices, isInferringTypes, mergeObservedFlags } from '../../plan/plan.ts'
import { ColumnSummer } from '../../plan/profile/sums.ts'
import type { Job, WorkerContext } from '../../runtime/job.ts'
import {
  mergeBuffers,
  type PartitionedBuffer,
  type PartitionScheme,
  PartitionWriter,
} from '../../runtime/partitioned-buffer.ts'
import { type Batch, expectColumns, omitColumns } from '../../table/batch.ts'
import { getReader } from '../../table/table.ts'
import type { OmittedColumns } from '../records.ts'
import {
  appendRecords,
  type HashedBatch,
  mergeScans,
  type RecordOptions,
  type ScannedSide,
  selectHashedRows,
} from '../scan.ts'

export interface AlignedScanParams extends Omit<RecordOptions, 'side'> {
  /** The split indices of each pair. */
  readonly splitPairs: readonly Sides<number>[]
  readonly omittedColumns: Sides<OmittedColumns>
  readonly scheme: PartitionScheme
  readonly hasSums?: boolean
}

export interface AlignedScan {
  /** `records` has only the changed rows. */
  readonly sides: Sides<ScannedSide<PartitionedBuffer>>
  /** One record for each unchanged row, which represents it on both sides. */
  readonly unchangedRecords: PartitionedBuffer
}

class AlignedScanner {
  private readonly hashers: Sides<RowHasher>
  private readonly filter: RowFilter
  private readonly changedWriters: Sides<PartitionWriter>
  private readonly unchangedWriter: PartitionWriter
  /** Indices in each side's table. */
  private readonly valueColumns: Sides<readonly number[]>
  /** `shared` sums the omitted columns, once for both sides. */
  private readonly summers?: Record<Side | 'shared', ColumnSummer>
  private rowCount = 0

  constructor(
    private readonly context: WorkerContext,
    private readonly params: AlignedScanParams,
  ) {
    const { plan, scheme } = params
    this.hashers = mapSides((side) => new RowHasher(context.arena, plan, side))
    this.filter = new RowFilter(context.arena, plan, 'left')
    this.changedWriters = mapSides(
      () => new PartitionWriter({ ...context, bufferBytes: context.bufferBytes / 2 }, scheme),
    )
    if (params.hasSums)
      this.summers = {
        ...mapSides((side) => new ColumnSummer(context, plan, side)),
        shared: new ColumnSummer(context, plan, 'left'),
      }
    this.unchangedWriter = new PartitionWriter(context, scheme)
    this.valueColumns = mapSides((side) => getTableIndices(plan, side, getColumnIndices(plan, 'value')))
  }

  scanSplits(splitIndices: Sides<number>): void {
    const { context, params, hashers, summers } = this
    const { arena } = context
    const openBatch = (side: Side): Batch => getReader(context, side).openSplit(splitIndices[side]).readAll()
    const omitted = mapSides((side) => params.omittedColumns[side].get(splitIndices[side]) as ReadonlySet<number>)
    const leftBatch = openBatch('left')
    const selection = this.filter.selectRows(leftBatch)
    const prepareHashing = (side: Side, batch: Batch): Batch => {
      const partialBatch = omitColumns(summers?.[side].teeBatch(batch, selection) ?? batch, omitted[side])
      expectColumns(context, partialBatch, this.valueColumns[side])
      return partialBatch
    }
    if (selection?.count === 0 && !isInferringTypes(params.plan, 'left') && !isInferringTypes(params.plan, 'right'))
      return
    const hashes = hashers.left.hashRows(prepareHashing('left', leftBatch))
    const left = selectHashedRows(arena, splitIndices.left, leftBatch, hashes, selection)
    this.rowCount += left.rowCount
    summers?.shared.addBatch(leftBatch, selection, 1, (index) => omitted.left.has(index))
    if (omitted.left.size === this.valueColumns.left.length) {
      appendRecords(arena, params, left, this.unchangedWriter)
      return
    }
    const rightBatch = openBatch('right')
    const values = hashers.right.hashValues(prepareHashing('right', rightBatch))
    const right = selectHashedRows(arena, splitIndices.right, rightBatch, { ...hashes, values }, selection)
    const appendRows = (batch: HashedBatch, areEqual: boolean, writer: PartitionWriter): void =>
      arena.withScope(() => {
        const rows = arena.alloc(4 * batch.rowCount)
        const count = arena.kernel.call.selectByEquality(
          left.hashes.values,
          right.hashes.values,
          batch.rowCount,
          areEqual,
          rows,
        )
        appendRecords(
          arena,
          params,
          selectHashedRows(arena, batch.splitIndex, batch, batch.hashes, { rows, count }),
          writer,
        )
      })
    appendRows(left, true, this.unchangedWriter)
    appendRows(left, false, this.changedWriters.left)
    appendRows(right, false, this.changedWriters.right)
  }

  finishPartial(): AlignedScan {
    const { hashers, summers, rowCount } = this
    // The key and the filter were evaluated on the left, and would give the same flags on the right.
    const keyFlags = hashers.left.observedFlags.map((flags, column) =>
      this.params.plan.columns[column].role === 'key' ? flags : 0,
    )
    return {
      sides: mapSides((side) => ({
        rowCount,
        skippedRowCount: 0,
        isSchemaIncomplete: false,
        observedFlags: mergeObservedFlags([hashers[side].observedFlags, keyFlags, this.filter.observedFlags]),
        sums: summers && [summers[side].sums, summers.shared.sums],
        records: this.changedWriters[side].finishBuffer(),
      })),
      unchangedRecords: this.unchangedWriter.finishBuffer(),
    }
  }
}

export const scanAlignedJob: Job<AlignedScanParams, AlignedScan> = {
  name: 'scanAligned',
  countTasks: ({ splitPairs }) => splitPairs.length,
  runTasks(context, params, pairIndices) {
    const scanner = new AlignedScanner(context, params)
    for (const index of pairIndices) context.arena.withScope(() => scanner.scanSplits(params.splitPairs[index]))
    return scanner.finishPartial()
  },
  mergeResults: (partials) => ({
    sides: mapSides((side) => mergeScans(partials.map(({ sides }) => sides[side]))),
    unchangedRecords: mergeBuffers(partials.map(({ unchangedRecords }) => unchangedRecords)),
  }),
}
