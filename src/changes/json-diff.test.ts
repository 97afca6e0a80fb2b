// Random nested values against an oracle that walks them in JavaScript. A number is a BigInt count of thousandths.
import { describe, expect, test } from 'vitest'
import { runDiff } from '../../fixtures/commands.ts'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { Random } from '../../fixtures/random.ts'
import { writeScratchCsv, writeScratchFile } from '../../fixtures/scratch.ts'
import { TUNING_PRESETS } from '../../fixtures/tunings.ts'
import { diff } from '../index.ts'

const random = new Random(Number(process.env.SEED ?? 15))
const ROW_COUNT = 600
const MEMBER_NAMES = ['a', 'b', 'é', 'x y', '', '{[,"', 'a_member_name_longer_than_a_vector']
const STRINGS = ['', 'text', '1.5', ']},', 'é"\\']
const TOLERANCE_THOUSANDTHS = 10n

const generateNumber = (maxDigitCount) =>
  BigInt(random.pick(['', '-']) + random.nextDigits(1 + random.nextInt(maxDigitCount)))
const generateList = (generateItem) => Array.from({ length: random.nextInt(6) }, generateItem)
const generateObject = (generateMember) => new Map(generateList(() => [random.pick(MEMBER_NAMES), generateMember()]))
const generateContainer = (depth) => random.pick([generateList, generateObject])(() => generateValue(depth - 1))

function generateValue(depth) {
  if (depth > 0 && random.nextInt(2) === 0) return generateContainer(depth)
  return random.nextInt(3) > 0 ? generateNumber(random.pick([5, 25])) : random.pick([null, true, false, ...STRINGS])
}

/** Moves numbers to either side of the bound. With `replacesValues`, also changes structure and other scalars. */
function mutateValue(value, replacesValues) {
  const mutateChild = (child) =>
    replacesValues && random.nextInt(30) === 0 ? generateValue(1) : mutateValue(child, replacesValues)
  const isRetained = () => random.nextInt(60) > 0
  if (Array.isArray(value)) return value.filter(isRetained).map(mutateChild)
  if (value instanceof Map)
    return new Map(
      [...value].filter(() => !replacesValues || isRetained()).map(([name, child]) => [name, mutateChild(child)]),
    )
  if (typeof value !== 'bigint' || random.nextInt(2) === 0) return value
  return value + random.pick([1n, -9n, 10n, -10n, 10n, -10n, 5n, 11n, -11n])
}

function shuffleMembers(value) {
  if (Array.isArray(value)) return value.map(shuffleMembers)
  if (!(value instanceof Map)) return value
  return new Map(random.shuffle([...value]).map(([name, child]) => [name, shuffleMembers(child)]))
}

/** `isVaried` adds whitespace, escapes, exponents and overridden duplicate members, none of which changes the value. */
function formatJson(value, isVaried = false) {
  const shouldVary = () => isVaried && random.nextInt(4) === 0
  const formatChild = (child) => (shouldVary() ? ' ' : '') + formatJson(child, isVaried)
  const formatMember = ([name, child]) =>
    `${shouldVary() ? `${formatChild(name)}:[7],` : ''}${formatChild(name)}:${formatChild(child)}`
  if (Array.isArray(value)) return `[${value.map(formatChild)}]`
  if (value instanceof Map) return `{${[...value].map(formatMember)}}`
  if (typeof value !== 'bigint') return JSON.stringify(value).replace('é', shouldVary() ? '\\u00e9' : 'é')
  if (shouldVary()) return `${value}e-3`
  const digits = String(value < 0n ? -value : value).padStart(4, '0')
  return `${value < 0n ? '-' : ''}${digits.slice(0, -3)}.${digits.slice(-3)}`
}

