import type { BaselineResult, DiffResult, Failure, SchemaResult, StatsResult } from '../api/results.ts'

export type RowsResult = DiffResult | BaselineResult
export type ReportResult = RowsResult | SchemaResult | StatsResult

export interface RenderOptions {
  /** The version of venn. */
  readonly version: string
  /** When the report was generated, in ISO 8601. */
  readonly time: string
  readonly verbose: boolean
  readonly useColor: boolean
  /** The terminal's width in cells, if the report is written to one. */
  readonly width?: number
  /** Set if the notices were already written to the same terminal through stderr. */
  readonly omitsNotices?: boolean
}

export function formatFailureLines({ message, fix }: Failure): string[] {
  return fix ? [message, `fix: ${fix}`] : [message]
}

export function formatProvenance({ version, time }: RenderOptions): string {
  return `venn ${version}, ${time}`
}

export function isRowsResult(result: ReportResult): result is RowsResult {
  return 'added' in result
}

export function isBaselineResult(result: RowsResult): result is BaselineResult {
  return 'changed_columns' in result
}

export function isStatsResult(result: ReportResult): result is StatsResult {
  return 'columns' in result
}
