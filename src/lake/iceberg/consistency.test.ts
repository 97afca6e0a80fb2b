import { statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { writeLakeDataFile } from '../../../fixtures/lake/data.ts'
import { writeFileUnder } from '../../../fixtures/lake/files.ts'
import { DEFAULT_TABLE_LOCATION, IcebergWriter } from '../../../fixtures/lake/iceberg.ts'
import { createEntrySchema, encodeAvroFile, MANIFEST_LIST_SCHEMA } from '../../../fixtures/lake/manifest.ts'
import { createScratchPath } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'

const FIELDS = ['id', 'part'].map((name, index) => ({ id: index + 1, name, type: 'int' }))
const countRows = async ({ root }) => (await diff(root, [{ id: 1 }], { key: 'id' })).left_rows

/** Writes two rows each to partitions 1 and 2: the manifest is `metadata/1.avro`, and its list `metadata/2.avro`. */
async function createTable() {
  const table = new IcebergWriter(createScratchPath('iceberg'), FIELDS, { partitionBy: [[2, 'int']] })
  const files = []
  for (const part of [1, 2]) {
    const file = await writeLakeDataFile(table.root, `SELECT unnest([${part}, ${-part}]) AS id`, '{id: 1}')
    files.push({ ...file, partition: [part] })
  }
  table.commit(files)
  return { table, files }
}

async function createPositionDelete({ root }, { path }, part) {
  const file = await writeLakeDataFile(
    root,
    `SELECT '${DEFAULT_TABLE_LOCATION}/${path}' AS file_path, 0::BIGINT AS pos`,
  )
  return { ...file, isPositions: true, partition: [part] }
}

test.each([
  ['total-data-files', '3', 2],
  ['total-data-files', '1', 2],
  ['total-delete-files', '2', 1],
  ['total-delete-files', '0', 1],
])('a summary with %s=%s is rejected', async (field, declaredCount, actualCount) => {
  const { table, files } = await createTable()
  table.commit([table.writeDeletionVector(files[0], [0])], [], { 'total-data-files': '2', 'total-delete-files': '1' })
  expect(await countRows(table)).toBe(3)
  table.commit([], [], { [field]: declaredCount })
  await expect(countRows(table)).rejects.toThrow(`${field}=${declaredCount}, but its manifests list ${actualCount}`)
})

describe('a delete in a different partition from its data file', () => {
  test.each([
    ['a position delete file among data files', (table, file) => createPositionDelete(table, file, 2)],
    ['a position delete file in an empty partition', (table, file) => createPositionDelete(table, file, 3)],
    ['a deletion vector', (table, file) => table.writeDeletionVector({ ...file, partition: [2] }, [0])],
  ])('is rejected as %s', async (_, createDelete) => {
    const { table, files } = await createTable()
    table.commit([await createDelete(table, files[0])])
    await expect(countRows(table)).rejects.toThrow(`${files[0].path}, which is in another partition`)
    await expect(diff(`${table.root}#~1`, table.root, { key: 'id' })).rejects.toThrow('in another partition')
  })

  test('is ignored once that file has been removed', async () => {
    const { table, files } = await createTable()
    table.commit([await createPositionDelete(table, files[0], 3)], [files[0]])
    expect(await countRows(table)).toBe(2)
  })
})

test('a partition tuple with no field ids is rejected', async () => {
  const { table, files } = await createTable()
  const schema = JSON.parse(JSON.stringify(createEntrySchema(['int'])).replace(',"field-id":1000', ''))
  const entries = files.map(({ path, size, rowCount, partition: [p0] }) => ({
    status: 1,
    data_file: {
      content: 0,
      file_path: `${DEFAULT_TABLE_LOCATION}/${path}`,
      file_format: 'PARQUET',
      partition: { p0 },
      record_count: rowCount,
      file_size_in_bytes: size,
    },
  }))
  writeFileUnder(table.root, 'metadata/1.avro', encodeAvroFile(schema, entries, 'null'))
  await expect(countRows(table)).rejects.toThrow('a partition tuple lacks the field id 1000')
})

test('a manifest with no file counts must have its stated length', async () => {
  const { table } = await createTable()
  const fields = [
    ...MANIFEST_LIST_SCHEMA.fields.slice(0, 2),
    { name: 'manifest_length', type: 'long', 'field-id': 501 },
  ]
  const { size } = statSync(join(table.root, 'metadata/1.avro'))
  const writeManifestList = (length) => {
    const manifest = {
      manifest_path: `${DEFAULT_TABLE_LOCATION}/metadata/1.avro`,
      partition_spec_id: 1,
      manifest_length: length,
    }
    writeFileUnder(
      table.root,
      'metadata/2.avro',
      encodeAvroFile({ ...MANIFEST_LIST_SCHEMA, fields }, [manifest], 'null'),
    )
  }
  writeManifestList(size)
  expect(await countRows(table)).toBe(4)
  writeManifestList(size + 1)
  await expect(countRows(table)).rejects.toThrow(`it has ${size} bytes, but the manifest list says ${size + 1}`)
})

test('a main branch that is not at the current snapshot is rejected', async () => {
  const { table } = await createTable()
  table.writeMetadata('v9', {
    'current-snapshot-id': -1,
    refs: { main: { 'snapshot-id': table.current, type: 'branch' } },
  })
  await expect(countRows(table)).rejects.toThrow('but current-snapshot-id is -1')
})
