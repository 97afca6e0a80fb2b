// Dispatches a result or a failure to the renderer of a format. `content/` builds a report's content once for all formats.

import { createUsageError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import type { ResultFormat } from '../api/options.ts'
import type { AnyResult, Failure, TablesResult } from '../api/results.ts'
import { escapeMultilineText } from './control-characters.ts'
import { renderHtmlOverview } from './html/overview.ts'
import { renderHtmlFailure, renderHtmlReport } from './html/report.ts'
import type { RenderOptions, ReportResult } from './inputs.ts'
import { renderJunitFailure, renderJunitOverview, renderJunitReport } from './junit.ts'
import { renderMarkdownOverview } from './markdown/overview.ts'
import { renderMarkdownFailure, renderMarkdownReport } from './markdown/report.ts'
import { renderHistory } from './terminal/history.ts'
import { renderTerminalOverview } from './terminal/overview.ts'
import { renderSnapshotReport, renderTerminalReport } from './terminal/report.ts'

export type { RenderOptions, ReportResult }
export type ReportFileFormat = Exclude<ResultFormat, 'human'>

type Renderer<Value> = (value: Value, options: RenderOptions) => string

const RESULT_RENDERERS: Record<ResultFormat, { one: Renderer<ReportResult>; many: Renderer<TablesResult> }> = {
  human: { one: renderTerminalReport, many: renderTerminalOverview },
  json: { one: renderJson, many: renderJson },
  markdown: { one: renderMarkdownReport, many: renderMarkdownOverview },
  html: { one: renderHtmlReport, many: renderHtmlOverview },
  junit: { one: renderJunitReport, many: renderJunitOverview },
}

const FAILURE_RENDERERS: Record<ReportFileFormat, Renderer<Failure>> = {
  json: (error) => renderJson({ error }),
  markdown: renderMarkdownFailure,
  html: renderHtmlFailure,
  junit: renderJunitFailure,
}

export function renderReport(format: ResultFormat, result: AnyResult, options: RenderOptions): string {
  if (!Object.hasOwn(RESULT_RENDERERS, format))
    throw createUsageError(`the format is one of ${Object.keys(RESULT_RENDERERS).map(quoteString).join(', ')}`)
  if (!Array.isArray(result?.notices))
    throw createUsageError('this is not the result of a venn function', 'await the call first')
  if ('tables' in result) return RESULT_RENDERERS[format].many(result, options)
  if ('verdict' in result) return RESULT_RENDERERS[format].one(result, options)
  if (format === 'json') return renderJson(result)
  if (format === 'human') return 'commits' in result ? renderHistory(result.commits) : renderSnapshotReport(result)
  throw createUsageError('this result compares nothing, so it has no report', 'use the format human or json')
}

export function renderFailure(format: ReportFileFormat, failure: Failure, options: RenderOptions): string {
  return FAILURE_RENDERERS[format](failure, options)
}

function renderJson(value: object): string {
  return escapeMultilineText(`${JSON.stringify(value, null, 2)}\n`)
}
