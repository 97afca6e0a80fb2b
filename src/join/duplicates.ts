// Builds the error for duplicate keys, after reading the real keys to rule out a hash collision.

import { VennError } from '../api/errors.ts'
import { formatCount, formatInteger, quoteString } from '../api/format.ts'
import { compareAscending } from '../api/numbers.ts'
import { SIDES, type Side } from '../api/sides.ts'
import { RECORD_BYTES, RECORD_KEY_HASH, RECORD_TAG } from '../kernel/assembly/constants.ts'
import { RowFilter } from '../plan/filter/row-filter.ts'
import { RowHasher } from '../plan/hash/row-hasher.ts'
import { getColumnIndices, type Plan } from '../plan/plan.ts'
import type { Job } from '../runtime/job.ts'
import { getReader } from '../table/table.ts'
import type { QueryContext } from './context.ts'
import type { JoinResult } from './join.ts'
import { readRowId } from './records.ts'
import { type FetchedCells, fetchCells } from './rows/fetch-cells.ts'
import { type RecordOptions, selectHashedRows, writeRecords } from './scan.ts'

/** The maximum number of rows that the error lists for each key. */
const MAX_ROWS_PER_KEY = 3
const MAX_KEY_LENGTH = 80

interface FindKeysParams extends RecordOptions {
  readonly splitCount: number
  readonly keyHashes: readonly bigint[]
}

/** Returns the first row ids of each key hash. It reads only the key columns. */
export const findKeysJob: Job<FindKeysParams, number[][]> = {
  name: 'findKeys',
  countTasks: ({ splitCount }) => splitCount,
  runTasks(context, params, splitIndices) {
    const { arena } = context
    const { kernel } = arena
    const { plan, side, keyHashes } = params
    const hasher = new RowHasher(arena, plan, side)
    const filter = new RowFilter(arena, plan, side)
    const rowIds = keyHashes.map((): number[] => [])
    for (const splitIndex of splitIndices) {
      if (rowIds.every(({ length }) => length === MAX_ROWS_PER_KEY)) continue
      arena.withScope(() => {
        const batch = getReader(context, side).openSplit(splitIndex).readAll()
        const hashed = selectHashedRows(arena, splitIndex, batch, hasher.hashKeys(batch), filter.selectRows(batch))
        const records = arena.alloc(hashed.rowCount * RECORD_BYTES)
        writeRecords(arena, params, hashed, 0, hashed.rowCount, records)
        for (let record = records; record < records + hashed.rowCount * RECORD_BYTES; record += RECORD_BYTES) {
          const matches = rowIds[keyHashes.indexOf(kernel.u64[(record + RECORD_KEY_HASH) >>> 3])]
          if (matches?.length < MAX_ROWS_PER_KEY) matches.push(readRowId(kernel, record + RECORD_TAG))
        }
      })
    }
    return rowIds
  },
  mergeResults: (partials, { keyHashes }) =>
    keyHashes.map((_, index) =>
      partials
        .flatMap((rowIds) => rowIds[index])
        .sort(compareAscending)
        .slice(0, MAX_ROWS_PER_KEY),
    ),
}

function formatKeyValue(text: string | null): string {
  if (text === null) return 'NULL'
  return /^[\w.:-]{1,80}$/.test(text) ? text : quoteString(text.slice(0, MAX_KEY_LENGTH))
}

export function formatKey(plan: Plan, cells: FetchedCells, side: Side, rowId: number): string {
  return getColumnIndices(plan, 'key')
    .map((column) => `${plan.columns[column].name}=${formatKeyValue(cells.getAbridgedText(side, rowId, column))}`)
    .join(', ')
}

/** `examples` describes a few of the `keyCount` keys, each with its rows. */
export function createDuplicateKeyError(
  { tables, recordedLeft }: QueryContext,
  side: Side,
  keyCount: number,
  examples: readonly string[],
  suffix = '',
): VennError {
  const subject = recordedLeft?.isPlaceholder ? 'the input' : `the ${side} side`
  return new VennError({
    code: 'duplicate_keys',
    file: tables[side].name,
    cause: `${subject} has ${formatCount(keyCount, 'duplicate key')}${keyCount > examples.length ? ', such as' : ':'} ${examples.join('; ')}${suffix}`,
    fix: "add a column to --key, or go on with --on-dup match (pairs up a key's rows), --on-dup warn (keeps its first) or --keyless",
  })
}

/** Returns undefined if the rows of an example have different keys, whose hashes collided. */
export async function describeDuplicateKeys(
  context: QueryContext,
  options: Omit<RecordOptions, 'side'>,
  duplicateKeys: JoinResult['duplicateKeys'],
): Promise<VennError | undefined> {
  const { plan } = options
  const [side, otherSide] = SIDES.filter((name) => duplicateKeys[name].count > 0)
  const { count, examples } = duplicateKeys[side]
  const keyHashes = examples.map(({ keyHash }) => keyHash)
  const groups = await context.workers.runJob(findKeysJob, {
    ...options,
    side,
    splitCount: context.tables[side].splitCount,
    keyHashes,
  })

  // With salts that the join did not use, only equal keys have equal hashes.
  const columns = getColumnIndices(plan, 'key')
  const reseededPlan = { ...plan, seeds: { primary: plan.seeds.primary + 1, secondary: 0 } }
  using cells = await fetchCells(context, reseededPlan, { [side]: groups.flat().map((rowId) => ({ rowId, columns })) })
  if (groups.some((rowIds) => new Set(rowIds.map((rowId) => cells.getHashSum(side, rowId))).size > 1)) return undefined

  const positions = getReader(context, side).formatRowPositions(groups.flat())
  const descriptions = groups.map((rowIds, index) => {
    const omittedCount = examples[index].rowCount - rowIds.length
    const omittedSuffix = omittedCount > 0 ? ` and ${formatInteger(omittedCount)} more` : ''
    return `${formatKey(plan, cells, side, rowIds[0])} (${positions.splice(0, rowIds.length).join(', ')}${omittedSuffix})`
  })
  const suffix = otherSide ? `; the ${otherSide} side has ${formatInteger(duplicateKeys[otherSide].count)}` : ''
  return createDuplicateKeyError(context, side, count, descriptions, suffix)
}
