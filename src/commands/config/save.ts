// `--save-config`: writes the config that repeats a run of two directories, with its keys.

import { existsSync } from 'node:fs'
import { dirname, isAbsolute, relative, sep } from 'node:path'
import { createUsageError } from '../../api/errors.ts'
import type { DiffOptions } from '../../api/options.ts'
import type { TableOutcome } from '../../api/results.ts'
import { SIDES, type Sides } from '../../api/sides.ts'
import { saveOutput, validateOutputPath } from '../../io/output.ts'
import { hasScheme } from '../../io/remote/url.ts'
import { createPathInput } from '../sources.ts'
import { mapPathOptions } from './paths.ts'
import { listConfigOptions } from './schema.ts'
import { escapeReferences } from './variables.ts'

const HEADING = ' Run with venn tables --config FILE. Check each key: an inferred one follows the data.'

export function validateSavePath(file: string): void {
  if (!/\.ya?ml$/i.test(file)) throw createUsageError('--save-config writes YAML', 'end the name in .yaml')
  if (existsSync(file)) throw createUsageError(`--save-config would replace ${file}`, 'delete it, or give another path')
  validateOutputPath(file)
}

/** Returns `location` as a config file in `directory` must spell it. */
function rebaseLocation(location: string, directory: string): string {
  return hasScheme(location) || isAbsolute(location)
    ? location
    : relative(directory, location).replaceAll(sep, '/') || '.'
}

function pickDefaults(options: DiffOptions, directory: string): DiffOptions {
  const sides = SIDES.filter((side) => Object.keys(options[side] ?? {}).length > 0)
  const names = [...listConfigOptions().map(({ name }) => name as keyof DiffOptions), ...sides]
  const rebasedOptions = mapPathOptions(options, (path) => rebaseLocation(path, directory))
  return Object.fromEntries(names.map((name) => [name, rebasedOptions[name]]))
}

function getKeyOptions({ result }: TableOutcome): DiffOptions {
  if (!result) return {}
  return result.key.length === 0 ? { keyless: true } : { key: result.key.length > 1 ? result.key : result.key[0] }
}

export async function saveConfig(
  file: string,
  directories: Sides<string>,
  options: DiffOptions,
  tables: readonly TableOutcome[],
): Promise<void> {
  const yaml = await import('yaml')
  const directory = dirname(file)
  const [left, right] = await Promise.all(
    SIDES.map((side) => createPathInput(directories[side])).map((input) =>
      typeof input === 'string' ? rebaseLocation(input, directory) : input.rebaseLocation(directory),
    ),
  )
  const document = new yaml.Document({
    left,
    right,
    defaults: pickDefaults(options, directory),
    tables: new Map(tables.map((table) => [table.name, getKeyOptions(table)])),
  })
  document.commentBefore = HEADING
  yaml.visit(document, {
    Scalar(role, node) {
      if (role !== 'key' && typeof node.value === 'string') node.value = escapeReferences(node.value)
    },
    Seq(_, node) {
      node.flow = true
    },
  })
  await saveOutput(
    file,
    Buffer.from(document.toString({ lineWidth: 0, singleQuote: true, flowCollectionPadding: false })),
  )
}
