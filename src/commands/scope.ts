// Builds a result's `comparison` field, which records what was compared and what was excluded.

import { version } from '../../package.json'
import { listOptions, type NamedOption, OPTIONS, type OptionName } from '../api/option-table.ts'
import { markPath, resolveMarks } from '../api/redaction.ts'
import type { ComparedSide, ComparisonScope } from '../api/results.ts'
import { mapSides, SIDES } from '../api/sides.ts'
import { ColumnSelector } from '../plan/column-selection.ts'
import type { Plan } from '../plan/plan.ts'
import { declaresType } from '../table/schema.ts'
import { listQualifications, type RowCounts } from './qualifications.ts'
import type { CommandContext } from './query.ts'
import type { Settings } from './settings.ts'

/** Returns the predicates of `--where`, with a placeholder for any that compares a masked column with a value. */
export function formatPredicates({ where = [] }: Settings, { conditions, columns }: Plan): string[] {
  return [where].flat().map((source) => {
    const maskedCondition = conditions.find(
      (condition) =>
        condition.source === source && condition.operands.length > 0 && columns[condition.columnIndex].mask,
    )
    return maskedCondition ? `(a condition on the masked column ${columns[maskedCondition.columnIndex].name})` : source
  })
}

function isSet(option: NamedOption, value: unknown): boolean {
  if (typeof value === 'object') return value !== null && Object.keys(value).length > 0
  return value !== undefined && (value !== false || 'negatedDescription' in option)
}

/** Returns the entries of `values` that are set and that a result records, in the order of the option table. */
function pickRecordedOptions(values: Partial<Record<OptionName, unknown>> | undefined): Record<string, unknown> {
  const options = listOptions().filter((option) => option.isRecorded && isSet(option, values?.[option.name]))
  return Object.fromEntries(options.map(({ name }) => [name, values?.[name]]))
}

function recordOptions(settings: Settings, where: readonly string[]): ComparisonScope['options'] {
  return pickRecordedOptions({
    ...settings,
    ...mapSides((side) => pickRecordedOptions(settings[side])),
    onDup: settings.onDup === OPTIONS.onDup.default ? undefined : settings.onDup,
    where,
  })
}

/** `counts` is absent if no rows were read. `where` is from `formatPredicates`. */
export function describeScope(
  {
    tables,
    settings,
    lakes,
    recordedLeft,
    commits,
  }: Pick<CommandContext, 'tables' | 'settings' | 'lakes' | 'recordedLeft' | 'commits'>,
  where: readonly string[] = [],
  counts?: RowCounts,
): ComparisonScope {
  const snapshots = { ...lakes.snapshotIds, left: recordedLeft?.origin?.snapshot ?? lakes.snapshotIds.left }
  const sides = mapSides(
    (side): ComparedSide => ({
      label: settings[`${side}Label`] || resolveMarks(markPath(tables[side].name), Boolean(settings.comparison.mask)),
      snapshot: snapshots[side],
      ...(commits[side] && { commit: commits[side] }),
      duplicate_rows_dropped: counts?.duplicateRowCounts[side] ?? 0,
      blank_rows_skipped: counts?.blankRowCounts[side] ?? 0,
    }),
  )
  const untypedSides = SIDES.filter((side) => !tables[side].columns.some(({ type }) => declaresType(type)))
  const reason = untypedSides.length > 1 ? 'neither side declares any' : `the ${untypedSides[0]} side declares none`
  const ignoredColumns = new ColumnSelector(tables, settings).ignoredNames
  return {
    version,
    ...sides,
    ignored_columns: ignoredColumns,
    options: recordOptions(settings, where),
    notes: untypedSides.length > 0 ? [`types were not compared: ${reason}`] : [],
    qualifications: listQualifications(settings, ignoredColumns.length, counts),
  }
}
