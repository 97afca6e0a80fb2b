import * as arrow from 'apache-arrow'
import { expect, test } from 'vitest'
import { readArrowLeaves } from './arrow-schema.ts'

const createField = (name, type) => new arrow.Field(name, type)
const schema = new arrow.Schema([
  createField('laps', new arrow.List(createField('item', new arrow.DurationSecond()))),
  createField(
    'best',
    new arrow.Struct([createField('lap', new arrow.Int64()), createField('time', new arrow.DurationNanosecond())]),
  ),
  createField('total', new arrow.DurationMillisecond()),
])
const getMetadata = () => Buffer.from(arrow.tableToIPC(new arrow.Table(schema))).toString('base64')

test.each([
  ['are found at any depth', ['element', 'lap', 'time', 'total'], ['s', undefined, 'ns', 'ms']],
  [
    'are not taken from a column of another name',
    ['element', 'lap', 'time', 'count'],
    ['s', undefined, 'ns', undefined],
  ],
  ['are ignored if the Arrow schema has more leaves', ['element'], []],
  ['are ignored if the Arrow schema has fewer leaves', ['element', 'lap', 'time', 'total', 'count'], []],
])('duration units %s', (_, names, units) => {
  expect(readArrowLeaves(getMetadata, names).map(({ durationUnit }) => durationUnit)).toEqual(units)
})
