// Materialized values: the cells of some rows, copied out of their batch. They keep their stored form, so that only a
// cell that is displayed or classified ever becomes a JavaScript value.
import type { Side } from '../../api/sides.ts'
import type { Arena } from '../../kernel/arena.ts'
import { VALUE_TAG_MASK, ValueTag } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { HeapReader } from '../../runtime/spillable-heap.ts'
import type { ScalarValues, Vector } from '../../table/batch.ts'
import { formatVector } from '../../table/cell-text.ts'
import type { Literal } from '../../table/literal.ts'
import { type ColumnType, type ScalarType, TEXT } from '../../table/schema.ts'

export interface ValueLayout {
  readonly side: Side
  /**
   * The target type of each column of the plan, or null if it is not materialized. A cell that is stored in another
   * type is materialized as text.
   */
  readonly types: readonly (ColumnType | null)[]
  /** Whether a nested value is materialized as a `Literal` too. */
  readonly hasLiterals?: boolean
  /** The slot of each column, if those that are not materialized share one. */
  readonly slots?: { readonly indices: readonly number[]; readonly count: number }
}

/** The cells of a column that have one tag, as words or spans, with a u32 row index for each. */
export interface TaggedCells {
  readonly address: Address
  readonly rowIndices: Address
  readonly count: number
}

function countSlots({ types, slots }: ValueLayout): number {
  return slots?.count ?? types.length
}

// A row's values are an 8-byte slot for each column, a tag byte for each slot, and the size of its heap data as a
// double.
export function getValueOffset({ slots }: ValueLayout, column: number): number {
  return 8 * (slots?.indices[column] ?? column)
}

export function getTagOffset(layout: ValueLayout, column: number): number {
  return 8 * countSlots(layout) + getValueOffset(layout, column) / 8
}

export function getHeapSizeOffset(layout: ValueLayout): number {
  return 8 * (countSlots(layout) + Math.ceil(countSlots(layout) / 8))
}

export function getValueRowBytes(layout: ValueLayout): number {
  return getHeapSizeOffset(layout) + 8
}

/** Returns the addresses of `count` rows that are `rowBytes` apart, in the arena's current scope. */
export function allocRowAddresses(arena: Arena, start: Address, count: number, rowBytes: number): Uint32Array {
  const addresses = arena.alloc(4 * count)
  arena.kernel.call.writeRowAddresses(start, rowBytes, count, addresses)
  return arena.kernel.u32.subarray(addresses / 4, addresses / 4 + count)
}

/** A view of some rows' values. Data that a method loads from the heap is valid in the arena's current scope. */
export class ValueRows {
  constructor(
    readonly arena: Arena,
    private readonly heap: HeapReader,
    readonly layout: ValueLayout,
    readonly addresses: Uint32Array,
  ) {}

  get rowCount(): number {
    return this.addresses.length
  }

  selectRows(rowIndices: ArrayLike<number>): ValueRows {
    const addresses = new Uint32Array(rowIndices.length)
    for (let index = 0; index < rowIndices.length; index++) addresses[index] = this.addresses[rowIndices[index]]
    return new ValueRows(this.arena, this.heap, this.layout, addresses)
  }

  getType(column: number): ColumnType {
    return this.layout.types[column] as ColumnType
  }

  /** Returns the cell's tag byte, with the NULL flags that the comparison has set. */
  getTagByte(row: number, column: number): number {
    return this.arena.kernel.bytes[this.addresses[row] + getTagOffset(this.layout, column)]
  }

  getTag(row: number, column: number): ValueTag {
    return this.getTagByte(row, column) & VALUE_TAG_MASK
  }

  getSlotAddress(row: number, column: number): Address {
    return this.addresses[row] + getValueOffset(this.layout, column)
  }

  /** Returns how many bytes all the row's values take in the heap. */
  getHeapBytes(row: number): number {
    return this.arena.kernel.f64[(this.addresses[row] + getHeapSizeOffset(this.layout)) >>> 3]
  }

  /** Loads the heap data of a cell whose tag is neither `Null` nor `Word`. */
  loadBytes(row: number, column: number): [start: Address, end: Address] {
    const start = this.heap.loadValue(this.arena.kernel.f64[this.getSlotAddress(row, column) / 8])
    return [start, start + this.heap.getValueLength(start)]
  }

  /** Loads a cell whose tag is `Text` or `Literal`. */
  loadFormatted(row: number, column: number): [text: string, literal?: Literal] {
    const isLiteral = this.getTag(row, column) === ValueTag.Literal
    return this.heap.decodeValue(this.arena.kernel.f64[this.getSlotAddress(row, column) / 8], (bytes) =>
      // A deserialized buffer is a view of its input.
      isLiteral ? process.getBuiltinModule('node:v8').deserialize(Buffer.from(bytes)) : [bytes.toString()],
    )
  }

  /** Returns the text of each cell. `type` overrides the type that stored values are read as. */
  formatColumn(column: number, otherSideType: ColumnType, type = this.getType(column)): (string | null)[] {
    const { arena } = this
    const texts = new Array<string | null>(this.rowCount).fill(null)
    arena.withScope(() => this.readColumn(column, type, (vector) => formatVector(arena, vector, otherSideType, texts)))
    for (let row = 0; row < texts.length; row++)
      if (this.getTag(row, column) === ValueTag.Literal) texts[row] = this.loadFormatted(row, column)[0]
    return texts
  }

  selectByTag(column: number, tag: ValueTag): TaggedCells {
    const { arena, heap, rowCount } = this
    const { kernel } = arena
    const addresses = arena.allocU32s(this.addresses)
    const [address, rowIndices] = [arena.alloc(rowCount * 8), arena.alloc(rowCount * 4)]
    const tagOffset = getTagOffset(this.layout, column)
    const count = kernel.call.selectByTag(
      addresses,
      rowCount,
      getValueOffset(this.layout, column),
      tagOffset,
      tag,
      address,
      rowIndices,
    )
    if (tag > ValueTag.Word) heap.loadSpans(address, count)
    return { address, rowIndices, count }
  }

  /** As `Batch.readColumn`. Cells with the tag `Text` come as untyped text, and those with `Literal` are omitted. */
  readColumn(column: number, type: ColumnType, visit: (vector: Vector<ScalarValues>) => void): void {
    for (const tag of [ValueTag.Word, ValueTag.Bytes, ValueTag.Text]) {
      const { address, rowIndices, count } = this.selectByTag(column, tag)
      const layout = tag === ValueTag.Word ? 'words' : 'spans'
      const values = { layout, type: tag === ValueTag.Text ? TEXT : (type as ScalarType), address, count } as const
      if (count > 0) visit({ values, count, rows: { selection: rowIndices } })
    }
  }
}
