// A byte range that the main thread is downloading. A worker that reads it blocks until it has arrived, which overlaps
// the download with the scan.
import type { Extent } from './extents.ts'

enum DownloadState {
  Pending,
  Complete,
  Failed,
}

/** Plain data, which can be posted to a worker. */
export interface PendingExtent extends Extent {
  /** Shared: one `DownloadState`. */
  readonly state: Int32Array
}

export function createPendingExtents(extents: readonly Extent[]): PendingExtent[] {
  const states = new Int32Array(new SharedArrayBuffer(4 * extents.length))
  return extents.map((extent, index) => ({ ...extent, state: states.subarray(index, index + 1) }))
}

export function settleExtent({ state }: PendingExtent, isComplete: boolean): void {
  Atomics.store(state, 0, isComplete ? DownloadState.Complete : DownloadState.Failed)
  Atomics.notify(state, 0)
}

/** Blocks until the download of `extent` has ended. Returns whether it succeeded. Only for workers. */
export function waitForExtent({ state }: PendingExtent): boolean {
  Atomics.wait(state, 0, DownloadState.Pending)
  return Atomics.load(state, 0) === DownloadState.Complete
}
