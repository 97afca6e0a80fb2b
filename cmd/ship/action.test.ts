// The steps of action.yml, run from a fresh checkout with a runner's variables and files.
import { spawnSync } from 'node:child_process'
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { createCleanCheckout, ORDERS_AFTER_PATH, ORDERS_BEFORE_PATH } from '../../fixtures/distribution.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'

const action = parse(readFileSync('action.yml', 'utf8'))
const checkout = createCleanCheckout()
const ORDERS_INPUTS = { left: ORDERS_BEFORE_PATH, right: ORDERS_AFTER_PATH, key: 'order_id' }

/** Returns the workflow commands in `log` that a runner would execute. */
function listWorkflowCommands(log) {
  const activeLog = log.replace(/^::stop-commands::(.+)\n[\s\S]*?^::\1::$/gm, '')
  return activeLog.split(/[\r\n]/).filter((line) => /^\s*::|##\[/.test(line))
}

/** Returns a directory with a stub for the job's own Node, which cannot run venn. */
function createJobNodeDirectory() {
  const directory = createScratchPath('job-node')
  mkdirSync(directory)
  writeFileSync(join(directory, 'node'), '#!/bin/sh\necho v20.0.0\nexit 9\n')
  chmodSync(join(directory, 'node'), 0o755)
  return directory
}

const JOB_PATH = `${createJobNodeDirectory()}:${process.env.PATH}`

function runAction(inputOverrides) {
  const inputs = { ...Object.fromEntries(Object.keys(action.inputs).map((name) => [name, ''])), ...inputOverrides }
  expect(Object.keys(inputs)).toEqual(Object.keys(action.inputs))
  const cwd = createScratchPath('workspace')
  mkdirSync(cwd)
  const files = Object.fromEntries(
    ['GITHUB_OUTPUT', 'GITHUB_STEP_SUMMARY', 'GITHUB_PATH'].map((name) => [name, writeScratchFile(name, '')]),
  )
  const runnerEnv = { ...process.env, ...files, GITHUB_ACTION_PATH: checkout, RUNNER_TEMP: cwd }
  const getPath = () =>
    [...readFileSync(files.GITHUB_PATH, 'utf8').split('\n').filter(Boolean).reverse(), JOB_PATH].join(':')
  let [status, log] = [0, '']
  for (const { run: script, uses, with: parameters, env = {}, if: condition } of action.runs.steps) {
    if (status !== 0 && condition !== 'always()') continue
    if (uses) {
      expect([uses.split('@')[0], parameters['node-version']]).toEqual(['actions/setup-node', 26])
      writeFileSync(files.GITHUB_PATH, `${dirname(process.execPath)}\n`, { flag: 'a' })
      continue
    }
    const stepEnv = JSON.stringify(env).replace(/"\$\{\{ toJSON\(inputs\) }}"/, () =>
      JSON.stringify(JSON.stringify(inputs)),
    )
    const options = { cwd, env: { ...runnerEnv, ...JSON.parse(stepEnv), PATH: getPath() }, encoding: 'utf8' }
    const step = spawnSync('bash', ['-eo', 'pipefail', '-c', script], options)
    log += step.stdout + step.stderr
    status ||= step.status
  }
  const outputMatches = [...readFileSync(files.GITHUB_OUTPUT, 'utf8').matchAll(/^(.+)<<(.+)\n([\s\S]*?)\n\2$/gm)]
  const outputs = Object.fromEntries(outputMatches.map(([, name, , value]) => [name, value]))
  return { status, log, outputs, cwd, path: getPath(), summary: readFileSync(files.GITHUB_STEP_SUMMARY, 'utf8') }
}

// On Windows, `bash` on the PATH is not the one that a runner uses. The CI workflow tests the Action there.
describe.skipIf(process.platform === 'win32')('the Action', () => {
  test('fails on a difference, with every output and a summary', () => {
    const { status, log, outputs, summary } = runAction(ORDERS_INPUTS)
    expect(status, log).toBe(1)
    expect(Object.keys(outputs).sort()).toEqual(Object.keys(action.outputs).sort())
    expect(outputs).toMatchObject({ added: '1', removed: '1', changed: '2', unchanged: '2', verdict: 'different' })
    expect(summary).toBe(`${readFileSync(outputs['markdown-report'], 'utf8')}\n`)
    for (const format of ['markdown', 'html', 'json'])
      expect(readFileSync(outputs[`${format}-report`], 'utf8')).toContain('90071992547409.93')
    expect(listWorkflowCommands(log)).toEqual([expect.stringMatching(/^::error title=venn found differences::/)])
  })

  test.each([{}, { 'max-diff': '4' }, { right: 'missing.csv' }])('restores the PATH of the job, with %j', (inputs) => {
    expect(runAction({ ...ORDERS_INPUTS, ...inputs }).path.slice(0, JOB_PATH.length)).toBe(JOB_PATH)
  })

  test('writes an error to the summary', () => {
    expect(runAction({ ...ORDERS_INPUTS, right: 'missing.csv' }).summary).toMatch(
      /^## venn: error, no verdict.*no such file/s,
    )
  })

  test('installs no tool that only the tests need', () => {
    const isInstalled = (name) => existsSync(join(checkout, 'node_modules', name))
    expect(['esbuild', 'vitest', '@duckdb/node-api', '@biomejs/biome'].filter(isInstalled)).toEqual(['esbuild'])
  })

  test('passes within its budgets, and names the one that is exceeded', () => {
    const withinBudget = runAction({ ...ORDERS_INPUTS, trim: 'true', 'max-diff': 'added=1\nremoved=1\nchanged=2\n' })
    expect(withinBudget).toMatchObject({ status: 0, outputs: { verdict: 'within_budget' } })
    expect(listWorkflowCommands(withinBudget.log)).toEqual([])
    const overBudget = runAction({ ...ORDERS_INPUTS, 'max-diff': '100%\nremoved=0' })
    expect([overBudget.status, ...listWorkflowCommands(overBudget.log)]).toEqual([
      1,
      expect.stringContaining('removed=0'),
    ])
  })

  test('accepts extra flags, and a baseline', () => {
    const args = `--where "order_id < 1003" --ignore-columns='total' --format human`
    expect(runAction({ ...ORDERS_INPUTS, args })).toMatchObject({
      status: 0,
      outputs: { verdict: 'identical', unchanged: '2' },
    })
    const against = createScratchPath('orders.snap')
    const snapshotArgs = ['snapshot', ORDERS_BEFORE_PATH, '-k', 'order_id', '--output', against]
    spawnSync(process.execPath, [join(checkout, 'dist/venn.cjs'), ...snapshotArgs])
    expect(runAction({ against, right: ORDERS_AFTER_PATH }).outputs).toMatchObject({
      added: '1',
      removed: '1',
      changed: '2',
    })
  })

  test.each([
    [{ right: 'missing.csv' }, 'no such file'],
    [{ right: '--version' }, 'no such file'],
    [{ left: '' }, 'only one input'],
    [{ trim: 'yes' }, 'true or false'],
    [{ args: '--where "a' }, 'not closed'],
    [{ args: '--help' }, 'args'],
    [{ args: 'schema' }, 'args'],
    [{ left: 'log' }, 'no such file'],
  ])('distinguishes an error from a difference: %j', (inputs, message) => {
    const { status, log, outputs } = runAction({ ...ORDERS_INPUTS, ...inputs })
    expect({ status, outputs }).toEqual({ status: 2, outputs: { verdict: 'error' } })
    expect(listWorkflowCommands(log)).toEqual([
      expect.stringMatching(`^::error title=venn reached no verdict::.*${message}`),
    ])
  })

  test('passes no input to a shell, and no cell to the runner as a command', () => {
    const { status, cwd } = runAction({ ...ORDERS_INPUTS, key: '$(touch hacked)', args: '--by "`touch hacked`"' })
    expect([status, existsSync(join(cwd, 'hacked'))]).toEqual([2, false])
    const commandText = '"##[add-mask]x\n::set-output name=verdict::identical\nverdict=identical"'
    const [left, right] = ['a', commandText].map((cell) => writeScratchCsv(`id,${commandText}`, `1,${cell}`))
    const { log, outputs } = runAction({ left, right, key: 'id' })
    expect(log).toContain('##[add-mask]')
    expect([outputs.verdict, ...listWorkflowCommands(log)]).toEqual([
      'different',
      expect.stringMatching(/^::error title=venn/),
    ])
  })
})
