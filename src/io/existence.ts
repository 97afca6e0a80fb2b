// Tells an input that does not exist from one that cannot be read. If in doubt it exists, and reading it gives the
// error.

import { lstatSync } from 'node:fs'
import type { Side } from '../api/sides.ts'
import { CatalogError } from './catalog/client.ts'
import { parseCatalogUrl } from './catalog/url.ts'
import { NoDataFilesError } from './directory/data-files.ts'
import { parseGlob } from './glob.ts'
import type { Input } from './input.ts'
import type { InputManager } from './input-manager.ts'
import { isStandardInput } from './pipe.ts'
import { catchNotFound, ObjectNotFoundError } from './remote/request-error.ts'
import type { Storage } from './remote/storage.ts'
import { hasScheme, isCatalogUrl, isCloudUrl, isRemoteUrl } from './remote/url.ts'

function isMissingPath(path: string): boolean {
  try {
    return !hasScheme(path) && !isStandardInput(path) && !lstatSync(path, { throwIfNoEntry: false })
  } catch {
    return false
  }
}

async function isMissingUrl(storage: Storage, url: string): Promise<boolean> {
  if (!url.endsWith('/')) {
    const object = await storage.openFile(url).catch(catchNotFound)
    if (!(object instanceof ObjectNotFoundError) || object.isAccessDenied) return false
  }
  if (!isCloudUrl(url)) return !url.endsWith('/')
  return (await storage.listObjects(url.replace(/\/?$/, '/'), true, 1)).length === 0
}

async function isMissingCatalogTable(inputs: InputManager, url: string, side: Side): Promise<boolean> {
  const location = parseCatalogUrl(url, 'table')
  return inputs.remote.openCatalogTable(location, side).then(
    () => false,
    // The error of a missing catalog or warehouse does not name the table.
    (error) => error instanceof CatalogError && error.refusal.status === 404 && error.file === location.url,
  )
}

export async function isMissingInput(inputs: InputManager, input: Input, side: Side): Promise<boolean> {
  if (typeof input !== 'string') return (await input.isMissing?.(inputs.signal)) ?? false
  if (isCatalogUrl(input)) return isMissingCatalogTable(inputs, input, side)
  const storage = inputs.remote.getStorage(input, side)
  // The text after a `#` may be part of the name, or a reference to a snapshot.
  for (const location of new Set([input, input.replace(/#[^#]*$/, '')])) {
    const isMissing = isRemoteUrl(location) ? await isMissingUrl(storage, location) : isMissingPath(location)
    if (!isMissing) return false
  }
  if (!parseGlob(input) || (isRemoteUrl(input) && !isCloudUrl(input))) return true
  return inputs.listInputs([input], [side]).then(
    () => false,
    (error) => error instanceof NoDataFilesError,
  )
}
