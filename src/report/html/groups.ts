// A card for each change group, and for the added or removed rows if they have a segment.
import { formatCount, formatInteger } from '../../api/format.ts'
import type { ChangeExample, ChangeGroup, Segment } from '../../api/results.ts'
import { isOverlap } from '../../changes/groups/overlap.ts'
import { hasSampledCauses } from '../content/causes.ts'
import { formatKey, toReportExample } from '../content/examples.ts'
import { createExplainHint, formatGroupColumns, listUnmatchedSegments } from '../content/groups.ts'
import { createLine, limitLines, type ReportLimits, type ReportLine } from '../content/table.ts'
import { createChangeLine, formatEstimatedShare, formatShare } from '../content/values.ts'
import { isBaselineResult, type RowsResult } from '../inputs.ts'
import { type HtmlContent, html, type Markup } from './markup.ts'
import { renderCell, renderSection } from './tables.ts'

const MAX_EXAMPLE_COUNT = 2
const MAX_CAUSES_PER_COLUMN = 3

function renderSegment(segment: Segment | null | undefined, rowCount: number, sideName: string): HtmlContent {
  if (segment === undefined) return []
  if (segment === null) return html`<p class="faint">No predicate was found that picks out these rows.</p>`
  const { where, rows, matching_rows } = segment
  return html`<div><div class="line">where <span class="flag">${where}</span></div>
<p class="faint">${rows === rowCount ? 'All' : formatShare(rows / rowCount)} of these rows match, of ${formatInteger(matching_rows)} that do on the ${sideName}.</p></div>`
}

function renderCauses({ causes }: ChangeGroup, isEstimate: boolean): HtmlContent {
  const fields = Object.entries(causes).flatMap(([name, columnCauses]) => {
    const lines = columnCauses
      .slice(0, MAX_CAUSES_PER_COLUMN)
      .map(({ description, share }) => [
        ...createLine(description),
        ...(share < 1 ? createLine(` ${(isEstimate ? formatEstimatedShare : formatShare)(share)}`, 'faint') : []),
      ])
    return lines.length > 0 ? html`<dt class="line">${name}</dt><dd>${renderCell(lines)}</dd>` : []
  })
  return fields.length > 0 && html`<dl>${fields}</dl>`
}

function createExampleLines(row: ChangeExample, { maxValueWidth, maxValueCount }: ReportLimits): ReportLine[] {
  const example = toReportExample(row)
  const changes = example.changes.map((change) => [
    ...createLine(`  ${change.path}: `),
    ...createChangeLine(change, maxValueWidth),
  ])
  return [createLine(formatKey(example, maxValueWidth), 'faint'), ...limitLines(changes, maxValueCount)]
}

/** Returns the group's own example, and those of `otherExamples` that are in it. */
function listExamples({ columns, example }: ChangeGroup, otherExamples: readonly ChangeExample[]): ChangeExample[] {
  const isInGroup = ({ key, changes }: ChangeExample): boolean =>
    JSON.stringify(key) !== JSON.stringify(example.key) &&
    Object.keys(changes).length === columns?.length &&
    columns.every((name) => Object.hasOwn(changes, name))
  return [example, ...otherExamples.filter(isInGroup)].slice(0, MAX_EXAMPLE_COUNT)
}

function renderCard(status: string, title: string, rowCount: number, note: string, body: HtmlContent): Markup {
  return html`<article class="card ${status}-card"><div class="caption"><h3 class="line">${title}</h3>
<span><b>${formatCount(rowCount, 'row')}</b><span class="faint">${note}</span></span></div>${body}</article>\n`
}

export function renderGroupsSection(result: RowsResult, limits: ReportLimits): HtmlContent {
  if (isBaselineResult(result)) return []
  const { change_groups: groups, changed, changed_examples } = result
  const isEstimate = hasSampledCauses(result)
  const overlaps = groups.filter((group) => isOverlap(group, groups))
  const renderGroup = (group: ChangeGroup): Markup => {
    const examples = listExamples(group, changed_examples).flatMap((example) => createExampleLines(example, limits))
    return renderCard(
      'changed',
      formatGroupColumns(group, limits),
      group.rows,
      ` · ${formatShare(group.rows / changed)}`,
      [
        // The remainder and small overlaps are not searched.
        group.segment || (group.columns && !overlaps.includes(group))
          ? renderSegment(group.segment, group.rows, 'right')
          : [],
        renderCauses(group, isEstimate),
        html`<div class="example">${renderCell(examples)}</div>`,
      ],
    )
  }
  const cards = [
    ...groups.filter((group) => !overlaps.includes(group)).map(renderGroup),
    ...listUnmatchedSegments(result).map(({ status, rows, segment }) =>
      renderCard(
        status,
        `${status} rows`,
        rows,
        '',
        renderSegment(segment, rows, status === 'added' ? 'right' : 'left'),
      ),
    ),
  ]
  if (cards.length === 0) return []
  return renderSection('change groups', [
    html`<div class="cards">${cards}</div>`,
    overlaps.length > 0 &&
      html`<details><summary>${formatCount(overlaps.length, 'smaller group')} with the columns of several above</summary>
<div class="cards">${overlaps.map(renderGroup)}</div></details>`,
    createExplainHint(result).map((line) => html`<div class="footnote">${renderCell([line])}</div>`),
  ])
}
