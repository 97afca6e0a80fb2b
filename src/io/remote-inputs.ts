// Gives each side of a run its storage, by the side's options or by what a catalog says of its table.
import { createUsageError } from '../api/errors.ts'
import { formatFlagName } from '../api/flags.ts'
import type { StoreOptions } from '../api/options.ts'
import { SIDES, type Side, type Sides } from '../api/sides.ts'
import type { CatalogTable, NamespaceListing } from './catalog/catalog.ts'
import { createTableAccess } from './catalog/store-access.ts'
import { type CatalogLocation, parseCatalogUrl } from './catalog/url.ts'
import type { Connections } from './connections.ts'
import type { RemoteFileCache } from './remote/file-cache.ts'
import { Storage } from './remote/storage.ts'
import { createSideAccess } from './remote/store-pool.ts'
import { type Cloud, getCloud, isCatalogUrl } from './remote/url.ts'

export type TwoSidedStoreOptions = StoreOptions & Partial<Sides<StoreOptions>>

export interface OpenCatalogTable {
  readonly state: CatalogTable['state']
  readonly storage: Storage
  readonly notices: readonly string[]
}

/** Returns the cloud that the side's endpoint and credentials file are for, if its input has one. */
export function getInputCloud(input: unknown): Cloud | undefined {
  return typeof input === 'string' ? (isCatalogUrl(input) ? 's3' : getCloud(input)) : undefined
}

/** Throws if an option for both sides would send one cloud's credentials to the other's server. */
export function validateSharedOptions(options: TwoSidedStoreOptions, inputs: Partial<Sides<unknown>>): void {
  for (const name of ['endpointUrl', 'credentialsFile'] as const) {
    const clouds = SIDES.flatMap((side) => (options[side]?.[name] ? [] : (getInputCloud(inputs[side]) ?? [])))
    if (options[name] !== undefined && new Set(clouds).size > 1)
      throw createUsageError(
        `${formatFlagName(name)} cannot hold for both sides, since they are in different clouds`,
        `give ${formatFlagName(name, 'left')} or ${formatFlagName(name, 'right')}`,
      )
  }
}

export class RemoteInputs {
  private readonly storages = new Map<string, Storage>()
  private readonly catalogTables = new Map<string, Promise<OpenCatalogTable>>()

  constructor(
    private readonly remoteCache: RemoteFileCache,
    private readonly connections: Connections,
    private readonly options: TwoSidedStoreOptions,
  ) {}

  /** Two sides with equal options share one storage. */
  getStorage(input: string, side?: Side): Storage {
    const [options, cloud = 's3'] = [this.getSideOptions(side), getInputCloud(input)]
    return this.storages.getOrInsertComputed(
      cloud + JSON.stringify(options),
      () => new Storage(this.remoteCache, createSideAccess(options, cloud, this.connections.storePool)),
    )
  }

  /** Loads a table once, so that a commit during the run cannot move the references of one side. */
  openCatalogTable(location: CatalogLocation, side?: Side): Promise<OpenCatalogTable> {
    const { remoteCache, connections } = this
    const options = this.getSideOptions(side)
    return this.catalogTables.getOrInsertComputed(location.url + JSON.stringify(options), async () => {
      const table = await (await connections.getCatalog(location, options)).loadTable(location)
      const access = createTableAccess(location.url, table, options, connections.storePool)
      const notices = table.firstGrant.isRefused
        ? ['the catalog refused to vend credentials, so the files are read with your own']
        : []
      return { notices, state: table.state, storage: new Storage(remoteCache, access) }
    })
  }

  async listNamespace(url: string, side: Side): Promise<NamespaceListing> {
    const location = parseCatalogUrl(url, 'namespace')
    return (await this.connections.getCatalog(location, this.getSideOptions(side))).listNamespace(location)
  }

  private getSideOptions(side?: Side): StoreOptions {
    const getValue = <Name extends keyof StoreOptions>(name: Name): StoreOptions[Name] =>
      (side && this.options[side]?.[name]) ?? this.options[name]
    return {
      endpointUrl: getValue('endpointUrl'),
      profile: getValue('profile'),
      credentialsFile: getValue('credentialsFile'),
      noSignRequest: getValue('noSignRequest'),
      requesterPays: getValue('requesterPays'),
    } satisfies Record<keyof StoreOptions, unknown>
  }
}
