import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { writeScratchFile } from '../../../fixtures/scratch.ts'
import { diff, diffSchemas } from '../../index.ts'

const PAGE = '<!DOCTYPE html>\n<html>\n<body>Sign in</body>\n</html>\n'

test.each([
  ['a doctype', 'a.csv', PAGE],
  ['no doctype', 'a.tsv', '<HTML lang="en">\t<head></head></HTML>'],
  ['a byte order mark and white space', 'a', `\ufeff${' \r\n'.repeat(1000)}${PAGE}`],
  ['comments', 'a.csv', `<!-- a,b\n${'-'.repeat(5000)} -->\n<!--[if IE]>x<![endif]-->${PAGE}`],
  ['no html element', 'a.csv', '<head><title>Moved</title></head>\n<body>here</body>'],
  ['an XML declaration', 'a.csv', '<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>'],
  ['the extension of Parquet', 'a.parquet', PAGE],
  ['the extension of NDJSON', 'a.json', PAGE],
  ['gzip', 'a.csv.gz', gzipSync(PAGE)],
  ['--input-format', 'a.csv', PAGE, { inputFormat: 'csv' }],
  ['--encoding', 'a.csv', Buffer.from(`\ufeff${PAGE}`, 'utf16le'), { encoding: 'utf-16le' }],
])('a page with %s is not a table', async (_, name, content, options = {}) => {
  const file = writeScratchFile(name, content)
  await expect(diff(file, file, options)).rejects.toThrow(/HTML or XML page/)
  await expect(diffSchemas(file, file, options)).rejects.toThrow(/HTML or XML page/)
})

test.each([
  '<5,over\n1,2\n',
  '<TICKER>,<DATE>\nA,20260101\n',
  '<title>\t<author>\na\tb\n',
  '<html>,n\n<html></html>,1\n',
  '<div>a</div>,n\nb,1\n',
  '<!-- a -->,n\nb,1\n',
  '<title>\nHamlet\n',
  'page\n<html></html>\n',
])('%j is a table', async (content) => {
  const file = writeScratchFile('table.csv', content)
  expect(await diff(file, file)).toMatchObject({ unchanged: 1 })
})
