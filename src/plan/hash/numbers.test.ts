import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { hashFloat, hashText, hashWideDecimal, hashWord } from '../../../fixtures/hash-values.ts'
import { ParseType } from '../../kernel/assembly/constants.ts'

const INT64 = { kind: 'integer', bits: 64, signed: true }
const hashNumber = (text, floatBits = 0) => hashText(text, ParseType.Number, floatBits)
const isNumber = (text) => hashNumber(text) !== hashText(text)

/** Returns several notations of `unscaled` × 10^-`scale`. */
function formatVariants(unscaled, scale, shift) {
  const sign = unscaled < 0n ? '-' : ''
  const digits = String(unscaled < 0n ? -unscaled : unscaled)
  const insertPoint = (fractionDigitCount) =>
    digits.padStart(fractionDigitCount + 1, '0').replace(new RegExp(`(\\d{${fractionDigitCount}})$`), '.$1')
  return [
    insertPoint(scale),
    `${insertPoint(scale)}000`,
    `${digits}e-${scale}`,
    `${insertPoint(shift)}E${shift >= scale ? '+' : ''}${shift - scale}`,
  ].map((text) => sign + text)
}

const integerArbitrary = fc
  .tuple(
    fc.integer({ min: 0, max: 150 }).chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits))),
    fc.nat(20),
  )
  .map(([digits, zeroCount]) => digits * 10n ** BigInt(zeroCount > 10 ? 0 : zeroCount))

describe('exact numbers, against BigInt', () => {
  test('every notation and physical type of a decimal has the same hash', async () => {
    await fc.assert(
      fc.property(integerArbitrary, fc.nat(40), fc.nat(40), (unscaled, scale, shift) => {
        const expected = hashWideDecimal(unscaled, scale, 32)
        for (const text of formatVariants(unscaled, scale, shift)) expect(hashNumber(text), text).toBe(expected)
        expect(hashWideDecimal(unscaled * 1000n, scale + 3, 27)).toBe(expected)
        if (BigInt.asIntN(64, unscaled) === unscaled)
          expect(hashWord(unscaled, { kind: 'decimal', precision: 18, scale })).toBe(expected)
      }),
    )
  })

  test.each([2n ** 63n, 10n ** 19n, 2n ** 64n, 5n * 2n ** 64n, 10n ** 37n, 10n ** 38n, 2n ** 127n - 2n])(
    'around %s, in any width that holds it',
    (boundary) => {
      for (const value of [boundary - 1n, boundary, boundary + 1n].flatMap((magnitude) => [magnitude, -magnitude])) {
        const widths = [9, 12, 16, 17, 32].filter((bytes) => BigInt.asIntN(8 * bytes, value) === value)
        const hashes = [
          ...widths.map((bytes) => hashWideDecimal(value, 4, bytes)),
          ...formatVariants(value, 4, 30).map((text) => hashNumber(text)),
        ]
        expect(new Set(hashes).size, String(value)).toBe(1)
      }
    },
  )

  test('adjacent values, negations and powers of ten differ', async () => {
    await fc.assert(
      fc.property(
        integerArbitrary.filter((value) => value > 1n || value < -1n),
        fc.nat(30),
        (value, scale) => {
          const variants = [value, value + 1n, value - 1n, -value, value * 10n, value + 2n ** 64n]
          expect(new Set(variants.map((variant) => hashNumber(`${variant}e-${scale}`))).size).toBe(
            new Set(variants).size,
          )
        },
      ),
    )
  })

  test.each([0n, -1n, 2n ** 63n - 1n, -(2n ** 63n), 10n ** 18n, 9n * 10n ** 18n])('the int64 %s', (value) => {
    for (const text of formatVariants(value, 0, 5)) expect(hashNumber(text), text).toBe(hashWord(value, INT64))
  })

  test.each([2n ** 63n, 10n ** 19n - 1n, 10n ** 19n, 2n ** 64n - 1n])('the uint64 %s', (value) => {
    const hash = hashWord(BigInt.asIntN(64, value), { ...INT64, signed: false })
    expect(hash).toBe(hashNumber(String(value)))
    expect(hash).not.toBe(hashWord(BigInt.asIntN(64, value), INT64))
  })

  test('text is a number exactly when it follows the grammar', async () => {
    const grammar = /^-?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[+-]?\d{1,9})?$/i
    const tokenArbitrary = fc.constantFrom(
      '0',
      '1',
      '9',
      '.',
      '-',
      '+',
      'e',
      'E',
      '/',
      ':',
      'x',
      '12345678',
      '1234567890123456',
    )
    const textArbitrary = fc.array(tokenArbitrary, { minLength: 1, maxLength: 6 }).map((parts) => parts.join(''))
    await fc.assert(
      fc.property(textArbitrary, (text) => isNumber(text) === grammar.test(text)),
      { numRuns: 20_000 },
    )
  })
})

