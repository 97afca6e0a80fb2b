import { SIDES } from '../../api/sides.ts'
import { TIME_PARSE_TYPES } from '../../plan/cell-rule.ts'
import type { PlannedColumn } from '../../plan/plan.ts'

/**
 * The units of `CellKind.TimePrecision`, by their nanoseconds. `flagValue` is a unit's name for
 * `--timestamp-precision`.
 */
export const TIME_UNITS: Record<number, { readonly name: string; readonly flagValue?: string }> = {
  1000: { name: 'microseconds', flagValue: 'us' },
  1000000: { name: 'milliseconds', flagValue: 'ms' },
  1000000000: { name: 'seconds', flagValue: 's' },
  60000000000: { name: 'minutes' },
  86400000000000: { name: 'days' },
}

export function isTimeColumn(column: PlannedColumn): boolean {
  return SIDES.some((side) => TIME_PARSE_TYPES.includes(column[side].parseType))
}
