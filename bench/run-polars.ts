/** `run-polars <queryName> <threadCount> <columnsJson> <left> <right>` prints its counts as JSON. */
import type { Expr, LazyDataFrame } from 'nodejs-polars'
import { type DiffCounts, listTablePaths, sumCounts, toCounts } from './table-counts.ts'

const [queryName, threadCount, columnsJson, ...paths] = process.argv.slice(2)
const { key, types }: { key: string[]; types: Record<string, string> } = JSON.parse(columnsJson)
// Polars sizes its thread pool when it is loaded.
process.env.POLARS_MAX_THREADS = threadCount
const { default: pl } = await import('nodejs-polars')

function scanInput(path: string): LazyDataFrame {
  if (path.endsWith('.directory')) return pl.scanParquet(`${path}/*.parquet`)
  if (path.endsWith('.parquet')) return pl.scanParquet(path)
  if (path.endsWith('.feather')) return pl.scanIPC(path)
  return path.endsWith('.ndjson') ? pl.scanJson(path) : pl.scanCSV(path, { parseDates: true, inferSchemaLength: 1000 })
}

const valueColumns = Object.keys(types)
const comparedColumns = queryName === 'hashes' ? ['row_hash'] : valueColumns
// Without the cast, the query plan gives `hash` the type of its input, and the join panics.
const rowHash = pl
  .struct(valueColumns.map((name) => pl.col(name)))
  .hash()
  .cast(pl.UInt64)

const [isAdded, isRemoved] = [key[0], `${key[0]}_right`].map((name) => pl.col(name).isNull())
const isMatched = isAdded.or(isRemoved).not()

/** Builds SQL's `IS DISTINCT FROM` for the matched rows. */
function createDiffersExpression(column: string): Expr {
  const [leftValue, rightValue] = [pl.col(column), pl.col(`${column}_right`)]
  return isMatched.and(leftValue.neq(rightValue).fillNull(leftValue.isNull().neq(rightValue.isNull())))
}

const conditions = {
  added: isAdded,
  removed: isRemoved,
  changed: comparedColumns.map(createDiffersExpression).reduce((a, b) => a.or(b)),
  ...Object.fromEntries(
    (queryName === 'hashes' ? [] : valueColumns).map((column) => [column, createDiffersExpression(column)]),
  ),
}

function countDifferences(tablePaths: readonly string[]): DiffCounts {
  const [left, right] = tablePaths
    .map(scanInput)
    .map((input) => (queryName === 'hashes' ? input.select(...key, rowHash.alias('row_hash')) : input))
  const [row] = left
    .join(right, { on: key, how: 'full', suffix: '_right', coalesce: false })
    .select(...Object.entries(conditions).map(([name, condition]) => condition.sum().alias(name)))
    .collectSync({ engine: 'streaming' })
    .toRecords()
  return toCounts(row)
}

console.log(JSON.stringify(sumCounts(listTablePaths(paths).map(countDifferences))))
