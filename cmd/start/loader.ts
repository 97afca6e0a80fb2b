// Runs the CLI's bundle with V8's code cache.
// Compilation takes half of a small diff's time, and V8's code cache can be passed only to a `vm.Script`.
import { Script } from 'node:vm'
import { crc32 } from 'node:zlib'
import type { WorkerScript } from '#worker-script'

export const CLI_FILE = 'cli.cjs'
export const WORKER_FILE = 'worker.cjs'
/** The bundles that a small diff does not run, and whose caches therefore have every function. */
export const EAGERLY_CACHED_FILES = [WORKER_FILE, 'avro.cjs']
/** The CLI's bundle imports this, and the loader provides it. */
export const WORKER_SCRIPT_MODULE = '#worker-script'

/** Reads a bundle by its file name. */
export interface BundleReader {
  readSource(file: string): string
  /** V8 ignores a cache that was created under other V8 flags. */
  readCache(file: string): Uint8Array | undefined
}

export function wrapModule(source: string): string {
  return `(function(require,module,exports){${source}\n})`
}

/** Returns the CLI's script, once its top level has run. */
export function runCli({ readSource, readCache }: BundleReader): Script {
  const readScript = (file: string): WorkerScript => ({
    source: wrapModule(readSource(file)),
    cachedData: file === CLI_FILE || EAGERLY_CACHED_FILES.includes(file) ? readCache(file) : undefined,
  })
  const evaluateScript = (file: string): { script: Script; exports: unknown } => {
    const { source, cachedData } = readScript(file)
    const [script, module] = [new Script(source, { filename: file, cachedData }), { exports: {} }]
    script.runInThisContext()(requireModule, module, module.exports)
    return { script, exports: module.exports }
  }
  const modules = new Map<string, unknown>()
  const getWorkerScript = (): unknown => modules.getOrInsertComputed(WORKER_FILE, readScript)
  const requireModule = (name: string): unknown => {
    if (name === WORKER_SCRIPT_MODULE) return getWorkerScript
    if (!name.startsWith('./')) return require(name)
    return modules.getOrInsertComputed(name, () => evaluateScript(name.slice(2)).exports)
  }
  return evaluateScript(CLI_FILE).script
}

export function compileEagerly(source: string): Script {
  const { setFlagsFromString } = process.getBuiltinModule('node:v8')
  setFlagsFromString('--no-lazy')
  const script = new Script(wrapModule(source))
  // A cache records the flags that hold when it is serialized.
  setFlagsFromString('--lazy')
  return script
}

const CHECKSUM_BYTES = 4

/** V8 does not validate a code cache, and would run a corrupt one. So the cache gets a trailing CRC-32. */
export function serializeCodeCache(script: Script): Buffer {
  const cache = script.createCachedData()
  return Buffer.concat([cache, Buffer.from(Uint32Array.of(crc32(cache)).buffer)])
}

/** Returns the code cache in `bytes`, or undefined if the checksum does not match. */
export function parseCodeCache(bytes: Buffer): Buffer | undefined {
  const cache = bytes.subarray(0, -CHECKSUM_BYTES)
  return cache.length > 0 && crc32(cache) === bytes.readUInt32LE(cache.length) ? cache : undefined
}
