// The command lines of the measured processes, as arguments to Node.
import { join, resolve } from 'node:path'
import { getShape, getValueColumnTypes, type TableContents } from './data-sql.ts'

export interface BenchmarkConfig {
  readonly dataDirectory: string
  readonly seed: number
  readonly threadCount: number
  readonly roundCount: number
}

export const PEERS = ['DuckDB', 'Polars'] as const
export type Peer = (typeof PEERS)[number]

export interface VennCall {
  /** The name of a library function. */
  readonly command?: 'diff' | 'snapshot' | 'diffBaseline' | 'stats' | 'diffTables'
  readonly inputs: readonly string[]
  readonly options?: Readonly<Record<string, string | number | boolean | string[] | Record<string, string> | undefined>>
}

const CLI_PREFIXES = {
  diff: [],
  snapshot: ['snapshot'],
  diffBaseline: ['--against'],
  stats: ['stats'],
  diffTables: ['tables'],
}

/** Converts a library option to CLI arguments. */
function formatFlag([name, value]: [string, unknown]): string[] {
  const flag = `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`
  if (typeof value === 'object' && !Array.isArray(value)) {
    const assignments = Object.entries(value as object).map((entry) => entry.join('='))
    return [flag, assignments.join()]
  }
  return typeof value === 'boolean' || value === undefined ? (value ? [flag] : []) : [flag, String(value)]
}

/** Returns the commands that run `call` through the CLI and through the library in `buildDirectory`. */
export function createVennCommands(
  { threadCount }: BenchmarkConfig,
  call: VennCall,
  buildDirectory = 'dist',
): { cli: string[]; library: string[] } {
  const { command = 'diff', inputs } = call
  const options = { key: command === 'stats' ? undefined : 'id', threads: threadCount, ...call.options }
  const args = [...CLI_PREFIXES[command], ...inputs]
  const libraryPath = resolve(buildDirectory, 'index.js')
  return {
    cli: [
      join(buildDirectory, 'venn.cjs'),
      ...args,
      '--format',
      'json',
      ...Object.entries(options).flatMap(formatFlag),
    ],
    library: ['build/bench/call-library.js', libraryPath, command, JSON.stringify([...inputs, options])],
  }
}

/** Returns a command for each of `queryNames`, keyed by its label in the result table. */
export function createPeerCommands(
  { threadCount }: BenchmarkConfig,
  peer: Peer,
  queryNames: readonly string[],
  contents: TableContents,
  paths: readonly string[],
): Record<string, string[]> {
  const columnsJson = JSON.stringify({ key: Object.keys(getShape(contents).key), types: getValueColumnTypes(contents) })
  const args = [String(threadCount), columnsJson, ...paths]
  return Object.fromEntries(
    queryNames.map((name) => [`${peer}, ${name}`, [`build/bench/run-${peer.toLowerCase()}.js`, name, ...args]]),
  )
}
