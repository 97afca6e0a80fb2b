// Scans both sides into records and joins them. The pass owns three regions: one for the row cache, one for the
// records, which is released after the join, and one for the join's output.

import { mapSides, SIDES, type Side, type Sides } from '../api/sides.ts'
import { PAIR_BYTES, UNMATCHED_BYTES } from '../kernel/assembly/constants.ts'
import type { Plan } from '../plan/plan.ts'
import type { MemoryRegion, RegionLease } from '../runtime/memory-region.ts'
import { mergeBuffers, type PartitionedBuffer, type PartitionScheme } from '../runtime/partitioned-buffer.ts'
import type { AttemptOutcome, CompletedScan, QueryContext, QuerySettings } from './context.ts'
import { describeDuplicateKeys } from './duplicates.ts'
import type { JoinInput } from './hash-table.ts'
import { type DuplicatePolicy, eliminateIdenticalRowsJob, type JoinResult, joinJob } from './join.ts'
import { createHashScheme, createRowIdScheme } from './records.ts'
import { createRowCache, fillBloomFilterJob, isCostlyToReread, type RowCache } from './rows/early-materialization.ts'
import type { RowLayout } from './rows/row-collection.ts'
import { mergeScans, type RecordOptions, type ScannedSide, scanJob } from './scan.ts'
import { type SkippingOptions, type SkippingResult, scanAlignedRowGroups } from './shared-chunks/skipping.ts'
import { getSampleSizes, type SideSurvey, surveySide } from './survey.ts'

/** The fraction of the join's progress that eliminating identical rows takes. */
const ELIMINATION_PROGRESS_FRACTION = 0.8

export interface FirstPassOptions {
  readonly hasDigests?: boolean
  readonly hasSurveys?: boolean
  /** The layout of changed rows in the second pass, if there is one. It allows early materialization. */
  readonly changedRowLayout?: RowLayout
  /** Allows skipping the column chunks that both sides share. */
  readonly skipping?: SkippingOptions
}

/** Which rows the join stores for a later pass. */
export interface JoinOutputs extends Partial<Sides<boolean>> {
  readonly pairs?: boolean
}

/** Whole rows are matched first if there is no key, or with `--on-dup match`. */
export function isKeyedByRow({ key, onDup }: Pick<QuerySettings, 'key' | 'onDup'>): boolean {
  return key.length === 0 || onDup === 'match'
}

function getDuplicatePolicy({ key, onDup }: QuerySettings): DuplicatePolicy {
  return key.length === 0 ? 'multiset' : ({ error: 'unique', warn: 'first', match: 'remainder' } as const)[onDup]
}

export class FirstPass implements Disposable {
  readonly cache?: RowCache
  /** Set once the left side is scanned, if skipping was tried. */
  aligned?: SkippingResult
  /** With `hasSurveys`, each is set once its side is scanned. */
  readonly surveys: Partial<Record<Side, SideSurvey>> = {}
  private readonly leases = new DisposableStack()
  private readonly recordLease: RegionLease
  private readonly scheme: PartitionScheme
  private readonly recordOptions: Omit<RecordOptions, 'side'>

  constructor(
    private readonly context: QueryContext,
    plan: Plan,
    private readonly options: FirstPassOptions = {},
  ) {
    const { tables, settings, tuning, memory, recordedLeft } = context
    const leftRowCount = recordedLeft?.rowCount ?? tables.left.estimatedRowCount
    this.scheme = createHashScheme(Math.max(leftRowCount, tables.right.estimatedRowCount))
    const keyHashBits = plan.seeds.secondary === 0 ? tuning.keyHashBits : undefined
    this.recordOptions = { plan, oneWayKey: settings.oneWayKey, keyHashBits }
    const isCacheUseful =
      tuning.hasEarlyMaterialization ??
      (context.workers.config.hasPageCache && !tables.right.hasRandomAccess && isCostlyToReread(plan))
    if (options.changedRowLayout && isCacheUseful) {
      const lease = this.leases.use(memory.acquireRegion())
      this.cache = createRowCache(lease.region, options.changedRowLayout, this.scheme, tables)
      lease.shrinkToFit()
    }
    this.recordLease = this.leases.use(memory.acquireRegion())
  }

  /** The region of the records, for jobs that derive further records from them before `joinSides`. */
  get recordRegion(): MemoryRegion {
    return this.recordLease.region
  }

