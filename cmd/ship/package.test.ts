// The package, installed outside the checkout.
import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { beforeAll, describe, expect, test } from 'vitest'
import {
  createCleanCheckout,
  installPackage,
  ORDERS_AFTER_PATH,
  ORDERS_BEFORE_PATH,
  ORDERS_DIFF,
  packTarball,
  runNpm,
} from '../../fixtures/distribution.ts'
import { commitAll } from '../../fixtures/git.ts'

const PROGRAM = `
import { diff, type DiffResult } from 'venn-diff'
const result: DiffResult = await diff(${JSON.stringify(ORDERS_BEFORE_PATH)}, ${JSON.stringify(ORDERS_AFTER_PATH)}, { key: 'order_id' })
// @ts-expect-error This would compile if the type declarations were missing.
const wrong: string = result.added
console.log(JSON.stringify(result))`

function createGitUrl() {
  const cwd = createCleanCheckout()
  commitAll(cwd)
  return `git+${pathToFileURL(cwd)}`
}

describe.each([
  ['npm pack', packTarball],
  ['a git URL', createGitUrl],
])('from %s', (_, createSource) => {
  let project: string
  const getInstalledPath = (...path) => join(project, 'node_modules/venn-diff', ...path)
  const runNode = (...args) => execFileSync(process.execPath, args, { cwd: project, encoding: 'utf8' })
  const diffArgs = [
    'exec',
    '--no',
    '--',
    'venn',
    ORDERS_BEFORE_PATH,
    ORDERS_AFTER_PATH,
    '-k',
    'order_id',
    '--max-diff',
    '4',
    '--format',
    'json',
  ]

  beforeAll(() => {
    project = installPackage(createSource())
  })

  test('the CLI runs a diff', () => {
    expect(JSON.parse(runNpm(diffArgs, project))).toMatchObject(ORDERS_DIFF)
  })

  test('a run without code caches writes them', () => {
    const listCaches = () => readdirSync(getInstalledPath('dist')).filter((file) => file.includes('.cache'))
    for (const file of listCaches()) rmSync(getInstalledPath('dist', file))
    runNpm(diffArgs, project)
    expect(listCaches()).toEqual(
      ['avro', 'cli', 'worker'].map((name) => expect.stringMatching(`^${name}.cjs-.*${process.version}`)),
    )
  })

  test('a corrupt code cache is replaced, not run', () => {
    const cache = getInstalledPath(
      'dist',
      readdirSync(getInstalledPath('dist')).find((file) => file.startsWith('cli.cjs-')),
    )
    const corruptBytes = readFileSync(cache).fill(0, 100_000, 500_000)
    writeFileSync(cache, corruptBytes)
    expect(JSON.parse(runNpm(diffArgs, project))).toMatchObject(ORDERS_DIFF)
    expect(readFileSync(cache).equals(corruptBytes)).toBe(false)
  })

  test('a TypeScript program type-checks and runs', () => {
    writeFileSync(join(project, 'main.ts'), PROGRAM)
    runNode(resolve('node_modules/typescript/bin/tsc'), '--strict', '--module', 'nodenext', 'main.ts')
    expect(JSON.parse(runNode('main.js'))).toMatchObject(ORDERS_DIFF)
  })

  test('the package has no dependencies and no source, and has the licences of what it bundles', () => {
    expect(readdirSync(join(project, 'node_modules')).filter((name) => name[0] !== '.')).toEqual(['venn-diff'])
    expect(readdirSync(getInstalledPath()).sort()).toEqual(['LICENSE', 'README.md', 'dist', 'package.json'])
    expect(readdirSync(getInstalledPath('dist'))).not.toContain('action.cjs')
    const licences = readFileSync(getInstalledPath('dist/THIRD-PARTY-LICENSES.txt'), 'utf8')
    for (const name of ['@aws-sdk/client-s3', 'apache-arrow', 'avsc', 'commander', 'hyparquet', 'yaml'])
      expect(licences).toContain(`${name} `)
  })
})
