// Finds the endpoint and the credential of an Azure storage account. A key or a SAS goes only to its own account, and a
// token only to Microsoft's hosts or to an endpoint that the user gave, since a table's metadata can name any host.
import type { TokenCredential } from '@azure/identity'
import type { AnonymousCredential, StorageSharedKeyCredential } from '@azure/storage-blob'
import { createInputError, createUsageError } from '../../../api/errors.ts'
import { readTextFile } from '../../file.ts'
import type { StoreSettings } from '../object-store.ts'

export type AzureSdk = typeof import('@azure/storage-blob')

const AZURE_HOST =
  /^([a-z\d-]+(?:\.z\d+)?)\.(?:dfs|blob)\.(core\.(?:windows\.net|chinacloudapi\.cn|usgovcloudapi\.net)|storage\.azure\.net|fabric\.microsoft\.com)$/i

export interface AzureAccount {
  /** Empty if only a custom endpoint identifies the account. */
  readonly name: string
  /** The Blob endpoint, with any SAS as its query. */
  readonly url: string
  readonly credential?: StorageSharedKeyCredential | AnonymousCredential | TokenCredential
}

type ConfiguredAccount = Pick<StoreSettings, 'sasToken' | 'accountKey' | 'endpointUrl'> & Omit<AzureAccount, 'url'>

/** Uses Microsoft's default chain. `location` is for the error message. */
export async function createEntraCredential(location: string): Promise<TokenCredential> {
  const { DefaultAzureCredential } = await import('@azure/identity')
  let credential: TokenCredential | undefined
  return {
    async getToken(scopes, options) {
      try {
        credential ??= new DefaultAzureCredential()
        return await credential.getToken(scopes, options)
      } catch {
        const fix =
          'run az login, set AZURE_STORAGE_ACCOUNT with AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, or give --no-sign-request for a public container'
        throw createInputError({ file: location, cause: 'there are no valid Azure credentials', fix })
      }
    },
  }
}

function parseConnectionString(sdk: AzureSdk, text: string, sourceName: string): ConfiguredAccount {
  try {
    const { url, accountName, credential } = sdk.BlobServiceClient.fromConnectionString(text.trim())
    const [endpointUrl, sasToken] = url.split('?')
    return { name: /AccountName=([^;\s]+)/.exec(text)?.[1] ?? accountName, endpointUrl, sasToken, credential }
  } catch {
    throw createUsageError(`${sourceName} is not an Azure connection string`, 'copy it again from the storage account')
  }
}

/** Returns the accounts that `settings` or the environment configure, in order of precedence. */
function listConfiguredAccounts(
  sdk: AzureSdk,
  { credentialsFile, connectionString }: StoreSettings,
): ConfiguredAccount[] {
  if (credentialsFile)
    return [parseConnectionString(sdk, readTextFile(credentialsFile, '--credentials-file'), credentialsFile)]
  if (connectionString) return [parseConnectionString(sdk, connectionString, 'adls.connection-string')]
  const getVariable = (...names: string[]): string | undefined =>
    names.map((name) => process.env[`AZURE_STORAGE_${name}`]).find(Boolean)
  const [name, text] = [getVariable('ACCOUNT', 'ACCOUNT_NAME'), getVariable('CONNECTION_STRING')]
  const secrets = { accountKey: getVariable('KEY', 'ACCOUNT_KEY'), sasToken: getVariable('SAS_TOKEN') }
  if (!name && !text && (secrets.accountKey || secrets.sasToken))
    throw createUsageError('an Azure key or SAS is set, but not its account', 'set AZURE_STORAGE_ACCOUNT')
  return [
    ...(text ? [parseConnectionString(sdk, text, 'AZURE_STORAGE_CONNECTION_STRING')] : []),
    ...(name ? [{ name, ...secrets }] : []),
  ]
}

function getDefaultEndpoint(location: string, host: string): string {
  if (AZURE_HOST.test(host)) return `https://${host.replace(AZURE_HOST, '$1.blob.$2')}`
  throw createInputError({
    file: location,
    cause: 'the host is not one of Azure Storage, so it is sent no request',
    fix: 'write it like account.dfs.core.windows.net, or give the endpoint with --endpoint-url',
  })
}

/** `host` is the part of `location` after the `@`, if it has one. */
export async function resolveAccount(
  sdk: AzureSdk,
  settings: StoreSettings,
  location: string,
  host?: string,
): Promise<AzureAccount> {
  const hostAccountName = host?.split('.')[0].toLowerCase()
  const configured = listConfiguredAccounts(sdk, settings).find(({ name }) => name === (hostAccountName ?? name))
  const name = hostAccountName ?? configured?.name ?? (settings.endpointUrl && '')
  if (name === undefined) {
    const fix = 'write abfss://container@account.dfs.core.windows.net/path, or set AZURE_STORAGE_ACCOUNT'
    throw createInputError({ file: location, cause: 'the address names no storage account', fix })
  }
  if (settings.credentialsFile && !configured)
    throw createUsageError(`${settings.credentialsFile} is not for the account ${name}`, 'give each side its own file')
  const url =
    settings.endpointUrl ??
    configured?.endpointUrl ??
    getDefaultEndpoint(location, host?.includes('.') ? host : `${name}.blob.core.windows.net`)
  const { noSignRequest, bearerToken } = settings
  if (noSignRequest) return { name, url }
  const secrets: Partial<ConfiguredAccount> =
    settings.sasToken || settings.accountKey || bearerToken ? settings : (configured ?? {})
  if (secrets.sasToken) return { name, url: `${url}?${secrets.sasToken.replace(/^\?/, '')}` }
  if (secrets.accountKey) return { name, url, credential: new sdk.StorageSharedKeyCredential(name, secrets.accountKey) }
  if (secrets.credential) return { name, url, credential: secrets.credential }
  if (!/^https:/i.test(url)) {
    const fix = 'use an https endpoint, or give a key, a SAS or --no-sign-request'
    throw createInputError({ file: location, cause: 'an Azure token is not sent over http', fix })
  }
  const credential = bearerToken
    ? { getToken: async () => ({ token: bearerToken, expiresOnTimestamp: Number.MAX_SAFE_INTEGER }) }
    : await createEntraCredential(location)
  return { name, url, credential }
}
