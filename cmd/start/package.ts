#!/usr/bin/env node
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Script } from 'node:vm'
import { EXIT_CODES } from '../exit-codes.ts'
// The entry point of the package. It stores code caches beside the program, for each Node version and platform.
import { CLI_FILE, compileEagerly, EAGERLY_CACHED_FILES, parseCodeCache, runCli, serializeCodeCache } from './loader.ts'

/** Set by the build. V8 itself distinguishes one source from another only by its length. */
declare const BUNDLE_DIGEST: string

function getCachePath(file: string): string {
  return join(__dirname, `${file}-${BUNDLE_DIGEST}-${process.version}-${process.platform}-${process.arch}.cache`)
}

function saveCache(file: string, getScript: () => Script): void {
  const tempPath = `${getCachePath(file)}.${process.pid}`
  // In a read-only directory this fails immediately, before the cache is serialized.
  writeFileSync(tempPath, '')
  try {
    writeFileSync(tempPath, serializeCodeCache(getScript()))
    renameSync(tempPath, getCachePath(file))
  } finally {
    rmSync(tempPath, { force: true })
  }
}

/** The cache is only an optimization, so a failure to read or write it does not stop the run. */
function ignoreErrors<Result>(task: () => Result): Result | undefined {
  try {
    return task()
  } catch {
    return undefined
  }
}

const readSource = (file: string): string => readFileSync(join(__dirname, file), 'utf8')
const script = runCli({
  readSource,
  readCache: (file) => ignoreErrors(() => parseCodeCache(readFileSync(getCachePath(file)))),
})
// A run with workers changes a V8 flag, and V8 would reject its cache.
let hasWorkers = false
process.once('worker', () => {
  hasWorkers = true
})
process.on('exit', (code) => {
  // A cache contains only the functions that have run, so one from an error or from --help would be incomplete.
  const hasCompared = code !== EXIT_CODES.error && process.argv.length > 3
  // `cachedDataRejected` is undefined if there was no cache.
  if (!hasCompared || hasWorkers || script.cachedDataRejected === false) return
  ignoreErrors(() => saveCache(CLI_FILE, () => script))
  for (const file of EAGERLY_CACHED_FILES) ignoreErrors(() => saveCache(file, () => compileEagerly(readSource(file))))
})
