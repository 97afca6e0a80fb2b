// How CSV and NDJSON encode a cell and delimit a line.

import { quoteString } from '../../api/format.ts'
import type { Plan } from '../../plan/plan.ts'
import { type ColumnType, isJsonValue, isNested } from '../../table/schema.ts'
import { createExportLayout } from './layout.ts'

const NEGATIVE_NUMBER = /^-\d+(\.\d+)?(e[+-]?\d+)?$/i
const FORMULA_START = /^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r])/
const NEEDS_QUOTES = /^$|^ | $|[",;\t\r\n]/
/** Captures NaN and the infinities outside strings. JSON cannot represent them, so they become strings. */
const NON_FINITE_NUMBER = /"(?:[^"\\]|\\.)*"|(NaN|-?Infinity)/g

export interface ExportDialect {
  readonly nullText: string
  /** Returns the text before each of the cells in `names`, and then the end of the line. */
  getSeparators(status: string, statusName: string, names: readonly string[]): string[]
  encodeNames(names: readonly string[]): string
  /** Whether every value of `type` is quoted. */
  isAlwaysQuoted(type: ColumnType): boolean
  encodeCell(text: string, type: ColumnType): string
}

/** A spreadsheet reads a field that starts with an apostrophe as text, and never as a formula. */
function encodeCsvField(text: string): string {
  const escaped = FORMULA_START.test(text) && !NEGATIVE_NUMBER.test(text) ? `'${text}` : text
  return NEEDS_QUOTES.test(escaped) ? `"${escaped.replaceAll('"', '""')}"` : escaped
}

export function formatCsvHeader(plan: Plan): string {
  const { statusName, keyFields, changedColumnsName, valueFields } = createExportLayout(plan)
  const names = [
    statusName,
    ...keyFields.map(({ name }) => name),
    changedColumnsName,
    ...valueFields.map(({ name }) => name),
  ]
  return `${names.map(encodeCsvField).join(',')}\n`
}

export function isNumberType({ kind }: ColumnType): boolean {
  return kind === 'integer' || kind === 'decimal' || kind === 'float'
}

function isJsonString(type: ColumnType): boolean {
  return !isNumberType(type) && type.kind !== 'boolean' && !isNested(type) && !isJsonValue(type)
}

function quoteNonFiniteNumbers(json: string): string {
  if (!/NaN|Infinity/.test(json)) return json
  return json.replace(NON_FINITE_NUMBER, (match, number) => (number ? `"${number}"` : match))
}

export const EXPORT_DIALECTS: Record<'csv' | 'ndjson', ExportDialect> = {
  csv: {
    nullText: '',
    getSeparators: (status, _, names) => [...names.map((_, index) => (index === 0 ? `${status},` : ',')), '\n'],
    encodeNames: (names) => (names.length > 0 ? encodeCsvField(names.join(',')) : ''),
    isAlwaysQuoted: () => false,
    encodeCell: encodeCsvField,
  },
  ndjson: {
    nullText: 'null',
    getSeparators: (status, statusName, names) => [
      ...names.map(
        (name, index) => `${index === 0 ? `{${quoteString(statusName)}:"${status}"` : ''},${quoteString(name)}:`,
      ),
      '}\n',
    ],
    encodeNames: JSON.stringify,
    isAlwaysQuoted: isJsonString,
    encodeCell: (text, type) => (isJsonString(type) ? quoteString(text) : quoteNonFiniteNumbers(text)),
  },
}
