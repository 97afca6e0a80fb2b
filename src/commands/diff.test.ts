import { mkdirSync, readdirSync, readFileSync, rmdirSync, utimesSync, writeFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { describe, expect, test, vi } from 'vitest'
import { runDiff } from '../../fixtures/commands.ts'
import { FORMATS, generateTables, getExpectedCounts, writeTable } from '../../fixtures/generate.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { SPILL_TUNING, TUNING_PRESETS } from '../../fixtures/tunings.ts'
import { diff } from '../index.ts'

const generated = generateTables(1, 3000)
const files = {}
for (const format of FORMATS) {
  files[format] = { left: await writeTable(generated.left, format), right: await writeTable(generated.right, format) }
}
const getCounts = ({ added, removed, changed, unchanged, column_changes }) => ({
  added,
  removed,
  changed,
  unchanged,
  column_changes,
})
const getIds = (examples) => examples.map(({ key }) => key.id)
const sortAscending = (keys) => [...keys].sort((a, b) => a - b)

describe.each(FORMATS.flatMap((left) => FORMATS.map((right) => [left, right])))('%s against %s', (left, right) => {
  test.each(Object.entries(TUNING_PRESETS))('%s', async (_, tuning) => {
    const { expectedDiff } = generated
    const onFinish = vi.fn()
    const options = { key: 'id', limit: 1000, onFinish }
    const result = await runDiff({ left: files[left].left, right: files[right].right }, options, tuning)
    expect(getCounts(result)).toEqual(getExpectedCounts(expectedDiff))
    expect(getIds(result.added_examples)).toEqual(sortAscending(expectedDiff.added))
    expect(getIds(result.removed_examples)).toEqual(sortAscending(expectedDiff.removed))
    expect(new Map(result.changed_examples.map(({ key, changes }) => [key.id, Object.keys(changes)]))).toEqual(
      expectedDiff.changed,
    )
    const [facts] = onFinish.mock.lastCall
    expect([facts.threads, facts.spilledBytes > 0]).toEqual([tuning.workerCount ?? 1, 'regionBytes' in tuning])
  })
})

describe.each(['csv', 'parquet'])('%s', (format) => {
  test('the result does not depend on threads, memory or row order', async () => {
    const options = { key: 'id', wholeRows: true, leftLabel: 'before', rightLabel: 'after' }
    const expected = await runDiff(files[format], options)
    for (const tuning of Object.values(TUNING_PRESETS))
      expect(await runDiff(files[format], options, tuning)).toEqual(expected)
    const reversed = await Promise.all(
      [generated.left, generated.right].map((rows) => writeTable(rows.toReversed(), format)),
    )
    expect(await diff(...reversed, options)).toEqual(expected)
  })

  test('a summary has the same counts and no details', async () => {
    const result = await runDiff(files[format], { key: 'id', summary: true })
    expect(getCounts(result)).toEqual({ ...getExpectedCounts(generated.expectedDiff), column_changes: {} })
    expect([...result.added_examples, ...result.removed_examples, ...result.changed_examples]).toEqual([])
  })

  test('without a key, a changed row is one removed and one added', async () => {
    const { added, removed, changed, unchanged } = generated.expectedDiff
    const result = await runDiff(files[format], { keyless: true }, TUNING_PRESETS['three threads, spilling'])
    expect(result).toMatchObject({
      added: added.length + changed.size,
      removed: removed.length + changed.size,
      changed: 0,
      unchanged,
    })
  })

  test('every row may change, in splits that exceed the memory limit', async () => {
    const { left, right, expectedDiff } = generateTables(2, 2000, 1)
    const paths = { left: await writeTable(left, format), right: await writeTable(right, format) }
    expect(getCounts(await runDiff(paths, { key: 'id' }, { ...SPILL_TUNING, workerCount: 2 }))).toEqual(
      getExpectedCounts(expectedDiff),
    )
  })
})

test('examples show the exact values', async () => {
  const left = writeScratchCsv('id,part,v,w', '1,,1.50,same', '2,a,x,y')
  const result = await diff(left, writeScratchCsv('id,part,v,w', '1,,,same', '3,a,7,"q,r"'), {
    key: ['id', 'part'],
    wholeRows: true,
  })
  expect(result.changed_examples).toEqual([
    { key: { id: '1', part: null }, changes: { v: { left: '1.50', right: null } } },
  ])
  expect(result.added_examples).toEqual([{ key: { id: '3', part: 'a' }, values: { v: '7', w: 'q,r' } }])
  expect(result.removed_examples).toEqual([{ key: { id: '2', part: 'a' }, values: { v: 'x', w: 'y' } }])
})

test('a large gzip file is decompressed by the workers, and truncation is detected', async () => {
  const text = `id,v\n${Array.from({ length: 700_000 }, (_, id) => `${id},${Math.imul(id, 2654435761)}\n`).join('')}`
  const compressed = gzipSync(text, { level: 1 })
  const uncompressedPath = writeScratchFile('plain.csv', text.replace(/\d+\n$/, '0\n'))
  expect(await diff(writeScratchFile('whole.csv.gz', compressed), uncompressedPath, { key: 'id' })).toMatchObject({
    changed: 1,
    unchanged: 699_999,
  })
  await expect(
    diff(writeScratchFile('truncated.csv.gz', compressed.subarray(0, -9)), uncompressedPath, { key: 'id' }),
  ).rejects.toThrow(/truncated/)
})

describe('a run that cannot finish', () => {
  const countOpenFiles = () => readdirSync('/dev/fd').length

  test.skipIf(process.platform === 'win32').each([0, 2])(
    'stops when aborted, and leaks no files or descriptors (%i workers)',
    async (workerCount) => {
      const tmpdir = createScratchPath('spill')
      mkdirSync(tmpdir)
      const initialOpenFileCount = countOpenFiles()
      const controller = new AbortController()
      const onProgress = ({ stage }) => stage === 'right' && controller.abort(new Error('test abort'))
      const options = { key: 'id', tmpdir, signal: controller.signal, onProgress }
      await expect(runDiff(files['csv.gz'], options, { ...SPILL_TUNING, workerCount })).rejects.toThrow('test abort')
      expect([readdirSync(tmpdir), countOpenFiles()]).toEqual([[], initialOpenFileCount])
    },
  )

  test('names a spill directory that is missing at the start or removed later', async () => {
    const tmpdir = createScratchPath('spill')
    const expectedError = { code: 'resources', file: tmpdir, fix: expect.stringContaining('--tmpdir') }
    await expect(runDiff(files.csv, { key: 'id', tmpdir })).rejects.toMatchObject(expectedError)
    mkdirSync(tmpdir)
    const resultPromise = runDiff(files.csv, { key: 'id', tmpdir }, { ...SPILL_TUNING, workerCount: 2 })
    rmdirSync(tmpdir)
    await expect(resultPromise).rejects.toMatchObject(expectedError)
  })

  test('detects an input that is modified between the passes', async () => {
    const left = writeScratchCsv('id,v', '1,a')
    utimesSync(left, 0, 0)
    const onProgress = ({ stage }) =>
      stage === 'join' && writeFileSync(left, readFileSync(left, 'utf8').replace('a', 'c'))
    await expect(diff(left, writeScratchCsv('id,v', '1,b'), { key: 'id', onProgress })).rejects.toThrow(
      /changed while it was being read/,
    )
  })
})

test('progress reports the stages in order, each up to fraction 1', async () => {
  const lastFractions = new Map()
  await runDiff(
    files.csv,
    { key: 'id', onProgress: ({ stage, fraction }) => lastFractions.set(stage, fraction) },
    { workerCount: 2 },
  )
  expect([...lastFractions]).toEqual(['left', 'right', 'join', 'columns'].map((stage) => [stage, 1]))
})
