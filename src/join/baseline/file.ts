// The frame around a baseline's header and records: see docs/baselines.md.

import { createInputError, type VennError } from '../../api/errors.ts'
import { formatInteger } from '../../api/format.ts'
import { MB } from '../../api/limits.ts'
import { BASELINE_MAGIC } from '../../formats/registry.ts'
import { type File, readBytes } from '../../io/file.ts'
import type { Arena } from '../../kernel/arena.ts'
import { BASELINE_RECORD_BYTES } from '../../kernel/assembly/constants.ts'
import { type BaselineHeader, migrateVersion1Header } from './header.ts'

const FORMAT_VERSION = 2
const FIELD_OFFSETS = { version: 8, headerBytes: 12, headerChecksum: 16, rowCount: 24, recordsChecksum: 32, header: 40 }
const MAX_HEADER_BYTES = 64 * MB

export interface BaselineFrame {
  readonly header: BaselineHeader
  readonly rowCount: number
  readonly recordsChecksum: bigint
}

export interface Baseline extends BaselineFrame {
  readonly file: File
  readonly version: number
  readonly recordsOffset: number
}

export function createDamageError({ name }: File, detail: string): VennError {
  return createInputError({
    file: name,
    cause: `the baseline is damaged: ${detail}`,
    fix: 'restore it, or save it again',
  })
}

/** The seed covers the version, since a file that is read as another version matches no row. */
function computeFrameChecksum(arena: Arena, frame: Buffer): bigint {
  const seed = BigInt(frame.readUInt32LE(FIELD_OFFSETS.version) - 1)
  return arena.withScope(() => {
    const start = arena.alloc(frame.length)
    arena.kernel.bytes.set(frame, start)
    return BigInt.asUintN(
      64,
      arena.kernel.call.computeXxh64(start + FIELD_OFFSETS.rowCount, start + frame.length, seed),
    )
  })
}

/** Returns the bytes before the records. Their length depends only on `header`. */
export function encodeFrame(arena: Arena, { header, rowCount, recordsChecksum }: BaselineFrame): Buffer {
  const json = JSON.stringify(header)
  const recordCount = Math.ceil((FIELD_OFFSETS.header + Buffer.byteLength(json)) / BASELINE_RECORD_BYTES)
  const frame = Buffer.alloc(recordCount * BASELINE_RECORD_BYTES, ' ')
  frame.write(BASELINE_MAGIC, 'latin1')
  frame.writeUInt32LE(FORMAT_VERSION, FIELD_OFFSETS.version)
  frame.writeUInt32LE(frame.length - FIELD_OFFSETS.header, FIELD_OFFSETS.headerBytes)
  frame.writeBigUInt64LE(BigInt(rowCount), FIELD_OFFSETS.rowCount)
  frame.writeBigUInt64LE(recordsChecksum, FIELD_OFFSETS.recordsChecksum)
  frame.write(json, FIELD_OFFSETS.header)
  frame.writeBigUInt64LE(computeFrameChecksum(arena, frame), FIELD_OFFSETS.headerChecksum)
  return frame
}

/** Verifies the frame and the file's size, but not the records. */
export function readBaseline(arena: Arena, file: File): Baseline {
  const prefix = readBytes(file, 0, FIELD_OFFSETS.header)
  if (!BASELINE_MAGIC.startsWith(prefix.toString('latin1', 0, BASELINE_MAGIC.length)))
    throw createInputError({
      file: file.name,
      cause: 'this is not a baseline, or a damaged one',
      fix: 'save one with venn snapshot',
    })
  if (prefix.length < FIELD_OFFSETS.header) throw createDamageError(file, 'it is truncated in its header')
  const version = prefix.readUInt32LE(FIELD_OFFSETS.version)
  if (version > FORMAT_VERSION) {
    const cause = `the baseline is of format version ${version}, which is newer than this venn's ${FORMAT_VERSION}`
    throw createInputError({ file: file.name, cause, fix: 'upgrade venn, or save the baseline again' })
  }
  const recordsOffset = FIELD_OFFSETS.header + prefix.readUInt32LE(FIELD_OFFSETS.headerBytes)
  if (recordsOffset > Math.min(file.size, MAX_HEADER_BYTES))
    throw createDamageError(file, 'it is truncated in its header')
  const frame = readBytes(file, 0, recordsOffset)
  if (computeFrameChecksum(arena, frame) !== frame.readBigUInt64LE(FIELD_OFFSETS.headerChecksum))
    throw createDamageError(file, 'its header does not match its checksum')
  const rowCount = Number(frame.readBigUInt64LE(FIELD_OFFSETS.rowCount))
  const expectedSize = recordsOffset + rowCount * BASELINE_RECORD_BYTES
  if (file.size !== expectedSize) {
    const actual = `${file.size < expectedSize ? 'is truncated to' : 'has'} ${formatInteger(file.size)} bytes`
    throw createDamageError(file, `it ${actual}, where ${formatInteger(expectedSize)} were written`)
  }
  const storedHeader = JSON.parse(frame.toString('utf8', FIELD_OFFSETS.header))
  const header = version === 1 ? migrateVersion1Header(storedHeader) : storedHeader
  return {
    file,
    version,
    header,
    rowCount,
    recordsOffset,
    recordsChecksum: frame.readBigUInt64LE(FIELD_OFFSETS.recordsChecksum),
  }
}
