import { mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { runAgainst, runSnapshot } from '../../../fixtures/commands.ts'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { FORMATS, generateTables, writeTable } from '../../../fixtures/generate.ts'
import { Random } from '../../../fixtures/random.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { getRowCounts, TUNING_PRESETS } from '../../../fixtures/tunings.ts'
import { diff, diffBaseline, snapshot } from '../../index.ts'

async function saveBaseline(input, options, tuning) {
  const output = createScratchPath('baseline.snap')
  await runSnapshot(input, { key: 'id', ...options, output }, tuning)
  return output
}

const KEYLESS = { key: [], keyless: true }

test('a baseline gives the counts of the direct diff, whatever the formats and flags', async () => {
  const flags = [
    { trim: true },
    { ignoreCase: true },
    { floatPrecision: 1 },
    { timestampPrecision: 's' },
    { emptyAsNull: true },
    { where: 'price > 0' },
    { ignoreColumns: 'w*' },
  ]
  const modes = [
    {},
    {},
    KEYLESS,
    { onDup: 'match', key: 'label' },
    { onDup: 'warn', key: ['label', 'flag'] },
    { key: ['id', 'day'] },
  ]
  await fc.assert(
    fc.property(fc.nat(), async (seed) => {
      const random = new Random(seed)
      const generated = generateTables(seed, 50 + random.nextInt(500))
      const [left, right] = await Promise.all(
        [generated.left, generated.right].map((rows) => writeTable(rows, random.pick(FORMATS))),
      )
      // A time of day in text is compared as text, and the generated ones all have three decimal places.
      const columnSelection = {
        columns: left.endsWith('parquet') || !right.endsWith('parquet') ? '*' : ['[!t]*', 'timestamp', 'token'],
      }
      const options = Object.assign(
        { key: 'id' },
        columnSelection,
        random.pick(modes),
        ...flags.filter(() => random.nextInt(4) === 0),
      )
      const [snapshotTuning, diffTuning] = [0, 1].map(() => random.pick(Object.values(TUNING_PRESETS)))
      const result = await runAgainst(await saveBaseline(left, options, snapshotTuning), right, {}, diffTuning)
      expect(getRowCounts(result)).toEqual(getRowCounts(await diff(left, right, options)))
    }),
    { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 6) },
  )
})

test.each([{}, KEYLESS, { onDup: 'match', key: 'flag' }])(
  'the same rows give the same file, with %j',
  async (options) => {
    const { left } = generateTables(2, 3000)
    const files = []
    for (const [seed, tuning] of Object.values(TUNING_PRESETS).entries()) {
      files.push(
        readFileSync(await saveBaseline(await writeTable(new Random(seed).shuffle(left), 'csv'), options, tuning)),
      )
    }
    expect(files.filter((file) => !file.equals(files[0]))).toEqual([])
    expect(files[0].length - 40 - files[0].readUInt32LE(12)).toBe(16 * left.length)
  },
)

