// The two jobs that examine the sample of changed cells: one classifies its blocks, and one aggregates each column.
import { sumNumbers } from '../../api/numbers.ts'
import type { Arena } from '../../kernel/arena.ts'
import { CELL_BYTES, CELL_PRIORITY } from '../../kernel/assembly/causes/layout.ts'
import type { Plan } from '../../plan/plan.ts'
import type { Job } from '../../runtime/job.ts'
import { type HeapFiles, type HeapPointer, HeapReader, SpillableHeap } from '../../runtime/spillable-heap.ts'
import { aggregateCells, type CauseAggregates } from './aggregator.ts'
import { type RecordChain, readChain } from './chains.ts'
import { classifyCells, isClassifiedByHash } from './classifier.ts'
import { type ColumnPatterns, findPatterns } from './patterns.ts'
import { RecordList } from './record-list.ts'
import { type CellRecords, getValuesPointer } from './records.ts'

const FLAG_SAMPLE_CELL_COUNT = 32

/** Classified records of one column, in the heap. */
interface RecordBlock {
  readonly column: number
  readonly pointer: HeapPointer
  readonly count: number
}

interface SampleParams {
  readonly plan: Plan
  readonly heapFiles: HeapFiles
  /** The sample has the cells whose priority is below this. */
  readonly priorityLimit: number
}

export interface ColumnSample {
  readonly patterns: ColumnPatterns
  readonly aggregates: CauseAggregates
  /** The pointers to the values of the cells with the lowest priorities, on which flags are tried. */
  readonly samplePointers: readonly HeapPointer[]
}

/** Classifies the records of `chains` that are in the sample. Returns the blocks of each column that has any. */
export const classifySampleJob: Job<
  SampleParams & { readonly chains: readonly RecordChain[] },
  RecordBlock[],
  RecordBlock[][]
> = {
  name: 'classifySample',
  countTasks: ({ chains }) => chains.length,
  runTasks(context, { plan, heapFiles, chains, priorityLimit }, chainIndices) {
    const { arena } = context
    const heap = new SpillableHeap(context, heapFiles)
    const classifyChain = (chain: RecordChain): RecordBlock[] => {
      const { column } = chain
      const start = arena.alloc(chain.count * CELL_BYTES)
      let count = 0
      readChain(arena, heap, chain, (cells, cellCount) => {
        count += arena.kernel.call.selectCellRecords(cells, cellCount, priorityLimit, start + count * CELL_BYTES)
      })
      if (count === 0) return []
      classifyCells({ arena, heap, plan }, column, { start, count })
      return [{ column, pointer: heap.appendCopy(start, count * CELL_BYTES), count }]
    }
    return Array.from(chainIndices, (index) => arena.withScope(() => classifyChain(chains[index]))).flat()
  },
  mergeResults: (partials) => [...Map.groupBy(partials.flat(), ({ column }) => column).values()],
}

function selectSamplePointers(arena: Arena, blocks: readonly CellRecords[], priorityLimit: number): HeapPointer[] {
  const { kernel } = arena
  // Twice as many as are needed leave enough but for a negligible probability.
  const limit = (priorityLimit * 2 * FLAG_SAMPLE_CELL_COUNT) / sumNumbers(blocks.map(({ count }) => count))
  return blocks
    .flatMap((block) => {
      const { addresses, rowCount } = RecordList.fromKinds(arena, [block]).selectBelow(limit)
      return Array.from(kernel.u32.subarray(addresses / 4, addresses / 4 + rowCount), (record) => ({
        priority: kernel.f64[(record + CELL_PRIORITY) / 8],
        pointer: getValuesPointer(kernel, block, record),
      }))
    })
    .filter(({ pointer }) => pointer !== 0)
    .sort((a, b) => a.priority - b.priority)
    .slice(0, FLAG_SAMPLE_CELL_COUNT)
    .map(({ pointer }) => pointer)
}

/** Each task has all the classified records of a column. Finds its patterns, and aggregates its cells by them. */
export const aggregateSampleJob: Job<
  SampleParams & { readonly tasks: readonly (readonly RecordBlock[])[]; readonly groupHashes: readonly number[] },
  Map<number, ColumnSample>
> = {
  name: 'aggregateSample',
  countTasks: ({ tasks }) => tasks.length,
  runTasks({ arena }, { plan, heapFiles, priorityLimit, tasks, groupHashes }, taskIndices) {
    const heap = new HeapReader(arena, heapFiles)
    const aggregateColumn = (storedBlocks: readonly RecordBlock[]): [column: number, sample: ColumnSample] => {
      const [{ column }] = storedBlocks
      const hasValues = !isClassifiedByHash(plan.columns[column])
      const blocks = storedBlocks.map(({ pointer, count }) => ({
        start: heap.loadBytes(pointer, count * CELL_BYTES),
        count,
        pointer: hasValues ? pointer : undefined,
      }))
      const patterns = findPatterns(arena, blocks, priorityLimit, plan.columns[column])
      const aggregates: CauseAggregates = new Map()
      for (const block of blocks) aggregateCells(arena, aggregates, patterns, groupHashes, block)
      return [column, { patterns, aggregates, samplePointers: selectSamplePointers(arena, blocks, priorityLimit) }]
    }
    return new Map(Array.from(taskIndices, (index) => arena.withScope(() => aggregateColumn(tasks[index]))))
  },
  mergeResults: (partials) => new Map(partials.flatMap((partial) => [...partial])),
}
