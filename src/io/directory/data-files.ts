// Selects the files of a directory, a glob or an archive that the engine that wrote them would read.
import { createInputError, VennError } from '../../api/errors.ts'
import { markPath } from '../../api/redaction.ts'
import { type GlobState, matchesPath } from '../glob.ts'
import { createMarkerNotices, createPathNotices, rejectLakeTable, SINK_LOG_NAME } from '../markers.ts'
import type { GlobMatches } from '../walk.ts'
import { inspectAncestors } from './ancestors.ts'
import { readCommitState } from './databricks-commits.ts'
import { readSinkFiles, type StreamingSink } from './spark-sink.ts'
import type { DirectoryStore } from './store.ts'

export interface DirectoryInput {
  readonly name: string
  readonly store: DirectoryStore
  /** The directory that the paths in `matches` are relative to. */
  readonly root: string
  /** The glob that produced `matches`. */
  readonly globStates: readonly GlobState[]
  readonly matches: GlobMatches
  /** The cause of the error if there are no data files. */
  readonly emptyCause: string
}

export interface DataFileSelection {
  /** At least one, sorted, and relative to the input's root. */
  readonly paths: readonly string[]
  readonly notices: readonly string[]
}

export class NoDataFilesError extends VennError {
  constructor(name: string, cause: string) {
    super({ code: 'input', file: name, cause, fix: 'check the path, and the job that writes there' })
  }
}

/** Returns the sinks in and above the input. Throws if the input is inside a lake table. */
async function findSinks(
  { name, store, root, matches }: DirectoryInput,
  otherPaths: readonly string[],
): Promise<{ sinks: StreamingSink[]; notices: string[] }> {
  // The target of a symbolic link has different ancestors than the link.
  const scopes = ['', ...(matches.linkedDirectories ?? [])]
  const reports = await Promise.all(scopes.map((scope) => inspectAncestors(store, name, root + scope)))
  const innerSinks = otherPaths
    .filter((path) => `/${path}`.endsWith(`/${SINK_LOG_NAME}`))
    .map((path) => path.slice(0, -SINK_LOG_NAME.length))
    .map((scope) => ({ root: root + scope, scope, partitionPath: '' }))
  const outerSinks = reports.flatMap(({ sinks }, index) => sinks.map((sink) => ({ ...sink, scope: scopes[index] })))
  return { sinks: [...innerSinks, ...outerSinks], notices: [...new Set(reports.flatMap(({ notices }) => notices))] }
}

/** Returns the files in the scope of `sink` that its log does not list. Throws if a file that it lists is missing. */
async function findUnloggedFiles(
  { store, root, globStates, matches }: DirectoryInput,
  sink: StreamingSink,
): Promise<string[]> {
  const listedPaths = matches.files.filter((path) => path.startsWith(sink.scope))
  if (listedPaths.length === 0 && !matchesPath(globStates, sink.scope.slice(0, -1))) return []
  const loggedPaths = await readSinkFiles(store, sink, listedPaths)
  const missingPath = [...loggedPaths.difference(new Set(listedPaths))].find((path) => matchesPath(globStates, path))
  if (missingPath === undefined) return listedPaths.filter((path) => !loggedPaths.has(path))
  throw createInputError({
    file: root + missingPath,
    cause: `${markPath(sink.root)}${SINK_LOG_NAME} lists this file, but it is missing`,
    fix: 'restore the file, or select only complete partitions with a glob',
  })
}

export async function selectDataFiles(input: DirectoryInput): Promise<DataFileSelection> {
  const { name, store, root, globStates, matches, emptyCause } = input
  const { files, unmatchedPaths = [], lakeMetadataPaths = [] } = matches
  const markers = [...new Set(matches.markers)].sort()
  rejectLakeTable(name, root, [...files, ...markers, ...lakeMetadataPaths])
  if (files.length === 0) {
    throw new NoDataFilesError(
      name,
      markers[0] ? `${emptyCause}, only markers such as ${markPath(markers[0])}` : emptyCause,
    )
  }
  const otherPaths = [...markers, ...unmatchedPaths]
  const { sinks, notices } = await findSinks(input, otherPaths)
  const [commitState, unloggedFiles] = await Promise.all([
    readCommitState(store, root, otherPaths),
    Promise.all(sinks.map((sink) => findUnloggedFiles(input, sink))),
  ])
  const excludedPaths = new Set([...unloggedFiles.flat(), ...files.filter((path) => !commitState.isCommitted(path))])
  const paths = files.filter((path) => !excludedPaths.has(path)).sort()
  if (paths.length === 0) {
    throw new NoDataFilesError(
      name,
      `${emptyCause}, only uncommitted or removed files such as ${markPath(files.toSorted()[0])}`,
    )
  }
  // Databricks reads a directory from which committed files were deleted, so that is not an error.
  const missingPaths = [...new Set(commitState.livePaths).difference(new Set(files))]
  return {
    paths,
    notices: [
      ...notices,
      ...createMarkerNotices(name, markers),
      ...createPathNotices(name, 'left out as uncommitted or removed', [...excludedPaths].sort()),
      ...createPathNotices(
        name,
        'committed, but missing',
        missingPaths.filter((path) => matchesPath(globStates, path)).sort(),
      ),
    ],
  }
}