/** Whether the text is the float's exact value rounded to the digits written, by BigInt arithmetic. */
function isRounded(text, float) {
  const [, integerPart, fraction = '', exponent = '0'] = /^(\d+)\.?(\d*)(?:e(.*))?$/.exec(text)
  const digits = (integerPart + fraction).replace(/0+$/, '')
  const power = Number(exponent) + integerPart.length - digits.length
  const bits = new BigUint64Array(Float64Array.of(float).buffer)[0]
  const mantissa = (bits & (2n ** 52n - 1n)) + (bits >> 52n ? 2n ** 52n : 0n)
  const shift = Math.max(Number(bits >> 52n), 1) - 1075
  const unit = 10n ** BigInt(power + 500) * 2n ** 1100n
  const distance = BigInt(digits) * unit - mantissa * 2n ** BigInt(shift + 1100) * 10n ** 500n
  return 2n * (distance < 0n ? -distance : distance) <= unit
}

describe('text compared with a float, against Number', () => {
  const decodeDouble = (bits) => new Float64Array(BigUint64Array.of(bits).buffer)[0]
  const positiveDoubleArbitrary = fc.oneof(
    fc.bigInt(1n, 0x7fef_ffff_ffff_ffffn).map(decodeDouble),
    fc.bigInt(0x3e00_0000_0000_0000n, 0x4400_0000_0000_0000n).map(decodeDouble),
    fc.integer({ min: -1074, max: 1023 }).map((exponent) => 2 ** exponent),
  )

  test('the shortest representation and any longer rounding equal the double', async () => {
    await fc.assert(
      fc.property(positiveDoubleArbitrary, fc.integer({ min: 17, max: 40 }), (value, digits) => {
        expect(hashNumber(String(value), 64), String(value)).toBe(hashFloat(value))
        expect(hashNumber((-value).toPrecision(digits), 64)).toBe(hashFloat(-value))
      }),
      { numRuns: 5000 },
    )
  })

  test('a representation with its last digit changed is equal only if it is still the rounded or the shortest one', async () => {
    await fc.assert(
      fc.property(
        positiveDoubleArbitrary,
        fc.integer({ min: 13, max: 21 }),
        fc.integer({ min: 1, max: 9 }),
        (value, fractionDigitCount, digit) => {
          const text = value.toExponential(fractionDigitCount).replace(/\de/, `${digit}e`)
          const parsedValue = Number(text)
          fc.pre(Number.isFinite(parsedValue) && parsedValue > 0)
          expect(hashNumber(text, 64) === hashFloat(parsedValue), text).toBe(
            isRounded(text, parsedValue) || text === parsedValue.toExponential(),
          )
        },
      ),
      { numRuns: 5000 },
    )
  })

  test('a float32 equals the roundings of its value that round-trip, and its representation as a double', async () => {
    const float32Arbitrary = fc
      .integer({ min: 1, max: 0x7f7f_ffff })
      .map((bits) => new Float32Array(Uint32Array.of(bits).buffer)[0])
    await fc.assert(
      fc.property(
        float32Arbitrary,
        fc.integer({ min: 3, max: 11 }),
        fc.integer({ min: 1, max: 9 }),
        (value, fractionDigitCount, digit) => {
          expect(hashNumber(String(value), 32)).toBe(hashFloat(value))
          for (const text of [
            value.toExponential(fractionDigitCount),
            value.toExponential(fractionDigitCount).replace(/\de/, `${digit}e`),
          ]) {
            const parsedValue = Math.fround(Number(text))
            fc.pre(Number.isFinite(parsedValue) && parsedValue > 0 && !Number.isInteger(Math.log2(parsedValue)))
            expect(hashNumber(text, 32) === hashFloat(parsedValue), text).toBe(isRounded(text, parsedValue))
          }
        },
      ),
      { numRuns: 5000 },
    )
  })

  test('integers and decimals compared with a float hash the same as their text', async () => {
    await fc.assert(
      fc.property(integerArbitrary, fc.nat(20), fc.constantFrom(16, 32, 64), (unscaled, scale, bits) => {
        expect(hashWideDecimal(unscaled, scale, 32, bits)).toBe(hashNumber(`${unscaled}e-${scale}`, bits))
      }),
    )
  })

  test.each([
    ['0.10000000000000001', 64, 0.1, true],
    ['0.10000000000000002', 64, 0.1, false],
    ['9007199254740993', 64, 9007199254740992, false],
    ['9007199254740992', 64, 9007199254740992, true],
    ['1e23', 64, 1e23, true],
    ['1e400', 64, Number.POSITIVE_INFINITY, false],
    ['1e-400', 64, 0, false],
    ['1e999999999', 32, Number.POSITIVE_INFINITY, false],
    ['-0.0', 64, 0, true],
    ['-NaN', 64, Number.NaN, true],
    ['-Infinity', 32, Number.NEGATIVE_INFINITY, true],
    ['1234567.89', 32, 1234567.875, false],
    ['1234567.88', 32, 1234567.875, true],
    ['1234567.90', 32, 1234567.875, true],
    ['16777217', 32, 16777216, false],
    ['0.1', 16, 0.0999755859375, true],
    ['65504', 16, 65504, true],
    ['65520', 16, 65504, false],
  ])('%s compared with a float%i of %d: %s', (text, bits, value, isEqual) => {
    expect(hashNumber(text, bits) === hashFloat(value)).toBe(isEqual)
  })
})
