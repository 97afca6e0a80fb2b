// Matches classified records against constants, and aggregates them by cause. A list of records is their u32 addresses.
import { getCellKind } from './cells'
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
  CELL_BYTES,
  CELL_GROUP_HASH,
  CELL_IS_FIXED_BY_FLAG,
  CELL_LEFT_HASH,
  CELL_LEFT_NUMBER,
  CELL_MAX_PARAMETER,
  CELL_MIN_PARAMETER,
  CELL_OFFSET,
  CELL_PRIORITY,
  CELL_RIGHT_HASH,
  CELL_RIGHT_NUMBER,
  CellKind,
  CONSTANT_ABSOLUTE_ERROR,
  CONSTANT_BYTES,
  CONSTANT_EXCLUDED_KINDS,
  CONSTANT_KIND,
  CONSTANT_RELATIVE_ERROR,
  CONSTANT_VALUE,
  COUNTER_BYTES,
  FIRST_CONSTANT_AGGREGATE,
} from './layout'

function matchesConstant(constant: usize, record: usize): bool {
  const kind = load<f64>(constant, CONSTANT_KIND) as i32
  const value = load<f64>(constant, CONSTANT_VALUE)
  if ((((load<f64>(constant, CONSTANT_EXCLUDED_KINDS) as u32) >> getCellKind(record)) & 1) !== 0) return false
  if (kind === CellKind.ConstantValue) return load<f64>(record, CELL_RIGHT_HASH) === value
  const left = load<f64>(record, CELL_LEFT_NUMBER)
  // A time has an offset, but no numbers.
  const magnitude = Number.isNaN(left) ? 0 : abs<f64>(left)
  const residual =
    kind === CellKind.ConstantOffset
      ? load<f64>(record, CELL_OFFSET) - value
      : load<f64>(record, CELL_RIGHT_NUMBER) - value * left
  return (
    abs<f64>(residual) <=
    load<f64>(constant, CONSTANT_ABSOLUTE_ERROR) + load<f64>(constant, CONSTANT_RELATIVE_ERROR) * magnitude
  )
}

/** Returns the kind that `record` is aggregated under. `decimalPlaces` is what its column was rounded to, or NaN. */
function resolveCellKind(record: usize, decimalPlaces: f64): CellKind {
  const kind = getCellKind(record)
  const isRoundedOtherwise =
    (kind === CellKind.Rounded || kind === CellKind.RoundedOrTruncated) &&
    (decimalPlaces < load<f64>(record, CELL_MIN_PARAMETER) || decimalPlaces > load<f64>(record, CELL_MAX_PARAMETER))
  return kind === CellKind.Noise || isRoundedOtherwise ? CellKind.Other : kind
}

/** Lists the consecutive records whose kind has its bit in `kindBits`. Returns their count. */
export function listRecordsByKind(records: usize, count: usize, kindBits: u32, out: usize): usize {
  let listedCount: usize = 0
  for (const end = records + count * CELL_BYTES; records < end; records += CELL_BYTES) {
    store<u32>(out + (listedCount << 2), records)
    listedCount += (kindBits >> getCellKind(records)) & 1
  }
  return listedCount
}

/** Lists the records of `list` whose priority is below `limit`. Returns their count. */
export function listRecordsByPriority(list: usize, count: usize, limit: f64, out: usize): usize {
  let listedCount: usize = 0
  for (const end = list + (count << 2); list < end; list += 4) {
    store<u32>(out + (listedCount << 2), load<u32>(list))
    listedCount += usize(load<f64>(load<u32>(list), CELL_PRIORITY) < limit)
  }
  return listedCount
}

/** Lists the records of `list` that do not match `constant`. Returns their count. */
export function listUnmatchedRecords(list: usize, count: usize, constant: usize, out: usize): usize {
  let listedCount: usize = 0
  for (const end = list + (count << 2); list < end; list += 4) {
    store<u32>(out + (listedCount << 2), load<u32>(list))
    listedCount += usize(!inline.always(matchesConstant(constant, load<u32>(list))))
  }
  return listedCount
}

/** Returns the index of `hash` among `count` doubles at `hashes`, or `count`. */
function findHash(hashes: usize, count: usize, hash: f64): usize {
  let index: usize = 0
  while (index < count && load<f64>(hashes + (index << 3)) !== hash) index++
  return index
}

