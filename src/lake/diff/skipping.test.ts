import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { writeLakeDataFile } from '../../../fixtures/lake/data.ts'
import {
  createAddAction,
  createMetadataAction,
  createProtocolAction,
  createRemoveAction,
  DeltaWriter,
} from '../../../fixtures/lake/delta.ts'
import { generateHistory } from '../../../fixtures/lake/history.ts'
import { IcebergWriter } from '../../../fixtures/lake/iceberg.ts'
import { Random } from '../../../fixtures/random.ts'
import { createScratchPath } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'

function computeExpectedCounts(left, right) {
  const commonIds = [...left.keys()].filter((id) => right.has(id))
  const changed = commonIds.filter((id) => left.get(id) !== right.get(id)).length
  const [added, removed] = [right, left].map((rows) => rows.size - commonIds.length)
  return {
    added,
    removed,
    changed,
    unchanged: commonIds.length - changed,
    left_rows: left.size,
    right_rows: right.size,
  }
}

test.each(['iceberg', 'delta'])(
  'any two %s snapshots give the expected result with and without skipping',
  async (format) => {
    let skippedFileCount = 0
    await fc.assert(
      fc.property(fc.nat(), async (seed) => {
        const random = new Random(seed)
        const snapshots = await generateHistory(format, random, 12)
        for (let pairIndex = 0; pairIndex < 6; pairIndex++) {
          const [left, right] = [random.pick(snapshots), random.pick(snapshots)]
          const sides = { left: left.input, right: right.input }
          const tuning = {
            splitRowCount: random.pick([3, 11, undefined]),
            keySetBytes: 256,
            workerCount: pairIndex === 0 ? 2 : 0,
          }
          const skippingResult = await runDiff(sides, { key: 'id' }, tuning)
          const { skipped_files, skipped_rows, notices, ...result } = skippingResult
          expect(result).toMatchObject(computeExpectedCounts(left.rows, right.rows))
          expect(await runDiff(sides, { key: 'id', noSkip: true }, tuning)).toMatchObject({
            ...result,
            skipped_files: 0,
          })
          skippedFileCount += skipped_files
        }
      }),
      { numRuns: Math.ceil(fc.readConfigureGlobal().numRuns / 50) },
    )
    expect(skippedFileCount).toBeGreaterThan(10)
  },
)

/** Creates a table with three files of 5,000 keys each, and a second commit that appends `keys`. */
async function createTableWithAppend(format, keys, toKey = (id) => id) {
  const root = createScratchPath(format)
  const isText = typeof toKey(0) === 'string'
  const writeFile = async (ids) => {
    const sorted = ids.map((id) => (id === null ? null : toKey(id)))
    const list = JSON.stringify(sorted).replaceAll('"', "'")
    const file = await writeLakeDataFile(
      root,
      `SELECT unnest(${list})::${isText ? 'VARCHAR' : 'BIGINT'} AS id, 1 AS v`,
      '{id: 1, v: 2}',
    )
    return { ...file, bounds: sorted.includes(null) ? {} : { id: [sorted[0], sorted.at(-1)] } }
  }
  const files = []
  for (const firstKey of [0, 10_000, 20_000])
    files.push(await writeFile(Array.from({ length: 5000 }, (_, index) => firstKey + 2 * index)))
  const fields = [
    { id: 1, name: 'id', type: isText ? 'string' : 'long' },
    { id: 2, name: 'v', type: 'long' },
  ]
  const appendedFile = await writeFile(keys)
  if (format === 'delta') {
    const writer = new DeltaWriter(root)
    writer.commit([createProtocolAction(), createMetadataAction(fields), ...files.map(createAddAction)])
    writer.commit([createAddAction(appendedFile)])
  } else {
    const writer = new IcebergWriter(root, fields)
    for (const addedFiles of [files, [appendedFile]]) writer.commit(addedFiles)
  }
  const [left, paths] = [`${root}#~1`, files.map(({ path }) => join(root, path))]
  return {
    root,
    paths,
    diffSnapshots: (options, tuning) => runDiff({ left, right: root }, { key: 'id', ...options }, tuning),
  }
}

/** Overwrites the file at `path`, so that reading it throws. */
const corruptFile = (path) => writeFileSync(path, 'this is no Parquet file')

