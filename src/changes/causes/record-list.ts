import { sumNumbers } from '../../api/numbers.ts'
import { gatherSlots } from '../../join/rows/row-collection.ts'
import type { Arena } from '../../kernel/arena.ts'
import type { CellKind } from '../../kernel/assembly/causes/layout.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { CellRecords } from './records.ts'

/** Explains many cells of a column at once. kernel/assembly/causes/layout.ts defines when a cell matches. */
export interface Constant {
  readonly kind: CellKind.ConstantValue | CellKind.ConstantOffset | CellKind.ConstantFactor
  /** The hash of the new value, the offset or the factor. */
  readonly value: number
  readonly absoluteError?: number
  readonly relativeError?: number
  readonly excludedKinds?: readonly CellKind[]
  /** Set if `value` is an estimate: the constant with no more digits than are meaningful. */
  readonly shownValue?: number
  /** Set if the results were rounded. */
  readonly decimalPlaces?: number
}

function getKindBits(kinds: readonly CellKind[]): number {
  return sumNumbers(kinds.map((kind) => 1 << kind))
}

export function allocConstants(arena: Arena, constants: readonly Constant[]): Address {
  return arena.allocDoubles(
    constants.flatMap(({ kind, value, absoluteError = 0, relativeError = 0, excludedKinds = [] }) => [
      kind,
      value,
      absoluteError,
      relativeError,
      getKindBits(excludedKinds),
    ]),
  )
}

/** Some classified records of one column. A list and its arrays live in the arena's current scope. */
export class RecordList {
  constructor(
    private readonly arena: Arena,
    /** A u32 for each record. */
    readonly addresses: Address,
    readonly rowCount: number,
  ) {}

  /** Lists the records of `blocks` that have one of `kinds`, or all of them. */
  static fromKinds(arena: Arena, blocks: readonly CellRecords[], kinds?: readonly CellKind[]): RecordList {
    const addresses = arena.alloc(4 * sumNumbers(blocks.map(({ count }) => count)))
    const kindBits = kinds ? getKindBits(kinds) : -1
    let rowCount = 0
    for (const { start, count } of blocks)
      rowCount += arena.kernel.call.listRecordsByKind(start, count, kindBits, addresses + 4 * rowCount)
    return new RecordList(arena, addresses, rowCount)
  }

  /** Returns about `sampleCount` of the records, whose priorities are all below `priorityLimit`. */
  selectSample(sampleCount: number, priorityLimit: number): RecordList {
    return this.selectBelow((priorityLimit * sampleCount) / this.rowCount)
  }

  selectBelow(limit: number): RecordList {
    return this.selectRecords((out) =>
      this.arena.kernel.call.listRecordsByPriority(this.addresses, this.rowCount, limit, out),
    )
  }

  selectUnmatched(constant: Constant): RecordList {
    const { arena, addresses, rowCount } = this
    return this.selectRecords((out) =>
      arena.kernel.call.listUnmatchedRecords(addresses, rowCount, allocConstants(arena, [constant]), out),
    )
  }

  selectIndices(indices: readonly number[]): RecordList {
    const { arena } = this
    return new RecordList(
      arena,
      arena.allocU32s(indices.map((index) => arena.kernel.u32[this.addresses / 4 + index])),
      indices.length,
    )
  }

  countMatches(constant: Constant): number {
    return this.arena.withScope(() => this.rowCount - this.selectUnmatched(constant).rowCount)
  }

  /** Returns the double at the byte `offset` of each record. */
  readField(offset: number): Float64Array {
    const start = gatherSlots(this.arena, this, offset, 1)[0] / 8
    return this.arena.kernel.f64.subarray(start, start + this.rowCount)
  }

  private selectRecords(listRecords: (out: Address) => number): RecordList {
    const out = this.arena.alloc(4 * this.rowCount)
    return new RecordList(this.arena, out, listRecords(out))
  }
}
