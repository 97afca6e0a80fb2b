// A glob compiles to a nondeterministic automaton with one state per path segment, and a start state per alternative.
import { sep } from 'node:path'
import { createUsageError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'

export interface GlobState {
  /** Undefined for `**`, which matches any number of directories. */
  readonly namePattern?: RegExp
  /** Whether the segment starts with `.` or `_`, and so may match hidden names. */
  readonly matchesHidden?: boolean
  readonly next?: GlobState
}

export interface Glob {
  /** The segments before the first wildcard, with a trailing slash. */
  readonly root: string
  readonly startStates: readonly GlobState[]
  /** The alternatives that have no wildcard, relative to `root`. Each must exist. */
  readonly literalPaths: readonly string[]
  /** For each alternative, the start of its first segment before any wildcard. */
  readonly literalPrefixes: readonly string[]
}

/** A file that reaches this state matches, and so does every file below a directory that reaches it. */
export const ACCEPT_STATE: GlobState = {}

const WILDCARD = /[*?]|\[[^/]+\]/
/** A drive letter, or the `//?/` prefix of a long path, whose `?` is not a wildcard. */
const WINDOWS_PREFIX = /^(\/\/\?\/)?([a-z]:)?/i
const INNERMOST_BRACES = /\{([^{}]*,[^{}]*)\}/
const TOKEN = /\[([!^]?)(\]?[^\]]*)\]|./gsu

function expandBraces(pattern: string): string[] {
  const braces = INNERMOST_BRACES.exec(pattern)
  if (!braces) return [pattern]
  const [prefix, suffix] = [pattern.slice(0, braces.index), pattern.slice(braces.index + braces[0].length)]
  return braces[1].split(',').flatMap((alternative) => expandBraces(prefix + alternative + suffix))
}

export function compileNamePattern(segment: string): RegExp {
  const escapeMetacharacters = (text: string): string => text.replace(/[\\^$.+()[\]{}|]/g, '\\$&')
  const source = segment.replace(TOKEN, (token, negation: string, classMembers?: string) => {
    if (classMembers) return `[${negation && '^'}${escapeMetacharacters(classMembers)}]`
    return { '*': '.*', '?': '.' }[token] ?? escapeMetacharacters(token)
  })
  try {
    return new RegExp(`^${source}$`, 'su')
  } catch {
    throw createUsageError(
      `${quoteString(segment)} is not a valid pattern`,
      'write a range from low to high, as in [0-9]',
    )
  }
}

function compileStates(pattern: string): GlobState {
  const segments = pattern.split('/').filter((segment) => segment !== '' && segment !== '.')
  if (segments.at(-1) === '**') segments.push('*')
  return segments.reduceRight(
    (next: GlobState, segment) =>
      segment === '**'
        ? { next }
        : { namePattern: compileNamePattern(segment), matchesHidden: /^[._]/.test(segment), next },
    ACCEPT_STATE,
  )
}

/** Returns undefined if `text` has no wildcard. */
export function parseGlob(text: string): Glob | undefined {
  const pattern = text.replaceAll(sep, '/')
  const prefix = (sep === '/' ? undefined : WINDOWS_PREFIX.exec(pattern)?.[0]) ?? ''
  const remainder = pattern.slice(prefix.length)
  const wildcardIndex = remainder.search(new RegExp(`${WILDCARD.source}|\\{.*,.*\\}`))
  if (wildcardIndex < 0) return undefined
  const root = prefix + remainder.slice(0, remainder.lastIndexOf('/', wildcardIndex) + 1)
  const alternatives = expandBraces(pattern.slice(root.length))
  return {
    root,
    startStates: alternatives.map(compileStates),
    literalPaths: alternatives.filter((alternative) => !WILDCARD.test(alternative)),
    literalPrefixes: alternatives.map((alternative) => alternative.replace(/^(\.?\/)+|[/*?[].*/gs, '')),
  }
}

/** Returns the states after the path segment `name`. If `isHidden`, only states with `matchesHidden` consume it. */
export function advanceStates(states: readonly GlobState[], name: string, isHidden = false): GlobState[] {
  const nextStates = states.flatMap((state) => {
    const { next = [] } = state
    if (state.namePattern) return state.namePattern.test(name) && (!isHidden || state.matchesHidden) ? next : []
    return [...(isHidden ? [] : [state]), ...advanceStates([next].flat(), name, isHidden)]
  })
  return nextStates.length > 1 ? [...new Set(nextStates)] : nextStates
}

/** Whether `states` match the relative path `path`, or a directory that contains it. */
export function matchesPath(states: readonly GlobState[], path: string): boolean {
  return path
    .split('/')
    .reduce((currentStates, name) => advanceStates(currentStates, name), states)
    .includes(ACCEPT_STATE)
}
