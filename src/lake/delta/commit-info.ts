// The protocol leaves `commitInfo` to each writer. These are the fields of Spark, Databricks, delta-rs and Trino.
import {
  type CommitDescription,
  type FileCounts,
  findFirstCount,
  findFirstText,
  type StatementCounts,
} from '../commit-fields.ts'

export interface CommitInfo extends Partial<Record<string, unknown>> {
  inCommitTimestamp?: number
  operationParameters?: Record<string, unknown> | null
  operationMetrics?: Record<string, unknown> | null
}

const INSERTING_OPERATION = /^(WRITE|STREAMING UPDATE|COPY INTO|.*TABLE AS SELECT)$/

/** Spark writes a JSON list of conjuncts. */
function parsePredicate(text: string | null): string | null {
  if (!text?.startsWith('[')) return text
  try {
    const conjuncts: string[] = JSON.parse(text)
    return (conjuncts.length > 1 ? `(${conjuncts.join(') AND (')})` : conjuncts[0]) ?? null
  } catch {
    return text
  }
}

function countStatementRows(
  { operation, operationMetrics, operationParameters }: CommitInfo,
  { added_rows, removed_rows, removed_files }: FileCounts,
): StatementCounts {
  // delta-rs writes Spark's names in snake case.
  const metrics = new Map(
    Object.entries(operationMetrics ?? {}).map(([name, value]) => [name.replaceAll('_', '').toLowerCase(), value]),
  )
  const getCount = (...names: string[]): number | null =>
    findFirstCount(...names.map((name) => metrics.get(name.toLowerCase())))
  if (operation === 'MERGE')
    return {
      inserted_rows: getCount('numTargetRowsInserted'),
      updated_rows: getCount('numTargetRowsUpdated'),
      deleted_rows: getCount('numTargetRowsDeleted'),
    }
  if (operation === 'UPDATE') return { inserted_rows: 0, updated_rows: getCount('numUpdatedRows'), deleted_rows: 0 }
  if (operation === 'DELETE') {
    // A delete of whole files may report no rows, or 0.
    const netCount = added_rows === null || removed_rows === null ? null : removed_rows - added_rows
    return {
      inserted_rows: 0,
      updated_rows: 0,
      deleted_rows: getCount('numDeletedRows') || (removed_files ? netCount : getCount('numDeletedRows')),
    }
  }
  const writtenCount = INSERTING_OPERATION.test(String(operation)) ? getCount('numOutputRows', 'numAddedRows') : null
  if (writtenCount === null) return { inserted_rows: null, updated_rows: null, deleted_rows: null }
  // An overwrite by a predicate also writes the rows of its files that do not match, and only Spark counts those.
  const mayCopyRows = removed_files !== 0 && parsePredicate(findFirstText(operationParameters?.predicate)) !== null
  const copiedCount = getCount('numCopiedRows') ?? (mayCopyRows ? null : 0)
  return {
    inserted_rows: copiedCount === null ? null : writtenCount - copiedCount,
    updated_rows: 0,
    deleted_rows: getCount('numDeletedRows') ?? (mayCopyRows ? null : removed_rows),
  }
}

export function describeCommit(info: CommitInfo, fileCounts: FileCounts): CommitDescription {
  return {
    operation: findFirstText(info.operation),
    user: findFirstText(info.userName, info.userId),
    engine: findFirstText(info.engineInfo, info.clientVersion, /^trino-[^-]+/.exec(String(info.clusterId))?.[0]),
    predicate: parsePredicate(findFirstText(info.operationParameters?.predicate)),
    ...countStatementRows(info, fileCounts),
  }
}
