import type { Peer, VennCall } from './commands.ts'
import type { DataFormat, TableContents } from './data-sql.ts'

interface WorkloadBase {
  readonly name: string
  /** The full size, at which the workload's target applies. */
  readonly rowCount: number
}

export interface FileWorkload extends WorkloadBase, TableContents, Pick<VennCall, 'options'> {
  readonly leftFormat: DataFormat
  /** Defaults to `leftFormat`. */
  readonly rightFormat?: DataFormat
  /** The required speedup over the fastest query of any peer. */
  readonly minSpeedup?: number
  /** Defaults to all. */
  readonly peers?: readonly Peer[]
  /** Compares with venn on the same rows with `format` in place of `leftFormat`, instead of with DuckDB. */
  readonly reference?: { readonly format: DataFormat; readonly maxTimeRatio: number }
}

/** Two snapshots of a lake table, between which 1% of the files were rewritten. */
interface LakeWorkload extends WorkloadBase {
  readonly format: 'iceberg' | 'delta'
  readonly fileCount: number
}

/** Both bounds are relative to the same diff with `--no-skip`. */
export interface CommitWorkload extends LakeWorkload {
  readonly minSpeedup: number
  readonly maxReadFraction: number
}

/** A table with so many files that reading their metadata takes most of the time. */
export interface PlanningWorkload extends LakeWorkload {
  readonly maxSeconds: number
}

export interface StoreWorkload extends WorkloadBase {
  readonly cloud: 's3' | 'gcs' | 'azure'
  /** The latency added to each request. */
  readonly delayMs: number
  /** Without a limit, the server takes most of the CPU time of a download. */
  readonly bytesPerSecond?: number
  /** Relative to the longer of downloading both files and diffing them locally. */
  readonly maxTimeRatio: number
}

/** Compares a diff with `options` to one without, or a baseline `command` to a diff with `--summary`. */
export interface FlagWorkload extends WorkloadBase, Pick<VennCall, 'command' | 'options'> {
  readonly format?: DataFormat
  readonly maxTimeRatio: number
}

/** Every row differs by less than `tolerance`. */
export interface ToleranceWorkload extends WorkloadBase {
  readonly tolerance: string
  /** Relative to DuckDB's plain query. */
  readonly minSpeedup: number
}

/** Exports the 10% of rows that differ, or runs `venn stats`. */
export interface OutputWorkload extends WorkloadBase {
  readonly output: 'parquet' | 'csv' | 'ndjson' | 'stats'
  /** Relative to the same work in DuckDB. */
  readonly minSpeedup: number
}

/** A diff so small that startup takes most of its time. */
export interface StartupWorkload extends WorkloadBase {
  readonly distribution: 'package' | 'executable'
  /** Relative to Node running an empty script. */
  readonly maxOverheadMs: number
}

export interface ExecutableWorkload extends WorkloadBase {
  /** The bound on the executable's time divided by the npm package's. */
  readonly maxPackageTimeRatio: number
}

export interface ThreadsWorkload extends WorkloadBase {
  readonly format: DataFormat
  /** The required speedup of two threads over one. */
  readonly minThreadSpeedup: number
}

export interface MemoryWorkload extends WorkloadBase {
  readonly memoryMb: number
  /** May exceed the core count, since only the memory has a target. */
  readonly threadCount?: number
}

/** Compares a diff of `rowCount` rows to one of `rowCount / rowCountRatio` rows. */
export interface GrowthWorkload extends WorkloadBase, TableContents {
  readonly format?: DataFormat
  readonly rowCountRatio: number
  /** The bound on the ratio of the times per row. */
  readonly maxTimeRatio: number
}

