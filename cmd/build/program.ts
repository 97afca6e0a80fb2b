// Builds `dist`. The kernel and the worker come first, since the library embeds them.
import { isAscii } from 'node:buffer'
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { copyFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { CLI_FILE, EAGERLY_CACHED_FILES, WORKER_FILE, WORKER_SCRIPT_MODULE, wrapModule } from '../start/loader.ts'
import {
  buildBundle,
  bundledFiles,
  LAZY_LIBRARY_FILES,
  lazyLibrariesPlugin,
  stubUnusedModulesPlugin,
} from './bundle.ts'
import { compileKernel } from './kernel.ts'
import { collectLicences } from './licences.ts'
import { CONFIG_SCHEMA_PATH } from './paths.ts'

/** An ES module has no `require`, and the CommonJS libraries bundled into it need one. */
const REQUIRE_SHIM = "import{createRequire as requireFrom}from'node:module';const require=requireFrom(import.meta.url);"
/** AssemblyScript's standard library, parts of which are compiled into the kernel. */
const KERNEL_LIBRARY = 'node_modules/assemblyscript/std'
const SAMPLE_DIFF_ARGS = ['fixtures/orders-before.parquet', 'fixtures/orders-after.csv', '--key', 'order_id']

/** Exports `value` from a function, so that the code cache contains it only if a small diff needs it. */
function writeValueModule(path: string, value: unknown): void {
  writeFileSync(path, `export default () => (${JSON.stringify(value)})\n`)
}

rmSync('dist', { recursive: true, force: true })
for (const directory of ['build', 'dist']) mkdirSync(directory, { recursive: true })

writeValueModule('build/kernel-binary.js', (await compileKernel()).toString('base64'))
// Workers start from source text, which works the same from a package and from a single executable. A job's module
// also imports the worker pool, and through it this text, which is empty within a worker.
writeValueModule('build/worker-script.js', { source: '' })
const workerSource = await buildBundle('src/commands/worker.ts')
writeValueModule('build/worker-script.js', { source: wrapModule(workerSource) })
writeFileSync(`dist/${WORKER_FILE}`, workerSource)

for (const [library, file] of Object.entries(LAZY_LIBRARY_FILES))
  writeFileSync(`dist/${file}`, await buildBundle(library, { plugins: [stubUnusedModulesPlugin] }))
const cli = await buildBundle('cmd/venn.ts', {
  plugins: [lazyLibrariesPlugin, stubUnusedModulesPlugin],
  external: [WORKER_SCRIPT_MODULE],
})
// V8 decodes ASCII far faster, and esbuild leaves regular expressions and tagged templates as they are written.
if (!isAscii(Buffer.from(cli))) throw new Error('the CLI bundle has non-ASCII characters: write them as escapes')
const cachedSources = [cli, ...EAGERLY_CACHED_FILES.map((file) => readFileSync(`dist/${file}`, 'utf8'))]
const define = {
  BUNDLE_DIGEST: JSON.stringify(createHash('sha256').update(cachedSources.join()).digest('hex').slice(0, 12)),
}
writeFileSync(`dist/${CLI_FILE}`, cli)
writeFileSync('dist/venn.cjs', await buildBundle('cmd/start/package.ts', { define }), { mode: 0o755 })
writeFileSync(
  'dist/index.js',
  await buildBundle('src/index.ts', { format: 'esm', plugins: [lazyLibrariesPlugin], banner: { js: REQUIRE_SHIM } }),
)
copyFileSync(CONFIG_SCHEMA_PATH, 'dist/venn.schema.json')
writeFileSync('dist/THIRD-PARTY-LICENSES.txt', collectLicences([...bundledFiles, KERNEL_LIBRARY]))
// The Action is not part of the package or the executable, so its libraries are not among those licences.
writeFileSync('dist/action.cjs', await buildBundle('cmd/action/main.ts'))

// The first diff writes the code caches.
const { status, stderr } = spawnSync(process.execPath, ['dist/venn.cjs', ...SAMPLE_DIFF_ARGS], { encoding: 'utf8' })
if (status !== 1) throw new Error(`the program does not run: ${stderr}`)
