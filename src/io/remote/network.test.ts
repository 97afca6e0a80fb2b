import { createServer } from 'node:net'
import { setTimeout } from 'node:timers/promises'
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest'
import { runVennAsync } from '../../../fixtures/cli.ts'
import { AZURE_ACCOUNT } from '../../../fixtures/remote/azure.ts'
import { listenOnLoopback, startFaultProxy } from '../../../fixtures/remote/fault-proxy.ts'
import { CLOUDS, SECRET_PATTERN, startLakehouse } from '../../../fixtures/remote/lakehouse.ts'
import { createCertificate, startForwardProxy } from '../../../fixtures/remote/network.ts'
import { SECRET } from '../../../fixtures/remote/s3.ts'
import { createScratchPath, writeScratchCsv } from '../../../fixtures/scratch.ts'
import { diff } from '../../index.ts'
import { RequestError } from './request-error.ts'

const caFile = createScratchPath('ca.pem')
const [lake, proxy, tls] = await Promise.all([startLakehouse(), startForwardProxy(), createCertificate(caFile)])
const servers = [lake, proxy]
afterAll(() => servers.map((server) => server.close()))
beforeEach(() => {
  lake.reset()
  proxy.targets = []
})

const TABLE = writeScratchCsv('id', '1')
const getHost = ({ endpoint }) => new URL(endpoint).host

async function startTlsProxy({ serverPort }, options = {}) {
  const server = await startFaultProxy(serverPort, { tls: { ...tls, ...options } })
  servers.push(server)
  return server
}

async function runCli(args, env) {
  const run = await runVennAsync(args, { ...lake.env, ...env })
  expect(run.stdout + run.stderr).not.toMatch(SECRET_PATTERN)
  return run
}

/** Returns the arguments that read a file of `cloud` from `endpoint`. */
async function createArguments(cloud, endpoint) {
  const flags = { s3: [endpoint], gcs: [endpoint, '--no-sign-request'], azure: [`${endpoint}/${AZURE_ACCOUNT}`] }[cloud]
  return [await lake[cloud].upload(TABLE, 'a.csv'), TABLE, '-k', 'id', '--endpoint-url', ...flags]
}

describe.each(CLOUDS)('%s over TLS', async (cloud) => {
  const server = await startTlsProxy(lake[cloud])
  const args = await createArguments(cloud, server.endpoint)
  const caVariable = cloud === 's3' ? 'AWS_CA_BUNDLE' : 'NODE_EXTRA_CA_CERTS'

  test(`needs ${caVariable} for a private authority`, async () => {
    const expectedMessage = new RegExp(`a.csv: the server's certificate is not trusted.*\\n.*set ${caVariable}`)
    expect(await runCli(args)).toMatchObject({ status: 2, stderr: expect.stringMatching(expectedMessage) })
    expect(await runCli(args, { [caVariable]: caFile })).toMatchObject({ status: 0, stderr: '' })
  })

  test('goes through HTTPS_PROXY, unless NO_PROXY names the host', async () => {
    const env = { [caVariable]: caFile, HTTPS_PROXY: proxy.url }
    expect(await runCli(args, { ...env, NO_PROXY: 'example.invalid, 127.0.0.1' })).toMatchObject({ status: 0 })
    expect(proxy.targets).toEqual([])
    expect(await runCli(args, env)).toMatchObject({ status: 0, stderr: '' })
    expect(new Set(proxy.targets)).toEqual(new Set([getHost(server)]))
  })

  test('reports a proxy that refuses its password', async () => {
    const { status, stderr } = await runCli(args, { HTTPS_PROXY: proxy.url.replace('SECRET', 'SECRET2') })
    expect([status, stderr]).toEqual([2, expect.stringContaining('the proxy refused the request (status 407')])
  })
})

test('a proxy may be given in lower case and with no scheme, and also serves plain HTTP', async () => {
  const env = { http_proxy: proxy.url.replace('http://', '') }
  expect(await runCli(['log', 'iceberg://prod/s3.orders'], env)).toMatchObject({ status: 0 })
  expect(await runCli(await createArguments('s3', lake.s3.endpoint), env)).toMatchObject({ status: 0 })
  expect(new Set(proxy.targets)).toEqual(new Set([lake.iceberg, lake.s3].map(getHost)))
})

