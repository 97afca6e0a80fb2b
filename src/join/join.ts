// Classifies the rows of each key as changed, unmatched or duplicate. Every mode uses the same hash table, and differs
// only in its `DuplicatePolicy`.

import { sumNumbers, sumUint64 } from '../api/numbers.ts'
import { mapSides, SIDES, type Side, type Sides } from '../api/sides.ts'
import { PAIR_BYTES, RECORD_KEY_HASH, RECORD_ROW_HASH, UNMATCHED_COPY_COUNT } from '../kernel/assembly/constants.ts'
import type { Address, Kernel } from '../kernel/kernel.ts'
import type { Job, SpillContext } from '../runtime/job.ts'
import {
  getPartitionCount,
  mergeBuffers,
  type PartitionedBuffer,
  type PartitionScheme,
  PartitionWriter,
} from '../runtime/partitioned-buffer.ts'
import { BottomKSample, type CountedSample, mergeSamples, type SampleItem } from './bottom-k-sample.ts'
import { type JoinEntry, type JoinInput, type JoinVisitor, joinPartitions, type UnmatchedRow } from './hash-table.ts'
import type { OmittedColumns } from './records.ts'

export const DUPLICATE_EXAMPLE_COUNT = 3

export type DuplicatePolicy =
  /** A key with several rows on a side is reported. */
  | 'unique'
  /** Only each side's first row of a key counts. */
  | 'first'
  /** Records are keyed by their whole row, and only the difference of the two sides' counts is reported. */
  | 'multiset'
  /** Identical rows have been eliminated. Exactly one row on each side is a change, and any others are unmatched. */
  | 'remainder'

/** A changed row, identified by its row id on each side. */
export type ChangedRow = SampleItem & Sides<number>

export interface DuplicateKey extends SampleItem {
  readonly keyHash: bigint
  readonly rowCount: number
}

/** An order-independent digest of the changed rows, and of each side's unmatched rows. */
export type DifferenceDigests<Digest = bigint> = Readonly<Record<Side | 'changed', Digest>>

function mapDigests<Digest>(getDigest: (kind: keyof DifferenceDigests) => Digest): DifferenceDigests<Digest> {
  return { ...mapSides(getDigest), changed: getDigest('changed') }
}

export interface JoinResult {
  readonly digests: DifferenceDigests
  readonly changed: CountedSample<ChangedRow>
  /** Removed rows on the left, and added rows on the right. */
  readonly unmatched: Sides<CountedSample<UnmatchedRow>>
  readonly duplicateKeys: Sides<CountedSample<DuplicateKey>>
  /** The number of rows that the policy `first` drops. */
  readonly droppedCounts: Sides<number>
  /** The changed rows by right split, and the unmatched rows by their side's split. Present if given a scheme. */
  readonly pairs?: PartitionedBuffer
  readonly unmatchedRows: Sides<PartitionedBuffer | undefined>
  /** The columns that the hashes in `pairs` omit. A pass that compares with those hashes must omit them too. */
  readonly omittedColumns?: Sides<OmittedColumns>
}

export interface JoinParams {
  readonly input: JoinInput
  readonly policy: DuplicatePolicy
  /** The maximum number of examples of each kind. */
  readonly limit: number
  /** Overrides `limit` for the added and for the removed rows. */
  readonly unmatchedLimit?: number
  readonly pairScheme?: PartitionScheme
  readonly unmatchedSchemes?: Partial<Sides<PartitionScheme>>
}

/** Merges consecutive items of one row id. */
class UnmatchedRowWriter {
  private readonly kernel: Kernel
  readonly writer: PartitionWriter
  private rowId = -1
  private copyCount = 0

  constructor(context: SpillContext, scheme: PartitionScheme) {
    this.kernel = context.arena.kernel
    this.writer = new PartitionWriter(context, scheme)
  }

  appendRow(rowId: number, copyCount: number): void {
    if (rowId !== this.rowId) this.flushRow()
    this.rowId = rowId
    this.copyCount += copyCount
  }

  finishBuffer(): PartitionedBuffer {
    this.flushRow()
    return this.writer.finishBuffer()
  }

  private flushRow(): void {
    if (this.copyCount === 0) return
    const item = this.writer.reserveItems()
    this.kernel.writeUint53(item, this.rowId)
    this.kernel.writeUint53(item + UNMATCHED_COPY_COUNT, this.copyCount)
    this.copyCount = 0
  }
}