/** Every cell has changed. `MAX_PEAK_MB` applies in addition to `target`. */
export interface LargeValueWorkload extends WorkloadBase, Pick<TableContents, 'shape'>, Pick<VennCall, 'options'> {
  readonly format?: DataFormat
  readonly target:
    | { readonly kind: 'memory'; readonly hasExport?: boolean }
    // Relative to DuckDB's fastest query.
    | { readonly kind: 'speedup'; readonly minSpeedup: number }
    // Relative to the same diff with `referenceOptions` instead of `options`.
    | { readonly kind: 'time-ratio'; readonly referenceOptions?: VennCall['options']; readonly maxTimeRatio: number }
    // As in `GrowthWorkload`.
    | { readonly kind: 'growth'; readonly rowCountRatio: number; readonly maxTimeRatio: number }
    // The CLI must reject `options` with exit code 2.
    | { readonly kind: 'rejection'; readonly maxSeconds: number }
    // The consumer of `differingRows` sleeps for `pauseMs` after every 1,000 rows.
    | { readonly kind: 'backpressure'; readonly pauseMs: number }
}

/** Compares a diff with `--explain-all` to one without. `--compare` times the one without. */
export interface ExplainWorkload extends WorkloadBase {
  readonly explained: 'orders' | 'shuffled-orders' | TableContents
  readonly format: 'parquet' | 'csv'
}

/** `venn tables` on `tableCount` tables of `rowCount` rows each. */
export interface TablesWorkload extends WorkloadBase {
  readonly tableCount: number
  readonly goal:
    | { readonly kind: 'time'; readonly maxSeconds: number }
    | { readonly kind: 'speedup'; readonly minSpeedup: number }
    // Only the first table has `rowCount` rows, and the reference is its diff alone.
    | { readonly kind: 'time-ratio'; readonly maxTimeRatio: number }
}

/** The workloads that `--compare` can run. */
export type RevisionWorkload = ExplainWorkload | FileWorkload | FlagWorkload | ToleranceWorkload | OutputWorkload

export type Workload =
  | LargeValueWorkload
  | ThreadsWorkload
  | MemoryWorkload
  | GrowthWorkload
  | StartupWorkload
  | ExecutableWorkload
  | RevisionWorkload
  | CommitWorkload
  | PlanningWorkload
  | StoreWorkload
  | TablesWorkload

/** The fraction of each workload's `rowCount` that is used without `--full`. */
export const QUICK_ROW_FRACTION = 0.1
export const MAX_PEAK_MB = 512
export const MAX_EXPLAIN_TIME_RATIO = 2
/** With `--compare`, the bound on the new revision's time divided by the old revision's. */
export const MAX_REVISION_TIME_RATIO = 1.1

const DEFAULT_CSV_REFERENCE = { format: 'csv', maxTimeRatio: 1.3 } as const

const FLAG_DEFAULTS = { rowCount: 10e6, maxTimeRatio: 1.3 }
const NORMALIZATION_OPTIONS = { trim: true, ignoreCase: true, emptyAsNull: true, timestampPrecision: 's' }

const PARQUET_DEFAULTS = { leftFormat: 'parquet', rowCount: 10e6 } as const

/** For a mode that has no Polars query, for 100M rows, and for nested columns, whose comparison panics in Polars. */
const DUCKDB_ONLY = { peers: ['DuckDB'] } as const
const TEXT_KEY_DEFAULTS = { shape: 'text-key', rowCount: 3e6 } as const

