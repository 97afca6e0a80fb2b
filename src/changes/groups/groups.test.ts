import { expect, test } from 'vitest'
import { runDiff } from '../../../fixtures/commands.ts'
import { Random } from '../../../fixtures/random.ts'
import { writeScratchCsv } from '../../../fixtures/scratch.ts'
import { TUNING_PRESETS } from '../../../fixtures/tunings.ts'
import { diff } from '../../index.ts'

/** Each of `changedIndices` lists the columns that change in one row. */
function writeSides(columnCount, changedIndices, random = new Random(1)) {
  const names = Array.from({ length: columnCount }, (_, index) => `c${index}`)
  const writeSide = (isChanged) =>
    writeScratchCsv(
      `id,${names}`,
      ...random.shuffle(
        changedIndices.map(
          (indices, id) => `${id},${names.map((_, index) => Number(isChanged && indices.includes(index)))}`,
        ),
      ),
    )
  return { left: writeSide(false), right: writeSide(true) }
}

test.each([
  [3, 0.3, 3000],
  [14, 0.3, 6000],
  [150, 0.01, 3000],
])(
  'groups of %i columns have exact counts in any row order, at any thread count',
  async (columnCount, changeShare, rowCount) => {
    const random = new Random(columnCount)
    const rows = Array.from({ length: rowCount }, () =>
      [...Array(columnCount).keys()].filter(() => random.nextFloat() < changeShare),
    )
    const formatColumns = (indices) => indices.map((index) => `c${index}`).join()
    const rowsByColumns = Map.groupBy(
      rows.filter((indices) => indices.length > 0),
      formatColumns,
    )
    const expectedCounts = [...rowsByColumns.values()].map(({ length }) => length).sort((a, b) => b - a)
    const results = []
    for (const tuning of Object.values(TUNING_PRESETS))
      results.push((await runDiff(writeSides(columnCount, rows, random), { key: 'id' }, tuning)).change_groups)
    const [groups] = results
    const remainderCount = expectedCounts.slice(20).reduce((total, count) => total + count, 0)
    expect(groups.map((group) => group.rows)).toEqual([
      ...expectedCounts.slice(0, 20),
      ...(remainderCount > 0 ? [remainderCount] : []),
    ])
    expect(groups.findIndex(({ columns }) => columns === null)).toBe(remainderCount > 0 ? 20 : -1)
    for (const { columns, rows: count, example } of groups) {
      expect(Object.keys(example.changes).join()).toBe(formatColumns(rows[Number(example.key.id)]))
      if (columns)
        expect([rowsByColumns.get(columns.join()).length, Object.keys(example.changes)]).toEqual([count, columns])
    }
    for (const result of results) expect(result).toEqual(groups)
  },
)

test('a cell within tolerance is not part of a group', async () => {
  const [left, right] = [
    writeScratchCsv('id,a,b', '1,1,x', '2,1,x', '3,1,x'),
    writeScratchCsv('id,a,b', '1,1.001,y', '2,2,y', '3,1,z'),
  ]
  const { change_groups } = await diff(left, right, { key: 'id', tolerance: 'a=0.01' })
  expect(change_groups.map(({ columns, rows }) => [columns, rows])).toEqual([
    [['b'], 2],
    [['a', 'b'], 1],
  ])
})

test('each group has the causes of its own cells', async () => {
  const formatRows = (formatRow) => Array.from({ length: 40 }, (_, id) => `${id},${formatRow(id)}`)
  const left = writeScratchCsv('id,a,b', ...formatRows((id) => `w${id},0`))
  const right = writeScratchCsv(
    'id,a,b',
    ...formatRows((id) => (id < 30 ? `${id < 24 ? `W${id}` : ''},0` : `w${id} ,${id}`)),
  )
  const { change_groups } = await diff(left, right, { key: 'id' })
  expect(change_groups.map(({ causes }) => causes.a.map(({ kind, share }) => [kind, share]))).toEqual([
    [
      ['case', 0.8],
      ['value_to_null', 0.2],
    ],
    [['whitespace', 1]],
  ])
})

test('only --explain-all adds segments and totals, and --summary has no groups', async () => {
  const { left, right } = writeSides(2, [[0], []])
  const result = await diff(left, right, { key: 'id' })
  expect([result.change_groups[0].segment, result.added_segment, result.column_totals]).toEqual([
    undefined,
    undefined,
    undefined,
  ])
  expect((await diff(left, right, { key: 'id', summary: true })).change_groups).toEqual([])
})
