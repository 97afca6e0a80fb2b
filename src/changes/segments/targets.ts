// Decides which sampled rows a segment must separate, and by which columns. Faults overlap, so a row that lacks one
// fault is evidence against a predicate only if no other fault has moved it to another group.
import { sumNumbers } from '../../api/numbers.ts'
import type { CountedGroup } from '../groups/largest.ts'
import { isOverlap } from '../groups/overlap.ts'
import { type ChangeCounts, EffectDetector } from './effects.ts'
import type { Feature } from './features.ts'
import { type LabeledRow, UNCHANGED, UNMATCHED } from './sample.ts'
import { adjustPredicate, findPredicate } from './search.ts'
import type { LabeledIndices, Term } from './terms.ts'

/** A column that changed in this fraction of the matched rows tells them from the added rows by that change alone. */
const MIN_REWRITTEN_FRACTION = 0.2
const MIN_OVERLAP_FRACTION = 0.03

/** A predicate, with the rows that it was found in. */
export interface FoundPredicate {
  readonly label: number
  readonly terms: readonly Term[]
  readonly rows: LabeledIndices
}

function selectRows(sample: readonly LabeledRow[], isSelected: (row: LabeledRow) => boolean): number[] {
  const indices: number[] = []
  for (let index = 0; index < sample.length; index++) if (isSelected(sample[index])) indices.push(index)
  return indices
}

function isSubset(subset: CountedGroup, superset: CountedGroup): boolean {
  return new Set(subset.columns).isSubsetOf(new Set(superset.columns))
}

/**
 * Returns the indices of the groups to search. A small overlap of faults tells nothing that their own groups do not.
 */
export function listSearchedGroups(groups: readonly CountedGroup[]): number[] {
  const sizedGroups = groups.map(({ columns, rowCount }) => ({ columns, rows: rowCount }))
  const minOverlapRowCount = MIN_OVERLAP_FRACTION * sumNumbers(groups.map(({ rowCount }) => rowCount))
  return sizedGroups.flatMap((group, index) =>
    group.rows >= minOverlapRowCount || !isOverlap(group, sizedGroups) ? index : [],
  )
}

/** Finds the predicate of the group at index `label`. */
export function findGroupPredicate(
  sample: readonly LabeledRow[],
  allFeatures: readonly Feature[],
  counts: ChangeCounts,
  label: number,
): FoundPredicate {
  const { groups } = counts
  const areSupersets = groups.map((other) => isSubset(groups[label], other))
  const areProperSubsets = groups.map((other, index) => index !== label && isSubset(other, groups[label]))
  const supersets = groups.filter((_, index) => areSupersets[index])
  const detector = new EffectDetector(sample, counts, label, supersets)
  const selectFromSide = (isSelected: (groupIndex: number) => boolean, hasUnchanged: boolean): number[] =>
    selectRows(
      sample,
      (row) => row.isInSideSample && (row.label >= 0 ? isSelected(row.label) : hasUnchanged && row.label === UNCHANGED),
    )
  const rows = {
    positives: selectRows(sample, (row) => row.label === label),
    negatives: selectFromSide((index) => areProperSubsets[index], true),
  }
  const findCauses = (features: readonly Feature[]): Term[] => {
    const found = findPredicate(features, rows)
    const effects = found.filter((term) => detector.isEffect(term)).map(({ feature }) => feature)
    return effects.length === 0 ? found : findCauses(features.filter((feature) => !effects.includes(feature)))
  }
  const terms = findCauses(detector.selectFeatures(allFeatures))
  if (terms.length === 0) return { label, terms, rows }
  // Another fault may have hit all the rows beyond a bound, so that they are neither positives nor negatives yet.
  const allRows = {
    positives: selectFromSide((index) => areSupersets[index], false),
    negatives: selectFromSide((index) => !areSupersets[index], true),
  }
  const stableFeatures = allFeatures.filter(({ column }) => !detector.isChangedTogether(column))
  return {
    label,
    terms: adjustPredicate(stableFeatures, allRows, terms, rows.positives),
    rows: { positives: [...new Set([...rows.positives, ...allRows.positives])], negatives: allRows.negatives },
  }
}

/** `counts` are given for the added rows, whose side has the new values of the changed rows. */
export function findUnmatchedPredicate(
  sample: readonly LabeledRow[],
  allFeatures: readonly Feature[],
  counts?: ChangeCounts,
): FoundPredicate {
  const features = allFeatures.filter(
    ({ column }) => !counts || counts.changedCounts[column] <= MIN_REWRITTEN_FRACTION * counts.matchedRowCount,
  )
  const rows = {
    positives: selectRows(sample, ({ label }) => label === UNMATCHED),
    negatives: selectRows(sample, ({ label, isInSideSample }) => isInSideSample && label !== UNMATCHED),
  }
  return { label: UNMATCHED, terms: findPredicate(features, rows), rows }
}
