// Infers the text format of each side's numbers or dates in a column: the only format that all its cells allow.
// Ambiguous numbers take the decimal mark of the same input's other columns; ambiguous dates, the other side's order.

import type { ReadOptions } from '../api/options.ts'
import { ObservedTypeFlags, ParseType, TextFormat } from '../kernel/assembly/constants.ts'
import type { CellRule } from './cell-rule.ts'

/** One side of a column: the `ObservedTypeFlags` bits of its cells, and the user's format options. */
export interface FormatInput extends Pick<ReadOptions, 'decimal' | 'dateOrder'> {
  readonly observedFlags: number
  /** The decimal marks of all the side's columns: `OnlyPoint`, `OnlyComma`, or both flags if its files may disagree. */
  readonly inputDecimalMarks?: number
}

interface FormatFamily {
  /** The two formats, each with the flag for cells that are valid in that format only. */
  readonly candidates: readonly [ObservedTypeFlags, TextFormat][]
  readonly getExplicitFormat: (input: FormatInput) => TextFormat | undefined
  readonly ambiguityNote: string
}

const FORMAT_BY_DECIMAL_MARK = { '.': TextFormat.DecimalPoint, ',': TextFormat.DecimalComma }
const FORMAT_BY_DATE_ORDER = { dmy: TextFormat.DayFirst, mdy: TextFormat.MonthFirst, ymd: TextFormat.Standard }

const NUMBER_FORMATS: FormatFamily = {
  candidates: [
    [ObservedTypeFlags.OnlyPoint, TextFormat.DecimalPoint],
    [ObservedTypeFlags.OnlyComma, TextFormat.DecimalComma],
  ],
  getExplicitFormat: ({ decimal }) => decimal && FORMAT_BY_DECIMAL_MARK[decimal],
  ambiguityNote: 'numbers that do not settle on one decimal mark, so they are compared as text: give --decimal . or ,',
}

const DATE_FORMATS: FormatFamily = {
  candidates: [
    [ObservedTypeFlags.OnlyDayFirst, TextFormat.DayFirst],
    [ObservedTypeFlags.OnlyMonthFirst, TextFormat.MonthFirst],
  ],
  getExplicitFormat: ({ dateOrder }) => dateOrder && FORMAT_BY_DATE_ORDER[dateOrder],
  ambiguityNote: 'dates that do not settle on one order, so they are compared as text: give --date-order dmy or mdy',
}

function getRequiredFormats({ candidates }: FormatFamily, observedFlags: number): TextFormat[] {
  return candidates.flatMap(([flag, format]) => (observedFlags & flag ? format : []))
}

export function hasFormatConflict(observedFlags: number): boolean {
  return [NUMBER_FORMATS, DATE_FORMATS].some((family) => getRequiredFormats(family, observedFlags).length > 1)
}

/** Returns the date order of `target`, which has non-standard dates, or undefined if it is ambiguous. */
function resolveDateOrder(target: FormatInput, other: FormatInput): TextFormat | undefined {
  const explicitOrder = DATE_FORMATS.getExplicitFormat(target)
  const [formats, otherFormats] = [target, other].map(({ observedFlags }) =>
    getRequiredFormats(DATE_FORMATS, observedFlags),
  )
  if (explicitOrder !== undefined || formats.length === 1) return explicitOrder ?? formats[0]
  const otherOrder = DATE_FORMATS.getExplicitFormat(other) ?? (otherFormats.length === 1 ? otherFormats[0] : undefined)
  // Conflicting cells take the other side's order only if it is non-standard too, so that identical text stays equal.
  if (formats.length > 1) return other.observedFlags & ObservedTypeFlags.LocalizedDate ? otherOrder : undefined
  return otherOrder ?? (target.observedFlags & ObservedTypeFlags.AmbiguousOrder ? undefined : TextFormat.DayFirst)
}

/** Whether the column has numbers such as `1.250`, and neither `--decimal` nor another cell disambiguates them. */
export function needsInputDecimalMarks({ observedFlags, decimal }: FormatInput): boolean {
  return (
    !decimal &&
    (observedFlags & (ObservedTypeFlags.AmbiguousMark | ObservedTypeFlags.OnlyPoint | ObservedTypeFlags.OnlyComma)) ===
      ObservedTypeFlags.AmbiguousMark
  )
}

