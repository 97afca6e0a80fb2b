import { channel } from 'node:diagnostics_channel'
import { addAbortListener } from 'node:events'
import { setImmediate } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import getWorkerScript from '#worker-script'
import { getErrorReason, VennError } from '../api/errors.ts'
import { closeCachedFiles } from '../io/file.ts'
import type { Kernel } from '../kernel/kernel.ts'
import {
  type AnyJob,
  getTimeMs,
  type Job,
  JobExecutor,
  type JobFailure,
  type JobReply,
  type JobRequest,
  type JobSuccess,
} from './job.ts'
import { createRegion, type MemoryManager, type MemoryRegion } from './memory-region.ts'

/** Workers allocate few JavaScript objects, and a small young generation saves memory. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 4 }
/** Node takes 8 ms longer to evaluate the source itself than to run this. */
const WORKER_LOADER = `
  const { source, cachedData } = require('node:worker_threads').workerData
  new (require('node:vm').Script)(source, { filename: 'worker.js', cachedData }).runInThisContext()(require)`
const PROGRESS_INTERVAL_MS = 100

/** Publishes a `JobTiming` after each job, from which the benchmark computes the serial share of a run. */
const JOB_CHANNEL = channel('venn:job')

export interface JobTiming {
  readonly name: string
  readonly startMs: number
  readonly endMs: number
  readonly taskCount: number
  /** How long each thread worked on the job. */
  readonly busyMs: readonly number[]
}

export type ProgressCallback = (fraction: number) => void

/** The configuration that all jobs of one run share. */
export interface RunConfig extends Omit<JobRequest['config'], 'region'> {
  readonly signal?: AbortSignal
}

export interface JobOptions {
  /** The region for the job's output. Without one, spilled data is valid only until the next job. */
  readonly region?: MemoryRegion
  /** Receives the fraction of the tasks that are claimed. */
  readonly onProgress?: ProgressCallback
  /** For a job so short that the main thread finishes it before workers have started. */
  readonly isOnMainThread?: boolean
}

interface JobThread {
  executeJob(job: AnyJob, request: JobRequest): Promise<JobReply>
}

/** A job with no tasks. Before any job, a thread closes the spill files of released regions. */
export const closeFilesJob: Job<void> = {
  name: 'closeFiles',
  countTasks: () => 0,
  runTasks: () => closeCachedFiles(),
  mergeResults: () => {},
}

/** Calls `reportProgress` at intervals until `operation` settles. Rejects if `reportProgress` throws. */
export async function reportPeriodically<Result>(
  operation: Promise<Result>,
  reportProgress?: () => void,
): Promise<Result> {
  const { promise, resolve, reject } = Promise.withResolvers<Result>()
  const timer =
    reportProgress && setInterval(() => Promise.try(reportProgress).catch(reject), PROGRESS_INTERVAL_MS).unref()
  operation.then(resolve, reject)
  return promise.finally(() => clearInterval(timer))
}

/** Files that a worker opened are closed when it is terminated. */
class WorkerThread implements JobThread {
  readonly worker: Worker
  private reply?: PromiseWithResolvers<JobReply>
  private exitError?: VennError

  constructor({ handle }: Kernel) {
    this.worker = new Worker(WORKER_LOADER, {
      eval: true,
      execArgv: [],
      workerData: { handle, ...getWorkerScript() },
      resourceLimits: RESOURCE_LIMITS,
    })
    const rejectReply = (reason: string): void => {
      this.exitError ??= new VennError({ code: 'resources', cause: `a worker thread died: ${reason}` })
      this.reply?.reject(this.exitError)
    }
    this.worker.on('message', (reply) => this.reply?.resolve(reply))
    this.worker
      .once('error', (error) => rejectReply(getErrorReason(error)))
      .once('exit', (code) => rejectReply(`exit code ${code}`))
  }

  executeJob(_: AnyJob, request: JobRequest): Promise<JobReply> {
    if (this.exitError) return Promise.reject(this.exitError)
    this.reply = Promise.withResolvers()
    this.worker.postMessage(request)
    return this.reply.promise
  }
}

function createMainThread(kernel: Kernel): JobThread {
  const executor = new JobExecutor(kernel)
  // Immediates run in order, so the job that closes the files runs after any that was aborted.
  return { executeJob: (job, request) => setImmediate().then(() => executor.executeJob(job, request)) }
}

