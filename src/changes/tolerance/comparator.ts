// Tests two values against a tolerance: as doubles, or as exact decimals if their distance is near the bound.

import type { Sides } from '../../api/sides.ts'
import type { Arena, TextRange } from '../../kernel/arena.ts'
import { type Decimal, parseDecimal } from '../../kernel/decimal.ts'
import type { Kernel } from '../../kernel/kernel.ts'
import type { CellRule } from '../../plan/cell-rule.ts'
import { ABSOLUTE_ERROR_BOUND, RELATIVE_ERROR_BOUND } from '../../plan/hash/approximation.ts'
import { isWithinTolerance, type Tolerance } from '../../plan/tolerance.ts'
import { findJsonDifferences } from '../json-diff.ts'

/** An integer below this is exact as a double, and a decimal with as few digits is its double's shortest form. */
const MAX_EXACT_COEFFICIENT = 1e15

/** By float width: bounds on the error of a distance, if each float represents its shortest decimal. */
const DISTANCE_ERRORS: Record<number, readonly [relative: number, absolute: number]> = {
  16: [1e-3, 1e-7],
  32: [1.25e-7, 1e-44],
  64: [2 * RELATIVE_ERROR_BOUND, ABSOLUTE_ERROR_BOUND],
}

export class ToleranceComparator {
  private readonly absoluteBound: number
  private readonly relativeBound: number
  /** The power of ten that makes `absoluteBound` an integer. */
  private readonly scale: number

  constructor(private readonly tolerance: Tolerance) {
    this.absoluteBound = Number(tolerance.absolute)
    this.relativeBound = Number(tolerance.relative)
    this.scale = 10 ** Math.max(-(parseDecimal(tolerance.absolute) as Decimal).exponent, 0)
  }

  /** Sets the kernel's tolerance, for numbers that are approximated by floats of `floatBits` bits. */
  configureKernel({ call }: Kernel, floatBits: number): void {
    call.setTolerance(this.absoluteBound, this.relativeBound, ...DISTANCE_ERRORS[floatBits])
  }

  /** Returns 1 if two approximations certainly exceed the tolerance, -1 if they are certainly within it, or else 0. */
  compareApproximations(left: number, right: number): number {
    const magnitude = Math.max(Math.abs(left), Math.abs(right))
    const bound = Math.max(this.absoluteBound, this.relativeBound * magnitude)
    const excess = Math.abs(left - right) - bound
    const maxError = 2 * RELATIVE_ERROR_BOUND * (magnitude + bound) + ABSOLUTE_ERROR_BOUND
    return Number(excess > maxError) - Number(excess < -maxError)
  }

  /** Compares the shortest decimals of two doubles. A distance of exactly the absolute bound avoids BigInt. */
  areDoublesWithin(left: number, right: number): boolean {
    const { scale } = this
    const [scaledLeft, scaledRight] = [Math.round(left * scale), Math.round(right * scale)]
    const areExact =
      scaledLeft / scale === left &&
      scaledRight / scale === right &&
      Math.abs(scaledLeft) + Math.abs(scaledRight) + scale < MAX_EXACT_COEFFICIENT
    const isWithinAbsolute = areExact && Math.abs(scaledLeft - scaledRight) <= Math.round(this.absoluteBound * scale)
    return left === right || isWithinAbsolute || this.areTextsWithin(String(left), String(right))
  }

  areDecimalsWithin(left: Decimal, right: Decimal): boolean {
    return isWithinTolerance(this.tolerance, left, right)
  }

  /** Whether two JSON texts differ only in numbers that are inside containers and within the tolerance. */
  areContainersWithin(arena: Arena, rule: CellRule, texts: Sides<TextRange>): boolean {
    const { kernel } = arena
    const readText = (range?: TextRange): string => (range ? kernel.bytes.toString('latin1', ...range) : '')
    const isContainer = ([start, end]: TextRange): boolean =>
      start < end && '[{'.includes(String.fromCharCode(kernel.bytes[kernel.call.findNextToken(start) >>> 0]))
    if (!isContainer(texts.left) || !isContainer(texts.right)) return false
    this.configureKernel(kernel, 64)
    return arena.withScope(() =>
      Iterator.from(findJsonDifferences(arena, rule, texts, true)).every(({ values }) =>
        this.areTextsWithin(readText(values.left), readText(values.right)),
      ),
    )
  }

  private areTextsWithin(leftText: string, rightText: string): boolean {
    const [left, right] = [parseDecimal(leftText), parseDecimal(rightText)]
    return left !== undefined && right !== undefined && this.areDecimalsWithin(left, right)
  }
}
