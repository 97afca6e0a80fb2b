// Lists the tables of a directory: local, in a cloud or at a git revision. Each file or subdirectory in it is one table.
// A catalog's namespace counts as a directory too.

import { createInputError } from '../../api/errors.ts'
import type { Side } from '../../api/sides.ts'
import { COMPRESSION_SUFFIX, isFormatExtension } from '../../formats/registry.ts'
import type { GitInput } from '../../io/git/input.ts'
import type { InputManager } from '../../io/input-manager.ts'
import { createPathNotices, isNonDataName } from '../../io/markers.ts'
import { isCatalogUrl, isCloudUrl, redactUrl } from '../../io/remote/url.ts'
import { createLocalDirectoryReader, type DirectoryEntry, isLocalDirectory } from '../../io/walk.ts'

/** A name that starts with `_` may be a table, such as `_migrations`, so only the known markers are left out. */
const HIDDEN_NAME = /^\.|^_temporary$|\._COPYING_$/
const DOCUMENT_NAME =
  /^(README|LICEN[CS]E|Makefile)(\.txt)?$|\.(md|rst|html?|pdf|png|jpe?g|svg|ya?ml|toml|sql|py|sh|ipynb|xml|snap)$/i
const LAKE_METADATA_DIRECTORY = /^(_delta_log|\.hoodie)$/
/** Spark and Hadoop put the codec before the extension. */
const CODEC_INFIX = /\.(snappy|gz|gzip|zstd|lz4|brotli)(?=\.\w+$)/i

export interface TableEntry {
  /** The name of the file or subdirectory. */
  readonly entryName: string
  readonly tableName: string
}

export interface TableDirectory {
  readonly entries: readonly TableEntry[]
  readonly notices: readonly string[]
}

/** A subdirectory such as `sales.orders` keeps its name, unless that ends like a data file's. */
function getTableName({ name, isDirectory }: DirectoryEntry): string {
  const baseName = name
    .replace(COMPRESSION_SUFFIX, '')
    .replace(CODEC_INFIX, '')
    .replace(/(\.[ct]sv)\.zip$/i, '$1')
  return baseName.replace(/(?<=.)\.(\w+)$/, (suffix, extension) =>
    isDirectory && !isFormatExtension(extension) ? suffix : '',
  )
}

/** Returns the entries that the relative `paths` start with. */
function getFirstSegments(paths: readonly string[]): DirectoryEntry[] {
  const entries = paths.map((path) => ({ name: path.split('/')[0], isDirectory: path.includes('/') }))
  return [...new Map(entries.map((entry) => [entry.name, entry])).values()]
}

async function listEntries(
  inputs: InputManager,
  directory: string | GitInput,
  side: Side,
): Promise<readonly DirectoryEntry[] | undefined> {
  if (typeof directory !== 'string')
    return directory.listPaths(inputs.signal).then((paths) => paths && getFirstSegments(paths))
  if (!isCloudUrl(directory))
    return isLocalDirectory(directory) ? createLocalDirectoryReader(`${directory}/`)('') : undefined
  const storage = inputs.remote.getStorage(directory, side)
  const { objects, directoryPaths } = await storage.listPrefix(directory.replace(/\/?$/, '/'), false)
  const paths = [...objects.map(({ path }) => path), ...directoryPaths]
  return paths.length > 0 ? getFirstSegments(paths) : undefined
}

async function listNamespace(inputs: InputManager, url: string, side: Side): Promise<TableDirectory> {
  const { tableNames, otherNames } = await inputs.remote.listNamespace(url, side)
  return {
    entries: [...new Set(tableNames)].map((name) => ({ entryName: name, tableName: name })),
    notices: createPathNotices(
      redactUrl(url),
      'left out as a namespace, a view or another format',
      otherNames.toSorted(),
    ),
  }
}

export async function listTableDirectory(
  inputs: InputManager,
  directory: string | GitInput,
  side: Side,
): Promise<TableDirectory> {
  if (typeof directory === 'string' && isCatalogUrl(directory)) return listNamespace(inputs, directory, side)
  const file = typeof directory === 'string' ? redactUrl(directory) : directory.name
  const entries = await listEntries(inputs, directory, side)
  if (!entries) {
    const fix = 'name the directory that holds the tables; in a config file, a path for each table has {table} in it'
    throw createInputError({ file, cause: 'there is no such directory', fix })
  }
  if (entries.some(({ name }) => LAKE_METADATA_DIRECTORY.test(name)))
    throw createInputError({
      file,
      cause: 'this is one lake table',
      fix: 'name the directory above it, or leave "tables" out',
    })
  const candidates = entries.filter(({ name }) => !isNonDataName(name) && !name.startsWith('.git'))
  const { tables = [], others = [] } = Object.groupBy(candidates, ({ name, isDirectory }) =>
    HIDDEN_NAME.test(name) || (!isDirectory && DOCUMENT_NAME.test(name)) ? 'others' : 'tables',
  )
  return {
    entries: tables.map((entry) => ({ entryName: entry.name, tableName: getTableName(entry) })),
    notices: createPathNotices(file, 'left out as not a table', others.map(({ name }) => name).sort()),
  }
}
