import { createUsageError } from '../api/errors.ts'
import { formatCount, quoteString } from '../api/format.ts'
import { compareAscending } from '../api/numbers.ts'
import type { Cause, Cells, Change, ChangeExample, DiffResult, RowExample, ValuePair } from '../api/results.ts'
import { getOtherSide, mapSides, type Side, type Sides } from '../api/sides.ts'
import type { QueryContext } from '../join/context.ts'
import type { JoinResult } from '../join/join.ts'
import { abridgeText } from '../join/rows/abridge.ts'
import { type CellRequest, fetchCells } from '../join/rows/fetch-cells.ts'
import type { Arena } from '../kernel/arena.ts'
import { getColumnIndices, type Plan } from '../plan/plan.ts'
import type { Table } from '../table/table.ts'
import type { ExampleCell } from './causes/aggregator.ts'
import type { PendingCause } from './causes/describe.ts'
import { formatStoredValues, type HeapContext } from './causes/records.ts'
import type { ColumnCounts } from './column-counts.ts'
import type { CountedGroup, LargestGroups } from './groups/largest.ts'
import { findChangedPaths } from './paths.ts'

const MAX_EXAMPLE_COUNT = 10_000
/** Examples are JavaScript objects, so their cell count is limited to fit in memory alongside the join. */
const MAX_EXAMPLE_CELL_COUNT = 200_000
/** The maximum length of a value in a cause, in characters. */
const MAX_CAUSE_VALUE_LENGTH = 100
const MAX_GROUP_EXAMPLE_COLUMN_COUNT = 20

type CausesByColumn = ReadonlyMap<number, readonly PendingCause[]>

export type Examples = Pick<DiffResult, 'causes' | 'added_examples' | 'removed_examples' | 'changed_examples'> & {
  /** For each listed group, and then for the remainder. */
  readonly groupExamples: readonly ChangeExample[]
}

/** Rejects a `--limit` whose examples might not fit in memory. */
export function validateExampleLimit(limit: number, tables: Sides<Table>, columnCount: number): void {
  const maxLimit = Math.min(MAX_EXAMPLE_COUNT, Math.floor(MAX_EXAMPLE_CELL_COUNT / columnCount))
  if (Math.min(limit, Math.max(tables.left.estimatedRowCount, tables.right.estimatedRowCount)) <= maxLimit) return
  throw createUsageError(
    `--limit ${limit} is past the limit of ${formatCount(maxLimit, 'example')} for ${formatCount(columnCount, 'column')}`,
    'write every differing row to a file with --output',
  )
}

/** Sorts numbers by value, and other text after them. */
function compareTexts(a: string | null, b: string | null): number {
  const [first, second] = [a ?? '', b ?? '']
  const toNumber = (text: string): number => (Number.isNaN(Number(text)) ? Number.POSITIVE_INFINITY : Number(text))
  return toNumber(first) - toNumber(second) || compareAscending(first, second)
}

export function sortByKey<Example extends { key: Cells; values?: Cells }>(examples: readonly Example[]): Example[] {
  return examples
    .map((example) => ({ example, texts: [...Object.values(example.key), ...Object.values(example.values ?? {})] }))
    .sort((a, b) => a.texts.reduce((order, text, index) => order || compareTexts(text, b.texts[index]), 0))
    .map(({ example }) => example)
}

function abridgePair(arena: Arena, texts: ValuePair, maxLength: number): ValuePair {
  return mapSides((side) => {
    const [text, otherText] = [texts[side], texts[getOtherSide(side)] ?? '']
    if (text === null || text.length <= maxLength) return text
    return arena.withScope(() =>
      abridgeText(arena.kernel, arena.allocText(text), maxLength, arena.allocText(otherText)),
    )
  })
}

/** Returns the values of those cause examples that the second pass has stored. Reading each again would cost two pages. */
export function loadCauseValues(context: HeapContext, causes: CausesByColumn): Map<ExampleCell, ValuePair> {
  const values = new Map<ExampleCell, ValuePair>()
  for (const [column, columnCauses] of causes) {
    for (const { example } of columnCauses.flatMap((cause) => [cause, ...(cause.pairs ?? [])])) {
      if (!example?.valuesPointer) continue
      const texts = formatStoredValues(context, column, example.valuesPointer)
      values.set(example, abridgePair(context.arena, texts, MAX_CAUSE_VALUE_LENGTH))
    }
  }
  return values
}

