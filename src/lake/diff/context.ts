import { createInputError } from '../../api/errors.ts'
import { formatCount } from '../../api/format.ts'
import { createTableCompactor } from '../../formats/dataset/compaction.ts'
import type { ParquetSource } from '../../formats/parquet/open.ts'
import type { TempFile } from '../../io/temp-file.ts'
import type { RunContext } from '../../runtime/context.ts'
import type { Table } from '../../table/table.ts'
import { applyProjection, downloadLakeColumns, type LakeFileTable, readParquetFooter } from '../parquet.ts'
import { createDeletionBitmap, type DeletionBitmap } from '../scan/deletion-bitmap.ts'
import type { LakeProjection } from '../scan/projection.ts'
import type { DataFile } from '../table.ts'
import type { KeyList } from './key-set.ts'

/** The state that a run's lake operations share. It reads each data file's footer once, and only on demand. */
export class LakeContext {
  private readonly tables = new Map<string, Promise<Table<ParquetSource>>>()
  private readonly compactTable = createTableCompactor()
  private bitmapFile?: TempFile
  private keyFile?: TempFile

  constructor(readonly run: RunContext) {}

  createBitmap(rowCount: number, bits?: Uint8Array): DeletionBitmap {
    this.bitmapFile ??= this.run.inputs.createTempFile()
    return createDeletionBitmap(this.bitmapFile, rowCount, bits)
  }

  /** Invalidates any earlier list, since all lists use one temporary file. */
  createKeyList(): KeyList {
    this.keyFile ??= this.run.inputs.createTempFile()
    return { file: this.keyFile, count: new BigInt64Array(new SharedArrayBuffer(8)) }
  }

  /** Includes deleted rows. The count sizes a bitmap, so above 8 rows per byte of `file` it is read from the footer. */
  async countRows(file: DataFile): Promise<number> {
    const { rowCount = -1, size } = file
    return Number.isInteger(rowCount) && rowCount >= 0 && rowCount <= 8 * size
      ? rowCount
      : (await this.readMetadata(file)).estimatedRowCount
  }

  async openFile(file: DataFile, projection: LakeProjection, excludedRows?: DeletionBitmap): Promise<LakeFileTable> {
    return applyProjection(await this.readMetadata(file), projection, file.partition, excludedRows)
  }

  /** `columnIndices` defaults to all projected columns. */
  async downloadColumns(files: readonly LakeFileTable[], columnIndices?: readonly number[]): Promise<void> {
    const { inputs, readerArena } = this.run
    await Promise.all(files.map((file) => downloadLakeColumns(inputs.remoteCache, readerArena, file, columnIndices)))
  }

  private async readMetadata(file: DataFile): Promise<Table<ParquetSource>> {
    // Each table is compacted at once, because thousands may be read before any is awaited.
    const table = await this.tables.getOrInsertComputed(
      file.io.fileSystem.storage.getObjectId(file.location),
      async () =>
        this.compactTable(
          await readParquetFooter(file.io, file, this.run.tuning.splitRowCount),
        ) as Table<ParquetSource>,
    )
    if (file.rowCount === undefined || file.rowCount === table.estimatedRowCount) return table
    const cause = `the file has ${formatCount(table.estimatedRowCount, 'row')}, but the table says ${file.rowCount}`
    throw createInputError({ file: table.name, cause, fix: 'restore the file that was committed' })
  }
}
