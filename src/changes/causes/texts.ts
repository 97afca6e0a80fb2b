import { CellKind } from '../../kernel/assembly/causes/layout.ts'
import { compareDecimals, parseDecimal } from '../../kernel/decimal.ts'
import { foldCase } from '../../kernel/host.ts'
import { isMojibake } from './mojibake.ts'

const SPACE = /[\p{White_Space}\u200b\ufeff]+/gu
const OUTER_SPACE = /^\p{White_Space}+|\p{White_Space}+$/gu
const PREFIXED_NUMBER = /^(?:\+|(-))?0*(\d+(?:\.\d+)?)$/
const PRINTABLE_ASCII = /^[!-~]*$/

/** The parameter of `CellKind.Case` if the texts differ in outer white space too. */
export const NEEDS_TRIM = 1

/** See the fields of a record in kernel/assembly/causes/layout.ts. */
export interface Classification {
  readonly kind: CellKind
  readonly isFixedByFlag?: boolean
  readonly parameter?: number
}

function stripNumberPrefix(text: string): string | undefined {
  const [, sign = '', digits] = PREFIXED_NUMBER.exec(text) ?? []
  return digits && sign + digits
}

function isEqualWhenFolded(left: string, right: string): boolean {
  return left.toLowerCase() === right.toLowerCase() || foldCase(left) === foldCase(right)
}

function classifyCase(
  left: string,
  right: string,
  trimmedLeft = left,
  trimmedRight = right,
): Classification | undefined {
  // Case folding is slow, and nearly all texts that it makes equal are equal in upper case.
  if (trimmedLeft.toUpperCase() !== trimmedRight.toUpperCase() || !isEqualWhenFolded(trimmedLeft, trimmedRight))
    return undefined
  return { kind: CellKind.Case, isFixedByFlag: true, parameter: isEqualWhenFolded(left, right) ? 0 : NEEDS_TRIM }
}

function classifyUnicodeTexts(left: string, right: string): Classification | undefined {
  const [trimmedLeft, trimmedRight] = [left.replace(OUTER_SPACE, ''), right.replace(OUTER_SPACE, '')]
  if (trimmedLeft === trimmedRight) return { kind: CellKind.Whitespace, isFixedByFlag: true }
  if (isMojibake(left, right)) return { kind: CellKind.Mojibake }
  if (trimmedLeft.replace(SPACE, ' ').trim() === trimmedRight.replace(SPACE, ' ').trim())
    return { kind: CellKind.Whitespace }
  if (left.normalize() === right.normalize()) return { kind: CellKind.UnicodeForm }
  return (
    classifyCase(left, right, trimmedLeft, trimmedRight) ??
    (left.normalize('NFKC') === right.normalize('NFKC') ? { kind: CellKind.UnicodeForm } : undefined)
  )
}

/** Returns undefined unless the texts differ only in white space, case, Unicode form, encoding or a number's prefix. */
export function classifyTexts(left: string, right: string): Classification | undefined {
  const areAsciiWords = PRINTABLE_ASCII.test(left) && PRINTABLE_ASCII.test(right)
  const result = areAsciiWords ? classifyCase(left, right) : classifyUnicodeTexts(left, right)
  if (result) return result
  const number = stripNumberPrefix(left)
  return number && number === stripNumberPrefix(right)
    ? { kind: CellKind.LeadingZeros, isFixedByFlag: true }
    : undefined
}

/** Returns undefined unless `right` is a prefix of `left`. */
export function classifyTruncation(left: string, right: string): Classification | undefined {
  if (right.length === 0 || !left.startsWith(right)) return undefined
  let characterCount = 0
  for (const _ of right) characterCount++
  return { kind: CellKind.Truncated, parameter: characterCount }
}

export function isSameNumber(left: string, right: string): boolean {
  if (Number(left) !== Number(right)) return false
  const [leftNumber, rightNumber] = [parseDecimal(left), parseDecimal(right)]
  return leftNumber !== undefined && rightNumber !== undefined && compareDecimals(leftNumber, rightNumber) === 0
}
