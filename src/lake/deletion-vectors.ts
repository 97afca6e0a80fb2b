// Deletion vectors have the same encoding in Iceberg and Delta: a magic number and a 64-bit Roaring bitmap.
import { crc32 } from 'node:zlib'
import { readBytes } from '../io/file.ts'
import type { FileSystem } from '../io/file-system.ts'
import { assertFormat, createUnsupportedError } from '../table/format-error.ts'
import { withMetadataErrorContext } from './metadata-errors.ts'
import { allocateBits, countSetBits, setBit } from './scan/deletion-bitmap.ts'
import type { DeletionVector } from './table.ts'

const PORTABLE_MAGIC = 1681511377
const NATIVE_MAGIC = 1681511376
const COOKIE_WITHOUT_RUNS = 12346
const COOKIE_WITH_RUNS = 12347
/** A bitmap with run containers and fewer containers than this has no offset header. */
const NO_OFFSET_THRESHOLD = 4
const MAX_ARRAY_CARDINALITY = 4096
const CONTAINER_CAPACITY = 65536
/** In a file, a vector has a 4-byte length before it and a 4-byte CRC-32 after it. */
export const VECTOR_FRAME_BYTES = 8

type PositionVisitor = (position: number) => void

/** Returns the offset after the container. */
function readContainer(
  bytes: Buffer,
  offset: number,
  cardinality: number,
  isRunContainer: boolean,
  visit: PositionVisitor,
): number {
  if (isRunContainer) {
    const endOffset = offset + 2 + 4 * bytes.readUInt16LE(offset)
    for (let runOffset = offset + 2; runOffset < endOffset; runOffset += 4) {
      const firstPosition = bytes.readUInt16LE(runOffset)
      for (let position = firstPosition + bytes.readUInt16LE(runOffset + 2); position >= firstPosition; position--)
        visit(position)
    }
    return endOffset
  }
  if (cardinality <= MAX_ARRAY_CARDINALITY) {
    for (let index = 0; index < cardinality; index++) visit(bytes.readUInt16LE(offset + 2 * index))
    return offset + 2 * cardinality
  }
  for (let position = 0; position < CONTAINER_CAPACITY; position++)
    if ((bytes[offset + (position >> 3)] >> (position & 7)) & 1) visit(position)
  return offset + CONTAINER_CAPACITY / 8
}

/** Reads a 32-bit Roaring bitmap, and returns the offset after it. */
function readBitmap(bytes: Buffer, startOffset: number, basePosition: number, visit: PositionVisitor): number {
  const cookie = bytes.readUInt32LE(startOffset)
  const hasRunFlags = (cookie & 0xffff) === COOKIE_WITH_RUNS
  assertFormat(hasRunFlags || cookie === COOKIE_WITHOUT_RUNS, 'a deletion vector is not a Roaring bitmap')
  const containerCount = hasRunFlags ? (cookie >>> 16) + 1 : bytes.readUInt32LE(startOffset + 4)
  const headersOffset = startOffset + 4 + (hasRunFlags ? Math.ceil(containerCount / 8) : 4)
  let offset = headersOffset + containerCount * (!hasRunFlags || containerCount >= NO_OFFSET_THRESHOLD ? 8 : 4)
  for (let index = 0; index < containerCount; index++) {
    const firstPosition = basePosition + bytes.readUInt16LE(headersOffset + 4 * index) * CONTAINER_CAPACITY
    const isRunContainer = hasRunFlags && ((bytes[startOffset + 4 + (index >> 3)] >> (index & 7)) & 1) === 1
    offset = readContainer(
      bytes,
      offset,
      bytes.readUInt16LE(headersOffset + 4 * index + 2) + 1,
      isRunContainer,
      (position) => visit(firstPosition + position),
    )
  }
  return offset
}

export function decodeDeletionVector(payload: Buffer, rowCount: number): Uint8Array {
  const magic = payload.readUInt32LE()
  if (magic === NATIVE_MAGIC) throw createUnsupportedError("deletion vectors in Spark's native layout")
  assertFormat(magic === PORTABLE_MAGIC, 'a deletion vector does not start with its magic number')
  const bits = allocateBits(rowCount)
  const visit: PositionVisitor = (position) => {
    assertFormat(position < rowCount, 'a deletion vector names a row past the end of its data file')
    setBit(bits, position)
  }
  let offset = 12
  for (let bucketCount = payload.readBigUInt64LE(4); bucketCount > 0n; bucketCount--) {
    offset = readBitmap(payload, offset + 4, payload.readUInt32LE(offset) * 2 ** 32, visit)
  }
  return bits
}

function extractPayload(frame: Buffer, byteCount: number): Buffer {
  assertFormat(
    frame.length === byteCount + VECTOR_FRAME_BYTES && frame.readUInt32BE() === byteCount,
    `a deletion vector does not have its declared length of ${byteCount} bytes`,
  )
  const payload = frame.subarray(4, -4)
  assertFormat(crc32(payload) === frame.readUInt32BE(4 + byteCount), 'a deletion vector fails its checksum')
  return payload
}

/** Returns a function that decodes the vector to one bit per row. No bitmap is allocated until it is called. */
export async function loadDeletionVector(
  fileSystem: FileSystem,
  { storage, cardinality }: DeletionVector,
  dataLocation: string,
): Promise<(rowCount: number) => Uint8Array> {
  const decodeAndValidate = (payload: Buffer, rowCount: number): Uint8Array => {
    const bits = decodeDeletionVector(payload, rowCount)
    assertFormat(
      countSetBits(bits) === cardinality,
      `a deletion vector does not have its declared cardinality of ${cardinality}`,
    )
    return bits
  }
  if (Buffer.isBuffer(storage))
    return (rowCount) => withMetadataErrorContext(dataLocation, () => decodeAndValidate(storage, rowCount))
  const { location, offset, byteCount } = storage
  const file = await fileSystem.loadFile(location, [{ start: offset, end: offset + byteCount + VECTOR_FRAME_BYTES }])
  return (rowCount) =>
    withMetadataErrorContext(location, () =>
      decodeAndValidate(extractPayload(readBytes(file, offset, byteCount + VECTOR_FRAME_BYTES), byteCount), rowCount),
    )
}
