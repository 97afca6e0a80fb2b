// The result types of the library. Every consumer's compiler reads these declarations, so this file imports nothing.

export interface SchemaDiff {
  /** No column was added or removed, and none changed its kind. */
  equal: boolean
  added_columns: string[]
  removed_columns: string[]
  type_changes: { column: string; left: string; right: string }[]
  /** Columns that were matched although their names differ. */
  renames: { left: string; right: string }[]
  /** Observations about the schemas that do not count as a difference. */
  notes: string[]
}

export interface SnapshotId {
  /** An Iceberg snapshot id, a Delta version or a git commit id. */
  id: string
  /** The commit time in ISO 8601, or null if the log no longer has it. */
  time: string | null
}

/** One commit of a table's history. A count is null if the metadata does not record it. */
export interface Commit extends SnapshotId {
  operation: string | null
  user: string | null
  /** The writer and its version, such as `Apache-Spark/4.0.0 Delta-Lake/4.0.0`. */
  engine: string | null
  /** The condition of a delete, an update, a merge or an overwrite. */
  predicate: string | null
  /** What the writer reports of its statement. Rows that it only copied to new files do not count. */
  inserted_rows: number | null
  updated_rows: number | null
  deleted_rows: number | null
  /** The rows of the added and of the removed files, so a rewritten row counts in both. */
  added_rows: number | null
  removed_rows: number | null
  added_files: number | null
  removed_files: number | null
  /** The branches and tags that point at the commit. */
  refs: string[]
}

export interface History {
  /** Newest first. */
  commits: Commit[]
  notices: string[]
}

export interface BudgetUse {
  /** The text of the `maxDiff` item. */
  budget: string
  limit: number
  rows: number
  /** The number of rows above `limit`, or 0. */
  over: number
}

export interface VerdictFields {
  /** No difference in rows or schema, except for rows within tolerance. */
  equal: boolean
  /** `within_budget` if every difference is allowed by the options. */
  verdict: 'identical' | 'within_budget' | 'different'
  /** Identifies the difference, for `accept`. Null if there is none, or with `mask` but no `maskKey`. */
  fingerprint: string | null
  budgets: BudgetUse[]
  /** A description of each violation of a threshold. */
  failures: string[]
}

export type CauseKind =
  | 'null_to_value'
  | 'value_to_null'
  | 'null_vs_empty'
  | 'whitespace'
  | 'case'
  | 'unicode_form'
  | 'mojibake'
  | 'leading_zeros'
  | 'truncated'
  | 'rounded'
  | 'float32'
  | 'constant_value'
  | 'constant_offset'
  | 'constant_factor'
  | 'time_shift'
  | 'time_precision'
  | 'spelling'
  | 'other'
  | 'unexamined'

/** A value of more than 100 characters is truncated around the first difference, with `…` for the omitted text. */
export interface ValuePair {
  left: string | null
  right: string | null
}

/** The classification of some of a column's changed cells. */
export interface Cause {
  kind: CauseKind
  rows: number
  /** `rows` as a fraction of the column's examined cells. It is an estimate if the column has `unexamined` ones. */
  share?: number
  /** For example, `rounded to 2 places` or `shifted by +1h exactly`. */
  description: string
  /** The new value, the offset, the factor or the time shift, unless the column is masked. */
  constant?: string
  /**
   * The flags under which these cells would not differ, and no unrelated change would be hidden, quoted for a shell.
   */
  flag?: string
  /** One of the changes. It includes its row's key if `kind` is `other`. */
  example?: ValuePair & { key?: Record<string, string | null> }
  /** The most frequent changes, if a few dominate. */
  pairs?: (ValuePair & { rows: number })[]
  /** The maximum and the mean of the absolute differences, for numbers. */
  largest_difference?: string
  mean_difference?: string
}

/** The predicate that picks out some of the differing rows. */
export interface Segment {
  /** Valid for `where`. It has up to three conditions. */
  where: string
  /** How many of those differing rows satisfy it. */
  rows: number
  /** How many rows of the side satisfy it: the left side for removed rows, and otherwise the right. */
  matching_rows: number
}

/** A cause's part in a change group. `share` is its fraction of the group's examined cells in the column. */
export type GroupCause = Pick<Cause, 'kind' | 'description' | 'constant'> & { share: number }

