import { appendFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { copyActions } from '../../../fixtures/lake/checkpoint.ts'
import { writeLakeDataFile } from '../../../fixtures/lake/data.ts'
import {
  createAddAction,
  createMetadataAction,
  createProtocolAction,
  createRemoveAction,
  createStructType,
  DeltaWriter,
} from '../../../fixtures/lake/delta.ts'
import { writeFileUnder } from '../../../fixtures/lake/files.ts'
import { createScratchPath, writeScratchFile } from '../../../fixtures/scratch.ts'
import { diff, diffSchemas, history } from '../../index.ts'

const ID_FIELD = { name: 'id', type: 'integer' }
const writeIdsFile = ({ root }, ...ids) => writeLakeDataFile(root, `SELECT unnest([${ids}]) AS id`)

function createTable(fields = [ID_FIELD], metadataOverrides = {}, features = ['deletionVectors']) {
  const table = new DeltaWriter(createScratchPath('delta'))
  table.commit([createProtocolAction(...features), createMetadataAction(fields, metadataOverrides)])
  return table
}

async function expectRows(input, query) {
  const result = await diff(input, await copyQueryToFile('expected.parquet', query), { key: 'id' })
  expect(result).toMatchObject({ equal: true, changed_examples: [] })
}

test('a column whose name differs from a partition column’s by a space is read from the file', async () => {
  const table = createTable([ID_FIELD, { ...ID_FIELD, name: 'day' }, { ...ID_FIELD, name: 'day ' }], {
    partitionColumns: ['day'],
  })
  table.commit([
    createAddAction({
      ...(await writeLakeDataFile(table.root, 'SELECT 1 AS id, 3 AS "day "')),
      partitionValues: { day: '2' },
    }),
  ])
  await expectRows(table.root, 'SELECT 1 AS id, 2 AS day, 3 AS "day "')
})

test('partition values are typed, come from the log, and are NULL when empty', async () => {
  const types = { d: 'decimal(20,2)', f: 'float', t: 'timestamp', b: 'boolean', s: 'string', e: 'string' }
  const fields = Object.entries(types).map(([name, type]) => ({ name, type }))
  const table = createTable([ID_FIELD, ...fields], { partitionColumns: Object.keys(types) })
  const file = await writeLakeDataFile(
    table.root,
    "SELECT 1 AS id, 'stale' AS s",
    undefined,
    't=10 11%3A30/a+b.parquet',
  )
  const partitionValues = { d: '90071992547409.93', f: '0.1', t: '2026-01-31 10:00:00.5', b: 'true', s: 'null', e: '' }
  table.commit([createAddAction({ ...file, partitionValues })])
  await expectRows(
    table.root,
    `SELECT 1 AS id, 90071992547409.93 AS d, 0.1::FLOAT::DOUBLE AS f, TIMESTAMPTZ '2026-01-31 10:00:00.5+00' AS t, true AS b, 'null' AS s, NULL::VARCHAR AS e`,
  )
})

test.each(['name', 'id'])(
  'columns are mapped by %s at every depth, and a dropped column is not read under a reused name',
  async (mode) => {
    const createMappedField = (name, type, id) => ({
      name,
      type,
      metadata: { 'delta.columnMapping.id': id, 'delta.columnMapping.physicalName': `col-${id}` },
    })
    const fields = [
      createMappedField('id', 'long', 1),
      createMappedField('s', createStructType([createMappedField('a', 'double', 3)]), 2),
      createMappedField('v', 'integer', 5),
    ]
    const table = createTable(fields, { configuration: { 'delta.columnMapping.mode': mode } }, [
      'columnMapping',
      'typeWidening',
    ])
    const [id, s, a] = mode === 'name' ? ['"col-1"', '"col-2"', '"col-3"'] : ['x', 'y', 'z']
    const fieldIds = `{${id}: 1, ${s}: {__duckdb_field_id: 2, ${a}: 3}, v: 4}`
    table.commit([
      createAddAction(await writeLakeDataFile(table.root, `SELECT 1 AS ${id}, {${a}: 7} AS ${s}, 8 AS v`, fieldIds)),
    ])
    await expectRows(table.root, 'SELECT 1 AS id, {a: 7::DOUBLE} AS s, NULL::INT AS v')
  },
)

test('a field inside a struct does not take the value of a partition column with its name', async () => {
  const country = { name: 'country', type: 'string' }
  const table = createTable([ID_FIELD, { name: 'address', type: createStructType([country]) }, country], {
    partitionColumns: ['country'],
  })
  const file = await writeLakeDataFile(table.root, "SELECT 1 AS id, {country: 'FR'} AS address")
  table.commit([createAddAction({ ...file, partitionValues: { country: 'US' } })])
  await expectRows(table.root, "SELECT 1 AS id, {country: 'FR'} AS address, 'US' AS country")
})

test('a remove action matches any equivalent form of the path', async () => {
  const table = createTable()
  const files = [await writeIdsFile(table, 1), await writeIdsFile(table, 2), await writeIdsFile(table, 3)]
  const [firstPath, secondPath] = files.map(({ path }) => join(table.root, path))
  table.commit([{ ...files[0], path: firstPath }, ...files.slice(1)].map(createAddAction))
  table.commit([
    createRemoveAction({ path: `file:${pathToFileURL(firstPath).pathname}` }),
    createRemoveAction({ path: pathToFileURL(secondPath).href }),
  ])
  await expectRows(table.root, 'SELECT 3 AS id')
})

test('a shallow clone shares its files with its source', async () => {
  const [source, clone] = [createTable(), createTable([ID_FIELD], { id: 'a-clone' })]
  const file = await writeIdsFile(source, 1, 2)
  source.commit([createAddAction(file)])
  clone.commit([
    createAddAction({ ...file, path: pathToFileURL(join(source.root, file.path)).href }),
    createAddAction(await writeIdsFile(clone, 3)),
  ])
  expect(await diff(source.root, clone.root, { key: 'id' })).toMatchObject({ added: 1, unchanged: 2, skipped_files: 1 })
})

test('a type change from string to string, as for a collation, is accepted', async () => {
  const metadata = { 'delta.typeChanges': [{ fromType: 'string', toType: 'string' }] }
  const table = createTable([ID_FIELD, { name: 'v', type: 'string', metadata }], {}, ['typeWidening'])
  table.commit([createAddAction(await writeLakeDataFile(table.root, "SELECT 1 AS id, 'a' AS v"))])
  await expectRows(table.root, "SELECT 1 AS id, 'a' AS v")
})

test.each(['', '{"vers', 'null', '{"version":0}'])(
  'a _last_checkpoint and a checksum of %j are ignored',
  async (content) => {
    const table = createTable()
    table.commit([createAddAction(await writeIdsFile(table, 1))])
    for (const path of ['_delta_log/_last_checkpoint', table.getLogPath(1, '.crc')])
      writeFileUnder(table.root, path, content)
    await expectRows(table.root, 'SELECT 1 AS id')
  },
)

test.each([
  [
    'an invalid partition value',
    (file) => JSON.stringify(createAddAction({ ...file, partitionValues: { day: 'secret' } })),
    'secret',
  ],
  ['invalid JSON', () => '{"add":secret}', 'a document or a number is malformed'],
  ['a null in place of an action', () => 'null', 'a line of the log is not a JSON object'],
])('a commit with %s is not quoted under mask', async (_, createCommit, expectedText) => {
  const table = createTable([ID_FIELD, { ...ID_FIELD, name: 'day' }], { partitionColumns: ['day'] })
  writeFileUnder(table.root, table.getLogPath(1, '.json'), createCommit(await writeIdsFile(table, 1)))
  const getMessage = (mask) => diff(table.root, table.root, { key: 'id', mask }).catch(({ message }) => message)
  expect(await getMessage()).toContain(expectedText)
  expect(await getMessage('day')).not.toContain('secret')
})

describe('a checkpoint', () => {
  const UUID = '80a083e8-7026-4e79-81be-64bd76c43a11'

  async function writeActions({ root }, path, actions) {
    const lines = actions.map((action) => JSON.stringify(action)).join('\n')
    const location = writeFileUnder(root, path, lines)
    if (!path.endsWith('.json')) await copyActions([writeScratchFile('actions.json', lines)], location)
  }

  // Each case distributes the protocol, the metadata and two `add` actions over checkpoint files.
  test.each([
    ['classic', (tableActions, adds) => ({ '.checkpoint.parquet': [...tableActions, ...adds] })],
    [
      'multi-part',
      (tableActions, [a, b]) => ({
        '.checkpoint.0000000001.0000000002.parquet': [a],
        '.checkpoint.0000000002.0000000002.parquet': [b, ...tableActions],
      }),
    ],
    ['in JSON', (tableActions, adds) => ({ [`.checkpoint.${UUID}.json`]: [...tableActions, ...adds] })],
    [
      'with sidecars',
      (tableActions) => ({
        [`.checkpoint.${UUID}.parquet`]: [...tableActions, { sidecar: { path: 'a%20b.parquet' } }],
      }),
    ],
  ])('%s replaces the commits before it', async (_, createCheckpointFiles) => {
    const table = createTable()
    const [removedFile, liveFile] = [
      await writeIdsFile(table, 1),
      { ...(await writeIdsFile(table, 2, 3, 4)), deletionVector: table.writeDeletionVector([1]) },
    ]
    const adds = [removedFile, liveFile].map(createAddAction)
    table.commit(adds)
    table.commit([createRemoveAction(removedFile), createAddAction(await writeIdsFile(table, 5))])
    const tableActions = [createProtocolAction('deletionVectors', 'v2Checkpoint'), createMetadataAction([ID_FIELD])]
    for (const [suffix, actions] of Object.entries(createCheckpointFiles(tableActions, adds)))
      await writeActions(table, table.getLogPath(1, suffix), actions)
    await writeActions(table, '_delta_log/_sidecars/a b.parquet', adds)
    // An incomplete checkpoint and a log compaction file are both ignored.
    for (const suffix of ['.checkpoint.0000000001.0000000002.parquet', `.${'2'.padStart(20, '0')}.compacted.json`]) {
      writeFileUnder(table.root, table.getLogPath(2, suffix), 'unreadable')
    }
    for (const version of [0, 1]) rmSync(join(table.root, table.getLogPath(version, '.json')))
    await expectRows(table.root, 'SELECT unnest([2, 4, 5]) AS id')
    expect(await diff(`${table.root}#1`, table.root, { key: 'id' })).toMatchObject({
      added: 1,
      removed: 1,
      skipped_rows: 2,
    })
    await expect(diffSchemas(`${table.root}#0`, table.root)).rejects.toThrow(
      'version 0 was cleaned up from the log; the table has versions 1 to 2',
    )
  })
})

describe('a reference', () => {
  const resolveVersion = async ({ root }, reference) =>
    (await diffSchemas(`${root}#${reference}`, root)).snapshots.left.id

  test('by time uses file modification times until in-commit timestamps are enabled', async () => {
    // The commit files have modification times from 01:00 to 04:00.
    const table = createTable()
    table.commit([])
    for (const day of [5, 6]) table.commit([], { inCommitTimestamp: Date.UTC(2026, 0, day) })
    const references = [
      '@2026-01-01T01:59',
      '@2026-01-01T02:00',
      '@2026-01-04',
      '@2026-01-05',
      '@2030-01-01',
      '~2',
      '3~1',
    ]
    expect(await Promise.all(references.map((reference) => resolveVersion(table, reference)))).toEqual([
      '0',
      '1',
      '1',
      '2',
      '3',
      '1',
      '2',
    ])
  })

  test('by time uses file modification times after in-commit timestamps are disabled', async () => {
    const table = createTable()
    table.commit([], { inCommitTimestamp: Date.UTC(2025, 0, 1) })
    table.commit([])
    expect(await resolveVersion(table, '@2026-01-01T01:30')).toBe('0')
  })

  test.each([
    ['7', 'version 7 does not exist; the table has versions 0 to 0'],
    ['~1', 'a version so far back does not exist'],
    ['', 'nothing follows the #'],
    ['main', 'no branches or tags'],
    ['@2025-01-01', 'no version from 2025-01-01T00:00:00Z or before'],
  ])('%s is rejected', async (reference, message) => {
    await expect(resolveVersion(createTable(), reference)).rejects.toThrow(message)
  })

  test('on an input that is not a table is rejected', async () => {
    const path = writeScratchFile('table.csv', 'id\n')
    await expect(diffSchemas(`${path}#1`, path)).rejects.toThrow('not an Iceberg or Delta table, so it has no #1')
  })
})

test('the history counts rows and files, although a remove action has no row count', async () => {
  const table = createTable()
  const file = await writeIdsFile(table, 1, 2, 3)
  const fileWithVector = { ...file, deletionVector: table.writeDeletionVector([0]) }
  table.commit([createAddAction(file)])
  table.commit([createAddAction(file)], { operation: 'COMPUTE STATS' })
  table.commit([createAddAction(fileWithVector), createRemoveAction(file)], { operation: 'DELETE' })
  table.commit([createRemoveAction(fileWithVector), createAddAction(await writeIdsFile(table, 9))], {
    operation: 'MERGE',
  })
  const { commits } = await history(table.root)
  const fields = ['id', 'time', 'operation', 'added_rows', 'removed_rows', 'added_files', 'removed_files']
  expect(commits.map((commit) => fields.map((field) => commit[field]).join(' '))).toEqual([
    '4 2026-01-01T05:00:00Z MERGE 1 2 1 1',
    '3 2026-01-01T04:00:00Z DELETE 0 1 0 0',
    '2 2026-01-01T03:00:00Z COMPUTE STATS 0 0 0 0',
    '1 2026-01-01T02:00:00Z WRITE 3 0 1 0',
    '0 2026-01-01T01:00:00Z WRITE 0 0 0 0',
  ])
})

test.each([
  ['an unknown reader feature', (table) => table.commit([createProtocolAction('future')]), 'reader feature "future"'],
  [
    'commits that a catalog manages',
    (table) => table.commit([createProtocolAction('catalogManaged')]),
    'reader feature "catalogManaged"',
  ],
  ['a later reader version', (table) => table.commit([{ protocol: { minReaderVersion: 4 } }]), 'reader version 4'],
  [
    'an unknown type',
    (table) => table.commit([createMetadataAction([{ name: 'id', type: 'interval day' }])]),
    'type "interval day"',
  ],
  [
    'a type change that is not a widening',
    (table) =>
      table.commit([
        createMetadataAction([
          { name: 'id', type: 'double', metadata: { 'delta.typeChanges': [{ fromType: 'long', toType: 'double' }] } },
        ]),
      ]),
    'changed from long to double',
  ],
  ['an empty commit', (table) => writeFileUnder(table.root, table.getLogPath(2, '.json'), ''), 'is empty'],
  [
    'fewer data files than its version checksum states',
    (table) => writeFileUnder(table.root, table.getLogPath(2, '.crc'), '{"tableSizeBytes":900,"numFiles":3}'),
    'the log gives 2 data files, but this summary of it says 3',
  ],
  [
    'a total size that differs from its version checksum',
    (table) => writeFileUnder(table.root, table.getLogPath(2, '.crc'), '{"tableSizeBytes":9,"numFiles":2}'),
    'bytes of data files, but this summary of it says 9',
  ],
  [
    'a _last_checkpoint past the end of the log',
    (table) => writeFileUnder(table.root, '_delta_log/_last_checkpoint', '{"version":3,"size":5}'),
    'refers to version 3, but the log ends at version 2',
  ],
  ...['.crc', '.checkpoint.0000000001.0000000002.parquet'].map((suffix) => [
    `a ${suffix} file past the end of the log`,
    (table) => writeFileUnder(table.root, table.getLogPath(3, suffix), '{}'),
    'refers to version 3, but the log ends at version 2',
  ]),
  [
    'compacted commits past the end of the log',
    (table) => writeFileUnder(table.root, table.getLogPath(1, `.${'3'.padStart(20, '0')}.compacted.json`), '{}'),
    'refers to version 3, but the log ends at version 2',
  ],
  [
    'a checkpoint with a missing line',
    (table) => {
      const lines = [createProtocolAction(), createMetadataAction([ID_FIELD])].map((action) => JSON.stringify(action))
      writeFileUnder(
        table.root,
        table.getLogPath(2, '.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json'),
        lines.join('\n'),
      )
      writeFileUnder(table.root, '_delta_log/_last_checkpoint', '{"version":2,"numOfAddFiles":2}')
    },
    'the checkpoint of version 2 has 0 data files, but this summary of it says 2',
  ],
  ['a gap in the log', (table) => rmSync(join(table.root, table.getLogPath(1, '.json'))), 'version 1 is missing'],
  [
    'a truncated line',
    (table) => appendFileSync(join(table.root, table.getLogPath(2, '.json')), '{"rem'),
    'truncated or corrupt',
  ],
  [
    'a file on a web server',
    (table) => table.commit([createAddAction({ path: 'http://127.0.0.1:1/a.parquet', size: 1, rowCount: 1 })]),
    'outside the table',
  ],
])('a table with %s is rejected', async (_, corruptTable, message) => {
  const table = createTable()
  for (const id of [1, 2]) table.commit([createAddAction(await writeIdsFile(table, id))])
  corruptTable(table)
  await expect(diff(table.root, table.root, { key: 'id' })).rejects.toMatchObject({
    code: 'input',
    message: expect.stringContaining(message),
  })
})
