// Describes how a table's cells are stored, so that two tables can be compared without decoding what they share.
import { isDeepStrictEqual } from 'node:util'
import { KB } from '../api/limits.ts'
import type { Extent } from '../io/extents.ts'
import { type File, readInto } from '../io/file.ts'
import type { Arena } from '../kernel/arena.ts'

/** Two buffers of this size fit in a core's private cache. */
const STEP_BYTES = 128 * KB

export interface StoredChunk extends Extent {
  readonly file: File
  /** Verifies the chunk's checksums. Returns false if one fails, or if the data does not end within the extent. */
  isIntact(): boolean
}

/** One column of a row group. Its cells are a function of `descriptor` and the bytes of `chunks`. */
export interface StoredColumn {
  readonly descriptor: unknown
  readonly chunks: readonly StoredChunk[]
}

/** Consecutive splits whose columns are stored together. */
export interface StoredRowGroup {
  readonly rowCount: number
  /** The row count of each split but the last. */
  readonly splitRowCount: number
  /** Returns the total size of the column's chunks. */
  getColumnBytes(columnIndex: number): number
  describeColumn(columnIndex: number): StoredColumn
}

function hasEqualBytes(arena: Arena, left: StoredChunk, right: StoredChunk): boolean {
  const byteLength = left.end - left.start
  if (byteLength !== right.end - right.start) return false
  return arena.withScope(() => {
    const [leftBuffer, rightBuffer] = [arena.alloc(STEP_BYTES), arena.alloc(STEP_BYTES)]
    const { bytes } = arena.kernel
    for (let offset = 0; offset < byteLength; offset += STEP_BYTES) {
      const length = Math.min(STEP_BYTES, byteLength - offset)
      readInto(left.file, left.start + offset, bytes, leftBuffer, leftBuffer + length)
      readInto(right.file, right.start + offset, bytes, rightBuffer, rightBuffer + length)
      if (bytes.compare(bytes, leftBuffer, leftBuffer + length, rightBuffer, rightBuffer + length) !== 0) return false
    }
    return true
  })
}

/** Returns true only if the two columns have the same cells. Compares their bytes, and decodes none. */
export function isStoredIdentically(arena: Arena, left: StoredColumn, right: StoredColumn): boolean {
  return (
    isDeepStrictEqual(left.descriptor, right.descriptor) &&
    left.chunks.every((chunk, index) => hasEqualBytes(arena, chunk, right.chunks[index]) && chunk.isIntact())
  )
}
