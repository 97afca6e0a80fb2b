// An engine owns a kernel's memory, its arenas and its workers, and serves one run at a time.

import { VennError } from '../api/errors.ts'
import { MB } from '../api/limits.ts'
import { sumNumbers } from '../api/numbers.ts'
import { type ResultWithMessages, resolveErrorMessages, resolveMarks, resolveResultMessages } from '../api/redaction.ts'
import type { InputManager } from '../io/input-manager.ts'
import { Arena } from '../kernel/arena.ts'
import { releaseKernel, startKernel } from '../kernel/start.ts'
import {
  divideMemory,
  fitsInLane,
  getKeySetBytes,
  getRegionCapacity,
  getWorkerLimit,
  STANDARD_BUFFERS,
  shouldUseWorkers,
  type TableSize,
} from '../runtime/budget.ts'
import type { InputSize, RunContext, Tuning } from '../runtime/context.ts'
import type { ThreadBuffers } from '../runtime/job.ts'
import { MemoryManager } from '../runtime/memory-region.ts'
import { type RunConfig, WorkerPool } from '../runtime/worker-pool.ts'
import type { Settings } from './settings.ts'

export interface SessionRun extends RunContext {
  /** Whether data values are hidden in messages. A baseline that was saved with `--mask` sets it. */
  isMasked: boolean
  /** Fits the workers and the memory regions to `--memory`, once the tables are known. */
  applyBudget(tables: readonly TableSize[], lakeFileCount: number): Promise<void>
}

export type RunWork<Result> = (run: SessionRun) => Promise<Result>

/**
 * `single-use` terminates the workers at the end of a run, which saves a message to each. `lane` takes only small runs.
 */
export type EngineMode = 'single-use' | 'reused' | 'lane'

/** Ends a run in a lane, as soon as its inputs prove to need more threads or memory than a lane has. */
export class LaneOverflowError extends Error {}

function createRunConfig({ tmpdir, signal }: Settings, buffers: ThreadBuffers, tuning: Tuning): RunConfig {
  const { bufferBytes = buffers.bufferBytes, partitionBytes = buffers.partitionBytes } = tuning
  return { ...buffers, bufferBytes, partitionBytes, tmpdir, signal }
}

export class Engine {
  private readonly resources: Pick<RunContext, 'workers' | 'memory' | 'arena' | 'readerArena'>
  /** About how much of the kernel's memory is resident. */
  private residentBytes = 0

  constructor(
    settings: Settings,
    private readonly tuning: Tuning,
    private readonly mode: EngineMode,
  ) {
    const kernel = startKernel()
    const memory = new MemoryManager(kernel)
    const workers = new WorkerPool(kernel, memory, createRunConfig(settings, STANDARD_BUFFERS, tuning))
    this.resources = { memory, workers, arena: new Arena(kernel), readerArena: new Arena(kernel) }
  }

  get workers(): WorkerPool {
    return this.resources.workers
  }

  /** However `work` ends, the regions are released and the threads close their files. */
  async run<Result extends ResultWithMessages>(
    settings: Settings,
    inputs: InputManager,
    work: RunWork<Result>,
  ): Promise<Result> {
    const { workers, memory, arena, readerArena } = this.resources
    workers.config = createRunConfig(settings, STANDARD_BUFFERS, this.tuning)
    arena.clear()
    readerArena.clear()
    const run = this.createRun(settings, inputs)
    const resolveMessage = (message: string): string => resolveMarks(message, run.isMasked)
    try {
      workers.startWorkers(this.tuning.workerCount ?? 0)
      const result = await work(run).catch((error) => {
        // A file that is modified during the read can cause any corruption error, so the modification is reported.
        if (!settings.signal?.aborted) inputs.assertUnchanged()
        // A worker reports a failed download only as missing bytes.
        if (!settings.signal?.aborted && !(error instanceof VennError)) inputs.remoteCache.throwIfFailed()
        throw error
      })
      return resolveResultMessages(result, resolveMessage)
    } catch (error) {
      throw resolveErrorMessages(error, resolveMessage)
    } finally {
      const isLarge = workers.workerCount > 0 || this.mode !== 'single-use'
      this.residentBytes = Math.max(this.residentBytes, isLarge ? settings.memory : MB)
      memory.releaseAll()
      if (this.mode === 'single-use') await workers.shrinkPool(0)
      await workers.finishRun()
    }
  }

  async stop(): Promise<void> {
    await this.workers.shrinkPool(0)
    releaseKernel(this.residentBytes)
  }

  private createRun(settings: Settings, inputs: InputManager): SessionRun {
    const { resources, tuning, mode } = this
    const { workers, memory } = resources
    const { onProgress } = settings
    // The range is reserved once, so a reused engine allows for later runs that are larger.
    const minCapacity = Math.max(mode === 'reused' ? getRegionCapacity(settings) : 0, tuning.regionBytes ?? 0)
    const reserveRegions = (tables?: readonly TableSize[]): number =>
      memory.reserveRange(Math.max(getRegionCapacity(settings, tables), minCapacity))
    const startWorkersIfNeeded = (size: InputSize): void => {
      if (!shouldUseWorkers(size) || (mode === 'lane' && size.isEstimate)) return
      if (mode === 'lane') throw new LaneOverflowError()
      workers.startWorkers(tuning.workerCount ?? getWorkerLimit(settings))
    }
    return {
      ...resources,
      tuning,
      inputs,
      isMasked: settings.comparison.mask !== undefined,
      startWorkersIfNeeded,
      async applyBudget(tables, lakeFileCount) {
        startWorkersIfNeeded({
          cellCount: sumNumbers(tables.map(({ estimatedRowCount, columns }) => estimatedRowCount * columns.length)),
        })
        const regionCapacity = reserveRegions(tables)
        const usage = {
          threadCount: workers.threadCount,
          isDownloading: inputs.remoteCache.isUsed,
          regionCapacity,
          lakeFileCount,
        }
        const { maxWorkerCount, buffers, regionBytes } = divideMemory(settings, tables, usage)
        if (mode === 'lane' && (regionBytes === 0 || !fitsInLane(settings, tables))) throw new LaneOverflowError()
        if (workers.workerCount > 0) workers.config = createRunConfig(settings, buffers, tuning)
        memory.limitBytes = tuning.regionBytes ?? regionBytes
        await workers.shrinkPool(tuning.workerCount || maxWorkerCount)
      },
      acquireKeySetRegion() {
        // A key set cannot spill, so it may exceed a limit that is too low for it.
        const capacity = reserveRegions()
        const bytes = tuning.keySetBytes ?? getKeySetBytes(settings, capacity)
        return memory.acquireRegion(bytes, Math.min(Math.max(memory.limitBytes, bytes) + MB, capacity))
      },
      trackProgress: (stage, startFraction = 0, endFraction = 1, rows) =>
        onProgress &&
        ((fraction) =>
          onProgress({
            stage,
            fraction: startFraction + fraction * (endFraction - startFraction),
            ...(rows ? { rows } : {}),
          })),
    }
  }
}
