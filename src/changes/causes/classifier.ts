// Classifies changed cells one by one. The kernel decides most of them from their bytes or their approximations, and
// only the others are formatted as text.
import { MB } from '../../api/limits.ts'
import { mapSides, SIDES, type Side, type Sides } from '../../api/sides.ts'
import type { ValueRows } from '../../join/rows/value-rows.ts'
import type { Arena } from '../../kernel/arena.ts'
import { CELL_BYTES, CELL_LEFT_NUMBER, CellKind } from '../../kernel/assembly/causes/layout.ts'
import { OutputMode, ParseType, SPAN_BYTES, ValueTag } from '../../kernel/assembly/constants.ts'
import { canSubtract, type Decimal, formatDecimal, subtractDecimals } from '../../kernel/decimal.ts'
import type { Address } from '../../kernel/kernel.ts'
import {
  BOOLEAN_PARSE_TYPES,
  type CellRule,
  ENCODED_PARSE_TYPES,
  isParsedAsJson,
  NO_NORMALIZATION,
  requiresFormatting,
  TIME_PARSE_TYPES,
} from '../../plan/cell-rule.ts'
import { approximateCells, type ColumnApproximation, getExactDecimal } from '../../plan/hash/approximation.ts'
import { CellHasher } from '../../plan/hash/cell-hasher.ts'
import { DEFAULT_SALT } from '../../plan/hash/scalars.ts'
import type { Batch } from '../../table/batch.ts'
import { isBytes, isJsonValue, isNested } from '../../table/schema.ts'
import { RecordList } from './record-list.ts'
import { type CellRecords, type HeapContext, viewCellPairs } from './records.ts'
import { type Classification, classifyTexts, classifyTruncation, isSameNumber } from './texts.ts'

const BOOLEAN = /^ *(true|false|[tf10]) *$/i
const NAN = /^ *[+-]?nan *$/i
/** The values of one slice of records are loaded and decoded together. */
const MAX_SLICE_BYTES = 2 * MB

/** Whether the cells of a column are classified by their hashes alone, so that their values are not needed. */
export function isClassifiedByHash({ left, right }: Sides<CellRule>): boolean {
  return isNested(left.type) || isNested(right.type)
}

/** Returns the exponent of the last digit of `value` that is not 0. */
function getLastDigitExponent({ coefficient, exponent }: Decimal): number {
  const digits = String(coefficient)
  return coefficient === 0n ? 0 : exponent + digits.length - digits.replace(/0+$/, '').length
}

class CellClassifier {
  private readonly arena: Arena
  private readonly rules: Sides<CellRule>
  private readonly cells: Sides<ValueRows>
  private readonly parseType: ParseType
  /** Whether both sides store typed values, so that no cell can be malformed text. */
  private readonly isTyped: boolean
  private readonly isBinary: boolean
  private numbers?: Sides<ColumnApproximation>

  constructor(
    context: HeapContext,
    column: number,
    private readonly records: CellRecords,
  ) {
    this.arena = context.arena
    this.rules = context.plan.columns[column]
    this.cells = viewCellPairs(context, column, records)
    const bothRules = [this.rules.left, this.rules.right]
    this.parseType = bothRules.find(({ parseType }) => parseType !== ParseType.Text)?.parseType ?? ParseType.Text
    this.isTyped = bothRules.every(({ type }) => requiresFormatting(type))
    this.isBinary = bothRules.some(({ type, parseType }) => isBytes(type) || ENCODED_PARSE_TYPES.includes(parseType))
  }

  classifyRecords(): void {
    const { rules, parseType } = this
    const { start, count } = this.records
    const { call } = this.arena.kernel
    const isByHash = isClassifiedByHash(rules)
    const spans = mapSides((side) => this.loadSpans(side, !isByHash && !this.isTyped))
    call.classifyNulls(start, count, spans.left, spans.right)
    if (!isByHash) this.classifyApproximations()
    if (parseType === ParseType.Text || isParsedAsJson(rules.left))
      call.classifyTexts(start, count, spans.left, spans.right, parseType === ParseType.Text && !this.isBinary)
    const rows = this.listUndecidedRows()
    if (isByHash || this.isTyped)
      for (const row of rows) call.setClassification(start + row * CELL_BYTES, CellKind.Other, false, 0, 0)
    else if (rows.length > 0) this.classifyFormattedRows(rows)
  }

  private listUndecidedRows(): number[] {
    const { arena, records } = this
    const { addresses, rowCount } = RecordList.fromKinds(arena, [records], [CellKind.Undecided])
    return Array.from(
      arena.kernel.u32.subarray(addresses / 4, addresses / 4 + rowCount),
      (record) => (record - records.start) / CELL_BYTES,
    )
  }

  /** Returns a span for each cell, which is NULL unless the cell stores bytes and `isLoaded`. */
  private loadSpans(side: Side, isLoaded: boolean): Address {
    const { arena } = this
    const spans = arena.allocZeroed(this.records.count * SPAN_BYTES)
    const { type } = this.rules[side]
    if (!isLoaded || requiresFormatting(type)) return spans
    const { address, rowIndices, count } = this.cells[side].selectByTag(0, ValueTag.Bytes)
    if (isJsonValue(type)) arena.kernel.call.stripJsonQuotes(address, count)
    arena.kernel.call.scatterAddHashes(address, rowIndices, count, spans)
    return spans
  }

