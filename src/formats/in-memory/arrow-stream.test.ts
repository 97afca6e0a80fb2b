import { createRequire } from 'node:module'
import * as arrow from 'apache-arrow'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { generateArrowTable } from '../../../fixtures/arrow-tables.ts'
import { Random } from '../../../fixtures/random.ts'
import { readTable } from '../../../fixtures/read-table.ts'
import { writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { diff, diffSchemas } from '../../index.ts'
import { encodeArrowStream } from './arrow-stream.ts'

const roundTripRows = async (table) =>
  (await readTable(writeScratchFile('table', Buffer.concat([...encodeArrowStream(table)])))).rows

test('slices of tables with separate dictionaries', async () => {
  const slice = fc.record({ seed: fc.nat(), startRow: fc.nat(20), length: fc.integer({ min: 1, max: 20 }) })
  await fc.assert(
    fc.property(fc.array(slice, { minLength: 1, maxLength: 3 }), async (slices) => {
      const parts = slices.map(({ seed, startRow, length }) => {
        const { table, texts } = generateArrowTable(new Random(seed), 40)
        return { table: table.slice(startRow, startRow + length), texts: texts.slice(startRow, startRow + length) }
      })
      const table = { schema: parts[0].table.schema, batches: parts.flatMap(({ table }) => table.batches) }
      expect(await roundTripRows(table)).toEqual(parts.flatMap(({ texts }) => texts))
    }),
    { numRuns: 25 },
  )
})

test('a dictionary that grows from batch to batch', async () => {
  const type = new arrow.Dictionary(new arrow.Utf8(), new arrow.Int32())
  const builder = arrow.makeBuilder({ type, nullValues: [null] })
  const batches = [['a', 'b'], ['b'], [null, 'c', 'a']]
  const parts = batches.map((labels) =>
    labels.reduce((chainedBuilder, label) => chainedBuilder.append(label), builder).flush(),
  )
  expect((await roundTripRows(new arrow.Table({ v: new arrow.Vector(parts) }))).flat()).toEqual(batches.flat())
})

test('types keep their parameters', async () => {
  const fields = [
    new arrow.Decimal(2, 20, 256),
    new arrow.DateDay(),
    new arrow.TimeMicrosecond(),
    new arrow.TimestampSecond('UTC'),
    new arrow.TimestampNanosecond(),
    new arrow.DurationSecond(),
    new arrow.IntervalDayTime(),
    new arrow.Float16(),
  ].map((type, index) => new arrow.Field(`v${index}`, type))
  const uuid = new arrow.Field(
    'id',
    new arrow.FixedSizeBinary(16),
    true,
    new Map([['ARROW:extension:name', 'arrow.uuid']]),
  )
  const table = new arrow.Table(new arrow.Schema([...fields, uuid]))
  const { schema } = await diffSchemas(table, writeScratchFile('table.arrow', arrow.tableToIPC(table)))
  expect(schema).toMatchObject({ equal: true, notes: [] })
})

test('a table from another copy of the library is compared with a file', async () => {
  const { tableFromArrays } = createRequire(import.meta.url)('apache-arrow/Arrow.es2015.min')
  const table = tableFromArrays({ id: Int32Array.of(1, 2, 3), v: ['a', 'b', 'c'] }).slice(1)
  const result = await diff(table, writeScratchCsv('id,v', '2,b', '3,x'), { key: 'id' })
  expect(result).toMatchObject({ added: 0, removed: 0, changed: 1, unchanged: 1 })
})

test('the error for an unsupported type names the column', async () => {
  const type = new arrow.DenseUnion([0], [new arrow.Field('a', new arrow.Int32())])
  const children = [arrow.makeData({ type: new arrow.Int32(), data: [1] })]
  const table = new arrow.Table({
    v: arrow.makeVector(arrow.makeData({ type, typeIds: [0], valueOffsets: [0], children })),
  })
  await expect(diffSchemas(table, table)).rejects.toThrow(
    `the left table, column "v": venn cannot read Arrow's type Union`,
  )
})

test('a value that is not a table is a usage error', async () => {
  await expect(diffSchemas(writeScratchCsv('id'), { id: 1 })).rejects.toThrow(/right input is not a path/)
})

test('tables of different types that were concatenated are rejected', async () => {
  const table = arrow.tableFromArrays({ v: Int32Array.of(1) }).concat(arrow.tableFromArrays({ v: Float64Array.of(7) }))
  await expect(diff(table, [{ v: 1 }, { v: 0 }], { keyless: true })).rejects.toThrow('the column "v" of an Arrow table')
})
