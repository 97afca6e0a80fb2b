// The benchmark's lake tables. One directory of data files has both a Delta log and Iceberg metadata.
import { linkSync, mkdirSync, statSync } from 'node:fs'
import { join } from 'node:path'
import {
  createAddAction,
  createMetadataAction,
  createProtocolAction,
  createRemoveAction,
  DeltaWriter,
} from '../fixtures/lake/delta.ts'
import type { TableFile } from '../fixtures/lake/files.ts'
import { IcebergWriter } from '../fixtures/lake/iceberg.ts'
import { sumNumbers } from '../src/api/numbers.ts'
import { createKeyRangeSql, type DatasetSpec, getValueColumnTypes, type Side } from './data-sql.ts'

export interface LakeDatasetSpec extends DatasetSpec {
  readonly fileCount: number
}

const REWRITTEN_FRACTION = 0.01
/** In a table with more files, the unchanged ones are hard links to one file, since only their metadata is read. */
const MAX_WRITTEN_FILE_COUNT = 1000
const LAKE_TYPES: Record<string, string> = { BIGINT: 'long', VARCHAR: 'string' }

/** Returns the table's previous and current snapshots as venn inputs. */
export function getSnapshotInputs(tableDirectory: string, format: 'iceberg' | 'delta'): string[] {
  const table = format === 'delta' ? tableDirectory : join(tableDirectory, 'metadata/v3.metadata.json')
  return [`${table}#~1`, table]
}

/** Each file has a range of keys. The second commit rewrites 1% of them, with the changes of the other workloads. */
export async function writeLakeTable(
  dataset: LakeDatasetSpec,
  tableDirectory: string,
  executeCopy: (sql: string) => Promise<number>,
): Promise<void> {
  mkdirSync(join(tableDirectory, 'data'), { recursive: true })
  const types = { id: 'BIGINT', ...getValueColumnTypes(dataset) }
  const fields = Object.entries(types).map(([name, type], index) => ({
    id: index + 1,
    name,
    type: LAKE_TYPES[type] ?? type.toLowerCase(),
  }))
  const rowsPerFile = Math.ceil(dataset.rowCount / dataset.fileCount)
  const isRewritten = (fileIndex: number): boolean => (fileIndex + 1) % Math.round(1 / REWRITTEN_FRACTION) === 0
  const writeDataFile = async (side: Side, fileIndex: number): Promise<TableFile> => {
    const path = `data/${side}-${fileIndex}.parquet`
    const [absolutePath, firstRowIndex] = [join(tableDirectory, path), fileIndex * rowsPerFile]
    const isLinked = dataset.fileCount > MAX_WRITTEN_FILE_COUNT && fileIndex > 0 && !isRewritten(fileIndex)
    if (isLinked) linkSync(join(tableDirectory, 'data/left-0.parquet'), absolutePath)
    const fieldIds = fields.map(({ name, id }) => `${name}: ${id}`)
    const copySql = `COPY (${createKeyRangeSql(dataset, side, firstRowIndex, rowsPerFile)}) TO '${absolutePath}' (FORMAT parquet, FIELD_IDS {${fieldIds}})`
    const rowCount = isLinked ? rowsPerFile : await executeCopy(copySql)
    // Real metadata has bounds for every column, and skipping them is part of the measured work.
    const bounds = Object.fromEntries(
      fields.map(({ name }) => [name, [2 * firstRowIndex, 2 * (firstRowIndex + rowsPerFile) - 1] as const]),
    )
    return { path, size: statSync(absolutePath).size, rowCount, bounds }
  }
  const [initialFiles, addedFiles] = [[] as TableFile[], [] as TableFile[]]
  for (let fileIndex = 0; fileIndex < dataset.fileCount; fileIndex++) {
    initialFiles.push(await writeDataFile('left', fileIndex))
    if (isRewritten(fileIndex)) addedFiles.push(await writeDataFile('right', fileIndex))
  }
  const removedFiles = initialFiles.filter((_, fileIndex) => isRewritten(fileIndex))
  const delta = new DeltaWriter(tableDirectory)
  delta.commit([createProtocolAction(), createMetadataAction(fields), ...initialFiles.map(createAddAction)])
  delta.commit([...removedFiles.map(createRemoveAction), ...addedFiles.map(createAddAction)])
  const iceberg = new IcebergWriter(tableDirectory, fields)
  // Spark, Trino, Flink and PyIceberg all write this field of the specification.
  const summarize = (files: readonly TableFile[]): object => ({
    'added-files-size': `${sumNumbers(files.map(({ size }) => size))}`,
  })
  iceberg.commit(initialFiles, [], summarize(initialFiles))
  iceberg.commit(addedFiles, removedFiles, summarize(addedFiles))
}
