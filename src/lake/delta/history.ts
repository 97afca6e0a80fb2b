import { formatCommitTime } from '../../api/format.ts'
import { sumNumbers } from '../../api/numbers.ts'
import type { Commit } from '../../api/results.ts'
import type { FileCounts } from '../commit-fields.ts'
import { withMetadataErrorContext } from '../metadata-errors.ts'
import type { LakeIo } from '../table.ts'
import { type DeltaAction, type FileAction, readJsonActions } from './actions.ts'
import { describeCommit } from './commit-info.ts'
import type { CommitTimestamps } from './commit-timestamps.ts'
import { parseStatistics } from './data-files.ts'
import type { DeltaLog } from './log.ts'
import { prefetchFiles, replayFileActions } from './replay.ts'

/** The row count of each path, including deleted rows, or NaN if unknown. A `remove` action may omit it. */
type PhysicalRowCounts = Map<string, number>

function countCommitChanges(
  actions: readonly DeltaAction[],
  physicalRowCounts: PhysicalRowCounts,
  livePaths: Set<string>,
): FileCounts {
  const [addsByPath, removesByPath] = (['add', 'remove'] as const).map(
    (kind) => new Map(actions.flatMap(({ [kind]: file }) => (file ? [[file.path, file]] : []))),
  )
  const countDeletedRows = (file?: FileAction): number => file?.deletionVector?.cardinality ?? 0
  const countLiveRows = (file: FileAction): number =>
    (parseStatistics(file).numRecords ?? physicalRowCounts.get(file.path) ?? Number.NaN) - countDeletedRows(file)
  const addedFiles = [...addsByPath.values()].filter(({ path }) => !removesByPath.has(path) && !livePaths.has(path))
  const removedFiles = [...removesByPath.values()].filter(({ path }) => !addsByPath.has(path))
  // A file that one commit both removes and adds has a new deletion vector.
  const rowCountDeltas = [...addsByPath.values()].flatMap((file) =>
    removesByPath.has(file.path) ? countDeletedRows(removesByPath.get(file.path)) - countDeletedRows(file) : [],
  )
  const sumIfKnown = (rowCounts: readonly number[]): number | null =>
    Number.isNaN(sumNumbers(rowCounts)) ? null : sumNumbers(rowCounts)
  const counts = {
    added_rows: sumIfKnown([...addedFiles.map(countLiveRows), ...rowCountDeltas.map((delta) => Math.max(delta, 0))]),
    removed_rows: sumIfKnown([
      ...removedFiles.map(countLiveRows),
      ...rowCountDeltas.map((delta) => Math.max(-delta, 0)),
    ]),
    added_files: addedFiles.length,
    removed_files: removedFiles.length,
  }
  for (const path of removesByPath.keys()) livePaths.delete(path)
  for (const file of addsByPath.values()) {
    physicalRowCounts.set(file.path, countLiveRows(file) + countDeletedRows(file))
    livePaths.add(file.path)
  }
  return counts
}

export async function readDeltaHistory(io: LakeIo, log: DeltaLog, timestamps: CommitTimestamps): Promise<Commit[]> {
  const versions = [...log.commitFiles.keys()]
  await prefetchFiles(
    io,
    versions.map((version) => log.getCommitLocation(version)),
  )
  const oldestSegment = log.getLogSegment(log.oldestVersion, log.directory)
  const physicalRowCounts: PhysicalRowCounts = new Map(
    await replayFileActions(
      io,
      log,
      oldestSegment,
      [],
      (add) => [add.path, parseStatistics(add).numRecords ?? Number.NaN] as const,
    ),
  )
  // A live file may be added again, for example when its statistics are recomputed.
  const livePaths = new Set(versions[0] > log.oldestVersion ? physicalRowCounts.keys() : [])
  const commits: Commit[] = []
  for (const version of versions) {
    const location = log.getCommitLocation(version)
    const actions = await readJsonActions(io, location, ['add', 'remove', 'commitInfo'])
    const fileCounts = withMetadataErrorContext(location, () =>
      countCommitChanges(actions, physicalRowCounts, livePaths),
    )
    commits.push({
      id: String(version),
      time: formatCommitTime((await timestamps.getTimestamp(version)) as number),
      ...describeCommit(actions.find(({ commitInfo }) => commitInfo)?.commitInfo ?? {}, fileCounts),
      ...fileCounts,
      refs: [],
    })
  }
  return commits.reverse()
}
