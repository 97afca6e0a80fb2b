// The formats and columns of an export, and the types in which its values are materialized.

import { extname } from 'node:path'
import { createUsageError } from '../../api/errors.ts'
import { SIDES, type Side } from '../../api/sides.ts'
import { toParquetType } from '../../formats/parquet/writer/schema.ts'
import type { ValueLayout } from '../../join/rows/value-rows.ts'
import { getColumnIndices, type Plan } from '../../plan/plan.ts'
import { formatType, STRING } from '../../table/schema.ts'

export type FileExportFormat = 'parquet' | 'csv' | 'ndjson'
/** `rows` is for `differingRows`. */
export type ExportFormat = FileExportFormat | 'rows'

const FORMAT_BY_EXTENSION = new Map<string, FileExportFormat>([
  ['.parquet', 'parquet'],
  ['.csv', 'csv'],
  ['.ndjson', 'ndjson'],
  ['.jsonl', 'ndjson'],
])

export interface ExportField {
  readonly name: string
  /** An index in the plan. */
  readonly column: number
  /** Absent for a key, which comes from the side that has the row. */
  readonly side?: Side
}

/** The columns come in the order of these properties. */
export interface ExportLayout {
  readonly statusName: string
  readonly keyFields: readonly ExportField[]
  readonly changedColumnsName: string
  readonly valueFields: readonly ExportField[]
}

export function getExportFormat(path: string): FileExportFormat {
  const format = FORMAT_BY_EXTENSION.get(extname(path).toLowerCase())
  if (format) return format
  throw createUsageError(
    `--output ${path} has no format that venn writes`,
    'end it in .parquet, .csv or .ndjson; a baseline is saved by venn snapshot',
  )
}

/** Key columns retain their names. Readers may ignore case, so no two names differ only in case. */
export function createExportLayout(plan: Plan): ExportLayout {
  const usedNames = new Set<string>()
  const reserveName = (name: string): string => {
    if (usedNames.has(name.toLowerCase())) return reserveName(`${name}_`)
    usedNames.add(name.toLowerCase())
    return name
  }
  const keyFields = getColumnIndices(plan, 'key').map((column) => ({
    name: reserveName(plan.columns[column].name),
    column,
  }))
  const [statusName, changedColumnsName] = ['status', 'changed_columns'].map(reserveName)
  const valueFields = getColumnIndices(plan, 'value').flatMap((column) =>
    SIDES.map((side) => ({ name: reserveName(`${side}_${plan.columns[column].name}`), column, side })),
  )
  return { statusName, keyFields, changedColumnsName, valueFields }
}

/** In a typed format, a masked column and a key that has two types are written as text. */
export function createExportValueLayout(plan: Plan, side: Side, format: ExportFormat): ValueLayout {
  const types = plan.columns.map(({ role, mask, ...rules }) => {
    const { type } = rules[side]
    if (format === 'csv' || format === 'rows') return type
    if (mask || (role === 'key' && formatType(rules.left.type) !== formatType(rules.right.type))) return STRING
    return format === 'parquet' ? toParquetType(type) : type
  })
  return { side, types, hasLiterals: format === 'parquet' }
}
