// With no arguments, checks the HTML report in Chromium. With a report's path, takes a screenshot of it:
//   node cmd/check-html/main.ts report.html screenshot.png [--dark] [--width 1080] [--height 900]
import assert from 'node:assert/strict'
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import {
  createRenderOptions,
  createResultWithCauses,
  createResultWithText,
  createStatsResultFixture,
  createTablesResultFixture,
  INJECTION_TEXT,
} from '../../fixtures/results.ts'
import type { AnyResult } from '../../src/api/results.ts'
import { escapeControlCharacters } from '../../src/report/control-characters.ts'
import { renderReport } from '../../src/report/render.ts'
import { Chromium, type ColourScheme } from './chromium.ts'

const directory = mkdtempSync(join(tmpdir(), 'venn-html-'))
const browser = new Chromium(join(directory, 'profile'))
let pageCount = 0

/** Runs `runAssertions` on the report of `result`, and asserts that the page makes no request and logs no error. */
async function checkPage(
  title: string,
  result: AnyResult,
  runAssertions: () => Promise<void>,
  scheme?: ColourScheme,
  width?: number,
): Promise<void> {
  const path = join(directory, `${pageCount++}.html`)
  writeFileSync(path, renderReport('html', result, createRenderOptions({ verbose: true })))
  await browser.openPage(path, scheme, width)
  await runAssertions()
  assert.deepEqual(browser.requestedUrls, [pathToFileURL(path).href])
  assert.deepEqual(browser.pageErrors, [])
  console.log(`ok  ${title}`)
}

function getVisibleTexts(selector: string): Promise<string[]> {
  return browser.evaluate(
    `[...document.querySelectorAll('${selector}')].filter((node) => node.checkVisibility()).map((node) => node.textContent)`,
  )
}

function getExampleCells(columnNumber: number): Promise<string[]> {
  return getVisibleTexts(`.examples td:nth-child(${columnNumber})`)
}

async function sortByColumn(columnNumber: number): Promise<string[]> {
  await browser.evaluate(`document.querySelector('.examples th:nth-child(${columnNumber}) button').click()`)
  return getExampleCells(columnNumber)
}

async function filterExampleKeys(tag: string, value: string): Promise<string[]> {
  await browser.evaluate(
    `Object.assign(document.querySelector('${tag}'), { value: '${value}' }).dispatchEvent(new Event('input'))`,
  )
  return getExampleCells(2)
}

async function checkSorting(): Promise<void> {
  const ascending = ['id=97', 'id=205', 'id=1002', 'id=1002', 'id=1002', 'id=88213']
  assert.deepEqual(await sortByColumn(2), ascending)
  assert.deepEqual(await sortByColumn(2), ascending.toReversed())
  assert.deepEqual((await sortByColumn(4)).slice(0, 2), ['4.10', '19.995'])
}

async function checkFiltering(): Promise<void> {
  assert.deepEqual(await filterExampleKeys('input', 'PRICE'), ['id=1002', 'id=88213'])
  assert.deepEqual(await getVisibleTexts('output'), ['2 of 6'])
  assert.deepEqual(await filterExampleKeys('select', 'added'), [])
  assert.deepEqual(await filterExampleKeys('input', ''), ['id=97'])
}

async function checkEscaping(): Promise<void> {
  const text = escapeControlCharacters(INJECTION_TEXT)
  assert.deepEqual(await getVisibleTexts('h3'), [text, 'added rows', 'removed rows', text, text])
  assert.equal((await getExampleCells(3))[0], text)
  assert.equal(await browser.evaluate('document.querySelectorAll("img, [onerror], a, script").length'), 1)
  assert.match(await browser.evaluate('document.title'), /^venn: different/)
}

async function checkOverview(): Promise<void> {
  const countVisibleTables = async (): Promise<number> => (await getVisibleTexts('.examples')).length
  assert.equal(await countVisibleTables(), 1)
  await browser.evaluate(`document.querySelector('.overview tr:last-child a').click()`)
  assert.equal(await countVisibleTables(), 2)
  // The filter of the first table leaves the second alone.
  assert.equal((await filterExampleKeys('input', 'PRICE')).length, 2 + 6)
}

async function checkBackground(colour: string): Promise<void> {
  assert.equal(await browser.evaluate('getComputedStyle(document.body).backgroundColor'), colour)
}

async function checkNoOverflow(): Promise<void> {
  assert.equal(await browser.evaluate('document.documentElement.scrollWidth - innerWidth'), 0)
}

async function checkAll(): Promise<void> {
  await checkPage('examples sort both ways, and numbers by value', createResultWithCauses(), checkSorting)
  await checkPage('examples filter by text and by kind', createResultWithCauses(), checkFiltering)
  await checkPage('a link of the overview opens its table', createTablesResultFixture(), checkOverview)
  await checkPage('markup in names and values is escaped', createResultWithText(INJECTION_TEXT), checkEscaping)
  await checkPage('the page is light', createStatsResultFixture(), () => checkBackground('rgb(246, 247, 249)'))
  await checkPage('the page is dark', createStatsResultFixture(), () => checkBackground('rgb(15, 18, 23)'), 'dark')
  await checkPage(
    'long text does not overflow a 380 px viewport',
    createResultWithText('x'.repeat(300)),
    checkNoOverflow,
    'light',
    380,
  )
}

try {
  const {
    positionals: [reportPath, screenshotPath = 'report.png'],
    values,
  } = parseArgs({
    allowPositionals: true,
    options: { dark: { type: 'boolean' }, width: { type: 'string' }, height: { type: 'string' } },
  })
  if (reportPath === undefined) await checkAll()
  else {
    await browser.openPage(reportPath, values.dark ? 'dark' : 'light', values.width ? Number(values.width) : undefined)
    writeFileSync(screenshotPath, await browser.captureScreenshot(Number(values.height ?? Infinity)))
  }
} finally {
  await browser.close()
  rmSync(directory, { recursive: true, force: true, maxRetries: 5 })
}
