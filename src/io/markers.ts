// Recognizes the markers and metadata files next to a table's data files. The rules are Spark's.
import { createInputError, type VennError } from '../api/errors.ts'
import { formatInteger } from '../api/format.ts'
import { markPath } from '../api/redaction.ts'

export const SINK_LOG_NAME = '_spark_metadata'

const MAX_NOTICE_PATH_COUNT = 5
const NON_DATA_NAME =
  /^(_SUCCESS|_(common_|spark_)?metadata|_(started|committed)_(vacuum)?\d+|__MACOSX|\.DS_Store|\._.*|\.(git)?keep|\.gitignore|.*\.crc|.*_\$folder\$)$/

const TABLE_ROOT_FIX =
  "name the table's root directory, outside any archive and with its metadata listable, and select rows with --where"

interface LakeFormatSignature {
  readonly description: string
  /** Matches a path that identifies a table, starting at the name of its metadata directory. */
  readonly metadataPathPattern: RegExp
  readonly metadataDirectory: string
  /** Matches a file name in `metadataDirectory` that identifies a table. */
  readonly metadataNamePattern: RegExp
  readonly fix: string
}

export const LAKE_FORMAT_SIGNATURES: readonly LakeFormatSignature[] = [
  {
    description: 'Delta table',
    metadataPathPattern: /(^|\/)_delta_log$/,
    metadataDirectory: '_delta_log/',
    metadataNamePattern: /./,
    fix: TABLE_ROOT_FIX,
  },
  {
    description: 'Iceberg table',
    metadataPathPattern: /(^|\/)metadata\/[^/]*\.metadata\.json(\.gz)?$/,
    metadataDirectory: 'metadata/',
    // Other tools write `*.metadata.json` too, and the first page of a listing may contain only manifests.
    metadataNamePattern: /^(v\d+|\d+-[\da-f-]{36})(\.gz)?\.metadata\.json(\.gz)?$|^snap-\d.*\.avro$|-m\d+\.avro$/,
    fix: TABLE_ROOT_FIX,
  },
  {
    description: 'Hudi table',
    metadataPathPattern: /(^|\/)\.hoodie$/,
    metadataDirectory: '.hoodie/',
    metadataNamePattern: /^hoodie\.properties$|^\d{14}/,
    fix: 'export the table to plain Parquet files',
  },
]

export function isMarker(name: string): boolean {
  return /^\.|^_[^=]*$|\._COPYING_$|_\$folder\$$/.test(name)
}

export function isNonDataName(name: string): boolean {
  return NON_DATA_NAME.test(name)
}

/** Returns one notice that names the first MAX_NOTICE_PATH_COUNT of `paths`, or none if `paths` is empty. */
export function createPathNotices(inputName: string, label: string, paths: readonly string[]): string[] {
  if (paths.length === 0) return []
  const overflowText =
    paths.length > MAX_NOTICE_PATH_COUNT ? ` and ${formatInteger(paths.length - MAX_NOTICE_PATH_COUNT)} more` : ''
  return [
    `${markPath(inputName)}: ${label}: ${paths.slice(0, MAX_NOTICE_PATH_COUNT).map(markPath).join(', ')}${overflowText}`,
  ]
}

/** Returns a notice of the hidden `paths` that could contain rows, so that no data is skipped silently. */
export function createMarkerNotices(inputName: string, paths: readonly string[]): string[] {
  const possibleDataPaths = paths.filter((path) => !isNonDataName(path.slice(path.lastIndexOf('/') + 1)))
  return createPathNotices(inputName, 'left out as hidden or unfinished', possibleDataPaths)
}

/** Returns the root, with a trailing slash, of the lake table that `path` is metadata of. */
export function getLakeTableRoot(path: string): string | undefined {
  const [match] = LAKE_FORMAT_SIGNATURES.flatMap(({ metadataPathPattern }) => metadataPathPattern.exec(path) ?? [])
  return match === undefined ? undefined : path.slice(0, path.length - match.replace(/^\//, '').length)
}

/** `tableRoot` is empty or ends with a slash. */
export function createInsideTableError(
  inputName: string,
  { description, fix }: LakeFormatSignature,
  tableRoot: string,
): VennError {
  const table = markPath(tableRoot.replace(/(?<=.)\/$/, '') || '.')
  const cause = `the input has files of the ${description} ${table}, which may include deleted rows`
  return createInputError({ file: inputName, cause, fix })
}

/** Throws if any of `paths`, which are relative to `root`, is lake table metadata. */
export function rejectLakeTable(inputName: string, root: string, paths: readonly string[]): void {
  for (const format of LAKE_FORMAT_SIGNATURES) {
    const path = paths.find((path) => format.metadataPathPattern.test(path))
    if (path !== undefined) throw createInsideTableError(inputName, format, root + getLakeTableRoot(path))
  }
}
