import { describe, expect, test } from 'vitest'
import { writeParquetBytes, writeParquetFile } from '../../../fixtures/footer-metadata.ts'
import {
  createAddAction,
  createMetadataAction,
  createProtocolAction,
  DeltaWriter,
} from '../../../fixtures/lake/delta.ts'
import { writeFileUnder } from '../../../fixtures/lake/files.ts'
import { IcebergWriter } from '../../../fixtures/lake/iceberg.ts'
import { writeRawParquet } from '../../../fixtures/raw-parquet.ts'
import { readTable } from '../../../fixtures/read-table.ts'
import { createScratchPath, writeScratchCsv } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'

// Stored and rebased values, from RebaseDateTime of Spark 4.1.2.
const DAY_CASES = [
  [-800000, -799996],
  [-719164, -719162],
  [-354222, -354227],
  [-354221, -354226],
  [-354220, -354226],
  [-141428, -141438],
  [-141427, -141427],
]
const SECOND_CASES = [
  ['UTC', -70000000000, -69999654400],
  ['UTC', -12219292801, -12220156801],
  ['Z', -30000000000, -30000518400],
  ['+08:00', -30604622400, -30605054400],
  ['GMT+8', -30604622400, -30605140800],
  ['America/Los_Angeles', -2717640001, -2717640423],
  ['America/Los_Angeles', -2717640000, -2717640000],
  ['America/Anchorage', -3225230000, -3225312824],
  ['Europe/Paris', -2208988801, -2208985762],
  ['Europe/Paris', -2208988800, -2208988800],
  ['Australia/Sydney', -5000000000, -5000000292],
]

const VERSION = 'org.apache.spark.version'
const LEGACY_DATETIME = 'org.apache.spark.legacyDateTime'
const LEGACY_INT96 = 'org.apache.spark.legacyINT96'
const TIME_ZONE = 'org.apache.spark.timeZone'
/** The Julian 1000-01-01, which is the Gregorian 1000-01-06. */
const JULIAN_DAY = -354280

const readCells = async (path) => (await readTable(path)).rows.flat()
const createDates = (data) => ({ name: 'v', type: 'INT32', converted_type: 'DATE', data })
const createTimestamps = (seconds) => ({
  name: 'v',
  type: 'INT64',
  converted_type: 'TIMESTAMP_MICROS',
  data: seconds.map((second) => BigInt(second) * 1_000_000n + 7n),
})

test.each(['int96', 'micros', 'millis'])(
  'a file of %s from Spark has the values that were written',
  async (encoding) => {
    // Spark 4.1.2 wrote these local times four times over, in the LEGACY mode and in America/Los_Angeles, whose local
    // mean time is -07:52:58. They are dictionary-encoded, as a date, a timestamp, a TIMESTAMP_NTZ and inside a list.
    const localTimes = [
      '0001-01-01 00:00:00',
      '1000-03-01 12:00:00.123',
      '1582-10-04 23:59:59',
      '1850-06-01 08:00:00',
      '2026-01-06 10:00:00',
      null,
    ]
    const expectedRows = Array.from({ length: 24 }, (_, id) => {
      const localTime = localTimes[id % 6]
      const instant =
        localTime &&
        Temporal.PlainDateTime.from(localTime).toZonedDateTime('America/Los_Angeles').toInstant().toString()
      return { id, d: localTime?.slice(0, 10) ?? null, t: instant, ntz: localTime, l: [{ t: instant }] }
    })
    const result = await diff(`fixtures/spark/legacy-${encoding}.parquet`, expectedRows, { key: 'id' })
    expect(result).toMatchObject({ changed_examples: [], unchanged: 24 })
  },
)

test('dates are rebased as Spark does, also when they are read again', async () => {
  const legacyTable = await readTable(
    writeParquetFile([createDates(DAY_CASES.map(([stored]) => stored))], { [VERSION]: '2.4.8' }),
  )
  expect(legacyTable).toEqual(await readTable(writeParquetFile([createDates(DAY_CASES.map(([, rebased]) => rebased))])))
})

