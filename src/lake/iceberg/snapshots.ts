import { formatCommitTime, quoteString } from '../../api/format.ts'
import { findNearestName } from '../../api/nearest-name.ts'
import type { Commit } from '../../api/results.ts'
import { createUnknownReferenceError, type SnapshotReference } from '../reference.ts'
import { describeCommit } from './summary.ts'
import type { IcebergSnapshotJson, TableMetadataJson } from './table-metadata.ts'

const MAIN_BRANCH = 'main'
const NO_SNAPSHOT_ID = '-1'

export interface SelectedSnapshot {
  /** Undefined if the table has no commit. */
  readonly snapshot?: IcebergSnapshotJson
  /** The head of a branch is read with the table's current schema, and any other snapshot with its own schema. */
  readonly isBranchHead: boolean
}

function findSnapshot({ snapshots }: TableMetadataJson, id?: string | null): IcebergSnapshotJson | undefined {
  return snapshots?.find((snapshot) => snapshot['snapshot-id'] === id)
}

function getSnapshotRefs(json: TableMetadataJson): Map<string, { 'snapshot-id'?: string | null; type: string }> {
  return new Map([
    ...Object.entries(json.refs ?? {}),
    [MAIN_BRANCH, { 'snapshot-id': json['current-snapshot-id'], type: 'branch' }],
  ])
}

function sortSnapshotsNewestFirst({ snapshots }: TableMetadataJson): IcebergSnapshotJson[] {
  return (snapshots ?? []).toReversed().sort((a, b) => Number(b['timestamp-ms']) - Number(a['timestamp-ms']))
}

function formatSnapshot(snapshot: IcebergSnapshotJson): string {
  return `${snapshot['snapshot-id']} (${formatCommitTime(Number(snapshot['timestamp-ms']))})`
}

/** Returns the nearest match to `requestedName`, for a typo, followed by all snapshots, newest first. */
function suggestReferences(json: TableMetadataJson, requestedName: string): string[] {
  const snapshots = sortSnapshotsNewestFirst(json)
  const refs = [...getSnapshotRefs(json).keys()]
  const nearestName = findNearestName(
    requestedName,
    /^\d+$/.test(requestedName) ? snapshots.map((snapshot) => snapshot['snapshot-id']) : refs,
  )
  const snapshot = findSnapshot(json, nearestName)
  return [...new Set([snapshot ? formatSnapshot(snapshot) : (nearestName ?? []), snapshots.map(formatSnapshot)].flat())]
}

/** Uses `snapshot-log`, since `snapshots` also contains those of other branches and those that were rolled back. */
function findSnapshotIdAsOf(json: TableMetadataJson, timeMs: number, inputName: string): string {
  const snapshotLog = (json['snapshot-log'] ?? []).toSorted(
    (a, b) => Number(a['timestamp-ms']) - Number(b['timestamp-ms']),
  )
  const entry = snapshotLog.findLast((entry) => Number(entry['timestamp-ms']) <= timeMs)
  if (entry) return entry['snapshot-id']
  const oldestSnapshots = snapshotLog
    .flatMap((entry) => findSnapshot(json, entry['snapshot-id']) ?? [])
    .map(formatSnapshot)
  throw createUnknownReferenceError(
    inputName,
    `the table has no snapshot from ${formatCommitTime(timeMs)} or before`,
    oldestSnapshots,
  )
}

function resolveBaseSnapshot(
  json: TableMetadataJson,
  { name: requestedName = MAIN_BRANCH, timeMs }: SnapshotReference,
  inputName: string,
): SelectedSnapshot {
  const ref =
    timeMs === undefined && !findSnapshot(json, requestedName) ? getSnapshotRefs(json).get(requestedName) : undefined
  const id =
    timeMs === undefined
      ? ref
        ? (ref['snapshot-id'] ?? NO_SNAPSHOT_ID)
        : requestedName
      : findSnapshotIdAsOf(json, timeMs, inputName)
  const snapshot = findSnapshot(json, id)
  if (snapshot || (ref && id === NO_SNAPSHOT_ID)) return { snapshot, isBranchHead: ref?.type === 'branch' }
  const description = /^\d+$/.test(id)
    ? `snapshot ${id}; it may have expired`
    : `snapshot, branch or tag ${quoteString(id)}`
  throw createUnknownReferenceError(inputName, `the table has no ${description}`, suggestReferences(json, id))
}

/** Whether `reference` starts from a snapshot id, and so is the same in every metadata file that has that snapshot. */
export function isSnapshotId(json: TableMetadataJson, { name = MAIN_BRANCH }: SnapshotReference): boolean {
  return /^\d+$/.test(name) && (findSnapshot(json, name) !== undefined || !getSnapshotRefs(json).has(name))
}

export function selectSnapshot(
  json: TableMetadataJson,
  reference: SnapshotReference,
  inputName: string,
): SelectedSnapshot {
  const baseSelection = resolveBaseSnapshot(json, reference, inputName)
  let { snapshot } = baseSelection
  for (let depth = 0; depth < reference.ancestorDepth; depth++) {
    const parent = findSnapshot(json, snapshot?.['parent-snapshot-id'])
    if (!parent) {
      const cause = `the table has no snapshot ${reference.ancestorDepth} back, only ${depth}; older ones may have expired`
      throw createUnknownReferenceError(inputName, cause, snapshot ? [formatSnapshot(snapshot)] : [])
    }
    snapshot = parent
  }
  return { snapshot, isBranchHead: baseSelection.isBranchHead && reference.ancestorDepth === 0 }
}

export function getIcebergHistory(json: TableMetadataJson): Commit[] {
  const refs = [...getSnapshotRefs(json)]
  return sortSnapshotsNewestFirst(json).map((snapshot) => ({
    id: snapshot['snapshot-id'],
    time: formatCommitTime(Number(snapshot['timestamp-ms'])),
    ...describeCommit(snapshot.summary ?? {}),
    refs: refs.flatMap(([name, ref]) => (ref['snapshot-id'] === snapshot['snapshot-id'] ? name : [])),
  }))
}