/** `causes` has the changed columns, in the order of the result. */
export async function fetchExamples(
  context: QueryContext,
  plan: Plan,
  { unmatched, changed }: JoinResult,
  exampleColumns: ColumnCounts['exampleColumns'],
  { listed, remainder }: LargestGroups,
  causes: CausesByColumn,
  storedValues: ReadonlyMap<ExampleCell, ValuePair>,
): Promise<Examples> {
  const keyColumns = getColumnIndices(plan, 'key')
  // Each whole row of a Parquet file can cost the decompression of a row group.
  const valueColumns = context.settings.wholeRows || keyColumns.length === 0 ? getColumnIndices(plan, 'value') : []
  const unmatchedRows = mapSides((side) => unmatched[side].examples.slice(0, context.settings.limit))
  const changedRows = changed.examples.map((example) => ({ example, columns: exampleColumns.get(example.left) ?? [] }))
  const groupRows = [...listed, ...(remainder ? [remainder] : [])].map(({ example, columns }) => ({
    example,
    columns: columns.slice(0, MAX_GROUP_EXAMPLE_COLUMN_COUNT),
  }))
  const requestCells = (side: Side): CellRequest[] => {
    const keys = side === 'left' ? keyColumns : []
    const requestCauseCells = ({ kind, example, pairs = [] }: PendingCause, column: number): CellRequest[] => [
      ...(example && kind === 'other' && keys.length > 0 ? [{ rowId: example[side], columns: keys }] : []),
      ...[example, ...pairs.map((pair) => pair.example)].flatMap((cell) =>
        cell && !storedValues.has(cell) ? { rowId: cell[side], columns: [column] } : [],
      ),
    ]
    return [
      ...unmatchedRows[side].map(({ rowId }) => ({ rowId, columns: [...keyColumns, ...valueColumns] })),
      ...[...changedRows, ...groupRows].map(({ example, columns }) => ({
        rowId: example[side],
        columns: [...keys, ...columns],
      })),
      ...[...causes].flatMap(([column, columnCauses]) =>
        columnCauses.flatMap((cause) => requestCauseCells(cause, column)),
      ),
    ]
  }
  using cells = await fetchCells(context, plan, mapSides(requestCells))

  const getKey = (side: Side, rowId: number): Cells => cells.getNamedCells(plan, side, rowId, keyColumns)
  const buildChange = (row: Sides<number>, column: number): [name: string, change: Change] => {
    const { arena } = context
    const { name, left: rule } = plan.columns[column]
    const paths = arena
      .withScope(() =>
        findChangedPaths(
          arena,
          name,
          rule,
          mapSides((side) => cells.loadRange(side, row[side], column)),
        ),
      )
      .map((path) => ({ ...path, ...abridgePair(arena, path, cells.maxTextLength) }))
    return [name, { ...cells.getAbridgedPair(row, column), ...(paths.length > 0 && { paths }) }]
  }
  const buildCause = (cause: PendingCause, column: number): Cause => {
    const { example, pairs, groupRowCounts: _, ...fields } = cause
    const getValues = (cell: ExampleCell): ValuePair =>
      storedValues.get(cell) ?? cells.getAbridgedPair(cell, column, MAX_CAUSE_VALUE_LENGTH)
    const constant =
      example && cause.kind === 'constant_value' && !plan.columns[column].mask && (getValues(example).right as string)
    return {
      ...fields,
      ...(typeof constant === 'string' && {
        description: `set to ${/^[\w.:+-]+$/.test(constant) ? constant : quoteString(constant)}`,
        constant,
      }),
      ...(example && {
        example: { ...getValues(example), ...(cause.kind === 'other' && { key: getKey('left', example.left) }) },
      }),
      ...(pairs && { pairs: pairs.map((pair) => ({ ...getValues(pair.example), rows: pair.rowCount })) }),
    }
  }
  const buildUnmatchedExamples = (side: Side): RowExample[] =>
    unmatchedRows[side].map(({ rowId }) => ({
      key: getKey(side, rowId),
      values: cells.getNamedCells(plan, side, rowId, valueColumns),
    }))
  const buildChangeExample = ({ example, columns }: Pick<CountedGroup, 'example' | 'columns'>): ChangeExample => ({
    key: getKey('left', example.left),
    changes: Object.fromEntries(columns.map((column) => buildChange(example, column))),
  })
  return {
    causes: Object.fromEntries(
      Array.from(causes, ([column, columnCauses]) => [
        plan.columns[column].name,
        columnCauses.map((cause) => buildCause(cause, column)),
      ]),
    ),
    added_examples: sortByKey(buildUnmatchedExamples('right')),
    removed_examples: sortByKey(buildUnmatchedExamples('left')),
    changed_examples: sortByKey(changedRows.map(buildChangeExample)),
    groupExamples: groupRows.map(buildChangeExample),
  }
}
