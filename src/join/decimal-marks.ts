// A column with only numbers such as `1.250` takes the decimal mark of its input's other columns. Finding that mark
// costs a pass over the input, which runs only if its result can change the plan.

import { sumNumbers } from '../api/numbers.ts'
import type { Side } from '../api/sides.ts'
import { ObservedTypeFlags, ParseType } from '../kernel/assembly/constants.ts'
import { needsInputDecimalMarks } from '../plan/format-inference.ts'
import { createPlan, mergeObservedFlags, type Plan, type PlanInputs } from '../plan/plan.ts'
import { hasOnlyKind, hasUnnecessaryQuotes } from '../plan/type-inference.ts'
import type { Job } from '../runtime/job.ts'
import type { ScalarValues } from '../table/batch.ts'
import { hasForm, isJsonValue } from '../table/schema.ts'
import { flattenBatch } from '../table/selection.ts'
import { getReader } from '../table/table.ts'
import { getScannedSides, type QueryContext } from './context.ts'

const BOTH_MARKS = ObservedTypeFlags.OnlyPoint | ObservedTypeFlags.OnlyComma

interface ColumnMarkStatistics {
  observedFlags: number
  /** The count of cells that are numbers, minus the count of other cells that are not NULL. */
  numberMajority: number
}

/** Returns the `ObservedTypeFlags` of each of `columnIndices` in which at least half of the values are numbers. */
export const scanDecimalMarksJob: Job<
  { side: Side; splitCount: number; columnIndices: readonly number[] },
  ColumnMarkStatistics[],
  number[]
> = {
  name: 'scanDecimalMarks',
  countTasks: ({ splitCount }) => splitCount,
  runTasks(context, { side, columnIndices }, splitIndices) {
    const { kernel } = context.arena
    const columnStatistics = columnIndices.map(() => ({ observedFlags: 0, numberMajority: 0 }))
    const majorityOut = context.arena.alloc(4)
    for (const splitIndex of splitIndices) {
      const batch = flattenBatch(context.readerArena, getReader(context, side).openSplit(splitIndex).readAll())
      for (const [index, statistics] of columnStatistics.entries()) {
        batch.readColumn(columnIndices[index], ({ values }) => {
          const { type, address, count, unquotedDelimiter } = values as ScalarValues
          if (type.kind !== 'untyped' && type.kind !== 'string') return
          const hasUnquotedFields = unquotedDelimiter !== undefined
          statistics.observedFlags |= kernel.call.classifyCells(
            address,
            count,
            isJsonValue(type),
            hasUnquotedFields,
            majorityOut,
          )
          statistics.numberMajority += kernel.view.getInt32(majorityOut, true)
          if (hasUnquotedFields && !(statistics.observedFlags & ObservedTypeFlags.MinimalQuotes))
            statistics.observedFlags |= kernel.call.classifyQuoting(address, count, unquotedDelimiter)
        })
      }
    }
    return columnStatistics
  },
  mergeResults: (partials) =>
    mergeObservedFlags(
      partials.map((columnStatistics) => columnStatistics.map(({ observedFlags }) => observedFlags)),
    ).filter((_, index) => sumNumbers(partials.map((columnStatistics) => columnStatistics[index].numberMajority)) >= 0),
}

function getNumberColumns(plan: Plan, side: Side): number[] {
  return plan.columns.flatMap((plannedColumn, column) =>
    plannedColumn[side].parseType === ParseType.Number ? column : [],
  )
}

function getAmbiguousColumns({ readOptions, observedFlags }: PlanInputs, plan: Plan, side: Side): number[] {
  return getNumberColumns(plan, side).filter((column) =>
    needsInputDecimalMarks({ ...readOptions[side], observedFlags: observedFlags[side][column] }),
  )
}

/** Whether `1.250` is standard without a scan, because a column of the same file excludes decimal commas. */
function isProvenStandard(context: QueryContext, planInputs: PlanInputs, plan: Plan, side: Side): boolean {
  const { observedFlags } = planInputs
  const provesDecimalPoint = (flags: number): boolean =>
    (flags & ObservedTypeFlags.OnlyPoint) !== 0 &&
    hasOnlyKind({ observedFlags: flags }, ObservedTypeFlags.Number) &&
    !hasUnnecessaryQuotes(flags)
  const hasNonstandardNumbers = (column: number): boolean =>
    ((observedFlags.left[column] | observedFlags.right[column]) & ObservedTypeFlags.LocalizedNumber) !== 0
  return (
    context.datasets[side].files.length === 1 &&
    getNumberColumns(plan, side).some((column) => provesDecimalPoint(observedFlags[side][column])) &&
    !getAmbiguousColumns(planInputs, plan, side).some(hasNonstandardNumbers)
  )
}

/** Returns the decimal marks of all text columns of a side, compared or not. */
async function scanDecimalMarks(context: QueryContext, side: Side): Promise<number> {
  const { columns, splitCount } = context.tables[side]
  const { files } = context.datasets[side]
  const storedNames = new Set(files.flatMap(({ table }) => table.columns.map(({ name }) => name)))
  const partitionNames = new Set(files.flatMap(({ partitionValues }) => partitionValues.map(({ name }) => name)))
  const columnIndices = columns.flatMap(({ name, type }, index) => {
    const isPartition = partitionNames.has(name) && !storedNames.has(name)
    return (type.kind === 'untyped' || hasForm(type, 'string')) && !isPartition ? index : []
  })
  await context.downloadColumns(columnIndices.map((index) => ({ [side]: { index } })))
  const numericFlags = await context.workers.runJob(scanDecimalMarksJob, { side, splitCount, columnIndices })
  const mergeMarks = (flagsList: readonly number[]): number =>
    flagsList.reduce((marks, flags) => marks | (flags & BOTH_MARKS), 0)
  // Quoted columns may be codes such as "1.10", so they count only where no other column has a mark.
  const marks = mergeMarks(numericFlags.filter((flags) => !hasUnnecessaryQuotes(flags))) || mergeMarks(numericFlags)
  // A single file with both marks is inconclusive. Among several files, each may have a different mark.
  return marks === BOTH_MARKS && files.length === 1 ? 0 : marks
}

/** Returns `planInputs` with the decimal marks of each side that has ambiguous columns. */
export async function addDecimalMarks(context: QueryContext, planInputs: PlanInputs): Promise<PlanInputs> {
  const plan = createPlan(planInputs)
  const sides = getScannedSides(context).filter((side) => getAmbiguousColumns(planInputs, plan, side).length > 0)
  if (sides.every((side) => isProvenStandard(context, planInputs, plan, side))) return planInputs
  const inputDecimalMarks = { ...planInputs.inputDecimalMarks }
  for (const side of sides) inputDecimalMarks[side] ??= await scanDecimalMarks(context, side)
  return { ...planInputs, inputDecimalMarks }
}
