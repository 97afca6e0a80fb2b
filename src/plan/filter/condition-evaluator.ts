// Evaluates one condition on batches. Equality compares the cells' hashes, and ordering their numeric approximations.

import type { Arena } from '../../kernel/arena.ts'
import { NormalizationFlags, ObservedTypeFlags, OutputMode, ParseType } from '../../kernel/assembly/constants.ts'
import { compareDecimals, type Decimal } from '../../kernel/decimal.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Batch } from '../../table/batch.ts'
import { isJsonValue, TEXT } from '../../table/schema.ts'
import { addNormalizationFlags, type CellRule } from '../cell-rule.ts'
import {
  ABSOLUTE_ERROR_BOUND,
  approximateCells,
  type ColumnApproximation,
  type ExactDigits,
  getExactDecimal,
  RELATIVE_ERROR_BOUND,
} from '../hash/approximation.ts'
import { CellHasher } from '../hash/cell-hasher.ts'
import { withNormalization } from '../hash/normalization.ts'
import { DEFAULT_SALT } from '../hash/scalars.ts'
import { type Condition, isOrderingOperator, type OrderingOperator } from '../where.ts'
import { createFilterRule, createOperandRule, createSingleCellBatch, hashText } from './operand.ts'

/** The output mode that approximates the values of each parse type that has an order. */
export const ORDERING_OUTPUT_MODES: Partial<Record<ParseType, OutputMode>> = {
  [ParseType.Text]: OutputMode.Text,
  [ParseType.Number]: OutputMode.Number,
  [ParseType.Timestamp]: OutputMode.Time,
  [ParseType.TimeOfDay]: OutputMode.Time,
  [ParseType.Duration]: OutputMode.Time,
}

/** Bits 0 to 3 are set to exclude a cell that is less than, equal to, greater than, or unordered with the operand. */
const EXCLUSION_MASKS: Record<OrderingOperator, number> = { '<': 0b1110, '<=': 0b1100, '>': 0b1011, '>=': 0b1001 }
const UNORDERED = 2
/**
 * Time origins are multiples of this, about 100 days. Within that distance of its origin, a time's nanoseconds are
 * exact.
 */
const ORIGIN_STEP_MICROS = 2 ** 43

/** What conditions have computed from one column of a batch. */
export interface CellCache {
  hashes?: Address
  /** By their origin. */
  readonly approximations: Map<unknown, ColumnApproximation>
}

export class ConditionEvaluator {
  readonly hasher: CellHasher
  private readonly operandRules: readonly CellRule[]
  private readonly operandHashes: BigUint64Array
  /** Evaluates the same condition on numbers, to detect that `month = 1` misses text such as `01`. */
  private readonly numericEvaluator?: ConditionEvaluator

  constructor(
    private readonly arena: Arena,
    private readonly condition: Condition,
    rule: CellRule & { readonly index: number },
    parseTypes: readonly ParseType[],
  ) {
    const cellRule = createFilterRule(rule)
    this.hasher = new CellHasher(arena, cellRule, rule.index)
    this.operandRules = parseTypes.map((parseType) => createOperandRule(cellRule, parseType))
    const hashes = condition.operands.map(({ text }, index) => hashText(arena, this.operandRules[index], text))
    this.operandHashes = BigUint64Array.from(hashes.length > 0 ? hashes : [0n]).sort()
    const numericOperands = condition.operands.filter(
      ({ text, form }) => form === 'number' && !/^(\+|-?0\d)/.test(text),
    )
    if (
      numericOperands.length > 0 &&
      !isOrderingOperator(condition.operator) &&
      rule.parseType === ParseType.Text &&
      rule.type.kind === 'untyped' &&
      !isJsonValue(rule.type)
    ) {
      const normalization = addNormalizationFlags(rule.normalization, NormalizationFlags.StripNumberPrefix)
      const numericRule = { ...rule, parseType: ParseType.Number, floatBits: 0, normalization }
      this.numericEvaluator = new ConditionEvaluator(
        arena,
        { ...condition, operator: 'in', operands: numericOperands },
        numericRule,
        numericOperands.map(() => ParseType.Number),
      )
    }
  }

  /**
   * Sets `excludedFlags` for each row that fails the condition. As in SQL, NULL satisfies only `IS NULL`. Conditions on
   * one column of `batch` may share a `cache`, which lives in the arena's current scope.
   */
  markExcludedRows(batch: Batch, excludedFlags: Address, cache?: CellCache): void {
    const { operator } = this.condition
    if (!cache) this.arena.withScope(() => this.markExcludedRows(batch, excludedFlags, { approximations: new Map() }))
    else if (isOrderingOperator(operator)) this.markByOrder(batch, EXCLUSION_MASKS[operator], excludedFlags, cache)
    else this.markByEquality(batch, operator === 'not in', excludedFlags, cache)
  }

