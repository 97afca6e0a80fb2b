// The parts of a commit that both formats fill. Writers record them in free-form maps, so any value may have any type.
import type { Commit } from '../api/results.ts'

export type FileCounts = Pick<Commit, 'added_rows' | 'removed_rows' | 'added_files' | 'removed_files'>
export type StatementCounts = Pick<Commit, 'inserted_rows' | 'updated_rows' | 'deleted_rows'>
export type CommitDescription = Pick<Commit, 'operation' | 'user' | 'engine' | 'predicate'> & StatementCounts

export function findFirstText(...values: unknown[]): string | null {
  return values.find((value): value is string => typeof value === 'string' && value !== '') ?? null
}

/** Returns the first of `values` that is a count, as a number or as text. */
export function findFirstCount(...values: unknown[]): number | null {
  const count = values.find((value) => /^\d+$/.test(String(value)))
  return count === undefined ? null : Number(count)
}
