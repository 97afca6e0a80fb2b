import { version } from '../../package.json'
import type { RenderOptions } from './inputs.ts'

/** Returns the options for a report that is written now, and not to a terminal. */
export function createRenderOptions(verbose = false): RenderOptions {
  return { verbose, useColor: false, version, time: new Date().toISOString().replace(/\.\d+/, '') }
}
