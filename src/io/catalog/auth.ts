// Authenticates the requests to a catalog. Only the user's properties count, so that a server cannot choose where a
// secret is sent.
import type { OutgoingHttpHeaders } from 'node:http'
import { createUsageError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import type { StoreOptions } from '../../api/options.ts'
import { formatBasicAuthorization, type Network, type QueryParameters, type TlsFiles } from '../remote/network.ts'
import { loadAwsConfig, rejectMissingCredentials } from '../remote/stores/aws.ts'
import { createEntraCredential } from '../remote/stores/azure-account.ts'
import { createGoogleTokenProvider } from '../remote/stores/gcs.ts'
import type { Properties } from './catalog.ts'
import { type BearerToken, requestToken } from './oauth.ts'
import { Renewable } from './renewable.ts'
import { isEnabled, requireHttpUrl } from './settings.ts'
import { parseAccessKey } from './store-access.ts'

const DEFAULT_SIGNING_NAME = 'execute-api'
const DEFAULT_ENTRA_SCOPE = 'https://storage.azure.com/.default'

/** Calls `send` with the headers that authenticate a GET of `url`, and again if it has had to renew them. */
export type Authenticator = <Result>(
  url: URL,
  send: (headers: OutgoingHttpHeaders) => Promise<Result>,
) => Promise<Result>

export interface AuthContext {
  readonly network: Network
  readonly catalogName: string
  /** The catalog's URL, for messages. */
  readonly location: string
  readonly properties: Properties
  /** Its profile signs for a catalog that names none. */
  readonly storeOptions: StoreOptions
  readonly tls: TlsFiles
  readonly signal?: AbortSignal
}

export function isSigV4Enabled(properties: Properties): boolean {
  return isEnabled(properties['rest.sigv4-enabled']) || properties['auth.type'] === 'sigv4'
}

export function createBearerAuthenticator(getToken: () => string | Promise<string>): Authenticator {
  return async (_, send) => send({ authorization: `Bearer ${await getToken()}` })
}

async function createSigV4Authenticator(context: AuthContext): Promise<Authenticator> {
  const { network, location, properties, storeOptions } = context
  const settings = {
    profile: properties['client.profile-name'] ?? storeOptions.profile,
    credentialsFile: storeOptions.credentialsFile,
    accessKey: parseAccessKey(properties, 'client'),
    region:
      properties['rest.signing-region'] ??
      properties['client.region'] ??
      /\.([a-z]+-[a-z-]+-\d+)\.amazonaws\./.exec(properties.uri ?? '')?.[1],
  }
  const [{ resolved, region }, { SignatureV4 }] = await Promise.all([
    loadAwsConfig(network, settings),
    import('@smithy/signature-v4'),
  ])
  const service = properties['rest.signing-name'] ?? DEFAULT_SIGNING_NAME
  const signer = new SignatureV4({ credentials: resolved.credentials, sha256: resolved.sha256, region, service })
  return async ({ protocol, host, hostname, pathname: path, searchParams }, send) => {
    const request = {
      method: 'GET',
      protocol,
      hostname,
      path,
      query: Object.fromEntries(searchParams),
      headers: { host },
    }
    const { headers } = await signer.sign(request).catch((error) => {
      rejectMissingCredentials(error, location, settings)
      throw error
    })
    return send(headers)
  }
}

function createOAuthAuthenticator(
  { network, location, catalogName, properties, tls, signal }: AuthContext,
  urlKey: string,
  form: QueryParameters,
  headers: OutgoingHttpHeaders = {},
): Authenticator {
  const url = new URL(requireHttpUrl(catalogName, urlKey, properties[urlKey]))
  const tokens = new Renewable<BearerToken>(() => requestToken(network, location, { url, headers, tls, signal }, form))
  return (_, send) => tokens.withValue(({ token }) => send({ authorization: `Bearer ${token}` }))
}

/** Uses `credential`, which is `id:secret` or a secret alone, or else `token`. */
function createDefaultAuthenticator(context: AuthContext, headers: OutgoingHttpHeaders): Authenticator | undefined {
  const { credential, token, scope, audience, resource } = context.properties
  if (!credential) return token ? createBearerAuthenticator(() => token.trim()) : undefined
  const [, clientId, clientSecret] = /^(?:([^:]*):)?(.*)$/s.exec(credential.trim()) as string[]
  const form = { client_id: clientId, client_secret: clientSecret, scope, audience, resource }
  return createOAuthAuthenticator(context, 'oauth2-server-uri', form, headers)
}

/** Returns undefined if the catalog has no credentials. `tokenHeaders` go with a request for a token. */
export async function createAuthenticator(
  context: AuthContext,
  tokenHeaders: OutgoingHttpHeaders,
): Promise<Authenticator | undefined> {
  const { catalogName, location, properties } = context
  if (isSigV4Enabled(properties)) return createSigV4Authenticator(context)
  const type = properties['auth.type'] ?? 'legacyoauth2'
  const getProperty = (name: string): string | undefined => properties[`auth.${type}.${name}`]
  const getBasicHeaders = (userKey: string, passwordKey: string): OutgoingHttpHeaders => ({
    authorization: formatBasicAuthorization(`${getProperty(userKey) ?? ''}:${getProperty(passwordKey) ?? ''}`),
  })
  switch (type) {
    case 'noop':
      return undefined
    case 'legacyoauth2':
      return createDefaultAuthenticator(context, tokenHeaders)
    case 'basic':
      return (_, send) => send(getBasicHeaders('username', 'password'))
    case 'oauth2':
      return createOAuthAuthenticator(
        context,
        'auth.oauth2.token-url',
        { scope: getProperty('scope') },
        getBasicHeaders('client-id', 'client-secret'),
      )
    case 'google': {
      const getToken = await createGoogleTokenProvider(getProperty('credentials-path'))
      return createBearerAuthenticator(() => getToken(location))
    }
    case 'entra': {
      const credential = await createEntraCredential(location)
      const scopes = (getProperty('scopes') ?? DEFAULT_ENTRA_SCOPE).split(' ')
      return createBearerAuthenticator(async () => (await credential.getToken(scopes))?.token ?? '')
    }
    default:
      throw createUsageError(
        `the catalog ${quoteString(catalogName)} has the auth type ${quoteString(type)}, which venn does not have`,
        'use basic, oauth2, sigv4, google or entra, or give a token',
      )
  }
}
