// A session owns the engines, which outlast a run. A run either has every thread and all of `--memory` to itself, or is
// one of several small runs that go side by side, each in a lane: an engine with one thread and a share of the memory.

import { MB } from '../api/limits.ts'
import type { ResultWithMessages } from '../api/redaction.ts'
import { Connections } from '../io/connections.ts'
import { InputManager } from '../io/input-manager.ts'
import { Semaphore } from '../io/semaphore.ts'
import { collectReleasedKernels } from '../kernel/start.ts'
import { getLaneLimits } from '../runtime/budget.ts'
import { type Tuning, validateTuning } from '../runtime/context.ts'
import { readCatalogConfig } from './config/config.ts'
import { Engine, LaneOverflowError, type RunWork } from './engine.ts'
import type { Settings } from './settings.ts'

/** Engines are replaced once the process has grown by this fraction of the available memory. */
const MAX_GROWTH_FRACTIONS = { exclusive: 0.25, lanes: 0.75 }
/** Less growth than this is not worth a garbage collection. */
const MIN_COLLECTED_BYTES = 32 * MB

export interface SessionOptions {
  /** Set if the session serves only one run. */
  readonly isSingleUse?: boolean
  /** How many runs may go side by side. */
  readonly laneCount?: number
}

interface EngineSlot {
  engine?: Engine
  isBusy?: boolean
}

/** `configuredCatalogs` are those of the config file of `venn tables`. */
export function createConnections(
  { catalogs, catalogConfig }: Settings,
  configuredCatalogs?: Settings['catalogs'],
): Connections {
  return new Connections(async () => ({
    ...configuredCatalogs,
    ...(catalogConfig === undefined ? {} : await readCatalogConfig(catalogConfig)),
    ...catalogs,
  }))
}

export function createInputManager(settings: Settings, connections?: Connections): InputManager {
  return new InputManager(settings.tmpdir, settings, connections)
}

async function stopEngine(slot: EngineSlot): Promise<void> {
  const { engine } = slot
  slot.engine = undefined
  await engine?.stop()
}

export class Session implements AsyncDisposable {
  private readonly exclusive: EngineSlot = {}
  private readonly lanes: EngineSlot[]
  private readonly lanePermits: Semaphore
  private readonly initialBytes = process.memoryUsage.rss()
  /** What earlier runs have left outside the engines: results, compiled code and the allocator's free lists. */
  private retainedBytes = 0
  private pendingRelease = Promise.resolve()

  constructor(
    private readonly tuning: Tuning = {},
    private readonly options: SessionOptions = {},
  ) {
    validateTuning(tuning)
    this.lanes = Array.from({ length: options.laneCount ?? 1 }, () => ({}))
    this.lanePermits = new Semaphore(this.lanes.length)
  }

  /** Runs `work` alone, after all earlier runs. When it settles, its requests are aborted and its files closed. */
  async run<Result extends ResultWithMessages>(settings: Settings, work: RunWork<Result>): Promise<Result> {
    await using connections = createConnections(settings)
    await using inputs = createInputManager(settings, connections)
    return await this.runExclusively(settings, inputs, work)
  }

  /** Runs `work` in a lane. If the inputs prove too large for one, runs it again, alone. The caller closes `inputs`. */
  async runSideBySide<Result extends ResultWithMessages>(
    settings: Settings,
    inputs: InputManager,
    work: RunWork<Result>,
  ): Promise<Result> {
    const { lanes, lanePermits } = this
    if (this.hasGrown(settings, MAX_GROWTH_FRACTIONS.lanes))
      await lanePermits.withPermits(lanes.length, () => this.releaseEngines(lanes))
    try {
      if (lanes.length > 1) return await this.runInLane(settings, inputs, work)
    } catch (error) {
      if (!(error instanceof LaneOverflowError)) throw error
    }
    return this.runExclusively(settings, inputs, work)
  }

  /** Sets whether the workers of an exclusive run keep the process alive. */
  setReferenced(isReferenced: boolean): void {
    this.exclusive.engine?.workers.setReferenced(isReferenced)
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.lanePermits.withPermits(this.lanes.length, () => this.releaseEngines([this.exclusive, ...this.lanes]))
  }

  /** How much the process has grown since the session began. */
  private measureGrowth(): number {
    return Math.max(process.memoryUsage.rss() - this.initialBytes, 0)
  }

  /** Returns `--memory` without what earlier runs retain, but at least half of it. */
  private getAvailableBytes({ memory }: Settings): number {
    return Math.max(memory - this.retainedBytes, memory / 2)
  }

  private hasGrown(settings: Settings, fraction: number): boolean {
    return this.measureGrowth() - this.retainedBytes > fraction * this.getAvailableBytes(settings)
  }

  /** Settles once the memory of these engines, and of all that were stopped before, is free. */
  private releaseEngines(slots: readonly EngineSlot[]): Promise<void> {
    if (slots.some(({ engine }) => engine)) {
      this.pendingRelease = Promise.all([this.pendingRelease, ...slots.map(stopEngine)]).then(async () => {
        const isWorthCollecting = this.measureGrowth() - this.retainedBytes >= MIN_COLLECTED_BYTES
        if (isWorthCollecting && !this.options.isSingleUse) await collectReleasedKernels()
        this.retainedBytes = this.measureGrowth()
      })
    }
    return this.pendingRelease
  }

  private runExclusively<Result extends ResultWithMessages>(
    settings: Settings,
    inputs: InputManager,
    work: RunWork<Result>,
  ): Promise<Result> {
    const { exclusive, lanes, tuning, options } = this
    return this.lanePermits.withPermits(lanes.length, async () => {
      settings.signal?.throwIfAborted()
      // What an engine has written stays resident, and this run may divide `--memory` in another way.
      const isReusable =
        exclusive.engine?.workers.hasTerminatedWorkers === false &&
        !this.hasGrown(settings, MAX_GROWTH_FRACTIONS.exclusive)
      await this.releaseEngines(isReusable ? lanes : [exclusive, ...lanes])
      exclusive.engine ??= new Engine(settings, tuning, options.isSingleUse ? 'single-use' : 'reused')
      return exclusive.engine.run({ ...settings, memory: this.getAvailableBytes(settings) }, inputs, work)
    })
  }

  private runInLane<Result extends ResultWithMessages>(
    settings: Settings,
    inputs: InputManager,
    work: RunWork<Result>,
  ): Promise<Result> {
    const { exclusive, lanes, tuning } = this
    return this.lanePermits.withPermits(1, async () => {
      settings.signal?.throwIfAborted()
      const lane = lanes.find(({ isBusy }) => !isBusy) as EngineSlot
      lane.isBusy = true
      try {
        await this.releaseEngines(lane.engine?.workers.hasTerminatedWorkers ? [exclusive, lane] : [exclusive])
        const laneSettings = { ...settings, ...getLaneLimits(this.getAvailableBytes(settings), lanes.length) }
        lane.engine ??= new Engine(laneSettings, tuning, 'lane')
        // The first lane's thread is the main one.
        if (lane !== lanes[0]) lane.engine.workers.startWorkers(1)
        return await lane.engine.run(laneSettings, inputs, work)
      } finally {
        lane.isBusy = false
      }
    })
  }
}

/** Runs `command` in a session of its own. */
export async function withSession<Result>(
  command: (session: Session) => Promise<Result>,
  tuning?: Tuning,
): Promise<Result> {
  await using session = new Session(tuning, { isSingleUse: true })
  return await command(session)
}
