import { readdirSync, readFileSync } from 'node:fs'
import { dirname, join, sep } from 'node:path'
import { expect, test } from 'vitest'

const LAYERS = 'api kernel io runtime table formats plan join lake changes commands report'.split(' ')
const getLayerIndex = (path) => LAYERS.indexOf(path.split(sep)[0])

function readImports(path) {
  const matches = readFileSync(join('src', path), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)
  return Array.from(matches, ([, specifier]) => join(dirname(path), specifier))
}

const sourcePaths = readdirSync('src', { recursive: true, encoding: 'utf8' }).filter((path) =>
  /[/\\].*(?<!\.test)\.ts$/.test(path),
)
const importsByPath = new Map(sourcePaths.map((path) => [path, readImports(path)]))

test('each directory imports only from the layers before it', () => {
  const violations = [...importsByPath].flatMap(([path, imports]) =>
    imports
      .filter((imported) => getLayerIndex(imported) > getLayerIndex(path))
      .map((imported) => `${path} imports ${imported}`),
  )
  expect([sourcePaths.filter((path) => getLayerIndex(path) < 0), violations]).toEqual([[], []])
})

test('no files form an import cycle', () => {
  const visitedPaths = new Set()
  function findCycles(path, ancestors) {
    if (ancestors.includes(path)) return [[...ancestors.slice(ancestors.indexOf(path)), path].join(' -> ')]
    if (visitedPaths.has(path)) return []
    visitedPaths.add(path)
    return (importsByPath.get(path) ?? []).flatMap((imported) => findCycles(imported, [...ancestors, path]))
  }
  expect(sourcePaths.flatMap((path) => findCycles(path, []))).toEqual([])
})
