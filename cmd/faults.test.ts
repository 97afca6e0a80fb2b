// After any fault, a run reports no false verdict, leaves an existing output file intact, and leaves no temporary file.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { copyQueryToFile } from '../fixtures/duckdb.ts'
import { writeScratchFile } from '../fixtures/scratch.ts'
import { writeScratchDirectory } from '../fixtures/scratch-directory.ts'

const ROW_COUNT = 300_000
const PREVIOUS_CONTENT = 'previous content'

/** Large enough to use workers, and to spill under the minimum memory. A tenth of the rows differ. */
const buildRowsQuery = (change) =>
  `SELECT i AS id, md5((i + if(i % 10 = 0, ${change}, 0))::TEXT) AS v FROM range(${ROW_COUNT}) t(i)`
const [left, right] = [
  await copyQueryToFile('left.parquet', buildRowsQuery(0)),
  await copyQueryToFile('right.csv', buildRowsQuery(1)),
]
const DIFF_ARGS = [left, right, '--key', 'id', '--threads', '2']

/** Runs venn in a new directory, which contains its temporary files and a pre-existing `output`. */
function startVenn(args, { output, shell = '', faultScript } = {}) {
  const directory = writeScratchDirectory(output ? { [output]: PREVIOUS_CONTENT } : {})
  const preload = faultScript ? ['--require', writeScratchFile('fault.cjs', faultScript)] : []
  const command = [process.execPath, ...preload, join(process.cwd(), 'dist/venn.cjs'), ...args, '--tmpdir', directory]
  const child = spawn('sh', ['-c', `${shell} exec "$@"`, 'sh', ...command], { cwd: directory })
  const streamTexts = { stdout: '', stderr: '' }
  for (const stream of ['stdout', 'stderr'])
    child[stream].setEncoding('utf8').on('data', (text) => (streamTexts[stream] += text))
  const completion = once(child, 'close').then(([status, signal]) => {
    const files = readdirSync(directory).map((name) => [name, readFileSync(join(directory, name), 'latin1')])
    return { status, signal, ...streamTexts, files: Object.fromEntries(files) }
  })
  return { child, directory, completion }
}

function createExpectedFailure(message, output) {
  const stderr = expect.stringMatching(new RegExp(`(^|\n)venn: .*${message}.*\n( {2}fix: .*\n)?$`))
  return { status: 2, signal: null, stdout: '', stderr, files: output ? { [output]: PREVIOUS_CONTENT } : {} }
}

/** Returns a script that runs `code` on the main thread when request `requestNumber` is posted to a worker. */
const injectAtRequest = (requestNumber, code) => `
  const { Worker } = require('node:worker_threads')
  const { postMessage } = Worker.prototype
  let requestCount = 0
  Worker.prototype.postMessage = function (request) {
    postMessage.call(this, request)
    if (++requestCount === ${requestNumber}) { ${code} }
  }`

/** Injects `code` at each stage of an export in turn, until the export completes before the injection. */
async function injectAtEveryStage(code, assertOutcome) {
  for (let requestNumber = 1; ; requestNumber += 2) {
    const faultScript = injectAtRequest(requestNumber, code)
    const outcome = await startVenn([...DIFF_ARGS, '--output', 'rows.csv'], {
      output: 'rows.csv',
      faultScript,
    }).completion
    if (outcome.status !== 1) {
      assertOutcome(outcome)
      continue
    }
    expect(requestNumber).toBeGreaterThan(8)
    expect(Object.values(outcome.files).map((text) => text.split('\n').length)).toEqual([ROW_COUNT / 10 + 2])
    return
  }
}

