// Scripts parse these lines, so their format does not depend on the terminal width.

import { formatInteger } from '../../api/format.ts'
import type { SchemaDiff } from '../../api/results.ts'
import { COUNT_SYMBOLS, createSchemaChangeLines, getChangedColumns, getRowCounts } from '../content/summary.ts'
import { createLine, joinLines, type ReportLine } from '../content/table.ts'
import { isRowsResult, isStatsResult, type ReportResult, type RowsResult } from '../inputs.ts'

const SEPARATOR = '   '

function createSchemaLine(schema: SchemaDiff): ReportLine {
  return joinLines(
    [createLine(`schema: ${schema.equal ? 'identical' : 'different'}`), ...createSchemaChangeLines(schema)],
    SEPARATOR,
  )
}

function createCountLines(result: RowsResult): ReportLine[] {
  const knownCounts = getRowCounts(result).flatMap(({ label, rowCount, style }) =>
    rowCount === null ? [] : [createLine(`${COUNT_SYMBOLS[label]}${formatInteger(rowCount)} ${label}`, style)],
  )
  return result.changed === null ? [...knownCounts, createLine('changed rows unknown')] : knownCounts
}

function createRowsLines(result: ReportResult): ReportLine[] {
  if (!isRowsResult(result) && !isStatsResult(result)) return []
  const rowCountsText = `left ${formatInteger(result.left_rows)}, right ${formatInteger(result.right_rows)}`
  const parts = isRowsResult(result)
    ? [...createCountLines(result), createLine(`(${rowCountsText})`, 'faint')]
    : [createLine(rowCountsText)]
  return [joinLines([createLine('rows:'), ...parts], SEPARATOR)]
}

function createColumnsLines(result: ReportResult): ReportLine[] {
  const columns = getChangedColumns(result).map(([name, rowCount]) =>
    rowCount === null ? name : `${name}(${formatInteger(rowCount)})`,
  )
  return columns.length > 0 ? [createLine(`changed columns: ${columns.join(' ')}`)] : []
}

export function createHeadline(result: ReportResult): ReportLine[] {
  return [createSchemaLine(result.schema), ...createRowsLines(result), ...createColumnsLines(result)]
}
