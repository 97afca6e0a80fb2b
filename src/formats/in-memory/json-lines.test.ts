import { runInNewContext } from 'node:vm'
import * as fc from 'fast-check'
import { expect, test } from 'vitest'
import { markData } from '../../api/redaction.ts'
import { encodeJsonLines } from './json-lines.ts'

const serializeRows = (rows) => Buffer.concat([...encodeJsonLines('rows', rows)]).toString()
const createNestedArray = (depth) => (depth === 0 ? 1 : [createNestedArray(depth - 1)])
const cycle = { next: [] }
cycle.next.push(cycle)

test('JSON values are written as JSON.stringify writes them', async () => {
  await fc.assert(
    fc.property(fc.array(fc.dictionary(fc.string(), fc.jsonValue()), { minLength: 1 }), (rows) => {
      expect(serializeRows(rows)).toBe(rows.map((row) => `${JSON.stringify(row)}\n`).join(''))
    }),
  )
})

test('no row is lost between chunks', () => {
  const rows = Array.from({ length: 50_000 }, (_, id) => ({ id }))
  expect(serializeRows(rows)).toBe(rows.map(({ id }) => `{"id":${id}}\n`).join(''))
})

test.each([
  [2n ** 70n, '1180591620717411303424'],
  [[Number.NaN, 1 / 0, -1 / 0], '[NaN,Infinity,-Infinity]'],
  [new Date(1), '"1970-01-01T00:00:00.001Z"'],
  [Buffer.from([0, 255]), '"\\\\x00ff"'],
  [new Map().set(1, 2n).set('a', undefined), '{"1":2}'],
  [{ missing: undefined, holes: new Array(2) }, '{"holes":[null,null]}'],
  [{ toJSON: () => ({ cents: 5n }) }, '{"cents":5}'],
  [runInNewContext('({ a: new Date(0) })'), '{"a":"1970-01-01T00:00:00.000Z"}'],
  [createNestedArray(100), `${'['.repeat(100)}1${']'.repeat(100)}`],
])('the value %# is serialized losslessly', (v, text) => {
  expect(serializeRows([{ v }])).toBe(`{"v":${text}}\n`)
})

test.each([
  [{ v: () => 1 }, 'row 2, field "v": venn cannot compare a function'],
  [{ v: [1, { w: Symbol() }] }, `row 2, field "v[1].${markData('w')}": venn cannot compare a symbol`],
  [{ v: new Set([1]) }, 'row 2, field "v": venn cannot compare an instance of Set'],
  [{ v: new Date(Number.NaN) }, 'row 2, field "v": the Date is invalid'],
  [{ v: new Map().set(1, 1).set('1', 2) }, 'row 2, field "v": a Map has two keys that have the same text'],
  [{ v: new Map().set({}, 1) }, 'row 2, field "v": a Map has an instance of Object as a key'],
  [{ v: createNestedArray(101) }, 'deeper than the limit of 100'],
  [cycle, 'row 2, field "next[0]": the value contains itself'],
  [[1], 'row 2: a row must be a plain object, but this is an instance of Array'],
  [null, 'row 2: a row must be a plain object, but this is null'],
])('the row %# is rejected', (row, message) => {
  expect(() => serializeRows([{}, row])).toThrow(message)
})
