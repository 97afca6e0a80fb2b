import { expect, test } from 'vitest'
import { createScratchPath, writeScratchCsv } from '../../fixtures/scratch.ts'
import { diff, diffBaseline, differingRows, diffSchemas, history, snapshot, stats } from '../index.ts'

const input = writeScratchCsv('id,region', '1,eu')

test.each([
  ['diff', (options) => diff(input, input, options)],
  ['diffSchemas', (options) => diffSchemas(input, input, options)],
  ['stats', (options) => stats(input, input, options)],
  ['differingRows', (options) => differingRows(input, input, options).next()],
  ['snapshot', (options) => snapshot(input, { ...options, output: createScratchPath('b.snap') })],
  ['diffBaseline', (options) => diffBaseline(input, input, options)],
  ['history', (options) => history(input, options)],
])('%s rejects a misspelt option', async (_, runCommand) => {
  await expect(runCommand({ minrows: 5 })).rejects.toMatchObject({
    code: 'usage',
    cause: 'there is no option "minrows"',
    fix: 'the nearest name is "minRows"',
  })
})

test.each([
  [{ left: { delimeter: ';' } }, /no option "left.delimeter"/],
  [{ right: { trim: true } }, /no option "right.trim"/],
  [{ trim: 'false' }, /"trim" has the type string, not boolean/],
  [{ tmpdir: ['a', 'b'] }, /"tmpdir" has the type array, not string/],
  [{ onDup: 'first' }, /--on-dup takes one of "error", "match", "warn"/],
  [{ floatPrecision: 23 }, /--float-precision takes a whole number from 0 to 22/],
  [{ minRows: null }, /--min-rows takes a whole number from 0 up/],
  [{ right: { skipRows: 1.5 } }, /--skip-rows takes a whole number from 0 up/],
  [{ verbose: true }, /no option "verbose"/],
])('%j is rejected', async (options, message) => {
  await expect(diff(input, input, options)).rejects.toThrow(message)
})

test.each([diff, stats])('a predicate that matches no row is an error, unless minRows is 0', async (compare) => {
  const where = "region = 'EU'"
  await expect(compare(input, input, { where })).rejects.toMatchObject({ fix: expect.stringContaining('--min-rows 0') })
  expect(await compare(input, input, { where, minRows: 0 })).toMatchObject({ verdict: 'identical', left_rows: 0 })
})
