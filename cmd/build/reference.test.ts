import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { generateFiles } from './reference.ts'

test.each(Object.entries(generateFiles()))('%s matches the option table', (path, expected) => {
  expect(readFileSync(path, 'utf8'), 'run npm run build:reference').toBe(expected)
})
