// Counts exactly the rows that predicates match, with the evaluator that `--where` uses.
import { listPartitionSplits } from '../../join/records.ts'
import { type FetchedRows, type FetchRequest, fetchRows, requestUnmatchedRows } from '../../join/rows/fetch-rows.ts'
import { gatherSlots } from '../../join/rows/row-collection.ts'
import { MEMBER_GROUP_HASH } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { ConditionEvaluator } from '../../plan/filter/condition-evaluator.ts'
import { createConditionEvaluator, RowFilter } from '../../plan/filter/row-filter.ts'
import type { Plan, PlannedCondition } from '../../plan/plan.ts'
import type { Job, WorkerContext } from '../../runtime/job.ts'
import { getPartitionCount } from '../../runtime/partitioned-buffer.ts'
import type { Batch } from '../../table/batch.ts'
import { getReader } from '../../table/table.ts'
import { type DifferingRows, UNMATCHED } from './sample.ts'

/** What one condition allocates for a row at a time: hashes, approximations and digits. */
const EVALUATION_BYTES_PER_ROW = 32

export interface CountedPredicate {
  /** The label of the rows that it should match. */
  readonly label: number
  /** Up to three indices in `CountParams.conditions`. */
  readonly conditionIndices: readonly number[]
}

interface CountParams extends DifferingRows {
  readonly plan: Plan
  readonly splitCount: number
  readonly conditions: readonly PlannedCondition[]
  readonly predicates: readonly CountedPredicate[]
}

/** For each predicate: how many rows with its label it matches, and how many of the whole side. */
type MatchCounts = readonly { rows: number; matching_rows: number }[]

/** A batch, with the exclusion flags of each condition. */
interface EvaluatedBatch {
  readonly rowCount: number
  readonly flags: readonly Address[]
}

class MatchCounter {
  readonly counts: MatchCounts
  private readonly evaluators: readonly ConditionEvaluator[]
  private readonly filter: RowFilter
  private readonly countedSplits = new Set<number>()
  private readonly requests: FetchRequest[] = []

  constructor(
    private readonly context: WorkerContext,
    private readonly params: CountParams,
  ) {
    const { arena } = context
    const { plan, side, conditions, predicates, members, unmatchedRows } = params
    this.counts = predicates.map(() => ({ rows: 0, matching_rows: 0 }))
    this.evaluators = conditions.map((condition) => createConditionEvaluator(arena, plan, side, condition))
    this.filter = new RowFilter(arena, plan, side)
    const scratchBytes = EVALUATION_BYTES_PER_ROW + conditions.length
    if (members && predicates.some(({ label }) => label !== UNMATCHED))
      this.requests.push({
        buffer: members,
        scratchBytes: 0,
        isReadOnce: true,
        visit: (rows) => this.countMembers(rows),
      })
    if (predicates.some(({ label }) => label === UNMATCHED))
      this.requests.push(
        requestUnmatchedRows(arena, unmatchedRows, scratchBytes, (batch, copyCounts) =>
          this.countUnmatchedRows(batch, copyCounts),
        ),
      )
  }

  countPartition(partition: number): void {
    const { context } = this
    const { side, splitCount, unmatchedRows } = this.params
    fetchRows(context, side, this.requests, [partition])
    for (const splitIndex of listPartitionSplits(unmatchedRows.scheme, partition, splitCount)) {
      if (!this.countedSplits.has(splitIndex))
        context.arena.withScope(() =>
          this.countSplit(splitIndex, getReader(context, side).openSplit(splitIndex).readAll()),
        )
    }
  }

  /** Adds the whole split in `batch` to `matching_rows`, unless that has been done. */
  private countSplit(splitIndex: number, batch: Batch): EvaluatedBatch {
    const evaluated = this.evaluateConditions(batch)
    if (this.countedSplits.has(splitIndex)) return evaluated
    this.countedSplits.add(splitIndex)
    const excludedFlags = this.filter.selectRows(batch)?.excludedFlags
    for (const [index, count] of this.counts.entries())
      count.matching_rows += this.countMatches(index, evaluated, excludedFlags)
    return evaluated
  }

