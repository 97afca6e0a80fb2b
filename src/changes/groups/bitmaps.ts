// Identifies each row's change group: the set of columns that changed in it, as a bitmap of the plan's columns.
import { type Arena, getPaddedSize } from '../../kernel/arena.ts'
import type { Address, Kernel } from '../../kernel/kernel.ts'
import type { Plan } from '../../plan/plan.ts'

const WORD_BITS = 64

export function countBitmapWords(plan: Plan): number {
  return Math.ceil(plan.columns.length / WORD_BITS)
}

/** The change groups of a batch's rows. It lives in the arena's current scope. */
export class ChangeBitmaps {
  /** A u64 for each row: the hash of its bitmap, once `hashBitmaps` has run. */
  readonly hashes: Address
  /** For each word of the bitmaps, an array with a u64 for each row. The arrays are `arrayBytes` apart. */
  readonly bitmaps: Address
  readonly arrayBytes: number
  private readonly wordCount: number

  constructor(
    private readonly arena: Arena,
    plan: Plan,
    private readonly rowCount: number,
  ) {
    this.wordCount = countBitmapWords(plan)
    this.arrayBytes = getPaddedSize(8 * rowCount)
    this.hashes = arena.allocZeroed(8 * rowCount)
    this.bitmaps = arena.allocZeroed(this.wordCount * this.arrayBytes)
  }

  /**
   * Adds `column` to the bitmap of each row whose element of `differences` is not 0. Returns the count of those rows.
   */
  markColumn(column: number, differences: Address): number {
    const words = this.bitmaps + Math.floor(column / WORD_BITS) * this.arrayBytes
    return this.arena.kernel.call.markChangedRows(differences, this.rowCount, column % WORD_BITS, words)
  }

  hashBitmaps(): void {
    for (let word = 0; word < this.wordCount; word++)
      this.arena.kernel.call.combineHashes(this.bitmaps + word * this.arrayBytes, this.rowCount, this.hashes)
  }
}

/** Returns the columns of the bitmap whose words are consecutive at `bitmap`. */
export function listBitmapColumns({ bytes }: Kernel, plan: Plan, bitmap: Address): number[] {
  return [...plan.columns.keys()].filter((column) => (bytes[bitmap + (column >> 3)] >> (column & 7)) & 1)
}