function deserializeError({ error }: JobFailure): Error {
  return 'stack' in error ? Object.assign(new Error(error.stack.split('\n')[0]), error) : new VennError(error)
}

/** Runs jobs on worker threads or, while there are none, on the main thread. */
export class WorkerPool {
  private readonly workers: WorkerThread[] = []
  private readonly mainThread: JobThread
  private maxWorkerCount = Number.POSITIVE_INFINITY

  constructor(
    private readonly kernel: Kernel,
    private readonly memory: MemoryManager,
    public config: RunConfig,
  ) {
    this.mainThread = createMainThread(kernel)
  }

  get workerCount(): number {
    return this.workers.length
  }

  get threadCount(): number {
    return Math.max(this.workers.length, 1)
  }

  /** Whether a worker was terminated. The address space of its arenas cannot be reused. */
  hasTerminatedWorkers = false

  /** Starts workers until there are `workerCount`. Startup is slow, so call this as early as possible. */
  startWorkers(workerCount: number): void {
    while (this.workers.length < Math.min(workerCount, this.maxWorkerCount))
      this.workers.push(new WorkerThread(this.kernel))
  }

  /** Terminates workers until at most `maxWorkerCount` remain. `startWorkers` does not replace them during this run. */
  async shrinkPool(maxWorkerCount: number): Promise<void> {
    this.maxWorkerCount = maxWorkerCount
    this.hasTerminatedWorkers ||= this.workers.length > maxWorkerCount
    await Promise.all(this.workers.splice(maxWorkerCount).map(({ worker }) => worker.terminate()))
  }

  /** Sets whether the workers keep the process alive. */
  setReferenced(isReferenced: boolean): void {
    for (const { worker } of this.workers) worker[isReferenced ? 'ref' : 'unref']()
  }

  async runJob<Params, Partial, Result>(
    job: Job<Params, Partial, Result>,
    params: Params,
    { region, onProgress, isOnMainThread }: JobOptions = {},
  ): Promise<Result> {
    const { signal } = this.config
    signal?.throwIfAborted()
    const threads = isOnMainThread || this.workers.length === 0 ? [this.mainThread] : this.workers
    const startMs = getTimeMs()
    const request = this.createRequest(job, params, region)
    const { nextTask, taskCount } = request
    const { promise, resolve, reject } = Promise.withResolvers<JobReply[]>()
    using _ = signal && addAbortListener(signal, () => reject(signal.reason))
    Promise.all(threads.map((thread) => thread.executeJob(job as AnyJob, request))).then(resolve, reject)
    const reportProgress = onProgress && (() => onProgress(Math.min(Atomics.load(nextTask, 0) / (taskCount || 1), 1)))
    const replies = await reportPeriodically(promise, reportProgress).catch(async (error) => {
      // The caller will close files, and a thread that is still writing could find their descriptors reused.
      Atomics.store(nextTask, 0, taskCount)
      await this.shrinkPool(0)
      throw error
    })
    const failures = replies.flatMap((reply) => ('failure' in reply ? reply.failure : []))
    if (failures.length > 0) throw deserializeError(failures.sort((a, b) => a.taskIndex - b.taskIndex)[0])
    onProgress?.(1)
    const results = replies as JobSuccess[]
    const busyMs = results.map((result) => result.busyMs)
    JOB_CHANNEL.publish({ name: job.name, startMs, endMs: getTimeMs(), taskCount, busyMs } satisfies JobTiming)
    return job.mergeResults(
      results.map(({ partial }) => partial as Partial),
      params,
    )
  }

  /** Ends a run whose regions are released: every thread closes its files. */
  async finishRun(): Promise<void> {
    const request = this.createRequest(closeFilesJob, undefined)
    const threads = [this.mainThread, ...this.workers]
    await Promise.all(threads.map((thread) => thread.executeJob(closeFilesJob, request))).catch(() =>
      this.shrinkPool(0),
    )
    this.maxWorkerCount = Number.POSITIVE_INFINITY
  }

  private createRequest<Params>(
    job: Job<Params, unknown, unknown>,
    params: Params,
    region = createRegion(0, 0),
  ): JobRequest {
    const { signal: _, ...config } = this.config
    return {
      jobName: job.name,
      params,
      taskCount: job.countTasks(params),
      nextTask: new Int32Array(new SharedArrayBuffer(4)),
      config: { ...config, region },
      liveRegionIds: this.memory.liveRegionIds,
    }
  }
}
