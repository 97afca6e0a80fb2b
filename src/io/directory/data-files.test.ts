import { symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { relative } from 'node:path'
import { describe, expect, test } from 'vitest'
import { createZip } from '../../../fixtures/archives.ts'
import { createCommitMarker, createSinkBatch } from '../../../fixtures/lake/commit-logs.ts'
import { writeScratchFile } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { resolveMarks } from '../../api/redaction.ts'
import { InputManager } from '../input-manager.ts'

const isWindows = process.platform === 'win32'
const createFiles = (...paths) => Object.fromEntries(paths.map((path) => [path, 'id\n']))

async function listInput(root, suffix = '', isMasked = false) {
  const inputs = new InputManager(tmpdir())
  try {
    const [{ entries, notices }] = await inputs.listInputs([root + suffix])
    return {
      paths: entries.map(({ file }) => file.name.slice(root.length + 1)),
      notices: notices.map((notice) => resolveMarks(notice, isMasked).split(': ').slice(1).join(': ')),
    }
  } finally {
    await inputs[Symbol.asyncDispose]()
  }
}

describe.each([
  ['Delta', '_delta_log/00000000000000000000.json'],
  ['Iceberg', 'metadata/v1.metadata.json'],
  ['Iceberg', 'metadata/snap-1-1-a.avro'],
])('inside a %s table with %s', (format, metadataPath) => {
  const tableRoot = writeScratchDirectory(createFiles(metadataPath, 'data/day=1/a.csv'))
  const expectedError = {
    cause: expect.stringContaining(`${format} table ${tableRoot.replaceAll('\\', '/')},`),
    fix: expect.stringContaining('--where'),
  }

  test.each(['/data', '/data/day=1/', '/data/*/*.csv', '/data/day=1/../day=1'])('%s is rejected', (suffix) =>
    expect(listInput(tableRoot, suffix)).rejects.toMatchObject(expectedError),
  )

  test('a relative path is rejected', () =>
    expect(listInput(relative('.', `${tableRoot}/data`))).rejects.toMatchObject(expectedError))

  test('a single file is read', async () =>
    expect((await listInput(tableRoot, '/data/day=1/a.csv')).paths).toEqual(['data/day=1/a.csv']))

  test.skipIf(isWindows)('symbolic links into and out of the table are rejected', async () => {
    const outsideDirectory = writeScratchDirectory(createFiles('plain/b.csv'))
    symlinkSync(`${tableRoot}/data/day=1`, `${outsideDirectory}/link`)
    for (const suffix of ['/link', '/*/*.csv', ''])
      await expect(listInput(outsideDirectory, suffix)).rejects.toMatchObject(expectedError)
    expect((await listInput(outsideDirectory, '/*/b.csv')).paths).toEqual(['plain/b.csv'])
    symlinkSync(`${outsideDirectory}/plain`, `${tableRoot}/day=2`)
    await expect(listInput(tableRoot, '/day=2')).rejects.toMatchObject(expectedError)
  })
})

test('a partition of a Hudi table is rejected', () =>
  expect(listInput(writeScratchDirectory(createFiles('.hoodie/hoodie.properties', '2026/a')), '/2026')).rejects.toThrow(
    'Hudi',
  ))

test('an unrelated metadata directory in an ancestor is not a table', async () => {
  const root = writeScratchDirectory(createFiles('metadata/a.csv.metadata.json', 'data/a.csv'))
  expect(await listInput(root, '/data')).toEqual({ paths: ['data/a.csv'], notices: [] })
})

describe.each([
  ['a directory', (files) => listInput(writeScratchDirectory(files))],
  ['a glob', (files) => listInput(writeScratchDirectory(files), '/**/*.csv')],
  ['an archive', (files) => listInput(writeScratchFile('all.zip', createZip(files)))],
])('%s', (_, listFiles) => {
  const [firstFile, retriedFile, secondFile] = ['p-tid-1-a.csv', 'p-tid-1-b.csv', 'p-tid-2-a.csv']
  const committedFiles = { _started_1: '', _committed_1: createCommitMarker([firstFile]), ...createFiles(firstFile) }

  test.each([
    ['an uncommitted transaction', { _started_2: '' }, secondFile, [firstFile]],
    ['an empty commit marker', { _started_2: '', _committed_2: '' }, secondFile, [firstFile]],
    ['a failed task', {}, retriedFile, [firstFile]],
    ['an overwrite', { _committed_2: createCommitMarker([secondFile], [firstFile]) }, secondFile, [secondFile]],
    ['a vacuum marker', { _committed_vacuum3: createCommitMarker([], ['old.csv']) }, 'old.csv', [firstFile]],
    ['vacuumed markers', {}, secondFile, [firstFile, secondFile]],
    ['a file of another writer', { _started_2: '' }, 'z.csv', [firstFile, 'z.csv']],
  ])('follows the Databricks markers after %s', async (_, markers, otherPath, paths) => {
    const excludedPaths = [firstFile, otherPath].filter((path) => !paths.includes(path))
    expect(await listFiles({ ...committedFiles, ...markers, ...createFiles(otherPath) })).toEqual({
      paths,
      notices: excludedPaths.map((path) => `left out as uncommitted or removed: ${path}`),
    })
  })

  test('applies a marker to its own partition only', async () => {
    const files = { 'k=1/_committed_1': createCommitMarker([firstFile]), 'k=2/_started_1': '' }
    const { paths } = await listFiles({
      ...files,
      ...createFiles(`k=1/${firstFile}`, `k=2/${firstFile}`, `k=3/${firstFile}`),
    })
    expect(paths).toEqual([`k=1/${firstFile}`, `k=3/${firstFile}`])
  })

  test('reports a committed file that is missing', async () => {
    const { notices } = await listFiles({ ...committedFiles, _committed_2: createCommitMarker([secondFile]) })
    expect(notices).toEqual([`committed, but missing: ${secondFile}`])
  })

  test('follows the sink log from its last compacted batch', async () => {
    const files = {
      '_spark_metadata/4.compact': createSinkBatch(['k=1/expired.csv']),
      '_spark_metadata/9.compact': createSinkBatch(['k=1/a.csv', 'k=1/deleted.csv']),
      '_spark_metadata/10': createSinkBatch(['k=10 11%3A30/b+.csv']),
      '_spark_metadata/11': createSinkBatch(['k=1/deleted.csv'], undefined, 'delete'),
      '_spark_metadata/12': createSinkBatch([]),
      '_spark_metadata/.13.tmp': createSinkBatch(['k=2/a.csv']),
      ...createFiles('k=1/a.csv', 'k=1/deleted.csv', 'k=1/expired.csv', 'k=10 11%3A30/b+.csv', 'k=2/a.csv'),
    }
    expect(await listFiles(files)).toEqual({
      paths: ['k=1/a.csv', 'k=10 11%3A30/b+.csv'],
      notices: ['left out as uncommitted or removed: k=1/deleted.csv, k=1/expired.csv, k=2/a.csv'],
    })
  })

  test('applies the log of a nested sink that was written below key=value to that sink only', async () => {
    const log = { 'sink/_spark_metadata/0': createSinkBatch(['k=1/a.csv'], 'dbfs:/mnt/run=7') }
    const { paths } = await listFiles({ ...log, ...createFiles('b.csv', 'sink/a.csv', 'sink/k=1/a.csv') })
    expect(paths).toEqual(['b.csv', 'sink/k=1/a.csv'])
  })

  test.each([
    [{ _started_1: '' }, 'only uncommitted or removed files'],
    [{ _committed_1: '{"added":["p-ti' }, 'the commit marker is truncated or corrupt'],
    [{ _committed_1: '{}' }, 'the commit marker is truncated or corrupt'],
    [{ '_spark_metadata/1': createSinkBatch([firstFile]) }, 'batch 0 is missing'],
    [{ '_spark_metadata/0': createSinkBatch([firstFile, 'missing.csv']) }, 'lists this file, but it is missing'],
    [{ '_spark_metadata/0': createSinkBatch([firstFile]).slice(0, -3) }, 'line 2: the log is truncated or corrupt'],
    [{ '_spark_metadata/0': '' }, 'expected the version v1'],
    [{ '_spark_metadata/0': 'v2' }, 'expected the version v1'],
  ])('with %j is rejected', (metadata, message) =>
    expect(listFiles({ ...metadata, ...createFiles(firstFile) })).rejects.toThrow(message),
  )
})

describe('part of a streaming sink', () => {
  const root = writeScratchDirectory({
    '_spark_metadata/0': createSinkBatch(['j=1/k=1/a.csv', 'j=2/k=1/missing.csv']),
    ...createFiles('j=1/k=1/a.csv', 'j=1/k=1/b.csv', 'export/c.csv'),
  })

  test.each(['/j=1', '/j=1/k=1', '/j=1/*/*.csv', '/j=[1]'])('%s follows the log at the root', async (suffix) =>
    expect((await listInput(root, suffix)).paths).toEqual(['j=1/k=1/a.csv']),
  )

  test('that is not a partition is read unfiltered', async () =>
    expect((await listInput(root, '/export')).paths).toEqual(['export/c.csv']))

  test('has its partition values masked in the notice', async () =>
    expect((await listInput(root, '/j=1', true)).notices).toEqual([
      'left out as uncommitted or removed: k=(masked)/b.csv',
    ]))
})
