import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { hashText, hashWord } from '../../../fixtures/hash-values.ts'
import { ParseType } from '../../kernel/assembly/constants.ts'

const hashTimestampText = (text) => hashText(text, ParseType.Timestamp)
const hashStoredTimestamp = (word, unit) => hashWord(word, { kind: 'timestamp', unit, utc: true })
const dateArbitrary = fc.date({ min: new Date('0001-01-02'), max: new Date('9999-12-30'), noInvalidDate: true })
const padTwoDigits = (value) => String(value).padStart(2, '0')

test('text with any UTC offset equals the instant computed by Date', async () => {
  await fc.assert(
    fc.property(
      dateArbitrary,
      fc.integer({ min: -14 * 60, max: 14 * 60 }),
      fc.constantFrom('T', ' ', 't'),
      fc.constantFrom(':', ''),
      (date, offset, separator, colon) => {
        const localTime = new Date(date.getTime() + offset * 60_000).toISOString().slice(0, -1).replace('T', separator)
        const zone = `${offset < 0 ? '-' : '+'}${padTwoDigits(Math.trunc(Math.abs(offset) / 60))}${colon}${padTwoDigits(Math.abs(offset) % 60)}`
        const expected = hashStoredTimestamp(BigInt(date.getTime()), 'ms')
        expect(hashTimestampText(localTime + zone)).toBe(expected)
        expect(hashTimestampText(date.toISOString())).toBe(expected)
        expect(hashStoredTimestamp(BigInt(date.getTime()) * 1000n, 'us')).toBe(expected)
      },
    ),
  )
})

test('nanoseconds are preserved, including before 1970', async () => {
  await fc.assert(
    fc.property(fc.bigInt(-(2n ** 62n), 2n ** 62n), (nanos) => {
      const fraction = ((nanos % 10n ** 9n) + 10n ** 9n) % 10n ** 9n
      const wholeSeconds = new Date(Number((nanos - fraction) / 10n ** 6n)).toISOString().slice(0, 19)
      const text = `${wholeSeconds}.${String(fraction).padStart(9, '0')}`
      for (const variant of [text, `${text}000Z`, text.replace(/\.?0+$/, '')])
        expect(hashTimestampText(variant), variant).toBe(hashStoredTimestamp(nanos, 'ns'))
      expect(hashTimestampText(text)).not.toBe(hashStoredTimestamp(nanos + 1n, 'ns'))
    }),
  )
})

test('a date is valid exactly when the calendar has it, and equals its midnight', async () => {
  const year = fc.oneof(fc.integer({ min: 1, max: 9999 }), fc.constantFrom(1900, 2000, 2024, 2100))
  await fc.assert(
    fc.property(
      year,
      fc.oneof(fc.nat(13), fc.constant(2)),
      fc.oneof(fc.nat(32), fc.constant(29)),
      (year, month, day) => {
        const text = `${String(year).padStart(4, '0')}-${padTwoDigits(month)}-${padTwoDigits(day)}`
        const date = new Date(text)
        const isValidDate = !Number.isNaN(date.getTime()) && date.toISOString().startsWith(text)
        expect(hashTimestampText(text)).toBe(
          isValidDate ? hashWord(BigInt(date.getTime() / 86_400_000), { kind: 'date' }) : hashText(text),
        )
        if (isValidDate) expect(hashTimestampText(`${text} 00:00`)).toBe(hashTimestampText(text))
      },
    ),
  )
})

test.each([
  '0000-01-01',
  '2026-01-011',
  '2026-01-01T',
  '2026-01-01 10',
  '2026-01-01 10:',
  '2026-01-01 10:0',
  '2026-01-01 24:00:00',
  '2026-01-01 10:60:00',
  '2026-01-01 10:00:60',
  '2026-01-01 10:00:0',
  '2026-01-01 10:00:00.',
  '2026-01-01 10:00.5',
  '2026-01-01 10:00:00.0000000001',
  '2026-01-01 10:00:00+',
  '2026-01-01 10:00:00+2',
  '2026-01-01 10:00:00+24:00',
  '2026-01-01 10:00:00+02:0',
  '2026-01-01 10:00:00+02:00:00.5',
  '2026-01-01 10:00:00 CET',
  '2026-01-01 10:00:00ZZ',
])('%s stays text', (text) => {
  expect(hashTimestampText(text)).toBe(hashText(text))
})

test.each([
  '2026-01-01 12:00:00+02',
  '2026-01-01 10:00:00 UTC',
  '2026-01-01T10:00z',
  '2026-01-01 10:53:28+00:53:28',
  '2026-01-01 05:00:00 -0500',
  ' 2026-01-01 10:00 ',
])('%s equals 10:00 UTC', (text) => {
  expect(hashTimestampText(text)).toBe(hashStoredTimestamp(BigInt(Date.UTC(2026, 0, 1, 10)), 'ms'))
})

test('times of day compare by value in any unit, and never equal a timestamp', () => {
  const hashStoredTime = (word, unit) => hashWord(word, { kind: 'time', unit, utc: false })
  expect(hashText('12:30:00.25', ParseType.TimeOfDay)).toBe(hashStoredTime(45_000_250n, 'ms'))
  expect(hashText('0:00:01.000000001', ParseType.TimeOfDay)).toBe(hashStoredTime(1_000_000_001n, 'ns'))
  expect(hashText('24:00:00', ParseType.TimeOfDay)).toBe(hashStoredTime(86_400_000_000n, 'us'))
  expect(hashStoredTime(5n, 'ms')).not.toBe(hashStoredTimestamp(5n, 'ms'))
})

test('instants that overflow int64 microseconds do not collide with smaller ones', () => {
  expect(hashStoredTimestamp(2n ** 61n + 5n, 'ms')).not.toBe(hashStoredTimestamp(5n, 'ms'))
  expect(hashWord(2n ** 31n - 1n, { kind: 'date' })).toBe(hashStoredTimestamp((2n ** 31n - 1n) * 86_400_000n, 'ms'))
})
