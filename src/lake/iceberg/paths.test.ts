import { cpSync, readFileSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { writeLakeDataFile } from '../../../fixtures/lake/data.ts'
import { writeFileUnder } from '../../../fixtures/lake/files.ts'
import { IcebergWriter } from '../../../fixtures/lake/iceberg.ts'
import { createScratchPath } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'
import { createPathResolver } from './paths.ts'

test.each(['s3://warehouse/db/t', 's3://backup/db/t', '/db/t'])(
  'a table at %s with write.metadata.path resolves its files below that root',
  async (root) => {
    const json = {
      location: 's3a://warehouse/db/t',
      properties: { 'write.metadata.path': 's3a://warehouse/db/t/meta' },
      snapshots: [{ 'manifest-list': 's3a://warehouse/db/t/meta/1.avro' }],
    }
    const fileSystem = { hasFile: async (location) => location === `${root}/meta/1.avro` }
    const { resolvePath } = await createPathResolver(fileSystem, { location: `${root}/meta/v1.metadata.json`, json })
    expect(resolvePath('s3a://warehouse/db/t/data/a.parquet')).toBe(`${root}/data/a.parquet`)
  },
)

/** Writes a table whose `location` is its actual root. */
async function createTable(options = {}) {
  const root = createScratchPath('iceberg')
  const table = new IcebergWriter(root, [{ id: 1, name: 'id', type: 'int' }], { location: `file:${root}`, ...options })
  table.commit([await writeLakeDataFile(root, 'SELECT 1 AS id', '{id: 1}')])
  return table
}

/** Returns the notices other than that of the resolved snapshot. */
async function readNotices(input) {
  const { equal, notices } = await diff(input, [{ id: 1 }], { key: 'id' })
  expect(equal).toBe(true)
  return notices.slice(0, -1)
}

test.each(['metadata', 'catalog/metadata', `../elsewhere/metadata`])(
  'an unmoved table with its metadata in %s is read as written',
  async (metadataDirectory) => {
    expect(await readNotices((await createTable({ metadataDirectory })).writeMetadata())).toEqual([])
  },
)

test.skipIf(process.platform === 'win32')(
  'a table that was written through a symbolic link has not moved',
  async () => {
    const link = createScratchPath('link')
    const { root } = await createTable({ location: link })
    symlinkSync(root, link)
    expect(await readNotices(root)).toEqual([])
  },
)

test('a metadata file that was copied alone resolves to the original table', async () => {
  const copyPath = writeFileUnder(
    createScratchPath('backup'),
    'metadata/v2.metadata.json',
    readFileSync((await createTable()).writeMetadata()),
  )
  expect(await readNotices(copyPath)).toEqual([expect.stringContaining('paths are read as written')])
})

test.each(['metadata', 'catalog/meta'])(
  'a copy with its metadata in %s is read, not the original',
  async (metadataDirectory) => {
    const [table, copyPath] = [await createTable({ metadataDirectory }), createScratchPath('copy')]
    cpSync(table.root, copyPath, { recursive: true })
    const input = join(copyPath, metadataDirectory, 'v2.metadata.json')
    expect(await readNotices(input)).toEqual([expect.stringContaining('the table has moved')])
    for (const path of ['data', `${metadataDirectory}/2.avro`]) {
      rmSync(join(copyPath, path), { recursive: true })
      await expect(readNotices(input)).rejects.toThrow('the table names this file, but it is missing')
    }
  },
)
