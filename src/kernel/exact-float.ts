// Decides in rational arithmetic whether a decimal represents a float. The kernel calls this for results within its
// own error bound, and for rare inputs: more than 19 digits, extreme exponents and 16-bit floats.

interface FloatFormat {
  readonly precision: number
  /** The exponent of the smallest subnormal. */
  readonly minExponent: number
  readonly maxValue: number
}

const FLOAT_FORMATS: Record<number, FloatFormat> = {
  16: { precision: 11, minExponent: -24, maxValue: 65504 },
  32: { precision: 24, minExponent: -149, maxValue: (2 - 2 ** -23) * 2 ** 127 },
  64: { precision: 53, minExponent: -1074, maxValue: Number.MAX_VALUE },
}

/** Upper bounds on a double's significant digit count and on the absolute value of its decimal exponent. */
const MAX_DIGITS = 770
const MAX_MAGNITUDE = 330
/** The significant digits that distinguish any two float32 values. */
const MAX_FLOAT32_DIGITS = 9

/** The decimal exceeds the float `value` by `residual / digitUnit`, in units of the decimal's last digit. */
interface RoundedFloat {
  readonly value: number
  readonly residual: bigint
  readonly digitUnit: bigint
}

function roundToFloat(coefficient: bigint, exponent: number, format: FloatFormat): RoundedFloat {
  const scale = 10n ** BigInt(Math.abs(exponent))
  const [numerator, denominator] = exponent < 0 ? [1n, scale] : [scale, 1n]
  const magnitude = (coefficient * numerator).toString(2).length - denominator.toString(2).length
  for (let shift = Math.max(magnitude - format.precision, format.minExponent); ; shift++) {
    const digitUnit = numerator << BigInt(Math.max(-shift, 0))
    const floatUnit = denominator << BigInt(Math.max(shift, 0))
    let mantissa = (coefficient * digitUnit) / floatUnit
    if (mantissa >> BigInt(format.precision)) continue
    const twiceRemainder = 2n * (coefficient * digitUnit - mantissa * floatUnit)
    if (twiceRemainder > floatUnit || (twiceRemainder === floatUnit && mantissa % 2n === 1n)) mantissa++
    return { value: Number(mantissa) * 2 ** shift, residual: coefficient * digitUnit - mantissa * floatUnit, digitUnit }
  }
}

function representsFloat(coefficient: bigint, exponent: number, value: number, format: FloatFormat): boolean {
  const { value: nearest, residual, digitUnit } = roundToFloat(coefficient, exponent, format)
  if (nearest !== value) return false
  if (2n * (residual < 0n ? -residual : residual) <= digitUnit) return true
  // Not the rounded value, but still the shortest representation if no closer or shorter decimal round-trips.
  const truncatedCoefficient = coefficient - (coefficient % 10n)
  const candidates = [coefficient + (residual < 0n ? 1n : -1n), truncatedCoefficient, truncatedCoefficient + 10n]
  return candidates.every((candidate) => roundToFloat(candidate, exponent, format).value !== value)
}

/** Returns the float that `digits` × 10^`exponent` represents, or NaN. `digits` must not end in 0. */
export function parseExactFloat(digits: string, exponent: number, bitWidth: number): number {
  if (digits.length > MAX_DIGITS) return Number.NaN
  const coefficient = BigInt(digits)
  if (Math.abs(String(coefficient).length + exponent) > MAX_MAGNITUDE) return Number.NaN
  const format = FLOAT_FORMATS[bitWidth]
  const { value } = roundToFloat(coefficient, exponent, format)
  const isRepresented =
    value <= format.maxValue &&
    [format, FLOAT_FORMATS[64]].some((candidateFormat) =>
      representsFloat(coefficient, exponent, value, candidateFormat),
    )
  return isRepresented ? value : Number.NaN
}

/** Returns the shortest text that round-trips to `value` at `bitWidth` bits, or else as a double. */
export function formatShortestFloat(value: number, bitWidth: number): string {
  if (bitWidth === 64 || value === 0 || !Number.isFinite(value)) return String(value)
  const { precision, minExponent } = FLOAT_FORMATS[bitWidth]
  // At least one unit in the last place. A decimal that is further away needs no exact arithmetic to be ruled out.
  const maxError = Math.abs(value) * 2 ** (1 - precision) + 2 ** minExponent
  for (let fractionDigitCount = 0; fractionDigitCount < MAX_FLOAT32_DIGITS; fractionDigitCount++) {
    const text = value.toExponential(fractionDigitCount)
    if (Math.abs(Number(text) - value) > maxError) continue
    const [digits, exponent] = text.replace(/^-|\./g, '').split('e')
    const { value: nearest } = roundToFloat(
      BigInt(digits),
      Number(exponent) - fractionDigitCount,
      FLOAT_FORMATS[bitWidth],
    )
    if (nearest === Math.abs(value)) return String(Number(text))
  }
  return String(value)
}
