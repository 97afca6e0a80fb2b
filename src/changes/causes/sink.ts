// The sinks for causes. What takes a whole column to find, such as a constant offset, comes from a sample of the
// changed cells. Under `--explain-all`, another pass then matches every cell against those patterns.
import { sumNumbers } from '../../api/numbers.ts'
import type { Sides } from '../../api/sides.ts'
import { getPriorityLimit, MAX_PRIORITY } from '../../join/records.ts'
import {
  getHeapSizeOffset,
  getTagOffset,
  getValueOffset,
  type ValueLayout,
  type ValueRows,
} from '../../join/rows/value-rows.ts'
import type { Arena } from '../../kernel/arena.ts'
import { CELL_BYTES, UNCLASSIFIED_CELL_BYTES } from '../../kernel/assembly/causes/layout.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { ItemVisitor } from '../../runtime/partitioned-buffer.ts'
import type { ChangeBatch, ChangeSink, ColumnChange, SinkContext } from '../sink.ts'
import { aggregateCells, type CauseAggregates } from './aggregator.ts'
import { appendBlock, type RecordChain } from './chains.ts'
import { classifyCells } from './classifier.ts'
import type { ColumnPatterns } from './patterns.ts'

/** Cells are buffered, since a block has a fixed cost to store and to classify. */
const MAX_BLOCK_CELL_COUNT = 1024
const MAX_PENDING_CELL_COUNT = 16_384
/** A chain is classified as one task, so a new one starts once it has this many cells. */
const CELLS_PER_CHAIN = 4096

/** Collects the unclassified records of one column, and passes them to `visitBlock` whenever it is nearly full. */
class CellBuffer {
  private readonly start: Address
  private count = 0

  constructor(
    private readonly arena: Arena,
    private readonly capacity: number,
    private readonly visitBlock: ItemVisitor,
  ) {
    this.start = arena.alloc(capacity * UNCLASSIFIED_CELL_BYTES)
  }

  /** Appends the cells of `change` in the `rows` that `selectRows` has returned. */
  appendCells({ column, differences, hashOffset }: ColumnChange, { indices, count, layout }: SelectedRows): void {
    const { call } = this.arena.kernel
    const tagOffset = getTagOffset(layout, column)
    for (let index = 0, stepCount = 0; index < count; index += stepCount) {
      stepCount = Math.min(count - index, this.capacity - this.count)
      const out = this.start + this.count * UNCLASSIFIED_CELL_BYTES
      this.count += call.copyChangedCells(
        indices + 4 * index,
        stepCount,
        differences,
        getValueOffset(layout, column),
        tagOffset,
        hashOffset,
        out,
      )
      if (4 * this.count > 3 * this.capacity) this.flushBlock()
    }
  }

  flushBlock(): void {
    if (this.count > 0) this.visitBlock(this.start, this.count)
    this.count = 0
  }
}

interface SelectedRows {
  /** `count` u32s. */
  readonly indices: Address
  readonly count: number
  readonly layout: ValueLayout
}

/** Makes `batch` the kernel's source of cells, and returns its rows whose priority is below `priorityLimit`. */
function selectRows(
  arena: Arena,
  { rowCount, addresses, groups }: ChangeBatch,
  { left, right }: Sides<ValueRows>,
  priorityLimit: number,
): SelectedRows {
  const { call } = arena.kernel
  const { layout } = left
  const indices = arena.alloc(4 * rowCount)
  call.setCellSource(
    addresses,
    groups.hashes,
    arena.allocU32s(left.addresses),
    arena.allocU32s(right.addresses),
    getHeapSizeOffset(layout),
  )
  return { indices, count: call.selectByPriority(addresses, rowCount, priorityLimit, true, indices), layout }
}

export interface CauseSampleParams {
  readonly sampleCellCount: number
  /** Shared: a lower bound of the number of changed cells, which starts at one for each row and grows to the total. */
  readonly minCellCount: BigInt64Array
}

/** Stores the cells that may be in the sample. Its priority limit is known only once all changed cells are counted. */
export class CauseSampleSink implements ChangeSink<readonly RecordChain[]> {
  private readonly chains: RecordChain[] = []
  /** By column. */
  private readonly buffers: readonly CellBuffer[]

  constructor(
    private readonly context: SinkContext,
    private readonly params: CauseSampleParams,
  ) {
    const { arena, heap, plan } = context
    const capacity = Math.min(Math.ceil(MAX_PENDING_CELL_COUNT / plan.columns.length), MAX_BLOCK_CELL_COUNT)
    this.buffers = plan.columns.map((_, column) => {
      let chain: RecordChain | undefined
      return new CellBuffer(arena, capacity, (cells, count) => {
        if (!chain || chain.count >= CELLS_PER_CHAIN) {
          chain = { column, pointer: 0, lastCount: 0, count: 0 }
          this.chains.push(chain)
        }
        appendBlock(arena, heap, chain, cells, count)
      })
    })
  }

  consumeChanges(batch: ChangeBatch): void {
    const { sampleCellCount, minCellCount } = this.params
    const extraCellCount = sumNumbers(batch.changes.map(({ rowCount }) => rowCount)) - batch.rowCount
    const cellCount = Number(Atomics.add(minCellCount, 0, BigInt(extraCellCount))) + extraCellCount
    if (!batch.values) return
    const rows = selectRows(this.context.arena, batch, batch.values, getPriorityLimit(sampleCellCount, cellCount))
    for (const change of batch.changes) this.buffers[change.column].appendCells(change, rows)
  }

  finishPartial(): readonly RecordChain[] {
    for (const buffer of this.buffers) buffer.flushBlock()
    return this.chains
  }
}

/** Classifies every cell, and aggregates it by the `patterns` of its column. The result is by column too. */
export class CauseAggregateSink implements ChangeSink<readonly CauseAggregates[]> {
  private readonly aggregates: CauseAggregates[]

  constructor(
    private readonly context: SinkContext,
    private readonly params: { readonly patterns: readonly ColumnPatterns[]; readonly groupHashes: readonly number[] },
  ) {
    this.aggregates = params.patterns.map(() => new Map())
  }

  consumeChanges(batch: ChangeBatch): void {
    const { arena } = this.context
    const rows = selectRows(arena, batch, batch.values as Sides<ValueRows>, MAX_PRIORITY)
    for (const change of batch.changes) {
      arena.withScope(() => {
        const buffer = new CellBuffer(arena, 4 * MAX_BLOCK_CELL_COUNT, (cells, count) =>
          arena.withScope(() => this.aggregateBlock(change.column, cells, count)),
        )
        buffer.appendCells(change, rows)
        buffer.flushBlock()
      })
    }
  }

  finishPartial(): readonly CauseAggregates[] {
    return this.aggregates
  }

  private aggregateBlock(column: number, cells: Address, count: number): void {
    const { context, params } = this
    const { arena } = context
    const records = { start: arena.alloc(count * CELL_BYTES), count }
    arena.kernel.call.selectCellRecords(cells, count, MAX_PRIORITY, records.start)
    classifyCells(context, column, records)
    aggregateCells(arena, this.aggregates[column], params.patterns[column], params.groupHashes, records)
  }
}
