// Aggregates a column's classified cells by cause. The result does not depend on their order.
import { sumNumbers } from '../../api/numbers.ts'
import type { Sides } from '../../api/sides.ts'
import type { Arena } from '../../kernel/arena.ts'
import {
  AGGREGATE_BYTES,
  AGGREGATE_COUNTER,
  AGGREGATE_FIXED_COUNT,
  AGGREGATE_GROUP_COUNTS,
  AGGREGATE_KIND_BITS,
  AGGREGATE_MAX_OFFSET,
  AGGREGATE_MAX_PARAMETER,
  AGGREGATE_MIN_OFFSET,
  AGGREGATE_MIN_PARAMETER,
  AGGREGATE_MIN_RELATIVE_OFFSET,
  AGGREGATE_OFFSET_COUNT,
  AGGREGATE_OFFSET_SUM,
  AGGREGATE_PAIR_COUNTERS,
  CELL_LEFT_ROW_ID,
  CELL_PRIORITY,
  CELL_RIGHT_ROW_ID,
  CellKind,
  COUNTER_BYTES,
  FIRST_CONSTANT_AGGREGATE,
} from '../../kernel/assembly/causes/layout.ts'
import type { Address, Kernel } from '../../kernel/kernel.ts'
import type { HeapPointer } from '../../runtime/spillable-heap.ts'
import type { ColumnPatterns } from './patterns.ts'
import { allocConstants, type Constant } from './record-list.ts'
import { type CellRecords, getValuesPointer } from './records.ts'

const MIN_MAIN_CAUSE_FRACTION = 0.9

/** A changed cell that may become an example, identified by its row id on each side. */
export interface ExampleCell extends Sides<number> {
  readonly priority: number
  /** See `getValuesPointer`. */
  readonly valuesPointer: HeapPointer
}

export interface CauseAggregate {
  readonly kind: CellKind
  readonly constant?: Constant
  rowCount: number
  /** The row count in each listed change group. */
  readonly groupRowCounts: number[]
  /** A bit for each kind that a cell has by itself. */
  cellKindBits: number
  isFixedByFlag: boolean
  /** The intersection of the cells' parameter ranges. */
  minParameter: number
  maxParameter: number
  // The absolute offsets of the cells that have one.
  offsetCount: number
  minOffset: number
  maxOffset: number
  offsetSum: number
  /** The least offset as a fraction of the larger of its two numbers. */
  minRelativeOffset: number
  example: ExampleCell
  /** By index in `ColumnPatterns.pairHashes`. */
  readonly pairs: Map<number, { rowCount: number; example: ExampleCell }>
}

/** By kind, or for a constant by FIRST_CONSTANT_AGGREGATE plus its index. */
export type CauseAggregates = Map<number, CauseAggregate>

function chooseExample(a: ExampleCell, b: ExampleCell): ExampleCell {
  return a.priority <= b.priority ? a : b
}

function readCounter(kernel: Kernel, block: CellRecords, counter: Address): { rowCount: number; example: ExampleCell } {
  const record = kernel.u32[counter / 4 + 1]
  const [priority, left, right] = [CELL_PRIORITY, CELL_LEFT_ROW_ID, CELL_RIGHT_ROW_ID].map(
    (offset) => kernel.f64[(record + offset) / 8],
  )
  return {
    rowCount: kernel.u32[counter / 4],
    example: { priority, left, right, valuesPointer: getValuesPointer(kernel, block, record) },
  }
}

function readAggregate(
  kernel: Kernel,
  block: CellRecords,
  aggregate: Address,
  groupCount: number,
  pairCount: number,
): Omit<CauseAggregate, 'kind' | 'constant'> {
  const readDouble = (offset: number): number => kernel.f64[(aggregate + offset) / 8]
  const readCount = (offset: number): number => kernel.u32[(aggregate + offset) / 4]
  const pairs: CauseAggregate['pairs'] = new Map()
  for (let pair = 0, offset = AGGREGATE_PAIR_COUNTERS; pair < pairCount; pair++, offset += COUNTER_BYTES)
    if (readCount(offset) > 0) pairs.set(pair, readCounter(kernel, block, aggregate + offset))
  const groupCountsStart = (aggregate + AGGREGATE_GROUP_COUNTS) / 4
  const { rowCount, example } = readCounter(kernel, block, aggregate + AGGREGATE_COUNTER)
  return {
    rowCount,
    example,
    groupRowCounts: [...kernel.u32.subarray(groupCountsStart, groupCountsStart + groupCount)],
    cellKindBits: readCount(AGGREGATE_KIND_BITS),
    isFixedByFlag: readCount(AGGREGATE_FIXED_COUNT) === rowCount,
    minParameter: readDouble(AGGREGATE_MIN_PARAMETER),
    maxParameter: readDouble(AGGREGATE_MAX_PARAMETER),
    offsetCount: readCount(AGGREGATE_OFFSET_COUNT),
    minOffset: readDouble(AGGREGATE_MIN_OFFSET),
    maxOffset: readDouble(AGGREGATE_MAX_OFFSET),
    offsetSum: readDouble(AGGREGATE_OFFSET_SUM),
    minRelativeOffset: readDouble(AGGREGATE_MIN_RELATIVE_OFFSET),
    pairs,
  }
}

