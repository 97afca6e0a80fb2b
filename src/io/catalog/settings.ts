// Finds the properties of a catalog by its name: in the options, or where PyIceberg and Databricks' tools keep them.
import { existsSync } from 'node:fs'
import { homedir } from 'node:os'
import { join } from 'node:path'
import { createUsageError, VennError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import type { CatalogSettings } from '../../api/options.ts'
import { readTextFile } from '../file.ts'
import { addDefaultScheme, isHttpUrl } from '../remote/url.ts'
import type { Properties } from './catalog.ts'
import type { CatalogLocation } from './url.ts'

const PYICEBERG_FILE_NAME = '.pyiceberg.yaml'
const PYICEBERG_VARIABLE = /^PYICEBERG_CATALOG__(.+?)__(.+)$/i

export type CatalogSettingsByName = Readonly<Record<string, CatalogSettings>>

/** Variables cannot have `-`, so `_` stands for it. */
function foldVariableName(name: string): string {
  return name.toLowerCase().replaceAll('__', '.').replaceAll('_', '-')
}

/** Joins nested keys with dots, in lower case. The keys below `auth` are spelled with `_` or `-`. */
function flattenSettings(settings: unknown, key = ''): [string, string][] {
  if (settings === null || settings === undefined || settings === '') return []
  if (typeof settings !== 'object' || Array.isArray(settings))
    return [[key.startsWith('auth.') ? foldVariableName(key) : key, [settings].flat().join(' ')]]
  return Object.entries(settings).flatMap(([name, value]) =>
    flattenSettings(value, key ? `${key}.${name.toLowerCase()}` : name.toLowerCase()),
  )
}

/** As in PyIceberg, only the first file that has any content counts. */
async function readPyIcebergFile(): Promise<CatalogSettingsByName> {
  const directories = [process.env.PYICEBERG_HOME || [], homedir(), '.'].flat()
  for (const file of directories.map((directory) => join(directory, PYICEBERG_FILE_NAME)).filter(existsSync)) {
    const yaml = await import('yaml')
    const text = readTextFile(file)
    try {
      const content = yaml.parse(text, { schema: 'failsafe', logLevel: 'error' })
      if (content && typeof content === 'object') return content.catalog || {}
    } catch (error) {
      // The parser's message quotes the line, which may hold a secret.
      const line = (error as InstanceType<typeof yaml.YAMLError>).linePos?.[0].line
      const fix = 'correct it, and put quotes around a value that has special characters'
      throw new VennError({
        code: 'usage',
        file,
        place: line ? `line ${line}` : undefined,
        cause: 'this is not valid YAML',
        fix,
      })
    }
  }
  return {}
}

function listPyIcebergVariables(): { catalogName: string; key: string; value?: string }[] {
  return Object.entries(process.env).flatMap(([name, value]) => {
    const [, catalogName, key] = PYICEBERG_VARIABLE.exec(name)?.map(foldVariableName) ?? []
    return key && value ? { catalogName, key, value } : []
  })
}

function getDatabricksProperties(): Properties | undefined {
  const { DATABRICKS_HOST: host, DATABRICKS_TOKEN: token } = process.env
  const { DATABRICKS_CLIENT_ID: clientId, DATABRICKS_CLIENT_SECRET: clientSecret } = process.env
  if (!host) return undefined
  const credential = clientId && clientSecret ? `${clientId}:${clientSecret}` : undefined
  // An address that is copied from a browser ends in the workspace's id.
  return { uri: addDefaultScheme(host, 'https').replace(/[?#].*/s, ''), token: token || undefined, credential }
}

function findProperties(catalogs: CatalogSettingsByName, catalogName: string): Properties | undefined {
  const entry = Object.entries(catalogs).find(([name]) => name.toLowerCase() === catalogName.toLowerCase())
  return entry && Object.fromEntries(flattenSettings(entry[1]))
}

function createUnknownCatalogError(
  { protocol, catalogName }: CatalogLocation,
  knownNames: readonly string[],
): VennError {
  const variableName = `PYICEBERG_CATALOG__${catalogName.toUpperCase().replaceAll('-', '_')}__URI`
  const fix =
    protocol === 'unity'
      ? 'set DATABRICKS_HOST and DATABRICKS_TOKEN and use the name default, or add it under catalogs in a config file'
      : `add it to ~/${PYICEBERG_FILE_NAME} or under catalogs in a config file, or set ${variableName}`
  const knownText = knownNames.length > 0 ? `, only ${[...new Set(knownNames)].map(quoteString).join(', ')}` : ''
  return createUsageError(`there is no catalog named ${quoteString(catalogName)}${knownText}`, fix)
}

/** An entry of `catalogs` takes nothing from PyIceberg's of that name, whose token may be for another server. */
async function lookUpProperties(location: CatalogLocation, catalogs: CatalogSettingsByName): Promise<Properties> {
  const { protocol, catalogName } = location
  const isDatabricks = protocol === 'unity' && catalogName === 'default'
  const ownProperties = findProperties(catalogs, catalogName) ?? (isDatabricks ? getDatabricksProperties() : undefined)
  if (ownProperties) return ownProperties
  const [fileCatalogs, variables] = [await readPyIcebergFile(), listPyIcebergVariables()]
  const fileProperties = findProperties(fileCatalogs, catalogName)
  const ownVariables = variables.filter((variable) => variable.catalogName === foldVariableName(catalogName))
  if (fileProperties || ownVariables.length > 0)
    return { ...fileProperties, ...Object.fromEntries(ownVariables.map(({ key, value }) => [key, value])) }
  const knownNames = [catalogs, fileCatalogs]
    .flatMap(Object.keys)
    .concat(variables.map((variable) => variable.catalogName))
  throw createUnknownCatalogError(location, knownNames)
}

/** Throws unless the property `key` of the catalog is an HTTP address with no secret in it. */
export function requireHttpUrl(catalogName: string, key: string, url = ''): string {
  if (isHttpUrl(url) && URL.canParse(url) && !/^\w+:\/\/[^/]*@|[?#]/.test(url)) return url
  throw createUsageError(
    `the catalog ${quoteString(catalogName)} needs ${key} to be an address such as https://host/path`,
    'leave out any password or query; credentials have their own settings',
  )
}

export async function loadCatalogProperties(
  location: CatalogLocation,
  catalogs: CatalogSettingsByName,
): Promise<Properties & { readonly uri: string }> {
  const properties = await lookUpProperties(location, catalogs)
  const { type = 'rest', uri } = properties
  if (!/^(rest|unity)$/i.test(type))
    throw createUsageError(
      `the catalog ${quoteString(location.catalogName)} has the type ${quoteString(type)}, and venn reads only REST catalogs`,
      /^glue$/i.test(type)
        ? 'add a catalog with uri https://glue.REGION.amazonaws.com/iceberg, rest.sigv4-enabled and rest.signing-name glue'
        : "name the table's metadata file instead",
    )
  return { ...properties, uri: requireHttpUrl(location.catalogName, 'uri', uri) }
}

export function isEnabled(property?: string): boolean {
  return /^(true|yes|on|1)$/i.test(property ?? '')
}
