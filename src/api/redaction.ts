// A message carries each data value as a marked parameter: `there is no row ${markData(value)}`. The marks are Unicode
// noncharacters inside the string, so they survive concatenation and transfer from a worker. They are resolved once,
// where a message leaves the library: under `--mask` the value is replaced, and otherwise only the marks are removed.
import { VennError } from './errors.ts'
import type { Failure } from './results.ts'

const START_MARK = '\ufdd0'
const END_MARK = '\ufdd1'
const MARKS = /[\ufdd0\ufdd1]/g
/** A message that was truncated inside a value has no end mark. */
const MARKED_VALUE = /\ufdd0([^\ufdd1]*)\ufdd1?/g
/** The value of a Hive partition directory, `column=value`. */
const PARTITION_VALUE = /(?<=(?:^|[/\\])[^/\\=]+=)[^/\\]+/g

const REDACTED = '(masked)'

/** Marks `text`, which comes or may come from an input's rows, for use in an error, a notice or a note. */
export function markData(text: string): string {
  return `${START_MARK}${text.replace(MARKS, '')}${END_MARK}`
}

/** Marks the partition values in `path`. The `file` of an error needs no call: it is always treated as a path. */
export function markPath(path: string): string {
  return path.replace(PARTITION_VALUE, markData)
}

/** Returns `message` without marks, and with each marked value replaced if `isMasked`. */
export function resolveMarks(message: string, isMasked: boolean): string {
  return message.replace(MARKED_VALUE, isMasked ? REDACTED : '$1')
}

export interface ResultWithMessages {
  readonly notices: string[]
  readonly schema?: { notes: string[] }
}

type MessageResolver = (message: string) => string

export function resolveResultMessages<Result extends ResultWithMessages>(
  result: Result,
  resolveMessage: MessageResolver,
): Result {
  const schema = result.schema && { schema: { ...result.schema, notes: result.schema.notes.map(resolveMessage) } }
  return { ...result, ...schema, notices: result.notices.map(resolveMessage) }
}

export function resolveErrorMessages(error: unknown, resolveMessage: MessageResolver): unknown {
  if (!(error instanceof VennError)) return error
  const [file, place, fix] = [error.file && markPath(error.file), error.place, error.fix].map(
    (message) => message && resolveMessage(message),
  )
  return new VennError({ code: error.code, file, place, cause: resolveMessage(error.cause), fix })
}

/** Returns `error` as plain data, with its marks resolved. */
export function describeFailure(error: unknown, isMasked: boolean): Failure {
  const resolvedError = resolveErrorMessages(error, (message) => resolveMarks(message, isMasked))
  if (resolvedError instanceof VennError) {
    const { code, message, file = null, place = null, cause, fix = null } = resolvedError
    return { code, message, file, place, cause, fix }
  }
  // A message that venn did not write may contain data values.
  const detail = markData(error instanceof Error ? error.message : String(error))
  const cause = resolveMarks(`internal error: ${detail}`, isMasked)
  const fix = 'this is a bug in venn; please report it'
  return { code: 'internal', message: cause, file: null, place: null, cause, fix }
}
