// Normalizes the notations of a coordinate reference system (CRS) to one identifier, so that CRSs compare as strings.
import {
  isJsonObject,
  type JsonObject,
  type MetadataLookup,
  parseMetadataJson,
  startsWithJsonObject,
} from './metadata-json.ts'

export const DEFAULT_CRS = 'OGC:CRS84'
const UNKNOWN_CRS = 'unknown'

/** Every format stores longitude first regardless of the CRS, and EPSG:4326 differs from CRS84 only in axis order. */
const ALIASES = new Map([
  ['EPSG:4326', DEFAULT_CRS],
  ['EPSG:0', UNKNOWN_CRS],
])

export const AUTHORITY_CODE = /^(\w+):([\w.]+)$/

/** Each pattern captures an authority and a code. */
const IDENTIFIER_PATTERNS = [
  AUTHORITY_CODE,
  /^urn:ogc:def:crs:(\w+):[\d.]*:([\w.]+)$/i,
  /^https?:\/\/www\.opengis\.net\/def\/crs\/(\w+)\/[\d.]+\/([\w.]+)$/i,
  // In WKT, the identifier of the whole CRS is the last child of the outermost node.
  /,\s*(?:ID|AUTHORITY)\["(\w+)",\s*"?([\w.]+)"?(?:,[^[\]]*)?\]\s*\]$/i,
]

/** PROJJSON members that do not affect coordinates. */
const DESCRIPTIVE_KEYS = new Set(['$schema', 'area', 'bbox', 'remarks', 'scope', 'usages'])

/** An SRID is an EPSG code, as in PostGIS. */
function formatIdentifier(authority: unknown, code: unknown): string {
  const identifier = `${authority}:${code}`.toUpperCase().replace(/^SRID:/, 'EPSG:')
  return ALIASES.get(identifier) ?? identifier
}

function canonicalizeMember(_key: string, value: unknown): unknown {
  if (!isJsonObject(value)) return typeof value === 'bigint' ? String(value) : value
  const keys = Object.keys(value).filter((key) => !DESCRIPTIVE_KEYS.has(key))
  return Object.fromEntries(keys.sort().map((key) => [key, value[key]]))
}

/** Identifies a CRS without an authority code by a digest of its `definition`. */
function hashDefinition(definition: unknown): string {
  const digest = process.getBuiltinModule('node:crypto').hash('sha256', JSON.stringify(definition, canonicalizeMember))
  return `custom ${digest.slice(0, 16)}`
}

function normalizeProjJson(crs: JsonObject): string {
  const ids = [crs.id, crs.ids].flat().filter(isJsonObject)
  const id = ids.find(({ authority }) => authority === 'EPSG') ?? ids[0]
  return id ? formatIdentifier(id.authority, id.code) : hashDefinition(crs)
}

/**
 * `crs` is PROJJSON (parsed or not), WKT, an identifier, or null if it is unknown. `getProperty` resolves the key of
 * `projjson:<key>`. If the key is absent, the reference itself is the identifier.
 */
export function normalizeCrs(crs: unknown, getProperty?: MetadataLookup): string {
  if (isJsonObject(crs)) return normalizeProjJson(crs)
  const text = String(crs ?? '').trim()
  if (text === '') return UNKNOWN_CRS
  if (startsWithJsonObject(text)) return normalizeProjJson(parseMetadataJson('crs', text))
  const key = /^projjson:(.*)$/i.exec(text)?.[1]
  if (key !== undefined) {
    const definition = getProperty?.(key)
    return definition ? normalizeCrs(definition) : text
  }
  if (/^\d+$/.test(text)) return formatIdentifier('SRID', text)
  for (const pattern of IDENTIFIER_PATTERNS) {
    const match = pattern.exec(text)
    if (match) return formatIdentifier(match[1], match[2])
  }
  return hashDefinition(text.replace(/("[^"]*")|\s+/g, '$1'))
}
