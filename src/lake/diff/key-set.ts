// A hash set of keys, each with a numeric value, that scans of data files probe. Keys are first written to a temporary
// file, and then loaded in as many rounds as the memory requires.

import { readInto } from '../../io/file.ts'
import { type TempFile, writeTempFile } from '../../io/temp-file.ts'
import type { Arena } from '../../kernel/arena.ts'
import { KEY_BYTES, KEY_VALUE } from '../../kernel/assembly/constants.ts'
import type { Address } from '../../kernel/kernel.ts'
import { RowHasher, type RowHashes } from '../../plan/hash/row-hasher.ts'
import type { Plan } from '../../plan/plan.ts'
import type { RunContext } from '../../runtime/context.ts'
import type { WorkerContext } from '../../runtime/job.ts'
import type { LakeFileTable } from '../parquet.ts'
import { LakeFileReader } from '../scan/file.ts'

/** Most probes miss, and a miss has a long probe sequence at a higher load factor. */
const MAX_LOAD_FACTOR = 0.5
const READ_BATCH_KEY_COUNT = 8192

/** Plain data, which any thread can append to. */
export interface KeyList {
  readonly file: TempFile
  readonly count: BigInt64Array
}

/** Plain data, which any thread can probe. */
export interface KeySet {
  readonly slots: Address
  readonly slotMask: number
}

export interface ProbeParams {
  readonly set: KeySet
  /** The files are read as its right side. */
  readonly plan: Plan
  readonly files: readonly LakeFileTable[]
}

/** Each key's value is `baseValue`, which is positive, plus its row offset if `rowOffsets` is given. */
export function appendKeys(
  arena: Arena,
  list: KeyList,
  hashes: RowHashes,
  keyCount: number,
  baseValue: number,
  rowOffsets: Address = 0,
): void {
  arena.withScope(() => {
    const entriesAddress = arena.alloc(keyCount * KEY_BYTES)
    arena.kernel.call.writeKeyEntries(
      hashes.keys,
      hashes.secondaryKeys,
      rowOffsets,
      keyCount,
      baseValue,
      entriesAddress,
    )
    const firstIndex = Number(Atomics.add(list.count, 0, BigInt(keyCount)))
    writeTempFile(
      list.file,
      firstIndex * KEY_BYTES,
      arena.kernel.slice(entriesAddress, entriesAddress + keyCount * KEY_BYTES),
    )
  })
}

/** Yields the keys as sets in one region, which each set overwrites. */
export function* loadKeySets(context: RunContext, { file, count }: KeyList): Generator<KeySet> {
  using lease = context.acquireKeySetRegion()
  const { arena } = context
  const { kernel } = arena
  const keyCount = Number(count[0])
  const maxSlotCount = 2 ** Math.floor(Math.log2(lease.region.bytes / KEY_BYTES))
  // A sparse table is the fastest, as long as it is small.
  const slotBits = Math.ceil(Math.log2(keyCount / MAX_LOAD_FACTOR) + Number(keyCount < READ_BATCH_KEY_COUNT) * 2)
  const slotCount = Math.min(2 ** slotBits, maxSlotCount)
  const set = { slots: lease.region.start, slotMask: slotCount - 1 }
  const source = { name: file.directory, descriptor: file.descriptor }
  for (let index = 0; index < keyCount;) {
    kernel.call.fillZeros(set.slots, slotCount * KEY_BYTES)
    const endIndex = Math.min(index + slotCount * MAX_LOAD_FACTOR, keyCount)
    arena.withScope(() => {
      const entriesAddress = arena.alloc(READ_BATCH_KEY_COUNT * KEY_BYTES)
      while (index < endIndex) {
        const batchKeyCount = Math.min(READ_BATCH_KEY_COUNT, endIndex - index)
        readInto(source, index * KEY_BYTES, kernel.bytes, entriesAddress, entriesAddress + batchKeyCount * KEY_BYTES)
        kernel.call.insertKeys(set.slots, set.slotMask, entriesAddress, batchKeyCount)
        index += batchKeyCount
      }
    })
    yield set
  }
}

/** Calls `visit` for each row of the file whose key is in `set`, with the key's value and slot address. */
export function probeFile(
  { arena, readerArena }: WorkerContext,
  { set, plan, files }: ProbeParams,
  fileIndex: number,
  visit: (rowPosition: number, value: number, slot: Address) => void,
): void {
  const { kernel } = arena
  const hasher = new RowHasher(arena, plan, 'right')
  const reader = new LakeFileReader(readerArena, files[fileIndex].source)
  for (let splitIndex = 0; splitIndex < files[fileIndex].splitCount; splitIndex++) {
    const batch = reader.openSplit(splitIndex).readAll()
    const firstRowPosition = reader.getFirstRowPosition(splitIndex)
    arena.withScope(() => {
      const { keys, secondaryKeys } = hasher.hashKeys(batch)
      const matches = arena.alloc((batch.rowCount + 1) * 8)
      const matchCount = kernel.call.probeKeys(set.slots, set.slotMask, keys, secondaryKeys, batch.rowCount, matches)
      for (let match = matches / 4; match < matches / 4 + 2 * matchCount; match += 2) {
        const [index, slot] = [kernel.u32[match], kernel.u32[match + 1]]
        const rowOffset = batch.rowOffsets ? kernel.u32[batch.rowOffsets / 4 + index] : index
        visit(firstRowPosition + rowOffset, kernel.f64[(slot + KEY_VALUE) / 8], slot)
      }
    })
  }
}
