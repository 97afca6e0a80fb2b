// Converts the library's sources to inputs.

import { isAbsolute, join } from 'node:path'
import { createUsageError } from '../api/errors.ts'
import type { Source } from '../api/options.ts'
import type { Side, Sides } from '../api/sides.ts'
import { isArrowTable } from '../formats/in-memory/arrow-objects.ts'
import { createMemoryInput } from '../formats/in-memory/input.ts'
import { createCommandInput } from '../io/command.ts'
import { GitInput, type GitScope, parseGitLocation } from '../io/git/input.ts'
import type { Input } from '../io/input.ts'
import { hasScheme } from '../io/remote/url.ts'

/** A relative `location` starts from `scope.directory`. */
export function createPathInput(location: string, scope: GitScope = {}): string | GitInput {
  const gitLocation = parseGitLocation(location)
  return gitLocation ? new GitInput(gitLocation, scope) : resolveLocation(location, scope.directory)
}

export function resolveLocation(location: string, directory?: string): string {
  return directory === undefined || hasScheme(location) || isAbsolute(location) ? location : join(directory, location)
}

export function createInput(source: Source, side: Side): Input {
  if (typeof source === 'string') return createPathInput(source)
  if (isArrowTable(source) || Array.isArray(source)) return createMemoryInput(source, side)
  if (Object.keys(source ?? {}).join() === 'command') return createCommandInput(Object.values(source)[0])
  throw createUsageError(`the ${side} input is not a path, an Arrow table, an array of objects or {command}`)
}

export function createInputs(left: Source, right: Source): Sides<Input> {
  return { left: createInput(left, 'left'), right: createInput(right, 'right') }
}
