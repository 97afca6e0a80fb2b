// Random tables, formats, flags, threads and memory, against the generator's expected counts and DuckDB.
import { renameSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runAgainst, runDiff, runSnapshot } from '../../fixtures/commands.ts'
import { queryDuckDb } from '../../fixtures/duckdb.ts'
import { computeDuckDbCounts, computeReferenceCounts } from '../../fixtures/fuzz/oracles.ts'
import { forEachSeed } from '../../fixtures/fuzz/seeds.ts'
import { generateTablePair } from '../../fixtures/fuzz/table-pairs.ts'
import { createScratchPath } from '../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../fixtures/scratch-directory.ts'
import { getRowCounts } from '../../fixtures/tunings.ts'
import { writeRows } from '../../fixtures/write-rows.ts'
import { mapSides } from '../api/sides.ts'

const DELIMITED_FORMATS = ['csv', 'csv', 'tsv', 'csv.gz', 'zip']
const TYPED_FORMATS = ['parquet', 'parquet', 'parquet', 'parquet', 'arrow', 'arrows']
const FORMATS = [...DELIMITED_FORMATS, ...TYPED_FORMATS, 'ndjson', 'ndjson']

function generateParquetOptions(random) {
  return [
    `COMPRESSION ${random.pick(['snappy', 'snappy', 'uncompressed', 'zstd', 'gzip', 'lz4_raw'])}`,
    `PARQUET_VERSION ${random.pick(['v1', 'v2'])}`,
    random.pick(['ROW_GROUP_SIZE 2048', 'DICTIONARY_SIZE_LIMIT 0', 'DATA_PAGE_SIZE_LIMIT 200']),
  ].join()
}

/** Writes the table with shuffled rows and columns, as one file or as a directory of two. */
async function writeSide(random, { columns, rows }, format) {
  const order = random.shuffle([...Object.entries(columns).entries()])
  const writePart = (part) =>
    writeRows(
      {
        columns: Object.fromEntries(order.map(([, column]) => column)),
        rows: part.map((row) => order.map(([index]) => row[index])),
      },
      // NDJSON with no rows has no columns either.
      format === 'ndjson' && part.length === 0 ? 'parquet' : format,
      generateParquetOptions(random),
    )
  const shuffled = random.shuffle(rows)
  if (format === 'zip' || rows.length < 2 || random.nextInt(5) > 0) return writePart(shuffled)
  const directory = writeScratchDirectory({})
  const boundaryIndex = 1 + random.nextInt(rows.length - 1)
  for (const [index, part] of [shuffled.slice(0, boundaryIndex), shuffled.slice(boundaryIndex)].entries())
    renameSync(await writePart(part), join(directory, `${index}.${format}`))
  return directory
}

function generateTuning(random) {
  const shouldSpill = random.nextInt(2) === 0
  return {
    workerCount: random.nextInt(16) === 0 ? 2 + random.nextInt(2) : 0,
    hasEarlyMaterialization: random.nextInt(2) === 0,
    ...(random.nextInt(2) === 0 && { splitBytes: 200 + random.nextInt(9000), splitRowCount: 5 + random.nextInt(300) }),
    ...(shouldSpill && {
      regionBytes: random.nextInt(30_000),
      bufferBytes: 2000,
      partitionBytes: 2000 + random.nextInt(9000),
    }),
  }
}

const sumRows = (items) => items.reduce((total, { rows }) => total + rows, 0)

