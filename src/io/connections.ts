// The connections, credentials and catalogs of a run. All tables of `venn tables` share them.
import type { StoreOptions } from '../api/options.ts'
import type { Catalog } from './catalog/catalog.ts'
import { IcebergRestCatalog } from './catalog/iceberg-rest.ts'
import { type CatalogSettingsByName, loadCatalogProperties } from './catalog/settings.ts'
import { UnityCatalog } from './catalog/unity.ts'
import type { CatalogLocation } from './catalog/url.ts'
import { Network } from './remote/network.ts'
import { RequestScheduler } from './remote/request-scheduler.ts'
import { StorePool } from './remote/store-pool.ts'

export class Connections implements AsyncDisposable {
  readonly storePool = new StorePool(new Network())
  /** Catalogs have their own, since a store's request may wait for a catalog to renew its credentials. */
  readonly catalogScheduler = new RequestScheduler()
  private readonly catalogs = new Map<string, Promise<Catalog>>()

  /** `loadCatalogSettings` returns the catalogs that the options define. */
  constructor(private readonly loadCatalogSettings: () => Promise<CatalogSettingsByName> = async () => ({})) {}

  /** The profile of `storeOptions` signs the requests to a catalog of AWS. */
  getCatalog(location: CatalogLocation, { profile, credentialsFile }: StoreOptions): Promise<Catalog> {
    const { protocol, catalogName } = location
    return this.catalogs.getOrInsertComputed(
      JSON.stringify([protocol, catalogName, profile, credentialsFile]),
      async () => {
        const properties = await loadCatalogProperties(location, await this.loadCatalogSettings())
        const context = {
          network: this.storePool.network,
          scheduler: this.catalogScheduler,
          storeOptions: { profile, credentialsFile },
        }
        return (protocol === 'unity' ? UnityCatalog : IcebergRestCatalog).connect(context, location, properties)
      },
    )
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.catalogScheduler.abortAll()
    await this.storePool.network.close()
  }
}
