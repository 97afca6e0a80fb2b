// `git:REV:PATH` and the diff driver, in real repositories.
import { spawnSync } from 'node:child_process'
import { cpSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { CLI_PATH, runVenn } from '../fixtures/cli.ts'
import { copyQueryToFile } from '../fixtures/duckdb.ts'
import { commitAll, GIT_ENV, runGit } from '../fixtures/git.ts'
import { createScratchPath } from '../fixtures/scratch.ts'
import { writeScratchDirectory } from '../fixtures/scratch-directory.ts'
import { AFTER_CSV, BEFORE_CSV, getStatuses } from '../fixtures/tables.ts'

const IS_WINDOWS = process.platform === 'win32'
const ODD_NAMES = [
  '-k.csv',
  'a b é.csv',
  '[a].csv',
  'a#1.csv',
  ...(IS_WINDOWS ? [] : ['a:b.csv', 'line\nbreak.csv', '*.csv', ':(top)a.csv']),
]
const env = { ...process.env, ...GIT_ENV }
const writeParquet = async (change) =>
  readFileSync(
    await copyQueryToFile('t.parquet', `SELECT id, id + ${change} * (id < 3)::INT AS v FROM range(5000) t(id)`),
  )
const runJson = (cwd, ...args) => JSON.parse(runVenn(['--format', 'json', ...args], { cwd, env }).stdout)

function createRepository(files) {
  const directory = writeScratchDirectory(files)
  commitAll(directory)
  return directory
}

describe('git:REV:PATH', async () => {
  const repository = createRepository({
    'data/a.parquet': await writeParquet(0),
    'data/events/day=1/0.csv': BEFORE_CSV,
    'data/events/day=2/0.csv': BEFORE_CSV,
    'data/events/_SUCCESS': '',
    'data/gone.csv': BEFORE_CSV,
    'data/both.csv': BEFORE_CSV,
    'both.csv': AFTER_CSV,
    'lake/_delta_log/0.json': '{}',
    'lake/0.csv': BEFORE_CSV,
    'config/venn.yaml':
      'left: git:main:../data/{table}.csv\nright: ../data/{table}.csv\ntables: {gone: , new: , both: }',
    ...Object.fromEntries(ODD_NAMES.map((name) => [`odd/${name}`, BEFORE_CSV])),
  })
  const commitId = runGit(repository, 'rev-parse', 'HEAD').trim()
  writeFileSync(join(repository, 'data/a.parquet'), await writeParquet(1))
  writeFileSync(join(repository, 'data/events/day=2/0.csv'), AFTER_CSV)
  renameSync(join(repository, 'data/gone.csv'), join(repository, 'data/new.csv'))

  test.each([
    ['.', 'git:main:data/a.parquet'],
    ['.', 'git:main@{2026-12-31 06:00}:data/a.parquet'],
    ['data', 'git:HEAD:a.parquet'],
    ['data', 'git:HEAD:data/a.parquet'],
    ['odd', 'git:HEAD:../data/a.parquet'],
    ['..', `git:HEAD:${join(repository, 'data/a.parquet')}`],
  ])('in %s, %s is the file at that commit', (directory, left) => {
    expect(runJson(join(repository, directory), left, join(repository, 'data/a.parquet'))).toMatchObject({
      changed: 3,
      comparison: { left: { label: left, commit: { id: commitId, time: '2026-12-01T09:00:00Z' } } },
    })
  })

  test.each(['data/events', 'data/events/', 'data/events/*/*.csv'])('%s has its partitions', (path) => {
    expect(runJson(repository, `git:main:${path}`, 'data/events', '-k', 'day,id')).toMatchObject({
      changed: 1,
      unchanged: 3,
    })
  })

  test.each(ODD_NAMES)('the name %j is taken literally', (name) => {
    expect(runJson(join(repository, 'odd'), `git:main:${name}`, '../both.csv', '-k', 'id')).toMatchObject({
      changed: 1,
      unchanged: 1,
    })
  })

  test('venn tables sees new and deleted files, from directories and from a config', () => {
    const expected = { gone: 'removed', new: 'added', both: 'identical' }
    expect(getStatuses(runJson(repository, 'tables', 'git:main:data', 'data'))).toEqual({
      ...expected,
      a: 'different',
      events: 'different',
    })
    expect(getStatuses(runJson('.', 'tables', '--config', join(repository, 'config/venn.yaml')))).toEqual(expected)
    expect(runJson(repository, 'tables', 'git:main:odd', 'odd').tables).toMatchObject(
      ODD_NAMES.map(() => ({ status: 'identical' })),
    )
  })

  test.each([
    ['.', 'git:main:data/new.csv', 'has no such file'],
    ['.', 'git:mian:both.csv', 'no commit "mian"'],
    ['.', 'git::both.csv', 'not of the form'],
    ['.', 'git:main', 'not of the form'],
    ['.', 'git:--output=written:both.csv', 'not of the form'],
    ['.', 'git:^main:both.csv', 'not one commit'],
    ['.', 'git:main:../both.csv', 'outside the repository'],
    ['.', 'git:main:lake', 'lake table'],
    ['data', 'git:main:both.csv', 'write "./both.csv" or "../both.csv"'],
    ['..', 'git:main:both.csv', 'inside the git repository'],
  ])('in %s, %s is an error', (directory, left, message) => {
    const { status, stderr } = runVenn([left, join(repository, 'both.csv')], { cwd: join(repository, directory), env })
    expect([status, stderr]).toEqual([2, expect.stringContaining(message)])
    expect(existsSync(join(repository, 'written'))).toBe(false)
  })

  test("in a hook's environment, paths still start from the config", () => {
    const args = ['tables', '--config', 'config/venn.yaml', '--format', 'json']
    const { stdout } = runVenn(args, { cwd: repository, env: { ...env, GIT_DIR: join(repository, '.git') } })
    expect(getStatuses(JSON.parse(stdout))).toEqual({ gone: 'removed', new: 'added', both: 'identical' })
  })

  test('the tables of a new directory are new, and a directory that is nowhere is an error', () => {
    const directory = createRepository({ 'a.csv': BEFORE_CSV })
    cpSync(join(repository, 'lake/0.csv'), join(directory, 'data/a.csv'))
    expect(getStatuses(runJson(directory, 'tables', 'git:main:data', 'data'))).toEqual({ a: 'added' })
    expect(runJson(directory, 'tables', 'git:main:dta', 'data').error.cause).toContain('no such directory')
  })

  test.each(['../config/saved.yaml', createScratchPath('outside.yaml')])(
    '--save-config %s names the same files',
    (config) => {
      const cwd = join(repository, 'odd')
      const result = runJson(cwd, 'tables', 'git:main:data', '../data', '--save-config', config)
      expect(getStatuses(runJson(cwd, 'tables', '--config', config))).toEqual(getStatuses(result))
    },
  )

  test('a shallow clone reads what it has, and says how to get the rest', () => {
    const [origin, clone] = [createRepository({ 'a.csv': BEFORE_CSV }), createScratchPath('clone')]
    commitAll(origin)
    runGit('.', 'clone', '--depth=1', pathToFileURL(origin).href, clone)
    expect(runJson(clone, 'git:origin/main:a.csv', 'a.csv').verdict).toBe('identical')
    expect(runJson(clone, 'git:HEAD~1:a.csv', 'a.csv').error).toMatchObject({
      cause: expect.stringContaining('shallow'),
      fix: expect.stringContaining('fetch-depth: 0'),
    })
  })

  test.skipIf(IS_WINDOWS)('a symbolic link is not read as its own text', () => {
    const directory = writeScratchDirectory({ 'data/a.csv': BEFORE_CSV })
    symlinkSync('a.csv', join(directory, 'data/b.csv'))
    symlinkSync('data', join(directory, 'link'))
    commitAll(directory)
    expect(runJson(directory, 'git:main:link/a.csv', 'data/a.csv').error.cause).toBe('link is a symbolic link')
    expect(runJson(directory, 'git:main:data', 'data').error).toMatchObject({
      file: 'git:main:data/b.csv',
      cause: 'this is a symbolic link',
    })
  })
})

function runDriver(repository, ...args) {
  const command = `"${process.execPath}" "${CLI_PATH}" git-diff --key id`.replaceAll('\\', '/')
  return spawnSync('git', ['-c', `diff.venn.command=${command}`, 'diff', ...args], {
    cwd: repository,
    env,
    encoding: 'utf8',
  })
}

describe('the diff driver', () => {
  const attributes = { '.gitattributes': '*.csv diff=venn\n*.parquet diff=venn\n' }
  const listHeadlines = ({ stdout }) => stdout.match(/^(diff|rows:) .*/gm).map((line) => line.replace(/ {3}[=(].*/, ''))

  test('shows changed, deleted, renamed and new files, and lets git go on', async () => {
    const manyRows = `id,v\n${Array.from({ length: 50 }, (_, id) => `${id},x\n`).join('')}`
    const repository = createRepository({
      ...attributes,
      'a.parquet': await writeParquet(0),
      'b.csv': BEFORE_CSV,
      'c.csv': manyRows,
    })
    writeFileSync(join(repository, 'a.parquet'), await writeParquet(1))
    for (const name of ['b.csv', 'c.csv']) rmSync(join(repository, name))
    writeFileSync(join(repository, 'd.csv'), `${manyRows}50,y\n`)
    writeFileSync(join(repository, 'e.csv'), 'id,w\n7,q\n')
    commitAll(repository)
    const run = runDriver(repository, '--find-renames', 'HEAD~1', 'HEAD')
    expect([run.status, ...listHeadlines(run)]).toEqual([
      0,
      ...['diff --venn a/a.parquet b/a.parquet', 'rows:   +0 added   -0 removed   ~3 changed'],
      ...['diff --venn a/b.csv b/b.csv', 'rows:   +0 added   -2 removed   ~0 changed'],
      ...['diff --venn a/c.csv b/d.csv', 'rows:   +1 added   -0 removed   ~0 changed'],
      ...['diff --venn a/e.csv b/e.csv', 'rows:   +1 added   -0 removed   ~0 changed'],
    ])
  })

  test('takes odd names in the working tree', () => {
    const repository = createRepository({
      ...attributes,
      ...Object.fromEntries(ODD_NAMES.map((name) => [name, BEFORE_CSV])),
    })
    for (const name of ODD_NAMES) writeFileSync(join(repository, name), AFTER_CSV)
    expect(runDriver(repository).stdout.match(/~1 changed/g)).toHaveLength(ODD_NAMES.length)
  })

  test("names a bad file by its path, not by git's temporary copy", () => {
    const repository = createRepository({ ...attributes, 'a.csv': 'id,v\n1\n' })
    writeFileSync(join(repository, 'a.csv'), AFTER_CSV)
    expect(runDriver(repository)).toMatchObject({
      status: 128,
      stderr: expect.stringMatching(/^venn: a\/a.csv, line 2/),
    })
  })
})

// `.ci/run` installs git-lfs.
describe.skipIf(spawnSync('git', ['lfs', 'version']).status !== 0)('Git LFS', () => {
  async function createLfsRepository() {
    const repository = createRepository({
      '.gitattributes': '*.parquet filter=lfs diff=venn -text\n',
      'data/t/.keep': '',
    })
    runGit(repository, 'lfs', 'install', '--local')
    for (const change of [0, 1]) {
      writeFileSync(join(repository, 'data/t/0.parquet'), await writeParquet(change))
      commitAll(repository)
    }
    expect(runGit(repository, 'show', 'HEAD:data/t/0.parquet')).toMatch(/^version https/)
    return repository
  }

  test('files, directories and the driver read the content', async () => {
    const repository = await createLfsRepository()
    for (const path of ['data/t/0.parquet', 'data/t'])
      expect(runJson(repository, `git:HEAD~1:${path}`, path).changed).toBe(3)
    expect(runDriver(repository, 'HEAD~1', 'HEAD').stdout).toContain('~3 changed')
  })

  test('content is fetched, a pointer in the working tree is an error, and so is lost content', async () => {
    const [origin, clone] = [await createLfsRepository(), createScratchPath('clone')]
    runGit('.', 'clone', pathToFileURL(origin).href, clone)
    runGit(clone, 'lfs', 'install', '--local', '--skip-smudge')
    runGit(clone, 'config', 'lfs.fetchexclude', '*')
    expect(runJson(clone, 'git:HEAD~1:data/t', 'git:HEAD:data/t').changed).toBe(3)
    expect(runJson(clone, 'git:HEAD:data/t', 'data/t').error.fix).toContain('git lfs pull')
    rmSync(join(origin, '.git/lfs'), { recursive: true })
    expect(runJson(origin, 'git:HEAD~1:data/t', 'data/t').error.fix).toContain('git lfs fetch')
  })
})
