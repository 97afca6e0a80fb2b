// Converts an `add` action to a data file.

import { REBASE_END_SECOND } from '../../kernel/assembly/constants.ts'
import { formatUuid } from '../../kernel/bytes.ts'
import {
  createBounds,
  createConstantBounds,
  getBytesSortKey,
  type KeyBounds,
  type SortKey,
} from '../../table/key-bounds.ts'
import { parseInstant, parseLiteral } from '../../table/literal-text.ts'
import { isAbsoluteLocation, normalizeLocation, resolveExternalPath } from '../locations.ts'
import { assertMetadata } from '../metadata-errors.ts'
import type { LakeField, PartitionValues } from '../scan/field.ts'
import type { DataFile, DeletionVector, LakeIo } from '../table.ts'
import type { DeletionVectorDescriptor, DeltaFileStatistics, FileAction } from './actions.ts'

const Z85_ALPHABET = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#'
const ENCODED_UUID_LENGTH = 20
/** The first deletion vector in a file follows the version byte. */
const DEFAULT_VECTOR_OFFSET = 1

/** Decodes the URI `path`, which is absolute or relative to `directory`, so that equivalent URIs compare equal. */
export function normalizeLogPath(directory: string, path: string): string {
  return isAbsoluteLocation(path) ? normalizeLocation(decodeURIComponent(path)) : directory + decodeURIComponent(path)
}

/** Like `normalizeLogPath`, but throws if the table may not reference `path`. Required before a file is read. */
export function resolveLogPath(directory: string, path: string): string {
  return isAbsoluteLocation(path)
    ? resolveExternalPath(directory, decodeURIComponent(path))
    : normalizeLogPath(directory, path)
}

export function decodeZ85(text: string): Buffer {
  assertMetadata(
    text.length % 5 === 0 && [...text].every((digit) => Z85_ALPHABET.includes(digit)),
    'a deletion vector is not valid Z85',
  )
  const bytes = Buffer.alloc((text.length / 5) * 4)
  for (let offset = 0; offset < text.length; offset += 5) {
    const word = [...text.slice(offset, offset + 5)].reduce(
      (sum, digit) => sum * Z85_ALPHABET.length + Z85_ALPHABET.indexOf(digit),
      0,
    )
    assertMetadata(word < 2 ** 32, 'a deletion vector is not valid Z85')
    bytes.writeUInt32BE(word, (offset / 5) * 4)
  }
  return bytes
}

function getDeletionVectorPath(root: string, text: string): string {
  const uuid = formatUuid(decodeZ85(text.slice(-ENCODED_UUID_LENGTH)))
  const prefix = text.slice(0, -ENCODED_UUID_LENGTH)
  return `${root}${prefix && `${prefix}/`}deletion_vector_${uuid}.bin`
}

function parseDeletionVector(root: string, descriptor: DeletionVectorDescriptor): DeletionVector {
  const { storageType, pathOrInlineDv: text, offset, sizeInBytes: byteCount, cardinality } = descriptor
  if (storageType === 'i')
    return { kind: 'vector', uniqueId: text, storage: decodeZ85(text).subarray(0, byteCount), cardinality }
  assertMetadata(storageType === 'u' || storageType === 'p', 'the storageType of a deletion vector is not i, u or p')
  const location = storageType === 'u' ? getDeletionVectorPath(root, text) : resolveLogPath(root, text)
  const storage = { location, offset: offset ?? DEFAULT_VECTOR_OFFSET, byteCount }
  return { kind: 'vector', uniqueId: JSON.stringify(storage), storage, cardinality }
}

/** Statistics are optional, so invalid JSON is treated as no statistics. */
export function parseStatistics({ stats, stats_parsed }: FileAction): DeltaFileStatistics {
  try {
    return JSON.parse(stats || 'null') ?? stats_parsed ?? {}
  } catch {
    return {}
  }
}

/** Writers truncate times to milliseconds and strings to a prefix, so the bound is widened in `roundingDirection`. */
function getBoundSortKey({ type }: LakeField, value: unknown, roundingDirection: -1 | 1): SortKey | undefined {
  if (type.kind === 'integer' || type.kind === 'decimal') {
    return typeof value === 'number'
      ? value + roundingDirection * (type.kind === 'decimal' ? Math.abs(value) * 1e-15 : 0)
      : undefined
  }
  if (typeof value !== 'string') return undefined
  if (type.kind === 'date' || type.kind === 'timestamp') {
    const nanos = parseInstant(value)
    // A bound before 1900 may have been copied from a Parquet footer without rebasing.
    return nanos === undefined || nanos < REBASE_END_SECOND * 1e9
      ? undefined
      : Number(nanos / 1_000_000n) + roundingDirection
  }
  if (type.kind !== 'string' || type.form !== 'string') return undefined
  // A writer may end a truncated upper bound with a high character that is not the maximum.
  const prefix = getBytesSortKey(type, Buffer.from(value.replace(/[\x7f\ufffd\u{10ffff}\p{Surrogate}]+$/u, '')))
  return roundingDirection > 0 ? `${prefix}\xff` : prefix
}

function getKeyBounds({ minValues, maxValues }: DeltaFileStatistics, keyField: LakeField): KeyBounds | undefined {
  return createBounds(
    getBoundSortKey(keyField, minValues?.[keyField.id], -1),
    getBoundSortKey(keyField, maxValues?.[keyField.id], 1),
  )
}

/** The empty string is NULL, for every type. */
function parsePartitionValues(fields: readonly LakeField[], values: FileAction['partitionValues']): PartitionValues {
  const valuesByLowercaseName = new Map(Object.entries(values ?? {}).map(([name, text]) => [name.toLowerCase(), text]))
  return new Map(
    fields.map(({ id, type }) => {
      const text = valuesByLowercaseName.get(id.toLowerCase())
      return [id, text ? parseLiteral(type, text) : null]
    }),
  )
}

// A closure created in the scope of a file's statistics would retain them.
const createDeletesGetter = (vector: DeletionVector) => (): DeletionVector[] => [vector]
const getNoDeletes = (): DeletionVector[] => []

export function createDataFileParser(
  io: LakeIo,
  root: string,
  partitionFields: readonly LakeField[],
  keyFields: readonly LakeField[],
): (add: FileAction) => DataFile {
  const partitionCache = new Map<string, PartitionValues>()
  return (add) => {
    const cacheKey = JSON.stringify(add.partitionValues)
    const partition = partitionCache.get(cacheKey) ?? parsePartitionValues(partitionFields, add.partitionValues)
    partitionCache.set(cacheKey, partition)
    const stats = parseStatistics(add)
    return {
      io,
      location: resolveLogPath(root, add.path),
      size: add.size,
      rowCount: stats.numRecords ?? undefined,
      partition,
      bounds: keyFields.map((keyField) =>
        partition.has(keyField.id)
          ? createConstantBounds(keyField.type, partition.get(keyField.id) ?? null)
          : getKeyBounds(stats, keyField),
      ),
      sequenceNumber: 0,
      getDeletes: add.deletionVector
        ? createDeletesGetter(parseDeletionVector(root, add.deletionVector))
        : getNoDeletes,
    }
  }
}
