import { fstatSync, openSync, unlinkSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { getErrorReason, VennError } from '../api/errors.ts'
import { type ByteChunks, freeBuffer, type OpenFile } from './file.ts'

const OWNER_ONLY_MODE = 0o600

function createTempFileError(directory: string, error: unknown): VennError {
  return new VennError({
    code: 'resources',
    file: directory,
    cause: `could not write a temporary file: ${getErrorReason(error)}`,
    fix: 'point --tmpdir at a writable directory with free space',
  })
}

/** Plain data, so any thread can write to it. */
export interface TempFile {
  readonly directory: string
  readonly descriptor: number
}

/**
 * The name may be predictable, so the file must be created exclusively, which fails if a file or link has that name.
 */
export function createTempPath(directory: string, prefix = 'venn'): string {
  return join(directory, `${prefix}-${process.pid}-${Math.random().toString(36).slice(2)}`)
}

/** Creates a file and unlinks it immediately, so that it is deleted however the process exits. */
export function createTempFile(directory: string): TempFile {
  const path = createTempPath(directory)
  try {
    const descriptor = openSync(path, 'wx+', OWNER_ONLY_MODE)
    unlinkSync(path)
    return { directory, descriptor }
  } catch (error) {
    throw createTempFileError(directory, error)
  }
}

export function writeAll(descriptor: number, offset: number, bytes: Uint8Array): void {
  for (let writtenBytes = 0; writtenBytes < bytes.length;)
    writtenBytes += writeSync(descriptor, bytes, writtenBytes, bytes.length - writtenBytes, offset + writtenBytes)
}

export function writeTempFile({ directory, descriptor }: TempFile, offset: number, bytes: Uint8Array): void {
  try {
    writeAll(descriptor, offset, bytes)
  } catch (error) {
    throw createTempFileError(directory, error)
  }
}

/** Appends `chunks` to `tempFile`, and returns their byte range as a file. Not thread-safe. */
export function appendChunks(tempFile: TempFile, name: string, chunks: ByteChunks): OpenFile {
  const startOffset = fstatSync(tempFile.descriptor).size
  let size = 0
  for (const chunk of chunks) {
    writeTempFile(tempFile, startOffset + size, chunk)
    size += chunk.length
  }
  return { name, descriptor: tempFile.descriptor, startOffset, size }
}

/** As `appendChunks`. Each chunk is freed once it is written. */
export async function appendStream(
  tempFile: TempFile,
  name: string,
  stream: AsyncIterable<Uint8Array<ArrayBuffer>>,
): Promise<OpenFile> {
  const startOffset = fstatSync(tempFile.descriptor).size
  let size = 0
  for await (const chunk of stream) {
    writeTempFile(tempFile, startOffset + size, chunk)
    size += chunk.length
    freeBuffer(chunk)
  }
  return { name, descriptor: tempFile.descriptor, startOffset, size }
}
