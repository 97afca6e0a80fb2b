/** `write-lake-table <DatasetSpec as JSON> <path>` writes one lake table of the benchmark. */
import { DuckDBInstance } from '@duckdb/node-api'
import { writeLakeTable } from './lake-table.ts'

const [datasetJson, path] = process.argv.slice(2)
const connection = await (await DuckDBInstance.create()).connect()
await writeLakeTable(JSON.parse(datasetJson), path, async (sql) =>
  Number((await connection.runAndReadAll(sql)).getRows()[0][0]),
)
