import { once } from 'node:events'
import { createServer } from 'node:http'
import { gzipSync } from 'node:zlib'
import { afterAll, expect, test } from 'vitest'
import { writeScratchFile } from '../../../../fixtures/scratch.ts'
import { diff } from '../../../index.ts'

const CSV = Buffer.from(`id\n${Array.from({ length: 30_000 }, (_, id) => `${id}\n`).join('')}`)
const localPath = writeScratchFile('table.csv', CSV)
const servers = []
afterAll(() => servers.map((server) => server.close().closeAllConnections()))

/** The third argument of `handleRequest` is the 0-based index of the request. */
async function startServer(handleRequest) {
  let requestCount = 0
  const server = createServer((request, response) => handleRequest(request, response, requestCount++))
  servers.push(server)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return `http://127.0.0.1:${server.address().port}/table.csv`
}

function sendRange({ headers }, response, { maxBytes = CSV.length, totalSize = CSV.length, ...extraHeaders } = {}) {
  if (!headers.range) return response.end(CSV)
  const [start, requestedLastOffset] = headers.range.match(/\d+/g).map(Number)
  const lastOffset = Math.min(requestedLastOffset, start + maxBytes - 1, CSV.length - 1)
  response
    .writeHead(206, { 'content-range': `bytes ${start}-${lastOffset}/${totalSize}`, ...extraHeaders })
    .end(CSV.subarray(start, lastOffset + 1))
}

const createGzipHandler = (bytes) => (_, response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(bytes)

test.each([
  [
    'truncates its first chunked response at the end of a line',
    (request, response, requestIndex) =>
      requestIndex > 0
        ? response.end(CSV)
        : response.writeHead(200, { connection: 'close' }).write('id\n0\n', () => request.socket.end()),
  ],
  ['encodes in gzip', createGzipHandler(gzipSync(CSV))],
  ['sends a shorter range than requested', (request, response) => sendRange(request, response, { maxBytes: 9000 })],
  ['omits the size', (request, response) => sendRange(request, response, { totalSize: '*' })],
  [
    'ignores Range after the first request',
    (request, response, requestIndex) =>
      requestIndex ? response.write(CSV, () => response.end()) : sendRange(request, response),
  ],
  [
    'has mirrors that differ only in Last-Modified',
    (request, response, requestIndex) =>
      sendRange(request, response, { etag: '"a"', 'last-modified': new Date(requestIndex * 1000).toUTCString() }),
  ],
])('the whole file is downloaded from a server that %s', async (_, handleRequest) => {
  expect(await diff(await startServer(handleRequest), localPath, { key: 'id' })).toMatchObject({
    equal: true,
    unchanged: 30_000,
  })
})

test.each([
  ['truncated gzip', createGzipHandler(gzipSync(CSV).subarray(0, 30_000)), 'truncated or corrupt'],
  [
    'gzip that fails its checksum',
    createGzipHandler(gzipSync(CSV).fill(0, gzipSync(CSV).length - 8)),
    'truncated or corrupt',
  ],
  [
    'a redirect to itself',
    (request, response) => response.writeHead(302, { location: request.url }).end(),
    'too many redirects',
  ],
  [
    'a changed Last-Modified and no ETag',
    (request, response, requestIndex) =>
      sendRange(request, response, { 'last-modified': new Date(requestIndex * 1000).toUTCString() }),
    'changed while it was being read',
  ],
])('%s is an error', async (_, handleRequest, message) => {
  await expect(diff(await startServer(handleRequest), localPath, { key: 'id' })).rejects.toThrow(message)
})

test('a password is sent, but not forwarded to another origin', async () => {
  const receivedCredentials = new Set()
  const withCredentialLog = (name, handleRequest) => (request, response) => {
    receivedCredentials.add(`${name} ${atob(request.headers.authorization?.slice('Basic '.length) ?? '')}`)
    handleRequest(request, response)
  }
  const location = await startServer(withCredentialLog('second', sendRange))
  const firstUrl = await startServer(
    withCredentialLog('first', (_, response) => response.writeHead(307, { location }).end()),
  )
  expect(await diff(firstUrl.replace('//', '//me:100%@'), localPath, { key: 'id' })).toMatchObject({ equal: true })
  expect([...receivedCredentials]).toEqual(['first me:100%', 'second '])
})
