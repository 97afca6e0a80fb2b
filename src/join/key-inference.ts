// Without `--key`, the key is the first candidate column that is unique on both sides. A sample can only eliminate
// candidates. The run itself tests the first remaining one, and if that fails, one more pass tests all the others.

import { quoteString } from '../api/format.ts'
import { mapSides, SIDES } from '../api/sides.ts'
import { ParseType } from '../kernel/assembly/constants.ts'
import { ColumnSelector } from '../plan/column-selection.ts'
import { RowFilter } from '../plan/filter/row-filter.ts'
import { HASH_BYTES } from '../plan/hash/cell-hasher.ts'
import { RowHasher } from '../plan/hash/row-hasher.ts'
import { createPlan, mergeObservedFlags, type Plan, type SelectedColumns } from '../plan/plan.ts'
import { createToleranceError } from '../plan/tolerance.ts'
import type { Job } from '../runtime/job.ts'
import { getPartitionCount, type PartitionedBuffer, PartitionWriter } from '../runtime/partitioned-buffer.ts'
import { getSplitIndex } from '../table/row-id.ts'
import { gatherValues } from '../table/selection.ts'
import { getReader } from '../table/table.ts'
import type { Attempt, QueryContext } from './context.ts'
import { type JoinEntry, type JoinInput, joinPartitions } from './hash-table.ts'
import { samplePlanInputs } from './plan-inputs.ts'
import { createHashScheme } from './records.ts'
import { appendRecords, type ScannedSide, type ScanParams, scanJob, selectHashedRows } from './scan.ts'

const SAMPLE_ROW_COUNT = 8192
const NO_KEY_REASON = 'no id-like or first column can be the key'

/** Returns a keyless context that compares only the columns in `names`. */
function narrowContext(context: QueryContext, names: readonly string[]): [QueryContext, SelectedColumns] {
  const comparison = { ...context.settings.comparison, columns: names, tolerances: [] }
  const settings = { ...context.settings, comparison, keyless: true, summary: true, by: [], explainAll: false }
  return [{ ...context, settings }, new ColumnSelector(context.tables, settings).selectColumns()]
}

/** Returns the names of the columns that have a duplicate value in the first rows of a side. */
async function findSampleDuplicates(context: QueryContext, columns: SelectedColumns): Promise<string[]> {
  const { arena, tables } = context
  await context.downloadColumns(columns.shared, 1)
  const plan = createPlan(samplePlanInputs(context, columns))
  const names: string[] = []
  for (const side of SIDES.filter((name) => tables[name].splitCount > 0)) {
    // The types are provisional: `1` and `1.0` are distinct if the column is later inferred as text.
    const textColumns = plan.columns.map((plannedColumn) => ({
      ...plannedColumn,
      [side]: { ...plannedColumn[side], parseType: ParseType.Text, emptyIsNull: false },
    }))
    const hasher = new RowHasher(arena, { ...plan, columns: textColumns }, side)
    const batch = getReader(context, side).openSplit(0).readAll()
    arena.withScope(() => {
      const selection = new RowFilter(arena, plan, side).selectRows(batch)
      const count = Math.min(selection?.count ?? batch.rowCount, SAMPLE_ROW_COUNT)
      for (const [column, { name }] of plan.columns.entries()) {
        const sortedHashes = arena.withScope(() => {
          const hashes = hasher.hashColumn(batch, column)
          const start =
            (selection ? gatherValues(arena, hashes, HASH_BYTES, selection.rows, count) : hashes) / HASH_BYTES
          return arena.kernel.u64.slice(start, start + count).sort()
        })
        if (sortedHashes.some((hash, row) => hash === sortedHashes[row + 1])) names.push(name)
      }
    })
  }
  return names
}

/** Every cell becomes a record whose row id has its column's index in place of the split's. */
export const scanCandidatesJob: Job<ScanParams, ScannedSide<PartitionedBuffer>> = {
  name: 'scanCandidates',
  countTasks: ({ splitCount }) => splitCount,
  runTasks(context, params, splitIndices) {
    const { arena } = context
    const { plan, side } = params
    const hashers = plan.columns.map(
      (plannedColumn) => new RowHasher(arena, { ...plan, columns: [{ ...plannedColumn, role: 'key' }] }, side),
    )
    const filter = new RowFilter(arena, plan, side)
    const writer = new PartitionWriter(context, params.scheme)
    const columnWord = arena.alloc(HASH_BYTES)
    let isSchemaIncomplete = false
    for (const splitIndex of splitIndices) {
      const batch = getReader(context, side).openSplit(splitIndex).readAll()
      isSchemaIncomplete = Boolean(batch.undiscoveredColumns?.length)
      if (isSchemaIncomplete) break
      arena.withScope(() => {
        const selection = filter.selectRows(batch)
        const zeroIndices = arena.allocZeroed(batch.rowCount * 4)
        for (const [column, hasher] of hashers.entries()) {
          if (plan.columns[column].role === 'filter') continue
          arena.withScope(() => {
            const hashes = hasher.hashKeys(batch)
            // NULL hashes to 0 under every salt, so the column index is added to distinguish the NULLs of two columns.
            arena.kernel.writeUint53(columnWord, column)
            arena.kernel.call.addDictionaryHashes(columnWord, zeroIndices, batch.rowCount, hashes.keys)
            appendRecords(arena, params, selectHashedRows(arena, column, batch, hashes, selection), writer)
          })
        }
      })
    }
    const observedFlags = mergeObservedFlags([hashers.map((hasher) => hasher.observedFlags[0]), filter.observedFlags])
    return { rowCount: 0, skippedRowCount: 0, isSchemaIncomplete, observedFlags, records: writer.finishBuffer() }
  },
  mergeResults: scanJob.mergeResults,
}

