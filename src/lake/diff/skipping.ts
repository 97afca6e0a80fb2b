// In a data file that both sides share, only the rows that are deleted on exactly one side need to be read.

import { getOtherSide, mapSides, SIDES, type Sides } from '../../api/sides.ts'
import { allocateBits, countSetBits, type DeletionBitmap, readDeletionBitmap } from '../scan/deletion-bitmap.ts'
import { haveSameDeletes } from '../shared-files.ts'
import type { DataFile } from '../table.ts'
import type { LakeContext } from './context.ts'
import type { DeletedRows } from './deleted-rows.ts'

/** The rows of `file` that are not in `excludedRows` or, if that is absent, are not deleted. */
export interface FileRows {
  readonly file: DataFile
  readonly excludedRows?: DeletionBitmap
}

export interface SkippedData {
  /** The number of files that are skipped entirely, and of their live rows per side. */
  fileCount: number
  rowCount: number
  /** `rowCount`, plus the rows that are skipped in partly read files. */
  unchangedRowCount: number
  /** The rows that `unchangedRowCount` counts, as files of the right side. */
  readonly commonRows: FileRows[]
}

export function createSkippedData(): SkippedData {
  return { fileCount: 0, rowCount: 0, unchangedRowCount: 0, commonRows: [] }
}

/** Returns the count of deleted rows, if the metadata gives it. */
function getStatedDeleteCount(file: DataFile): number | undefined {
  const [first, second] = file.getDeletes()
  if (!first) return 0
  return first.kind === 'vector' && !second ? first.cardinality : undefined
}

/** Partitions a shared file's rows into those live on one side and on both. Returns undefined if its deletes match. */
function partitionRows(
  context: LakeContext,
  sharedFile: Sides<DataFile>,
  deletedRows: DeletedRows,
  rowCount: number,
): { exclusive: Sides<FileRows[]>; common: FileRows; commonCount: number } | undefined {
  const deletedBits = mapSides((side) => {
    const bitmap = deletedRows.getBitmap(sharedFile[side])
    return bitmap ? readDeletionBitmap(bitmap) : allocateBits(rowCount)
  })
  if (Buffer.compare(deletedBits.left, deletedBits.right) === 0) return undefined
  const excludeRows = (file: DataFile, bits: Uint8Array): FileRows => ({
    file,
    excludedRows: context.createBitmap(rowCount, bits),
  })
  const deletedOnEither = deletedBits.left.map((byte, index) => byte | deletedBits.right[index])
  const exclusive = mapSides((side) => {
    const bits = deletedBits[side].map((byte, index) => byte | ~deletedBits[getOtherSide(side)][index])
    return Buffer.compare(deletedBits[side], deletedOnEither) === 0 ? [] : [excludeRows(sharedFile[side], bits)]
  })
  return {
    exclusive,
    common: excludeRows(sharedFile.right, deletedOnEither),
    commonCount: rowCount - countSetBits(deletedOnEither),
  }
}

/** Returns what must be read of each side's `files`, given the `sharedFiles` among them. */
export async function skipSharedFiles(
  context: LakeContext,
  deletedRows: DeletedRows,
  files: Sides<readonly DataFile[]>,
  sharedFiles: readonly Sides<DataFile>[],
): Promise<{ rowsToRead: Sides<FileRows[]>; skipped: SkippedData }> {
  const pairedFiles = new Set(sharedFiles.flatMap(({ left, right }) => [left, right]))
  const exclusiveFiles = mapSides((side) => files[side].filter((file) => !pairedFiles.has(file)))
  const pairsWithDifferentDeletes = new Set(sharedFiles.filter((pair) => !haveSameDeletes(pair)))
  const pairsWithoutDeleteCount = sharedFiles.filter(
    (pair) => !pairsWithDifferentDeletes.has(pair) && getStatedDeleteCount(pair.right) === undefined,
  )
  await deletedRows.resolveDeletes(
    [...exclusiveFiles.left, ...Array.from(pairsWithDifferentDeletes, ({ left }) => left)],
    [...exclusiveFiles.right, ...[...pairsWithDifferentDeletes, ...pairsWithoutDeleteCount].map(({ right }) => right)],
  )
  const rowCounts = await Promise.all(sharedFiles.map(({ right }) => context.countRows(right)))
  const rowsToRead = mapSides((side) => exclusiveFiles[side].map((file): FileRows => ({ file })))
  const skipped = createSkippedData()
  for (const [index, pair] of sharedFiles.entries()) {
    const partitioned = pairsWithDifferentDeletes.has(pair)
      ? partitionRows(context, pair, deletedRows, rowCounts[index])
      : undefined
    skipped.commonRows.push(partitioned?.common ?? { file: pair.right })
    if (partitioned) {
      for (const side of SIDES) rowsToRead[side].push(...partitioned.exclusive[side])
      skipped.unchangedRowCount += partitioned.commonCount
    } else {
      pair.right.io.fileSystem.validateLocation(pair.right.location)
      const bitmap = deletedRows.getBitmap(pair.right)
      const liveCount =
        rowCounts[index] - (bitmap ? countSetBits(readDeletionBitmap(bitmap)) : (getStatedDeleteCount(pair.right) ?? 0))
      skipped.fileCount++
      skipped.rowCount += liveCount
      skipped.unchangedRowCount += liveCount
    }
  }
  return { rowsToRead, skipped }
}
