// Scan planning: matches the delete files of a snapshot to the data files that they apply to.
import { markPath } from '../../api/redaction.ts'
import { redactUrl } from '../../io/remote/url.ts'
import { createConstantBounds } from '../../table/key-bounds.ts'
import { stripSchemeAndHost } from '../locations.ts'
import { assertMetadata, withMetadataErrorContext } from '../metadata-errors.ts'
import type { LakeField, PartitionValues } from '../scan/field.ts'
import type { DataFile, LakeIo, PositionDeleteFile, RowDelete } from '../table.ts'
import type { ManifestEntry } from './manifests.ts'
import { getIdentityPartitionValues, getPartitionKey, indexFieldsById, isUnpartitioned } from './partitions.ts'
import type { IcebergSchemas } from './schema.ts'

const GLOBAL_SCOPE = 'global'

interface IndexedDelete {
  readonly sequenceNumber: number
  readonly delete: RowDelete
}

/** A snapshot's delete files, keyed by the partition or the referenced data file that each applies to. */
class DeleteIndex {
  private readonly deletesByTarget = new Map<string, IndexedDelete[]>()

  addDelete(target: string, sequenceNumber: number, rowDelete: RowDelete): void {
    const deletes = this.deletesByTarget.get(target) ?? []
    deletes.push({ sequenceNumber, delete: rowDelete })
    this.deletesByTarget.set(target, deletes)
  }

  findDeletes({ path, sequenceNumber }: ManifestEntry, scope: string): RowDelete[] {
    const deletes = [scope + stripSchemeAndHost(path), scope, GLOBAL_SCOPE]
      .flatMap((target) => this.deletesByTarget.get(target) ?? [])
      // An equality delete does not apply to the rows of its own commit, such as the new row of an upsert.
      .filter((indexedDelete) =>
        indexedDelete.delete.kind === 'equality'
          ? sequenceNumber < indexedDelete.sequenceNumber
          : sequenceNumber <= indexedDelete.sequenceNumber,
      )
      .map((indexedDelete) => indexedDelete.delete)
    // A deletion vector supersedes all position delete files for its data file.
    return deletes.some(({ kind }) => kind === 'vector') ? deletes.filter(({ kind }) => kind !== 'positions') : deletes
  }
}

/** A position delete applies only within its partition, so one that references a file in another is invalid. */
class PartitionValidator {
  private readonly dataFilesByPath = new Map<string, { readonly scope: string; readonly sequenceNumber: number }>()
  private readonly minSequenceNumberByScope = new Map<string, number>()
  private minSequenceNumber = Number.POSITIVE_INFINITY

  addDataFile({ path, sequenceNumber }: ManifestEntry, scope: string): void {
    this.dataFilesByPath.set(stripSchemeAndHost(path), { scope, sequenceNumber })
    this.minSequenceNumberByScope.set(
      scope,
      Math.min(sequenceNumber, this.minSequenceNumberByScope.get(scope) ?? sequenceNumber),
    )
    this.minSequenceNumber = Math.min(sequenceNumber, this.minSequenceNumber)
  }

  /** Throws if `path` is a live data file outside `scope`, and is not newer than `deleteEntry`. */
  validateTarget(deleteEntry: ManifestEntry, scope: string, path: string): void {
    const target = this.dataFilesByPath.get(stripSchemeAndHost(path))
    if (!target || target.scope === scope || target.sequenceNumber > deleteEntry.sequenceNumber) return
    withMetadataErrorContext(deleteEntry.location, () =>
      assertMetadata(false, `a position delete names ${markPath(redactUrl(path))}, which is in another partition`),
    )
  }

  /** Whether all data files that are old enough for `deleteEntry` are outside `scope`, and there is at least one. */
  hasOnlyOutOfScopeTargets({ sequenceNumber }: ManifestEntry, scope: string): boolean {
    return (
      this.minSequenceNumber <= sequenceNumber &&
      sequenceNumber < (this.minSequenceNumberByScope.get(scope) ?? Number.POSITIVE_INFINITY)
    )
  }
}

export interface SnapshotFiles {
  readonly files: DataFile[]
  /** Position delete files that apply to no data file, and so must be read separately to validate their targets. */
  readonly unmatchedDeletes: PositionDeleteFile[]
}

