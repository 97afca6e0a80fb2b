import { spawnSync } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { describe, expect, test } from 'vitest'
import { createZip, createZstdFrame } from '../../../fixtures/archives.ts'
import { runDiff } from '../../../fixtures/commands.ts'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { FORMATS, generateTables, getExpectedCounts, writeTable } from '../../../fixtures/generate.ts'
import { readTable } from '../../../fixtures/read-table.ts'
import { writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../../fixtures/scratch-directory.ts'
import { diff } from '../../index.ts'

const createParquetBytes = async (select) => readFileSync(await copyQueryToFile('part.parquet', select))
const readLines = async (files, options) => {
  const { names, rows } = await readTable(writeScratchDirectory(files), options)
  return [names, ...rows].map((cells) => cells.map((cell) => cell ?? '∅').join())
}

describe.each(FORMATS)('many %s files', async (format) => {
  const { left, right, expectedDiff } = generateTables(3, 1500)
  const splitIntoFiles = async (rows, ...startRows) => {
    const files = {}
    for (const [index, startRow] of startRows.entries()) {
      files[`${index}.${format}`] = readFileSync(await writeTable(rows.slice(startRow, startRows[index + 1]), format))
    }
    return files
  }
  const sides = {
    left: writeScratchDirectory(await splitIntoFiles(left, 0, 1, 400, 900)),
    right: writeScratchFile('right.zip', createZip(await splitIntoFiles(right, 0, 700, 1400))),
  }

  test.each([{}, { workerCount: 3, splitBytes: 1009, splitRowCount: 101 }])('are one table (%j)', async (tuning) => {
    expect(await runDiff(sides, { key: 'id' }, tuning)).toMatchObject(getExpectedCounts(expectedDiff))
  })
})

test.each([
  ['columns are matched by name', { a: 'id,v\n1,a', b: 'id,v\n', c: 'w,id\nb,2' }, ['id,v,w', '1,a,∅', '2,∅,b']],
  ['names that differ only in case are one column', { a: 'id,v\n1,a', b: 'ID,V\n2,b' }, ['id,v', '1,a', '2,b']],
  [
    'names that differ only in case are two columns if one file has both',
    { a: 'id,v,V\n1,a,b', b: 'id,V\n2,c' },
    ['id,v,V', '1,a,b', '2,∅,c'],
  ],
  [
    'partition directories are columns',
    { 'k=007/plain/j=a=b/x': 'id\n1', 'k=__HIVE_DEFAULT_PARTITION__/x': 'id\n2', x: 'id\n3' },
    ['id,k,j', '1,007,a=b', '2,∅,∅', '3,∅,∅'],
  ],
  ['percent escapes are decoded once', { 'a%3Db=%2F+%C3%A9%2541 %zz %E9/x': 'id\n1' }, ['id,a=b', '1,/+é%41 %zz %E9']],
  [
    'a stored column overrides a partition column',
    { 'k=1/x': 'id,K\n1,own', 'k=2/x': 'id\n2' },
    ['id,K', '1,own', '2,2'],
  ],
  ['a file name is not a partition', { 'k=1.csv': 'id\n1' }, ['id', '1']],
])('%s', async (_, files, expected) => expect(await readLines(files)).toEqual(expected))

test('a single-file input has no partition columns', async () => {
  expect((await readTable(`${writeScratchDirectory({ 'k=1/x': 'id\n1' })}/k=1/x`)).names).toEqual(['id'])
})

test.each(['parquet', 'csv'])(
  'a partitioned %s export equals the unpartitioned table, by a key with partition columns',
  async (format) => {
    const select = `SELECT range // 12 AS id, (DATE '2026-01-30' + (range % 3)::INT) AS day,
    ['a/b', 'é =%', '10', NULL][range % 4 + 1] AS label, range * 0.25 AS v FROM range(240)`
    const directory = await copyQueryToFile('parts', select, `FORMAT ${format}, PARTITION_BY (day, label)`)
    const singleFile = await copyQueryToFile(
      'whole.parquet',
      `SELECT * REPLACE (if(v = 0, 9, v) AS v) FROM (${select})`,
    )
    const result = await diff(directory, singleFile, { key: ['id', 'day', 'label'] })
    expect(result).toMatchObject({ schema: { equal: true }, changed: 1, unchanged: 239 })
    expect(result.changed_examples[0].key).toEqual({ id: '0', day: '2026-01-30', label: 'a/b' })
  },
)

test('files may differ in width, scale and unit', async () => {
  const directory = writeScratchDirectory({
    a: await createParquetBytes(
      "SELECT 1::TINYINT AS id, 1.5::DECIMAL(4,1) AS d, 0.1::DECIMAL(4,1) AS f, DATE '2026-01-31' AS t",
    ),
    b: await createParquetBytes(
      "SELECT 2::BIGINT AS id, 1.25::DECIMAL(30,2) AS d, 0.5::FLOAT AS f, '2026-01-31 12:00'::TIMESTAMP_MS AS t",
    ),
  })
  const csvPath = writeScratchCsv('id,d,f,t', '1,1.6,0.1,2026-01-31', '2,1.25,0.5,2026-01-31 12:00:00')
  const result = await diff(directory, csvPath, { key: 'id' })
  expect(result.changed_examples).toEqual([{ key: { id: '1' }, changes: { d: { left: '1.5', right: '1.6' } } }])
})

describe('the error names an incompatible file', async () => {
  const integerFile = await createParquetBytes('SELECT 1 AS id, 1 AS v')
  test.each([
    [{ README: 'Our data\n', a: integerFile }, 'README', /read as csv, but .*\/a as parquet/],
    [{ README: 'Our data\n', a: 'id,v\n' }, 'README', /no key column "id", which .*\/a has/],
    [{ 'id=1/a': 'v\n', 'id=2/b': 'w\n' }, 'id=2/b', /shares no column with/],
    [
      { a: integerFile, b: await createParquetBytes("SELECT 2 AS id, 'x' AS v") },
      'b',
      /"v" is string here, but int32 in .*\/a$/,
    ],
    [{ a: 'id,v\n1,a', 'b.gz': gzipSync('id,v\n2') }, 'b.gz', /found 1 field/],
    [{ a: integerFile, b: integerFile.subarray(0, -1) }, 'b', /truncated or corrupt/],
    [{ 'k=1/k=2/a': 'id\n' }, 'k=1/k=2/a', /two of its directories/],
  ])('case %#', async (files, file, cause) => {
    const left = writeScratchDirectory(files)
    for (const workerCount of [0, 2]) {
      await expect(
        runDiff({ left, right: writeScratchCsv('id,v') }, { key: 'id' }, { workerCount }),
      ).rejects.toMatchObject({
        file: `${left}/${file}`,
        cause: expect.stringMatching(cause),
      })
    }
  })
})

test('duplicate keys are reported with their file and line', async () => {
  const directory = writeScratchDirectory({ a: 'id\n1\n2', b: 'id\n2\n3\n2' })
  await expect(diff(directory, writeScratchCsv('id'), { key: 'id' })).rejects.toThrow(
    `id=2 (${directory}/a line 3, ${directory}/b line 2, ${directory}/b line 4)`,
  )
})

test('skipped files and rows are reported as notices', async () => {
  const directory = writeScratchDirectory({ a: 'id,v\n1,a\n,', b: 'id,v\n,', _c: 'id,v\n2,b' })
  expect((await diff(directory, writeScratchCsv('id,v'), { key: 'id' })).notices).toEqual([
    `${directory}: left out as hidden or unfinished: _c`,
    `${directory}: skipped 2 rows of bare separators`,
  ])
})

test.each(['left', 'join'])('a file that changes after the stage %s is detected', async (changeStage) => {
  const right = writeScratchDirectory({ a: 'id,v\n1,a', b: 'id,v\n2,b\n3,c\n4,d' })
  const onProgress = ({ stage }) => stage === changeStage && writeFileSync(`${right}/b`, 'id,v\n2,other\n3,c\n4,d')
  const diffPromise = runDiff(
    { left: writeScratchCsv('id,v'), right },
    { key: 'id', onProgress },
    { workerCount: 2, splitBytes: 4 },
  )
  await expect(diffPromise).rejects.toThrow(`${right}/b: the file changed`)
})

describe.skipIf(process.platform === 'win32')('descriptors', () => {
  const createDirectory = (compress) =>
    writeScratchDirectory(
      Object.fromEntries(Array.from({ length: 300 }, (_, id) => [`id=${id}/x`, compress(`v\n${id}\n`)])),
    )
  const sides = { left: createDirectory(String), right: createDirectory(gzipSync) }

  test('the file count may exceed the descriptor limit', () => {
    const command = [process.execPath, 'dist/venn.cjs', sides.left, sides.right, '-k', 'id', '--threads', '2']
    const { stdout } = spawnSync('sh', ['-c', 'ulimit -n 64 && exec "$@"', 'sh', ...command], { encoding: 'utf8' })
    expect(stdout).toContain('=300 unchanged')
  })

  test.each([0, 2])('no descriptor leaks (%i workers)', async (workerCount) => {
    const initialCount = readdirSync('/dev/fd').length
    await runDiff(sides, { key: 'id' }, { workerCount })
    expect(readdirSync('/dev/fd').length).toBe(initialCount)
  })
})

test('NDJSON files may each have their own fields and compression', async () => {
  const directory = writeScratchDirectory({
    'day=2026-01-30/a.ndjson.gz': gzipSync('{"id":1,"v":1.50}\n'),
    'day=2026-01-31/b.jsonl.zst': createZstdFrame('{"w":"x","id":2}\n'),
  })
  const singleFile = writeScratchFile(
    'all.ndjson',
    '{"id":1,"v":1.5,"day":"2026-01-30"}\n{"id":2,"w":"y","day":"2026-01-31"}\n',
  )
  const result = await diff(directory, singleFile, { key: 'id' })
  expect([result.unchanged, result.column_changes]).toEqual([1, { w: 1 }])
})

test('a file of floats does not round the integers of other files', async () => {
  const floatFile = await createParquetBytes('SELECT 2 AS id, 0.1::DOUBLE AS v')
  const createMixedDirectory = async (value) =>
    writeScratchDirectory({
      'a.parquet': await createParquetBytes(`SELECT 1 AS id, ${value} AS v`),
      'b.parquet': floatFile,
    })
  const left = await createMixedDirectory('1152921504606846976')
  for (const [right, changedCount] of [
    [await createMixedDirectory('1152921504606847000'), 1],
    [writeScratchCsv('id,v', '1,1152921504606847000', '2,0.1'), 1],
    [writeScratchCsv('id,v', '1,1152921504606846976', '2,0.1'), 0],
    [await copyQueryToFile('all.parquet', 'FROM (VALUES (1, 2 ** 60), (2, 0.1)) t(id, v)'), 0],
  ])
    expect(await diff(left, right, { key: 'id' })).toMatchObject({ changed: changedCount, unchanged: 2 - changedCount })
})
