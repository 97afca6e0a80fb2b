// The rows of equality deletes become a key set, each with the latest sequence number that deletes it. They are hashed
// as any key is, so NULL matches NULL, and an int matches the long that it was promoted to.

import { sumNumbers } from '../../api/numbers.ts'
import { createCellRule } from '../../plan/cell-rule.ts'
import { RowHasher } from '../../plan/hash/row-hasher.ts'
import { INITIAL_SEEDS, type Plan } from '../../plan/plan.ts'
import type { Job } from '../../runtime/job.ts'
import { applyProjection, readBatches, readParquetFooter } from '../parquet.ts'
import { type DeletionBitmap, setBit, updateDeletionBitmap } from '../scan/deletion-bitmap.ts'
import type { LakeField } from '../scan/field.ts'
import type { DataFile, EqualityDeleteFile } from '../table.ts'
import type { LakeContext } from './context.ts'
import { appendKeys, loadKeySets, type ProbeParams, probeFile } from './key-set.ts'

/** Delete files that have the same equality fields, and the data files that any of them applies to. */
interface DeleteGroup {
  readonly deletes: Set<EqualityDeleteFile>
  readonly files: Set<DataFile>
}

interface DeleteTarget {
  readonly bitmap: DeletionBitmap
  readonly sequenceNumber: number
}

/** Marks each row whose key's value exceeds its file's sequence number. */
export const applyEqualityDeletesJob: Job<ProbeParams & { readonly targets: readonly DeleteTarget[] }> = {
  name: 'applyEqualityDeletes',
  countTasks: ({ files }) => files.length,
  runTasks(context, params, fileIndices) {
    for (const fileIndex of fileIndices) {
      const { bitmap, sequenceNumber } = params.targets[fileIndex]
      updateDeletionBitmap(bitmap, (bits) =>
        probeFile(context, params, fileIndex, (row, value) => value > sequenceNumber && setBit(bits, row)),
      )
    }
  },
  mergeResults: () => {},
}

function groupDeletes(files: readonly DataFile[]): Iterable<DeleteGroup> {
  const groups = new Map<string, DeleteGroup>()
  for (const file of files) {
    for (const deletes of file.getDeletes().filter((entry) => entry.kind === 'equality')) {
      const group = groups.getOrInsertComputed(deletes.scope, () => ({ deletes: new Set(), files: new Set() }))
      group.deletes.add(deletes)
      group.files.add(file)
    }
  }
  return groups.values()
}

function createKeyPlan(fields: readonly LakeField[]): Plan {
  const getLeaf = (field: LakeField): LakeField => (field.children ? getLeaf(field.children[0]) : field)
  const columns = fields.map(getLeaf).map(({ id, type }, index) => {
    const rule = { ...createCellRule(type, type), index }
    return { name: id, role: 'key' as const, left: rule, right: rule }
  })
  return { columns, conditions: [], seeds: INITIAL_SEEDS }
}

/** All `dataFiles` must belong to one snapshot. */
export async function applyEqualityDeletes(
  context: LakeContext,
  dataFiles: readonly DataFile[],
  getBitmap: (file: DataFile) => Promise<DeletionBitmap>,
): Promise<void> {
  const { run } = context
  const { arena } = run
  for (const group of groupDeletes(dataFiles)) {
    const [[{ fields }], [{ io }]] = [group.deletes, group.files]
    const [plan, projection] = [createKeyPlan(fields), { fields, isFlattened: true }]
    const hasher = new RowHasher(arena, plan, 'right')
    const list = context.createKeyList()
    const readKeys = async (deletes: EqualityDeleteFile): Promise<void> =>
      readBatches(io, applyProjection(await readParquetFooter(io, deletes), projection, deletes.partition), (batch) =>
        arena.withScope(() => appendKeys(arena, list, hasher.hashKeys(batch), batch.rowCount, deletes.sequenceNumber)),
      )
    await Promise.all(Array.from(group.deletes, readKeys))
    const targets = await Promise.all(
      Array.from(group.files, async (file) => ({ bitmap: await getBitmap(file), sequenceNumber: file.sequenceNumber })),
    )
    run.startWorkersIfNeeded({ cellCount: sumNumbers(targets.map(({ bitmap }) => bitmap.rowCount * fields.length)) })
    const files = await Promise.all(
      Array.from(group.files, (file, index) => context.openFile(file, projection, targets[index].bitmap)),
    )
    await context.downloadColumns(files)
    for (const set of loadKeySets(run, list))
      await run.workers.runJob(applyEqualityDeletesJob, { set, plan, files, targets })
  }
}
