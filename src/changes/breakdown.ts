import { createUsageError } from '../api/errors.ts'
import { formatInteger, quoteString } from '../api/format.ts'
import type { Breakdown, Group } from '../api/results.ts'
import { mapSides, SIDES, type Side, type Sides } from '../api/sides.ts'
import type { QueryContext } from '../join/context.ts'
import { readPriority } from '../join/records.ts'
import { RowFilter } from '../plan/filter/row-filter.ts'
import { RowHasher } from '../plan/hash/row-hasher.ts'
import { hashStoredValues } from '../plan/hash/stored-values.ts'
import type { Plan } from '../plan/plan.ts'
import type { Job } from '../runtime/job.ts'
import type { Batch } from '../table/batch.ts'
import { formatColumn } from '../table/cell-text.ts'
import { getReader } from '../table/table.ts'
import { maskValue } from '../table/value-mask.ts'
import type { ChangeSink, SinkContext } from './sink.ts'

const MAX_GROUP_COUNT = 50_000

type GroupRowCounts = Omit<Group, 'value' | 'values' | 'rate'>

interface GroupState extends GroupRowCounts, Pick<Group, 'values'> {
  /** Identifies the last spellings that were compared with `values`. A row with the same ones is not formatted. */
  storedHash: number
}

/** By the top bits of the hash of the values. */
export type GroupCounts = Map<number, GroupState>

function assertGroupCount(plan: Plan, columns: readonly number[], groups: GroupCounts): void {
  if (groups.size <= MAX_GROUP_COUNT) return
  const names = columns.map((column) => quoteString(plan.columns[column].name)).join(', ')
  const [subject, fix] =
    columns.length === 1
      ? [`the column ${names} has more values`, 'choose a coarser column']
      : [`the columns ${names} have more combinations`, 'choose fewer or coarser columns']
  throw createUsageError(`${subject} than --by's limit of ${formatInteger(MAX_GROUP_COUNT)}`, fix)
}

/** Sorts NULL first. */
function compareValues(a: string | null, b: string | null): number {
  return a === b ? 0 : a === null || (b !== null && a < b) ? -1 : 1
}

/** The lesser of two texts of one value is reported, so the result is independent of row order. */
function chooseSpellings(a: Group['values'], b: Group['values']): Group['values'] {
  return a.map((value, index) => (compareValues(value, b[index]) <= 0 ? value : b[index]))
}

export class BreakdownSink implements ChangeSink<GroupCounts> {
  private readonly groups: GroupCounts = new Map()
  private readonly hashers: Sides<RowHasher>

  constructor(
    private readonly context: Pick<SinkContext, 'arena' | 'plan'>,
    private readonly params: { readonly columns: readonly number[] },
  ) {
    this.hashers = mapSides((side) => new RowHasher(context.arena, context.plan, side))
  }

  consumeUnmatchedRows(side: Side, batch: Batch, copyCounts: readonly number[]): void {
    this.countRows(side === 'left' ? 'removed' : 'added', side, batch, (row) => copyCounts[row])
  }

  consumeRightRows(batch: Batch): void {
    this.countRows('changed', 'right', batch, () => 1)
  }

