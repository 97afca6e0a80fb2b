import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { getLineText } from './table.ts'
import { createChangeLine, formatPercentage, formatValuePair } from './values.ts'

test.each([
  ['plain words', 'a b', 'a c', 'a b → a c'],
  ['a trailing space', 'a', 'a ', 'a → "a "'],
  ['a doubled space', 'a b', 'a  b', 'a b → "a  b"'],
  ['a tab', 'a b', 'a\tb', 'a b → "a\\tb"'],
  ['a no-break space', 'a b', 'a\u00a0b', 'a b → "a\\u00a0b"'],
  ['a zero-width space', 'ab', 'a\u200bb', 'ab → "a\\u200bb"'],
  ['a variation selector', '❤', '❤\ufe0f', '❤ → "❤\\ufe0f"'],
  ['Unicode form', 'caf\u00e9', 'cafe\u0301', '"caf\\u00e9" → "cafe\\u0301"'],
  ['an accent, which is visible without escaping', 'café', 'cafe', 'café → cafe'],
  ['NULL and the string NULL', null, 'NULL', 'NULL → "NULL"'],
  ['NULL and the empty string', null, '', 'NULL → ""'],
  ['a character and its escape sequence', '\u200b', '\\u200b', '"\\u200b" → "\\\\u200b"'],
  ['nested values', '["a"]', '["a\u00a0"]', '["a"] → ["a\\u00a0"]'],
  ['one text in two types', '1', '1', '1 → 1 (stored differently)'],
  ['wide characters', `${'語'.repeat(30)}a`, `${'語'.repeat(30)}b`, `…${'語'.repeat(6)}a → …${'語'.repeat(6)}b`],
  [
    'half of a surrogate pair',
    `${'x'.repeat(39)}😀`,
    `${'x'.repeat(39)}😁`,
    `…${'x'.repeat(12)}😀 → …${'x'.repeat(12)}😁`,
  ],
])('%s', (_, left, right, expected) => {
  expect(getLineText(createChangeLine({ left, right }, 40))).toBe(expected)
})

test('texts that differ never look the same, at any width', async () => {
  const textArbitrary = fc.string({ unit: fc.constantFrom(...'ab "\\\t\u00a0\u200b\u0301é語😀😁'), maxLength: 60 })
  await fc.assert(
    fc.property(
      textArbitrary,
      textArbitrary,
      textArbitrary,
      fc.integer({ min: 12, max: 40 }),
      (prefix, a, b, maxWidth) => {
        fc.pre(a !== b)
        const [left, right] = formatValuePair({ left: prefix + a, right: prefix + b }, maxWidth)
        expect(left.normalize()).not.toBe(right.normalize())
      },
    ),
  )
})

test('a percentage is never rounded to 0 or 100', () => {
  expect([0, 0.001, 12.5, 99.999, 100].map(formatPercentage)).toEqual([
    '0.00%',
    '<0.01%',
    '12.50%',
    '>99.99%',
    '100.00%',
  ])
})
