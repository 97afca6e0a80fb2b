// The model that Iceberg REST and Unity Catalog share. A catalog says where a table is and which commit is current, and
// may vend credentials for its files.

import type { Renewable } from './renewable.ts'
import type { CatalogLocation } from './url.ts'

/** Settings under Iceberg's names, such as `s3.endpoint`. */
export type Properties = Readonly<Partial<Record<string, string>>>

/** What one reply of a catalog says about access to a table's files. */
export interface StorageGrant {
  readonly config?: Properties | null
  /** The entry with the longest `prefix` of a location takes precedence over `config`. */
  readonly credentials: readonly { readonly prefix: string; readonly config?: Properties | null }[]
  /** The earliest expiry, or infinity if no credential states one. */
  readonly expiresAtMs?: number
  /** Whether the catalog rejected the request for credentials. */
  readonly isRefused?: boolean
}

/** The properties that hold for every table, in ascending order of precedence. Only `user` is not from the server. */
export interface CatalogProperties {
  readonly defaults?: Properties
  readonly user: Properties
  readonly overrides?: Properties
}

export interface IcebergTableState {
  readonly format: 'iceberg'
  /** The JSON of a metadata file, with each number as a string. */
  readonly metadata: object
  readonly metadataLocation?: string | null
}

/** The commits of a catalog-managed Delta table, of which the newest may not be in `_delta_log` yet. */
export interface RatifiedCommits {
  readonly latestVersion: number
  readonly stagedCommits: readonly { version: number; fileName: string; size: number; timestampMs: number }[]
}

export interface DeltaTableState {
  readonly format: 'delta'
  readonly location: string
  /** Absent if the log alone defines the table. */
  readonly ratified?: RatifiedCommits
}

export interface CatalogTable {
  readonly state: IcebergTableState | DeltaTableState
  readonly properties: CatalogProperties
  readonly firstGrant: StorageGrant
  readonly grants: Renewable<StorageGrant>
}

export interface NamespaceListing {
  readonly tableNames: readonly string[]
  /** Nested namespaces, views and tables of other formats. */
  readonly otherNames: readonly string[]
}

export interface Catalog {
  loadTable(table: CatalogLocation): Promise<CatalogTable>
  listNamespace(namespace: CatalogLocation): Promise<NamespaceListing>
}
