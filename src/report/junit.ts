// JUnit XML, for the test tab of a CI server. Each table is one test case, whose output is the terminal report.

import type { Failure, TableOutcome, TablesResult } from '../api/results.ts'
import { isPassing } from './content/overview.ts'
import { formatVerdict } from './content/summary.ts'
import { escapeCodeUnits } from './control-characters.ts'
import { type HtmlContent, html, type Markup } from './html/markup.ts'
import { formatFailureLines, formatProvenance, type RenderOptions, type ReportResult } from './inputs.ts'
import { renderTerminalTable } from './terminal/overview.ts'
import { renderTerminalReport } from './terminal/report.ts'

/** XML 1.0 cannot represent these characters. The `html` template has already escaped the control characters. */
const FORBIDDEN_CHARACTERS = /[\ufffe\uffff\p{Surrogate}]/gu

interface TestCase {
  readonly name: string
  readonly outcome?: { readonly element: 'failure' | 'error'; readonly type: string; readonly message: string }
  readonly lines: readonly string[]
}

function renderTestCase({ name, outcome, lines }: TestCase, options: RenderOptions): Markup {
  const text: HtmlContent = [...lines, '', formatProvenance(options)].map((line) => html`${line}\n`)
  const body: Markup = outcome
    ? html`<${outcome.element} type="${outcome.type}" message="${outcome.message}">${text}</${outcome.element}>`
    : html`<system-out>${text}</system-out>`
  return html`<testcase classname="venn" name="${name}">\n${body}\n</testcase>\n`
}

function renderSuite(testCases: readonly TestCase[], options: RenderOptions): string {
  const [failureCount, errorCount] = ['failure', 'error'].map(
    (element) => testCases.filter(({ outcome }) => outcome?.element === element).length,
  )
  const counts = html`tests="${testCases.length}" failures="${failureCount}" errors="${errorCount}"`
  return html`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="venn" ${counts}>
<testsuite name="venn" ${counts} skipped="0" timestamp="${options.time.replace('Z', '')}">
${testCases.map((testCase) => renderTestCase(testCase, options))}</testsuite>
</testsuites>
`.source.replace(FORBIDDEN_CHARACTERS, escapeCodeUnits)
}

function splitLines(report: string): string[] {
  return report.trimEnd().split('\n')
}

function createTableCase(table: TableOutcome, options: RenderOptions): TestCase {
  const { name, status, result, error } = table
  const lines = splitLines(renderTerminalTable(table, options))
  if (error) return { name, outcome: { element: 'error', type: error.code, message: error.message }, lines }
  const message = result ? formatVerdict(result) : lines[0]
  return { name, outcome: isPassing(table) ? undefined : { element: 'failure', type: status, message }, lines }
}

export function renderJunitOverview({ tables }: TablesResult, options: RenderOptions): string {
  return renderSuite(
    tables.map((table) => createTableCase(table, options)),
    options,
  )
}

export function renderJunitReport(result: ReportResult, options: RenderOptions): string {
  const { verdict, comparison } = result
  const message = formatVerdict(result)
  return renderSuite(
    [
      {
        name: `${comparison.left.label} → ${comparison.right.label}`,
        outcome: verdict === 'different' ? { element: 'failure', type: verdict, message } : undefined,
        lines: splitLines(renderTerminalReport(result, options)),
      },
    ],
    options,
  )
}

export function renderJunitFailure(failure: Failure, options: RenderOptions): string {
  const outcome = { element: 'error', type: failure.code, message: failure.message } as const
  return renderSuite([{ name: 'no verdict', outcome, lines: formatFailureLines(failure) }], options)
}