  countRows(countName: keyof GroupRowCounts, side: Side, batch: Batch, getWeight: (row: number) => number): void {
    const { groups } = this
    const { arena, plan } = this.context
    const { kernel } = arena
    const { columns } = this.params
    const rules = columns.map((column) => plan.columns[column][side])
    const cellHashes = columns.map((column) => this.hashers[side].hashColumn(batch, column))
    const [hashes, storedHashes] = [
      cellHashes,
      rules.map(({ index, type }) => hashStoredValues(arena, batch, index, type)),
    ].map((arrays) => {
      const combined = arena.allocZeroed(8 * batch.rowCount)
      for (const words of arrays) kernel.call.combineHashes(words, batch.rowCount, combined)
      return combined
    })
    let texts: (string | null)[][] | undefined
    for (let row = 0; row < batch.rowCount; row++) {
      const weight = getWeight(row)
      if (weight === 0) continue
      const [hash, storedHash] = [readPriority(kernel, hashes + 8 * row), readPriority(kernel, storedHashes + 8 * row)]
      let group = groups.get(hash)
      if (group?.storedHash !== storedHash) {
        texts ??= rules.map(({ index, otherSideType }) => formatColumn(arena, batch, index, otherSideType))
        const values = texts.map((columnTexts, index) =>
          kernel.u64[cellHashes[index] / 8 + row] === 0n ? null : columnTexts[row],
        )
        group ??= { values, storedHash, left_rows: 0, right_rows: 0, added: 0, removed: 0, changed: 0 }
        group.values = chooseSpellings(group.values, values)
        group.storedHash = storedHash
        assertGroupCount(plan, columns, groups.set(hash, group))
      }
      group[countName] += weight
    }
  }

  finishPartial(): GroupCounts {
    return this.groups
  }
}

export const countGroupsJob: Job<
  { plan: Plan; columns: readonly number[]; side: Side; splitCount: number },
  GroupCounts,
  readonly GroupCounts[]
> = {
  name: 'countGroups',
  countTasks: ({ splitCount }) => splitCount,
  runTasks(context, { plan, columns, side }, splitIndices) {
    const { arena } = context
    const sink = new BreakdownSink({ arena, plan }, { columns })
    const filter = new RowFilter(arena, plan, side)
    for (const splitIndex of splitIndices) {
      arena.withScope(() => {
        const batch = getReader(context, side).openSplit(splitIndex).readAll()
        const selection = filter.selectRows(batch)
        sink.countRows(`${side}_rows`, side, batch, (row) =>
          selection ? 1 - arena.kernel.bytes[selection.excludedFlags + row] : 1,
        )
      })
    }
    return sink.finishPartial()
  },
  mergeResults: (partials) => partials,
}

function countDifferences({ added, removed, changed }: GroupRowCounts): number {
  return added + removed + changed
}

/** Counts all rows of both sides, and merges those counts with `sinkPartials`. */
export async function buildBreakdown(
  context: QueryContext,
  plan: Plan,
  columns: readonly number[],
  sinkPartials: readonly GroupCounts[],
): Promise<Breakdown> {
  const partials = [...sinkPartials]
  for (const [index, side] of SIDES.entries()) {
    const params = { plan, columns, side, splitCount: context.tables[side].splitCount }
    partials.push(
      ...(await context.workers.runJob(countGroupsJob, params, {
        onProgress: context.trackProgress('breakdown', index / 2, (index + 1) / 2),
      })),
    )
  }
  const merged: GroupCounts = new Map()
  for (const [hash, source] of partials.flatMap((partial) => [...partial])) {
    const target = merged.getOrInsert(hash, source)
    assertGroupCount(plan, columns, merged)
    if (target === source) continue
    for (const name of ['left_rows', 'right_rows', 'added', 'removed', 'changed'] as const) target[name] += source[name]
    target.values = chooseSpellings(target.values, source.values)
  }
  const names = columns.map((column) => plan.columns[column].name)
  const groups = [...merged.values()]
    .filter((group) => countDifferences(group) > 0)
    .map(({ storedHash: _, values: clearValues, ...counts }) => {
      const values = clearValues.map((value, index) => maskValue(plan.columns[columns[index]].mask, value))
      const value = values.length === 1 ? values[0] : JSON.stringify(values)
      return { value, values, ...counts, rate: countDifferences(counts) / (counts.right_rows + counts.removed) }
    })
    .sort((a, b) => countDifferences(b) - countDifferences(a) || compareValues(a.value, b.value))
  return { column: names.join(', '), columns: names, groups, unchanged_groups: merged.size - groups.length }
}
