// Arbitrary-precision decimal arithmetic, for comparisons that fall within the error bound of a double.
import { MAX_DECIMAL_SCALE } from '../api/limits.ts'

/** The value `coefficient` × 10^`exponent`. An infinity has an infinite `exponent`. */
export interface Decimal {
  readonly coefficient: bigint
  readonly exponent: number
}

export const ZERO_DECIMAL: Decimal = { coefficient: 0n, exponent: 0 }

const DECIMAL_PATTERN = /^([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:e([+-]?\d{1,10}))?$/i

export function parseDecimal(text: string): Decimal | undefined {
  if (/^-?Infinity$/.test(text)) return { coefficient: text[0] === '-' ? -1n : 1n, exponent: Number.POSITIVE_INFINITY }
  const [, sign, integerPart, fraction, exponent = 0] = DECIMAL_PATTERN.exec(text) ?? []
  if (sign === undefined) return undefined
  const coefficient = BigInt(sign + integerPart + fraction)
  return { coefficient, exponent: coefficient === 0n ? 0 : Number(exponent) - fraction.length }
}

export function getAbsoluteValue({ coefficient, exponent }: Decimal): Decimal {
  return { coefficient: coefficient < 0n ? -coefficient : coefficient, exponent }
}

export function negateDecimal({ coefficient, exponent }: Decimal): Decimal {
  return { coefficient: -coefficient, exponent }
}

export function multiplyDecimals(a: Decimal, b: Decimal): Decimal {
  return { coefficient: a.coefficient * b.coefficient, exponent: a.exponent + b.exponent }
}

/** Whether `a` - `b` has a bounded size: its digit count grows with the difference between the exponents. */
export function canSubtract(a: Decimal, b: Decimal): boolean {
  return Math.abs(a.exponent - b.exponent) <= 2 * MAX_DECIMAL_SCALE
}

export function subtractDecimals(a: Decimal, b: Decimal): Decimal {
  const exponent = Math.min(a.exponent, b.exponent)
  const rescaleCoefficient = (operand: Decimal): bigint =>
    operand.coefficient * 10n ** BigInt(operand.exponent - exponent)
  return { coefficient: rescaleCoefficient(a) - rescaleCoefficient(b), exponent }
}

export function addDecimals(a: Decimal, b: Decimal): Decimal {
  return subtractDecimals(a, negateDecimal(b))
}

function getSign({ coefficient }: Decimal): number {
  return Number(coefficient > 0n) - Number(coefficient < 0n)
}

/** Returns -1, 0 or 1 if `a` is less than, equal to or greater than `b`. */
export function compareDecimals(a: Decimal, b: Decimal): number {
  if (getSign(a) !== getSign(b) || getSign(a) === 0) return Math.sign(getSign(a) - getSign(b))
  const [aMagnitude, bMagnitude] = [a, b].map(
    (operand) => String(getAbsoluteValue(operand).coefficient).length + operand.exponent,
  )
  if (aMagnitude !== bMagnitude) return aMagnitude > bMagnitude ? getSign(a) : -getSign(a)
  return Number.isFinite(aMagnitude) ? getSign(subtractDecimals(a, b)) : 0
}

/** Formats without trailing fractional zeros, in exponent notation only if plain notation needs many zeros. */
export function formatDecimal({ coefficient, exponent }: Decimal): string {
  const sign = coefficient < 0n ? '-' : ''
  if (!Number.isFinite(exponent)) return `${sign}Infinity`
  const allDigits = String(coefficient).slice(sign.length)
  const digits = allDigits.replace(/0+$/, '')
  const pointIndex = allDigits.length + exponent
  if (digits === '') return '0'
  if (pointIndex < -20 || pointIndex > digits.length + 40)
    return `${sign}${digits[0]}${digits.length > 1 ? '.' : ''}${digits.slice(1)}e${pointIndex - 1}`
  if (pointIndex <= 0) return `${sign}0.${'0'.repeat(-pointIndex)}${digits}`
  return pointIndex >= digits.length
    ? sign + digits.padEnd(pointIndex, '0')
    : `${sign}${digits.slice(0, pointIndex)}.${digits.slice(pointIndex)}`
}

/** Returns `a` / `b`, rounded to about `precision` significant digits. `b` must be positive. */
export function divideDecimals(a: Decimal, b: Decimal, precision: number): Decimal {
  const countDigits = ({ coefficient }: Decimal): number => String(coefficient < 0n ? -coefficient : coefficient).length
  const shift = Math.max(precision + 2 + countDigits(b) - countDigits(a), 0)
  const unroundedQuotient = {
    coefficient: (a.coefficient * 10n ** BigInt(shift)) / b.coefficient,
    exponent: a.exponent - b.exponent - shift,
  }
  const droppedDigitCount = Math.max(countDigits(unroundedQuotient) - precision, 0)
  const unit = 10n ** BigInt(droppedDigitCount)
  return {
    coefficient: (unroundedQuotient.coefficient + (unroundedQuotient.coefficient < 0n ? -unit : unit) / 2n) / unit,
    exponent: unroundedQuotient.exponent + droppedDigitCount,
  }
}
