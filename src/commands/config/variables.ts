// `${NAME}` in a config comes from the environment. It may be a secret, so messages show the reference in its place.

import { normalize } from 'node:path'
import { createUsageError } from '../../api/errors.ts'
import { quoteString } from '../../api/format.ts'
import type { TableOutcome } from '../../api/results.ts'

/** `$${` is a literal `${`. */
const REFERENCE = /\$(\$?)\{([^}]*)\}/g
/** A shorter value, such as `eu`, is also part of unrelated words, so it is hidden only where it stands alone. */
const MIN_EMBEDDED_LENGTH = 6

export function escapeReferences(text: string): string {
  return text.replace(REFERENCE, (match) => `$${match}`)
}

/** Returns the spellings that a message may have of `value`, or of the password in it. */
function listSpellings(value: string): string[] {
  const password = /:\/\/[^/:]*:(.+)@/s.exec(value)?.[1] ?? /password=(.+?)(?= \w+=|$)/i.exec(value)?.[1] ?? ''
  // A client that fails to parse a password quotes a part of it.
  const passwordParts = password.match(/\w{3,}/g) ?? []
  const path = normalize(value).replace(/^(\.\.?[/\\])+|[/\\]$/g, '')
  const spellings = [
    value,
    value.trim().replace(/\s+/g, ' '),
    JSON.stringify(value).slice(1, -1),
    path,
    password,
    ...passwordParts,
  ]
  return spellings.filter((spelling) => /[^\s./\\]/.test(spelling))
}

export class Variables {
  private readonly referencesBySpelling = new Map<string, string>()

  expandText(text: string): string {
    return text.replace(REFERENCE, (reference, escapeMark, name) => {
      if (escapeMark) return reference.slice(1)
      const value = Object.hasOwn(process.env, name) ? process.env[name] : undefined
      if (value === undefined)
        throw createUsageError(
          `the environment has no variable ${quoteString(name)}`,
          `set it, or write $${reference} for that text`,
        )
      for (const spelling of listSpellings(value)) this.referencesBySpelling.set(spelling, reference)
      return value
    })
  }

  /** Replaces every value that was expanded with its reference. */
  redactText(text: string): string {
    if (this.referencesBySpelling.size === 0) return text
    const patterns = [...this.referencesBySpelling.keys()]
      .sort((a, b) => b.length - a.length)
      .map((spelling) =>
        spelling.length < MIN_EMBEDDED_LENGTH
          ? `(?<![a-zA-Z\\d])${RegExp.escape(spelling)}(?![a-zA-Z\\d])`
          : RegExp.escape(spelling),
      )
    return text.replace(
      new RegExp(patterns.join('|'), 'g'),
      (spelling) => this.referencesBySpelling.get(spelling) as string,
    )
  }

  /** Applies `redactText` to every string in `value`, which is JSON. */
  redactJson<Value>(value: Value): Value {
    if (this.referencesBySpelling.size === 0) return value
    return JSON.parse(JSON.stringify(value), (_, item) => (typeof item === 'string' ? this.redactText(item) : item))
  }
}

/** Redacts the fields that can repeat the config. The others have only the tables' own names and values. */
export function redactOutcome(variables: Variables, outcome: TableOutcome): TableOutcome {
  const { result, error } = outcome
  if (!result) return { ...outcome, error: error && { ...variables.redactJson(error), code: error.code } }
  const { comparison, where, budgets, failures, notices, schema } = result
  const { left, right, options } = comparison
  return {
    ...outcome,
    result: {
      ...result,
      ...variables.redactJson({ where, budgets, failures, notices }),
      comparison: {
        ...comparison,
        left: { ...left, label: variables.redactText(left.label) },
        right: { ...right, label: variables.redactText(right.label) },
        options: variables.redactJson(options),
      },
      schema: { ...schema, notes: variables.redactJson(schema.notes) },
    },
  }
}
