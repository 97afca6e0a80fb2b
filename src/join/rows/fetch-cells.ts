// Fetches a few cells as text, for examples and messages.
import { MB } from '../../api/limits.ts'
import { sumNumbers } from '../../api/numbers.ts'
import type { Cells } from '../../api/results.ts'
import { getOtherSide, mapSides, SIDES, type Side, type Sides } from '../../api/sides.ts'
import type { Arena, TextRange } from '../../kernel/arena.ts'
import { RowHasher } from '../../plan/hash/row-hasher.ts'
import { getTableIndices, type Plan } from '../../plan/plan.ts'
import type { Job } from '../../runtime/job.ts'
import type { RegionLease } from '../../runtime/memory-region.ts'
import {
  createHeapFiles,
  type HeapFiles,
  type HeapPointer,
  HeapReader,
  SpillableHeap,
} from '../../runtime/spillable-heap.ts'
import { type Batch, expectColumns } from '../../table/batch.ts'
import { formatVector } from '../../table/cell-text.ts'
import { getRowOffset, getSplitIndex } from '../../table/row-id.ts'
import { getReader } from '../../table/table.ts'
import { maskValue } from '../../table/value-mask.ts'
import type { QueryContext } from '../context.ts'
import { abridgeText } from './abridge.ts'

/** Divided equally among the cells of one fetch. A longer text is spilled to a temporary file until it is abridged. */
const TOTAL_TEXT_BYTES = 32 * MB
const MIN_TEXT_BYTES = 256

/** A row, and the columns of the plan to fetch from it. */
export interface CellRequest {
  readonly rowId: number
  readonly columns: readonly number[]
}

/** A masked text, null for NULL, or a pointer to a long text in the heap. */
type CellText = string | null | HeapPointer

interface FetchedRow {
  /** By column of the plan. */
  readonly texts: CellText[]
  /** The sum of the fetched cells' hashes. */
  hashSum: bigint
}

/** By row id. */
type CellMaps = Sides<Map<number, FetchedRow>>

interface SplitRequest {
  readonly side: Side
  readonly splitIndex: number
  readonly rows: readonly CellRequest[]
}

interface FetchCellsParams {
  readonly plan: Plan
  readonly splits: readonly SplitRequest[]
  readonly maxTextBytes: number
  readonly heapFiles: HeapFiles
}

/** Merges the requests for each row, and groups the rows by split, in row order. */
function groupBySplit(side: Side, requests: readonly CellRequest[]): SplitRequest[] {
  const rows = Array.from(
    Map.groupBy(requests, ({ rowId }) => rowId),
    ([rowId, group]) => ({ rowId, columns: [...new Set(group.flatMap(({ columns }) => columns))] }),
  ).sort((a, b) => a.rowId - b.rowId)
  const splits = Map.groupBy(rows, ({ rowId }) => getSplitIndex(rowId))
  return Array.from(splits, ([splitIndex, rows]) => ({ side, splitIndex, rows }))
}

export const fetchCellsJob: Job<FetchCellsParams, CellMaps, CellMaps> = {
  name: 'fetchCells',
  countTasks: ({ splits }) => splits.length,
  runTasks(context, { plan, splits, maxTextBytes, heapFiles }, taskIndices) {
    const { arena } = context
    const hashers = mapSides((side) => new RowHasher(arena, plan, side))
    const heap = new SpillableHeap(context, heapFiles)
    const cells: CellMaps = mapSides(() => new Map())
    const storeText = (text: string | Buffer): CellText =>
      Buffer.byteLength(text) > maxTextBytes ? heap.appendValues([text])[0] : text.toString()
    const fetchColumn = (side: Side, batch: Batch, column: number, rowIds: readonly number[]): void => {
      const { mask, [side]: rule } = plan.columns[column]
      const texts: CellText[] = []
      // One decoding of the column gives both its hashes and its texts.
      const readColumn: Batch['readColumn'] = (index, visit) =>
        batch.readColumn(index, (vector) => {
          visit(vector)
          const vectorTexts: CellText[] = []
          formatVector(arena, vector, rule.otherSideType, vectorTexts, mask ? undefined : storeText)
          vectorTexts.forEach((text, row) => {
            texts[row] = typeof text === 'string' ? storeText(maskValue(mask, text) as string) : text
          })
        })
      const hashes = hashers[side].hashColumn({ ...batch, readColumn }, column)
      for (const [row, rowId] of rowIds.entries()) {
        const hash = arena.kernel.u64[hashes / 8 + row]
        const fetched = cells[side].getOrInsertComputed(rowId, () => ({ texts: [], hashSum: 0n }))
        fetched.texts[column] = hash === 0n ? null : texts[row]
        fetched.hashSum += hash
      }
    }
    for (const taskIndex of taskIndices) {
      const { side, splitIndex, rows } = splits[taskIndex]
      const split = getReader(context, side).openSplit(splitIndex)
      const rowIdsByColumn = new Map<number, number[]>()
      for (const { rowId, columns } of rows)
        for (const column of columns) rowIdsByColumn.getOrInsert(column, []).push(rowId)
      // Columns that have the same rows share a batch, since a text format tokenizes whole rows for each.
      for (const group of Map.groupBy(rowIdsByColumn, ([, rowIds]) => rowIds.join()).values()) {
        const [[, rowIds]] = group
        arena.withScope(() => {
          const batch = split.readRows(arena.allocU32s(rowIds.map(getRowOffset)), rowIds.length)
          const groupColumns = group.map(([column]) => column)
          expectColumns(context, batch, getTableIndices(plan, side, groupColumns))
          for (const column of groupColumns) arena.withScope(() => fetchColumn(side, batch, column, rowIds))
        })
      }
    }
    return cells
  },
  mergeResults: (partials) => mapSides((side) => new Map(partials.flatMap((partial) => [...partial[side]]))),
}

