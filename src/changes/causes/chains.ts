// A chain is a linked list of blocks of one column's unclassified records, in the heap. A wide table has tens of
// thousands of small blocks, which would take too much memory as objects in every thread.
import type { Arena } from '../../kernel/arena.ts'
import { UNCLASSIFIED_CELL_BYTES } from '../../kernel/assembly/causes/layout.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { ItemVisitor } from '../../runtime/partitioned-buffer.ts'
import type { HeapPointer, HeapReader, SpillableHeap } from '../../runtime/spillable-heap.ts'

/** A block starts with the pointer and the record count of the previous block, as doubles. */
const LINK_BYTES = 16

export interface RecordChain {
  readonly column: number
  /** The last block, and its record count. Both are 0 if there is none. */
  pointer: HeapPointer
  lastCount: number
  /** The number of records in all blocks. */
  count: number
}

export function appendBlock(
  { kernel }: Arena,
  heap: SpillableHeap,
  chain: RecordChain,
  records: Address,
  count: number,
): void {
  const byteLength = count * UNCLASSIFIED_CELL_BYTES
  chain.pointer = heap.appendBytes(LINK_BYTES + byteLength, (out) => {
    kernel.f64.set([chain.pointer, chain.lastCount], out / 8)
    kernel.call.copyWords(out + LINK_BYTES, records, byteLength)
  })
  chain.lastCount = count
  chain.count += count
}

/** A block is valid until `visit` returns. */
export function readChain(arena: Arena, heap: HeapReader, chain: RecordChain, visit: ItemVisitor): void {
  for (let { pointer, lastCount: count } = chain; count > 0;) {
    arena.withScope(() => {
      const block = heap.loadBytes(pointer, LINK_BYTES + count * UNCLASSIFIED_CELL_BYTES)
      visit(block + LINK_BYTES, count)
      pointer = arena.kernel.f64[block / 8]
      count = arena.kernel.f64[block / 8 + 1]
    })
  }
}