describe('changed columns', () => {
  const before = writeScratchCsv('id,a,b,c', '1,x,1,p', '2,y,2,q', '3,z,3,r')

  test('are named if no row was removed, even where values were only swapped between rows', async () => {
    const result = await diffBaseline(
      await saveBaseline(before),
      writeScratchCsv('id,a,b,c', '1,y,1,p', '2,x,2,q', '3,z,3,s', '4,w,4,t'),
    )
    expect(result).toMatchObject({
      changed: 3,
      changed_columns: ['a', 'c'],
      added_examples: [{ key: { id: '4' }, values: { a: 'w' } }],
    })
    expect(result.changed_examples[2]).toEqual({ key: { id: '3' }, values: { a: 'z', c: 's' } })
  })

  test('are named where values were swapped across a grid of keys', async () => {
    for (const name of ['a', 'b', 'c', 'd']) {
      const writeGrid = (x, y) => writeScratchCsv(`${name},k,v`, `1,1,${x}`, `1,2,${y}`, `2,1,${y}`, `2,2,${x}`)
      const result = await diffBaseline(
        await saveBaseline(writeGrid('x', 'y'), { key: [name, 'k'] }),
        writeGrid('y', 'x'),
      )
      expect(result.changed_columns).toEqual(['v'])
    }
  })

  test('are unknown if a row was removed', async () => {
    const result = await diffBaseline(await saveBaseline(before), writeScratchCsv('id,a,b,c', '1,y,1,p'))
    expect(result).toMatchObject({ changed: 1, removed: 2, changed_columns: null, removed_examples: [] })
  })

  test('with a removed column the changed count is null, and the diff fails with any flags', async () => {
    const withoutColumn = writeScratchCsv('id,a,b', '1,x,1', '2,y,2', '4,z,3')
    expect(
      await diffBaseline(await saveBaseline(before), withoutColumn, { allowSchemaChange: true, maxDiff: '100%' }),
    ).toMatchObject({
      verdict: 'different',
      schema: { removed_columns: ['c'] },
      added: 1,
      removed: 1,
      changed: null,
      unchanged: null,
    })
    expect(await diffBaseline(await saveBaseline(before, { ignoreColumns: 'c' }), withoutColumn)).toMatchObject({
      schema: { equal: true },
      unchanged: 2,
    })
  })

  test('an added or renamed column does not affect the others', async () => {
    const after = writeScratchCsv('no,a,b,c,d', '1,x,1,p,0', '2,y,2,q,0', '3,z,3,r,0')
    expect(await diffBaseline(await saveBaseline(before), after, { key: 'no', rename: { no: 'id' } })).toMatchObject({
      schema: { added_columns: ['d'] },
      unchanged: 3,
    })
  })
})

describe('the input is parsed with the types of the baseline', () => {
  const writeColumn = (...cells) => writeScratchCsv('id,v', ...cells.map((cell, id) => `${id},${cell}`))
  const writeParquet = (list) =>
    copyQueryToFile(
      'typed.parquet',
      `SELECT generate_subscripts(l, 1) - 1 AS id, unnest(l) AS v FROM (SELECT ${list} AS l)`,
    )
  const writeNdjson = (...values) =>
    writeScratchFile('rows.ndjson', values.map((v, id) => `{"id":${id},"v":${v}}\n`).join(''))

  test.each([
    [
      'decimals against doubles',
      () => [writeParquet('[0.1, 2.5, 3]'), writeParquet('[0.1, 2.5, 3.0000000000000004]::DOUBLE[]')],
    ],
    ['doubles against decimals', () => [writeParquet('[0.1, 2.5, 3]::DOUBLE[]'), writeParquet('[0.1, 2.5, 3.01]')]],
    ['t and f against booleans', () => [writeColumn('t', 'f', 't'), writeParquet('[true, false, false]')]],
    ['padded numbers against integers', () => [writeColumn(1, 2, '03'), writeParquet('[1, 2, 3]')]],
    [
      'times as text against TIME',
      () => [
        writeColumn('12:00:00', '12:00:00.5', '01:00:00'),
        writeParquet("['12:00', '12:00:00.5', '02:00']::TIME[]"),
      ],
    ],
    ['empty text against unquoted empty fields', () => [writeColumn('""', 'a', 'b'), writeColumn('', 'a', '')]],
    ['unquoted empty fields against empty text', () => [writeColumn('', 'a', 'b'), writeColumn('""', 'a', '""')]],
    ['only NULLs against numbers', () => [writeColumn('', '', ''), writeColumn('NA', '', 1)]],
    ['decimal commas against points', () => [writeColumn('"1,5"', '"1.000,25"', 3), writeColumn(1.5, 1000.25, 4)]],
    [
      'NDJSON against a struct',
      () => [
        writeNdjson('{"a":0.1,"d":"2026-01-31"}', 'null', '{"a":1}'),
        writeParquet("[{a: 0.1::DOUBLE, d: DATE '2026-01-31'}, NULL, {a: 2, d: NULL}]"),
      ],
    ],
    [
      'a struct against NDJSON',
      () => [
        writeParquet("[{a: 0.1::DOUBLE, d: DATE '2026-01-31'}, NULL, {a: 2, d: NULL}]"),
        writeNdjson('{"a":0.1,"d":"2026-01-31T00:00Z"}', 'null', '{"a":1}'),
      ],
    ],
    ['NDJSON against delimited', () => [writeNdjson('true', 'false', 'true'), writeColumn('t', 'FALSE', 0)]],
  ])('%s', async (_, writeInputs) => {
    const [before, after] = await Promise.all(writeInputs())
    for (const result of [
      await diff(before, after, { key: 'id' }),
      await diffBaseline(await saveBaseline(before), after),
    ]) {
      expect(result.changed_examples.map(({ key }) => key.id)).toEqual(['2'])
    }
  })

  test('numbers from text are compared with strings only if --type is given', async () => {
    const [before, after] = [writeColumn('1.0', '2'), await writeParquet("['1', '2']")]
    for (const input of [after, writeNdjson('"1"', '"2"'), await writeParquet('[true, true]')]) {
      await expect(diffBaseline(await saveBaseline(before), input)).rejects.toMatchObject({
        fix: expect.stringMatching(/--type v=(text|boolean)/),
      })
    }
    expect(await diffBaseline(await saveBaseline(before), after, { type: { v: 'number' } })).toMatchObject({
      changed: 0,
    })
    expect(await diffBaseline(await saveBaseline(before, { type: { v: 'text' } }), after)).toMatchObject({ changed: 1 })
  })
})

