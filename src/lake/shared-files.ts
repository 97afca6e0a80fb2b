// A data file may be skipped only if both sides read the same rows and values from it. These are the conditions on the
// schemas, the file's metadata and its deletes.

import { isDeepStrictEqual } from 'node:util'
import type { Sides } from '../api/sides.ts'
import { type ColumnType, isExactNumeric, isNested } from '../table/schema.ts'
import type { LakeField } from './scan/field.ts'
import type { DataFile } from './table.ts'

/** Type widening preserves equality, since numbers are compared by value. */
function isValuePreserving(left: ColumnType, right: ColumnType): boolean {
  if (left.kind === 'float' || isNested(left)) return left.kind === right.kind
  return (isExactNumeric(left) && isExactNumeric(right)) || isDeepStrictEqual(left, right)
}

/** Decimal literals are unscaled, so they are comparable only at the same scale. */
function getScale({ type }: LakeField): number {
  return type.kind === 'decimal' ? type.scale : 0
}

/** Whether both fields read equal values from any one data file. */
export function haveCompatibleTypes({ left, right }: Sides<LakeField>): boolean {
  const getResolutionKey = (field: LakeField): unknown[] => [
    field.id,
    field.fieldId,
    field.storedNames,
    field.initialDefault,
    field.initialDefault === undefined || getScale(field),
  ]
  if (!isDeepStrictEqual(getResolutionKey(left), getResolutionKey(right)) || !isValuePreserving(left.type, right.type))
    return false
  const [leftChildren, rightChildren] = [left.children ?? [], right.children ?? []]
  return (
    leftChildren.length === rightChildren.length &&
    leftChildren.every((leftChild) =>
      rightChildren.some(
        (rightChild) =>
          rightChild.name === leftChild.name && haveCompatibleTypes({ left: leftChild, right: rightChild }),
      ),
    )
  )
}

function getLeafPairs(pair: Sides<LakeField>): Sides<LakeField>[] {
  const findRightChild = (left: LakeField): LakeField =>
    pair.right.children?.find(({ id }) => id === left.id) as LakeField
  return pair.left.children?.flatMap((left) => getLeafPairs({ left, right: findRightChild(left) })) ?? [pair]
}

/** One location names two objects if the sides have different endpoints. */
function isSameObject({ left, right }: Sides<DataFile>): boolean {
  const getObjectId = ({ io, location }: DataFile): string => io.fileSystem.storage.getObjectId(location)
  return left.io === right.io || getObjectId(left) === getObjectId(right)
}

/** Returns the files that both sides read identically, apart from deletes. `comparedFields` must be compatible. */
export function findSharedDataFiles(
  files: Sides<readonly DataFile[]>,
  comparedFields: readonly Sides<LakeField>[],
): Sides<DataFile>[] {
  const leafPairsById = new Map(comparedFields.flatMap(getLeafPairs).map((pair) => [pair.left.id, pair]))
  const hasEqualPartitionValue = (id: string, { left, right }: Sides<DataFile>): boolean => {
    const pair = leafPairsById.get(id)
    return (
      !pair ||
      (getScale(pair.left) === getScale(pair.right) &&
        isDeepStrictEqual(left.partition.get(id), right.partition.get(id)))
    )
  }
  const leftFilesByLocation = new Map(files.left.map((file) => [file.location, file]))
  return files.right.flatMap((right) => {
    const left = leftFilesByLocation.get(right.location)
    if (!left || !isSameObject({ left, right }) || left.size !== right.size || left.rowCount !== right.rowCount)
      return []
    return [...left.partition.keys(), ...right.partition.keys()].every((id) =>
      hasEqualPartitionValue(id, { left, right }),
    )
      ? { left, right }
      : []
  })
}

export function haveSameDeletes({ left, right }: Sides<DataFile>): boolean {
  const [leftDeletes, rightDeletes] = [left.getDeletes(), right.getDeletes()]
  const leftIds = new Set(leftDeletes.map(({ uniqueId }) => uniqueId))
  return leftDeletes.length === rightDeletes.length && rightDeletes.every(({ uniqueId }) => leftIds.has(uniqueId))
}
