import { expect, test, vi } from 'vitest'
import { resolveLogPath } from './delta/data-files.ts'
import { createPathResolver } from './iceberg/paths.ts'

// Applies Windows' path rules on every platform.
vi.mock('node:path', async (importOriginal) => (await importOriginal()).win32)

test.each([
  ['data/a%20b', 'D:/t/data/a b'],
  ['C:\\x\\a', 'C:/x/a'],
  ['c:/x/a', 'C:/x/a'],
  ['file:/C:/x/a', 'C:/x/a'],
  ['file://C:/x/a', 'C:/x/a'],
  ['file:///c%3A/x/a%20b', 'C:/x/a b'],
  ['file://localhost/C:/x/a', 'C:/x/a'],
  ['s3a://bucket/a\\b', 's3://bucket/a\\b'],
])('on Windows, %s in a log is %s', (path, location) => expect(resolveLogPath('D:/t/', path)).toBe(location))

test.each(['file://nas/share/a', 'file:////nas/share/a', '//nas/share/a', '\\\\nas\\share\\a'])(
  'on Windows, only a table on that server may name %s',
  (path) => {
    expect(resolveLogPath('//NAS/share/t/', path)).toBe('//nas/share/a')
    for (const root of ['C:/t/', '//other/share/t/', 's3://bucket/t/'])
      expect(() => resolveLogPath(root, path)).toThrow('outside the table')
  },
)

test('a remote table may not name a drive', () => {
  expect(() => resolveLogPath('s3://bucket/t/', 'C:\\x\\a')).toThrow('outside the table')
})

test.each([
  ['C:\\old\\t', 'C:\\old\\t\\data\\a'],
  ['file:/C:/old/t', 'c:/old/t/data/a'],
  ['file://C:\\old\\t', 'file://C:\\old\\t/data/a'],
])('an Iceberg table written at %s may be moved', async (location, path) => {
  const json = { location, snapshots: [{ 'manifest-list': path.replace('data', 'metadata') }] }
  const fileSystem = { hasFile: async (file) => file === 'D:/t/metadata/a' }
  const { resolvePath } = await createPathResolver(fileSystem, { location: 'D:/t/metadata/v1.metadata.json', json })
  expect(resolvePath(path)).toBe('D:/t/data/a')
})
