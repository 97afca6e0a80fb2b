// The change groups and the segments: what changed together, where, and how.
import { formatCount, formatInteger } from '../../api/format.ts'
import { sumNumbers } from '../../api/numbers.ts'
import type { ChangeGroup, GroupCause, Segment } from '../../api/results.ts'
import { isOverlap } from '../../changes/groups/overlap.ts'
import { isBaselineResult, type RowsResult } from '../inputs.ts'
import { hasSampledCauses } from './causes.ts'
import {
  createLine,
  createList,
  getLineText,
  joinLines,
  limitLines,
  type ReportLimits,
  type ReportLine,
  type ReportTable,
} from './table.ts'
import { formatShare, formatValue } from './values.ts'

const MAX_LISTED_CAUSE_COUNT = 3
const MIN_MAIN_CAUSE_SHARE = 0.25
/** A predicate or a cause that covers less than this is qualified. */
const MIN_COMPLETE_SHARE = 0.95
/** Fewer differing rows are quicker to read than to explain. */
const MIN_EXPLAINED_ROW_COUNT = 10

/** The added or the removed rows, if they have a segment. */
export interface UnmatchedSegment {
  readonly status: 'added' | 'removed'
  readonly rows: number
  readonly segment: Segment
}

export function listUnmatchedSegments(result: RowsResult): UnmatchedSegment[] {
  return (['added', 'removed'] as const).flatMap((status) => {
    const segment = result[`${status}_segment`]
    return segment ? { status, rows: result[status], segment } : []
  })
}

export function formatGroupColumns({ columns }: ChangeGroup, { maxValueCount }: ReportLimits): string {
  if (!columns) return 'other sets of columns'
  return limitLines(
    columns.map((name) => createLine(name)),
    maxValueCount,
  )
    .map(getLineText)
    .join(', ')
}

/** Returns, for example, `tax × 0.8421`. */
function formatCause(name: string, { kind, description, constant }: GroupCause, maxWidth: number): string {
  if (constant === undefined) return `${name}: ${description}`
  if (kind === 'constant_value') return `${name} → ${formatValue(constant, maxWidth)}`
  return `${name} ${kind === 'constant_factor' ? '× ' : ''}${constant}`
}

/**
 * Lists each column's main causes. One that does not explain nearly all of the column's cells is given with its share.
 */
function createMainCausesLine({ columns, causes }: ChangeGroup, maxWidth: number): ReportLine {
  const lines = Object.entries(causes).flatMap(([name, columnCauses]) =>
    columnCauses
      .filter(({ kind, share }) => kind !== 'other' && share >= MIN_MAIN_CAUSE_SHARE)
      .map((cause) => {
        const text = columns?.length === 1 ? cause.description : formatCause(name, cause, maxWidth)
        return createLine(cause.share < MIN_COMPLETE_SHARE ? `${formatShare(cause.share)} ${text}` : text)
      }),
  )
  return lines.length > 0
    ? [{ text: ' (' }, ...joinLines(limitLines(lines, MAX_LISTED_CAUSE_COUNT), ', '), { text: ')' }]
    : []
}

/** `affectedCount` is at most how many rows the fault has changed, including those in other groups. */
function createSegmentLine(
  segment: Segment | null | undefined,
  rowCount: number,
  affectedCount = rowCount,
): ReportLine {
  if (!segment) return []
  const { where, rows, matching_rows } = segment
  const recall = rows < MIN_COMPLETE_SHARE * rowCount ? `, ${formatShare(rows / rowCount)} of them` : ''
  const precision =
    affectedCount < MIN_COMPLETE_SHARE * matching_rows ? ` among the ${formatInteger(matching_rows)}` : ''
  return [{ text: `${recall}${precision} where ` }, { text: where, style: 'flag' }]
}

/** Returns a line if `--explain-all` could add to the result. It cannot be given with `--summary` or a baseline. */
export function createExplainHint(result: RowsResult): ReportLine[] {
  const { added, removed, changed, change_groups, added_examples, removed_examples } = result
  const hasDetails = change_groups.length + added_examples.length + removed_examples.length > 0
  if (
    isBaselineResult(result) ||
    result.column_totals ||
    !hasDetails ||
    added + removed + (changed ?? 0) < MIN_EXPLAINED_ROW_COUNT
  )
    return []
  const benefits = `finds where the differing rows are${hasSampledCauses(result) ? ', counts every cause' : ''} and bridges the totals`
  return [
    [
      { text: '--explain-all', style: 'flag' },
      { text: ` ${benefits}`, style: 'faint' },
    ],
  ]
}

/**
 * Returns a line for each group and each segment of unmatched rows. Past `maxGroupCount`, overlaps are left out first.
 */
export function createGroupList(result: RowsResult, limits: ReportLimits): ReportTable {
  const { change_groups: groups } = result
  const { maxGroupCount, maxValueWidth } = limits
  const shownGroups =
    groups.length <= maxGroupCount
      ? groups
      : groups.filter((group) => group.columns && !isOverlap(group, groups)).slice(0, maxGroupCount)
  const otherGroups = groups.filter((group) => !shownGroups.includes(group))
  const entries = [
    ...shownGroups.map((group) => ({
      rows: group.rows,
      line: [
        ...createLine(formatGroupColumns(group, limits), group.columns ? 'strong' : undefined),
        ...createSegmentLine(
          group.segment,
          group.rows,
          Math.max(...(group.columns ?? []).map((name) => result.column_changes[name])),
        ),
        ...createMainCausesLine(group, maxValueWidth),
      ],
    })),
    ...listUnmatchedSegments(result).map(({ status, rows, segment }) => ({
      rows,
      line: [...createLine(status, status), ...createSegmentLine(segment, rows)],
    })),
  ]
  const otherText = otherGroups.every((group) => isOverlap(group, groups))
    ? 'combinations of those columns'
    : 'other sets of columns'
  if (otherGroups.length > 0)
    entries.push({ rows: sumNumbers(otherGroups.map(({ rows }) => rows)), line: [{ text: otherText, style: 'faint' }] })
  const countWidth = Math.max(0, ...entries.map(({ rows }) => formatInteger(rows).length))
  const lines = entries.map(({ rows, line }) => [
    { text: `${' '.repeat(countWidth - formatInteger(rows).length)}${formatCount(rows, 'row')}: ` },
    ...line,
  ])
  return {
    ...createList(entries.length > 0 ? 'change groups' : 'hint', []),
    rows: [...lines, ...createExplainHint(result)].map((line) => [[line]]),
  }
}
