// The scan of `venn stats`.

import { MB } from '../../api/limits.ts'
import type { Side } from '../../api/sides.ts'
import { mergeScanTotals, type ScanTotals } from '../../join/context.ts'
import { ParseType } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import {
  BOOLEAN_PARSE_TYPES,
  createCellRule,
  dependsOnObservedFlags,
  isParsedAsJson,
  PARSE_TYPE_BY_KIND,
} from '../../plan/cell-rule.ts'
import { hashText } from '../../plan/filter/operand.ts'
import { RowFilter } from '../../plan/filter/row-filter.ts'
import { type CellHasher, HASH_BYTES } from '../../plan/hash/cell-hasher.ts'
import type { SelectionVector } from '../../plan/hash/row-hasher.ts'
import { DEFAULT_SALT } from '../../plan/hash/scalars.ts'
import { type ColumnRule, mergeObservedFlags, type Plan } from '../../plan/plan.ts'
import { getProfileBytes, readProfile } from '../../plan/profile/bins.ts'
import { DistinctCounter } from '../../plan/profile/distinct.ts'
import {
  type ColumnProfile,
  mergeNumericSummaries,
  mergeProfiles,
  mergeWideNumbers,
  type NumericSummary,
} from '../../plan/profile/profile.ts'
import { createProfileHasher, profileCells } from '../../plan/profile/profile-cells.ts'
import type { Job, WorkerContext } from '../../runtime/job.ts'
import type { Batch } from '../../table/batch.ts'
import { isJsonValue, isNested, TEXT } from '../../table/schema.ts'
import { gatherValues } from '../../table/selection.ts'
import { getReader } from '../../table/table.ts'

const MAX_EXACT_DISTINCT_COUNT = 16_384
const TOTAL_DISTINCT_SAMPLE_BYTES = 24 * MB
/** The number of rows that the kernel's sums of 32-bit limbs can accumulate without overflow. */
const ROWS_PER_DRAIN = 2 ** 29

export interface ProfiledSide extends ScanTotals {
  /** Indexed like the plan's columns. */
  readonly profiles: readonly ColumnProfile[]
}

class ColumnProfiler {
  readonly hasher: CellHasher
  private readonly hasBins: boolean
  private readonly address: Address
  private readonly distinctCounter?: DistinctCounter
  private readonly booleanHashes?: readonly bigint[]
  private counts = { nullCount: 0, trueCount: 0, falseCount: 0 }
  private wideNumberSummary?: NumericSummary
  private drainedProfile?: ColumnProfile

  constructor(
    private readonly context: WorkerContext,
    private readonly rule: ColumnRule,
    maxDistinctCount: number,
  ) {
    const { arena } = context
    const { type, parseType } = rule
    const isJson = isJsonValue(type) || isParsedAsJson(rule)
    this.hasher = createProfileHasher(arena, rule)
    this.hasBins = isJson || parseType === ParseType.Number || PARSE_TYPE_BY_KIND[type.kind] === ParseType.Number
    this.address = arena.allocZeroed(getProfileBytes(this.hasBins))
    const isBoolean = BOOLEAN_PARSE_TYPES.includes(parseType)
    if (parseType !== ParseType.Number && !isBoolean)
      this.distinctCounter = new DistinctCounter(arena, maxDistinctCount)
    const booleanRule = { ...createCellRule(TEXT, TEXT), parseType: ParseType.Boolean }
    if (isBoolean || isJson) this.booleanHashes = ['true', 'false'].map((text) => hashText(arena, booleanRule, text))
  }

  addBatch(batch: Batch, selection?: SelectionVector): void {
    const { arena } = this.context
    const { call } = arena.kernel
    const rowCount = selection?.count ?? batch.rowCount
    const hashes = this.hashAndProfile(batch, selection)
    this.counts.nullCount += call.countEqualHashes(hashes, rowCount, 0n)
    if (this.booleanHashes) {
      this.counts.trueCount += call.countEqualHashes(hashes, rowCount, this.booleanHashes[0])
      this.counts.falseCount += call.countEqualHashes(hashes, rowCount, this.booleanHashes[1])
    }
    this.distinctCounter?.addHashes(hashes, rowCount)
    this.wideNumberSummary = mergeWideNumbers(arena.kernel, this.wideNumberSummary)
  }

