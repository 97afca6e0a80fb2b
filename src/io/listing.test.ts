import { symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { describe, expect, test } from 'vitest'
import { createZip } from '../../fixtures/archives.ts'
import { writeScratchFile } from '../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../fixtures/scratch-directory.ts'
import { InputManager } from './input-manager.ts'

const createFiles = (paths) => Object.fromEntries(paths.map((path) => [path, 'id\n']))

async function listInput(root, suffix = '') {
  const inputs = new InputManager(tmpdir())
  try {
    const [{ entries, notices }] = await inputs.listInputs([root + suffix])
    const paths = entries.map(({ file }) => file.name.slice(root.length + 1))
    return { paths, directoryPaths: entries.map(({ directoryPath }) => directoryPath), notices }
  } finally {
    await inputs[Symbol.asyncDispose]()
  }
}

describe.each([
  ['a directory', (paths) => writeScratchDirectory(createFiles(paths))],
  ['an archive', (paths) => writeScratchFile('all.zip', createZip(createFiles(paths)))],
])('%s', (_, createInput) => {
  test('is listed recursively, sorted by code unit', async () => {
    expect(await listInput(createInput(['b/é', 'a', 'b/c/d', 'Z', '_k=1/e']))).toEqual({
      paths: ['Z', '_k=1/e', 'a', 'b/c/d', 'b/é'],
      directoryPaths: ['', '_k=1', '', 'b/c', 'b'],
      notices: [],
    })
  })

  test('excludes markers, and reports those that could contain rows', async () => {
    const unreportedMarkers = ['_SUCCESS', '.a.crc', 'b/_common_metadata', '__MACOSX/._a', 'b_$folder$']
    const root = createInput(['a', ...unreportedMarkers, '_temporary/0/x', '_temporary/0/y', 'b/c._COPYING_', '.old'])
    expect(await listInput(root)).toMatchObject({
      paths: ['a'],
      notices: [`${root}: left out as hidden or unfinished: .old, _temporary, b/c._COPYING_`],
    })
  })

  test.each([
    [[], /no data files/],
    [['_SUCCESS'], /no data files, only markers such as _SUCCESS/],
    [['a', '_delta_log/0.json'], /Delta table/],
    [['t/data/a', 't/metadata/v1.metadata.json'], /Iceberg table/],
  ])('of %j is rejected', (paths, message) => expect(listInput(createInput(paths))).rejects.toThrow(message))
})

test.skipIf(process.platform === 'win32')(
  'symbolic links are followed, cycles are skipped and a broken link is an error',
  async () => {
    const root = writeScratchDirectory(createFiles(['a/x']))
    symlinkSync(root, `${root}/a/up`)
    symlinkSync(writeScratchDirectory(createFiles(['y'])), `${root}/b`)
    expect((await listInput(root)).paths).toEqual(['a/x', 'b/y'])
    symlinkSync('missing', `${root}/c`)
    await expect(listInput(root)).rejects.toThrow(`${root}/c: no such file`)
  },
)

describe('a glob', () => {
  const root = writeScratchDirectory(
    createFiles([
      'a1.csv',
      'a2.csv',
      'b1.tsv',
      'a+(.csv',
      '[x].csv',
      '_h.csv',
      'k=1/c.csv',
      'k=1/j=2/d.csv',
      'k=2/e.tsv',
    ]),
  )

  test.each([
    ['a?.csv', ['a1.csv', 'a2.csv']],
    ['*.csv', ['[x].csv', 'a+(.csv', 'a1.csv', 'a2.csv']],
    ['a+(*', ['a+(.csv']],
    ['[a-b][!2].*', ['a1.csv', 'b1.tsv']],
    ['{a*,*}1.{csv,tsv}', ['a1.csv', 'b1.tsv']],
    ['{a1.csv,k=2/e.tsv}', ['a1.csv', 'k=2/e.tsv']],
    ['**/*.tsv', ['b1.tsv', 'k=2/e.tsv']],
    ['k=1/**', ['k=1/c.csv', 'k=1/j=2/d.csv']],
    ['*/*.csv', ['k=1/c.csv']],
    ['k=*', ['k=1/c.csv', 'k=1/j=2/d.csv', 'k=2/e.tsv']],
    ['_*', ['_h.csv']],
    ['[x].csv', ['[x].csv']],
  ])('%s', async (pattern, paths) => expect((await listInput(root, `/${pattern}`)).paths).toEqual(paths))

  test('has directory paths that start at its first wildcard', async () => {
    expect((await listInput(root, '/k=1/*/*.csv')).directoryPaths).toEqual(['j=2'])
  })

  test.each([
    ['*.parquet', /matches no data files/],
    ['missing/*', /matches no data files/],
    ['a{1,3}.csv', /there is no .*a3\.csv/],
    ['[9-0]', /not a valid pattern/],
  ])('%s is rejected', (pattern, message) => expect(listInput(root, `/${pattern}`)).rejects.toThrow(message))
})

describe('a glob next to a lake table', () => {
  const root = writeScratchDirectory(
    createFiles(['d/a.parquet', 'd/_delta_log/0.json', 'i/data/b.parquet', 'i/metadata/v1.metadata.json', 'c.csv']),
  )

  test.each(['d/*.parquet', 'i/**/*.parquet', 'i/d*/*.parquet'])('%s is rejected', (pattern) =>
    expect(listInput(root, `/${pattern}`)).rejects.toThrow('may include deleted rows'),
  )

  test('is read if it matches no file of the table', async () =>
    expect((await listInput(root, '/*.csv')).paths).toEqual(['c.csv']))
})