/** Returns [path, left, right] for each innermost difference. In NDJSON, a missing member equals `null`. */
function listDifferences(left, right, path, preservesNulls) {
  if (left instanceof Map && right instanceof Map) {
    return [...new Set([...left.keys(), ...right.keys()])].flatMap((name) => {
      const segment = /^[a-zé_]+$/.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`
      return listDifferences(left.get(name), right.get(name), path + segment, preservesNulls)
    })
  }
  if (Array.isArray(left) && Array.isArray(right) && left.length === right.length)
    return left.flatMap((item, index) => listDifferences(item, right[index], `${path}[${index}]`, preservesNulls))
  return (preservesNulls ? left === right : (left ?? null) === (right ?? null)) ? [] : [[path, left, right]]
}

const isWithinTolerance = ([, left, right]) =>
  typeof left === 'bigint' && typeof right === 'bigint' && (left - right) ** 2n <= TOLERANCE_THOUSANDTHS ** 2n

const writeNdjson = (texts) =>
  writeScratchFile('table.ndjson', texts.map((text, id) => `{"id":${id},"v":${text}}\n`).join(''))
const writeCsv = (texts) => writeScratchCsv('id,v', ...texts.map((text, id) => `${id},"${text.replaceAll('"', '""')}"`))
const writeParquet = (texts, type) =>
  copyQueryToFile(
    'table.parquet',
    `SELECT id, v::JSON::${type} AS v FROM read_csv('${writeCsv(texts)}', types = ['INT', 'TEXT'])`,
  )

async function expectTolerated(sides, differencesByRow, tuning?) {
  const result = await runDiff(sides, { key: 'id', tolerance: 0.01, limit: ROW_COUNT }, tuning)
  const changedIds = differencesByRow.flatMap((differences, id) => (differences.every(isWithinTolerance) ? [] : id))
  expect(result.changed_examples.map(({ key }) => Number(key.id))).toEqual(changedIds)
  expect(result.unchanged).toBe(differencesByRow.filter((differences) => differences.length === 0).length)
  expect(Math.min(result.changed, result.within_tolerance)).toBeGreaterThan(ROW_COUNT / 20)
}

describe('JSON documents', () => {
  const leftValues = Array.from({ length: ROW_COUNT }, () => generateContainer(4))
  const rightValues = leftValues.map((value) => shuffleMembers(mutateValue(value, true)))
  const formatValues = (values, isVaried) => values.map((value) => formatJson(value, isVaried))
  const listAllDifferences = (preservesNulls) =>
    leftValues.map((left, id) => listDifferences(left, rightValues[id], 'v', preservesNulls))
  const writeSides = async (writeInput, isVaried) => ({
    left: await writeInput(formatValues(leftValues, isVaried), 'JSON'),
    right: await writeInput(formatValues(rightValues, isVaried), 'JSON'),
  })

  test.each(Object.entries(TUNING_PRESETS))('match the oracle under a tolerance: %s', async (_, tuning) => {
    await expectTolerated(await writeSides(writeNdjson, true), listAllDifferences(false), tuning)
    await expectTolerated(await writeSides(writeParquet, true), listAllDifferences(true), tuning)
  })

  test.each([false, true])('have the paths that the oracle finds, with varied formatting: %s', async (isVaried) => {
    const formatExpected = (value) => {
      if (value === null || value === undefined) return null
      return isVaried && typeof value !== 'string'
        ? expect.any(String)
        : typeof value === 'string'
          ? value
          : formatJson(value)
    }
    const result = await runDiff(await writeSides(writeNdjson, isVaried), { key: 'id', limit: ROW_COUNT })
    const expected = listAllDifferences(false)
      .filter((differences) => differences.length > 0)
      .map((differences) =>
        differences
          .filter(([path]) => path !== 'v')
          .slice(0, 10)
          .map(([path, left, right]) => ({ path, left: formatExpected(left), right: formatExpected(right) })),
      )
    expect(result.changed_examples.map(({ changes }) => changes.v.paths ?? [])).toEqual(expected)
  })
})

describe('declared types match the oracle under a tolerance', () => {
  const generateItem = () => (random.nextInt(10) === 0 ? null : generateNumber(5))
  const generateItems = () => (random.nextInt(20) === 0 ? null : generateList(generateItem))
  const generateStruct = () => new Map(Object.entries({ a: generateItems(), b: generateObject(generateItem) }))

  test.each([
    ['FLOAT[]', 'FLOAT[]', generateItems],
    ['DOUBLE[]', 'DOUBLE[]', generateItems],
    ['FLOAT[]', 'DECIMAL(9,3)[]', generateItems],
    ['DOUBLE[]', 'NDJSON', generateItems],
    ['STRUCT(a FLOAT[], b MAP(TEXT, DOUBLE))', 'STRUCT(b MAP(TEXT, DECIMAL(20,3)), a FLOAT[])', generateStruct],
    ['NDJSON', 'STRUCT(a DOUBLE[], b MAP(TEXT, FLOAT))', generateStruct],
  ])('%s against %s', async (leftType, rightType, generateCell) => {
    const leftValues = Array.from({ length: ROW_COUNT }, () => generateCell())
    const rightValues = leftValues.map((value) => shuffleMembers(mutateValue(value, false)))
    const writeTable = (values, type) =>
      (type === 'NDJSON' ? writeNdjson : writeParquet)(
        values.map((value) => formatJson(value)),
        type,
      )
    const sides = { left: await writeTable(leftValues, leftType), right: await writeTable(rightValues, rightType) }
    const differencesByRow = leftValues.map((left, id) => listDifferences(left, rightValues[id], 'v', true))
    for (const tuning of Object.values(TUNING_PRESETS)) await expectTolerated(sides, differencesByRow, tuning)
  })
})

test.each([
  ['{"a":1,"a":2}', '{"a":3,"a":2,"b":1}', ['v.b']],
  ['{"a":1,"b":1,"a":2}', '{"b":2,"a":1}', ['v.a', 'v.b']],
  [`${'{"a":'.repeat(90)}1${'}'.repeat(90)}`, `${'{"a": '.repeat(90)}2${'}'.repeat(90)}`, [`v${'.a'.repeat(90)}`]],
])('duplicate and deeply nested members are paired by name (case %#)', async (left, right, expectedPaths) => {
  const result = await diff(writeNdjson([left]), writeNdjson([right]), { key: 'id' })
  expect(result.changed_examples[0].changes.v.paths.map(({ path }) => path)).toEqual(expectedPaths)
})
