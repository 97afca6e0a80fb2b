// A split is a byte range and owns the rows that start in it. A line terminator may be inside quotes, so only a scan of
// the previous split determines where the first row starts. Threads exchange that boundary through shared memory.

const UNKNOWN = 0
const FAILED = -1

/** For each split, 1 + the offset of its first row from its first byte. Shared by all threads. */
export type SplitBoundaries = Int32Array

export function createBoundaries(splitCount: number): SplitBoundaries {
  // Thousands of SharedArrayBuffers are expensive, and a file with one split needs no synchronization.
  const boundaries = splitCount > 1 ? new Int32Array(new SharedArrayBuffer(4 * (splitCount + 1))) : new Int32Array(2)
  publishBoundary(boundaries, 0, 0)
  return boundaries
}

export function isBoundaryKnown(boundaries: SplitBoundaries, splitIndex: number): boolean {
  return Atomics.load(boundaries, splitIndex) > UNKNOWN
}

/** Blocks until the boundary is published. Splits start in order, so a thread is already scanning the previous one. */
export function waitForBoundary(boundaries: SplitBoundaries, splitIndex: number): number {
  if (!isBoundaryKnown(boundaries, splitIndex) && boundaries.buffer instanceof SharedArrayBuffer)
    Atomics.wait(boundaries, splitIndex, UNKNOWN)
  const boundary = Atomics.load(boundaries, splitIndex)
  if (boundary === FAILED)
    throw new Error(`split ${splitIndex} has no boundary, because an earlier split could not be read`)
  return boundary - 1
}

export function publishBoundary(boundaries: SplitBoundaries, splitIndex: number, firstRowOffset: number): void {
  Atomics.store(boundaries, splitIndex, firstRowOffset + 1)
  Atomics.notify(boundaries, splitIndex)
}

export function publishBoundaryFailure(boundaries: SplitBoundaries, splitIndex: number): void {
  publishBoundary(boundaries, splitIndex, FAILED - 1)
}