test('the exchange of a web identity also takes the proxy and AWS_CA_BUNDLE', async () => {
  const sts = await startTlsProxy(lake.s3)
  const credentials = `<AccessKeyId>${SECRET}</AccessKeyId><SecretAccessKey>${SECRET}</SecretAccessKey><SessionToken>t</SessionToken>`
  const result = `<AssumeRoleWithWebIdentityResult><Credentials>${credentials}</Credentials></AssumeRoleWithWebIdentityResult>`
  sts.injectFailure = () => ({
    status: 200,
    body: `<AssumeRoleWithWebIdentityResponse>${result}</AssumeRoleWithWebIdentityResponse>`,
  })
  const env = {
    AWS_ACCESS_KEY_ID: undefined,
    AWS_ROLE_ARN: 'arn:aws:iam::1:role/reader',
    AWS_WEB_IDENTITY_TOKEN_FILE: writeScratchCsv('identity-SECRET'),
    AWS_ENDPOINT_URL_STS: sts.endpoint,
    AWS_CA_BUNDLE: caFile,
    HTTPS_PROXY: proxy.url,
  }
  expect(await runCli(await createArguments('s3', lake.s3.endpoint), env)).toMatchObject({ status: 0, stderr: '' })
  expect(proxy.targets).toEqual([getHost(sts)])
})

test('a domain in NO_PROXY covers its subdomains', async () => {
  const args = await createArguments('s3', lake.s3.endpoint.replace('127.0.0.1', 's3.corp.invalid'))
  await runCli(args, { HTTP_PROXY: proxy.url, NO_PROXY: 'p.invalid' })
  expect(proxy.targets).not.toEqual([])
  proxy.targets = []
  // The run then fails, since it may contact no host but loopback.
  expect(await runCli(args, { HTTP_PROXY: proxy.url, NO_PROXY: 'corp.invalid' })).toMatchObject({ status: 2 })
  expect(proxy.targets).toEqual([])
})

test.each([
  [{ HTTPS_PROXY: 'socks5://user:SECRET@127.0.0.1:9' }, 'HTTPS_PROXY is not the address of an HTTP proxy'],
  [{ AWS_CA_BUNDLE: 'missing.pem' }, 'missing.pem: no such file'],
])('the setting %j is an error', async (env, message) => {
  expect(await runCli(await createArguments('s3', lake.s3.endpoint), env)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  })
})

test('https to a port that speaks http is reported as that', async () => {
  const { stderr } = await runCli(await createArguments('s3', lake.s3.endpoint.replace('http', 'https')))
  expect(stderr).toContain('the TLS connection failed')
})

test('a catalog has its own authority and client certificate', async () => {
  const { endpoint } = await startTlsProxy(lake.iceberg, { requestCert: true, ca: tls.cert })
  const args = ['log', 'iceberg://prod/s3.orders']
  const env = { PYICEBERG_CATALOG__PROD__URI: `${endpoint}/catalog`, HTTPS_PROXY: proxy.url }
  expect((await runCli(args, env)).stderr).toContain("set the catalog's ssl.cabundle")
  const sslEnv = {
    PYICEBERG_CATALOG__PROD__SSL__CABUNDLE: caFile,
    PYICEBERG_CATALOG__PROD__SSL__CLIENT__CERT: writeScratchCsv(tls.cert, tls.key),
  }
  expect(await runCli(args, { ...env, ...sslEnv })).toMatchObject({ status: 0 })
})

describe('a refused connection', async () => {
  const url = await lake.gcs.upload(TABLE, 'a.csv')
  const findFreePort = async () => {
    const server = createServer()
    return listenOnLoopback(server).finally(() => server.close())
  }

  test('is retried until the server is up', async () => {
    const port = await findFreePort()
    const result = diff(url, TABLE, { key: 'id', endpointUrl: `http://127.0.0.1:${port}`, noSignRequest: true })
    await setTimeout(400)
    servers.push(await startFaultProxy(lake.gcs.serverPort, { port }))
    expect(await result).toMatchObject({ equal: true })
  })

  test('is an error that names the input if it never is', async () => {
    await expect(diff(url, TABLE)).rejects.toThrow(`${url}: the request failed 6 times (ECONNREFUSED)`)
  })
})

test('Retry-After is seconds or a date', () => {
  vi.setSystemTime('2027-01-08T12:00:00Z')
  const delays = ['7', 'Fri, 08 Jan 2027 12:00:30 GMT', 'soon', undefined].map(
    (header) => new RequestError(503, undefined, header).retryAfterMs,
  )
  vi.useRealTimers()
  expect(delays).toEqual([7000, 30_000, 0, 0])
})