describe('keys', () => {
  const writeKeyRange = (firstId, rowCount) =>
    writeScratchCsv('id,v', ...Array.from({ length: rowCount }, (_, row) => `${firstId + row},0`))
  const duplicateKeyInput = writeScratchCsv('id,v', '0,0', '0,1', '1,0')

  test('whose hashes collide are saved with different salts', async () => {
    const baseline = await saveBaseline(writeKeyRange(0, 2000), {}, { keyHashBits: 16 })
    expect(await diffBaseline(baseline, writeKeyRange(5, 2000))).toMatchObject({
      added: 5,
      removed: 5,
      unchanged: 1995,
    })
  })

  test('that are duplicated fail both the snapshot and the diff, unless --on-dup is given', async () => {
    await expect(saveBaseline(duplicateKeyInput)).rejects.toThrow(
      /the input has 1 duplicate key: id=0 \(line 2, line 3\)/,
    )
    const baseline = await saveBaseline(writeKeyRange(0, 2))
    await expect(diffBaseline(baseline, duplicateKeyInput)).rejects.toMatchObject({ code: 'duplicate_keys' })
    expect(await diffBaseline(baseline, duplicateKeyInput, { onDup: 'match' })).toMatchObject({
      added: 1,
      unchanged: 2,
    })
  })

  test('may be inferred, and a keyless row may have many duplicates', async () => {
    expect(await diffBaseline(await saveBaseline(writeKeyRange(0, 3), { key: [] }), writeKeyRange(0, 3))).toMatchObject(
      {
        key: ['id'],
        equal: true,
      },
    )
    const writeIdenticalRows = (rowCount) => writeScratchCsv('v', ...Array(rowCount).fill('x'))
    expect(
      await diffBaseline(
        await saveBaseline(writeIdenticalRows(900), { key: [] }, TUNING_PRESETS['one thread, spilling']),
        writeIdenticalRows(800),
      ),
    ).toMatchObject({ key: [], removed: 100 })
  })
})