class EntryClassifier implements JoinVisitor {
  private readonly changed: BottomKSample<ChangedRow>
  private readonly unmatched: Sides<BottomKSample<UnmatchedRow>>
  private readonly duplicateKeys = mapSides(() => new BottomKSample<DuplicateKey>(DUPLICATE_EXAMPLE_COUNT))
  private readonly droppedCounts: Record<Side, number> = { left: 0, right: 0 }
  private readonly digests: DifferenceDigests<Address>
  private readonly pairWriter?: PartitionWriter
  private readonly unmatchedWriters: Sides<UnmatchedRowWriter | undefined>
  readonly visitDuplicateRow: JoinVisitor['visitDuplicateRow']

  constructor(
    private readonly context: SpillContext,
    private readonly params: JoinParams,
  ) {
    const { policy, limit, unmatchedLimit = limit, pairScheme, unmatchedSchemes = {} } = params
    const { arena } = context
    this.digests = mapDigests(() => arena.allocZeroed(8))
    this.changed = new BottomKSample(limit)
    this.unmatched = mapSides(() => new BottomKSample(unmatchedLimit))
    this.pairWriter = pairScheme && new PartitionWriter(context, pairScheme)
    this.unmatchedWriters = mapSides(
      (side) => unmatchedSchemes[side] && new UnmatchedRowWriter(context, unmatchedSchemes[side]),
    )
    if (policy !== 'remainder') return
    this.visitDuplicateRow = (side, row, record) => {
      arena.kernel.call.digestUnmatchedRow(this.digests[side], record + RECORD_KEY_HASH, record + RECORD_ROW_HASH, 1)
      this.unmatchedWriters[side]?.appendRow(row.rowId, 1)
      this.unmatched[side].addItem(row)
    }
  }

  /** Consumes the keys that have at most one row on each side, and cannot become examples. */
  consumeEntries(entries: Address, count: number): number {
    const { arena } = this.context
    const items = arena.alloc(count * PAIR_BYTES)
    let remainingCount = count
    const extractItems = (kind: keyof DifferenceDigests, sample: BottomKSample<SampleItem>): number => {
      const itemCount = arena.kernel.call.extractEntries(
        entries,
        remainingCount,
        Number(kind !== 'right'),
        Number(kind !== 'left'),
        sample.maxPriority,
        items,
        this.digests[kind],
      )
      sample.count += itemCount
      remainingCount -= itemCount
      return itemCount
    }
    const pairCount = this.params.policy === 'multiset' ? 0 : extractItems('changed', this.changed)
    this.pairWriter?.appendItems(items, pairCount)
    for (const side of SIDES) {
      const itemCount = extractItems(side, this.unmatched[side])
      this.unmatchedWriters[side]?.writer.appendItems(items, itemCount)
    }
    return remainingCount
  }

  visitEntry(entry: JoinEntry): void {
    const { policy } = this.params
    const leftCount = entry.getRowCount('left')
    const rightCount = entry.getRowCount('right')
    if (policy === 'multiset') {
      this.addUnmatchedRows(entry, leftCount > rightCount ? 'left' : 'right', Math.abs(leftCount - rightCount))
    } else if ((leftCount <= 1 && rightCount <= 1) || policy === 'remainder') {
      this.matchRows(entry, leftCount, rightCount)
    } else if (policy === 'first') {
      for (const side of SIDES) this.droppedCounts[side] += Math.max(entry.getRowCount(side) - 1, 0)
      const isUnchanged = leftCount > 0 && rightCount > 0 && entry.hasEqualRows
      if (!isUnchanged) this.matchRows(entry, Math.min(leftCount, 1), Math.min(rightCount, 1))
    } else {
      for (const side of SIDES) this.addDuplicateKey(entry, side)
    }
  }

  finishPartial(): JoinResult {
    return {
      digests: mapDigests((kind) => this.context.arena.kernel.u64[this.digests[kind] / 8]),
      changed: this.changed.finishSample(),
      unmatched: mapSides((side) => this.unmatched[side].finishSample()),
      duplicateKeys: mapSides((side) => this.duplicateKeys[side].finishSample()),
      droppedCounts: this.droppedCounts,
      pairs: this.pairWriter?.finishBuffer(),
      unmatchedRows: mapSides((side) => this.unmatchedWriters[side]?.finishBuffer()),
    }
  }

