// A commit's timestamp is its in-commit timestamp if it has one, and otherwise its file's modification time.
import { formatCommitTime } from '../../api/format.ts'
import { createUnknownReferenceError } from '../reference.ts'
import type { LakeIo } from '../table.ts'
import { readJsonActions } from './actions.ts'
import type { DeltaLog } from './log.ts'

export class CommitTimestamps {
  private readonly versions: readonly number[]
  private isInCommitTimestampEnabled?: Promise<boolean>
  private fileTimestamps?: ReadonlyMap<number, number>

  constructor(
    private readonly io: LakeIo,
    private readonly log: DeltaLog,
  ) {
    this.versions = [...log.commitFiles.keys()]
  }

  /** Returns epoch milliseconds, or undefined if the commit file of `version` was cleaned up. */
  async getTimestamp(version: number): Promise<number | undefined> {
    return this.log.commitFiles.has(version)
      ? ((await this.getInCommitTimestamp(version)) ?? this.getFileTimestamp(version))
      : undefined
  }

  /** Returns the last version that was committed at or before `timeMs`. */
  async findVersionAsOf(timeMs: number, inputName: string): Promise<number> {
    const { versions } = this
    // Commits with an in-commit timestamp follow those without one.
    let [low, high] = [0, versions.length]
    while (low < high) {
      const middle = (low + high) >>> 1
      if (((await this.getInCommitTimestamp(versions[middle])) ?? timeMs) <= timeMs) low = middle + 1
      else high = middle
    }
    const candidateVersions = versions.slice(0, low)
    const hasInCommitTimestamp = low > 0 && (await this.getInCommitTimestamp(versions[low - 1])) !== undefined
    const matchingVersion = hasInCommitTimestamp
      ? candidateVersions.at(-1)
      : candidateVersions.findLast((version) => this.getFileTimestamp(version) <= timeMs)
    if (matchingVersion !== undefined) return matchingVersion
    const oldestVersions = versions
      .slice(0, 3)
      .map(async (version) => `${version} (${formatCommitTime((await this.getTimestamp(version)) as number)})`)
    throw createUnknownReferenceError(
      inputName,
      `the table has no version from ${formatCommitTime(timeMs)} or before`,
      await Promise.all(oldestVersions),
    )
  }

  /** Returns undefined for every version if the latest commit has the feature disabled. */
  private async getInCommitTimestamp(version: number): Promise<number | undefined> {
    this.isInCommitTimestampEnabled ??= this.readInCommitTimestamp(this.versions[this.versions.length - 1]).then(
      (timestampMs) => timestampMs !== undefined,
    )
    return (await this.isInCommitTimestampEnabled) ? this.readInCommitTimestamp(version) : undefined
  }

  private async readInCommitTimestamp(version: number): Promise<number | undefined> {
    const actions = await readJsonActions(this.io, this.log.getCommitLocation(version), ['commitInfo'])
    return actions.find(({ commitInfo }) => commitInfo)?.commitInfo?.inCommitTimestamp ?? undefined
  }

  /** Modification times are adjusted to be strictly increasing, as in Spark. */
  private getFileTimestamp(version: number): number {
    let previousMs = Number.NEGATIVE_INFINITY
    this.fileTimestamps ??= new Map(
      Array.from(this.log.commitFiles, ([version, { modifiedMs }]) => {
        previousMs = Math.max(modifiedMs, previousMs + 1)
        return [version, previousMs]
      }),
    )
    return this.fileTimestamps.get(version) as number
  }
}