/** The changed rows in which exactly the same columns changed. */
export interface ChangeGroup {
  /** Null in the last entry, if that stands for all groups past the first 20. */
  columns: string[] | null
  rows: number
  /** One of the rows, with up to 20 of its changes. */
  example: ChangeExample
  /** For the columns of `example`, by descending `share`. Empty if `columns` is null. */
  causes: Record<string, GroupCause[]>
  /** Present with `explainAll`. Null if no predicate does far better than chance. */
  segment?: Segment | null
}

/** Exact decimals. `net` is `added + removed + changed`, and also `right - left`. */
export interface ColumnTotal {
  left: string
  added: string
  /** The negated sum of the removed rows. */
  removed: string
  changed: string
  net: string
  right: string
}

/** Removed and added rows that would match if their keys were normalized. */
export interface KeyHint {
  rows: number
  /** The normalization that the keys need, such as `trimming`. */
  description: string
  flag: string
}

export interface Group {
  /** The value of the one column. For several, it is `values` as a JSON array. */
  value: string | null
  values: (string | null)[]
  left_rows: number
  right_rows: number
  added: number
  removed: number
  changed: number
  /** `(added + removed + changed) / (right_rows + removed)`. */
  rate: number
}

/** The differences grouped by the values of some columns. A changed row counts under its right values. */
export interface Breakdown {
  /** `columns`, joined by commas. */
  column: string
  columns: string[]
  /** The groups with a difference, in descending order of differing rows. */
  groups: Group[]
  /** The number of groups with no difference. */
  unchanged_groups: number
}

export interface Statistic {
  /**
   * `rows`, `nulls` and `fill_rate`, and then by the kind of column: `min`, `max`, `sum`, `mean`, `stddev`, `nan` and
   * `infinite`; `distinct`, `empty`, `min_length`, `max_length` and `mean_length`; `true` and `false`; `earliest` and
   * `latest`. `odd` counts the cells that do not parse as the column's type.
   */
  name: string
  /** Null if the statistic is undefined, such as the mean of no numbers. */
  left: string | null
  right: string | null
  /** `right` minus `left`, signed, and as a percentage of `left`. Null where undefined. */
  difference: string | null
  percent: number | null
  /** Whether `left` or `right` is an estimate. */
  is_estimate: boolean
  status: 'equal' | 'within_tolerance' | 'different'
}

export interface ColumnStats {
  column: string
  compared_as: string
  equal: boolean
  statistics: Statistic[]
}

/** Cells by column name, each as exact text, or null for NULL. */
export type Cells = Record<string, string | null>

export interface RowExample {
  key: Cells
  /** The row's other shared columns, in a keyless diff or with `wholeRows`. Otherwise empty. */
  values: Cells
}

export interface Change {
  left: string | null
  right: string | null
  /** For two nested values, which are given as JSON: the first paths at which they differ. */
  paths?: { path: string; left: string | null; right: string | null }[]
}

export interface ChangeExample {
  key: Cells
  changes: Record<string, Change>
}

export interface DifferingRow {
  status: 'added' | 'removed' | 'changed'
  key: Cells
  changed_columns: string[]
  /** The other compared columns, or null on the side that lacks the row. */
  left: Cells | null
  right: Cells | null
}

export interface ComparedSide {
  /** `leftLabel` or `rightLabel`, or else the input's path. */
  label: string
  /** The snapshot that the input resolved to, if it is a lake table. */
  snapshot: SnapshotId | null
  /** The commit that the input resolved to. Present only for `git:REV:PATH`. */
  commit?: SnapshotId
  /** The number of rows that `onDup: 'warn'` dropped. */
  duplicate_rows_dropped: number
  /** The number of lines that had only delimiters. */
  blank_rows_skipped: number
}

/** What was compared, and what was not. */
export interface ComparisonScope {
  /** The version of venn. */
  version: string
  left: ComparedSide
  right: ComparedSide
  ignored_columns: string[]
  /** The options in effect that can change a verdict or hide a value, under the library's names. */
  options: Record<string, unknown>
  /** A description of each aspect that could not be compared. */
  notes: string[]
  /** The phrases that follow the verdict, such as `ignoring 1 column`. */
  qualifications: string[]
}

export interface SchemaResult extends Pick<VerdictFields, 'equal' | 'verdict' | 'fingerprint'> {
  comparison: ComparisonScope
  schema: SchemaDiff
  /** The snapshot that each side resolved to, if it is a lake table. */
  snapshots: { left: SnapshotId | null; right: SnapshotId | null }
  /** The messages that the CLI prints on stderr, for example about skipped rows, lines and files. */
  notices: string[]
}