  private matchRows(entry: JoinEntry, leftCount: number, rightCount: number): void {
    if (leftCount !== 1 || rightCount !== 1) {
      this.addUnmatchedRows(entry, 'left', leftCount)
      this.addUnmatchedRows(entry, 'right', rightCount)
      return
    }
    const { changed, pairWriter } = this
    const { priority } = entry
    changed.count++
    entry.digestChange(this.digests.changed)
    if (changed.acceptsPriority(priority))
      changed.addItem({ priority, tieBreak: 0, ...mapSides((side) => entry.getRowId(side)) })
    if (pairWriter) entry.writePair(pairWriter.reserveItems())
  }

  /** Adds the entry's first row. Only under `multiset` does that represent all `rowCount` rows. */
  private addUnmatchedRows(entry: JoinEntry, side: Side, rowCount: number): void {
    if (rowCount === 0) return
    const sample = this.unmatched[side]
    const { priority } = entry
    const copyCount = this.params.policy === 'multiset' ? rowCount : 1
    sample.count += rowCount
    entry.digestUnmatchedRow(side, copyCount, this.digests[side])
    this.unmatchedWriters[side]?.appendRow(entry.getRowId(side), copyCount)
    if (!sample.acceptsPriority(priority)) return
    const example = { priority, tieBreak: entry.getTieBreak(side), rowId: entry.getRowId(side) }
    for (let copy = 0; copy < Math.min(copyCount, Math.max(this.params.limit, 1)); copy++) sample.addItem(example)
  }

  private addDuplicateKey(entry: JoinEntry, side: Side): void {
    const rowCount = entry.getRowCount(side)
    if (rowCount <= 1) return
    const sample = this.duplicateKeys[side]
    const { priority } = entry
    sample.count++
    if (sample.acceptsPriority(priority)) sample.addItem({ priority, tieBreak: 0, keyHash: entry.keyHash, rowCount })
  }
}

function mergeOptionalBuffers(buffers: readonly (PartitionedBuffer | undefined)[]): PartitionedBuffer | undefined {
  return buffers[0] && mergeBuffers(buffers as PartitionedBuffer[])
}

export const joinJob: Job<JoinParams, JoinResult> = {
  name: 'join',
  countTasks: ({ input }) => getPartitionCount(input.right),
  runTasks(context, params, partitions) {
    const classifier = new EntryClassifier(context, params)
    joinPartitions(context, params.input, partitions, classifier)
    return classifier.finishPartial()
  },
  mergeResults: (partials, { limit, unmatchedLimit = limit }) => ({
    digests: mapDigests((kind) => sumUint64(partials.map(({ digests }) => digests[kind]))),
    changed: mergeSamples(
      partials.map(({ changed }) => changed),
      limit,
    ),
    unmatched: mapSides((side) =>
      mergeSamples(
        partials.map(({ unmatched }) => unmatched[side]),
        unmatchedLimit,
      ),
    ),
    duplicateKeys: mapSides((side) =>
      mergeSamples(
        partials.map(({ duplicateKeys }) => duplicateKeys[side]),
        DUPLICATE_EXAMPLE_COUNT,
      ),
    ),
    droppedCounts: mapSides((side) => sumNumbers(partials.map(({ droppedCounts }) => droppedCounts[side]))),
    pairs: mergeOptionalBuffers(partials.map(({ pairs }) => pairs)),
    unmatchedRows: mapSides((side) => mergeOptionalBuffers(partials.map(({ unmatchedRows }) => unmatchedRows[side]))),
  }),
}

/** Takes records that are keyed by row hash. Returns those with no identical row on the other side, by key hash. */
export const eliminateIdenticalRowsJob: Job<JoinInput, Sides<PartitionedBuffer>> = {
  name: 'eliminateIdenticalRows',
  countTasks: ({ right }) => getPartitionCount(right),
  runTasks(context, input, partitions) {
    const writers = mapSides((side) => new PartitionWriter(context, input[side].scheme))
    const visitEntry = (entry: JoinEntry): void => {
      const countDifference = entry.getRowCount('left') - entry.getRowCount('right')
      const side = countDifference > 0 ? 'left' : 'right'
      for (let copy = 0; copy < Math.abs(countDifference); copy++) {
        const record = writers[side].reserveItems()
        entry.writeRecord(side, record)
        context.arena.kernel.call.swapHashes(record, 1)
      }
    }
    joinPartitions(context, input, partitions, { visitEntry })
    return mapSides((side) => writers[side].finishBuffer())
  },
  mergeResults: (partials) => mapSides((side) => mergeBuffers(partials.map((partial) => partial[side]))),
}
