import { expect, test } from 'vitest'
import {
  createBaselineResultFixture,
  createRenderOptions,
  createResultWithCauses,
  createResultWithText,
  createSchemaResultFixture,
  createStatsResultFixture,
  INJECTION_TEXT,
} from '../../../fixtures/results.ts'
import { renderReport } from '../render.ts'
import { escapeMarkdown, renderListItem } from './escape.ts'

const renderMarkdown = (result, overrides) => renderReport('markdown', result, createRenderOptions(overrides))

test('renders a diff result', () => {
  expect(renderMarkdown(createResultWithCauses())).toMatchInlineSnapshot(`
    "## venn: different

    Left: orders-before.parquet<br>Right: orders-after.csv<br>Schema: identical<br>Key: id

    | added | removed | changed | unchanged | left rows | right rows |
    | ---: | ---: | ---: | ---: | ---: | ---: |
    | 50,000 | 50,137 | 100,008 | 9,849,855 | 10,000,000 | 9,999,863 |

    ### Change groups

    - 41,203 rows: price (rounded to 2 places)
    - 11,172 rows: qty, updated_at
    - \`--explain-all\` finds where the differing rows are, counts every cause and bridges the totals

    ### Causes

    | column | rows | cause | example | flag |
    | --- | ---: | --- | --- | --- |
    | price | 41,190 | rounded to 2 places | 19.995 → 20.00 | \`--float-precision 2\` |
    |  | 13 | other | 4.10 → 410 (id 88213)<br>largest difference 405.9, mean 61.2 |  |
    | qty | 38,900 | NULL → 0 |  |  |
    | updated_at | ≈95% | shifted by +1h exactly |  |  |
    |  | ≈5% | other |  |  |

    shares are estimated from 105,103 of 111,180 changed cells

    ### Keys

    - 49,000 removed rows would pair up with added ones after trimming: \`--trim\`

    ### By region

    | region | left | right | added | removed | changed | rate |
    | --- | ---: | ---: | ---: | ---: | ---: | ---: |
    | emea | 4,000,000 | 3,999,863 | 50,000 | 50,137 | 100,000 | 4.94% |
    | NULL | 900,000 | 900,000 | 0 | 0 | 8 | &lt;0.01% |

    and 3 values with no difference

    ### Examples

    | row | key | column | left | right |
    | --- | --- | --- | --- | --- |
    | changed | id=1002 | price | 19.995 | 20.00 |
    | changed | id=1002 | qty | NULL | 0 |
    | changed | id=1002 | updated_at | 2026-03-02 09:15:00 | 2026-03-02 10:15:00 |
    | changed | id=88213 | price | 4.10 | 410 |
    | added | id=97 |  |  |  |
    | removed | id=205 |  |  |  |

    2 of 100,008 changed, 1 of 50,000 added, 1 of 50,137 removed; --limit gives more

    ### To accept this difference

    - \`--accept f0123456789abcdef012\`

    _venn 1.2.3, 2026-03-04T05:06:07Z_
    "
  `)
})

test.each([
  [createStatsResultFixture(), '|  | sum | 250,000.50 | 245,000.49 | -5,000.01 | -2.00% |'],
  [createSchemaResultFixture({ equal: false, added_columns: ['tax'] }), '| tax | added |'],
  [createBaselineResultFixture({ changed_columns: ['price'] }), '### Changed columns\n\n- price\n'],
  [createBaselineResultFixture({ changed: null, unchanged: null }), '| 0 | 0 | unknown | unknown | 2 | 2 |'],
])('renders stats, schema and baseline results (%#)', (result, expected) => {
  expect(renderMarkdown(result)).toContain(expected)
})

test.each([
  ['updated_at 09:15:00', 'updated_at 09:15:00'],
  ['a|b\\|c', 'a\\|b\\\\\\|c'],
  ['`a` *b* _c_ ~d~ $e$', '\\`a\\` \\*b\\* \\_c\\_ \\~d\\~ \\$e\\$'],
  ['<b>&amp;', '&lt;b&gt;&amp;amp;'],
  ['![a](b)', '!\\[a\\](b)'],
  ['a\r\nb', 'a\\\\u000d\\\\u000ab'],
  ['a   b', 'a &nbsp;&nbsp;b'],
  ['@team #12 :tada:', '@&#8203;team #&#8203;12 :&#8203;tada:'],
  ['https://a.test www.a.test', 'https:&#8203;//a.test www&#8203;.a.test'],
  ['::error::##[error]', '\\:\\:error\\:\\:##\\[error\\]'],
])('%j is escaped', (text, expected) => {
  expect(escapeMarkdown(text)).toBe(expected)
})

test('a list item cannot start a nested block', () => {
  expect(['# a', '--', '1. a'].map(renderListItem)).toEqual(['- \\# a', '- \\--', '- 1\\. a'])
})

test.each([createResultWithText(INJECTION_TEXT), createStatsResultFixture(INJECTION_TEXT)])(
  'hostile names and values stay text (%#)',
  (result) => {
    const report = renderMarkdown(result, { verbose: true, names: { left: INJECTION_TEXT, right: INJECTION_TEXT } })
    const unescaped = report.replace(/\\.|<br>|^- `--accept f0123456789abcdef012`$/gm, '')
    expect(unescaped.replaceAll('\n', '')).not.toMatch(/[<`[\p{Cc}\p{Cf}]|@\w/u)
    expect(report).not.toMatch(/##\[|::/)
    for (const table of unescaped.match(/(^\|.*\n)+/gm)) {
      expect(
        new Set(
          table
            .trim()
            .split('\n')
            .map((row) => row.split('|').length),
        ).size,
      ).toBe(1)
    }
  },
)

test('a long report is truncated to the byte limit at row boundaries, and reports the omitted row count', () => {
  const added_examples = Array.from({ length: 5000 }, (_, id) => ({ key: { id: `語語語${id}` }, values: {} }))
  const schema = createSchemaResultFixture({ notes: ['the last section'] }).schema
  const report = renderMarkdown(createResultWithCauses({ added_examples, removed_examples: [], schema }))
  const renderedCount = report.match(/^\| added \| id=語語語\d+ \| {2}\| {2}\| {2}\|$/gm).length
  const omittedCount = Number(/_([\d,]+) more rows omitted/.exec(report)[1].replace(',', ''))
  expect(renderedCount + omittedCount).toBe(5000)
  expect(Buffer.byteLength(report)).toBeGreaterThan(64_000)
  expect(Buffer.byteLength(report)).toBeLessThanOrEqual(65_000)
  expect(report).toContain('- the last section\n')
})

test('the verdict and counts are rendered with text of any length', () => {
  const longText = '<'.repeat(70_000)
  const report = renderMarkdown(createResultWithText(longText), {
    verbose: true,
    names: { left: longText, right: '\u0301'.repeat(70_000) },
  })
  expect(Buffer.byteLength(report)).toBeLessThanOrEqual(65_000)
  expect(report).toMatch(/^## venn: different\n.*\| 50,000 \| 50,137 \| 100,008 \|/s)
})
