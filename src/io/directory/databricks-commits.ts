// Databricks writes data files directly into their directory, with a transaction id in each name. It creates
// `_started_<id>` there first, and `_committed_<id>` last, which lists the transaction's added and removed files.
import { createInputError } from '../../api/errors.ts'
import type { DirectoryStore } from './store.ts'

const MARKER_PATH = /^(.*\/)?_(started|committed)_([a-z]*\d+)$/s
const DATA_FILE_PATH = /^(.*\/)?[^/]*-tid-([a-z\d]+)-[^/]*$/s

interface DatabricksCommit {
  readonly added: readonly string[]
  readonly removed: readonly string[]
}

export interface DatabricksCommitState {
  /** Whether Databricks would read the file at `path`. */
  isCommitted(path: string): boolean
  /** The paths that a commit added and none removed. */
  readonly livePaths: readonly string[]
}

function parseCommit(location: string, bytes: Buffer): DatabricksCommit {
  try {
    const { added, removed } = JSON.parse(bytes.toString())
    if ([added, removed].every((names) => Array.isArray(names))) return { added, removed }
  } catch {
    // Invalid JSON gets the same error as a missing list.
  }
  throw createInputError({
    file: location,
    cause: 'the commit marker is truncated or corrupt: expected JSON with the lists "added" and "removed"',
    fix: 'copy the directory again',
  })
}

/** Reads the markers among `paths`, which are relative to `root`. A marker applies to its own directory only. */
export async function readCommitState(
  store: DirectoryStore,
  root: string,
  paths: readonly string[],
): Promise<DatabricksCommitState> {
  // Both are keyed by directory and transaction id.
  const startedTransactions = new Set<string>()
  const addedPathsByTransaction = new Map<string, Set<string>>()
  const removedPaths = new Set<string>()
  const readMarker = async (path: string): Promise<void> => {
    const [, directory = '', kind, transactionId] = MARKER_PATH.exec(path) ?? []
    if (kind === 'started') startedTransactions.add(directory + transactionId)
    if (kind !== 'committed') return
    const bytes = await store.readFile(root + path)
    // A cancelled job can leave an empty marker, which Databricks ignores.
    if (bytes.length === 0) return
    const { added, removed } = parseCommit(root + path, bytes)
    addedPathsByTransaction.set(directory + transactionId, new Set(added.map((name) => directory + name)))
    for (const name of removed) removedPaths.add(directory + name)
  }
  await Promise.all(
    paths
      .filter((path) => MARKER_PATH.test(path))
      .toSorted()
      .map(readMarker),
  )
  return {
    isCommitted: (path) => {
      if (removedPaths.has(path)) return false
      const [, directory = '', transactionId] = (path.includes('-tid-') && DATA_FILE_PATH.exec(path)) || []
      if (transactionId === undefined) return true
      const transaction = directory + transactionId
      // VACUUM deletes the markers of old transactions, so a file with neither marker is committed.
      return addedPathsByTransaction.get(transaction)?.has(path) ?? !startedTransactions.has(transaction)
    },
    livePaths: [...addedPathsByTransaction.values()].flatMap((added) => [...added.difference(removedPaths)]),
  }
}
