import { createInputError, type VennError } from '../api/errors.ts'
import { MB } from '../api/limits.ts'
import { MAX_NESTING_DEPTH } from '../kernel/assembly/constants.ts'

/** An error in a binary file, without context. The caller that knows the file and column calls `toInputError`. */
export class FormatError extends Error {
  constructor(
    message: string,
    readonly fix: string = 'copy or export the file again',
  ) {
    super(message)
  }

  toInputError(file: string, position?: string): VennError {
    return createInputError({ file, place: position, cause: this.message, fix: this.fix })
  }
}

export function createCorruptFileError(detail: string): FormatError {
  return new FormatError(`the file is truncated or corrupt (${detail})`)
}

export function createUnsupportedError(feature: string): FormatError {
  return new FormatError(`venn cannot read ${feature}`, 'write the file again with other settings')
}

/** `condition` may be a number, since WebAssembly returns booleans as i32. */
export function assertFormat(condition: boolean | number, detail: string): asserts condition {
  if (!condition) throw createCorruptFileError(detail)
}

/** Runs `action`, and converts a FormatError to an input error at `position` in `file`. */
export function withErrorContext<Result>(file: string, position: string | undefined, action: () => Result): Result {
  try {
    return action()
  } catch (error) {
    throw error instanceof FormatError ? error.toInputError(file, position) : error
  }
}

export function createValueTooLongError(maxBytes: number): FormatError {
  const limitText = maxBytes < MB ? `${maxBytes} bytes` : `${maxBytes / MB} MiB`
  return new FormatError(`a value is longer than the limit of ${limitText}`, 'leave it out of the export')
}

export function createConcatenatedFilesError(format: string): FormatError {
  return new FormatError(`this is several ${format} files joined end to end`, 'name them as a directory or a glob')
}

export function createNestingDepthError(): FormatError {
  return new FormatError(`a column is nested deeper than the limit of ${MAX_NESTING_DEPTH}`, 'flatten it')
}

export function createNoColumnsError(): FormatError {
  return new FormatError('the file has no columns', 'check the job that wrote it')
}
