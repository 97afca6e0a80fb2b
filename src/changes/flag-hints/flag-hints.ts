// Finds the flag that would make most of a column's changed cells equal, by trying candidates on a sample of them.

import { quoteString } from '../../api/format.ts'
import type { CauseKind, ValuePair } from '../../api/results.ts'
import { mapSides, SIDES, type Sides } from '../../api/sides.ts'
import type { ValueRows } from '../../join/rows/value-rows.ts'
import { ParseType } from '../../kernel/assembly/constants.ts'
import { CellHasher } from '../../plan/hash/cell-hasher.ts'
import { DEFAULT_SALT } from '../../plan/hash/scalars.ts'
import { createPlan, type PlanInputs, selectPlanColumn } from '../../plan/plan.ts'
import { getFormatForcedType } from '../../plan/timestamp-format.ts'
import type { HeapPointer } from '../../runtime/spillable-heap.ts'
import type { Batch } from '../../table/batch.ts'
import { isBytes, isJsonValue } from '../../table/schema.ts'
import { formatCellPairs, type HeapContext, loadCellPairs } from '../causes/records.ts'
import { listFormatCandidates, listReadingCandidates, listTypeCandidates, type ParsingCandidate } from './candidates.ts'

/** Only the columns with the most changes are examined, since each takes about a millisecond. */
const MAX_COLUMN_COUNT = 20

export interface ChangedColumn {
  /** The index in the plan. */
  readonly column: number
  /** The fraction of the matched rows in which the column changed. */
  readonly changedFraction: number
  readonly causes: readonly { readonly kind: CauseKind; readonly flag?: string }[]
  /** The heap pointers of a sample of its changed cells. */
  readonly samplePointers: readonly HeapPointer[]
}

/** Returns the inputs of a plan that has only `column`, under the options of `candidate`. */
function applyCandidate(planInputs: PlanInputs, column: number, candidate: ParsingCandidate): PlanInputs {
  const { side: candidateSide, readOptions, timestampFormat } = candidate
  const selected = planInputs.shared[column]
  const timestampFormats = mapSides(
    (side) => (side === candidateSide && timestampFormat) || selected.timestampFormats?.[side],
  )
  const forcedType =
    candidate.forcedType ?? selected.forcedType ?? (timestampFormat ? getFormatForcedType(selected) : undefined)
  return {
    ...selectPlanColumn(planInputs, column),
    shared: [{ ...selected, forcedType, timestampFormats }],
    readOptions: mapSides((side) => ({ ...planInputs.readOptions[side], ...(side === candidateSide && readOptions) })),
  }
}

/** Hashes `cells` under the plan of `planInputs`. Returns the number of equal pairs, and the flags of the cells. */
function compareCells(
  cells: Sides<ValueRows>,
  planInputs: PlanInputs,
): Pick<PlanInputs, 'observedFlags'> & { equalCount: number } {
  const { arena, rowCount } = cells.left
  const [rules] = createPlan(planInputs).columns
  const { left, right } = mapSides((side) => {
    const hasher = new CellHasher(arena, rules[side], 0)
    const batch: Batch = { rowCount, readColumn: (_, visit) => cells[side].readColumn(0, rules[side].type, visit) }
    const start = hasher.hashColumn(batch, DEFAULT_SALT) / 8
    return {
      hashes: arena.kernel.u64.slice(start, start + rowCount),
      flags: [planInputs.observedFlags[side][0] | hasher.observedFlags],
    }
  })
  return {
    equalCount: left.hashes.filter((hash, row) => hash === right.hashes[row]).length,
    observedFlags: { left: left.flags, right: right.flags },
  }
}

/** As in the restart loop, the flags of a first pass determine the text formats of the second. */
function countEqualCells(cells: Sides<ValueRows>, planInputs: PlanInputs): number {
  const { observedFlags } = compareCells(cells, planInputs)
  return compareCells(cells, { ...planInputs, observedFlags }).equalCount
}

function findFlags(context: HeapContext, planInputs: PlanInputs, changedColumn: ChangedColumn): string | undefined {
  const { column, changedFraction, causes, samplePointers } = changedColumn
  const rules = context.plan.columns[column]
  const textSides = SIDES.filter((side) => ['untyped', 'string'].includes(rules[side].type.kind))
  if (textSides.length === 0 || rules.mask || causes[0].flag) return undefined
  const cells = loadCellPairs(context, column, samplePointers)
  const texts: ValuePair[] = formatCellPairs(context, column, cells)
  const maySpellDifferently =
    changedFraction >= 0.5 || causes[0].kind === 'spelling' || SIDES.some((side) => isBytes(rules[side].type))
  const { forcedType, timestampFormats } = planInputs.shared[column]
  const hasExplicitType =
    forcedType || textSides.some((side) => timestampFormats?.[side] && rules[side].parseType === ParseType.Timestamp)
  const parsingCandidates = maySpellDifferently
    ? [
        ...(hasExplicitType ? [] : listTypeCandidates(rules.name)),
        ...textSides.flatMap((side) =>
          listFormatCandidates(
            side,
            rules.name,
            texts.flatMap((pair) => pair[side] ?? []),
          ),
        ),
      ]
    : []
  const readingCandidates = textSides
    .filter((side) => rules[side].type.kind === 'untyped' && !isJsonValue(rules[side].type))
    .flatMap(listReadingCandidates)
  const scores = [
    ...readingCandidates.map(({ flags, isEqual }) => ({ flags, equalCount: texts.filter(isEqual).length })),
    ...parsingCandidates.map((candidate) => ({
      flags: candidate.flags,
      equalCount: context.arena.withScope(() => countEqualCells(cells, applyCandidate(planInputs, column, candidate))),
    })),
  ]
  return scores.filter(({ equalCount }) => 2 * equalCount > texts.length).sort((a, b) => b.equalCount - a.equalCount)[0]
    ?.flags
}

/** Returns a note for each of `changedColumns` that has such a flag, unless its main cause already names one. */
export function findFlagHints(
  context: HeapContext,
  planInputs: PlanInputs,
  changedColumns: readonly ChangedColumn[],
): string[] {
  return changedColumns.slice(0, MAX_COLUMN_COUNT).flatMap((changedColumn) => {
    const flags = context.arena.withScope(() => findFlags(context, planInputs, changedColumn))
    const name = quoteString(context.plan.columns[changedColumn.column].name)
    return flags ? `most changes in the column ${name} may be only spelling: give ${flags}` : []
  })
}