export function planDataFiles(
  io: LakeIo,
  entries: readonly ManifestEntry[],
  schemas: IcebergSchemas,
  fields: readonly LakeField[],
  keyFields: readonly LakeField[],
): SnapshotFiles {
  const [prunedFields, partitions] = [new Map<string, LakeField>(), new Map<string, PartitionValues>()]
  const getPrunedField = (id: string): LakeField =>
    prunedFields.getOrInsertComputed(id, () => schemas.getPrunedField(id))
  const equalityFields = [...new Set(entries.flatMap(({ equalityIds }) => equalityIds))].map(getPrunedField)
  const fieldsById = new Map([...indexFieldsById(equalityFields), ...indexFieldsById(fields)])
  const isDecimal = (id?: string): boolean =>
    id !== undefined && indexFieldsById([getPrunedField(id)]).get(id)?.type.kind === 'decimal'
  const deleteIndex = new DeleteIndex()
  const [files, seenFiles] = [[] as DataFile[], new Set<string>()]
  const assertUnique = (description: string, path: string): void => {
    if (seenFiles.has(description + path))
      throw new Error(`a snapshot has ${description} ${markPath(redactUrl(path))} twice`)
    seenFiles.add(description + path)
  }
  const validator = new PartitionValidator()
  const unmatchedDeletes: PositionDeleteFile[] = []
  const { dataEntries = [], deleteEntries = [] } = Object.groupBy(entries, ({ content }) =>
    content === 'data' ? 'dataEntries' : 'deleteEntries',
  )
  for (const entry of [...dataEntries, ...deleteEntries]) {
    const {
      content,
      location,
      size,
      rowCount,
      sequenceNumber,
      spec,
      partitionTuple,
      referencedDataFile,
      deletionVector,
      equalityIds,
    } = entry
    const scope = getPartitionKey(spec, partitionTuple, isDecimal)
    const partition = partitions.getOrInsertComputed(scope, () =>
      getIdentityPartitionValues(spec, partitionTuple, fieldsById),
    )
    if (referencedDataFile && content !== 'equality') validator.validateTarget(entry, scope, referencedDataFile)
    if (content === 'data') {
      if (deleteEntries.length > 0) validator.addDataFile(entry, scope)
      assertUnique('the data file', location)
      const bounds = keyFields.map(
        ({ id, type }, keyIndex) => entry.bounds[keyIndex] ?? createConstantBounds(type, partition.get(id) ?? null),
      )
      const getDeletes = (): RowDelete[] => deleteIndex.findDeletes(entry, scope)
      files.push({
        io,
        location,
        size,
        rowCount,
        partition,
        bounds,
        sequenceNumber,
        getDeletes,
        path: stripSchemeAndHost(entry.path),
      })
    } else if (content === 'equality') {
      assertMetadata(equalityIds.length > 0, 'an equality delete has no fields')
      const target = isUnpartitioned(spec) ? GLOBAL_SCOPE : scope
      const fieldIds = equalityIds.toSorted()
      const fields = fieldIds.map(getPrunedField)
      deleteIndex.addDelete(target, sequenceNumber, {
        kind: content,
        uniqueId: location,
        location,
        size,
        fields,
        partition,
        scope: target + fieldIds,
        sequenceNumber,
      })
    } else if (deletionVector) {
      assertUnique('a deletion vector for', referencedDataFile as string)
      const rowDelete = {
        kind: 'vector',
        uniqueId: JSON.stringify(deletionVector),
        storage: deletionVector,
        cardinality: rowCount,
      } as const
      deleteIndex.addDelete(scope + stripSchemeAndHost(referencedDataFile as string), sequenceNumber, rowDelete)
    } else {
      const validateTarget = (path: string): void => validator.validateTarget(entry, scope, path)
      const rowDelete = { kind: 'positions', uniqueId: location, location, size, validateTarget } as const
      deleteIndex.addDelete(scope + stripSchemeAndHost(referencedDataFile ?? ''), sequenceNumber, rowDelete)
      if (!referencedDataFile && validator.hasOnlyOutOfScopeTargets(entry, scope)) unmatchedDeletes.push(rowDelete)
    }
  }
  return { files, unmatchedDeletes }
}
