// The inputs that are lake tables. Their schemas are read on opening, and their data files only if rows are needed.

import { isDeepStrictEqual } from 'node:util'
import { formatCount, quoteString } from '../../api/format.ts'
import { compareAscending, sumNumbers } from '../../api/numbers.ts'
import { markPath } from '../../api/redaction.ts'
import type { SnapshotId } from '../../api/results.ts'
import { mapSides, SIDES, type Side, type Sides } from '../../api/sides.ts'
import type { Dataset } from '../../formats/dataset/dataset.ts'
import type { Input } from '../../io/input.ts'
import type { QuerySettings } from '../../join/context.ts'
import { type ColumnPair, haveSameLineage } from '../../plan/column-matching.ts'
import { ColumnSelector } from '../../plan/column-selection.ts'
import type { RunContext } from '../../runtime/context.ts'
import type { Schema } from '../../table/schema.ts'
import type { LakeFileTable } from '../parquet.ts'
import { applyLeftFieldNames, type LakeField, toColumn } from '../scan/field.ts'
import { findSharedDataFiles, haveCompatibleTypes } from '../shared-files.ts'
import type { DataFile, LakeSnapshot } from '../table.ts'
import { LakeTableResolver, listTableNotices, type ResolvedLakeTable } from '../table-resolver.ts'
import { LakeContext } from './context.ts'
import { DeletedRows } from './deleted-rows.ts'
import { LakeFilter } from './filter.ts'
import { createSkippedData, type FileRows, type SkippedData, skipSharedFiles } from './skipping.ts'

const NO_PARTITION_VALUES = [] as const

interface OpenLakeTable extends ResolvedLakeTable {
  readonly snapshot: LakeSnapshot
}

function toSchema({ inputName, snapshot: { fields, notes, lineage } }: OpenLakeTable): Schema {
  return { name: inputName, columns: fields.map(toColumn), notes, lineage }
}

function listNotices(lake: OpenLakeTable): string[] {
  const {
    inputName,
    table,
    snapshot: { commit },
  } = lake
  const snapshotText = commit
    ? `${table.snapshotTerm} ${commit.id}${commit.time ? ` of ${commit.time}` : ''}`
    : 'no snapshot yet'
  return [...listTableNotices(lake), `${markPath(inputName)}: ${snapshotText}`]
}

function alignFieldNames(left: OpenLakeTable, right: OpenLakeTable): OpenLakeTable {
  if (!haveSameLineage({ left: left.snapshot, right: right.snapshot })) return right
  const notes = [...right.snapshot.notes]
  const fields = applyLeftFieldNames(left.snapshot.fields, right.snapshot.fields, notes)
  return { ...right, snapshot: { ...right.snapshot, fields, notes } }
}

export class LakeInputs {
  skipped: SkippedData = createSkippedData()
  /** The count of both sides' data files, once they are loaded. */
  dataFileCount = 0
  private readonly deletedRows: DeletedRows
  private readonly keyNotices: string[] = []

  private constructor(
    readonly context: LakeContext,
    private readonly sides: Partial<Sides<OpenLakeTable>>,
  ) {
    this.deletedRows = new DeletedRows(context)
  }

  static async open(run: RunContext, inputs: Partial<Sides<Input>>, assumeLatest?: boolean): Promise<LakeInputs> {
    const context = new LakeContext(run)
    const resolver = new LakeTableResolver(run.inputs, run.readerArena, assumeLatest)
    const openTable = async (side: Side): Promise<OpenLakeTable | undefined> => {
      const input = inputs[side]
      const resolvedTable = typeof input === 'string' ? await resolver.resolveTable(input, side) : undefined
      return (
        resolvedTable && {
          ...resolvedTable,
          snapshot: await resolvedTable.table.loadSnapshot(resolvedTable.reference, resolvedTable.inputName),
        }
      )
    }
    const [left, right] = await Promise.all(SIDES.map(openTable))
    return new LakeInputs(context, { left, right: left && right ? alignFieldNames(left, right) : right })
  }

  get snapshotIds(): Sides<SnapshotId | null> {
    return mapSides((side) => this.sides[side]?.snapshot.commit ?? null)
  }

  /** The directories of the tables. */
  get tablePaths(): string[] {
    return SIDES.flatMap((side) => this.sides[side]?.tableName ?? [])
  }

  get notices(): string[] {
    const { fileCount, rowCount } = this.skipped
    if (fileCount === 0) return this.keyNotices
    const shared = `${formatCount(fileCount, 'data file')} shared by both snapshots (${formatCount(rowCount, 'row')} per side)`
    return [...this.keyNotices, `${markPath(this.sides.left?.tableName ?? '')}: skipping ${shared}`]
  }

  /** Returns the side's schema as a dataset with no files, if the side is a lake table. */
  getEmptyDataset(side: Side): Dataset | undefined {
    const lake = this.sides[side]
    return lake && { name: lake.inputName, declaredSchema: toSchema(lake), files: [], notices: listNotices(lake) }
  }

