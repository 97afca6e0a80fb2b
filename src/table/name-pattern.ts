// The name or glob of a column or member, for `--mask`. A missed match leaks data, so a pattern matches every common
// naming convention: `card_*` matches `Card_Cvv`, `card number` and `cardHolder`.
import { compileNamePattern } from '../io/glob.ts'

export interface NamePattern {
  readonly text: string
  /** Tested against a name in lower case, and in snake case. */
  readonly globs: readonly [lowerCase: RegExp, snakeCase: RegExp]
}

const SEPARATORS = /[\s_-]+/g
const CAMEL_CASE_BOUNDARY = /(?<=\p{Ll})(?=\p{Lu})/gu

function toSnakeCase(name: string): string {
  return name.trim().replace(CAMEL_CASE_BOUNDARY, '_').replace(SEPARATORS, '_').toLowerCase()
}

function removeSeparators(name: string): string {
  return name.replace(SEPARATORS, '').toLowerCase()
}

export function parseNamePattern(text: string): NamePattern {
  return { text, globs: [compileNamePattern(text.trim().toLowerCase()), compileNamePattern(toSnakeCase(text))] }
}

export function matchesName({ text, globs: [lowerCase, snakeCase] }: NamePattern, name: string): boolean {
  return (
    removeSeparators(text) === removeSeparators(name) ||
    lowerCase.test(name.trim().toLowerCase()) ||
    snakeCase.test(toSnakeCase(name))
  )
}