/** Merges `source` into the aggregate at `key`, which gets `kind` if it is new. */
export function mergeAggregate(
  aggregates: CauseAggregates,
  key: number,
  source: CauseAggregate,
  kind = source.kind,
): void {
  const target = aggregates.get(key)
  if (!target) {
    aggregates.set(key, { ...source, kind })
    return
  }
  target.rowCount += source.rowCount
  for (let group = 0; group < source.groupRowCounts.length; group++)
    target.groupRowCounts[group] += source.groupRowCounts[group]
  target.cellKindBits |= source.cellKindBits
  target.isFixedByFlag &&= source.isFixedByFlag
  target.minParameter = Math.max(target.minParameter, source.minParameter)
  target.maxParameter = Math.min(target.maxParameter, source.maxParameter)
  target.offsetCount += source.offsetCount
  target.minOffset = Math.min(target.minOffset, source.minOffset)
  target.maxOffset = Math.max(target.maxOffset, source.maxOffset)
  target.offsetSum += source.offsetSum
  target.minRelativeOffset = Math.min(target.minRelativeOffset, source.minRelativeOffset)
  target.example = chooseExample(target.example, source.example)
  for (const [pairHash, pair] of source.pairs) {
    const { rowCount = 0, example = pair.example } = target.pairs.get(pairHash) ?? {}
    target.pairs.set(pairHash, { rowCount: rowCount + pair.rowCount, example: chooseExample(pair.example, example) })
  }
}

/** Adds the classified cells of `block`. A matching constant takes precedence over a cell's own kind. */
export function aggregateCells(
  arena: Arena,
  aggregates: CauseAggregates,
  { constants, decimalPlaces = Number.NaN, pairHashes }: ColumnPatterns,
  groupHashes: readonly number[],
  block: CellRecords,
): void {
  const { kernel } = arena
  const keyCount = FIRST_CONSTANT_AGGREGATE + constants.length
  arena.withScope(() => {
    const start = arena.allocZeroed(keyCount * AGGREGATE_BYTES)
    kernel.call.aggregateRecords(
      block.start,
      block.count,
      allocConstants(arena, constants),
      constants.length,
      decimalPlaces,
      arena.allocDoubles(groupHashes),
      groupHashes.length,
      arena.allocDoubles(pairHashes),
      pairHashes.length,
      start,
    )
    for (let key = 0, address = start; key < keyCount; key++, address += AGGREGATE_BYTES) {
      if (kernel.u32[(address + AGGREGATE_COUNTER) / 4] === 0) continue
      const constant = key < FIRST_CONSTANT_AGGREGATE ? undefined : constants[key - FIRST_CONSTANT_AGGREGATE]
      const counts = readAggregate(kernel, block, address, groupHashes.length, pairHashes.length)
      mergeAggregate(aggregates, key, { kind: constant?.kind ?? key, constant, ...counts })
    }
  })
}

/** Reassigns the cells whose kind depends on the rest of their column. */
export function resolveAmbiguousKinds(aggregates: CauseAggregates): void {
  const { Rounded, Truncated, Float32, RoundedOrTruncated, RoundedOrFloat32, Other } = CellKind
  const countRows = (kind: CellKind): number => aggregates.get(kind)?.rowCount ?? 0
  const reassignKind = (sourceKind: CellKind, targetKind: CellKind): void => {
    const aggregate = aggregates.get(sourceKind)
    if (aggregate) mergeAggregate(aggregates, targetKind, aggregate, targetKind)
    aggregates.delete(sourceKind)
  }
  // Half of all truncated numbers look rounded, but in a truncated column none has been rounded up.
  reassignKind(RoundedOrTruncated, countRows(Truncated) > countRows(Rounded) ? Truncated : Rounded)
  // A rounded column has many cells that no float32 explains. A column that was cast to float32 has none.
  const isRounded = 10 * countRows(Rounded) >= countRows(RoundedOrFloat32) + countRows(Float32)
  reassignKind(RoundedOrFloat32, isRounded ? Rounded : Float32)
  // Some random changes look rounded or truncated too: to no common number of places, or among others that are as
  // small.
  for (const kind of [Rounded, Truncated]) {
    const { minParameter = 0, maxParameter = 0, maxOffset = 0 } = aggregates.get(kind) ?? {}
    const isByChance =
      minParameter > maxParameter || maxParameter < 0 || maxOffset >= (aggregates.get(Other)?.minOffset ?? 0)
    if (isByChance && 4 * countRows(kind) < countRows(Other)) reassignKind(kind, Other)
  }
}

/**
 * Returns the largest offset of the cause that has nearly all of a column's cells in the listed `group`, if one has.
 */
export function findMaxOffset(aggregates: CauseAggregates | undefined, group: number): number | undefined {
  const causes = [...(aggregates?.values() ?? [])]
  const cellCount = sumNumbers(causes.map(({ groupRowCounts }) => groupRowCounts[group]))
  const cause = causes.find(({ groupRowCounts }) => groupRowCounts[group] > MIN_MAIN_CAUSE_FRACTION * cellCount)
  return cause && cause.offsetCount === cause.rowCount ? cause.maxOffset : undefined
}
