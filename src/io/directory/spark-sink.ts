// Spark Structured Streaming's file sink logs each committed batch in `_spark_metadata/<batch id>`: a version line,
// then one JSON line per data file. `<batch id>.compact` also contains the entries of all earlier batches.
import { createInputError } from '../../api/errors.ts'
import { SINK_LOG_NAME } from '../markers.ts'
import type { DirectoryStore } from './store.ts'

const BATCH_NAME = /^(\d+)(\.compact)?$/
const LOG_VERSION = 'v1'
const LOG_FIX = `copy the directory again with all of ${SINK_LOG_NAME}`

export interface StreamingSink {
  /** The location of the directory that contains the log. */
  readonly root: string
  /** The directory of the input that the log applies to, relative to the input's root. */
  readonly scope: string
  /** The same directory, relative to `root`. */
  readonly partitionPath: string
}

export function isPartitionDirectory(name: string): boolean {
  return name.indexOf('=') > 0
}

/** Returns the names of the last compacted batch and of all later batches, in order. */
function selectBatches(logDirectory: string, names: readonly string[]): string[] {
  const batchIds = new Set(names.filter((name) => BATCH_NAME.test(name)).map((name) => Number.parseInt(name, 10)))
  const nameSet = new Set(names)
  const selectedNames: string[] = []
  for (let batchId = batchIds.values().reduce((a, b) => Math.max(a, b), -1); batchId >= 0; batchId--) {
    if (nameSet.has(`${batchId}.compact`)) return [`${batchId}.compact`, ...selectedNames.reverse()]
    if (!nameSet.has(String(batchId))) {
      throw createInputError({
        file: logDirectory,
        cause: `the log has a gap: batch ${batchId} is missing`,
        fix: LOG_FIX,
      })
    }
    selectedNames.push(String(batchId))
  }
  return selectedNames.reverse()
}

/** Applies one batch to `livePaths`. Decodes by line, since a compacted batch can exceed the string size limit. */
function applyBatch(location: string, bytes: Buffer, livePaths: Set<string>): void {
  for (let lineStart = 0, lineNumber = 1; lineStart < bytes.length || lineNumber === 1; lineNumber++) {
    const lineFeedOffset = bytes.indexOf('\n', lineStart)
    const lineEnd = lineFeedOffset < 0 ? bytes.length : lineFeedOffset
    const line = bytes.toString('utf8', lineStart, lineEnd).trim()
    lineStart = lineEnd + 1
    if (lineNumber === 1 ? line === LOG_VERSION : applyEntry(line, livePaths)) continue
    const expected = lineNumber === 1 ? `the version ${LOG_VERSION}` : 'a JSON object with "path" and "action"'
    const cause = `the log is truncated or corrupt: expected ${expected}`
    throw createInputError({ file: location, place: `line ${lineNumber}`, cause, fix: LOG_FIX })
  }
}

/** Returns false if `line` is not a valid entry. */
function applyEntry(line: string, livePaths: Set<string>): boolean {
  try {
    const { path, action } = JSON.parse(line)
    if (typeof path !== 'string' || (action !== 'add' && action !== 'delete')) return false
    livePaths[action === 'add' ? 'add' : 'delete'](decodeURIComponent(path))
    return true
  } catch {
    return line === ''
  }
}

/** Returns the file name of `path` and the partition directories directly above it. */
function getPartitionSegments(path: string): string[] {
  const segments = path.split('/')
  return segments.slice(segments.slice(0, -1).findLastIndex((name) => !isPartitionDirectory(name)) + 1)
}

/**
 * Returns the committed files in `sink.scope`, relative to the input's root, as `listedPaths` are.
 *
 * The log has absolute URIs from where the sink was written, and that root may itself end in `key=value`. All files of
 * a sink have the same depth, so the listed files determine how many trailing segments of a URI are below the root.
 */
export async function readSinkFiles(
  store: DirectoryStore,
  { root, scope, partitionPath }: StreamingSink,
  listedPaths: readonly string[],
): Promise<Set<string>> {
  const logDirectory = `${root}${SINK_LOG_NAME}/`
  const locations = selectBatches(logDirectory, await store.listFileNames(logDirectory)).map(
    (name) => logDirectory + name,
  )
  const livePaths = new Set<string>()
  const batches = await Promise.all(locations.map((location) => store.readFile(location)))
  for (const [index, bytes] of batches.entries()) applyBatch(locations[index], bytes, livePaths)

  const entries = Array.from(livePaths, getPartitionSegments)
  const sinkPaths = new Set(listedPaths.map((path) => partitionPath + path.slice(scope.length)))
  const getSuffixes = (segmentCount: number): string[] => entries.map((entry) => entry.slice(-segmentCount).join('/'))
  const maxSegmentCount = entries.reduce((max, { length }) => Math.max(max, length), 1)
  let segmentCount = maxSegmentCount
  while (segmentCount > 0 && !getSuffixes(segmentCount).some((path) => sinkPaths.has(path))) segmentCount--
  return new Set(
    getSuffixes(segmentCount || maxSegmentCount)
      .filter((path) => path.startsWith(partitionPath))
      .map((path) => scope + path.slice(partitionPath.length)),
  )
}
