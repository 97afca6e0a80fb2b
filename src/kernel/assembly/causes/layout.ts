// The record of a changed cell, and the kinds that it can be classified as. This file compiles as both languages.

export enum CellKind {
  Undecided,
  NullToValue,
  ValueToNull,
  NullVsEmpty,
  Whitespace,
  Case,
  UnicodeForm,
  Mojibake,
  LeadingZeros,
  Truncated,
  Rounded,
  Float32,
  // These two are ambiguous, and are resolved from the rest of their column.
  RoundedOrFloat32,
  RoundedOrTruncated,
  TimePrecision,
  Spelling,
  /** Reported as `Other`, but never counts toward a constant. */
  Noise,
  Other,
  // Only a whole column shows these.
  ConstantValue,
  ConstantOffset,
  ConstantFactor,
}

// The byte offsets of a record's fields. It starts with its two cells, each a value row of one column: a slot and a
// tag.
export const CELL_LEFT = 0
export const CELL_RIGHT = 16
export const CELL_TAG = 8
/** A u32: the heap bytes of the two rows that the cells are from. */
export const CELL_HEAP_BYTES = 12
// The remaining fields are doubles, and a hash is its top 53 bits.
export const CELL_PRIORITY = 32
export const CELL_LEFT_ROW_ID = 40
export const CELL_RIGHT_ROW_ID = 48
export const CELL_LEFT_HASH = 56
export const CELL_RIGHT_HASH = 64
export const CELL_GROUP_HASH = 72
/** The size of a record without the fields that classification sets. */
export const UNCLASSIFIED_CELL_BYTES = 80
export const CELL_KIND = 80
/** 1 if the flag for the kind would make the two values equal. */
export const CELL_IS_FIXED_BY_FLAG = 88
// The range of the kind's parameter that fits: decimal places, a length, or the nanoseconds of a time unit.
export const CELL_MIN_PARAMETER = 96
export const CELL_MAX_PARAMETER = 104
/** Right minus left, in nanoseconds for times, or NaN. */
export const CELL_OFFSET = 112
// The two numbers, or NaN.
export const CELL_LEFT_NUMBER = 120
export const CELL_RIGHT_NUMBER = 128
export const CELL_BYTES = 136

// A constant is five doubles. A cell matches if its right number is off by at most the absolute error plus the relative
// error times its left number, unless its kind has a bit among the excluded kinds.
export const CONSTANT_KIND = 0
export const CONSTANT_VALUE = 8
export const CONSTANT_ABSOLUTE_ERROR = 16
export const CONSTANT_RELATIVE_ERROR = 24
export const CONSTANT_EXCLUDED_KINDS = 32
export const CONSTANT_BYTES = 40

// An aggregate starts zeroed. There is one for each kind up to `Other`, and then one for each constant.
export const FIRST_CONSTANT_AGGREGATE = CellKind.Other + 1
export const MAX_GROUP_COUNT = 20
export const MAX_PAIR_COUNT = 32
// These fields are doubles.
export const AGGREGATE_MIN_PARAMETER = 0
export const AGGREGATE_MAX_PARAMETER = 8
export const AGGREGATE_MIN_OFFSET = 16
export const AGGREGATE_MAX_OFFSET = 24
export const AGGREGATE_OFFSET_SUM = 32
export const AGGREGATE_MIN_RELATIVE_OFFSET = 40
// These are u32s. A counter is a row count, and then the address of the record with the lowest priority.
export const AGGREGATE_COUNTER = 48
export const AGGREGATE_OFFSET_COUNT = 56
export const AGGREGATE_FIXED_COUNT = 60
export const AGGREGATE_KIND_BITS = 64
/** A row count for each listed change group. */
export const AGGREGATE_GROUP_COUNTS = 72
/** A counter for each frequent pair. */
export const AGGREGATE_PAIR_COUNTERS = AGGREGATE_GROUP_COUNTS + 4 * MAX_GROUP_COUNT
export const COUNTER_BYTES = 8
export const AGGREGATE_BYTES = AGGREGATE_PAIR_COUNTERS + COUNTER_BYTES * MAX_PAIR_COUNT
