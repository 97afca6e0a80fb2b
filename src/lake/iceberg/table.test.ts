import { readdirSync, readFileSync, rmSync, truncateSync, utimesSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { writeLakeDataFile } from '../../../fixtures/lake/data.ts'
import { writeFileUnder } from '../../../fixtures/lake/files.ts'
import { DEFAULT_TABLE_LOCATION, IcebergWriter } from '../../../fixtures/lake/iceberg.ts'
import { createScratchPath, writeScratchCsv } from '../../../fixtures/scratch.ts'
import { diff, diffSchemas, history } from '../../index.ts'

const ID_FIELD = { id: 1, name: 'id', type: 'int' }
const createStructType = (...fields) => ({
  type: 'struct',
  fields: fields.map((field) => ({ required: false, ...field })),
})
const createListType = (id, element) => ({ type: 'list', 'element-id': id, element, 'element-required': false })
const createTable = (fields = [ID_FIELD], options) => new IcebergWriter(createScratchPath('iceberg'), fields, options)
const writeIdsFile = ({ root }, ...ids) => writeLakeDataFile(root, `SELECT unnest([${ids}]) AS id`, '{id: 1}')

async function expectRows(input, query) {
  const result = await diff(input, await copyQueryToFile('expected.parquet', query), { key: 'id' })
  expect(result).toMatchObject({ equal: true, changed_examples: [] })
}

describe('columns', () => {
  test('are resolved by id at every depth, and those that a file lacks take their default', async () => {
    const pointFields = [
      { id: 5, name: 'y', type: 'long' },
      { id: 4, name: 'renamed', type: 'double' },
      { id: 9, name: 'x', type: 'string', 'initial-default': 'new' },
    ]
    const table = createTable([
      ID_FIELD,
      { id: 2, name: 'points', type: createListType(3, createStructType(...pointFields)) },
      { id: 6, name: 's', type: createStructType({ id: 10, name: 'old', type: 'int' }) },
    ])
    const storedRowsQuery = `FROM (VALUES (1, [{x: 0.1::FLOAT, y: 2}, NULL], {old: 1}), (2, NULL, NULL)) t(id, p, s)`
    table.commit([
      await writeLakeDataFile(
        table.root,
        storedRowsQuery,
        '{id: 1, p: {__duckdb_field_id: 2, element: {__duckdb_field_id: 3, x: 4, y: 5}}, s: {__duckdb_field_id: 6, old: 7}}',
      ),
    ])
    await expectRows(
      table.root,
      `FROM (VALUES (1, [{y: 2, renamed: 0.1::FLOAT::DOUBLE, x: 'new'}, NULL], {old: NULL::INT}), (2, NULL, NULL)) t(id, points, s)`,
    )
  })

  test('have defaults of nested types', async () => {
    const map = {
      type: 'map',
      'key-id': 5,
      key: 'string',
      'value-id': 6,
      value: 'decimal(9, 2)',
      'value-required': false,
    }
    const table = createTable([
      ID_FIELD,
      { id: 2, name: 'l', type: createListType(3, 'long'), 'initial-default': [9007199254740993n, null] },
      { id: 4, name: 'm', type: map, 'initial-default': { keys: ['a'], values: ['-1.50'] } },
      {
        id: 7,
        name: 's',
        type: createStructType({ id: 8, name: 'd', type: 'date', 'initial-default': '2026-01-31' }),
        'initial-default': {},
      },
    ])
    table.commit([await writeIdsFile(table, 1)])
    await expectRows(
      table.root,
      `SELECT 1 AS id, [9007199254740993, NULL] AS l, MAP {'a': -1.5} AS m, {d: DATE '2026-01-31'} AS s`,
    )
  })

  test('are resolved by the name mapping in a file with no ids, and are rejected without one', async () => {
    const mapping = JSON.stringify([
      { 'field-id': 1, names: ['key', 'id'] },
      { 'field-id': 2, names: ['s'], fields: [{ 'field-id': 3, names: ['was'] }] },
    ])
    const fields = [ID_FIELD, { id: 2, name: 's', type: createStructType({ id: 3, name: 'now', type: 'int' }) }]
    const [mappedTable, unmappedTable] = [
      createTable(fields, { properties: { 'schema.name-mapping.default': mapping } }),
      createTable(fields),
    ]
    for (const table of [mappedTable, unmappedTable])
      table.commit([await writeLakeDataFile(table.root, 'SELECT 1 AS key, {was: 2} AS s')])
    await expectRows(mappedTable.root, 'SELECT 1 AS id, {now: 2} AS s')
    await expect(diff(mappedTable.root, unmappedTable.root, { key: 'id' })).rejects.toThrow('no field ids')
  })

  test('that are renamed inside a struct match between two snapshots', async () => {
    const createFields = (name) => [
      ID_FIELD,
      { id: 2, name: 's', type: createStructType({ id: 3, name, type: 'int' }) },
    ]
    const table = createTable(createFields('zip'))
    table.commit([
      await writeLakeDataFile(
        table.root,
        'SELECT 1 AS id, {zip: 2} AS s',
        '{id: 1, s: {__duckdb_field_id: 2, zip: 3}}',
      ),
    ])
    const result = await diff(table.writeMetadata(), table.evolveSchema(createFields('code')), {
      key: 'id',
      noSkip: true,
    })
    expect(result).toMatchObject({ equal: true, schema: { notes: ['right: the field "s.zip" is now named "code"'] } })
  })

  test.each([
    [{ id: 2, name: 'v', type: 'long' }, 'the column "v" is string here, but int64 in the table'],
    [{ id: 3, name: 'w', type: 'long', required: true }, 'lacks the required column "w"'],
    [{ id: 3, name: 'w', type: 'interval' }, 'the Iceberg type "interval"'],
  ])('that cannot be read are rejected: %j', async (field, message) => {
    const table = createTable([ID_FIELD, field])
    table.commit([await writeLakeDataFile(table.root, "SELECT 1 AS id, 'a' AS v", '{id: 1, v: 2}')])
    await expect(diff(table.root, table.root, { key: 'id', noSkip: true })).rejects.toThrow(message)
  })
})

test('an equality delete may use a dropped field inside a struct, and NULL matches NULL', async () => {
  const table = createTable([
    ID_FIELD,
    { id: 2, name: 's', type: createStructType({ id: 3, name: 'k', type: 'long' }) },
  ])
  const fieldIds = 's: {__duckdb_field_id: 2, k: 3}'
  const rowsQuery = 'FROM (VALUES (1, {k: 1}), (2, {k: NULL}), (3, NULL), (4, {k: 4})) t(id, s)'
  table.commit([await writeLakeDataFile(table.root, rowsQuery, `{id: 1, ${fieldIds}}`)])
  const deletes = await writeLakeDataFile(
    table.root,
    'SELECT unnest([{k: 1::BIGINT}, {k: NULL}]) AS s',
    `{${fieldIds}}`,
  )
  table.commit([{ ...deletes, equalityIds: [3] }])
  table.evolveSchema([ID_FIELD])
  await expectRows(table.root, 'SELECT 4 AS id')
})

test('a key may be a column that old files have only by its default', async () => {
  const table = createTable([ID_FIELD, { id: 2, name: 'tenant', type: 'long', 'initial-default': 7 }])
  for (const id of [1, 2]) table.commit([await writeIdsFile(table, id)])
  expect(await diff(`${table.root}#~1`, table.root, { key: ['id', 'tenant'] })).toMatchObject({
    added: 1,
    unchanged: 1,
  })
})

test('a metadata file in write.metadata.path resolves the table root', async () => {
  const table = createTable([ID_FIELD], {
    properties: { 'write.metadata.path': `${DEFAULT_TABLE_LOCATION}/meta/metadata` },
  })
  table.commit([await writeIdsFile(table, 1)])
  await expectRows(
    writeFileUnder(table.root, 'meta/metadata/v9.metadata.json', readFileSync(table.writeMetadata())),
    'SELECT 1 AS id',
  )
})

describe('a reference', async () => {
  // At 01:00, 02:00 and 03:00, then a rollback to the first at 04:00, and one more commit at 05:00.
  const table = createTable()
  const ids = []
  for (const id of [1, 2, 3])
    ids.push(table.commit([await writeIdsFile(table, id)], [], { 'added-records': '1', 'added-data-files': '1' }))
  table.checkOut(ids[0])
  ids.push(table.commit([await writeIdsFile(table, 4)]))
  Object.assign(table.refs, {
    audit: { 'snapshot-id': ids[2], type: 'branch' },
    2025: { 'snapshot-id': ids[1], type: 'tag' },
  })
  table.evolveSchema([ID_FIELD, { id: 2, name: 'later', type: 'int' }])
  const resolveReference = (reference) => diffSchemas(`${table.root}#${reference}`, table.root)

  test.each([
    [`${ids[1]}`, 1, false],
    ['main', 3, true],
    ['audit', 2, true],
    ['audit~2', 0, false],
    ['2025', 1, false],
    ['~1', 0, false],
    ['@2026-01-01T03:00Z', 2, false],
    ['@2026-01-01 04:59', 0, false],
    ['@2026-01-01T04:30+02:00', 1, false],
    ['@2030-01-01', 3, false],
  ])('%s is commit %d, and has the current schema: %s', async (reference, commitIndex, isCurrent) => {
    const { snapshots, equal, notices } = await resolveReference(reference)
    expect([snapshots.left.id, equal]).toEqual([String(ids[commitIndex]), isCurrent])
    expect(notices[1]).toMatch(`${table.root}#${reference}: snapshot ${ids[commitIndex]} of 2026-01-01T0`)
  })

  test.each([
    [`${ids[1] + 1000n}`, 'no snapshot', `the nearest are ${ids[1]} (2026-01-01T02:00:00Z)`],
    ['audt', 'no snapshot, branch or tag "audt"', 'the nearest are audit'],
    ['~2', 'no snapshot 2 back', `${ids[0]}`],
    ['@2025-12-31', 'no snapshot from 2025-12-31T00:00:00Z or before', `${ids[0]}`],
    ['@yesterday', 'is not a time', 'no zone means UTC'],
  ])('%s is rejected', async (reference, cause, fix) => {
    await expect(resolveReference(reference)).rejects.toMatchObject({
      cause: expect.stringContaining(cause),
      fix: expect.stringContaining(fix),
    })
  })

  test('the history has each snapshot, the newest first', async () => {
    const { commits } = await history(table.root)
    expect(commits.map(({ id }) => id)).toEqual(ids.toReversed().map(String))
    expect(commits.slice(0, 2)).toMatchObject([
      { time: '2026-01-01T05:00:00Z', operation: 'overwrite', added_rows: null, refs: ['main'] },
      { added_rows: 1, removed_rows: 0, added_files: 1, removed_files: 0, refs: ['audit'] },
    ])
  })
})

describe('the current metadata file', () => {
  const UUID = '-8d01e4aa-d143-49c9-898e-b5e477577b70'

  /** Each metadata file's schema has one column, named after the file. */
  async function resolveCurrentMetadata(names, { hint, overrides = {}, assumeLatest } = {}) {
    const table = createTable()
    rmSync(join(table.root, 'metadata/v1.metadata.json'))
    for (const [index, name] of names.entries()) {
      const path = table.writeMetadata(name, {
        schemas: [{ ...createStructType({ ...ID_FIELD, name }), 'schema-id': 0 }],
        ...overrides[name],
      })
      utimesSync(path, index, index)
    }
    if (hint) writeFileSync(join(table.root, 'metadata/version-hint.text'), hint)
    const { schema, notices } = await diffSchemas(writeScratchCsv('other'), table.root, { assumeLatest })
    return [schema.added_columns[0], notices.some((notice) => notice.includes('only the catalog knows'))]
  }

  test('is the highest version, regardless of the hint', async () => {
    expect(await resolveCurrentMetadata(['v10', 'v9', `12345678${UUID.slice(9)}`], { hint: '9' })).toEqual([
      'v10',
      false,
    ])
  })

  const CATALOG_FILES = [`00001${UUID}`, `00002${UUID}`]

  test.each([
    ['no hint', CATALOG_FILES, undefined],
    ['a stale hint', CATALOG_FILES, `00001${UUID}\n`],
    ['a single file', CATALOG_FILES.slice(1), undefined],
    ['an earlier file-system table', ['v1', ...CATALOG_FILES], '1'],
  ])('of a catalog table with %s requires assumeLatest', async (_, names, hint) => {
    await expect(resolveCurrentMetadata(names, { hint })).rejects.toMatchObject({
      cause: expect.stringContaining(`00002${UUID}.metadata.json`),
      fix: expect.stringContaining('--assume-latest'),
    })
    expect(await resolveCurrentMetadata(names, { hint, assumeLatest: true })).toEqual([`00002${UUID}`, true])
  })

  test('of a catalog table is the newest if the hint names it', async () => {
    expect(await resolveCurrentMetadata(CATALOG_FILES, { hint: `00002${UUID}\n` })).toEqual([`00002${UUID}`, true])
  })

  test('of a catalog table is needed for every reference but a snapshot id, and for the history', async () => {
    const table = createTable()
    const ids = [table.commit([await writeIdsFile(table, 1)]), table.commit([await writeIdsFile(table, 2)])]
    table.refs[2025] = { 'snapshot-id': ids[0], type: 'tag' }
    table.writeMetadata(`00003${UUID}`)
    for (const version of [1, 2, 3]) rmSync(join(table.root, `metadata/v${version}.metadata.json`))
    for (const reference of [ids[0], `${ids[1]}~1`]) await expectRows(`${table.root}#${reference}`, 'SELECT 1 AS id')
    for (const reference of ['main', '~1', '2025', '@2030-01-01'])
      await expect(diffSchemas(`${table.root}#${ids[0]}`, `${table.root}#${reference}`)).rejects.toThrow(
        'only the catalog',
      )
    await expect(history(table.root)).rejects.toThrow('only the catalog')
    expect((await history(table.root, { assumeLatest: true })).commits).toHaveLength(2)
  })

  test.each([
    [['v1', 'v2'], '3'],
    [CATALOG_FILES, `00003${UUID}`],
  ])('is missing from %j if the hint is %s', async (names, hint) => {
    await expect(resolveCurrentMetadata(names, { hint, assumeLatest: true })).rejects.toThrow('refers to version 3')
  })

  test('is the one that the hint names, even among those with no number', async () => {
    expect(await resolveCurrentMetadata(['a', 'b', 'c'], { hint: 'b.metadata.json' })).toEqual(['b', true])
  })

  test('is ambiguous for equal versions, or among several tables', async () => {
    await expect(resolveCurrentMetadata(['00002-a', '00002-b'])).rejects.toThrow('tie')
    const overrides = { '00000-b': { 'table-uuid': 'recreated' } }
    await expect(resolveCurrentMetadata(['00005-a', '00000-b'], { overrides })).rejects.toThrow('several tables')
  })
})

describe('a table is rejected', () => {
  async function getErrorMessage(corruptTable, fileOverrides) {
    const table = createTable([ID_FIELD], { codec: 'snappy' })
    const file = { ...(await writeIdsFile(table, 1, 2)), ...fileOverrides }
    table.commit([file], [], { 'added-data-files': '1' })
    const directory = join(table.root, 'metadata')
    const [manifest, manifestList] = readdirSync(directory)
      .filter((name) => name.endsWith('.avro'))
      .map((name) => join(directory, name))
    await corruptTable?.({ table, file, manifest, manifestList })
    const error = await diff(table.root, [{ id: 1 }], { key: 'id' }).catch((error) => error)
    expect(error.code).toBe('input')
    return error.message
  }
  const truncateAfterHeader = (path) => truncateSync(path, readFileSync(path).indexOf('0123456789abcdef') + 16)
  const flipBit = (path, offsetFromEnd) =>
    writeFileSync(
      path,
      readFileSync(path).map((byte, offset, bytes) => byte ^ Number(offset === bytes.length - offsetFromEnd)),
    )

  test.each([
    ['in a later format', ({ table }) => table.writeMetadata('v9', { 'format-version': 4 }), 'version 4'],
    ['with truncated metadata', ({ table }) => truncateSync(table.writeMetadata(), 100), 'truncated or corrupt'],
    [
      'with a missing manifest',
      ({ manifest }) => rmSync(manifest),
      '1.avro: the table names this file, but it is missing',
    ],
    [
      'with a manifest truncated after its header',
      ({ manifest }) => truncateAfterHeader(manifest),
      'fewer files than the manifest list says',
    ],
    [
      'with a manifest list truncated after its header',
      ({ manifestList }) => truncateAfterHeader(manifestList),
      'added-data-files=1, but its manifests list 0',
    ],
    ['with a corrupt manifest', ({ manifest }) => flipBit(manifest, 17), 'fails its checksum'],
    [
      'with a count that exceeds the file size',
      ({ manifest }) => writeFileSync(manifest, Buffer.from('4f626a01feffffffffff7f', 'hex')),
      'a record is truncated',
    ],
    [
      'with a data file that was replaced',
      async ({ table, file }) => writeLakeDataFile(table.root, 'SELECT 1 AS id', '{id: 1}', file.path),
      'the file has 1 row, but the table says 2',
    ],
    [
      'with deletes in more rows than a file has',
      async ({ table }) => {
        const file = { ...(await writeIdsFile(table, 3)), rowCount: 2 ** 40 }
        table.commit([file, table.writeDeletionVector(file, [0])])
      },
      'the file has 1 row, but the table says',
    ],
    ['with a duplicate data file', ({ table, file }) => table.commit([file]), 'twice'],
    [
      'with a duplicate URL, whose password is redacted',
      ({ table, file }) => {
        const remoteFile = { ...file, path: 's3://key:secret@lake/a.parquet' }
        table.commit([remoteFile, remoteFile])
      },
      's3://lake/a.parquet twice',
    ],
    [
      'with two vectors for one file',
      ({ table, file }) => table.commit([table.writeDeletionVector(file, [0]), table.writeDeletionVector(file, [1])]),
      'twice',
    ],
    [
      'with a corrupt vector',
      ({ table, file }) => {
        const vector = table.writeDeletionVector(file, [0])
        table.commit([vector])
        flipBit(join(table.root, vector.path), 5)
      },
      'fails its checksum',
    ],
  ])('%s', async (_, corruptTable, message) => {
    expect(await getErrorMessage(corruptTable)).toContain(message)
  })

  test.each(['ORC', 'AVRO'])('with %s data files', async (format) => {
    expect(await getErrorMessage(undefined, { format })).toContain(`${format} files`)
  })
})
