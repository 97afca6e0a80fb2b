import { formatInteger } from '../../api/format.ts'
import type { Statistic, StatsResult } from '../../api/results.ts'
import {
  createCell,
  type ReportCell,
  type ReportRow,
  type ReportTable,
  removeEmptyColumns,
  type SpanStyle,
} from './table.ts'
import { formatPercentage } from './values.ts'

const STYLE_BY_STATUS: Record<Statistic['status'], SpanStyle | undefined> = {
  equal: 'faint',
  within_tolerance: undefined,
  different: 'changed',
}

/** The integer part of a number, if a double represents it exactly. */
const INTEGER_PART = /(?<=^[+-]?)[1-9]\d{3,14}(?=\.|$)/

function formatSignedPercentage(percent: number): string {
  const magnitude = formatPercentage(Math.abs(percent))
  return /^\d/.test(magnitude) && percent !== 0 ? `${percent < 0 ? '-' : '+'}${magnitude}` : magnitude
}

function createStatisticCells({ name, left, right, difference, percent, is_estimate, status }: Statistic): ReportRow {
  const style = STYLE_BY_STATUS[status]
  const createValueCell = (text: string | null): ReportCell => {
    if (text === null) return createCell('none', 'faint')
    return createCell(
      `${is_estimate ? '≈' : ''}${text.replace(INTEGER_PART, (digits) => formatInteger(Number(digits)))}`,
      style,
    )
  }
  const leadingCells = [createCell(name.replaceAll('_', ' '), style), createValueCell(left), createValueCell(right)]
  if (status === 'equal') return [...leadingCells, [], [], []]
  return [
    ...leadingCells,
    difference === null ? createCell('differs', style) : createValueCell(difference),
    percent === null ? [] : createCell(formatSignedPercentage(percent), style),
    status === 'within_tolerance' ? createCell('within tolerance', 'faint') : [],
  ]
}

export function createStatisticsTable({ columns }: StatsResult): ReportTable {
  const hasEstimate = columns.some(({ statistics }) => statistics.some(({ is_estimate }) => is_estimate))
  return removeEmptyColumns({
    title: 'statistics',
    columns: [
      { heading: 'column' },
      { heading: 'statistic' },
      { heading: 'left', isNumber: true },
      { heading: 'right', isNumber: true },
      { heading: 'difference', isNumber: true, isCollapsible: true },
      { heading: '%', isNumber: true, isCollapsible: true },
      { heading: '', isCollapsible: true },
    ],
    rows: columns.flatMap(({ column, statistics }) =>
      statistics.map((statistic, index) => [
        index === 0 ? createCell(column, 'strong') : [],
        ...createStatisticCells(statistic),
      ]),
    ),
    footnote: hasEstimate ? '≈ marks an estimate' : undefined,
  })
}