  /** Returns `settings` with a table's identifier fields as the key, if it declares any. */
  applyDeclaredKey<Settings extends QuerySettings>(settings: Settings): Settings {
    const lake = SIDES.flatMap((side) => this.sides[side] ?? []).find(({ snapshot }) => snapshot.key?.length)
    const key = lake?.snapshot.key
    if (!key) return settings
    this.keyNotices.push(
      `no --key was given, so the key is ${key.map(quoteString).join(', ')}, as ${markPath(lake.tableName)} declares`,
    )
    return { ...settings, key }
  }

  /** Returns each lake side's dataset, with the files that must be read. */
  async loadDatasets(settings: QuerySettings, maySkip: boolean): Promise<Partial<Sides<Dataset>>> {
    const { shared, keys, filters } = this.selectFields(settings, maySkip)
    await this.startWorkersEarly()
    const [left, right] = await Promise.all(
      SIDES.map(async (side) => {
        const files = await this.sides[side]?.snapshot.listDataFiles([
          ...keys.map((key) => key[side]),
          ...filters[side].fields,
        ])
        this.dataFileCount += files?.length ?? 0
        return files?.filter((file) => filters[side].matchFile(file) !== 'none') ?? []
      }),
    )
    const isFullyMatched = (pair: Sides<DataFile>): boolean =>
      SIDES.every((side) => filters[side].matchFile(pair[side]) === 'all')
    const sharedFiles = shared ? findSharedDataFiles({ left, right }, shared).filter(isFullyMatched) : []
    const { rowsToRead, skipped } = await skipSharedFiles(this.context, this.deletedRows, { left, right }, sharedFiles)
    this.skipped = skipped
    const files = [...rowsToRead.left, ...rowsToRead.right]
    this.context.run.startWorkersIfNeeded({
      bytes: sumNumbers(files.map(({ file }) => file.size)),
      fileCount: files.length,
    })
    const openedFiles = await Promise.all(SIDES.map((side) => this.openFiles(side, rowsToRead[side])))
    return mapSides((side) => {
      const dataset = this.getEmptyDataset(side)
      return (
        dataset && {
          ...dataset,
          files: openedFiles[SIDES.indexOf(side)].map((table) => ({ table, partitionValues: NO_PARTITION_VALUES })),
        }
      )
    })
  }

  /** Opens `rows` under the schema of `side`. */
  async openFiles(side: Side, rows: readonly FileRows[]): Promise<LakeFileTable[]> {
    const projection = { fields: this.sides[side]?.snapshot.fields ?? [] }
    await this.deletedRows.resolveDeletes(rows.map(({ file }) => file))
    return Promise.all(
      rows.map(({ file, excludedRows }) =>
        this.context.openFile(file, projection, excludedRows ?? this.deletedRows.getBitmap(file)),
      ),
    )
  }

  /** The files of the later commit will be read, and workers can start while the main thread lists the others. */
  private async startWorkersEarly(): Promise<void> {
    const snapshots = SIDES.flatMap((side) => this.sides[side]?.snapshot ?? [])
    const [later, earlier] = snapshots.sort((a, b) => compareAscending(b.commit?.time ?? '', a.commit?.time ?? ''))
    if (later && later.commit?.id !== earlier?.commit?.id)
      this.context.run.startWorkersIfNeeded({ bytes: await later.estimateAddedBytes(), isEstimate: true })
  }

  /** `shared` lists the compared fields. It is absent if shared data files must not be skipped. */
  private selectFields(
    settings: QuerySettings,
    maySkip: boolean,
  ): { shared?: Sides<LakeField>[]; keys: Sides<LakeField>[]; filters: Sides<LakeFilter> } {
    const { left, right } = this.sides
    const { key, keyless, onDup, noSkip, comparison, by, explainAll } = settings
    const { arena } = this.context.run
    if (!left || !right || !maySkip) {
      return {
        keys: [],
        filters: mapSides((side) => LakeFilter.fromFields(arena, this.sides[side]?.snapshot.fields ?? [], comparison)),
      }
    }
    const columns = new ColumnSelector({ left: toSchema(left), right: toSchema(right) }, settings).selectColumns()
    const getFields = (pair: ColumnPair): Sides<LakeField> => ({
      left: left.snapshot.fields[pair.left.index],
      right: right.snapshot.fields[pair.right.index],
    })
    const shared = columns.shared.map(getFields)
    const filters = mapSides(
      (side) =>
        new LakeFilter(
          arena,
          columns.conditions.map(({ column }) => shared[column][side]),
          comparison,
        ),
    )
    // Flags can parse one stored value in two ways: as text, a float differs from the double that it widens to.
    const haveSameFlags =
      isDeepStrictEqual(settings.readOptions.left, settings.readOptions.right) &&
      columns.shared.every(({ forcedType, left, right }) => !forcedType || isDeepStrictEqual(left.type, right.type))
    // Key inference must verify uniqueness in every file, and `by` and `explainAll` count every row.
    const canSkip =
      (key.length > 0 || keyless) &&
      onDup === 'error' &&
      !noSkip &&
      by.length === 0 &&
      !explainAll &&
      haveSameFlags &&
      shared.every(haveCompatibleTypes)
    return canSkip ? { shared, keys: columns.keys.map(getFields), filters } : { keys: [], filters }
  }
}
