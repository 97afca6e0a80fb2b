// A dictionary consists of a batch that defines or replaces it, and any delta batches that append entries to it.
import type { DictionaryBatch } from 'apache-arrow/fb/dictionary-batch'
import { assertFormat } from '../../table/format-error.ts'
import { MAX_ARRAY_LENGTH } from './arrays.ts'
import type { ArrowStorage } from './fields.ts'

export interface DictionaryBatchInfo {
  /** The file offset of the message. */
  readonly offset: number
  readonly firstEntryIndex: number
  readonly length: number
  /** For a delta, the index of the batch that it extends, among the file's dictionary batches. */
  readonly previousIndex?: number
  /** The versions of the dictionaries that its entries refer to, at the time of this batch. */
  readonly nestedVersions?: DictionaryVersions
}

/** Maps each dictionary id to the index of its latest batch. Record batches share a map until a dictionary changes. */
export type DictionaryVersions = ReadonlyMap<bigint, number>

/** Returns the id and the entry storage of every dictionary in `storages`. */
export function listDictionaries(storages: readonly ArrowStorage[]): [bigint, ArrowStorage][] {
  return storages.flatMap((storage): [bigint, ArrowStorage][] => {
    if (storage.layout === 'dictionary')
      return [[storage.id, storage.entryStorage], ...listDictionaries([storage.entryStorage])]
    return 'children' in storage ? listDictionaries(storage.children) : []
  })
}

/** Records a file's dictionary batches in message order. */
export class DictionaryBatchIndex {
  readonly batches: DictionaryBatchInfo[] = []
  private readonly batchIndexById = new Map<bigint, number>()
  private snapshot?: DictionaryVersions

  get versions(): DictionaryVersions {
    this.snapshot ??= new Map(this.batchIndexById)
    return this.snapshot
  }

  addBatch(header: DictionaryBatch, offset: number, length: number, entryStorage: ArrowStorage): void {
    const previousIndex = header.isDelta() ? this.batchIndexById.get(header.id()) : undefined
    const firstEntryIndex =
      previousIndex === undefined ? 0 : this.batches[previousIndex].firstEntryIndex + this.batches[previousIndex].length
    assertFormat(firstEntryIndex + length <= MAX_ARRAY_LENGTH, 'a dictionary has too many entries')
    const nestedVersions = listDictionaries([entryStorage]).length > 0 ? this.versions : undefined
    this.batchIndexById.set(header.id(), this.batches.length)
    this.batches.push({ offset, firstEntryIndex, length, previousIndex, nestedVersions })
    this.snapshot = undefined
  }
}