/** The workloads that are compared with the peers. */
export const MATRIX_WORKLOADS: readonly FileWorkload[] = [
  { name: 'parquet', ...PARQUET_DEFAULTS, minSpeedup: 2 },
  { name: 'parquet-summary', ...PARQUET_DEFAULTS, options: { summary: true }, minSpeedup: 2.2 },
  { name: 'keyless', ...PARQUET_DEFAULTS, ...DUCKDB_ONLY, options: { keyless: true }, minSpeedup: 2 },
  { name: 'identical', ...PARQUET_DEFAULTS, change: 'none', minSpeedup: 4 },
  { name: 'one-column', ...PARQUET_DEFAULTS, change: 'one-column', minSpeedup: 3 },
  { name: 'same-order', ...PARQUET_DEFAULTS, change: 'in-order', minSpeedup: 2 },
  { name: 'update', leftFormat: 'parquet', change: 'update', rowCount: 5e6, minSpeedup: 2 },
  { name: 'every-row-changed', leftFormat: 'parquet', change: 'every-row', rowCount: 3e6, minSpeedup: 1.5 },
  { name: 'every-cell-changed', leftFormat: 'parquet', change: 'every-cell', rowCount: 2e6, minSpeedup: 1 },
  { name: 'no-common-key', ...PARQUET_DEFAULTS, change: 'every-key', minSpeedup: 1 },
  {
    name: 'hot-key',
    ...PARQUET_DEFAULTS,
    ...DUCKDB_ONLY,
    shape: 'hot-key',
    options: { onDup: 'match' },
    minSpeedup: 2,
  },
  { name: 'parquet-csv', ...PARQUET_DEFAULTS, rightFormat: 'csv', minSpeedup: 3.3 },
  { name: 'csv', leftFormat: 'csv', rowCount: 10e6, minSpeedup: 4 },
  { name: 'csv-gz', leftFormat: 'csv.gz', rowCount: 3e6, minSpeedup: 3 },
  { name: 'ndjson', leftFormat: 'ndjson', rowCount: 3e6, minSpeedup: 2.5 },
  { name: 'text-key-parquet', leftFormat: 'parquet', ...TEXT_KEY_DEFAULTS, minSpeedup: 2 },
  { name: 'text-key-zstd', leftFormat: 'zstd.parquet', ...TEXT_KEY_DEFAULTS, minSpeedup: 1.5 },
  { name: 'text-key-csv', leftFormat: 'csv', ...TEXT_KEY_DEFAULTS, minSpeedup: 3 },
  { name: 'uuid-parquet', leftFormat: 'parquet', shape: 'uuid', rowCount: 5e6, minSpeedup: 2 },
  { name: 'composite-parquet', leftFormat: 'parquet', shape: 'composite', rowCount: 5e6, minSpeedup: 2 },
  { name: '200-columns', leftFormat: 'parquet', shape: 'wide', rowCount: 300_000, minSpeedup: 2 },
  { name: 'nested', leftFormat: 'parquet', ...DUCKDB_ONLY, shape: 'nested', rowCount: 3e6, minSpeedup: 1.5 },
  { name: 'directory', leftFormat: 'directory', rowCount: 2e6, minSpeedup: 2 },
  { name: 'pyarrow', leftFormat: 'pyarrow.parquet', rowCount: 5e6, minSpeedup: 2 },
  { name: 'spark', leftFormat: 'spark.directory', rowCount: 5e6, minSpeedup: 2 },
  // DuckDB reads Arrow files only with an extension that it downloads.
  { name: 'arrow', leftFormat: 'pyarrow.feather', peers: ['Polars'], rowCount: 5e6, minSpeedup: 2 },
  { name: 'zstd', leftFormat: 'zstd.parquet', change: 'three-columns', rowCount: 10e6, minSpeedup: 1.5 },
  { name: 'one-row-group', leftFormat: 'one-group.parquet', rowCount: 10e6, minSpeedup: 1.5 },
  { name: 'huge-pages', leftFormat: 'huge-pages.parquet', rowCount: 10e6, minSpeedup: 1.5 },
  { name: 'tiny-pages', leftFormat: 'tiny-pages.parquet', rowCount: 10e6, minSpeedup: 1.5 },
  { name: 'delta-encodings', leftFormat: 'delta.parquet', rowCount: 10e6, minSpeedup: 1.5 },
  { name: 'int96', leftFormat: 'int96.parquet', rowCount: 10e6, minSpeedup: 1.5 },
  { name: '1000-rows', ...PARQUET_DEFAULTS, rowCount: 1000, minSpeedup: 2 },
  { name: '200k-rows', ...PARQUET_DEFAULTS, rowCount: 200_000, minSpeedup: 2 },
  { name: '200k-rows-changed', ...PARQUET_DEFAULTS, change: 'every-row', rowCount: 200_000, minSpeedup: 1 },
  { name: '1m-rows', ...PARQUET_DEFAULTS, rowCount: 1e6, minSpeedup: 2 },
  { name: '100m-narrow-rows', ...PARQUET_DEFAULTS, ...DUCKDB_ONLY, shape: 'narrow', rowCount: 100e6, minSpeedup: 3 },
  { name: '100m-rows', ...PARQUET_DEFAULTS, ...DUCKDB_ONLY, rowCount: 100e6, minSpeedup: 2.5 },
]

