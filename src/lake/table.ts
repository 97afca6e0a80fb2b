// The model that Iceberg and Delta share. Their metadata determines the live files and rows of each commit. The code
// that interprets it receives its I/O as a `LakeIo`, and reads no data file.

import type { Commit, SnapshotId } from '../api/results.ts'
import type { FileSystem } from '../io/file-system.ts'
import type { Arena } from '../kernel/arena.ts'
import type { KeyBounds } from '../table/key-bounds.ts'
import type { SnapshotReference } from './reference.ts'
import type { LakeField, PartitionValues } from './scan/field.ts'

export interface LakeIo {
  readonly fileSystem: FileSystem
  readonly arena: Arena
}

/** A Roaring bitmap of a data file's deleted positions, stored in a file or inline. */
export interface DeletionVector {
  readonly kind: 'vector'
  /** Equal for two deletes only if they delete the same rows. */
  readonly uniqueId: string
  readonly storage: { readonly location: string; readonly offset: number; readonly byteCount: number } | Buffer
  readonly cardinality: number
}

interface DeleteFile {
  readonly uniqueId: string
  readonly location: string
  readonly size: number
}

/** Identifies rows by data file path and position. */
export interface PositionDeleteFile extends DeleteFile {
  readonly kind: 'positions'
  /** Throws if `path`, which a row of this file names, is a data file of another partition. */
  validateTarget(path: string): void
}

/** Identifies rows by the values of `fields`, in the data files of `scope` with a lower sequence number. */
export interface EqualityDeleteFile extends DeleteFile {
  readonly kind: 'equality'
  /** Each is a chain of single-child structs that ends in a leaf. */
  readonly fields: readonly LakeField[]
  readonly partition: PartitionValues
  /** Equal for all delete files that have the same `fields` and apply to the same partitions. */
  readonly scope: string
  readonly sequenceNumber: number
}

export type RowDelete = DeletionVector | PositionDeleteFile | EqualityDeleteFile

export interface DataFile {
  /** Reaches the file and its deletes. */
  readonly io: LakeIo
  readonly location: string
  readonly size: number
  /** Includes deleted rows. Optional in Delta. */
  readonly rowCount?: number
  readonly partition: PartitionValues
  /** One for each of the `keyFields` of `listDataFiles`. */
  readonly bounds: readonly (KeyBounds | undefined)[]
  readonly sequenceNumber: number
  /** Computed on each call, since storing the lists could take O(data files × delete files) memory. */
  getDeletes(): readonly RowDelete[]
  /** The path that position deletes use, without scheme and host, which some writers include inconsistently. */
  readonly path?: string
}

export interface LakeSnapshot {
  /** Undefined before the first commit. */
  readonly commit?: SnapshotId
  readonly lineage: string
  readonly fields: readonly LakeField[]
  /** The column names of the table's identifier fields. */
  readonly key?: readonly string[]
  readonly notes: readonly string[]
  /** Returns about how many bytes of data files the snapshot's own commit added, without listing the others. */
  estimateAddedBytes(): Promise<number>
  listDataFiles(keyFields: readonly LakeField[]): Promise<DataFile[]>
}

export interface LakeTable {
  /** The format's term for a snapshot. */
  readonly snapshotTerm: 'snapshot' | 'version'
  readonly notices: readonly string[]
  /** Throws if `reference` depends on the current metadata file, and only a catalog can identify that file. */
  validateReference?(reference: SnapshotReference): void
  /** `inputName` is used in error messages. */
  loadSnapshot(reference: SnapshotReference, inputName: string): Promise<LakeSnapshot>
  /** Newest first. */
  readHistory(): Promise<Commit[]>
}