test.each(SECOND_CASES)('in %s, the second %d is rebased to %d', async (zone, stored, rebased) => {
  const metadata = { [VERSION]: '3.5.0', [LEGACY_DATETIME]: '', [TIME_ZONE]: zone }
  expect(await readCells(writeParquetFile([createTimestamps([stored])], metadata))).toEqual(
    await readCells(writeParquetFile([createTimestamps([rebased])])),
  )
})

test.each([
  [{}, '06', '06'],
  [{ [VERSION]: '2.4.8' }, '01', '01'],
  [{ [VERSION]: '3.0.3' }, '06', '01'],
  [{ [VERSION]: '3.1.0' }, '06', '06'],
  [{ [VERSION]: '3.5.0', [LEGACY_DATETIME]: '' }, '01', '06'],
  [{ [VERSION]: '3.5.0', [LEGACY_INT96]: '' }, '06', '01'],
])('with the keys %j, a date is on day %s and an INT96 on day %s', async (keys, dateDay, int96Day) => {
  const metadata = { ...keys, [TIME_ZONE]: 'UTC' }
  const body = Buffer.alloc(12)
  body.writeBigInt64LE(1n)
  body.writeInt32LE(JULIAN_DAY + 2440588, 8)
  expect(await readCells(writeParquetFile([createDates([JULIAN_DAY])], metadata))).toEqual([`1000-01-${dateDay}`])
  expect(await readCells(writeRawParquet({ type: 'INT96', rows: 1, body, metadata }))).toEqual([
    `1000-01-${int96Day} 00:00:00.000000001`,
  ])
})

test.each([
  [{}, "does not record the writer's time zone"],
  [{ [TIME_ZONE]: 'PST' }, '"PST" is not in the tz database'],
  [{ [TIME_ZONE]: 'CET' }, '"CET" differ from the tz database'],
])('with the keys %j, only a timestamp before 1900 is an error', async (keys, cause) => {
  const writeSeconds = (...seconds) => writeParquetFile([createTimestamps(seconds)], { [VERSION]: '2.4.8', ...keys })
  expect(await readCells(writeSeconds(-2208988800))).toEqual([expect.stringMatching(/^1900-01-01 00:00:00.000007/)])
  await expect(readTable(writeSeconds(0, -2208988801))).rejects.toThrow(
    new RegExp(`table.parquet, column "v".*${cause}`),
  )
})

describe('a data file of a lake table', () => {
  const bytes = writeParquetBytes([{ ...createDates([JULIAN_DAY]), field_id: 1 }], { [VERSION]: '2.4.8' })
  const file = { path: 'data/legacy.parquet', size: bytes.length, rowCount: 1 }

  test('is rebased in Delta, and not pruned by bounds in the other calendar', async () => {
    const table = new DeltaWriter(createScratchPath('delta'))
    writeFileUnder(table.root, file.path, bytes)
    const bounds = { v: ['1000-01-06', '1000-01-06'] }
    table.commit([
      createProtocolAction(),
      createMetadataAction([{ name: 'v', type: 'date' }]),
      createAddAction({ ...file, bounds }),
    ])
    const result = await diff(table.root, writeScratchCsv('v', '1000-01-01'), { key: 'v', where: "v < '1000-01-03'" })
    expect(result).toMatchObject({ equal: true, unchanged: 1 })
  })

  test('is read as stored in Iceberg, whose readers do not rebase', async () => {
    const table = new IcebergWriter(createScratchPath('iceberg'), [{ id: 1, name: 'v', type: 'date' }])
    writeFileUnder(table.root, file.path, bytes)
    table.commit([file])
    expect(await diff(table.root, writeScratchCsv('v', '1000-01-06'), { key: 'v' })).toMatchObject({ equal: true })
  })
})
