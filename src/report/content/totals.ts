// The bridge from each column's total on the left side to its total on the right.
import { formatInteger, formatSigned } from '../../api/format.ts'
import type { ColumnTotal } from '../../api/results.ts'
import type { RowsResult } from '../inputs.ts'
import { formatOmittedColumns } from './causes.ts'
import { createCell, joinFootnotes, type ReportLimits, type ReportTable, removeEmptyColumns } from './table.ts'

export const BRIDGE_STEPS = ['added', 'removed', 'changed'] as const
const SIGNED_FIELDS = [...BRIDGE_STEPS, 'net'] as const
/** The digits past six decimal places and six significant ones. The exact sum of floats can have dozens. */
const ABRIDGED_FRACTION = /(?<=[1-9]\d*\.\d{6}|\.0*[1-9]\d{5})\d{2,}$/

/** Returns the columns whose total some row moved. */
export function listBridges({ column_totals = {} }: RowsResult): [name: string, total: ColumnTotal][] {
  return Object.entries(column_totals).filter(([, total]) => BRIDGE_STEPS.some((step) => total[step] !== '0'))
}

/** Groups the digits of each amount, signs the differences, and gives all the same decimal places. */
export function formatAmounts(total: ColumnTotal, isAbridged: boolean): ColumnTotal {
  const texts = Object.entries(total).map(([name, text]) => [
    name,
    isAbridged ? text.replace(ABRIDGED_FRACTION, '…') : text,
  ])
  const scale = Math.max(...texts.map(([, text]) => /\.(\d{1,4})$/.exec(text)?.[1].length ?? 0))
  const formatAmount = (name: string, text: string): string => {
    const [integerPart, fraction = ''] = (
      SIGNED_FIELDS.some((field) => field === name) ? formatSigned(text) : text
    ).split('.')
    if (text.includes('e') || text === '0') return [integerPart, fraction].filter(Boolean).join('.')
    return `${formatInteger(integerPart)}${fraction || scale > 0 ? `.${fraction.padEnd(scale, '0')}` : ''}`
  }
  return Object.fromEntries(texts.map(([name, text]) => [name, formatAmount(name, text)])) as Record<
    keyof ColumnTotal,
    string
  >
}

/** Counts the columns that are left out, and says if `changed` includes more than the changed rows. */
export function formatTotalsFootnote(result: RowsResult, maxEntryCount: number): string | undefined {
  const { left, right } = result.comparison
  return joinFootnotes(
    formatOmittedColumns(listBridges(result).length - maxEntryCount),
    result.within_tolerance > 0 && '"changed" includes the differences within tolerance',
    left.duplicate_rows_dropped + right.duplicate_rows_dropped > 0 && '"changed" includes the dropped duplicate rows',
  )
}

export function createTotalsTable(result: RowsResult, { maxEntryCount }: ReportLimits): ReportTable {
  const bridges = listBridges(result)
  return removeEmptyColumns({
    title: 'totals',
    columns: [
      { heading: 'column' },
      ...['left', ...BRIDGE_STEPS, 'right', 'net'].map((heading) => ({ heading, isNumber: true })),
    ],
    rows: bridges.slice(0, maxEntryCount).map(([name, total]) => {
      const amounts = formatAmounts(total, Number.isFinite(maxEntryCount))
      return [
        createCell(name, 'strong'),
        createCell(amounts.left),
        ...BRIDGE_STEPS.map((step) => (total[step] === '0' ? [] : createCell(amounts[step], step))),
        createCell(amounts.right),
        createCell(amounts.net, 'strong'),
      ]
    }),
    footnote: formatTotalsFootnote(result, maxEntryCount),
  })
}