describe.each(['iceberg', 'delta'])('in %s', (format) => {
  const toPaddedKey = (id) => `é-${String(id).padStart(6, '0')}`

  test('shared files are not read, and their rows count as unchanged', async () => {
    const { root, paths, diffSnapshots } = await createTableWithAppend(format, [30_000, 30_001])
    for (const path of paths) corruptFile(path)
    const result = await diffSnapshots()
    expect(result).toMatchObject({
      added: 2,
      unchanged: 15_000,
      left_rows: 15_000,
      skipped_files: 3,
      skipped_rows: 15_000,
    })
    expect(result.notices).toContain(`${root}: skipping 3 data files shared by both snapshots (15,000 rows per side)`)
    expect(await diffSnapshots({ key: undefined, keyless: true })).toMatchObject({ added: 2, skipped_files: 3 })
    for (const onDup of ['match', 'warn']) await expect(diffSnapshots({ onDup })).rejects.toThrow('corrupt')
  })

  test.each([undefined, toPaddedKey])(
    'only files whose bounds could contain an added key are searched',
    async (toKey) => {
      const { paths, diffSnapshots } = await createTableWithAppend(format, [1, 29_997, 40_000], toKey)
      corruptFile(paths[1])
      expect(await diffSnapshots()).toMatchObject({ added: 3, skipped_files: 3 })
      corruptFile(paths[2])
      await expect(diffSnapshots()).rejects.toThrow('corrupt')
    },
  )

  test.each([{}, { workerCount: 2, keySetBytes: 128 }])(
    'a key that duplicates one in a skipped file is detected, unless --assume-unique',
    async (tuning) => {
      const { paths, diffSnapshots } = await createTableWithAppend(format, [0, 3, 9998, 14_100, 29_998, 30_000])
      const error = await diffSnapshots({}, tuning).catch((error) => error)
      expect(error).toMatchObject({ code: 'duplicate_keys' })
      expect(error.cause).toMatch(/^the right side has 4 duplicate keys, such as id=0 /)
      expect(error.cause).toMatch(new RegExp(`id=14100 \\(\\S*${paths[1].slice(-14)} row 2051, \\S+ row 4\\)$`))
      await expect(diffSnapshots({ noSkip: true })).rejects.toThrow('the right side has 4 duplicate keys')
      expect(await diffSnapshots({ assumeUnique: true })).toMatchObject({ added: 6 })
    },
  )

  test('bounds prune no file for a NULL key', async () => {
    const { paths, diffSnapshots } = await createTableWithAppend(format, [null])
    corruptFile(paths[1])
    await expect(diffSnapshots()).rejects.toThrow('corrupt')
  })

  test('a vacuumed file is an error even if it is shared', async () => {
    const { paths, diffSnapshots } = await createTableWithAppend(format, [30_000])
    rmSync(paths[0])
    for (const noSkip of [false, true]) await expect(diffSnapshots({ noSkip })).rejects.toThrow('but it is missing')
  })
})

test('a key that was deleted from a shared file may be added again, but a live key may not', async () => {
  const writer = new DeltaWriter(createScratchPath('delta'))
  const [originalFile, reinsertedFile, duplicateFile] = await Promise.all(
    ['range(5)', 'range(2, 3)', 'range(3, 4)'].map((rows) => writeLakeDataFile(writer.root, `FROM ${rows} t(id)`)),
  )
  const deleted = { ...originalFile, deletionVector: writer.writeDeletionVector([2]) }
  writer.commit([
    createProtocolAction('deletionVectors'),
    createMetadataAction([{ name: 'id', type: 'long' }]),
    createAddAction(deleted),
  ])
  writer.commit([createAddAction(reinsertedFile)])
  writer.commit([
    createRemoveAction(deleted),
    createAddAction({ ...originalFile, deletionVector: writer.writeDeletionVector([0, 2]) }),
    createAddAction(duplicateFile),
  ])
  const diffVersions = (left, right) => diff(`${writer.root}#${left}`, `${writer.root}#${right}`, { key: 'id' })
  expect(await diffVersions(0, 1)).toMatchObject({ added: 1, unchanged: 4, skipped_rows: 4 })
  await expect(diffVersions(1, 2)).rejects.toThrow('1 duplicate key: id=3')
})

