// A commit file has one JSON action per line. A checkpoint has the same actions in Parquet, converted here to JSON.

import { LF } from '../../formats/text/lines.ts'
import { readBytes } from '../../io/file.ts'
import { formatVector } from '../../table/cell-text.ts'
import { INT32, INT64, STRING } from '../../table/schema.ts'
import { assertMetadata, withMetadataErrorContext } from '../metadata-errors.ts'
import { applyProjection, readBatches, readParquetFooter } from '../parquet.ts'
import { createNamedField, createNestedType, type LakeField, type LakeFieldType } from '../scan/field.ts'
import type { LakeIo } from '../table.ts'
import type { CommitInfo } from './commit-info.ts'

/** Limits the number of actions that are in memory as JSON text. */
const CHECKPOINT_SPLIT_ROW_COUNT = 16384

export interface DeletionVectorDescriptor {
  storageType: string
  pathOrInlineDv: string
  offset?: number | null
  sizeInBytes: number
  cardinality: number
}

export interface DeltaFileStatistics {
  numRecords?: number | null
  minValues?: Record<string, unknown> | null
  maxValues?: Record<string, unknown> | null
}

export interface FileAction {
  path: string
  size: number
  partitionValues?: Record<string, string | null> | null
  deletionVector?: DeletionVectorDescriptor | null
  stats?: string | null
  stats_parsed?: DeltaFileStatistics | null
}

export interface MetadataAction {
  id: string
  schemaString: string
  partitionColumns?: string[] | null
  configuration?: Record<string, string> | null
  format?: { provider?: string | null } | null
}

export interface ProtocolAction {
  minReaderVersion: number
  readerFeatures?: string[] | null
}

export interface DeltaAction {
  add?: FileAction | null
  remove?: FileAction | null
  metaData?: MetadataAction | null
  protocol?: ProtocolAction | null
  sidecar?: { path: string } | null
  commitInfo?: CommitInfo | null
}

function createStructType(members: Record<string, LakeFieldType>): LakeFieldType {
  return createNestedType(
    'struct',
    Object.entries(members).map(([name, fieldType]) => createNamedField(name, fieldType)),
  )
}

const [STRING_TYPE, INT_TYPE, LONG_TYPE] = [STRING, INT32, INT64].map((type) => ({ type }))
const STRING_LIST_TYPE = createNestedType('list', [createNamedField('element', STRING_TYPE)])
const STRING_MAP_TYPE = createNestedType('map', [
  createNamedField('key', STRING_TYPE),
  createNamedField('value', STRING_TYPE),
])

/** The checkpoint columns that contain the table's protocol and metadata. */
export const TABLE_CONFIGURATION_FIELDS: readonly LakeField[] = [
  createNamedField(
    'metaData',
    createStructType({
      id: STRING_TYPE,
      schemaString: STRING_TYPE,
      partitionColumns: STRING_LIST_TYPE,
      configuration: STRING_MAP_TYPE,
      format: createStructType({ provider: STRING_TYPE }),
    }),
  ),
  createNamedField('protocol', createStructType({ minReaderVersion: INT_TYPE, readerFeatures: STRING_LIST_TYPE })),
]

/** Returns the checkpoint columns that list data files, with bounds for the columns in `statsColumnTypes`. */
export function createFileActionFields(statsColumnTypes: Record<string, LakeFieldType>): readonly LakeField[] {
  const boundsType = createStructType(statsColumnTypes)
  const add = createStructType({
    path: STRING_TYPE,
    size: LONG_TYPE,
    partitionValues: STRING_MAP_TYPE,
    deletionVector: createStructType({
      storageType: STRING_TYPE,
      pathOrInlineDv: STRING_TYPE,
      offset: INT_TYPE,
      sizeInBytes: INT_TYPE,
      cardinality: LONG_TYPE,
    }),
    stats: STRING_TYPE,
    stats_parsed: createStructType({ numRecords: LONG_TYPE, minValues: boundsType, maxValues: boundsType }),
  })
  return [createNamedField('add', add), createNamedField('sidecar', createStructType({ path: STRING_TYPE }))]
}

/** Parses only the lines that could contain one of `actionNames`. */
export async function readJsonActions(
  { fileSystem }: LakeIo,
  location: string,
  actionNames: readonly string[],
): Promise<DeltaAction[]> {
  const file = await fileSystem.loadFile(location)
  const bytes = readBytes(file, 0, file.size)
  const actionPattern = new RegExp(`"(${actionNames.join('|')})"\\s*:`)
  const actions: DeltaAction[] = []
  withMetadataErrorContext(location, () => {
    assertMetadata(bytes.length > 0, 'a file of the log is empty')
    for (let lineStart = 0, lineEnd = 0; lineStart < bytes.length; lineStart = lineEnd + 1) {
      lineEnd = bytes.indexOf(LF, lineStart)
      if (lineEnd < 0) lineEnd = bytes.length
      const line = bytes.toString('utf8', lineStart, lineEnd).trim()
      // A truncated or overwritten line must fail to parse, whichever action it contained.
      if (!actionPattern.test(line) && /^(\{".*\}\})?$/s.test(line)) continue
      const action = JSON.parse(line)
      assertMetadata(action?.constructor === Object, 'a line of the log is not a JSON object')
      actions.push(action)
    }
  })
  return actions
}

export async function readCheckpointActions(
  io: LakeIo,
  location: string,
  fields: readonly LakeField[],
  visit: (action: DeltaAction) => void,
): Promise<void> {
  if (location.endsWith('.json')) {
    const actions = await readJsonActions(
      io,
      location,
      fields.map(({ name }) => name),
    )
    return withMetadataErrorContext(location, () => actions.forEach(visit))
  }
  const file = await readParquetFooter(io, { location }, CHECKPOINT_SPLIT_ROW_COUNT)
  await readBatches(io, applyProjection(file, { fields }), (batch) => {
    for (const [columnIndex, { name, type }] of fields.entries()) {
      const jsonValues: (string | null)[] = []
      batch.readColumn(columnIndex, (vector) => formatVector(io.arena, vector, type, jsonValues))
      withMetadataErrorContext(location, () =>
        jsonValues.forEach((json) => void visit({ [name]: JSON.parse(json ?? 'null') })),
      )
    }
  })
}
