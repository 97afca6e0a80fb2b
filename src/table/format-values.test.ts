import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { Arena } from '../kernel/arena.ts'
import { startKernel } from '../kernel/start.ts'
import { formatColumn } from './cell-text.ts'
import { visitConstant } from './literal.ts'

const arena = new Arena(startKernel())
const formatValue = (type, value) =>
  formatColumn(
    arena,
    { rowCount: 1, readColumn: (_, visit) => visitConstant(arena, type, value, 1, visit) },
    0,
    type,
  )[0]
const numRuns = fc.readConfigureGlobal().numRuns * 50

test('a double is formatted as String formats it', async () => {
  const doubles = fc.oneof(
    fc.double(),
    fc
      .tuple(fc.integer(), fc.integer({ min: -30, max: 30 }))
      .map(([coefficient, exponent]) => Number(`${coefficient}e${exponent}`)),
    fc.tuple(fc.integer(), fc.integer({ min: 1 })).map(([a, b]) => a / b),
    fc.tuple(fc.integer({ min: 1, max: 99 }), fc.integer({ min: -1074, max: 1000 })).map(([a, b]) => a * 2 ** b),
  )
  await fc.assert(
    fc.property(doubles, (value) => formatValue({ kind: 'float', bits: 64 }, value) === String(value)),
    { numRuns },
  )
})

test('a float32 is formatted with the fewest digits that round-trip', async () => {
  const getMinDigitCount = (value) =>
    [1, 2, 3, 4, 5, 6, 7, 8, 9].find((digitCount) => Math.fround(Number(value.toPrecision(digitCount))) === value)
  const floats = fc.oneof(
    fc.float({ noNaN: true, noDefaultInfinity: true }),
    fc.integer().map((cents) => Math.fround(cents / 100)),
  )
  await fc.assert(
    fc.property(floats.filter(Boolean), (value) => {
      const text = formatValue({ kind: 'float', bits: 32 }, value)
      return (
        Math.fround(Number(text)) === value &&
        text.replace(/e.*|\D/g, '').replace(/^0+|0+$/g, '').length <= getMinDigitCount(value)
      )
    }),
    { numRuns },
  )
})

test('a timestamp is formatted as toISOString formats it', async () => {
  const type = { kind: 'timestamp', unit: 'ms', utc: true }
  const formatIsoTimestamp = (millis) => new Date(millis).toISOString().replace('T', ' ').replace('.000', '')
  const millis = fc.integer({ min: Date.parse('0000-01-01'), max: Date.parse('9999-12-31') })
  await fc.assert(
    fc.property(millis, (value) => formatValue(type, BigInt(value)) === formatIsoTimestamp(value)),
    { numRuns },
  )
})

test.each([
  [{ kind: 'integer', bits: 64, signed: true }, -(2n ** 63n), '-9223372036854775808'],
  [{ kind: 'integer', bits: 64, signed: false }, -1n, '18446744073709551615'],
  [{ kind: 'decimal', precision: 40, scale: 3 }, -(10n ** 38n) - 5n, `-1${'0'.repeat(35)}.005`],
  [{ kind: 'decimal', precision: 9, scale: 4 }, 0n, '0.0000'],
  [{ kind: 'decimal', precision: 9, scale: -2 }, 12n, '1200'],
  [{ kind: 'date' }, -719529n, '-0001-12-31'],
  [{ kind: 'duration', unit: 'ns' }, -360_000_000_000_001n, '-100:00:00.000000001'],
  [{ kind: 'timestamp', unit: 'us', utc: false }, -10n, '1969-12-31 23:59:59.999990'],
])('%j', (type, value, text) => expect(formatValue(type, value)).toBe(text))
