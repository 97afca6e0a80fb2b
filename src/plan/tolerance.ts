import { createUsageError, type VennError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import {
  canSubtract,
  compareDecimals,
  type Decimal,
  getAbsoluteValue,
  multiplyDecimals,
  parseDecimal,
  subtractDecimals,
} from '../kernel/decimal.ts'

/** Two numbers are within tolerance if they are within either bound. The bounds are decimal text, to stay exact. */
export interface Tolerance {
  /** The column name. If absent, this is the default for columns without their own tolerance. */
  readonly name?: string
  readonly absolute: string
  readonly relative: string
}

const NUMBER_PATTERN = String.raw`(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?`
const BOUND_PATTERN = `(?:abs=|rel=)?${NUMBER_PATTERN}`
const TOLERANCE_PATTERN = new RegExp(`^(?:(.+?)=)??(${BOUND_PATTERN}(?:, ?${BOUND_PATTERN})?)$`, 'is')

function parseTolerance(text: string): Tolerance {
  const [, name, boundsText] = TOLERANCE_PATTERN.exec(text) ?? []
  const bounds = boundsText?.split(',').map((bound) => bound.trim().toLowerCase()) ?? []
  const [relativeBounds, absoluteBounds] = [true, false].map((isRelative) =>
    bounds.filter((bound) => bound.startsWith('rel=') === isRelative),
  )
  if (!boundsText || relativeBounds.length > 1 || absoluteBounds.length > 1) {
    const fix = 'write it like 0.01, rel=1e-6 or 0.01,rel=1e-6, after column= if it is for one column'
    throw createUsageError(`--tolerance ${quoteString(text)} is not a tolerance`, fix)
  }
  const getBoundValue = ([bound = '0']: string[]): string => bound.replace(/^\w+=/, '')
  return { name, absolute: getBoundValue(absoluteBounds), relative: getBoundValue(relativeBounds) }
}

export function parseTolerances(texts: readonly string[]): Tolerance[] {
  const tolerances = texts.map(parseTolerance)
  if (tolerances.filter(({ name }) => name === undefined).length > 1) {
    throw createUsageError(
      '--tolerance is given twice for all columns',
      'give both bounds at once, as in 0.01,rel=1e-6',
    )
  }
  return tolerances
}

/** The bounds are inclusive. An infinity, or a number whose exponent is too large to subtract, must be equal. */
export function isWithinTolerance(tolerance: Tolerance, a: Decimal, b: Decimal): boolean {
  if (!canSubtract(a, b)) return compareDecimals(a, b) === 0
  const [absoluteBound, relativeBound] = [tolerance.absolute, tolerance.relative].map(parseDecimal) as Decimal[]
  const distance = getAbsoluteValue(subtractDecimals(a, b))
  const bounds = [
    absoluteBound,
    multiplyDecimals(relativeBound, getAbsoluteValue(a)),
    multiplyDecimals(relativeBound, getAbsoluteValue(b)),
  ]
  return bounds.some((bound) => compareDecimals(distance, bound) <= 0)
}

/** `context` completes the message `--tolerance cannot apply …`. */
export function createToleranceError(context: string): VennError {
  return createUsageError(`--tolerance cannot apply ${context}`, 'round the numbers with --float-precision instead')
}
