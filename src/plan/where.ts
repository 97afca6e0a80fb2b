// Parses `--where`: conditions on one column each, joined by AND.

import { createUsageError, type VennError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import { markData } from '../api/redaction.ts'
import { parseDecimal } from '../kernel/decimal.ts'

const ORDERING_OPERATORS = ['<', '<=', '>', '>='] as const
export type OrderingOperator = (typeof ORDERING_OPERATORS)[number]

/** An untyped literal, which is parsed as its column's type. */
export interface Operand {
  readonly text: string
  /** `bare` and `name` are not in single quotes, and could be mistaken for a column name. */
  readonly form: 'string' | 'number' | 'bare' | 'name'
}

export interface Condition {
  /** The source text of the predicate that contains this condition. */
  readonly source: string
  readonly name: string
  /** `=` and `!=` have one operand, and `IS NULL` and `IS NOT NULL` have none. */
  readonly operator: 'in' | 'not in' | OrderingOperator
  readonly operands: readonly Operand[]
}

interface Token {
  readonly text: string
  readonly kind: 'string' | 'name' | 'symbol' | 'bare'
}

const TOKEN_PATTERN = /\s*(?:(['"`])((?:(?!\1).|\1\1)*)\1|(<=|>=|<>|!=|==?|[<>(),])|([^\s'"`<>=!(),]+))/suy
const EQUALITY_OPERATORS: Record<string, Condition['operator']> = {
  '=': 'in',
  '==': 'in',
  '!=': 'not in',
  '<>': 'not in',
}
/** The words of a predicate, and those of SQL that are common as column names. */
const KEYWORD = /^(and|or|not|in|is|null|true|false|select|from|to|where|group|order|table|case|end|desc)$/i
const SYNTAX_HINT = `write it like "day >= '2026-01-01' AND region IN ('eu', 'us') AND note IS NOT NULL"`

export function isOrderingOperator(operator: string): operator is OrderingOperator {
  return ORDERING_OPERATORS.some((candidate) => candidate === operator)
}

export function createWhereError(source: string, cause: string, fix = SYNTAX_HINT): VennError {
  return createUsageError(`--where ${markData(quoteString(source))}: ${cause}`, fix)
}

function tokenizePredicate(source: string): Token[] {
  const tokens: Token[] = []
  for (let offset = 0; offset < source.trimEnd().length; offset = TOKEN_PATTERN.lastIndex) {
    TOKEN_PATTERN.lastIndex = offset
    const [matchedText, quote, quotedText, symbol, bare] = TOKEN_PATTERN.exec(source) ?? []
    const remainingText = source.slice(offset).trim()
    if (!matchedText)
      throw createWhereError(
        source,
        remainingText[0] === '!'
          ? '"!" must be followed by "="'
          : `the quoted text at ${markData(remainingText)} is unterminated`,
      )
    if (quote)
      tokens.push({ text: quotedText.replaceAll(quote + quote, quote), kind: quote === "'" ? 'string' : 'name' })
    else tokens.push(symbol ? { text: symbol, kind: 'symbol' } : { text: bare, kind: 'bare' })
  }
  return tokens
}

class WhereParser {
  private readonly tokens: Token[]

  constructor(private readonly source: string) {
    this.tokens = tokenizePredicate(source)
  }

  parseConditions(): Condition[] {
    const conditions = [this.parseCondition()]
    while (this.acceptToken('AND')) conditions.push(this.parseCondition())
    if (this.acceptToken('OR'))
      throw createWhereError(
        this.source,
        'the OR operator is not supported',
        'for several values of one column, use IN',
      )
    if (this.tokens.length > 0) throw this.createSyntaxError('AND')
    return conditions
  }

  private parseCondition(): Condition {
    if (!['name', 'bare'].includes(this.tokens[0]?.kind)) throw this.createSyntaxError('a column name')
    return { source: this.source, name: (this.tokens.shift() as Token).text, ...this.parseComparison() }
  }

  private parseComparison(): Pick<Condition, 'operator' | 'operands'> {
    if (this.acceptToken('IS')) {
      const operator = this.acceptToken('NOT') ? 'not in' : 'in'
      this.expectToken('NULL')
      return { operator, operands: [] }
    }
    const symbol = [...ORDERING_OPERATORS, ...Object.keys(EQUALITY_OPERATORS)].find((candidate) =>
      this.acceptToken(candidate),
    )
    if (symbol)
      return {
        operator: isOrderingOperator(symbol) ? symbol : EQUALITY_OPERATORS[symbol],
        operands: [this.parseOperand()],
      }
    const operator = this.acceptToken('NOT') ? 'not in' : 'in'
    if (!this.acceptToken('IN')) throw this.createSyntaxError(operator === 'in' ? 'a comparison, IN or IS' : 'IN')
    this.expectToken('(')
    const operands = [this.parseOperand()]
    while (this.acceptToken(',')) operands.push(this.parseOperand())
    this.expectToken(')')
    return { operator, operands }
  }

  private parseOperand(): Operand {
    if (this.acceptToken('NULL'))
      throw createWhereError(this.source, 'NULL is not a valid comparison operand', 'use IS NULL or IS NOT NULL')
    if (this.tokens[1]?.kind === 'string') ['DATE', 'TIME', 'TIMESTAMP'].some((prefix) => this.acceptToken(prefix))
    const { text, kind } = this.tokens[0] ?? { kind: 'symbol' }
    if (kind === 'symbol' || (kind === 'bare' && /^(and|or)$/i.test(text))) throw this.createSyntaxError('a value')
    this.tokens.shift()
    return { text, form: kind === 'bare' && parseDecimal(text) ? 'number' : kind }
  }

  private acceptToken(text: string): boolean {
    const [nextToken] = this.tokens
    const isMatch = ['bare', 'symbol'].includes(nextToken?.kind) && nextToken.text.toUpperCase() === text
    if (isMatch) this.tokens.shift()
    return isMatch
  }

  private expectToken(text: string): void {
    if (!this.acceptToken(text)) throw this.createSyntaxError(text)
  }

  private createSyntaxError(expected: string): VennError {
    const [nextToken] = this.tokens
    return createWhereError(
      this.source,
      `expected ${expected}, but found ${nextToken ? markData(quoteString(nextToken.text)) : 'the end'}`,
    )
  }
}

export function parseWhere(source: string): Condition[] {
  return new WhereParser(source).parseConditions()
}

/** Returns `name` as a predicate must spell it. */
export function quoteWhereName(name: string): string {
  return /^[\p{L}_][\p{L}\d_]*$/u.test(name) && !KEYWORD.test(name) ? name : `"${name.replaceAll('"', '""')}"`
}

export function quoteWhereString(text: string): string {
  return `'${text.replaceAll("'", "''")}'`
}
