// Resolves every kind of delete to a bitmap of the data file's rows.

import { assertFormat } from '../../table/format-error.ts'
import { loadDeletionVector } from '../deletion-vectors.ts'
import { readPositionDeletes } from '../position-deletes.ts'
import { type DeletionBitmap, setBit, updateDeletionBitmap } from '../scan/deletion-bitmap.ts'
import type { DataFile, LakeIo, PositionDeleteFile } from '../table.ts'
import type { LakeContext } from './context.ts'
import { applyEqualityDeletes } from './equality-deletes.ts'

export class DeletedRows {
  private readonly bitmaps = new Map<DataFile, DeletionBitmap>()
  private readonly resolvedFiles = new Set<DataFile>()

  constructor(private readonly context: LakeContext) {}

  /** Requires that `file` was passed to `resolveDeletes`. Returns undefined if it has no deleted rows. */
  getBitmap(file: DataFile): DeletionBitmap | undefined {
    return this.bitmaps.get(file)
  }

  /** Each of `snapshots` lists data files of one snapshot. */
  async resolveDeletes(...snapshots: (readonly DataFile[])[]): Promise<void> {
    const { context, resolvedFiles } = this
    const pending = snapshots.map((files) =>
      files.filter((file) => !resolvedFiles.has(file) && file.getDeletes().length > 0),
    )
    for (const file of pending.flat()) resolvedFiles.add(file)
    await Promise.all(pending.flat().map((file) => this.applyDeletionVector(file)))
    for (const [io, files] of Map.groupBy(pending.flat(), (file) => file.io)) await this.applyPositionDeletes(io, files)
    for (const files of pending)
      await applyEqualityDeletes(context, files, async (file) => this.ensureBitmap(file, await context.countRows(file)))
  }

  private ensureBitmap(file: DataFile, rowCount: number, bits?: Uint8Array): DeletionBitmap {
    return this.bitmaps.getOrInsertComputed(file, () => this.context.createBitmap(rowCount, bits))
  }

  private async applyDeletionVector(file: DataFile): Promise<void> {
    const vector = file.getDeletes().find((entry) => entry.kind === 'vector')
    if (!vector) return
    const rowCount = await this.context.countRows(file)
    const decode = await loadDeletionVector(file.io.fileSystem, vector, file.location)
    this.ensureBitmap(file, rowCount, decode(rowCount))
  }

  private async applyPositionDeletes(io: LakeIo, files: readonly DataFile[]): Promise<void> {
    // Each snapshot has its own object for a delete file that both have.
    const deletes = new Set<PositionDeleteFile>()
    const targets = files.filter(({ path }) => path !== undefined)
    const filesByPath = Map.groupBy(targets, ({ path }) => path)
    const rowCounts = new Map<DataFile, number>()
    for (const file of targets) {
      rowCounts.set(file, await this.context.countRows(file))
      for (const entry of file.getDeletes()) if (entry.kind === 'positions') deletes.add(entry)
    }
    const applyDeleteFile = (copies: readonly PositionDeleteFile[]): Promise<void> =>
      readPositionDeletes(io, copies[0], (path, positions) => {
        for (const copy of copies) copy.validateTarget(path)
        for (const file of filesByPath.get(path) ?? []) {
          if (!file.getDeletes().some(({ uniqueId }) => uniqueId === copies[0].uniqueId)) continue
          const bitmap = this.ensureBitmap(file, rowCounts.get(file) as number)
          const isInRange = positions.every((position) => position < bitmap.rowCount)
          assertFormat(isInRange, 'a position delete names a row past the end of its data file')
          updateDeletionBitmap(bitmap, (bits) => positions.forEach((position) => void setBit(bits, position)))
        }
      })
    await Promise.all(Array.from(Map.groupBy(deletes, ({ uniqueId }) => uniqueId).values(), applyDeleteFile))
  }
}
