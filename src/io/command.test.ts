import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { CLI_PATH } from '../../fixtures/cli.ts'
import { createScratchPath, writeScratchFile } from '../../fixtures/scratch.ts'
import { AFTER_CSV, BEFORE_CSV, writeConfig } from '../../fixtures/tables.ts'
import { diff } from '../index.ts'

const right = writeScratchFile('t.csv', AFTER_CSV)
const createNodeSource = (script, ...args) => ({ command: [process.execPath, '-e', script, ...args] })
const PRINT_ARGUMENT = 'process.stdout.write(process.argv[1])'

test('the output is the table, and no shell sees the arguments', async () => {
  const result = await diff(createNodeSource(PRINT_ARGUMENT, 'id,v\n1,a\n2,$(exit 1) * $HOME\n'), right, { key: 'id' })
  expect(result.changed_examples).toEqual([
    { key: { id: '2' }, changes: { v: { left: '$(exit 1) * $HOME', right: 'c' } } },
  ])
})

test('two commands may both give an empty table', async () => {
  expect((await diff(createNodeSource(PRINT_ARGUMENT, 'id\n'), createNodeSource(PRINT_ARGUMENT, 'id\n'))).verdict).toBe(
    'identical',
  )
})

test.each([
  [
    createNodeSource(`${PRINT_ARGUMENT}; console.error('lost the connection'); process.exitCode = 1`, AFTER_CSV),
    'exited with code 1: lost the connection',
  ],
  [createNodeSource(''), 'wrote nothing'],
  [{ command: ['venn-no-such-program'] }, 'no such program'],
  [{ command: 'ls' }, 'a list of strings'],
])('%j is an error', (source, message) => expect(diff(source, right)).rejects.toThrow(message))

test("under --mask, a command's message is data", async () => {
  const source = createNodeSource("console.error('bad value 123-45'); process.exit(1)")
  await expect(diff(source, right, { mask: 'v' })).rejects.toThrow(/code 1: \(masked\)$/)
})

describe.skipIf(process.platform !== 'linux')('on Linux', () => {
  /** Ignores SIGTERM, as does its child, whose id it writes to the file `$1`. */
  const STUBBORN_SCRIPT = `trap '' TERM; sleep 100 & echo $! > "$1.new"; mv "$1.new" "$1"; wait`
  const isRunning = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'))
  const waitForPid = (path) => vi.waitFor(() => Number(readFileSync(path, 'utf8')), 20_000)
  const waitForExit = (pid) => vi.waitUntil(() => !isRunning(pid), 20_000)

  test.each([
    ['opens /dev/stdout twice', 'head -n 2 "$0" > /dev/stdout; tail -n 1 "$0" > /dev/stdout'],
    ['leaves a child behind that has no output', 'sleep 100 > /dev/null & cat "$0"'],
    ['leaves the rest to a child', 'head -n 2 "$0"; (sleep 0.2; tail -n 1 "$0") &'],
  ])('a command that %s is read whole', async (_, script) => {
    expect((await diff({ command: ['sh', '-c', script, right] }, right)).verdict).toBe('identical')
  })

  test('a command that is killed after whole rows is an error', async () => {
    await expect(diff({ command: ['sh', '-c', 'cat "$0"; kill -9 $$', right] }, right)).rejects.toThrow(
      'ended by SIGKILL',
    )
  })

  test("the other side's error ends a command and its children", async () => {
    const pidPath = createScratchPath('pid')
    const failingSource = { command: ['sh', '-c', 'until [ -e "$0" ]; do sleep 0.01; done; exit 7', pidPath] }
    await expect(diff({ command: ['sh', '-c', STUBBORN_SCRIPT, 'sh', pidPath] }, failingSource)).rejects.toThrow(
      'code 7',
    )
    await waitForExit(await waitForPid(pidPath))
  })

  test.each(['SIGINT', 'SIGTERM', 'SIGKILL'])(
    '%s ends the children, and leaves no verdict and no partial report',
    async (signal) => {
      const left = { command: ['sh', '-c', STUBBORN_SCRIPT, 'sh', 'pid'] }
      const files = { 't.csv': BEFORE_CSV, 'old.md': '# venn: identical' }
      const cwd = dirname(
        writeConfig(
          JSON.stringify({ tables: { a: { left: 't.csv', right: 't.csv' }, b: { left, right: 't.csv' } } }),
          files,
        ),
      )
      const child = spawn(
        process.execPath,
        [CLI_PATH, 'tables', '--config', 'venn.yaml', '--report', 'old.md', '--report', 'new.html'],
        { cwd },
      )
      const pid = await waitForPid(join(cwd, 'pid'))
      expect(isRunning(pid)).toBe(true)
      child.kill(signal)
      expect(await once(child, 'close')).toEqual([null, signal])
      await waitForExit(pid)
      expect(readdirSync(cwd).sort()).toEqual(['old.md', 'pid', 't.csv', 'venn.yaml'])
      expect(readFileSync(join(cwd, 'old.md'), 'utf8')).toMatch(/^## venn: error, no verdict/)
    },
  )
})
