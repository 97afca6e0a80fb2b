import type { DiffOptions } from '../../api/options.ts'
import { SIDES } from '../../api/sides.ts'

const PATH_OPTIONS = ['output', 'tmpdir', 'credentialsFile', 'catalogConfig'] as const

/** Applies `mapPath` to each of `options` that a config file spells as a path from its own directory. */
export function mapPathOptions(options: DiffOptions, mapPath: (path: string) => string): DiffOptions {
  const paths = PATH_OPTIONS.flatMap((name) => (options[name] ? [[name, mapPath(options[name])]] : []))
  const sides = SIDES.flatMap((side) => (options[side] ? [[side, mapPathOptions(options[side], mapPath)]] : []))
  return { ...options, ...Object.fromEntries([...paths, ...sides]) }
}
