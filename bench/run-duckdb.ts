/** `run-duckdb <queryName> <threadCount> <columnsJson> <left> <right> [output]` prints its counts as JSON. */
import { DuckDBInstance } from '@duckdb/node-api'
import { type DiffCounts, listTablePaths, sumCounts, toCounts } from './table-counts.ts'

const [queryName, threadCount, columnsJson, ...paths] = process.argv.slice(2)
const { key, types }: { key: string[]; types: Record<string, string> } = JSON.parse(columnsJson)
const valueColumns = Object.keys(types)

function createScanSql(path: string): string {
  const literal = `'${path.replaceAll("'", "''")}${path.endsWith('.directory') ? '/*.parquet' : ''}'`
  // DuckDB infers decimals as doubles, and for JSON a timestamp format that fails on a whole second.
  const formatStruct = (fields: object): string => JSON.stringify(fields).replaceAll('"', "'")
  const decimalColumns = Object.entries(types).filter(([, type]) => type.startsWith('DECIMAL'))
  if (path.endsWith('.csv') && decimalColumns.length > 0)
    return `read_csv(${literal}, types = ${formatStruct(Object.fromEntries(decimalColumns))})`
  return path.endsWith('.ndjson')
    ? `read_ndjson(${literal}, columns = ${formatStruct({ id: 'BIGINT', ...types })})`
    : literal
}

/** Placeholders for the scans of one table. */
const [left, right] = ['<left>', '<right>']

const [isAdded, isRemoved] = [`l.${key[0]} IS NULL`, `r.${key[0]} IS NULL`]
const isMatched = `NOT (${isAdded} OR ${isRemoved})`
const coalescedKey = key.map((column) => `coalesce(l.${column}, r.${column}) AS ${column}`)
const createDiffersSql = (column: string): string => `l.${column} IS DISTINCT FROM r.${column}`

function createCountsSql(columns: readonly string[], countedColumns: readonly string[]): string {
  return [
    `count(*) FILTER (${isAdded}) AS added`,
    `count(*) FILTER (${isRemoved}) AS removed`,
    `count(*) FILTER (${isMatched} AND (${columns.map(createDiffersSql).join(' OR ')})) AS changed`,
    ...countedColumns.map((column) => `count(*) FILTER (${isMatched} AND ${createDiffersSql(column)}) AS ${column}`),
  ].join(', ')
}

const createJoinSql = (selectRows: (table: string) => string): string =>
  `${selectRows(left)} l FULL JOIN ${selectRows(right)} r USING (${key})`
const selectRowHashes = (table: string): string =>
  `(SELECT ${key}, hash(${valueColumns.join(', ')}) AS h FROM ${table})`
const selectDifferingRows = (table: string): string => `(FROM ${table} SEMI JOIN differing USING (${key}))`
const createExceptCountSql = (table: string, excludedTable: string): string =>
  `(SELECT count(*) FROM (FROM ${table} EXCEPT ALL FROM ${excludedTable}))`

function createExportSql(selectRows: (table: string) => string): string {
  const changedNames = valueColumns.map(
    (column) => `if(${isMatched} AND ${createDiffersSql(column)}, '${column}', NULL)`,
  )
  return `COPY (
    SELECT CASE WHEN ${isAdded} THEN 'added' WHEN ${isRemoved} THEN 'removed' ELSE 'changed' END AS status,
      ${coalescedKey}, concat_ws(',', ${changedNames}) AS changed_columns,
      ${valueColumns.map((column) => `l.${column} AS left_${column}, r.${column} AS right_${column}`)}
    FROM ${createJoinSql(selectRows)} WHERE ${[...key, ...valueColumns].map(createDiffersSql).join(' OR ')}
  ) TO '${paths[2]?.replaceAll("'", "''")}' (${paths[2]?.endsWith('.ndjson') ? 'FORMAT json, ' : ''}PRESERVE_ORDER false)`
}

/** Selects the statistics of `venn stats`, with approximate distinct counts. */
function createStatsSql(table: string): string {
  const aggregates = Object.entries({ id: 'BIGINT', ...types }).flatMap(([column, type]) => {
    const [length, distinct] = [`length(${column})`, `approx_count_distinct(${column})`]
    const applyAggregates = (value: string, ...names: string[]): string[] => names.map((name) => `${name}(${value})`)
    if (type === 'BOOLEAN') return applyAggregates(column, 'count', 'count_if')
    if (type === 'VARCHAR')
      return [`count(${column})`, distinct, `count_if(${column} = '')`, ...applyAggregates(length, 'min', 'max', 'avg')]
    return [
      ...applyAggregates(column, 'count', 'min', 'max'),
      ...(/TIME|DATE/.test(type) ? [distinct] : applyAggregates(column, 'sum', 'avg', 'stddev')),
    ]
  })
  return `SELECT ${aggregates} FROM ${table}`
}

const differingKeysSql = `CREATE TEMP TABLE differing AS SELECT ${coalescedKey} FROM ${createJoinSql(selectRowHashes)} WHERE ${createDiffersSql('h')}`

const QUERIES: Record<string, string> = {
  plain: `SELECT ${createCountsSql(valueColumns, valueColumns)} FROM ${createJoinSql((table) => table)}`,
  tuned: `${differingKeysSql}; SELECT ${createCountsSql(valueColumns, valueColumns)} FROM ${createJoinSql(selectDifferingRows)}`,
  hashes: `SELECT ${createCountsSql(['h'], [])} FROM ${createJoinSql(selectRowHashes)}`,
  except: `SELECT ${createExceptCountSql(right, left)} AS added, ${createExceptCountSql(left, right)} AS removed`,
  'plain export': createExportSql((table) => table),
  'tuned export': `${differingKeysSql}; ${createExportSql(selectDifferingRows)}`,
  'count export': `SELECT ${['added', 'removed', 'changed'].map((status) => `count_if(status = '${status}') AS ${status}`)}
    FROM ${paths[0].endsWith('.ndjson') ? `read_ndjson('${paths[0]}', columns = {status: 'VARCHAR'})` : left}`,
  stats: `${createStatsSql(left)} UNION ALL ${createStatsSql(right)}`,
}

const connection = await (await DuckDBInstance.create(':memory:', { threads: threadCount })).connect()
const counts: DiffCounts[] = []
for (const tablePaths of listTablePaths(paths)) {
  const sql = QUERIES[queryName]
    .replaceAll(left, () => createScanSql(tablePaths[0]))
    .replaceAll(right, () => createScanSql(tablePaths[1]))
  counts.push(toCounts((await connection.runAndReadAll(sql)).getRowObjects()[0]))
}
console.log(JSON.stringify(sumCounts(counts)))
