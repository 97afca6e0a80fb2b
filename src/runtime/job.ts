// Every step of a run is a job. All threads run it at once, claim its tasks from one counter and keep private state,
// and the main thread merges their partial results.

import { closeSync } from 'node:fs'
import { type ErrorFields, VennError } from '../api/errors.ts'
import type { TempFile } from '../io/temp-file.ts'
import { Arena } from '../kernel/arena.ts'
import type { Kernel } from '../kernel/kernel.ts'
import type { MemoryRegion } from './memory-region.ts'

/** The resources with which a thread writes and reads spillable data. */
export interface SpillContext {
  readonly arena: Arena
  /** Data is written to this region until it is full, and then to temporary files in `tmpdir`. */
  readonly region: MemoryRegion
  readonly tmpdir: string
  /** The size of a writer's buffer. */
  readonly bufferBytes: number
  /** This thread's temporary files by the id of their region. They are closed once that is released. */
  readonly spillFilesByRegion: Map<number, TempFile[]>
}

/** The sizes that depend on a thread's share of `--memory`. */
export interface ThreadBuffers extends Pick<SpillContext, 'bufferBytes'> {
  /** The maximum number of bytes of a partition that a job may load at a time. */
  readonly partitionBytes: number
  /** Whether a reader may hold decompressed pages, which prefetching and early materialization need. */
  readonly hasPageCache: boolean
}

export interface WorkerContext extends SpillContext, ThreadBuffers {
  /** Separate from `arena`, since a reader's buffers outlive a job. */
  readonly readerArena: Arena
}

/** The tasks that this thread claims, in ascending order. Leaving the loop early cancels all unclaimed tasks. */
export type TaskIndices = Iterable<number>

/** `Params` and `Partial` are plain data, since they are posted between threads. */
export interface Job<Params, Partial = void, Result = Partial> {
  /** Identifies the job to a worker. */
  readonly name: string
  countTasks(params: Params): number
  runTasks(context: WorkerContext, params: Params, taskIndices: TaskIndices): Partial
  mergeResults(partials: readonly Partial[], params: Params): Result
}

export type AnyJob = Job<never, unknown, unknown>

export interface JobRequest {
  readonly jobName: string
  readonly params: unknown
  readonly taskCount: number
  /** Shared: the index of the next task to claim. */
  readonly nextTask: Int32Array
  readonly config: Pick<WorkerContext, 'region' | 'tmpdir' | keyof ThreadBuffers>
  /** The thread closes the spill files of every other region. */
  readonly liveRegionIds: readonly number[]
}

/** An error as plain data. One that is not a `VennError` is a bug, and has only its stack trace. */
export interface JobFailure {
  readonly taskIndex: number
  readonly error: ErrorFields | { readonly stack: string }
}

export interface JobSuccess {
  readonly partial: unknown
  readonly busyMs: number
}

export type JobReply = JobSuccess | { readonly failure: JobFailure }

/** Returns the time since the process started. The global `performance` takes a millisecond to load. */
export function getTimeMs(): number {
  return 1000 * process.uptime()
}

function serializeError(error: unknown): JobFailure['error'] {
  if (!(error instanceof VennError))
    return { stack: error instanceof Error ? (error.stack ?? error.message) : String(error) }
  const { code, file, place, cause, fix } = error
  return { code, file, place, cause, fix }
}

/** Runs one thread's tasks, on a worker or on the main thread. */
export class JobExecutor {
  private readonly arena: Arena
  private readonly readerArena: Arena
  private readonly spillFilesByRegion = new Map<number, TempFile[]>()

  constructor(private readonly kernel: Kernel) {
    this.arena = new Arena(kernel)
    this.readerArena = new Arena(kernel)
  }

  executeJob(job: AnyJob, { params, taskCount, nextTask, config, liveRegionIds }: JobRequest): JobReply {
    const { arena, readerArena, spillFilesByRegion } = this
    let taskIndex = 0
    function* claimTasks(): TaskIndices {
      try {
        for (taskIndex = Atomics.add(nextTask, 0, 1); taskIndex < taskCount; taskIndex = Atomics.add(nextTask, 0, 1))
          yield taskIndex
      } finally {
        Atomics.store(nextTask, 0, taskCount)
      }
    }
    try {
      for (const [regionId, files] of spillFilesByRegion) {
        if (liveRegionIds.includes(regionId)) continue
        spillFilesByRegion.delete(regionId)
        for (const { descriptor } of files) closeSync(descriptor)
      }
      this.kernel.refreshViews()
      arena.clear()
      const context = { ...config, arena, readerArena, spillFilesByRegion }
      const startMs = getTimeMs()
      const partial = job.runTasks(context, params as never, claimTasks())
      return { partial, busyMs: getTimeMs() - startMs }
    } catch (error) {
      // The other threads finish their current tasks, so the first error in the input is among those reported.
      return { failure: { taskIndex, error: serializeError(error) } }
    }
  }
}
