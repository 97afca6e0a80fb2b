// Builds `dist/venn`: a copy of the running Node with the scripts of `dist` embedded.
import { execFileSync } from 'node:child_process'
import { copyFileSync, existsSync, readdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { CLI_FILE, WORKER_FILE } from '../start/loader.ts'
import { buildBundle, LAZY_LIBRARY_FILES } from './bundle.ts'
import { EXECUTABLE_PATH } from './paths.ts'

const CONFIG_PATH = 'build/executable.json'

const scripts = [CLI_FILE, WORKER_FILE, ...Object.values(LAZY_LIBRARY_FILES)].map((file) => [file, `dist/${file}`])
const caches = readdirSync('dist').flatMap((file) =>
  file.endsWith('.cache') ? [[file.replace(/-.*/, '.cache'), `dist/${file}`]] : [],
)
const config = {
  main: 'build/executable.cjs',
  output: EXECUTABLE_PATH,
  disableExperimentalSEAWarning: true,
  assets: Object.fromEntries([...scripts, ...caches]),
}
writeFileSync(config.main, await buildBundle('cmd/start/executable.ts'))
writeFileSync(CONFIG_PATH, JSON.stringify(config))
execFileSync(process.execPath, ['--build-sea', CONFIG_PATH], { stdio: 'pipe' })
// macOS rejects an executable whose signature does not match its content.
if (process.platform === 'darwin') execFileSync('codesign', ['--force', '--sign', '-', EXECUTABLE_PATH])

// Node's official builds have the licence beside the executable on Windows, and beside `bin` elsewhere.
const nodeLicence = join(process.execPath, process.platform === 'win32' ? '..' : '../..', 'LICENSE')
if (existsSync(nodeLicence)) copyFileSync(nodeLicence, 'dist/NODE-LICENSE.txt')
