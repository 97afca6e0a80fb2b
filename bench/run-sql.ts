/** `run-sql <sql>` runs one statement in DuckDB. */
import { DuckDBInstance } from '@duckdb/node-api'

await (await (await DuckDBInstance.create()).connect()).run(process.argv[2])
