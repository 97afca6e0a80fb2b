import { stripVTControlCharacters } from 'node:util'
import { expect, test } from 'vitest'
import {
  createBaselineResultFixture,
  createDiffResultFixture,
  createExplainedResult,
  createRenderOptions,
  createResultWithCauses,
  createResultWithText,
  createStatsResultFixture,
  INJECTION_TEXT,
} from '../../../fixtures/results.ts'
import { renderReport } from '../render.ts'
import { getDisplayWidth } from '../width.ts'

const renderTerminal = (result, overrides) => renderReport('human', result, createRenderOptions(overrides))
const findSection = (report, title) => report.split('\n\n').find((section) => section.startsWith(title))

test('the headline comes first, then groups, causes, keys, the breakdown and examples', () => {
  expect(renderTerminal(createResultWithCauses())).toMatchInlineSnapshot(`
    "schema: identical
    rows:   +50,000 added   -50,137 removed   ~100,008 changed   =9,849,855 unchanged   (left 10,000,000, right 9,999,863)
    changed columns: price(41,203) qty(38,900) updated_at(31,077)

    change groups:
      41,203 rows: price (rounded to 2 places)
      11,172 rows: qty, updated_at
      --explain-all finds where the differing rows are, counts every cause and bridges the totals

    causes:
      price       41,190  rounded to 2 places     19.995 → 20.00                       --float-precision 2
                      13  other                   4.10 → 410 (id 88213)
                                                  largest difference 405.9, mean 61.2
      qty         38,900  NULL → 0
      updated_at    ≈95%  shifted by +1h exactly
                     ≈5%  other
      shares are estimated from 105,103 of 111,180 changed cells

    keys:
      49,000 removed rows would pair up with added ones after trimming: --trim

    by region:
      region       left      right   added  removed  changed    rate
      emea    4,000,000  3,999,863  50,000   50,137  100,000   4.94%
      NULL      900,000    900,000       0        0        8  <0.01%
      and 3 values with no difference

    changed (2 of 100,008):
      ~ id=1002   price: 19.995 → 20.00, qty: NULL → 0, updated_at: 2026-03-02 09:15:00 → 2026-03-02 10:15:00
      ~ id=88213   price: 4.10 → 410

    added (1 of 50,000):
      + id=97

    removed (1 of 50,137):
      - id=205

    to accept this difference:
      --accept f0123456789abcdef012

    compared:
      left   orders-before.parquet
      right  orders-after.csv
      key    id
    "
  `)
})

test('a narrow terminal collapses the columns of the causes without truncating', () => {
  expect(findSection(renderTerminal(createResultWithCauses(), { width: 80 }), 'causes')).toMatchInlineSnapshot(`
    "causes:
      price       41,190  rounded to 2 places  19.995 → 20.00
                          --float-precision 2
                      13  other  4.10 → 410 (id 88213)
                          largest difference 405.9, mean 61.2
      qty         38,900  NULL → 0
      updated_at    ≈95%  shifted by +1h exactly
                     ≈5%  other
      shares are estimated from 105,103 of 111,180 changed cells"
  `)
})

test('segments and totals follow the headline', () => {
  const report = renderTerminal(createExplainedResult())
  expect([findSection(report, 'change groups'), findSection(report, 'totals')].join('\n')).toBe(`change groups:
  87,663 rows: tax, total where country = 'DE' AND channel != 'store' (tax × 0.8421)
  11,000 rows: segment, 90% of them where customer_id > 184000 (90% set to n/a)
   1,237 rows: segment, tax, total
      99 rows: qty among the 1,000 where tier = 3
       1 row: other sets of columns
     500 rows: added where id > 1000000
totals:
  column           left       added      changed          right          net
  tax     48,428,862.04  +24,000.50  -877,636.72  47,575,225.82  -853,636.22
  weight     10.000000…          +2                  12.000000…           +2`)
})

test('of many groups, overlaps and the smallest are summed up', () => {
  const [first, second, overlap, small] = createExplainedResult().change_groups
  const smallGroups = ['a', 'b', 'c', 'd', 'e'].map((name) => ({ ...small, columns: [name], segment: null }))
  const report = renderTerminal(
    createExplainedResult({ change_groups: [first, second, overlap, ...smallGroups], added_segment: null }),
  )
  expect(findSection(report, 'change groups').split('\n').slice(3)).toEqual([
    ...['a', 'b', 'c', 'd'].map((name) => `      99 rows: ${name}`),
    '   1,336 rows: other sets of columns',
  ])
})

