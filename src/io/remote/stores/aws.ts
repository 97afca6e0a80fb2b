// The AWS credentials and region, for S3 and for a catalog that takes SigV4.
import type { S3Client, S3ClientConfig } from '@aws-sdk/client-s3'
import { createInputError, createUsageError } from '../../../api/errors.ts'
import { quoteString } from '../../../api/format.ts'
import { readTextFile } from '../../file.ts'
import { IDLE_TIMEOUT_MS, type Network } from '../network.ts'
import type { StoreSettings } from '../object-store.ts'

/** Any region's error response names the bucket's region. */
const DEFAULT_REGION = 'us-east-1'
/** The credential chain would print a warning if the environment has keys beside a profile. */
const SILENT_LOGGER = { debug() {}, info() {}, warn() {}, error() {} }

export interface AwsConfig {
  /** The SDK's own resolution of the environment and the profile. */
  readonly resolved: S3Client['config']
  readonly region: string
  /** From the profile or the environment. */
  readonly endpointUrl?: string
}

export function getAwsCaFile(): string | undefined {
  return process.env.AWS_CA_BUNDLE || undefined
}

/** The SDK takes endpoints from `AWS_PROFILE` even if it is given another profile, and skips a profile that is missing. */
async function loadProfileEndpoint(profile: string, filepath?: string): Promise<string | undefined> {
  const { loadSharedConfigFiles } = await import('@smithy/core/config')
  const { configFile, credentialsFile } = await loadSharedConfigFiles({ filepath })
  if (!configFile[profile] && !credentialsFile[profile])
    throw createUsageError(
      `there is no AWS profile ${quoteString(profile)}`,
      filepath ? `check its name, and ${filepath}` : 'check its name with aws configure list-profiles',
    )
  const { services, endpoint_url: sharedUrl } = { ...configFile[profile], ...credentialsFile[profile] }
  const { AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL } = process.env
  return (
    configFile[`services.${services}`]?.['s3.endpoint_url'] ||
    sharedUrl ||
    AWS_ENDPOINT_URL_S3 ||
    AWS_ENDPOINT_URL ||
    undefined
  )
}

export async function loadAwsConfig(network: Network, settings: StoreSettings): Promise<AwsConfig> {
  const { accessKey, noSignRequest, credentialsFile } = settings
  // Without a profile, the keys of the environment would take precedence over the file.
  const profile = settings.profile ?? (credentialsFile && (process.env.AWS_PROFILE || 'default'))
  if (credentialsFile) readTextFile(credentialsFile, '--credentials-file')
  const profileEndpoint = profile && (await loadProfileEndpoint(profile, credentialsFile))
  const { S3Client } = await import('@aws-sdk/client-s3')
  const agents = await network.getAgents({ caFile: getAwsCaFile() })
  const requestHandler = { ...agents, connectionTimeout: IDLE_TIMEOUT_MS, socketTimeout: IDLE_TIMEOUT_MS }
  const fallbackRegion = process.env.AWS_DEFAULT_REGION || DEFAULT_REGION
  // With no region, the SDK would ask the instance metadata service, which only its own chain has reason to do.
  const region = settings.region ?? (accessKey || noSignRequest ? process.env.AWS_REGION || fallbackRegion : undefined)
  // The credential chain takes `filepath`, and reaches STS and SSO through `clientConfig`.
  const chainConfig = {
    profile,
    filepath: credentialsFile,
    clientConfig: { requestHandler },
    logger: SILENT_LOGGER,
  } as S3ClientConfig
  const { config } = new S3Client({
    ...chainConfig,
    credentials: accessKey && { ...accessKey },
    region,
    requestHandler,
  })
  const endpointUrl = settings.profile ? profileEndpoint : await config.serviceConfiguredEndpoint?.()
  return { resolved: config, endpointUrl, region: await config.region().catch(() => fallbackRegion) }
}

/** Throws if `error` is a failure of the credential chain. */
export function rejectMissingCredentials(error: unknown, location: string, { profile }: StoreSettings): void {
  if (!/^(Credentials|Token)ProviderError$/.test((error as Error).name)) return
  throw createInputError({
    file: location,
    cause: `there are no valid AWS credentials${profile ? ` in the profile ${quoteString(profile)}` : ''}`,
    fix: 'set AWS_PROFILE or the AWS_ACCESS_KEY_ID pair, or give --no-sign-request for a public bucket',
  })
}
