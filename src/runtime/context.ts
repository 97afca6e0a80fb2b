import type { Progress } from '../api/options.ts'
import type { InputManager } from '../io/input-manager.ts'
import type { Arena } from '../kernel/arena.ts'
import type { MemoryManager, RegionLease } from './memory-region.ts'
import type { ProgressCallback, WorkerPool } from './worker-pool.ts'

/** Overrides for tests, so that small inputs take the code paths of huge ones. */
export interface Tuning {
  /** The number of workers to start, regardless of the input size. */
  readonly workerCount?: number
  /** The total size of the memory regions. */
  readonly regionBytes?: number
  readonly bufferBytes?: number
  readonly partitionBytes?: number
  readonly keySetBytes?: number
  readonly splitBytes?: number
  readonly splitRowCount?: number
  /** Up to this many changed cells are all classified. */
  readonly exactCellCount?: number
  /** Truncates the key hashes of the first attempt to this many bits. */
  readonly keyHashBits?: number
  /** Overrides the cost estimate that turns early materialization on or off. */
  readonly hasEarlyMaterialization?: boolean
  /** The number of cells from which shared column chunks are skipped. */
  readonly minSkippingCellCount?: number
}

const TUNING_KEYS: Record<keyof Tuning, true> = {
  workerCount: true,
  regionBytes: true,
  bufferBytes: true,
  partitionBytes: true,
  keySetBytes: true,
  splitBytes: true,
  splitRowCount: true,
  exactCellCount: true,
  keyHashBits: true,
  hasEarlyMaterialization: true,
  minSkippingCellCount: true,
}

/** Throws on an unknown key. Tests are not type-checked, so a renamed key would otherwise be ignored. */
export function validateTuning(tuning: Tuning): void {
  const unknownKey = Object.keys(tuning).find((key) => !Object.hasOwn(TUNING_KEYS, key))
  if (unknownKey !== undefined) throw new Error(`unknown tuning key ${unknownKey}`)
}

/** The size of the inputs, as far as it is known. */
export interface InputSize {
  readonly bytes?: number
  readonly compressedBytes?: number
  readonly cellCount?: number
  readonly fileCount?: number
  /** Set if the run may read less, so that the size must not move it out of a lane. */
  readonly isEstimate?: boolean
}

/** The main thread's resources for one run. */
export interface RunContext {
  readonly workers: WorkerPool
  readonly memory: MemoryManager
  readonly inputs: InputManager
  /** The main thread's arenas. */
  readonly arena: Arena
  readonly readerArena: Arena
  readonly tuning: Tuning
  /** Starts the workers, unless inputs of `size` take less time to compare than workers take to start. */
  startWorkersIfNeeded(size: InputSize): void
  /** Leases a region for a set of keys. */
  acquireKeySetRegion(): RegionLease
  /** Returns a callback that reports a job as the part of `stage` from `startFraction` to `endFraction`. */
  trackProgress(
    stage: Progress['stage'],
    startFraction?: number,
    endFraction?: number,
    rowCount?: number,
  ): ProgressCallback | undefined
}
