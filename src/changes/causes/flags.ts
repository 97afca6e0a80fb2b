// Chooses the flag for each cause: one that removes all its changes, and hides no change of another cause.
import { formatTypeFlag } from '../../api/flags.ts'
import { quoteShellArgument } from '../../api/format.ts'
import { CellKind } from '../../kernel/assembly/causes/layout.ts'
import type { PlannedColumn } from '../../plan/plan.ts'
import type { CauseAggregate } from './aggregator.ts'
import { NEEDS_TRIM } from './texts.ts'
import { isTimeColumn, TIME_UNITS } from './times.ts'

/** Two units in the last place of a float32. */
const FLOAT32_ERROR = 1.2e-7

export interface ColumnCause {
  readonly column: PlannedColumn
  readonly aggregate: CauseAggregate
}

interface FlagCandidate {
  readonly text: string
  /** Whether the flag applies to every column, and not only to that of its cause. */
  readonly isGlobal: boolean
  /** Whether the flag could make a cell of `other` equal. */
  mayHide(other: ColumnCause): boolean
}

/** A cell of one of `kinds` is in an unrelated cause only if a constant has claimed it. */
function createTextFlag(text: string, isGlobal: boolean, ...kinds: CellKind[]): FlagCandidate {
  const mayHide = ({ aggregate }: ColumnCause): boolean =>
    aggregate.constant !== undefined && kinds.some((kind) => aggregate.cellKindBits & (1 << kind))
  return { text, isGlobal, mayHide }
}

function createPrecisionFlag(text: string, isForTimes: boolean, unit: number): FlagCandidate {
  const mayHide = ({ column, aggregate }: ColumnCause): boolean =>
    isTimeColumn(column) === isForTimes && aggregate.minOffset < unit
  return { text, isGlobal: true, mayHide }
}

function createToleranceFlag({ name }: PlannedColumn, bound: number, isRelative: boolean): FlagCandidate {
  return {
    text: `--tolerance ${quoteShellArgument(`${name}=${isRelative ? 'rel=' : ''}${bound}`)}`,
    isGlobal: false,
    mayHide: ({ aggregate }) => (isRelative ? aggregate.minRelativeOffset : aggregate.minOffset) <= bound,
  }
}

/** Returns the flags that would make every cell of a cause equal, the preferred one first. */
function listCandidates({ column, aggregate }: ColumnCause): FlagCandidate[] {
  const { kind, isFixedByFlag, minParameter, maxParameter, maxOffset } = aggregate
  if (kind === CellKind.Rounded) {
    const precisionFlag = createPrecisionFlag(`--float-precision ${minParameter}`, false, Number(`1e-${minParameter}`))
    return [
      ...(isFixedByFlag && minParameter <= maxParameter ? [precisionFlag] : []),
      // The bound would reveal a difference between masked values.
      ...(column.mask ? [] : [createToleranceFlag(column, maxOffset, false)]),
    ]
  }
  if (kind === CellKind.Float32) return [createToleranceFlag(column, FLOAT32_ERROR, true)]
  if (!isFixedByFlag) return []
  switch (kind) {
    case CellKind.NullVsEmpty:
      return [createTextFlag('--empty-as-null', true, kind)]
    case CellKind.Whitespace:
      return [createTextFlag('--trim', true, kind)]
    case CellKind.Case:
      return minParameter === NEEDS_TRIM
        ? [createTextFlag('--ignore-case --trim', true, kind, CellKind.Whitespace)]
        : [createTextFlag('--ignore-case', true, kind)]
    case CellKind.LeadingZeros:
    case CellKind.Spelling:
      return [createTextFlag(formatTypeFlag(column.name, 'number'), false, CellKind.LeadingZeros, CellKind.Spelling)]
    case CellKind.TimePrecision: {
      const { flagValue } = TIME_UNITS[minParameter]
      return flagValue ? [createPrecisionFlag(`--timestamp-precision ${flagValue}`, true, minParameter)] : []
    }
    default:
      return []
  }
}

/** Returns the flag of each cause that has one. A cause for which the same flag is a candidate counts as related. */
export function chooseFlags(causesByColumn: readonly (readonly ColumnCause[])[]): Map<CauseAggregate, string> {
  const allCauses = causesByColumn.flat()
  const safetyByFlag = new Map<string, boolean>()
  const flags = new Map<CauseAggregate, string>()
  for (const columnCauses of causesByColumn) {
    const isSafe = ({ text, isGlobal, mayHide }: FlagCandidate): boolean =>
      safetyByFlag.getOrInsertComputed(text, () =>
        (isGlobal ? allCauses : columnCauses).every(
          (other) => !mayHide(other) || listCandidates(other).some((candidate) => candidate.text === text),
        ),
      )
    for (const cause of columnCauses) {
      const flag = listCandidates(cause).find(isSafe)
      if (flag) flags.set(cause.aggregate, flag.text)
    }
  }
  return flags
}
