// Connects to each store once. A store's SDK is loaded only when a location names it.
import type { StoreOptions } from '../../api/options.ts'
import type { Network } from './network.ts'
import type { ObjectStore, StoreAccess, StoreSettings } from './object-store.ts'
import { AzureStore } from './stores/azure.ts'
import { GcsStore } from './stores/gcs.ts'
import { HttpStore } from './stores/http.ts'
import { S3Store } from './stores/s3.ts'
import { type Cloud, getCloud, parseCloudUrl } from './url.ts'

/** Joins the settings that decide which object a URL names. A profile or a file may hold an endpoint. */
export function getStoreId({ endpointUrl, profile, credentialsFile, connectionString }: StoreSettings): string {
  return [endpointUrl, profile, credentialsFile, connectionString, ''].join('\0')
}

export class StorePool {
  private readonly stores = new Map<string, Promise<ObjectStore>>()
  private readonly azureAccountNamesByUrl = new Map<string, string>()

  constructor(readonly network: Network) {}

  async getStore(location: string, settings: StoreSettings): Promise<ObjectStore> {
    const cloud = getCloud(location)
    if (!cloud) return new HttpStore(this.network)
    // A malformed URL is rejected before any credentials are looked for.
    parseCloudUrl(location)
    return this.stores.getOrInsertComputed(cloud + JSON.stringify(settings), () =>
      ({ s3: S3Store, gcs: GcsStore, azure: AzureStore })[cloud].connect(
        this.network,
        settings,
        this.azureAccountNamesByUrl,
      ),
    )
  }
}

/** Returns the `options` that apply to `location`. Their endpoint and their credentials file are for `cloud` alone. */
function selectStoreOptions(options: StoreOptions, cloud: Cloud, location: string): StoreOptions {
  return getCloud(location) === cloud ? options : { ...options, endpointUrl: undefined, credentialsFile: undefined }
}

export function createSideAccess(options: StoreOptions, cloud: Cloud, pool: StorePool): StoreAccess {
  return {
    getStoreId: (location) => getStoreId(selectStoreOptions(options, cloud, location)),
    withStore: async (location, request) =>
      request(await pool.getStore(location, selectStoreOptions(options, cloud, location))),
  }
}
