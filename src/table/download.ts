import { type Extent, mergeExtents } from '../io/extents.ts'
import type { File } from '../io/file.ts'
import type { RemoteFileCache } from '../io/remote/file-cache.ts'
import type { TableReader } from './table.ts'

/** Downloads the byte ranges of `columnIndices`, in one call per file so that adjacent ranges are coalesced. */
export async function downloadColumns(
  remoteCache: RemoteFileCache,
  reader: TableReader,
  splitCount: number,
  columnIndices: readonly number[],
): Promise<void> {
  const extentsByFile = new Map<File, Extent[]>()
  for (let splitIndex = 0; splitIndex < splitCount; splitIndex++) {
    const byteRanges = reader.getByteRanges?.(splitIndex, columnIndices)
    if (!byteRanges) continue
    const extents = extentsByFile.get(byteRanges.file) ?? []
    extents.push(...mergeExtents(byteRanges.extents))
    extentsByFile.set(byteRanges.file, extents)
  }
  await Promise.all(Array.from(extentsByFile, ([file, extents]) => remoteCache.downloadExtents(file, extents)))
}
