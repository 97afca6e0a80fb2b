// Reads the sampled rows as features: for each column that a predicate may use, a small code for each row's value.
import { SIDES, type Side } from '../../api/sides.ts'
import type { QueryContext } from '../../join/context.ts'
import { readPriority } from '../../join/records.ts'
import type { Arena } from '../../kernel/arena.ts'
import { OutputMode, ParseType } from '../../kernel/assembly/constants.ts'
import { applyForcedType } from '../../plan/cell-rule.ts'
import { createFilterRule } from '../../plan/filter/operand.ts'
import { approximateCells } from '../../plan/hash/approximation.ts'
import { CellHasher } from '../../plan/hash/cell-hasher.ts'
import { DEFAULT_SALT } from '../../plan/hash/scalars.ts'
import { describeColumnAmbiguity, getTableIndices, getValueParseType, type Plan } from '../../plan/plan.ts'
import type { Job } from '../../runtime/job.ts'
import { type Batch, expectColumns } from '../../table/batch.ts'
import { getRowOffset, getSplitIndex } from '../../table/row-id.ts'
import { hasForm, isNested } from '../../table/schema.ts'
import { getReader } from '../../table/table.ts'
import type { SecondPassInputs } from '../sink.ts'

export type FeatureKind = 'number' | 'timestamp' | 'boolean' | 'text'

const FEATURE_KINDS: Partial<Record<ParseType, FeatureKind>> = {
  [ParseType.Number]: 'number',
  [ParseType.Timestamp]: 'timestamp',
  [ParseType.LenientBoolean]: 'boolean',
  [ParseType.Text]: 'text',
  [ParseType.Uuid]: 'text',
  [ParseType.TimeOfDay]: 'text',
  [ParseType.Duration]: 'text',
}
const ORDERED_OUTPUT_MODES: Partial<Record<FeatureKind, OutputMode>> = {
  number: OutputMode.Number,
  timestamp: OutputMode.Time,
}

interface FeatureColumn {
  /** The index in the plan. */
  readonly column: number
  readonly kind: FeatureKind
  /** Set for a column of strings that is read as ISO 8601 timestamps, whose order is that of their text. */
  readonly isIsoText?: boolean
}

export interface Feature extends FeatureColumn {
  readonly isOrdered: boolean
  /** Set if no term may test it for equality. */
  readonly hasOnlyRanges?: boolean
  /** The distinct values, ascending: numbers, nanoseconds or hashes. A cell that has no order is Infinity. */
  readonly values: Float64Array
  /** For each sampled row: the index of its value, or the length of `values` for NULL. */
  readonly codes: Uint16Array
}

interface ReadFeaturesParams {
  readonly plan: Plan
  readonly side: Side
  readonly columns: readonly FeatureColumn[]
  /** For each split, its rows in row order, each with its index in the sample. */
  readonly splits: readonly {
    readonly splitIndex: number
    readonly rowOffsets: Uint32Array
    readonly indices: Uint32Array
  }[]
  /** Shared: for each of `columns`, a value for each row of the sample. NULL is NaN. */
  readonly values: Float64Array
}

function readValues(
  arena: Arena,
  hasher: CellHasher,
  kind: FeatureKind,
  batch: Batch,
  visit: (row: number, value: number) => void,
): void {
  const { kernel } = arena
  const outputMode = ORDERED_OUTPUT_MODES[kind]
  kernel.call.setTimeOrigin(0n)
  const { hashes, approximations } = outputMode
    ? approximateCells(arena, hasher, batch, DEFAULT_SALT, outputMode)
    : { hashes: hasher.hashColumn(batch, DEFAULT_SALT), approximations: 0 }
  for (let row = 0; row < batch.rowCount; row++) {
    const hash = readPriority(kernel, hashes + 8 * row)
    const value = outputMode ? kernel.f64[approximations / 8 + row] : hash
    visit(row, hash === 0 ? Number.NaN : Number.isNaN(value) ? Number.POSITIVE_INFINITY : value + 0)
  }
}

export const readFeaturesJob: Job<ReadFeaturesParams> = {
  name: 'readFeatures',
  countTasks: ({ splits }) => splits.length,
  runTasks(context, { plan, side, columns, splits, values }, taskIndices) {
    const { arena } = context
    const tableIndices = getTableIndices(
      plan,
      side,
      columns.map(({ column }) => column),
    )
    const hashers = columns.map(({ column, isIsoText }, index) => {
      const rule = createFilterRule(plan.columns[column][side])
      return new CellHasher(arena, isIsoText ? applyForcedType(rule, 'timestamp') : rule, tableIndices[index])
    })
    const sampleSize = values.length / columns.length
    for (const taskIndex of taskIndices) {
      const { splitIndex, rowOffsets, indices } = splits[taskIndex]
      arena.withScope(() => {
        const batch = getReader(context, side)
          .openSplit(splitIndex)
          .readRows(arena.allocU32s(rowOffsets), rowOffsets.length)
        expectColumns(context, batch, [...new Set(tableIndices)])
        for (const [index, { kind }] of columns.entries()) {
          const storeValue = (row: number, value: number): void => {
            values[index * sampleSize + indices[row]] = value
          }
          arena.withScope(() => readValues(arena, hashers[index], kind, batch, storeValue))
        }
      })
    }
  },
  mergeResults: () => {},
}

