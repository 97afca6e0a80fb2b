import type { Arena } from '../kernel/arena.ts'
import type { Address } from '../kernel/kernel.ts'
import { type Batch, getRowIndex, type ScalarValues, VALUE_BYTES, type Vector } from './batch.ts'

export function gatherValues(arena: Arena, source: Address, width: number, indices: Address, count: number): Address {
  const output = arena.alloc(count * width)
  arena.kernel.call.gatherValues(source, width, indices, count, output)
  return output
}

interface CellSelection extends Pick<Vector, 'count' | 'rows'> {
  /** For each selected cell, its index in the vector plus `baseIndex`. */
  readonly cellIndices: Address
  readonly baseIndex: number
}

function intersectSelection(
  arena: Arena,
  { rows, count }: Vector,
  selection: Address,
  startIndex: number,
  endIndex: number,
): CellSelection {
  if ('first' in rows)
    return {
      cellIndices: selection + startIndex * 4,
      baseIndex: rows.first,
      count: endIndex - startIndex,
      rows: { first: startIndex },
    }
  const [cellIndices, outputRows] = [arena.alloc((endIndex - startIndex) * 4), arena.alloc((endIndex - startIndex) * 4)]
  const selectedCount = arena.kernel.call.selectNonNullValues(
    selection,
    startIndex,
    endIndex,
    rows.selection,
    count,
    cellIndices,
    outputRows,
  )
  return { cellIndices, baseIndex: 0, count: selectedCount, rows: { selection: outputRows } }
}

/** Gathers the cells of rows selection[startIndex..endIndex), all within `vector`. Output row i is selection[i]. */
export function selectCells(
  arena: Arena,
  vector: Vector<ScalarValues>,
  selection: Address,
  startIndex: number,
  endIndex: number,
): Vector<ScalarValues> {
  const { cellIndices, baseIndex, count, rows } = intersectSelection(arena, vector, selection, startIndex, endIndex)
  const { values } = vector
  const indices = vector.indices && gatherValues(arena, vector.indices - baseIndex * 4, 4, cellIndices, count)
  if (indices && count >= values.count) return { values, indices, count, rows }
  // With fewer cells than dictionary entries, gathering the values is cheaper than keeping the dictionary encoding.
  const width = VALUE_BYTES[values.layout]
  const address = gatherValues(
    arena,
    values.address - (indices ? 0 : baseIndex * width),
    width,
    indices ?? cellIndices,
    count,
  )
  return { values: { ...values, address, count }, count, rows }
}

function decodeDictionary(arena: Arena, vector: Vector<ScalarValues>): Vector<ScalarValues> {
  const { values, indices, count, rows } = vector
  if (!indices) return vector
  return {
    values: {
      ...values,
      count,
      address: gatherValues(arena, values.address, VALUE_BYTES[values.layout], indices, count),
    },
    count,
    rows,
  }
}

/** Returns `batch` without dictionary encoding, filtered by `selection` if given. Its columns must be scalar. */
export function flattenBatch(
  arena: Arena,
  batch: Batch,
  selection?: { readonly rows: Address; readonly count: number },
): Batch {
  const { kernel } = arena
  const applySelection = (vector: Vector<ScalarValues>): Vector<ScalarValues> => {
    if (!selection) return vector
    const { rows } = vector
    const getCellRow = (cellIndex: number): number => getRowIndex(kernel.u32, rows, cellIndex)
    const [startIndex, endIndex] = [getCellRow(0), getCellRow(vector.count - 1) + 1].map((row) =>
      kernel.call.findLowerBound(selection.rows, selection.count, row),
    )
    return selectCells(arena, vector, selection.rows, startIndex, endIndex)
  }
  const readColumn: Batch['readColumn'] = (columnIndex, visit) =>
    batch.readColumn(
      columnIndex,
      (vector) =>
        vector.count > 0 &&
        arena.withScope(() => visit(decodeDictionary(arena, applySelection(vector as Vector<ScalarValues>)))),
    )
  return { rowCount: selection?.count ?? batch.rowCount, readColumn }
}