/** Compared with `--summary`. The bound is 0.7 for the scan, plus 15% for the one-way function. */
export const BASELINE_WORKLOADS: readonly FlagWorkload[] = [
  { name: 'snapshot', command: 'snapshot', rowCount: 10e6, maxTimeRatio: 0.8 },
  { name: 'against', command: 'diffBaseline', rowCount: 10e6, maxTimeRatio: 0.8 },
]

export const FEATURE_WORKLOADS: readonly RevisionWorkload[] = [
  { name: 'where', options: { where: 'c1 > 10000000' }, ...FLAG_DEFAULTS },
  { name: 'tolerance', options: { tolerance: '0.01' }, ...FLAG_DEFAULTS },
  { name: 'float-precision', options: { floatPrecision: 1 }, ...FLAG_DEFAULTS },
  { name: 'text-and-time', options: NORMALIZATION_OPTIONS, ...FLAG_DEFAULTS },
  { name: 'type', options: { type: { c1: 'text' } }, ...FLAG_DEFAULTS },
  { name: 'inferred-key', options: { key: undefined }, ...FLAG_DEFAULTS },
  { name: 'csv-where', format: 'csv', options: { where: 'c1 > 10000000' }, ...FLAG_DEFAULTS },
  { name: 'csv-float-precision', format: 'csv', options: { floatPrecision: 1 }, ...FLAG_DEFAULTS },
  { name: 'csv-text-and-time', format: 'csv', options: NORMALIZATION_OPTIONS, ...FLAG_DEFAULTS },
  { name: 'all-within-tolerance', tolerance: '0.01', rowCount: 10e6, minSpeedup: 1 },
  { name: 'export-parquet', output: 'parquet', rowCount: 10e6, minSpeedup: 1 },
  { name: 'export-csv', output: 'csv', rowCount: 10e6, minSpeedup: 1 },
  { name: 'export-ndjson', output: 'ndjson', rowCount: 10e6, minSpeedup: 1 },
  { name: 'stats', output: 'stats', rowCount: 10e6, minSpeedup: 1 },
  { name: 'explain-1m-orders', explained: 'orders', format: 'parquet', rowCount: 1e6 },
  { name: 'explain-1m-orders-csv', explained: 'orders', format: 'csv', rowCount: 1e6 },
  { name: 'explain-orders', explained: 'orders', format: 'parquet', rowCount: 10e6 },
  { name: 'explain-orders-shuffled', explained: 'shuffled-orders', format: 'parquet', rowCount: 10e6 },
  { name: 'explain-orders-csv', explained: 'orders', format: 'csv', rowCount: 10e6 },
  { name: 'explain-100m-orders', explained: 'shuffled-orders', format: 'parquet', rowCount: 100e6 },
  { name: 'explain-parquet', explained: {}, format: 'parquet', rowCount: 10e6 },
  { name: 'explain-csv', explained: {}, format: 'csv', rowCount: 10e6 },
  { name: 'explain-1000-rows', explained: {}, format: 'parquet', rowCount: 1000 },
  { name: 'explain-200-columns', explained: { shape: 'wide' }, format: 'parquet', rowCount: 300_000 },
  { name: 'explain-every-cell', explained: { change: 'every-cell' }, format: 'parquet', rowCount: 2e6 },
]

const MEMORY_TARGET = { target: { kind: 'memory' } } as const

function createLongTextWorkloads(shape: 'text-1mb' | 'text-100kb', rowCount: number): LargeValueWorkload[] {
  const options = { threads: 8 }
  return [
    { name: shape, shape, rowCount, ...MEMORY_TARGET },
    { name: `${shape}-threads`, shape, rowCount, options, ...MEMORY_TARGET },
    { name: `${shape}-export`, shape, rowCount, options, target: { kind: 'memory', hasExport: true } },
  ]
}