  private approximateValues(outputMode: OutputMode): Sides<ColumnApproximation> {
    const { arena } = this
    arena.kernel.call.setTimeOrigin(0n)
    return mapSides((side) => {
      const rows = this.cells[side]
      const { flags } = this.rules[side].normalization
      const rule = { ...this.rules[side], normalization: { ...NO_NORMALIZATION, flags } }
      const batch: Batch = { rowCount: rows.rowCount, readColumn: (_, visit) => rows.readColumn(0, rule.type, visit) }
      return approximateCells(arena, new CellHasher(arena, rule, 0), batch, DEFAULT_SALT, outputMode)
    })
  }

  private classifyApproximations(): void {
    const { rules, parseType } = this
    const { start, count } = this.records
    if (TIME_PARSE_TYPES.includes(parseType)) {
      const [left, right, leftOfDay, rightOfDay] = [OutputMode.Time, OutputMode.TimeOfDay]
        .flatMap((outputMode) => Object.values(this.approximateValues(outputMode)))
        .map(({ approximations }) => approximations)
      this.arena.kernel.call.classifyTimes(start, count, left, right, leftOfDay, rightOfDay)
    } else if (parseType === ParseType.Number || isParsedAsJson(rules.left) || isJsonValue(rules.left.type)) {
      this.numbers = this.approximateValues(OutputMode.Number)
      this.classifyNumbers(this.numbers)
    }
  }

  private classifyNumbers(numbers: Sides<ColumnApproximation>): void {
    const { arena } = this
    const { call } = arena.kernel
    const { start, count } = this.records
    const bothRules = [this.rules.left, this.rules.right]
    const digits = mapSides((side) => numbers[side].readDigits?.())
    call.classifyNumbers(
      start,
      count,
      numbers.left.approximations,
      numbers.right.approximations,
      digits.left?.words ?? 0,
      digits.right?.words ?? 0,
      Math.max(...bothRules.map(({ floatBits }) => floatBits)),
      Math.max(...bothRules.map(({ type }) => (type.kind === 'decimal' ? type.scale : 0))),
    )
    // The kernel leaves the numbers whose difference takes more than 64 bits.
    for (const row of this.listUndecidedRows()) {
      const record = start + row * CELL_BYTES
      if (Number.isNaN(arena.kernel.f64[(record + CELL_LEFT_NUMBER) >>> 3])) continue
      const { left, right } = mapSides((side) =>
        getExactDecimal(arena, numbers[side].approximations, digits[side], row),
      )
      const offset = canSubtract(left, right) ? Number(formatDecimal(subtractDecimals(right, left))) : Number.NaN
      call.classifyExactNumbers(record, offset, getLastDigitExponent(left), getLastDigitExponent(right))
    }
  }

  private classifyFormattedRows(rows: readonly number[]): void {
    const { cells, rules } = this
    const texts = mapSides(
      (side) => cells[side].selectRows(rows).formatColumn(0, rules[side].otherSideType) as string[],
    )
    for (let index = 0; index < rows.length; index++) {
      const row = rows[index]
      const {
        kind,
        isFixedByFlag = false,
        parameter = 0,
      } = this.classifyFormatted(texts.left[index], texts.right[index], row)
      const record = this.records.start + row * CELL_BYTES
      this.arena.kernel.call.setClassification(record, kind, isFixedByFlag && !this.isBinary, parameter, parameter)
    }
  }

  private classifyFormatted(left: string, right: string, row: number): Classification {
    const { parseType, numbers } = this
    if (left === right) return { kind: CellKind.Spelling }
    if (isParsedAsJson(this.rules.left) && /^\s*[[{]/.test(left)) return { kind: CellKind.Other }
    if (BOOLEAN_PARSE_TYPES.includes(parseType))
      return { kind: BOOLEAN.test(left) && BOOLEAN.test(right) ? CellKind.Other : CellKind.Spelling }
    const classification = classifyTexts(left, right)
    if (classification) return classification
    if (numbers && parseType === ParseType.Number) {
      const isMalformed = (side: Side): boolean =>
        Number.isNaN(this.arena.kernel.f64[numbers[side].approximations / 8 + row]) && !NAN.test({ left, right }[side])
      return { kind: SIDES.some(isMalformed) ? CellKind.Spelling : CellKind.Other }
    }
    if (TIME_PARSE_TYPES.includes(parseType)) return { kind: CellKind.Spelling }
    if (isSameNumber(left, right)) return { kind: CellKind.Spelling, isFixedByFlag: true }
    return classifyTruncation(left, right) ?? { kind: CellKind.Other }
  }
}

/** Sets the classification of each of the undecided `records` of `column`. */
export function classifyCells(context: HeapContext, column: number, records: CellRecords): void {
  const { arena } = context
  for (let row = 0, count = 0; row < records.count; row += count) {
    const start = records.start + row * CELL_BYTES
    count = arena.kernel.call.countRecordsWithin(start, records.count - row, MAX_SLICE_BYTES)
    arena.withScope(() => new CellClassifier(context, column, { start, count }).classifyRecords())
  }
}
