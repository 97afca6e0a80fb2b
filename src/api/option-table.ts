// The definition of every command and option. The CLI's flags and help, the library's validation, the options that a
// result records, the inputs of the GitHub Action and docs/reference.md are derived from it.
// To add an option, declare it in `options.ts`, define it here, and run `npm run build:reference`.
import {
  type AccessOptions,
  DATE_ORDERS,
  DECIMAL_MARKS,
  type DiffOptions,
  DUPLICATE_MODES,
  FORCED_TYPES,
  INPUT_FORMATS,
  type SchemaOptions,
  type SideOptions,
  type SnapshotOptions,
  type StatsOptions,
  type TablesOptions,
  TIMESTAMP_PRECISIONS,
} from './options.ts'

/** The flags that have no library option. */
export interface CliOptions {
  readonly against?: string
  readonly format?: 'human' | 'json' | 'markdown'
  readonly report?: string | readonly string[]
  readonly verbose?: boolean
}

interface OptionsByCommand {
  diff: DiffOptions
  against: DiffOptions
  schema: SchemaOptions
  stats: StatsOptions
  snapshot: SnapshotOptions
  /** The CLI applies `limit` to the result of `history`. */
  log: AccessOptions & Pick<DiffOptions, 'limit'>
  tables: TablesOptions
  'git-diff': DiffOptions
}

type AllOptions = TablesOptions & CliOptions
export type OptionName = keyof AllOptions
export type CommandName = keyof OptionsByCommand

interface CommandDefinition {
  /** The arguments after `venn`. */
  readonly usage: string
  readonly libraryCall?: string
  readonly description: string
}

export const COMMANDS: Record<CommandName, CommandDefinition> = {
  diff: {
    usage: '<left> <right>',
    libraryCall: 'diff(left, right, options)',
    description: 'Report the rows that were added, removed or changed between two inputs',
  },
  against: {
    usage: '<input> --against <baseline>',
    libraryCall: 'diffBaseline(baseline, input, options)',
    description: 'Compare an input with a baseline',
  },
  schema: {
    usage: 'schema <left> <right>',
    libraryCall: 'diffSchemas(left, right, options)',
    description: 'Compare columns and declared types only',
  },
  stats: {
    usage: 'stats <left> <right>',
    libraryCall: 'stats(left, right, options)',
    description: 'Compare column statistics, with no key',
  },
  snapshot: {
    usage: 'snapshot <input> --output <baseline>',
    libraryCall: 'snapshot(input, { output, …options })',
    description: 'Save a baseline of 16 bytes a row, to compare with later',
  },
  log: {
    usage: 'log <table>',
    libraryCall: 'history(table, options)',
    description: "List an Iceberg or Delta table's commits, newest first",
  },
  tables: {
    usage: 'tables <left> <right> | --config <file> [name…]',
    libraryCall: 'diffTables(left, right, options) | diffTables({ config })',
    description: 'Compare every table of two directories or namespaces, or of a config file, with one verdict',
  },
  'git-diff': {
    usage: 'git-diff',
    description: 'Show a file in `git diff` as rows: the command of an external diff driver',
  },
}

/** The heading of each group in the help and the reference. */
export const OPTION_GROUPS = {
  rows: 'Rows',
  columns: 'Columns',
  normalization: 'Normalization and tolerances',
  thresholds: 'Thresholds',
  tables: 'Many tables',
  lake: 'Lake tables',
  stores: 'S3, GCS and Azure',
  output: 'Output',
  resources: 'Resources',
  reading: 'Reading',
} as const

/** The type and range of an option's value, by kind. */
interface ValueKinds<Choice> {
  /** With `negatedDescription`, false differs from absent and has the flag `--no-…`. */
  boolean: { readonly negatedDescription?: string }
  integer: { readonly min: number; readonly max?: number }
  string: unknown
  choice: { readonly choices: readonly Choice[] }
  /** A byte count, or a string with a unit. */
  size: unknown
  /** A string or an array of strings. */
  list: { readonly isCommaSeparated?: true }
  /** A list whose items may also be numbers. */
  numericList: unknown
  /** An object by name, written `name=value` in a flag. */
  map: { readonly choices?: readonly string[] }
  object: unknown
  function: unknown
}

