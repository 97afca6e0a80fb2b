// Finds the segments of one side: searches a sample for each predicate, and then counts its matches exactly.
import type { Segment } from '../../api/results.ts'
import type { Side } from '../../api/sides.ts'
import type { QueryContext } from '../../join/context.ts'
import type { SideSurvey } from '../../join/survey.ts'
import type { PartitionedBuffer } from '../../runtime/partitioned-buffer.ts'
import type { SecondPassInputs } from '../sink.ts'
import { countMatchesJob } from './count.ts'
import type { ChangeCounts } from './effects.ts'
import { readFeatures } from './features.ts'
import { planPredicates } from './predicates.ts'
import { type DifferingRows, sampleRows, UNMATCHED } from './sample.ts'
import { findGroupPredicate, findUnmatchedPredicate, listSearchedGroups } from './targets.ts'
import { MIN_RECALL } from './terms.ts'

/** Rows between two bounds belong inside if they differ at least a quarter as often as the rows inside `other` do. */
function isBetterFit(segment: Segment, other: Segment): boolean {
  return (
    4 * (segment.rows - other.rows) * other.matching_rows > (segment.matching_rows - other.matching_rows) * other.rows
  )
}

/** Returns the segments by label. `members` are the group members of the right side. */
export async function findSegments(
  context: QueryContext,
  inputs: SecondPassInputs,
  side: Side,
  survey: SideSurvey,
  counts: ChangeCounts,
  members?: PartitionedBuffer,
): Promise<Map<number, Segment>> {
  const { plan, result } = inputs
  const groups = members ? counts.groups : []
  const rowCounts = new Map([
    ...listSearchedGroups(groups).map((label) => [label, groups[label].rowCount] as const),
    [UNMATCHED, result.unmatched[side].count],
  ])
  const labels = [...rowCounts].flatMap(([label, rowCount]) => (rowCount > 1 ? label : []))
  if (labels.length === 0 || inputs.matchedRowCount === 0) return new Map()
  const differingRows: DifferingRows = {
    side,
    unmatchedRows: result.unmatchedRows[side] as PartitionedBuffer,
    members,
    groupHashes: groups.map(({ hash }) => hash),
  }
  const sample = await sampleRows(context, inputs, survey, differingRows, groups)
  const features = await readFeatures(
    context,
    inputs,
    side,
    sample.map(({ rowId }) => rowId),
  )
  const found = labels
    .map((label) =>
      label === UNMATCHED
        ? findUnmatchedPredicate(sample, features, side === 'right' ? counts : undefined)
        : findGroupPredicate(sample, features, counts, label),
    )
    .filter(({ terms }) => terms.length > 0)
  const { conditions, predicates } = await planPredicates(context, inputs, side, sample, found)
  if (predicates.length === 0) return new Map()
  const matchCounts = await context.workers.runJob(
    countMatchesJob,
    {
      ...differingRows,
      plan,
      splitCount: context.tables[side].splitCount,
      conditions,
      predicates,
    },
    { onProgress: context.trackProgress('segments', 0.5) },
  )
  const segments = new Map<number, Segment>()
  for (const [index, { label, where }] of predicates.entries()) {
    const [segment, best] = [{ where, ...matchCounts[index] }, segments.get(label)]
    if (segment.rows >= MIN_RECALL * (rowCounts.get(label) as number) && (!best || isBetterFit(segment, best)))
      segments.set(label, segment)
  }
  return segments
}
