// A thread holds a whole line in memory, so the memory budget depends on the longest line of a file. Its length is
// estimated by sampling: a long line contains consecutive samples that have no line terminator.
import { KB, MAX_FIELD_BYTES, MB } from '../../api/limits.ts'
import { type File, hasBytes, readInto } from '../../io/file.ts'
import type { TextSource } from './splits.ts'

const SAMPLE_BYTES = 4 * KB
/** Every line of at least this length is sampled. The default thread budget covers shorter lines. */
const COARSE_STRIDE_BYTES = 4 * MB
const FINE_STRIDE_BYTES = 64 * KB
/** The factor by which a reader enlarges its block until the last line ends within it. */
export const BLOCK_GROWTH_FACTOR = 2

/** Returns an estimate of the length of the longest line that contains a multiple of COARSE_STRIDE_BYTES. */
function estimateMaxLineBytes(file: File): number {
  if (file.size <= COARSE_STRIDE_BYTES || !hasBytes(file, 0, file.size)) return 0
  const sample = Buffer.allocUnsafe(FINE_STRIDE_BYTES)
  const isWithinLine = (offset: number, length: number): boolean => {
    if (offset < 0 || offset + length > file.size) return false
    readInto(file, offset, sample, 0, length)
    return !sample.subarray(0, length).includes('\n') && !sample.subarray(0, length).includes('\r')
  }
  let maxLineBytes = 0
  for (let offset = 0; offset < file.size && maxLineBytes <= MAX_FIELD_BYTES; offset += COARSE_STRIDE_BYTES) {
    if (!isWithinLine(offset, SAMPLE_BYTES)) continue
    let [start, end] = [offset, offset]
    while (isWithinLine(start - FINE_STRIDE_BYTES, FINE_STRIDE_BYTES)) start -= FINE_STRIDE_BYTES
    while (end - start <= MAX_FIELD_BYTES && isWithinLine(end, FINE_STRIDE_BYTES)) end += FINE_STRIDE_BYTES
    maxLineBytes = Math.max(maxLineBytes, end - start + 2 * FINE_STRIDE_BYTES)
    offset += Math.floor((end - offset) / COARSE_STRIDE_BYTES) * COARSE_STRIDE_BYTES
  }
  return maxLineBytes
}

/** Returns the memory that the longest line takes: the largest block that is read for it, and an unescaped copy. */
export function estimateLongLineBytes({ file, splitBytes, meanRowBytes }: TextSource): number {
  const lineBytes = Math.min(Math.max(estimateMaxLineBytes(file), meanRowBytes), MAX_FIELD_BYTES)
  if (lineBytes <= MB) return 0
  const blockBytes = Math.min(BLOCK_GROWTH_FACTOR * lineBytes, MAX_FIELD_BYTES) + BLOCK_GROWTH_FACTOR * splitBytes
  return Math.ceil(blockBytes + lineBytes)
}
