// Log replay. The newest action on each logical file takes precedence, so the log is read from newest to oldest, and
// a superseded action is never converted.

import { createInputError } from '../../api/errors.ts'
import { compareAscending } from '../../api/numbers.ts'
import { withMetadataErrorContext } from '../metadata-errors.ts'
import type { LakeField } from '../scan/field.ts'
import type { LakeIo } from '../table.ts'
import {
  createFileActionFields,
  type DeltaAction,
  type FileAction,
  type MetadataAction,
  type ProtocolAction,
  readCheckpointActions,
  readJsonActions,
  TABLE_CONFIGURATION_FIELDS,
} from './actions.ts'
import { type LastCheckpoint, validateCheckpointSize } from './consistency.ts'
import { normalizeLogPath, resolveLogPath } from './data-files.ts'
import type { DeltaLog, LogSegment } from './log.ts'

export interface DeltaTableConfiguration {
  readonly protocol: ProtocolAction
  readonly metaData: MetadataAction
}

/** Downloads `locations` concurrently, so that later sequential reads do not each block on a download. */
export async function prefetchFiles({ fileSystem }: LakeIo, locations: readonly string[]): Promise<void> {
  await Promise.all(locations.map((location) => fileSystem.loadFile(location)))
}

export async function readTableConfiguration(
  io: LakeIo,
  { checkpoint, commitLocations }: LogSegment,
  inputName: string,
): Promise<DeltaTableConfiguration> {
  let protocol: ProtocolAction | null | undefined
  let metaData: MetadataAction | null | undefined
  const applyAction = (action: DeltaAction): void => {
    protocol ??= action.protocol
    metaData ??= action.metaData
  }
  await prefetchFiles(io, commitLocations)
  for (const location of commitLocations.toReversed()) {
    if (!(protocol && metaData))
      (await readJsonActions(io, location, ['protocol', 'metaData'])).reverse().forEach(applyAction)
  }
  for (const location of checkpoint?.partLocations ?? []) {
    if (!(protocol && metaData)) await readCheckpointActions(io, location, TABLE_CONFIGURATION_FIELDS, applyAction)
  }
  if (protocol && metaData) return { protocol, metaData }
  const cause = `the log has no ${protocol ? 'metaData' : 'protocol'} action`
  throw createInputError({ file: inputName, cause, fix: 'copy the table again with all of its _delta_log' })
}

/** A logical file is identified by its path and its deletion vector's unique id. */
function getLogicalFileKey(root: string, { path, deletionVector: vector }: FileAction): string {
  const offset = (vector?.offset ?? undefined) === undefined ? '' : `@${vector?.offset}`
  return `${normalizeLogPath(root, path)}\0${vector ? vector.storageType + vector.pathOrInlineDv + offset : ''}`
}

/** Returns `convertAction(add)` for each live file, sorted by path. Reads parsed statistics only for `keyFields`. */
export async function replayFileActions<Result>(
  io: LakeIo,
  log: DeltaLog,
  { checkpoint, commitLocations }: LogSegment,
  keyFields: readonly LakeField[],
  convertAction: (add: FileAction) => Result,
  lastCheckpoint?: LastCheckpoint,
): Promise<Result[]> {
  const tombstones = new Set<string>()
  const liveFiles = new Map<string, Result>()
  const applyAction = ({ add }: DeltaAction): void => {
    if (!add || tombstones.has(getLogicalFileKey(log.root, add))) return
    const path = normalizeLogPath(log.root, add.path)
    if (!liveFiles.has(path)) liveFiles.set(path, convertAction(add))
  }
  for (const location of commitLocations.toReversed()) {
    const actions = await readJsonActions(io, location, ['add', 'remove'])
    withMetadataErrorContext(location, () => {
      // Within a commit, an `add` takes precedence over a `remove`.
      actions.reverse().forEach(applyAction)
      for (const { remove } of actions) if (remove) tombstones.add(getLogicalFileKey(log.root, remove))
    })
  }
  // The checkpoint may predate a change of a key field's type.
  const fields = createFileActionFields(
    Object.fromEntries(
      keyFields.filter(({ children }) => !children).map(({ id, type }) => [id, { type, isNullOnTypeMismatch: true }]),
    ),
  )
  const partLocations = new Set(checkpoint?.partLocations)
  let addCount = 0
  for (const location of partLocations) {
    await readCheckpointActions(io, location, fields, (action) => {
      if (action.sidecar) partLocations.add(resolveLogPath(`${log.directory}_sidecars/`, action.sidecar.path))
      if (action.add) addCount++
      applyAction(action)
    })
  }
  if (checkpoint) validateCheckpointSize(checkpoint.version, addCount, lastCheckpoint)
  return [...liveFiles].sort(([a], [b]) => compareAscending(a, b)).map(([, file]) => file)
}
