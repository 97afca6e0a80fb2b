import { createInputError, createUsageError } from '../api/errors.ts'
import { quoteString } from '../api/format.ts'
import { type ByteChunks, type File, readChunks } from './file.ts'

const STREAMING_OPTIONS = { stream: true }

export function validateEncoding(encoding: string): void {
  try {
    new TextDecoder(encoding)
  } catch {
    throw createUsageError(
      `--encoding ${quoteString(encoding)} is not a known encoding`,
      'give a label such as utf-16le, windows-1252 or shift_jis',
    )
  }
}

/** Returns the 1-based line number of the first invalid byte sequence, which is in chunk `validChunkCount`. */
function findInvalidLineNumber(file: File, encoding: string, validChunkCount: number): number {
  const decoder = new TextDecoder(encoding)
  let chunkIndex = 0
  let lineNumber = 1
  let isAfterCarriageReturn = false
  for (const chunk of readChunks(file)) {
    const text = decoder.decode(chunk, STREAMING_OPTIONS)
    const isInvalidChunk = chunkIndex++ === validChunkCount
    lineNumber += (isInvalidChunk ? text.split('\ufffd', 1)[0] : text).match(/\r\n?|\n/g)?.length ?? 0
    if (isAfterCarriageReturn && text.startsWith('\n')) lineNumber--
    if (isInvalidChunk) break
    isAfterCarriageReturn = text.endsWith('\r')
  }
  return lineNumber
}

/** Yields the content of `file` as UTF-8. Unless `isComplete`, the file may end inside a character. */
export function* transcodeToUtf8(file: File, encoding: string, isComplete: boolean): ByteChunks {
  const decoder = new TextDecoder(encoding, { fatal: true })
  let validChunkCount = 0
  const decodeChunk = (chunk?: Uint8Array): Buffer => {
    try {
      return Buffer.from(chunk ? decoder.decode(chunk, STREAMING_OPTIONS) : decoder.decode())
    } catch {
      throw createInputError({
        file: file.name,
        place: `line ${findInvalidLineNumber(file, encoding, validChunkCount)}`,
        cause: `the text is not valid ${decoder.encoding}`,
        fix: 'check --encoding; --left-encoding and --right-encoding set it for one side',
      })
    }
  }
  for (const chunk of readChunks(file)) {
    yield decodeChunk(chunk)
    validChunkCount++
  }
  if (isComplete) yield decodeChunk()
}