  /** Resets the kernel's accumulators, and returns the profile of all rows added so far. */
  drain(): ColumnProfile {
    const { kernel } = this.context.arena
    const kernelProfile = readProfile(kernel, this.address, this.hasBins)
    const profile = {
      ...kernelProfile,
      ...this.counts,
      numbers: mergeNumericSummaries(kernelProfile.numbers, this.wideNumberSummary),
      distinct: this.distinctCounter?.getSample(),
    }
    kernel.call.fillZeros(this.address, getProfileBytes(this.hasBins))
    this.counts = { nullCount: 0, trueCount: 0, falseCount: 0 }
    this.wideNumberSummary = undefined
    this.drainedProfile = this.drainedProfile ? mergeProfiles(this.drainedProfile, profile) : profile
    return this.drainedProfile
  }

  private hashAndProfile(batch: Batch, selection?: SelectionVector): Address {
    const { arena } = this.context
    const { hasher, rule } = this
    // Type inference also observes the rows that are not in `selection`.
    const allHashes =
      isNested(rule.type) || (selection && dependsOnObservedFlags(rule)) ? hasher.hashColumn(batch, DEFAULT_SALT) : 0
    if (isNested(rule.type))
      return selection ? gatherValues(arena, allHashes, HASH_BYTES, selection.rows, selection.count) : allHashes
    return profileCells(this.context, hasher, this.address, batch, selection)
  }
}

export const profileJob: Job<{ plan: Plan; side: Side; splitCount: number }, ProfiledSide> = {
  name: 'profile',
  countTasks: ({ splitCount }) => splitCount,
  runTasks(context, { plan, side }, splitIndices) {
    const { arena } = context
    const filter = new RowFilter(arena, plan, side)
    const maxDistinctCount = Math.min(
      2 ** Math.floor(Math.log2(TOTAL_DISTINCT_SAMPLE_BYTES / 16 / plan.columns.length)),
      MAX_EXACT_DISTINCT_COUNT,
    )
    const profilers = plan.columns.map((column) => new ColumnProfiler(context, column[side], maxDistinctCount))
    const activeProfilers = profilers.filter((_, column) => plan.columns[column].role !== 'filter')
    const totals = { rowCount: 0, skippedRowCount: 0, isSchemaIncomplete: false }
    for (const splitIndex of splitIndices) {
      const batch = getReader(context, side).openSplit(splitIndex).readAll()
      totals.isSchemaIncomplete = Boolean(batch.undiscoveredColumns?.length)
      if (totals.isSchemaIncomplete) break
      totals.skippedRowCount += batch.skippedRowCount ?? 0
      arena.withScope(() => {
        const selection = filter.selectRows(batch)
        const drainCount = Math.floor(totals.rowCount / ROWS_PER_DRAIN)
        totals.rowCount += selection?.count ?? batch.rowCount
        for (const profiler of activeProfilers) arena.withScope(() => profiler.addBatch(batch, selection))
        if (drainCount < Math.floor(totals.rowCount / ROWS_PER_DRAIN))
          for (const profiler of activeProfilers) profiler.drain()
      })
    }
    const observedFlags = mergeObservedFlags([
      profilers.map(({ hasher }) => hasher.observedFlags),
      filter.observedFlags,
    ])
    return { ...totals, observedFlags, profiles: profilers.map((profiler) => profiler.drain()) }
  },
  mergeResults: (partials, { plan }) => ({
    ...mergeScanTotals(partials),
    profiles: plan.columns.map((_, column) => partials.map(({ profiles }) => profiles[column]).reduce(mergeProfiles)),
  }),
}
