// The built Action against a stand-in for GitHub's API. `ship/action.test.ts` runs the steps of action.yml.
import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import { expect, test } from 'vitest'
import { PULL_REQUEST_NUMBER, REPOSITORY, startGitHub, TOKENS } from '../../fixtures/github.ts'
import { writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { writeScratchDirectory } from '../../fixtures/scratch-directory.ts'
import { AFTER_CSV, BEFORE_CSV, writeConfig } from '../../fixtures/tables.ts'

const [left, right] = [BEFORE_CSV, AFTER_CSV].map((text) => writeScratchFile('t.csv', text))
const PULL_REQUEST_EVENT = { pull_request: { number: PULL_REQUEST_NUMBER } }

function runAction(github, inputs, event = PULL_REQUEST_EVENT) {
  const files = { GITHUB_OUTPUT: writeScratchFile('output', ''), GITHUB_STEP_SUMMARY: writeScratchFile('summary', '') }
  const env = {
    ...files,
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => /^(AWS_|SystemRoot)/i.test(name))),
    GITHUB_API_URL: github.url,
    GITHUB_REPOSITORY: REPOSITORY,
    GITHUB_EVENT_PATH: writeScratchFile('event.json', JSON.stringify(event)),
    RUNNER_TEMP: writeScratchDirectory({}),
    VENN_INPUTS: JSON.stringify({ comment: 'true', token: TOKENS.write, ...inputs }),
  }
  return new Promise((resolveRun) =>
    execFile(process.execPath, [resolve('dist/action.cjs')], { env, maxBuffer: 1e8 }, (error, log) => {
      const [outputs, summary] = Object.values(files).map((path) => readFileSync(path, 'utf8'))
      resolveRun({ status: error?.code ?? 0, log, outputs, summary })
    }),
  )
}

function addComments(github, count, body) {
  for (let index = 0; index < count; index++)
    github.comments.push({ id: github.comments.length + 1, user: { login: 'someone', type: 'User' }, body })
}

test('one comment follows the verdict, on whichever page it is', async () => {
  using github = await startGitHub()
  addComments(github, 230, 'looks good')
  expect((await runAction(github, { left, right })).status).toBe(1)
  const comment = github.comments[230]
  expect(comment.body).toMatch(/^<!-- venn \w+ -->\n## venn: different.*--accept f/s)
  const accept = /--accept (\w+)/.exec(comment.body)[1]
  for (const [inputs, status, heading] of [
    [{ left, right, accept }, 0, 'within budget'],
    [{ left, right: left }, 0, 'identical'],
    [{ left, right: 'missing.csv' }, 2, 'error'],
    [{ left, right: left }, 0, 'identical'],
    [{ left, right, trim: 'yes' }, 2, 'error'],
  ]) {
    expect((await runAction(github, inputs)).status).toBe(status)
    expect([github.comments.length, comment.body]).toEqual([231, expect.stringContaining(`## venn: ${heading}`)])
  }
})

test("a person's copy of the marker is left alone, and each comment-id has its own comment", async () => {
  using github = await startGitHub()
  await runAction(github, { left, right })
  const { body } = github.comments.pop()
  addComments(github, 1, body)
  for (const commentId of ['', 'eu', 'eu']) await runAction(github, { left, right: left, 'comment-id': commentId })
  expect(github.comments.map((comment) => comment.body)).toEqual([
    body,
    ...new Array(2).fill(expect.stringContaining('identical')),
  ])
})

test.each([
  [TOKENS.readOnly, 'read-only'],
  ['expired_token', 'Bad credentials'],
])('with the token %s it warns, and keeps the summary and the verdict', async (token, cause) => {
  using github = await startGitHub()
  const { status, log, summary } = await runAction(github, { left, right: left, token })
  expect([status, github.comments]).toEqual([0, []])
  expect(log).toMatch(new RegExp(`^::warning title=venn wrote no comment::.*${cause}`, 'm'))
  expect(log).not.toContain(token)
  expect(summary).toContain('## venn: identical')
})

test.each([
  [{ comment: '' }, PULL_REQUEST_EVENT],
  [{}, { ref: 'refs/heads/main' }],
])('there is no comment with %j and the event %j', async (inputs, event) => {
  using github = await startGitHub()
  expect([(await runAction(github, { left, right, ...inputs }, event)).status, github.comments]).toEqual([1, []])
})

test('a report past the size limit is cut to fit, and its data stays text', async () => {
  using github = await startGitHub()
  const cell = `@team #1 <img src=x> [a](https://example.com) --> ${'x'.repeat(40)}`
  const [left, right] = ['a', 'b'].map((prefix) =>
    writeScratchCsv('id,v', ...Array.from({ length: 3000 }, (_, id) => `${id},${prefix}${cell}`)),
  )
  await runAction(github, { left, right, args: '--limit 3000' })
  const report = github.comments[0].body.replace(/^<!-- venn \w+ -->/, '')
  expect(report).toContain("omitted to fit GitHub's size limit")
  expect(report).toContain('team')
  expect(report).not.toMatch(/@team|#1\b|<img|[^\\]\[a|https:\/\/|-->/)
})

test('config compares many tables, whose commands do not get the token', async () => {
  using github = await startGitHub()
  const command = [process.execPath, '-p', `'id,v\\n1,a\\n2,' + JSON.stringify(process.env).includes('ghs_')`]
  const files = { 'old/a.csv': BEFORE_CSV, 'new/a.csv': AFTER_CSV, 'new/b.csv': 'id,v\n1,a\n2,false\n' }
  const config = writeConfig(JSON.stringify({ left: 'old', right: 'new', tables: { b: { left: { command } } } }), files)
  const { status, outputs, log } = await runAction(github, { config, key: 'id' })
  expect(status).toBe(1)
  expect(outputs).toMatch(/^changed<<.*\r?\n1\r?\n.*\r?\nunchanged<<.*\r?\n3\r?$/m)
  expect(log).toMatch(/^::error title=venn found differences::different, 1 of 2 tables failed/m)
  expect(github.comments[0].body).toMatch(/\| a \| different .*\| b \| identical /s)
  expect((await runAction(github, { config, left })).log).toContain('leave left and right out')
})
