// The bytes of a baseline: what they reveal, and that every released format still opens.
import { createCipheriv, hkdfSync } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { afterEach, describe, expect, test, vi } from 'vitest'
import xxhash from 'xxhash-wasm'
import { copyQueryToFile } from '../../../fixtures/duckdb.ts'
import { createScratchPath, writeScratchCsv, writeScratchFile } from '../../../fixtures/scratch.ts'
import { diffBaseline, snapshot } from '../../index.ts'

const { h64Raw } = await xxhash()
const PUBLIC_KEY = 'venn baseline v2'

const toWord = (value) => BigInt.asUintN(64, value)
const xorShift = (value, bits) => value ^ (value >> bits)
const mixWord = (value) =>
  xorShift(toWord(xorShift(toWord(xorShift(toWord(value), 30n) * 0xbf58476d1ce4e5b9n), 27n) * 0x94d049bb133111ebn), 31n)
const hashInteger = (name, value) => mixWord(BigInt(value) ^ h64Raw(Buffer.from(name), 0n))

function applyOneWayFunction(key, domain, word) {
  const block = new Uint8Array(BigUint64Array.of(word, domain).buffer)
  return createCipheriv('aes-128-ecb', key, null).update(block).readBigUInt64LE() ^ toWord(word)
}

async function saveBaseline(input, options) {
  const output = createScratchPath('baseline.snap')
  await snapshot(input, { key: 'id', ...options, output })
  return output
}

function parseBaseline(path) {
  const bytes = readFileSync(path)
  const recordsStart = 40 + bytes.readUInt32LE(12)
  const words = [...new BigUint64Array(Uint8Array.from(bytes.subarray(recordsStart)).buffer)]
  return { bytes, recordsStart, words, header: JSON.parse(bytes.toString('utf8', 40, recordsStart)) }
}

afterEach(() => vi.unstubAllEnvs())

test.each([
  ['with no mask', {}, PUBLIC_KEY],
  ['with a mask', { mask: 'v', maskKey: 'secret' }, new Uint8Array(hkdfSync('sha256', 'secret', '', PUBLIC_KEY, 16))],
])('the file matches the documented format, %s', async (_, options, key) => {
  const ids = Array.from({ length: 5000 }, (_, id) => id)
  const input = writeScratchCsv('id,v', ...ids.map((id) => `${id},${id * id}`))
  const { bytes, recordsStart, words, header } = parseBaseline(await saveBaseline(input, options))
  const cells = ids.map((id) => [hashInteger('id', id), hashInteger('v', id * id)])
  const records = cells
    .map(([id, v]) => [applyOneWayFunction(key, 0n, id), applyOneWayFunction(key, 1n, id + v)])
    .sort(([a], [b]) => (a < b ? -1 : 1))
  expect([bytes.readUInt32LE(8), words]).toEqual([2, records.flat()])
  expect(bytes.readBigUInt64LE(16)).toBe(h64Raw(bytes.subarray(24, recordsStart), 1n))
  expect(bytes.readBigUInt64LE(32)).toBe(
    toWord(
      records.reduce((sum, [first, second], index) => sum + mixWord(mixWord(first + BigInt(index + 1)) + second), 0n),
    ),
  )
  const digest = cells.reduce((sum, [id, v]) => sum + (mixWord(id) | 1n) * v, 0n)
  expect(BigInt(`0x${header.columns[1].digest}`)).toBe(applyOneWayFunction(key, 2n, digest))
})

test.each([{}, { onDup: 'match' }, { onDup: 'warn' }, { key: [], keyless: true }])(
  'no word of the file is a hash that could be inverted, with %j',
  async (options) => {
    const [id, card] = [hashInteger('id', 7), hashInteger('card', '4111111111111111')]
    const { words, header } = parseBaseline(
      await saveBaseline(writeScratchCsv('id,card', '7,4111111111111111'), options),
    )
    const stored = [...words, toWord(words[1] - words[0]), BigInt(`0x${header.columns[1].digest}`)]
    const invertible = [id, card, id + card, (mixWord(id) | 1n) * card].map(toWord)
    expect(stored.filter((word) => invertible.includes(word))).toEqual([])
  },
)

