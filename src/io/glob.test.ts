import { expect, test, vi } from 'vitest'
import { parseGlob } from './glob.ts'

// Applies Windows' path rules on every platform.
vi.mock('node:path', async (importOriginal) => (await importOriginal()).win32)

test.each([
  ['C:\\data\\k=*\\*.csv', 'C:/data/'],
  ['C:/data/*.csv', 'C:/data/'],
  ['C:*.csv', 'C:'],
  ['\\\\nas\\share\\*.csv', '//nas/share/'],
  ['\\\\?\\C:\\data\\*.csv', '//?/C:/data/'],
  ['\\\\?\\C:\\data\\a.csv', undefined],
])('on Windows, the root of %s is %s', (pattern, root) => expect(parseGlob(pattern)?.root).toBe(root))
