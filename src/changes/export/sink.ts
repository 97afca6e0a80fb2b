// The sink for `--output` and `differingRows`. Threads append whole blocks, so rows come in no particular order.
import { MB } from '../../api/limits.ts'
import { mapSides, type Side, type Sides } from '../../api/sides.ts'
import { PARQUET_MAGIC } from '../../formats/parquet/footer.ts'
import { encodeFooter, type WrittenRowGroup } from '../../formats/parquet/writer/footer.ts'
import type { OutputFile } from '../../io/output.ts'
import type { ValueRows } from '../../join/rows/value-rows.ts'
import { ValueWriter } from '../../join/rows/value-writer.ts'
import type { Plan } from '../../plan/plan.ts'
import { clearRegion } from '../../runtime/memory-region.ts'
import type { SharedPipe } from '../../runtime/shared-pipe.ts'
import { createHeapFiles, createScratchHeap, type SpillableHeap } from '../../runtime/spillable-heap.ts'
import type { Batch } from '../../table/batch.ts'
import type { ChangeBatch, ChangeSink, SinkContext } from '../sink.ts'
import { formatCsvHeader } from './dialects.ts'
import { appendToFile, createPipeEncoder, type ExportEncoder, type ExportRows, type SharedFile } from './encoder.ts'
import { createExportValueLayout, type FileExportFormat } from './layout.ts'
import { LineEncoder } from './lines.ts'
import { getParquetColumns, ParquetEncoder } from './parquet.ts'

/** Approximate limits of a slice of encoded rows, so that its strings are collected in the young generation. */
const MAX_SLICE_CELL_COUNT = 16_384
const MAX_SLICE_BYTES = MB
/** The heap size for the values of one batch of unmatched rows. The excess is spilled. */
const SCRATCH_HEAP_BYTES = 4 * MB

export type ExportTarget =
  | { readonly format: 'rows'; readonly pipe: SharedPipe }
  | { readonly format: FileExportFormat; readonly file: SharedFile }

export function createFileTarget(format: FileExportFormat, output: OutputFile): ExportTarget {
  return { format, file: { output, size: new BigInt64Array(new SharedArrayBuffer(8)) } }
}

export function startExport(plan: Plan, target: ExportTarget): void {
  if (target.format === 'csv') appendToFile(target.file, [Buffer.from(formatCsvHeader(plan))])
  if (target.format === 'parquet') appendToFile(target.file, [Buffer.from(PARQUET_MAGIC)])
}

export function finishExport(plan: Plan, target: ExportTarget, rowGroups: readonly WrittenRowGroup[]): void {
  if (target.format === 'parquet') appendToFile(target.file, [encodeFooter(getParquetColumns(plan), rowGroups)])
}

function createEncoder(plan: Plan, target: ExportTarget): ExportEncoder {
  if (target.format === 'rows') return createPipeEncoder(plan, target.pipe)
  return target.format === 'parquet'
    ? new ParquetEncoder(plan, target.file)
    : new LineEncoder(plan, target.file, target.format)
}

export class ExportSink implements ChangeSink<readonly WrittenRowGroup[]> {
  private readonly encoder: ExportEncoder
  private readonly scratchHeap: SpillableHeap
  private readonly valueWriters: Sides<ValueWriter>

  constructor(
    private readonly context: SinkContext,
    target: ExportTarget,
  ) {
    const { arena, plan } = context
    this.encoder = createEncoder(plan, target)
    this.scratchHeap = createScratchHeap(context, createHeapFiles(), SCRATCH_HEAP_BYTES)
    this.valueWriters = mapSides(
      (side) => new ValueWriter(arena, this.scratchHeap, plan, createExportValueLayout(plan, side, target.format)),
    )
  }

  consumeUnmatchedRows(side: Side, batch: Batch, copyCounts: readonly number[]): void {
    const writer = this.valueWriters[side]
    clearRegion(this.scratchHeap.region)
    const target = writer.allocRows(batch.rowCount)
    for (const [column, { role }] of this.context.plan.columns.entries())
      if (role !== 'filter') writer.writeColumn(batch, column, target)
    function* repeatRows(): Iterable<number> {
      for (const [row, copyCount] of copyCounts.entries()) for (let copy = 0; copy < copyCount; copy++) yield row
    }
    this.encodeSlices(side === 'left' ? 'removed' : 'added', { [side]: target.rows }, repeatRows(), () => [])
  }

  consumeChanges(batch: ChangeBatch): void {
    batch.materializeLeftColumns()
    const changedColumns = Array.from({ length: batch.rowCount }, (): string[] => [])
    for (const change of batch.changes.toSorted((a, b) => a.column - b.column)) {
      const { name } = this.context.plan.columns[change.column]
      for (const row of batch.selectChangedRows(change)) changedColumns[row].push(name)
    }
    this.encodeSlices('changed', batch.values as Sides<ValueRows>, changedColumns.keys(), (row) => changedColumns[row])
  }

  finishPartial(): readonly WrittenRowGroup[] {
    return this.encoder.finish?.() ?? []
  }

  private encodeSlices(
    status: ExportRows['status'],
    { left, right }: Partial<Sides<ValueRows>>,
    rowIndices: Iterable<number>,
    getChangedColumns: (row: number) => readonly string[],
  ): void {
    const maxRowCount = MAX_SLICE_CELL_COUNT / this.context.plan.columns.length
    let [slice, byteCount] = [[] as number[], 0]
    const flushSlice = (): void => {
      const changedColumns = slice.map(getChangedColumns)
      this.encoder.encodeRows({
        status,
        left: left?.selectRows(slice),
        right: right?.selectRows(slice),
        changedColumns,
      })
      slice = []
      byteCount = 0
    }
    for (const row of rowIndices) {
      byteCount += (left?.getHeapBytes(row) ?? 0) + (right?.getHeapBytes(row) ?? 0)
      if (slice.push(row) >= maxRowCount || byteCount >= MAX_SLICE_BYTES) flushSlice()
    }
    if (slice.length > 0) flushSlice()
  }
}
