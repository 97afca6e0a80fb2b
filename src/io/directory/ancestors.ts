// A directory may be part of a table whose metadata is in an ancestor directory.
import { markPath } from '../../api/redaction.ts'
import { createInsideTableError, LAKE_FORMAT_SIGNATURES, SINK_LOG_NAME } from '../markers.ts'
import { isPartitionDirectory, type StreamingSink } from './spark-sink.ts'
import type { DirectoryStore } from './store.ts'

/** `s3://bucket/`, `//server/share/`, `C:/` or `/`. */
const STORE_ROOT = /^(\w+:\/\/[^/]*|\/\/[^/]+\/[^/]+|[^/]*)\//

interface AncestorDirectory {
  readonly location: string
  /** The directory names from `location` down to the descendant. */
  readonly segments: readonly string[]
}

export interface AncestorReport {
  readonly sinks: readonly Omit<StreamingSink, 'scope'>[]
  readonly notices: readonly string[]
}

/** Returns the proper ancestors of the absolute path `directory`, nearest first. */
function listAncestors(directory: string): AncestorDirectory[] {
  const storeRoot = STORE_ROOT.exec(directory)?.[0] ?? directory
  const segments = directory.slice(storeRoot.length).split('/').slice(0, -1)
  return segments
    .map((_, depth) => ({
      location: storeRoot + [...segments.slice(0, depth), ''].join('/'),
      segments: segments.slice(depth),
    }))
    .reverse()
}

/** Throws if `directory` is inside a lake table. Otherwise returns the streaming sinks that it is a partition of. */
export async function inspectAncestors(
  store: DirectoryStore,
  inputName: string,
  directory: string,
): Promise<AncestorReport> {
  const ancestors = store.resolveDirectory(directory).flatMap(listAncestors)
  const tableProbes = ancestors.flatMap((ancestor) =>
    LAKE_FORMAT_SIGNATURES.map(async (format) => ({
      ...ancestor,
      format,
      result: await store.probeDirectory(ancestor.location + format.metadataDirectory),
    })),
  )
  const sinkProbes = ancestors
    .filter(({ segments }) => segments.every(isPartitionDirectory))
    .map(async ({ location, segments }) => {
      const result = await store.probeDirectory(`${location}${SINK_LOG_NAME}/`)
      return typeof result === 'string' ? [] : [{ root: location, partitionPath: `${segments.join('/')}/` }]
    })
  const [probes, sinks] = await Promise.all([Promise.all(tableProbes), Promise.all(sinkProbes)])
  const tableProbe = probes.find(
    ({ format, result }) => typeof result !== 'string' && result.some((name) => format.metadataNamePattern.test(name)),
  )
  if (tableProbe) throw createInsideTableError(inputName, tableProbe.format, tableProbe.location)
  // Access is often limited to one prefix, so a denial is reported only where the path has the layout of a table.
  const deniedProbe = probes.find(
    ({ result, segments: [childName] }) =>
      result === 'denied' && (childName === 'data' || isPartitionDirectory(childName)),
  )
  const notices = deniedProbe
    ? [
        `${markPath(inputName)}: access to ${markPath(deniedProbe.location)} was denied; if it is a lake table, deleted rows are read too`,
      ]
    : []
  return { sinks: sinks.flat(), notices }
}
