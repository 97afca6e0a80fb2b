// Validates library options against the option table. Ignoring an unknown name or a value of the wrong type could pass
// a run that the caller meant to fail: `minrows: 5`, or `trim: 'false'`.
import { createUsageError } from './errors.ts'
import { formatFlagName } from './flags.ts'
import { quoteString } from './format.ts'
import { findNearestName } from './nearest-name.ts'
import { listOptions, type NamedOption, type ValueKind } from './option-table.ts'
import type { TablesOptions } from './options.ts'
import { SIDES, type Side } from './sides.ts'

/** The results of `typeof` that each kind accepts, with `array` for an array. */
export const VALUE_TYPES: Record<ValueKind, readonly string[]> = {
  boolean: ['boolean'],
  integer: ['number'],
  string: ['string'],
  choice: ['string'],
  size: ['number', 'string'],
  list: ['string', 'array'],
  numericList: ['number', 'string', 'array'],
  map: ['object'],
  object: ['object'],
  function: ['function'],
}

function validateRange(option: NamedOption, value: unknown): void {
  if (option.kind === 'choice' && !option.choices.includes(value as string))
    throw createUsageError(`${formatFlagName(option.name)} takes one of ${option.choices.map(quoteString).join(', ')}`)
  if (option.kind !== 'integer') return
  const { name, min, max } = option
  if (typeof value === 'number' && Number.isSafeInteger(value) && value >= min && value <= (max ?? value)) return
  throw createUsageError(`${formatFlagName(name)} takes a whole number from ${min} ${max ? `to ${max}` : 'up'}`)
}

function validateEntries(values: object, options: readonly NamedOption[], side?: Side): void {
  const quoteName = (name: string): string => quoteString(side ? `${side}.${name}` : name)
  for (const [name, value] of Object.entries(values)) {
    const option = options.find((candidate) => candidate.name === name)
    if (!option) {
      const validNames = options.map((candidate) => candidate.name)
      const fix = `the nearest name is ${quoteName(findNearestName(name, validNames))}`
      throw createUsageError(`there is no option ${quoteName(name)}`, fix)
    }
    if (value === undefined) continue
    const type = Array.isArray(value) ? 'array' : typeof value
    const expectedTypes = VALUE_TYPES[option.kind]
    if (value !== null && !expectedTypes.includes(type))
      throw createUsageError(`the option ${quoteName(name)} has the type ${type}, not ${expectedTypes.join(' or ')}`)
    validateRange(option, value)
  }
}

/** Throws a usage error if `values` has an unknown name, or a value of the wrong type or out of range. */
export function validateOptions(values: TablesOptions): void {
  const options = listOptions('library')
  validateEntries(values, options)
  const sideOptions = options.filter(({ hasSideForms }) => hasSideForms)
  for (const side of SIDES) validateEntries(values[side] ?? {}, sideOptions, side)
}