/** A predicate would reveal the values of a masked column, and `--where` rejects an ambiguous one. */
function listFeatureColumns({ plan, planInputs }: SecondPassInputs, side: Side): FeatureColumn[] {
  return plan.columns.flatMap((plannedColumn, column) => {
    const kind = FEATURE_KINDS[getValueParseType(planInputs, plan, column, side)]
    const isUsable = (name: Side): boolean =>
      !isNested(plannedColumn[name].type) &&
      !hasForm(plannedColumn[name].type, 'binary') &&
      !describeColumnAmbiguity(planInputs, plan, column, name)
    if (!kind || plannedColumn.mask || !SIDES.every(isUsable)) return []
    const mayBeIsoText = kind === 'text' && hasForm(plannedColumn[side].type, 'string')
    return [{ column, kind }, ...(mayBeIsoText ? [{ column, kind: 'timestamp' as const, isIsoText: true }] : [])]
  })
}

/**
 * Writes the code of each of `rowValues` to `codes`, and then replaces `rowValues` by the distinct ones. Returns their
 * count.
 */
function encodeValues(rowValues: Float64Array, codes: Uint16Array): number {
  const sorted = rowValues.toSorted()
  let valueCount = 0
  for (let index = 0; index < sorted.length && !Number.isNaN(sorted[index]); index++)
    if (valueCount === 0 || sorted[index] !== sorted[valueCount - 1]) sorted[valueCount++] = sorted[index]
  for (let row = 0; row < codes.length; row++) {
    let low = 0
    for (let high = valueCount; low < high;) {
      const middle = (low + high) >>> 1
      if (sorted[middle] >= rowValues[row]) high = middle
      else low = middle + 1
    }
    codes[row] = low
  }
  rowValues.set(sorted)
  return valueCount
}

/** Each task is a feature. The arrays are shared, and `valueCounts` gets the number of distinct values of each. */
export const encodeFeaturesJob: Job<{
  features: readonly Pick<Feature, 'values' | 'codes'>[]
  valueCounts: Uint32Array
}> = {
  name: 'encodeFeatures',
  countTasks: ({ features }) => features.length,
  runTasks(_, { features, valueCounts }, indices) {
    for (const index of indices) valueCounts[index] = encodeValues(features[index].values, features[index].codes)
  },
  mergeResults: () => {},
}

/** Returns the features of the rows of `side` at `rowIds`, which must be distinct and fewer than 65,536. */
export async function readFeatures(
  context: QueryContext,
  inputs: SecondPassInputs,
  side: Side,
  rowIds: readonly number[],
): Promise<Feature[]> {
  const columns = listFeatureColumns(inputs, side)
  const indicesBySplit = Map.groupBy(
    [...rowIds.keys()].sort((a, b) => rowIds[a] - rowIds[b]),
    (index) => getSplitIndex(rowIds[index]),
  )
  const splits = Array.from(indicesBySplit, ([splitIndex, indices]) => ({
    splitIndex,
    rowOffsets: new Uint32Array(indices.map((index) => getRowOffset(rowIds[index]))),
    indices: new Uint32Array(indices),
  }))
  const values = new Float64Array(new SharedArrayBuffer(8 * columns.length * rowIds.length))
  await context.workers.runJob(
    readFeaturesJob,
    { plan: inputs.plan, side, columns, splits, values },
    { onProgress: context.trackProgress('segments', 0, 0.5) },
  )
  const codes = new Uint16Array(new SharedArrayBuffer(2 * values.length))
  const features = columns.map((column, index) => {
    const [start, end] = [index * rowIds.length, (index + 1) * rowIds.length]
    return {
      ...column,
      isOrdered: column.kind in ORDERED_OUTPUT_MODES,
      hasOnlyRanges: column.isIsoText,
      values: values.subarray(start, end),
      codes: codes.subarray(start, end),
    }
  })
  const valueCounts = new Uint32Array(new SharedArrayBuffer(4 * columns.length))
  await context.workers.runJob(encodeFeaturesJob, { features, valueCounts })
  return features
    .map((feature, index) => ({ ...feature, values: feature.values.subarray(0, valueCounts[index]) }))
    .filter(({ isIsoText, values }) => !isIsoText || Number.isFinite(values.at(-1)))
}