  async scanSide(side: Side): Promise<ScannedSide> {
    const { context, scheme, recordOptions, recordRegion: region } = this
    const { skipping } = this.options
    if (side === 'left' && context.recordedLeft) {
      const { rowCount } = context.recordedLeft
      const records = await context.recordedLeft.loadRecords(context, scheme, region)
      const observedFlags = recordOptions.plan.columns.map(() => 0)
      return { rowCount, skippedRowCount: 0, isSchemaIncomplete: false, observedFlags, records }
    }
    if (side === 'left' && skipping)
      this.aligned = await scanAlignedRowGroups(
        context,
        { ...recordOptions, scheme, hasSums: this.options.hasSurveys },
        skipping,
        region,
      )
    const scanned = await this.scanRemainingSplits(side)
    const { aligned } = this
    const merged = aligned ? mergeScans([scanned, aligned.sides[side]]) : scanned
    if (this.options.hasSurveys)
      this.surveys[side] = await surveySide(context, recordOptions.plan, side, merged, aligned)
    return aligned ? { ...merged, records: mergeBuffers([merged.records, aligned.unchangedRecords]) } : merged
  }

  /** Joins the records, and releases them. */
  async joinSides(
    { sides, planInputs }: CompletedScan<ScannedSide>,
    outputs: JoinOutputs = {},
  ): Promise<AttemptOutcome<JoinResult>> {
    const { context, recordLease } = this
    const { workers, tables, settings, recordedLeft } = context
    const policy = getDuplicatePolicy(settings)
    const startFraction = policy === 'remainder' ? ELIMINATION_PROGRESS_FRACTION : 0
    let input: JoinInput = {
      ...mapSides((side) => sides[side].records),
      lacksLeftSecondaryKeys: recordedLeft && !recordedLeft.isPlaceholder,
    }
    if (policy === 'remainder') {
      const onProgress = context.trackProgress('join', 0, startFraction)
      input = {
        ...input,
        ...(await workers.runJob(eliminateIdenticalRowsJob, input, { region: recordLease.region, onProgress })),
      }
    }
    const params = {
      input,
      policy,
      limit: settings.limit,
      unmatchedLimit: Math.max(
        settings.limit,
        this.options.hasSurveys ? getSampleSizes(this.recordOptions.plan).stratum : 0,
      ),
      pairScheme: outputs.pairs ? createRowIdScheme(tables.right.splitCount, PAIR_BYTES) : undefined,
      unmatchedSchemes: mapSides((side) =>
        outputs[side] ? createRowIdScheme(tables[side].splitCount, UNMATCHED_BYTES) : undefined,
      ),
    }
    recordLease.shrinkToFit()
    const outputLease = this.leases.use(context.memory.acquireRegion())
    const onProgress = context.trackProgress('join', startFraction)
    const result = await workers.runJob(joinJob, params, { region: outputLease.region, onProgress })
    outputLease.shrinkToFit()
    recordLease[Symbol.dispose]()
    if (SIDES.every((side) => result.duplicateKeys[side].count === 0))
      return { kind: 'done', result: { ...result, omittedColumns: this.aligned?.omittedColumns } }
    const error = await describeDuplicateKeys(context, this.recordOptions, result.duplicateKeys)
    return error ? { kind: 'duplicateKeys', error } : { kind: 'hashCollision', planInputs }
  }

  /** Scans the splits that are not aligned. */
  private async scanRemainingSplits(side: Side): Promise<ScannedSide<PartitionedBuffer>> {
    const { context, scheme, cache, recordRegion: region } = this
    const { workers, settings, tables } = context
    const { splitCount, estimatedRowCount } = tables[side]
    const alignedSplits = mapSides((name) => new Set(this.aligned?.omittedColumns[name].keys()))
    const params = {
      ...this.recordOptions,
      side,
      splitCount,
      scheme,
      skippedSplits: alignedSplits[side],
      isKeyedByRow: isKeyedByRow(settings),
      hasDigests: this.options.hasDigests,
      hasSums: this.options.hasSurveys,
      cache: side === 'right' ? cache : undefined,
    }
    const onProgress = context.trackProgress(
      side,
      side === 'left' ? this.aligned?.progressFraction : 0,
      1,
      estimatedRowCount,
    )
    const scanned = await workers.runJob(scanJob, params, { region, onProgress })
    if (side === 'left' && cache && alignedSplits.right.size < tables.right.splitCount)
      await workers.runJob(fillBloomFilterJob, { cache, records: scanned.records })
    return scanned
  }

  [Symbol.dispose](): void {
    this.leases.dispose()
  }
}
