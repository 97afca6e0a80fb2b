// The Parquet files of a lake table: data files, delete files and checkpoints are all read through a projection.

import { openParquet, type ParquetSource } from '../formats/parquet/open.ts'
import { isRemoteFile } from '../io/file.ts'
import type { RemoteFileCache } from '../io/remote/file-cache.ts'
import type { Arena } from '../kernel/arena.ts'
import type { Batch } from '../table/batch.ts'
import { downloadColumns } from '../table/download.ts'
import type { Table } from '../table/table.ts'
import type { DeletionBitmap } from './scan/deletion-bitmap.ts'
import type { PartitionValues } from './scan/field.ts'
import { LakeFileReader, type LakeSource } from './scan/file.ts'
import type { LakeProjection } from './scan/projection.ts'
import type { LakeIo } from './table.ts'

export type LakeFileTable = Table<LakeSource>

const NO_PARTITION_VALUES: PartitionValues = new Map()

/** `size` is the file size according to the table's metadata. */
export async function readParquetFooter(
  { fileSystem, arena }: LakeIo,
  { location, size }: { readonly location: string; readonly size?: number },
  splitRowCount?: number,
): Promise<Table<ParquetSource>> {
  const file = await fileSystem.openFile(location, size)
  return fileSystem.remoteCache.readWithDownloads(file, () => openParquet(arena, file, splitRowCount))
}

export function applyProjection(
  table: Table<ParquetSource>,
  projection: LakeProjection,
  partition = NO_PARTITION_VALUES,
  deletionBitmap?: DeletionBitmap,
): LakeFileTable {
  const { file, splitRowCount, layout } = table.source
  const source: LakeSource = {
    format: 'lake',
    file,
    splitRowCount,
    layout,
    projection,
    partition,
    deletionBitmap,
  }
  return { ...table, columns: projection.fields, source }
}

/** `columnIndices` defaults to all projected columns. */
export async function downloadLakeColumns(
  remoteCache: RemoteFileCache,
  arena: Arena,
  { source, splitCount }: LakeFileTable,
  columnIndices?: readonly number[],
): Promise<void> {
  if (!isRemoteFile(source.file)) return
  await downloadColumns(
    remoteCache,
    new LakeFileReader(arena, source),
    splitCount,
    columnIndices ?? [...source.projection.fields.keys()],
  )
}

/** Reads a whole file on this thread. */
export async function readBatches(io: LakeIo, file: LakeFileTable, visit: (batch: Batch) => void): Promise<void> {
  await downloadLakeColumns(io.fileSystem.remoteCache, io.arena, file)
  const reader = new LakeFileReader(io.arena, file.source)
  for (let splitIndex = 0; splitIndex < file.splitCount; splitIndex++) visit(reader.openSplit(splitIndex).readAll())
}
