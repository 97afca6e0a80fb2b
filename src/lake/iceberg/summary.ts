// What a snapshot's summary records of its commit: the fields of the spec, and those of Spark and Trino.
import {
  type CommitDescription,
  type FileCounts,
  findFirstCount,
  findFirstText,
  type StatementCounts,
} from '../commit-fields.ts'

type Summary = Partial<Record<string, string>>

/** A summary omits counts of 0, and does not record how many rows an equality delete removes. */
function countFileChanges(summary: Summary): FileCounts {
  const hasCounts = Object.keys(summary).some((key) => /^(total|added|deleted)-/.test(key))
  const getCount = (key: string): number => Number(summary[key] ?? 0)
  const getCountOrNull = (value: number): number | null => (hasCounts ? value : null)
  const removedRowCount =
    getCount('deleted-records') + getCount('added-position-deletes') - getCount('removed-position-deletes')
  const isRemovedRowCountKnown = getCount('added-equality-deletes') + getCount('removed-equality-deletes') === 0
  return {
    added_rows: getCountOrNull(getCount('added-records')),
    removed_rows: isRemovedRowCountKnown ? getCountOrNull(Math.max(removedRowCount, 0)) : null,
    added_files: getCountOrNull(getCount('added-data-files')),
    removed_files: getCountOrNull(getCount('deleted-data-files')),
  }
}

function countStatementRows(summary: Summary, { added_rows, removed_rows }: FileCounts): StatementCounts {
  const getMergeCount = (verb: string): number | null =>
    findFirstCount(summary[`spark.merge-into.num-target-rows-${verb}`])
  if (getMergeCount('updated') !== null)
    return {
      inserted_rows: getMergeCount('inserted'),
      updated_rows: getMergeCount('updated'),
      deleted_rows: getMergeCount('deleted'),
    }
  const updatedCount = findFirstCount(summary['spark.update.num-updated-rows'])
  if (updatedCount !== null) return { inserted_rows: 0, updated_rows: updatedCount, deleted_rows: 0 }
  const deletedCount = findFirstCount(summary['spark.delete.num-deleted-rows'])
  if (deletedCount !== null) return { inserted_rows: 0, updated_rows: 0, deleted_rows: deletedCount }
  // The spec defines these operations: one only adds rows, one only removes them, and one leaves them as they are.
  if (summary.operation === 'append') return { inserted_rows: added_rows, updated_rows: 0, deleted_rows: 0 }
  if (summary.operation === 'delete' && !added_rows)
    return { inserted_rows: 0, updated_rows: 0, deleted_rows: removed_rows }
  const count = summary.operation === 'replace' ? 0 : null
  return { inserted_rows: count, updated_rows: count, deleted_rows: count }
}

export function describeCommit(summary: Summary): CommitDescription & FileCounts {
  const fileCounts = countFileChanges(summary)
  const engineName = findFirstText(
    summary['engine-name'],
    summary.trino_query_id && 'trino',
    summary['spark.app.id'] && 'spark',
  )
  return {
    operation: findFirstText(summary.operation),
    user: findFirstText(summary.trino_user),
    engine: engineName && [engineName, findFirstText(summary['engine-version']) ?? []].flat().join(' '),
    predicate: null,
    ...countStatementRows(summary, fileCounts),
    ...fileCounts,
  }
}
