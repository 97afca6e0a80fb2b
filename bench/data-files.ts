import { execFileSync, spawnSync } from 'node:child_process'
import {
  closeSync,
  cpSync,
  existsSync,
  fsyncSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { createOrdersSql } from '../fixtures/orders.ts'
import { type DataFormat, type DatasetSpec, isPythonFormat, PYTHON_PACKAGES, type Side } from './data-sql.ts'
import type { LakeDatasetSpec } from './lake-table.ts'
import { TABLES_SUFFIX } from './table-counts.ts'

export function listFiles(path: string): string[] {
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => listFiles(join(path, name))) : [path]
}

/** The files of the last workload or two, which are still in the page cache. */
let recentPaths: string[] = []
const MAX_RECENT_PATH_COUNT = 4

/**
 * Creates the file or directory `path` by calling `writeTo`. An existing one is rewritten by copying: on some virtual
 * machines, cached pages that were reloaded from disk read several times slower than newly written ones.
 */
function prepareFile(path: string, writeTo: (partialPath: string) => void): string {
  const isRecent = recentPaths.includes(path)
  recentPaths = [path, ...recentPaths.filter((recentPath) => recentPath !== path)].slice(0, MAX_RECENT_PATH_COUNT)
  if (isRecent) return path
  const partialPath = `${path}.partial`
  mkdirSync(dirname(path), { recursive: true })
  rmSync(partialPath, { recursive: true, force: true })
  if (existsSync(path)) cpSync(path, partialPath, { recursive: true })
  else writeTo(partialPath)
  for (const file of listFiles(partialPath)) {
    const descriptor = openSync(file, 'r+')
    fsyncSync(descriptor)
    closeSync(descriptor)
  }
  rmSync(path, { recursive: true, force: true })
  renameSync(partialPath, path)
  return path
}

/** Runs a generator in a separate process, so that its memory is released before any measurement. */
function runScript(name: string, ...args: string[]): void {
  execFileSync(process.execPath, [`build/bench/${name}.js`, ...args])
}

/** Returns the Python packages that write `format`, unless `python3` can import them. */
export function findMissingPackages(format?: DataFormat): string | undefined {
  if (!isPythonFormat(format)) return undefined
  const packages = PYTHON_PACKAGES[format]
  return spawnSync('python3', ['-c', `import ${packages}`]).status === 0 ? undefined : packages
}

function prepareInput(dataset: DatasetSpec, side: Side, format: DataFormat): string {
  const { dataDirectory, rowCount, seed, shape = 'default', change = 'default' } = dataset
  const path = join(dataDirectory, `${rowCount}-${seed}-${shape}-${side === 'left' ? side : change}.${format}`)
  return prepareFile(path, (partialPath) => {
    if (isPythonFormat(format))
      execFileSync('python3', ['bench/convert.py', format, prepareInput(dataset, side, 'parquet'), partialPath])
    else runScript('write-data', JSON.stringify(dataset), side, format, partialPath)
  })
}

export function prepareInputs(
  dataset: DatasetSpec,
  leftFormat: DataFormat = 'parquet',
  rightFormat = leftFormat,
): string[] {
  return [prepareInput(dataset, 'left', leftFormat), prepareInput(dataset, 'right', rightFormat)]
}

/** Returns two directories with a Parquet table for each of `rowCounts`. Tables of one size have the same rows. */
export function prepareTableDirectories(config: Omit<DatasetSpec, 'rowCount'>, rowCounts: readonly number[]): string[] {
  const pathsByRowCount = new Map(
    Array.from(new Set(rowCounts), (rowCount) => [rowCount, prepareInputs({ ...config, rowCount })]),
  )
  return ['left', 'right'].map((side, sideIndex) => {
    const name = `${rowCounts[0]}-${config.seed}-${rowCounts.length}-${side}${TABLES_SUFFIX}`
    return prepareFile(join(config.dataDirectory, name), (directory) => {
      for (const [index, rowCount] of rowCounts.entries())
        cpSync((pathsByRowCount.get(rowCount) as string[])[sideIndex], join(directory, `t${index}.parquet`))
    })
  })
}

/** Returns a table of orders, and its copy with three faults that change 30% of the rows. */
export function prepareOrders(
  { dataDirectory, rowCount, seed }: DatasetSpec,
  format: 'parquet' | 'csv',
  isShuffled: boolean,
): string[] {
  return [false, true].map((hasFaults) => {
    const order = hasFaults && isShuffled ? 'ORDER BY hash(order_id)' : ''
    const path = join(
      dataDirectory,
      `${rowCount}-${seed}-orders-${hasFaults ? (order ? 'shuffled' : 'right') : 'left'}.${format}`,
    )
    return prepareFile(path, (partialPath) =>
      runScript(
        'run-sql',
        `COPY (${createOrdersSql(rowCount, seed, hasFaults)} ${order}) TO '${partialPath.replaceAll("'", "''")}' (FORMAT ${format})`,
      ),
    )
  })
}

export function prepareLakeTable(dataset: LakeDatasetSpec): string {
  const path = join(dataset.dataDirectory, `${dataset.rowCount}-${dataset.seed}-${dataset.fileCount}.lake`)
  return prepareFile(path, (partialPath) => runScript('write-lake-table', JSON.stringify(dataset), partialPath))
}