export const LARGE_VALUE_WORKLOADS: readonly LargeValueWorkload[] = [
  ...createLongTextWorkloads('text-1mb', 2000),
  ...createLongTextWorkloads('text-100kb', 3000),
  { name: 'embeddings', shape: 'embedding-768', rowCount: 20_000, target: { kind: 'speedup', minSpeedup: 1 } },
  {
    name: 'embeddings-tolerance',
    shape: 'embedding-1536',
    rowCount: 20_000,
    options: { tolerance: '1e-5' },
    target: { kind: 'time-ratio', maxTimeRatio: 2 },
  },
  {
    name: 'json-documents',
    shape: 'json-11mb',
    rowCount: 20,
    target: { kind: 'time-ratio', referenceOptions: { summary: true }, maxTimeRatio: 3 },
  },
  { name: '10000-columns', shape: '10000-columns', rowCount: 500, ...MEMORY_TARGET },
  { name: 'ndjson-sparse', shape: 'short-text', format: 'sparse.ndjson', rowCount: 20_000, ...MEMORY_TARGET },
  { name: 'pandas-feather', shape: 'embedding-768', format: 'pandas.feather', rowCount: 100_000, ...MEMORY_TARGET },
  { name: 'pyarrow-parquet', shape: 'text-1mb', format: 'pyarrow.parquet', rowCount: 300, ...MEMORY_TARGET },
  {
    name: 'feather-dictionaries',
    shape: 'short-text',
    format: 'categorical.feather',
    rowCount: 4e6,
    target: { kind: 'growth', rowCountRatio: 4, maxTimeRatio: 1.3 },
  },
  { name: 'limit-10000', rowCount: 1e6, options: { limit: 10_000 }, ...MEMORY_TARGET },
  { name: 'limit-200000', rowCount: 1e6, options: { limit: 200_000 }, target: { kind: 'rejection', maxSeconds: 1 } },
  { name: 'slow-consumer', rowCount: 1e6, target: { kind: 'backpressure', pauseMs: 20 } },
]

const DIALECT_WORKLOAD = { rowCount: 3e6, reference: DEFAULT_CSV_REFERENCE } as const
const SPELLING_WORKLOAD = { ...DIALECT_WORKLOAD, rightFormat: 'parquet' } as const

const EXPORT_WORKLOADS: readonly FileWorkload[] = [
  { ...DIALECT_WORKLOAD, name: 'csv-escaped', leftFormat: 'escaped.tsv', options: { quote: 'none', escape: '\\' } },
  {
    ...DIALECT_WORKLOAD,
    name: 'csv-enclosed',
    leftFormat: 'enclosed.csv',
    options: { escape: '\\' },
  },
  { ...DIALECT_WORKLOAD, name: 'csv-single-quoted', leftFormat: 'single-quoted.csv', options: { quote: "'" } },
  { ...DIALECT_WORKLOAD, name: 'csv-footer', leftFormat: 'footer.csv', options: { skipFooter: 1 } },
  { ...DIALECT_WORKLOAD, name: 'csv-digits', leftFormat: 'digits.csv', rightFormat: 'csv' },
  { ...SPELLING_WORKLOAD, name: 'csv-db2', leftFormat: 'db2.csv' },
  { ...SPELLING_WORKLOAD, name: 'csv-oracle', leftFormat: 'oracle.csv' },
  { ...SPELLING_WORKLOAD, name: 'csv-sql-server', leftFormat: 'sql-server.csv' },
  {
    ...SPELLING_WORKLOAD,
    name: 'csv-timestamp-format',
    leftFormat: 'short-year.csv',
    options: { timestampFormat: '%m/%d/%y %T.%f' },
  },
  { ...SPELLING_WORKLOAD, name: 'csv-money', leftFormat: 'money.csv' },
  {
    ...SPELLING_WORKLOAD,
    name: 'csv-arrays-base64-days',
    shape: 'encoded',
    leftFormat: 'postgresql.csv',
    options: { type: { c12: 'base64' } },
    reference: { format: 'standard.csv', maxTimeRatio: 1.3 },
  },
  { name: 'variant', shape: 'variant', leftFormat: 'parquet', rowCount: 3e6, peers: ['DuckDB'], minSpeedup: 2 },
]