/** Metamorphic relations: each checks that a transformed run gives the corresponding result. */
const RELATIONS = {
  async checkSwappedSides({ paths, options, tuning, expectedDiff }) {
    const result = await runDiff({ left: paths.right, right: paths.left }, options, tuning)
    expect(result).toMatchObject({ ...expectedDiff, added: expectedDiff.removed, removed: expectedDiff.added })
  },

  async checkShuffledInputs({ writeInputs, options, tuning, result, pair }) {
    const shuffledResult = await runDiff(await writeInputs(), options, tuning)
    const listCauses = ({ causes }) =>
      Object.entries(causes)
        .flatMap(([name, list]) => list.map(({ kind, rows }) => [name, kind, rows].join()))
        .sort()
    expect([getRowCounts(shuffledResult), shuffledResult.column_changes]).toEqual([
      getRowCounts(result),
      result.column_changes,
    ])
    // Of two duplicates that only normalization makes identical, either may remain unmatched and be classified.
    const hasTies = options.onDup === 'match' && pair.rule.normalization
    if (!hasTies) expect(listCauses(shuffledResult)).toEqual(listCauses(result))
  },

  async checkSummary({ paths, options, tuning, expectedDiff }) {
    expect(await runDiff(paths, { ...options, summary: true }, tuning)).toMatchObject({
      ...expectedDiff,
      column_changes: {},
    })
  },

  async checkExplainAll({ random, paths, writeInputs, options, tuning, expectedDiff, pair }) {
    const exactCellCount = random.pick([5, 50, 1e6])
    const runExplained = (sides, sidesTuning) =>
      runDiff(sides, { ...options, explainAll: true }, { ...sidesTuning, exactCellCount })
    const result = await runExplained(paths, tuning)
    const { change_groups, causes, column_changes, added_segment, removed_segment, column_totals } = result
    expect(result).toMatchObject(expectedDiff)
    expect(sumRows(change_groups)).toBe(expectedDiff.changed)
    for (const [name, rowCount] of Object.entries(column_changes))
      expect(sumRows(causes[name].filter(({ kind }) => kind !== 'unexamined'))).toBe(rowCount)
    // Which duplicates are dropped or paired may depend on the order of the rows, and on a filter.
    if (options.onDup && options.onDup !== 'error') return
    const segments = [added_segment, removed_segment, ...change_groups.map(({ segment }) => segment)]
    for (const segment of segments.filter(Boolean)) {
      const filtered = await runDiff(paths, { ...options, where: [options.where ?? [], segment.where].flat() })
      expect(filtered[segment === removed_segment ? 'left_rows' : 'right_rows']).toBe(segment.matching_rows)
    }
    // Of rows that only normalization makes identical, either may remain unmatched.
    if (options.keyless && pair.rule.normalization) return
    expect((await runExplained(await writeInputs(), generateTuning(random))).column_totals).toEqual(column_totals)
  },

  async checkBaseline({ paths, options, tuning, expectedDiff, pair, formats }) {
    // docs/baselines.md gives these limits.
    const hasDifferentTextFormat = !TYPED_FORMATS.includes(formats.left) && 'time' in pair.columns
    if (options.tolerance || hasDifferentTextFormat) return
    const output = createScratchPath('left.snap')
    await runSnapshot(paths.left, { ...options, output }, tuning)
    expect(getRowCounts(await runAgainst(output, paths.right, {}, tuning))).toEqual(getRowCounts(expectedDiff))
  },

  async checkExport({ random, paths, options, tuning, expectedDiff }) {
    const [format, reader] = random.pick([
      ['parquet', "read_parquet('$')"],
      ['csv', `read_csv('$', all_varchar = true, header = true, delim = ',', quote = '"', escape = '"')`],
      ['ndjson', "read_ndjson('$', columns = {status: 'VARCHAR'})"],
    ])
    const output = createScratchPath(`rows.${format}`)
    expect(await runDiff(paths, { ...options, output }, tuning)).toMatchObject(expectedDiff)
    const statuses = ['added', 'removed', 'changed']
    const counts = statuses.map((status) => `count(*) FILTER (status = '${status}')::INT`)
    expect(await queryDuckDb(`SELECT ${counts} FROM ${reader.replace('$', output)}`)).toEqual([
      statuses.map((status) => expectedDiff[status]),
    ])
  },
}

test('every diff variant gives the counts of the reference implementation and of DuckDB', () =>
  forEachSeed(async (random) => {
    const formats = mapSides(() => random.pick(FORMATS))
    const pair = generateTablePair(
      random,
      !DELIMITED_FORMATS.includes(formats.left) || !DELIMITED_FORMATS.includes(formats.right),
    )
    const { columns, rows, options } = pair
    const writeInput = (side) => writeSide(random, { columns, rows: rows[side] }, formats[side])
    const writeInputs = async () => ({ left: await writeInput('left'), right: await writeInput('right') })
    const expectedDiff = computeReferenceCounts(pair)
    expect(await computeDuckDbCounts(pair)).toEqual(expectedDiff)
    const paths = await writeInputs()
    const isEqual = expectedDiff.added + expectedDiff.removed + expectedDiff.changed === 0
    if (options.where && isEqual && expectedDiff.unchanged === 0) {
      await expect(runDiff(paths, options, generateTuning(random))).rejects.toThrow('--where matches no row')
      return
    }
    const result = await runDiff(paths, options, generateTuning(random))
    expect(result).toMatchObject({ ...expectedDiff, verdict: isEqual ? 'identical' : 'different' })
    expect(result.column_changes).toEqual(expectedDiff.column_changes)
    for (const checkRelation of random.shuffle(Object.values(RELATIONS)).slice(0, 2))
      await checkRelation({
        random,
        pair,
        formats,
        paths,
        writeInputs,
        options,
        expectedDiff,
        result,
        tuning: generateTuning(random),
      })
  }))
