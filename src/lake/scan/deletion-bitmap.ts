// A deletion bitmap has one bit per row of a data file, set if the row is deleted. Bitmaps are stored in a temporary
// file, so that memory use does not depend on the number of deleted rows.
import { type OpenFile, readBytes } from '../../io/file.ts'
import { appendChunks, type TempFile, writeTempFile } from '../../io/temp-file.ts'

export interface DeletionBitmap extends OpenFile {
  readonly startOffset: number
  readonly rowCount: number
}

export function allocateBits(rowCount: number): Uint8Array {
  return new Uint8Array(Math.ceil(rowCount / 8))
}

export function setBit(bits: Uint8Array, position: number): void {
  bits[Math.floor(position / 8)] |= 1 << (position % 8)
}

export function countSetBits(bits: Uint8Array): number {
  let count = 0
  for (let index = 0; index < bits.length; index++) for (let byte = bits[index]; byte; byte &= byte - 1) count++
  return count
}

export function createDeletionBitmap(
  tempFile: TempFile,
  rowCount: number,
  bits = allocateBits(rowCount),
): DeletionBitmap {
  const { name, descriptor, size, startOffset = 0 } = appendChunks(tempFile, tempFile.directory, [bits])
  return { name, descriptor, size, startOffset, rowCount }
}

export function readDeletionBitmap(bitmap: DeletionBitmap): Uint8Array {
  return readBytes(bitmap, 0, bitmap.size)
}

/** Not thread-safe for the same `bitmap`. */
export function updateDeletionBitmap(bitmap: DeletionBitmap, updateBits: (bits: Uint8Array) => void): void {
  const bits = readDeletionBitmap(bitmap)
  updateBits(bits)
  writeTempFile({ directory: bitmap.name, descriptor: bitmap.descriptor }, bitmap.startOffset, bits)
}