test.each([
  [createResultWithCauses(), true],
  [createExplainedResult(), false],
  [createDiffResultFixture({ changed: 1000 }), false],
  [createResultWithCauses({ added: 1, removed: 1, changed: 2 }), false],
])('--explain-all is suggested only where it could say more (%#)', (result, isSuggested) => {
  expect(renderTerminal(result).includes('--explain-all')).toBe(isSuggested)
})

test('statistics are shown side by side, with estimates marked', () => {
  expect(renderTerminal(createStatsResultFixture())).toMatchInlineSnapshot(`
    "schema: identical
    rows:   left 12,000, right 12,000
    changed columns: price

    statistics:
      column  statistic        left       right  difference       %
      price   rows           12,000      12,000
              min              none         0.5     differs
              sum        250,000.50  245,000.49   -5,000.01  -2.00%
              mean            20.83       20.84       +0.01  +0.05%  within tolerance
      name    distinct       ≈9,100      ≈9,100
      ≈ marks an estimate

    to accept this difference:
      --accept f0123456789abcdef012

    compared:
      left   orders-before.parquet
      right  orders-after.csv
    "
  `)
})

test.each([60, 80, 120])(
  'wide text fits %i cells in causes, breakdown and examples, under the same headline',
  (width) => {
    const result = createResultWithText('長い値'.repeat(50))
    const report = renderTerminal(result, { width })
    const rows = ['causes', 'by ', 'changed (', 'added', 'removed'].flatMap((title) =>
      findSection(report, title).split('\n').slice(1),
    )
    expect(Math.max(...rows.map(getDisplayWidth))).toBeLessThanOrEqual(width)
    expect(findSection(report, 'schema')).toBe(findSection(renderTerminal(result), 'schema'))
  },
)

test('wide characters take two cells and combining marks none', () => {
  expect(['abc', '日本', '😀', 'e\u0301'].map(getDisplayWidth)).toEqual([3, 4, 2, 1])
})

test('a key is not truncated, and --verbose truncates nothing', () => {
  const [id, long] = ['123e4567-e89b-12d3-a456-426614174000', 'x'.repeat(200)]
  const result = createDiffResultFixture({ added: 1, added_examples: [{ key: { id }, values: { long } }] })
  expect(renderTerminal(result, { width: 60 })).toContain(id)
  expect(renderTerminal(result, { width: 60, verbose: true })).toContain(long)
})

test('the most frequent pairs have their counts', () => {
  const pairs = [
    { left: 'UK', right: 'GB', rows: 7 },
    { left: 'EL', right: 'GR', rows: 1 },
  ]
  const causes = { country: [{ kind: 'other', rows: 9, description: 'other', pairs }] }
  expect(renderTerminal(createDiffResultFixture({ column_changes: { country: 9, constructor: 1 }, causes }))).toContain(
    'causes:\n  country  9  other  UK → GB (7 rows)\n                     EL → GR (1 row)\n',
  )
})

test('a long breakdown reports the number of omitted groups', () => {
  const { by } = createResultWithCauses()
  const result = createResultWithCauses({ by: { ...by, groups: Array(25).fill(by.groups[0]) } })
  expect(renderTerminal(result)).toContain('  and 5 more values with differences, and 3 values with no difference\n')
  expect(renderTerminal(result, { verbose: true }).match(/emea/g)).toHaveLength(25)
})

test('a baseline that lacks a column has no changed count', () => {
  expect(renderTerminal(createBaselineResultFixture({ changed: null, unchanged: null }))).toContain(
    'rows:   +0 added   -0 removed   changed rows unknown   (left 2, right 2)\n',
  )
})

test('color changes no text', () => {
  const coloredReport = renderTerminal(createResultWithCauses(), { useColor: true, width: 80 })
  expect(coloredReport).toContain('\x1b[32m+50,000 added\x1b[0m')
  expect(stripVTControlCharacters(coloredReport)).toBe(renderTerminal(createResultWithCauses(), { width: 80 }))
})

test.each([createResultWithText(INJECTION_TEXT), createStatsResultFixture(INJECTION_TEXT)])(
  'control characters never reach the terminal (%#)',
  (result) => {
    expect(renderTerminal(result, { verbose: true }).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u)
    expect(renderTerminal(result, { useColor: true, width: 80 })).not.toContain('\x1b[2J')
  },
)
