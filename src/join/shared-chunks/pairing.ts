// Pairs the row groups of the two sides that may have the same keys in the same order. It reads only metadata: sizes
// can rule a pair out, and the bytes decide later.

import { mapSides, type Sides } from '../../api/sides.ts'
import type { Plan } from '../../plan/plan.ts'
import type { Job } from '../../runtime/job.ts'
import { getReader } from '../../table/table.ts'

/** The index of each row group's first split. */
export interface RowGroupPair extends Sides<number> {
  readonly splitCount: number
}

/** Hashes of a row group's row count, its split size, and the chunk sizes of its key or of all its columns. */
interface SizeSignature {
  readonly splitIndex: number
  readonly splitCount: number
  readonly keyHash: number
  readonly fullHash: number
}

interface PairingParams {
  readonly plan: Plan
  readonly splitCounts: Sides<number>
}

function addToHash(hash: number, value: number): number {
  return Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) ^ value
}

/** Pairs equal values of `hashName` in order of occurrence, and returns the signatures that remain. */
function pairByHash(
  signatures: Sides<readonly SizeSignature[]>,
  hashName: 'keyHash' | 'fullHash',
  pairs: RowGroupPair[],
): Sides<SizeSignature[]> {
  const rightByHash = Map.groupBy(signatures.right.toReversed(), (signature) => signature[hashName])
  const left = signatures.left.filter((signature) => {
    const match = rightByHash.get(signature[hashName])?.pop()
    if (match) pairs.push({ left: signature.splitIndex, right: match.splitIndex, splitCount: signature.splitCount })
    return !match
  })
  return { left, right: [...rightByHash.values()].flat().sort(compareSplitIndices) }
}

function compareSplitIndices(a: SizeSignature, b: SizeSignature): number {
  return a.splitIndex - b.splitIndex
}

export const pairRowGroupsJob: Job<PairingParams, Sides<SizeSignature[]>, RowGroupPair[]> = {
  name: 'pairRowGroups',
  countTasks: ({ splitCounts }) => splitCounts.left + splitCounts.right,
  runTasks(context, { plan, splitCounts }, taskIndices) {
    const signatures = mapSides((): SizeSignature[] => [])
    for (const taskIndex of taskIndices) {
      const side = taskIndex < splitCounts.left ? 'left' : 'right'
      const splitIndex = side === 'left' ? taskIndex : taskIndex - splitCounts.left
      const rowGroup = getReader(context, side).describeRowGroup?.(splitIndex)
      if (!rowGroup) continue
      let keyHash = addToHash(rowGroup.rowCount, rowGroup.splitRowCount)
      let fullHash = keyHash
      for (const column of plan.columns) {
        const byteCount = rowGroup.getColumnBytes(column[side].index)
        fullHash = addToHash(fullHash, byteCount)
        if (column.role === 'key') keyHash = addToHash(keyHash, byteCount)
      }
      signatures[side].push({
        splitIndex,
        splitCount: Math.ceil(rowGroup.rowCount / rowGroup.splitRowCount),
        keyHash,
        fullHash,
      })
    }
    return signatures
  },
  mergeResults(partials) {
    const signatures = mapSides((side) => partials.flatMap((partial) => partial[side]).sort(compareSplitIndices))
    const pairs: RowGroupPair[] = []
    // Key chunks often have equal sizes, so an inserted file would shift every pair if they alone were used.
    pairByHash(pairByHash(signatures, 'fullHash', pairs), 'keyHash', pairs)
    return pairs.sort((a, b) => a.left - b.left)
  },
}
