// Formats values so that two different values never look the same.

import { quoteString } from '../../api/format.ts'
import type { Cells, ValuePair } from '../../api/results.ts'
import { escapeCodeUnits, escapeControlCharacters } from '../control-characters.ts'
import { getFittingPrefix } from '../width.ts'
import { createLine, type ReportLine } from './table.ts'

/** Characters that render as nothing, or look like a space. */
const INVISIBLE = /[^\S ]|[\p{Default_Ignorable_Code_Point}\u2800]/gu
const NON_ASCII = /[^ -~]/gu
const PLAIN_WORDS = /^[^\s"\\,=]+( [^\s"\\,=]+)*$/
const NESTED_VALUE = /^(\[.*\]|\{.*\})$/
/** The fraction of a long value's width that shows the text before the first difference. */
const CONTEXT_FRACTION = 0.3
/** A value outside a pair gets enough width for a UUID in any terminal, because a truncated key cannot be looked up. */
const MIN_KEY_WIDTH = 40

type EscapeFunction = (text: string) => string

const escapeInvisible: EscapeFunction = (text) => escapeControlCharacters(text).replace(INVISIBLE, escapeCodeUnits)
const escapeNonAscii: EscapeFunction = (text) => text.replace(NON_ASCII, escapeCodeUnits)

/** Quotes `text` only where it would be ambiguous: `NULL`, separators, unusual spaces and escaped characters. */
function formatExcerpt(text: string | null, maxWidth: number, startIndex: number, escapeText: EscapeFunction): string {
  if (text === null) return 'NULL'
  const excerpt = getFittingPrefix(text.slice(startIndex), maxWidth, escapeText)
  const isPlain =
    NESTED_VALUE.test(text) || (excerpt !== 'NULL' && PLAIN_WORDS.test(excerpt) && escapeText(excerpt) === excerpt)
  return `${startIndex > 0 ? '…' : ''}${escapeText(isPlain ? excerpt : quoteString(excerpt))}${startIndex + excerpt.length < text.length ? '…' : ''}`
}

/** Returns the index at which to start both excerpts, so that the first difference is visible. */
function findExcerptStart(left: string, right: string, maxWidth: number, escapeText: EscapeFunction): number {
  let commonPrefixLength = 0
  for (const character of left) {
    if (!right.startsWith(character, commonPrefixLength)) break
    commonPrefixLength += character.length
  }
  const showsFirstDifference = (text: string): boolean =>
    getFittingPrefix(text, maxWidth, escapeText).length > Math.min(commonPrefixLength, text.length - 1)
  if (showsFirstDifference(left) && showsFirstDifference(right)) return 0
  const reversedPrefix = [...left.slice(Math.max(0, commonPrefixLength - maxWidth), commonPrefixLength)]
    .reverse()
    .join('')
  return commonPrefixLength - getFittingPrefix(reversedPrefix, maxWidth * CONTEXT_FRACTION, escapeText).length
}

export function formatValue(text: string | null, maxWidth: number): string {
  return formatExcerpt(text, maxWidth, 0, escapeInvisible)
}

export function formatValuePair({ left, right }: ValuePair, maxWidth: number): [left: string, right: string] {
  if (left === null || right === null) return [formatValue(left, maxWidth), formatValue(right, maxWidth)]
  const differsOnlyInForm = left !== right && left.normalize('NFKC') === right.normalize('NFKC')
  const escapeText = differsOnlyInForm ? escapeNonAscii : escapeInvisible
  const startIndex = findExcerptStart(left, right, maxWidth, escapeText)
  return [formatExcerpt(left, maxWidth, startIndex, escapeText), formatExcerpt(right, maxWidth, startIndex, escapeText)]
}

/** Returns a note if two differing values have the same text. */
export function createStorageNote({ left, right }: ValuePair): ReportLine {
  return left === right ? createLine(' (stored differently)', 'faint') : []
}

export function createChangeLine(pair: ValuePair, maxWidth: number): ReportLine {
  const [before, after] = formatValuePair(pair, maxWidth)
  return [
    { text: before, style: 'removed' },
    { text: ' → ' },
    { text: after, style: 'added' },
    ...createStorageNote(pair),
  ]
}

export function formatAssignments(cells: Cells, maxWidth: number, separator = '='): string[] {
  return Object.entries(cells).map(
    ([name, text]) => `${name}${separator}${formatValue(text, Math.max(maxWidth, MIN_KEY_WIDTH))}`,
  )
}

/** Never rounds to 0% or 100% a value that is not exactly that. */
export function formatPercentage(percent: number): string {
  if (percent > 0 && percent < 0.01) return '<0.01%'
  if (percent > 99.99 && percent < 100) return '>99.99%'
  return `${percent.toFixed(2)}%`
}

/** Formats a fraction in whole percent, but never as 0% or 100% unless it is exactly that. */
export function formatShare(share: number): string {
  if (share > 0 && share < 0.005) return '<1%'
  return share >= 0.995 && share < 1 ? '>99%' : `${Math.round(100 * share)}%`
}

export function formatEstimatedShare(share: number): string {
  return formatShare(share).replace(/^(?=\d)/, '≈')
}