/** Returns the decimal mark that follows from `input` alone, without the other side. */
function resolveDecimalMark(input: FormatInput): TextFormat | undefined {
  const formats = getRequiredFormats(
    NUMBER_FORMATS,
    needsInputDecimalMarks(input) ? (input.inputDecimalMarks ?? 0) : input.observedFlags,
  )
  return NUMBER_FORMATS.getExplicitFormat(input) ?? (formats.length === 1 ? formats[0] : undefined)
}

type TextFormatRule = Pick<CellRule, 'textFormat' | 'isAmbiguousText'>

/** The standard format parses fastest, so it is used wherever another format would give the same values. */
function resolveNumberFormat(target: FormatInput, other: FormatInput): TextFormatRule {
  const [mark, otherMark] = [target, other].map(resolveDecimalMark)
  const isStandard = (target.observedFlags & ObservedTypeFlags.LocalizedNumber) === 0
  if (mark !== undefined)
    return { textFormat: mark === TextFormat.DecimalPoint && isStandard ? TextFormat.Standard : mark }
  if (getRequiredFormats(NUMBER_FORMATS, target.observedFlags).length > 1) {
    // Unambiguous cells are parsed as on the other side, so that identical text stays equal.
    const usesOtherMark = otherMark !== undefined && other.observedFlags & ObservedTypeFlags.LocalizedNumber
    return usesOtherMark ? { textFormat: otherMark, isAmbiguousText: true } : { textFormat: TextFormat.Undecided }
  }
  // A --decimal for the other side alone implies that this side is standard.
  const otherHasCommas = otherMark === TextFormat.DecimalComma && !other.decimal
  if (needsInputDecimalMarks(target) && (otherHasCommas || hasFormatConflict(target.inputDecimalMarks ?? 0))) {
    return { textFormat: TextFormat.Undecided, isAmbiguousText: true }
  }
  return { textFormat: isStandard ? TextFormat.Standard : TextFormat.Undecided }
}

export function resolveTextFormat(parseType: ParseType, target: FormatInput, other: FormatInput): TextFormatRule {
  if (parseType === ParseType.Number) return resolveNumberFormat(target, other)
  const hasNonStandardDates =
    parseType === ParseType.Timestamp && target.observedFlags & ObservedTypeFlags.LocalizedDate
  return {
    textFormat: hasNonStandardDates ? (resolveDateOrder(target, other) ?? TextFormat.Standard) : TextFormat.Standard,
  }
}

/** Returns a note if the numbers or dates of `target` are compared as text unless a format option is given. */
export function describeFormatAmbiguity(
  parseType: ParseType,
  target: FormatInput,
  other: FormatInput,
): string | undefined {
  if (parseType === ParseType.Text) {
    // The format flags are incomplete for a side that also has plain text.
    return target.observedFlags & ObservedTypeFlags.Text
      ? undefined
      : [NUMBER_FORMATS, DATE_FORMATS].find((family) => getRequiredFormats(family, target.observedFlags).length > 1)
          ?.ambiguityNote
  }
  const { textFormat, isAmbiguousText } = resolveTextFormat(parseType, target, other)
  if (textFormat === TextFormat.Undecided || isAmbiguousText) return NUMBER_FORMATS.ambiguityNote
  const hasNonStandardDates =
    parseType === ParseType.Timestamp && target.observedFlags & ObservedTypeFlags.LocalizedDate
  return hasNonStandardDates && resolveDateOrder(target, other) === undefined ? DATE_FORMATS.ambiguityNote : undefined
}

/** Returns a note if `target` is parsed in an inferred format that the user may not expect. */
export function describeFormatAssumption(
  parseType: ParseType,
  target: FormatInput,
  other: FormatInput,
): string | undefined {
  const { textFormat } = resolveTextFormat(parseType, target, other)
  if (
    textFormat === TextFormat.DecimalComma &&
    needsInputDecimalMarks(target) &&
    !(target.observedFlags & ObservedTypeFlags.LocalizedNumber)
  ) {
    return 'numbers like 1.250, which are read as thousands because other columns on this side have decimal commas: if they are not, give this side --decimal .'
  }
  const hasOppositeOrders =
    textFormat === TextFormat.DayFirst &&
    resolveTextFormat(parseType, other, target).textFormat === TextFormat.MonthFirst
  return hasOppositeOrders && !target.dateOrder
    ? 'dates that are read day first, and on the other side month first: --date-order sets one order'
    : undefined
}
