// Describes a row group by its column chunks, and by all the metadata that their decoding depends on.
import { sumNumbers } from '../../api/numbers.ts'
import type { File } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import { FormatError } from '../../table/format-error.ts'
import type { RangeIndex } from '../../table/range-index.ts'
import type { StoredColumn, StoredRowGroup } from '../../table/stored-column.ts'
import type { ParquetLayout } from './layout.ts'
import { type ColumnChunk, PageReader } from './page-reader.ts'
import { getColumnChunk } from './row-groups.ts'
import { type ConstantNode, getColumnLeafIndices, isConstantNode, type ParquetNode } from './schema.ts'
import type { LeafColumn } from './types.ts'

/** Omits the node's name and position, which do not affect its cells. `leafIndices` are the leaves of its column. */
function describeNode(node: ParquetNode | ConstantNode, leaves: readonly LeafColumn[], leafIndices: number[]): unknown {
  if (isConstantNode(node)) return [node.type, node.value]
  return [
    node.type,
    node.repetitionLevel,
    node.parentDefinitionLevel,
    node.definitionLevel,
    leafIndices.indexOf(node.firstLeafIndex),
    leaves[node.firstLeafIndex],
    node.children?.map((child) => describeNode(child, leaves, leafIndices)),
  ]
}

/** A chunk that is not intact is decoded instead of skipped, which reports its error with a position. */
function isChunkIntact(arena: Arena, file: File, chunk: ColumnChunk): boolean {
  try {
    return arena.withScope(() => {
      const reader = new PageReader(arena, file, chunk)
      let endOffset = chunk.start
      for (const header of reader.readHeaders()) {
        reader.verifyChecksum(header)
        endOffset = header.bodyOffset + header.compressedSize
      }
      return endOffset <= chunk.start + chunk.compressedSize
    })
  } catch (error) {
    if (error instanceof FormatError) return false
    throw error
  }
}

export function describeRowGroup(
  arena: Arena,
  { file, schema, rowGroups, splits }: ParquetLayout,
  splitIndex: number,
  rangeIndex?: RangeIndex,
): StoredRowGroup | undefined {
  const { rowGroupIndex, precedingRowCount, startRow, endRow } = splits[splitIndex]
  if (startRow > 0) return undefined
  const rowGroup = rowGroups[rowGroupIndex]
  const describeColumn = (columnIndex: number): StoredColumn => {
    if (columnIndex === schema.nodes.length) return { descriptor: [rangeIndex, precedingRowCount], chunks: [] }
    const leafIndices = getColumnLeafIndices(schema, columnIndex)
    const chunks = leafIndices.map((leafIndex) => getColumnChunk(rowGroup, leafIndex))
    return {
      descriptor: [
        describeNode(schema.nodes[columnIndex], schema.leaves, leafIndices),
        chunks.map(({ codec, valueCount }) => [codec, valueCount]),
      ],
      chunks: chunks.map((chunk) => ({
        file,
        start: chunk.start,
        end: chunk.start + chunk.compressedSize,
        isIntact: () => isChunkIntact(arena, file, chunk),
      })),
    }
  }
  return {
    rowCount: rowGroup.rowCount,
    splitRowCount: endRow,
    getColumnBytes: (columnIndex) =>
      sumNumbers(
        getColumnLeafIndices(schema, columnIndex).map(
          (leafIndex) => getColumnChunk(rowGroup, leafIndex).compressedSize,
        ),
      ),
    describeColumn,
  }
}
