import { getCellKind, setCellKind, setClassification } from './cells'
import { CELL_BYTES, CELL_OFFSET, CellKind } from './layout'

const SECOND_NANOS: f64 = 1e9
const DAY_NANOS: f64 = 86_400e9
/**
 * The units that a time may have been cut to, in ascending order. It may also have been rounded to those up to seconds.
 */
const UNIT_NANOS = memory.data<f64>([1e3, 1e6, 1e9, 60e9, 86_400e9])
const UNIT_COUNT: usize = 5
const MAX_EXACT_NANOS: f64 = 0x10000000000000

/** `left` and `right` are nanoseconds since the left value's midnight, which are exact unless they are months apart. */
function classifyTimePair(record: usize, left: f64, right: f64): void {
  const distance = abs<f64>(right - left)
  store<f64>(record, distance < MAX_EXACT_NANOS ? right - left : nearest<f64>((right - left) / 1e3) * 1e3, CELL_OFFSET)
  setCellKind(record, CellKind.Other)
  for (let index: usize = 0; index < UNIT_COUNT; index++) {
    const unit = load<f64>(UNIT_NANOS + (index << 3))
    if (distance >= unit) continue
    const leftFloor = floor<f64>(left / unit) * unit
    const rightFloor = floor<f64>(right / unit) * unit
    const isTruncated = leftFloor === rightFloor
    const isRounded = distance <= unit / 2 && unit <= SECOND_NANOS
    // A midnight that becomes another hour of its day has been shifted, as by a time zone.
    const isCoarser = rightFloor === right ? leftFloor !== left : leftFloor === left && unit <= SECOND_NANOS
    if (!isCoarser || !(isTruncated || isRounded)) continue
    setClassification(record, CellKind.TimePrecision, isTruncated, unit, unit)
    return
  }
}

/** Classifies the undecided records whose cells are both times, given their approximations and their times of day. */
export function classifyTimes(
  records: usize,
  count: usize,
  leftTimes: usize,
  rightTimes: usize,
  leftTimesOfDay: usize,
  rightTimesOfDay: usize,
): void {
  for (let offset: usize = 0; offset < count << 3; offset += 8, records += CELL_BYTES) {
    const left = load<f64>(leftTimesOfDay + offset)
    const right = load<f64>(rightTimesOfDay + offset)
    const leftMidnight = load<f64>(leftTimes + offset) - left
    const dayCount = nearest<f64>((load<f64>(rightTimes + offset) - right - leftMidnight) / DAY_NANOS)
    if (getCellKind(records) === CellKind.Undecided && !Number.isNaN(dayCount))
      classifyTimePair(records, left, dayCount * DAY_NANOS + right)
  }
}