describe('a baseline that is saved with a mask', () => {
  const [before, after] = ['111', '222'].map((ssn) => writeScratchCsv('id,ssn', `1,secret-${ssn}`))

  test('needs a key to be saved, and the same key to be opened', async () => {
    vi.stubEnv('VENN_MASK_KEY', '')
    await expect(saveBaseline(before, { mask: 'ssn' })).rejects.toThrow(/VENN_MASK_KEY is not set/)
    const baseline = await saveBaseline(before, { mask: 'ssn', maskKey: 'one' })
    await expect(diffBaseline(baseline, before)).rejects.toThrow(/VENN_MASK_KEY is not set/)
    await expect(diffBaseline(baseline, before, { maskKey: 'two' })).rejects.toThrow(/VENN_MASK_KEY is not its key/)
    vi.stubEnv('VENN_MASK_KEY', 'one')
    expect(await diffBaseline(baseline, before)).toMatchObject({ verdict: 'identical' })
  })

  test('masks values in results and in errors', async () => {
    vi.stubEnv('VENN_MASK_KEY', 'one')
    const baseline = await saveBaseline(before, { mask: 'ssn' })
    expect((await diffBaseline(baseline, after)).changed_examples).toEqual([
      { key: { id: '1' }, values: { ssn: expect.stringMatching(/^masked:/) } },
    ])
    const error = await diffBaseline(baseline, writeScratchCsv('secret,secret', '1,2')).catch((error) => error)
    expect([error.code, `${error.message} ${error.fix}`]).toEqual(['input', expect.not.stringContaining('secret')])
  })
})

describe.each([1, 2])('baselines of format %i', (version) => {
  const rowsSql = readFileSync('fixtures/baseline/every-type.sql', 'utf8')
  const normalizationOptions = {
    trim: true,
    ignoreCase: true,
    emptyAsNull: true,
    floatPrecision: 2,
    timestampPrecision: 'ms',
  }

  describe.each([
    ['typed', 'parquet', {}],
    ['loosened', 'parquet', normalizationOptions],
    ['delimited', 'csv', {}],
    ['json', 'ndjson', {}],
  ])('%s', (name, format, options) => {
    const baseline = `fixtures/baseline/v${version}-${name}.snap`
    const writeInput = (replacement = 'id AS id') =>
      copyQueryToFile(
        `every-type.${format}`,
        `SELECT * ${format === 'parquet' ? '' : 'EXCLUDE (zoned)'} REPLACE (${replacement}) FROM (${rowsSql}\n)`,
        format === 'ndjson' ? 'FORMAT json' : undefined,
      )

    test('still match their rows', async () => {
      const { equal, unchanged, notices } = await diffBaseline(baseline, await writeInput(), options)
      const expectedNotices = version === 1 ? [expect.stringContaining('save it again')] : []
      expect([equal, unchanged, notices]).toEqual([true, 3, expectedNotices])
    })

    // Digests are compared only once a row has changed, and then those of the other columns must still match.
    test('still name the one column that changed', async () => {
      const result = await diffBaseline(baseline, await writeInput('(tiny + 1)::TINYINT AS tiny'), options)
      expect(result).toMatchObject({ changed: 2, unchanged: 1, changed_columns: ['tiny'] })
      expect(result.schema.notes.some((note) => note.includes('format 1'))).toBe(version === 1)
    })
  })

  test('pass decimal commas only if they are known to have held no number like 1.250', async () => {
    const select = `SELECT * EXCLUDE (zoned) REPLACE (replace(price::VARCHAR, '.', ',') AS price) FROM (${rowsSql}\n)`
    const diffPromise = diffBaseline(
      `fixtures/baseline/v${version}-delimited.snap`,
      await copyQueryToFile('commas.csv', select),
    )
    expect(await diffPromise.then(({ verdict }) => verdict, String)).toMatch(
      version === 1 ? /cannot confirm/ : /^identical$/,
    )
  })

  test('are not read as the other format', async () => {
    const relabelled = readFileSync(`fixtures/baseline/v${version}-typed.snap`).with(8, 3 - version)
    await expect(diffBaseline(writeScratchFile('b.snap', relabelled), writeScratchCsv('id', '1'))).rejects.toThrow(
      /damaged/,
    )
  })
})