export const WORKLOADS: readonly Workload[] = [
  ...MATRIX_WORKLOADS,
  { name: 'growth', rowCount: 100e6, rowCountRatio: 10, maxTimeRatio: 1.3 },
  { name: 'threads-parquet', format: 'parquet', rowCount: 10e6, minThreadSpeedup: 1.8 },
  { name: 'threads-csv', format: 'csv', rowCount: 10e6, minThreadSpeedup: 1.8 },
  { name: 'memory-128', memoryMb: 128, rowCount: 10e6 },
  { name: 'memory-256', memoryMb: 256, rowCount: 10e6 },
  { name: 'memory-12-threads', memoryMb: 512, threadCount: 12, rowCount: 10e6 },
  { name: 'memory-2048', memoryMb: 2048, rowCount: 10e6 },
  { name: 'csv-semicolon', leftFormat: 'semicolon.csv', rowCount: 3e6, reference: DEFAULT_CSV_REFERENCE },
  { name: 'csv-crlf', leftFormat: 'crlf.csv', rowCount: 3e6, reference: DEFAULT_CSV_REFERENCE },
  { name: 'csv-quoted', leftFormat: 'quoted.csv', rowCount: 3e6, reference: DEFAULT_CSV_REFERENCE },
  ...EXPORT_WORKLOADS,
  ...BASELINE_WORKLOADS,
  ...FEATURE_WORKLOADS,
  { name: 'start-package', distribution: 'package', rowCount: 1000, maxOverheadMs: 50 },
  { name: 'start-executable', distribution: 'executable', rowCount: 1000, maxOverheadMs: 50 },
  { name: 'executable', rowCount: 10e6, maxPackageTimeRatio: 1.05 },
  { name: 'tables-small', tableCount: 200, rowCount: 1000, goal: { kind: 'time', maxSeconds: 2 } },
  { name: 'tables-many', tableCount: 2000, rowCount: 1000, goal: { kind: 'time', maxSeconds: 20 } },
  { name: 'tables-medium', tableCount: 100, rowCount: 30_000, goal: { kind: 'speedup', minSpeedup: 2 } },
  { name: 'tables-large', tableCount: 12, rowCount: 1e6, goal: { kind: 'speedup', minSpeedup: 2 } },
  { name: 'tables-one-large', tableCount: 2, rowCount: 10e6, goal: { kind: 'time-ratio', maxTimeRatio: 1.05 } },
  { name: 'tables-mixed', tableCount: 12, rowCount: 10e6, goal: { kind: 'time-ratio', maxTimeRatio: 1.05 } },
  { name: 'iceberg-commit', format: 'iceberg', rowCount: 50e6, fileCount: 500, minSpeedup: 25, maxReadFraction: 0.03 },
  { name: 'delta-commit', format: 'delta', rowCount: 50e6, fileCount: 500, minSpeedup: 25, maxReadFraction: 0.03 },
  { name: 'iceberg-planning', format: 'iceberg', rowCount: 2e6, fileCount: 20_000, maxSeconds: 3 },
  { name: 'delta-planning', format: 'delta', rowCount: 2e6, fileCount: 20_000, maxSeconds: 3 },
  { name: 's3', cloud: 's3', rowCount: 10e6, delayMs: 20, maxTimeRatio: 1.15 },
  { name: 's3-2-gbit', cloud: 's3', rowCount: 10e6, delayMs: 20, bytesPerSecond: 250e6, maxTimeRatio: 1.15 },
  { name: 'gcs-2-gbit', cloud: 'gcs', rowCount: 10e6, delayMs: 20, bytesPerSecond: 250e6, maxTimeRatio: 1.15 },
  // Azurite cannot fill a faster link on two cores.
  { name: 'azure-1-gbit', cloud: 'azure', rowCount: 3e6, delayMs: 20, bytesPerSecond: 125e6, maxTimeRatio: 1.15 },
  ...LARGE_VALUE_WORKLOADS,
]
