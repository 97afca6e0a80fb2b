// Encodes Parquet. Values are copied in their materialized form, since converting each to a JavaScript value would take
// longer than the diff.

import { isAscii, isUtf8 } from 'node:buffer'
import { quoteString } from '../../api/format.ts'
import { MB } from '../../api/limits.ts'
import { sumNumbers } from '../../api/numbers.ts'
import { mapSides } from '../../api/sides.ts'
import type { ColumnWriter } from '../../formats/parquet/writer/column-writer.ts'
import type { WrittenColumn, WrittenRowGroup } from '../../formats/parquet/writer/footer.ts'
import { createWriterNode, shredValue, type WriterNode } from '../../formats/parquet/writer/shred.ts'
import type { ValueRows } from '../../join/rows/value-rows.ts'
import { LENGTH_BYTES, ValueTag } from '../../kernel/assembly/constants.ts'
import type { Plan } from '../../plan/plan.ts'
import { createBytesLiteral, parseExactLiteral } from '../../table/cell-literals.ts'
import { type ColumnType, hasForm, isNested, STRING } from '../../table/schema.ts'
import {
  appendToFile,
  type ExportEncoder,
  type ExportRows,
  formatMaskedColumn,
  getFieldValues,
  type SharedFile,
} from './encoder.ts'
import { createExportLayout, createExportValueLayout, type ExportField, type ExportLayout } from './layout.ts'

const ROW_GROUP_BYTES = 6 * MB
const NAME_LIST_TYPE: ColumnType = { kind: 'list', children: [{ name: 'element', type: STRING, nullable: true }] }

export function getParquetColumns(plan: Plan): WrittenColumn[] {
  const { statusName, keyFields, changedColumnsName, valueFields } = createExportLayout(plan)
  const layouts = mapSides((side) => createExportValueLayout(plan, side, 'parquet'))
  const toColumn = ({ name, column, side = 'left' }: ExportField): WrittenColumn => ({
    name,
    type: layouts[side].types[column] as ColumnType,
  })
  return [
    { name: statusName, type: STRING },
    ...keyFields.map(toColumn),
    { name: changedColumnsName, type: NAME_LIST_TYPE },
    ...valueFields.map(toColumn),
  ]
}

/** Writes a whole column at once. Returns false, and writes nothing, if any cell must be converted or validated. */
function tryCopyColumn(writer: ColumnWriter, source: ValueRows, column: number, type: ColumnType): boolean {
  const { arena, rowCount } = source
  const { kernel } = arena
  const isString = type.kind === 'string' && !hasForm(type, 'uuid')
  const { address, rowIndices, count } = source.selectByTag(column, isString ? ValueTag.Bytes : ValueTag.Word)
  if (count < rowCount && count + source.selectByTag(column, ValueTag.Null).count < rowCount) return false
  if (isString) {
    const out = arena.alloc(kernel.call.sumSpanLengths(address, count) + count * LENGTH_BYTES)
    const values = kernel.slice(out, kernel.call.concatPrefixedValues(address, count, out))
    if (!isAscii(values)) return false
    writer.writePlainBytes(values)
  } else {
    writer.writeWords(kernel, address, count)
  }
  writer.writeFlatLevels(rowCount, kernel.u32.subarray(rowIndices / 4, rowIndices / 4 + count))
  return true
}

export class ParquetEncoder implements ExportEncoder {
  private readonly layout: ExportLayout
  private readonly nodes: readonly WriterNode[]
  private readonly writers: readonly ColumnWriter[]
  private readonly rowGroups: WrittenRowGroup[] = []
  private readonly encodedNames = new Map<string, Uint8Array>()
  private rowCount = 0

  constructor(
    private readonly plan: Plan,
    private readonly file: SharedFile,
  ) {
    this.layout = createExportLayout(plan)
    this.nodes = getParquetColumns(plan).map(({ name, type }) => createWriterNode(type, [name]))
    this.writers = this.nodes.flatMap(({ writers }) => writers)
  }

  encodeRows(rows: ExportRows): void {
    const { keyFields, valueFields } = this.layout
    const [statusNode, ...nodes] = this.nodes
    const [namesNode] = nodes.splice(keyFields.length, 1)
    const encodeName = (name: string): Uint8Array => this.encodedNames.getOrInsertComputed(name, Buffer.from)
    for (const names of rows.changedColumns) {
      shredValue(statusNode, encodeName(rows.status))
      shredValue(namesNode, names.map(encodeName))
    }
    for (const [index, field] of [...keyFields, ...valueFields].entries()) {
      const source = getFieldValues(rows, field)
      if (source) source.arena.withScope(() => this.encodeColumn(nodes[index], source, field.column))
      else for (const writer of nodes[index].writers) writer.writeNulls(rows.changedColumns.length)
    }
    this.rowCount += rows.changedColumns.length
    if (sumNumbers(this.writers.map(({ bufferedBytes }) => bufferedBytes)) >= ROW_GROUP_BYTES) this.finish()
  }

  finish(): WrittenRowGroup[] {
    if (this.rowCount === 0) return this.rowGroups
    const chunks = this.writers.map((writer) => writer.finishChunk())
    const offset = appendToFile(
      this.file,
      chunks.flatMap(({ buffers }) => buffers),
    )
    this.rowGroups.push({ offset, rowCount: this.rowCount, chunks: chunks.map(({ metadata }) => metadata) })
    this.rowCount = 0
    return this.rowGroups
  }

  private encodeColumn(node: WriterNode, source: ValueRows, column: number): void {
    const { kernel } = source.arena
    const {
      type,
      writers: [writer],
    } = node
    const { mask } = this.plan.columns[column]
    if (mask) {
      for (const text of formatMaskedColumn(source, column, mask)) shredValue(node, text)
      return
    }
    if (!isNested(type) && tryCopyColumn(writer, source, column, type)) return
    const isText = hasForm(type, 'string') || hasForm(type, 'json')
    for (let row = 0; row < source.rowCount; row++) {
      const tag = source.getTag(row, column)
      if (tag === ValueTag.Word) {
        writer.writeLevels(1)
        writer.writeWords(kernel, source.getSlotAddress(row, column), 1)
      } else if (tag === ValueTag.Bytes) {
        const bytes = kernel.slice(...source.loadBytes(row, column))
        writer.writeLevels(1)
        writer.writeLiteral(!isText || isUtf8(bytes) ? bytes : createBytesLiteral(type, bytes))
      } else {
        const [text, literal] = tag === ValueTag.Null ? ['', null] : source.loadFormatted(row, column)
        if (literal !== undefined) shredValue(node, literal)
        else shredValue(node, hasForm(type, 'json') ? quoteString(text) : parseExactLiteral(type, text))
      }
    }
  }
}
