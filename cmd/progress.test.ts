import { afterEach, beforeEach, expect, test, vi } from 'vitest'
import { createProgressBar, supportsColour } from './progress.ts'

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['performance'] })
  vi.stubEnv('TERM', 'xterm')
})

afterEach(() => {
  vi.useRealTimers()
  vi.unstubAllEnvs()
})

/** Reports each of `steps` to a new progress bar at the step's time, in milliseconds. */
function replayProgress(steps, columns = 80) {
  const writes = []
  const startTime = performance.now()
  const bar = createProgressBar({ isTTY: true, columns, write: (text) => writes.push(text) })
  for (const [time, stage, fraction, rowCount, tableFields] of steps) {
    vi.advanceTimersByTime(startTime + time - performance.now())
    bar.onProgress({ stage, fraction, rows: rowCount, ...tableFields })
  }
  return { bar, writes, lastFrame: writes.at(-1)?.slice('\r'.length, -'\x1b[K'.length) }
}

const HALFWAY_STEPS = [
  [0, 'left', 0, 10e6],
  [2000, 'left', 0.5, 10e6],
]

test('there is no bar on a pipe or a dumb terminal', () => {
  expect(createProgressBar({})).toBeUndefined()
  vi.stubEnv('TERM', 'dumb')
  expect(createProgressBar({ isTTY: true })).toBeUndefined()
})

test('a run of under a second writes nothing', () => {
  const { bar, writes } = replayProgress([[999, 'left', 0.9]])
  bar.clear()
  expect(writes).toEqual([])
})

test.each([
  [80, 'venn: reading left  ██████████░░░░░░░░░░   50%  2.5M rows/s  2s left'],
  [50, 'venn: reading left   50%  2.5M rows/s  2s left'],
  [30, 'venn: reading left   50%'],
  [10, 'venn: rea'],
])('the bar fits %i columns', (columns, expected) => {
  expect(replayProgress(HALFWAY_STEPS, columns).lastFrame).toBe(expected)
})

test('the rate is measured anew for each stage and each restart', () => {
  expect(replayProgress([...HALFWAY_STEPS, [3000, 'join', 0], [4000, 'join', 0.01]]).lastFrame).toMatch(
    /matching rows.* 1% {2}1m 39s left$/,
  )
  expect(replayProgress([...HALFWAY_STEPS, [5000, 'left', 0.1, 10e6]]).lastFrame).toMatch(/10%$/)
})

test('frames are throttled, and clearing erases the line once', () => {
  const { bar, writes } = replayProgress([...HALFWAY_STEPS, [2010, 'left', 0.6]])
  bar.clear()
  bar.clear()
  expect(writes.slice(1)).toEqual(['\r\x1b[K'])
})

test.each([
  [true, {}, true],
  [true, { NO_COLOR: '' }, true],
  [true, { NO_COLOR: '1' }, false],
  [true, { TERM: 'dumb' }, false],
  [undefined, {}, false],
])('colour when isTTY is %s with %j', (isTTY, env, expected) => {
  expect(supportsColour({ isTTY }, env)).toBe(expected)
})

test('of several tables in progress, the bar names the one that is being compared', () => {
  const [fetched, compared] = ['a', 'b\x1b'].map((table, tableIndex) => ({ table, tableIndex, tableCount: 9 }))
  const steps = [
    [1000, 'fetch', 0, undefined, fetched],
    [1100, 'left', 0.5, undefined, compared],
    [1200, 'fetch', 0, undefined, fetched],
  ]
  expect(replayProgress(steps.slice(0, 1)).lastFrame).toBe('venn: a (1 of 9): fetching')
  expect(replayProgress(steps).lastFrame).toMatch(/^venn: b\\u001b \(2 of 9\): reading left .* 50%$/)
})
