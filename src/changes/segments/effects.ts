// A changed cell has its new value on the right side, so a term on it could describe the effect of a fault and not its
// cause: on random rows that were set to 0, `x = 0` fits perfectly.
import { sumNumbers } from '../../api/numbers.ts'
import type { CountedGroup } from '../groups/largest.ts'
import type { Feature } from './features.ts'
import { type LabeledRow, UNCHANGED } from './sample.ts'
import { matchesCode, type Term } from './terms.ts'

/**
 * A column that changed in this fraction of a group's rows and of its supersets' may have been changed by its fault.
 */
const MIN_SHARED_FAULT_FRACTION = 0.05
/** A range on a column of the group must classify this fraction of the rows alike, whether by old or by new values. */
const MIN_STABLE_FRACTION = 0.9

export interface ChangeCounts {
  readonly groups: readonly CountedGroup[]
  /** For each column of the plan. */
  readonly changedCounts: readonly number[]
  readonly matchedRowCount: number
  /** Returns by how much at most a column changed in nearly all rows of a group, if its values have differences. */
  getMaxOffset(label: number, column: number): number | undefined
}

/** Tells causes from effects for the group at index `label`, whose `supersets` include itself. */
export class EffectDetector {
  constructor(
    private readonly sample: readonly LabeledRow[],
    private readonly counts: ChangeCounts,
    private readonly label: number,
    private readonly supersets: readonly CountedGroup[],
  ) {}

  /** Whether `column` changes far more often with the group's columns than without them. */
  isChangedTogether(column: number): boolean {
    const { counts, supersets } = this
    const countRows = (groups: readonly CountedGroup[]): number => sumNumbers(groups.map(({ rowCount }) => rowCount))
    const [rowCount, changedCount] = [
      countRows(supersets),
      countRows(supersets.filter(({ columns }) => columns.includes(column))),
    ]
    const otherFraction = (counts.changedCounts[column] - changedCount) / (counts.matchedRowCount - rowCount) || 0
    return changedCount === rowCount || changedCount / rowCount > Math.max(2 * otherFraction, MIN_SHARED_FAULT_FRACTION)
  }

  /**
   * Returns the features to search. A column of the group itself allows only ranges, which its old values can share.
   */
  selectFeatures(features: readonly Feature[]): Feature[] {
    const { counts, label } = this
    return features.flatMap((feature) => {
      if (!counts.groups[label].columns.includes(feature.column)) return feature
      return feature.isOrdered && counts.getMaxOffset(label, feature.column) !== undefined
        ? { ...feature, hasOnlyRanges: true }
        : []
    })
  }

  /** Whether `term` may match the group's rows only because of their new values. */
  isEffect(term: Term): boolean {
    const { sample, counts, label, supersets } = this
    const { column, codes, values } = term.feature
    if (!this.isChangedTogether(column)) return false
    const isOwnColumn = counts.groups[label].columns.includes(column)
    const isChanged = counts.groups.map((group, index) =>
      isOwnColumn ? index === label : supersets.includes(group) && group.columns.includes(column),
    )
    const changedCodes = codes.filter((_, row) => isChanged[sample[row].label])
    if (!isOwnColumn || term.kind === 'list')
      return 2 * changedCodes.filter((code) => matchesCode(term, code)).length >= changedCodes.length
    // An old value is within `maxOffset` of its new one, so the range must tell the rows apart by more than that.
    const maxOffset = counts.getMaxOffset(label, column) as number
    const [min = -Infinity, max = Infinity] = [term.minCode, term.maxCode].map((code) =>
      code === undefined ? code : values[code],
    )
    const countInside = (someCodes: Uint16Array, margin: number): number =>
      someCodes.filter((code) => values[code] >= min - margin && values[code] <= max + margin).length
    const unchangedCodes = codes.filter((code, row) => sample[row].label === UNCHANGED && code < values.length)
    const countOutside = (margin: number): number => unchangedCodes.length - countInside(unchangedCodes, margin)
    return (
      countInside(changedCodes, -maxOffset) < MIN_STABLE_FRACTION * countInside(changedCodes, 0) ||
      countOutside(maxOffset) <= MIN_STABLE_FRACTION * countOutside(0)
    )
  }
}
