// Encodes CSV and NDJSON. A cell becomes a JavaScript string only if it may need quoting or escaping.

import { sumNumbers } from '../../api/numbers.ts'
import type { ValueRows } from '../../join/rows/value-rows.ts'
import type { Arena } from '../../kernel/arena.ts'
import { SPAN_BYTES, ValueTag } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { Plan } from '../../plan/plan.ts'
import { getRowMapping } from '../../table/batch.ts'
import { formatValues } from '../../table/format-values.ts'
import { type ColumnType, hasForm, isJsonValue, isNested, STRING } from '../../table/schema.ts'
import { EXPORT_DIALECTS, type ExportDialect, isNumberType } from './dialects.ts'
import {
  appendToFile,
  type ExportEncoder,
  type ExportRows,
  formatMaskedColumn,
  getFieldValues,
  type SharedFile,
} from './encoder.ts'
import { createExportLayout, type ExportField, type ExportLayout } from './layout.ts'

const QUOTE_PAIR_BYTES = 2

/** A span for each row, and 1 if the kernel is to quote those that have no quotes. */
type EncodedColumn = [spans: Address, isQuoted: number]

export class LineEncoder implements ExportEncoder {
  private readonly layout: ExportLayout
  private readonly dialect: ExportDialect

  constructor(
    private readonly plan: Plan,
    private readonly file: SharedFile,
    private readonly format: keyof typeof EXPORT_DIALECTS,
  ) {
    this.layout = createExportLayout(plan)
    this.dialect = EXPORT_DIALECTS[format]
  }

  encodeRows(rows: ExportRows): void {
    const { arena } = (rows.left ?? rows.right) as ValueRows
    arena.withScope(() => appendToFile(this.file, [this.encodeLines(arena, rows)]))
  }

  private encodeLines(arena: Arena, rows: ExportRows): Uint8Array {
    const { dialect } = this
    const { statusName, keyFields, changedColumnsName, valueFields } = this.layout
    const { kernel } = arena
    const rowCount = rows.changedColumns.length
    const encodeField = (field: ExportField): EncodedColumn => {
      const values = getFieldValues(rows, field)
      return values ? this.encodeColumn(values, field.column) : [arena.allocZeroed(rowCount * SPAN_BYTES), 0]
    }
    const nameLists: EncodedColumn = [
      arena.allocSpans(rows.changedColumns.map((names) => dialect.encodeNames(names))),
      0,
    ]
    const columns = [...keyFields.map(encodeField), nameLists, ...valueFields.map(encodeField)]
    const names = [...keyFields, { name: changedColumnsName }, ...valueFields].map(({ name }) => name)
    const separators = dialect.getSeparators(rows.status, statusName, names)
    const overheadBytes =
      Buffer.byteLength(separators.join('')) + columns.length * (dialect.nullText.length + QUOTE_PAIR_BYTES)
    const cellBytes = sumNumbers(columns.map(([spans]) => kernel.call.sumSpanLengths(spans, rowCount)))
    const out = arena.alloc(rowCount * overheadBytes + cellBytes)
    const literals = arena.allocSpans([...separators, dialect.nullText])
    return kernel.slice(
      out,
      kernel.call.writeLines(arena.allocU32s(columns.flat()), columns.length, literals, rowCount, out),
    )
  }

  private encodeColumn(source: ValueRows, column: number): EncodedColumn {
    const { arena, rowCount } = source
    const { kernel } = arena
    const isMasked = Boolean(this.plan.columns[column].mask)
    const type = isMasked ? STRING : source.getType(column)
    const cells = arena.allocZeroed(rowCount * SPAN_BYTES)
    const isStoredAsText = type.kind === 'untyped' || (type.kind === 'string' && !hasForm(type, 'uuid'))
    if (!isMasked && !isNested(type) && !isJsonValue(type)) {
      source.readColumn(column, type, ({ values, count, rows }) => {
        const spans = formatValues(arena, values) ?? (isStoredAsText && values.address)
        if (spans) kernel.call.copyLiteralCells(spans, count, getRowMapping(rows)[0], isNumberType(type), cells)
      })
    }
    const remainingRows: number[] = []
    for (let row = 0; row < rowCount; row++)
      if (kernel.u32[cells / 4 + 2 * row] === 0 && source.getTag(row, column) !== ValueTag.Null) remainingRows.push(row)
    if (remainingRows.length > 0) {
      const spans = arena.allocSpans(this.escapeCells(source.selectRows(remainingRows), column, type))
      for (const [index, row] of remainingRows.entries()) kernel.u64[cells / 8 + row] = kernel.u64[spans / 8 + index]
    }
    return [cells, Number(this.dialect.isAlwaysQuoted(type))]
  }

  private escapeCells(source: ValueRows, column: number, type: ColumnType): (string | null)[] {
    // A value from NDJSON is copied as it was written.
    const isVerbatim = this.format === 'ndjson' && isJsonValue(type)
    const texts = formatMaskedColumn(source, column, this.plan.columns[column].mask, isVerbatim ? STRING : undefined)
    return texts.map((text, row) => {
      const isFormatted = isVerbatim && source.getTag(row, column) === ValueTag.Text
      return text === null ? null : this.dialect.encodeCell(text, isFormatted ? STRING : type)
    })
  }
}
