// Decompresses a stream of any length and compression ratio through one reused output buffer.
import { constants } from 'node:zlib'
import { createInputError, getErrorReason, VennError } from '../api/errors.ts'
import { formatInteger } from '../api/format.ts'
import { KB, MB } from '../api/limits.ts'
import { type CompressionFormat, Decompressor, type DecompressorOptions } from './decompressor.ts'
import { type ByteChunks, type File, freeBuffer } from './file.ts'

export const MAX_WINDOW_BYTES = 128 * MB
const OUTPUT_BYTES = 256 * KB
const NO_INPUT = new Uint8Array()

const REASONS_BY_CODE: Record<string, string> = {
  ERR_TRAILING_JUNK_AFTER_STREAM_END: 'other bytes follow a frame',
  ZSTD_error_checksum_wrong: 'it fails its checksum',
}

/** A zstd frame needs a window larger than `maxWindowBytes`. */
export class WindowLimitError extends VennError {
  constructor(file: string, maxWindowBytes: number) {
    const cause = `the zstd window is larger than the limit of ${maxWindowBytes / MB} MiB`
    super({ code: 'input', file, cause, fix: 'pipe the file in through zstd -dc --long=31' })
  }
}

function getDecompressorOptions(format: CompressionFormat, maxWindowBytes: number): DecompressorOptions {
  if (format !== 'zstd') return {}
  // Without `rejectGarbageAfterEnd`, a stream that is truncated inside a frame's magic number is accepted as complete.
  // For gzip the option would reject every member after the first.
  return { rejectGarbageAfterEnd: true, params: { [constants.ZSTD_d_windowLogMax]: Math.log2(maxWindowBytes) } }
}

/** Decompresses all the members of a gzip file, all the frames of a zstd file, or a raw deflate stream. */
export function* decompressStream(
  { name }: Pick<File, 'name'>,
  format: CompressionFormat,
  chunks: ByteChunks,
  maxWindowBytes = MAX_WINDOW_BYTES,
): ByteChunks {
  using decompressor = new Decompressor(format, getDecompressorOptions(format, maxWindowBytes))
  const output = Buffer.allocUnsafeSlow(OUTPUT_BYTES)
  let endOffset = 0

  const createError = (reason: string): VennError =>
    createInputError({
      file: name,
      place: `before byte ${formatInteger(endOffset)}`,
      cause: `the ${format} stream is truncated or corrupt (${reason})`,
      fix: 'copy or export the file again',
    })

  function decompressStep(input: Uint8Array, isLastInput: boolean): ReturnType<Decompressor['decompress']> {
    try {
      return decompressor.decompress(input, output, isLastInput)
    } catch (error) {
      const { code = '' } = error as NodeJS.ErrnoException
      if (code === 'ZSTD_error_frameParameter_windowTooLarge') throw new WindowLimitError(name, maxWindowBytes)
      throw createError(REASONS_BY_CODE[code] ?? getErrorReason(error))
    }
  }

  function* decompressChunk(chunk: Uint8Array, isLastInput: boolean): ByteChunks {
    endOffset += chunk.length
    let input = chunk
    for (let isOutputFull = true; isOutputFull;) {
      const { consumedBytes, writtenBytes } = decompressStep(input, isLastInput)
      input = input.subarray(consumedBytes)
      isOutputFull = writtenBytes === output.length
      if (writtenBytes > 0) yield output.subarray(0, writtenBytes)
    }
    // zlib reports no error for bytes after a deflate stream, or for a zero byte after a gzip member.
    if (input.length > 0)
      throw createError(`other bytes follow its end at byte ${formatInteger(endOffset - input.length)}`)
  }

  try {
    for (const chunk of chunks) yield* decompressChunk(chunk, false)
    yield* decompressChunk(NO_INPUT, true)
  } finally {
    freeBuffer(output)
  }
}
