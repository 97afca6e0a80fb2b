import { sumNumbers } from '../../api/numbers.ts'
import type { Cells } from '../../api/results.ts'
import type { Sides } from '../../api/sides.ts'
import type { WrittenRowGroup } from '../../formats/parquet/writer/footer.ts'
import { type OutputFile, writeOutput } from '../../io/output.ts'
import type { ValueRows } from '../../join/rows/value-rows.ts'
import { getColumnIndices, type Plan } from '../../plan/plan.ts'
import { type SharedPipe, writeToPipe } from '../../runtime/shared-pipe.ts'
import type { ColumnType } from '../../table/schema.ts'
import { maskValue, type ValueMask } from '../../table/value-mask.ts'
import type { ExportField } from './layout.ts'

/** Rows of one status. An added or removed row has only one side. */
export interface ExportRows extends Partial<Sides<ValueRows>> {
  readonly status: 'added' | 'removed' | 'changed'
  /** For each row, the names of the columns that changed. */
  readonly changedColumns: readonly (readonly string[])[]
}

export interface ExportEncoder {
  encodeRows(rows: ExportRows): void
  /** Flushes buffered rows, and returns the row groups that the footer must list. */
  finish?(): readonly WrittenRowGroup[]
}

/** A file that all threads append to. */
export interface SharedFile {
  readonly output: OutputFile
  /** Shared: the file's size. */
  readonly size: BigInt64Array
}

/** Appends `buffers` contiguously, and returns the offset of the first. */
export function appendToFile({ output, size }: SharedFile, buffers: readonly Uint8Array[]): number {
  const start = Number(Atomics.add(size, 0, BigInt(sumNumbers(buffers.map(({ length }) => length)))))
  let offset = start
  for (const buffer of buffers) {
    writeOutput(output, offset, buffer)
    offset += buffer.length
  }
  return start
}

export function getFieldValues(rows: ExportRows, { side }: ExportField): ValueRows | undefined {
  return side ? rows[side] : (rows.left ?? rows.right)
}

/** Returns a column's texts, or their tokens if it has a `mask`. Without one, stored values are read as `type`. */
export function formatMaskedColumn(
  values: ValueRows,
  column: number,
  mask?: ValueMask,
  type?: ColumnType,
): (string | null)[] {
  const texts = values.formatColumn(column, values.getType(column), mask ? undefined : type)
  return mask ? texts.map((text) => maskValue(mask, text)) : texts
}

/** Writes each `DifferingRow` to `pipe` as a line of JSON. */
export function createPipeEncoder(plan: Plan, pipe: SharedPipe): ExportEncoder {
  const [keyColumns, valueColumns] = [getColumnIndices(plan, 'key'), getColumnIndices(plan, 'value')]
  const createCellGetter = (values: ValueRows | undefined, columns: number[]): ((row: number) => Cells | null) => {
    if (!values) return () => null
    const texts = columns.map((column) => formatMaskedColumn(values, column, plan.columns[column].mask))
    return (row) => Object.fromEntries(columns.map((column, index) => [plan.columns[column].name, texts[index][row]]))
  }
  return {
    encodeRows({ status, changedColumns, left, right }) {
      const getKey = createCellGetter(left ?? right, keyColumns)
      const [getLeft, getRight] = [createCellGetter(left, valueColumns), createCellGetter(right, valueColumns)]
      const formatLine = (changed_columns: readonly string[], row: number): string =>
        `${JSON.stringify({ status, key: getKey(row), changed_columns, left: getLeft(row), right: getRight(row) })}\n`
      writeToPipe(pipe, Buffer.from(changedColumns.map(formatLine).join('')))
    },
  }
}
