// The tests that need a browser are in cmd/check-html/main.ts.
import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import {
  createBaselineResultFixture,
  createExplainedResult,
  createRenderOptions,
  createResultWithCauses,
  createResultWithText,
  createSchemaResultFixture,
  createStatsResultFixture,
  INJECTION_TEXT,
} from '../../../fixtures/results.ts'
import { renderReport } from '../render.ts'
import { html } from './markup.ts'

const renderHtml = (result, overrides) => renderReport('html', result, createRenderOptions(overrides))

test('a template escapes everything except Markup', () => {
  expect(html`<p title="${'"\''}">${['<&', html`<br>`, 0, false, undefined]}</p>`.source).toBe(
    '<p title="&#34;&#39;">&#60;&#38;<br>0</p>',
  )
})

test('hostile names and values add no tag or attribute', () => {
  const extractTags = (text) =>
    renderHtml(createResultWithText(text), { verbose: true, names: { left: text, right: text } }).match(/<[^>]*>/g)
  expect(extractTags(INJECTION_TEXT)).toEqual(extractTags('harmless'))
})

test('the policy allows the page’s own style and script, and nothing else', () => {
  const report = renderHtml(createResultWithCauses())
  const hashElement = (tag) =>
    createHash('sha256')
      .update(new RegExp(`<${tag}[^>]*>(.*)</${tag}>`, 's').exec(report)[1])
      .digest('base64')
  expect(report).toContain(
    `default-src 'none'; style-src 'sha256-${hashElement('style')}'; script-src 'sha256-${hashElement('script')}';`,
  )
  expect(report).not.toMatch(/\b(src|href|style)=|url\(|@import|https?:/)
})

test('a bar is split by cause, to the scale of the most changed column', () => {
  expect(renderHtml(createResultWithCauses())).toContain(
    '<rect class="hue-0" x="0.00" width="71.65" height="1"/><rect class="other" x="71.65" width="3.77" height="1"/>',
  )
})

test('each step of a bridge starts where the last one ends', () => {
  const [, bridge] = renderHtml(createExplainedResult()).split('<div class="bridge">')
  const bars = Array.from(bridge.matchAll(/<rect x="([\d.]+)" y="2" width="([\d.]+)"/g), ([, x, width]) => [
    Number(x),
    Number(width),
  ])
  // The steps are +24,000.50 and -877,636.72, on an axis of 99.2 units and a marker's 0.8.
  expect(bars).toEqual([
    [96.49, 0.8],
    [96.49, 3.51],
    [0, 100],
    [0, 0.8],
  ])
})

test.each([
  [createResultWithCauses(), 'aria-label="50,000 added, 50,137 removed, 100,008 changed, 9,849,855 unchanged"'],
  [createResultWithCauses({ verdict: 'within_budget' }), '<h1 class="passed">within budget</h1>'],
  [createResultWithCauses({ where: ['v < 5'] }), 'v &#60; 5'],
  [createResultWithCauses({ budgets: [{ budget: '10', limit: 10, rows: 12, over: 2 }] }), '2 over'],
  [createBaselineResultFixture({ changed: null, unchanged: null }), 'unknown changed'],
  [createBaselineResultFixture({ changed_columns: ['price'] }), '>price<'],
  [createSchemaResultFixture({ equal: false, added_columns: ['tax'] }), '>tax<'],
  [createStatsResultFixture(), '≈9,100'],
  [createExplainedResult(), '<span class="flag">customer_id &#62; 184000</span>'],
  [createExplainedResult(), '90% of these rows match, of 11,137 that do on the right.'],
  [createExplainedResult(), '<summary>1 smaller group with the columns of several above</summary>'],
])('the page contains the fields of the result (%#)', (result, expected) => {
  expect(renderHtml(result)).toContain(expected)
})
