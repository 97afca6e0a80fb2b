import { expect, test } from 'vitest'
import { formatType, TEXT } from '../../table/schema.ts'
import { getCommonType } from './common-type.ts'

const createInteger = (bits, signed = true) => ({ kind: 'integer', bits, signed })
const createFloat = (bits) => ({ kind: 'float', bits })
const createDecimal = (precision, scale) => ({ kind: 'decimal', precision, scale })
const createString = (form) => ({ kind: 'string', form })
const createTimestamp = (unit) => ({ kind: 'timestamp', unit, utc: false })
const createDuration = (unit) => ({ kind: 'duration', unit })
const createNested = (kind, types) => ({
  kind,
  children: Object.entries(types).map(([name, type]) => ({ name, type, nullable: true })),
})

test.each([
  [{ kind: 'null' }, TEXT, 'untyped'],
  [TEXT, createInteger(8), 'int8'],
  [createInteger(32), createInteger(64), 'int64'],
  [createInteger(32, false), createInteger(8), 'int64'],
  [createInteger(32), createDecimal(5, 2), 'decimal(12,2)'],
  [createFloat(32), createFloat(32), 'float32'],
  [createFloat(32), createFloat(16), 'float64'],
  [createFloat(32), createDecimal(5, 2), 'float64'],
  [{ kind: 'date' }, createTimestamp('ms'), 'timestamp(ms)'],
  [createTimestamp('ns'), createTimestamp('ms'), 'timestamp(ns)'],
  [createDuration('s'), createDuration('us'), 'duration(us)'],
  [createString('string'), createString('binary'), 'binary'],
  [
    createNested('list', { item: createInteger(8) }),
    createNested('list', { element: createInteger(16) }),
    'list<int16>',
  ],
  [
    createNested('struct', { a: createInteger(8), b: TEXT }),
    createNested('struct', { a: createFloat(32) }),
    'struct<a: float64, b: untyped>',
  ],
  [createInteger(8), createString('string'), undefined],
  [createInteger(8), { kind: 'boolean' }, undefined],
  [createString('uuid'), createString('string'), undefined],
  [createDuration('s'), createDuration('interval'), undefined],
  [createNested('list', { item: createInteger(8) }), createNested('list', { item: { kind: 'date' } }), undefined],
])('the common type of pair %#', (a, b, expected) => {
  expect([getCommonType(a, b), getCommonType(b, a)].map((type) => type && formatType(type))).toEqual([
    expected,
    expected,
  ])
})
