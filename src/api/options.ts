// The input and option types of the library. `option-table.ts` defines each option's flag, range and default.
import type { RunFacts } from './results.ts'

/** A `Table` from any installed copy of apache-arrow. */
export interface ArrowTable {
  readonly schema: { readonly fields: readonly unknown[] }
  readonly batches: readonly unknown[]
}

/** A program and its arguments, run with no shell. Its output is the table, and any exit code but 0 is an error. */
export interface CommandSource {
  readonly command: readonly string[]
}

/** A path, `git:REV:PATH`, a command, an Arrow table, or an array with one plain object per row. */
export type Source = string | CommandSource | ArrowTable | readonly object[]

export const INPUT_FORMATS = ['parquet', 'arrow', 'csv', 'tsv', 'ndjson', 'jsonl'] as const
export const DATE_ORDERS = ['dmy', 'mdy', 'ymd'] as const
export const DECIMAL_MARKS = ['.', ','] as const

/** Options for parsing an input whose format is not self-describing. */
export interface ReadOptions {
  /** By default it is detected from the file's first bytes and its name. */
  readonly inputFormat?: (typeof INPUT_FORMATS)[number]
  /** One ASCII character. By default it is detected among comma, semicolon, tab and `|`. */
  readonly delimiter?: string
  /** The character around quoted fields, or `none`. The default is `"`. */
  readonly quote?: string
  /** The character that escapes a quote inside quotes, by default another quote. Without quoting it holds in every field. */
  readonly escape?: string
  /** Fields of delimited text that are NULL in any column. */
  readonly null?: string | readonly string[]
  /** An encoding label that `TextDecoder` supports. The default is UTF-8. */
  readonly encoding?: string
  /** The number of lines to skip before the header. */
  readonly skipRows?: number
  /** The number of lines to skip at the end of a text file. */
  readonly skipFooter?: number
  /** The first line of delimited text is a row. */
  readonly noHeader?: boolean
  /** The decimal mark of numbers in text. */
  readonly decimal?: (typeof DECIMAL_MARKS)[number]
  /** The order of day, month and year in dates such as `01/02/2026`. */
  readonly dateOrder?: (typeof DATE_ORDERS)[number]
  /** Each is a format in strptime's codes, such as `%m/%d/%y`, with the prefix `column=` if it applies to one column. */
  readonly timestampFormat?: string | readonly string[]
}

/** The options for reading one file's metadata. */
export interface FileReadOptions extends ReadOptions {
  /** The key columns that the file is expected to have. They locate its header line. */
  readonly key: readonly string[]
  /** Set by tests, so that small files have many splits. */
  readonly splitBytes?: number
  readonly splitRowCount?: number
}

/** How to reach S3, GCS or Azure. By default, credentials come from where each cloud's own tools find them. */
export interface StoreOptions {
  /** The address of another server than the cloud's own, such as MinIO or Azurite. */
  readonly endpointUrl?: string
  /** The AWS profile. */
  readonly profile?: string
  /** The path of an AWS credentials file, of Google credentials, or of a file with an Azure connection string. */
  readonly credentialsFile?: string
  /** Send no credentials, for a public bucket. */
  readonly noSignRequest?: boolean
  /** Accept the charges of a requester-pays bucket. */
  readonly requesterPays?: boolean
}

export interface SideOptions extends ReadOptions, StoreOptions {}

/** Options for both sides, with overrides for one side in `left` and `right`. */
export interface TwoSidedOptions extends SideOptions {
  readonly left?: SideOptions
  readonly right?: SideOptions
}

export const FORCED_TYPES = ['text', 'number', 'float', 'timestamp', 'boolean', 'json', 'hex', 'base64'] as const
export const TIMESTAMP_PRECISIONS = ['s', 'ms', 'us', 'ns'] as const

export type ForcedType = (typeof FORCED_TYPES)[number]

/** Column selection. A column may be given by its name on either side. */
export interface ColumnOptions {
  /** Names or globs of the only columns to compare, besides the key. */
  readonly columns?: string | readonly string[]
  /** Names or globs of columns to exclude. */
  readonly ignoreColumns?: string | readonly string[]
  /** The left name of each renamed column, by its right name. */
  readonly rename?: Readonly<Record<string, string>>
}

/** The options that determine which rows are compared, and how their cells are hashed. */
export interface ComparisonRuleOptions extends ColumnOptions {
  /** The type to parse each column as, by column name. */
  readonly type?: Readonly<Record<string, ForcedType>>
  /** Predicates such as `day >= '2026-01-01' AND region IN ('eu', 'us')`. A row must satisfy all of them. */
  readonly where?: string | readonly string[]
  /** Round numbers to this many decimal places, half to even. */
  readonly floatPrecision?: number
  /** Truncate timestamps, times and durations to this unit. */
  readonly timestampPrecision?: (typeof TIMESTAMP_PRECISIONS)[number]
  /** Ignore white space around text. */
  readonly trim?: boolean
  readonly ignoreCase?: boolean
  /** Whether empty text is NULL. The default is true only between two delimited files that do not distinguish them. */
  readonly emptyAsNull?: boolean
}

export interface MaskOptions {
  /** Names or globs of columns whose values are shown only as tokens. */
  readonly mask?: string | readonly string[]
  /** The HMAC key of the tokens. The default is `VENN_MASK_KEY`, or else a random key for each run. */
  readonly maskKey?: string
}

export interface ToleranceOptions {
  /** Each is `0.01`, `rel=1e-6` or `0.01,rel=1e-6`, with the prefix `column=` if it applies to one column. */
  readonly tolerance?: number | string | readonly (number | string)[]
}

