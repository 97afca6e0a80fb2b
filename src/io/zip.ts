// A zip archive ends with a central directory of its members, followed by an end record that locates the directory. A
// value that overflows its field is stored as all ones, and repeated in a 64-bit zip64 field.
//
// fflate is not used, because none of its readers has both bounded memory and validation. `unzip` and `unzipSync` take
// the whole archive in one buffer and return whole members. The streaming `Unzip` scans local headers in file order and
// ignores the central directory, so it cannot seek to a member or detect that the last ones are missing. None verifies
// CRC-32. Here each member is a byte range of the archive, which any thread can stream through node:zlib.
import { isUtf8 } from 'node:buffer'
import { crc32 } from 'node:zlib'
import { createInputError, type VennError } from '../api/errors.ts'
import { decompressStream } from './decompress-stream.ts'
import { type ByteChunks, type File, type OpenFile, readBytes, readChunks } from './file.ts'

const LOCAL_HEADER = { signature: 'PK\x03\x04', byteCount: 30 }
const CENTRAL_HEADER = { signature: 'PK\x01\x02', byteCount: 46 }
const END_RECORD = { signature: 'PK\x05\x06', byteCount: 22 }
const ZIP64_END_RECORD = { signature: 'PK\x06\x06', byteCount: 56 }
const ZIP64_END_LOCATOR = { signature: 'PK\x06\x07', byteCount: 20 }
const MAX_COMMENT_BYTES = 0xffff
const ZIP64_SENTINEL = 0xffffffff
const ZIP64_EXTRA_FIELD_ID = 1
const ENCRYPTED_FLAG = 1
const METHOD_STORED = 0
const METHOD_DEFLATED = 8

/** A member's compression method, and the expected size and CRC-32 of its uncompressed content. */
export interface ZipMember {
  readonly isDeflated: boolean
  readonly size: number
  readonly checksum: number
}

/** The central directory's entry for a file or directory. */
export interface ZipCentralHeader {
  readonly path: string
  readonly flags: number
  readonly method: number
  readonly checksum: number
  readonly size: number
  readonly compressedSize: number
  readonly headerOffset: number
}

function createCorruptZipError({ name }: File, reason: string): VennError {
  const cause = `the zip archive is truncated or corrupt (${reason})`
  return createInputError({ file: name, cause, fix: 'copy or export the archive again' })
}

function startsWithRecord(bytes: Buffer, record: typeof END_RECORD): boolean {
  return bytes.length >= record.byteCount && bytes.toString('latin1', 0, 4) === record.signature
}

function readUInt64(bytes: Buffer, offset: number): number {
  return Number(bytes.readBigUInt64LE(offset))
}

export function isZip(file: File): boolean {
  return [LOCAL_HEADER.signature, END_RECORD.signature].includes(readBytes(file, 0, 4).toString('latin1'))
}

function findCentralDirectory(archive: File): {
  memberCount: number
  byteCount: number
  offset: number
  endOffset: number
} {
  const tailOffset = Math.max(0, archive.size - ZIP64_END_LOCATOR.byteCount - END_RECORD.byteCount - MAX_COMMENT_BYTES)
  const tail = readBytes(archive, tailOffset, archive.size)
  // The comment must end at the end of the file: a truncated archive may contain the end record of a nested archive.
  const isEndRecord = (recordOffset: number): boolean =>
    startsWithRecord(tail.subarray(recordOffset), END_RECORD) &&
    recordOffset + END_RECORD.byteCount + tail.readUInt16LE(recordOffset + 20) === tail.length
  let recordOffset = tail.length - END_RECORD.byteCount
  while (recordOffset >= 0 && !isEndRecord(recordOffset)) recordOffset--
  if (recordOffset < 0) throw createCorruptZipError(archive, 'it does not end with a directory')
  const locator = tail.subarray(Math.max(0, recordOffset - ZIP64_END_LOCATOR.byteCount), recordOffset)
  if (!startsWithRecord(locator, ZIP64_END_LOCATOR)) {
    const [byteCount, offset] = [tail.readUInt32LE(recordOffset + 12), tail.readUInt32LE(recordOffset + 16)]
    return {
      memberCount: tail.readUInt16LE(recordOffset + 10),
      byteCount,
      offset,
      endOffset: tailOffset + recordOffset,
    }
  }
  const endOffset = tailOffset + recordOffset - ZIP64_END_LOCATOR.byteCount - ZIP64_END_RECORD.byteCount
  const record = readBytes(archive, Math.max(0, endOffset), ZIP64_END_RECORD.byteCount)
  if (!startsWithRecord(record, ZIP64_END_RECORD)) throw createCorruptZipError(archive, 'its zip64 record is missing')
  return {
    memberCount: readUInt64(record, 32),
    byteCount: readUInt64(record, 40),
    offset: readUInt64(record, 48),
    endOffset,
  }
}

