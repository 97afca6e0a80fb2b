import type { Kernel } from '../kernel/kernel.ts'
import type { Batch, ScalarValues } from '../table/batch.ts'
import { getValueIndex } from '../table/batch.ts'
import { assertFormat } from '../table/format-error.ts'
import { INT64, STRING } from '../table/schema.ts'
import { stripSchemeAndHost } from './locations.ts'
import { withMetadataErrorContext } from './metadata-errors.ts'
import { applyProjection, readBatches, readParquetFooter } from './parquet.ts'
import { createNamedField } from './scan/field.ts'
import type { LakeProjection } from './scan/projection.ts'
import type { LakeIo, PositionDeleteFile } from './table.ts'

const POSITION_DELETE_PROJECTION: LakeProjection = {
  fields: [createNamedField('file_path', { type: STRING }), createNamedField('pos', { type: INT64 })],
}

/** Calls `visit` with the address of each row's 8-byte value, in row order. */
function forEachValue({ u32 }: Kernel, batch: Batch, columnIndex: number, visit: (valueAddress: number) => void): void {
  let visitedCount = 0
  batch.readColumn(columnIndex, ({ values, indices, count }) => {
    const { address } = values as ScalarValues
    for (let rowIndex = 0; rowIndex < count; rowIndex++) visit(address + 8 * getValueIndex(u32, indices, rowIndex))
    visitedCount += count
  })
  assertFormat(visitedCount === batch.rowCount, 'a position delete has no path or no position')
}

function groupPositionsByPath(kernel: Kernel, batch: Batch): Map<string, number[]> {
  const positions: number[] = []
  forEachValue(kernel, batch, 1, (valueAddress) => positions.push(Number(kernel.view.getBigUint64(valueAddress, true))))
  const positionsByPath = new Map<string, number[]>()
  let [path, pathPositions, rowIndex] = [Buffer.alloc(0), [] as number[], 0]
  forEachValue(kernel, batch, 0, (spanAddress) => {
    const [start, end] = [kernel.u32[spanAddress / 4], kernel.u32[spanAddress / 4 + 1]]
    // Rows are sorted by path, so the path rarely differs from the previous one.
    if (path.compare(kernel.bytes, start, end) !== 0) {
      path = Buffer.from(kernel.slice(start, end))
      const normalizedPath = stripSchemeAndHost(path.toString())
      pathPositions = positionsByPath.get(normalizedPath) ?? []
      positionsByPath.set(normalizedPath, pathPositions)
    }
    pathPositions.push(positions[rowIndex++])
  })
  return positionsByPath
}

/** Calls `visit` with deleted positions, possibly several times per data file. `path` has no scheme or host. */
export async function readPositionDeletes(
  io: LakeIo,
  deletes: PositionDeleteFile,
  visit: (path: string, pathPositions: readonly number[]) => void,
): Promise<void> {
  await readBatches(io, applyProjection(await readParquetFooter(io, deletes), POSITION_DELETE_PROJECTION), (batch) =>
    withMetadataErrorContext(deletes.location, () => {
      for (const [path, pathPositions] of groupPositionsByPath(io.arena.kernel, batch)) visit(path, pathPositions)
    }),
  )
}