export type ValueKind = keyof ValueKinds<string>
type ValueDefinition<Kind extends ValueKind, Choice = string> = Kind extends unknown
  ? { readonly kind: Kind } & ValueKinds<Choice>[Kind]
  : never

interface OptionFields {
  readonly group: keyof typeof OPTION_GROUPS
  /** The commands that use the option. */
  readonly commands: readonly CommandName[]
  /** Set if only the CLI or only the library has the option. The flag is the option's name in kebab case. */
  readonly onlyIn?: 'cli' | 'library'
  readonly shortFlag?: string
  /** The placeholder for the flag's value. */
  readonly valueName?: string
  readonly default?: string | number
  /** Describes a default that is computed at run time. */
  readonly defaultDescription?: string
  /** Whether `--left-…` and `--right-…`, or `left` and `right` in the library, set it for one side. */
  readonly hasSideForms?: true
  /** Whether a later value of the flag replaces an earlier one. Only for flags that cannot change a verdict. */
  readonly isOverridable?: true
  /** Whether `comparison.options` records it, in table order: it can change a verdict or hide a value. */
  readonly isRecorded?: true
  readonly isActionInput?: true
  /** Whether it holds for a whole run of `venn tables`, so that a config file cannot set it for one table. */
  readonly isGlobal?: true
  /** Whether it is a secret, or of use only to a program, so that a config file cannot set it. */
  readonly isExcludedFromConfig?: true
  /** One line of Markdown without links, for the help, the Action and the reference. */
  readonly description: string
  /** Further Markdown, for the reference only. */
  readonly details?: string
}

export type OptionDefinition = OptionFields & ValueDefinition<ValueKind>

/** The TypeScript type of each kind that has exactly one. */
interface TypesByKind {
  boolean: boolean
  integer: number
  string: string
  size: number | string
  list: string | readonly string[]
  numericList: number | string | readonly (number | string)[]
}

type ExactKind<Value> = {
  [Kind in keyof TypesByKind]: [Value, TypesByKind[Kind]] extends [TypesByKind[Kind], Value] ? Kind : never
}[keyof TypesByKind]

type InferredKind<Value> = [ExactKind<Value>] extends [never]
  ? Value extends string
    ? 'choice'
    : Value extends (argument: never) => void
      ? 'function'
      : string extends keyof Value
        ? 'map'
        : 'object'
  : ExactKind<Value>

type AcceptingCommand<Name> = {
  [Command in CommandName]: Name extends keyof (OptionsByCommand[Command] & CliOptions) ? Command : never
}[CommandName]

/** Makes the compiler check each entry's name, kind, choices, default, commands and side forms against `options.ts`. */
type OptionTable = {
  [Name in OptionName]: OptionFields &
    ValueDefinition<InferredKind<Required<AllOptions>[Name]>, Required<AllOptions>[Name]> & {
      readonly commands: readonly AcceptingCommand<Name>[]
      readonly default?: AllOptions[Name]
    } & (Name extends keyof SideOptions ? { readonly hasSideForms: true } : { readonly hasSideForms?: never }) &
    (Name extends keyof CliOptions ? { readonly onlyIn: 'cli' } : { readonly onlyIn?: 'library' })
}

const DIRECT_DIFF_COMMANDS = ['diff', 'tables', 'git-diff'] as const
const ROW_DIFF_COMMANDS = ['diff', 'against', 'tables', 'git-diff'] as const
const KEYED_SCAN_COMMANDS = ['diff', 'against', 'snapshot', 'tables', 'git-diff'] as const
const SCAN_COMMANDS = ['diff', 'against', 'stats', 'snapshot', 'tables', 'git-diff'] as const
const COMPARISON_COMMANDS = ['diff', 'against', 'schema', 'stats', 'tables', 'git-diff'] as const
const TABLE_READ_COMMANDS = ['diff', 'against', 'schema', 'stats', 'snapshot', 'tables', 'git-diff'] as const
const ALL_COMMANDS = ['diff', 'against', 'schema', 'stats', 'snapshot', 'log', 'tables', 'git-diff'] as const

const READ_OPTION = { group: 'reading', commands: TABLE_READ_COMMANDS, hasSideForms: true, isRecorded: true } as const
const STORE_OPTION = { group: 'stores', commands: ALL_COMMANDS, hasSideForms: true } as const