describe('a file is read on both sides if', () => {
  const [ID, A, B] = ['id', 'a', 'b'].map((name, index) => ({ id: index + 1, name, type: 'int' }))

  async function diffAcrossSchemaChange(before, after) {
    const writer = new IcebergWriter(createScratchPath('iceberg'), before)
    writer.commit([await writeLakeDataFile(writer.root, 'SELECT 1 AS id, 2 AS a, 3 AS b', '{id: 1, a: 2, b: 3}')])
    return diff(writer.writeMetadata(), writer.evolveSchema(after), { key: 'id' })
  }

  test('a column was dropped and another took its name', async () => {
    const result = await diffAcrossSchemaChange([ID, A], [ID, { ...A, id: 9 }])
    expect(result).toMatchObject({
      changed: 1,
      skipped_files: 0,
      schema: { notes: [expect.stringContaining('another took its name')] },
    })
  })

  test('a default differs', async () => {
    const [leftField, rightField] = [1, 2].map((value) => ({ id: 9, name: 'c', type: 'int', 'initial-default': value }))
    expect(await diffAcrossSchemaChange([ID, leftField], [ID, rightField])).toMatchObject({
      changed: 1,
      skipped_files: 0,
    })
  })

  test('it has another partition value', async () => {
    const writer = new DeltaWriter(createScratchPath('delta'))
    const file = await writeLakeDataFile(writer.root, 'SELECT 1 AS id')
    const fields = [
      { name: 'id', type: 'integer' },
      { name: 'p', type: 'string' },
    ]
    writer.commit([
      createProtocolAction(),
      createMetadataAction(fields, { partitionColumns: ['p'] }),
      createAddAction({ ...file, partitionValues: { p: 'a' } }),
    ])
    writer.commit([createAddAction({ ...file, partitionValues: { p: 'b' } })])
    expect(await diff(`${writer.root}#0`, writer.root, { key: 'id' })).toMatchObject({ changed: 1, skipped_files: 0 })
  })

  test('it is a copy under another root', async () => {
    const roots = []
    for (const value of [1, 2]) {
      const writer = new IcebergWriter(createScratchPath('iceberg'), [ID, A])
      writer.commit([
        await writeLakeDataFile(writer.root, `SELECT 1 AS id, ${value} AS a`, '{id: 1, a: 2}', 'data/same.parquet'),
      ])
      roots.push(writer.root)
    }
    expect(await diff(roots[0], roots[1], { key: 'id' })).toMatchObject({ changed: 1, skipped_files: 0 })
  })

  test('but not if columns only swapped names, were widened, or were added', async () => {
    const result = await diffAcrossSchemaChange(
      [ID, A, B],
      [ID, { ...A, name: 'b', type: 'long' }, { ...B, name: 'a' }, { ...A, id: 9, name: 'c' }],
    )
    expect(result).toMatchObject({ changed: 0, skipped_files: 1, schema: { added_columns: ['c'] } })
    expect(result.schema.renames).toEqual([
      { left: 'a', right: 'b' },
      { left: 'b', right: 'a' },
    ])
  })
})

test('a file is read on both sides if flags could parse it differently on each side', async () => {
  const createFields = (type) =>
    [
      ['id', 'int'],
      ['f', type],
      ['s', 'string'],
    ].map(([name, type], index) => ({ id: index + 1, name, type }))
  const writer = new IcebergWriter(createScratchPath('iceberg'), createFields('float'))
  writer.commit([
    await writeLakeDataFile(writer.root, "SELECT 1 AS id, 0.1::FLOAT AS f, '01/02/2026' AS s", '{id: 1, f: 2, s: 3}'),
  ])
  const [before, after] = [writer.writeMetadata(), writer.evolveSchema(createFields('double'))]
  const dateOrderOptions = { type: { s: 'timestamp' }, left: { dateOrder: 'dmy' }, right: { dateOrder: 'mdy' } }
  expect(await diff(before, after, { key: 'id' })).toMatchObject({ skipped_files: 1 })
  expect(await diff(before, after, { key: 'id', type: { f: 'text' } })).toMatchObject({ skipped_files: 0 })
  expect(await diff(before, after, { key: 'id', ...dateOrderOptions })).toMatchObject({ column_changes: { s: 1 } })
})
