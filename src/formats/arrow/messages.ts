// An Arrow stream is a schema, dictionary and record batches, and an end-of-stream marker. Each message is a length,
// metadata and a body. An Arrow file is a stream between two magic numbers, with a footer that lists its messages.
import type { Block } from 'apache-arrow/fb/block'
import { DictionaryBatch } from 'apache-arrow/fb/dictionary-batch'
import { Footer } from 'apache-arrow/fb/footer'
import { Message } from 'apache-arrow/fb/message'
import { MessageHeader } from 'apache-arrow/fb/message-header'
import { MetadataVersion } from 'apache-arrow/fb/metadata-version'
import { Schema } from 'apache-arrow/fb/schema'
import { MB } from '../../api/limits.ts'
import { containsText, type File, readBytes } from '../../io/file.ts'
import {
  assertFormat,
  createConcatenatedFilesError,
  createCorruptFileError,
  createUnsupportedError,
  FormatError,
} from '../../table/format-error.ts'
import { BoundsCheckedByteBuffer, readVector, requireField, toSafeSize } from './metadata.ts'

const ARROW_MAGIC = 'ARROW1'
export const ARROW_FILE_MAGIC = `${ARROW_MAGIC}\0\0`
/** Precedes each message's length, except in streams written before Arrow 0.15. */
export const CONTINUATION_MARKER = '\xff\xff\xff\xff'
/** The footer length and the trailing magic number. */
const TRAILER_BYTES = 4 + ARROW_MAGIC.length
const MAX_METADATA_BYTES = 256 * MB
const TRUNCATED_MESSAGE = 'a message ends past the end of the file'

export interface IpcMessage {
  readonly metadata: Message
  /** File offsets. */
  readonly offset: number
  readonly bodyOffset: number
  readonly endOffset: number
}

export interface IpcContents {
  readonly schema: Schema
  /** Each record batch follows the dictionary batches that it refers to. */
  readonly messages: Iterable<IpcMessage>
}

/** Returns the range of the metadata in the message that starts with `prefix`. `length` is 0 at the end of a stream. */
export function locateMetadata(prefix: Buffer): { start: number; length: number } {
  const start = prefix.toString('latin1', 0, CONTINUATION_MARKER.length) === CONTINUATION_MARKER ? 8 : 4
  assertFormat(prefix.length >= start, TRUNCATED_MESSAGE)
  return { start, length: prefix.readUInt32LE(start - 4) }
}

function readFlatBuffer(file: File, offset: number, length: number): BoundsCheckedByteBuffer {
  assertFormat(offset >= 0 && offset + length <= file.size, TRUNCATED_MESSAGE)
  assertFormat(length <= MAX_METADATA_BYTES, 'the metadata of a message is longer than 256 MiB')
  return new BoundsCheckedByteBuffer(readBytes(file, offset, length))
}

export function readMessage(file: File, offset: number): IpcMessage {
  const { start, length } = locateMetadata(readBytes(file, offset, 8))
  const metadata = Message.getRootAsMessage(readFlatBuffer(file, offset + start, length))
  const version = metadata.version()
  if (version !== MetadataVersion.V4 && version !== MetadataVersion.V5) {
    throw createUnsupportedError(`version ${version + 1} of Arrow's metadata`)
  }
  const bodyOffset = offset + start + length
  const endOffset = bodyOffset + toSafeSize(metadata.bodyLength())
  assertFormat(endOffset <= file.size, TRUNCATED_MESSAGE)
  return { metadata, offset, bodyOffset, endOffset }
}

export function getSchemaHeader(message: Message): Schema {
  assertFormat(message.headerType() === MessageHeader.Schema, 'it does not start with a schema')
  return requireField(message.header(new Schema()))
}

export function getDictionaryHeader({ metadata }: IpcMessage): DictionaryBatch | undefined {
  const isDictionary = metadata.headerType() === MessageHeader.DictionaryBatch
  return isDictionary ? requireField(metadata.header(new DictionaryBatch())) : undefined
}

/** The end-of-stream marker is optional in the format, but required here: without it, truncation is undetectable. */
function* readStreamMessages(file: File, startOffset: number): Generator<IpcMessage> {
  for (let offset = startOffset; offset < file.size;) {
    const { start, length } = locateMetadata(readBytes(file, offset, 8))
    if (length === 0) {
      if (offset + start === file.size) return
      throw new FormatError('other bytes follow the end of the Arrow stream', 'keep each stream in a file of its own')
    }
    const message = readMessage(file, offset)
    yield message
    offset = message.endOffset
  }
  throw new FormatError(
    createCorruptFileError('the Arrow stream has no end mark').message,
    'check that its writer was closed',
  )
}

function* readBlockMessages(file: File, blocks: readonly Block[], expectedType: MessageHeader): Generator<IpcMessage> {
  for (const block of blocks) {
    const message = readMessage(file, toSafeSize(block.offset()))
    assertFormat(
      message.metadata.headerType() === expectedType,
      'the type of a message differs from that of its block in the footer',
    )
    yield message
  }
}

function* readFileMessages(file: File, footer: Footer): Generator<IpcMessage> {
  const dictionaryBlocks = readVector(footer.dictionariesLength(), (index) => footer.dictionaries(index))
  const recordBatchBlocks = readVector(footer.recordBatchesLength(), (index) => footer.recordBatches(index))
  const dictionaryIds = new Set<bigint>()
  let endOffset = 0
  for (const message of readBlockMessages(file, dictionaryBlocks, MessageHeader.DictionaryBatch)) {
    const header = requireField(getDictionaryHeader(message))
    // A file does not record which record batches precede a replacement.
    assertFormat(
      header.isDelta() || !dictionaryIds.has(header.id()),
      'a dictionary is replaced, which only a stream may do',
    )
    dictionaryIds.add(header.id())
    yield message
  }
  for (const message of readBlockMessages(file, recordBatchBlocks, MessageHeader.RecordBatch)) {
    endOffset = Math.max(endOffset, message.endOffset)
    yield message
  }
  // In concatenated files, the last footer would be applied to the first file, and only its rows would be read.
  if (file.size - endOffset > endOffset && containsText(file, ARROW_MAGIC + ARROW_FILE_MAGIC, endOffset, file.size))
    throw createConcatenatedFilesError('Arrow')
}

function readFooter(file: File): Footer {
  const endOffset = Math.max(file.size - TRAILER_BYTES, 0)
  const trailer = readBytes(file, endOffset, TRAILER_BYTES)
  assertFormat(trailer.toString('latin1', 4) === ARROW_MAGIC, 'it does not end with an Arrow footer')
  const length = trailer.readUInt32LE(0)
  return Footer.getRootAsFooter(readFlatBuffer(file, endOffset - length, length))
}

export function readIpcContents(file: File): IpcContents {
  if (readBytes(file, 0, ARROW_MAGIC.length).toString('latin1') === ARROW_MAGIC) {
    const footer = readFooter(file)
    return { schema: requireField(footer.schema()), messages: readFileMessages(file, footer) }
  }
  const { metadata, endOffset } = readMessage(file, 0)
  return { schema: getSchemaHeader(metadata), messages: readStreamMessages(file, endOffset) }
}
