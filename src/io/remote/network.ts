// The connections of every store and catalog, with the proxy and the certificate authorities that apply to them.
// Does not use `fetch`, which accepts a truncated body as complete if it is chunked or gzip-encoded.
import type { Agent, IncomingMessage, OutgoingHttpHeaders } from 'node:http'
import { createUsageError } from '../../api/errors.ts'
import { readTextFile } from '../file.ts'
import { RequestError } from './request-error.ts'
import { addDefaultScheme, isHttpUrl } from './url.ts'

/** A request that receives no bytes for this long is retried. */
export const IDLE_TIMEOUT_MS = 30_000

/** Paths of PEM files. `caFile` adds to the authorities that Node trusts. */
export interface TlsFiles {
  readonly caFile?: string
  readonly certFile?: string
  readonly keyFile?: string
}

export interface HttpRequest {
  readonly url: URL
  readonly headers: OutgoingHttpHeaders
  /** Makes the request a POST. */
  readonly body?: string
  readonly tls?: TlsFiles
  readonly signal?: AbortSignal
}

export type QueryParameters = Record<string, string | undefined>

interface Agents {
  readonly httpAgent: Agent
  readonly httpsAgent: Agent
}

/** Like curl, and unlike Node, takes a proxy with no scheme, and lets a domain in `NO_PROXY` cover its subdomains. */
function getProxyEnvironment(): NodeJS.ProcessEnv {
  const getVariable = (name: string): string => process.env[name.toLowerCase()] || process.env[name] || ''
  const proxies = ['HTTP_PROXY', 'HTTPS_PROXY'].map((name) => {
    const url = addDefaultScheme(getVariable(name), 'http')
    if (url === '' || (isHttpUrl(url) && URL.canParse(url) && !/%(?![\da-f]{2})/i.test(url))) return [name, url]
    const fix = 'write it like http://user:password@proxy:3128, with any special character percent-encoded'
    throw createUsageError(`${name} is not the address of an HTTP proxy`, fix)
  })
  const exemptions = getVariable('NO_PROXY').replace(/(?<=^|[,\s])[a-z][^,\s]*/gi, '$&,.$&')
  return { ...Object.fromEntries(proxies), NO_PROXY: exemptions }
}

async function createAgents({ caFile, certFile, keyFile = certFile }: TlsFiles): Promise<Agents> {
  const [http, https, tls] = await Promise.all([import('node:http'), import('node:https'), import('node:tls')])
  const ca = caFile && readTextFile(caFile)
  const [cert, key] = [certFile, keyFile].map((path) => path && readTextFile(path, 'ssl.client'))
  // With `ca` in place of a context, each connection would parse every certificate again.
  const secureContext =
    ca || cert ? tls.createSecureContext({ ca: ca && [...tls.getCACertificates(), ca], cert, key }) : undefined
  const options = { keepAlive: true, timeout: IDLE_TIMEOUT_MS, proxyEnv: getProxyEnvironment() }
  return { httpAgent: new http.Agent(options), httpsAgent: new https.Agent({ ...options, secureContext }) }
}

export class Network {
  private readonly agentsByTlsFiles = new Map<string, Promise<Agents>>()

  getAgents(tls: TlsFiles = {}): Promise<Agents> {
    return this.agentsByTlsFiles.getOrInsertComputed(JSON.stringify(tls), () => createAgents(tls))
  }

  /** Follows no redirect, and decodes no body. */
  async sendRequest({ url, headers, body, tls, signal }: HttpRequest): Promise<IncomingMessage> {
    const isSecure = url.protocol !== 'http:'
    const { request } = isSecure ? await import('node:https') : await import('node:http')
    const options = {
      method: body === undefined ? 'GET' : 'POST',
      headers: { 'user-agent': 'venn', ...headers },
      agent: (await this.getAgents(tls))[isSecure ? 'httpsAgent' : 'httpAgent'],
      timeout: IDLE_TIMEOUT_MS,
      signal,
    }
    return new Promise((resolve, reject) => {
      const outgoing = request(url, options, resolve).on('error', reject)
      outgoing.on('timeout', () => outgoing.destroy(new RequestError(undefined, 'ETIMEDOUT'))).end(body)
    })
  }

  async close(): Promise<void> {
    for (const agents of await Promise.allSettled(this.agentsByTlsFiles.values()))
      if (agents.status === 'fulfilled') for (const agent of Object.values(agents.value)) agent.destroy()
  }
}

/** Rejects if the body is truncated. */
export async function readBodyText(response: IncomingMessage): Promise<string> {
  return Buffer.concat(await response.toArray()).toString()
}

/** Discards `response`, and returns it as an error. */
export function toResponseError(response: IncomingMessage, code?: string): RequestError {
  response.destroy()
  return new RequestError(response.statusCode, code, response.headers['retry-after'])
}

/** Omits undefined `parameters`. `URLSearchParams` would write a space as `+`, which SigV4 does not allow. */
export function formatQuery(parameters: QueryParameters): string {
  return Object.entries(parameters)
    .flatMap(([name, value]) => (value === undefined ? [] : `${name}=${encodeURIComponent(value)}`))
    .join('&')
}

export function buildUrl(baseUrl: string, path: string, parameters: QueryParameters = {}): URL {
  return Object.assign(new URL(baseUrl.replace(/\/+$/, '') + path), { search: formatQuery(parameters) })
}

export function formatBasicAuthorization(userInfo: string): string {
  return `Basic ${Buffer.from(userInfo).toString('base64')}`
}