describe.skipIf(process.platform === 'win32')('a run', () => {
  // A file size limit fails a write part way, as a full disk does.
  test.each([
    ['spills', [...DIFF_ARGS, '--memory', '32MB'], undefined, 'could not write a temporary file'],
    ['exports Parquet', [...DIFF_ARGS, '--output', 'rows.parquet'], 'rows.parquet', 'could not write the file'],
    ['exports CSV', [...DIFF_ARGS, '--output', 'rows.csv'], 'rows.csv', 'could not write the file'],
    ['saves a baseline', ['snapshot', left, '--key', 'id', '--output', 'a.snap'], 'a.snap', 'could not write the file'],
  ])('that %s onto a full disk fails', async (_, args, output, message) => {
    expect(await startVenn(args, { output, shell: 'ulimit -f 40;' }).completion).toEqual(
      createExpectedFailure(message, output),
    )
  })

  test.each([
    ['space for an error report', 40, expect.stringMatching(/<title>venn: error.*could not write the file/s)],
    ['no space', 0, ''],
  ])('that reports onto a disk with %s replaces the previous report', async (_, blockCount, report) => {
    const args = [...DIFF_ARGS, '--limit', '500', '--report', 'a.html']
    const outcome = await startVenn(args, { output: 'a.html', shell: `ulimit -f ${blockCount};` }).completion
    expect(outcome).toEqual({ ...createExpectedFailure('could not write the file'), files: { 'a.html': report } })
  })

  test.each(['SIGTERM', 'SIGKILL'])('that receives %s replaces the previous report', async (signal) => {
    const faultScript = injectAtRequest(3, `process.kill(process.pid, '${signal}')`)
    const outcome = await startVenn([...DIFF_ARGS, '--report', 'a.md'], { output: 'a.md', faultScript }).completion
    expect([outcome.signal, outcome.files]).toEqual([
      signal,
      { 'a.md': expect.stringMatching(/^## venn: error.*was stopped/s) },
    ])
  })

  test('whose worker dies at any stage fails', () =>
    injectAtEveryStage('this.terminate()', (outcome) =>
      expect(outcome).toEqual(createExpectedFailure('a worker thread died', 'rows.csv')),
    ))

  test.each(['SIGINT', 'SIGTERM'])('that receives %s at any stage terminates with that signal', (signal) =>
    injectAtEveryStage(`process.kill(process.pid, '${signal}')`, (outcome) =>
      expect(outcome).toEqual({
        status: null,
        signal,
        stdout: '',
        stderr: '',
        files: { 'rows.csv': PREVIOUS_CONTENT },
      }),
    ),
  )

  test.each([
    ['is rewritten', 'fs.writeFileSync(path, fs.readFileSync(path))'],
    ['is truncated', 'fs.truncateSync(path, 1_000_000)'],
    ['is overwritten with other bytes', 'fs.writeFileSync(path, fs.readFileSync(path).reverse())'],
  ])('whose input %s between the passes fails', async (_, change) => {
    for (const originalPath of [left, right]) {
      const path = writeScratchFile(originalPath.split('-').at(-1), readFileSync(originalPath))
      const faultScript = injectAtRequest(
        7,
        `const [fs, path] = [require('node:fs'), ${JSON.stringify(path)}]; ${change}`,
      )
      const args = [
        ...DIFF_ARGS.map((argument) => (argument === originalPath ? path : argument)),
        '--output',
        'rows.csv',
      ]
      const { completion } = startVenn(args, { output: 'rows.csv', faultScript })
      expect(await completion).toEqual(createExpectedFailure('changed while it was being read', 'rows.csv'))
    }
  })

  test.skipIf(process.platform !== 'linux')(
    'creates temporary files with mode 0600, and leaves none if it is killed',
    async () => {
      const { child, directory, completion } = startVenn(['-', right, '--key', 'id'])
      // More than the pipe's buffer, so that venn has begun to copy its input.
      await new Promise((resolve) => child.stdin.write('1,a\n'.repeat(500_000), resolve))
      const modes = readdirSync(`/proc/${child.pid}/fd`)
        .map((descriptor) => `/proc/${child.pid}/fd/${descriptor}`)
        .filter((link) => readlinkSync(link).startsWith(directory))
        .map((link) => statSync(link).mode & 0o777)
      child.kill('SIGKILL')
      expect([new Set(modes), (await completion).files]).toEqual([new Set([0o600]), {}])
    },
  )

  test('with no stdout still exits with its verdict', async () => {
    expect(await startVenn(DIFF_ARGS, { shell: 'exec >&-;' }).completion).toMatchObject({ status: 1, stderr: '' })
  })

  test('writes all of a large result into a slow pipe', async () => {
    const { child, completion } = startVenn([...DIFF_ARGS, '--format', 'json', '--limit', '10000'])
    child.stdout.on('data', () => setTimeout(20, child.stdout.pause()).then((stream) => stream.resume()))
    const { status, stdout } = await completion
    expect([status, JSON.parse(stdout).changed_examples.length]).toEqual([1, 10_000])
  })
})