  /** Reads the whole split of the members, since that must be counted anyway. */
  private countMembers(rows: FetchedRows): void {
    const { arena } = this.context
    const { call } = arena.kernel
    const batch = rows.openSplit().readAll()
    const evaluated = this.countSplit(rows.splitIndex, batch)
    const rowIndices = batch.rowOffsets ? arena.alloc(4 * rows.rowCount) : rows.rowOffsets
    if (batch.rowOffsets) call.findRows(batch.rowOffsets, batch.rowCount, rows.rowOffsets, rows.rowCount, rowIndices)
    const [hashes] = gatherSlots(arena, rows, MEMBER_GROUP_HASH, 1)
    const excludedFlags = arena.alloc(batch.rowCount)
    arena.kernel.bytes.fill(1, excludedFlags, excludedFlags + batch.rowCount)
    for (const label of new Set(this.params.predicates.map((predicate) => predicate.label))) {
      if (label === UNMATCHED) continue
      call.includeGroupRows(hashes, rowIndices, rows.rowCount, this.params.groupHashes[label], excludedFlags)
      this.countLabeledRows(label, evaluated, excludedFlags, 1)
    }
  }

  private countUnmatchedRows(batch: Batch, copyCounts: readonly number[]): void {
    const { arena } = this.context
    const evaluated = this.evaluateConditions(batch)
    const excludedFlags = arena.alloc(batch.rowCount)
    for (const copyCount of new Set(copyCounts)) {
      arena.kernel.bytes.set(
        copyCounts.map((count) => Number(count !== copyCount)),
        excludedFlags,
      )
      this.countLabeledRows(UNMATCHED, evaluated, excludedFlags, copyCount)
    }
  }

  /** Decodes each column once. */
  private evaluateConditions(batch: Batch): EvaluatedBatch {
    const { arena } = this.context
    const { conditions } = this.params
    const flags = conditions.map(() => arena.allocZeroed(batch.rowCount))
    for (const indices of Map.groupBy(conditions.keys(), (index) => conditions[index].columnIndex).values()) {
      const cache = { approximations: new Map() }
      arena.withScope(() => {
        for (const index of indices) this.evaluators[index].markExcludedRows(batch, flags[index], cache)
      })
    }
    return { rowCount: batch.rowCount, flags }
  }

  private countMatches(predicateIndex: number, { rowCount, flags }: EvaluatedBatch, excludedFlags?: Address): number {
    const { conditionIndices } = this.params.predicates[predicateIndex]
    const [first, second = first, third = first] = conditionIndices.map((index) => flags[index])
    return this.context.arena.kernel.call.countIncludedRows(first, second, third, excludedFlags ?? first, rowCount)
  }

  /** Adds `weight` to the predicates for `label`, for each matching row that is not in `excludedFlags`. */
  private countLabeledRows(label: number, evaluated: EvaluatedBatch, excludedFlags: Address, weight: number): void {
    for (const [index, predicate] of this.params.predicates.entries())
      if (predicate.label === label)
        this.counts[index].rows += weight * this.countMatches(index, evaluated, excludedFlags)
  }
}

export const countMatchesJob: Job<CountParams, MatchCounts> = {
  name: 'countMatches',
  countTasks: ({ unmatchedRows }) => getPartitionCount(unmatchedRows),
  runTasks(context, params, partitions) {
    const counter = new MatchCounter(context, params)
    for (const partition of partitions) counter.countPartition(partition)
    return counter.counts
  },
  mergeResults: (partials) =>
    partials.reduce((totals, partial) =>
      totals.map(({ rows, matching_rows }, index) => ({
        rows: rows + partial[index].rows,
        matching_rows: matching_rows + partial[index].matching_rows,
      })),
    ),
}
