import { readdirSync, readFileSync } from 'node:fs'

const PACKAGE_DIRECTORY = /^.*node_modules\/(@[^/]+\/)?[^/]+/
const LICENCE_FILE_NAME = /^(licen[cs]e|notice|copying)/i

/** Returns the licence and notice texts of the packages that contain `files`. Identical texts appear once. */
export function collectLicences(files: Iterable<string>): string {
  const directories = new Set([...files].flatMap((file) => PACKAGE_DIRECTORY.exec(file)?.[0] ?? []))
  const packagesByText = new Map<string, string[]>()
  for (const directory of [...directories].sort()) {
    const { name, version, license } = JSON.parse(readFileSync(`${directory}/package.json`, 'utf8'))
    const texts = readdirSync(directory)
      .filter((file) => LICENCE_FILE_NAME.test(file))
      .map((file) => readFileSync(`${directory}/${file}`, 'utf8').trim())
    const text = texts.join('\n\n') || `Under the licence ${license}, of which the package carries no copy.`
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${name} ${version} (${license})`])
  }
  return [...packagesByText].map(([text, names]) => `${names.join('\n')}\n\n${text}\n`).join(`\n${'='.repeat(80)}\n\n`)
}
