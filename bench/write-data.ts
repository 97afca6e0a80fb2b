/** `write-data <DatasetSpec as JSON> <side> <format> <path>` writes one benchmark input with DuckDB. */
import { readdirSync, renameSync, rmdirSync } from 'node:fs'
import { join } from 'node:path'
import { DuckDBInstance } from '@duckdb/node-api'
import { createCopySql, type DuckDbFormat, type Side } from './data-sql.ts'

const [datasetJson, side, format, path] = process.argv.slice(2)
const connection = await (await DuckDBInstance.create()).connect()
// With these limits no partition is flushed early, so each becomes one file.
if (format === 'directory')
  await connection.run(
    'SET partitioned_write_flush_threshold = 1000000000; SET partitioned_write_max_open_files = 10000',
  )
await connection.run(createCopySql(JSON.parse(datasetJson), side as Side, format as DuckDbFormat, path))
for (const partitionName of format === 'directory' ? readdirSync(path) : []) {
  renameSync(join(path, partitionName, 'data_0.parquet'), join(path, `${partitionName.replace('=', '-')}.parquet`))
  rmdirSync(join(path, partitionName))
}
