// Reads which columns are geometries or geographies from GeoParquet's and GeoArrow's metadata.
import { DEFAULT_CRS, normalizeCrs } from './crs.ts'
import {
  isJsonObject,
  type JsonObject,
  type MetadataLookup,
  parseMetadataJson,
  startsWithJsonObject,
} from './metadata-json.ts'
import { type ColumnType, isNested, PLANAR_EDGES, type SpatialType } from './schema.ts'

export const EXTENSION_NAME_KEY = 'ARROW:extension:name'
const EXTENSION_METADATA_KEY = 'ARROW:extension:metadata'

/** Creates the type that Parquet and Iceberg declare with the optional parameters `crs` and `algorithm`. */
export function createSpatialType(
  { isGeography, crs, algorithm }: { isGeography: boolean; crs?: string; algorithm?: string },
  getProperty: MetadataLookup,
): SpatialType {
  return {
    crs: normalizeCrs(crs || DEFAULT_CRS, getProperty),
    edges: isGeography ? (algorithm || 'spherical').toLowerCase() : PLANAR_EDGES,
  }
}

/** `epoch` is the year at which coordinates in a dynamic CRS are valid. */
function parseColumnMetadata({ crs, edges, epoch }: JsonObject): SpatialType {
  return {
    crs: normalizeCrs(crs) + (typeof epoch === 'number' ? `@${epoch}` : ''),
    edges: typeof edges === 'string' ? edges.toLowerCase() : PLANAR_EDGES,
  }
}

/** Returns the types of the top-level columns in the `geo` key. An absent `crs` is the default, and null is unknown. */
export function parseGeoParquet(getMetadata: MetadataLookup): ReadonlyMap<string, SpatialType> {
  const text = getMetadata('geo') ?? ''
  const { columns } = startsWithJsonObject(text) ? parseMetadataJson('geo', text) : { columns: undefined }
  const types = new Map<string, SpatialType>()
  for (const [name, column] of Object.entries(isJsonObject(columns) ? columns : {}))
    if (isJsonObject(column)) types.set(name, parseColumnMetadata({ crs: DEFAULT_CRS, ...column }))
  return types
}

/** Returns the type of an Arrow field with a GeoArrow extension. Unlike in GeoParquet, an absent `crs` is unknown. */
export function parseGeoArrow(getFieldMetadata: MetadataLookup): SpatialType | undefined {
  // `ogc.wkb` is GDAL's name for `geoarrow.wkb`.
  if (!/^(geoarrow\.|ogc\.wkb$)/.test(getFieldMetadata(EXTENSION_NAME_KEY) ?? '')) return undefined
  return parseColumnMetadata(
    parseMetadataJson(EXTENSION_METADATA_KEY, getFieldMetadata(EXTENSION_METADATA_KEY) || '{}'),
  )
}

/** Returns `type` with `spatial`, provided that it can hold geometries: as WKB, WKT or nested coordinates. */
export function withSpatialType<Type extends ColumnType>(type: Type, spatial?: SpatialType): Type {
  return spatial && (type.kind === 'string' || isNested(type)) ? { ...type, spatial } : type
}