export const OPTIONS = {
  key: {
    group: 'rows',
    commands: TABLE_READ_COMMANDS,
    kind: 'list',
    isCommaSeparated: true,
    shortFlag: '-k',
    defaultDescription: 'inferred',
    valueName: 'columns',
    isActionInput: true,
    description: 'The columns that identify a row',
    details: 'They also locate the header of a text file. See [keys](comparison.md#keys)',
  },
  keyless: {
    group: 'rows',
    commands: KEYED_SCAN_COMMANDS,
    kind: 'boolean',
    isActionInput: true,
    description: 'Compare whole rows, as multisets',
  },
  onDup: {
    group: 'rows',
    commands: KEYED_SCAN_COMMANDS,
    kind: 'choice',
    choices: DUPLICATE_MODES,
    default: 'error',
    valueName: 'mode',
    isRecorded: true,
    description: 'How to handle duplicate keys',
    details: 'See [duplicate keys](comparison.md#duplicate-keys)',
  },
  where: {
    group: 'rows',
    commands: SCAN_COMMANDS,
    kind: 'list',
    valueName: 'predicate',
    isRecorded: true,
    isActionInput: true,
    description: "Use only the rows that match a predicate, such as `day >= '2026-01-01' AND region IN ('eu', 'us')`",
    details: 'See [choosing rows](ci.md#choosing-rows)',
  },
  columns: {
    group: 'columns',
    commands: TABLE_READ_COMMANDS,
    kind: 'list',
    isCommaSeparated: true,
    valueName: 'globs',
    isRecorded: true,
    isActionInput: true,
    description: 'Compare only these columns, and the key',
    details: 'Globs have `*`, `?` and `[a-z]`. See [choosing columns](ci.md#choosing-columns)',
  },
  ignoreColumns: {
    group: 'columns',
    commands: TABLE_READ_COMMANDS,
    kind: 'list',
    isCommaSeparated: true,
    valueName: 'globs',
    isRecorded: true,
    isActionInput: true,
    description: 'Exclude these columns',
    details: 'They are not decoded, nor downloaded from Parquet',
  },
  rename: {
    group: 'columns',
    commands: COMPARISON_COMMANDS,
    kind: 'map',
    valueName: 'right=left',
    isRecorded: true,
    description: 'Match two columns that have different names',
    details: "In the library, `{rightName: 'leftName'}`",
  },
  type: {
    group: 'columns',
    commands: SCAN_COMMANDS,
    kind: 'map',
    choices: FORCED_TYPES,
    valueName: 'column=type',
    isRecorded: true,
    description: 'Parse a column as the given type',
    details: "In the library, `{column: 'text'}`",
  },
  tolerance: {
    group: 'normalization',
    commands: ['diff', 'stats', 'tables', 'git-diff'],
    kind: 'numericList',
    valueName: '[column=]bounds',
    isRecorded: true,
    isActionInput: true,
    description: 'Accept numbers within `0.01`, within `rel=1e-6`, or within either of `0.01,rel=1e-6`',
    details: '`rel` is a fraction of the larger number. See [tolerances](ci.md#normalization-and-tolerances)',
  },
  // 10^22 is the largest power of ten that is exact as a double.
  floatPrecision: {
    group: 'normalization',
    commands: SCAN_COMMANDS,
    kind: 'integer',
    min: 0,
    max: 22,
    valueName: 'n',
    isRecorded: true,
    isActionInput: true,
    description: 'Round numbers to this many decimal places, half to even',
  },
  timestampPrecision: {
    group: 'normalization',
    commands: SCAN_COMMANDS,
    kind: 'choice',
    choices: TIMESTAMP_PRECISIONS,
    valueName: 'unit',
    isRecorded: true,
    isActionInput: true,
    description: 'Truncate timestamps, times and durations to this unit',
  },
  trim: {
    group: 'normalization',
    commands: SCAN_COMMANDS,
    kind: 'boolean',
    isRecorded: true,
    isActionInput: true,
    description: 'Ignore Unicode white space around text',
  },
  ignoreCase: {
    group: 'normalization',
    commands: SCAN_COMMANDS,
    kind: 'boolean',
    isRecorded: true,
    isActionInput: true,
    description: 'Ignore the case of text',
    details: "It uses Unicode's full case folding, so `STRASSE` equals `straße`",
  },
  emptyAsNull: {
    group: 'normalization',
    commands: SCAN_COMMANDS,
    kind: 'boolean',
    negatedDescription: 'Never treat empty text as NULL, even between two delimited files',
    isRecorded: true,
    description: 'Treat empty text as NULL',
    details: 'See [NULL and empty text](comparison.md#null-and-empty-text)',
  },
  maxDiff: {
    group: 'thresholds',
    commands: ROW_DIFF_COMMANDS,
    kind: 'numericList',
    valueName: 'budget',
    isRecorded: true,
    isActionInput: true,
    description: 'Allow differences up to `100`, `0.1%`, `added=…`, `removed=…`, `changed=…` or `column:NAME=…`',
    details: 'See [budgets](ci.md#budgets)',
  },
  allowSchemaChange: {
    group: 'thresholds',
    commands: COMPARISON_COMMANDS,
    kind: 'boolean',
    isRecorded: true,
    isActionInput: true,
    description: 'Do not fail on a difference in schema',
  },
  allowAddedColumns: {
    group: 'thresholds',
    commands: COMPARISON_COMMANDS,
    kind: 'boolean',
    isRecorded: true,
    isActionInput: true,
    description: 'Do not fail on new columns, but still on a removed or retyped one',
  },
  accept: {
    group: 'thresholds',
    commands: COMPARISON_COMMANDS,
    kind: 'list',
    isCommaSeparated: true,
    valueName: 'fingerprint',
    isRecorded: true,
    isActionInput: true,
    description: 'Pass the one difference that has this fingerprint, which a failing report shows',
    details: 'See [accepting a change](pull-requests.md#accept-an-intended-change)',
  },
  minRows: {
    group: 'thresholds',
    commands: ['diff', 'against', 'stats', 'tables', 'git-diff'],
    kind: 'integer',
    min: 0,
    valueName: 'n',
    isRecorded: true,
    isActionInput: true,
    description: 'Fail if either side has fewer rows',
    details:
      '`--min-rows 0` allows a `--where` that matches no row, and two pipes with no rows. `venn stats` takes only 0',
  },
  against: {
    group: 'thresholds',
    commands: ['against'],
    kind: 'string',
    valueName: 'baseline',
    onlyIn: 'cli',
    isActionInput: true,
    description: 'Use a baseline from `venn snapshot` as the left side',
    details: 'See [baselines](baselines.md)',
  },
  config: {
    group: 'tables',
    commands: ['tables'],
    kind: 'string',
    valueName: 'file',
    isActionInput: true,
    description: 'Read the sides, the tables and their options from a YAML file',
    details: 'See [the config file](migrations.md#the-config-file)',
  },
  tables: {
    group: 'tables',
    commands: ['tables'],
    kind: 'list',
    onlyIn: 'library',
    description: 'The names of the only tables to compare, as the arguments after `--config` are',
  },
  saveConfig: {
    group: 'tables',
    commands: ['tables'],
    kind: 'string',
    valueName: 'file',
    description: 'Also write a new config file to start from, with the keys that were inferred',
  },
  assumeUnique: {
    group: 'lake',
    commands: DIRECT_DIFF_COMMANDS,
    kind: 'boolean',
    isRecorded: true,
    description: 'Do not search the skipped files for added keys',
    details: 'See [duplicate keys](lakes.md#duplicate-keys)',
  },
  assumeLatest: {
    group: 'lake',
    commands: ALL_COMMANDS,
    kind: 'boolean',
    isRecorded: true,
    description: "Read a catalog-managed Iceberg table's newest metadata file, without its catalog",
    details: 'See [naming a table](lakes.md#naming-a-table)',
  },
  noSkip: {
    group: 'lake',
    commands: DIRECT_DIFF_COMMANDS,
    kind: 'boolean',
    description: 'Read even the lake files and Parquet column chunks that both sides share',
    details:
      'See [shared files](lakes.md#skipping-shared-files) and [shared column chunks](comparison.md#column-chunks-that-both-sides-share)',
  },
  catalogConfig: {
    group: 'lake',
    commands: ALL_COMMANDS,
    kind: 'string',
    valueName: 'file',
    isActionInput: true,
    isGlobal: true,
    description: 'Take the `catalogs` of a config file, and nothing else of it',
    details: "The default is PyIceberg's settings. See [catalogs](catalogs.md#name-your-catalog)",
  },
  catalogs: {
    group: 'lake',
    commands: ALL_COMMANDS,
    kind: 'map',
    onlyIn: 'library',
    isExcludedFromConfig: true,
    description: 'The settings of each catalog by its name, as in `{prod: {uri, credential}}`',
  },
  endpointUrl: {
    ...STORE_OPTION,
    kind: 'string',
    valueName: 'url',
    description: "The address of another server than the cloud's own, such as MinIO or Azurite",
    details: 'See [endpoints](clouds.md#two-accounts-or-two-endpoints)',
  },
  profile: {
    ...STORE_OPTION,
    kind: 'string',
    valueName: 'name',
    description: 'The AWS profile, for S3 and for a catalog that takes SigV4',
  },
  credentialsFile: {
    ...STORE_OPTION,
    kind: 'string',
    valueName: 'file',
    description: 'An AWS credentials file, Google credentials, or a file with an Azure connection string',
  },
  noSignRequest: {
    ...STORE_OPTION,
    kind: 'boolean',
    description: 'Send no credentials, for a public bucket',
  },
  requesterPays: {
    ...STORE_OPTION,
    kind: 'boolean',
    description: 'Accept the charges of a requester-pays bucket',
    details: 'GCS bills the project in `GOOGLE_CLOUD_QUOTA_PROJECT` or `GOOGLE_CLOUD_PROJECT`',
  },
  format: {
    group: 'output',
    commands: ALL_COMMANDS,
    kind: 'choice',
    choices: ['human', 'json', 'markdown'],
    default: 'human',
    valueName: 'format',
    onlyIn: 'cli',
    isOverridable: true,
    description: 'The format of the result on stdout',
    details: '`venn snapshot` and `venn log` have no `markdown`',
  },
  summary: {
    group: 'output',
    commands: ROW_DIFF_COMMANDS,
    kind: 'boolean',
    isRecorded: true,
    description: 'Count rows only, which is faster',
    details: 'The result has no changed columns, causes or examples',
  },
  limit: {
    group: 'output',
    commands: ['diff', 'against', 'log', 'tables', 'git-diff'],
    kind: 'integer',
    min: 0,
    default: 10,
    valueName: 'n',
    isOverridable: true,
    description: 'The maximum number of examples of each kind; for `venn log`, of commits, with no default',
    details: '[Its upper bound](usage.md#examples) depends on the inputs',
  },
  by: {
    group: 'output',
    commands: DIRECT_DIFF_COMMANDS,
    kind: 'list',
    valueName: 'column',
    description: "Group added, removed and changed rows by a column's values, or by the combinations of several",
    details: 'See [grouping](explaining.md#by-a-columns-values)',
  },
  explainAll: {
    group: 'output',
    commands: DIRECT_DIFF_COMMANDS,
    kind: 'boolean',
    description:
      "Also find the predicates that select the differing rows, every changed cell's cause, and the change in each total",
    details: 'See [root causes](root-causes.md)',
  },
  report: {
    group: 'output',
    commands: ['diff', 'against', 'schema', 'stats', 'tables'],
    kind: 'list',
    valueName: 'file',
    onlyIn: 'cli',
    description: 'Also write the result as `.md`, `.html`, `.json` or JUnit `.xml`',
    details: 'See [reports](reports.md)',
  },
  leftLabel: {
    group: 'output',
    commands: COMPARISON_COMMANDS,
    kind: 'string',
    defaultDescription: 'its path',
    valueName: 'name',
    isActionInput: true,
    description: 'The name of the left side in reports',
  },
  rightLabel: {
    group: 'output',
    commands: COMPARISON_COMMANDS,
    kind: 'string',
    defaultDescription: 'its path',
    valueName: 'name',
    isActionInput: true,
    description: 'The name of the right side in reports',
  },
  output: {
    group: 'output',
    commands: ['diff', 'snapshot', 'tables'],
    kind: 'string',
    valueName: 'file',
    description: 'Write every differing row to `.parquet`, `.csv` or `.ndjson`; for `venn snapshot`, the baseline',
    details: 'See [exporting the rows](explaining.md#exporting-the-rows)',
  },
  mask: {
    group: 'output',
    commands: TABLE_READ_COMMANDS,
    kind: 'list',
    isCommaSeparated: true,
    valueName: 'globs',
    isRecorded: true,
    isActionInput: true,
    description: "Show these columns' values only as tokens; `user.email` is a nested field",
    details: 'See [masking](explaining.md#masking)',
  },
  maskKey: {
    group: 'output',
    commands: TABLE_READ_COMMANDS,
    kind: 'string',
    defaultDescription: '`VENN_MASK_KEY`, or else a random key for each run',
    onlyIn: 'library',
    isExcludedFromConfig: true,
    description: 'The secret key of the tokens of `mask`',
  },
  verbose: {
    group: 'output',
    commands: TABLE_READ_COMMANDS,
    kind: 'boolean',
    onlyIn: 'cli',
    description: "Show whole rows and values, each column's comparison type, and time and memory",
    details: 'Time, peak memory, spill, downloads and skipped bytes go to stderr',
  },
  wholeRows: {
    group: 'output',
    commands: ROW_DIFF_COMMANDS,
    kind: 'boolean',
    onlyIn: 'library',
    description: 'Fill `values` in added and removed examples, as `--verbose` does',
  },
  willWrite: {
    group: 'output',
    commands: TABLE_READ_COMMANDS,
    kind: 'list',
    onlyIn: 'library',
    isExcludedFromConfig: true,
    description: 'Paths that the caller will write. The run is rejected if one of them is an input',
  },
  memory: {
    group: 'resources',
    commands: SCAN_COMMANDS,
    kind: 'size',
    default: '512MB',
    valueName: 'size',
    isOverridable: true,
    isGlobal: true,
    description: 'The peak memory of the process, beyond which venn spills to temporary files',
    details:
      'A MB is 2^20 bytes. The library assumes that the process holds little else. See [memory and ' +
      'disk](resources.md#memory)',
  },
  threads: {
    group: 'resources',
    commands: SCAN_COMMANDS,
    kind: 'integer',
    min: 1,
    defaultDescription: 'one per core',
    valueName: 'n',
    isOverridable: true,
    isGlobal: true,
    description: 'The maximum number of worker threads',
    details:
      "A container's CPU quota lowers the default. Fewer run if `--memory` is too small for them, and never more " +
      'than 16',
  },
  tmpdir: {
    group: 'resources',
    commands: ALL_COMMANDS,
    kind: 'string',
    defaultDescription: "the system's",
    valueName: 'directory',
    isOverridable: true,
    description: 'The directory for temporary files',
  },
  signal: {
    group: 'resources',
    commands: ALL_COMMANDS,
    kind: 'object',
    onlyIn: 'library',
    description:
      "An `AbortSignal`. Aborting rejects with the signal's reason, once threads and requests are stopped and " +
      'files closed',
  },
  onProgress: {
    group: 'resources',
    commands: SCAN_COMMANDS,
    kind: 'function',
    onlyIn: 'library',
    description:
      "Receives `{stage, fraction}`, and the stage's `rows` if they are known. `diffTables` adds `table`, `tableIndex` and `tableCount`",
    details:
      'The stages are `fetch`, `download`, `inflate`, `left`, `right`, `join`, `tolerance`, `columns`, `segments`, `causes`, ' +
      '`breakdown`, `skipped` and `save`. Some may be omitted, and a run that must ' +
      '[restart](comparison.md#how-text-gets-a-type) repeats them',
  },
  onFinish: {
    group: 'resources',
    commands: SCAN_COMMANDS,
    kind: 'function',
    onlyIn: 'library',
    description: 'Receives `{threads, passes, spilledBytes, downloadedBytes, earlyMaterializedRows, skippedBytes}`',
  },
  inputFormat: {
    ...READ_OPTION,
    kind: 'choice',
    choices: INPUT_FORMATS,
    defaultDescription: 'detected from content and name',
    valueName: 'format',
    description: 'The file format',
    details: 'See [formats](inputs.md#formats)',
  },
  delimiter: {
    ...READ_OPTION,
    kind: 'string',
    defaultDescription: 'detected among comma, semicolon, tab and `|`',
    valueName: 'char',
    description: 'The field delimiter: one ASCII character, or `\\t` or `tab`',
  },
  quote: {
    ...READ_OPTION,
    kind: 'string',
    defaultDescription: '`"`',
    valueName: 'char',
    description: 'The character around quoted fields, or `none` if quotes are data',
  },
  escape: {
    ...READ_OPTION,
    kind: 'string',
    defaultDescription: 'another quote',
    valueName: 'char',
    description: 'The character that escapes a quote inside quotes, or with `--quote none` any character',
    details: 'See [backslash escapes](inputs.md#backslash-escapes)',
  },
  null: {
    ...READ_OPTION,
    kind: 'list',
    valueName: 'text',
    description: 'A field or partition value that is NULL in any column',
    details:
      "A field must be unquoted, unless every field of the file is quoted. One side's markers add to those of both",
  },
  encoding: {
    ...READ_OPTION,
    kind: 'string',
    defaultDescription: 'UTF-8',
    valueName: 'name',
    description: 'A label that `TextDecoder` knows, such as `utf-16le` or `windows-1252`',
    details: 'It is never guessed. Node misreads the extensions of CP949 and Big5-HKSCS, so pipe those through `iconv`',
  },
  skipRows: {
    ...READ_OPTION,
    kind: 'integer',
    min: 0,
    default: 0,
    valueName: 'n',
    description: 'The number of lines to skip before the header, or before the first object',
  },
  skipFooter: {
    ...READ_OPTION,
    kind: 'integer',
    min: 0,
    default: 0,
    valueName: 'n',
    description: 'The number of lines to skip at the end of a text file',
    details: 'Blank lines count, but the last line that is not blank is always skipped. A notice shows the lines',
  },
  noHeader: {
    ...READ_OPTION,
    kind: 'boolean',
    description: 'The first line is a row',
    details:
      "The columns take the other side's names if there are as many, and otherwise `column1`, `column2` and so on",
  },
  decimal: {
    ...READ_OPTION,
    kind: 'choice',
    choices: DECIMAL_MARKS,
    defaultDescription: 'inferred',
    valueName: 'mark',
    description: 'The decimal mark, where numbers such as `1,234` allow both',
    details: 'See [other spellings](comparison.md#other-spellings)',
  },
  dateOrder: {
    ...READ_OPTION,
    kind: 'choice',
    choices: DATE_ORDERS,
    defaultDescription: 'inferred',
    valueName: 'order',
    description: 'The order of day, month and year, where dates such as `01/02/2026` allow two',
  },
  timestampFormat: {
    ...READ_OPTION,
    kind: 'list',
    valueName: '[column=]format',
    description: "The spelling of dates and times in strptime's codes, such as `%m/%d/%y`",
    details: 'See [timestamp formats](comparison.md#timestamp-formats)',
  },
  left: {
    group: 'reading',
    commands: COMPARISON_COMMANDS,
    kind: 'object',
    onlyIn: 'library',
    isRecorded: true,
    description: 'Options of reading and of stores, for the left side only',
  },
  right: {
    group: 'reading',
    commands: COMPARISON_COMMANDS,
    kind: 'object',
    onlyIn: 'library',
    isRecorded: true,
    description: 'Options of reading and of stores, for the right side only',
  },
} as const satisfies OptionTable

export type NamedOption = OptionDefinition & { readonly name: OptionName }

/** Built on first use, so that a bundle that does not call `listOptions` omits the table. */
let namedOptions: readonly NamedOption[] | undefined

/** Returns the options in table order: all of them, or those of the CLI or of the library. */
export function listOptions(api?: 'cli' | 'library'): readonly NamedOption[] {
  namedOptions ??= Object.entries<OptionDefinition>(OPTIONS).map(([name, definition]) => ({
    ...definition,
    name: name as OptionName,
  }))
  return api ? namedOptions.filter(({ onlyIn = api }) => onlyIn === api) : namedOptions
}

/** Whether the values of repeated uses of the option's flag accumulate. */
export function isRepeatable({ kind }: OptionDefinition): boolean {
  return kind === 'list' || kind === 'numericList' || kind === 'map'
}
