import type { Failure } from './results.ts'

export type ErrorCode = Exclude<Failure['code'], 'internal' | 'interrupted'>

export interface ErrorFields {
  readonly code: ErrorCode
  readonly file?: string
  /** The location in the file, such as `line 4812`. */
  readonly place?: string
  readonly cause: string
  readonly fix?: string
}

/** The reason why a diff reached no verdict. Its fields stay separate, so that callers never parse `message`. */
export class VennError extends Error implements ErrorFields {
  override readonly name = 'VennError'
  readonly code: ErrorCode
  readonly file?: string
  readonly place?: string
  override readonly cause: string
  readonly fix?: string

  constructor({ code, file, place, cause, fix }: ErrorFields) {
    const location = [file, place].filter(Boolean).join(', ')
    super(location ? `${location}: ${cause}` : cause)
    this.code = code
    this.file = file
    this.place = place
    this.cause = cause
    this.fix = fix
  }
}

export function createInputError(fields: Omit<ErrorFields, 'code'>): VennError {
  return new VennError({ code: 'input', ...fields })
}

export function createUsageError(cause: string, fix?: string): VennError {
  return new VennError({ code: 'usage', cause, fix })
}

export function createFileChangedError(file: string): VennError {
  return createInputError({
    file,
    cause: 'the file changed while it was being read',
    fix: 'run again once its writer is done',
  })
}

/** Returns the description of a system error without its code and system call: `no space left on device`. */
export function getErrorReason(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error)
  return /^E[A-Z]+: ([^,]+)/.exec(message)?.[1] ?? message
}

const PARSE_REASONS_BY_NAME = new Map([
  ['SyntaxError', 'a document or a number is malformed'],
  ['TypeError', 'a field is missing or has the wrong type'],
  ['RangeError', 'a length, an offset or a number is out of range'],
])

/** Returns why a parser rejected its input. The runtime's own messages describe the code, and may quote data. */
export function getParseErrorReason(error: unknown): string {
  return PARSE_REASONS_BY_NAME.get((error as Error).name) ?? getErrorReason(error)
}