/** Returns the indices in the plan of the columns that have a duplicate value on a side. */
export const findNonUniqueColumnsJob: Job<JoinInput, number[]> = {
  name: 'findNonUniqueColumns',
  countTasks: ({ right }) => getPartitionCount(right),
  runTasks(context, input, partitions) {
    const columns = new Set<number>()
    const visitEntry = (entry: JoinEntry): void => {
      for (const side of SIDES) if (entry.getRowCount(side) > 1) columns.add(getSplitIndex(entry.getRowId(side)))
    }
    joinPartitions(context, input, partitions, { visitEntry })
    return [...columns]
  },
  mergeResults: (partials) => partials.flat(),
}

/** Tests all columns of `plan` for uniqueness in one pass. Its result names those that have duplicates. */
export function createUniquenessAttempt(context: QueryContext, plan: Plan): Attempt<ScannedSide, string[]> {
  const { workers, tables } = context
  const lease = context.memory.acquireRegion()
  const scheme = createHashScheme(
    Math.max(...SIDES.map((side) => tables[side].estimatedRowCount)) * plan.columns.length,
  )
  return {
    scanSide: (side) =>
      workers.runJob(
        scanCandidatesJob,
        { plan, side, scheme, splitCount: tables[side].splitCount },
        { region: lease.region, onProgress: context.trackProgress(side) },
      ),
    async finishAttempt({ sides }) {
      const columns = await workers.runJob(
        findNonUniqueColumnsJob,
        mapSides((side) => sides[side].records),
      )
      return { kind: 'done', result: columns.map((column) => plan.columns[column].name) }
    },
    [Symbol.dispose]: () => lease[Symbol.dispose](),
  }
}

/** A cursor over the key candidates. Past the last one, whole rows are compared. */
export class KeyInference {
  private index = -1
  private hasTestedAll = false

  private constructor(
    private readonly context: QueryContext,
    private readonly candidates: readonly string[],
    private readonly nonUniqueNames: Set<string>,
  ) {
    this.advanceCandidate()
  }

  static async create(context: QueryContext): Promise<KeyInference> {
    const { keyCandidates } = new ColumnSelector(context.tables, context.settings)
    const nonUniqueNames =
      keyCandidates.length > 0 ? await findSampleDuplicates(...narrowContext(context, keyCandidates)) : []
    return new KeyInference(context, keyCandidates, new Set(nonUniqueNames))
  }

  applyKey<Context extends QueryContext>(context: Context): Context {
    const name = this.candidates.at(this.index)
    if (name === undefined && context.settings.comparison.tolerances.length > 0)
      throw createToleranceError(
        `without --key, since ${NO_KEY_REASON} and so no rows are paired${this.formatNonUniqueNames()}`,
      )
    const choice = name === undefined ? { keyless: true } : { key: [name], isKeyInferred: true }
    return { ...context, settings: { ...context.settings, ...choice, onDup: 'error' } }
  }

  /** Advances past the current candidate. The first call tests all remaining candidates with `findDuplicates`. */
  async rejectKey(
    hasDuplicates: boolean,
    findDuplicates: (context: QueryContext, columns: SelectedColumns) => Promise<string[]>,
  ): Promise<void> {
    const { candidates, nonUniqueNames } = this
    if (hasDuplicates) nonUniqueNames.add(candidates[this.index])
    const untestedNames = candidates.slice(this.index + 1).filter((name) => !nonUniqueNames.has(name))
    if (!this.hasTestedAll && untestedNames.length > 0)
      for (const name of await findDuplicates(...narrowContext(this.context, untestedNames))) nonUniqueNames.add(name)
    this.hasTestedAll = true
    this.advanceCandidate()
  }

  formatNotice(): string {
    const name = this.candidates.at(this.index)
    const choice =
      name === undefined
        ? `and ${NO_KEY_REASON}, so whole rows are compared`
        : `so the key is ${quoteString(name)}, which is unique`
    return `no --key was given, ${choice}${this.formatNonUniqueNames()}`
  }

  private advanceCandidate(): void {
    do this.index++
    while (this.nonUniqueNames.has(this.candidates[this.index]))
  }

  private formatNonUniqueNames(): string {
    const names = this.candidates
      .slice(0, this.index)
      .filter((name) => this.nonUniqueNames.has(name))
      .map(quoteString)
    return names.length === 0 ? '' : `; ${names.join(', ')} ${names.length === 1 ? 'has' : 'have'} duplicates`
  }
}
