import { readFileSync } from 'node:fs'
import { gzipSync } from 'node:zlib'
import { tableFromArrays, tableToIPC } from 'apache-arrow'
import { expect, test } from 'vitest'
import { copyQueryToFile } from '../../fixtures/duckdb.ts'
import { readTable } from '../../fixtures/read-table.ts'
import { writeScratchFile } from '../../fixtures/scratch.ts'
import { diff } from '../index.ts'

const table = tableFromArrays({ id: Int32Array.of(7) })
const parquetBytes = readFileSync(await copyQueryToFile('table.parquet', 'SELECT 7 AS id'))

test.each([
  ['parquet.csv', parquetBytes],
  ['parquet.arrow', parquetBytes],
  ['file.parquet', tableToIPC(table, 'file')],
  ['stream.json', tableToIPC(table, 'stream')],
  ['STREAM.CSV.GZ', gzipSync(tableToIPC(table, 'stream'))],
])('%s is detected by its magic number', async (name, bytes) => {
  expect(await readTable(writeScratchFile(name, bytes))).toMatchObject({ names: ['id'], rows: [['7']] })
})

test.each(['PAR1', 'PARENT', 'ARROW1', 'FEA1', 'ORCHID', 'BZh'])('a CSV header may start with %s', async (name) => {
  expect((await readTable(writeScratchFile('export', `${name},v\n1,2\n`))).names).toEqual([name, 'v'])
})

test('a CSV header may start with a brace if the extension or inputFormat selects CSV', async () => {
  const text = '{a},v\n1,2\n'
  expect((await readTable(writeScratchFile('EXPORT.CSV.GZ', gzipSync(text)))).names).toEqual(['{a}', 'v'])
  expect((await readTable(writeScratchFile('export.json', text), { inputFormat: 'csv' })).names).toEqual(['{a}', 'v'])
})

test.each([
  ['Feather version 1', 'table.feather', 'FEA1\0\0\0\0'],
  ['ORC', 'part-0', 'ORC\x11\0\0'],
  ['Avro', 'part-0', 'Obj\x01\x04'],
  ['bzip2', 'table.csv', 'BZh91AY&SY'],
  ['xz', 'table.csv', '\xfd7zXZ\0'],
])('%s is rejected with the name of its format', async (format, name, header) => {
  const path = writeScratchFile(name, Buffer.from(header, 'latin1'))
  await expect(readTable(path)).rejects.toThrow(`cannot read ${format} files`)
})

test.each([
  ['Parquet', async (id) => readFileSync(await copyQueryToFile('part.parquet', `SELECT ${id} AS id`))],
  ['Arrow', (id) => tableToIPC(tableFromArrays({ id: Int32Array.of(id) }), 'file')],
])('concatenated %s files are rejected', async (format, createBytes) => {
  const [first, second] = [await createBytes(1), await createBytes(2)]
  const concatenatedPath = writeScratchFile('all', Buffer.concat([first, second]))
  await expect(diff(concatenatedPath, writeScratchFile('first', first), { key: 'id' })).rejects.toThrow(
    `several ${format} files`,
  )
})
