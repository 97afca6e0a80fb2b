// `venn schema`, and the schema diff of every other command.

import { createUsageError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import type { DiffOptions, SchemaOptions } from '../api/options.ts'
import type { SchemaDiff, SchemaResult } from '../api/results.ts'
import { getOtherSide, SIDES, type Side, type Sides } from '../api/sides.ts'
import type { AnyTable } from '../formats/reader.ts'
import type { Input } from '../io/input.ts'
import { createCellRule } from '../plan/cell-rule.ts'
import type { ColumnMatch, IndexedColumn } from '../plan/column-matching.ts'
import { ColumnSelector } from '../plan/column-selection.ts'
import { compareSchemas } from '../plan/compare-schemas.ts'
import { CellHasher } from '../plan/hash/cell-hasher.ts'
import { DEFAULT_SALT } from '../plan/hash/scalars.ts'
import type { Job } from '../runtime/job.ts'
import { findUnsupportedType } from '../table/schema.ts'
import { getReader } from '../table/table.ts'
import { InputResolver } from './input-resolver.ts'
import { type CommandContext, discoverColumns, openTables } from './query.ts'
import { describeScope } from './scope.ts'
import type { Session } from './session.ts'
import { parseSettings, type Settings } from './settings.ts'
import { createTables } from './side-tables.ts'
import { evaluateDifference } from './thresholds.ts'

/** Returns the names of the `columns` that have a value in some row. */
export const findNonNullColumnsJob: Job<
  { side: Side; splitCount: number; columns: readonly IndexedColumn[] },
  string[]
> = {
  name: 'findNonNullColumns',
  countTasks: ({ splitCount }) => splitCount,
  runTasks(context, { side, columns }, splitIndices) {
    const { arena } = context
    const names = new Set<string>()
    for (const splitIndex of splitIndices) {
      const batch = getReader(context, side).openSplit(splitIndex).readAll()
      for (const { name, type, index } of columns.filter((column) => !names.has(column.name))) {
        const hasher = new CellHasher(
          arena,
          { ...createCellRule(type, type), emptyIsNull: type.kind === 'untyped' },
          index,
        )
        arena.withScope(() => {
          const start = hasher.hashColumn(batch, DEFAULT_SALT) / 4
          if (arena.kernel.u32.subarray(start, start + 2 * batch.rowCount).some(Boolean)) names.add(name)
        })
      }
      if (names.size === columns.length) break
    }
    return [...names]
  },
  mergeResults: (partials) => partials.flat(),
}

async function findNonNullColumns(
  context: CommandContext,
  side: Side,
  columns: readonly IndexedColumn[],
): Promise<Set<string>> {
  const origin = side === 'left' ? context.recordedLeft?.origin : undefined
  if (origin) return new Set(origin.nonNullColumnNames)
  await context.downloadColumns(columns.map((column) => ({ [side]: column })))
  return new Set(
    await context.workers.runJob(findNonNullColumnsJob, { side, columns, splitCount: context.tables[side].splitCount }),
  )
}

function matchComparedColumns(tables: Sides<AnyTable>, settings: Settings): ColumnMatch {
  const selector = new ColumnSelector(tables, settings)
  selector.rejectUnsupportedTypes(selector.comparedColumns.shared)
  return selector.comparedColumns
}

/** NDJSON may omit a field that is NULL, so a column that it lacks counts only if the other side has a value there. */
export async function diffTableSchemas(context: CommandContext): Promise<SchemaDiff> {
  const { tables, settings } = context
  const match = matchComparedColumns(tables, settings)
  const unmatched = { ...match.unmatched }
  const notes: string[] = []
  for (const side of SIDES.filter((name) => tables[getOtherSide(name)].omitsNulls && unmatched[name].length > 0)) {
    const columns = unmatched[side].filter(({ type }) => !findUnsupportedType(type))
    const nonNullNames = await findNonNullColumns(context, side, columns)
    const nullColumns = new Set(columns.filter(({ name }) => !nonNullNames.has(name)))
    unmatched[side] = unmatched[side].filter((column) => !nullColumns.has(column))
    for (const { name } of nullColumns)
      notes.push(
        `the column ${quoteString(name)} is NULL in every row on the ${side}, and left out on the ${getOtherSide(side)}`,
      )
  }
  const schema = compareSchemas(tables, { ...match, unmatched })
  return { ...schema, notes: [...notes, ...schema.notes] }
}

function buildSchemaResult(
  { lakes, settings, commits }: InputResolver,
  tables: Sides<AnyTable>,
  schema: SchemaDiff,
): SchemaResult {
  const notices = [...new Set(SIDES.flatMap((side) => tables[side].notices))]
  const comparison = describeScope({ tables, settings, lakes, commits })
  return { ...evaluateDifference(settings, schema), comparison, schema, snapshots: lakes.snapshotIds, notices }
}

/** Reads rows only where they define the schema, as in NDJSON. */
export async function runSchemaDiff(
  session: Session,
  sides: Sides<Input>,
  options: SchemaOptions,
): Promise<SchemaResult> {
  const { output, maxDiff, minRows }: DiffOptions = options
  if ([output, maxDiff, minRows].some((option) => option !== undefined))
    throw createUsageError('venn schema reads no rows, so it takes no --output, --max-diff or --min-rows')
  const settings = parseSettings({ ...options, keyless: !options.key?.length, where: [], tolerance: [] })
  return session.run(settings, async (run) => {
    const resolver = await InputResolver.start(run, sides, settings)
    const heads = await resolver.resolveHeads()
    const tables = heads && createTables(heads, resolver)
    if (tables && SIDES.every((side) => !tables[side].isSampled && !tables[side].omitsNulls))
      return buildSchemaResult(resolver, tables, compareSchemas(tables, matchComparedColumns(tables, settings)))
    const initialContext = await openTables(resolver, false)
    const context = (await discoverColumns(resolver, initialContext)) ?? initialContext
    return buildSchemaResult(resolver, context.tables, await diffTableSchemas(context))
  })
}
