// Random access to the repetition or definition levels of one page, so that a split decodes only its own entries.
import { KB } from '../../api/limits.ts'
import type { Arena } from '../../kernel/arena.ts'
import { MALFORMED } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import { assertFormat } from '../../table/format-error.ts'
import type { AddressRange } from '../codecs.ts'
import { decodeLevels, type findLevels } from './levels.ts'

const CHECKPOINT_INTERVAL_BYTES = 4 * KB

export type EncodedLevels = ReturnType<typeof findLevels>['definitions']

/** A run boundary: its byte offset in the stream, and the number of levels and of matches before it. */
interface Checkpoint {
  readonly offset: number
  readonly levelCount: number
  readonly matchCount: number
}

/** Locates the occurrences of one level (the matches) in a level stream. */
export class LevelIndex {
  private readonly checkpoints: Checkpoint[] = [{ offset: 0, levelCount: 0, matchCount: 0 }]
  private readonly maxLevel: number
  /** Every level, decoded, if the stream is absent or in the deprecated BIT_PACKED encoding. */
  private readonly decodedLevels?: Uint32Array
  readonly matchCount: number

  /** `readRange` returns bytes of the stream by offset. The default requires `levels` to stay in memory. */
  constructor(
    private readonly arena: Arena,
    levels: EncodedLevels,
    private readonly matchLevel: number,
    private readonly levelCount: number,
    private readonly readRange = (startOffset: number, endOffset: number): AddressRange => ({
      start: levels.bytes.start + startOffset,
      end: levels.bytes.start + endOffset,
    }),
  ) {
    this.maxLevel = levels.maxLevel
    if (this.maxLevel > 0 && levels.isBitPacked) {
      const firstWord = decodeLevels(arena, levels, 0, levelCount) / 4
      this.decodedLevels = arena.kernel.u32.subarray(firstWord, firstWord + levelCount)
    } else if (this.maxLevel > 0) {
      const { start, end } = levels.bytes
      for (let checkpoint = this.checkpoints[0]; checkpoint.levelCount < levelCount;) {
        const bytes = { start: start + checkpoint.offset, end }
        checkpoint = this.scanRuns(checkpoint, bytes, CHECKPOINT_INTERVAL_BYTES, levelCount, levelCount)
        this.checkpoints.push(checkpoint)
      }
    }
    this.matchCount = this.checkpoints.length > 1 ? this.lastCheckpoint.matchCount : this.countMatches(levelCount)
  }

  /** Returns the number of matches among the first `levelCount` levels. */
  countMatches(levelCount: number): number {
    return this.seekTo(levelCount, this.levelCount).matchCount
  }

  /** Returns the index of the level that is match number `matchIndex`, or the level count if there is none. */
  findMatch(matchIndex: number): number {
    return this.seekTo(this.levelCount, matchIndex).levelCount
  }

  /** Decodes the levels in [startIndex, endIndex) as u32s. */
  decodeRange(startIndex: number, endIndex: number): Address {
    const { arena, checkpoints, decodedLevels, maxLevel } = this
    if (decodedLevels) return arena.allocU32s(decodedLevels.subarray(startIndex, endIndex))
    const startCheckpoint = checkpoints.findLast(({ levelCount }) => levelCount <= startIndex) as Checkpoint
    const endCheckpoint = checkpoints.find(({ levelCount }) => levelCount >= endIndex) ?? startCheckpoint
    const levels: EncodedLevels = { bytes: this.readRange(startCheckpoint.offset, endCheckpoint.offset), maxLevel }
    return decodeLevels(arena, levels, startIndex - startCheckpoint.levelCount, endIndex - startIndex)
  }

  private get lastCheckpoint(): Checkpoint {
    return this.checkpoints[this.checkpoints.length - 1]
  }

  /** Returns the counts of the longest prefix with at most `maxLevelCount` levels and `maxMatchCount` matches. */
  private seekTo(maxLevelCount: number, maxMatchCount: number): Omit<Checkpoint, 'offset'> {
    const { arena, checkpoints, decodedLevels, matchLevel } = this
    if (this.maxLevel === 0) {
      const count = Math.min(maxLevelCount, maxMatchCount)
      return { levelCount: count, matchCount: count }
    }
    if (decodedLevels) {
      let [levelCount, matchCount] = [0, 0]
      for (; levelCount < maxLevelCount; levelCount++) {
        if (decodedLevels[levelCount] !== matchLevel) continue
        if (matchCount === maxMatchCount) break
        matchCount++
      }
      return { levelCount, matchCount }
    }
    const index = checkpoints.findLastIndex(
      ({ levelCount, matchCount }) => levelCount <= maxLevelCount && matchCount <= maxMatchCount,
    )
    const [checkpoint, nextCheckpoint] = [checkpoints[index], checkpoints[index + 1]]
    if (checkpoint.levelCount === maxLevelCount) return checkpoint
    return arena.withScope(() => {
      const bytes = this.readRange(checkpoint.offset, nextCheckpoint.offset)
      return this.scanRuns(checkpoint, bytes, nextCheckpoint.offset - checkpoint.offset, maxLevelCount, maxMatchCount)
    })
  }

  /** Advances from `checkpoint`, where `bytes` start, over the runs that start within `maxByteLength`. */
  private scanRuns(
    checkpoint: Checkpoint,
    { start, end }: AddressRange,
    maxByteLength: number,
    maxLevelCount: number,
    maxMatchCount: number,
  ): Checkpoint {
    const { call } = this.arena.kernel
    const byteLength = call.scanLevels(
      start,
      start + maxByteLength,
      end,
      32 - Math.clz32(this.maxLevel),
      this.matchLevel,
      maxLevelCount - checkpoint.levelCount,
      maxMatchCount - checkpoint.matchCount,
    )
    assertFormat(byteLength !== MALFORMED, `a page has fewer levels than its ${this.levelCount} entries`)
    return {
      offset: checkpoint.offset + byteLength,
      levelCount: checkpoint.levelCount + call.getScannedLevelCount(),
      matchCount: checkpoint.matchCount + call.getScannedMatchCount(),
    }
  }
}
