import { isDeepStrictEqual } from 'node:util'
import { MB } from '../../api/limits.ts'
import type { Arena } from '../../kernel/arena.ts'
import { ValueTag } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Plan } from '../../plan/plan.ts'
import { advancePointer, type HeapPointer, type SpillableHeap } from '../../runtime/spillable-heap.ts'
import { type Batch, getRowMapping, type Vector } from '../../table/batch.ts'
import { writeCellLiterals } from '../../table/cell-literals.ts'
import { formatVector } from '../../table/cell-text.ts'
import type { Literal } from '../../table/literal.ts'
import { type ColumnType, hasForm, isJsonValue, isNested } from '../../table/schema.ts'
import {
  allocRowAddresses,
  getHeapSizeOffset,
  getTagOffset,
  getValueOffset,
  getValueRowBytes,
  type ValueLayout,
  ValueRows,
} from './value-rows.ts'

/** Values go into the heap in blocks of about this size, since a block that spills is staged in the arena. */
const HEAP_BLOCK_BYTES = MB

/** Whether values of `storedType` can be read back as `targetType` without conversion. */
function isStoredAs(storedType: ColumnType, targetType: ColumnType): boolean {
  if (storedType === targetType || isDeepStrictEqual(storedType, targetType)) return true
  if (storedType.kind === 'untyped') return hasForm(targetType, isJsonValue(storedType) ? 'json' : 'string')
  if (hasForm(storedType, 'string')) return hasForm(targetType, 'binary')
  return storedType.kind === 'float' && targetType.kind === 'float'
}

/** INT96 does not fit a slot, and would otherwise be materialized as text. */
function narrowTimestamps(arena: Arena, vector: Vector): Vector {
  const { values } = vector
  if (values.layout !== 'int96' || values.type.kind !== 'timestamp' || values.type.utc) return vector
  const address = arena.alloc(8 * values.count)
  const isInRange = arena.kernel.call.convertInt96ToNanos(values.address, values.count, address)
  return isInRange ? { ...vector, values: { ...values, layout: 'words', address } } : vector
}

/** Zeroed value rows to write to, `rowBytes` apart. */
export interface ValueTarget {
  readonly start: Address
  readonly rowBytes: number
}

/** Materializes the columns of one side's batches. */
export class ValueWriter {
  /** For each column, the last type that passed `isStoredAs`, which is too slow to call for each vector. */
  private readonly verifiedTypes: ColumnType[] = []

  constructor(
    private readonly arena: Arena,
    private readonly heap: SpillableHeap,
    private readonly plan: Plan,
    private readonly layout: ValueLayout,
  ) {}

  /** Allocates rows of NULLs in the arena's current scope. */
  allocRows(rowCount: number): ValueTarget & { readonly rows: ValueRows } {
    const { arena, heap, layout } = this
    const rowBytes = getValueRowBytes(layout)
    const start = arena.allocZeroed(rowCount * rowBytes)
    const addresses = allocRowAddresses(arena, start, rowCount, rowBytes)
    return { start, rowBytes, rows: new ValueRows(arena, heap, layout, addresses) }
  }

  writeColumn(batch: Batch, column: number, target: ValueTarget): void {
    if (!this.layout.types[column]) return
    const { index } = this.plan.columns[column][this.layout.side]
    batch.readColumn(index, (vector) => this.writeVector(vector, column, target))
  }

  /** Returns a batch that materializes `column` as it is read, so that one decoding also serves the hasher. */
  teeColumn(batch: Batch, column: number, target: ValueTarget): Batch {
    if (!this.layout.types[column]) return batch
    const readColumn: Batch['readColumn'] = (index, visit) =>
      batch.readColumn(index, (vector) => {
        visit(vector)
        this.writeVector(vector, column, target)
      })
    return { ...batch, readColumn }
  }

  private writeVector(decoded: Vector, column: number, { start, rowBytes }: ValueTarget): void {
    const { arena, layout } = this
    const { call } = arena.kernel
    if (decoded.values.type.kind === 'null') return
    const [tag, heapSize] = [start + getTagOffset(layout, column), start + getHeapSizeOffset(layout)]
    call.setValueColumn(start + getValueOffset(layout, column), tag, heapSize, rowBytes)
    arena.withScope(() => {
      const vector = narrowTimestamps(arena, decoded)
      const { values, indices = 0, count, rows } = vector
      if (values.layout === 'nested' || values.layout === 'int96' || !this.verifyType(column, values.type))
        this.writeFormattedValues(vector, column)
      else if (values.layout === 'spans') this.writeSpans(values.address, vector, ValueTag.Bytes)
      else call.writeWordValues(values.address, indices, count, ...getRowMapping(rows))
    })
  }

  private verifyType(column: number, type: ColumnType): boolean {
    if (type !== this.verifiedTypes[column] && !isStoredAs(type, this.layout.types[column] as ColumnType)) return false
    this.verifiedTypes[column] = type
    return true
  }

  private writeSpans(spans: Address, { indices = 0, count, rows }: Omit<Vector, 'values'>, tag: ValueTag): void {
    const { kernel } = this.arena
    const endCellOut = this.arena.alloc(4)
    const [rowIndices, firstRow] = getRowMapping(rows)
    for (let startCell = 0; startCell < count;) {
      const byteCount = kernel.call.measureSpanValues(spans, indices, startCell, count, HEAP_BLOCK_BYTES, endCellOut)
      const endCell = kernel.u32[endCellOut / 4]
      const write = (out: Address, pointer: HeapPointer): void => {
        const step = advancePointer(pointer, 1) - pointer
        kernel.call.writeSpanValues(spans, indices, startCell, endCell, rowIndices, firstRow, tag, out, pointer, step)
      }
      this.heap.appendBytes(byteCount, write, byteCount / (endCell - startCell))
      startCell = endCell
    }
  }

  private writeFormattedValues(vector: Vector, column: number): void {
    const { arena, layout } = this
    const type = layout.types[column] as ColumnType
    const cells = { ...vector, rows: { first: 0 } }
    const texts: (string | null)[] = []
    formatVector(arena, cells, this.plan.columns[column][layout.side].otherSideType, texts)
    if (!layout.hasLiterals || !isNested(type)) {
      this.writeSpans(arena.allocSpans(texts), { count: vector.count, rows: vector.rows }, ValueTag.Text)
      return
    }
    const literals: Literal[] = []
    writeCellLiterals(arena, cells, type, literals)
    const { serialize } = process.getBuiltinModule('node:v8')
    const spans = texts.flatMap((text, cell) => {
      if (text === null) return [0, 0]
      const bytes = serialize([text, literals[cell]])
      const start = arena.alloc(bytes.length)
      return [start, start + bytes.copy(arena.kernel.bytes, start)]
    })
    this.writeSpans(arena.allocU32s(spans), { count: vector.count, rows: vector.rows }, ValueTag.Literal)
  }
}
