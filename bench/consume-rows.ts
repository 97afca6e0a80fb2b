/** `consume-rows <library path> <pause in ms> <arguments as JSON>` counts `differingRows`, with pauses. */
import { setTimeout } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import type { DifferingRow } from '../src/index.ts'

const ROWS_PER_PAUSE = 1000

const [libraryPath, pauseMs, argsJson] = process.argv.slice(2)
const { differingRows } = await import(pathToFileURL(libraryPath).href)
const rows: AsyncIterable<DifferingRow> = differingRows(...JSON.parse(argsJson))
const counts = { added: 0, removed: 0, changed: 0, column_changes: {} as Record<string, number> }
for await (const { status, changed_columns } of rows) {
  for (const name of changed_columns) counts.column_changes[name] = (counts.column_changes[name] ?? 0) + 1
  if (++counts[status] % ROWS_PER_PAUSE === 0) await setTimeout(Number(pauseMs))
}
console.log(JSON.stringify(counts))