  private markByEquality(batch: Batch, isNegated: boolean, excludedFlags: Address, cache: CellCache): void {
    const { arena, operandHashes, numericEvaluator } = this
    const sortedHashes = arena.allocU32s(new Uint32Array(operandHashes.buffer))
    cache.hashes ??= this.hasher.hashColumn(batch, DEFAULT_SALT)
    const cellHashes = cache.hashes
    const markMismatches = (isInverted: boolean, output: Address): void =>
      arena.kernel.call.filterByHashSet(
        cellHashes,
        batch.rowCount,
        sortedHashes,
        operandHashes.length,
        isInverted,
        output,
      )
    markMismatches(isNegated, excludedFlags)
    if (!numericEvaluator) return
    const [textMismatches, numberMismatches] = [arena.allocZeroed(batch.rowCount), arena.allocZeroed(batch.rowCount)]
    markMismatches(false, textMismatches)
    numericEvaluator.markExcludedRows(batch, numberMismatches)
    const { bytes } = arena.kernel
    for (let rowIndex = 0; rowIndex < batch.rowCount; rowIndex++)
      if (bytes[textMismatches + rowIndex] > bytes[numberMismatches + rowIndex])
        this.hasher.observedFlags |= ObservedTypeFlags.NonCanonicalNumber
  }

  private markByOrder(batch: Batch, exclusionMask: number, excludedFlags: Address, cache: CellCache): void {
    const { arena } = this
    const { kernel } = arena
    const outputMode = ORDERING_OUTPUT_MODES[this.operandRules[0].parseType] ?? OutputMode.Hash
    const { operand, origin } = this.approximateOperand(outputMode)
    const cells = cache.approximations.getOrInsertComputed(origin, () =>
      approximateCells(arena, this.hasher, batch, DEFAULT_SALT, outputMode),
    )
    const operandValue = outputMode === OutputMode.Text ? 0 : kernel.f64[operand.approximations / 8]
    const isNumber = outputMode === OutputMode.Number
    const errorBound = isNumber ? Math.abs(operandValue) * 2 * RELATIVE_ERROR_BOUND + ABSOLUTE_ERROR_BOUND : 0
    arena.withScope(() => {
      const compareExactly = isNumber
        ? this.createExactComparator(cells, operand)
        : (rowIndex: number) => (kernel.f64[cells.approximations / 8 + rowIndex] === operandValue ? 0 : UNORDERED)
      const rows = arena.alloc(4 * batch.rowCount)
      const count = kernel.call.filterByOrder(
        cells.approximations,
        batch.rowCount,
        operandValue,
        errorBound,
        exclusionMask,
        excludedFlags,
        rows,
      )
      for (const rowIndex of kernel.u32.subarray(rows / 4, rows / 4 + count))
        kernel.bytes[excludedFlags + rowIndex] |= (exclusionMask >> (compareExactly(rowIndex) + 1)) & 1
    })
  }

  /** Text and times are approximated relative to an `origin` at or near the operand, which makes their order exact. */
  private approximateOperand(outputMode: OutputMode): { operand: ColumnApproximation; origin?: string | bigint } {
    const { arena } = this
    const { call } = arena.kernel
    const [[rule], [{ text }]] = [this.operandRules, this.condition.operands]
    const approximateText = (): ColumnApproximation =>
      approximateCells(
        arena,
        new CellHasher(arena, rule, 0),
        createSingleCellBatch(arena, TEXT, text),
        DEFAULT_SALT,
        outputMode,
      )
    let origin: string | bigint | undefined
    if (outputMode === OutputMode.Text) {
      const [start, end] = arena.allocText(text)
      const values = { layout: 'spans', type: TEXT, address: arena.allocU32s([start, end]), count: 1 } as const
      withNormalization(arena, values, rule, outputMode, () => call.setTextPivot(start, end))
      origin = text
    } else if (outputMode === OutputMode.Time) {
      call.setTimeOrigin(0n)
      const micros = arena.kernel.f64[approximateText().approximations / 8] / 1000 || 0
      origin = BigInt(Math.round(micros / ORIGIN_STEP_MICROS) * ORIGIN_STEP_MICROS)
      call.setTimeOrigin(origin)
    }
    return { operand: approximateText(), origin }
  }

  /** Orders a cell whose approximation is NaN or within the error bound. As in SQL, NaN sorts after every number. */
  private createExactComparator(
    cells: ColumnApproximation,
    operand: ColumnApproximation,
  ): (rowIndex: number) => number {
    const { arena } = this
    const { kernel } = arena
    const [nanHash, operandHash] = [hashText(arena, this.operandRules[0], 'nan'), this.operandHashes[0]]
    const [operandHashLow, operandHashHigh] = new Uint32Array(this.operandHashes.buffer)
    const isNumber = !Number.isNaN(kernel.f64[operand.approximations / 8])
    const operandValue: Decimal | undefined = isNumber
      ? getExactDecimal(arena, operand.approximations, operand.readDigits?.(), 0)
      : undefined
    let digits: ExactDigits | undefined
    return (rowIndex) => {
      const wordIndex = cells.hashes / 4 + 2 * rowIndex
      if (kernel.u32[wordIndex] === 0 && kernel.u32[wordIndex + 1] === 0) return UNORDERED
      if (kernel.u32[wordIndex] === operandHashLow && kernel.u32[wordIndex + 1] === operandHashHigh) return 0
      if (Number.isNaN(kernel.f64[cells.approximations / 8 + rowIndex]))
        return operandValue && kernel.u64[wordIndex / 2] === nanHash ? 1 : UNORDERED
      if (!operandValue) return operandHash === nanHash ? -1 : UNORDERED
      digits ??= cells.readDigits?.()
      return compareDecimals(getExactDecimal(arena, cells.approximations, digits, rowIndex), operandValue)
    }
  }
}
