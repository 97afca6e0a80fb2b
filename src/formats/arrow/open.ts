import { formatInteger } from '../../api/format.ts'
import { sumNumbers } from '../../api/numbers.ts'
import type { File } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import { assertFormat, createNoColumnsError, FormatError, withErrorContext } from '../../table/format-error.ts'
import { parseRangeIndex, type RangeIndex } from '../../table/range-index.ts'
import { MAX_SPLIT_COUNT } from '../../table/row-id.ts'
import type { SplitRowRange } from '../../table/row-ranges.ts'
import { resolveColumnNames } from '../../table/schema.ts'
import type { Table } from '../../table/table.ts'
import { readRecordBatch } from './arrays.ts'
import type { BufferLoader } from './buffers.ts'
import {
  DictionaryBatchIndex,
  type DictionaryBatchInfo,
  type DictionaryVersions,
  listDictionaries,
} from './dictionaries.ts'
import { type ArrowStorage, readArrowColumns } from './fields.ts'
import { getDictionaryHeader, type IpcMessage, readIpcContents } from './messages.ts'
import { getCustomMetadata } from './metadata.ts'
import { type BatchSplitPlan, DEFAULT_COLUMN_BYTES, planBatchSplits, planDictionary } from './splits.ts'

/** The record batch's metadata is not retained: it is read again with the rows. */
export interface ArrowSplit extends SplitRowRange {
  /** The file offset of the record batch message. */
  readonly offset: number
  readonly dictionaryVersions: DictionaryVersions
  /** The fraction of the batch's rows in one split, if its compressed buffers are streamed. */
  readonly splitFraction?: number
}

export interface ArrowSource {
  readonly format: 'arrow'
  readonly file: File
  readonly storages: readonly ArrowStorage[]
  readonly dictionaryBatches: readonly DictionaryBatchInfo[]
  readonly splits: readonly ArrowSplit[]
  readonly dictionaryCacheBytes: number
  /** The values of the column after the stored columns, if `applyRangeIndexes` added one. */
  readonly rangeIndex?: RangeIndex
}

/** Collects the splits, dictionaries and memory estimate of a file in one pass over its message metadata. */
class MessageScanner {
  readonly dictionaries = new DictionaryBatchIndex()
  readonly splits: ArrowSplit[] = []
  rowCount = 0
  dictionaryCacheBytes = 0
  /** The cache bytes of each dictionary's current batches, by its id. */
  private readonly cacheBytesById = new Map<bigint, number>()
  private readonly entryStorageById: ReadonlyMap<bigint, ArrowStorage>
  private readonly maxBytes = { split: 0, dictionary: 0 }

  constructor(
    private readonly loader: BufferLoader,
    private readonly storages: readonly ArrowStorage[],
    private readonly fixedSplitRowCount?: number,
  ) {
    this.entryStorageById = new Map(listDictionaries(storages))
  }

  get extraBytes(): number {
    return (
      Math.max(this.maxBytes.split + this.maxBytes.dictionary - DEFAULT_COLUMN_BYTES, 0) + this.dictionaryCacheBytes
    )
  }

  addMessage(message: IpcMessage): void {
    const { loader, maxBytes, cacheBytesById } = this
    const dictionary = getDictionaryHeader(message)
    const entryStorage = dictionary && this.entryStorageById.get(dictionary.id())
    assertFormat(!dictionary || entryStorage !== undefined, 'no field has the id of a dictionary batch')
    const batch = readRecordBatch(message, entryStorage ? [entryStorage] : this.storages)
    if (entryStorage) {
      this.dictionaries.addBatch(dictionary, message.offset, batch.rowCount, entryStorage)
      if (!dictionary.isDelta()) cacheBytesById.delete(dictionary.id())
      const usedBytes = sumNumbers([...cacheBytesById.values()])
      const { cacheBytes, arenaBytes } = planDictionary(loader.file, batch, usedBytes)
      if (cacheBytes > 0) cacheBytesById.set(dictionary.id(), (cacheBytesById.get(dictionary.id()) ?? 0) + cacheBytes)
      this.dictionaryCacheBytes = Math.max(this.dictionaryCacheBytes, usedBytes + cacheBytes)
      maxBytes.dictionary = Math.max(maxBytes.dictionary, arenaBytes)
    } else if (batch.rowCount > 0) {
      const plan = planBatchSplits(loader, batch, this.fixedSplitRowCount)
      this.addSplits(message.offset, batch.rowCount, plan)
      maxBytes.split = Math.max(maxBytes.split, plan.splitBytes)
    }
  }

  private addSplits(offset: number, rowCount: number, { splitRowCount, isStreamed }: BatchSplitPlan): void {
    if (this.splits.length + rowCount / splitRowCount > MAX_SPLIT_COUNT) {
      const cause = `there are more record batches, or splits of them, than the limit of ${formatInteger(MAX_SPLIT_COUNT)}`
      throw new FormatError(cause, 'write the file again in larger record batches')
    }
    const splitFraction = isStreamed ? splitRowCount / rowCount : undefined
    const batchFields = {
      offset,
      dictionaryVersions: this.dictionaries.versions,
      precedingRowCount: this.rowCount,
      splitFraction,
    }
    for (let startRow = 0; startRow < rowCount; startRow += splitRowCount)
      this.splits.push({ ...batchFields, startRow, endRow: Math.min(startRow + splitRowCount, rowCount) })
    this.rowCount += rowCount
  }
}

function readTableMetadata(arena: Arena, file: File, fixedSplitRowCount?: number): Table<ArrowSource> {
  const { schema, messages } = readIpcContents(file)
  const columns = readArrowColumns(file.name, schema)
  if (columns.length === 0) throw createNoColumnsError()
  const storedNames = columns.map(({ name }) => name)
  const names = resolveColumnNames(file.name, storedNames)
  const storages = columns.map(({ storage }) => storage)
  const scanner = new MessageScanner({ arena, file }, storages, fixedSplitRowCount)
  for (const message of messages) scanner.addMessage(message)
  const { splits, dictionaries, dictionaryCacheBytes } = scanner
  const rangeIndex = parseRangeIndex((key) => getCustomMetadata(schema, key))
  return {
    name: file.name,
    columns: columns.map(({ type, nullable }, index) => ({ name: names[index], type, nullable })),
    notes: [],
    notices: [],
    splitCount: splits.length,
    estimatedRowCount: scanner.rowCount,
    hasRandomAccess: false,
    extraBytes: scanner.extraBytes,
    source: {
      format: 'arrow',
      file,
      storages,
      dictionaryBatches: dictionaries.batches,
      splits,
      dictionaryCacheBytes,
      rangeIndex,
    },
  }
}

export function openArrow(arena: Arena, file: File, fixedSplitRowCount?: number): Table<ArrowSource> {
  return withErrorContext(file.name, undefined, () => readTableMetadata(arena, file, fixedSplitRowCount))
}