/** The result that `--format json` prints. Columns have the left side's names. */
export interface DiffResult extends SchemaResult, VerdictFields {
  key: string[]
  /** The predicates that both sides were filtered by. */
  where: string[]
  left_rows: number
  right_rows: number
  added: number
  removed: number
  changed: number
  unchanged: number
  /** Rows that differ, but in no column by more than its tolerance. */
  within_tolerance: number
  /** The data files that two lake snapshots share and that were not read, and their rows, which count as unchanged. */
  skipped_files: number
  skipped_rows: number
  /** The number of changed rows for each changed column, in descending order. */
  column_changes: Record<string, number>
  /** Each changed column's causes by descending `rows`, with `other` and `unexamined` last. They sum to its count. */
  causes: Record<string, Cause[]>
  /** By descending `rows`. Empty with `summary`, and against a baseline. */
  change_groups: ChangeGroup[]
  /** Present with `explainAll`, as are the next two. Null if no predicate does far better than chance. */
  added_segment?: Segment | null
  removed_segment?: Segment | null
  /** For each compared column of numbers that is not masked. */
  column_totals?: Record<string, ColumnTotal>
  key_hint: KeyHint | null
  /** Null unless `by` was given. */
  by: Breakdown | null
  added_examples: RowExample[]
  removed_examples: RowExample[]
  changed_examples: ChangeExample[]
  /** The comparison type of each shared column. */
  compared_as: Record<string, string>
}

/** The result against a baseline, which has no values: `column_changes` and `removed_examples` are empty. */
export interface BaselineResult extends Omit<DiffResult, 'changed' | 'unchanged' | 'changed_examples'> {
  /** Null if the input lacks a compared column. */
  changed: number | null
  unchanged: number | null
  /** The columns in which some row changed. Null if they cannot be determined, as when rows were removed. */
  changed_columns: string[] | null
  /** The changed rows, with the input's values. */
  changed_examples: RowExample[]
}

export interface StatsResult extends SchemaResult {
  where: string[]
  left_rows: number
  right_rows: number
  /** The shared columns, in the left side's order. */
  columns: ColumnStats[]
}

/** Why a run reached no verdict: the `error` of the JSON output. */
export interface Failure {
  code: 'usage' | 'input' | 'duplicate_keys' | 'resources' | 'internal' | 'interrupted'
  message: string
  file: string | null
  place: string | null
  cause: string
  fix: string | null
}

export interface TableOutcome {
  name: string
  /** `added` if only the right side has the table, and `removed` if only the left does, unless that was accepted. */
  status: VerdictFields['verdict'] | 'added' | 'removed' | 'error'
  /** The side that lacks the table. */
  missing_side: 'left' | 'right' | null
  /** That of `result`, or one that identifies the absence of the table. */
  fingerprint: string | null
  /** Null if a side lacks the table, or if there is an `error`. */
  result: DiffResult | null
  error: Failure | null
}

export interface TablesResult {
  /** `error` if any table has one, and otherwise the worst of the tables' verdicts. */
  verdict: VerdictFields['verdict'] | 'error'
  /** The path of the config file, and the label of each side that all tables share. */
  config: string | null
  left: string | null
  right: string | null
  tables: TableOutcome[]
  /** The messages about the whole run. Each table's are in its result. */
  notices: string[]
}

export interface SnapshotResult {
  output: string
  rows: number
  bytes: number
  key: string[]
  where: string[]
  /** The snapshot that the input resolved to, if it is a lake table. */
  snapshot: SnapshotId | null
  notices: string[]
}

export type AnyResult =
  DiffResult | BaselineResult | SchemaResult | StatsResult | TablesResult | SnapshotResult | History

/** The resource usage of a run. Unlike the result, it depends on the machine and the settings. */
export interface RunFacts {
  /** In `diffTables`: the table that the run compared. */
  table?: string
  threads: number
  /** How many times the inputs were hashed: more than 1 if later rows contradicted the types inferred from a sample. */
  passes: number
  spilledBytes: number
  downloadedBytes: number
  /** The number of changed rows whose right side was materialized in the first pass, and so not read again. */
  earlyMaterializedRows: number
  /** The size on one side of the column chunks that were not decoded, because both sides store them identically. */
  skippedBytes: number
}