describe('errors', () => {
  const input = writeScratchCsv('id,v', '1,1.5', '2,2')

  test.each([
    [{ key: 'v' }, /--key conflicts .* saved with --key id/],
    [{ keyless: true }, /--keyless conflicts/],
    [{ floatPrecision: 3 }, /saved with --float-precision 2/],
    [{ trim: true }, /saved without --trim/],
    [{ where: 'v > 1' }, /saved without --where/],
    [{ ignoreColumns: 'v' }, /--ignore-columns conflicts/],
    [{ type: { v: 'text' } }, /--type conflicts/],
    [{ tolerance: 1 }, /--tolerance cannot apply to a baseline/],
    [{ maxDiff: 'column:v=1' }, /--against/],
  ])('%j', async (options, message) => {
    await expect(diffBaseline(await saveBaseline(input, { floatPrecision: 2 }), input, options)).rejects.toThrow(
      message,
    )
  })

  test('any changed byte, truncation or appended data is detected', async () => {
    const validBytes = readFileSync(await saveBaseline(input))
    for (
      let offset = 0;
      offset < validBytes.length;
      offset += offset < 48 || offset > validBytes.length - 40 ? 1 : 17
    ) {
      for (const bytes of [
        validBytes.subarray(0, offset),
        validBytes.with(offset, validBytes[offset] ^ 1),
        Buffer.concat([validBytes, validBytes.subarray(offset)]),
      ]) {
        await expect(diffBaseline(writeScratchFile('damaged.snap', bytes), input)).rejects.toMatchObject({
          code: 'input',
        })
      }
    }
    await expect(diffBaseline(writeScratchFile('newer.snap', validBytes.with(8, 3)), input)).rejects.toThrow(
      /version 3, which is newer/,
    )
    await expect(diff(await saveBaseline(input), input)).rejects.toThrow(/this is a baseline/)
  })

  test('a failed snapshot leaves the earlier file and nothing else, and an input is never replaced', async () => {
    const output = join(createScratchPath('directory'), 'b.snap')
    mkdirSync(dirname(output))
    const { bytes } = await snapshot(input, { output })
    await expect(snapshot(writeScratchCsv('id', '1', '1'), { key: 'id', output })).rejects.toThrow(/duplicate/)
    expect([readdirSync(dirname(output)), statSync(output).size]).toEqual([['b.snap'], bytes])
    await expect(snapshot(input, { output: input })).rejects.toThrow(/is an input/)
  })
})

test('a note names the snapshot’s read option that would explain a difference', async () => {
  const input = writeScratchCsv('id,v', '1,-', '2,a')
  const baseline = await saveBaseline(input, { null: '-' })
  expect((await diffBaseline(baseline, input)).schema.notes).toEqual([expect.stringContaining('read with --null -')])
  expect(await diffBaseline(baseline, input, { null: '-' })).toMatchObject({ equal: true })
})

test('a file equals its own baseline if the key was inferred despite a row of NULLs', async () => {
  const path = writeScratchCsv('id,v', ',', '1,a')
  expect(await diffBaseline(await saveBaseline(path, { key: [] }), path)).toMatchObject({ equal: true, unchanged: 2 })
})

test('a condition on empty text that may be NULL is saved only once the ambiguity is resolved', async () => {
  const path = writeScratchCsv('id,v', '1,""', '2,a')
  await expect(saveBaseline(path, { where: 'v IS NULL' })).rejects.toThrow('may or may not be NULL')
  for (const options of [{ where: "v = 'a'" }, { where: 'v IS NULL', emptyAsNull: true }])
    expect(await diffBaseline(await saveBaseline(path, options), path)).toMatchObject({ equal: true, unchanged: 1 })
})

test('a float32 differs from a double that was saved from a dataset of doubles and integers', async () => {
  const [double, integer, float32] = await Promise.all(
    ['1, 0.1::DOUBLE', '2, 5', '1, 0.1::FLOAT), (2, 5::FLOAT'].map((row) =>
      copyQueryToFile('part.parquet', `FROM (VALUES (${row})) t(id, v)`),
    ),
  )
  const mixedDirectory = writeScratchDirectory({
    'a.parquet': readFileSync(double),
    'b.parquet': readFileSync(integer),
  })
  expect(await diffBaseline(await saveBaseline(mixedDirectory), float32)).toMatchObject({ changed: 1, unchanged: 1 })
})

test('decimal commas against saved decimal points produce a note', async () => {
  const { schema } = await diffBaseline(
    await saveBaseline(writeScratchCsv('id,v', '1,1.250')),
    writeScratchCsv('id,v', '1,1.250', '2,"1,5"'),
  )
  expect(schema.notes).toEqual([expect.stringContaining('save with --decimal ,')])
})
