// `venn --against`: a diff whose left side is a baseline.

import { createInputError, createUsageError } from '../api/errors.ts'
import type { DiffOptions } from '../api/options.ts'
import type { BaselineResult, RowExample } from '../api/results.ts'
import { sortByKey } from '../changes/examples.ts'
import type { Input } from '../io/input.ts'
import { isCatalogUrl } from '../io/remote/url.ts'
import { validateSharedOptions } from '../io/remote-inputs.ts'
import { type Baseline, readBaseline } from '../join/baseline/file.ts'
import { parseDigest } from '../join/baseline/header.ts'
import { formatReadFlags, mergeStoredOptions, rejectTolerances } from '../join/baseline/options.ts'
import { chooseKeyForReading, toStoredDigest } from '../join/baseline/protection.ts'
import { createBaselineSide } from '../join/baseline/source.ts'
import type { Attempt, CompletedScan } from '../join/context.ts'
import { FirstPass } from '../join/first-pass.ts'
import type { JoinResult } from '../join/join.ts'
import { type CellRequest, fetchCells } from '../join/rows/fetch-cells.ts'
import { fetchRows, requestUnmatchedRows } from '../join/rows/fetch-rows.ts'
import { type ScannedSide, sumDigests } from '../join/scan.ts'
import { RECORD_BYTES } from '../kernel/assembly/constants.ts'
import { findUnverifiableColumnError } from '../plan/baseline-rule.ts'
import { RowHasher } from '../plan/hash/row-hasher.ts'
import { checkBaselineColumns, getColumnIndices, type Plan } from '../plan/plan.ts'
import type { RunContext } from '../runtime/context.ts'
import type { Job } from '../runtime/job.ts'
import { getPartitionCount, type PartitionedBuffer } from '../runtime/partitioned-buffer.ts'
import { InputResolver, trackDownload } from './input-resolver.ts'
import { type CommandContext, reportRunFacts, runQuery } from './query.ts'
import { buildDiffResult, resolveThresholds } from './result.ts'
import { diffTableSchemas } from './schema.ts'
import type { Session } from './session.ts'
import { parseSettings, rejectColumnBudgets } from './settings.ts'
import { evaluateThresholds } from './thresholds.ts'

/** Above this row count, examples omit their value columns, since each example costs one page of every column. */
const MAX_WHOLE_EXAMPLE_ROW_COUNT = 1e6
const VERSION_1_NOTE =
  'a baseline of format 1 may hold codes such as 12E3, quoted NULL markers, numbers like 1.250, pandas indexes and old Spark dates as they were read then: --type column=number reads codes as before'

/** Returns what the right side's `rows` contribute to each column's digest. */
export const digestRowsJob: Job<{ plan: Plan; rows: PartitionedBuffer }, BigUint64Array> = {
  name: 'digestRows',
  countTasks: ({ rows }) => getPartitionCount(rows),
  runTasks(context, { plan, rows }, partitions) {
    const hasher = new RowHasher(context.arena, plan, 'right')
    const digests = new BigUint64Array(plan.columns.length)
    const request = requestUnmatchedRows(context.arena, rows, RECORD_BYTES, (batch) =>
      hasher.hashRows(batch, { digests }),
    )
    fetchRows(context, 'right', [request], partitions)
    return digests
  },
  mergeResults: sumDigests,
}

/** Returns the columns whose digests differ without the added rows, or undefined if digests cannot show that. */
async function findChangedColumns(
  context: CommandContext,
  { header }: Baseline,
  { plan, sides: { right } }: CompletedScan<ScannedSide>,
  { changed, unmatched, unmatchedRows, droppedCounts }: JoinResult,
): Promise<number[] | undefined> {
  if (changed.count === 0) return []
  // Under `match`, one row id may represent several added rows.
  const hasUniqueRowIds = context.settings.onDup !== 'match' || unmatched.right.count === 0
  const missingCount = unmatched.left.count + droppedCounts.right + header.droppedRows
  const { digests } = right
  if (!unmatchedRows.right || !digests || !hasUniqueRowIds || missingCount > 0) return undefined
  const addedDigests = await context.workers.runJob(digestRowsJob, { plan, rows: unmatchedRows.right })
  return getColumnIndices(plan, 'value').filter(
    (column) =>
      toStoredDigest(context, BigInt.asUintN(64, digests[column] - addedDigests[column])) !==
      parseDigest(header.columns[plan.columns[column].left.index]),
  )
}