function addToCount(address: usize, amount: u32): void {
  store<u32>(address, load<u32>(address) + amount)
}

function addToCounter(counter: usize, record: usize): void {
  if (load<u32>(counter) === 0 || load<f64>(record, CELL_PRIORITY) < load<f64>(load<u32>(counter, 4), CELL_PRIORITY))
    store<u32>(counter, record, 4)
  addToCount(counter, 1)
}

function lowerField(address: usize, value: f64): void {
  if (value < load<f64>(address)) store<f64>(address, value)
}

function raiseField(address: usize, value: f64): void {
  if (value > load<f64>(address)) store<f64>(address, value)
}

function addToAggregate(aggregate: usize, record: usize): void {
  if (load<u32>(aggregate, AGGREGATE_COUNTER) === 0) {
    store<f64>(aggregate, -Infinity, AGGREGATE_MIN_PARAMETER)
    store<f64>(aggregate, Infinity, AGGREGATE_MAX_PARAMETER)
    store<f64>(aggregate, Infinity, AGGREGATE_MIN_OFFSET)
    store<f64>(aggregate, Infinity, AGGREGATE_MIN_RELATIVE_OFFSET)
  }
  inline.always(addToCounter(aggregate + AGGREGATE_COUNTER, record))
  addToCount(aggregate + AGGREGATE_FIXED_COUNT, load<f64>(record, CELL_IS_FIXED_BY_FLAG) as u32)
  store<u32>(aggregate, load<u32>(aggregate, AGGREGATE_KIND_BITS) | (1 << getCellKind(record)), AGGREGATE_KIND_BITS)
  raiseField(aggregate + AGGREGATE_MIN_PARAMETER, load<f64>(record, CELL_MIN_PARAMETER))
  lowerField(aggregate + AGGREGATE_MAX_PARAMETER, load<f64>(record, CELL_MAX_PARAMETER))
  const distance = abs<f64>(load<f64>(record, CELL_OFFSET))
  if (Number.isNaN(distance)) return
  const magnitude = max<f64>(
    abs<f64>(load<f64>(record, CELL_LEFT_NUMBER)),
    abs<f64>(load<f64>(record, CELL_RIGHT_NUMBER)),
  )
  addToCount(aggregate + AGGREGATE_OFFSET_COUNT, 1)
  store<f64>(aggregate, load<f64>(aggregate, AGGREGATE_OFFSET_SUM) + distance, AGGREGATE_OFFSET_SUM)
  lowerField(aggregate + AGGREGATE_MIN_OFFSET, distance)
  raiseField(aggregate + AGGREGATE_MAX_OFFSET, distance)
  lowerField(aggregate + AGGREGATE_MIN_RELATIVE_OFFSET, distance / magnitude)
}

/**
 * Adds each of `count` consecutive records to the aggregate of the first constant that it matches, or else of its kind.
 */
export function aggregateRecords(
  records: usize,
  count: usize,
  constants: usize,
  constantCount: usize,
  decimalPlaces: f64,
  groupHashes: usize,
  groupCount: usize,
  pairHashes: usize,
  pairCount: usize,
  aggregates: usize,
): void {
  for (const end = records + count * CELL_BYTES; records < end; records += CELL_BYTES) {
    let constant: usize = 0
    while (constant < constantCount && !inline.always(matchesConstant(constants + constant * CONSTANT_BYTES, records)))
      constant++
    const kind = inline.always(resolveCellKind(records, decimalPlaces))
    const aggregate =
      aggregates + (constant < constantCount ? constant + FIRST_CONSTANT_AGGREGATE : (kind as usize)) * AGGREGATE_BYTES
    inline.always(addToAggregate(aggregate, records))
    const group = inline.always(findHash(groupHashes, groupCount, load<f64>(records, CELL_GROUP_HASH)))
    if (group < groupCount) addToCount(aggregate + AGGREGATE_GROUP_COUNTS + (group << 2), 1)
    const pairHash = load<f64>(records, CELL_RIGHT_HASH) - load<f64>(records, CELL_LEFT_HASH)
    const pair = inline.always(findHash(pairHashes, pairCount, pairHash))
    if (pair < pairCount) addToCounter(aggregate + AGGREGATE_PAIR_COUNTERS + pair * COUNTER_BYTES, records)
  }
}
