import { readFileSync } from 'node:fs'
import * as arrow from 'apache-arrow'
import { describe, expect, test } from 'vitest'
import { writeParquetBytes } from '../../fixtures/footer-metadata.ts'
import { createAddAction, createMetadataAction, createProtocolAction, DeltaWriter } from '../../fixtures/lake/delta.ts'
import { writeFileUnder } from '../../fixtures/lake/files.ts'
import { readTable } from '../../fixtures/read-table.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../fixtures/scratch-directory.ts'
import { diff } from '../index.ts'

const ROW_GROUP_ROW_COUNT = 7

/** Returns pandas metadata as Python serializes it, with NaN and arbitrary-precision integers. */
function createMetadata(start, stop, step = 1, name = 'id') {
  const range = `{"kind": "range", "name": ${JSON.stringify(name)}, "start": ${start}, "stop": ${stop}, "step": ${step}}`
  return { pandas: `{"index_columns": [${range}], "attributes": {"scale": NaN, "unit": "\\"NaN"}}` }
}

function createArrowTable(values, metadata) {
  const { schema, batches } = new arrow.Table({ v: arrow.vectorFromArray(values, new arrow.Utf8()) })
  const annotatedSchema = new arrow.Schema(schema.fields, new Map(Object.entries(metadata)))
  const batch = new arrow.RecordBatch(annotatedSchema, batches[0].data)
  const batchCount = Math.ceil(values.length / ROW_GROUP_ROW_COUNT)
  const slices = Array.from({ length: batchCount }, (_, index) =>
    batch.slice(index * ROW_GROUP_ROW_COUNT, (index + 1) * ROW_GROUP_ROW_COUNT),
  )
  return new arrow.Table(annotatedSchema, slices)
}

const writeParquet = (data, metadata) =>
  writeParquetBytes([{ name: 'v', type: 'BYTE_ARRAY', converted_type: 'UTF8', data }], metadata, ROW_GROUP_ROW_COUNT)
const writeArrow = (values, metadata) => arrow.tableToIPC(createArrowTable(values, metadata), 'file')

describe.each([
  ['parquet', writeParquet],
  ['arrow', writeArrow],
])('a pandas range index in %s', (format, writeBytes) => {
  const writeFile = (values, metadata) => writeScratchFile(`table.${format}`, writeBytes(values, metadata))

  test.each([
    [1n, 21n, 1n],
    [10n, -48n, -3n],
    [2n ** 62n + 1n, 2n ** 62n + 97n, 5n],
  ])('from %d to %d by %d is a column, in any split and selection', async (start, stop, step) => {
    const expectedRows = Array.from({ length: 20 }, (_, row) => [`v${row}`, String(start + BigInt(row) * step)])
    const path = writeFile(
      expectedRows.map(([value]) => value),
      createMetadata(start, stop, step),
    )
    expect(await readTable(path, { splitRowCount: 4 }, 3)).toEqual({
      names: ['v', 'id'],
      rows: expectedRows,
      selectedRows: expectedRows.filter((_, row) => row % 3 === 0),
    })
  })

  test('is a key, is filtered, and appears in examples and exports', async () => {
    const [left, right] = [1, 2].map((start) => writeFile(['a', 'b', 'c'], createMetadata(start, start + 3)))
    const output = createScratchPath('rows.csv')
    const result = await diff(left, right, { where: 'id <> 2', output })
    expect(result).toMatchObject({
      key: ['id'],
      added: 1,
      removed: 1,
      changed: 1,
      changed_examples: [{ key: { id: '3' } }],
    })
    expect(readFileSync(output, 'utf8')).toMatch(/^changed,3,.*,c,b$/m)
  })

  test('is not a column if it is unnamed', async () => {
    expect((await readTable(writeFile(['a'], createMetadata(5, 6, 1, null)))).names).toEqual(['v'])
  })

  test('is renamed if a stored column has the same name', async () => {
    const { names, rows } = await readTable(writeFile(['a'], createMetadata(5, 6, 1, 'v')))
    expect([names, ...rows]).toEqual([
      ['v', '__index_level_0__'],
      ['a', '5'],
    ])
  })

  test('is ignored, with a note, if its length is not the row count', async () => {
    const result = await diff(writeFile(['a'], createMetadata(1, 4)), writeScratchCsv('v', 'a'))
    expect(result).toMatchObject({ equal: true, schema: { notes: [expect.stringContaining('"id" is ignored')] } })
  })

  test.each([
    [
      'one for each file',
      ['a', 'b'],
      [
        [1, 3],
        [3, 4],
      ],
      ['1', '2', '3'],
    ],
    [
      'one for all files',
      ['a', 'b'],
      [
        [1, 4],
        [1, 4],
      ],
      ['1', '2', '3'],
    ],
    [
      'one for all partitions, whose row order is lost',
      ['p=x/a', 'p=y/b'],
      [
        [1, 4],
        [1, 4],
      ],
      ['x', 'x', 'y'],
    ],
  ])('in a directory: %s', async (_, names, ranges, expectedCells) => {
    const files = [['a', 'b'], ['c']].map((values, index) => [
      `${names[index]}.${format}`,
      writeBytes(values, createMetadata(...ranges[index])),
    ])
    const { rows } = await readTable(writeScratchDirectory(Object.fromEntries(files)))
    expect(rows).toEqual(['a', 'b', 'c'].map((value, row) => [value, expectedCells[row]]))
  })

  test.each([
    [createMetadata(1, 2, 0), 'has the step 0'],
    [createMetadata(1.5, 2), 'not an integer'],
    [{ pandas: '{"index_columns": [{"kind": "range"' }, '"pandas" metadata is not a JSON object'],
  ])('%j is an error', async (metadata, cause) => {
    await expect(readTable(writeFile(['a'], metadata))).rejects.toThrow(cause)
  })
})

test('an Arrow table in memory has its range index', async () => {
  const result = await diff(createArrowTable(['a', 'b'], createMetadata(7, 9)), writeScratchCsv('id,v', '7,a', '8,b'))
  expect(result).toMatchObject({ equal: true, unchanged: 2 })
})

test('a data file of a lake table has only the columns of the table', async () => {
  const bytes = writeParquet(['a'], createMetadata(1, 2))
  const table = new DeltaWriter(createScratchPath('delta'))
  writeFileUnder(table.root, 'a.parquet', bytes)
  const fields = ['v', 'id'].map((name) => ({ name, type: 'string' }))
  table.commit([
    createProtocolAction(),
    createMetadataAction(fields),
    createAddAction({ path: 'a.parquet', size: bytes.length, rowCount: 1 }),
  ])
  expect(await diff(table.root, writeScratchCsv('v,id', 'a,'), { key: 'v' })).toMatchObject({
    equal: true,
    schema: { notes: [] },
  })
})