/** Disposing of it deletes the temporary files of its long texts. */
export class FetchedCells implements Disposable {
  constructor(
    private readonly arena: Arena,
    private readonly cells: CellMaps,
    private readonly heap: HeapReader,
    private readonly lease: RegionLease,
    /** The maximum length of a cell in a result, in characters. */
    readonly maxTextLength: number,
  ) {}

  getHashSum(side: Side, rowId: number): bigint {
    return this.getRow(side, rowId).hashSum
  }

  /** Returns a cell's whole text, in the arena's current scope. NULL is an empty range. */
  loadRange(side: Side, rowId: number, column: number): TextRange {
    const text = this.getRow(side, rowId).texts[column]
    if (typeof text !== 'number') return this.arena.allocText(text ?? '')
    const start = this.heap.loadValue(text)
    return [start, start + this.heap.getValueLength(start)]
  }

  getAbridgedText(side: Side, rowId: number, column: number): string | null {
    return this.abridgeCell(side, rowId, column, this.maxTextLength)
  }

  /** Abridges the two cells of a changed row around their first difference. */
  getAbridgedPair(rowIds: Sides<number>, column: number, maxLength = this.maxTextLength): Sides<string | null> {
    return mapSides((side) => this.abridgeCell(side, rowIds[side], column, maxLength, rowIds[getOtherSide(side)]))
  }

  /** Returns the abridged texts of `columns` by their names. */
  getNamedCells(plan: Plan, side: Side, rowId: number, columns: readonly number[]): Cells {
    return Object.fromEntries(
      columns.map((column) => [plan.columns[column].name, this.getAbridgedText(side, rowId, column)]),
    )
  }

  [Symbol.dispose](): void {
    this.lease[Symbol.dispose]()
  }

  private abridgeCell(
    side: Side,
    rowId: number,
    column: number,
    maxLength: number,
    otherRowId?: number,
  ): string | null {
    const text = this.getRow(side, rowId).texts[column]
    if (typeof text !== 'number' && (text === null || text.length <= maxLength)) return text
    return this.arena.withScope(() => {
      const otherText = otherRowId === undefined ? undefined : this.loadRange(getOtherSide(side), otherRowId, column)
      return abridgeText(this.arena.kernel, this.loadRange(side, rowId, column), maxLength, otherText)
    })
  }

  private getRow(side: Side, rowId: number): FetchedRow {
    return this.cells[side].get(rowId) as FetchedRow
  }
}

export async function fetchCells(
  context: QueryContext,
  plan: Plan,
  requests: Partial<Sides<readonly CellRequest[]>>,
): Promise<FetchedCells> {
  const splits = SIDES.flatMap((side) => groupBySplit(side, requests[side] ?? []))
  const cellCount = sumNumbers(splits.flatMap(({ rows }) => rows.map(({ columns }) => columns.length)))
  const maxTextBytes = Math.max(Math.floor(TOTAL_TEXT_BYTES / cellCount), MIN_TEXT_BYTES)
  const heapFiles = createHeapFiles()
  const lease = context.memory.acquireRegion(0)
  const params = { plan, splits, maxTextBytes, heapFiles }
  const cells =
    splits.length > 0 ? await context.workers.runJob(fetchCellsJob, params, lease) : mapSides(() => new Map())
  return new FetchedCells(context.arena, cells, new HeapReader(context.arena, heapFiles), lease, maxTextBytes)
}
