// Casts typed values to text, for columns that are compared as text.

import type { Arena } from '../../kernel/arena.ts'
import type { Address } from '../../kernel/kernel.ts'
import type { ScalarValues, Values } from '../../table/batch.ts'
import { formatVector } from '../../table/cell-text.ts'
import { formatValues } from '../../table/format-values.ts'
import { isJsonValue, STRING } from '../../table/schema.ts'
import type { BooleanFormat } from '../cell-rule.ts'

const BOOLEAN_LITERALS: Record<BooleanFormat, readonly string[]> = {
  words: ['false', 'true'],
  letters: ['f', 't'],
  digits: ['0', '1'],
}

function formatAsSpans(arena: Arena, values: Values, booleanFormat: BooleanFormat): Address {
  const { type, count } = values
  const mayBeBoolean = booleanFormat !== 'words' && (type.kind === 'boolean' || isJsonValue(type))
  // Most writers omit the trailing zeros of a fractional second.
  const spans =
    values.layout === 'nested' || mayBeBoolean ? undefined : formatValues(arena, values, { trimsFractionZeros: true })
  if (spans !== undefined) return spans
  const texts: (string | null)[] = []
  formatVector(arena, { values, count, rows: { first: 0 } }, type, texts)
  return arena.allocSpans(
    mayBeBoolean
      ? texts.map((text) => BOOLEAN_LITERALS[booleanFormat][BOOLEAN_LITERALS.words.indexOf(text ?? '')] ?? text)
      : texts,
  )
}

export function castToText(arena: Arena, values: Values, booleanFormat: BooleanFormat): ScalarValues {
  return {
    layout: 'spans',
    type: STRING,
    address: formatAsSpans(arena, values, booleanFormat),
    count: values.count,
  }
}