async function fetchRightExamples(
  context: CommandContext,
  { plan, sides }: CompletedScan,
  { changed, unmatched }: JoinResult,
  changedColumns: readonly number[] = [],
): Promise<Pick<BaselineResult, 'added_examples' | 'changed_examples'>> {
  const { wholeRows } = context.settings
  const keyColumns = getColumnIndices(plan, 'key')
  const includesValues = wholeRows || keyColumns.length === 0 || sides.right.rowCount <= MAX_WHOLE_EXAMPLE_ROW_COUNT
  const valueColumns = includesValues ? getColumnIndices(plan, 'value') : []
  const groups = [
    unmatched.right.examples.map(({ rowId }) => ({ rowId, columns: valueColumns })),
    changed.examples.map(({ right }) => ({
      rowId: right,
      columns: changedColumns.length > 0 && !wholeRows ? changedColumns : valueColumns,
    })),
  ]
  const requests = groups.flat().map(({ rowId, columns }) => ({ rowId, columns: [...keyColumns, ...columns] }))
  using cells = await fetchCells(context, plan, { right: requests })
  const buildExample = ({ rowId, columns }: CellRequest): RowExample => ({
    key: cells.getNamedCells(plan, 'right', rowId, keyColumns),
    values: cells.getNamedCells(plan, 'right', rowId, columns),
  })
  const [added_examples, changed_examples] = groups.map((group) => sortByKey(group.map(buildExample)))
  return { added_examples, changed_examples }
}

async function buildBaselineResult(
  context: CommandContext,
  baseline: Baseline,
  scan: CompletedScan<ScannedSide>,
  joinResult: JoinResult,
): Promise<BaselineResult> {
  const schema = await diffTableSchemas(context)
  // Every saved row hash still includes the cell of a removed column, so no row can match.
  const hasRemovedColumns = schema.removed_columns.length > 0
  const changedColumns = hasRemovedColumns ? undefined : await findChangedColumns(context, baseline, scan, joinResult)
  const details = {
    column_changes: {},
    causes: {},
    change_groups: [],
    key_hint: null,
    by: null,
    changed_columns: changedColumns?.map((column) => scan.plan.columns[column].name) ?? null,
    removed_examples: [],
    ...(await fetchRightExamples(context, scan, joinResult, changedColumns)),
  }
  reportRunFacts(context, scan)
  const result = buildDiffResult(context, scan, joinResult, schema, details)
  const { readOptions, readWith = formatReadFlags(readOptions) } = baseline.header
  if (!result.equal && readWith && readWith !== formatReadFlags(context.settings.readOptions.right))
    result.schema.notes.push(`the baseline's input was read with ${readWith}: give that again if it holds for this one`)
  if (!result.equal && baseline.version === 1) result.schema.notes.push(VERSION_1_NOTE)
  if (hasRemovedColumns) {
    const resultWithoutCounts = { ...result, changed: null, unchanged: null, changed_examples: [] }
    return {
      ...resultWithoutCounts,
      ...evaluateThresholds(resolveThresholds(context), schema, resultWithoutCounts, joinResult.digests),
    }
  }
  const [unverifiableColumnError] = checkBaselineColumns(scan.planInputs, findUnverifiableColumnError, [
    'key',
    'value',
    'filter',
  ])
  if (unverifiableColumnError && result.verdict !== 'different') throw unverifiableColumnError
  return result
}

async function openBaseline(run: RunContext, location: Input): Promise<Baseline> {
  if (typeof location === 'string' && isCatalogUrl(location))
    throw createUsageError('--against takes a baseline file, and this is a table', 'give the two tables as two inputs')
  const [{ name, entries }] = await run.inputs.listInputs([location], ['left'])
  if (entries.length > 1) throw createInputError({ file: name, cause: 'a baseline is one file, and this is several' })
  const [{ file }] = entries
  await trackDownload(run, run.inputs.remoteCache.downloadExtents(file))
  return readBaseline(run.arena, file)
}

export async function runAgainst(
  session: Session,
  location: Input,
  input: Input,
  options: DiffOptions,
): Promise<BaselineResult> {
  const baseSettings = parseSettings(options)
  validateSharedOptions(baseSettings, { left: location, right: input })
  rejectTolerances(baseSettings)
  rejectColumnBudgets(baseSettings, '--against')
  if (baseSettings.by.length > 0 || baseSettings.output !== undefined)
    throw createUsageError('--by and --output need the old values, which a baseline does not have')
  return session.run(baseSettings, async (run) => {
    const baseline = await openBaseline(run, location)
    run.isMasked ||= baseline.header.mask !== undefined
    const oneWayKey = chooseKeyForReading(run.arena, baseline, baseSettings)
    const settings = { ...parseSettings(mergeStoredOptions(baseline, options)), oneWayKey }
    const resolver = await InputResolver.start(run, { right: input }, settings, createBaselineSide(baseline))
    return runQuery(resolver, (context, plan): Attempt<ScannedSide, BaselineResult> => {
      const pass = new FirstPass(context, plan, { hasDigests: !settings.summary })
      return {
        scanSide: (side) => pass.scanSide(side),
        async finishAttempt(scan) {
          const outcome = await pass.joinSides(scan, { right: !settings.summary })
          if (outcome.kind !== 'done') return outcome
          return { kind: 'done', result: await buildBaselineResult(context, baseline, scan, outcome.result) }
        },
        [Symbol.dispose]: () => pass[Symbol.dispose](),
      }
    })
  })
}