function readZip64Values(extraFields: Buffer): number[] {
  for (let offset = 0; offset + 4 <= extraFields.length; offset += 4 + extraFields.readUInt16LE(offset + 2)) {
    if (extraFields.readUInt16LE(offset) !== ZIP64_EXTRA_FIELD_ID) continue
    const field = extraFields.subarray(offset + 4, offset + 4 + extraFields.readUInt16LE(offset + 2))
    return Array.from({ length: field.length >> 3 }, (_, index) => readUInt64(field, index * 8))
  }
  return []
}

function parseCentralHeader(header: Buffer): { centralHeader: ZipCentralHeader; byteCount: number } {
  const nameEnd = CENTRAL_HEADER.byteCount + header.readUInt16LE(28)
  const extraFieldsEnd = nameEnd + header.readUInt16LE(30)
  const name = header.subarray(CENTRAL_HEADER.byteCount, nameEnd)
  const zip64Values = readZip64Values(header.subarray(nameEnd, extraFieldsEnd))
  const [size, compressedSize, headerOffset] = [24, 20, 42]
    .map((offset) => header.readUInt32LE(offset))
    .map((value) => (value === ZIP64_SENTINEL ? (zip64Values.shift() ?? value) : value))
  const centralHeader = {
    path: name.toString(isUtf8(name) ? 'utf8' : 'latin1').replaceAll('\\', '/'),
    flags: header.readUInt16LE(8),
    method: header.readUInt16LE(10),
    checksum: header.readUInt32LE(16),
    size,
    compressedSize,
    headerOffset,
  }
  return { centralHeader, byteCount: extraFieldsEnd + header.readUInt16LE(32) }
}

export function readCentralDirectory(archive: File): ZipCentralHeader[] {
  const { memberCount, byteCount, offset, endOffset } = findCentralDirectory(archive)
  // Otherwise two concatenated archives could be read as the first one alone.
  if (offset + byteCount !== endOffset)
    throw createCorruptZipError(archive, `its directory ends at byte ${offset + byteCount}, expected ${endOffset}`)
  const headers: ZipCentralHeader[] = []
  for (let remainingBytes = readBytes(archive, offset, byteCount); remainingBytes.length > 0;) {
    if (!startsWithRecord(remainingBytes, CENTRAL_HEADER))
      throw createCorruptZipError(archive, 'its directory does not parse')
    const parseResult = parseCentralHeader(remainingBytes)
    headers.push(parseResult.centralHeader)
    remainingBytes = remainingBytes.subarray(parseResult.byteCount)
  }
  // Some writers let a 16-bit count overflow.
  if ((headers.length - memberCount) % 2 ** 16 !== 0)
    throw createCorruptZipError(
      archive,
      `its directory has ${headers.length} members, but its end record says ${memberCount}`,
    )
  return headers
}

/** Returns the byte range of a member's compressed data as a file. */
export function locateZipMember(
  archive: OpenFile,
  centralHeader: ZipCentralHeader,
  name: string,
): { file: OpenFile; member: ZipMember } {
  const { flags, method, checksum, size, compressedSize, headerOffset } = centralHeader
  if (flags & ENCRYPTED_FLAG) {
    throw createInputError({
      file: name,
      cause: 'the file is encrypted',
      fix: 'unzip the archive first: venn takes no keys',
    })
  }
  if (method !== METHOD_STORED && method !== METHOD_DEFLATED) {
    const cause = `venn cannot read zip compression method ${method}, only deflate`
    throw createInputError({ file: name, cause, fix: 'unzip the archive first' })
  }
  const localHeader = readBytes(archive, headerOffset, LOCAL_HEADER.byteCount)
  if (!startsWithRecord(localHeader, LOCAL_HEADER))
    throw createCorruptZipError(archive, `${centralHeader.path} has no header`)
  const offset = headerOffset + LOCAL_HEADER.byteCount + localHeader.readUInt16LE(26) + localHeader.readUInt16LE(28)
  if (offset + compressedSize > archive.size)
    throw createCorruptZipError(
      archive,
      `${centralHeader.path} ends at byte ${offset + compressedSize}, past the archive's end`,
    )
  return {
    file: {
      name,
      descriptor: archive.descriptor,
      startOffset: (archive.startOffset ?? 0) + offset,
      size: compressedSize,
    },
    member: { isDeflated: method === METHOD_DEFLATED, size, checksum },
  }
}

/** Yields the uncompressed content of `member`, then verifies its size and CRC-32. */
export function* readZipMember(file: File, member: ZipMember): ByteChunks {
  let size = 0
  let checksum = 0
  for (const chunk of member.isDeflated ? decompressStream(file, 'deflate', readChunks(file)) : readChunks(file)) {
    if (chunk.length === 0) continue
    size += chunk.length
    if (size > member.size) break
    checksum = crc32(chunk, checksum)
    yield chunk
  }
  if (size !== member.size)
    throw createCorruptZipError(file, `this file does not have its declared size of ${member.size} bytes`)
  if (checksum !== member.checksum) throw createCorruptZipError(file, 'this file fails its checksum')
}
