import { expect, test } from 'vitest'
import { parseLiteral } from './literal-text.ts'

const INTEGER = { kind: 'integer', bits: 64, signed: true }
const DECIMAL = { kind: 'decimal', precision: 38, scale: 2 }
const TIMESTAMP = { kind: 'timestamp', unit: 'us', utc: true }
const toEpochMicros = (iso, extraMicros = 0n) => BigInt(Date.parse(iso)) * 1000n + extraMicros

test.each([
  [INTEGER, '-9223372036854775808', -(2n ** 63n)],
  [DECIMAL, '123456789012345678901234567890.1', 12345678901234567890123456789010n],
  [DECIMAL, '-1E+2', -10000n],
  [DECIMAL, '0E-18', 0n],
  [{ kind: 'float', bits: 32 }, '1.0E-1', Math.fround(0.1)],
  [{ kind: 'float', bits: 64 }, '-Infinity', Number.NEGATIVE_INFINITY],
  [{ kind: 'float', bits: 64 }, 'NaN', Number.NaN],
  [{ kind: 'date' }, '0011-03-05', BigInt(Date.parse('0011-03-05') / 86_400_000)],
  [TIMESTAMP, '1969-12-31 23:59:59.000001', toEpochMicros('1969-12-31T23:59:59Z', 1n)],
  [TIMESTAMP, '2024-01-31T10:00:00.5-05:30', toEpochMicros('2024-01-31T10:00:00.5-05:30')],
])('%j parses %s', (type, text, expected) => {
  expect(parseLiteral(type, text)).toBe(expected)
})

test.each([
  [INTEGER, '9223372036854775808'],
  [INTEGER, '1.5'],
  [DECIMAL, '0.001'],
  [DECIMAL, '.'],
  [{ kind: 'date' }, '2023-02-29'],
  [{ kind: 'boolean' }, 'yes'],
  [TIMESTAMP, '2024-01-31 10:00:00.0000001'],
])('%j rejects %s instead of rounding', (type, text) => {
  expect(() => parseLiteral(type, text)).toThrow('is not of the type')
})
