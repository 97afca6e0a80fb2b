// Normalization state: the rounding, trimming and case folding applied to cells before hashing. All parsers end in one
// function per value type, so the same path can output the values themselves, selected by `OutputMode`.
// Normalization is off unless TypeScript enables it for a vector.
import { OutputMode } from '../constants'

export const NO_ROUNDING: i32 = -1
/** The bits of -0, which encode an approximation of 0, since the word 0 means NULL. */
const NEGATIVE_ZERO: u64 = 0x8000000000000000
const QUIET_NAN: u64 = 0x7ff8000000000000

export let outputMode = OutputMode.Hash
/** `NormalizationFlags` bits. */
export let normalizationFlags: i32 = 0
export let roundingScale = NO_ROUNDING
export let truncationNanos: i32 = 1
/** Has capacity for three times the byte length of the longest cell. */
export let caseFoldBuffer: usize = 0
export let originMicros: i64 = 0
export let pivotStart: usize = 0
export let pivotEnd: usize = 0
/** Nonzero if text, or times, take the normalizing path. */
export let normalizesText: u32 = 0
export let normalizesTimes: u32 = 0

export function setNormalization(
  mode: OutputMode,
  flags: i32,
  decimalPlaces: i32,
  timeUnitNanos: i32,
  buffer: usize,
): void {
  outputMode = mode
  normalizationFlags = flags
  roundingScale = decimalPlaces
  truncationNanos = timeUnitNanos
  caseFoldBuffer = buffer
  setNormalizationEnabled(true)
}

export function setTimeOrigin(micros: i64): void {
  originMicros = micros
}

export function setPivotRange(start: usize, end: usize): void {
  pivotStart = start
  pivotEnd = end
}

/** Disabled for member names, because normalization could make two distinct names equal. */
export function setNormalizationEnabled(isEnabled: bool): void {
  normalizesText = u32(isEnabled && (normalizationFlags !== 0 || outputMode >= OutputMode.Text))
  normalizesTimes = u32(
    isEnabled &&
      (truncationNanos !== 1 ||
        outputMode === OutputMode.Time ||
        outputMode === OutputMode.TimeOfDay ||
        outputMode === OutputMode.Profile),
  )
}

/** Sets `outputMode` to `mode` and returns the previous mode. */
export function swapOutputMode(mode: OutputMode): OutputMode {
  const previousMode = outputMode
  outputMode = mode
  setNormalizationEnabled(true)
  return previousMode
}

export function encodeApproximation(value: f64): u64 {
  return value === 0 ? NEGATIVE_ZERO : reinterpret<u64>(value)
}

/** Replaces each approximation that equals its hash, as for a cell of another type, with a NaN holding 51 hash bits. */
export function markMissingApproximations(hashes: usize, approximations: usize, count: usize): void {
  for (const end = hashes + (count << 3); hashes < end; hashes += 8, approximations += 8) {
    const hash = load<u64>(hashes)
    if (hash === load<u64>(approximations)) store<u64>(approximations, hash | QUIET_NAN)
  }
}