/** A catalog's properties under PyIceberg's names, such as `uri`, `credential` and `s3.endpoint`. */
export interface CatalogSettings {
  readonly [key: string]: string | number | boolean | readonly string[] | CatalogSettings | undefined
}

export const DUPLICATE_MODES = ['error', 'match', 'warn'] as const
export type DuplicateMode = (typeof DUPLICATE_MODES)[number]

export interface Progress {
  readonly stage:
    | 'fetch'
    | 'download'
    | 'inflate'
    | 'left'
    | 'right'
    | 'join'
    | 'tolerance'
    | 'columns'
    | 'segments'
    | 'causes'
    | 'breakdown'
    | 'skipped'
    | 'save'
  /** The completed fraction of the stage, from 0 to 1. */
  readonly fraction: number
  /** The approximate number of rows that the stage processes, if known. */
  readonly rows?: number
  /** In `diffTables`: the table that the stage belongs to, and its index among all `tableCount` tables. */
  readonly table?: string
  readonly tableIndex?: number
  readonly tableCount?: number
}

export interface AccessOptions extends StoreOptions {
  /** The settings of each catalog, by its name in `iceberg://` and `unity://`. The default is PyIceberg's. */
  readonly catalogs?: Readonly<Record<string, CatalogSettings>>
  /** The path of a config file whose `catalogs` to use. */
  readonly catalogConfig?: string
  /** The directory for temporary files. The default is `os.tmpdir()`. */
  readonly tmpdir?: string
  /** Aborting rejects with the signal's reason, once threads and requests are stopped and files closed. */
  readonly signal?: AbortSignal
  /** For the directory of an Iceberg table that a catalog manages: read its newest metadata file. */
  readonly assumeLatest?: boolean
  /** Paths that the caller will write. The run is rejected if one of them is an input. */
  readonly willWrite?: string | readonly string[]
}

export interface InputOptions extends AccessOptions, TwoSidedOptions {
  /** The column or columns that identify a row. They also locate the header line of a text file. */
  readonly key?: string | readonly string[]
}

export interface SchemaOptions extends InputOptions, ColumnOptions, MaskOptions {
  /** The name of each side in the result. The default is the input's path. */
  readonly leftLabel?: string
  readonly rightLabel?: string
  /** A difference in schema does not fail the run. */
  readonly allowSchemaChange?: boolean
  /** Columns that only the right side has do not fail the run. */
  readonly allowAddedColumns?: boolean
  /** The run passes if its result has one of these fingerprints. */
  readonly accept?: string | readonly string[]
}

/** The options of every command that reads all rows. */
export interface ScanOptions extends InputOptions, ComparisonRuleOptions, MaskOptions {
  /** Compare whole rows, as multisets. Without `keyless` or `key`, a key is inferred. */
  readonly keyless?: boolean
  /** How to handle a key with several rows on one side. The default is `error`. */
  readonly onDup?: DuplicateMode
  /** The maximum number of worker threads. The default is one per core, as far as `memory` allows. */
  readonly threads?: number
  /** The peak memory of an otherwise idle process, in bytes or as a string such as `'2GB'`. The default is 512MB. */
  readonly memory?: number | string
  readonly onProgress?: (progress: Progress) => void
  readonly onFinish?: (resourceUsage: RunFacts) => void
}

export interface SnapshotOptions extends Omit<ScanOptions, 'rename' | 'left' | 'right'> {
  /** The path of the baseline to write. */
  readonly output: string
}

export interface StatsOptions extends SchemaOptions, Omit<ScanOptions, 'keyless' | 'onDup'>, ToleranceOptions {
  /** Only 0 is valid. It allows a `where` that matches no row, and two pipes with no rows. */
  readonly minRows?: number
}

export interface DiffOptions extends SchemaOptions, ScanOptions, ToleranceOptions {
  /** Budgets such as `100`, `0.1%`, `added=0` or `column:price=5%`. All must hold, and cover every difference. */
  readonly maxDiff?: number | string | readonly (number | string)[]
  /** The run fails if either side has fewer rows. 0 allows a `where` that matches no row, and two empty pipes. */
  readonly minRows?: number
  /** Between lake snapshots, do not search the skipped files for added keys. */
  readonly assumeUnique?: boolean
  /** Read even the lake files and Parquet column chunks that both sides share. */
  readonly noSkip?: boolean
  /** Group the added, removed and changed rows by this column's values, or by the combinations of several. */
  readonly by?: string | readonly string[]
  /**
   * Classify every changed cell, find the predicates that select the differing rows, and bridge each column's totals.
   */
  readonly explainAll?: boolean
  /** The path of a `.parquet`, `.csv` or `.ndjson` file to write every differing row to. */
  readonly output?: string
  /** Count rows only: no changed columns and no examples. */
  readonly summary?: boolean
  /** The maximum number of examples of each kind. The default is 10. */
  readonly limit?: number
  /** Include the values of added and removed examples, not only their keys. */
  readonly wholeRows?: boolean
}

/** The options of a diff are defaults for every table. In `output` and the labels, `{table}` is the table's name. */
export interface TablesOptions extends DiffOptions {
  /** The path of a config file, which names the two sides and each table's options. */
  readonly config?: string
  /** The names of the only tables to compare. */
  readonly tables?: string | readonly string[]
  /** The path of a new config file to write, with the keys that were inferred. */
  readonly saveConfig?: string
}

export type ResultFormat = 'human' | 'json' | 'markdown' | 'html' | 'junit'
