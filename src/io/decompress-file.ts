// A compressed or non-UTF-8 file is decoded into a temporary file, which all threads and both passes can read.
import { createInputError } from '../api/errors.ts'
import { decompressStream } from './decompress-stream.ts'
import { transcodeToUtf8 } from './encoding.ts'
import { type ByteChunks, type File, readBytes, readChunks } from './file.ts'
import type { ListingEntry } from './listing.ts'
import { appendChunks, type TempFile } from './temp-file.ts'
import { readZipMember } from './zip.ts'

const MAGIC_BYTES = 4
const GZIP_MAGIC = 0x8b1f
const ZIP_MAGIC = 0x04034b50
const ZSTD_MAGIC = 0xfd2fb528
/** A zstd file may start with a skippable frame, whose magic number has any value in its low 4 bits. */
const ZSTD_SKIPPABLE_MAGIC = 0x184d2a50
const LF = 0x0a

export interface DecompressedFile {
  readonly file: File
  /** If false, `file` contains only the first lines. */
  readonly isComplete: boolean
}

function detectCompression(header: Uint8Array): 'gzip' | 'zstd' | 'zip' | undefined {
  const magic = header.length < MAGIC_BYTES ? 0 : Buffer.from(header.subarray(0, MAGIC_BYTES)).readUInt32LE()
  if ((magic & 0xffff) === GZIP_MAGIC) return 'gzip'
  if (magic === ZIP_MAGIC) return 'zip'
  return magic === ZSTD_MAGIC || magic >>> 4 === ZSTD_SKIPPABLE_MAGIC >>> 4 ? 'zstd' : undefined
}

export function isCompressed({ file, member }: ListingEntry): boolean {
  return member !== undefined || detectCompression(readBytes(file, 0, MAGIC_BYTES)) !== undefined
}

/** Returns the first of `chunks`, and an iterable that still starts with that chunk. */
function peekFirstChunk(chunks: ByteChunks): [firstChunk: Uint8Array, replayChunks: ByteChunks] {
  const iterator = chunks[Symbol.iterator]()
  const { value: firstChunk = new Uint8Array() } = iterator.next()
  function* replayChunks(): ByteChunks {
    yield firstChunk
    yield* { [Symbol.iterator]: () => iterator }
  }
  return [firstChunk, replayChunks()]
}

/** Stops at the end of a line after at least `sampleBytes` bytes. */
function copyToTempFile(tempFile: TempFile, name: string, chunks: ByteChunks, sampleBytes: number): DecompressedFile {
  let isComplete = true
  function* takeChunks(): ByteChunks {
    let size = 0
    for (const chunk of chunks) {
      const lineFeedOffset = size < sampleBytes ? -1 : chunk.lastIndexOf(LF)
      isComplete = lineFeedOffset < 0
      yield isComplete ? chunk : chunk.subarray(0, lineFeedOffset + 1)
      if (!isComplete) return
      size += chunk.length
    }
  }
  const file = appendChunks(tempFile, name, takeChunks())
  return { file, isComplete }
}

/** Extracts the entry from its zip archive, if any, and decompresses gzip or zstd. */
export function decompressFile(
  { file, member }: ListingEntry,
  tempFile: TempFile,
  sampleBytes: number,
  maxWindowBytes?: number,
): DecompressedFile {
  const { name } = file
  const [firstChunk, chunks] = peekFirstChunk(member ? readZipMember(file, member) : readChunks(file))
  const compression = detectCompression(firstChunk)
  if (compression === 'zip') {
    const cause = 'this is a zip archive or an Excel file, which venn cannot read as one file among others'
    throw createInputError({ file: name, cause, fix: 'name an archive by itself, or leave it out with a glob' })
  }
  if (compression)
    return copyToTempFile(tempFile, name, decompressStream(file, compression, chunks, maxWindowBytes), sampleBytes)
  if (member?.isDeflated) return copyToTempFile(tempFile, name, chunks, sampleBytes)
  // A stored member needs no copy, but is read once to verify its CRC-32.
  if (member) for (const _ of chunks);
  return { file, isComplete: true }
}

export function transcodeFile(
  { file, isComplete }: DecompressedFile,
  encoding: string,
  tempFile: TempFile,
  sampleBytes: number,
): File {
  return copyToTempFile(tempFile, file.name, transcodeToUtf8(file, encoding, isComplete), sampleBytes).file
}
