// The scope of a comparison: its inputs, key, ignored columns and options.

import { formatFlags } from '../../api/flags.ts'
import type { ComparedSide, ComparisonScope } from '../../api/results.ts'
import { SIDES } from '../../api/sides.ts'
import { isRowsResult, type ReportResult } from '../inputs.ts'
import { formatItems } from './table.ts'

export type ScopeField = readonly [name: string, value: string]

function formatSide({ label, snapshot, commit }: ComparedSide): string {
  const { id, time } = commit ?? snapshot ?? {}
  return id ? `${label} (${commit ? 'commit' : 'snapshot'} ${id}${time ? ` of ${time}` : ''})` : label
}

export function listSideFields(scope: ComparisonScope): ScopeField[] {
  return SIDES.map((side) => [side, formatSide(scope[side])])
}

/** Omits fields whose value is empty. */
export function listScopeFields(result: ReportResult, maxItemCount: number): ScopeField[] {
  const { ignored_columns, options, notes } = result.comparison
  const fields: ScopeField[] = [
    ['key', isRowsResult(result) ? result.key.join(', ') || 'none: whole rows were compared' : ''],
    ['ignored', formatItems(ignored_columns, maxItemCount)],
    // `where` is rendered separately.
    ['flags', formatFlags({ ...options, where: undefined }).join(' ')],
    ...notes.map((note): ScopeField => ['note', note]),
  ]
  return fields.filter(([, value]) => value !== '')
}
